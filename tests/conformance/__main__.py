"""Runs both suites in full, and fails on any case that remaining.txt does not list.

usage: PYTHONPATH=tests python3 -m conformance [amber | piglit]

SPRY_PIGLIT names piglit's tests/cl/program/execute (default: .tools/piglit).
"""

import functools
import sys

from conformance import amber, piglit, report
from support import tools


def run_amber() -> bool:
    corpus = tools.CORPUS / "amber"
    if not corpus.is_dir():
        tools.note_skip("amber", "needs ../shared/corpus/amber")
        return True
    return report.summarize("amber", tools.parallel_map(functools.partial(amber.judge, corpus), amber.scripts(corpus)))


def run_piglit() -> bool:
    programs = piglit.programs(piglit.FOLDER)
    if not programs:
        sys.exit(f"{piglit.FOLDER} holds no tests; `make conformance` installs them")
    is_good = True
    for level in ("-O0", "-O2"):
        lists = tools.parallel_map(functools.partial(piglit.judge, piglit.FOLDER, level), programs)
        is_good &= report.summarize(f"piglit, clang {level}", [verdict for part in lists for verdict in part])
    return is_good


SUITES = {"amber": run_amber, "piglit": run_piglit}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= SUITES.keys():
        sys.exit(__doc__)
    outcomes = [SUITES[name]() for name in sys.argv[1:] or SUITES]
    sys.exit(0 if all(outcomes) else 1)
