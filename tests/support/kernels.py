"""Builds and runs tests/kernels/, and compares their results."""

import array
import sys
from pathlib import Path
from typing import NamedTuple

from support import tools

SOURCES = tools.ROOT / "tests" / "kernels"

# The benchmark reports these apart from the other ten.
OTHER_SHAPES = {"bitonic", "collatz", "levenshtein", "nearest", "quantized"}

# Vulkan lets a driver fuse and round differently, so float results may move in their last places.
FLOAT_KERNELS = {"blackscholes", "nbody", "saxpy", "sgemm"}
FLOAT_TOLERANCE = 1e-4  # absolute below 1, relative above
# The iteration is chaotic near the set's edge: correct compilers disagree on 0.13% of the pixels.
SHARE_THAT_MAY_DIFFER = {"mandelbrot": 0.005}


class Outcome(NamedTuple):
    results: bytes
    milliseconds: float
    device: str


class Kernel(NamedTuple):
    name: str
    module: Path  # unoptimized; its folder holds the inputs
    arguments: list[str]

    def run(self, module: Path, repeat: int = 1, engine: tuple[str, ...] = ("vkrun",)) -> Outcome:
        """Runs some build of this kernel. The time is the best of `repeat` dispatches."""
        folder = self.module.parent
        program, *command = engine
        lines = tools.check(program, *command, module, *self.arguments, "--repeat", str(repeat), cwd=folder)
        printed = dict(line.split(" ", 1) for line in lines.splitlines())
        return Outcome(self.take_results(), float(printed["run_ms"]), printed["device"])

    def take_results(self) -> bytes:
        """The latest run's output buffers, whose files it removes so that they cannot pass for the next's."""
        results = b""
        for path in sorted(self.module.parent.glob(f"{self.name}.*.out")):
            results += path.read_bytes()
            path.unlink()
        return results

    def difference(self, expected: bytes, actual: bytes) -> str | None:
        """How two results differ beyond what this kernel allows, or None."""
        if not any(expected) or len(expected) != len(actual):
            return "a result is blank or missing"
        if expected == actual:
            return None
        is_float = self.name in FLOAT_KERNELS
        tolerance = FLOAT_TOLERANCE if is_float else 0
        before, after = (array.array("f" if is_float else "I", data) for data in (expected, actual))
        pairs = enumerate(zip(before, after))
        wrong = [at for at, (a, b) in pairs if not abs(a - b) <= tolerance * max(1, abs(a))]
        if len(wrong) <= SHARE_THAT_MAY_DIFFER.get(self.name, 0) * len(before):
            return None
        at = wrong[0]
        return f"{len(wrong)} of {len(before)} words differ; word {at} was {before[at]}, is {after[at]}"


def prepare(folder: Path) -> list[Kernel]:
    """Writes every kernel's inputs and unoptimized module into `folder`."""
    kernels = []
    for line in tools.check(sys.executable, SOURCES / "inputs.py", folder).splitlines():
        name, module, *arguments = line.split()
        kernels.append(Kernel(name, tools.build_module(SOURCES / f"{name}.comp", folder / module), arguments))
    return kernels
