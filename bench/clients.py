"""Measures the Vulkan driver on real programs, beside lavapipe and the best native code for the work.

A wrong result ends its part, and makes the exit status 1.
"""

import argparse
import ctypes
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import bench
import chart
import native
from applications import compile_time, pass_table
from applications.clients import CLIENTS, QUICK_TO_COUNT, Client, Filter, Llama, Measurement, VkFft, WebGpu
from applications.drivers import DRIVERS, LAVAPIPE, LAVAPIPE_DOT, PROGRAMS, SPRY, Driver, scratch
from support import kernels, tools

Seconds = dict[str, float]  # by piece of work

KERNELS, EVERGREEN = "kernels", "evergreen"
ROWS = [*CLIENTS, KERNELS, EVERGREEN]


class Options(argparse.Namespace):
    rows: list[str]
    drivers: list[str]
    passes: list[str]
    rounds: int
    every: int

    def clients(self) -> list[Client]:
        return [client for name, client in CLIENTS.items() if name in self.rows]

    def lavapipes(self) -> list[Driver]:
        return [DRIVERS[name] for name in self.drivers if name != SPRY.name]


def best(measurements: Iterable[Measurement]) -> Seconds:
    taken = [each.seconds for each in measurements]
    return {work: min(seconds[work] for seconds in taken) for work in taken[0]}


def times(slow: float, fast: float) -> str:
    return f"{slow / fast:.2f}x"


def record(label: str, ratios: Sequence[float]) -> None:
    if ratios:
        chart.record(label, statistics.geometric_mean(ratios))


def report_llama(options: Options) -> None:
    """Spry and AVX2 take turns. lavapipe has one round in each of its ways, which takes most of the time."""
    if not (llamas := [client for client in options.clients() if isinstance(client, Llama)]):
        return
    print(f"\nllama.cpp: a prompt of {Llama.prompt} tokens, and {Llama.generated} generated", flush=True)
    ways = options.lavapipes()
    rows = [
        [
            "",
            "spry",
            "AVX2",
            "of AVX2",
            *(way.name for way in ways),
            *(["faster than the best"] if ways else []),
        ]
    ]
    ratios: dict[str, list[float]] = {}
    for client in llamas:
        client.compare(SPRY, LAVAPIPE)
        turns = [(client.measure(SPRY), client.measure_avx2()) for _ in range(options.rounds)]
        ours, limit = map(best, zip(*turns))
        others = [client.measure(way).seconds for way in ways]
        for work, seconds in ours.items():
            row = [f"{client.kind} {work}", client.show(seconds), client.show(limit[work])]
            row += [f"{limit[work] / seconds:.2f}", *(client.show(each[work]) for each in others)]
            ratios.setdefault(f"llama.cpp {work}, beside ggml's AVX2", []).append(limit[work] / seconds)
            if others:
                fastest = min(each[work] for each in others)
                row.append(times(fastest, seconds))
                ratios.setdefault(f"llama.cpp {work}, beside lavapipe's best", []).append(fastest / seconds)
            rows.append(row)
    bench.print_table(rows)
    for label, own in ratios.items():
        record(label, own)


def openblas_seconds(side: int, repetitions: int = 100) -> float:
    """The best time of sgemm on square matrices, on every core."""
    row_major, as_it_is = 101, 111
    sgemm = ctypes.CDLL(str(PROGRAMS / "lib" / "libopenblas.so")).cblas_sgemm
    factor, product = (ctypes.c_float * side**2)(*[1] * side**2), (ctypes.c_float * side**2)()
    one, zero = ctypes.c_float(1), ctypes.c_float(0)
    taken = []
    for _ in range(repetitions):
        started = time.perf_counter()
        sgemm(
            row_major,
            as_it_is,
            as_it_is,
            side,
            side,
            side,
            one,
            factor,
            side,
            factor,
            side,
            zero,
            product,
            side,
        )
        taken.append(time.perf_counter() - started)
    if set(product) != {side}:
        raise tools.ToolError("OpenBLAS's product is wrong")
    return min(taken)


def report_programs(options: Options) -> None:
    if not (clients := [client for client in options.clients() if not isinstance(client, Llama)]):
        return
    print(f"\nWebGPU, VkFFT and FFmpeg: best of {options.rounds} rounds", flush=True)
    has_peer = LAVAPIPE in options.lavapipes()
    rows = [["", "spry", "lavapipe", "faster", "OpenBLAS", "of OpenBLAS"]]
    ratios: dict[str, list[float]] = {}
    families = {WebGpu: "WebGPU matrix product", VkFft: "VkFFT", Filter: "FFmpeg's filters"}
    for client in clients:
        drivers = [SPRY, LAVAPIPE] if has_peer else [SPRY]
        turns = [[client.measure(driver) for driver in drivers] for _ in range(options.rounds)]
        client.compare(SPRY, LAVAPIPE)
        ours, *theirs = (sum(best(own).values()) for own in zip(*turns))
        row = [client.name, client.show(ours), "", "", "", ""]
        if theirs:
            row[2:4] = client.show(theirs[0]), times(theirs[0], ours)
            ratios.setdefault(f"{families[type(client)]}, beside lavapipe", []).append(theirs[0] / ours)
        if isinstance(client, WebGpu):
            limit = openblas_seconds(client.SIDE)
            row[4:] = client.show(limit), f"{limit / ours:.2f}"
            ratios.setdefault(f"{families[WebGpu]}, beside OpenBLAS", []).append(limit / ours)
        rows.append(row)
    bench.print_table(rows)
    for label, own in ratios.items():
        record(label, own)


@cache
def ten_kernels() -> list[kernels.Kernel]:
    return [kernel for kernel in kernels.prepare(scratch) if kernel.name not in kernels.OTHER_SHAPES]


def report_kernels(options: Options) -> None:
    if KERNELS in options.rows:
        native.report_c(ten_kernels(), options.rounds)


def report_compiling(options: Options) -> None:
    print("\nFrom a module's bytes to the end of a first dispatch, by vkrun", flush=True)
    if llamas := [client for client in options.clients() if isinstance(client, Llama)]:
        modules = compile_time.dump(llamas, scratch / "pipelines")[:: options.every]
        compile_time.report({"ggml's pipelines": list(map(compile_time.on_zeros, modules))}, 1)
    if KERNELS in options.rows:
        compile_time.report({"10 kernels": list(map(compile_time.of_kernel, ten_kernels()))}, options.rounds)


def report_passes(options: Options) -> None:
    print("\nEach of the five passes, off and on", flush=True)
    clients = QUICK_TO_COUNT if options.rows == ROWS else options.clients()
    workloads: dict[str, pass_table.Workload] = {
        client.name: partial(pass_table.count_client, client) for client in clients
    }
    for client in clients:
        client.run_briefly(SPRY)  # which makes its files before the threads want them
    if EVERGREEN in options.rows:
        pass_table.evergreen_cases()
        workloads[EVERGREEN] = pass_table.count_evergreen
    pass_table.report(workloads, options.passes)


PARTS: dict[str, Callable[[Options], None]] = {
    "llama": report_llama,
    "programs": report_programs,
    "kernels": report_kernels,
    "compiling": report_compiling,
    "passes": report_passes,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, choices, purpose in (
        ("only", PARTS, "parts"),
        ("rows", ROWS, "programs"),
        ("drivers", DRIVERS, "drivers whose speed is measured, besides Spry"),
        ("passes", pass_table.REMOVED, "passes"),
    ):
        parser.add_argument(
            f"--{name}", nargs="+", choices=list(choices), default=list(choices), help=f"only these {purpose}"
        )
    parser.set_defaults(drivers=[LAVAPIPE.name, LAVAPIPE_DOT.name])
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--prompt", type=int, default=Llama.prompt, help="llama.cpp's tokens of prompt")
    parser.add_argument("--generated", type=int, default=Llama.generated, help="and those that it generates")
    parser.add_argument(
        "--peer-batch", type=int, default=Llama.peer_batch, help="the tokens that lavapipe takes at once"
    )
    parser.add_argument("--every", type=int, default=1, metavar="N", help="time one in N of ggml's pipelines")
    options = parser.parse_args(namespace=Options())
    Llama.prompt, Llama.generated = options.prompt, options.generated
    Llama.peer_batch = options.peer_batch
    failed = False
    for part in options.only:
        try:
            PARTS[part](options)
        except tools.ToolError as error:
            print(f"FAILED {part}: {error}")
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
