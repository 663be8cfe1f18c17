"""Runs every linter, and fails if one complains.

usage: lint.py BUILD [FILE.c...]

BUILD is a folder configured with the `test` preset. Files, if given, limit clang-tidy to them.
"""

import json
import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support import tools

Command = list[tools.Argument]

PYTHON_FOLDERS = ("bench", "tests", "tools")

# The analyzer's default of 225,000 steps a function is too slow to run on every change.
ANALYZER_LIMIT = [
    f"--extra-arg={word}" for word in ("-Xclang", "-analyzer-config", "-Xclang", "max-nodes=4000")
]


def is_ours(path: Path) -> bool:
    return "generated" not in path.parts


def commands(build: Path, only: list[Path]) -> list[Command]:
    """The clang tools are named with their version, since others format and warn differently."""
    folders = ("bench", "compat", "examples", "include", "src", "tests")
    patterns = ("*.[ch]", "*.[ch]pp")
    c_files = [
        path
        for name in folders
        for pattern in patterns
        for path in (tools.ROOT / name).rglob(pattern)
        if is_ours(path)
    ]
    compiled = {Path(entry["file"]) for entry in json.loads((build / "compile_commands.json").read_text())}
    tidied = only or sorted(compiled.intersection(c_files))
    tidy: Command = ["clang-tidy-14", "--quiet", "-p", build, *ANALYZER_LIMIT]
    return [
        ["mypy"],
        ["npm", "--prefix", "npm", "run", "--silent", "lint"],
        ["ruff", "check", "--quiet", *PYTHON_FOLDERS],
        ["ruff", "format", "--quiet", "--diff", *PYTHON_FOLDERS],
        ["clang-format-14", "--dry-run", "--Werror", *sorted(c_files)],
        *([*tidy, path] for path in tidied),
    ]


def passes(command: Command) -> bool:
    done = tools.run(*command, cwd=tools.ROOT)
    if done.returncode:
        print(f"{command[0]} complains:\n{done.stdout}{done.stderr}", flush=True)
    return done.returncode == 0


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    os.environ["PATH"] = os.pathsep.join([f"{tools.JUDGES}-lint/bin", os.environ["PATH"]])
    build, *only = (Path(argument).resolve() for argument in sys.argv[1:])
    wanted = commands(build, only)
    missing = {command[0] for command in wanted if not tools.find(str(command[0]))}
    for name in sorted(map(str, missing)):
        tools.note_skip(name, "not installed")
    present = [command for command in wanted if command[0] not in missing]
    if not all(tools.parallel_map(passes, present)):
        return 1
    print("No complaints from", ", ".join(dict.fromkeys(str(command[0]) for command in present)))
    return 0


if __name__ == "__main__":
    sys.exit(main())
