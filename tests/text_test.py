"""Runs tests/text/ with lit. Arguments go to lit: `text_test.py --filter if-convert`."""

import re
import sys

from support import tools


def main() -> int:
    lit = tools.find("lit")
    if not lit or not all(map(tools.find, ("FileCheck", "not", "spirv-val"))):
        tools.note_skip("tests/text", "needs lit, FileCheck, not and spirv-val")
        return tools.SKIPPED
    python = [sys.executable] if lit.endswith(".py") else []
    done = tools.run(*python, lit, "--verbose", *sys.argv[1:], tools.ROOT / "tests" / "text")
    print(re.sub(r"(?m)^(PASS|UNSUPPORTED): .*\n", "", done.stdout), done.stderr)
    for name in re.findall(r"(?m)^UNSUPPORTED: spry :: (\S+)", done.stdout):
        tools.note_skip(name, "lacks what its REQUIRES line names")
    return done.returncode


if __name__ == "__main__":
    sys.exit(main())
