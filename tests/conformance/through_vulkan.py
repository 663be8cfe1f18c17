"""Runs the Amber scripts and the kernels through Vulkan, and compares with what `spry run` gives.

    PYTHONPATH=tests build/spry vulkan -- python3 -m conformance.through_vulkan

Spry's driver must give the same bytes. Any other, which may round differently, must give what a script
expects, and a kernel's results within their tolerance.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from conformance import amber
from conformance.common import attempt
from support import kernels, tools

NATIVE = ("spry", "run")


class Judge(NamedTuple):
    vkrun: tuple[str, ...]
    is_exact: bool

    def on_scripts(self, paths: Sequence[Path]) -> list[str | None]:
        """For each script that passes with `spry run`, how it differs, or None."""

        def differences(path: Path) -> list[str | None]:
            with tempfile.TemporaryDirectory() as folder:
                direct, through = (
                    amber.Script(path, Path(folder), engine) for engine in (NATIVE, self.vkrun)
                )
                if attempt(direct.run):
                    return []
                failure = attempt(through.run)
            if not failure and self.is_exact and through.buffers != direct.buffers:
                failure = "its buffers differ"
            return [failure and f"{path.name}: {failure}"]

        return [line for lines in tools.parallel_map(differences, paths) for line in lines]

    def on_kernel(self, kernel: kernels.Kernel) -> str | None:
        expected = kernel.run(kernel.module, engine=NATIVE).results
        try:
            actual = kernel.run(kernel.module, engine=self.vkrun).results
        except tools.ToolError as error:
            return f"{kernel.name}: {error}"
        difference = kernel.difference(expected, actual)
        if self.is_exact and actual != expected:
            difference = difference or "its last bits differ"
        return difference and f"{kernel.name}: {difference}"


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        prepared = kernels.prepare(Path(folder))
        judge = Judge(("vkrun",), prepared[0].run(prepared[0].module).device.startswith("Spry"))
        suites = {"kernels": list(map(judge.on_kernel, prepared))}
    if scripts := amber.scripts(tools.CORPUS / "amber"):
        suites["amber"] = judge.on_scripts(scripts)
    else:
        tools.note_skip("amber", "needs ../shared/corpus/amber")
    for name, lines in suites.items():
        print(f"{name}: {lines.count(None)} of {len(lines)} give what spry run gives")
    failures = [line for lines in suites.values() for line in lines if line]
    print(*failures, sep="\n", end="\n" if failures else "")
    return 1 if failures or not all(suites.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
