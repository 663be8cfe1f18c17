"""Gathers modules as binaries, without Spry's help, for the tests and the benchmark to work on."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from support import tools

EXAMPLES = tools.ROOT / "examples"

# By minor version of SPIR-V.
VULKAN = ["vulkan1.0", "vulkan1.1", "vulkan1.1", "vulkan1.1", "vulkan1.1spv1.4", "vulkan1.2", "vulkan1.3"]

AMBER_SHADER = re.compile(r"^SHADER +compute +(\S+) +(GLSL|SPIRV-ASM)([^\n]*)\n(.*?)^END", re.M | re.S)
VKSCRIPT_SHADER = re.compile(r"^\[compute shader spirv\]\n(.*?)(?=^\[|\Z)", re.M | re.S)


def find_modules(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in (".spv", ".spvasm") and path.is_file())


def environment_of_text(text: str, folder: str = "") -> str:
    """The version that its folder is named for, or that of a "; Version:" comment, else the latest."""
    if re.fullmatch(r"spv1\.\d", folder):
        return folder
    match = re.search(r"^; Version: (1\.\d)", text, re.MULTILINE)
    return f"spv{match[1]}" if match else "spv1.6"


def first_vulkan_for(module: Path) -> str:
    """The first Vulkan that takes a binary's version of SPIR-V, as spirv-val names it."""
    header = module.read_bytes()[:8].ljust(8, b"\0")
    return VULKAN[min(header[5] if header[0] == 3 else header[6], len(VULKAN) - 1)]


def gather(folder: Path, into: Path) -> list[Path]:
    """Copies or assembles a folder's modules into a tree of the same shape."""

    def gather_one(source: Path) -> Path:
        target = into / source.relative_to(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.suffix == ".spv":
            return Path(shutil.copyfile(source, target))
        environment = environment_of_text(source.read_text(errors="replace"), source.parent.name)
        return tools.build_module(source, target.with_name(f"{target.name}.spv"), environment)

    return tools.parallel_map(gather_one, find_modules(folder))


def amber_shaders(script: Path) -> Iterator[tuple[str, str, str, str]]:
    """Yields (name, suffix, environment, source). Many scripts leave their version to the test runner."""
    text = script.read_text()
    is_version_1_4 = "spirv1p4" in script.parts or "VK_KHR_spirv_1_4" in text
    default = "spv1.4" if is_version_1_4 else "spv1.3"
    for name, language, rest, source in AMBER_SHADER.findall(text):
        environment = rest.split()[-1] if "TARGET_ENV" in rest else default
        yield name, ".comp" if language == "GLSL" else ".spvasm", environment, source
    for source in VKSCRIPT_SHADER.findall(text):
        yield "compute", ".spvasm", default, source


def extract_amber_shaders(folder: Path, into: Path) -> list[tuple[Path, str]]:
    """Writes each different shader of a folder's Amber scripts to a file. Returns (path, environment)."""
    paths: dict[tuple[str, str], Path] = {}
    for script in sorted(folder.rglob("*.amber")):
        for name, suffix, environment, source in amber_shaders(script):
            path = into / script.relative_to(folder).with_suffix(f".{name}{suffix}")
            paths.setdefault((source, environment), path)
    for (source, _), path in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
    return [(path, environment) for (_, environment), path in paths.items()]
