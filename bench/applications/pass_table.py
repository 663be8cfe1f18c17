"""What each of the five passes removes from real pipelines, and the instructions that are then executed."""

import contextlib
import functools
import json
import os
import queue
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import bench
from applications.clients import Client
from applications.drivers import LIBRARY, SPRY, scratch
from conformance import piglit
from evergreen import llvm, suite
from support import tools

EXECUTED = "run.instructions"
ALL_ON = ""

# For each pass, what it removes and the statistic that counts those that are left.
REMOVED = {
    "if-convert": ("branches", "code.branches"),
    "coalesce": ("register moves", "code.moves"),
    "alias-inserts": ("bytes copied", "alias-inserts.bytes-copied"),
    "reuse-ext": ("extensions", "reuse-ext.extensions-left"),
    "fold-consts": ("constant loads", "code.constant-loads"),
}
LARGEST = "pyrit-wpa-psk.cl"  # which would outweigh all the rest

Counts = Counter[str]
Workload = Callable[[str], Counts]  # runs without the pass that it is given


def executed_in_kernels(profile: str) -> int:
    """From callgrind's file: the cost of the calls from the driver into code that belongs to no file."""
    names: dict[str, str] = {}
    caller = callee = ""
    total = 0
    lines = iter(profile.splitlines())
    for line in lines:
        if match := re.match(r"(c?)ob=\((\d+)\) ?(.*)", line):
            name = names.setdefault(match[2], match[3])
            caller, callee = (caller, name) if match[1] else (name, "")
        elif line.startswith("calls="):
            cost = int(next(lines).split()[1])
            total += cost if callee == "???" and caller.endswith(LIBRARY.name) else 0
            callee = ""
    return total


_idle_processors: queue.SimpleQueue[int] = queue.SimpleQueue()
for _processor in os.sched_getaffinity(0):
    _idle_processors.put(_processor)


@contextlib.contextmanager
def one_processor() -> Iterator[int]:
    processor = _idle_processors.get()
    try:
        yield processor
    finally:
        _idle_processors.put(processor)


def count_client(client: Client, disabled: str) -> Counts:
    """On one processor the driver has one thread, so counts repeat, and it calms a client that spins."""
    with tempfile.TemporaryDirectory(dir=scratch) as name, one_processor() as processor:
        profile, statistics = Path(name, "profile"), Path(name, "statistics")
        callgrind = ("valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={profile}")
        driver = SPRY._replace(wrapper=("taskset", "--cpu-list", str(processor), *callgrind))
        options = f"--disable={disabled}" if disabled else ""
        client.run_briefly(
            driver.with_environment(SPRY_VULKAN_STATS=str(statistics), SPRY_VULKAN_OPTIONS=options)
        )
        counts: Counts = Counter({EXECUTED: executed_in_kernels(profile.read_text(errors="replace"))})
        for pipeline in map(json.loads, statistics.read_text().splitlines()):
            if pipeline["dispatches"]:
                counts.update(pipeline["stats"], programs=1)
    if not counts[EXECUTED]:
        raise tools.ToolError(f"callgrind saw no kernel of {client.name} run")
    return counts


@functools.cache
def evergreen_cases() -> list[tuple[piglit.Case, Path]]:
    """The first case of each kernel that llc compiles, but for those whose expected values are in doubt."""
    found = []
    for path in suite.compiled_by_llc(
        [path for path in sorted(piglit.EXECUTE.glob("*.cl")) if path.name != LARGEST]
    ):
        config, *cases = piglit.parse_header(path)
        module = llvm.compile_to_spirv(path, suite.build_options(config))
        firsts: dict[str, piglit.Case] = {}
        for number, case in enumerate(cases, 1):
            if not suite.known_cause(suite.case_name(path, number, case)):
                firsts.setdefault(case.settings["kernel_name"], case)
        found += [(case, module) for case in firsts.values()]
    if not found:
        raise tools.ToolError(f"needs the tests in {piglit.EXECUTE}, and llc")
    return found


def count_evergreen(disabled: str) -> Counts:
    counts: Counts = Counter()
    options = ["--stats=json", *([f"--disable={disabled}"] if disabled else [])]
    for case, module in evergreen_cases():
        counts.update(json.loads(suite.run_case(case, module, options)), programs=1)
    counts["code.moves"] = counts["coalesce.phi-moves-left"] + counts["coalesce.copies-left"]
    counts["code.constant-loads"] = counts["fold-consts.left"]
    return counts


def cells(off: int, on: int) -> list[str]:
    change = "0" if on == off else f"{on / off - 1:+.2%}" if off else "more"
    return [f"{off:,}", f"{on:,}", change]


def report(workloads: Mapping[str, Workload], passes: Sequence[str]) -> None:
    jobs = [(name, setting) for name in workloads for setting in (ALL_ON, *passes)]
    counts = dict(zip(jobs, tools.parallel_map(lambda job: workloads[job[0]](job[1]), jobs)))
    for setting in passes:
        removed, statistic = REMOVED[setting]
        rows = [[setting, "programs", f"{removed}: off", "on", "change", "executed: off", "on", "change"]]
        for name in workloads:
            off, on = counts[name, setting], counts[name, ALL_ON]
            rows.append([name, str(on["programs"])])
            for key in (statistic, EXECUTED):
                rows[-1] += cells(off[key], on[key]) if key in on else ["-"] * 3
        print()
        bench.print_table(rows)
