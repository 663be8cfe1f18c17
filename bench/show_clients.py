"""Runs real Vulkan programs on Spry and on lavapipe, and shows if each is right, its speed and its memory.

The exit status is 1 if a row is wrong on Spry: it fails, gives a wrong result, or gets an error from the
validation layer that it does not get on lavapipe. Speed and memory are shown, and decide nothing.
"""

import argparse
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import bench
import chart
from applications import backend_ops, validation
from applications.clients import CLIENTS, MODELS, Client, Llama, WebGpu
from applications.drivers import DRIVERS, LAVAPIPE, PROGRAMS, SPRY, Driver, Finished
from support import tools

BROKEN_RULES = "validation errors"
FIRST_TOKEN = "first token"


class Fact(NamedTuple):
    name: str
    text: str
    cost: float | None = None  # where less is better
    rules: frozenset[str] = frozenset()


Row = Callable[[Driver], Iterator[Fact]]  # raises ToolError if it is wrong


def validated(driver: Driver, *runs: Callable[[Driver], Finished]) -> Fact:
    rules = frozenset(rule for run in runs for rule in validation.errors(driver, run))
    return Fact(BROKEN_RULES, str(len(rules)), rules=rules)


def run_vulkaninfo(driver: Driver) -> Finished:
    done = driver.run([PROGRAMS / "bin" / "vulkaninfo", "--show-formats"]).check()
    driver.check_device("".join(re.findall(r"deviceName *= (.*)", done.output)))
    return done


def vulkaninfo_row(driver: Driver) -> Iterator[Fact]:
    yield Fact("Vulkan", re.findall(r"apiVersion *= (\S+)", run_vulkaninfo(driver).output)[0])
    yield validated(driver, run_vulkaninfo)


def client_row(client: Client, driver: Driver) -> Iterator[Fact]:
    measurement = client.measure(driver)
    for work, seconds in measurement.seconds.items():
        yield Fact(work, client.show(seconds), seconds)
    if isinstance(client, Llama):
        seconds = client.first_token_seconds(driver)
        yield Fact(FIRST_TOKEN, f"{seconds:.2f} s", seconds)
    if isinstance(client, WebGpu) and driver == SPRY:  # lavapipe's filters are too coarse for these
        yield Fact("other features that are right", str(client.try_features(driver).output.count(": right")))
    yield Fact("peak memory", f"{measurement.peak_bytes / 1e6:,.0f} MB", measurement.peak_bytes)
    yield validated(driver, client.run_briefly)
    if driver == SPRY:
        client.compare(driver, LAVAPIPE)


def tallied(tally: backend_ops.Tally) -> Iterator[Fact]:
    yield Fact("cases that pass", f"{tally.passed:,} of {tally.passed + len(tally.failures):,}")
    if tally.failures:
        raise tools.ToolError("\n    ".join(tally.failures))


def slice_row(driver: Driver) -> Iterator[Fact]:
    yield from tallied(backend_ops.judge_slice(driver))
    slices = backend_ops.SLICE.items()
    yield validated(
        driver, *(partial(backend_ops.run, operation=name, cases=cases) for name, cases in slices)
    )


def all_operations_row(only: Sequence[str], progress: Path | None, driver: Driver) -> Iterator[Fact]:
    yield from tallied(backend_ops.judge_all(driver, only, progress))


def run_scripts(driver: Driver) -> Finished:
    importing = driver.with_environment(PYTHONPATH=str(tools.ROOT / "tests"), SPRY=str(tools.SPRY))
    return importing.run([sys.executable, "-m", "conformance.through_vulkan"])


def scripts_row(driver: Driver) -> Iterator[Fact]:
    done = run_scripts(driver)
    for suite, share in re.findall(r"(?m)^(\w+): (\d+ of \d+)", done.output):
        yield Fact(f"{suite} as by spry run", share)
    done.check()


def show(name: str, row: Row, drivers: Sequence[Driver]) -> bool:
    """Returns whether the row is right on Spry."""
    facts: dict[str, dict[str, Fact]] = {}  # by name and by driver
    faults: dict[str, str] = {}
    for driver in drivers:
        try:
            for fact in row(driver):
                facts.setdefault(fact.name, {})[driver.name] = fact
        except tools.ToolError as error:
            faults[driver.name] = str(error)
    rules = {driver: fact.rules for driver, fact in facts.get(BROKEN_RULES, {}).items()}
    if ours_alone := rules.pop(SPRY.name, frozenset()).difference(*rules.values()):
        faults.setdefault(SPRY.name, "the validation layer reports " + ", ".join(sorted(ours_alone)))

    table = [[name.ljust(24), *(driver.name.rjust(16) for driver in drivers), "times better"]]
    table.append(["  result", *("WRONG" if driver.name in faults else "right" for driver in drivers), ""])
    for label, own in facts.items():
        costs = {driver: fact.cost for driver, fact in own.items() if fact.cost}
        ours = costs.pop(SPRY.name, None)
        ratio = min(costs.values()) / ours if ours and costs else None
        table.append([f"  {label}", *(own[each.name].text if each.name in own else "-" for each in drivers)])
        table[-1].append(f"{ratio:.2f}x" if ratio else "")
        if ratio and label == FIRST_TOKEN:
            chart.record("llama.cpp's first token, beside lavapipe", ratio)
    print()
    bench.print_table(table)
    for driver_name, fault in faults.items():
        print(f"  on {driver_name}: {fault}")
    sys.stdout.flush()
    return SPRY.name not in faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    rows: dict[str, Row] = {
        "vulkaninfo": vulkaninfo_row,
        **{name: partial(client_row, client) for name, client in CLIENTS.items()},
        "ops": slice_row,
        "scripts": scripts_row,
        "all-ops": lambda driver: all_operations_row(options.operations, options.resume, driver),
    }
    longer = [*(Llama(kind).name for kind in MODELS[1:]), "all-ops"]
    usual = [name for name in rows if name not in longer]
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help=f"by default {', '.join(usual)}; also {', '.join(longer)}"
    )
    parser.add_argument(
        "--drivers", nargs="+", choices=DRIVERS, help="by default spry, and lavapipe but for all-ops"
    )
    parser.add_argument("--operations", nargs="+", default=[], metavar="OP", help="all-ops: only these")
    parser.add_argument(
        "--resume",
        type=Path,
        metavar="FILE",
        help="all-ops: note here what passes, and skip what this build of the driver has passed",
    )
    options = parser.parse_args()
    if unknown := set(options.rows) - rows.keys():
        parser.error(f"there is no row {', '.join(sorted(unknown))}")
    wrong = []
    for name in options.rows or usual:
        drivers = [SPRY] if name == "all-ops" else [SPRY, LAVAPIPE]
        if not show(name, rows[name], [DRIVERS[each] for each in options.drivers or ()] or drivers):
            wrong.append(name)
    print(f"\nWrong on Spry: {', '.join(wrong)}" if wrong else "\nNo row is wrong on Spry.")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
