"""Compares Spry with spirv-opt -O: what each leaves, how long it takes, and how fast the result runs.

With no folder, the modules are the examples and the kernels.
"""

import argparse
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import chart
import shapes
from support import kernels, modules, tools

PARTS = ("in-process", "size", "memory", "debug", "whole-process", "kernels")
SPRY, PEER = "spry", "spirv-opt"
PEER_COMMAND = (PEER, "-O", "--skip-validation")
SMALL_MODULE_RUNS = 20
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


def answers_of(optimizer: str, paths: list[Path], level: str = "-O") -> list[str]:
    """One line for each module. After a crash, it starts again with the next."""
    answers: list[str] = []
    while len(answers) < len(paths):
        names = "".join(f"{path}\n" for path in paths[len(answers) :])
        done = subprocess.run([f"measure-{optimizer}", level], input=names, stdout=subprocess.PIPE, text=True)
        answers += done.stdout.splitlines()
        if len(answers) < len(paths):
            answers.append(f"failed it crashed, with status {done.returncode}")
    return answers


def measure_alone(optimizer: str, path: Path, rounds: int = 1) -> Measurement:
    """One module's best time, in a process of its own, so that the memory is its own too."""
    answers = [answer.split() for answer in answers_of(optimizer, [path] * rounds)]
    if answers[0][0] != "ok":
        raise tools.ToolError(f"{optimizer} fails on {path.name}: {' '.join(answers[0][1:])}")
    runs = [Measurement(*map(int, answer[1:])) for answer in answers]
    return runs[0]._replace(nanoseconds=min(runs).nanoseconds)


def measure(optimizers: list[str], root: Path, rounds: int, level: str = "-O") -> dict[str, Results]:
    """Each module's best time. A round visits every module once, so none runs twice in a row."""
    paths = modules.find_modules(root)
    results: dict[str, Results] = {optimizer: {} for optimizer in optimizers}
    failed: set[tuple[str, Path]] = set()
    for _ in range(rounds):
        for optimizer, best in results.items():
            remaining = [path for path in paths if (optimizer, path) not in failed]
            for path, answer in zip(remaining, answers_of(optimizer, remaining, level)):
                status, _space, rest = answer.partition(" ")
                if status == "ok":
                    measurement = Measurement(*map(int, rest.split()))
                    best[path] = min(measurement, best.get(path, measurement))
                else:
                    print(f"  {optimizer} fails on {path.relative_to(root)}: {rest}")
                    failed.add((optimizer, path))
                    best.pop(path, None)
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
    chart.record(f"Optimizing, beside {PEER}: {len(ours):,} modules", peer.nanoseconds / spry.nanoseconds)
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


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_commands(name: str, commands: Sequence[Sequence[tools.Argument]]) -> Duration:
    cpu, wall = children_cpu_seconds(), time.perf_counter()
    failures = sum(subprocess.run(command, stderr=subprocess.DEVNULL).returncode != 0 for command in commands)
    duration = Duration(time.perf_counter() - wall, children_cpu_seconds() - cpu)
    if failures:
        print(f"  {name}: {failures} of {len(commands)} runs fail; their time is included")
    return duration


def small_module_rows(root: Path, scratch: Path, peer_program: str) -> list[list[str]]:
    """A whole process of each on one module, which a quarter of the others are smaller than."""
    paths = sorted(modules.find_modules(root), key=lambda path: path.stat().st_size)
    small = paths[len(paths) // 4]
    commands: list[list[tools.Argument]] = [[tools.SPRY, "opt"], [peer_program, *PEER_COMMAND[1:]]]
    turns = [
        [time_commands(small.name, [[*command, small, "-o", scratch / "small.spv"]]) for command in commands]
        for _ in range(SMALL_MODULE_RUNS)
    ]
    spry, peer = map(min, zip(*turns))
    return [
        [f"spry opt, one module of {small.stat().st_size:,} bytes", *map(milliseconds, spry), "", ""],
        [f"{PEER} on the same", *map(milliseconds, peer), *map(speedup, peer, spry)],
    ]


def report_whole_process(root: Path, scratch: Path, rounds: int, peer_results: Results | None) -> None:
    """Every run writes a new folder, on the file system of TMPDIR."""

    def best_of_rounds(name: str, command: Callable[[Path], Sequence[tools.Argument]]) -> Duration:
        return min(time_commands(name, [command(scratch / f"{name}-{number}")]) for number in range(rounds))

    print(f"\nWhole processes, file work included; best of {rounds}, but {PEER}'s are run once")
    spry = best_of_rounds(SPRY, lambda output: [tools.SPRY, "opt", "-j", "1", root, "-o", output])
    two = best_of_rounds("two", lambda output: [tools.SPRY, "opt", "-j", "2", root, "-o", output])
    copy = best_of_rounds("cp", lambda output: ["cp", "-r", root, output])
    rows = [
        ["", "wall ms", "CPU ms", "Spry's speedup, wall", "CPU"],
        ["spry opt -j 1 FOLDER", *map(milliseconds, spry), "", ""],
        ["the same with -j 2, against -j 1", *map(milliseconds, two), f"{spry.wall / two.wall:.2f}x", ""],
        ["cp -r FOLDER, for scale", *map(milliseconds, copy), "", ""],
    ]
    if peer_results:
        seconds = total(peer_results.values()).nanoseconds / 1e9
        faster = [speedup(seconds, ours) for ours in spry]
        rows.append([f"{PEER} in process, no file work", "", milliseconds(seconds), *faster])
    if program := tools.find(PEER):
        commands: list[list[tools.Argument]] = [
            [program, *PEER_COMMAND[1:], path, "-o", scratch / f"{PEER}-{number}.spv"]
            for number, path in enumerate(modules.find_modules(root))
        ]
        peer = time_commands(PEER, commands)
        rows.append([f"{PEER}, a process for each file", *map(milliseconds, peer), *map(speedup, peer, spry)])
        rows += small_module_rows(root, scratch, program)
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
    parser.add_argument("--rounds", type=int, default=3, help="take the best of so many (default 3)")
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
        if "memory" in parts:
            report_memory(root, Path(name), optimizers)
        if "debug" in parts:
            succeeded &= report_debug(find_sources(arguments.folder), Path(name), arguments.rounds)
        if "whole-process" in parts:
            report_whole_process(root, Path(name), arguments.rounds, results.get(PEER))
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
