"""Compares Spry with spirv-opt -O: what each leaves, how long it takes, and how fast the result runs.

With no folder, the modules are the examples and the kernels.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import chart
import shapes
from support import kernels, modules, tools

PARTS = ("in-process", "size", "memory", "debug", "whole-process", "kernels")
SPRY, PEER = "spry", "spirv-opt"
PEER_COMMAND = (PEER, "-O", "--skip-validation")
BATCHES, SMALLEST_BATCH, LARGEST_BATCH = 8, 32, 1000
SMALL_MODULE_RUNS = 100
FOLDER_RUNS = 4  # in each round
DISPATCHES = 5  # of a kernel, in each round


class Measurement(NamedTuple):
    """One optimizer on one module. measure.c defines the fields."""

    nanoseconds: int
    input_instructions: int
    input_branches: int
    instructions: int
    branches: int
    size: int  # in bytes
    idle_kilobytes: int
    peak_kilobytes: int


class Duration(NamedTuple):
    wall: float  # seconds
    cpu: float


Results = dict[Path, Measurement]
Command = Sequence[tools.Argument]


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    for name, *cells in rows:
        print(" ", name.ljust(widths[0]), *(cell.rjust(width + 2) for cell, width in zip(cells, widths[1:])))


def ratio(top: float, bottom: float) -> str:
    return f"{top / bottom:.3f}" if bottom else "-"


def speedup(slow: float, fast: float) -> str:
    return f"{slow / fast:.1f}x" if slow and fast else "-"


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.2f}"


def total(measurements: Iterable[Measurement]) -> Measurement:
    return Measurement(*map(sum, zip(*measurements)))


# ---- In process ----


class Measurer:
    """One optimizer's measuring program, which is started again after a crash."""

    def __init__(self, optimizer: str, level: str = "-O") -> None:
        self.command = [f"measure-{optimizer}", level]
        self.process: subprocess.Popen[str] | None = None

    def close(self) -> None:
        if self.process:
            self.process.communicate()
        self.process = None

    def answers(self, paths: list[Path]) -> list[str]:
        """One line for each module."""
        if not paths:
            return []
        process = self.process = self.process or subprocess.Popen(
            self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        assert process.stdin and process.stdout
        print(*paths, "", sep="\n", file=process.stdin, flush=True)
        answers = [process.stdout.readline().strip() for _ in paths]
        if answers[-1]:
            return answers
        self.close()
        if len(paths) == 1:
            return [f"failed it crashed, with status {process.returncode}"]
        return self.answers(paths[: len(paths) // 2]) + self.answers(paths[len(paths) // 2 :])


def measure_alone(optimizer: str, path: Path) -> Measurement:
    """One module in a process of its own, so that the memory is its own too."""
    with closing(Measurer(optimizer)) as measurer:
        status, _space, rest = measurer.answers([path])[0].partition(" ")
    if status != "ok":
        raise tools.ToolError(f"{optimizer} fails on {path.name}: {rest}")
    return Measurement(*map(int, rest.split()))


def measure(optimizers: list[str], root: Path, rounds: int, level: str = "-O") -> dict[str, Results]:
    """Each module's best time. A round visits every module once, in new processes. The optimizers take turns
    on each batch, so that a slow spell of the machine falls on all."""
    paths = modules.find_modules(root)
    results: dict[str, Results] = {optimizer: {} for optimizer in optimizers}
    failed: set[tuple[str, Path]] = set()

    def visit(optimizer: str, measurer: Measurer, batch: list[Path]) -> None:
        best = results[optimizer]
        remaining = [path for path in batch if (optimizer, path) not in failed]
        for path, answer in zip(remaining, measurer.answers(remaining)):
            status, _space, rest = answer.partition(" ")
            if status == "ok":
                measurement = Measurement(*map(int, rest.split()))
                best[path] = min(measurement, best.get(path, measurement))
            else:
                print(f"  {optimizer} fails on {path.relative_to(root)}: {rest}")
                failed.add((optimizer, path))
                best.pop(path, None)

    size = min(LARGEST_BATCH, max(SMALLEST_BATCH, len(paths) // BATCHES))
    for _ in range(rounds):
        with ExitStack() as stack:
            measurers = {name: stack.enter_context(closing(Measurer(name, level))) for name in optimizers}
            for start in range(0, len(paths), size):
                for optimizer, measurer in measurers.items():
                    visit(optimizer, measurer, paths[start : start + size])
    return results


def print_each_module(root: Path, ours: Results, theirs: Results) -> None:
    rows = [["module", "instr.", PEER, "Spry", "branches", PEER, "Spry", f"{PEER} us", "Spry us", "speedup"]]
    for path, spry in ours.items():
        peer = theirs[path]
        counts = (spry.input_instructions, peer.instructions, spry.instructions)
        branches = (spry.input_branches, peer.branches, spry.branches)
        times = (f"{each.nanoseconds / 1e3:.1f}" for each in (peer, spry))
        faster = speedup(peer.nanoseconds, spry.nanoseconds)
        rows.append([str(path.relative_to(root)), *map(str, counts + branches), *times, faster])
    print_table(rows)
    print()


def print_comparison(root: Path, ours: Results, theirs: Results) -> None:
    spry, peer = total(ours.values()), total(theirs.values())

    def count_row(name: str, before: int, peers: int, sprys: int) -> list[str]:
        return [name, f"{before:,}", f"{peers:,}", f"{sprys:,}", ratio(sprys, peers)]

    times = [milliseconds(each.nanoseconds / 1e9) for each in (peer, spry)]
    unit_times = [f"{each.nanoseconds / max(1, spry.input_instructions):,.0f}" for each in (peer, spry)]
    print_table(
        [
            [f"{len(ours):,} modules", "input", PEER, "Spry", f"Spry / {PEER}"],
            count_row(
                "instructions in functions", spry.input_instructions, peer.instructions, spry.instructions
            ),
            count_row("branches", spry.input_branches, peer.branches, spry.branches),
            ["CPU time, ms", "", *times, ratio(spry.nanoseconds, peer.nanoseconds)],
            ["ns for each input instruction", "", *unit_times, ""],
        ]
    )
    speedups = {path: theirs[path].nanoseconds / ours[path].nanoseconds for path in ours}
    chart.record(f"In process, beside {PEER}: {len(ours):,} modules", peer.nanoseconds / spry.nanoseconds)
    worst = min(speedups, key=lambda path: speedups[path])
    print(f"  Speedup: {speedup(peer.nanoseconds, spry.nanoseconds)} in all,", end=" ")
    print(f"{statistics.median(speedups.values()):.1f}x on the median module,", end=" ")
    print(f"{speedups[worst]:.1f}x at worst ({worst.relative_to(root)}).")
    larger = sum(ours[path].instructions > theirs[path].instructions for path in ours)
    smaller = sum(ours[path].instructions < theirs[path].instructions for path in ours)
    print(f"  Spry leaves fewer instructions in {smaller:,} modules and more in {larger:,}.")


def print_spry_alone(ours: Results) -> None:
    spry = total(ours.values())
    print_table(
        [
            [f"{len(ours):,} modules", "input", "Spry"],
            ["instructions in functions", f"{spry.input_instructions:,}", f"{spry.instructions:,}"],
            ["branches", f"{spry.input_branches:,}", f"{spry.branches:,}"],
            ["CPU time, ms", "", milliseconds(spry.nanoseconds / 1e9)],
        ]
    )


def report_in_process(
    root: Path, optimizers: list[str], rounds: int, each_module: bool
) -> dict[str, Results]:
    print(f"\nIn process, on one thread, without validation; each module's best of {rounds}")
    results = measure(optimizers, root, rounds)
    common = [path for path in results[SPRY] if all(path in each for each in results.values())]
    if not common:
        sys.exit("bench: no module was optimized")
    ours = {path: results[SPRY][path] for path in common}
    if PEER in results:
        theirs = {path: results[PEER][path] for path in common}
        if each_module:
            print_each_module(root, ours, theirs)
        print_comparison(root, ours, theirs)
    else:
        print_spry_alone(ours)
    if left_out := len(modules.find_modules(root)) - len(common):
        print(f"  Left out of every column, since an optimizer fails: {left_out}.")
    print("  Instructions are all from OpFunction to OpFunctionEnd, both included.")
    print("  Branches are OpBranchConditional and OpSwitch.")
    return results


def report_size(root: Path, optimizers: list[str]) -> None:
    print("\nBytes at -Os")
    results = measure(optimizers, root, 1, "-Os")
    common = [path for path in results[SPRY] if all(path in each for each in results.values())]
    sizes = {name: sum(each[path].size for path in common) for name, each in results.items()}
    before = sum(path.stat().st_size for path in common)
    cells = [f"{size:,}" for size in (before, sizes.get(PEER, 0), sizes[SPRY])]
    print_table(
        [
            [f"{len(common):,} modules", "input", PEER, "Spry", f"Spry / {PEER}"],
            ["bytes", *cells, ratio(sizes[SPRY], sizes.get(PEER, 0))],
        ]
    )


def report_memory(root: Path, scratch: Path, optimizers: list[str]) -> None:
    """On the largest module given, and on a generated one of 1 MB."""
    print("\nPeak resident memory of a process that optimizes one module, in kB")
    largest = max(modules.find_modules(root), key=lambda path: path.stat().st_size)
    rows = [["module", "bytes", PEER, "Spry", f"Spry / {PEER}"]]
    for path in (largest, shapes.build("weights", shapes.MEGABYTE_OF_WEIGHTS, scratch)):
        peaks = {name: measure_alone(name, path).peak_kilobytes for name in optimizers}
        cells = [f"{each:,}" for each in (path.stat().st_size, peaks.get(PEER, 0), peaks[SPRY])]
        rows.append([path.name, *cells, ratio(peaks[SPRY], peaks.get(PEER, 0))])
    print_table(rows)


# ---- Debug information ----


def code_of(module: Path) -> list[str]:
    """The opcodes in functions, less the debug instructions."""
    text = tools.check("spirv-dis", "--no-indent", "--raw-id", module).partition("= OpFunction ")[2]
    lines = [line for line in text.splitlines() if not re.search(r" Debug[A-Z]|^Op(No)?Line", line)]
    return [opcode for line in lines for opcode in re.findall(r"\bOp\w+", line)[:1]]


def report_debug(sources: list[Path], scratch: Path, rounds: int) -> bool:
    """Returns whether every output is valid, and has the code that it has without debug information."""
    print(f"\nThe GLSL shaders from `glslang -V` and from `glslang -gVS`; each module's best of {rounds}")
    plain, debug = folders = scratch / "plain", scratch / "debug"
    for folder in folders:
        folder.mkdir()
    same = valid = count = 0
    for number, source in enumerate(sources):
        builds = [folder / f"{number}.spv" for folder in folders]
        for option, build in zip(("-V", "-gVS"), builds):
            tools.run("glslang", "-V", option, "--target-env", "vulkan1.2", source, "-o", build)
        if not all(build.exists() and not tools.validation_error(build) for build in builds):
            print(f"  Left out, since glslang makes no valid module of it: {source.name}")
            for build in builds:
                build.unlink(missing_ok=True)
            continue
        outputs = [tools.optimize(build, scratch / f"{build.parent.name}.spv") for build in builds]
        error = tools.validation_error(outputs[1])
        is_same = code_of(outputs[0]) == code_of(outputs[1])
        if error or not is_same:
            print(f"  {source.name}: {error or 'the code differs'}")
        count, same, valid = count + 1, same + is_same, valid + (not error)
    sizes = [sum(path.stat().st_size for path in folder.iterdir()) for folder in folders]
    times = [
        sum(run.nanoseconds for run in measure([SPRY], folder, rounds)[SPRY].values()) for folder in folders
    ]
    rates = [nanoseconds / max(1, size) for nanoseconds, size in zip(times, sizes)]
    print_table(
        [
            [f"{count:,} shaders", plain.name, debug.name, "ratio"],
            ["input bytes", *(f"{size:,}" for size in sizes), ratio(sizes[1], sizes[0])],
            ["CPU time, ms", *(milliseconds(each / 1e9) for each in times), ratio(times[1], times[0])],
            ["ns for each input byte", *(f"{rate:.1f}" for rate in rates), ratio(rates[1], rates[0])],
        ]
    )
    print(f"  The output is valid for {valid:,}, and has the same code for {same:,}.")
    return same == valid == count


def find_sources(folder: Path | None) -> list[Path]:
    """The folder's GLSL shaders, or else the project's own."""
    for folders in ([folder] if folder else [], [modules.EXAMPLES, kernels.SOURCES]):
        paths = sorted(path for each in folders for path in each.rglob("*"))
        if sources := [path for path in paths if path.suffix in (".comp", ".frag", ".vert")]:
            return sources
    return []


# ---- Whole processes ----


def time_together(*commands: Command) -> Duration:
    """Starts the commands at once. subprocess would add half the time of a short one."""
    lines = [[tools.find(str(program)) or str(program), *map(str, rest)] for program, *rest in commands]
    environment = dict(os.environb)
    silence = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    start = time.perf_counter()
    children = [os.posix_spawn(line[0], line, environment, file_actions=silence) for line in lines]
    ends = [os.wait4(child, 0) for child in children]
    wall = time.perf_counter() - start
    for line, (_, status, _) in zip(lines, ends):
        if status:
            raise tools.ToolError(f"this fails: {' '.join(line)}")
    return Duration(wall, sum(usage.ru_utime + usage.ru_stime for _, _, usage in ends))


def best_in_turns(rounds: int, *contestants: Callable[[Path], Sequence[Command]]) -> list[Duration]:
    """Each gives the commands that write under a new folder. They take turns, so that noise falls on all."""
    with tempfile.TemporaryDirectory(prefix="spry-bench.") as name:
        turns = [
            [time_together(*each(Path(tempfile.mkdtemp(dir=name)))) for each in contestants]
            for _ in range(rounds)
        ]
    return [min(durations) for durations in zip(*turns)]


def small_module_rows(paths: list[Path]) -> list[list[str]]:
    """A whole process of each on one module, which a quarter of the others are smaller than."""
    small = sorted(paths, key=lambda path: path.stat().st_size)[len(paths) // 4]
    spry, peer, idle = best_in_turns(
        SMALL_MODULE_RUNS,
        lambda output: [[tools.SPRY, "opt", small, "-o", output / small.name]],
        lambda output: [[*PEER_COMMAND, small, "-o", output / small.name]],
        lambda _: [[tools.SPRY, "--version"]],
    )
    return [
        [f"spry opt, one module of {small.stat().st_size:,} bytes", *map(milliseconds, spry), "", ""],
        [f"{PEER} on the same", *map(milliseconds, peer), *map(speedup, peer, spry)],
        ["spry --version, for scale", *map(milliseconds, idle), "", ""],
    ]


def report_whole_process(root: Path, scratch: Path, rounds: int, results: dict[str, Results]) -> None:
    """Every run writes a new folder, on the file system of TMPDIR. Modules that have failed are left out."""
    known = results if len(results) > 1 else measure(choose_optimizers(without_peer=False), root, 1)
    paths = [path for path in modules.find_modules(root) if all(path in each for each in known.values())]
    folder = scratch / "whole"
    for path in paths:
        (folder / path.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / path.relative_to(root))

    def optimize(threads: int, output: Path) -> Command:
        return [tools.SPRY, "opt", "-j", str(threads), folder, "-o", output]

    print(f"\nWhole processes, file work included; best of {FOLDER_RUNS * rounds}, but {PEER}'s are run once")
    spry, two, pair, copy = best_in_turns(
        FOLDER_RUNS * rounds,
        lambda output: [optimize(1, output)],
        lambda output: [optimize(2, output)],
        lambda output: [optimize(1, output / "first"), optimize(1, output / "second")],
        lambda output: [["cp", "-r", folder, output]],
    )
    rows = [
        ["", "wall ms", "CPU ms", "Spry's speedup, wall", "CPU"],
        ["spry opt -j 1 FOLDER", *map(milliseconds, spry), "", ""],
        ["the same with -j 2, against -j 1", *map(milliseconds, two), f"{spry.wall / two.wall:.2f}x", ""],
        ["two of -j 1 at once, for scale", *map(milliseconds, pair), f"{2 * spry.wall / pair.wall:.2f}x", ""],
        ["cp -r FOLDER, for scale", *map(milliseconds, copy), "", ""],
    ]
    if PEER in results:
        seconds = total(results[PEER][path] for path in paths).nanoseconds / 1e9
        faster = [speedup(seconds, ours) for ours in spry]
        rows.append([f"{PEER} in process, no file work", "", milliseconds(seconds), *faster])
    if tools.find(PEER) and PEER in known:
        runs = [time_together([*PEER_COMMAND, path, "-o", scratch / "peer.spv"]) for path in paths]
        peer = Duration(*map(sum, zip(*runs)))
        rows.append([f"{PEER}, a process for each file", *map(milliseconds, peer), *map(speedup, peer, spry)])
        rows += small_module_rows(paths)
    print_table(rows)


def report_program_sizes(scratch: Path) -> None:
    print("\nBytes of each program, stripped")
    rows = []
    for name in ("spry-opt", "spry"):
        tools.check("strip", "-o", scratch / "stripped", tools.SPRY.with_name(name))
        rows.append([name, f"{(scratch / 'stripped').stat().st_size:,}"])
    print_table(rows)


# ---- Running the kernels ----


def time_kernel(kernel: kernels.Kernel, rounds: int) -> list[kernels.Outcome]:
    """The best run unoptimized, after spirv-opt and after Spry. They take turns, so noise falls on all."""
    builds = [kernel.module, *(kernel.module.with_suffix(f".{name}.spv") for name in (PEER, SPRY))]
    tools.check(*PEER_COMMAND, kernel.module, "-o", builds[1])
    tools.optimize(kernel.module, builds[2])
    runs = [[kernel.run(build, DISPATCHES) for build in builds] for _ in range(rounds)]
    return [min(outcomes, key=lambda outcome: outcome.milliseconds) for outcomes in zip(*runs)]


def report_kernels(folder: Path, rounds: int) -> bool:
    """Returns whether Spry's results are right."""
    print(f"\nThe kernels' run time in ms; best of {rounds} interleaved runs of {DISPATCHES} dispatches")
    rows = [["kernel", "unoptimized", PEER, "Spry", f"Spry / {PEER}"]]
    times, is_right, device = [], True, ""
    for kernel in kernels.prepare(folder):
        original, peer, spry = time_kernel(kernel, rounds)
        if difference := kernel.difference(original.results, spry.results):
            print(f"  {kernel.name} is wrong after Spry: {difference}")
            is_right = False
        times.append((kernel.name, [outcome.milliseconds for outcome in (original, peer, spry)]))
        device = original.device
    means = [statistics.geometric_mean(column) for column in zip(*(row for _, row in times))]
    for name, row in [*times, ("geometric mean", means)]:
        rows.append([name, *(f"{each:.2f}" for each in row), ratio(row[2], row[1])])
    print_table(rows)
    print(f"  On {device}.")
    return is_right


# ---- The command ----


def gather_modules(folder: Path | None, root: Path) -> None:
    if not modules.gather(folder or modules.EXAMPLES, root):
        sys.exit(f"bench: no .spv or .spvasm file in {folder}")
    if not folder:
        for source in kernels.SOURCES.glob("*.comp"):
            tools.build_module(source, root / f"{source.name}.spv")


def choose_optimizers(without_peer: bool) -> list[str]:
    if not tools.find(f"measure-{SPRY}"):
        sys.exit("bench: the measuring programs are not built; run `make bench`")
    if not without_peer and not tools.find(f"measure-{PEER}"):
        tools.note_skip(f"{PEER} in process", "needs SPIRV-Tools with a C interface to its optimizer")
        return [SPRY]
    return [SPRY] if without_peer else [SPRY, PEER]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="searched for *.spv, *.spvasm and GLSL")
    parser.add_argument("--only", action="append", choices=PARTS, help="run this part; may be repeated")
    parser.add_argument("--rounds", type=int, default=5, help="take the best of so many (default 5)")
    parser.add_argument("--modules", action="store_true", help="also print a line for each module")
    parser.add_argument("--without-peer", action="store_true", help="in process, measure Spry alone")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be positive")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    parts = arguments.only or PARTS
    optimizers = choose_optimizers(arguments.without_peer)
    print(
        tools.check(SPRY, "--version").strip(), "against {} {}.{}".format(PEER, *tools.spirv_tools_version())
    )
    succeeded = True
    with tempfile.TemporaryDirectory(prefix="spry-bench.") as name:
        root, results = Path(name, "modules"), {}
        if set(parts) - {"debug", "kernels"}:
            gather_modules(arguments.folder, root)
        if "in-process" in parts:
            results = report_in_process(root, optimizers, arguments.rounds, arguments.modules)
            succeeded = len(results[SPRY]) == len(modules.find_modules(root))
        if "size" in parts:
            report_size(root, optimizers)
            report_program_sizes(Path(name))
        if "memory" in parts:
            report_memory(root, Path(name), optimizers)
        if "debug" in parts:
            succeeded &= report_debug(find_sources(arguments.folder), Path(name), arguments.rounds)
        if "whole-process" in parts:
            report_whole_process(root, Path(name), arguments.rounds, results)
        if "kernels" in parts and not tools.has_vulkan():
            tools.note_skip("kernels", "needs vkrun and lavapipe")
        elif "kernels" in parts:
            succeeded &= report_kernels(Path(name, "kernels"), arguments.rounds)
    return 0 if succeeded else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except tools.ToolError as error:
        sys.exit(f"bench: {error}")
