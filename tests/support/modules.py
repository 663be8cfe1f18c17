"""Gathers modules as binaries, without Spry's help, for the tests and the benchmark to work on."""

import re
import shutil
from pathlib import Path

from support import tools

EXAMPLES = tools.ROOT / "examples"


def find_modules(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in (".spv", ".spvasm") and path.is_file())


def environment_of_text(text: str) -> str:
    """The version in a "; Version:" comment, else the latest."""
    match = re.search(r"^; Version: (1\.\d)", text, re.MULTILINE)
    return f"spv{match[1]}" if match else "spv1.6"


def gather(folder: Path, into: Path) -> list[Path]:
    """Copies or assembles a folder's modules into a tree of the same shape."""

    def gather_one(source: Path) -> Path:
        target = into / source.relative_to(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.suffix == ".spv":
            return Path(shutil.copyfile(source, target))
        environment = environment_of_text(source.read_text(errors="replace"))
        return tools.build_module(source, target.with_name(f"{target.name}.spv"), environment)

    return tools.parallel_map(gather_one, find_modules(folder))
