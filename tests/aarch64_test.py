"""AArch64 code, from a Spry on any machine: LLVM judges its encodings, and qemu runs its objects."""

import random
import struct
import tempfile
import unittest
from pathlib import Path

import lanes_test
from support import kernels, tools

GIVEN = random.Random(1).randbytes(1024)

# Runs each object on the two buffers in its folder, and prints the second.
MAIN = """#include <stdio.h>
{includes}
static uint32_t given[256], results[{words}];
static void show(int status) {{
    for (int at = 0; at < {words}; at++) {{ printf("%u ", results[at] + status); results[at] = 0; }}
    puts("");
}}
int main(void) {{
    if (!fread(given, sizeof given, 1, fopen("given", "rb"))) return 1;
    {calls}
}}
"""


class AArch64Test(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def check(self, *command):
        return tools.check(*command, cwd=self.folder)


class Encodings(AArch64Test):
    def setUp(self):
        tools.need("llvm-mc-15", "llvm-objcopy-15")
        super().setUp()

    def code_of(self, name):
        self.check("llvm-objcopy-15", "-O", "binary", "--only-section=.text", name, "text.bin")
        return (self.folder / "text.bin").read_bytes()

    def assembled(self, listing):
        (self.folder / "in.s").write_text(listing)
        self.check("llvm-mc-15", "-triple=aarch64", "-filetype=obj", "in.s", "-o", "in.o")
        return self.code_of("in.o")

    def test_every_form_is_what_llvm_makes_of_its_text(self):
        tools.need("aarch64_forms")
        listing = self.check("aarch64_forms", "forms.bin")
        lines = [line for line in listing.splitlines() if not line.endswith(":")]
        ours = struct.iter_unpack("<I", (self.folder / "forms.bin").read_bytes())
        theirs = struct.iter_unpack("<I", self.assembled(listing))
        wrong = [line for line, one, other in zip(lines, ours, theirs, strict=True) if one != other]
        self.assertGreater(len(lines), 20000)
        self.assertEqual(wrong[:10], [])

    def test_the_listing_is_the_object(self):
        tools.need("glslang")
        for name in ("blackscholes", "histogram", "quantized", "sgemm"):
            tools.build_module(kernels.SOURCES / f"{name}.comp", self.folder / "m.spv")
            self.check("spry", "compile", "--target=aarch64", "m.spv", "-o", "k.o")
            code = self.assembled(self.check("spry", "compile", "--target=aarch64", "-S", "m.spv"))
            self.assertTrue(code and self.code_of("k.o").startswith(code), name)


class Emulated(AArch64Test):
    def setUp(self):
        tools.need("glslang", "aarch64-linux-gnu-gcc", "qemu-aarch64")
        super().setUp()

    def run_objects(self, text, invocations, count, *options):
        """The results of an object for each value of spec constant 0 below `count`."""
        (self.folder / "m.comp").write_text(text)
        tools.build_module(self.folder / "m.comp", self.folder / "m.spv", "vulkan1.2")
        (self.folder / "given").write_bytes(GIVEN)
        calls = ""
        for which in range(count):
            files = ("-o", f"k{which}.o", f"--header=k{which}.h", f"--name=k{which}")
            self.check("spry", "compile", "--target=aarch64", "m.spv", f"--spec=0={which}", *files, *options)
            bound = ".Given = {given, sizeof given}, .Results = {results, sizeof results}"
            calls += f"show(k{which}_dispatch(&(k{which}_arguments){{{bound}}}, {lanes_test.GROUPS}, 1, 1));"
        includes = "".join(f'#include "k{which}.h"\n' for which in range(count))
        words = lanes_test.GROUPS * invocations
        (self.folder / "main.c").write_text(MAIN.format(includes=includes, words=words, calls=calls))
        self.check("aarch64-linux-gnu-gcc", "-static", "main.c", *(f"k{which}.o" for which in range(count)))
        return [list(map(int, line.split())) for line in self.check("qemu-aarch64", "a.out").splitlines()]

    def agree(self, text, invocations, count, *options):
        """Compares those with the interpreter's."""
        results = self.run_objects(text, invocations, count, *options)
        words = lanes_test.GROUPS * invocations
        (self.folder / "zeros").write_bytes(bytes(4 * words))
        buffers = ("--buffer=0:0=given", "--buffer=0:1=zeros:results", f"--groups={lanes_test.GROUPS},1,1")
        expected = []
        for which in range(count):
            chosen = ("m.spv", f"--spec=0={which}")
            self.check("spry", "run", *chosen, *buffers, "--engine=interp", "--subgroup-size=8")
            expected.append(list(struct.unpack(f"<{words}I", (self.folder / "results").read_bytes())))
        self.assertEqual(results, expected)


class Running(Emulated):
    def test_a_shift_out_of_range_keeps_an_index_in_range(self):
        """NEON shifts left by a negative count. These indices need no range check if they cannot grow."""
        main = """void main() {
                uint count = given[i] | 0xFFFFFFE0;
                exchange[i] = given[0];
                barrier();
                if (which == 0) own = given[(given[i + 64] & 255) >> count];
                if (which == 1) own = exchange[i >> count];
            }"""
        first = struct.unpack_from("<I", GIVEN)[0]
        results = self.run_objects(lanes_test.HEADER.format(64, 1) + main, 64, 2)
        self.assertEqual(results, [[first] * 64 * lanes_test.GROUPS] * 2)

    def test_invocations_that_part_ways(self):
        for seed, (width, height) in enumerate(((32, 1), (5, 7))):
            chance = random.Random(100 + seed)
            functions = "".join(f"void f{n}() {lanes_test.Program(chance).text()}" for n in range(10))
            calls = "".join(f"if (which == {n}) f{n}();" for n in range(10))
            main = f"void main() {{ uint first = given[0]; own = first; {calls} }}"
            self.agree(lanes_test.HEADER.format(width, height) + functions + main, width * height, 10)

    def test_subgroups_span_two_registers(self):
        """For a value that is the same in every lane, one that counts up, and one that is neither."""
        operations = (
            "subgroupShuffleXor(x, 5)",
            "subgroupShuffle(x, given[i + 64] & 7)",
            "subgroupBroadcast(x, 6)",
            "subgroupQuadSwapDiagonal(x)",
            "subgroupInclusiveAdd(x)",
            "subgroupExclusiveMax(x)",
            "subgroupClusteredXor(x, 4)",
            "subgroupBallot((x & 2) != 0).x",
        )
        masked = (
            "subgroupBroadcastFirst(x)",
            "uint(subgroupElect())",
            "uint(subgroupAllEqual(x))",
            "subgroupAdd(x)",
            "subgroupExclusiveAdd(x)",
            "subgroupBallot((x & 2) != 0).x",
        )
        steps = "".join(f"own = own * 31 + {each};" for each in operations + masked)
        steps += "if ((given[i] & 3) == 0) {" + "".join(f"own = own * 31 + {each};" for each in masked) + "}"
        main = f"void main() {{ uint x = which == 0 ? given[0] : which == 1 ? 3 * i : given[i]; {steps} }}"
        kinds = ("basic", "vote", "ballot", "shuffle", "arithmetic", "clustered", "quad")
        extensions = "".join(f"#extension GL_KHR_shader_subgroup_{kind} : require\n" for kind in kinds)
        self.agree(lanes_test.HEADER.format(64, 1).replace("layout", extensions + "layout", 1) + main, 64, 3)

    def test_long_integers(self):
        main = """void main() {
                uint64_t a = pack64(uvec2(given[i], given[i + 64]));
                uint64_t b = pack64(uvec2(given[i + 128], given[i + 192])) >> i | 1;
                uint64_t x = which == 0 ? a / b + a % b + (a << i) : uint64_t(int64_t(a) / int64_t(b));
                own = uint(x) ^ uint(x >> 32);
            }"""
        self.agree(lanes_test.HEADER.format(64, 1) + main, 64, 2)


if __name__ == "__main__":
    tools.main()
