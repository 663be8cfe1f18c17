"""libspry as a user gets it: installed, found by CMake, and exporting only what its header declares."""

import re
import tempfile
import unittest
from pathlib import Path

from support import modules, tools

BUILD = tools.SPRY.parent
USER_PROJECT = """cmake_minimum_required(VERSION 3.22)
project(User C)
find_package(Spry 0.1 REQUIRED)
add_executable(user "{source}")
target_link_libraries(user PRIVATE Spry::spry)
"""


def symbols(*options):
    return tools.check("nm", "--format=just-symbols", *options, BUILD / "libspry.a").split()


class Library(unittest.TestCase):
    def test_it_exports_exactly_the_functions_of_its_header(self):
        header = (tools.ROOT / "include" / "spry" / "spry.h").read_text()
        declared = re.findall(r"(?m)^\w.*\b(spry_\w+)\(", header)
        self.assertCountEqual(symbols("--extern-only", "--defined-only"), declared)

    def test_it_never_prints_or_exits(self):
        forbidden = {"abort", "exit", "_exit", "printf", "puts", "putchar", "perror", "stdout", "stderr"}
        self.assertFalse(forbidden.intersection(symbols("--undefined-only")))

    def test_the_example_builds_against_the_installed_package(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "CMakeLists.txt").write_text(USER_PROJECT.format(source=modules.EXAMPLES / "embed.c"))
        tools.check("cmake", "--install", BUILD, "--prefix", folder / "prefix")
        tools.check("cmake", "-S", folder, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={folder}/prefix")
        tools.check("cmake", "--build", folder / "build")
        printed = tools.check(folder / "build" / "user")
        self.assertRegex(printed, r"OpConstant %\w+ 42\n")
        self.assertNotIn("OpIMul", printed)


if __name__ == "__main__":
    tools.main()
