"""What `make clients` calls wrong, and what the table of the five passes counts."""

import contextlib
import io
import json
import sys
import tempfile
import unittest
from pathlib import Path

from support import tools

sys.path.insert(0, str(tools.ROOT / "bench"))
import show_clients
from applications import clients, drivers, pass_table

BOTH = (drivers.SPRY, drivers.LAVAPIPE)

PROFILE = """\
ob=(1) /build/libvulkan_spry.so
fn=(1) run
0 7
cob=(2) ???
cfn=(2) 0x1000
calls=3 0
0 500
cfn=(3) helper
calls=1 0
0 11

ob=(2)
fn=(2)
0 480
cob=(1)
cfn=(3)
calls=2 0
0 20

ob=(3) /bin/node
fn=(4) script
cob=(2)
cfn=(5) 0x2000
calls=1 0
0 9000
"""

SHADER = """#version 450
layout(binding = 0) buffer Words { uint words[]; };
void main() {
    for (uint index = 1; index < words[0]; index++)
        words[index] += index;
}
"""


def is_right(row):
    with contextlib.redirect_stdout(io.StringIO()):
        return show_clients.show("row", row, BOTH)


class Verdicts(unittest.TestCase):
    def test_only_a_failure_on_spry_is_wrong(self):
        for failing in BOTH:

            def row(driver, failing=failing):
                yield show_clients.Fact("time", "1 ms", 1)
                if driver == failing:
                    raise tools.ToolError("it fails")

            self.assertEqual(is_right(row), failing != drivers.SPRY)

    def test_a_rule_broken_on_spry_alone_is_wrong(self):
        for ours, theirs, expected in (("a", "ab", True), ("ab", "a", False), ("a", "b", False)):

            def row(driver, ours=ours, theirs=theirs):
                rules = frozenset(ours if driver == drivers.SPRY else theirs)
                yield show_clients.Fact(show_clients.BROKEN_RULES, "", rules=rules)

            self.assertEqual(is_right(row), expected)

    def test_frames_may_differ_by_two(self):
        client = clients.Filter("gblur", "gblur_vulkan")
        client.frames = {"spry": bytes([2, 253]), "lavapipe": bytes([0, 255])}
        client.compare(*BOTH)
        for frame in (bytes([0, 252]), bytes([0])):
            client.frames["spry"] = frame
            self.assertRaises(tools.ToolError, client.compare, *BOTH)


class Counts(unittest.TestCase):
    def test_only_the_drivers_calls_into_generated_code_count(self):
        self.assertEqual(pass_table.executed_in_kernels(PROFILE), 500)

    def run_loop(self, *options):
        tools.need("glslang")
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "loop.comp").write_text(SHADER)
        (folder / "words").write_bytes(bytes([4, *[0] * 15]))
        module = tools.build_module(folder / "loop.comp", folder / "loop.spv")
        printed = tools.check(
            "spry", "run", module, "--buffer", "0:0=words", "--stats=json", *options, cwd=folder
        )
        return json.loads(printed)

    def test_the_simulator_counts_what_its_limit_counts(self):
        one = ("--engine=r600", "--groups", "1,1,1")
        executed = self.run_loop(*one)[pass_table.EXECUTED]
        self.run_loop(*one, "--max-steps", str(executed))
        self.assertRaises(tools.ToolError, self.run_loop, *one, "--max-steps", str(executed - 1))
        thrice = self.run_loop("--engine=r600", "--groups", "3,1,1")
        self.assertEqual(thrice[pass_table.EXECUTED], 3 * executed)

    def test_native_code_has_each_statistic_of_the_table(self):
        statistics = self.run_loop("--groups", "1,1,1")
        self.assertLessEqual({name for _, name in pass_table.REMOVED.values()}, statistics.keys())
        self.assertGreater(statistics["code.branches"], 0)
        self.assertNotIn(pass_table.EXECUTED, statistics)


if __name__ == "__main__":
    tools.main()
