"""Runs a few hundred generated programs, and checks that the runner finds and shrinks planted bugs."""

import os
import re
import sys
import unittest
from pathlib import Path
from unittest import mock

from support import tools

FINDING = re.compile(r"FINDING: seed (\d+), (.*); (\d+) of (\d+) instructions in (.*)")

# Does to `spry opt` what --sabotage result does in the runner.
BROKEN_SPRY = f"""#!{sys.executable}
import pathlib, subprocess, sys
status = subprocess.run([{str(tools.SPRY)!r}, *sys.argv[1:]]).returncode
if sys.argv[1] == "opt" and "-o" in sys.argv:
    output = pathlib.Path(sys.argv[-1])
    output.write_bytes(output.read_bytes().replace(bytes([130, 0, 5, 0]), bytes([128, 0, 5, 0])))
sys.exit(status)
"""

EXPECTED_IN_PROGRAMS = """
    OpPhi OpSwitch OpLoopMerge OpFunctionCall DontInline OpReturnValue OpCompositeInsert OpUndef OpUConvert
    OpSConvert OpMatrixTimes OpVectorShuffle OpControlBarrier OpAtomicIAdd OpGroupNonUniformIAdd
    PushConstant OpSpecConstant Int8 Int16 Int64 Float16 Float64 StorageBuffer8BitAccess
    ShaderNonUniform OpImageFetch OpImageSampleExplicitLod OpCopyLogical OpSDot
"""


class Soak(unittest.TestCase):
    def setUp(self):
        self.folder = tools.output_folder(f"soak/{self.id().rpartition('.')[2]}")

    def soak(self, options, status=0):
        done = tools.run("soak", "--folder", self.folder, *options.split())
        if done.returncode == 2 and "cannot try" in done.stderr:
            self.skipTest(done.stderr.strip())
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def assert_ran(self, output, name, count):
        self.assertRegex(output, rf"(?m)^{name} +{count} ")

    def programs(self, options):
        """The text of each program."""
        self.soak(f"--write {self.folder} {options}")
        if not (texts := [path.read_text() for path in self.folder.glob("*/program.spvasm")]):
            self.skipTest("needs the library of SPIRV-Tools")
        return texts

    def sabotage(self, kind, options=""):
        output = self.soak(f"--on interp-O --count 20 --sabotage {kind} {options}", status=1)
        return FINDING.findall(output)

    def test_optimizing_keeps_results(self):
        output = self.soak("--count 400 --on interp-O,interp-varied,interp-flags")
        self.assert_ran(output, "interp-O", 400)
        self.assert_ran(output, "interp-varied", 400)
        self.assert_ran(output, "interp-flags", 400)

    def test_optimizing_keeps_what_programs_do_with_images(self):
        self.assertRegex(self.soak("--count 250 --on images-O"), r"(?m)^images-O +[1-9]")

    def test_the_back_ends_keep_results_with_each_pass_on_and_off(self):
        passes = ("coalesce", "alias-inserts", "reuse-ext", "fold-consts")
        for engine in ("native", "r600"):
            rows = [engine, f"{engine}-O0/4", *(f"{engine}-no-{name}/8" for name in passes)]
            self.assert_ran(self.soak(f"--seed 1000 --count 120 --on {','.join(rows)}"), engine, 120)

    def test_modules_are_valid(self):
        tools.need_current_judges()
        self.assert_ran(
            self.soak("--seed 400 --count 150 --on valid,valid-O,valid-varied,valid-flags/2"), "valid", 150
        )

    def test_lavapipe_agrees(self):
        tools.need_current_judges()
        output = self.soak("--seed 600 --count 20 --size 12 --on lavapipe/2,lavapipe-O/2")
        self.assert_ran(output, "lavapipe", 10)
        self.assertIn("0 of lavapipe's own", output)

    def test_programs_use_their_features(self):
        text = "".join(self.programs("--count 200"))
        self.assertEqual([word for word in EXPECTED_IN_PROGRAMS.split() if word not in text], [])

    def test_programs_keep_to_the_features_allowed(self):
        text = "".join(self.programs("--count 60 --features 0"))
        self.assertEqual(set(re.findall(r"OpCapability (\w+)", text)), {"Shader"})
        self.assertNotRegex(text, "OpLoopMerge|OpSwitch|OpFunctionCall|OpAtomic|Barrier|OpUDiv|OpFMul")

    def test_a_seed_always_gives_the_same_program(self):
        self.soak(f"--write {self.folder}/many --count 8")
        self.soak(f"--write {self.folder}/one --seed 7 --count 1")
        many, one, other = (self.folder / name / "program.spv" for name in ("many/7", "one/7", "many/6"))
        self.assertEqual(many.read_bytes(), one.read_bytes())
        self.assertNotEqual(many.read_bytes(), other.read_bytes())

    def test_a_miscompile_is_shrunk_and_can_be_repeated(self):
        [(_, cause, shrunk, original, folder)] = self.sabotage(
            "result", "--seed 81 --size 10 --most-findings 1"
        )
        self.assertIn("wrong result", cause)
        self.assertLess(int(shrunk), int(original) // 5)
        script = Path(folder, "repeat.sh")
        broken = self.folder / "broken"
        broken.write_text(BROKEN_SPRY)
        broken.chmod(0o755)
        for command, repeats in ((tools.SPRY, False), (broken, True)):
            with mock.patch.dict(os.environ, SPRY=str(command)):
                done = tools.run("sh", script)
            self.assertEqual(done.returncode != 0, repeats, done.stdout + done.stderr)

    def test_the_run_goes_on_after_a_crash(self):
        first, second = self.sabotage("crash", "--size 8 --most-findings 2")
        self.assertLess(int(first[0]), int(second[0]))
        self.assertIn("the optimizer crashed", first[1])
        self.assertLess(int(first[2]), int(first[3]))

    def test_a_hang_is_a_finding(self):
        [finding] = self.sabotage("hang", "--time-limit 200 --shrink-seconds 0 --most-findings 1")
        self.assertIn("the optimizer hung", finding[1])

    def test_bad_options_are_refused(self):
        for options in ("--on nothing", "--on valid/0", "--count ten", "--seed", "--size 0"):
            with self.subTest(options):
                self.soak(options, status=2)


if __name__ == "__main__":
    tools.main()
