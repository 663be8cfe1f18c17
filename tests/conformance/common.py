"""What the two suites share: numbers in buffers, and the verdict on a case."""

import math
import re
import struct
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from support import tools

Number = int | float
Choose = Callable[[Path], Path]  # from a compiled module to the one that is to run
FLOAT_DIGITS = {"e": 11, "f": 24, "d": 53}  # by the struct module's code for the type


class Verdict(NamedTuple):
    name: str
    before: str | None  # what went wrong with the module as it was compiled, or None
    after: str | None  # and after `spry opt -O`


def attempt(action: Callable[[], None]) -> str | None:
    try:
        action()
    except tools.ToolError as error:
        return str(error)
    return None


def as_compiled(module: Path) -> Path:
    return module


def optimized(module: Path) -> Path:
    output = module.with_suffix(".O.spv")
    return output if output.exists() else tools.optimize(module, output, "-O")


def parse_number(word: str) -> Number:
    if "x" in word.lower():
        return float.fromhex(word) if "p" in word.lower() else int(word, 16)
    is_whole = word.lstrip("+-").isdigit() and word != "-0"
    return int(word) if is_whole else float(re.sub(r"(?<=[\d.])f$", "", word))


def encode(code: str, number: Number) -> bytes:
    """Integers wrap, and floats overflow to infinity."""
    if code not in FLOAT_DIGITS:
        size = struct.calcsize(code)
        return (int(number) % 256**size).to_bytes(size, "little")
    try:
        return struct.pack(code, float(number))
    except OverflowError:
        return struct.pack(code, math.copysign(math.inf, number))


class Tolerance(NamedTuple):
    absolute: float = 0
    share: float = 0  # of the expected value; like `ulps`, only for floats
    ulps: float = 0

    def around(self, wanted: Number, code: str) -> float:
        if code not in FLOAT_DIGITS or not math.isfinite(wanted):
            return self.absolute
        ulp = math.ldexp(math.ulp(wanted), FLOAT_DIGITS["d"] - FLOAT_DIGITS[code])
        return max(self.absolute, self.share * abs(wanted), self.ulps * ulp)


class Layout(NamedTuple):
    """Scalars in rows of `used`, each of which takes the room of `room`."""

    code: str
    used: int = 1
    room: int = 1

    def offset(self, index: int) -> int:
        return (index // self.used * self.room + index % self.used) * struct.calcsize(self.code)

    def pack(self, numbers: Sequence[Number]) -> bytearray:
        data = bytearray(self.offset(math.ceil(len(numbers) / self.used) * self.used))
        for index, number in enumerate(numbers):
            scalar = encode(self.code, number)
            data[self.offset(index) : self.offset(index) + len(scalar)] = scalar
        return data

    def expect(self, what: str, data: bytes, numbers: Sequence[Number], tolerance: Tolerance) -> None:
        """Raises ToolError unless `data` starts with these numbers, as this type holds them."""
        for index, number in enumerate(numbers):
            if self.offset(index) + struct.calcsize(self.code) > len(data):
                raise tools.ToolError(f"{what} ends before value {index}")
            (actual,) = struct.unpack_from(self.code, data, self.offset(index))
            (wanted,) = struct.unpack(self.code, encode(self.code, number))
            both_nan = math.isnan(actual) and math.isnan(wanted)
            if not (
                actual == wanted or both_nan or abs(actual - wanted) <= tolerance.around(wanted, self.code)
            ):
                raise tools.ToolError(f"value {index} of {what} is {actual}, not {wanted}")
