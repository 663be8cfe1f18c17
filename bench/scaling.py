"""Shows how Spry's time and memory grow when one function gets ten times longer, beside spirv-opt's.

Exits with 1 if either grows more than 15 times. Memory is what optimizing adds to the process's peak.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import bench
import shapes
from support import tools

MOST_GROWTH = 15


def report(optimizer: str, names: list[str], count: int, folder: Path, rounds: int) -> float:
    """Returns the greatest growth."""
    print(f"\n{optimizer}, in process, from {count:,} to {count * 10:,} statements; best of {rounds}")
    rows = [["shape", "ms", "ms", "growth", "kB", "kB", "growth"]]
    greatest = 0.0
    for shape in names:
        runs = [
            bench.measure_alone(optimizer, shapes.build(shape, n, folder), rounds)
            for n in (count, count * 10)
        ]
        times = [run.nanoseconds / 1e9 for run in runs]
        sizes = [max(1, run.peak_kilobytes - run.idle_kilobytes) for run in runs]
        greatest = max(greatest, times[1] / times[0], sizes[1] / sizes[0])
        rows.append([shape, *map(bench.milliseconds, times), bench.speedup(times[1], times[0])])
        rows[-1] += [*(f"{size:,}" for size in sizes), bench.speedup(sizes[1], sizes[0])]
    bench.print_table(rows)
    return greatest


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
        greatest = report(bench.SPRY, names, 500, Path(name), max(1, arguments.rounds))
        if bench.PEER in optimizers:
            report(bench.PEER, names, 50, Path(name), 1)
    return 0 if greatest <= MOST_GROWTH else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except tools.ToolError as error:
        sys.exit(f"scaling: {error}")
