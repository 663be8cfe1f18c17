"""Runs the suites in full, and fails on any case that remaining.txt does not list.

usage: PYTHONPATH=tests python3 -m conformance [amber] [piglit] [builtins]

SPRY_PIGLIT names the folder that holds piglit's tests/ and generated_tests/ (default: .tools/piglit).
"""

import functools
import sys
from collections.abc import Callable
from pathlib import Path

from conformance import amber, piglit, report
from support import tools


def run_amber() -> bool:
    corpus = tools.CORPUS / "amber"
    if not corpus.is_dir():
        tools.note_skip("amber", "needs ../shared/corpus/amber")
        return True
    return report.summarize(
        "amber", tools.parallel_map(functools.partial(amber.judge, corpus), amber.scripts(corpus))
    )


def run_piglit(title: str, folder: Path, *levels: str) -> bool:
    programs = piglit.programs(folder)
    if not programs:
        sys.exit(f"{folder} holds no tests; `make conformance` installs them")
    is_good = True
    for level in levels:
        lists = tools.parallel_map(functools.partial(piglit.judge, folder, level), programs)
        is_good &= report.summarize(
            f"{title}, clang {level}", [verdict for part in lists for verdict in part]
        )
    return is_good


SUITES: dict[str, Callable[[], bool]] = {
    "amber": run_amber,
    "piglit": lambda: run_piglit("piglit", piglit.EXECUTE, "-O0", "-O2"),
    "builtins": lambda: run_piglit("piglit's generated tests", piglit.GENERATED, "-O0"),
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= SUITES.keys():
        sys.exit(__doc__)
    outcomes = [SUITES[name]() for name in sys.argv[1:] or SUITES]
    sys.exit(0 if all(outcomes) else 1)
