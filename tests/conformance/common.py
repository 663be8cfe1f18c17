"""What the two suites share: numbers in buffers, and the verdict on a case."""

import hashlib
import math
import os
import re
import struct
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from support import tools

Number = int | float
FLOAT_DIGITS = {"e": 11, "f": 24, "d": 53}  # by the struct module's code for the type

CACHE = Path(os.environ.get("SPRY_CONFORMANCE_CACHE", tools.SPRY.parent / "conformance-cache"))

# The options of `spry run` for each way to run a case. The first is the judge of the others.
WAYS = {
    "interp": ("--engine=interp",),
    "interp-O": ("--engine=interp", "-O"),
    "native-O0": ("--engine=native", "-O0", "--verify"),
    "native": ("--engine=native", "--verify"),
    "r600": ("--engine=r600", "--verify"),
}
SIMULATED = "r600"  # only for Amber's scripts: the package `evergreen` runs piglit's there


class Verdict(NamedTuple):
    name: str
    failures: dict[str, str | None]  # by way: what went wrong, or None


def attempt(action: Callable[[], object]) -> str | None:
    try:
        action()
    except tools.ToolError as error:
        return str(error)
    return None


def cached(key: str, build: Callable[[Path], object]) -> Path:
    """A module that depends on `key` alone, built only once. Raises ToolError if it could not be."""
    module = CACHE / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.spv"
    complaint = module.with_suffix(".error")
    if not module.exists() and not complaint.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            made = Path(folder, "module.spv")
            try:
                build(made)
                made.rename(module)
            except tools.ToolError as error:
                made.write_text(str(error))
                made.rename(complaint)
    if not module.exists():
        raise tools.ToolError(complaint.read_text())
    return module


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
