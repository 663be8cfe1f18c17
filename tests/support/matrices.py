"""Shaders that multiply cooperative matrices, with their inputs and what plain Python makes of them."""

import random
import struct
from dataclasses import dataclass

HEADER = """#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_buffer_reference : require
#define A(type, rows, columns) coopmat<type, gl_ScopeSubgroup, rows, columns, gl_MatrixUseA>
#define B(type, rows, columns) coopmat<type, gl_ScopeSubgroup, rows, columns, gl_MatrixUseB>
#define C(type, rows, columns) coopmat<type, gl_ScopeSubgroup, rows, columns, gl_MatrixUseAccumulator>
#define ROWS gl_CooperativeMatrixLayoutRowMajor
#define COLUMNS gl_CooperativeMatrixLayoutColumnMajor
"""

# By the letters of the struct module.
TYPES = {
    "e": "float16_t",
    "f": "float",
    "b": "int8_t",
    "B": "uint8_t",
    "h": "int16_t",
    "H": "uint16_t",
    "i": "int",
    "I": "uint",
}
GAP = 16  # bytes after each line

Matrix = list[list[float]]


def pack(letter: str, numbers: list[float]) -> bytes:
    return struct.pack(f"<{len(numbers)}{letter}", *numbers)


def limits(letter: str) -> tuple[int, int]:
    count = 1 << 8 * struct.calcsize(letter)
    return (-count // 2, count // 2 - 1) if letter.islower() else (0, count - 1)


def multiply(left: Matrix, right: Matrix) -> Matrix:
    columns = list(zip(*right, strict=True))
    return [[sum(a * b for a, b in zip(row, column, strict=True)) for column in columns] for row in left]


def laid_out(letter: str, matrix: Matrix, by_rows: bool) -> bytes:
    lines = matrix if by_rows else zip(*matrix, strict=True)
    return b"".join(pack(letter, list(line)) + bytes(GAP) for line in lines)


@dataclass(frozen=True)
class Product:
    """D = A * B + C. `types` has a letter for each of A, B, C and D, and `orders` an R or a C."""

    rows: int
    columns: int
    depth: int
    types: str
    orders: str = "RCRC"
    saturates: bool = False

    def matrices(self) -> list[Matrix]:
        """All four. No float is ever rounded, and with saturation the product alone always fits."""
        chance = random.Random(repr(self))

        def element(letter: str, is_addend: bool) -> float:
            if letter in "ef":
                return chance.randint(-8, 8) / 2
            low, high = limits(letter)
            if is_addend:
                return chance.choice((low + chance.randrange(99), high - chance.randrange(99), 7))
            return chance.randint(low, high)

        shapes = ((self.rows, self.depth), (self.depth, self.columns), (self.rows, self.columns))
        left, right, addend = (
            [[element(self.types[which], which == 2) for _ in range(columns)] for _ in range(rows)]
            for which, (rows, columns) in enumerate(shapes)
        )
        result = [
            [self.fitted(term + added) for term, added in zip(*lines, strict=True)]
            for lines in zip(multiply(left, right), addend, strict=True)
        ]
        return [left, right, addend, result]

    def fitted(self, number: float) -> float:
        if self.types[3] in "ef":
            return number
        low, high = limits(self.types[3])
        return min(max(number, low), high) if self.saturates else (number - low) % (high - low + 1) + low

    def case(self) -> tuple[str, bytes, bytes]:
        """The shader, what its first buffer holds, and what it must make of zeros in the second."""
        matrices = self.matrices()
        parts = [
            laid_out(letter, matrix, order == "R")
            for letter, matrix, order in zip(self.types, matrices, self.orders, strict=True)
        ]
        types, places, start = [], [], 0
        for which, (matrix, part, order) in enumerate(zip(matrices, parts, self.orders, strict=True)):
            rows, columns = len(matrix), len(matrix[0])
            types.append(f"{'ABCC'[which]}({TYPES[self.types[which]]}, {rows}, {columns})")
            stride = len(part) // (rows if order == "R" else columns) // 4
            places.append(f"{start if which < 3 else 0}, {stride}, {'ROWS' if order == 'R' else 'COLUMNS'}")
            start += len(part) // 4
        flags = ", gl_MatrixOperandsSaturatingAccumulation" if self.saturates else ""
        text = f"""{HEADER}
            layout(local_size_x = 8) in;
            layout(binding = 0) buffer Given {{ uint given[]; }};
            layout(binding = 1) buffer Results {{ uint results[]; }};
            void main() {{
                {types[0]} a; coopMatLoad(a, given, {places[0]});
                {types[1]} b; coopMatLoad(b, given, {places[1]});
                {types[2]} c; coopMatLoad(c, given, {places[2]});
                coopMatStore({types[3]}(coopMatMulAdd(a, b, c{flags})), results, {places[3]});
            }}"""
        return text, b"".join(parts[:3]), parts[3]
