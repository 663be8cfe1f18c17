"""Runs all of piglit's tests/cl/program/execute/*.cl that llc compiles on the simulator.

usage: PYTHONPATH=tests python3 -m evergreen [llc] [spry]

`llc` judges the simulator and `spry dis` by llc's objects. `spry` judges Spry's own code, with fold-consts
on and off. The default is both.
SPRY_PIGLIT names the folder that holds piglit's tests/ (default: .tools/piglit).
"""

import sys
from pathlib import Path

from conformance import piglit
from evergreen import llvm, suite
from support import tools


def print_passes(failures: dict[str, str | None]) -> None:
    passes = sum(not failure for failure in failures.values())
    print(f"  {passes} of {len(failures)} cases give the expected values ({passes / len(failures):.1%})")


def judge_llc(paths: list[Path]) -> list[str]:
    outcomes = [outcome for outcome in tools.parallel_map(suite.judge, paths) if outcome]
    failures = {name: failure for outcome in outcomes for name, failure in outcome.failures.items()}
    print("llc's code")
    print_passes(failures)
    print(f"  {sum(outcome.listed for outcome in outcomes)} instructions are listed as llc lists them")
    for name, failure in failures.items():
        if failure and (cause := suite.known_cause(name)):
            print(f"  known  {name}: {cause}")
    return [line for outcome in outcomes for line in suite.surprises(outcome)]


def judge_spry(paths: list[Path]) -> list[str]:
    failures = {
        name: failure
        for part in tools.parallel_map(suite.judge_spry, paths)
        for name, failure in part.items()
    }
    print("Spry's code")
    print_passes(failures)
    return suite.unlisted(failures)


def main() -> None:
    judges = {"llc": judge_llc, "spry": judge_spry}
    if set(sys.argv[1:]) - judges.keys():
        sys.exit(__doc__)
    everything = sorted(piglit.EXECUTE.glob("*.cl"))
    if not everything or not llvm.LIBCLC.exists():
        sys.exit(f"needs {piglit.EXECUTE} and {llvm.LIBCLC}")
    paths = suite.compiled_by_llc(everything)
    if not paths:
        sys.exit("LLVM compiles none of the files")
    print(f"llc compiles {len(paths)} of {len(everything)} files")
    surprises = [line for name in sys.argv[1:] or judges for line in judges[name](paths)]
    for line in surprises:
        print(f"FAILED {line}")
    sys.exit(bool(surprises))


if __name__ == "__main__":
    main()
