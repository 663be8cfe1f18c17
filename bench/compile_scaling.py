"""Shows how the time and memory of `spry compile` grow, on each target, when a shader gets ten times longer.

Time is the command's CPU time, and memory its peak; from each, that for an empty shader is taken away. A
shader that a target refuses counts up to the refusal.
"""

import argparse
import resource
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import bench
from support import tools

TARGETS = ("x86-64", "aarch64", "r600")


def shader(statements: list[str]) -> str:
    """Statements on `x` and `y`, which differ between invocations."""
    return "\n".join(
        [
            "#version 450",
            "#extension GL_EXT_control_flow_attributes : require",
            "layout(local_size_x = 64) in;",
            "layout(binding = 0) buffer Data { uint w[]; };",
            "void main() {",
            "uint id = gl_GlobalInvocationID.x, x = w[id], y = w[id + 64u];",
            *statements,
            "w[id] = x + y;",
            "}\n",
        ]
    )


def unrolled(count: int) -> str:
    """A small module, whose loops of 100 trips the optimizer unrolls."""
    line = (
        "[[unroll]] for (uint i = {0}u; i < {0}u + 100u; i++) if (x % (i + 2u) == 0u) {{ w[i] = x; x += i; }}"
    )
    return shader([line.format(first) for first in range(0, count, 100)])


def ifs(count: int) -> str:
    return shader([f"if (x > {number}u) w[id + {number}u] = y;" for number in range(count)])


def stores(count: int) -> str:
    return shader([f"w[{2 * number}] = x + {number}u;" for number in range(count)])


def variables(count: int) -> str:
    """Each lives across all the ifs, and one of them changes it."""
    numbers = range(count)
    return shader(
        [f"uint v{n} = w[id + {n}u];" for n in numbers]
        + [f"if (x > {n}u) {{ w[{n}] = y; v{n} += x; }}" for n in numbers]
        + [f"y = y * 3u + v{n};" for n in numbers]
    )


def cases(count: int) -> str:
    lines = [f"case {number}u: w[id + {number}u] = y; y += {number}u; break;" for number in range(count)]
    return shader(["switch (x) {", *lines, "}"])


def nest(count: int) -> str:
    return shader(
        [f"if (x > {number}u) {{ w[{number}] = y; x = w[x];" for number in range(count)] + ["y++; }"] * count
    )


def loops(count: int) -> str:
    line = "for (uint i = 0u; i < y; i++) {{ x += w[x]; if (x == {0}u) break; }}"
    return shader([line.format(number) for number in range(count)])


def breaks(count: int) -> str:
    lines = [f"x += w[x]; if (x == {number}u) break;" for number in range(count)]
    return shader(["for (;;) {", *lines, "}"])


def returns(count: int) -> str:
    return shader([f"x += w[x]; if (x == {number}u) return;" for number in range(count)])


# Each with the length of its shorter shader.
SHAPES: dict[str, tuple[Callable[[int], str], int]] = {
    "unrolled": (unrolled, 200),
    "ifs": (ifs, 500),
    "stores": (stores, 500),
    "variables": (variables, 250),
    "cases": (cases, 500),
    "nest": (nest, 83),
    "loops": (loops, 500),
    "breaks": (breaks, 500),
    "returns": (returns, 500),
}


class Cost(NamedTuple):
    milliseconds: float
    kilobytes: float
    is_refused: bool


def build(text: str, module: Path) -> Path:
    source = module.with_suffix(".comp")
    source.write_text(text)
    tools.check("glslang", "-V", source, "-o", module)
    return module


def children_milliseconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1e3


def measure(target: str, module: Path) -> Cost:
    """GNU time gives the peak: that of Python's own child would start from Python's."""
    start = children_milliseconds()
    command = (tools.SPRY, "compile", f"--target={target}", module, "-o", module.with_suffix(".o"))
    done = tools.run("time", "--format=%M", *command)
    if done.returncode not in (0, 1) or "memory" in done.stderr or "internal error" in done.stderr:
        raise tools.ToolError(f"{module.name} for {target}: {tools.first_error(done)}")
    return Cost(children_milliseconds() - start, float(done.stderr.split()[-1]), done.returncode == 1)


def row_for(target: str, modules: list[Path], rounds: int) -> list[str]:
    """`modules` are the empty shader, the shorter and the longer."""
    turns = [[measure(target, module) for module in modules] for _ in range(rounds)]
    empty, shorter, longer = (Cost(*map(min, zip(*runs))) for runs in zip(*turns))
    cells = []
    for idle, before, after in list(zip(empty, shorter, longer))[:2]:
        cells += [f"{before - idle:,.0f}", f"{after - idle:,.0f}", bench.speedup(after - idle, before - idle)]
    return [*cells, "both" if shorter.is_refused else "the longer" if longer.is_refused else ""]


def report(names: list[str], targets: list[str], rounds: int, folder: Path) -> None:
    print(f"\nspry compile, on a shader and on one ten times as long; best of {rounds}, taking turns")
    empty = build(shader([]), folder / "empty.spv")
    rows = [["shape", "statements", "target", "ms", "", "growth", "kB", "", "growth", "refused"]]
    for name in names:
        generate, count = SHAPES[name]
        modules = [build(generate(length), folder / f"{name}-{length}.spv") for length in (count, 10 * count)]
        rows += [
            [name, f"{count}", target, *row_for(target, [empty, *modules], rounds)] for target in targets
        ]
    bench.print_table(rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=SHAPES, help="run this shape; may be repeated")
    parser.add_argument(
        "--target", action="append", choices=TARGETS, help="compile for this; may be repeated"
    )
    parser.add_argument("--rounds", type=int, default=5, help="take the best of so many (default 5)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="spry-scaling.") as name:
        report(
            arguments.only or list(SHAPES),
            arguments.target or list(TARGETS),
            max(1, arguments.rounds),
            Path(name),
        )
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except tools.ToolError as error:
        sys.exit(f"compile_scaling: {error}")
