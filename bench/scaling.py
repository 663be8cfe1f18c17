"""Shows how Spry's time and memory grow when one function gets ten times longer, beside spirv-opt's.

Exits with 1 if either grows more than 15 times. Memory is what optimizing adds to the process's peak.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support import tools

import bench

MOST_GROWTH = 15
NESTING = 500  # at most; SPIR-V allows 1,023


def shader(statements: list[str], before: str = "", after: str = "") -> str:
    return "\n".join(
        [
            "#version 450",
            "layout(binding = 0) buffer Data { uint w[]; };",
            "uint f(uint a, uint b) { if (a > b) return a - b; if (a == 3u) w[9] = a; return a * b + 1u; }",
            "void main() {",
            "uint x = w[0], y = w[1];",
            before,
            *statements,
            after,
            "w[0] = x; w[1] = y;",
            "}\n",
        ]
    )


def calls(count: int) -> str:
    line = "if (x > {0}u) {{ uint t = f(x, y); w[t & 7u] = x; x = t; }} else y += x ^ {0}u;"
    return shader([line.format(number) for number in range(count)])


def nested(count: int) -> str:
    """Ten nests, each as deep as a tenth of the count."""
    depth = min(count // 10, NESTING)
    line = "if (x > {0}u) {{ uint t = f(x, y); x = t;"
    return shader([line.format(n) + "}" * depth * (n % depth == depth - 1) for n in range(count)])


def selects(count: int) -> str:
    return shader([f"if (x > {number}u) x += y; else y += x ^ {number}u;" for number in range(count)])


def loops(count: int) -> str:
    line = "for (uint i = 0u; i < y; i++) {{ uint t = f(x, i); if (t == {0}u) break; x += t; }}"
    return shader([line.format(number) for number in range(count)])


def breaks(count: int) -> str:
    line = "uint v{0} = w[{0}] + x; if (v{0} == y) break; x ^= v{0};"
    return shader([line.format(number) for number in range(count)], "for (;;) {", "}")


def returns(count: int) -> str:
    """Early returns from a function that is inlined."""
    lines = [f"uint v{n} = w[{n}] + a; if (v{n} == b) return a; a ^= v{n};" for n in range(count)]
    callee = "\n".join(["uint g(uint a, uint b) {", *lines, "return b;", "}", "void main"])
    return shader(["x = g(x, y);"]).replace("void main", callee)


def cases(count: int) -> str:
    """Some share a break, and some fall through."""
    bodies = ("x += {0}u;", "w[{0}] = x; break;", "break;")
    lines = [f"case {number}u: " + bodies[number % 3].format(number) for number in range(count)]
    return shader(lines, "switch (y) {", "default: x = 0u; }")


def irreducible(count: int) -> str:
    """A kernel of cycles that can be entered at either block."""
    lines = [
        "OpCapability Addresses",
        "OpCapability Kernel",
        "OpMemoryModel Physical32 OpenCL",
        'OpEntryPoint Kernel %main "main"',
        "%void = OpTypeVoid",
        "%bool = OpTypeBool",
        "%uint = OpTypeInt 32 0",
        "%pointer = OpTypePointer CrossWorkgroup %uint",
        "%type = OpTypeFunction %void %pointer %uint",
        "%main = OpFunction %void None %type",
        "%p = OpFunctionParameter %pointer",
        "%y = OpFunctionParameter %uint",
    ]
    for n in range(count):
        for block, targets in (("s", f"%a{n} %b{n}"), ("a", f"%b{n} %s{n + 1}"), ("b", f"%a{n} %s{n + 1}")):
            name = f"%{block}{n}"
            lines += [
                f"{name} = OpLabel",
                f"{name}_old = OpLoad %uint %p",
                f"{name}_new = OpIAdd %uint {name}_old %y",
                f"OpStore %p {name}_new",
                f"{name}_test = OpULessThan %bool {name}_new %y",
                f"OpBranchConditional {name}_test {targets}",
            ]
    return "\n".join([*lines, f"%s{count} = OpLabel", "OpReturn", "OpFunctionEnd\n"])


# Each with glslang's options, or None for assembly text.
SHAPES: dict[str, tuple[Callable[[int], str], str | None]] = {
    "calls": (calls, "-V"),
    "nested": (nested, "-V"),
    "calls-debug": (calls, "-gVS"),
    "nested-debug": (nested, "-gVS"),
    "selects": (selects, "-V"),
    "loops": (loops, "-V"),
    "breaks": (breaks, "-V"),
    "returns": (returns, "-V"),
    "cases": (cases, "-V"),
    "irreducible": (irreducible, None),
}


def build(shape: str, count: int, folder: Path) -> Path:
    generate, option = SHAPES[shape]
    module = folder / f"{shape}-{count}.spv"
    source = module.with_suffix(".comp" if option else ".spvasm")
    source.write_text(generate(count))
    if option:
        tools.check("glslang", "-V", option, source, "-o", module)
    else:
        tools.check("spirv-as", "--target-env", "spv1.0", source, "-o", module)
    return module


def report(optimizer: str, shapes: list[str], count: int, folder: Path, rounds: int) -> float:
    """Returns the greatest growth."""
    print(f"\n{optimizer}, in process, from {count:,} to {count * 10:,} statements; best of {rounds}")
    rows = [["shape", "ms", "ms", "growth", "kB", "kB", "growth"]]
    greatest = 0.0
    for shape in shapes:
        runs = [bench.measure_alone(optimizer, build(shape, n, folder), rounds) for n in (count, count * 10)]
        times = [run.nanoseconds / 1e9 for run in runs]
        sizes = [max(1, run.peak_kilobytes - run.idle_kilobytes) for run in runs]
        greatest = max(greatest, times[1] / times[0], sizes[1] / sizes[0])
        rows.append([shape, *map(bench.milliseconds, times), bench.speedup(times[1], times[0])])
        rows[-1] += [*(f"{size:,}" for size in sizes), bench.speedup(sizes[1], sizes[0])]
    bench.print_table(rows)
    return greatest


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=SHAPES, help="run this shape; may be repeated")
    parser.add_argument("--rounds", type=int, default=9, help="take Spry's best of so many (default 9)")
    parser.add_argument("--without-peer", action="store_true", help="measure Spry alone")
    arguments = parser.parse_args()
    shapes = arguments.only or list(SHAPES)
    optimizers = bench.choose_optimizers(arguments.without_peer)
    with tempfile.TemporaryDirectory(prefix="spry-scaling.") as name:
        greatest = report(bench.SPRY, shapes, 500, Path(name), max(1, arguments.rounds))
        if bench.PEER in optimizers:
            report(bench.PEER, shapes, 50, Path(name), 1)
    return 0 if greatest <= MOST_GROWTH else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except tools.ToolError as error:
        sys.exit(f"scaling: {error}")
