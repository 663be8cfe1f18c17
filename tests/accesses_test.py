"""Seeded loads and stores with patterned addresses, in range and out of it, agree with plain Python.

Each program runs with sizes that are multiples of much, as its code hopes, and with others.
ACCESSES_SEEDS=FIRST:COUNT tries other programs.
"""

import itertools
import operator
import os
import random
import struct
import tempfile
import unittest
from pathlib import Path

from support import tools

PROGRAMS_PER_MODULE, GROUPS, SHARED_BYTES, WORD = 10, 2, 768, 0xFFFFFFFF
SIZES = ((8, 1), (32, 1), (16, 4), (16, 1), (64, 1), (4, 8), (12, 1), (24, 2), (128, 1))
OPTIONS = ("-O", "-O0", "-O", "--disable=hoist,schedule", "--disable=coalesce,fold-consts")
# The bytes of each value, how many of them an element has, and whether they are signed.
TYPES = {
    "uint": (4, 1, False),
    "uvec2": (4, 2, False),
    "uvec3": (4, 3, False),
    "uvec4": (4, 4, False),
    "uint16_t": (2, 1, False),
    "int16_t": (2, 1, True),
    "uint8_t": (1, 1, False),
    "int8_t": (1, 1, True),
}
OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    "least": min,
    "unless": lambda left, right: 3 if right else left,
    "most": lambda left, right: max(left, right, key=lambda word: word ^ 1 << 31),
}
HEADER = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
layout(local_size_x = {}, local_size_y = {}) in;
const uint N = gl_WorkGroupSize.x * gl_WorkGroupSize.y;
layout(constant_id = 0) const uint which = 0;
layout(push_constant) uniform Sizes {{ uint p, q, s; }};
layout(binding = 1) buffer Sums {{ uint sums[]; }};
layout(binding = 3) readonly buffer Random {{ uint random[]; }};
#define least(a, b) min(a, b)
#define most(a, b) uint(max(int(a), int(b)))
#define unless(a, b) ((b) != 0 ? 3u : (a))
#define i gl_LocalInvocationIndex
uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
#define g gl_WorkGroupID.x
"""


def evaluate(tree, names):
    if not isinstance(tree, tuple):
        return names.get(tree, tree)
    return OPERATORS[tree[0]](evaluate(tree[1], names), evaluate(tree[2], names)) & WORD


def spell(tree):
    if not isinstance(tree, tuple):
        return tree if isinstance(tree, str) else f"{tree}u"
    if tree[0].isalpha():
        return f"{tree[0]}({spell(tree[1])}, {spell(tree[2])})"
    return f"uint({spell(tree[1])} {tree[0]} {spell(tree[2])})"


def swizzled(index):
    """Rows of four, each with its elements in another order, as tiles in shared memory have them."""
    row = ("/", index, 4)
    return ("+", ("*", ("&", ("*", row, "p"), 7), 4), ("&", ("^", index, row), 3))


class Program:
    """A loop that loads from, or stores to, a few places near one another."""

    def __init__(self, chance, number):
        self.chance, self.name = chance, f"memory{number}"
        self.type = chance.choice(tuple(TYPES))
        self.bytes, self.count, self.is_signed = TYPES[self.type]
        self.is_store, self.is_shared = chance.random() < 0.45, chance.random() < 0.3
        self.row = chance.choice((0, 0, 4, 9))  # the elements of each row, if there are two indices
        self.first, self.step, self.limit = chance.choice(((0, 1, 3), (0, 8, "q"), ("i", 16, "q")))
        self.counter = chance.choice(("uint", "int"))
        self.has_barrier = self.first == 0 and chance.random() < 0.3
        guards = (("<", "i", "p"), ("<", "r", 12), ("<", "k", 9), ("<", self.index(1), 9))
        self.condition = chance.choice((1, 1, 1, *guards))
        self.stays_in_range = True
        outer, inner = self.index(chance.choice((1, 2, 3))), ("&", self.index(1), 3) if self.row else 0
        if self.is_shared and chance.random() < 0.5:
            outer = ("&", outer, chance.choice((7, 15)))  # which needs no check
        steps = chance.choice(((0,), (0, 1), (0, 1, 2, 3), (1, 0, 4), (0, 2), (0, WORD), (0, 1, 8, 9)))
        self.places = [
            (outer, ("+", inner, step & 7)) if self.row and number % 2 else (("+", outer, step), inner)
            for step in steps
        ]

    def index(self, depth):
        chance = self.chance
        if not depth:
            return chance.choice(("i", "i", "i", "x", "y", "g", "k", "k", "p", "r"))
        left = self.index(depth - 1)
        return chance.choice(
            (
                ("+", left, self.index(depth - 1)),
                ("+", left, ("*", chance.choice("gky"), "p")),
                ("+", ("*", ("/", left, 4), chance.choice((5, 8, "p"))), ("%", left, 4)),
                (chance.choice("+*^|-"), left, chance.choice((1, 2, 3, 4, 8, 16))),
                (chance.choice("/%"), left, chance.choice((2, 3, 4, 8, 16, ("+", "q", 8)))),
                ("least", chance.choice((left, ("most", ("-", left, 2), 0))), chance.choice(("q", 21, 100))),
                ("&", left, chance.choice((5, 12, 31, WORD - 1, WORD - 7))),
                swizzled(left),
                ("unless", left, ("<", self.index(0), chance.choice((4, "p")))),
                ("+", ("*", ("/", left, "q"), "p"), ("*", ("%", left, "q"), "s")),
                left,
            )
        )

    @property
    def stride(self):
        return self.bytes * self.count * (self.row or 1)

    def text(self):
        name, row = self.name, f"[{self.row}]" if self.row else ""
        buffer = f"layout(binding = 0, scalar) buffer B{name} {{ {self.type} {name}[]{row}; }};\n"
        start = end = ""
        if self.is_shared:
            length = SHARED_BYTES // self.stride
            buffer += f"shared {self.type} {name}s[{length}]{row};\n"
            each = f"for (uint e = i; e < {length}; e += N)"
            start = f"{each} {name}s[e] = {name}[e]; barrier();"
            end = f"barrier(); if (g == 0) {each} {name}[e] = {name}s[e];" if self.is_store else ""
        body = ""
        for outer, inner in self.places:
            place = f"{name}{'s' * self.is_shared}[{spell(outer)}]" + (f"[{spell(inner)}]" if row else "")
            if self.is_store:
                number = f"({spell(outer)} * {self.row or 1} + {spell(inner)}) * 4"
                values = ", ".join(f"({number} + {each}) * 2654435761u" for each in range(self.count))
                body += f"{place} = {self.type}({values});\n"
            else:
                body += f"{{ {self.type} v = {place};"
                body += "".join(f"sum = sum * 31 + uint(v.{'xyzw'[each]});" for each in range(self.count))
                body += "}\n"
        first, limit = (f"{self.counter}({spell(each)})" for each in (self.first, self.limit))
        loop = f"for ({self.counter} c = {first}; c < {limit}; c += {self.step})"
        return f"""{buffer}void {name}run() {{
uint sum = 0, r = random[g * N + i] & 15; {start}
{loop} {{ uint k = c; if ({spell(self.condition)} != 0) {{\n{body}}} {"barrier();" * self.has_barrier} }}
sums[g * N + i] = sum; {end} }}\n"""

    def access(self, memory, names, total):
        for outer, inner in self.places:
            outer, inner = evaluate(outer, names), evaluate(inner, names)
            start = outer * self.stride + inner * self.bytes * self.count
            fits = start + self.bytes * self.count <= len(memory)
            self.stays_in_range &= fits
            for each in range(self.count):
                place = slice(start + each * self.bytes, start + (each + 1) * self.bytes)
                if not self.is_store:
                    value = int.from_bytes(memory[place], "little", signed=self.is_signed) if fits else 0
                    total = total * 31 + value & WORD
                elif fits:
                    value = ((outer * (self.row or 1) + inner) * 4 + each) * 2654435761 & WORD
                    memory[place] = struct.pack("<I", value)[: self.bytes]
        return total

    def run(self, given, randoms, width, height, sizes):
        """Returns the sums, and the buffer afterwards."""
        buffer, sums = bytearray(given), b""
        self.stays_in_range = True
        for group in range(GROUPS):
            memory = (
                bytearray(given[: SHARED_BYTES // self.stride * self.stride]) if self.is_shared else buffer
            )
            for index in range(width * height):
                names = {"i": index, "x": index % width, "y": index // width, "g": group, **sizes}
                names["r"] = randoms[4 * (group * width * height + index)] & 15
                total = 0
                for trip in range(evaluate(self.first, names), evaluate(self.limit, names), self.step):
                    names["k"] = trip
                    if evaluate(self.condition, names):
                        total = self.access(memory, names, total)
                sums += struct.pack("<I", total)
            if self.is_shared and not group:
                buffer[: len(memory)] = memory
        return sums, bytes(buffer)


def single_access(name, index, is_store, is_shared=False, condition=1):
    program = Program(random.Random(0), 0)
    program.type, program.is_store, program.is_shared, program.row = name, is_store, is_shared, 0
    program.bytes, program.count, program.is_signed = TYPES[name]
    program.first, program.step, program.limit, program.condition = 0, 1, 1, condition
    program.has_barrier = False
    program.places = [(index, 0)]
    return program


class Accesses(unittest.TestCase):
    def setUp(self):
        tools.need("glslang")
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def build(self, text):
        (self.folder / "test.comp").write_text(text)
        return tools.build_module(self.folder / "test.comp", self.folder / "test.spv", "vulkan1.2")

    def results(self, module, which, sizes, *options):
        (self.folder / "push").write_bytes(struct.pack("<III", sizes["p"], sizes["q"], sizes.get("s", 1)))
        buffers = ("0:0=given:after", "0:1=random:sums", "0:3=random")
        launch = ("--groups", f"{GROUPS},1,1", "--spec", f"0={which}", "--push", "push", "--threads", "1")
        flags = [word for buffer in buffers for word in ("--buffer", buffer)]
        tools.check("spry", "run", module, *launch, *flags, *options, cwd=self.folder)
        return (self.folder / "sums").read_bytes(), (self.folder / "after").read_bytes()

    def test_native_code_agrees_with_python(self):
        first, count = map(int, os.environ.get("ACCESSES_SEEDS", "0:9").split(":"))
        for seed in range(first, first + count):
            chance = random.Random(seed)
            width, height = SIZES[seed % len(SIZES)]
            programs = [Program(chance, number) for number in range(PROGRAMS_PER_MODULE)]
            for program in programs:
                # The layout of shared memory is not the shader's to choose, so no index may pass its row.
                program.is_shared &= program.count != 3 and not program.row
            calls = "".join(f"if (which == {n}) {each.name}run();" for n, each in enumerate(programs))
            functions = "".join(program.text() for program in programs)
            module = self.build(f"{HEADER.format(width, height)}{functions}void main() {{ {calls} }}")
            given = chance.randbytes(chance.choice((SHARED_BYTES + 2, 1000, 4099)))
            randoms = chance.randbytes(4 * GROUPS * width * height)
            (self.folder / "given").write_bytes(given)
            (self.folder / "random").write_bytes(randoms)
            for which, program in enumerate(programs):
                others = {"p": chance.randrange(40), "q": chance.choice((24, 29)), "s": chance.randrange(4)}
                for sizes in ({"p": 64, "q": 64, "s": 1}, others):
                    with self.subTest(seed=seed, which=which, sizes=sizes):
                        wanted = program.run(given, randoms, width, height, sizes)
                        options = [chance.choice(OPTIONS)]
                        options += ["--unchecked"] * (program.stays_in_range and chance.random() < 0.5)
                        found = self.results(module, which, sizes, *options)
                        self.assertTrue(found == wanted, f"{options}\n{program.text()}")

    def check_one(self, program, given, sizes, *options):
        randoms = random.Random(1).randbytes(4 * GROUPS * 64)
        (self.folder / "given").write_bytes(given)
        (self.folder / "random").write_bytes(randoms)
        module = self.build(f"{HEADER.format(64, 1)}{program.text()}void main() {{ memory0run(); }}")
        for each in sizes:
            with self.subTest(program.text(), sizes=each):
                wanted = program.run(given, randoms, 64, 1, each)
                self.assertEqual(self.results(module, 0, each, *options), wanted)

    def test_lanes_that_may_turn_out_to_lie_in_a_row(self):
        """Rows of 32 hold whole vectors, and those of 11 only some. The last passes the end of the buffer."""
        index = ("+", ("*", ("/", "i", "p"), "q"), ("%", "i", "p"))
        for name, is_store in itertools.product(("uint", "int16_t", "uint8_t"), (False, True)):
            program = single_access(name, index, is_store, condition=("<", "i", 59))
            sizes = ({"p": 32, "q": 300 // program.bytes - 13}, {"p": 11, "q": 15})
            self.check_one(program, random.Random(0).randbytes(300), sizes)

    def test_quads_that_start_with_different_elements(self):
        """Nothing is checked here, and the first quad has no element before its first lane's."""
        for is_store, is_shared in itertools.product((False, True), repeat=2):
            program = single_access("uint", swizzled("i"), is_store, is_shared=is_shared)
            given = random.Random(0).randbytes(SHARED_BYTES)
            self.check_one(program, given, [{"p": 1, "q": 0}], "--unchecked")

    def test_small_tables(self):
        for name, last in (("uint", 3), ("uint", 15), ("int16_t", 15), ("int8_t", 15)):
            program = single_access(name, ("&", "r", last), is_store=False, is_shared=True)
            self.check_one(program, random.Random(0).randbytes(SHARED_BYTES), [{"p": 0, "q": 0}])

    def test_a_limit_that_is_needless_only_under_a_branch(self):
        module = self.build(f"""{HEADER.format(8, 1)}
            const uint table[4] = {{5, 6, 7, 8}};
            void main() {{
                for (uint k = 0; k < q; k++) {{ sums[k] = 1; if (p < 4) sums[k] = table[min(p, 3)]; }}
            }}""")
        (self.folder / "given").write_bytes(bytes(8))
        (self.folder / "random").write_bytes(bytes(8))
        for index, wanted in ((2, 7), (0x70000001, 1)):
            sums, _ = self.results(module, 0, {"p": index, "q": 2})
            self.assertEqual(sums, struct.pack("<II", wanted, wanted))


if __name__ == "__main__":
    tools.main()
