"""Finds modules that a later tool takes before optimizing and refuses after it.

A judge takes modules and gives a complaint about each, or "" for none. The optimized module is judged
first, and the original only where there is a complaint, so a run costs about one translation a module.
"""

import array
import functools
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from support import modules, tools
from support.cache import Cache

BATCH = 64  # modules for one process, which spends most of a short life on its built-ins or its device

OP_ENTRY_POINT = 15
STAGES = dict(enumerate(("vert", "tesc", "tese", "geom", "frag", "comp")))
STAGES |= dict(enumerate(("rgen", "rint", "rahit", "rchit", "rmiss", "rcall"), start=5313))
STAGES |= {5267: "task", 5268: "mesh", 5364: "task", 5365: "mesh"}

Complaints = Callable[[Sequence[Path]], list[str]]


def one_by_one(complain: Callable[[Path], str]) -> Complaints:
    return lambda batch: [complain(module) for module in batch]


def stage_of(module: Path) -> str | None:
    """That of the first entry point, which is the one that SPIRV-Cross translates."""
    words = array.array("I", module.read_bytes())
    index = 5
    while index + 1 < len(words) and words[index] & 0xFFFF != OP_ENTRY_POINT:
        index += max(1, words[index] >> 16)
    return STAGES.get(words[index + 1]) if index + 1 < len(words) else None


# ---- The specification's rules ----


def breaks_vulkan_rules(module: Path) -> str:
    return tools.validation_error(module, modules.first_vulkan_for(module)) or ""


def breaks_universal_rules(module: Path) -> str:
    return tools.validation_error(module) or ""


def uses_handle_in_other_block(module: Path) -> str:
    """Section 2.16.1 of SPIR-V, of which spirv-val checks only the part about OpSampledImage."""
    done = tools.run("spirv-dis", "--raw-id", "--no-indent", "--no-header", module)
    if done.returncode:
        return tools.first_error(done)
    types = set(re.findall(r"(?m)^(%\d+) = OpType(?:Image|Sampler|SampledImage)\b", done.stdout))
    remarks = set(re.findall(r'(?m)^(%\d+) = OpExtInstImport "NonSemantic\.', done.stdout))
    lines = re.findall(r"(?m)^(?:(%\d+) = )?(Op\w+)(.*)", done.stdout) if types else []
    homes: dict[str, str] = {}
    block = ""
    for result, opcode, rest in lines:
        operands = rest.split()
        if opcode == "OpLabel":
            block = result
        if opcode == "OpExtInst" and operands[1] in remarks:
            continue
        if stray := next((each for each in operands if homes.get(each, block) != block), None):
            return f"{opcode} in block {block} uses {stray} of block {homes[stray]}"
        if opcode in ("OpLoad", "OpSampledImage", "OpCopyObject") and operands[0] in types:
            homes[result] = block
    return ""


# ---- SPIRV-Cross, and back through glslang ----


class Language(NamedTuple):
    options: dict[str, str]  # of SPIRV-Cross, for each stage that the language has
    compiler: str


GLSL = Language(
    dict.fromkeys(STAGES.values(), "--vulkan-semantics --version 460 --no-es"),
    "glslc -c --target-env=vulkan1.3 -fauto-bind-uniforms -fauto-map-locations",
)
ESSL = Language(
    {"vert": "--es --version 300", "frag": "--es --version 300", "comp": "--es --version 310"}, "glslang"
)
HLSL = Language(
    dict.fromkeys(("vert", "frag", "comp"), "--hlsl --shader-model 62"),
    "glslc -c --target-env=vulkan1.1 -x hlsl -fauto-bind-uniforms -fauto-map-locations",
)


def translate(module: Path, language: Language) -> str:
    if (stage := stage_of(module)) not in language.options:
        raise tools.ToolError("the language has no such stage")
    return tools.check("spirv-cross", *language.options[stage].split(), module)


def compile_sources(language: Language, names: Sequence[str], folder: Path) -> dict[str, str]:
    """The complaints, by name. Halves a batch that fails, until it is plain which files are at fault."""
    done = tools.run(*language.compiler.split(), *names, cwd=folder) if names else None
    if not done or not done.returncode:
        return {}
    if len(names) == 1:
        return {names[0]: tools.first_error(done)}
    if done.returncode > 0:
        # glslang prints a file's name ahead of its errors, and glslc at the start of each.
        pattern = r"(?m)^(\d+\.\w+)(?:\n(?:WARNING.*\n)*ERROR: |(?::\d+)?: error: )(.*)"
        if named := dict(reversed(re.findall(pattern, done.stdout + done.stderr))):
            return {name: f"glslang: {error}" for name, error in named.items()}
    halves = names[: len(names) // 2], names[len(names) // 2 :]
    return compile_sources(language, halves[0], folder) | compile_sources(language, halves[1], folder)


def round_trip(language: Language, batch: Sequence[Path]) -> list[str]:
    names = [f"{index}.{stage_of(module)}" for index, module in enumerate(batch)]
    complaints: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, module in zip(names, batch):
            try:
                Path(folder, name).write_text(translate(module, language))
            except tools.ToolError as error:
                complaints[name] = str(error)
        complaints |= compile_sources(
            language, [name for name in names if name not in complaints], Path(folder)
        )
    return [complaints.get(name, "") for name in names]


NEEDS_NEIGHBOURS = re.compile(
    r"(?:dFd[xy]|fwidth)(?:Fine|Coarse)?|subgroup[A-Z]\w*"
    r"|(?:texture|sparseTexture)(?:Proj)?(?:Offset)?(?:Clamp)?(?:ARB)?|textureQueryL(?:od|OD)"
)


def conditional_calls(source: str) -> Iterator[str]:
    """The calls that need other invocations, and that `?:`, `&&` or `||` may skip."""
    may_skip = [False]  # for each open bracket
    for token in re.findall(r"\w+(?=\()|&&|\|\||[][(),;?{}]", source):
        if token in "([":
            may_skip.append(False)
        elif token in ")]":
            may_skip.pop()
        elif token in ("?", "&&", "||", ",", ";", "{", "}"):
            may_skip[-1] = token in ("?", "&&", "||")
        elif any(may_skip) and NEEDS_NEIGHBOURS.fullmatch(token):
            yield token


def skips_convergent_call(module: Path) -> str:
    try:
        call = next(conditional_calls(translate(module, GLSL)), None)
    except tools.ToolError as error:
        return str(error)
    return f"SPIRV-Cross puts {call}() inside ?:, && or ||" if call else ""


# ---- naga ----


NAGA_DRAWING = re.compile(r"^.*wgpuDeviceCreateShaderModule|┌.*│")


def ask_naga(batch: Sequence[Path]) -> list[str]:
    """A panic of naga's ends the process, and is a complaint about the module that it had reached."""
    complaints: list[str] = []
    while len(complaints) < len(batch):
        done = tools.run("ask-naga", *batch[len(complaints) :])
        if done.returncode > 0:
            raise tools.ToolError(tools.first_error(done))
        for line in done.stdout.split("\n")[:-1]:
            complaints.append("" if line == "ok" else " ".join(NAGA_DRAWING.sub("", line).split()))
        if done.returncode:
            complaints.append("naga panics: " + " ".join(done.stderr.split()[:30]))
    return complaints


def refused_by_naga(batch: Sequence[Path]) -> list[str]:
    """WebGPU has no combined samplers, so spirv-opt splits them first, as it does in an engine's build."""
    options = ("--skip-validation", "--split-combined-image-sampler", "--resolve-binding-conflicts")
    with tempfile.TemporaryDirectory() as folder:
        split = [Path(folder, f"{index}.spv") for index in range(len(batch))]
        for module, output in zip(batch, split):
            if tools.run("spirv-opt", *options, module, "-o", output).returncode:
                output.write_bytes(module.read_bytes())
        return ask_naga(split)


# ---- Comparing ----


class Judge(NamedTuple):
    name: str
    programs: tuple[str, ...]
    complaints: Complaints


JUDGES = (
    Judge("vulkan", ("spirv-val",), one_by_one(breaks_vulkan_rules)),
    Judge("valid", ("spirv-val",), one_by_one(breaks_universal_rules)),
    Judge("same-block", ("spirv-dis",), one_by_one(uses_handle_in_other_block)),
    Judge("convergent", ("spirv-cross",), one_by_one(skips_convergent_call)),
    Judge("glsl", ("spirv-cross", "glslc"), functools.partial(round_trip, GLSL)),
    Judge("essl", ("spirv-cross", "glslang"), functools.partial(round_trip, ESSL)),
    Judge("hlsl", ("spirv-cross", "glslc"), functools.partial(round_trip, HLSL)),
    Judge("naga", ("ask-naga", "spirv-opt"), refused_by_naga),
)


class Verdict(NamedTuple):
    passing: int
    failing_anyway: int  # before optimizing too
    broken: dict[Path, str]  # the complaint about each optimized module whose original has none


def complaints_of(judge: Judge, asked: Sequence[Path], cache: Cache) -> list[str]:
    """The cache's key has this file in it, and the programs by their size, which copies of them share."""
    sizes = [os.path.getsize(tools.find(program) or program) for program in judge.programs]
    maker = f"{judge.name} {sizes} {Cache.key('', Path(__file__)).hex()}"
    keys = [Cache.key(maker, module) for module in asked]
    lacking = {key: module for key, module in zip(keys, asked) if cache.get(key) is None}
    pending = list(lacking)
    for start in range(0, len(pending), BATCH):
        batch = pending[start : start + BATCH]
        for key, complaint in zip(batch, judge.complaints([lacking[key] for key in batch]), strict=True):
            cache.put(key, complaint.encode())
    return [(cache.get(key) or b"").decode() for key in keys]


def compare(judge: Judge, originals: dict[Path, Path], cache: Cache) -> Verdict:
    """`originals` maps each optimized module to the one that it was made from."""
    after = zip(originals, complaints_of(judge, list(originals), cache))
    failing = {module: complaint for module, complaint in after if complaint}
    before = complaints_of(judge, [originals[module] for module in failing], cache)
    broken = {module: failing[module] for module, complaint in zip(failing, before) if not complaint}
    return Verdict(len(originals) - len(failing), len(failing) - len(broken), broken)
