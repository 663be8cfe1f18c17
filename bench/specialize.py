#!/usr/bin/env python3
"""Measures the specialization of prepared modules, against spirv-opt and optionally a peer.

Each module is stripped of debug instructions. Every spec constant gets its default, except that an
integer whose default is 0 or 1 and which sizes a workgroup gets 32. spirv-opt sets, freezes and folds
them and runs -O; its time is that of the whole process, without validation.

A peer is a command that takes ROUNDS MODULE OUT ID=BITS..., prepares the module, specializes it ten times
a round, writes the result to OUT, and prints the best round's nanoseconds of processor time for one
specialization. It fails on a module that it does not accept. Spry's own is measure-specialize.
"""

import argparse
import resource
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import interface, modules, tools

OP_TRUE, OP_FALSE, OP_SCALAR, OP_COMPOSITE, OP_EXECUTION_MODE_ID = 48, 49, 50, 51, 331
WORKGROUP_SIZE = (11, 25)  # BuiltIn WorkgroupSize


class Result(NamedTuple):
    microseconds: float
    instructions: int


class Row(NamedTuple):
    name: str
    value_count: int
    spry: Result
    spirv_opt: Result | None
    peer: Result | None


def choose_values(binary: bytes) -> tuple[dict[int, int], dict[int, int]]:
    """The bits of every spec constant, and those of them that are not the default."""
    listing = list(interface.instructions(binary))
    decorations = [operands for opcode, operands in listing if opcode == interface.OP_DECORATE]
    ids = {operands[0]: operands[2] for operands in decorations if operands[1] == interface.SPEC_ID}
    size = [operands[0] for operands in decorations if operands[1:] == WORKGROUP_SIZE]
    widths = [operands[2] for opcode, operands in listing if opcode == OP_COMPOSITE and operands[1] in size]
    widths += [operands[2] for opcode, operands in listing if opcode == OP_EXECUTION_MODE_ID]
    values, changed = {}, {}
    for opcode, operands in listing:
        if opcode in (OP_TRUE, OP_FALSE, OP_SCALAR) and operands[1] in ids:
            bits = sum(word << 32 * index for index, word in enumerate(operands[2:])) + (opcode == OP_TRUE)
            values[ids[operands[1]]] = bits
            if operands[1] in widths and bits <= 1:
                changed[ids[operands[1]]] = 32
    return values | changed, changed


def measure(program: str, module: Path, values: dict[int, int], rounds: int) -> Result | None:
    output = module.with_name("result.spv")
    done = tools.run(program, str(rounds), module, output, *(f"{key}={bits}" for key, bits in values.items()))
    return (
        None
        if done.returncode
        else Result(float(done.stdout) / 1e3, interface.count_in_functions(output.read_bytes()))
    )


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure_spirv_opt(module: Path, changed: dict[int, int]) -> Result | None:
    output = module.with_name("theirs.spv")
    defaults = " ".join(f"{key}:{bits}" for key, bits in changed.items())
    flags = [f"--set-spec-const-default-value={defaults}"] if changed else []
    flags += ["--freeze-spec-const", "--fold-spec-const-op-composite", "-O", "--skip-validation"]
    start = processor_seconds()
    if tools.run("spirv-opt", *flags, module, "-o", output).returncode:
        return None
    return Result((processor_seconds() - start) * 1e6, interface.count_in_functions(output.read_bytes()))


def summarize(label: str, pairs: list[tuple[Result, Result]]) -> None:
    if not pairs:
        return
    ours, theirs = zip(*pairs)
    ratio = statistics.geometric_mean(other.microseconds / own.microseconds for own, other in pairs)
    print(f"\n{label}: {len(pairs)} modules")
    for name, side in (("Spry", ours), ("the other", theirs)):
        total = sum(result.microseconds for result in side)
        print(f"  {name:10}{total:12,.0f} us {sum(result.instructions for result in side):10,} instructions")
    print(f"  Spry is {ratio:.2f} times as fast (geometric mean)", end="")
    print(f", slower on {sum(own.microseconds > other.microseconds for own, other in pairs)}", end="")
    print(f", larger on {sum(own.instructions > other.instructions for own, other in pairs)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", help="the peer's command")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--every", type=int, default=1, help="take one module in so many")
    parser.add_argument("--no-spirv-opt", action="store_true")
    parser.add_argument("--modules", action="store_true", help="print a line for each module")
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as name:
        for path in modules.gather(arguments.folder, Path(name, "in"))[:: arguments.every]:
            module = Path(name, "stripped.spv")
            tools.check(tools.SPRY.with_name("spry-opt"), "--strip-debug", path, "-o", module)
            values, changed = choose_values(module.read_bytes())
            spry = measure("measure-specialize", module, values, arguments.rounds)
            if not spry:
                print(f"left out, as Spry refuses its values: {path.name}")
                continue
            compares = values and not arguments.no_spirv_opt
            theirs = measure_spirv_opt(module, changed) if compares else None
            peer = measure(arguments.peer, module, values, arguments.rounds) if arguments.peer else None
            rows.append(Row(path.name, len(values), spry, theirs, peer))
            if arguments.modules:
                cells = [f"{side[0]:10.1f} us {side[1]:6}" if side else " " * 20 for side in rows[-1][2:]]
                print(f"{path.name:50}{len(values):3} constants", *cells, flush=True)
    summarize("Against spirv-opt", [(row.spry, row.spirv_opt) for row in rows if row.spirv_opt])
    for label, wanted in (("with", True), ("without", False)):
        chosen = [(row.spry, row.peer) for row in rows if row.peer and bool(row.value_count) == wanted]
        summarize(f"Against the peer, {label} spec constants", chosen)


if __name__ == "__main__":
    main()
