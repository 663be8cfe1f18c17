"""Runs piglit's OpenCL tests on the simulator, from llc or Spry, and holds failures against remaining.txt."""

import functools
import tempfile
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from conformance import piglit
from conformance.common import attempt
from evergreen import listing, llvm
from support import tools

WAYS = ((), ("--disable=fold-consts",))


class Outcome(NamedTuple):
    failures: dict[str, str | None]  # by the case's name; None if it passes
    listed: int  # instructions that `spry dis` and llc list alike
    listing_failure: str | None


def case_name(path: Path, number: int, case: piglit.Case) -> str:
    return f"{path.name}, {number}, {case.settings.get('name')}"


def run_case(case: piglit.Case, program: Path, way: Sequence[str] = ()) -> str:
    """Takes an object, or a module and the options to compile it with. Returns what was printed."""
    inputs = {argument.position: argument for argument in map(piglit.parse_argument, case.inputs)}
    outputs = {argument.position: argument for argument in map(piglit.parse_argument, case.outputs)}
    options = ["--entry", case.settings["kernel_name"], *piglit.range_options(case.settings)]
    with tempfile.TemporaryDirectory() as folder:
        for position, argument in sorted((outputs | inputs).items()):
            name = str(position)
            if argument.numbers is None:
                options += ["--arg", f"local:{argument.size}"]
                continue
            unwritten = piglit.FILLER * argument.size
            Path(folder, name).write_bytes(
                argument.layout.pack(argument.numbers) if position in inputs else unwritten
            )
            options += ["--arg", f"buffer:{name}:{name}" if argument.is_buffer else f"bytes:{name}"]
        printed = tools.check("spry", "run", program, "--engine=r600", *way, *options, cwd=Path(folder))
        for position, argument in outputs.items():
            data = Path(folder, str(position)).read_bytes()
            argument.layout.expect(f"argument {position}", data, argument.numbers or [], argument.tolerance)
    return printed


def build_options(config: piglit.Case) -> list[str]:
    standard = ["-cl-std=CL2.0"] if config.settings.get("clc_version_min") == "20" else []
    return standard + config.settings.get("build_options", "").split()


def compile_test(path: Path, config: piglit.Case) -> llvm.Compiled:
    return llvm.compile_file(path, build_options(config))


def judge_spry(path: Path, ways: Sequence[Sequence[str]] = WAYS) -> dict[str, str | None]:
    """The failure of each case, if any, in the first of the ways of compiling it that has one."""
    config, *cases = piglit.parse_header(path)

    def run(case: piglit.Case) -> None:
        for way in ways:
            run_case(case, llvm.compile_to_spirv(path, build_options(config)), way)

    return {
        case_name(path, number, case): attempt(functools.partial(run, case))
        for number, case in enumerate(cases, 1)
    }


def judge(path: Path) -> Outcome | None:
    """None if LLVM cannot compile the file."""
    config, *cases = piglit.parse_header(path)
    try:
        compiled = compile_test(path, config)
    except tools.ToolError:
        return None
    failures = {
        case_name(path, number, case): attempt(functools.partial(run_case, case, compiled.object))
        for number, case in enumerate(cases, 1)
    }
    try:
        return Outcome(failures, listing.compare(compiled), None)
    except tools.ToolError as error:
        return Outcome(failures, 0, f"{path.name}: {error}")


def known_cause(name: str) -> str | None:
    for line in Path(__file__).with_name("remaining.txt").read_text().splitlines():
        pattern, _, cause = line.partition(" | ")
        if cause and not line.startswith("#") and fnmatchcase(name, pattern):
            return cause
    return None


def surprises(outcome: Outcome) -> list[str]:
    """A line for each failure that is not listed, and for each listed case that passes."""
    lines = [outcome.listing_failure] if outcome.listing_failure else []
    for name, failure in outcome.failures.items():
        if bool(failure) != bool(known_cause(name)):
            lines.append(f"{name}: {failure or 'passes, and yet is in remaining.txt'}")
    return lines


def unlisted(failures: dict[str, str | None]) -> list[str]:
    """A line for each failure that llc's code does not share."""
    return [f"{name}: {failure}" for name, failure in failures.items() if failure and not known_cause(name)]


def compiled_by_llc(paths: Sequence[Path]) -> list[Path]:
    def compiles(path: Path) -> bool:
        try:
            compile_test(path, piglit.parse_header(path)[0])
        except tools.ToolError:
            return False
        return True

    return [path for path, works in zip(paths, tools.parallel_map(compiles, paths), strict=True) if works]
