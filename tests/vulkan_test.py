"""Shaders through the driver: what `--check` says of them, and that they give what `spry run` gives."""

import struct
import tempfile
import unittest
from pathlib import Path

from conformance import amber
from conformance.through_vulkan import Judge
from support import kernels, tools

SOURCE = """#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 16) in;
layout(constant_id = 3) const uint fault = 0;
layout(binding = 0) buffer Data { uint w[]; } data;
shared uint tile[16], unset;
void main() {
    uint id = gl_LocalInvocationIndex;
    tile[id] = data.w[id];
    if (fault == 1) subgroupBarrier(); else barrier();
    data.w[id] = tile[15 - id];
    if (fault == 2) tile[id + 1] = 0;
    if (fault == 3 && id < 5) barrier();
    if (fault == 4 && unset > 0) data.w[0] = 0;
    if (fault == 5) data.w[2] = unset;
    if (fault == 6) data.w[id + 1] = 0;
}
"""
PIPELINE = r"spry: pipeline [0-9a-f]{16}: "


def vkrun_with(*options):
    tools.need("vkrun-for-spry")
    return ("spry", "vulkan", *options, "--", tools.find("vkrun-for-spry"))


class Reports(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        tools.need("glslang", "vkrun-for-spry")
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (cls.folder / "m.comp").write_text(SOURCE)
        (cls.folder / "in").write_bytes(struct.pack("16I", *range(16)))
        tools.check(
            "glslang", "-V", "-g", "--target-env", "vulkan1.2", "m.comp", "-o", "m.spv", cwd=cls.folder
        )

    def run_with(self, *options, fault=0, module="m.spv", status=0):
        arguments = ("--groups", "1,1,1", "--buffer", "0:0=in:out", "--spec", f"3={fault}", "--repeat", "4")
        done = tools.run(*vkrun_with(*options), module, *arguments, cwd=self.folder)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def test_a_right_shader_passes_in_silence(self):
        for options in ((), ("--check",), ("--threads", "3", "-O0", "--disable=coalesce")):
            self.assertEqual(self.run_with(*options), "")
            self.assertEqual((self.folder / "out").read_bytes(), struct.pack("16I", *range(15, -1, -1)))

    def test_check_names_the_line_of_a_fault(self):
        for fault, message in (
            (2, "m.comp:12: OpStore: out of range: an index is outside its array in 'tile' .invocation 15"),
            (3, "m.comp:13: OpControlBarrier: divergent barrier: 5 of 16"),
            (4, "m.comp:14: a branch depends on an undefined value"),
        ):
            with self.subTest(message):
                self.assertRegex(self.run_with("--check", fault=fault, status=1), f"(?m)^{PIPELINE}{message}")

    def test_check_warns_once_with_the_lines(self):
        for fault, message in (
            (1, "m.comp:11: OpLoad: data race at offset 60 of 'tile': .* invocation 15 wrote at m.comp:9,"),
            (5, "4 bytes of 'data' are undefined, the first at offset 8, from m.comp:15"),
            (6, "m.comp:16: OpStore: out of range: 4 bytes at offset 64 of 'data', which has 64"),
        ):
            with self.subTest(message):
                self.assertRegex(
                    self.run_with("--check", fault=fault), rf"\A{PIPELINE}warning: {message}.*\n\Z"
                )

    def test_a_refusal_goes_to_standard_error(self):
        (self.folder / "short.spv").write_bytes((self.folder / "m.spv").read_bytes()[:-8])
        said = self.run_with("--dump", "refused", module="short.spv", status=1)
        self.assertRegex(said, f"^{PIPELINE}.+\nvkrun: vkCreateComputePipelines")
        (saved,) = self.folder.glob("refused/*.spv")
        self.assertEqual(saved.read_bytes(), (self.folder / "short.spv").read_bytes())


class SameAsRun(unittest.TestCase):
    """`make clients` runs all of each."""

    def test_every_twelfth_amber_script(self):
        tools.need_current_judges()
        lines = Judge(vkrun_with(), is_exact=True).on_scripts(amber.scripts(tools.need_corpus("amber"))[::12])
        self.assertGreater(len(lines), 20)
        tools.fail_on(lines)

    def test_two_workgroups_of_each_kernel(self):
        tools.need("glslang")
        judge = Judge(vkrun_with(), is_exact=True)
        with tempfile.TemporaryDirectory() as folder:
            prepared = kernels.prepare(Path(folder))
            parts = [each._replace(arguments=[*each.arguments, "--groups", "2,1,1"]) for each in prepared]
            tools.fail_on(tools.parallel_map(judge.on_kernel, parts))


if __name__ == "__main__":
    tools.main()
