"""The clients: for each, the commands that run it, and how to read and judge what it gives."""

import functools
import itertools
import json
import os
import re
import shutil
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from applications.drivers import INSTALLED, PROGRAMS, SPRY, Driver, Finished, scratch
from support import tools

HERE = Path(__file__).resolve().parent
MODELS = ("Q4_0", "Q8_0", "Q4_K", "F16")
FILTERS = {
    "gblur": "gblur_vulkan",
    "scale": "scale_vulkan=w=iw*3/4:h=ih*3/4",
    "transpose": "transpose_vulkan",
}

Command = list[tools.Argument]


class Measurement(NamedTuple):
    seconds: dict[str, float]  # the best time of each piece of work
    peak_bytes: int


class Client(ABC):
    """Each method raises ToolError if the client fails, runs on another device or gives a wrong result."""

    name: str

    @abstractmethod
    def measure(self, driver: Driver) -> Measurement: ...

    @abstractmethod
    def run_briefly(self, driver: Driver) -> Finished:
        """The same work on little data, for the validation layer and for callgrind."""

    def compare(self, driver: Driver, reference: Driver) -> None:  # noqa: B027
        """Judges what the client does not judge by itself, once it has been measured."""

    def show(self, seconds: float) -> str:
        return f"{1000 * seconds:.2f} ms"


def named_values(done: Finished) -> dict[str, str]:
    return dict(re.findall(r"(?m)^(\w+) (.*)$", done.check().output))


# ---- llama.cpp ----


@functools.cache
def model(kind: str, layers: int = 8, width: int = 768) -> Path:
    path = scratch / f"{kind}-{layers}-{width}.gguf"
    tools.check(sys.executable, HERE / "make_model.py", path, kind, str(width), str(layers))
    return path


class Llama(Client):
    """The work is one token of a prompt, and one generated."""

    BENCH = INSTALLED / "llama" / "bin" / "llama-bench"
    BENCH_WITH_AVX2 = INSTALLED / "ggml" / "bin" / "llama-bench"
    # Above 64 tokens, ggml takes its large tiles.
    BRIEF_LAYERS, BRIEF_WIDTH, BRIEF_PROMPT = 1, 256, 65
    FIRST_PROMPT = 32

    prompt, generated = 128, 32
    peer_batch = 64  # the tokens that lavapipe takes at once; it compiles the large tiles for minutes

    def __init__(self, *kinds: str) -> None:
        """A brief run takes each kind of model in turn, and all else the first."""
        self.kinds = kinds
        self.kind = kinds[0]
        self.name = f"llama-{self.kind}" if len(kinds) == 1 else "llama"

    def run(self, driver: Driver, models: tools.Argument, *options: str) -> Finished:
        """The first repetition compiles, in place of a warm-up."""
        common = ["-ngl", "99", "-t", "1", "--no-warmup", "-v", "-o", "jsonl"]
        common += [] if driver.name == SPRY.name else ["-ub", str(self.peer_batch)]
        done = driver.run([self.BENCH, "-m", models, *common, *options]).check()
        driver.check_device("".join(re.findall(r"using device (.*)", done.errors)))
        if not re.search(r"offloaded (\d+)/\1 layers", done.errors):
            raise tools.ToolError("not all layers are on the device")
        # One split looks up the tokens, which llama.cpp always does by itself.
        if set(re.findall(r"graph splits = (.*)", done.errors)) != {"2"}:
            raise tools.ToolError("some operations are not on the device")
        return done

    def sizes(self, repetitions: int) -> list[str]:
        return ["-p", str(self.prompt), "-n", str(self.generated), "-r", str(repetitions)]

    def read(self, done: Finished) -> Measurement:
        tests = (json.loads(line) for line in done.output.splitlines() if line.startswith("{"))
        prompt, generating = (min(test["samples_ns"]) / 1e9 for test in tests)
        seconds = {"prompt": prompt / self.prompt, "generating": generating / self.generated}
        return Measurement(seconds, done.peak_bytes)

    def measure(self, driver: Driver) -> Measurement:
        return self.read(self.run(driver, model(self.kind), *self.sizes(3)))

    def measure_avx2(self) -> Measurement:
        """ggml's own back end, on every core."""
        options = ["-dev", "none", "-t", str(len(os.sched_getaffinity(0))), "--no-warmup", "-o", "jsonl"]
        alone = Driver("AVX2", "", {"VK_DRIVER_FILES": os.devnull})
        done = alone.run([self.BENCH_WITH_AVX2, "-m", model(self.kind), *options, *self.sizes(3)]).check()
        if re.search(r"libggml-cpu-(x64|sse42|sandybridge|ivybridge|piledriver)", done.errors):
            raise tools.ToolError("this processor has no AVX2")
        return self.read(done)

    def first_token_seconds(self, driver: Driver) -> float:
        """Of a whole process that reads a short prompt and generates one token, with nothing cached."""
        sizes = ["-p", "0", "-n", "0", "-pg", f"{self.FIRST_PROMPT},1", "-r", "1"]
        return self.run(driver.without_cache(), model(self.kind), *sizes).seconds

    def run_briefly(self, driver: Driver) -> Finished:
        sizes = ["-p", str(self.BRIEF_PROMPT), "-n", "2", "-r", "1"]
        models = (model(kind, self.BRIEF_LAYERS, self.BRIEF_WIDTH) for kind in self.kinds)
        return self.run(driver, ",".join(map(str, models)), *sizes)

    def compare(self, driver: Driver, reference: Driver) -> None:
        """llama-bench never looks at what it computes. The reference here is ggml's CPU back end."""
        done = driver.run([tools.DRIVERS / "compare-logits", model(self.kind, 2), str(self.prompt)])
        driver.check_device(named_values(done)["device"])

    def show(self, seconds: float) -> str:
        return f"{1 / seconds:,.1f} t/s"


# ---- Programs that judge and time themselves ----


class SelfJudging(Client):
    work: str

    @abstractmethod
    def command(self, is_brief: bool) -> Command: ...

    def run(self, driver: Driver, is_brief: bool) -> Finished:
        done = driver.run(self.command(is_brief))
        driver.check_device(named_values(done)["device"])
        return done

    def measure(self, driver: Driver) -> Measurement:
        done = self.run(driver, is_brief=False)
        return Measurement({self.work: float(named_values(done)["run_ms"]) / 1000}, done.peak_bytes)

    def run_briefly(self, driver: Driver) -> Finished:
        return self.run(driver, is_brief=True)


class WebGpu(SelfJudging):
    work = "matrix product"
    SIDE = 512
    ENVIRONMENT = MappingProxyType({"DENO_WEBGPU_BACKEND": "vulkan", "DENO_NO_UPDATE_CHECK": "1"})

    def __init__(self, name: str, *host: tools.Argument) -> None:
        self.name = name
        self.host = host

    @staticmethod
    @functools.cache
    def folder() -> Path:
        """Node looks for packages beside the script."""
        (scratch / "node_modules").symlink_to(INSTALLED / "node_modules")
        for script in HERE.glob("webgpu*.mjs"):
            shutil.copy(script, scratch)
        return scratch

    def command(self, is_brief: bool) -> Command:
        return [
            *self.host,
            self.folder() / "webgpu.mjs",
            *(("128", "1") if is_brief else (str(self.SIDE), "8")),
        ]

    def run(self, driver: Driver, is_brief: bool) -> Finished:
        return super().run(driver.with_environment(**self.ENVIRONMENT), is_brief)

    def try_features(self, driver: Driver) -> Finished:
        command = [*self.host, self.folder() / "webgpu_features.mjs"]
        done = driver.with_environment(**self.ENVIRONMENT).run(command)
        driver.check_device(named_values(done)["device"])
        return done


class VkFft(SelfJudging):
    name = "vkfft"
    work = "there and back"

    def command(self, is_brief: bool) -> Command:
        return [tools.DRIVERS / "run-vkfft", "512", *(("32", "1") if is_brief else ("512", "30"))]


# ---- FFmpeg ----


class Filter(Client):
    """The work is one frame: uploaded, filtered and downloaded."""

    TOLERANCE = 2  # of 255

    def __init__(self, name: str, *filters: str) -> None:
        self.name = name
        self.filters = filters
        self.frames: dict[str, bytes] = {}  # the last one, by driver

    def run(self, driver: Driver, size: str, count: int) -> tuple[Finished, bytes]:
        """One picture is repeated, so that making it takes no time, and stamped with the clock at the end."""
        filters = ["format=yuv420p", f"loop={count - 1}:1", "hwupload", *self.filters, "hwdownload"]
        filters += ["format=yuv420p", "settb=AVTB", "setpts=RTCTIME-RTCSTART", "showinfo=checksum=0"]
        filters += [f"select='eq(n,{count - 1})'"]
        command: Command = [PROGRAMS / "bin" / "ffmpeg", "-v", "verbose", "-init_hw_device", "vulkan"]
        command += ["-f", "lavfi", "-i", f"testsrc2=s={size}:r=1:d=1", "-vf", ",".join(filters)]
        with tempfile.NamedTemporaryFile(dir=scratch) as frame:
            done = driver.run(
                [*command, "-fps_mode", "passthrough", "-f", "rawvideo", "-y", frame.name]
            ).check()
            driver.check_device("".join(re.findall(r"Device \d+ selected: (.*)", done.errors)))
            return done, frame.read()

    def measure(self, driver: Driver) -> Measurement:
        done, self.frames[driver.name] = self.run(driver, "1280x720", 20)
        stamps = map(int, re.findall(r" n: *\d+ pts: *(\d+)", done.errors))
        return Measurement(
            {"frame": min(b - a for a, b in itertools.pairwise(stamps)) / 1e6}, done.peak_bytes
        )

    def run_briefly(self, driver: Driver) -> Finished:
        return self.run(driver, "320x192", 1)[0]

    def compare(self, driver: Driver, reference: Driver) -> None:
        if reference.name not in self.frames:
            self.measure(reference)
        ours, theirs = self.frames[driver.name], self.frames[reference.name]
        if len(ours) != len(theirs) or len(set(theirs)) < 2:
            raise tools.ToolError("a frame is blank or of the wrong size")
        if (worst := max(abs(a - b) for a, b in zip(ours, theirs))) > self.TOLERANCE:
            raise tools.ToolError(f"a sample differs from {reference.name}'s by {worst}")


def _all_clients() -> Iterator[Client]:
    yield from map(Llama, MODELS)
    yield WebGpu("dawn", "node")
    yield WebGpu("wgpu", PROGRAMS / "bin" / "deno", "run", "--no-config", "--no-code-cache")
    yield VkFft()
    yield from itertools.starmap(Filter, FILTERS.items())


CLIENTS = {client.name: client for client in _all_clients()}

# Most of a client's time under callgrind goes to starting. These start once for all their work,
# and leave out Deno, which takes the longest.
QUICK_TO_COUNT = (Llama(*MODELS), CLIENTS["dawn"], CLIENTS["vkfft"], Filter("ffmpeg", *FILTERS.values()))
