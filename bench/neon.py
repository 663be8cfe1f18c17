"""Counts the AArch64 instructions that three kernels execute, beside those of clang -O2 on vector C.

qemu logs each instruction. Each program runs at two sizes, and the difference counts: all of Spry's work
for a workgroup, its range checks and the object's dispatch loop included. The two must give the same
results.
"""

import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import bench
from support import kernels, tools

PEER = Path(__file__).resolve().parent / "peers" / "in_vectors.c"

MAIN = """#include <stdio.h>
#include <stdlib.h>
#include "k.h"
{prototype};
static _Alignas(16) float in[{words}], out[{words}], table[72];
int main(int count, char **arguments) {{
    const uint32_t n = (uint32_t)atoi(arguments[2]);
    const struct {{ uint32_t n; float a; }} push = {{n, 0.5F}};
    for (int at = 0; at < {words}; at++) in[at] = table[at % 72] = (float)(at % 61);
    const k_arguments given = {{.{fields[0]} = {{in, sizeof in}}, .{fields[1]} = {{out, sizeof out}},
        {last}}};
    if (*arguments[1] == 'c') {call};
    else k_dispatch(&given, n / k_local_size_x, 1, 1);
    return !fwrite(out, sizeof out, 1, fopen(arguments[1], "wb"));
}}
"""


class Kernel(NamedTuple):
    name: str
    size: int  # the smaller, in invocations
    words: int
    fields: tuple[str, str]  # of the input and the output
    takes_table: bool = False


KERNELS = (
    Kernel("saxpy", 1024, 2048, ("X", "Y")),
    Kernel("nbody", 64, 512, ("Bodies", "Accel")),
    Kernel("sha256", 64, 1024, ("Messages", "Digests"), True),
)


def build(kernel: Kernel, folder: Path) -> None:
    tools.build_module(kernels.SOURCES / f"{kernel.name}.comp", folder / "k.spv")
    tools.check(
        "spry", "compile", "--target=aarch64", "k.spv", "--name=k", "-o", "k.o", "--header=k.h", cwd=folder
    )
    types, values = (
        ("void *, uint32_t", "table, n") if kernel.takes_table else ("uint32_t, float", "n, push.a")
    )
    main = MAIN.format(
        prototype=f"void {kernel.name}(void *, void *, {types})",
        words=kernel.words,
        fields=kernel.fields,
        last=".Table = {table, sizeof table}" if kernel.takes_table else ".push_constants = &push",
        call=f"{kernel.name}(in, out, {values})",
    )
    (folder / "main.c").write_text(main)
    tools.check("aarch64-linux-gnu-gcc", "-O2", "-static", "main.c", "k.o", "peer.o", "-lm", cwd=folder)


def executed(who: str, size: int, folder: Path) -> int:
    log = ("-singlestep", "-d", "nochain,exec", "-D", "log")
    tools.check("qemu-aarch64", *log, "a.out", who, f"{size:05}", cwd=folder)
    return (folder / "log").read_bytes().count(b"Trace ")


def main() -> int:
    rows = [["kernel", "clang -O2", "spry", "ratio"]]
    with tempfile.TemporaryDirectory(prefix="spry-neon.") as name:
        folder = Path(name)
        options = (
            "--target=aarch64-linux-gnu",
            "-O2",
            "-ffreestanding",
            "-fno-math-errno",
            "-ffp-contract=fast",
        )
        tools.check("clang-15", *options, "-c", PEER, "-o", folder / "peer.o")
        for kernel in KERNELS:
            build(kernel, folder)
            theirs, ours = (
                executed(who, 2 * kernel.size, folder) - executed(who, kernel.size, folder) for who in "cs"
            )
            results = ((folder / who).read_bytes() for who in "cs")
            if difference := kernels.Kernel(kernel.name, folder, []).difference(*results):
                raise tools.ToolError(f"{kernel.name}: {difference}")
            rows.append([kernel.name, f"{theirs:,}", f"{ours:,}", bench.ratio(ours, theirs)])
    print("\nAArch64 instructions executed")
    bench.print_table(rows)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except tools.ToolError as error:
        sys.exit(f"neon: {error}")
