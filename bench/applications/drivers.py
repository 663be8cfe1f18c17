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
TIMED_OUT = 124  # the exit status that timeout gives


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

    def variant(self, name: str, **variables: str) -> "Driver":
        return self._replace(name=name).with_environment(**variables)

    def without_cache(self) -> "Driver":
        return self.with_environment(MESA_SHADER_CACHE_DISABLE="true")

    def check_device(self, device: str) -> None:
        """A client may fall back on something else: wgpu on OpenGL, and llama.cpp on its own CPU code."""
        if self.device.lower() not in device.lower():
            raise tools.ToolError(f"it ran on '{device}', not on {self.name}")

    def run(self, command: Sequence[tools.Argument], most_seconds: float = 3600) -> Finished:
        """GNU time gives the peak memory, since a child of this process would start from its own."""
        environment = os.environ | {
            "GGML_VK_VISIBLE_DEVICES": "0",  # or ggml passes over a CPU device
            "NO_COLOR": "1",
            "LD_LIBRARY_PATH": str(PROGRAMS / "lib"),
            "XDG_RUNTIME_DIR": str(scratch),
            "MESA_SHADER_CACHE_DIR": str(INSTALLED / "lavapipe-cache"),
            **self.environment,
        }
        with tempfile.NamedTemporaryFile("r", dir=scratch) as peak:
            limit = ["timeout", "--foreground", str(most_seconds)]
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


# Models and frames last for one run of a script.
_scratch_folder = tempfile.TemporaryDirectory(prefix="spry-clients-")
scratch = Path(_scratch_folder.name)

SPRY = Driver("spry", "Spry", {"VK_DRIVER_FILES": str(tools.SPRY.with_name("spry_icd.json"))})
LAVAPIPE_AS_IT_COMES = Driver(
    "lavapipe-coopmat2",
    "llvmpipe",
    {"VK_DRIVER_FILES": os.pathsep.join(map(str, tools.JUDGES.glob("share/vulkan/icd.d/lvp_icd*.json")))},
)

# These differ only to ggml. As it comes, lavapipe takes minutes to a first token, so the peer is without
# cooperative matrices. It has integer dot products too, which ggml uses only if told that they are fast.
LAVAPIPE_COOPMAT = LAVAPIPE_AS_IT_COMES.variant("lavapipe-coopmat", GGML_VK_DISABLE_COOPMAT2="1")
LAVAPIPE = LAVAPIPE_COOPMAT.variant("lavapipe", GGML_VK_DISABLE_COOPMAT="1")
LAVAPIPE_DOT = LAVAPIPE.variant("lavapipe-dot", LD_PRELOAD=str(tools.DRIVERS / "libclaim-dot-products.so"))

DRIVERS = {each.name: each for each in (SPRY, LAVAPIPE, LAVAPIPE_DOT, LAVAPIPE_COOPMAT, LAVAPIPE_AS_IT_COMES)}
