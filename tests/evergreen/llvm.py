"""Compiles OpenCL C for Cypress with clang, libclc and llc, and keeps the results beside the command."""

import functools
import hashlib
import os
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from support import tools

LIBCLC = Path(os.environ.get("SPRY_LIBCLC", "/usr/lib/clc")) / "cypress-r600--.bc"
CACHE = tools.SPRY.parent / "llc-cache"
CLANG_OPTIONS = (
    "-target", "r600--", "-mcpu=cypress", "-cl-std=CL1.2", "-O2", "-cl-no-stdinc",
    "-Dcl_clang_storage_class_specifiers", "-include", "clc/clc.h",
    "-Xclang", "-mlink-builtin-bitcode", "-Xclang", str(LIBCLC), "-emit-llvm", "-c",
)  # fmt: skip
SPIR_OPTIONS = ("-target", "spir", "-cl-std=CL1.2", "-O2", "-emit-llvm", "-c")
LLC_OPTIONS = ("-march=r600", "-mcpu=cypress")


class Compiled(NamedTuple):
    bitcode: Path
    object: Path
    listing: Path  # llc's own


def need() -> None:
    """Skips the calling test unless OpenCL C can be compiled."""
    tools.need("clang-15", "llc-15")
    if not LIBCLC.exists():
        raise unittest.SkipTest("needs libclc-15 and libclc-15-dev")


@functools.cache
def version() -> str:
    return tools.check("llc-15", "--version")


def build(source: Path, options: Sequence[str], output: Compiled) -> None:
    bitcode = source if source.suffix == ".ll" else output.bitcode
    if bitcode != source:
        tools.check("clang-15", *CLANG_OPTIONS, *options, source.name, "-o", bitcode, cwd=source.parent)
    tools.check("llc-15", *LLC_OPTIONS, "-filetype=obj", bitcode, "-o", output.object)
    tools.check("llc-15", *LLC_OPTIONS, bitcode, "-o", output.listing)


def files_in(folder: Path) -> Compiled:
    return Compiled(folder / "program.bc", folder / "program.o", folder / "program.s")


def compile_file(source: Path, options: Sequence[str] = ()) -> Compiled:
    """Takes OpenCL C, or LLVM IR in a .ll file. Raises ToolError if LLVM refuses it."""
    key = repr((version(), CLANG_OPTIONS, LLC_OPTIONS, options, source.read_bytes()))
    folder = CACHE / f"{source.stem}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = Path(tempfile.mkdtemp(dir=CACHE))
        try:
            build(source, options, files_in(unfinished))
        except tools.ToolError as error:
            (unfinished / "error").write_text(str(error))
        unfinished.rename(folder)
    if (folder / "error").exists():
        raise tools.ToolError((folder / "error").read_text())
    return files_in(folder)


def compile_to_spirv(source: Path, options: Sequence[str] = ()) -> Path:
    """The same OpenCL C as a 32-bit module, at -O2. Raises ToolError if LLVM refuses it."""
    key = repr((version(), SPIR_OPTIONS, options, source.read_bytes()))
    module = CACHE / f"{source.stem}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.spv"
    if not module.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            bitcode, unfinished = Path(folder, "program.bc"), Path(folder, "program.spv")
            tools.check("clang-15", *SPIR_OPTIONS, *options, source.name, "-o", bitcode, cwd=source.parent)
            tools.check("llvm-spirv", bitcode, "-o", unfinished)
            unfinished.rename(module)
    return module
