"""What must hold on every platform, and then what is each one's own."""

import functools
import hashlib
import os
import re
import shutil
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from platforms import hosts
from support import modules, tools

EXAMPLE = modules.EXAMPLES / "grade.frag.spvasm"
KERNEL = tools.ROOT / "tests" / "flags" / "pointers.spvasm"
FOLDERS = [modules.EXAMPLES, tools.ROOT / "tests", tools.CORPUS / "spirv-cross"]
OPTIONS = ["-O", "-Os --strip-debug", "--fast-math -S"]

USER_PROJECT = """cmake_minimum_required(VERSION 3.22)
project(User C)
find_package(Spry 0.1 REQUIRED)
foreach(library optimizer shared)
  if(TARGET Spry::${{library}})
    add_executable(${{library}} "{examples}/embed.c" own_names.c)
    target_link_libraries(${{library}} PRIVATE Spry::${{library}})
  endif()
endforeach()
if(EMSCRIPTEN)
  target_link_options(optimizer PRIVATE -sWASM_ASYNC_COMPILATION=0)
  set_target_properties(optimizer PROPERTIES SUFFIX .cjs)
endif()
spry_optimize_shaders(shaders SHADERS "{examples}/grade.frag.spvasm")
"""


def with_long_strings(text):
    """More than a pipe holds."""
    return text.replace("OpName", f'OpSourceExtension "{"x" * 200_000}"\n' * 5 + "OpName", 1).encode()


def digests(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).digest() for path in files}


def optimize_folder(platform, folder, options):
    """The results by name. Some of the tests' modules are bad on purpose, and have none."""
    with tempfile.TemporaryDirectory() as output:
        done = platform.run("spry", "opt", *options.split(), ".", "-o", output, cwd=folder)
        assert done.returncode in (0, 1), done.stderr[-2000:]
        return digests(Path(output))


@functools.cache
def native_results(folder, options):
    return optimize_folder(hosts.NATIVE, folder, options)


def declared_functions():
    headers = "".join(path.read_text() for path in (tools.ROOT / "include" / "spry").iterdir())
    return set(re.findall(r"(?m)^\w[^(\n]*\b(spry_\w+)\(", headers))


class Everywhere(unittest.TestCase):
    platform: hosts.Platform
    nm: str

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def call(self, program, *arguments, given=b"", status=0, platform=None):
        done = (platform or self.platform).run(program, *arguments, cwd=self.folder, given=given)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def native(self, program, *arguments, given=b""):
        return self.call(program, *arguments, given=given, platform=hosts.NATIVE).stdout

    def test_the_same_bytes_as_the_native_build(self):
        for folder in filter(Path.is_dir, FOLDERS):
            for options in OPTIONS:
                with self.subTest(folder=folder.name, options=options):
                    expected = native_results(folder, options)
                    found = optimize_folder(self.platform, folder, options)
                    differing = sorted({name for name, _ in expected.items() ^ found.items()})
                    print(
                        f"\n  {folder.name} {options}: {len(differing)} of {len(expected)} differ",
                        end=" ",
                        flush=True,
                    )
                    self.assertTrue(expected)
                    self.assertFalse(differing[:20])

    def test_standard_streams_are_binary(self):
        module = self.native("spry", "opt", "-O0", EXAMPLE, "-o", "-")
        large = self.native(
            "spry", "opt", "-O0", "-", "-o", "-", given=with_long_strings(EXAMPLE.read_text())
        )
        self.assertTrue(self.call("spry-opt", "-o", "-", given=large).stdout == large)
        self.assertTrue(b"\n" in module and b"\x1a" in module)
        for command in (["spry-opt", "-O", "-o", "-"], ["spry", "opt", "-S", "-"], ["spry", "--version"]):
            self.assertTrue(
                self.call(*command, given=module).stdout == self.native(*command, given=module), command
            )

    def test_a_folder_with_spaces_and_long_and_foreign_names_in_place_on_threads(self):
        deep = Path("my shaders", *["größer 着色器 🙂 and longer than most"] * 9)
        for number in range(20):
            (self.folder / deep / str(number)).mkdir(parents=True)
            shutil.copy(EXAMPLE, self.folder / deep / str(number) / "é.SPVASM")
        (self.folder / "lîst").write_text('-j4 "my shaders"\r\n-o "my shaders"', encoding="utf-16")
        for level in ("-O", "-O", "-Os"):
            self.call("spry", "opt", level, "@lîst")
            expected = self.native("spry", "opt", level, EXAMPLE, "-o", "-")
            self.assertEqual(
                [path.read_bytes() == expected for path in self.folder.rglob("é.spv")], [True] * 20
            )
        self.assertEqual(len(digests(self.folder)), 41)

    def test_an_output_that_is_already_right_gets_the_present_time(self):
        self.call("spry-opt", EXAMPLE, "-o", "out")
        os.utime(self.folder / "out", (0, 0))
        self.call("spry-opt", EXAMPLE, "-o", "out")
        self.assertAlmostEqual((self.folder / "out").stat().st_mtime, time.time(), delta=600)

    def test_failures_name_their_file_and_lose_nothing(self):
        shutil.copy(EXAMPLE, self.folder / "é")
        for arguments, message in (
            (
                ["é", "-o", "./é"],
                "spry: é: cannot write ./é: a binary would replace the input, which is text\n",
            ),
            (["ü", "-o", "é"], "spry: ü: cannot read: No such file or directory\n"),
        ):
            self.assertEqual(self.call("spry", "opt", *arguments, status=1).stderr.decode(), message)
        self.assertEqual((self.folder / "é").read_bytes(), EXAMPLE.read_bytes())

    def test_validating_modules_of_each_alignment(self):
        """What is allocated after the module then falls on odd and even multiples of 8."""
        for padding in range(4):
            name = f'OpSourceExtension "{"xxxx" * padding}"\nOpName'
            text = EXAMPLE.read_text().replace("OpName", name, 1).encode()
            module = self.native("spry-opt", "-o", "-", given=text)
            self.assertTrue(self.call("spry-opt", "-o", "-", given=module).stdout == module)

    def test_the_deepest_nesting_fits_the_stack(self):
        depth = 1000
        opening = "OpSelectionMerge %m{0} None OpBranchConditional %c %t{0} %m{0} %t{0} = OpLabel\n"
        closing = "OpMemoryBarrier %one %order OpBranch %m{0} %m{0} = OpLabel\n"
        (self.folder / "deep").write_text(
            f"""OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main"
            OpExecutionMode %main LocalSize 1 1 1
            %void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0
            %one = OpConstant %uint 1 %order = OpConstant %uint 72
            {"".join(f"%c{level} = OpSpecConstantTrue %bool " for level in range(depth))}
            %main = OpFunction %void None %signature %start = OpLabel
            {"".join(opening.format(level).replace("%c ", f"%c{level} ") for level in range(depth))}
            {"".join(closing.format(level) for level in reversed(range(depth)))}
            OpReturn OpFunctionEnd"""
        )
        command = ("spry-opt", "-O", "deep", "-o", "-")
        self.assertTrue(self.call(*command).stdout == self.native(*command))

    def test_a_shader_runs_on_every_engine(self):
        self.native("spry", "opt", "--legalize-hlsl", "--target-env=vulkan1.1", KERNEL, "-o", "kernel")
        (self.folder / "in").write_bytes(struct.pack("<2I", 1, 2))
        for engine in ("native", "interp", "r600"):
            with self.subTest(engine):
                options = ("--groups", "1,1,1", "--buffer", "0:0=in:-", f"--engine={engine}")
                self.assertEqual(
                    self.call("spry", "run", "kernel", *options).stdout, struct.pack("<2I", 1, 7)
                )

    def test_check_tells_same_from_different(self):
        self.native("spry", "opt", EXAMPLE, "-o", "same")
        (self.folder / "other").write_text(EXAMPLE.read_text().replace("OpFMul", "OpFAdd"))
        self.call("spry", "check", EXAMPLE, "same")
        self.call("spry", "check", EXAMPLE, "other", status=1)

    def test_the_static_library_has_only_its_own_names(self):
        listing = tools.check(self.nm, "--extern-only", "--defined-only", self.platform.build / "libspry.a")
        names = set(re.findall(r"(?m) [A-Z] (\w+)$", listing))
        self.assertEqual(
            {name for name in names if not name.startswith("spry_internal_")}, declared_functions()
        )

    def test_a_cross_build_uses_the_installed_libraries_and_a_command_of_the_host(self):
        tools.check("cmake", "--install", self.platform.build, "--prefix", self.folder / "prefix")
        (self.folder / "CMakeLists.txt").write_text(USER_PROJECT.format(examples=modules.EXAMPLES))
        (self.folder / "own_names.c").write_text("int fail, emit, disassemble;\nvoid load_binary(void) {}\n")
        toolchain = tools.ROOT / "cmake" / "toolchains" / f"{self.platform.name}.cmake"
        settings = (f"-DSpry_DIR={self.folder}/prefix/lib/cmake/Spry", f"-DSPRY_HOST_COMMAND={tools.SPRY}")
        build = self.folder / "build"
        tools.check(
            "cmake", "-G", "Ninja", "-S", self.folder, "-B", build, "--toolchain", toolchain, *settings
        )
        tools.check("cmake", "--build", build)
        for library in ["optimizer"] if self.platform is hosts.WASM else ["optimizer", "shared"]:
            self.assertRegex(self.call(build / library).stdout, rb"OpConstant %\w+ 42\r?\n")
        result = (build / "shaders.shaders" / "grade.frag.spv").read_bytes()
        self.assertTrue(result == self.native("spry", "opt", EXAMPLE, "-o", "-"))


class Windows(Everywhere):
    platform = hosts.WINDOWS
    nm = "x86_64-w64-mingw32-nm"

    @classmethod
    def setUpClass(cls):
        cls.addClassCleanup(hosts.stop_wine)
        hosts.start_wine()

    def test_drives_backslashes_and_capitals(self):
        here = "Z:" + str(self.folder).replace("/", "\\")
        (self.folder / "in").mkdir()
        shutil.copy(KERNEL, self.folder / "in" / "k.spvasm")
        (self.folder / "words").write_bytes(struct.pack("<2I", 1, 2))
        self.call(
            "spry",
            "opt",
            "--legalize-hlsl",
            "--target-env=vulkan1.1",
            f"{here}\\in\\k.spvasm",
            "-o",
            "new\\er\\",
        )
        buffer = f"0:0={here}\\words:{here}\\words"
        self.call("spry", "run", "new\\er\\k.spv", "--groups", "1,1,1", "--buffer", buffer)
        self.assertEqual((self.folder / "words").read_bytes(), struct.pack("<2I", 1, 7))
        self.call("spry", "opt", "in\\k.spvasm", "-o", "IN\\K.SPVASM", status=1)
        self.call("spry", "compile", "new\\er\\k.spv", "-o", "k.o", "--header", "K.O", status=2)
        self.call("spry", "opt", "new", "-o", "NUL")
        self.assertCountEqual(digests(self.folder), ["in/k.spvasm", "new/er/k.spv", "words"])

    def test_only_the_system_is_needed_and_only_the_api_exported(self):
        for name in ("spry.exe", "spry-opt.exe", "libspry.dll"):
            listing = tools.check("x86_64-w64-mingw32-objdump", "-p", self.platform.build / name)
            self.assertEqual(set(re.findall(r"DLL Name: (\S+)", listing)), {"KERNEL32.dll", "msvcrt.dll"})
        self.assertEqual(set(re.findall(r"(?m)^\t\[ *\d+\] (\w+)$", listing)), declared_functions())


class AArch64(Everywhere):
    platform = hosts.AARCH64
    nm = "aarch64-linux-gnu-nm"


class Wasm(Everywhere):
    platform = hosts.WASM
    nm = "llvm-nm-14"

    def test_the_npm_package_from_its_tarball(self):
        project = tools.output_folder("npm")
        (project / "package.json").write_text("{}")
        tarball = tools.check("npm", "pack", "--silent", self.platform.build / "npm" / "package", cwd=project)
        tools.check("npm", "install", "--offline", "--no-audit", f"./{tarball.strip()}", cwd=project)
        settings = {
            "SPRY": str(tools.SPRY),
            "SPRY_PROJECT": str(project),
            "CHROMIUM": str(tools.find("chromium")),
        }
        test = tools.ROOT / "npm" / "test" / "package.test.js"
        done = subprocess.run(
            ["node", "--test-reporter=spec", test], env=os.environ | settings, timeout=tools.TIMEOUT
        )
        self.assertEqual(done.returncode, 0)


class MacOs(unittest.TestCase):
    """Nothing here can run these."""

    def test_the_commands_and_the_library_are_linked_for_arm(self):
        if not (hosts.BUILD / "macos").is_dir():
            self.skipTest("needs zig")
        magic, arm64, program, library = 0xFEEDFACF, 0x0100000C, 2, 6
        for name, kind in (("spry", program), ("spry-opt", program), ("libspry.dylib", library)):
            header = struct.unpack_from("<2I4xI", (hosts.BUILD / "macos" / name).read_bytes())
            self.assertEqual(header, (magic, arm64, kind))
