"""Seeded shaders with large workgroups, whose invocations part ways, agree with the interpreter.

They are short, so that they can get several vectors side by side. LANES_SEEDS=FIRST:COUNT tries others.
"""

import os
import random
import tempfile
import unittest
from pathlib import Path

from support import tools

PROGRAMS_PER_MODULE = 12
GROUPS = 2
SIZES = ((32, 1), (64, 1), (16, 3), (8, 8), (96, 1), (48, 1), (100, 1), (5, 7), (128, 2), (16, 1), (32, 32))
OPTIONS = ((), ("-O0",), ("--unchecked",), ("--disable=coalesce,alias-inserts,reuse-ext,hoist",))
HEADER = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = {}, local_size_y = {}) in;
const uint N = gl_WorkGroupSize.x * gl_WorkGroupSize.y;
layout(constant_id = 0) const uint which = 0;
layout(binding = 0) readonly buffer Given {{ uint given[256]; }};
layout(binding = 1) buffer Results {{ uint results[]; }};
shared uint exchange[N];
#define i gl_LocalInvocationIndex
#define own results[gl_WorkGroupID.x * N + i]
"""
LEAVES = (
    "a",
    "a",
    "b",
    "b",
    "i",
    "i",
    "(i >> 3)",
    "(i >> 4)",
    "gl_LocalInvocationID.x",
    "gl_LocalInvocationID.y",
)


class Program:
    """One function. Invocations share memory only between barriers, which all of them reach."""

    def __init__(self, chance):
        self.chance = chance
        self.features = chance.sample(("array", "double", "short", "subgroup", "barrier", "return"), 2)
        self.counters = []
        self.left = chance.randint(4, 12)

    def uniform(self):
        return self.chance.choice((f"given[{self.chance.randrange(256)}]", "gl_WorkGroupID.x"))

    def value(self, depth=2):
        chance = self.chance
        if not depth or chance.random() < 0.3:
            return chance.choice((*LEAVES, *self.counters * 2, self.uniform(), f"{chance.randrange(40)}u"))
        left, right = self.value(depth - 1), self.value(depth - 1)
        forms = [f"({left} {operator} {right})" for operator in "++-*^&"] + [f"given[{left} & 255]"]
        forms += {
            "array": [f"array[{left} % 12]"] * 3,
            "short": [f"uint(int16_t({left}) + int16_t({right}))", f"uint(uint8_t({left}) >> 1)"],
        }.get(chance.choice(self.features), [])
        return chance.choice(forms)

    def condition(self):
        forms = (
            f"({self.value()} & 3) == 1",
            f"({self.value()} & 63) < {self.chance.randrange(64)}",
            f"({self.uniform()} & 1) == 0",
            f"i < {self.chance.choice((1, 8, 16, 20, 32))}",
        )
        return self.chance.choice(forms)

    def block(self, together, exits):
        count = self.chance.randint(1, 3)
        return "{\n" + "".join(self.statement(together, exits) for _ in range(count)) + "}\n"

    def loop(self, together):
        together = together and self.chance.random() < 0.5
        limit = self.uniform() if together else self.value(1)
        name = f"k{len(self.counters)}"
        self.counters.append(name)
        body = self.block(together, () if together else ("break", "continue"))
        self.counters.pop()
        return f"for (uint {name} = 0; {name} < ({limit} & 3); {name}++) {body}"

    def statement(self, together, exits):
        chance = self.chance
        self.left -= 1
        kinds = [
            "assign",
            "assign",
            "store",
            *self.features,
            *(["if", "if", "loop", "switch"] * (self.left > 0)),
        ]
        kind = chance.choice(kinds + ["exit"] * 2 * len(exits))
        target = chance.choice("ab")
        if kind == "if":
            text = f"if ({self.condition()}) {self.block(False, exits)}"
            return text + (f"else {self.block(False, exits)}" if chance.random() < 0.5 else "")
        if kind == "loop":
            return self.loop(together)
        if kind == "switch":
            cases = (f"case {n}: {self.block(False, exits)}{chance.choice(('break;', ''))}" for n in range(2))
            return f"switch ({self.value(1)} & 3) {{ {''.join(cases)} }}\n"
        if kind == "exit":
            return f"if ({self.condition()}) {{ {target} += {self.value(1)}; {chance.choice(exits)}; }}\n"
        if kind == "return" and "barrier" not in self.features:
            return f"if ({self.condition()}) {{ own += a; return; }}\n"
        if kind == "barrier" and together:
            other = f"({self.value(1)} + {chance.randrange(9)}) % N"
            return f"exchange[i] = {self.value()}; barrier(); {target} += exchange[{other}]; barrier();\n"
        if kind == "subgroup":
            call = chance.choice(
                ("subgroupAdd(@)", "subgroupBroadcastFirst(@)", "subgroupBallot(@ % 3 > 0).x")
            )
            return f"{target} += {call.replace('@', self.value(1))};\n"
        if kind == "array":
            return chance.choice(
                (f"array[{self.value(1)} % 12] = {self.value()};\n",) * 3 + ("kept = array;\n",)
            )
        if kind == "double":
            return f"d = floor(d * 0.5) + double({self.value(1)});\n"
        if kind == "store":
            return f"own += {self.value()};\n"
        return f"{target} {chance.choice(('=', '+=', '^='))} {self.value()};\n"

    def text(self):
        start = f"uint a = {self.chance.choice(('i', 'given[i & 255]', '1'))}, b = {self.uniform()};"
        start += "double d = 1;"
        body = "".join(self.statement(True, ()) for _ in range(4))
        end = "own += a * 3 + b + uint(d * 0.25);"
        if "array" in self.features:
            start += f"uint array[12] = uint[12]({', '.join(map(str, range(12)))}), kept[12] = array;"
            end += "own += array[a % 12] + kept[b % 12];"
        return f"{{\n{start}\n{body}{end}\n}}\n"


class Lanes(unittest.TestCase):
    def setUp(self):
        tools.need("glslang")
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def results(self, module, which, *options):
        buffers = ("--buffer", "0:0=given", "--buffer", "0:1=zeros:results")
        launch = ("--groups", f"{GROUPS},1,1", "--spec", f"0={which}", "--subgroup-size", "8")
        tools.check("spry", "run", module, *launch, *buffers, *options, cwd=self.folder)
        return (self.folder / "results").read_bytes()

    def test_native_code_agrees_with_the_interpreter(self):
        first, count = map(int, os.environ.get("LANES_SEEDS", "0:5").split(":"))
        for seed in range(first, first + count):
            chance = random.Random(seed)
            width, height = SIZES[seed % len(SIZES)]
            bodies = [Program(chance).text() for _ in range(PROGRAMS_PER_MODULE)]
            functions = "".join(f"void f{n}() {body}" for n, body in enumerate(bodies))
            calls = "".join(f"if (which == {n}) f{n}();" for n in range(len(bodies)))
            source = self.folder / "test.comp"
            source.write_text(f"{HEADER.format(width, height)}{functions}void main() {{ {calls} }}")
            module = tools.build_module(source, self.folder / "test.spv", "vulkan1.2")
            (self.folder / "given").write_bytes(chance.randbytes(1024))
            (self.folder / "zeros").write_bytes(bytes(4 * GROUPS * width * height))
            for which, body in enumerate(bodies):
                options = OPTIONS[max(0, which - len(bodies) + len(OPTIONS))]
                with self.subTest(seed=seed, which=which, options=options):
                    wanted = self.results(module, which, "--engine=interp")
                    self.assertTrue(self.results(module, which, *options) == wanted, body)


if __name__ == "__main__":
    tools.main()
