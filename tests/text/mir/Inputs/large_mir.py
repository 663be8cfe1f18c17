"""Prints machine IR of one shape and about SIZE instructions: large_mir.py SHAPE SIZE."""

import sys

STORE = "store 0, 4, 5, 0, 0, 0,"


def diamonds(size):
    """A scalar and an array that go through a long row of ifs, in a loop."""
    count = size // 6
    yield "%c:b32 = builtin 0, 0\n%u:b32x64 = undef\njump j0\nj0:"
    yield f"%x0:b32 = phi 0 from entry, %x{count} from j{count}"
    yield f"%t0:b32x64 = phi %u from entry, %t{count} from j{count}"
    for n in range(count):
        yield f"branch %c, a{n}, j{n + 1}\na{n}:\n%y{n}:b32 = add %x{n}, 1"
        yield f"%s{n}:b32x64 = insert %t{n}, {n % 64}, 1, 0, %c\njump j{n + 1}\nj{n + 1}:"
        yield f"%x{n + 1}:b32 = phi %x{n} from j{n}, %y{n} from a{n}"
        yield f"%t{n + 1}:b32x64 = phi %t{n} from j{n}, %s{n} from a{n}"
    yield f"branch %c, j0, done\ndone:\n{STORE} %x{count}\n{STORE} %t{count}"


def rotation(size):
    """One cycle of phis."""
    yield "jump loop\nloop:"
    for n in range(size):
        yield f"%x{n}:b32 = phi {n} from entry, %x{(n + 1) % size} from loop"
    yield "branch %x0, loop, done\ndone:"


def chain(size):
    """Inserts that fill an array in a scattered order."""
    yield f"%t0:b32x{size} = undef"
    for n in range(size):
        yield f"%t{n + 1}:b32x{size} = insert %t{n}, {n * 7919 % size}, 1, 0, {n}"
    yield f"{STORE} %t{size}"


def versions(size):
    """Many versions of a vector, all live at once."""
    yield "%t0:b32x2 = copy 0"
    yield from (f"%t{n + 1}:b32x2 = insert %t{n}, 0, 1, 0, {n}" for n in range(size // 2))
    yield from (f"{STORE} %t{n}" for n in range(size // 2))


def exits(size):
    """Early exits to one join, each with an extension of the same value."""
    count = size // 5
    yield "%n:b16 = copy 1\njump b0"
    for n in range(count):
        yield f"b{n}:\nbranch 1, e{n}, b{n + 1}\ne{n}:\n%w{n}:b32 = sext %n\n{STORE} %n\njump done"
    sources = ", ".join(f"%w{n} from e{n}" for n in range(count))
    yield f"b{count}:\njump done\ndone:\n%x:b32 = phi {sources}, 0 from b{count}\n{STORE} %x"


print("entry:", *globals()[sys.argv[1]](int(sys.argv[2])), "return", sep="\n")
