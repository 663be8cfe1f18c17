#!/usr/bin/env python3
"""Write deterministic inputs for the kernels and list their vkrun arguments.

usage: inputs.py DIR

Prints one line per kernel: its name, a tab, and the arguments, with paths relative to DIR.
The shader is expected at DIR/NAME.spv (glslang -V NAME.comp -o DIR/NAME.spv).
"""

import array
import hashlib
import os
import struct
import sys
from collections import namedtuple

M = 1 << 20

# `buffers` are set 0's contents in binding order; `outputs` are the bindings to write back.
Kernel = namedtuple("Kernel", "name groups push buffers outputs")


def noise(seed, size):
    """Random bytes that are the same on every machine and Python version."""
    return hashlib.shake_128(seed.encode()).digest(size)


def floats(seed, count, low, high):
    """Floats in [low, high), each one of 65536 evenly spaced values."""
    raw = struct.unpack(f"<{count}H", noise(seed, 2 * count))
    step = (high - low) / 65536
    return array.array("f", (low + step * r for r in raw)).tobytes()


def zeros(words):
    return bytes(4 * words)


def sha256_table():
    """The first 32 fraction bits of the cube roots of 64 primes and the square roots of 8."""

    def fraction(prime, degree):
        root = 0
        for bit in reversed(range(40)):
            if (root | 1 << bit) ** degree <= prime << (32 * degree):
                root |= 1 << bit
        return root & 0xFFFFFFFF

    primes = [p for p in range(2, 312) if all(p % q for q in range(2, p))]
    return struct.pack("<72I", *(fraction(p, 3) for p in primes), *(fraction(p, 2) for p in primes[:8]))


def kernels():
    pack = struct.pack
    yield Kernel(
        "saxpy",
        (16384, 1, 1),
        pack("<If", 4 * M, 1.5),
        [floats("x", 4 * M, -1, 1), floats("y", 4 * M, -1, 1)],
        [1],
    )
    yield Kernel("mandelbrot", (128, 128, 1), pack("<II", 1024, 256), [zeros(M)], [0])
    yield Kernel(
        "nbody", (32, 1, 1), pack("<If", 2048, 0.01), [floats("bodies", 4 * 2048, 0, 1), zeros(4 * 2048)], [1]
    )
    yield Kernel(
        "sgemm",
        (11, 11, 1),
        pack("<I", 176),
        [floats("a", 176 * 176, -1, 1), floats("b", 176 * 176, -1, 1), zeros(176 * 176)],
        [2],
    )
    yield Kernel("reduce", (4096, 1, 1), b"", [noise("reduce", 4 * M), zeros(4096)], [1])
    yield Kernel("scan", (4096, 1, 1), b"", [noise("scan", 4 * M), zeros(M)], [1])
    yield Kernel(
        "blur", (14, 224, 1), pack("<i", 896), [noise("image", 896 * 896), zeros(896 * 896 // 4)], [1]
    )
    yield Kernel("histogram", (512, 1, 1), b"", [noise("histogram", 8 * M), zeros(256)], [1])
    yield Kernel("sha256", (2048, 1, 1), b"", [noise("messages", 4 * M), zeros(M), sha256_table()], [1])
    yield Kernel(
        "blackscholes",
        (16384, 1, 1),
        pack("<ff", 0.02, 0.3),
        [
            floats("spot", 2 * M, 5, 30),
            floats("strike", 2 * M, 1, 100),
            floats("years", 2 * M, 0.25, 10),
            zeros(2 * M),
            zeros(2 * M),
        ],
        [3, 4],
    )
    yield Kernel("collatz", (4096, 1, 1), pack("<I", 500), [zeros(M // 4)], [0])
    yield Kernel(
        "nearest",
        (256, 1, 1),
        pack("<I", 256),
        [noise("points", 8 * 16384), noise("sites", 8 * 256), zeros(6 * 16384)],
        [2],
    )
    yield Kernel("bitonic", (512, 1, 1), b"", [noise("bitonic", M), zeros(M // 4)], [1])
    yield Kernel(
        "quantized",
        (256, 1, 1),
        pack("<II", 16384, 256),
        [noise("weights", 4 * M), noise("inputs", 512), noise("scales", 2 * 16384), zeros(16384)],
        [3],
    )
    yield Kernel(
        "levenshtein",
        (512, 1, 1),
        pack("<II", 24, 16),
        [noise("words", 4 * 32768), noise("pattern", 4 * 24), zeros(32768)],
        [2],
    )


def main(directory):
    def save(name, data):
        with open(os.path.join(directory, name), "wb") as file:
            file.write(data)
        return name

    os.makedirs(directory, exist_ok=True)
    for k in kernels():
        arguments = [f"{k.name}.spv", "--groups", ",".join(map(str, k.groups))]
        if k.push:
            arguments += ["--push", save(f"{k.name}.push", k.push)]
        for binding, data in enumerate(k.buffers):
            files = save(f"{k.name}.{binding}.in", data)
            if binding in k.outputs:
                files += f":{k.name}.{binding}.out"
            arguments += ["--buffer", f"0:{binding}={files}"]
        print(k.name, " ".join(arguments), sep="\t")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
