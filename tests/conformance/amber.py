"""Runs the compute subset of AmberScript, and of the older VkScript."""

import math
import re
import struct
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from conformance.common import WAYS, Layout, Number, Tolerance, Verdict, attempt, cached, encode, parse_number
from support import tools

SCALARS = {
    "int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I", "int64": "q",
    "uint64": "Q", "float16": "e", "float": "f", "double": "d", "int": "i", "uint": "I",
}  # fmt: skip
VECTOR_PREFIXES = {"": "float", "i": "int", "u": "uint", "d": "double"}
DEFAULT_SHARE = 1e-8  # by which Amber lets floats differ


def parse_type(name: str, std140: bool = False) -> tuple[Layout, int]:
    """The layout of a type, and the number of scalars in one value of it."""
    columns, rows, scalar = 1, 1, name.removesuffix("_t")
    if match := re.fullmatch(r"(?:mat(\d)x|vec)(\d)<(\w+)>", name):
        columns, rows, scalar = int(match[1] or 1), int(match[2]), match[3]
    elif match := re.fullmatch(r"([iud]?)vec(\d)", name):
        rows, scalar = int(match[2]), VECTOR_PREFIXES[match[1]]
    if scalar not in SCALARS:
        raise tools.ToolError(f"unknown type {name}")
    return Layout(SCALARS[scalar], rows, 4 if rows == 3 or std140 else rows), columns * rows


def numbers_in(words: list[str]) -> list[Number]:
    return [parse_number(word) for word in words]


def truncate_to_half(number: Number) -> Number:
    """Amber drops the bits of an input that a float16 has no room for, and does not round."""
    if not math.isfinite(number) or not number:
        return number
    fraction, exponent = math.frexp(struct.unpack("f", encode("f", number))[0])
    return math.ldexp(math.trunc(fraction * 2**11), exponent - 11)


def after(words: list[str], keyword: str, default: str = "0") -> str:
    return words[words.index(keyword) + 1] if keyword in words else default


class Binding(NamedTuple):
    buffer: str
    place: str  # as `spry run` spells it, or "push"
    offset: int = 0
    is_uniform: bool = False


class Script:
    """One run of a script. `engine` is `spry run` with options, or a command like it."""

    def __init__(self, path: Path, folder: Path, engine: Sequence[str]) -> None:
        self.path, self.folder, self.engine = path, folder, engine
        self.buffers: dict[str, bytearray] = {}
        self.layouts: dict[str, Layout] = {}
        self.checks = 0

    def compile(self, name: str, language: str, environment: str, text: str) -> Path:
        source = self.folder / f"{name}{'.comp' if language == 'GLSL' else '.spvasm'}"
        source.write_text(text)
        return cached(
            language + environment + text, lambda made: tools.build_module(source, made, environment)
        )

    def dispatch(self, module: Path, groups: list[str], bindings: list[Binding], *options: str) -> None:
        arguments = ["--groups", ",".join(groups), *options]
        files = [
            self.folder / f"{list(self.buffers).index(each.buffer)}+{each.offset}.bin" for each in bindings
        ]
        for file, binding in zip(files, bindings):
            file.write_bytes(self.buffers[binding.buffer][binding.offset :])
            if binding.place == "push":
                arguments += ["--push", file.name]
            elif binding.is_uniform:
                arguments += ["--uniform", f"{binding.place}={file.name}"]
            else:
                arguments += ["--buffer", f"{binding.place}={file.name}:{file.name}"]
        program, *options_of_engine = self.engine
        tools.check(program, *options_of_engine, module, *arguments, cwd=self.folder)
        for file, binding in zip(files, bindings):
            self.buffers[binding.buffer][binding.offset :] = file.read_bytes()

    def expect(self, name: str, layout: Layout, offset: int, words: list[str], tolerance: float = 0) -> None:
        layout.expect(
            f"{name} from byte {offset}",
            bytes(self.buffers[name][offset:]),
            numbers_in(words),
            Tolerance(tolerance, DEFAULT_SHARE),
        )
        self.checks += 1

    def run(self) -> None:
        text = self.path.read_text()
        if text.startswith("#!amber"):
            self.run_amber(iter(text.splitlines()))
        else:
            self.run_vkscript(text)
        if not self.checks:
            raise tools.ToolError("the script expects nothing")

    # ---- AmberScript ----

    def define_buffer(self, words: list[str], lines: Iterator[str]) -> None:
        layout, scalars = parse_type(after(words, "DATA_TYPE"), "STD140" in words)
        count = int(after(words, "SIZE")) * scalars
        if "DATA" in words:
            while "END" not in words:
                words += next(lines).partition("#")[0].split()
            numbers = numbers_in(words[words.index("DATA") + 1 : -1])
        elif "FILL" in words:
            numbers = [parse_number(after(words, "FILL"))] * count
        elif "SERIES_FROM" in words:
            first, step = numbers_in([after(words, "SERIES_FROM"), after(words, "INC_BY")])
            numbers = [first + index * step for index in range(count)]
        elif (file := self.path.with_name(after(words, "TEXT"))).exists():
            numbers = numbers_in(file.read_text().split())
        else:
            raise tools.ToolError(f"{file.name} is missing")
        self.layouts[words[1]] = layout
        self.buffers[words[1]] = layout.pack(
            list(map(truncate_to_half, numbers)) if layout.code == "e" else numbers
        )

    def check_expectation(self, words: list[str]) -> None:
        name = words[1]
        if words[2] == "EQ_BUFFER":
            if self.buffers[name] != self.buffers[words[3]]:
                raise tools.ToolError(f"{name} differs from {words[3]}")
            self.checks += 1
        else:
            values = words[words.index("EQ") + 1 :]
            self.expect(
                name, self.layouts[name], int(after(words, "IDX")), values, float(after(words, "TOLERANCE"))
            )

    def run_amber(self, lines: Iterator[str]) -> None:
        modules: dict[str, Path] = {}
        attached: dict[str, Path] = {}
        bindings: dict[str, list[Binding]] = {}
        pipeline = ""
        for line in lines:
            match words := line.partition("#")[0].split():
                case ["SHADER", "compute", name, language, *_]:
                    text = "".join(f"{row}\n" for row in iter(lines.__next__, "END"))
                    modules[name] = self.compile(name, language, after(words, "TARGET_ENV", "spv1.0"), text)
                case ["BUFFER", *_]:
                    self.define_buffer(words, lines)
                case ["PIPELINE", "compute", pipeline]:
                    bindings[pipeline] = []
                case ["ATTACH", name]:
                    attached[pipeline] = modules[name]
                case ["BIND", "BUFFER", name, "AS", "push_constant"]:
                    bindings[pipeline].append(Binding(name, "push"))
                case ["BIND", "BUFFER" | "BUFFER_ARRAY", *_]:
                    place = f"{after(words, 'DESCRIPTOR_SET')}:{after(words, 'BINDING')}"
                    for element, name in enumerate(words[2 : words.index("AS")]):
                        bindings[pipeline].append(
                            Binding(
                                name,
                                f"{place}.{element}",
                                int(after(words, "OFFSET")),
                                "uniform" in after(words, "AS"),
                            )
                        )
                case ["RUN", name, *groups]:
                    self.dispatch(attached[name], groups, bindings[name])
                case ["EXPECT", *_]:
                    self.check_expectation(words)
                case [] | ["END"] | ["SUBGROUP" | "FULLY_POPULATED", _]:
                    pass
                case ["DEVICE_FEATURE" | "DEVICE_EXTENSION" | "DEVICE_PROPERTY", _]:
                    pass
                case _:
                    raise tools.ToolError(f"unknown command: {line}")

    # ---- VkScript ----

    def write(self, place: str, offset: int, data: bytearray) -> None:
        buffer = self.buffers.setdefault(place, bytearray())
        buffer.extend(bytes(max(0, offset + len(data) - len(buffer))))
        buffer[offset : offset + len(data)] = data

    def run_vkscript(self, text: str) -> None:
        parts = re.split(r"^\[(.*)\]\s*$", text, flags=re.MULTILINE)
        sections = dict(zip(parts[1::2], parts[2::2]))
        environment = "spv1.4" if "VK_KHR_spirv_1_4" in sections.get("require", "") else "spv1.0"
        module = self.compile("shader", "SPIRV-ASM", environment, sections["compute shader spirv"])
        entry = "main"
        uniforms = set()
        for line in sections["test"].replace("\\\n", " ").splitlines():
            match line.partition("#")[0].split():
                case ["ssbo", place, size]:
                    # It counts values of the type that the script first gives the buffer, else bytes.
                    use = re.search(rf"ssbo +(?:{place} +subdata +(\w+)|(\w+) +{place} )", sections["test"])
                    layout, scalars = parse_type(use[1] or use[2] if use else "int8")
                    self.write(place, layout.offset(int(size) * scalars), bytearray())
                case ["ssbo", place, "subdata", name, offset, *values]:
                    self.write(place, int(offset), parse_type(name)[0].pack(numbers_in(values)))
                case ["uniform", "ubo", place, name, offset, *values]:
                    uniforms.add(place)
                    self.write(place, int(offset), parse_type(name)[0].pack(numbers_in(values)))
                case ["compute", "entrypoint", entry]:
                    pass
                case ["compute", *groups]:
                    self.dispatch(
                        module,
                        groups,
                        [Binding(place, place, 0, place in uniforms) for place in self.buffers],
                        "--entry",
                        entry,
                    )
                case ["probe", "ssbo", name, place, offset, "==", *values]:
                    self.expect(place, parse_type(name)[0], int(offset), values)
                case []:
                    pass
                case _:
                    raise tools.ToolError(f"unknown command: {line}")


def scripts(corpus: Path) -> list[Path]:
    return sorted(corpus.rglob("*.amber"))


def judge(corpus: Path, path: Path, ways: Sequence[str] = ("interp", "interp-O")) -> Verdict:
    with tempfile.TemporaryDirectory() as folder:
        failures = {way: attempt(Script(path, Path(folder), ("spry", "run", *WAYS[way])).run) for way in ways}
    return Verdict(str(path.relative_to(corpus)), failures)
