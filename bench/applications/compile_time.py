"""Times pipelines alike on two drivers: from a module's bytes to the end of a first, smallest dispatch."""

import re
import shlex
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

import bench
import chart
from applications.clients import Client, Command, named_values
from applications.drivers import LAVAPIPE, SPRY, TIMED_OUT, Driver, scratch
from support import kernels, tools

PUSH_BYTES, BUFFER_BYTES = 256, 1 << 20
# lavapipe takes minutes over some of ggml's matrix products. It is stopped, and charged only this.
MOST_SECONDS = 5


def dump(clients: Iterable[Client], folder: Path) -> list[Path]:
    """The modules of the pipelines that the clients make on Spry, each beside its spec constants."""
    for client in clients:
        client.run_briefly(SPRY.with_environment(SPRY_VULKAN_DUMP=str(folder), GGML_VK_DEBUG_MARKERS="1"))
    return sorted(folder.glob("*.spv"))


def on_zeros(module: Path) -> Command:
    """vkrun's arguments for a dumped pipeline that binds only storage buffers in set 0, as ggml's do."""
    push, buffer = scratch / "push.zeros", scratch / "buffer.zeros"
    push.write_bytes(bytes(PUSH_BYTES))
    buffer.write_bytes(bytes(BUFFER_BYTES))
    arguments: Command = [module, *shlex.split(module.with_suffix(".args").read_text(), comments=True)]
    for binding in sorted(set(re.findall(r"OpDecorate \S+ Binding (\d+)", tools.check("spirv-dis", module)))):
        arguments += ["--buffer", f"0:{binding}={buffer}"]
    return [*arguments, "--push", push, "--groups", "1,1,1"]


def of_kernel(kernel: kernels.Kernel) -> Command:
    """The kernel must have been prepared in the scratch folder."""
    arguments: Command = [kernel.module, *kernel.arguments]
    arguments[arguments.index("--groups") + 1] = "1,1,1"
    return arguments


def start_ms(driver: Driver, arguments: Command) -> float:
    done = driver.without_cache().run([tools.DRIVERS / "vkrun", *arguments, "--repeat", "1"], MOST_SECONDS)
    if done.status == TIMED_OUT and driver != SPRY:
        print(f"  {driver.name} is stopped after {MOST_SECONDS} s on {Path(arguments[0]).name}")
        return 1000 * MOST_SECONDS
    printed = named_values(done)
    driver.check_device(printed["device"])
    return float(printed["compile_ms"]) + float(printed["run_ms"])


def report(groups: dict[str, Sequence[Command]], rounds: int) -> None:
    rows = [
        ["", "pipelines", "left out", "lavapipe, ms", "spry", "sooner: in all", "geometric mean", "at worst"]
    ]
    for name, commands in groups.items():
        pairs = []
        for command in commands:
            ours = min(start_ms(SPRY, command) for _ in range(rounds))
            try:
                pairs.append((min(start_ms(LAVAPIPE, command) for _ in range(rounds)), ours))
            except tools.ToolError as error:
                print(f"  lavapipe fails on {Path(command[0]).name}: {error}")
        if not pairs:
            raise tools.ToolError(f"lavapipe compiles nothing of {name}")
        slow, fast = map(sum, zip(*pairs))
        ratios = [theirs / ours for theirs, ours in pairs]
        mean = statistics.geometric_mean(ratios)
        rows.append([name, str(len(pairs)), str(len(commands) - len(pairs)), f"{slow:,.0f}", f"{fast:,.1f}"])
        rows[-1] += [f"{ratio:.1f}x" for ratio in (slow / fast, mean, min(ratios))]
        chart.record(f"First result, beside lavapipe: {name}", mean)
    bench.print_table(rows)
