"""Generates large modules: functions of any length, in shapes that invite quadratic work."""

import random
from collections.abc import Callable
from pathlib import Path

from support import tools

MEGABYTE_OF_WEIGHTS = 5200  # statements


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


def nests(count: int, opening: str, closing: str) -> str:
    """Ten nests, each as deep as a tenth of the count."""
    depth = count // 10
    return shader([opening.format(n) + closing * depth * (n % depth == depth - 1) for n in range(count)])


def nested(count: int) -> str:
    return nests(count, "if (x > {0}u) {{ uint t = f(x, y); x = t;", "}")


def scopes(count: int) -> str:
    return nests(count, "do {{ x += w[{0}]; if (x == y) break;", "w[x] = y; } while (false);")


def ladders(count: int) -> str:
    return nests(count, "if (x == {0}u) {{ w[y] = x; return; }} else {{ x += w[x];", "}")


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


def weights(count: int) -> str:
    """Straight code with many constants, like a neural network's layer."""
    numbers = random.Random(1)
    rows = [", ".join(f"{numbers.random():.6f}" for _ in range(4)) for _ in range(count)]
    lines = [f"sum += dot(samples[{number % 8}], vec4({row}));" for number, row in enumerate(rows)]
    before = "vec4 samples[8]; float sum = 0.0;"
    before += "".join(f"samples[{n}] = vec4(w[{n}], w[{n + 8}], w[{n + 16}], w[{n + 24}]);" for n in range(8))
    return shader(lines, before, "x = uint(sum);")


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
    "scopes": (scopes, "-V"),
    "ladders": (ladders, "-V"),
    "selects": (selects, "-V"),
    "loops": (loops, "-V"),
    "breaks": (breaks, "-V"),
    "returns": (returns, "-V"),
    "cases": (cases, "-V"),
    "weights": (weights, "-V"),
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
