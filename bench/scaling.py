"""Shows how Spry's time and memory grow when one function gets ten times longer, beside spirv-opt's.

The CPU time is of a whole command, and of a second run in one process. In the latter the shorter function is
already in the processor's caches, which the longer outgrows. Memory is what optimizing adds to the peak.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import bench
import shapes
from support import tools

COMMANDS = {bench.SPRY: (str(tools.SPRY), "opt"), bench.PEER: bench.PEER_COMMAND}


def measure(optimizer: str, module: Path) -> tuple[float, float, float]:
    """Milliseconds as a command and in process, and kilobytes."""
    output = module.with_suffix(".out")
    command = bench.time_together([*COMMANDS[optimizer], module, "-o", output])
    run = bench.measure_alone(optimizer, module)
    return command.cpu * 1e3, run.nanoseconds / 1e6, max(1, run.peak_kilobytes - run.idle_kilobytes)


def report(optimizer: str, names: list[str], count: int, folder: Path, rounds: int) -> None:
    print(f"\n{optimizer}, from {count:,} to {count * 10:,} statements; best of {rounds}, taking turns")
    rows = [["shape", "command, ms", "", "growth", "in process, ms", "", "growth", "kB", "", "growth"]]
    for shape in names:
        modules = [shapes.build(shape, length, folder) for length in (count, count * 10)]
        turns = [[measure(optimizer, module) for module in modules] for _ in range(rounds)]
        shorter, longer = (map(min, zip(*runs)) for runs in zip(*turns))
        rows.append([shape])
        for before, after in zip(shorter, longer):
            rows[-1] += [f"{before:,.1f}", f"{after:,.1f}", bench.speedup(after, before)]
    bench.print_table(rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", action="append", choices=shapes.SHAPES, help="run this shape; may be repeated"
    )
    parser.add_argument("--rounds", type=int, default=9, help="take Spry's best of so many (default 9)")
    parser.add_argument("--without-peer", action="store_true", help="measure Spry alone")
    arguments = parser.parse_args()
    names = arguments.only or list(shapes.SHAPES)
    optimizers = bench.choose_optimizers(arguments.without_peer)
    with tempfile.TemporaryDirectory(prefix="spry-scaling.") as name:
        report(bench.SPRY, names, 500, Path(name), max(1, arguments.rounds))
        if bench.PEER in optimizers:
            report(bench.PEER, names, 50, Path(name), 1)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except tools.ToolError as error:
        sys.exit(f"scaling: {error}")
