#!/usr/bin/env python3
"""Compares Spry's validator with spirv-val: verdicts on a folder's modules and on mutants of them, and time.

A module is judged for the first Vulkan that takes its version, with the scalar block layout; a kernel, and
what Vulkan refuses, by SPIR-V's own rules. Times are CPU time in process, on one thread. The exit status is 1
if Spry refuses one of the modules that spirv-val accepts.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import modules, mutants, tools

Subjects = list[tuple[str, Path]]


def compare_verdicts(valid: Subjects, count: int, folder: Path) -> list[Path]:
    """Returns the mutants that only Spry refuses."""
    subjects = mutants.make(valid, mutants.change_one_word, count, folder)
    verdicts = mutants.measure("verdicts", subjects)
    invalid = [own for own, peer in verdicts if peer == 0]
    stricter = [path for (_, path), (own, peer) in zip(subjects, verdicts) if peer == 1 and not own]
    if invalid:
        print(f"one word changed: spirv-val refuses {len(invalid):,} of {count:,}, and Spry", end=" ")
        print(f"{invalid.count(0):,} of those ({invalid.count(0) / len(invalid):.2%})", end="")
        print(f" and {len(stricter)} of the {sum(peer == 1 for _, peer in verdicts):,} that it accepts")
    return stricter


def compare_readers(valid: Subjects, count: int, folder: Path) -> None:
    subjects = mutants.make(valid, mutants.swallow_next_instruction, count, folder)
    invalid = [path for _, path in subjects if tools.run("spirv-opt", path, "-o", "/dev/null").returncode]
    taken = [path for path in invalid if tools.run("spry", "opt", path, "-o", "/dev/null").returncode == 0]
    print(
        f"a word count swallows the next instruction: spirv-opt refuses {len(invalid):,} of {count:,},",
        end=" ",
    )
    print(f"and spry opt without --validate {len(invalid) - len(taken):,} of those")
    for path in taken:
        print(f"  taken: {path.name}")


def compare_times(job: str, label: str, valid: Subjects) -> None:
    times = [(own, peer) for own, peer in mutants.measure(job, valid) if own and peer]
    own_total, peer_total = (sum(side) / 1e6 for side in zip(*times))
    ratios = [peer / own for own, peer in times]
    print(f"{label}: {own_total:,.1f} ms against {peer_total:,.0f} ms on {len(times):,} modules:", end=" ")
    print(
        f"{peer_total / own_total:.0f} times as fast in all, {statistics.geometric_mean(ratios):.0f}", end=" "
    )
    print(f"by the geometric mean, {min(ratios):.0f} at worst")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?", help="by default the examples and the corpus")
    parser.add_argument("--mutants", type=int, default=3000, help="how many with one word changed")
    parser.add_argument("--swallowers", type=int, default=500, help="how many with a damaged word count")
    parser.add_argument("--every", type=int, default=1, help="optimize one module in so many; 0 for none")
    arguments, _ = parser.parse_known_args()
    tools.need("measure-validate", "spirv-opt")
    folders = [arguments.folder] if arguments.folder else [modules.EXAMPLES, tools.CORPUS / "spirv-cross"]
    with tempfile.TemporaryDirectory() as name:
        paths = [path for folder in folders for path in modules.gather(folder, Path(name, "in", folder.name))]
        valid, refused = mutants.valid_ones(paths)
        print(f"Validation: spirv-val accepts {len(valid):,} of {len(paths):,} modules,", end=" ")
        print(f"and Spry refuses {len(refused)} of those")
        for path in refused + compare_verdicts(valid, arguments.mutants, Path(name, "changed")):
            print(f"  only Spry refuses {path.name}")
        compare_readers(valid, arguments.swallowers, Path(name, "swallowed"))
        compare_times("validate", "validating", valid)
        if arguments.every:
            compare_times("optimize", "-O with validation", valid[:: arguments.every])
    sys.exit(bool(refused))


if __name__ == "__main__":
    main()
