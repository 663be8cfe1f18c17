"""What a pipeline can see of a binary module, in a form that does not depend on its ids."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

OP_NAME, OP_MEMBER_NAME, OP_EXTENSION, OP_ENTRY_POINT, OP_EXECUTION_MODE, OP_CAPABILITY = 5, 6, 10, 15, 16, 17
OP_POINTER, OP_FUNCTION, OP_VARIABLE, OP_DECORATE, OP_MEMBER_DECORATE = 32, 54, 59, 71, 72
OP_DECORATE_STRING, OP_MEMBER_DECORATE_STRING = 5632, 5633
OP_GROUP_DECORATE, OP_GROUP_MEMBER_DECORATE = 74, 75
SPEC_ID = 1
HIDDEN_STORAGE = {4, 6, 7}  # Workgroup, Private, Function
TYPES = {*range(19, 39), 4417, 4456, 4472, 5341}
CONSTANTS = range(41, 53)
SPEC_CONSTANT_OP = 52
# For types and constants: which operands after the result are ids.
ID_OPERANDS = {
    **dict.fromkeys((23, 24, 25, 27, 29), slice(0, 1)),
    **dict.fromkeys((28, 30, 44, 51, 4456), slice(0, None)),
    OP_POINTER: slice(1, 2),
}

Words = tuple[int, ...]


def instructions(binary: bytes) -> Iterator[tuple[int, Words]]:
    """Each opcode with its operands."""
    words = struct.unpack(f"={len(binary) // 4}I", binary)
    position = 5
    while position < len(words):
        size = words[position] >> 16
        yield words[position] & 0xFFFF, words[position + 1 : position + size]
        position += size


def count_in_functions(binary: bytes) -> int:
    opcodes = [opcode for opcode, _ in instructions(binary)]
    return len(opcodes) - opcodes.index(OP_FUNCTION) if OP_FUNCTION in opcodes else 0


def text_of(words: Words) -> str:
    return struct.pack(f"={len(words)}I", *words).split(b"\0")[0].decode(errors="replace")


def describe(binary: bytes) -> set[str]:
    """A line for each capability, extension, entry point, mode, visible variable and spec constant."""
    listing = list(instructions(binary))
    definitions: dict[int, tuple[int, Words]] = {}
    notes: defaultdict[int, set[str]] = defaultdict(set)
    for opcode, operands in listing:
        if opcode in TYPES:
            definitions[operands[0]] = opcode, operands[1:]
        elif opcode in CONSTANTS or opcode == OP_VARIABLE:
            definitions[operands[1]] = opcode, operands[2:]
        elif opcode in (OP_DECORATE, OP_DECORATE_STRING):
            notes[operands[0]].add(str(operands[1:]))
        elif opcode in (OP_MEMBER_DECORATE, OP_MEMBER_DECORATE_STRING):
            notes[operands[0]].add(f"member{operands[1:]}")
        elif opcode == OP_GROUP_DECORATE:
            for target in operands[1:]:
                notes[target] |= notes[operands[0]]
        elif opcode == OP_GROUP_MEMBER_DECORATE:
            for target, member in zip(operands[1::2], operands[2::2]):
                notes[target] |= {
                    f"member({member}, {note[1:].replace(',)', ')')}" for note in notes[operands[0]]
                }

    @cache
    def spell(result: int, behind_pointer: bool = False) -> str:
        opcode, operands = definitions.get(result, (0, ()))
        if opcode == SPEC_CONSTANT_OP or (opcode == OP_POINTER and behind_pointer):
            return f"op{opcode}"
        ids = range(len(operands))[ID_OPERANDS.get(opcode, slice(0, 0))]
        parts = [
            spell(word, behind_pointer or opcode == OP_POINTER) if index in ids else str(word)
            for index, word in enumerate(operands)
        ]
        return f"op{opcode}({' '.join(parts)}){sorted(notes[result]) or ''}"

    variables = {
        operands[1]: f"variable {spell(operands[0])}{sorted(notes[operands[1]])}"
        for opcode, operands in listing
        if opcode == OP_VARIABLE and operands[2] not in HIDDEN_STORAGE
    }
    lines = set(variables.values())
    for opcode, operands in listing:
        if opcode == OP_CAPABILITY:
            lines.add(f"capability {operands[0]}")
        elif opcode == OP_EXTENSION:
            lines.add(f"extension {text_of(operands)}")
        elif opcode == OP_EXECUTION_MODE:
            lines.add(f"mode {operands[1:]}")
        elif opcode == OP_ENTRY_POINT:
            name = text_of(operands[2:])
            listed = operands[3 + len(name.encode()) // 4 :]
            lines.add(f"entry point {operands[0]} {name}")
            lines.update(f"listed by {name}: {variables[each]}" for each in listed if each in variables)
        elif opcode in CONSTANTS and any(note.startswith(f"({SPEC_ID},") for note in notes[operands[1]]):
            lines.add(f"spec constant {spell(operands[1])}")
    return lines
