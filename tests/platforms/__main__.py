"""usage: python3 -m platforms PLATFORM... [--modules FOLDER] [-k PATTERN]

Tests the builds in build/PLATFORM. Their bytes are compared with those of the native $SPRY on the modules of
FOLDER, by default on the project's own and on the corpus of SPIRV-Cross.
"""

import argparse
import sys
import unittest
from pathlib import Path

from platforms import suite

CLASSES = {"windows": suite.Windows, "aarch64": suite.AArch64, "wasm": suite.Wasm, "macos": suite.MacOs}


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__.removeprefix("usage: "))
    parser.add_argument("platforms", nargs="+", choices=CLASSES)
    parser.add_argument("--modules", type=Path)
    parser.add_argument("-k", default="", help="run only the tests with this in their name")
    arguments = parser.parse_args()
    if arguments.modules:
        suite.FOLDERS[:] = [arguments.modules.resolve()]
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{arguments.k}*"]
    tests = unittest.TestSuite(loader.loadTestsFromTestCase(CLASSES[name]) for name in arguments.platforms)
    result = unittest.TextTestRunner(verbosity=2).run(tests)
    return 0 if result.wasSuccessful() and result.testsRun else 1


sys.exit(main())
