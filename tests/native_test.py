"""The native engine and `spry compile` as a user meets them."""

import json
import os
import platform
import re
import struct
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from conformance import amber, report
from support import tools

HEADER = "#version 450\nlayout(local_size_x = 20) in;\nlayout(binding = 0) buffer Data { uint w[]; } data;\n"
COUNT = 60
DATA = ("--groups", "3,1,1", "--buffer", "0:0=in:out")
PASSES = ("reuse-ext", "alias-inserts", "hoist", "schedule", "coalesce", "fold-consts")

# Each workgroup's running sums, times a push constant.
SCAN = """layout(push_constant) uniform Push { uint scale; };
    shared uint sums[20];
    void main() {
        uint id = gl_LocalInvocationID.x, own = data.w[gl_GlobalInvocationID.x];
        for (uint step = 1; step < 20; step *= 2) {
            sums[id] = own;
            barrier();
            if (id >= step) own += sums[id - step];
            barrier();
        }
        const uint extra[3] = {0, 1000, 7};
        data.w[gl_GlobalInvocationID.x] = own * scale + extra[id % 3] + data.w.length();
    }"""
SCANNED = [sum(range(at // 20 * 20, at + 1)) * 3 + (0, 1000, 7)[at % 20 % 3] + COUNT for at in range(COUNT)]


def has_avx2():
    cpu = Path("/proc/cpuinfo")
    return platform.machine() == "x86_64" and cpu.exists() and " avx2" in cpu.read_text()


class NativeTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "in").write_bytes(struct.pack(f"{COUNT}I", *range(COUNT)))
        (self.folder / "push").write_bytes(struct.pack("I", 3))

    def need_avx2(self):
        if not has_avx2():
            self.skipTest("needs x86-64 with AVX2")

    def shader(self, text):
        tools.need("glslang")
        (self.folder / "m.comp").write_text(HEADER + text)
        tools.build_module(self.folder / "m.comp", self.folder / "m.spv", "vulkan1.2")

    def spry(self, *arguments, status=0):
        done = tools.run("spry", *arguments, cwd=self.folder)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def words(self, *options):
        self.spry("run", "m.spv", *DATA, *options)
        return list(struct.unpack(f"{COUNT}I", (self.folder / "out").read_bytes()))


class Running(NativeTest):
    def setUp(self):
        self.need_avx2()
        super().setUp()

    def test_no_option_changes_the_result(self):
        self.shader(SCAN)
        disabled = [f"--disable={name}" for name in (*PASSES, "unroll,coalesce")]
        others = ["-O0", "-Os", "--unchecked", "--aggressive-ext-opt", "--threads=1", "--threads=7"]
        for option in (*disabled, *others, "--engine=interp"):
            with self.subTest(option):
                self.assertEqual(self.words("--push", "push", "--verify", option), SCANNED)

    def test_reports(self):
        self.shader(SCAN)
        run = ("run", "m.spv", *DATA, "--push", "push")
        self.assertEqual(self.spry(*run).stdout, "")
        self.assertRegex(
            self.spry(*run, "--time").stdout, r"^device Spry .* x86-64\ncompile_ms \S+\nrun_ms \S+\n$"
        )
        self.assertGreater(json.loads(self.spry(*run, "--stats=json").stdout)["code.reloads"], 0)
        self.assertIn("OpControlBarrier", self.spry("run", "--print-after", "dead-code", *run[1:]).stderr)
        for name in PASSES:
            self.assertRegex(
                self.spry(*run, f"--print-before={name}").stderr, rf"(?s)before {name}\n.*barrier"
            )
        self.assertIn("unknown pass 'none'", self.spry(*run, "--disable=none", status=2).stderr)

    def test_out_of_range_reads_zero_and_writes_nothing(self):
        self.shader("""void main() {
            uint id = gl_GlobalInvocationID.x;
            uint far = data.w[id + 60] | data.w[id * id + 0x40000000] | data.w[60];
            data.w[id * 3 + 60] = data.w[~id] = 1;
            data.w[id + 5] = far + 9;
        }""")
        self.assertEqual(self.words(), [*range(5), *[9] * 55])

    def test_buffer_addresses(self):
        self.shader("""#extension GL_EXT_buffer_reference : require
            layout(buffer_reference) buffer Row { uint w[]; };
            layout(push_constant) uniform Push { Row row; };
            void main() { data.w[gl_GlobalInvocationID.x] += row.w[gl_GlobalInvocationID.x + 1]; }""")
        self.assertEqual(self.words("--address", "0=in"), [*range(1, 2 * COUNT - 1, 2), COUNT - 1])

    def test_what_is_missing_is_named(self):
        self.shader("""layout(binding = 3) uniform Sizes { uvec4 a; uint b; } sizes;
            layout(push_constant) uniform Push { uint p; };
            void main() { data.w[0] = sizes.b + p; }""")
        for message, options in {
            "push constants: they need 4 bytes, and were given 0": [],
            "variable 'sizes': no buffer is bound at 0:3": ["--push=push"],
            "variable 'sizes': it needs 20 bytes, and was given 4": ["--push=push", "--uniform=0:3=push"],
            "a subgroup on x86-64 has 8 invocations, not 32": ["--subgroup-size=32"],
            "global ids must fit in 32 bits": ["--push=push", "--uniform=0:3=in", "--groups=0x10000000,1,1"],
        }.items():
            self.assertIn(message, self.spry("run", "m.spv", *DATA, *options, status=1).stderr)

    def test_without_avx2_the_interpreter_runs(self):
        if tuple(map(int, (platform.libc_ver()[1] or "0").split("."))) < (2, 33):
            self.skipTest("needs glibc 2.33, to hide AVX2")
        self.shader(SCAN)
        with mock.patch.dict(os.environ, GLIBC_TUNABLES="glibc.cpu.hwcaps=-AVX2"):
            done = self.spry("run", "m.spv", *DATA, "--push=push", "--repeat=2")
            self.assertEqual(self.words("--push=push"), SCANNED)
            self.assertIn("ymm", self.spry("compile", "-S", "m.spv").stdout)
        self.assertRegex(done.stderr, "^spry: m.spv: warning: the interpreter runs .*AVX2.*\n$")
        self.assertIn("interpreter", done.stdout)

    def test_the_example_draws_what_lavapipe_does(self):
        tools.need("render", "spirv-as")
        tools.need_vulkan()
        tools.need_current_judges()
        source = tools.ROOT / "examples" / "rings.comp.spvasm"
        tools.check("render", source, self.folder / "rings.ppm")
        (self.folder / "in").write_bytes(bytes(640 * 360 * 4))
        (self.folder / "push").write_bytes(struct.pack("2I", 640, 360))
        module = tools.build_module(source, self.folder / "m.spv")
        tools.vkrun(module, "--groups", "80,45,1", "--push", "push", *DATA[2:], cwd=self.folder)
        expected = bytearray((self.folder / "out").read_bytes())
        del expected[3::4]
        actual = (self.folder / "rings.ppm").read_bytes().removeprefix(b"P6\n640 360\n255\n")
        self.assertGreater(len(set(expected)), 200)
        # A ray that grazes an edge may go either way.
        self.assertLess(sum(abs(a - b) > 2 for a, b in zip(expected, actual, strict=True)), len(actual) / 500)

    def test_every_twelfth_amber_script(self):
        tools.need_current_judges()
        corpus = tools.need_corpus("amber")
        verdicts = tools.parallel_map(
            lambda path: amber.judge(corpus, path, ["native"]), amber.scripts(corpus)[5::12]
        )
        self.assertTrue(verdicts)
        tools.fail_on(map(report.surprise, verdicts))


class Objects(NativeTest):
    target = "x86-64"
    compiler: tuple[str, ...] = ("cc",)
    emulator: tuple[str, ...] = ()

    def compile(self, *options):
        self.spry("compile", f"--target={self.target}", "m.spv", "-o", "k.o", "--header", "k.h", *options)

    def link_and_run(self, body):
        """Builds a program of `body` and k.o, without Spry, and returns the numbers that it prints."""
        if not self.emulator:
            self.need_avx2()
        tools.need(self.compiler[0], *self.emulator[:1])
        (self.folder / "main.c").write_text(
            f'#include <fenv.h>\n#include <stdio.h>\n#include "k.h"\nint main(void) {{{body}}}\n'
        )
        flags = ("-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-Wl,--fatal-warnings")
        tools.check(*self.compiler, *flags, "main.c", "k.o", "-lm", cwd=self.folder)
        return [float(word) for word in tools.check(*self.emulator, self.folder / "a.out").split()]

    def test_a_shader_with_barriers(self):
        self.shader(SCAN)
        self.compile("--name", "scan")
        printed = self.link_and_run("""
            uint32_t w[60], scale = 3;
            scan_arguments given = {.data = {w, sizeof w}, .push_constants = &scale};
            for (int round = 0; round < 2; round++) {
                for (int at = 0; at < 60; at++) w[at] = at;
                if (scan_dispatch(&given, 3, 0, 1) || (round ? scan_dispatch(&given, 3, 1, 1) :
                    scan_dispatch_part(&given, 3, 1, 1, 1, 9) || scan_dispatch_part(&given, 3, 1, 1, 0, 1)))
                    return 1;
                for (int at = 0; at < 60; at++) printf("%u ", w[at]);
            }
            given.data.size = (size_t)1 << 31;
            printf("%d %d", scan_dispatch(&given, 3, 1, 1), scan_local_size_x);""")
        self.assertEqual(printed, [*SCANNED, *SCANNED, 1, 20])

    def test_a_kernel(self):
        tools.need("clang-15", "llvm-spirv")
        (self.folder / "m.cl").write_text("""
            kernel void mix2(global double *out, local int *one, local int *two,
                             short step, global int *none) {
                size_t id = get_local_id(0);
                one[id] = id * step;
                two[id] = get_group_id(1) * 100 + get_work_dim() + !none;
                barrier(CLK_LOCAL_MEM_FENCE);
                global double *own = out + get_global_id(1) * 4 + id;
                *own = cbrt(*own) + one[3 - id] + two[id];
            }""")
        options = ("-target", "spir64", "-O2", "-fno-discard-value-names", "-emit-llvm", "-c")
        tools.check("clang-15", *options, "m.cl", "-o", "m.bc", cwd=self.folder)
        tools.check("llvm-spirv", "m.bc", "-o", "m.spv", cwd=self.folder)
        self.assertIn("no local size", self.spry("compile", "m.spv", "-o", "k.o", status=1).stderr)
        self.compile("--local", "4,1")
        printed = self.link_and_run("""
            double out[8] = {0, 1, 8, 27, 64, 125, 216, 343};
            short step = -10;
            mix2_arguments given = {.out = {out, sizeof out}, .one = 16, .two = 16, .step = &step};
            if (mix2_dispatch(&given, 1, 2, 1)) return 1;
            for (int at = 0; at < 8; at++) printf("%.6f ", out[at]);""")
        self.assertEqual(printed, [at - 10 * (3 - at % 4) + at // 4 * 100 + 3 for at in range(8)])

    def test_the_callers_rounding_is_set_aside(self):
        self.shader("void main() { data.w[0] = floatBitsToUint(uintBitsToFloat(data.w[1]) + 1.0); }")
        self.compile()
        printed = self.link_and_run("""
            uint32_t w[2] = {0, 0x30000000};
            main_arguments given = {.data = {w, sizeof w}};
            fesetround(FE_UPWARD);
            if (main_dispatch(&given, 1, 1, 1)) return 1;
            printf("%u %d", w[0], fegetround() == FE_UPWARD);""")
        self.assertEqual(printed, [0x3F800000, 1])


class ObjectsOnAArch64(Objects):
    target = "aarch64"
    compiler = ("aarch64-linux-gnu-gcc", "-static")
    emulator = ("qemu-aarch64",)

    def test_an_atomic_that_is_not_aligned_does_not_fault(self):
        self.shader("void main() { atomicAdd(data.w[0], 1); }")
        self.compile()
        printed = self.link_and_run("""
            uint32_t w[2] = {0, 0};
            main_arguments given = {.data = {(char *)w + 1, 4}};
            printf("%d ", main_dispatch(&given, 2, 1, 1));
            printf("%u", w[0] >> 8);""")
        self.assertEqual(printed, [0, 40])


class OtherObjects(NativeTest):
    def test_an_older_processor_gets_a_status(self):
        self.need_avx2()
        tools.need("cc", "qemu-x86_64")
        self.shader("void main() { data.w[0] = 7; }")
        self.spry("compile", "m.spv", "-o", "k.o", "--header", "k.h")
        (self.folder / "main.c").write_text("""#include "k.h"
            int main(void) {
                uint32_t w = 0;
                main_arguments given = {.data = {&w, sizeof w}};
                const int status = main_dispatch(&given, 1, 1, 1);
                return 10 * (status + main_dispatch(&given, 1, 1, 1)) + w;
            }""")
        tools.check("cc", "main.c", "k.o", cwd=self.folder)
        for processor, status in (("Nehalem", 60), ("IvyBridge", 60), ("Haswell,-bmi2", 60), ("Haswell", 7)):
            done = tools.run("qemu-x86_64", "-cpu", processor, self.folder / "a.out")
            self.assertEqual(done.returncode, status, processor)

    def test_the_listing_is_the_object(self):
        self.need_avx2()
        tools.need("as", "objdump")
        self.shader(SCAN)
        self.spry("compile", "m.spv", "-o", "k.o")
        self.spry("compile", "m.spv", "-S", "-o", "k.s")
        tools.check("as", "k.s", "-o", "again.o", cwd=self.folder)

        def mnemonics(name):
            text = tools.check("objdump", "-d", "--no-show-raw-insn", name, cwd=self.folder)
            found = re.findall(r"(?m)^ *\w+:\t(?!.*(?:nop|xchg +%ax))(\w+)", text)
            return found[: found.index("ret")]

        self.assertEqual(mnemonics("k.o"), mnemonics("again.o"))

    def test_many_ways_out_of_a_loop_need_few_phis(self):
        """A phi for each load, where all the ways meet, would pass the limit."""
        ways = "".join(f"if (data.w[id + {n}] == x) break;" for n in range(2100))
        start = "uint id = gl_LocalInvocationIndex, x = id;"
        self.shader(f"void main() {{ {start} for (;; x++) {{ {ways} }} data.w[id] = x; }}")
        self.spry("compile", "m.spv", "-o", "long.o")

    def test_too_many_values_at_joins_are_refused(self):
        cases = "".join(f"case {n}: x = x * 3 + data.w[x];" for n in range(1600))
        start = "uint x = data.w[gl_LocalInvocationIndex];"
        self.shader(f"void main() {{ {start} switch (x) {{ {cases} }} data.w[0] = x; }}")
        self.assertIn("where they meet", self.spry("compile", "m.spv", "-o", "long.o", status=1).stderr)

    def test_bad_arguments(self):
        for message, options in {
            "needs -o": [],
            "--target needs the name of a target": ["--target=vax", "-S"],
            "--groups is not an option": ["-S", "--groups=1,1,1"],
            "cannot be a name in C": ["-S", "--name=1st"],
        }.items():
            self.assertIn(message, self.spry("compile", "m.spv", *options, status=2).stderr)
        self.assertIn("--header", self.spry("compile", "--help").stdout)


class Loops(NativeTest):
    """`x = phi(x1, x2); x2 = x + 1` needs no move."""

    def inner_loop(self, body):
        """The hot instructions of the shortest loop, from its label to the jump back to it."""
        self.shader(f"""layout(push_constant) uniform Push {{ uint count, odd; }};
            void main() {{
                uint x = data.w[gl_GlobalInvocationID.x], i = 0;
                do {{ x++; {body} }} while (++i < count);
                data.w[gl_GlobalInvocationID.x] = x;
            }}""")
        listing = self.spry("compile", "-S", "--unchecked", "m.spv").stdout
        loops = re.findall(r"(?s)(?=(\.L\d+):\n(.*?)j\w+ \1\n)", listing.partition("    ret\n")[0])
        loop = min((text for _, text in loops), key=len)
        self.assertRegex(loop, r"vp(addd|subd) (ymm\d+), .*\2")
        self.assertNotRegex(loop, r"mov\w* \w+, \w+\n|rbp")
        return loop

    def test_one_block(self):
        self.assertLessEqual(self.inner_loop("").count("\n    j"), 1)

    def test_several_blocks(self):
        loop = self.inner_loop("if (i == odd) data.w[0] = i; else data.w[1] = odd;")
        self.assertGreater(loop.count("\n    j"), 1)


if __name__ == "__main__":
    tools.main()
