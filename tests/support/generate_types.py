"""The GLSL types and statement trees of generated shaders."""

from collections.abc import Iterator
from dataclasses import dataclass, field

# The prefix of each scalar's vectors, and its width in bits.
SCALARS = {
    "bool": ("b", 1),
    "int": ("i", 32),
    "uint": ("u", 32),
    "int8_t": ("i8", 8),
    "uint8_t": ("u8", 8),
    "int16_t": ("i16", 16),
    "uint16_t": ("u16", 16),
    "int64_t": ("i64", 64),
    "uint64_t": ("u64", 64),
    "float": ("", 32),
    "double": ("d", 64),
}


@dataclass(frozen=True)
class Vector:
    """A scalar is a vector of one lane."""

    scalar: str
    lanes: int = 1

    def __str__(self) -> str:
        return self.scalar if self.lanes == 1 else f"{SCALARS[self.scalar][0]}vec{self.lanes}"

    @property
    def width(self) -> int:
        return SCALARS[self.scalar][1]

    @property
    def is_integer(self) -> bool:
        return "int" in self.scalar

    @property
    def is_signed(self) -> bool:
        return self.scalar.startswith("int")

    @property
    def is_float(self) -> bool:
        return self.scalar in ("float", "double")

    def of(self, scalar: str) -> "Vector":
        return Vector(scalar, self.lanes)


@dataclass(frozen=True)
class Matrix:
    columns: int
    rows: int

    def __str__(self) -> str:
        return f"mat{self.columns}x{self.rows}"


@dataclass(frozen=True)
class Array:
    element: "Type"
    length: int

    def __str__(self) -> str:
        name, bracket, inner = str(self.element).partition("[")
        return f"{name}[{self.length}]{bracket}{inner}"


@dataclass(frozen=True)
class Struct:
    name: str
    members: tuple["Type", ...]

    def __str__(self) -> str:
        return self.name


Type = Vector | Matrix | Array | Struct

BOOL, INT, UINT, FLOAT = Vector("bool"), Vector("int"), Vector("uint"), Vector("float")


def parts(type_: Type) -> list[tuple[str, Type]]:
    """The immediate parts of a value: what to write after it, and the type that gives."""
    match type_:
        case Struct(_, members):
            return [(f".m{i}", member) for i, member in enumerate(members)]
        case Array(element, length):
            return [(f"[{i}]", element) for i in range(length)]
        case Matrix(columns, rows):
            return [(f"[{i}]", Vector("float", rows)) for i in range(columns)]
        case Vector(scalar, lanes):
            return [(f".{name}", Vector(scalar)) for name in "xyzw"[:lanes] if lanes > 1]


def scalars(text: str, type_: Type) -> Iterator[tuple[str, Vector]]:
    """Every scalar in the value that `text` names."""
    if isinstance(type_, Vector) and type_.lanes == 1:
        yield text, type_
    for suffix, part in parts(type_):
        yield from scalars(text + suffix, part)


def contains(type_: Type, wanted: Type) -> bool:
    """Whether members, indices and swizzles lead from one type to the other."""
    if isinstance(type_, Vector) and isinstance(wanted, Vector):
        return type_.scalar == wanted.scalar and type_.lanes >= wanted.lanes
    return type_ == wanted or any(contains(part, wanted) for part in {part for _, part in parts(type_)})


@dataclass(frozen=True)
class Variable:
    name: str
    type: Type
    writable: bool = True


@dataclass(frozen=True)
class Function:
    name: str
    result: Type | None
    parameters: list[tuple[str, Type]]  # "in", "out" or "inout"
    size: int  # in statements, with calls inlined
    work: int  # the most statements that one call runs


@dataclass
class Statement:
    """Lines, and bodies of further statements between them.

    Whatever keeps a shader defined and terminating is in the lines. So deleting a statement from a body
    either leaves it so, or makes it fail to compile.
    """

    pieces: list["str | list[Statement]"] = field(default_factory=list)

    def bodies(self) -> list[list["Statement"]]:
        return [piece for piece in self.pieces if isinstance(piece, list)]

    def lines(self) -> Iterator[str]:
        for piece in self.pieces:
            if isinstance(piece, str):
                yield piece
            else:
                for statement in piece:
                    yield from statement.lines()

    def __str__(self) -> str:
        text, depth = "", 0
        for line in self.lines():
            depth -= line.startswith("}")
            text += "    " * depth + line + "\n"
            depth += line.endswith("{")
        return text
