"""Native code against the interpreter on tests/lowering/: each way of keeping a variable or a pointer."""

import random
import re
import tempfile
import unittest
from pathlib import Path

from native_test import has_avx2
from support import tools

SOURCES = tools.ROOT / "tests" / "lowering"
WAYS = (["-O"], ["-O0"], ["--disable=inline"], ["--disable=promote,unroll"])
INVOCATIONS = 40


class Lowering(unittest.TestCase):
    def setUp(self):
        if not has_avx2():
            self.skipTest("needs x86-64 with AVX2")
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "in").write_bytes(random.Random(1).randbytes(1024))
        (self.folder / "short").write_bytes(random.Random(2).randbytes(100))
        (self.folder / "zeros").write_bytes(bytes(64 * INVOCATIONS))

    def output(self, *arguments):
        done = tools.run("spry", "run", "m.spv", "--groups", "2,1,1", *arguments, cwd=self.folder)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return (self.folder / "out").read_bytes()

    def compare(self, name, arguments):
        with self.subTest(name):
            expected = self.output("--engine=interp", *arguments)
            self.assertTrue(any(expected))
            for way in WAYS:
                actual = self.output("--verify", *way, *arguments)
                wrong = [divmod(at // 4, 16) for at, byte in enumerate(actual) if byte != expected[at]]
                self.assertEqual(wrong[:1], [], f"the first wrong invocation and word, with {way}")

    def test_shaders(self):
        tools.need("glslang")
        tools.need_current_judges()
        arguments = ["--buffer", "0:0=in", "--buffer", "0:1=zeros:out", "--address", "0=in"]
        arguments += ["--buffer", "0:2.0=in", "--buffer", "0:2.1=short"]
        for source in sorted(SOURCES.glob("*.comp")):
            tools.build_module(source, self.folder / "m.spv", "vulkan1.3")
            self.compare(source.name, arguments)

    def test_kernels(self):
        tools.need("clang-15", "llvm-spirv")
        source = SOURCES / "pointers.cl"
        arguments = ["--local", "20", "--arg", "buffer:in", "--arg", "buffer:zeros:out", "--arg", "local:80"]
        for target, level in (("spir64", "-O0"), ("spir64", "-O2"), ("spir", "-O2")):
            options = ["-target", target, level, "-cl-std=CL2.0", "-emit-llvm", "-c"]
            tools.check("clang-15", *options, source, "-o", "m.bc", cwd=self.folder)
            tools.check("llvm-spirv", "m.bc", "-o", "m.spv", cwd=self.folder)
            for name in re.findall(r"^KERNEL\((\w+)\)", source.read_text(), re.MULTILINE):
                self.compare(f"{name}, {target} {level}", ["--entry", name, *arguments])


if __name__ == "__main__":
    tools.main()
