"""Damaged modules, and what Spry's validator and SPIRV-Tools' say of them."""

import random
import struct
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from support import modules, tools

HEADER_WORDS = 5
BOUND = 3
OP_CAPABILITY, KERNEL = 17, 6

Damage = Callable[[list[int], random.Random], int]


def words_of(module: Path) -> list[int]:
    data = module.read_bytes()
    return list(struct.unpack(f"<{len(data) // 4}I", data[: len(data) // 4 * 4]))


def starts_of(words: Sequence[int]) -> list[int]:
    starts = [HEADER_WORDS]
    while words[starts[-1]] >> 16 and starts[-1] + (words[starts[-1]] >> 16) < len(words):
        starts.append(starts[-1] + (words[starts[-1]] >> 16))
    return starts


def change_one_word(words: list[int], chance: random.Random) -> int:
    """Mostly to a near or plausible value, which is harder to notice than noise. Returns its index."""
    index = chance.randrange(HEADER_WORDS, len(words))
    choices = [
        words[index] ^ 1 << chance.randrange(32),
        (words[index] + chance.choice([-1, 1])) % 2**32,
        chance.randrange(words[BOUND]),
        chance.randrange(8),
        chance.choice(words[HEADER_WORDS:]),
    ]
    words[index] = chance.choice([word for word in choices if word != words[index]])
    return index


def swallow_next_instruction(words: list[int], chance: random.Random) -> int:
    """Lets a word count take in the following instruction."""
    start = chance.choice(starts_of(words)[:-1])
    words[start] = (words[start] + (words[start + (words[start] >> 16)] & 0xFFFF0000)) % 2**32
    return start


def environment_of(module: Path) -> str:
    """The first Vulkan for its version, or SPIR-V's own rules for a kernel."""
    words = words_of(module)
    is_kernel = any(
        words[start : start + 2] == [2 << 16 | OP_CAPABILITY, KERNEL] for start in starts_of(words)
    )
    return "spv1.6" if is_kernel else modules.first_vulkan_for(module)


def make(
    originals: Sequence[tuple[str, Path]], damage: Damage, count: int, into: Path
) -> list[tuple[str, Path]]:
    """Writes mutants of (environment, module), the same each run. A name holds the changed word's index."""
    chance = random.Random(1)
    into.mkdir(parents=True, exist_ok=True)
    mutants = []
    for number in range(count):
        environment, original = chance.choice(originals)
        words = words_of(original)
        path = into / f"{number}.{original.stem}.word{damage(words, chance)}.spv"
        path.write_bytes(struct.pack(f"<{len(words)}I", *words))
        mutants.append((environment, path))
    return mutants


def measure(job: str, subjects: Sequence[tuple[str, Path]]) -> list[tuple[int, int]]:
    """Spry's answer and the peer's for each (environment, module), as bench/validate.c describes."""
    answers = []
    size = 10 if job == "optimize" else 500  # so that no run meets the timeout
    for first in range(0, len(subjects), size):
        batch = subjects[first : first + size]
        with tempfile.NamedTemporaryFile("w") as listing:
            listing.writelines(f"{environment} {path}\n" for environment, path in batch)
            listing.flush()
            lines = tools.check("measure-validate", job, listing.name).splitlines()
        answers += [(int(own), int(peer)) for own, peer in map(str.split, lines)]
    return answers


def valid_ones(paths: Sequence[Path]) -> tuple[list[tuple[str, Path]], list[Path]]:
    """Those that the peer accepts, in Vulkan or by SPIR-V's own rules; and those of them Spry refuses."""
    valid, refused = [], []
    subjects = [(environment_of(path), path) for path in paths]
    for _ in range(2):
        verdicts = list(zip(subjects, measure("verdicts", subjects)))
        valid += [subject for subject, (_, peer) in verdicts if peer == 1]
        refused += [path for (_, path), (own, peer) in verdicts if peer == 1 and not own]
        subjects = [("spv1.6", path) for (_, path), (_, peer) in verdicts if peer != 1]
    return valid, refused
