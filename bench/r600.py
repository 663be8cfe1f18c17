"""Compares Spry's Evergreen code with llc 15's, on the piglit kernels that llc compiles.

Spry starts from 32-bit SPIR-V and llc from bitcode, both made by clang at -O2. Times are the CPU time of
whole processes, one for each file.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from conformance import piglit
from evergreen import llvm, suite
from support import tools

LARGEST = "pyrit-wpa-psk.cl"
WAYS = {
    "Spry": (),
    "Spry, fold-consts with XY and ZW ports": ("--paired-ports",),
    "Spry, no fold-consts": ("--disable=fold-consts",),
}
COLUMNS = ("bundles", "instructions", "cache_movs", "folded_reads", "fetches", "clauses", "bytes")


class Kernel(NamedTuple):
    file: str
    name: str
    counts: dict[str, Counter[str]]  # by compiler


def statistics(object_file: Path) -> dict[str, Counter[str]]:
    """By kernel, the columns of `spry dis --stats`."""
    heading, *rows, _ = map(str.split, tools.check("spry", "dis", "--stats", object_file).splitlines())
    return {row[-1]: Counter(dict(zip(heading[:-1], map(int, row[:-1]), strict=True))) for row in rows}


def cpu_microseconds(*command: tools.Argument) -> int:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([tools.find(str(command[0])) or command[0], *command[1:]], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return round(1e6 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime))


def measure(path: Path, output: Path, times: Counter[tuple[str, str]] | None) -> list[Kernel]:
    config = piglit.parse_header(path)[0]
    compiled = suite.compile_test(path, config)
    module = llvm.compile_to_spirv(path, suite.build_options(config))
    if times is not None:
        times["llc", path.name] += cpu_microseconds(
            "llc-15", *llvm.LLC_OPTIONS, "-filetype=obj", compiled.bitcode, "-o", output
        )
    counts = {"llc": statistics(compiled.object)}
    for way, options in WAYS.items():
        spent = cpu_microseconds(
            "spry", "compile", "--target=r600", module, "--entry", "*", *options, "-o", output
        )
        counts[way] = statistics(output)
        if times is not None:
            times[way, path.name] += spent
    # llc also compiles the functions that kernels call, which are not counted.
    return [Kernel(path.name, name, {way: counts[way][name] for way in counts}) for name in counts["Spry"]]


def print_table(title: str, kernels: Sequence[Kernel], times: Counter[tuple[str, str]] | None) -> None:
    files = {kernel.file for kernel in kernels}
    print(f"\n{title}: {len(kernels)} kernels in {len(files)} files\n")
    print("| |", " | ".join(COLUMNS), "| mean registers | CPU ms |")
    print("|---|" + "--:|" * (len(COLUMNS) + 2))
    rows = {}
    for way in ("llc", *WAYS):
        total: Counter[str] = sum((kernel.counts[way] for kernel in kernels), Counter())
        milliseconds = sum(times[way, file] for file in files) / 1000 if times else 0
        rows[way] = [*(total[column] for column in COLUMNS), total["registers"] / len(kernels), milliseconds]
        print(f"| {way} |", " | ".join(f"{round(number, 2):,}" for number in rows[way]), "|")
    ratios = (
        f"{ours / theirs:.3f}" if theirs else ""
        for ours, theirs in zip(rows["Spry"], rows["llc"], strict=True)
    )
    print("| Spry / llc |", " | ".join(ratios), "|")


def print_kernels(kernels: Sequence[Kernel]) -> None:
    shown = ("bundles", "registers", "cache_movs")
    print("|", " | ".join(f"{column}, Spry | llc" for column in shown), "| kernel |")
    print("|" + "--:|" * 2 * len(shown) + "---|")
    for kernel in kernels:
        cells = (f"{kernel.counts[way][column]}" for column in shown for way in ("Spry", "llc"))
        print("|", " | ".join(cells), f"| {kernel.file} {kernel.name} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=piglit.EXECUTE, help="of piglit's .cl tests")
    parser.add_argument("--kernels", action="store_true", help="print a row for each kernel too")
    parser.add_argument("--no-time", action="store_true", help="do not run llc again to time it")
    arguments = parser.parse_args()
    paths = suite.compiled_by_llc(sorted(arguments.folder.glob("*.cl"))) if llvm.LIBCLC.exists() else []
    if not paths:
        sys.exit(f"needs {llvm.LIBCLC}, and tests in {arguments.folder} that llc compiles")
    times: Counter[tuple[str, str]] | None = None if arguments.no_time else Counter()
    with tempfile.TemporaryDirectory() as folder:
        kernels = [kernel for path in paths for kernel in measure(path, Path(folder, "kernel.o"), times)]
    if arguments.kernels:
        print_kernels(kernels)
    print_table("All", kernels, times)
    print_table(f"Without {LARGEST}", [kernel for kernel in kernels if kernel.file != LARGEST], times)


if __name__ == "__main__":
    main()
