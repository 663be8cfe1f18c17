"""Compares `spry run` on tests/kernels with lavapipe, with PoCL on the same in OpenCL C, and with tuned C.

Every result is checked against lavapipe's. The programs take turns, and the best time of each counts.
"""

import argparse
import os
import re
import statistics
import struct
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import bench
import chart
from support import kernels, tools

OPENCL_SOURCE = Path(__file__).resolve().parent / "peers" / "kernels.cl"
IN_C = ("blackscholes", "mandelbrot", "nbody", "saxpy", "sha256")
DISPATCHES = 9  # in each round
PARTS = ("lavapipe", "pocl", "c")


class Timing(NamedTuple):
    start_ms: float  # from the module's bytes to the end of a first dispatch, of one workgroup
    run_ms: float


class Contender(NamedTuple):
    kernel: kernels.Kernel
    command: list[tools.Argument]

    def times(self, command: Sequence[tools.Argument], dispatches: int) -> tuple[float, float]:
        lines = tools.check(*command, "--repeat", str(dispatches), cwd=self.kernel.module.parent).splitlines()
        printed = dict(line.split(" ", 1) for line in lines)
        return float(printed["compile_ms"]), float(printed["run_ms"])

    def start_ms(self) -> float:
        """A peer compiles in its first dispatch too, and prints as compile_ms all but one run's time.

        Spry, asked for one dispatch, prints that one's. So for each the sum is the whole wait.
        """
        smallest = list(self.command)
        smallest[smallest.index("--groups") + 1] = "1,1,1"
        return sum(self.times(smallest, 1))

    def run(self) -> tuple[Timing, bytes]:
        start_ms = self.start_ms()
        return Timing(start_ms, self.times(self.command, DISPATCHES)[1]), self.kernel.take_results()


def on_lavapipe(kernel: kernels.Kernel) -> Contender:
    return Contender(kernel, ["vkrun", kernel.module, *kernel.arguments])


def on_spry(kernel: kernels.Kernel) -> Contender:
    return Contender(kernel, ["spry", "run", "--time", kernel.module, *kernel.arguments])


def kernel_arguments(kernel: kernels.Kernel) -> list[str]:
    """The same launch, as an OpenCL kernel takes it."""
    source = (kernels.SOURCES / f"{kernel.name}.comp").read_text()
    size = re.search(r"groups of (\d+)(?:x(\d+))?", source)
    assert size
    options = list(zip(kernel.arguments[::2], kernel.arguments[1::2]))
    arguments = [f"buffer:{value.split('=')[1]}" for name, value in options if name == "--buffer"]
    for push in (value for name, value in options if name == "--push"):
        words = struct.iter_unpack("<I", (kernel.module.parent / push).read_bytes())
        arguments += [f"uint:{word}" for (word,) in words]
    return [
        *("--entry", kernel.name, "--groups", dict(options)["--groups"]),
        *("--local", f"{size[1]},{size[2] or 1},1"),
        *(word for argument in arguments for word in ("--arg", argument)),
    ]


def opencl_modules(folder: Path) -> dict[str, Path]:
    """A module for each kernel of the OpenCL source, by clang -O2."""
    modules = {}
    bitcode = folder / "all.bc"
    options = ["-target", "spir64", "-cl-std=CL1.2", "-O2", "-emit-llvm", "-c"]
    options += ["-fno-vectorize", "-fno-slp-vectorize"]  # llvm-spirv 15 cannot translate their reductions
    tools.check("clang-15", *options, OPENCL_SOURCE, "-o", bitcode)
    for name in re.findall(r"^kernel void (\w+)", OPENCL_SOURCE.read_text(), re.MULTILINE):
        modules[name] = folder / f"{name}.cl.spv"
        alone = ["-passes=internalize,globaldce", f"-internalize-public-api-list={name}"]
        tools.check("opt-15", *alone, bitcode, "-o", folder / "one.bc")
        tools.check("llvm-spirv", folder / "one.bc", "-o", modules[name])
    return modules


def race(contenders: Sequence[Contender], rounds: int) -> list[Timing]:
    kernel = contenders[0].kernel
    expected = kernel.run(kernel.module).results
    timings: list[list[Timing]] = [[] for _ in contenders]
    for turn in range(rounds):
        for contender, own in zip(contenders, timings):
            timing, results = contender.run()
            own.append(timing)
            if not turn and (difference := kernel.difference(expected, results)):
                raise tools.ToolError(f"{kernel.name} by {contender.command[0]}: {difference}")
    return [Timing(*map(min, zip(*own))) for own in timings]


def compare(title: str, peer: str, pairs: Sequence[tuple[Contender, Contender]], rounds: int) -> None:
    print(f"\nBeside {peer}, {title}; best of {rounds} x {DISPATCHES}, in ms")
    rows = [["kernel", f"start: {peer}", "spry", "sooner", f"run: {peer}", "spry", "faster"]]
    ratios = []
    for pair in pairs:
        theirs, ours = race(pair, rounds)
        ratios.append((theirs.start_ms / ours.start_ms, theirs.run_ms / ours.run_ms))
        rows.append([pair[0].kernel.name])
        for slow, fast in zip(theirs, ours):
            rows[-1] += [f"{slow:.2f}", f"{fast:.2f}", f"{slow / fast:.2f}x"]
    sooner, faster = (statistics.geometric_mean(max(each, 1e-9) for each in own) for own in zip(*ratios))
    rows.append(["geometric mean", "", "", f"{sooner:.2f}x", "", "", f"{faster:.2f}x"])
    chart.record(f"Running, beside {peer}: {len(pairs)} kernels", faster)
    if peer == "lavapipe":
        chart.record(f"First result, beside {peer}: {len(pairs)} kernels", sooner)
    bench.print_table([row[:1] + row[4:] for row in rows] if peer == "C" else rows)


def report_lavapipe(prepared: list[kernels.Kernel], rounds: int) -> None:
    for title, is_first_set in (("the ten benchmark kernels", True), ("five of other shapes", False)):
        chosen = [kernel for kernel in prepared if (kernel.name not in kernels.OTHER_SHAPES) == is_first_set]
        if chosen:
            pairs = [(on_lavapipe(kernel), on_spry(kernel)) for kernel in chosen]
            compare(title, "lavapipe", pairs, rounds)


def report_pocl(prepared: list[kernels.Kernel], rounds: int) -> None:
    if not all(map(tools.find, ("run-opencl", "clang-15", "opt-15", "llvm-spirv"))):
        tools.note_skip("pocl", "needs PoCL, clang 15 and llvm-spirv")
        return
    modules = opencl_modules(prepared[0].module.parent)
    pairs = [
        (
            Contender(kernel, ["run-opencl", OPENCL_SOURCE, *kernel_arguments(kernel)]),
            Contender(kernel, ["spry", "run", "--time", modules[kernel.name], *kernel_arguments(kernel)]),
        )
        for kernel in prepared
        if kernel.name in modules
    ]
    if pairs:
        compare("which compiles from source, in OpenCL C", "PoCL", pairs, rounds)


def report_c(prepared: list[kernels.Kernel], rounds: int) -> None:
    if not tools.find("run-c"):
        tools.note_skip("c", "needs AVX2 and OpenMP")
        return
    pairs = [
        (Contender(kernel, ["run-c", OPENCL_SOURCE, *kernel_arguments(kernel)]), on_spry(kernel))
        for kernel in prepared
        if kernel.name in IN_C
    ]
    if pairs:
        compare("tuned for AVX2", "C", pairs, rounds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="KERNEL", help="only these kernels")
    parser.add_argument("--only", choices=PARTS, action="append", help="only this comparison")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if not tools.has_vulkan():
        sys.exit("This needs vkrun and lavapipe.")
    os.environ.update(MESA_SHADER_CACHE_DISABLE="true", POCL_KERNEL_CACHE="0")
    with tempfile.TemporaryDirectory() as folder:
        prepared = [
            each for each in kernels.prepare(Path(folder)) if each.name in (options.names or [each.name])
        ]
        for part, report in zip(PARTS, (report_lavapipe, report_pocl, report_c)):
            if part in (options.only or PARTS):
                report(prepared, options.rounds)
    return 0


if __name__ == "__main__":
    sys.exit(main())
