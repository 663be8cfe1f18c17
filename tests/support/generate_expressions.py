"""Random GLSL expressions whose value is the same on every device.

Divisors, shifts, bit fields and indices are masked into range or guarded. Floats are whole numbers, at most
STORED in a variable and at most EXACT anywhere, so no operation rounds; the sign of a zero is never seen.
Side effects may come in any order: the judge is the compiled module, which has fixed one.
"""

import math
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from support.generate_types import (
    BOOL,
    INT,
    UINT,
    Array,
    Function,
    Matrix,
    Struct,
    Type,
    Variable,
    Vector,
    contains,
    parts,
)

STORED = 64
EXACT = 1 << 20
MOST_WORK = 800  # statements run by one function; lavapipe is slow to compile what it unrolls

COMPARISONS = {
    "<": "lessThan",
    "<=": "lessThanEqual",
    ">": "greaterThan",
    ">=": "greaterThanEqual",
    "==": "equal",
    "!=": "notEqual",
}

# In these tables a, b and c are operands, p and q conditions, j and k literals, n and m shift counts, T the
# type, and `top` its largest value.
INTEGER_FORMS = """
    {a} + {b}; {a} - {b}; {a} * {b}; {a} ^ {b}; {a} & {b}; {a} | {b}; {a} + {k}; {a} * {k}; {a} ^ {b} + {c}
    -{a}; ~{a}; min({a}, {b}); max({a}, {b}); clamp({a}, min({j}, {k}), max({j}, {k}))
    {a} << {n}; {a} >> {n}; {a} << ({b} & {T}({last})); {a} >> ({b} & {T}({last}))
    {a} / (({b} & {T}(15)) + {T}(1)); ({a} & {top}) % (({b} & {T}(15)) + {T}(1))
    {a} / {T}({divisor}); ({a} & {top}) % {T}({divisor}); mix({a}, {b}, {lanes})
"""
SIGNED_FORMS = "abs({a}); sign({a}); {a} / {T}(-2 * {divisor}); abs(-{a}); -{a} / {T}({divisor})"
WORD_FORMS = """
    {T}(bitCount({a})); {T}(findLSB({a})); {T}(findMSB({a})); bitfieldReverse({a})
    bitfieldExtract({a}, {field}); bitfieldInsert({a}, {b}, {field})
"""
# Identities, and near misses of identities.
INTEGER_BAIT = """
    {a} + {T}(0); {T}(0) - {a}; {a} * {T}(1); {a} * {T}(0); {a} * ~{T}(0); {a} / {T}(1); {a} - {a}; {a} ^ {a}
    {a} & {a}; {a} | ~{a}; {a} & ~{T}(0); {a} | ~{T}(0); ~(~{a}); -(-{a}); ~{a} + {T}(1); -({a} - {b})
    ({a} + {b}) - {b}; ({a} - {b}) + {b}; {a} - ({a} - {b}); {a} - ({b} + {a}); ({a} ^ {b}) ^ {a}
    ({a} + {j}) + {k}; ({j} - {a}) - {k}; {j} - ({a} - {k}); {j} - ({k} - {a}); ({a} * {j}) * {k}
    ({a} + {j}) * {k}; {a} * {j} + {a} * {k}; {a} * {b} - {a} * {c}; {a} + -{b}; -{a} * -{b}
    ({a} & {j}) & {k}; ({a} | {j}) & {k}; ({a} & {j}) | {k}; ({a} ^ {j}) ^ {k}; ({a} & {b}) | {a}
    ({a} & {k}) | ({a} & ~{k}); ~{a} & ~{b}; ({a} << {n}) >> {n}; ({a} >> {n}) << {n}; ({a} << {n}) << {m}
    ({a} >> {n}) >> {m}; ({a} >> {n}) & {k}; ({a} << {n}) | ({a} >> {m}); ({a} & {k}) >> {n}
    ({a} * {T}({divisor})) / {T}({divisor}); ({a} / {T}({divisor})) * {T}({divisor})
    ({a} / {T}({divisor})) / {T}(64); min({a}, {a}); max(min({a}, {j}), {k}); min(max({a}, {b}), {a})
    {p} ? {a} : {a}; {p} ? {T}(1) : {T}(0); !{p} ? {j} : {k}; ({p} ? {j} : {k}) + {k}
    {p} ? ({p} ? {a} : {b}) : {c}; {p} ? {a} : ({q} ? {a} : {b}); {a} == {b} ? {a} : {b}
"""
SCALAR_BAIT = """
    {a} < {b} ? {a} : {b}; {a} >= {b} ? {a} : {b}; {a} < {T}(0) ? -{a} : {a}; {b} > {T}(0) ? {a} / {b} : {c}
"""
COMPARISON_BAIT = """
    {a} {order} {a}; !({a} {order} {b}); {a} + {j} {order} {k}; {a} + {k} {order} {a}
    {a} - {b} {order} {T}(0); {a} - {b} {order} {a} - {c}; {a} + {c} {order} {b} + {c}
    -{a} {order} {k}; ~{a} {order} ~{b}; ({a} & {j}) {order} {k}; ({a} ^ {j}) {order} {k}; {k} {order} {a}
    {a} {order} {T}(0); {a} {order} {top}; {a} {order} ~{top}; {a} * {j} {order} {k}; {a} >> {n} {order} {k}
    ({p} ? {j} : {k}) {order} {k}; {a} < {b} || {a} == {b}; {a} > {j} && {a} < {k}; min({a}, {j}) {order} {k}
"""
LOGICAL_FORMS = """
    {a} && {b}; {a} || {b}; {a} && {b}; {a} || {b}; {a} ^^ {b}; !{a}; {a} == {b}; {a} && {b} || {c}
    ({a} || {b}) && {c}; !(!{a} && !{b}); {a} && !{a}; {a} || ({a} && {b}); {a} != true; {a} ? {b} : false
    {a} ? true : {b}; {a} ? false : true
"""
# These give no more than their operands' bound.
FLOAT_FORMS = """
    -{a}; abs({a}); sign({a}); min({a}, {b}); max({a}, {b}); step({a}, {b}); mix({a}, {b}, {lanes})
    clamp({a}, min({j}, {k}), max({j}, {k})); floor({a} * 0.25); ceil({a} / 2.0); trunc({a} * 0.75)
    roundEven({a} * 0.5); fract({a} * 0.125) * 8.0; mod({a}, 16.0); {a} * 1.0; {a} + 0.0; 0.0 - {a}
    {a} * 0.0; {a} / -1.0; -(-{a}); {a} - {a}; ({a} * 4.0) * 0.25; ({a} + {k}) - {k}
"""

Choice = TypeVar("Choice")


def forms(table: str) -> list[str]:
    return [form.strip() for line in table.strip().splitlines() for form in line.split(";")]


class Blanks(dict[str, str]):
    """Fills each blank of a form on first use, so that a repeated blank repeats its text."""

    def __init__(self, makers: dict[str, Callable[[], object]]) -> None:
        super().__init__()
        self.makers = makers

    def __missing__(self, name: str) -> str:
        self[name] = str(self.makers[name]())
        return self[name]


class Expressions:
    """Makes expressions over the variables and functions in scope."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.integers = ["int", "uint"]  # the scalar types that this shader uses
        self.floats = ["float"]
        self.variables: list[Variable] = []
        self.functions: list[Function] = []
        self.effects = True  # whether an expression may write
        self.room = 0  # statements that the current function may still grow by
        self.work = 0
        self.trips = 1  # how often the current place may run in one call

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices: Choice) -> Choice:
        return self.random.choice(choices)

    @contextmanager
    def without_effects(self) -> Iterator[None]:
        before, self.effects = self.effects, False
        yield
        self.effects = before

    def integer_type(self, lanes: int = 1) -> Vector:
        return Vector(self.pick(*self.integers), lanes)

    def number_type(self, lanes: int = 1) -> Vector:
        return Vector(self.pick(*self.floats), lanes) if self.chance(0.2) else self.integer_type(lanes)

    # ---- Leaves ----

    def literal(self, type_: Type) -> str:
        if not isinstance(type_, Vector) or (type_.lanes > 1 and self.chance(0.6)):
            return f"{type_}({', '.join(self.literal(part) for _, part in parts(type_))})"
        if type_.scalar == "bool":
            return f"{type_}({self.pick('true', 'false')})"
        if type_.is_float:
            return f"{type_}({self.pick(0, 1, -1, 2, self.random.randint(-STORED, STORED))})"
        power = 1 << self.random.randrange(type_.width)
        edge = self.pick(0, 1, -1, power, power - 1, -power, (1 << type_.width - 1) - self.pick(0, 1))
        value = self.pick(edge, edge, self.random.randint(-3, 12), self.random.getrandbits(type_.width))
        return f"{type_}({value % (1 << type_.width):#x}{'ul' if type_.width == 64 else 'u'})"

    def index(self, length: int, depth: int) -> str:
        return f"{self.expression(UINT, depth - 1)} % {length}u"

    def place(self, wanted: Type, depth: int, writable: bool = False) -> str | None:
        """A variable or a part of one, the latest more often, or None if none has that type."""
        found = [v for v in self.variables if contains(v.type, wanted) and (v.writable or not writable)]
        if not found:
            return None
        variable = self.pick(*found[-4:]) if self.chance(0.5) else self.pick(*found)
        text, type_ = variable.name, variable.type
        while type_ != wanted or (isinstance(type_, Vector) and type_.lanes > 1 and self.chance(0.3)):
            if isinstance(type_, Vector) and isinstance(wanted, Vector) and wanted.lanes > 1:
                choose = self.random.sample if writable else self.random.choices
                return f"{text}.{''.join(choose('xyzw'[: type_.lanes], k=wanted.lanes))}"
            suffix, part = self.pick(*[each for each in parts(type_) if contains(each[1], wanted)])
            if not isinstance(type_, Struct) and depth >= 0 and self.chance(0.25):
                suffix = f"[{self.index(len(parts(type_)), min(depth, 1))}]"
            text, type_ = text + suffix, part
        return text

    def leaf(self, type_: Type, depth: int) -> str:
        if self.chance(0.12):
            return self.literal(type_)
        if place := self.place(type_, depth):
            return place
        if parts(type_):
            return self.construct(type_, 0)
        source = self.place(self.integer_type(), -1)
        return self.convert_integer(source, type_) if source else self.literal(type_)

    # ---- Any type ----

    def expression(self, type_: Type, depth: int, bound: int = STORED) -> str:
        """Its floats are at most `bound`, which is at least STORED."""
        if depth <= 0 or self.chance(0.15):
            return self.leaf(type_, depth)
        if self.effects and self.chance(0.2) and (effect := self.effect(type_, depth)):
            return effect
        if self.chance(0.08):
            arms = [self.expression(type_, depth - 1, bound) for _ in range(2)]
            return f"({self.condition(depth - 1)} ? {arms[0]} : {arms[1]})"
        if isinstance(type_, Array | Struct) or (parts(type_) and self.chance(0.2)):
            return self.construct(type_, depth - 1)
        if isinstance(type_, Matrix):
            return self.matrix(type_, depth, bound)
        if self.chance(0.08):
            wide = Vector(type_.scalar, self.random.randint(2, 4))
            swizzle = "".join(self.random.choices("xyzw"[: wide.lanes], k=type_.lanes))
            return f"{self.expression(wide, depth - 1, bound)}.{swizzle}"
        if type_.is_integer:
            return self.integer(type_, depth)
        return self.float(type_, depth, bound) if type_.is_float else self.boolean(type_, depth)

    def construct(self, type_: Type, depth: int) -> str:
        pieces = [part for _, part in parts(type_)]
        if isinstance(type_, Vector) and self.chance(0.5):
            first = self.random.randrange(1, type_.lanes)
            split: list[Type] = [Vector(type_.scalar, first), Vector(type_.scalar, type_.lanes - first)]
            pieces = self.pick(split, pieces[:1])
        return f"{type_}({', '.join(self.expression(piece, min(depth, 1)) for piece in pieces)})"

    def call(self, function: Function, depth: int) -> str | None:
        """None where it would cost too much, or nothing can take its outputs."""
        if function.size > self.room or self.work + function.work * self.trips > MOST_WORK:
            return None
        self.room -= function.size
        self.work += function.work * self.trips
        arguments = [
            self.expression(type_, depth - 1) if direction == "in" else self.place(type_, 0, writable=True)
            for direction, type_ in function.parameters
        ]
        return f"{function.name}({', '.join(filter(None, arguments))})" if all(arguments) else None

    def effect(self, type_: Type, depth: int) -> str | None:
        functions = [function for function in self.functions if function.result == type_]
        if functions and self.chance(0.8):
            return self.call(self.pick(*functions), depth)
        place = self.place(type_, 0, writable=True)
        if place and isinstance(type_, Vector) and type_.is_integer and self.chance(0.7):
            return self.pick(f"({place}++)", f"(--{place})", f"({place} += {self.leaf(type_, 0)})")
        return place and f"({place} = {self.expression(type_, depth - 1)})"

    def fill(self, table: str, type_: Vector, depth: int, bound: int = STORED) -> str:
        """One of a table's forms. An operand that appears twice has the same value both times."""
        form = self.pick(*forms(table))
        offset = self.random.randrange(32)
        makers: dict[str, Callable[[], object]] = {
            **dict.fromkeys("abc", lambda: self.expression(type_, depth - 1, bound)),
            **dict.fromkeys("pq", lambda: self.condition(depth - 1)),
            **dict.fromkeys("jk", lambda: self.literal(type_)),
            **dict.fromkeys(
                "nm",
                lambda: self.pick(
                    0, 1, type_.width - 1, offset % type_.width, self.random.randrange(type_.width)
                ),
            ),
            "T": lambda: type_,
            "last": lambda: type_.width - 1,
            "top": lambda: (
                f"{type_}({(1 << type_.width - type_.is_signed) - 1:#x}{'ul' if type_.width == 64 else 'u'})"
            ),
            "divisor": lambda: self.pick(1, 2, 3, 4, 7, 8, 10, 32),
            "field": lambda: f"{offset}, {self.pick(0, 32 - offset, self.random.randint(0, 32 - offset))}",
            "lanes": lambda: self.expression(type_.of("bool"), depth - 1),
            "order": lambda: self.pick(*COMPARISONS),
        }
        if all(form.count(f"{{{name}}}") < 2 for name in "abcpq"):
            return f"({form.format_map(Blanks(makers))})"
        with self.without_effects():
            return f"({form.format_map(Blanks(makers))})"

    # ---- Integers and booleans ----

    def convert_integer(self, text: str, type_: Type) -> str:
        if isinstance(type_, Vector) and type_.is_float:
            return f"{type_}(({type_.of('int')}({text}) & 63) - 32)"
        return f"{type_}({text})"

    def integer(self, type_: Vector, depth: int) -> str:
        if self.chance(0.2):
            return self.conversion(type_, depth)
        tables = [INTEGER_FORMS] * 5 + [INTEGER_BAIT] * 4
        tables += [SIGNED_FORMS] * type_.is_signed + [WORD_FORMS] * (type_.width == 32)
        return self.fill(self.pick(*tables, *[SCALAR_BAIT] * (type_.lanes == 1)), type_, depth)

    def conversion(self, type_: Vector, depth: int) -> str:
        narrow = [name for name in self.integers if name in ("uint8_t", "uint16_t")]
        if type_ == UINT and narrow and self.chance(0.3):
            lane = Vector(self.pick(*narrow))
            return f"pack32({self.expression(Vector(lane.scalar, 32 // lane.width), depth - 1)})"
        if type_ == Vector("uint", 2) and "uint64_t" in self.integers and self.chance(0.3):
            return f"unpack32({self.expression(Vector('uint64_t'), depth - 1)})"
        source = type_.of("bool") if self.chance(0.15) else self.number_type(type_.lanes)
        text = self.expression(source, depth - 1, EXACT)
        return f"{type_}({type_.of('int')}({text}))" if source.is_float else f"{type_}({text})"

    def condition(self, depth: int) -> str:
        return self.boolean(BOOL, max(depth, 1)) if self.chance(0.85) else self.expression(BOOL, depth)

    def boolean(self, type_: Vector, depth: int) -> str:
        if type_.lanes > 1 and self.chance(0.2):
            return f"not({self.expression(type_, depth - 1)})"
        if type_ == BOOL:
            if depth > 1 and self.chance(0.45):
                return self.fill(LOGICAL_FORMS, BOOL, depth)
            if depth > 1 and self.chance(0.15):
                lanes = self.expression(Vector("bool", self.random.randint(2, 4)), depth - 1)
                return f"{self.pick('any', 'all')}({lanes})"
            if self.chance(0.25):
                return self.fill(COMPARISON_BAIT, self.integer_type(), depth)
            if self.chance(0.4):
                bits = f"({self.expression(INT, depth - 1)} & {self.pick(1, 2, 3, 4)})"
                return f"({bits} {self.pick('==', '!=')} 0)"
        compared = self.number_type(type_.lanes)
        a, b = (self.expression(compared, depth - 1, EXACT) for _ in range(2))
        order = self.pick(*COMPARISONS)
        return f"({a} {order} {b})" if type_ == BOOL else f"{COMPARISONS[order]}({a}, {b})"

    # ---- Floats ----

    def product(self, form: str, left: Type, right: Type, depth: int, bound: int) -> str:
        """Each lane of the result is a sum of at most four products."""
        return form.format(
            *(self.expression(side, depth - 1, math.isqrt(bound // 4)) for side in (left, right))
        )

    def float(self, type_: Vector, depth: int, bound: int) -> str:
        if self.chance(0.2):
            return self.convert_integer(self.expression(self.integer_type(type_.lanes), depth - 1), type_)
        if self.chance(0.1):
            return f"{type_}({self.expression(type_.of(self.pick('bool', *self.floats)), depth - 1, bound)})"
        if self.chance(0.35):
            return self.fill(FLOAT_FORMS, type_, depth, bound)
        if bound < 4 * STORED**2:
            return f"(mod({self.float(type_, depth, EXACT)}, {STORED}.0) - {STORED // 2}.0)"
        if self.chance(0.4):
            return self.fill("{a} + {b}; {a} - {b}; {a} * 2.0; -{a} + {k}", type_, depth, bound // 2)
        other = Vector(type_.scalar, self.random.randint(2, 4))
        products: list[tuple[str, Type, Type]] = [
            ("({} * {})", type_, type_),
            ("({} * {})", type_, Vector(type_.scalar)),
            (f"fma({{}}, {{}}, {self.leaf(type_, 0)})", type_, type_),
        ]
        if type_.lanes == 1:
            products.append(("dot({}, {})", other, other))
        elif type_.scalar == "float":
            products.append(("({} * {})", Matrix(other.lanes, type_.lanes), other))
            products.append(("({} * {})", other, Matrix(type_.lanes, other.lanes)))
        if type_.lanes == 3:
            products.append(("cross({}, {})", type_, type_))
        return self.product(*self.pick(*products), depth, bound)

    def matrix(self, type_: Matrix, depth: int, bound: int) -> str:
        if self.chance(0.3):
            return f"transpose({self.expression(Matrix(type_.rows, type_.columns), depth - 1, bound)})"
        if bound < 4 * STORED**2:
            return self.construct(type_, depth - 1)
        inner = self.random.randint(2, 3)
        products: list[tuple[str, Type, Type]] = [
            ("({} * {})", Matrix(inner, type_.rows), Matrix(type_.columns, inner)),
            ("({} * {})", type_, Vector("float")),
            ("({} - {})", type_, type_),
            ("matrixCompMult({}, {})", type_, type_),
            ("outerProduct({}, {})", Vector("float", type_.rows), Vector("float", type_.columns)),
        ]
        return self.product(*self.pick(*products), depth, bound)
