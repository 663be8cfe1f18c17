"""Spry as a user gets it: installed, found by CMake and pkg-config, and exporting only its API."""

import os
import re
import subprocess
import unittest

from support import modules, tools

BUILD = tools.SPRY.parent
FOLDER = tools.output_folder("library")
PREFIX = FOLDER / "prefix"
USER_PROJECT = """cmake_minimum_required(VERSION 3.22)
project(User C)
find_package(Spry 0.1 REQUIRED)
add_executable(user "{examples}/embed.c")
target_link_libraries(user PRIVATE Spry::optimizer)
spry_optimize_shaders(shaders SHADERS "{examples}/grade.frag.spvasm" OPTIONS -Os --strip-debug)
"""
EXAMPLE_PROGRAM = """#include <spry/spry.h>
#include <stdio.h>
static char bytes[1 << 16], shader[1 << 16];
static unsigned numbers[64];
static void use_module(const void *module, size_t size) {{
    printf("%x\\n", size ? *(const unsigned *)module : 0);
}}
int main(int count, char **arguments) {{
    const size_t byte_count = fread(bytes, 1, sizeof bytes, fopen(arguments[count - 1], "rb"));
    const size_t shader_size = fread(shader, 1, sizeof shader, fopen(arguments[count - 2], "rb"));
    {examples}
}}
"""
FILLING_SHADER = """#version 450
layout(binding = 3) buffer Numbers { uint numbers[]; };
void main() { numbers[gl_WorkGroupID.x] = 39 + gl_WorkGroupID.x; }
"""


def symbols(library, *options):
    return tools.check("nm", "--format=just-symbols", *options, library).split()


def installed(pattern):
    return next(PREFIX.rglob(pattern))


def setUpModule():
    tools.check("cmake", "--install", BUILD, "--prefix", PREFIX)


class Library(unittest.TestCase):
    def test_it_exports_exactly_the_functions_of_its_headers(self):
        headers = "".join(path.read_text() for path in (PREFIX / "include" / "spry").iterdir())
        declared = re.findall(r"(?m)^\w[^(\n]*\b(spry_\w+)\(", headers)
        # Builds without tests give these names a prefix.
        renamed = re.findall(r"#define (\w+)", (BUILD / "symbols" / "prefix.h").read_text())
        defined = symbols(installed("libspry.a"), "--extern-only", "--defined-only")
        plain = [name for name in defined if name not in renamed and not name.startswith("__odr_asan")]
        self.assertCountEqual(plain, declared)
        self.assertFalse(
            set(renamed) & (set(symbols(installed("libspry.a"), "--undefined-only")) - set(defined))
        )
        self.assertCountEqual(symbols(installed("libspry.so"), "--dynamic", "--defined-only"), declared)

    def test_one_header_includes_all(self):
        text = (PREFIX / "include" / "spry" / "spry.h").read_text()
        others = {path.name for path in (PREFIX / "include" / "spry").iterdir()} - {"spry.h", "common.h"}
        self.assertEqual(set(re.findall(r'#include "spry/(.*)"', text)), others)

    def test_it_never_prints_or_exits(self):
        forbidden = {"abort", "exit", "_exit", "printf", "puts", "putchar", "perror", "stdout", "stderr"}
        self.assertFalse(forbidden.intersection(symbols(installed("libspry.a"), "--undefined-only")))

    def test_a_program_that_only_optimizes_links_only_that(self):
        linked = symbols(PREFIX / "bin" / "spry-opt")
        if "__asan_init" in linked:
            self.skipTest("AddressSanitizer registers every global, which keeps them all")
        self.assertIn("spry_optimize", linked)
        self.assertEqual([name for name in linked if re.match("interpret$|x86_|r600_|mir_", name)], [])

    def test_the_cmake_package(self):
        (FOLDER / "CMakeLists.txt").write_text(USER_PROJECT.format(examples=modules.EXAMPLES))
        tools.check("cmake", "-S", FOLDER, "-B", FOLDER / "build", f"-DCMAKE_PREFIX_PATH={PREFIX}")
        tools.check("cmake", "--build", FOLDER / "build")
        printed = tools.check(FOLDER / "build" / "user")
        self.assertRegex(printed, r"OpConstant %\w+ 42\n")
        self.assertNotIn("OpIMul", printed)
        expected = tools.optimize(
            modules.EXAMPLES / "grade.frag.spvasm", FOLDER / "own.spv", "-Os", "--strip-debug"
        )
        self.assertEqual(
            (FOLDER / "build/shaders.shaders/grade.frag.spv").read_bytes(), expected.read_bytes()
        )

    def test_the_examples_of_the_docs_run_on_the_shared_library(self):
        tools.need("pkg-config", "glslang")
        examples = re.findall(r"(?s)```c\n(.*?)```", (tools.ROOT / "docs" / "api.md").read_text())
        (FOLDER / "docs.c").write_text(
            EXAMPLE_PROGRAM.format(examples="".join(f"{{{each}}}" for each in examples))
        )
        library = installed("libspry.so")
        flags = tools.check("pkg-config", "--cflags", "--libs", installed("spry.pc")).split()
        if "libasan" in tools.check("ldd", library):
            flags.append("-fsanitize=address,undefined")
        options = ["-Wall", "-Werror", f"-Wl,-rpath,{library.parent}", "-o", str(FOLDER / "docs")]
        tools.check("cc", FOLDER / "docs.c", *flags, *options)
        module = tools.build_module(tools.ROOT / "tests/flags/resources.frag", FOLDER / "module.spv")
        (FOLDER / "fill.comp").write_text(FILLING_SHADER)
        shader = tools.build_module(FOLDER / "fill.comp", FOLDER / "fill.spv")
        printed = tools.check(FOLDER / "docs", shader, module).split()
        self.assertEqual(printed, ["7230203"] * (len(examples) - 1) + ["42"])
        self.assertIn("libspry.so", tools.check("ldd", FOLDER / "docs"))

    def test_the_manual_pages_have_every_command(self):
        page = installed("spry.1").read_text()
        for command in ("opt", "run", "check", "compile", "vulkan", "dis", "mir"):
            self.assertIn(f"usage: spry {command} ", page)
        self.assertIn(r"\-\-legalize\-hlsl", installed("spry-opt.1").read_text())

    def test_completion(self):
        def complete(*words):
            script = f"""source {PREFIX}/share/bash-completion/completions/{words[0]}
                COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _spry "$1" "${{!#}}"; echo "${{COMPREPLY[@]}}" """
            environment = os.environ | {"PATH": f"{PREFIX}/bin:{os.environ['PATH']}"}
            return subprocess.check_output(
                ["bash", "-c", script, "-", *words], env=environment, text=True
            ).split()

        self.assertEqual(complete("spry", "c"), ["check", "compile"])
        self.assertEqual(complete("spry", "opt", "--keep"), ["--keep-reflection"])
        self.assertEqual(complete("spry", "vulkan", "--prof"), ["--profile"])
        self.assertEqual(complete("spry", "vulkan", "--", "spry-o"), ["spry-opt"])
        self.assertEqual(complete("spry-opt", "--legalize-h"), ["--legalize-hlsl"])


if __name__ == "__main__":
    tools.main()
