"""The Evergreen simulator and `spry dis`, on objects that llc made.

`python3 -m evergreen` does the same on all of piglit's tests.
"""

import itertools
import math
import re
import struct
import tempfile
import unittest
from pathlib import Path

from conformance import piglit
from evergreen import listing, llvm, suite
from support import tools

PIGLIT_SAMPLE = (
    "fdiv-modifiers-f32", "for-loop", "get-local-id", "load-hi16", "program-scope-arrays",
    "scalar-arithmetic-ulong", "v3i32-stack-array", "vector-conversion",
)  # fmt: skip


def collatz(n):
    steps = last_odd_step = 0
    while n != 1 and steps < 100:
        if n & 1:
            n = last_odd_step = 3 * n + 1
        else:
            n //= 2
        steps += 1
    return [steps, last_odd_step]


class OnLlcObjects(unittest.TestCase):
    compiled: llvm.Compiled

    @classmethod
    def setUpClass(cls):
        llvm.need()
        cls.compiled = llvm.compile_file(tools.ROOT / "tests/evergreen/kernels.cl")

    def run_kernel(self, name, layout, options, *arguments):
        """Returns what the argument "out" holds afterwards."""
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "out")
            out.write_bytes(bytes(struct.calcsize(layout)))
            given = [f"--arg=buffer:{out}:{out}" if word == "out" else f"--arg={word}" for word in arguments]
            tools.check(
                "spry",
                "run",
                self.compiled.object,
                "--engine=r600",
                "--entry",
                name,
                *options.split(),
                *given,
            )
            return list(struct.unpack(layout, out.read_bytes()))

    def test_divergent_loop(self):
        actual = self.run_kernel("collatz", "400I", "--groups 2,1,1 --local 100", "out")
        self.assertEqual(actual, [word for n in range(1, 201) for word in collatz(n)])

    def test_barriers_across_wavefronts(self):
        actual = self.run_kernel("scan", "600I", "--groups 2,1,1 --local 150", "out", "local:600")
        sums = [*itertools.accumulate(range(150)), *itertools.accumulate(range(150, 300))]
        self.assertEqual(actual[::2], sums)
        self.assertEqual(set(actual[1::2]), {sum(range(150))})

    def test_layout_of_arguments(self):
        arguments = f"char:-1 out short3:0,0,-2 uchar:203 long:{4 << 32} float3:0,0,5 char2:0,-6 ushort:60007"
        actual = self.run_kernel(
            "arguments", "9i", "--groups 1,1,1 --local 1,1 --offset 0,9", *arguments.split()
        )
        self.assertEqual(actual, [-1, -2, 203, 4, 5, -6, 60007, 2, 9])

    def test_sine_and_cosine(self):
        sine, cosine = self.run_kernel("waves", "2f", "--groups 1,1,1 --local 1", "out", "float:4")
        self.assertAlmostEqual(sine, math.sin(4), 5)
        self.assertAlmostEqual(cosine, math.cos(4), 5)

    def test_errors_name_their_cause(self):
        for cause, name, options, *arguments in (
            ("none of its 4 kernels is named 'other'", "other", "--local 1"),
            ("collatz: no local size is given", "collatz", "", "out"),
            (r"collatz: slot \d+: out of range: a store", "collatz", "--local 2", "out"),
            (r"out of range: a fetch at \w+ of buffer 3", "arguments", "--local 1"),
            ("the step limit", "collatz", "--local 1 --max-steps 3", "out"),
        ):
            with self.subTest(cause), self.assertRaisesRegex(tools.ToolError, cause):
                self.run_kernel(name, "2I", f"--groups 1,1,1 {options}", *arguments)

    def test_listing_agrees_with_llc(self):
        self.assertGreater(listing.compare(self.compiled), 100)

    def test_statistics_agree_with_llc(self):
        heading, *_, total = map(
            str.split, tools.check("spry", "dis", "--stats", self.compiled.object).splitlines()
        )
        counts = dict(zip(heading, total))
        text = self.compiled.listing.read_text()
        for column, pattern in (
            ("bundles", r"^\t  \w+ ?\*|GROUP_BARRIER"),
            ("instructions", r"^\t  (?!VTX_)[A-Z]"),
            ("cache_movs", r"MOV .*KC\d\[\d"),
            ("fetches", r"VTX_READ"),
            ("clauses", r"clause starting"),
        ):
            self.assertEqual(int(counts[column]), len(re.findall(pattern, text, re.MULTILINE)), column)
        self.assertEqual(
            int(counts["cache_movs"]) + int(counts["folded_reads"]), len(re.findall(r"KC\d\[\d", text))
        )
        resources = re.findall(r"\.long\t166100\n\t\.long\t(\d+)", text)
        self.assertEqual(int(counts["registers"]), sum(int(word) % 256 for word in resources))

    def test_a_sample_of_piglit(self):
        if not piglit.EXECUTE.is_dir():
            self.skipTest("needs piglit")
        for outcome in tools.parallel_map(
            suite.judge, [piglit.EXECUTE / f"{name}.cl" for name in PIGLIT_SAMPLE]
        ):
            assert outcome and outcome.failures
            tools.fail_on(suite.surprises(outcome))


class CommandLine(unittest.TestCase):
    def test_dis_refuses_what_it_cannot_list(self):
        for status, message, *arguments in (
            (1, "it is not an ELF file", __file__),
            (1, "it is not a 32-bit ELF file for an AMD GPU", tools.SPRY),
            (1, "cannot read", tools.ROOT / "absent.o"),
            (2, "no file is given"),
            (2, "unknown option '--all'", "--all"),
            (2, "second file 'b'", "a", "b"),
        ):
            with self.subTest(message):
                done = tools.run("spry", "dis", *arguments)
                self.assertEqual((done.returncode, done.stdout), (status, ""))
                self.assertIn(message, done.stderr)


if __name__ == "__main__":
    tools.main()
