"""How each platform's programs are run here."""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from support import tools

BUILD = tools.ROOT / "build"
TIMEOUT = 1800  # seconds, for a large folder under an emulator


@dataclass(frozen=True)
class Platform:
    name: str
    build: Path
    runner: tuple[str, ...] = ()
    suffix: str = ""
    environment: dict[str, str] = field(default_factory=dict)

    def run(
        self, program: tools.Argument, *arguments: tools.Argument, cwd: Path, given: bytes = b""
    ) -> subprocess.CompletedProcess[bytes]:
        """`program` lies in the build folder, unless its path is absolute."""
        return subprocess.run(
            [*self.runner, f"{self.build / program}{self.suffix}", *arguments],
            cwd=cwd,
            env=os.environ | self.environment,
            input=given,
            capture_output=True,
            timeout=TIMEOUT,
            check=False,
        )


# Without the overrides Wine would offer to download .NET and a browser, and hide a crash in its debugger.
WINE = {
    "WINEPREFIX": str(BUILD / "wine"),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe,winemenubuilder.exe=",
    "WINEPATH": str(BUILD / "windows"),
    "LC_ALL": "C.UTF-8",
}

NATIVE = Platform("native", tools.SPRY.parent)
WINDOWS = Platform("windows", BUILD / "windows", ("wine",), ".exe", WINE)
AARCH64 = Platform("aarch64", BUILD / "aarch64", ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"))
WASM = Platform("wasm", BUILD / "wasm", ("node",), ".cjs")


def start_wine() -> None:
    """Wine's own processes would otherwise start with the first program, and hold its pipes open."""
    (BUILD / "wine").mkdir(exist_ok=True)
    for command in (["wineserver", "--persistent"], ["wine", "wineboot"]):
        quiet = subprocess.DEVNULL
        subprocess.run(
            command, env=os.environ | WINE, stdout=quiet, stderr=quiet, timeout=TIMEOUT, check=False
        )


def stop_wine() -> None:
    """Ends the server of this prefix alone."""
    subprocess.run(["wineserver", "--kill"], env=os.environ | WINE, timeout=TIMEOUT, check=False)
