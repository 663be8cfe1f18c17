"""For the tests of spirv-opt's flags: modules as bytes, through spry-opt and its judges."""

import functools
import subprocess
import sys
from pathlib import Path

from . import tools

SPRY_OPT = tools.SPRY.with_name("spry-opt")
SOURCES = tools.ROOT / "tests" / "flags"
OUTPUT = tools.output_folder(Path(sys.argv[0]).stem)


@functools.cache
def module(name: str, *options: str, environment: str = "vulkan1.1") -> bytes:
    tools.need("glslang", "spirv-as")
    output = OUTPUT / f"{name}{''.join(options)}.spv"
    if options:
        tools.check("glslang", "-V", "--target-env", environment, *options, SOURCES / name, "-o", output)
        return output.read_bytes()
    return tools.build_module(SOURCES / name, output, environment).read_bytes()


def run(program: str | Path, binary: bytes, *flags: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        [program, *flags, "-o", "-"], input=binary, capture_output=True, timeout=tools.TIMEOUT
    )


def ours(binary: bytes, *flags: str) -> bytes:
    done = run(SPRY_OPT, binary, *flags)
    if done.returncode or done.stderr:
        raise tools.ToolError(done.stderr.decode())
    return done.stdout


def theirs(binary: bytes, *flags: str) -> bytes:
    tools.need_current_judges()
    done = run("spirv-opt", binary, *flags)
    done.check_returncode()
    return done.stdout


def valid(binary: bytes, *options: str) -> bytes:
    tools.need("spirv-val")
    done = subprocess.run(
        ["spirv-val", "--target-env", "vulkan1.3", *options, "-"], input=binary, capture_output=True
    )
    if done.returncode:
        raise tools.ToolError(done.stderr.decode())
    return binary


def text(binary: bytes) -> str:
    return subprocess.run(["spirv-dis"], input=binary, capture_output=True, check=True).stdout.decode()


def saved(binary: bytes) -> Path:
    path = OUTPUT / f"{hash(binary) & 0xFFFFFFFF:08x}.spv"
    path.write_bytes(binary)
    return path
