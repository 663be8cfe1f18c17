"""Runs piglit's OpenCL program tests, each of which states its arguments and results in a header."""

import functools
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from conformance.common import WAYS, Layout, Number, Tolerance, Verdict, attempt, cached, parse_number
from support import tools

FOLDER = Path(os.environ.get("SPRY_PIGLIT", tools.ROOT / ".tools" / "piglit"))
EXECUTE = FOLDER / "tests/cl/program/execute"
GENERATED = FOLDER / "generated_tests/cl"

SCALARS = {
    "char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I", "long": "q",
    "ulong": "Q", "half": "e", "float": "f", "double": "d",
}  # fmt: skip
ARGUMENT = re.compile(
    r"(\d+)\s+(buffer\s+)?([a-z]+)(\d*)(?:\[(\d+)\])?\s+(.*?)(?:\s+tolerance\s+(\S+)(\s+ulp)?)?"
)

# What an output holds before the run, so that one which is never written does not pass for zeros.
FILLER = b"\xa5"


class Case(NamedTuple):
    settings: dict[str, str]
    inputs: list[str]
    outputs: list[str]


class Argument(NamedTuple):
    position: int
    is_buffer: bool
    layout: Layout
    size: int
    numbers: list[Number] | None  # None for NULL
    tolerance: Tolerance


def parse_header(path: Path) -> list[Case]:
    """The [config] section, and then each [test], which inherits its settings."""
    text = path.read_text(errors="replace")
    if path.suffix == ".cl":
        text = text.partition("/*!")[2].partition("!*/")[0]
    sections: list[Case] = []
    for line in re.sub(r"\\[ \t]*\n", " ", re.sub(r"#.*", "", text)).splitlines():
        key, _, value = (part.strip() for part in line.partition(":"))
        if key in ("[config]", "[test]"):
            sections.append(Case(dict(sections[0].settings) if sections else {}, [], []))
        elif key in ("arg_in", "arg_out"):
            (sections[-1].inputs if key == "arg_in" else sections[-1].outputs).append(value)
        elif key:
            sections[-1].settings[key] = value
    return sections


def parse_argument(text: str) -> Argument:
    match = ARGUMENT.fullmatch(text)
    if not match:
        raise tools.ToolError(f"unknown argument: {text}")
    lanes = int(match[4] or 1)
    layout = Layout(SCALARS[match[3]], lanes, 4 if lanes == 3 else lanes)
    count = lanes * int(match[5] or 1)
    words = match[6].split()
    if words[0] == "repeat":
        words = (words[1:] * count)[:count]
    numbers = None if words == ["NULL"] else [parse_number(word) for word in words]
    tolerance = Tolerance(ulps=float(match[7])) if match[8] else Tolerance(absolute=float(match[7] or 0))
    return Argument(int(match[1]), bool(match[2]), layout, layout.offset(count), numbers, tolerance)


def range_options(settings: dict[str, str]) -> list[str]:
    dimensions = int(settings.get("dimensions", "1"))
    total, local, offset = (
        [int(word) for word in settings.get(key, default).split()[:dimensions]]
        for key, default in (("global_size", "1 1 1"), ("local_size", "1 1 1"), ("global_offset", "0 0 0"))
    )
    groups = [whole // part for whole, part in zip(total, local)] + [1] * (3 - dimensions)
    pairs = (("groups", groups), ("local", local), ("offset", offset))
    return [f"--{name}={','.join(map(str, numbers))}" for name, numbers in pairs]


def run_case(case: Case, module: Path, engine: Sequence[str]) -> str:
    """Returns what `spry run` printed; `engine` is options for it. Buffers are files beside the module."""
    inputs = {argument.position: argument for argument in map(parse_argument, case.inputs)}
    outputs = {argument.position: argument for argument in map(parse_argument, case.outputs)}
    options = ["--entry", case.settings["kernel_name"], *range_options(case.settings)]
    for position, argument in sorted((outputs | inputs).items()):
        file = module.with_name(f"{position}.bin")
        if argument.numbers is None:
            options += ["--arg", f"local:{argument.size}"]
            continue
        file.write_bytes(
            argument.layout.pack(argument.numbers) if position in inputs else FILLER * argument.size
        )
        options += [
            "--arg",
            f"buffer:{file.name}:{file.name}" if argument.is_buffer else f"bytes:{file.name}",
        ]
    done = tools.run("spry", "run", module.name, *engine, *options, cwd=module.parent)
    if done.returncode:
        raise tools.ToolError(tools.first_error(done))
    for position, argument in outputs.items():
        data = module.with_name(f"{position}.bin").read_bytes()
        argument.layout.expect(f"argument {position}", data, argument.numbers or [], argument.tolerance)
    return done.stdout + done.stderr


def compile_program(path: Path, settings: dict[str, str], level: str, module: Path) -> None:
    source = path.with_name(settings.get("program_source_file", path.name))
    standard = "CL2.0" if settings.get("clc_version_min") == "20" else "CL1.2"
    options = [f"-cl-std={standard}", level, *settings.get("build_options", "").split()]
    bitcode = module.with_suffix(".bc")
    tools.check(
        "clang-15",
        "-target",
        "spir64",
        *options,
        "-emit-llvm",
        "-c",
        "-x",
        "cl",
        source.name,
        "-o",
        bitcode,
        cwd=source.parent,
    )
    tools.check("llvm-spirv", bitcode, "-o", module)


def programs(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in (".cl", ".program_test"))


def judge(root: Path, level: str, ways: Sequence[str], path: Path) -> list[Verdict]:
    """Each case that uses no images, compiled with clang's `level`."""
    config, *cases = parse_header(path)
    if "need_image_support" in config.settings:
        return []
    build = functools.partial(compile_program, path, config.settings, level)
    verdicts = []
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder, "program.spv")
        failure = attempt(lambda: module.symlink_to(cached(level + path.read_text(errors="replace"), build)))
        for case in cases:
            name = f"{path.relative_to(root)}, {case.settings.get('name')}, {level}"
            runs = {way: functools.partial(run_case, case, module, WAYS[way]) for way in ways}
            verdicts.append(Verdict(name, {way: failure or attempt(run) for way, run in runs.items()}))
    return verdicts
