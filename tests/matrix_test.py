"""Cooperative matrices in the interpreter, in this machine's code and in AArch64's, against plain Python."""

import itertools
import random
import re
import struct
import tempfile
import unittest
from pathlib import Path

from support import tools
from support.matrices import HEADER, Product, multiply, pack

WAYS = ((), ("-O0",), ("--disable=alias-inserts,coalesce,hoist",))
BUFFERS = """
layout(binding = 0) buffer Given { %s given[]; };
layout(binding = 1) buffer Results { %s results[]; };
"""
MAIN = """#include <stdio.h>
#include "k.h"
static char given[{given}], results[{results}];
int main(void) {{
    if (!fread(given, sizeof given, 1, fopen("given", "rb"))) return 1;
    k_arguments arguments = {{.Given = {{given, sizeof given}}, .Results = {{results, sizeof results}}}};
    if (k_dispatch(&arguments, 1, 1, 1)) return 1;
    return !fwrite(results, sizeof results, 1, fopen("results", "wb"));
}}
"""


def shader(body, given_type="float", results="float", size=8, before=""):
    head = f"{HEADER}layout(local_size_x = {size}) in;{BUFFERS % (given_type, results)}"
    return f"{head}{before}\nvoid main() {{\n{body}\n}}"


def numbers(count, most=4):
    chance = random.Random(count)
    return [chance.randint(-most, most) for _ in range(count)]


def tile(elements, start, rows=8, columns=8):
    return [elements[start + row * columns :][:columns] for row in range(rows)]


def flat(*matrices):
    return [element for matrix in matrices for row in matrix for element in row]


def plus(left, right):
    return [[a + b for a, b in zip(*rows, strict=True)] for rows in zip(left, right, strict=True)]


def turned(matrix):
    return [list(column) for column in zip(*matrix, strict=True)]


class MatrixTest(unittest.TestCase):
    def setUp(self):
        tools.need("glslang")
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def check(self, *command):
        return tools.check(*command, cwd=self.folder)

    def build(self, text, edit=None):
        (self.folder / "m.comp").write_text(text)
        tools.build_module(self.folder / "m.comp", self.folder / "m.spv", "vulkan1.3")
        if edit:
            (self.folder / "m.spvasm").write_text(edit(self.check("spirv-dis", "m.spv")))
            self.check("spirv-as", "--target-env=vulkan1.3", "m.spvasm", "-o", "m.spv")

    def run_command(self, *options):
        buffers = ("--buffer=0:0=given", "--buffer=0:1=zeros:results")
        return ("spry", "run", "m.spv", *buffers, "--groups=1,1,1", "--subgroup-size=8", *options)

    def run_on_aarch64(self, given, size):
        self.check("spry", "compile", "--target=aarch64", "m.spv", "-o", "k.o", "--header=k.h", "--name=k")
        (self.folder / "main.c").write_text(MAIN.format(given=len(given), results=size))
        self.check("aarch64-linux-gnu-gcc", "-static", "main.c", "k.o")
        self.check("qemu-aarch64", "a.out")

    def expect(self, text, given, expected, ways=WAYS, interpreted=True, edit=None):
        self.build(text, edit)
        (self.folder / "given").write_bytes(given)
        (self.folder / "zeros").write_bytes(bytes(len(expected)))
        runs = [("--engine=native", *way) for way in ways] + [("--engine=interp",)] * interpreted
        if tools.find("aarch64-linux-gnu-gcc") and tools.find("qemu-aarch64"):
            runs.append(())
        for options in runs:
            with self.subTest(options or "AArch64"):
                (self.folder / "results").unlink(missing_ok=True)
                if options:
                    self.check(*self.run_command(*options))
                else:
                    self.run_on_aarch64(given, len(expected))
                self.assertEqual((self.folder / "results").read_bytes().hex(" ", 4), expected.hex(" ", 4))

    def expect_floats(self, body, given, expected, **more):
        """Adding zero keeps the sign of a zero out of it."""
        self.expect(shader(body, **more), pack("f", given), pack("f", [each + 0.0 for each in expected]))

    def refusal(self, text, *options):
        self.build(text)
        for name in ("given", "zeros"):
            (self.folder / name).write_bytes(bytes(4096))
        done = tools.run(*self.run_command(*options), cwd=self.folder)
        self.assertEqual(done.returncode, 1)
        return done.stderr


class Products(MatrixTest):
    def each(self, *products):
        for product in products:
            with self.subTest(product):
                self.expect(*product.case(), ways=((),))

    def test_shapes_and_orders(self):
        shapes = ((8, 8, 8), (8, 32, 32), (16, 16, 16), (24, 40, 8), (32, 8, 72), (48, 24, 16))
        orders = ("RCRC", "CRCR", "RRRR", "CCCC", "RRCC", "CCRR")
        types = itertools.cycle(("eeff", "ffff"))
        self.each(*(Product(*shape, next(types), order) for shape, order in zip(shapes, orders, strict=True)))

    def test_types(self):
        self.each(
            *(Product(16, 8, 16, types) for types in ("eeee", "effe", "bbii", "BBII", "hhii", "bbhh", "IIII"))
        )

    def test_saturation(self):
        self.each(*(Product(8, 8, 32, types, saturates=True) for types in ("bbii", "BBII")))

    def test_the_instruction_says_what_is_signed(self):
        tools.need("spirv-dis", "spirv-as")
        signs = "|".join(f"Matrix{which}SignedComponentsKHR" for which in ("A", "C", "Result"))
        text, given, expected = Product(8, 8, 16, "bBii").case()
        text = text.replace("A(int8_t", "A(uint8_t")

        def with_signs(listing):
            return re.sub(r"(MulAddKHR(?: %\w+){4}).*", rf"\1 {signs}", listing)

        self.expect(text, given, expected, edit=with_signs)

    def test_a_sum_of_halves_is_rounded(self):
        body = """C(float16_t, 8, 8) c = coopMatMulAdd(A(float16_t, 8, 8)(given[0]), B(float16_t, 8, 8)(1),
                                                      C(float16_t, 8, 8)(2048));
            coopMatStore(C(float, 8, 8)(c), results, 0, 8, ROWS);"""
        self.expect_floats(body, [0.3125], [2050] * 64)


class Values(MatrixTest):
    def test_tiles_in_a_loop_with_barriers(self):
        """Each of three subgroups has two by two sums, whose products are paired."""
        body = """C(float, 8, 16) sums[4];
            [[unroll]] for (uint at = 0; at < 4; at++) sums[at] = C(float, 8, 16)(0);
            for (uint step = 0; step < uint(given[0]); step++) {
                for (uint at = gl_LocalInvocationIndex; at < 640; at += 24)
                    staged[at] = float16_t(given[1 + step * 640 + at]);
                barrier();
                [[unroll]] for (uint row = 0; row < 2; row++)
                [[unroll]] for (uint column = 0; column < 2; column++) {
                    A(float16_t, 8, 8) a; B(float16_t, 8, 16) b;
                    coopMatLoad(a, staged, (gl_SubgroupID * 2 + row) * 64, 8, ROWS);
                    coopMatLoad(b, staged, 384 + column * 128, 8, COLUMNS);
                    sums[row * 2 + column] = coopMatMulAdd(a, b, sums[row * 2 + column]);
                }
                barrier();
            }
            [[unroll]] for (uint at = 0; at < 4; at++)
                coopMatStore(sums[at], results, (gl_SubgroupID * 4 + at) * 128, 16, ROWS);"""
        given, expected = numbers(1280), []
        for row, column in itertools.product(range(6), range(2)):
            terms = [
                multiply(tile(given, step + row * 64), turned(tile(given, step + 384 + column * 128, 16)))
                for step in (0, 640)
            ]
            expected += flat(plus(*terms))
        self.expect_floats(body, [2, *given], expected, size=24, before="shared float16_t staged[640];")

    def test_subgroups_that_load_the_same_factor_see_it_change(self):
        """One load is the same in all subgroups, and the other in each pair of them."""
        body = """C(float, 8, 8) sum = C(float, 8, 8)(0);
            for (uint step = 0; step < uint(given[0]); step++) {
                for (uint at = gl_LocalInvocationIndex; at < 128; at += 40)
                    staged[at] = given[1 + step * 128 + at];
                barrier();
                B(float, 8, 8) b, same;
                coopMatLoad(b, staged, gl_SubgroupID / 2 % 2 * 64, 8, COLUMNS);
                coopMatLoad(same, staged, 64, 8, ROWS);
                sum = coopMatMulAdd(A(float, 8, 8)(1), same, coopMatMulAdd(A(float, 8, 8)(2), b, sum));
                barrier();
            }
            coopMatStore(sum, results, gl_SubgroupID * 64, 8, ROWS);"""
        given, expected = numbers(384), []
        for subgroup in range(5):
            own = [turned(tile(given, step + subgroup // 2 % 2 * 64)) for step in (0, 128, 256)]
            rows = [
                row
                for matrix in own * 2 + [tile(given, step + 64) for step in (0, 128, 256)]
                for row in matrix
            ]
            expected += [sum(column) for column in turned(rows)] * 8
        self.expect_floats(body, [3, *given], expected, size=40, before="shared float staged[128];")

    def test_a_factor_lives_across_a_barrier_and_a_store(self):
        body = """A(float, 8, 8) first, again;
            coopMatLoad(first, given, gl_SubgroupID * 64, 8, ROWS);
            barrier();
            coopMatStore(C(float, 8, 8)(3), given, gl_SubgroupID * 64, 8, ROWS);
            coopMatLoad(again, given, gl_SubgroupID * 64, 8, COLUMNS);
            coopMatStore(C(float, 8, 8)(5), given, gl_SubgroupID * 64, 8, ROWS);
            coopMatStore(first, results, gl_SubgroupID * 192, 8, ROWS);
            coopMatStore(again, results, gl_SubgroupID * 192 + 64, 8, ROWS);
            coopMatLoad(again, given, gl_SubgroupID * 64, 8, COLUMNS);
            coopMatStore(again, results, gl_SubgroupID * 192 + 128, 8, ROWS);"""
        given, stored = numbers(128), [3] * 64 + [5] * 64
        self.expect_floats(body, given, given[:64] + stored + given[64:] + stored, size=16)

    def test_sums_that_change_places(self):
        body = """A(float, 8, 8) a, other; B(float, 8, 16) b;
            coopMatLoad(a, given, 1, 8, ROWS); coopMatLoad(other, given, 65, 8, ROWS);
            coopMatLoad(b, given, 129, 16, ROWS);
            C(float, 8, 16) x = C(float, 8, 16)(1), y = C(float, 8, 16)(2);
            for (uint step = 0; step < uint(given[0]); step++) {
                C(float, 8, 16) next = coopMatMulAdd(a, b, y);
                y = coopMatMulAdd(other, b, x);
                x = next;
            }
            coopMatStore(x, results, 0, 16, ROWS); coopMatStore(y, results, 128, 16, ROWS);"""
        given = numbers(256)
        terms = [multiply(tile(given, start), tile(given, 128, 8, 16)) for start in (0, 64)]
        x, y = [[1] * 16] * 8, [[2] * 16] * 8
        for _ in range(3):
            x, y = plus(terms[0], y), plus(terms[1], x)
        self.expect_floats(body, [3, *given], flat(x, y))

    def test_one_load_in_both_orders(self):
        body = """C(float, 16, 16) m;
            coopMatLoad(m, given, 1, 16, COLUMNS);
            C(float, 16, 16) other;
            coopMatLoad(other, given, 1, 16, ROWS);
            coopMatStore(m, results, 256, 16, COLUMNS);
            for (uint step = 0; step < uint(given[0]); step++) {
                coopMatLoad(m, given, 1, 16, COLUMNS);
                coopMatLoad(other, given, 1, 16, ROWS);
                if (given[0] > 1) m = other;
            }
            coopMatStore(m, results, 0, 16, ROWS);"""
        given = numbers(256)
        self.expect_floats(body, [2, *given], given * 2)

    def test_arrays_structs_calls_and_branches(self):
        before = """struct Pair { float16_t tag; C(float, 8, 8) sums[3]; };
            const C(float, 8, 8) table[2] = {C(float, 8, 8)(10), C(float, 8, 8)(20)};
            C(float, 8, 8) bias;
            void add(inout C(float, 8, 8) sum, A(float, 8, 8) a) {
                sum = coopMatMulAdd(a, B(float, 8, 8)(1), sum);
            }
            Pair biased(Pair pair, uint at) { pair.sums[at] += bias; return pair; }"""
        body = """Pair pair;
            pair.tag = 2.0hf;
            bias = C(float, 8, 8)(given[0]);
            [[dont_unroll]] for (uint at = 0; at < 3; at++) pair.sums[at] = table[at & 1];
            A(float, 8, 8) a; coopMatLoad(a, given, 1, 8, ROWS);
            uint own = uint(given[gl_LocalInvocationIndex * 0 + 65 + gl_LocalInvocationIndex / 8]);
            add(pair.sums[own], a);
            if (own == 1) pair = biased(pair, 2);
            C(float, 8, 8) chosen = own == 0 ? pair.sums[0] : pair.sums[1] * float(pair.tag);
            coopMatStore(chosen + pair.sums[2], results, gl_SubgroupID * 64, 8, ROWS);"""
        given = numbers(64)
        sums = [sum(row) for row in tile(given, 0) for _ in range(8)]
        expected = [2 * (20 + each) + 110 for each in sums] + [20 + each for each in sums]
        self.expect_floats(body, [100, *given, 1, 0], expected, size=16, before=before)

    def test_elements_are_dealt_out_by_columns(self):
        body = """C(float16_t, 16, 8) m; coopMatLoad(m, given, 0, 16, COLUMNS);
            for (uint at = 0; at < m.length(); at++) {
                results[at * 8 + gl_SubgroupInvocationID] = m[at];
                m[at] = m[at] + float16_t(at);
            }
            m[3] = float16_t(gl_SubgroupInvocationID);
            results[256 + gl_SubgroupInvocationID] = (m + m)[15];
            coopMatStore(m, results, 128, 16, COLUMNS);"""
        given = numbers(128)
        changed = [at % 8 if at // 8 == 3 else each + at // 8 for at, each in enumerate(given)]
        expected = given + changed + [2 * each for each in changed[120:]]
        self.expect(shader(body, "float16_t", "float16_t"), pack("e", given), pack("e", expected))

    def test_constants_and_lengths_from_spec_constants(self):
        before = """layout(constant_id = 0) const int rows = 16;
            const C(float16_t, rows, 8) halves = C(float16_t, rows, 8)(1.5);"""
        body = """float own[32];
            for (int at = 0; at < halves.length(); at++) own[at] = halves[at] + given[0] * at;
            C(int8_t, 8, 8) bytes = C(int8_t, 8, 8)(-3);
            bytes[2] = int8_t(given[0]);
            results[0] = own[int(given[0])];
            results[1] = halves.length();
            results[2] = C(float16_t, 8, 8)(0.25)[5];
            results[3] = bytes[2] * bytes[7];"""
        self.expect_floats(body, [15], [226.5, 16, 0.25, -45], before=before)

    def test_arithmetic_on_floats(self):
        body = """#define M(type) C(type, 8, 8)
            M(float) a, b; coopMatLoad(a, given, 0, 8, ROWS); coopMatLoad(b, given, 64, 8, ROWS);
            coopMatStore((-a * b - a) / M(float)(4) + b * 3.0, results, 0, 8, ROWS);
            coopMatStore(M(float)(M(float16_t)(a * 1000.1) + M(float16_t)(b)), results, 64, 8, ROWS);
            coopMatStore(M(float)(M(int8_t)(a * 2.5)) + M(float)(M(uint16_t)(b * b)),
                         results, 128, 8, ROWS);"""
        given = [each + 0.5 for each in numbers(128)]
        pairs = list(zip(given[:64], given[64:], strict=True))

        def half(number):
            return struct.unpack("e", struct.pack("e", number))[0]

        expected = [(-a * b - a) / 4 + b * 3 for a, b in pairs] + [
            half(half(a * 1000.1) + b) for a, b in pairs
        ]
        self.expect_floats(body, given, expected + [int(a * 2.5) + int(b * b) for a, b in pairs])

    def test_arithmetic_on_narrow_integers(self):
        body = """#define M(type) C(type, 8, 8)
            M(int8_t) a; coopMatLoad(a, given, 0, 8, ROWS);
            coopMatStore(M(int)(a * a - a), results, 0, 8, ROWS);
            coopMatStore(M(int)(M(uint8_t)(a) / M(uint8_t)(3)), results, 64, 8, ROWS);
            coopMatStore(M(int)(-a / M(int8_t)(3)), results, 128, 8, ROWS);"""
        given = numbers(64, 127)
        expected = [(a * a - a + 128) % 256 - 128 for a in given] + [a % 256 // 3 for a in given]
        expected += [int(-a / 3) for a in given]
        self.expect(shader(body, "int8_t", "int"), pack("b", given), pack("i", expected))


class Memory(MatrixTest):
    def test_strides_count_in_what_the_pointer_points_to(self):
        body = """B(float, 8, 8) m;
            coopMatLoad(m, given, 1, uint(given[0].x), ROWS); coopMatStore(m, results, 0, 4, ROWS);
            coopMatLoad(m, given, 1, uint(given[0].y), COLUMNS); coopMatStore(m, results, 32, 4, COLUMNS);"""
        given = numbers(96)
        expected = [each for row in range(8) for each in given[row * 12 :][:8]] + given[:8] * 8
        self.expect_floats(body, [3, 0, 0, 0, *given], expected, given_type="vec4", results="vec2")

    def test_elements_out_of_range_are_zeros_and_stay_unwritten(self):
        for letter, name in (("e", "float16_t"), ("f", "float"), ("b", "int8_t"), ("H", "uint16_t")):
            body = f"""A({name}, 8, 16) m; uint far = uint(given[0]) * 0x7FFFFFFCu;
                coopMatLoad(m, given, 4, 16, ROWS); coopMatStore(m, results, 0, 16, ROWS);
                coopMatLoad(m, given, 4, far, COLUMNS); coopMatStore(m, results, 128, 8, COLUMNS);
                coopMatLoad(m, staged, far, 16, ROWS); coopMatStore(m, results, 256, 16, ROWS);
                coopMatLoad(m, given, 4, 16, ROWS);
                coopMatStore(m, staged, 8, far, ROWS); coopMatStore(m, results, far, far, ROWS);
                coopMatStore(m, results, 384, 16, ROWS);"""
            given = [abs(each) + 1 if letter == "H" else each for each in numbers(100, 99)]
            expected = given + [0] * 28 + given[:8] + [0] * 248 + given[:20]
            text = shader(body, name, name, before=f"shared {name} staged[128];")
            with self.subTest(name):
                self.expect(
                    text, pack(letter, [2, 0, 0, 0, *given]), pack(letter, expected), interpreted=False
                )
                self.assertIn(
                    "out of range", tools.run(*self.run_command("--engine=interp"), cwd=self.folder).stderr
                )

    def test_buffer_addresses(self):
        before = """layout(buffer_reference) buffer Floats { float at[]; };
            layout(push_constant) uniform Push { Floats source; };"""
        body = """C(float, 8, 8) m; coopMatLoad(m, source.at, uint(given[0]), 8, COLUMNS);
            coopMatStore(m, results, 0, 8, ROWS);"""
        self.build(shader(body, before=before))
        given = numbers(68)
        files = {"given": pack("f", [4]), "source": pack("f", given), "zeros": bytes(256), "push": bytes(8)}
        for name, data in files.items():
            (self.folder / name).write_bytes(data)
        for engine in ("native", "interp"):
            self.check(*self.run_command(f"--engine={engine}", "--push=push", "--address=0=source"))
            self.assertEqual((self.folder / "results").read_bytes(), pack("f", flat(turned(tile(given, 4)))))


class Refusals(MatrixTest):
    def test_what_native_code_lacks_is_named(self):
        for matrix, size, cause in (
            ("C(float, 4, 8)", 8, "no cooperative matrix of 4 by 8"),
            ("C(float, 8, 264)", 8, "no cooperative matrix of 8 by 264"),
            ("coopmat<float, gl_ScopeWorkgroup, 8, 8, gl_MatrixUseA>", 8, "only in a subgroup"),
            ("C(float, 8, 8)", 12, "a subgroup that is not full"),
        ):
            text = shader(f"coopMatStore({matrix}(given[0]), results, 0, 8, ROWS);", size=size)
            with self.subTest(matrix):
                self.assertIn(cause, self.refusal(text, "--engine=native"))

    def test_the_interpreter_wants_the_whole_subgroup(self):
        body = (
            "if (gl_LocalInvocationIndex != 3) coopMatStore(C(float, 8, 8)(given[0]), results, 0, 8, ROWS);"
        )
        self.assertIn("not all of the 8 invocations", self.refusal(shader(body), "--engine=interp"))


if __name__ == "__main__":
    tools.main()
