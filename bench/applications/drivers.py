"""The drivers that clients are run on, and the running of one process."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from support import tools

INSTALLED = Path(os.environ.get("SPRY_CLIENTS", tools.ROOT / ".tools" / "clients")).absolute()
PROGRAMS = INSTALLED / "programs"
LIBRARY = tools.SPRY.with_name("libvulkan_spry.so")
TIMEOUT = 3600  # seconds, for each process


class Finished(NamedTuple):
    output: str
    errors: str
    status: int
    seconds: float
    peak_bytes: int

    def check(self) -> "Finished":
        if self.status:
            lines = [line.strip() for line in (self.output + self.errors).splitlines() if line.strip()]
            telling = [line for line in lines if line.startswith("spry:") or "error" in line.lower()]
            raise tools.ToolError(f"exit status {self.status}: " + "".join(telling[:1] or lines[-1:]))
        return self


class Driver(NamedTuple):
    name: str
    device: str  # a part of its device's name
    environment: Mapping[str, str]
    wrapper: Sequence[str] = ()  # a command that runs the client

    def with_environment(self, **variables: str) -> "Driver":
        return self._replace(environment={**self.environment, **variables})

    def without_cache(self) -> "Driver":
        return self.with_environment(MESA_SHADER_CACHE_DISABLE="true")

    def check_device(self, device: str) -> None:
        """A client may fall back on something else: wgpu on OpenGL, and llama.cpp on its own CPU code."""
        if self.device.lower() not in device.lower():
            raise tools.ToolError(f"it ran on '{device}', not on {self.name}")

    def run(self, command: Sequence[tools.Argument]) -> Finished:
        """GNU time gives the peak memory, since a child of this process would start from its own."""
        environment = os.environ | {
            "GGML_VK_VISIBLE_DEVICES": "0",  # or ggml passes over a CPU device
            "NO_COLOR": "1",
            "LD_LIBRARY_PATH": str(PROGRAMS / "lib"),
            "XDG_RUNTIME_DIR": str(scratch),
            "MESA_SHADER_CACHE_DIR": str(scratch),
            **self.environment,
        }
        with tempfile.NamedTemporaryFile("r", dir=scratch) as peak:
            limit = ["timeout", "--foreground", str(TIMEOUT)]
            started = time.perf_counter()
            done = subprocess.run(
                ["time", "--quiet", "--format=%M", "--output", peak.name, *limit, *self.wrapper, *command],
                env=environment,
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                check=False,
            )
            seconds = time.perf_counter() - started
            return Finished(done.stdout, done.stderr, done.returncode, seconds, 1024 * int(peak.read()))


# Models, frames and lavapipe's cache last for one run of a script.
_scratch_folder = tempfile.TemporaryDirectory(prefix="spry-clients-")
scratch = Path(_scratch_folder.name)

SPRY = Driver("spry", "Spry", {"VK_DRIVER_FILES": str(tools.SPRY.with_name("spry_icd.json"))})
LAVAPIPE = Driver(
    "lavapipe",
    "llvmpipe",
    {"VK_DRIVER_FILES": os.pathsep.join(map(str, tools.JUDGES.glob("share/vulkan/icd.d/lvp_icd*.json")))},
)

# llama.cpp on lavapipe can be faster than it is by default: without cooperative matrices, and then with
# integer dot products, which it uses only if it is told that they are fast.
LAVAPIPE_PLAIN = LAVAPIPE._replace(name="lavapipe-plain").with_environment(
    GGML_VK_DISABLE_COOPMAT="1", GGML_VK_DISABLE_COOPMAT2="1"
)
LAVAPIPE_DOT = LAVAPIPE_PLAIN._replace(name="lavapipe-dot").with_environment(
    LD_PRELOAD=str(tools.DRIVERS / "libclaim-dot-products.so")
)

DRIVERS = {driver.name: driver for driver in (SPRY, LAVAPIPE, LAVAPIPE_PLAIN, LAVAPIPE_DOT)}
