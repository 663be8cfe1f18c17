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
    """A line on a failure that is not listed. One that the optimizer causes is never excused."""
    if verdict.after and not verdict.before:
        return f"{verdict.name}: right before -O, but after it: {verdict.after}"
    if verdict.before and not known_cause(verdict.name):
        return f"{verdict.name}: {verdict.before}"
    return None


def summarize(title: str, verdicts: list[Verdict]) -> bool:
    """Prints the shares that pass, and each case that does not. True if there is no surprise."""
    total = len(verdicts)
    before = sum(not verdict.before for verdict in verdicts)
    after = sum(not verdict.after for verdict in verdicts)
    print(f"{title}: {total} cases")
    print(f"  {before} pass before -O ({before / total:.1%}), and {after} after it ({after / total:.1%})")
    for verdict in verdicts:
        if line := surprise(verdict):
            print(f"  FAILED {line}")
        elif verdict.before:
            print(f"  known  {verdict.name}: {known_cause(verdict.name)}")
    return not any(map(surprise, verdicts))
