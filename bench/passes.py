"""Shows what each shared pass of the back end saves on x86-64, by turning it off.

The counts are of the final code, added up over tests/kernels or over piglit's kernels at clang -O2.
Every result is checked. The time is a geometric mean over the programs, each on one thread.
"""

import argparse
import functools
import re
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import bench
from conformance import common, piglit
from support import kernels, tools

PASSES = ("coalesce", "alias-inserts", "reuse-ext", "fold-consts", "hoist", "schedule")
COLUMNS = {
    "moves": "code.moves",
    "phi moves": "coalesce.phi-moves-left",
    "bytes copied": "alias-inserts.bytes-copied",
    "extensions": "reuse-ext.extensions-left",
    "constant loads": "code.constant-loads",
    "spills": "code.spills",
    "instructions": "code.instructions",
}

Figures = dict[str, float]
Program = Callable[[list[str]], str]  # runs with these options, and returns all that was printed


def run_kernel(kernel: kernels.Kernel, expected: bytes, options: list[str]) -> str:
    folder = kernel.module.parent
    done = tools.run("spry", "run", kernel.module, *kernel.arguments, *options, cwd=folder)
    if done.returncode:
        raise tools.ToolError(tools.first_error(done))
    if difference := kernel.difference(expected, kernel.take_results()):
        raise tools.ToolError(f"{kernel.name} with {options}: {difference}")
    return done.stdout + done.stderr


def kernel_programs(folder: Path) -> Iterator[Program]:
    for kernel in kernels.prepare(folder):
        yield functools.partial(run_kernel, kernel, kernel.run(kernel.module).results)


def piglit_programs(folder: Path) -> Iterator[Program]:
    """The first case of each kernel, if it passes with every pass on."""
    for number, path in enumerate(piglit.programs(piglit.EXECUTE)):
        config, *cases = piglit.parse_header(path)
        if "need_image_support" in config.settings:
            continue
        module = folder / f"{number}.spv"
        build = functools.partial(piglit.compile_program, path, config.settings, "-O2")
        try:
            module.symlink_to(common.cached("-O2" + path.read_text(errors="replace"), build))
        except tools.ToolError:
            continue
        for case in {case.settings.get("kernel_name"): case for case in reversed(cases)}.values():
            program = functools.partial(piglit.run_case, case, module)
            try:
                program([])
            except tools.ToolError:
                continue
            yield program


def measure(program: Program, disabled: str, repeat: int) -> Figures:
    options = ["--stats", "--time", "--threads=1", f"--repeat={repeat}"]
    printed = program([*options, f"--disable={disabled}"] if disabled else options)
    return {name: float(value) for name, value in re.findall(r"^\s*(\S+) +([\d.]+)$", printed, re.MULTILINE)}


def report(title: str, programs: list[Program], rounds: int, repeat: int) -> None:
    settings = ("", *PASSES)
    best: dict[str, list[Figures]] = {setting: [] for setting in settings}
    for program in programs:
        turns = [[measure(program, setting, repeat) for setting in settings] for _ in range(rounds)]
        for setting, tries in zip(settings, zip(*turns)):
            best[setting].append(min(tries, key=lambda figures: figures["run_ms"]))
    print(f"\n{title}: {len(programs)} programs")
    rows = [["", *COLUMNS, "run time"]]
    for setting, runs in best.items():
        counts = [sum(figures.get(name, 0) for figures in runs) for name in COLUMNS.values()]
        ratios = [
            off["run_ms"] / on["run_ms"] for off, on in zip(runs, best[""]) if off["run_ms"] and on["run_ms"]
        ]
        time = f"{statistics.geometric_mean(ratios):.2f}" if ratios else "-"
        rows.append([f"no {setting}" if setting else "all on", *(f"{count:,.0f}" for count in counts), time])
    bench.print_table(rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--only", choices=("kernels", "piglit"))
    options = parser.parse_args()
    if not tools.has_vulkan():
        sys.exit("This needs vkrun and lavapipe.")
    with tempfile.TemporaryDirectory() as folder:
        if options.only != "piglit":
            report("The kernels", list(kernel_programs(Path(folder))), options.rounds, 5)
        if options.only == "kernels":
            return 0
        if piglit.EXECUTE.is_dir():
            report("piglit", list(piglit_programs(Path(folder))), 1, 20)
        else:
            tools.note_skip("piglit", "is not installed")
    return 0


if __name__ == "__main__":
    sys.exit(main())
