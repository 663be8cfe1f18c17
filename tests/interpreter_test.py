"""The interpreter's results, judged by lavapipe and by a sample of the amber scripts.

`make conformance` runs all of those scripts, and piglit's OpenCL tests.
"""

import array
import random
import tempfile
import unittest
from pathlib import Path

import cases_test
from conformance import amber, report
from generated_test import Trial
from support import tools
from support.generate_shader import generate

INTERPRETER = ("spry", "run", "--engine=interp")
LAVAPIPE = ("vkrun",)


class Interpreter(unittest.TestCase):
    def setUp(self):
        tools.need("glslang", "spirv-as")
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def outputs(self, engine, module, arguments, pattern="*.out"):
        """The files that a run writes, by name. It must not warn of undefined values."""
        done = tools.run(*engine, module, *arguments, cwd=self.folder)
        self.assertEqual((done.returncode, done.stderr if engine == INTERPRETER else ""), (0, ""))
        files = {path.name: path.read_bytes() for path in sorted(self.folder.glob(pattern))}
        for name in files:
            (self.folder / name).unlink()
        return files

    def test_cases_give_their_expected_words(self):
        for source in cases_test.CASES:
            with self.subTest(source.name):
                words, expected = (
                    [int(word, 0) for word in cases_test.field(source, name)] for name in ("in", "expect")
                )
                (self.folder / "in").write_bytes(array.array("I", words + [0] * (len(expected) - len(words))))
                module = tools.build_module(
                    source, self.folder / "case.spv", *cases_test.field(source, "env")
                )
                files = self.outputs(INTERPRETER, module, ["--groups", "1,1,1", "--buffer", "0:0=in:0.out"])
                self.assertEqual(array.array("I", files["0.out"]).tolist(), expected)

    def test_built_in_functions_agree_with_lavapipe(self):
        tools.need_vulkan()
        tools.need_current_judges()
        (self.folder / "words").write_bytes(random.Random(1).randbytes(4 * 48))
        (self.folder / "zeros").write_bytes(bytes(4 * 16 * 256))
        arguments = ["--groups", "1,1,1", "--buffer", "0:0=words", "--buffer", "0:1=zeros:exact.out"]
        arguments += ["--buffer", "0:2=zeros:near.out", "--buffer", "0:3=zeros:matrices.out"]
        for name in ("glsl", "subgroups"):
            module = tools.build_module(
                tools.ROOT / "tests" / "run" / f"{name}.comp", self.folder / "module.spv"
            )
            expected = self.outputs(LAVAPIPE, module, arguments)
            words = array.array("I", expected.pop("exact.out"))
            lanes = ["--subgroup-size", str(words[0])] if name == "subgroups" else []
            actual = self.outputs(INTERPRETER, module, arguments + lanes)
            pairs = enumerate(zip(words, array.array("I", actual["exact.out"])))
            wrong = [
                f"{name}: word {divmod(at, 256)} is {b:#x}, not {a:#x}" for at, (a, b) in pairs if a != b
            ]
            for file, data in expected.items():
                for at, (a, b) in enumerate(zip(array.array("f", data), array.array("f", actual[file]))):
                    if not abs(a - b) <= 1e-3 * max(1, abs(a)):
                        wrong.append(f"{name}: {file} {divmod(at, 256)} is {b}, not {a}")
            tools.fail_on(wrong)

    def test_generated_shaders_agree_with_lavapipe(self):
        tools.need_vulkan()
        tools.need_current_judges()
        for seed in range(4):
            with self.subTest(seed=seed):
                arguments = Trial(seed, self.folder).arguments
                (self.folder / "shader.comp").write_text(str(generate(seed)))
                module = tools.build_module(self.folder / "shader.comp", self.folder / "shader.spv")
                expected = self.outputs(LAVAPIPE, module, arguments, "after")
                self.assertEqual(self.outputs(INTERPRETER, module, arguments, "after"), expected)

    def test_every_twelfth_amber_script(self):
        tools.need_current_judges()
        corpus = tools.need_corpus("amber")
        verdicts = tools.parallel_map(lambda path: amber.judge(corpus, path), amber.scripts(corpus)[::12])
        self.assertTrue(verdicts)
        tools.fail_on(map(report.surprise, verdicts))


if __name__ == "__main__":
    tools.main()
