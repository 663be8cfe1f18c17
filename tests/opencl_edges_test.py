"""OpenCL's built-in functions at their special values, on each engine and in each width.

The values are those of "Edge Case Behavior" in the OpenCL C specification, and of C99's Annex F, which it
builds on. Each is exact in every width, and the sign of a zero counts.
"""

import math
import struct
import tempfile
import unittest
from pathlib import Path

from support import tools

INF, NAN = math.inf, math.nan
FORMATS = {"half": "e", "float": "f", "double": "d"}
ENGINES = ("--engine=interp", "--engine=native", "--engine=native -O0")

# For an expression of x, y and z, where n is y as an int: its arguments, and last its value.
# `w` and `k` are a T and an int to store to.
# fmt: off
COMMON = {
    "acospi(x)": [(1, 0.0), (-1, 1), (1.5, NAN)],
    "asinpi(x)": [(-0.0, -0.0), (1, 0.5), (-1.5, NAN)],
    "atanpi(x)": [(-0.0, -0.0), (INF, 0.5), (-INF, -0.5)],
    "atan2pi(x, y)": [(0.0, -0.0, 1), (-0.0, -0.0, -1), (-0.0, 0.0, -0.0), (-0.0, -3, -1), (-2, 0.0, -0.5),
                      (2, -INF, 1), (-2, INF, -0.0), (INF, 5, 0.5), (-INF, -INF, -0.75), (INF, INF, 0.25)],
    "ceil(x)": [(-0.5, -0.0)],
    "trunc(x)": [(-0.5, -0.0)],
    "rint(x)": [(-0.5, -0.0), (2.5, 2)],
    "round(x)": [(-0.25, -0.0), (-0.5, -1), (2.5, 3), (-INF, -INF), (NAN, NAN)],
    "cospi(x)": [(-0.0, 1), (0.5, 0.0), (-1.5, 0.0), (3, -1), (INF, NAN)],
    "sinpi(x)": [(-0.0, -0.0), (3, 0.0), (-3, -0.0), (-2, -0.0), (1.5, -1), (-INF, NAN)],
    "tanpi(x)": [(-0.0, -0.0), (2, 0.0), (-2, -0.0), (3, -0.0), (-3, 0.0), (0.5, INF), (1.5, -INF),
                 (-0.5, -INF), (-1.5, INF), (INF, NAN)],
    "sin(x)": [(-0.0, -0.0), (INF, NAN), (NAN, NAN)],
    "cos(x)": [(-0.0, 1), (-INF, NAN)],
    "(sincos(x, &w), w)": [(0.0, 1), (INF, NAN)],
    "tan(x)": [(-0.0, -0.0), (INF, NAN)],
    "exp(x)": [(-0.0, 1), (-INF, 0.0), (INF, INF), (NAN, NAN), (2000, INF), (-2000, 0.0)],
    "exp2(x)": [(-0.0, 1), (-INF, 0.0), (INF, INF), (NAN, NAN)],
    "exp10(x)": [(-0.0, 1), (-INF, 0.0), (INF, INF), (NAN, NAN)],
    "expm1(x)": [(-0.0, -0.0), (-INF, -1)],
    "log(x)": [(-0.0, -INF), (1, 0.0), (-1, NAN), (INF, INF), (-INF, NAN), (NAN, NAN)],
    "log2(x)": [(0.0, -INF), (1, 0.0), (-1, NAN), (INF, INF)],
    "log10(x)": [(0.0, -INF), (1, 0.0), (-1, NAN), (INF, INF)],
    "log1p(x)": [(-0.0, -0.0), (-1, -INF), (-2, NAN)],
    "logb(x)": [(-0.0, -INF), (-INF, INF), (NAN, NAN), (2**-20, -20)],
    "ilogb(x) == FP_ILOGB0": [(-0.0, 1), (1, 0)],
    "ilogb(x) == INT_MAX": [(-INF, 1), (NAN, 1)],
    "sqrt(x)": [(-0.0, -0.0), (-1, NAN), (INF, INF)],
    "rsqrt(x)": [(0.0, INF), (-0.0, -INF), (-1, NAN), (INF, 0.0)],
    "cbrt(x)": [(-0.0, -0.0), (-INF, -INF)],
    "hypot(x, y)": [(NAN, -INF, INF), (-3, 0.0, 3)],
    "fdim(x, y)": [(1, NAN, NAN), (NAN, 1, NAN), (INF, INF, 0.0), (1, 2, 0.0)],
    "fmax(x, y)": [(NAN, 2, 2), (2, NAN, 2), (NAN, NAN, NAN)],
    "fmin(x, y)": [(NAN, 2, 2), (2, NAN, 2)],
    "maxmag(x, y)": [(-3, 2, -3), (-2, 2, 2), (NAN, 2, 2)],
    "minmag(x, y)": [(-3, 2, 2), (2, -2, -2), (2, NAN, 2)],
    "clamp(x, y, z)": [(NAN, 1, 2, 1), (INF, 1, 2, 2)],
    "sign(x)": [(-0.0, -0.0), (NAN, 0.0), (-INF, -1)],
    "step(x, y)": [(1, NAN, 1), (0.0, -0.0, 1)],
    "copysign(x, y)": [(INF, -0.0, -INF)],
    "fmod(x, y)": [(-0.0, NAN, NAN), (-0.0, 2, -0.0), (INF, 2, NAN), (2, 0.0, NAN), (-3, INF, -3)],
    "remainder(x, y)": [(-4, 2, -0.0), (3, 2, -1), (2, 0.0, NAN)],
    "remquo(x, y, &k)": [(INF, 2, NAN), (2, 0.0, NAN), (5, 2, 1)],
    "(remquo(x, y, &k), k)": [(INF, 2, 0), (2, 0.0, 0), (NAN, 2, 0), (2, NAN, 0), (2, INF, 0), (-7, 2, -4),
                              (258, -2, -1)],
    "fract(x, &w)": [(0.0, 0.0), (-0.0, -0.0), (INF, 0.0), (-INF, -0.0), (NAN, NAN), (-0.25, 0.75)],
    "(fract(x, &w), w)": [(-0.0, -0.0), (-INF, -INF), (NAN, NAN), (-0.25, -1)],
    "fract(-nextafter(x, y), &w) < 1": [(0.0, 1, 1)],
    "modf(x, &w)": [(-INF, -0.0), (-2, -0.0), (NAN, NAN)],
    "(modf(x, &w), w)": [(-INF, -INF), (-0.5, -0.0)],
    "frexp(x, &k)": [(-INF, -INF), (NAN, NAN), (-0.0, -0.0), (2**-20, 0.5)],
    "(frexp(x, &k), k)": [(INF, 0), (NAN, 0), (0.0, 0), (2**-20, -19)],
    "ldexp(x, n * 1000000)": [(1, 2048, INF), (-1, -2048, -0.0), (-0.0, 2048, -0.0), (INF, -2048, INF)],
    "nextafter(x, y)": [(0.0, -0.0, -0.0), (NAN, 1, NAN), (1, NAN, NAN)],
    "nextafter(nextafter(x, y), z)": [(-0.0, 1, -1, 0.0), (0.0, -1, 1, -0.0), (INF, 0, INF, INF)],
    "lgamma(x)": [(1, 0.0), (0.0, INF), (-2, INF), (-INF, INF)],
    "(lgamma_r(x, &k), k)": [(0.0, 0), (-0.0, 0), (-1, 0), (-2, 0), (-0.5, -1), (-1.5, 1), (-2.5, -1), (3, 1),
                             (1.5, 1), (INF, 1)],
    "tgamma(x)": [(-0.0, -INF), (-1, NAN), (-INF, NAN), (INF, INF)],
    "erfc(x)": [(-INF, 2), (INF, 0.0)],
    "tanh(x)": [(-0.0, -0.0), (-INF, -1)],
    "atanh(x)": [(-1, -INF), (2, NAN)],
    "pow(x, y)": [(-0.0, -INF, INF), (NAN, 0.0, 1), (1, NAN, 1), (-1, INF, 1), (-0.0, -3, -INF),
                  (-2, 0.5, NAN)],
    "pown(x, n)": [(NAN, 0, 1), (INF, 0, 1), (-0.0, -3, -INF), (-0.0, -2, INF), (-0.0, 2, 0.0),
                   (-0.0, 3, -0.0)],
    "powr(x, y)": [(2, -0.0, 1), (-0.0, -3, INF), (-0.0, -INF, INF), (-0.0, 3, 0.0), (1, 7, 1), (-2, 2, NAN),
                   (0.0, 0.0, NAN), (INF, 0.0, NAN), (1, INF, NAN), (1, NAN, NAN), (NAN, 0.0, NAN)],
    "rootn(x, n)": [(-0.0, -3, -INF), (-0.0, -2, INF), (-0.0, 2, 0.0), (-0.0, 3, -0.0), (-4, 2, NAN),
                    (4, 0, NAN), (-INF, 3, -INF), (INF, -2, 0.0)],
    "fma(x, y, z)": [(INF, 0.0, 1, NAN), (INF, 1, -INF, NAN), (-0.0, 1, -0.0, -0.0), (2, 3, -6, 0.0),
                     (2, 3, INF, INF)],
    "normalize((T2)(x, y)).x": [(INF, 1, 1), (-1, INF, -0.0), (-INF, 2, -1), (INF, NAN, NAN), (1, NAN, NAN),
                                (-0.0, 0.0, -0.0)],
    "normalize((T4)(x, y, z, z)).x": [(-INF, INF, INF, -0.5)],
    "normalize(x)": [(-INF, -1), (-0.0, -0.0)],
    "length((T2)(x, y))": [(-INF, 1, INF), (NAN, 1, NAN), (-0.0, 0.0, 0.0)],
    "convert_short_sat(x) / 32": [(NAN, 0), (INF, 1023), (-INF, -1024)],
}
# fmt: on


def cases_for(name):
    """With those at the ends of a type's range, and a sum that a second rounding would get wrong."""
    top, least, digits = {"half": (15, -24, 11), "float": (127, -149, 24), "double": (1023, -1074, 53)}[name]
    large, tiny, unit = 2.0**top, 2.0**least, 2.0 ** (1 - digits)
    tie = (1.5, 1 + unit)  # their product is halfway between 1.5 + unit and 1.5 + 2 unit
    return COMMON | {
        "normalize((T4)(x)).x": [(1.5 * large, 0.5), (tiny, 0.5)],
        "length((T4)(x))": [(large / 2, large), (tiny, 2 * tiny)],
        "distance((T4)(x), (T4)(y))": [(large / 4, -large / 4, large), (tiny, 0.0, 2 * tiny)],
        "fma(y, x, z)": [
            (*tie, -tiny, 1.5 + unit),
            (*tie, 0.0, 1.5 + 2 * unit),
            (1.5, 1 + 3 * unit, tiny, 1.5 + 5 * unit),
            (-1.5, 1 + 3 * unit, -tiny, -1.5 - 5 * unit),
            (large, 2, -large, large),
        ],
    }


def kernel_for(name, cases):
    lines = ["#pragma OPENCL EXTENSION cl_khr_fp16 : enable"]
    lines += [f"typedef {name}{lanes} T{lanes};" for lanes in ("", 2, 4)]
    lines.append("kernel void edges(global T *at) {")
    lines += [
        f"for (global T *end = at + {4 * len(rows)}; at != end; at += 4) {{"
        f" T x = at[0], y = at[1], z = at[2], w; int n = convert_int_sat(y), k; at[3] = {expression}; }}"
        for expression, rows in cases.items()
    ]
    return "\n".join([*lines, "}"])


class Edges(unittest.TestCase):
    def test_special_values(self):
        tools.need("clang-15", "llvm-spirv")
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, letter in FORMATS.items():
            cases = cases_for(name)
            (folder / "k.cl").write_text(kernel_for(name, cases))
            tools.check("clang-15", "-target", "spir64", "-O0", "-emit-llvm", "-c", "k.cl", cwd=folder)
            tools.check("llvm-spirv", "k.bc", "-o", "k.spv", cwd=folder)
            rows = [(expression, row[:-1], row[-1]) for expression in cases for row in cases[expression]]
            layout = struct.Struct(f"<4{letter}")
            (folder / "in").write_bytes(b"".join(layout.pack(*(*given, 7, 7, 7)[:4]) for _, given, _ in rows))
            for engine in ENGINES:
                with self.subTest(name, engine=engine):
                    launch = ("--groups", "1,1,1", "--local", "1", "--arg", "buffer:in:out")
                    tools.check("spry", "run", "k.spv", *engine.split(), *launch, cwd=folder)
                    results = layout.iter_unpack((folder / "out").read_bytes())
                    tools.fail_on(
                        f"{expression} of {given} is {result}, not {expected}"
                        for (expression, given, expected), (*_, result) in zip(rows, results, strict=True)
                        if repr(result) != repr(float(expected))
                    )


if __name__ == "__main__":
    tools.main()
