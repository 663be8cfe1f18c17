"""Judges the simulator and `spry dis` on all of piglit's tests/cl/program/execute/*.cl that llc compiles.

usage: PYTHONPATH=tests python3 -m evergreen

SPRY_PIGLIT names the folder that holds piglit's tests/ (default: .tools/piglit).
"""

import sys

from conformance import piglit
from evergreen import llvm, suite
from support import tools


def main() -> None:
    paths = sorted(piglit.EXECUTE.glob("*.cl"))
    if not paths or not llvm.LIBCLC.exists():
        sys.exit(f"needs {piglit.EXECUTE} and {llvm.LIBCLC}")
    outcomes = [outcome for outcome in tools.parallel_map(suite.judge, paths) if outcome]
    failures = {name: failure for outcome in outcomes for name, failure in outcome.failures.items()}
    if not failures:
        sys.exit("LLVM compiles none of the files")
    passes = sum(not failure for failure in failures.values())
    print(f"llc compiles {len(outcomes)} of {len(paths)} files, with {len(failures)} cases")
    print(f"  {passes} give the expected values ({passes / len(failures):.1%})")
    print(f"  {sum(outcome.listed for outcome in outcomes)} instructions are listed as llc lists them")
    for name, failure in failures.items():
        if failure and (cause := suite.known_cause(name)):
            print(f"  known  {name}: {cause}")
    surprises = [line for outcome in outcomes for line in suite.surprises(outcome)]
    for line in surprises:
        print(f"  FAILED {line}")
    sys.exit(bool(surprises))


if __name__ == "__main__":
    main()
