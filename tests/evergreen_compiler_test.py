"""Spry's Evergreen code on the simulator, against the interpreter and against piglit's values.

`python3 -m evergreen spry` runs all of piglit's cases, and `soak --on r600` generated programs.
"""

import random
import re
import struct
import tempfile
import unittest
from pathlib import Path

from conformance import piglit
from evergreen import llvm, suite
from support import tools

SOURCES = tools.ROOT / "tests" / "evergreen"
WAYS = (
    "-O",
    "-O0",
    *(f"--disable={name}" for name in ("reuse-ext", "alias-inserts", "coalesce", "fold-consts")),
)
PIGLIT_SAMPLE = ("fdiv-modifiers-f32", "load-hi16", "program-scope-arrays", "v3i32-stack-array")
HEADING = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(binding = 0) buffer Data { uint64_t wide; uint data[]; };
"""


class Compiler(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.module = self.folder / "m.spv"
        (self.folder / "in").write_bytes(random.Random(1).randbytes(4096))
        (self.folder / "zeros").write_bytes(bytes(64 * 140))

    def output(self, program, *arguments):
        tools.check("spry", "run", program, "--groups", "2,1,1", *arguments, cwd=self.folder)
        return (self.folder / "out").read_bytes()

    def compare(self, module, *arguments):
        expected = self.output(module, "--engine=interp", *arguments)
        self.assertTrue(any(expected))
        tools.check("spry", "compile", "--target=r600", module, "-o", "m.o", cwd=self.folder)
        for program, *way in (("m.o",), *((module, "--verify", way) for way in WAYS)):
            actual = self.output(program, "--engine=r600", *way, *arguments)
            wrong = [divmod(at // 4, 16) for at, byte in enumerate(actual) if byte != expected[at]]
            self.assertEqual(wrong[:1], [], f"the first wrong invocation and word, with {way}")

    def test_shaders(self):
        tools.need("glslang")
        (self.folder / "push").write_bytes(random.Random(2).randbytes(16))
        buffers = ("--buffer", "0:0=in", "--buffer", "0:1=zeros:out", "--uniform", "0:2=in", "--push", "push")
        for source in sorted(SOURCES.glob("*.comp")):
            with self.subTest(source.name):
                self.compare(tools.build_module(source, self.module), *buffers)

    def test_narrow_values(self):
        llvm.need()
        tools.need("llvm-spirv")
        arguments = ("buffer:in", "buffer:zeros:out", "local:140", "char:-3", "short3:1,2,-300")
        module = llvm.compile_to_spirv(SOURCES / "narrow.cl")
        self.compare(module, "--local", "70", *(f"--arg={argument}" for argument in arguments))

    def test_a_part_of_an_address_may_be_below_zero(self):
        llvm.need()
        tools.need("llvm-spirv")
        source = self.folder / "m.cl"
        source.write_text(
            "kernel void low(global int *out, int back, int count) {\n"
            "    for (global int *word = out + back; count--; word += count) {\n"
            "        word[15000] = word[15001] + 7;\n"
            "        atomic_add(word + 15002, 5);\n    }\n}\n"
        )
        arguments = ("--local", "1", "--arg=buffer:zeros:out", "--arg=int:-15000", "--arg=int:3")
        self.compare(llvm.compile_to_spirv(source), *arguments)

    def test_pointers_into_different_buffers_differ(self):
        buffers = ("--buffer", "0:0=in", "--buffer", "0:1=zeros", "--buffer", "0:2=zeros:out")
        self.compare(SOURCES / "pointer-equality.spvasm", *buffers)
        self.assertEqual(struct.unpack_from("6I", (self.folder / "out").read_bytes()), (2, 2, 2, 2, 1, 1))

    def test_pointers_into_different_memories_differ(self):
        tools.need("clang-15", "llvm-spirv")
        arguments = ("--local", "1", "--arg=buffer:zeros:out", "--arg=local:16", "--arg=int:0")
        for level in ("-O0", "-O2"):
            options = ("-target", "spir", level, "-cl-std=CL2.0", "-emit-llvm", "-c")
            tools.check("clang-15", *options, SOURCES / "pointer-equality.cl", "-o", "m.bc", cwd=self.folder)
            tools.check("llvm-spirv", "m.bc", "-o", self.module, cwd=self.folder)
            self.compare(self.module, *arguments)
            found = struct.unpack_from("9i", (self.folder / "out").read_bytes())
            self.assertEqual(found, (0, 0, 0, 1, 1, 7, 8, 7, 1))

    def test_stored_objects_still_run(self):
        """stored/ has what Spry 0.1.0 and the first version with a checksum made of tables.spvasm."""
        buffers = ("--buffer", "0:0=zeros:out")
        expected = self.output(SOURCES / "stored" / "tables.spvasm", "--engine=interp", *buffers)
        self.assertTrue(any(expected))
        for name in ("0.1.0.o", "checksum.o"):
            self.assertEqual(self.output(SOURCES / "stored" / name, "--engine=r600", *buffers), expected)

    def test_one_object_holds_every_kernel_and_its_tables(self):
        llvm.need()
        tools.need("llvm-spirv")
        tables = {"first": (3, 1, 4), "second": (2, 7, 1, 8)}
        source = self.folder / "m.cl"
        source.write_text(
            "".join(
                f"constant int {name}_table[] = {{{str(words)[1:-1]}}};\n"
                f"kernel void {name}(global int *out) {{\n"
                f"    out[get_group_id(0)] = {name}_table[get_group_id(0) + 1];\n}}\n"
                for name, words in tables.items()
            )
        )
        module, every = llvm.compile_to_spirv(source), ("--entry", "*")
        tools.check("spry", "compile", "--target=r600", module, *every, "-o", "m.o", cwd=self.folder)
        listing = tools.check("spry", "dis", "m.o", cwd=self.folder)
        self.assertEqual(re.findall(r"buffer\d", listing), ["buffer2", "buffer2"])
        options = ("--local", "1", "--arg", "buffer:zeros:out")
        for name, words in tables.items():
            actual = self.output("m.o", "--engine=r600", "--entry", name, *options)
            self.assertEqual(struct.unpack_from("2i", actual), words[1:3])
        for engine in ("interp", "native", "r600"):
            with self.assertRaisesRegex(tools.ToolError, "can hold every entry point"):
                self.output(module, f"--engine={engine}", *every, *options)

    def test_a_sample_of_piglit(self):
        llvm.need()
        tools.need("llvm-spirv")
        if not piglit.EXECUTE.is_dir():
            self.skipTest("needs piglit")
        paths = [piglit.EXECUTE / f"{name}.cl" for name in PIGLIT_SAMPLE]
        for failures in tools.parallel_map(suite.judge_spry, paths):
            self.assertTrue(failures)
            tools.fail_on(suite.unlisted(failures))

    def test_what_the_chip_cannot_do_is_refused_by_name(self):
        tools.need("glslang")
        array = "uint {0}[{1}]; for (uint i = 0; i < data[0]; i++) {0}[i] = data[i];"
        for cause, declarations, body in (
            ("does not support doubles", "", "data[0] = uint(sqrt(double(data[1])));"),
            ("does not support subgroups", "", "data[0] = subgroupAdd(data[1]);"),
            ("atomics of other than 32 bits", "", "atomicAdd(wide, 1ul);"),
            (
                "40000 bytes of shared memory",
                "shared uint s[10000];",
                "s[data[0]] = 1; data[1] = s[data[2]];",
            ),
            (
                "an array of 600 words needs 150 registers",
                "",
                array.format("a", 600) + "data[0] = a[data[1]];",
            ),
            (
                "more than the 124 registers",
                "",
                array.format("a", 300) + array.format("b", 300) + "data[0] = a[data[1]] + b[data[2]];",
            ),
        ):
            with self.subTest(cause), self.assertRaisesRegex(tools.ToolError, cause):
                source = self.folder / "m.comp"
                source.write_text(f"{HEADING}{declarations}\nvoid main() {{ {body} }}\n")
                tools.check("spry", "compile", "--target=r600", "-S", tools.build_module(source, self.module))


if __name__ == "__main__":
    tools.main()
