#!/usr/bin/env python3
"""Measures the memory of many kernels that are alive at once, and the time of a small dispatch.

Every compute shader in the folder becomes a native kernel. Each then runs four workgroups on zeros, on one
device, which gives most shaders nothing to do. One that never ends on zeros must be left out of the folder.

Then one kernel runs in a flow of dispatches of several sizes, on one thread and on all.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import modules, tools


def show_flow() -> None:
    done = tools.run("measure-flow")
    if done.returncode:
        sys.exit(f"measure-flow failed: {done.stderr}")
    print("us for each dispatch of a flow, at best (and on average): on one thread, and on all")
    for line in done.stdout.splitlines():
        print("{:8.2f} ({:7.2f}) {:8.2f} ({:7.2f})".format(*(int(word) / 1e3 for word in line.split())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    with tempfile.TemporaryDirectory() as name:
        paths = modules.gather(parser.parse_args().folder, Path(name))
        done = tools.run("measure-runtime", *paths)
    if done.returncode:
        sys.exit(f"measure-runtime failed: {done.stderr}")
    figures: dict[str, list[int]] = {"dispatch": []}
    for key, value in map(str.split, done.stdout.splitlines()):
        figures.setdefault(key, []).append(int(value))
    print(done.stderr, end="")
    print(f"{figures['kernels'][0]} kernels of {len(paths)} modules are alive at once")
    print(f"peak memory, with the compiler's: {figures['peak'][0] * 1024 / 1e6:.1f} MB")
    if times := [time / 1e3 for time in figures["dispatch"]]:
        print(f"{len(times)} ran; a dispatch takes {min(times):.2f} us at least", end="")
        print(f", and {statistics.median(times):.2f} us at the median")
    show_flow()


if __name__ == "__main__":
    main()
