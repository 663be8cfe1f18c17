"""Runs tests that others wrote, and fails on any case that remaining.txt does not list.

SPRY_PIGLIT names the folder that holds piglit's tests/ and generated_tests/ (default: .tools/piglit).
SPRY_CONFORMANCE_CACHE names the one that keeps compiled modules (default: beside the command).
"""

import argparse
import functools
import sys
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from conformance import amber, piglit, report
from conformance.common import SIMULATED, WAYS
from support import tools


class Choice(NamedTuple):
    pattern: str
    ways: list[str]

    def among(self, root: Path, paths: list[Path]) -> list[Path]:
        return [path for path in paths if fnmatchcase(str(path.relative_to(root)), f"*{self.pattern}*")]


def run_amber(choice: Choice) -> bool:
    corpus = tools.CORPUS / "amber"
    if not corpus.is_dir():
        tools.note_skip("amber", "needs ../shared/corpus/amber")
        return True
    judge = functools.partial(amber.judge, corpus, ways=choice.ways)
    return report.summarize("amber", tools.parallel_map(judge, choice.among(corpus, amber.scripts(corpus))))


def run_piglit(title: str, folder: Path, levels: list[str], choice: Choice) -> bool:
    programs = piglit.programs(folder)
    if not programs:
        sys.exit(f"{folder} holds no tests; `make conformance` installs them")
    ways = [way for way in choice.ways if way != SIMULATED]
    is_good = True
    for level in levels if ways else ():
        judge = functools.partial(piglit.judge, folder, level, ways)
        lists = tools.parallel_map(judge, choice.among(folder, programs))
        is_good &= report.summarize(
            f"{title}, clang {level}", [verdict for part in lists for verdict in part]
        )
    return is_good


SUITES: dict[str, Callable[[Choice], bool]] = {
    "amber": run_amber,
    "piglit": functools.partial(run_piglit, "piglit", piglit.EXECUTE, ["-O0", "-O2"]),
    "builtins": functools.partial(run_piglit, "piglit's generated tests", piglit.GENERATED, ["-O0"]),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="PYTHONPATH=tests python3 -m conformance", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"some of {', '.join(SUITES)} (default: all)")
    parser.add_argument("--only", default="", metavar="PATTERN", help="files whose path holds this pattern")
    parser.add_argument("--ways", default=",".join(WAYS), help="how to run each case (default: %(default)s)")
    options = parser.parse_args()
    choice = Choice(options.only, options.ways.split(","))
    if unknown := (set(options.suites) - SUITES.keys()) | (set(choice.ways) - WAYS.keys()):
        parser.error(f"unknown: {', '.join(sorted(unknown))}")
    outcomes = [SUITES[name](choice) for name in options.suites or SUITES]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
