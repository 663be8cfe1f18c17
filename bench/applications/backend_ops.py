"""Runs ggml's test-backend-ops, a process for each operation, so that a crash loses only one."""

import csv
import hashlib
import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from applications.drivers import INSTALLED, LIBRARY, Driver, Finished
from support import tools

PROGRAM = INSTALLED / "ggml" / "bin" / "test-backend-ops"

# Those of a Llama model. Each has a pattern for its cases, which keeps the pipelines few enough for lavapipe.
SLICE = {
    "MUL_MAT": r"type_a=(q4_0|q8_0|q4_K|f16),type_b=f32,m=16,n=(1|9),k=256,",
    "GET_ROWS": r"type=(f32|q4_0),",
    "SET_ROWS": r"type=f16,",
    "SOFT_MAX": r"type=f32,ne=\[1[56],",
    "ROPE": r"type=f32,.*mode=0,",
    "ADD": r"type=f32,ne=\[10,",
    "RMS_NORM": "",
    "SWIGLU": "type=f32",
}

# Graphs of several operations, which `test-backend-ops support` leaves out of its list.
FUSED = (
    *("ADD_RMS_NORM", "GROUP_NORM_MUL_ADD", "MUL_MAT_ID_FUSION", "MUL_MAT_VEC_FUSION", "NORM_MUL_ADD"),
    *("RELU_SQR", "RMS_NORM_MUL_ADD", "RMS_NORM_MUL_ROPE", "ROPE_SET_ROWS", "SNAKE_FUSE", "SOFTCAP"),
    *("SSM_CONV_BIAS_SILU", "TOPK_MOE"),
)


class Tally(NamedTuple):
    passed: int
    failures: list[str]


def run(driver: Driver, operation: str, cases: str = "") -> Finished:
    return driver.run([PROGRAM, "-b", "Vulkan0", "-o", operation, *(["-p", cases] if cases else [])])


def judge(driver: Driver, operation: str, cases: str = "") -> Tally:
    done = run(driver, operation, cases)
    printed = re.sub(r"\x1b\[[\d;]*m", "", done.output)
    failures = re.findall(r"(?m)^.*  (\w+\(.*\)): .*FAIL$", printed)
    summary = re.search(r"(\d+)/\d+ tests passed", printed)
    try:
        if not failures or not summary:
            done.check()
        driver.check_device("".join(re.findall(r"ggml_vulkan: 0 = (.*)", done.errors)))
    except tools.ToolError as error:
        failures.append(f"{operation}: {error}")
    return Tally(int(summary[1]) if summary else 0, failures)


def total(tallies: Sequence[Tally]) -> Tally:
    return Tally(sum(each.passed for each in tallies), [line for each in tallies for line in each.failures])


def judge_slice(driver: Driver) -> Tally:
    tallies = [judge(driver, operation, cases) for operation, cases in SLICE.items()]
    idle = [f"{operation}: no case passed" for operation, tally in zip(SLICE, tallies) if not tally.passed]
    return total([*tallies, Tally(0, idle)])


def supported_operations(driver: Driver) -> list[str]:
    printed = driver.run([PROGRAM, "support", "-b", "Vulkan0", "--output", "csv"]).check().output
    rows = csv.DictReader(printed.splitlines())
    return sorted({row["op_name"] for row in rows if row["supported"] == "1"}.union(FUSED))


def judge_all(driver: Driver, only: Sequence[str], progress: Path | None) -> Tally:
    """Operations that `progress` lists as passed, by this very build of the driver, are not run again."""
    build = f"{driver.name} {hashlib.sha256(LIBRARY.read_bytes()).hexdigest()}"
    saved = json.loads(progress.read_text()) if progress and progress.exists() else {}
    passed: dict[str, int] = saved.setdefault(build, {})
    tallies = []
    for operation in only or supported_operations(driver):
        tally = Tally(passed[operation], []) if operation in passed else judge(driver, operation)
        if not tally.passed and not tally.failures:
            tally.failures.append(f"{operation}: no case ran")
        print(
            f"  {driver.name}: {operation}: {tally.passed} pass, {len(tally.failures)} fail", file=sys.stderr
        )
        tallies.append(tally)
        if progress and not tally.failures:
            passed[operation] = tally.passed
            progress.write_text(json.dumps(saved))
    return total(tallies)
