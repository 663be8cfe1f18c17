#!/usr/bin/env python3
"""Compares what spry-opt and spirv-opt leave of each module's interface, flag by flag.

A module counts for a flag if spirv-opt takes it and writes a valid result. The columns say for how many
the two results have the same bytes after the header; the same capabilities, extensions, entry points,
modes, variables, types, decorations and spec constants; where Spry's has only more of those; and any
other difference.
"""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import interface, modules, tools

FLAG_SETS = [
    "-O",
    "-O --preserve-bindings",
    "-O --preserve-interface",
    "-O --preserve-spec-constants",
    "--legalize-hlsl",
    "--strip-debug",
    "--strip-nonsemantic",
    "--strip-reflect",
    "--compact-ids",
    "--canonicalize-ids",
    "--max-id-bound=5000000 --compact-ids",
    "--trim-capabilities",
    "--spread-volatile-semantics",
    "--descriptor-scalar-replacement",
    "--eliminate-dead-members",
    "--eliminate-dead-input-components",
    "--remove-unused-interface-variables",
    "--set-spec-const-default-value=0:1",
    "--freeze-spec-const",
    "--freeze-spec-const --fold-spec-const-op-composite",
    "--unify-const",
    "--amd-ext-to-khr",
    "--upgrade-memory-model",
    "--replace-desc-array-access-using-var-index",
    "--split-combined-image-sampler --resolve-binding-conflicts",
    "--graphics-robust-access",
    "--convert-relaxed-to-half",
    "--relax-float-ops --convert-relaxed-to-half",
]
OUTCOMES = ["same bytes", "same interface", "keeps more", "differs", "fails", "invalid"]


def run(program: str | Path, module: Path, flags: str) -> subprocess.CompletedProcess[bytes]:
    command: list[str | Path] = [program, *flags.split(), "--skip-validation", module, "-o", "-"]
    return subprocess.run(command, capture_output=True, timeout=tools.TIMEOUT, check=False)


@cache
def complaint(binary: bytes) -> str:
    command = ["spirv-val", "--scalar-block-layout", "-"]
    return subprocess.run(command, input=binary, capture_output=True, check=False).stderr.decode(
        errors="replace"
    )


def compare(module: Path, flags: str) -> tuple[str, str]:
    """One of OUTCOMES and its details, or "" if the module does not count."""
    theirs = run("spirv-opt", module, flags)
    if theirs.returncode:
        return "", ""
    ours = run(tools.SPRY.with_name("spry-opt"), module, flags)
    if ours.stdout[20:] == theirs.stdout[20:]:
        return "same bytes", ""
    problem = ours.stderr.decode(errors="replace") if ours.returncode else complaint(ours.stdout)
    if not problem and interface.describe(ours.stdout) == interface.describe(theirs.stdout):
        return "same interface", ""
    if complaint(theirs.stdout):
        return "", ""
    if problem:
        return "fails" if ours.returncode else "invalid", problem.splitlines()[0]
    left, right = interface.describe(ours.stdout), interface.describe(theirs.stdout)
    details = [f"+ {line}" for line in sorted(left - right)] + [f"- {line}" for line in sorted(right - left)]
    return "keeps more" if left > right else "differs", "\n    ".join(details)


def gather(folder: Path, into: Path) -> list[Path]:
    """A folder's modules, and those shaders of its Amber scripts that the judges can build."""
    paths = modules.gather(folder, into)
    for source, environment in modules.extract_amber_shaders(folder, into):
        with suppress(tools.ToolError):
            paths.append(tools.build_module(source, source.with_suffix(".spv"), environment))
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--flags", action="append", help="compare these, as in --flags='-Os --strip-debug'")
    parser.add_argument("--every", type=int, default=1, help="take one module in so many")
    parser.add_argument("--details", action="store_true", help="say how each module differs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        paths = [
            path
            for index, folder in enumerate(arguments.folders)
            for path in gather(folder, Path(name, str(index)))
        ][:: arguments.every]
        print(f"{len(paths)} modules")
        print(f"{'flags':52}", *(f"{outcome:>14}" for outcome in OUTCOMES))
        for flags in arguments.flags or FLAG_SETS:
            results = [compare(path, flags) for path in paths]
            counts = Counter(outcome for outcome, _ in results)
            print(f"{flags:52}", *(f"{counts[outcome]:14}" for outcome in OUTCOMES), flush=True)
            for path, (outcome, details) in zip(paths, results, strict=True):
                if details and arguments.details:
                    print(f"  {path.relative_to(name)} {outcome}:\n    {details}")


if __name__ == "__main__":
    main()
