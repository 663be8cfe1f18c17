"""Seeded shaders of dot products, packed bytes, halves and subgroup operations agree with the interpreter.

They run on this machine, and as AArch64 objects under qemu. NUMBERS_SEEDS=FIRST:COUNT tries others.
"""

import os
import random
import struct
import tempfile
import unittest
from pathlib import Path

import aarch64_test
import lanes_test
from support import tools

INVOCATIONS = 32
STATEMENTS = 12
HEADER = (
    lanes_test.HEADER.format(INVOCATIONS, 1)
    + """#extension GL_EXT_integer_dot_product : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_quad : require
#define MIXED extensions = ["SPV_VALVE_mixed_float_dot_product"]
spirv_instruction(MIXED, capabilities = [6912], id = 6916) float mixed(f16vec2 a, f16vec2 b, float c);
spirv_instruction(MIXED, capabilities = [6913], id = 6917) float16_t mixed(f16vec2 a, f16vec2 b, float16_t c);
layout(binding = 0) readonly buffer Bytes { uint8_t given_bytes[]; };
layout(binding = 0) readonly buffer Shorts { uint16_t given_shorts[]; };
layout(binding = 0) readonly buffer Signed { int16_t given_signed[]; };
layout(binding = 0) readonly buffer Halves { float16_t given_halves[]; };
layout(binding = 0) readonly buffer Rows { uvec4 given_rows[]; };
shared int8_t bytes[32];
shared uint16_t shorts[32];
shared uint words[32];
shared uvec4 rows[64];
const uint EDGES[8] = uint[](0x80808080, 0x7F7F7F7F, 0xFFFFFFFF, 0, 0x807F807F, 0x7F7F8080, 0x01FF0080, 1);
uint word(uint n) { return i < 16 ? EDGES[(n % 2 == 0 ? i : i / 2 + n / 2) % 8] : given[(i * 7 + n) & 255]; }
#define KEEP(value) own = own * 31 + uint(value);
"""
)


class Shader:
    """Each public method gives a statement that adds to the results."""

    def __init__(self, chance):
        self.chance = chance

    def word(self):
        number = self.chance.randrange(8)
        return f"w[{number}]" if self.chance.random() < 0.85 else f"given[{number}]"

    def bytes_form(self):
        each = 0x01010101
        mask = self.chance.choice((1, 3, 15, 15, 31, 63, 127, 0x8F)) * each
        bias = self.chance.choice((1, 4, 32, 64, 127, 128, 129, 200)) * each
        masked = f"(@ >> {self.chance.choice((0, 4))} & {mask}u)"
        return self.chance.choice(
            (
                "@",
                masked,
                masked,
                f"((({masked} ^ 0x80808080) - {bias}u) ^ 0x80808080)",
                f"({masked} {self.chance.choice('+-^')} {bias}u)",
                f"{bias}u",
            )
        )

    def dots(self):
        chance = self.chance
        forms = self.bytes_form(), chance.choice(("@", "@", self.bytes_form()))
        types = chance.choice((("int", "int"),) * 3 + (("int", "uint"), ("uint", "uint")))
        scale = chance.choice(("", "", f" * ({self.word()} & 0x7FFF)", f" * ({self.word()} & 0xFFFF)"))
        terms = []
        for _ in range(chance.randint(1, 10)):
            a, b = (
                f"{kind}({form.replace('@', self.word())})" for kind, form in zip(types, forms, strict=True)
            )
            calls = (
                *[f"dotPacked4x8EXT({a}, {b})"] * 6,
                f"dotEXT(unpack8({a}), unpack8({b}))",
                f"dotPacked4x8AccSatEXT({a}, {b}, {types[0]}({self.word()} | 0x7FFFFF00))",
            )
            terms.append(f"uint({chance.choice(calls)}){scale}")
        return f"KEEP({' + '.join(terms)})"

    def row_dots(self):
        chance = self.chance
        lanes = ("i", "i / 4 * 5 + i % 2", "i % 2 + i / 2 * 3", "(given[i] & 15)")
        a, b = (f"given_rows[{chance.choice(lanes)} + gl_WorkGroupID.x * {step}]" for step in (3, 7))
        shift = chance.choice(("0", "4", "i % 4 / 2 * 4", "given[0] % 5", "given[i] % 5"))
        extra = chance.choice(("", f" | (b.@ >> ({shift}) & 0x01010101) << 4"))
        term = f"dotPacked4x8EXT(int(a.@ >> ({shift}) & 0x0F0F0F0F{extra}), int(b.@))"
        terms = (term.replace("@", name) for name in chance.choice(("xyzw", "xyzw", "xyzw", "yxzw", "xyzz")))
        return f"{{ uvec4 a = {a}, b = {b}; KEEP({' + '.join(terms)}) {chance.choice(('', 'KEEP(b.y)'))} }}"

    def field(self, depth=3):
        chance = self.chance
        if not depth:
            return self.word()
        x, y = self.field(depth - 1), self.field(chance.randrange(depth))
        narrow = chance.choice(("int8_t", "uint8_t", "int16_t", "uint16_t"))
        sign, count = chance.choice(("int", "uint")), chance.choice((1, 4, 7, 8, 8, 12, 16, 24))
        mask = chance.choice((15, 0x30, 0xF0, 0xFF, 0xFF00, 0xFFFF, 0x0F0F0F0F, 0xFFFF0000))
        order = "".join(chance.choice(("xyzw", chance.sample("xyzw", 4))))
        divisor = chance.choice((3, 5, 7, 12, 18, 34, 100, 641))
        forms = (
            f"{x} & {mask}u",
            f"{x} {chance.choice(('<<', '>>'))} {count}",
            f"int({x}) >> {count}",
            f"{x} {chance.choice('|^+-*')} {y}",
            f"{narrow}({x})",
            f"{narrow}({x}) {chance.choice('&|^+-*')} {narrow}({chance.choice((y, f'{mask}u'))})",
            f"{narrow}({x}) {chance.choice(('<<', '>>'))} {count % 8}",
            f"unpack8({sign}({x})).{chance.choice('xyzw')}",
            f"unpack16({sign}({x})).{chance.choice('xy')}",
            f"pack32(unpack8({sign}({x})).{order})",
            f"pack32(u16vec2({x}, {y}))",
            f"pack32(unpack8({x}) {chance.choice('+-|')} unpack8({y}))",
            f"bitfieldExtract({sign}({x}), {count}, {chance.randrange(9)})",
            f"{x} {chance.choice('/%')} {divisor}u",
            f"{x} {chance.choice('/%')} ({y} | 1)",
            f"int(float({narrow}({x})))",
        )
        return f"uint({chance.choice(forms)})"

    def fields(self):
        return f"KEEP({self.field()})"

    def quotients(self):
        """Of dividends next to a multiple, where an error shows."""
        chance = self.chance
        agreed = f"given[{chance.randrange(256)}]"
        limit = chance.choice((0xFF, 0xFFFF, 0x7FFFFF, 0xFFFFFF, 0xFFFFFFFF))
        varied = f"(({chance.choice((agreed, self.word()))} >> {chance.randrange(32)}) | 1)"
        divisor = chance.choice((varied, varied, f"{chance.randrange(3, 1 << chance.choice((4, 8, 16)))}u"))
        near = f"(({self.word()} & {limit}u) / {divisor} * {divisor} - (i & 1) & {limit}u)"
        high = f"{{ uint high, low; umulExtended({agreed}, {varied}, high, low); KEEP(high) }}"
        signed = f"{{ int high, low; imulExtended(int({agreed}), int({varied}), high, low); KEEP(high) }}"
        return f"KEEP({near} / {divisor}) KEEP({agreed} % {divisor}) {chance.choice((high, signed))}"

    def loads(self):
        """Narrow values from patterns of addresses, put together."""
        chance = self.chance
        name = chance.choice(("given_bytes", "given_shorts", "given_shorts", "given_signed"))
        lane = chance.choice(("i", "i * 2", "i * 4", "i / 4 * 9 + i % 4 * 2", "i / 2 * 17", "i * 9", "i / 4"))
        start = f"{lane} + gl_WorkGroupID.x * {chance.choice((1, 64, 200))}"
        a, b = (f"uint({name}[{start} + {step}])" for step in (0, chance.choice((1, 1, 1, 2, 5))))
        forms = (
            *[f"{a} | {b} << 16"] * 3,
            f"{a} << 8 | {b} & 255",
            f"int8_t({a} >> 8)",
            f"{a} & 0xFF00 | {b} >> 8",
        )
        number = f"float(given_halves[{start}])"
        half = f"isnan({number}) ? 0 : floatBitsToUint({number})"
        word = f"given[{lane.replace('* 17', '* 7').replace('i * 9', 'i * 7')} + gl_WorkGroupID.x]"
        both = f"KEEP(dot(unpackHalf2x16({word} & 0x43004300 | 0x40004000) * 64, vec2(1, 4096)))"
        return f"KEEP({chance.choice((*forms, half, half))}) {chance.choice(('', both))}"

    def copies(self):
        """Whole vectors go to shared memory, perhaps as halves."""
        chance = self.chance
        lane = chance.choice(("i", "i / 4 * 5 + i % 4", "(given[i] & 15)"))
        place = chance.choice(("i", "i / 4 * 5 + i % 4", "i * 2"))
        rows = f"given_rows[({lane}) + gl_WorkGroupID.x * 3 + @]"
        first, second = rows.replace("@", "0"), rows.replace("@", chance.choice("112"))
        order = chance.choice(("xyzw", "xyzw", "xyzw", "yxzw"))
        pairs = (
            f"packHalf2x16(uintBitsToFloat({row}.{pair}))"
            for row in (first, second)
            for pair in ("xy", order[2:])
        )
        value = chance.choice((f"{first}.{order}", f"uvec4({', '.join(pairs)})"))
        quiet = (
            "min(rows[@] & 0x7FFF, 0x7C01) + min(rows[@] >> 16 & 0x7FFF, 0x7C01) * 3 + (rows[@] & 0x80008000)"
        )
        kept = f"uvec4 row = {quiet.replace('@', place)}; KEEP(row.x) KEEP(row.y) KEEP(row.z) KEEP(row.w)"
        return f"{{ rows[{place}] = {value}; barrier(); {kept} barrier(); }}"

    def lookups(self):
        chance = self.chance
        table = chance.choice(("bytes", "shorts", "words", "EDGES", "bytes", "words"))
        limit = 7 if table == "EDGES" else chance.choice((3, 7, 15, 15, 31))
        index = chance.choice(
            (f"{self.word()} & {limit}", f"unpack8({self.word()} & {limit * 0x01010101}u).z")
        )
        x = f"float({table}[{index}] & 255)"
        signed = f"({self.word()} & {1 << chance.randrange(32)}u) {chance.choice(('==', '!='))} 0 ? -x : x"
        return f"KEEP({table}[{index}]) {{ float x = {x}; KEEP(floatBitsToUint({signed})) }}"

    def half(self, depth=2):
        """A whole number of at most 256, so that no way of rounding changes it."""
        chance = self.chance
        if not depth:
            return chance.choice(
                (f"float16_t({self.word()} & 3)", f"float16_t(float({self.word()} >> 30))", "2.0hf")
            )
        x, y = self.half(depth - 1), self.half(depth - 1)
        return chance.choice(
            (
                f"({x} {chance.choice('+-*')} {y})",
                f"fma({x}, {y}, {self.half(0)})",
                f"({self.word()} % 3 == 0 ? {x} : -{y})",
                f"max({x}, abs({y}))",
                f"unpackFloat2x16(packFloat2x16(f16vec2({x}, {y})) ^ i << 31).{chance.choice('xy')}",
                f"mixed(f16vec2({x}, 1), f16vec2({y}, 2), {self.half(0)})",
            )
        )

    def halves(self):
        chance = self.chance
        steps = (
            f"h += {self.half()};",
            f"if (({self.word()} & 4) == 0) h -= {self.half()};",
            f"for (uint k = 0; k < ({self.word()} & 3); k++) h += {self.half(1)};",
            f"row[{self.word()} % 3] += {self.half()};",
            f"h += row[{self.word()} % 3];",
            f"h += subgroupAdd({self.half(1)});",
            f"KEEP(h < {self.half()})",
            "KEEP(float16BitsToUint16(abs(h)))",
            f"KEEP(int(mixed(f16vec2(h, 3), f16vec2({self.half()}, h), 70000.0)))",
        )
        start = f"float16_t h = {self.half()}, row[3] = float16_t[](0.0hf, 1.0hf, {self.half()});"
        return f"{{ {start} {' '.join(chance.sample(steps, 4))} KEEP(int(float(h) + float(row[i % 3]))) }}"

    def subgroups(self):
        chance = self.chance
        x = chance.choice((self.word(), f"float({self.word()} & 255)", "i"))
        name, lane = chance.choice(("Add", "Min", "Max")), "gl_SubgroupInvocationID"
        reductions = (
            f"subgroup{chance.choice(('', '', 'Inclusive'))}{name}({x})",
            f"subgroupExclusiveAdd({x})",
            f"subgroupClustered{name}({x}, {chance.choice((1, 2, 4, 8))})",
            f"subgroupBroadcastFirst({x})",
        )
        if chance.random() < 0.4:
            return f"if ({self.word()} % 3 != 0) KEEP({chance.choice(reductions)})"
        distance = chance.randrange(8)
        shuffles = (
            f"subgroupShuffleXor({x}, {distance})",
            f"subgroupShuffle({x}, ({lane} * 3 + {distance}) & 7)",
            f"subgroupShuffle({x}, (i >> 1 | {distance}) & 7)",
            f"subgroupShuffle({x}, {self.word()} & 7)",
            f"subgroupBroadcast({x}, {distance})",
            f"subgroupQuadBroadcast({x}, {distance % 4})",
            f"subgroupQuadSwapDiagonal({x})",
        )
        return f"KEEP({chance.choice(reductions + shuffles)})"


FAMILIES = (
    Shader.dots,
    Shader.row_dots,
    Shader.fields,
    Shader.quotients,
    Shader.loads,
    Shader.copies,
    Shader.lookups,
    Shader.halves,
    Shader.subgroups,
)


def module_of(bodies):
    """Spec constant 0 chooses a body."""
    words = ", ".join(f"word({n})" for n in range(8))
    chosen = "".join(f"if (which == {n}) {{\n{body}\n}}\n" for n, body in enumerate(bodies))
    tables = "bytes[i] = int8_t(given[i]); shorts[i] = uint16_t(words[i] = given[i + 1]); barrier();"
    naming = "KEEP(given[i])"  # an object's header calls a binding after the first block that is used
    return f"{HEADER}void main() {{\n{naming}\n{tables}\nuint w[8] = uint[]({words});\n{chosen}}}\n"


def seeded_bodies():
    first, count = map(int, os.environ.get("NUMBERS_SEEDS", "0:3").split(":"))
    for seed in range(first, first + count):
        shader = Shader(random.Random(seed))
        yield seed, ["\n".join(family(shader) for _ in range(STATEMENTS)) for family in FAMILIES]


class OnThisMachine(unittest.TestCase):
    def setUp(self):
        tools.need("glslang")
        tools.need_current_judges()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "given").write_bytes(aarch64_test.GIVEN)
        (self.folder / "zeros").write_bytes(bytes(4 * lanes_test.GROUPS * INVOCATIONS))

    def build(self, text):
        (self.folder / "m.comp").write_text(text)
        tools.build_module(self.folder / "m.comp", self.folder / "m.spv", "vulkan1.2")

    def results(self, which, *options):
        buffers = ("--buffer=0:0=given", "--buffer=0:1=zeros:results", f"--groups={lanes_test.GROUPS},1,1")
        chosen = ("m.spv", f"--spec=0={which}", "--subgroup-size=8")
        tools.check("spry", "run", *chosen, *buffers, *options, cwd=self.folder)
        return [word for (word,) in struct.iter_unpack("<I", (self.folder / "results").read_bytes())]

    def test_native_code_agrees_with_the_interpreter(self):
        for seed, bodies in seeded_bodies():
            self.build(module_of(bodies))
            for which, body in enumerate(bodies):
                wanted = self.results(which, "--engine=interp", "-O0")
                for level in ("-O", "-O0"):
                    with self.subTest(seed=seed, which=which, level=level):
                        self.assertTrue(self.results(which, level, "--verify") == wanted, body)

    def test_an_index_is_taken_apart_whatever_the_sizes_and_steps(self):
        """The first code that is compiled assumes a multiple of many lanes, and steps of 1."""
        shape = "layout(push_constant) uniform Shape { uint count, columns, pitch, step, own_step; };"
        split = """uint id = gl_GlobalInvocationID.x, row = QUOTIENT, column = id - row * columns;
            if (id >= count) return;
            results[row * columns * own_step + column * own_step] = given[row * pitch + column * step];"""
        by_inverse = (
            "uint high, low; umulExtended(gl_GlobalInvocationID.x, 0xFFFFFFFF / columns + 1, high, low);"
        )
        bodies = split.replace("QUOTIENT", "id / columns"), by_inverse + split.replace("QUOTIENT", "high")
        self.build(
            f"{HEADER}{shape} void main() {{ if (which == 0) {{ {bodies[0]} }} else {{ {bodies[1]} }} }}"
        )
        shapes = (
            (64, 32, 40, 1, 1),
            (64, 8, 9, 1, 1),
            (61, 12, 20, 1, 1),
            (32, 16, 70, 3, 2),
            (12, 4, 50, 7, 5),
            (64, 64, 0, 0, 1),
        )
        for numbers in shapes:
            count, columns, pitch, step, own_step = numbers
            (self.folder / "shape").write_bytes(struct.pack("<5I", *numbers))
            given, wanted = struct.unpack("<256I", aarch64_test.GIVEN), [0] * lanes_test.GROUPS * INVOCATIONS
            for index in range(count):
                wanted[index * own_step] = given[index // columns * pitch + index % columns * step]
            for which in range(len(bodies)):
                with self.subTest(numbers=numbers, which=which):
                    self.assertEqual(self.results(which, "--push=shape", "--verify"), wanted)

    def test_halves_are_rounded_where_they_must_be(self):
        big = "float16_t(uint(given[0] == 1) + 2048)"
        start = f"own = uint(given[0] == 1); float16_t big = {big}, h = big, row[2] = float16_t[](big, big);"
        signaling = "row[own] = uint16BitsToFloat16(uint16_t(own + 0x7C01)); row[1 - own] += 1.0hf;"
        cases = (  # each with its result by default, and with --strict-float
            ("own = uint(float(h + 1.0hf));", 2049, 2048),
            ("for (uint k = own; k < 100; k++) h += 1.0hf; own = uint(float(h));", 2148, 2048),
            ("for (uint k = own; k < 100; k++) row[own] += 1.0hf; own = uint(float(row[own]));", 2148, 2048),
            (f"precise float16_t sum = {big} + 1.0hf; own = uint(float(sum));", 2048, 2048),
            ("own = uint(float(float16_t(float(own + 2049)) * 0.5hf) * 2);", 2048, 2048),
            ("own = uint(float(float16_t((own & 4095) | 2049) * 0.5hf) * 2);", 2048, 2048),
            ("h += 1.0hf; own = uint(float(h)) + uint(h == big);", 2049, 2049),
            ("h += 1.0hf; own = uint(float(h - floor(h)));", 0, 0),
            ("own = float16BitsToUint16(h + 3.0hf);", 0x6802, 0x6802),
            (f"{signaling} own = float16BitsToUint16(row[own]);", 0x7C01, 0x7C01),
        )
        extension = 'extensions = ["SPV_KHR_float_controls"]'
        controls = "".join(
            f"spirv_execution_mode({extension}, capabilities = [{needs}], {mode}, 16);"
            for needs, mode in ((4464, 4459), (4467, 4462))  # DenormPreserve and RoundingModeRTE
        )
        self.build(module_of(start + body for body, _, _ in cases) + controls)
        for which, (body, loose, strict) in enumerate(cases):
            with self.subTest(body):
                found = (
                    self.results(which, option, "--verify")[5] for option in ("-O", "-O0", "--strict-float")
                )
                self.assertEqual(list(found), [loose, loose, strict])


class OnAArch64(aarch64_test.Emulated):
    def test_native_code_agrees_with_the_interpreter(self):
        tools.need_current_judges()
        for seed, bodies in seeded_bodies():
            with self.subTest(seed=seed):
                self.agree(module_of(bodies), INVOCATIONS, len(bodies), "--verify")


if __name__ == "__main__":
    tools.main()
