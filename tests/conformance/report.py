"""Holds verdicts against remaining.txt, the list of the cases that are known to fail."""

import re
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

from conformance.common import SIMULATED, Verdict

# What docs/evergreen.md says that the chip or its compiler lacks.
REFUSAL = re.compile(
    r"r600 does not support [^\n]*|r600 must know which memory each pointer is into"
    r"|r600 cannot keep [^\n]* in memory|more than the \d+ registers|bytes of shared memory, and \w+ has"
)


def known_cause(name: str) -> str | None:
    for line in Path(__file__).with_name("remaining.txt").read_text().splitlines():
        pattern, _, cause = line.partition(" | ")
        if cause and not line.startswith("#") and fnmatchcase(name, pattern.strip()):
            return cause
    return None


def refusal(verdict: Verdict) -> str | None:
    """What the simulated target has refused by name, which is no failure."""
    found = REFUSAL.search(verdict.failures.get(SIMULATED) or "")
    return found[0] if found else None


def failed_ways(verdict: Verdict) -> list[str]:
    excused = SIMULATED if refusal(verdict) else None
    return [way for way, failure in verdict.failures.items() if failure and way != excused]


def surprise(verdict: Verdict) -> str | None:
    """A line on a failure that is not listed. None is excused where the interpreter passes."""
    failed = failed_ways(verdict)
    interpreter_passes = "interp" in verdict.failures and "interp" not in failed
    if not failed or (known_cause(verdict.name) and not interpreter_passes):
        return None
    return f"{verdict.name}: {', '.join(failed)}: {verdict.failures[failed[0]]}"


def summarize(title: str, verdicts: list[Verdict]) -> bool:
    """Prints the shares that pass, and each case that does not. True if there is no surprise."""
    print(f"{title}: {len(verdicts)} cases")
    for way in verdicts[0].failures if verdicts else ():
        passed = sum(not verdict.failures[way] for verdict in verdicts)
        print(f"  {way:10}{passed:6} pass ({passed / len(verdicts):.1%})")
    for cause, count in Counter(filter(None, map(refusal, verdicts))).most_common():
        print(f"  {SIMULATED:10}{count:6} refused: {cause}")
    for verdict in verdicts:
        if line := surprise(verdict):
            print(f"  FAILED {line}")
        elif failed_ways(verdict):
            print(f"  known  {verdict.name}: {known_cause(verdict.name)}")
    return not any(map(surprise, verdicts))
