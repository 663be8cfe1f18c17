"""Optimizes OpenCL kernels with random control flow: each must stay valid, and compute the same.

    opencl_test.py [--seeds FIRST:COUNT]

Clang and llvm-spirv make the modules. To run one, llvm-spirv translates it back, and Clang compiles that for
the host, where work-items run one after another and a barrier only leaves a mark in the result.
"""

import argparse
import itertools
import random
import re
import sys
import unittest

from support import tools

KERNELS_PER_SEED = 10
seeds = range(2)

PRELUDE = """
typedef struct { uint first; uint rest[3]; uchar tag; } Record;

static Record turn(Record record, uint by) {
    for (uint index = 0; index < 3; index++) {
        if (record.rest[index] % 7 == by % 7)
            return record;
        record.rest[index] += record.first ^ by;
    }
    record.tag++;
    return record;
}

__attribute__((noinline)) uint search(const uint *table, uint key) {
    for (uint row = 0; row < 4; row++)
        for (uint column = 0; column < row; column++)
            if ((table[row] + table[column]) % 5 == key % 5)
                return row * 4 + column;
    return key;
}

/* Hides the range, or Clang would narrow the selector to a width that SPIR-V lacks. */
__attribute__((noinline)) uint choose(uint value) {
    return value % 7;
}
"""

STATEMENTS = (
    "{x} = {y} * 31 + {n};",
    "{x} += {y} ^ {n};",
    "{x} = {n};",
    "{x} = {y};",
    "{{ uint held = {x}; {x} = {y}; {y} = held; }}",
    "table[{y} & 3] += {x};",
    "{x} += table[{n} & 3];",
    "{x} += *cursor; cursor = &table[{y} & 3];",
    "cursor = &record.rest[{n} % 3];",
    "*cursor ^= {x};",
    "record = turn(record, {x});",
    "{x} += record.rest[{y} % 3] + record.tag;",
    "{x} += search(table, {y});",
    "lanes = lanes.yzwx + (uint4)({x}, {n}, 0, 1);",
    "out[{n} & 7] += {x};",
    "barrier(CLK_GLOBAL_MEM_FENCE);",
)

HOST = """
#include <stdio.h>
static unsigned item, barriers;
unsigned long get_global_id(unsigned dimension) __asm__("_Z13get_global_idj");
unsigned long get_global_id(unsigned dimension) { return dimension ? 0 : item; }
void barrier(unsigned flags) __asm__("_Z7barrierj");
void barrier(unsigned flags) { barriers += flags; }

static void run(const char *name, void (*kernel)(unsigned *)) {
    for (item = 0; item < 32; item++) {
        unsigned out[8] = {item * 2654435761U, item * 40503U, item / 3};
        barriers = 0;
        kernel(out);
        printf("%s item %u: %u", name, item, barriers);
        for (int index = 0; index < 8; index++)
            printf(" %u", out[index]);
        printf("\\n");
    }
}
"""


class KernelGenerator:
    """Labelled blocks that jump to each other at random, also into loops. Fuel ends every cycle."""

    def __init__(self, generator):
        self.random = generator
        self.label_count = generator.randint(3, 10)
        self.placed_count = 0
        self.backward_share = generator.choice((0, 0.2, 0.5))

    def fill(self, template):
        x, y = self.random.sample("abcd", 2)
        return template.format(x=x, y=y, n=self.random.randrange(40))

    def condition(self):
        return self.fill(self.random.choice(("({x} + {n}) % 3 == 0", "{x} < {y}", "{x} >> 2 & 1")))

    def jump(self, in_loop):
        if in_loop and self.random.random() < 0.5:
            return self.random.choice(("break;", "continue;"))
        if self.random.random() < 0.05:
            return "return;"
        if self.placed_count and self.random.random() < self.backward_share:
            return f"{{ if (fuel-- <= 0) goto done; goto label{self.random.randrange(self.placed_count)}; }}"
        return f"goto label{self.random.randint(self.placed_count, self.label_count)};"

    def statement(self, depth, in_loop):
        kind = self.random.randrange(10 if depth < 3 else 7)
        if kind < 4:
            return self.fill(self.random.choice(STATEMENTS))
        if kind == 4 and self.placed_count < self.label_count:
            self.placed_count += 1
            return f"label{self.placed_count - 1}: " + self.fill("{x} = {x} * 5 + {y} + {n};")
        if kind < 7:
            return f"if ({self.condition()}) {self.jump(in_loop)}"
        if kind == 7:
            return f"if ({self.condition()}) {self.block(depth, in_loop)} else {self.block(depth, in_loop)}"
        if kind == 8:
            counter = f"counter{depth}"
            limit = self.fill(self.random.choice(("3", "{x} % 4")))
            return f"for ({counter} = 0; {counter} < {limit}; {counter}++) {self.block(depth, True)}"
        names = self.random.sample(["case 0", "case 1: case 5", "case 2", "case 4", "default"], 3)
        cases = [
            f"{name}: {self.block(depth, in_loop)} {self.random.choice(('break;', ''))}" for name in names
        ]
        return self.fill("switch (choose({x})) {{\n") + "\n".join(cases) + "}"

    def block(self, depth, in_loop):
        count = self.random.randint(1, 3)
        return "{\n" + "\n".join(self.statement(depth + 1, in_loop) for _ in range(count)) + "\n}"

    def kernel(self, name):
        body: list[str] = []
        while self.placed_count < self.label_count and len(body) < 12:
            body.append(self.statement(0, False))
        body += [f"label{number}: a++;" for number in range(self.placed_count, self.label_count + 1)]
        text = "\n".join(body)
        return f"""
kernel void {name}(global uint *out) {{
    uint a = out[0], b = out[1], c = out[2], d = get_global_id(0), counter0 = 0, counter1 = 0, counter2 = 0;
    uint table[4] = {{1, 2, 3, 4}}, *cursor = table;
    uint4 lanes = 0;
    Record record = {{a, {{b, c, d}}, 0}};
    int fuel = 20;
{text}
done:
    out[0] += a; out[1] += b; out[2] += c; out[3] += d;
    out[4] += table[a & 3] + *cursor; out[5] += record.rest[1] + record.tag;
    out[6] += lanes.x; out[7] += fuel;
}}
"""


def write_sources(seed, folder):
    """Writes the kernels, and compiles a program that runs them. Returns both files."""
    generator = random.Random(seed)
    names = [f"kernel{number}" for number in range(KERNELS_PER_SEED)]
    source, host = folder / f"{seed}.cl", folder / f"{seed}-host.c"
    source.write_text(PRELUDE + "".join(KernelGenerator(generator).kernel(name) for name in names))
    calls = "".join(f'void {name}(unsigned *); run("{name}", {name});\n' for name in names)
    host.write_text(f"{HOST}int main(void) {{\n{calls}}}\n")
    tools.check("clang-15", "-c", host, "-o", host.with_suffix(".o"))
    return source, host.with_suffix(".o")


def compile_kernels(source, target, level):
    module = source.with_name(f"{source.stem}-{target}{level}.spv")
    text, bitcode = module.with_suffix(".in.ll"), module.with_suffix(".bc")
    listing = tools.check(
        "clang-15", "-target", target, "-cl-std=CL1.2", level, "-emit-llvm", "-S", source, "-o-"
    )
    # llvm-spirv lacks `freeze`, which does nothing to the values of these kernels.
    text.write_text(re.sub(r"= freeze (\w+) (%\w+)", r"= bitcast \1 \2 to \1", listing))
    tools.check("llvm-as-15", text, "-o", bitcode)
    tools.check("llvm-spirv", bitcode, "-o", module)
    return module


def run_on_host(module, host):
    """The lines that the host program prints."""
    bitcode, text, program = (module.with_suffix(suffix) for suffix in (".back.bc", ".ll", ".out"))
    tools.check("llvm-spirv", "-r", module, "-o", bitcode)
    listing = tools.check("llvm-dis-15", bitcode, "-o", "-")
    text.write_text(re.sub(r"(?m)^target .*|\bspir_(func|kernel)\b", "", listing))
    tools.check("clang-15", "-w", text, host, "-o", program)
    return tools.check(program).splitlines()


def failures_of(source, host, target, clang_level):
    """None if the judges fail without Spry: llvm-spirv lacks some of the intrinsics that Clang uses."""
    try:
        original = compile_kernels(source, target, clang_level)
        expected = run_on_host(original, host)
    except tools.ToolError as error:
        tools.note_skip(f"{source.name} {target} {clang_level}", str(error))
        return None
    failures = []
    for level in ("-O0", "-O"):
        module = original.with_name(f"{original.stem}-spry{level}.spv")
        try:
            tools.validate(tools.optimize(original, module, level))
            pairs = zip(expected, run_on_host(module, host), strict=True)
            failures += [f"{module}: {got}, not {wanted}" for wanted, got in pairs if got != wanted][:1]
        except tools.ToolError as error:
            failures.append(f"{module}: {error}")
    return failures


class OpenCL(unittest.TestCase):
    def test_results_are_those_of_the_unoptimized_module(self):
        tools.need("clang-15", "llvm-as-15", "llvm-dis-15", "llvm-spirv", "spirv-val")
        folder = tools.output_folder("opencl")
        trials = [
            (*files, target, level)
            for files in (write_sources(seed, folder) for seed in seeds)
            for target, level in itertools.product(("spir", "spir64"), ("-O0", "-O2"))
        ]
        results = tools.parallel_map(lambda trial: failures_of(*trial), trials)
        tools.fail_on(line for lines in results for line in lines or ())
        self.assertLess(results.count(None), len(results) / 2, "the judges failed on too many modules")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--seeds", default=f"{seeds.start}:{len(seeds)}")
    options, sys.argv[1:] = parser.parse_known_args()
    first, count = map(int, options.seeds.split(":"))
    seeds = range(first, first + count)
    tools.main()
