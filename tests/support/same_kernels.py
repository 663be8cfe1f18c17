"""usage: python3 -m support.same_kernels COMMAND...

Runs each of tests/kernels/ with $SPRY and with another Spry, such as one under an emulator, and compares
the bytes. None of them makes a NaN or calls the C library, so even their floats must agree.
"""

import sys
import tempfile
from pathlib import Path

from support import kernels


def main() -> int:
    differing = 0
    with tempfile.TemporaryDirectory(prefix="spry-kernels.") as folder:
        for kernel in kernels.prepare(Path(folder)):
            own, other = (
                kernel.run(kernel.module, engine=(*spry, "run")) for spry in (["spry"], sys.argv[1:])
            )
            is_same = any(own.results) and own.results == other.results
            differing += not is_same
            print(
                f"{kernel.name:14}{'same' if is_same else 'DIFFERENT':11}{own.device}; {other.device}",
                flush=True,
            )
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
