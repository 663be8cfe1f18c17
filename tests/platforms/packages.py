"""Uses Spry as others get it, outside the checkout: from each file of build/packages, and from a git URL.

usage: PYTHONPATH=tests python3 -m platforms.packages [-k PATTERN]
"""

import dataclasses
import shutil
import struct
import tempfile
import unittest
from pathlib import Path

from platforms import hosts
from platforms.suite import EXAMPLE, KERNEL
from support import modules, tools

PACKAGES = hosts.BUILD / "packages"
USER_PROJECT = f"""cmake_minimum_required(VERSION 3.22)
project(User C)
if(URL)
  include(FetchContent)
  FetchContent_Declare(Spry GIT_REPOSITORY ${{URL}} GIT_TAG ${{COMMIT}})
  FetchContent_MakeAvailable(Spry)
else()
  find_package(Spry 0.1 REQUIRED)
endif()
add_executable(user embed.c)
target_link_libraries(user PRIVATE Spry::${{LIBRARY}})
spry_optimize_shaders(shaders SHADERS {EXAMPLE.name})
"""


class Packages(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for source in (EXAMPLE, KERNEL, modules.EXAMPLES / "embed.c"):
            shutil.copy(source, self.folder)
        (self.folder / "CMakeLists.txt").write_text(USER_PROJECT)

    def output(self, platform, *command):
        done = platform.run(*command, cwd=self.folder)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def assert_optimizes(self, platform, programs):
        command = ("spry-opt", "-O", EXAMPLE.name, "-o", "-")
        result = self.output(dataclasses.replace(platform, build=programs), *command)
        self.assertTrue(result == self.output(hosts.NATIVE, *command))

    def assert_commands_work(self, platform, programs):
        self.assert_optimizes(platform, programs)
        (self.folder / "words").write_bytes(struct.pack("<2I", 1, 2))
        spry = programs / "spry"
        self.output(
            platform, spry, "opt", "--legalize-hlsl", "--target-env=vulkan1.1", KERNEL.name, "-o", "k"
        )
        result = self.output(platform, spry, "run", "k", "--groups", "1,1,1", "--buffer", "0:0=words:-")
        self.assertEqual(result, struct.pack("<2I", 1, 7))

    def build(self, target):
        self.output(
            hosts.Platform("host", Path(str(tools.find("cmake"))).parent),
            "cmake",
            "--build",
            "b",
            "-t",
            target,
        )

    def assert_library_works(self, platform, *settings):
        tools.check("cmake", "-G", "Ninja", "-S", ".", "-B", "b", *settings, cwd=self.folder)
        self.build("user")
        self.assertRegex(self.output(platform, self.folder / "b" / "user"), rb"OpConstant %\w+ 42\b")

    def assert_shaders_are_optimized(self):
        self.build("shaders")
        result = (self.folder / "b" / "shaders.shaders" / "grade.frag.spv").read_bytes()
        self.assertTrue(result == self.output(hosts.NATIVE, "spry", "opt", EXAMPLE, "-o", "-"))

    def unpack(self, pattern):
        [package] = PACKAGES.glob(pattern)
        tools.check("cmake", "-E", "tar", "xf", package, cwd=self.folder)
        [prefix] = self.folder.glob("spry-*")
        return prefix

    def assert_prefix_works(self, prefix, library):
        self.assert_commands_work(hosts.NATIVE, prefix / "bin")
        manifest = self.output(
            hosts.NATIVE, prefix / "bin" / "spry", "vulkan", "--", "printenv", "VK_DRIVER_FILES"
        )
        self.assertTrue(Path(manifest.decode().strip()).with_name("libvulkan_spry.so").is_file())
        self.assertEqual(list(prefix.rglob("icd.d")), [])
        self.assert_library_works(hosts.NATIVE, f"-DCMAKE_PREFIX_PATH={prefix}", f"-DLIBRARY={library}")
        self.assert_shaders_are_optimized()

    def test_the_deb(self):
        [package] = PACKAGES.glob("*.deb")
        tools.check("dpkg-deb", "--extract", package, self.folder / "root")
        self.assert_prefix_works(self.folder / "root" / "usr", "shared")

    def test_the_tarball(self):
        self.assert_prefix_works(self.unpack("*-x86_64.tar.gz"), "spry")

    def test_the_tarball_for_aarch64(self):
        self.assert_commands_work(hosts.AARCH64, self.unpack("*-aarch64.tar.gz") / "bin")

    def test_the_zip_for_windows(self):
        self.addCleanup(hosts.stop_wine)
        hosts.start_wine()
        self.assert_commands_work(hosts.WINDOWS, self.unpack("*-windows-*.zip") / "bin")

    def test_the_npm_tarball(self):
        [package] = PACKAGES.glob("*.tgz")
        tools.check("npm", "install", "--offline", "--no-audit", "--global", "--prefix", self.folder, package)
        self.assert_optimizes(hosts.NATIVE, self.folder / "bin")

    def fetch(self, platform, *settings):
        """Builds the committed tree."""
        commit = tools.check("git", "rev-parse", "HEAD", cwd=tools.ROOT).strip()
        source = (f"-DURL={tools.ROOT.as_uri()}", f"-DCOMMIT={commit}", "-DSPRY_LTO=OFF")
        self.assert_library_works(platform, *source, "-DLIBRARY=optimizer", *settings)
        compiled = {path.parent.name for path in (self.folder / "b").rglob("*.c.o")}
        self.assertIn("opt", compiled)
        self.assertFalse(compiled & {"interp", "codegen", "mir", "runtime", "cli"})
        self.assert_shaders_are_optimized()

    def test_a_git_url(self):
        self.fetch(hosts.NATIVE)

    def test_a_git_url_in_a_cross_build(self):
        self.fetch(hosts.AARCH64, "--toolchain", tools.ROOT / "cmake" / "toolchains" / "aarch64.cmake")


if __name__ == "__main__":
    unittest.main(verbosity=2)
