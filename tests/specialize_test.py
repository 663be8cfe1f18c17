"""`spry opt --spec`: only the constants given are frozen, and the module then computes with their values."""

import re
import unittest
from pathlib import Path

from support import tools

SOURCE = tools.ROOT / "tests" / "flags" / "constants.comp"
OUTPUT = tools.output_folder("specialize")
VALUES = ["0=4", "count=3", "gain=-2.5", "negates=true", "wide=0x700000000", "narrow=-2", "6=1e2", "idle=1"]


class Specialize(unittest.TestCase):
    module: Path

    @classmethod
    def setUpClass(cls):
        tools.need("glslang", "spirv-val")
        cls.module = tools.build_module(SOURCE, OUTPUT / "constants.spv", "vulkan1.2")

    def specialize(self, *values, level="-O"):
        result = tools.optimize(
            self.module, OUTPUT / "result.spv", level, *(f"--spec={each}" for each in values)
        )
        tools.validate(result, "vulkan1.2")
        return result

    def test_values_of_every_type_reach_the_result(self):
        tools.need_vulkan()
        for level in ("-O0", "-O"):
            words = tools.run_on_words(self.specialize(*VALUES, level=level), [0] * 6)
            self.assertEqual(words, [36, 4, 2**32 - 7, 80, 5, 12])

    def test_the_rest_stay_symbolic(self):
        listing = tools.check("spirv-dis", self.specialize(*VALUES))
        self.assertEqual(re.findall(r"SpecId (\d+)", listing), ["7"])
        self.assertEqual(re.findall(r"= (OpSpec\w+)", listing), ["OpSpecConstant", *["OpSpecConstantOp"] * 2])

    def test_the_last_value_counts(self):
        self.assertEqual(self.specialize("1=9", "count=3").read_bytes(), self.specialize("1=3").read_bytes())

    def test_a_workgroup_cannot_be_empty(self):
        for environment in ("vulkan1.2", "vulkan1.3"):  # a built-in constant, and LocalSizeId
            with self.subTest(environment):
                module = tools.build_module(SOURCE, OUTPUT / f"{environment}.spv", environment)
                done = tools.run("spry", "opt", "--spec=0=0", module, "-o", "/dev/null")
                self.assertEqual(done.returncode, 1)
                self.assertIn("a workgroup's size is 0", done.stderr)

    def test_a_prepared_module_unrolls_only_what_frees_an_array(self):
        tools.need("measure-specialize")
        module = tools.build_module(SOURCE.with_name("marked_loops.comp"), OUTPUT / "loops.spv", "vulkan1.2")
        whole = tools.optimize(module, OUTPUT / "whole.spv", "--spec=0=4")
        tools.check("measure-specialize", "1", module, OUTPUT / "prepared.spv", "0=4")
        tools.validate(OUTPUT / "prepared.spv", "vulkan1.2")
        for result, hints in ((whole, []), (OUTPUT / "prepared.spv", ["Unroll"])):
            listing = tools.check("spirv-dis", result)
            self.assertEqual(re.findall(r"OpLoopMerge .* (\w+)", listing), hints)
            self.assertNotIn("OpTypeArray", listing)
        tools.check("spry", "check", whole, OUTPUT / "prepared.spv")

    def test_bad_values_are_errors(self):
        for value, message in (
            ("99=1", "no spec constant has the id 99"),
            ("missing=1", "no spec constant is named 'missing'"),
            ("count=1.5", "is a signed integer of 32 bits"),
            ("narrow=40000", "is a signed integer of 16 bits"),
            ("symbolic=-1", "is an unsigned integer of 32 bits"),
            ("gain=fast", "is a float of 32 bits"),
            ("negates=2", "is a bool"),
            ("count=-1", "its length is not positive"),
        ):
            with self.subTest(value):
                done = tools.run("spry", "opt", "--spec", value, self.module, "-o", OUTPUT / "none.spv")
                self.assertEqual(done.returncode, 1)
                self.assertIn(message, done.stderr)
                self.assertFalse((OUTPUT / "none.spv").exists())
        self.assertEqual(
            tools.run("spry", "opt", "--spec", "7", self.module, "-o", "/dev/null").returncode, 2
        )


if __name__ == "__main__":
    tools.main()
