"""Optimizes generated shaders at every level: each must stay valid, and leave the same buffer on lavapipe.

It is slow, and is here for what tests/soak/ does not make: glslang's and spirv-opt's own output, debug
information, and structs in buffers.

    generated_test.py [--seeds FIRST:COUNT] [--keep FOLDER]

With --keep, each failing shader is shrunk, and left with its modules and inputs in FOLDER/SEED.
"""

import argparse
import contextlib
import random
import shlex
import struct
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

from support import tools
from support.generate_shader import (
    GROUP_SIZE,
    GROUPS,
    RECORD_BYTES,
    SLICE_WORDS,
    generate,
    shrink,
)

ENVIRONMENTS = ("vulkan1.0", "vulkan1.1", "vulkan1.3")
DEBUG_OPTIONS = ("", "", "-g", "", "-gVS")
# Passes of spirv-opt that give the input phis and merged blocks, which glslang hardly writes.
PREPARATIONS = (
    "",
    "--ssa-rewrite",
    "",
    "-O",
    "",
    "--merge-return --inline-entry-points-exhaustive --private-to-local --ssa-rewrite --merge-blocks",
    "--scalar-replacement --convert-local-access-chains --ssa-rewrite --merge-blocks",
)
TOOL_ERRORS = (tools.ToolError, subprocess.TimeoutExpired)


@dataclass(frozen=True)
class Failure:
    level: str | None  # None where the judges failed on the unoptimized shader
    step: str
    message: str

    def __str__(self):
        return f"{self.level or 'unoptimized'}: {self.step}: {self.message}"


class Trial:
    """One seed's way from GLSL to compared buffers, in a folder of its own."""

    def __init__(self, seed, folder):
        self.seed = seed
        self.folder = folder
        self.environment = ENVIRONMENTS[seed % len(ENVIRONMENTS)]
        self.step = ""
        self.results = {}

        numbers = random.Random(seed)
        invocations = GROUPS * GROUP_SIZE
        for name, count in (("slices", invocations * SLICE_WORDS), ("uniforms", 4)):
            words = [
                numbers.choice([numbers.randint(-4, 12), numbers.randint(-(2**31), 2**31 - 1)])
                for _ in range(count)
            ]
            (folder / name).write_bytes(struct.pack(f"<{count}i", *words))
        (folder / "records").write_bytes(bytes(invocations * RECORD_BYTES))
        self.arguments = ["--groups", f"{GROUPS},1,1", "--buffer", "0:0=slices:after"]
        self.arguments += ["--buffer", "0:1=records", "--uniform", "0:2=uniforms"]
        for number, end in enumerate((8, 8, 2)):
            if numbers.random() < 0.7:
                self.arguments += ["--spec", f"{number}={numbers.randrange(end)}"]

    def outcome(self, module):
        """Validates and runs a module, and returns the words that it leaves."""
        binary = (self.folder / module).read_bytes()
        if binary not in self.results:
            self.step = "validate"
            tools.validate(self.folder / module, self.environment)
            self.step = "run"
            tools.check("vkrun", module, *self.arguments, cwd=self.folder)
            self.results[binary] = memoryview((self.folder / "after").read_bytes()).cast("I").tolist()
        return self.results[binary]

    def prepare(self, expected):
        """Writes in.spv: what spirv-opt makes of the shader, where the seed asks and that is right."""
        source = self.folder / "unoptimized.spv"
        if passes := PREPARATIONS[self.seed % len(PREPARATIONS)].split():
            with contextlib.suppress(*TOOL_ERRORS):
                tools.check("spirv-opt", *passes, source, "-o", "in.spv", cwd=self.folder)
                if self.outcome("in.spv") == expected:
                    return
        (self.folder / "in.spv").write_bytes(source.read_bytes())

    def first_failure(self, shader, levels=tools.LEVELS):
        (self.folder / "shader.comp").write_text(str(shader))
        level = None
        try:
            self.step = "compile"
            options = [
                "--target-env",
                self.environment,
                *DEBUG_OPTIONS[self.seed % len(DEBUG_OPTIONS)].split(),
            ]
            tools.check("glslang", "-V", *options, "shader.comp", "-o", "unoptimized.spv", cwd=self.folder)
            expected = self.outcome("unoptimized.spv")
            self.prepare(expected)
            for level in levels:
                self.step = "optimize"
                module = tools.optimize(self.folder / "in.spv", self.folder / f"out{level}.spv", level)
                for index, (got, wanted) in enumerate(zip(self.outcome(module.name), expected)):
                    if got != wanted:
                        invocation, word = divmod(index, SLICE_WORDS)
                        return Failure(
                            level,
                            "compare",
                            f"word {word} of invocation {invocation} is {got:#x}, not {wanted:#x}",
                        )
        except TOOL_ERRORS as error:
            return Failure(level, self.step, str(error))
        return None


def keep(seed: int, failure: Failure, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    trial = Trial(seed, folder)
    shader = generate(seed)
    (folder / "original.comp").write_text(str(shader))
    levels = [failure.level] if failure.level else []

    def still_fails():
        found = trial.first_failure(shader, levels)
        return found is not None and (found.level, found.step) == (failure.level, failure.step)

    while shrink(shader, still_fails):
        pass
    run = shlex.join(["vkrun", "MODULE.spv", *trial.arguments])
    (folder / "failure.txt").write_text(
        f"{trial.first_failure(shader, levels)}\n{trial.environment}\n{run}\n"
    )


def try_seed(seed: int) -> Failure | None:
    with tempfile.TemporaryDirectory() as folder:
        return Trial(seed, Path(folder)).first_failure(generate(seed))


class GeneratedShaders(unittest.TestCase):
    seeds = range(2, 5)  # with -g, after spirv-opt -O, and with -gVS
    kept: Path | None = None

    def test_optimizing_keeps_results(self):
        tools.need("glslang", "spirv-val", "spirv-opt")
        tools.need_current_judges()
        tools.need_vulkan()
        failures, unjudged = [], []
        for seed in self.seeds:
            if not (failure := try_seed(seed)):
                continue
            if not failure.level:
                tools.note_skip(f"seed {seed}", str(failure))
                unjudged.append(seed)
                continue
            failures.append(f"seed {seed}: {failure}")
            print(failures[-1], file=sys.stderr, flush=True)
            if self.kept:
                keep(seed, failure, self.kept.absolute() / str(seed))
        tools.fail_on(failures)
        self.assertLessEqual(len(unjudged), len(self.seeds) // 10, "the judges reject too many shaders")


def seed_range(text: str) -> range:
    first, count = map(int, text.split(":"))
    if count < 1:
        raise ValueError(text)
    return range(first, first + count)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=seed_range, default=GeneratedShaders.seeds, metavar="FIRST:COUNT")
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    options, sys.argv[1:] = parser.parse_known_args()
    GeneratedShaders.seeds, GeneratedShaders.kept = options.seeds, options.keep
    tools.TIMEOUT = 60  # seconds; a miscompiled loop may never end
    tools.main()
