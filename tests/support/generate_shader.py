"""Random GLSL compute shaders that are well defined and terminate, made to trip an optimizer.

Every variable is initialized, only a loop's own lines write its counter, and an invocation writes only its
own slice of a buffer. Values are mixed into `hash`, which ends up in that slice. The bindings of set 0:

    0  the slices, random before the run and compared after it, seen through two blocks that alias
    1  a struct for each invocation, which the shader initializes
    2  a uniform block of random words
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from support.generate_expressions import EXACT, Expressions
from support.generate_types import (
    BOOL,
    FLOAT,
    INT,
    UINT,
    Array,
    Function,
    Matrix,
    Statement,
    Struct,
    Type,
    Variable,
    Vector,
    parts,
    scalars,
)

GROUPS = 2
GROUP_SIZE = 12
SLICE_WORDS = 12  # the first eight are variables, and the last takes the hash
RECORD_BYTES = 2048  # more than any generated struct needs
MOST_TRIPS = 6

ID = "gl_GlobalInvocationID.x"
FINISH = f"slices[{ID}].hash ^= hash;"
PREAMBLE = f"""\
#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = {GROUP_SIZE}) in;
struct Slice {{ uint words[8]; uint unused[3]; uint hash; }};
struct View {{ ivec4 quads[2]; ivec4 unused; }};
layout(std430, binding = 0) buffer Slices {{ Slice slices[]; }};
layout(std430, binding = 0) buffer Views {{ View views[]; }};
layout(binding = 2) uniform Uniforms {{ ivec4 uniforms; }};
layout(constant_id = 0) const int special_int = 3;
layout(constant_id = 1) const uint special_uint = 2u;
layout(constant_id = 2) const bool special_bool = false;
const uint derived = special_uint * 3u + 1u;
shared uint tile[{GROUP_SIZE}];
uint hash = 1u;"""

SPECIALIZED = [
    Variable("special_int", INT, writable=False),
    Variable("special_bool", BOOL, writable=False),
    Variable("derived", UINT, writable=False),
]
INPUTS = [
    Variable("uniforms", Vector("int", 4), writable=False),
    Variable(ID, UINT, writable=False),
    Variable(f"views[{ID}].quads", Array(Vector("int", 4), 2)),
    Variable(f"slices[{ID}].words", Array(UINT, 8)),
]


@dataclass(frozen=True)
class Position:
    """Where a statement goes: how deep, and which jumps it may use."""

    nesting: int = 0
    jumps: tuple[str, ...] = ()

    def inside(self, *jumps: str) -> "Position":
        return Position(self.nesting + 1, (*self.jumps, *jumps))


def line(text: str) -> Statement:
    return Statement([text])


class Generator(Expressions):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        for width in (8, 16, 64):
            if self.chance(0.3):
                self.integers += ["int", "uint", f"int{width}_t", f"uint{width}_t"]
        if self.chance(0.15):
            self.floats.append("double")
        self.depth = self.pick(1, 2, 2, 3)  # shallow expressions leave more of the room to control flow
        self.aggregates: list[Type] = []
        self.names = 0
        self.written: list[Variable] = []  # the places assigned to in the open scopes
        self.result: Type | None = None  # of the current function
        self.hashes = True  # whether the current function writes `hash`

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def any_type(self) -> Type:
        if self.aggregates and self.chance(0.25):
            return self.pick(*self.aggregates)
        if self.chance(0.05):
            return Matrix(self.random.randint(2, 3), self.random.randint(2, 3))
        lanes = self.pick(1, 1, 1, 1, 1, 2, 3, 4)
        return Vector("bool", lanes) if self.chance(0.12) else self.number_type(lanes)

    @contextmanager
    def scope(self) -> Iterator[None]:
        before, written = self.variables, len(self.written)
        self.variables = list(before)
        yield
        self.variables = before
        del self.written[written:]

    # ---- Simple statements ----

    def observe(self, variable: Variable, most: int = 4) -> list[Statement]:
        """Mixes some of a variable's scalars into the hash."""
        every = list(scalars(variable.name, variable.type))
        statements = []
        for text, type_ in self.random.sample(every, min(most, len(every))):
            word = f"uint(int({text}))" if type_.is_float else f"uint({text})"
            if type_.is_integer and type_.width == 64:
                word += f" + 7u * uint({text} >> 32)"
            statements.append(line(f"hash = (hash ^ hash >> 15) * 747796405u + {word};"))
        return statements

    def declaration(self, type_: Type | None = None) -> Statement:
        type_ = type_ or self.any_type()
        value = self.expression(type_, self.depth)
        self.variables.append(Variable(self.name("v"), type_))
        return line(f"{type_} {self.variables[-1].name} = {value};")

    def target(self) -> tuple[str, Type]:
        """Something to write: a whole variable or any part of one."""
        writable = [variable for variable in self.variables if variable.writable]
        type_ = self.pick(*writable[-self.pick(3, 6, len(writable)) :]).type
        while parts(type_) and self.chance(0.65):
            _, part = self.pick(*parts(type_))
            is_swizzle = isinstance(type_, Vector) and self.chance(0.4)
            type_ = replace(type_, lanes=2) if isinstance(type_, Vector) and is_swizzle else part
        place = self.place(type_, 1, writable=True)
        assert place
        self.written.append(Variable(place, type_))
        return place, type_

    def update(self) -> str:
        place, type_ = self.target()
        is_integer = isinstance(type_, Vector) and type_.is_integer
        operator = self.pick("=", "=", "+=", "-=", "^=") if is_integer else "="
        return f"{place} {operator} {self.expression(type_, self.depth)}"

    def assignment(self) -> Statement:
        return line(f"{self.update()};")

    def rotation(self) -> Statement:
        """In a loop, this makes phis that read each other."""
        first, type_ = self.target()
        others = [self.place(type_, -1, writable=True) for _ in range(4)]
        places = list(dict.fromkeys([first, *others]))[: self.pick(2, 2, 3)]
        saved = self.name("t")
        moves = [f"{to} = {source};" for to, source in zip(places, [*places[1:], saved])]
        return Statement([f"{type_} {saved} = {first};", *moves])

    def call_statement(self) -> Statement:
        function = self.pick(*self.functions) if self.functions else None
        if not function or not (call := self.call(function, self.depth)):
            return self.assignment()
        if not function.result:
            return line(f"{call};")
        self.variables.append(Variable(self.name("v"), function.result))
        return line(f"{function.result} {self.variables[-1].name} = {call};")

    def constants(self) -> Statement:
        """An expression that an optimizer can evaluate but glslang cannot."""
        if not self.hashes:
            return self.assignment()
        type_ = self.number_type(self.pick(1, 1, 2, 3))
        with self.scope(), self.without_effects():
            types = [type_, type_, self.integer_type(), INT, UINT]
            self.variables = [Variable(self.name("k"), each, writable=False) for each in types]
            known = [line(f"{each.type} {each.name} = {self.literal(each.type)};") for each in self.variables]
            known.append(line(f"{type_} known = {self.expression(type_, 3, EXACT)};"))
            return Statement(["{", known + self.observe(Variable("known", type_)), "}"])

    def memory(self) -> Statement:
        """Accesses that may or may not overlap, or that are in range only under their guard."""
        if not self.hashes:
            return self.assignment()
        with self.without_effects():
            first, second = (f"slices[{ID}].words[{self.index(self.pick(2, 8), 1)}]" for _ in range(2))
            view = f"views[{ID}].quads[0][{self.index(2, 1)}]"
            value, index = self.expression(UINT, 1), self.name("i")
        write = self.pick(f"{second} = {value};", f"{view} += 5;", f"hash += atomicAdd({second}, {value});")
        if self.chance(0.25):
            guarded = f"if ({index} < 8u) hash += slices[{ID}].words[{index}];"
            return Statement([f"uint {index} = {value} & 0x4000000fu;", guarded])
        return Statement(
            [self.pick(f"hash += {first};", f"{first} = hash;"), write, f"hash ^= {first} >> 1;"]
        )

    # ---- Control flow ----

    def jump(self, position: Position) -> list[Statement]:
        if not position.jumps:
            return []
        jump = self.pick(*position.jumps)
        if jump == "return" and self.result:
            return [line(f"return {self.expression(self.result, self.depth)};")]
        return [Statement([FINISH, "return;"]) if jump == "finish" else line(f"{jump};")]

    def guarded_jump(self, position: Position) -> Statement:
        return Statement(
            [f"if ({self.condition(self.depth)}) {{", self.block(position, self.pick(0, 0, 1), 1), "}"]
        )

    def arms(self, position: Position) -> Callable[[], list[Statement]]:
        """Makes the arms of one branch: whole blocks, cheap updates, or stores to one place."""
        if self.chance(0.6):
            return lambda: self.block(position, self.pick(0, 1, 1, 2, 3), 0.2)
        place, type_ = self.target()
        is_shared = self.chance(0.5)

        def cheap_arm() -> list[Statement]:
            self.room -= 1
            with self.without_effects():
                if is_shared:
                    return [line(f"{place} = {self.expression(type_, 1)};")]
                return [self.assignment() for _ in range(self.pick(1, 2))]

        return cheap_arm

    def flatten_hint(self) -> str:
        return self.pick("", "", "", "[[flatten]] ", "[[dont_flatten]] ")

    def ladder(self, position: Position) -> Statement:
        arm = self.arms(position.inside())
        with self.without_effects():
            first = self.condition(self.depth)
        statement = Statement([f"{self.flatten_hint()}if ({first}) {{", arm()])
        if self.chance(0.15):
            statement.pieces += ["}", f"if ({self.pick('', '!')}{first}) {{", arm()]
        for _ in range(self.pick(0, 0, 0, 1, 2, 3)):
            statement.pieces += [f"}} else if ({self.condition(self.depth + 1)}) {{", arm()]
        if self.chance(0.6):
            statement.pieces += ["} else {", arm()]
        statement.pieces.append("}")
        return statement

    def switch(self, position: Position) -> Statement:
        arm = self.arms(position.inside("break"))
        labels = [f"case {value}:" for value in self.random.sample(range(-1, 5), self.random.randint(0, 4))]
        if not labels or self.chance(0.7):
            labels.insert(self.random.randint(0, len(labels)), "default:")
        selector = f"({self.expression(INT, self.depth)} & {self.pick(3, 7)}) - 1"
        statement = Statement([f"{self.flatten_hint()}switch ({selector}) {{"])
        for label in labels:
            if label != labels[-1] and self.chance(0.15):
                statement.pieces.append(label)
            else:
                statement.pieces += [f"{label} {{", arm(), "} break;" if self.chance(0.65) else "}"]
        statement.pieces.append("}")
        return statement

    def loop_lines(self, i: str) -> tuple[Vector, list[str], str]:
        """The counter's type, and the lines before and after the body of a loop of at most MOST_TRIPS."""
        count = self.random.randint(0, 4)
        limit = self.pick(count, count, f"({self.expression(INT, 1)} & 3)", "(special_int & 3)")
        also = f" && {self.condition(2)}" if self.chance(0.25) else ""
        step = f", {self.update()}" if self.chance(0.25) else ""
        if self.functions and self.chance(0.3) and (call := self.call(self.pick(*self.functions), 1)):
            step = f", {call}"
        hint = self.pick("", "", "[[unroll]] ", "[[unroll]] ", "[[dont_unroll]] ")
        counter = self.integer_type()
        start = self.literal(counter)
        type_, first, test, advance = self.pick(
            *[(INT, "0", f"{i} < {limit}", f"{i}++")] * 4,
            (INT, f"{limit}", f"{i} >= 0", f"{i}--"),
            (INT, "-3", f"{limit} >= {i}", f"{i} += 2"),
            (UINT, f"{count}u", f"{i} < 5u", f"{i}--"),
            (UINT, "1u", f"{i} <= {1 << count}u", f"{i} <<= 1"),
            (FLOAT, "0.0", f"{i} < {count}.0", f"{i} += 1.0"),
            (counter, start, f"{i} != {start} + {counter}({3 * count})", f"{i} += {counter}(3)"),
        )
        declare = f"{type_} {i} = {first};"
        zero = f"int {i} = 0;"
        return self.pick(
            *[(type_, [declare, f"{hint}for (; {test}{also}; {advance}{step}) {{"], "}")] * 5,
            (INT, [zero, f"{hint}while ({i}++ < {limit}{also}) {{"], "}"),
            (INT, [zero, f"{hint}while (true) {{", f"if (++{i} > {limit}) break;"], "}"),
            (INT, [zero, f"{hint}for (;; {i}++{step}) {{", f"if ({i} >= {limit}) break;"], "}"),
            (INT, [zero, f"{hint}do {{"], f"}} while (++{i} < {limit}{also});"),
            (INT, [zero, f"{hint}do {{", f"{i}++;"], f"}} while ({self.pick('false', f'{i} < 3')});"),
        )

    def loop(self, position: Position) -> Statement:
        if self.trips > MOST_TRIPS**2:
            return self.ladder(position)
        counter = self.name("i")
        self.trips *= MOST_TRIPS
        type_, opening, closing = self.loop_lines(counter)
        self.variables.append(Variable(counter, type_, writable=False))
        body = self.block(position.inside("break", "continue"), self.random.randint(1, 4), 0.1)
        self.trips //= MOST_TRIPS
        return Statement([*opening, body, closing])

    def statement(self, position: Position) -> Statement:
        self.room -= 1
        self.work += self.trips
        if position.nesting == 0 and self.chance(0.2):
            return self.call_statement()
        if self.room > 0 and self.chance(0.5 - 0.06 * position.nesting):
            branches = [self.ladder, self.ladder, self.switch, self.loop, self.loop, self.loop]
            return self.pick(*branches, *[self.guarded_jump] * min(len(position.jumps), 4))(position)
        simple: list[Callable[[], Statement]] = [self.declaration, self.rotation, self.constants, self.memory]
        return self.pick(*simple, *[self.assignment] * 4, *[self.call_statement] * 2)()

    def watched(self, position: Position) -> list[Statement]:
        """A statement, then a look at some of what it wrote, before that is overwritten."""
        first = len(self.written)
        statements = [self.statement(position)]
        for target in self.written[first:][-3:]:
            if self.hashes and self.chance(0.7):
                statements += self.observe(target, 2)
        return statements

    def block(self, position: Position, length: int, jump_chance: float) -> list[Statement]:
        with self.scope():
            outer = len(self.variables)
            body = []
            for _ in range(length if self.room > 0 else min(length, 1)):
                body += self.watched(position)
            if self.hashes:
                for variable in self.variables[outer:] + [self.pick(*self.variables[-6:])] * self.chance(0.4):
                    body += self.observe(variable, 2)
            return body + (self.jump(position) if self.chance(jump_chance) else [])

    # ---- Declarations ----

    def aggregate(self) -> list[str]:
        """Adds a small array or struct type, and returns the lines that declare it."""
        members = tuple(self.any_type() for _ in range(self.random.randint(1, 3)))
        array = Array(members[0], self.random.randint(1, 4))
        type_ = array if self.chance(0.4) else Struct(self.name("S"), members)
        if len(list(scalars("", type_))) > 16:
            return self.aggregate()
        self.aggregates.append(type_)
        fields = " ".join(f"{member} m{i};" for i, member in enumerate(members))
        return [f"struct {type_} {{ {fields} }};"] if isinstance(type_, Struct) else []

    def function(self) -> Statement:
        name = self.name("f")
        self.result = self.pick(None, INT, UINT, BOOL, self.any_type(), self.any_type())
        self.hashes = not self.result or self.chance(0.6)
        self.room = room = self.pick(1, 3, 6, 9)
        self.work = 0
        parameters = [
            (
                self.pick("in", "in", "inout", "out"),
                self.pick(self.any_type(), self.pick(*self.variables).type),
            )
            for _ in range(self.random.randint(0, 3))
        ]
        with self.scope():
            if not self.hashes:
                self.variables = [replace(variable, writable=False) for variable in self.variables]
            signature, outputs = [], []
            for direction, type_ in parameters:
                parameter = self.name("p")
                signature.append(f"{direction} {type_} {parameter}")
                if direction == "out":
                    outputs.append(f"{parameter} = {self.leaf(type_, 0)};")
                self.variables.append(Variable(parameter, type_))
            body = [self.declaration(self.result)]
            local = self.variables[-1]
            while self.room > 0:
                body += self.watched(Position(1, ("return",)))
            if self.hashes:
                body += self.observe(self.pick(*self.variables[-3:]))
        self.functions.append(Function(name, self.result, parameters, room - self.room + 1, self.work + 1))
        opening = f"{self.result or 'void'} {name}({', '.join(signature)}) {{"
        return Statement([opening, *outputs, body, *([f"return {local.name};"] if self.result else []), "}"])

    def exchange(self) -> Statement:
        """Reads what another invocation wrote."""
        own = "gl_LocalInvocationIndex"
        return Statement(
            [
                f"tile[{own}] = hash;",
                "barrier();",
                f"hash += tile[({own} + 1u) % {GROUP_SIZE}u];",
                "barrier();",
            ]
        )

    def main(self, opening: list[str]) -> Statement:
        self.result, self.hashes, self.room, self.work = None, True, self.pick(20, 35, 50), 0
        has_barriers = self.chance(0.4)
        body = [self.declaration(type_) for type_ in (None, None, self.pick(*self.aggregates), INT, UINT)]
        while self.room > 0:
            may_finish = not has_barriers and self.room < 12
            body += self.watched(Position(0, ("finish",) if may_finish else ()))
            if has_barriers and self.chance(0.08):
                body.append(self.exchange())
        for variable in self.variables[len(SPECIALIZED + INPUTS) :]:
            body += self.observe(variable, 8)
        return Statement(["void main() {", *opening, body, FINISH, "}"])

    def shader(self) -> Statement:
        declarations = [text for _ in range(self.random.randint(1, 4)) for text in self.aggregate()]
        opening = []
        for variable in SPECIALIZED:
            # To other widths glslang converts these with instructions that only SPIR-V 1.4 allows.
            if set(self.integers + self.floats) != {"int", "uint", "float"}:
                declarations.append(f"{variable.type} {variable.name}_copy = {variable.name};")
                variable = replace(variable, name=f"{variable.name}_copy")
            self.variables.append(variable)
        self.variables += INPUTS
        record = self.pick(*self.aggregates)
        if all(type_.width == 32 for _, type_ in scalars("", record)) and self.chance(0.6):
            declarations.append(f"layout(std430, binding = 1) buffer Records {{ {record} records[]; }};")
            opening.append(f"records[{ID}] = {self.literal(record)};")
            self.variables.append(Variable(f"records[{ID}]", record))
        for _ in range(self.random.randint(1, 3)):
            variable = Variable(self.name("g"), self.any_type(), writable=self.chance(0.8))
            qualifier = "" if variable.writable else "const "
            declarations.append(
                f"{qualifier}{variable.type} {variable.name} = {self.literal(variable.type)};"
            )
            self.variables.append(variable)
        functions = [self.function() for _ in range(self.random.randint(0, 5))]
        return Statement([*PREAMBLE.splitlines(), *declarations, functions, [self.main(opening)]])


def generate(seed: int) -> Statement:
    return Generator(seed).shader()


def shrink(statement: Statement, still_fails: Callable[[], bool]) -> bool:
    """Deletes statements in place while `still_fails` holds, users before declarations. True if any went."""
    shrunk = False
    for body in reversed(statement.bodies()):
        end, count = len(body), 1
        while end > 0:
            start = max(end - count, 0)
            removed, body[start:end] = body[start:end], []
            if still_fails():
                shrunk, end, count = True, start, count * 2
                continue
            body[start:start] = removed
            if len(removed) == 1:
                shrunk |= shrink(removed[0], still_fails)
                end = start
            count = 1
    return shrunk
