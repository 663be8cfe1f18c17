"""Finds Spry and its judges, runs them, and skips by name the tests that lack one.

    SPRY          the command under test (default: build/spry)
    SPRY_DRIVERS  the folder of vkrun, fragdraw and tests/drivers/* (default: drivers/ beside it)
    SPRY_JUDGES   the prefix that holds the judges (default: .tools/judges); after it comes PATH

Importing this puts those folders on PATH and chooses lavapipe as the Vulkan driver.
"""

import functools
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NoReturn, TypeVar

ROOT = Path(__file__).resolve().parents[2]
CORPUS = ROOT.parent / "shared" / "corpus"
SPRY = Path(os.environ.get("SPRY", ROOT / "build" / "spry")).absolute()
DRIVERS = Path(os.environ.get("SPRY_DRIVERS", SPRY.parent / "drivers")).absolute()
JUDGES = Path(os.environ.get("SPRY_JUDGES", ROOT / ".tools" / "judges")).absolute()

LEVELS = ("-O0", "-O", "-Os")
CURRENT_SPIRV_TOOLS = (2026, 2)
SKIPPED = 77  # the exit status that CTest reports as a skip
TIMEOUT = 300  # seconds, for each process

DEBIAN_NAMES = {
    "FileCheck": "FileCheck-15",
    "glslang": "glslangValidator",
    "lit": "/usr/lib/llvm-15/build/utils/lit/lit.py",
    "llvm-spirv": "llvm-spirv-15",
    "not": "not-15",
}

Argument = str | Path
Item = TypeVar("Item")
Result = TypeVar("Result")


class ToolError(AssertionError):
    """A program failed. The message is one line; a test that lets it escape fails."""


def _prepare_environment() -> None:
    os.environ["PATH"] = os.pathsep.join([str(DRIVERS), str(JUDGES / "bin"), os.environ["PATH"]])
    if not {"VK_DRIVER_FILES", "VK_ICD_FILENAMES"} & os.environ.keys():
        for prefix in (JUDGES, Path("/usr")):
            if manifests := sorted(prefix.glob("share/vulkan/icd.d/lvp_icd*.json")):
                os.environ["VK_ICD_FILENAMES"] = os.pathsep.join(map(str, manifests))
                break


_prepare_environment()


# ---- Finding and skipping ----


@functools.cache
def find(name: str) -> str | None:
    """The path of a judge or driver, or None."""
    if name == "spry":
        return str(SPRY)
    return shutil.which(name) or shutil.which(DEBIAN_NAMES.get(name, name))


def need(*names: str) -> None:
    """Skips the calling test unless all these programs exist."""
    if missing := [name for name in names if not find(name)]:
        raise unittest.SkipTest(f"needs {', '.join(missing)}")


@functools.cache
def spirv_tools_version() -> tuple[int, int]:
    """Such as (2026, 2); (0, 0) where there is no spirv-val."""
    match = find("spirv-val") and re.search(r"(\d{4})\.(\d+)", run("spirv-val", "--version").stdout)
    return (int(match[1]), int(match[2])) if match else (0, 0)


def has_current_judges() -> bool:
    return spirv_tools_version() >= CURRENT_SPIRV_TOOLS


def need_current_judges() -> None:
    """Skips the calling test where the judges are as old as Debian's."""
    if not has_current_judges():
        raise unittest.SkipTest("needs SPIRV-Tools {}.{} or later".format(*CURRENT_SPIRV_TOOLS))


def has_vulkan() -> bool:
    return bool(find("vkrun") and {"VK_DRIVER_FILES", "VK_ICD_FILENAMES"} & os.environ.keys())


def need_vulkan() -> None:
    """Skips the calling test unless modules can be run."""
    if not has_vulkan():
        raise unittest.SkipTest("needs vkrun and lavapipe")


def need_corpus(name: str) -> Path:
    """The folder of a corpus; skips the calling test where it is absent."""
    if not (CORPUS / name).is_dir():
        raise unittest.SkipTest(f"needs ../shared/corpus/{name}")
    return CORPUS / name


def note_skip(name: str, reason: str) -> None:
    """Says that something was skipped, also in the list that CTest prints last."""
    line = f"skipped {Path(sys.argv[0]).stem} {name}: {reason}\n"
    sys.stderr.write(line)
    if skip_list := os.environ.get("SPRY_SKIP_LIST"):
        with Path(skip_list).open("a") as file:
            file.write(line)


# ---- Running programs ----


def run(program: Argument, *arguments: Argument, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    """Runs a program and captures what it prints, whatever its exit status."""
    return subprocess.run(
        [find(str(program)) or program, *arguments],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=TIMEOUT,
        check=False,
    )


def first_error(done: subprocess.CompletedProcess[str]) -> str:
    """The line that best says why a program failed."""
    lines = [line.strip() for line in (done.stderr + "\n" + done.stdout).splitlines() if line.strip()]
    telling = [line for line in lines if "error" in line.lower()] or lines
    program = Path(done.args[0]).name
    if done.returncode < 0:
        return ": ".join([f"{program} was killed by signal {-done.returncode}", *telling[:1]])
    return telling[0] if telling else f"{program} exited with {done.returncode}"


def check(program: Argument, *arguments: Argument, cwd: Path | None = None) -> str:
    """Runs a program and returns its standard output. Raises ToolError if it fails."""
    done = run(program, *arguments, cwd=cwd)
    if done.returncode:
        raise ToolError(first_error(done))
    return done.stdout


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """For work that waits on other programs."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))


def output_folder(name: str) -> Path:
    """An empty folder beside the command. It outlives the test, so that a failure can be looked into."""
    folder = SPRY.parent / "test-output" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


# ---- Modules ----


def build_module(source: Path, output: Path, environment: str = "vulkan1.1") -> Path:
    """Turns assembly text or GLSL into an unoptimized binary, without Spry's help."""
    output.parent.mkdir(parents=True, exist_ok=True)
    if source.suffix == ".spvasm":
        check("spirv-as", "--target-env", environment, source, "-o", output)
    else:
        check("glslang", "-V", "--target-env", environment.replace("spv", "spirv"), source, "-o", output)
    return output


def optimize(source: Path, output: Path, *options: str) -> Path:
    """Runs `spry opt`. A warning is an error here: it means that the module was not read."""
    done = run("spry", "opt", *options, source, "-o", output)
    if done.returncode or "warning:" in done.stderr:
        raise ToolError(first_error(done))
    return output


def validation_error(module: Path, environment: str = "spv1.6") -> str | None:
    """The first complaint of spirv-val, or None."""
    done = run("spirv-val", "--target-env", environment, "--scalar-block-layout", module)
    return first_error(done) if done.returncode else None


def validate(module: Path, environment: str = "spv1.6") -> None:
    if error := validation_error(module, environment):
        raise ToolError(error)


def vkrun(module: Path, *arguments: Argument, cwd: Path | None = None) -> dict[str, str]:
    """Runs a compute module; returns the "device", "compile_ms" and "run_ms" that vkrun prints."""
    return dict(line.split(" ", 1) for line in check("vkrun", module, *arguments, cwd=cwd).splitlines())


def run_on_words(module: Path, words: Sequence[int], groups: int = 1) -> list[int]:
    """Runs a compute module on `words` in buffer 0:0, and returns what the buffer then holds."""
    layout = f"<{len(words)}I"
    with tempfile.TemporaryDirectory() as name:
        before, after = Path(name, "before"), Path(name, "after")
        before.write_bytes(struct.pack(layout, *words))
        vkrun(module, "--groups", f"{groups},1,1", "--buffer", f"0:0={before}:{after}")
        return list(struct.unpack(layout, after.read_bytes()))


# ---- Test programs ----


def fail_on(failures: Iterable[str | None]) -> None:
    """Fails the calling test with all of these lines, if there are any."""
    if lines := [failure for failure in failures if failure]:
        raise AssertionError("\n".join([f"{len(lines)} failed:", *lines]))


def take_folder_arguments() -> list[Path]:
    """Removes from the command line the arguments that name folders, and returns them."""
    folders = [argument for argument in sys.argv[1:] if Path(argument).is_dir()]
    sys.argv[1:] = [argument for argument in sys.argv[1:] if argument not in folders]
    return [Path(folder).resolve() for folder in folders]


def main() -> NoReturn:
    """Like unittest.main, but names each skipped test, and tells CTest when all were skipped."""
    result = unittest.main(exit=False).result
    for test, reason in result.skipped:
        note_skip(test.id().replace("__main__.", ""), reason)
    if not result.wasSuccessful() or not (result.testsRun or result.skipped):
        sys.exit(1)
    # Neither a skipped subtest nor a skipped class counts among the tests run.
    whole_skips = sum(type(test).__module__ == "__main__" for test, _ in result.skipped)
    sys.exit(SKIPPED if whole_skips == result.testsRun else 0)
