"""Measures `spry check` on folders of modules: what it accepts, and which mutants it catches.

    python3 bench/check.py FOLDER... [--every N] [--mutants N] [--cache FOLDER] [--list]

Each module is checked against Spry's output, against that of `spirv-opt -O` where that is installed, and
against seeded mutants of itself: a swapped select, a flipped branch or a changed operator.

A mutant counts if its place ran and affects an output. That is decided without running the mutant, by a
probe: the module with an undefined value in that place. The interpreter follows undefined bits, so the probe
differs from the module exactly if the value reaches an output, an effect, an address of a store, or a branch.
Mutants that change nothing, such as x - 0 for x + 0, therefore count, and count as missed.
"""

import argparse
import array
import os
import random
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

SPRY = os.environ.get("SPRY", Path(__file__).resolve().parents[1] / "build" / "spry")
SAME, DIFFERENT, UNKNOWN = range(3)

BOUND, HEADER_WORDS = 3, 5
OP_UNDEF, OP_TYPE_BOOL, OP_SELECT, OP_BRANCH_CONDITIONAL = 1, 20, 169, 250
MERGES = (246, 247)
KINDS = ("select", "branch", "operator")

# Each operator, by opcode, and another of the same types.
# fmt: off
CHANGED_OPERATORS = {
    128: 130, 130: 128, 132: 128, 134: 132, 135: 132, 137: 134, 139: 135,  # integer + - * / %
    129: 131, 131: 129, 133: 129, 136: 133,                                # float + - * /
    166: 167, 167: 166, 170: 171, 171: 170, 180: 183, 182: 180, 183: 180,  # || && == !=
    172: 176, 173: 177, 174: 178, 175: 179, 176: 172, 177: 173, 178: 174, 179: 175,  # integer < > <= >=
    184: 186, 186: 184, 188: 190, 190: 188,                                # float < > <= >=
    194: 196, 195: 196, 196: 194, 197: 199, 198: 197, 199: 197,            # >> << | ^ &
}
# fmt: on


@dataclass
class Place:
    """An instruction that can be mutated. Both numbers are indices of words."""

    kind: str
    start: int
    previous: int


class Module:
    def __init__(self, path: Path) -> None:
        self.words = array.array("I", path.read_bytes())
        self.bool_type = next(
            (self.words[at + 1] for at in self.starts() if self.opcode(at) == OP_TYPE_BOOL), 0
        )

    def opcode(self, start: int) -> int:
        return self.words[start] & 0xFFFF

    def starts(self) -> Iterator[int]:
        start = HEADER_WORDS
        while start < len(self.words):
            yield start
            start += max(1, self.words[start] >> 16)

    def places(self) -> Iterator[Place]:
        previous = 0
        for start in self.starts():
            opcode = self.opcode(start)
            if opcode == OP_SELECT and self.words[start + 4] != self.words[start + 5]:
                yield Place("select", start, previous)
            elif opcode == OP_BRANCH_CONDITIONAL and self.words[start + 2] != self.words[start + 3]:
                yield Place("branch", start, previous)
            elif opcode in CHANGED_OPERATORS:
                yield Place("operator", start, previous)
            previous = start

    def mutant(self, place: Place) -> bytes:
        words = self.words[:]
        if place.kind == "operator":
            words[place.start] += CHANGED_OPERATORS[self.opcode(place.start)] - self.opcode(place.start)
        else:
            first = place.start + (4 if place.kind == "select" else 2)
            words[first], words[first + 1] = words[first + 1], words[first]
        return words.tobytes()

    def probe(self, place: Place) -> bytes:
        words, start = self.words[:], place.start
        if place.kind == "branch":
            words[start + 1] = words[BOUND]
            words[BOUND] += 1
            at = place.previous if self.opcode(place.previous) in MERGES else start
            words[at:at] = array.array("I", [3 << 16 | OP_UNDEF, self.bool_type, words[start + 1]])
        else:
            end = start + (words[start] >> 16)
            words[start:end] = array.array("I", [3 << 16 | OP_UNDEF, words[start + 1], words[start + 2]])
        return words.tobytes()

    def describe(self, place: Place) -> str:
        subject = self.words[place.start + (1 if place.kind == "branch" else 2)]
        return f"{place.kind} {'on' if place.kind == 'branch' else 'at'} %{subject}"


@dataclass
class Tally:
    """Of one kind of check in one folder."""

    verdicts: Counter[int] = field(default_factory=Counter)
    seconds: list[float] = field(default_factory=list)
    shares: list[float] = field(default_factory=list)

    def percent(self, verdict: int) -> str:
        return f"{self.verdicts[verdict]} ({self.verdicts[verdict] / max(1, self.verdicts.total()):.1%})"


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def check(first: Path, second: Path, *tallies: Tally) -> tuple[int, str]:
    """The verdict, and the first line of the report."""
    before = child_seconds()
    done = subprocess.run(
        [SPRY, "check", first, second], capture_output=True, text=True, errors="replace", check=False
    )
    if done.returncode not in (SAME, DIFFERENT, UNKNOWN):
        sys.exit(f"spry check {first} ended with status {done.returncode}")
    blocks = [(int(ran), int(count)) for ran, count in re.findall(r"(\d+) of (\d+) blocks ran", done.stdout)]
    for tally in tallies:
        tally.verdicts[done.returncode] += 1
        tally.seconds.append(child_seconds() - before)
        tally.shares += [ran / count for ran, count in blocks if count]
    return done.returncode, (done.stdout + done.stderr).partition("\n")[0]


def run_spirv_opt(module: Path, output: Path) -> bool:
    if not output.exists() and shutil.which("spirv-opt"):
        output.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            ["spirv-opt", "-O", "--skip-validation", module, "-o", output], capture_output=True, check=False
        )
    return output.exists()


def choose_places(module: Module, count: int, seed: str) -> list[Place]:
    """The kinds take turns, so that the many operators do not crowd out the others."""
    generator = random.Random(seed)
    places = list(module.places())
    generator.shuffle(places)
    turns = {kind: generator.random() for kind in KINDS}
    ranked = []
    for place in places:
        turns[place.kind] += 1
        ranked.append((turns[place.kind], place))
    return [place for _, place in sorted(ranked, key=lambda pair: pair[0])[:count]]


def measure(folder: Path, options: argparse.Namespace, scratch: Path) -> dict[str, Tally]:
    tallies = {name: Tally() for name in ("Spry", "spirv-opt", "probes", "all mutants", *KINDS)}
    other = scratch / "other.spv"

    def note(path: Path, what: str, line: str) -> None:
        if options.list:
            print(f"{path}: {what}: {line}", flush=True)

    for path in sorted(folder.rglob("*.spv"))[options.skip :: options.every]:
        name = path.relative_to(folder)
        subprocess.run([SPRY, "opt", path, "-o", other], check=True)
        peer = (options.cache or scratch) / folder.name / name
        for label, output in [("Spry", other)] + [("spirv-opt", peer)] * run_spirv_opt(path, peer):
            verdict, line = check(path, output, tallies[label])
            if verdict != SAME:
                note(path, label, line)
        module = Module(path)
        for place in choose_places(module, options.mutants, f"{options.seed} {name}"):
            other.write_bytes(module.probe(place))
            if check(path, other, tallies["probes"])[0] != DIFFERENT:
                continue
            other.write_bytes(module.mutant(place))
            verdict, line = check(path, other, tallies["all mutants"], tallies[place.kind])
            if verdict != DIFFERENT:
                note(path, f"missed {module.describe(place)}", line)
    return tallies


def print_tables(results: dict[str, dict[str, Tally]]) -> None:
    print(
        "| Set | Output of | Modules | Accepted | Rejected | Cannot tell "
        "| Blocks run, mean | CPU s, median | Most |"
    )
    print("|---" * 9 + "|")
    for name, tallies in results.items():
        for label in ("Spry", "spirv-opt"):
            if (tally := tallies[label]).seconds:
                print(
                    f"| {name} | {label} | {len(tally.seconds)} | {tally.percent(SAME)} "
                    f"| {tally.verdicts[DIFFERENT]} "
                    f"| {tally.verdicts[UNKNOWN]} | {statistics.fmean(tally.shares or [0]):.1%} "
                    f"| {statistics.median(tally.seconds):.3f} | {max(tally.seconds):.2f} |"
                )
    print("\n| Set | Mutants made | That count | Caught | Selects | Branches | Operators |")
    print("|---" * 7 + "|")
    for name, tallies in results.items():
        kinds = " | ".join(
            f"{tallies[kind].verdicts[DIFFERENT]} of {len(tallies[kind].seconds)}" for kind in KINDS
        )
        counted = tallies["all mutants"]
        print(
            f"| {name} | {len(tallies['probes'].seconds)} | {len(counted.seconds)} "
            f"| {counted.percent(DIFFERENT)} | {kinds} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth module")
    parser.add_argument("--skip", type=int, default=0, metavar="N", help="after leaving out the first N")
    parser.add_argument("--mutants", type=int, default=3, metavar="N", help="for each module (default 3)")
    parser.add_argument("--seed", type=int, default=0, help="of the mutants")
    parser.add_argument("--cache", type=Path, metavar="FOLDER", help="keeps spirv-opt's output between runs")
    parser.add_argument(
        "--list", action="store_true", help="name each module not accepted and each mutant missed"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print_tables(
            {
                folder.resolve().name: measure(folder.resolve(), options, Path(scratch))
                for folder in options.folders
            }
        )


if __name__ == "__main__":
    main()
