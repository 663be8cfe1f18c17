"""Holds verdicts against remaining.txt, the list of the cases that are known to fail."""

from fnmatch import fnmatchcase
from pathlib import Path

from conformance.common import Verdict


def known_cause(name: str) -> str | None:
    for line in Path(__file__).with_name("remaining.txt").read_text().splitlines():
        pattern, _, cause = line.partition(" | ")
        if cause and not line.startswith("#") and fnmatchcase(name, pattern.strip()):
            return cause
    return None


def surprise(verdict: Verdict) -> str | None:
    """A line on a failure that is not listed. None is excused where the interpreter passes."""
    failed = [way for way, failure in verdict.failures.items() if failure]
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
    for verdict in verdicts:
        if line := surprise(verdict):
            print(f"  FAILED {line}")
        elif any(verdict.failures.values()):
            print(f"  known  {verdict.name}: {known_cause(verdict.name)}")
    return not any(map(surprise, verdicts))
