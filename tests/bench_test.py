"""The benchmark counts what it says it counts, and outlives an optimizer that fails."""

import re
import sys
import tempfile
import unittest
from pathlib import Path

from support import modules, tools


def counts_in(module):
    """Instructions in functions and branches, by spirv-dis."""
    text = tools.check("spirv-dis", "--no-indent", module)
    code = re.findall(r"(?ms)^%\w+ = OpFunction .*?^OpFunctionEnd$", text)
    return len("\n".join(code).splitlines()), len(re.findall(r"(?m)^Op(BranchConditional|Switch) ", text))


class Bench(unittest.TestCase):
    def setUp(self):
        tools.need("measure-spry", "measure-spirv-opt", "spirv-as", "spirv-dis", "spirv-opt")
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        source = modules.EXAMPLES / "grade.frag.spvasm"
        self.module = tools.build_module(source, self.folder / "in" / "good.spv")

    def bench(self):
        options = ["--rounds=1", "--modules", "--only=in-process", "--only=whole-process"]
        return tools.run(sys.executable, tools.ROOT / "bench" / "bench.py", *options, self.module.parent)

    def test_counts_are_those_of_the_commands(self):
        tools.check("spirv-opt", "-O", self.module, "-o", self.folder / "peer.spv")
        tools.optimize(self.module, self.folder / "spry.spv")
        counts = map(counts_in, (self.module, self.folder / "peer.spv", self.folder / "spry.spv"))
        done = self.bench()
        self.assertEqual(done.returncode, 0, done.stderr)
        for name, row in zip(("instructions in functions", "branches"), zip(*counts)):
            self.assertRegex(done.stdout, " +".join([name, *(f"{count:,}" for count in row), ""]))

    def test_a_failure_is_named_and_left_out(self):
        self.module.with_name("cut.spv").write_bytes(self.module.read_bytes()[:24])
        done = self.bench()
        self.assertEqual(done.returncode, 1, done.stderr)
        for expected in ("spry fails on cut.spv", "spirv-opt fails on cut.spv", "  1 modules"):
            self.assertIn(expected, done.stdout)


if __name__ == "__main__":
    tools.main()
