"""libspry-spirv-tools: preloaded into unmodified compilers, and called through both of its interfaces."""

import os
import re
import subprocess
import unittest

from support import modules, tools

LIBRARY = tools.SPRY.with_name("libspry-spirv-tools.so")
SPRY_OPT = tools.SPRY.with_name("spry-opt")
SOURCES = tools.ROOT / "tests" / "flags"
OUTPUT = tools.output_folder("compat")
LENIENT = "detect_leaks=0:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0"  # the compilers are not ours


def setUpModule():
    if not LIBRARY.exists():
        raise unittest.SkipTest("needs libspry-spirv-tools, and so recent headers of SPIRV-Tools")
    tools.need("glslang", "spirv-val")


def filtered(binary, *command):
    return subprocess.run(
        command, input=binary, capture_output=True, timeout=tools.TIMEOUT, check=True
    ).stdout


def spry_opt(binary, *flags):
    return filtered(binary, SPRY_OPT, *flags, "-o", "-")


def compile_shader(name, *command, preloads=False):
    """The path of what a compiler writes. A sanitizer's runtime must be loaded before all else."""
    runtimes = re.findall(r"/\S*libasan\S*", tools.check("ldd", LIBRARY)) if preloads else []
    settings = {"LD_PRELOAD": " ".join([*runtimes, str(LIBRARY)]), "ASAN_OPTIONS": LENIENT}
    output = OUTPUT / f"{name}.spv"
    done = subprocess.run(
        [*command, "-o", output],
        env=os.environ | (settings if preloads else {}),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise tools.ToolError(tools.first_error(done))
    return output


class Preloaded(unittest.TestCase):
    def check(self, name, command, plain_options, optimizing_options, flags):
        """The result must be what spry-opt makes of the unoptimized module, valid, and do what that does."""
        tools.need(command[0])
        if "libSPIRV-Tools-opt" not in tools.check("ldd", str(tools.find(command[0]))):
            self.skipTest(f"{command[0]} has SPIRV-Tools linked in")
        plain = compile_shader(f"{name}.plain", *command, *plain_options)
        usual = compile_shader(f"{name}.usual", *command, *optimizing_options)
        result = compile_shader(name, *command, *optimizing_options, preloads=True)

        def code(binary):
            return spry_opt(binary, "--skip-validation", "--strip-debug", "--compact-ids")[20:]

        self.assertEqual(code(result.read_bytes()), code(spry_opt(plain.read_bytes(), *flags)))
        self.assertNotEqual(code(result.read_bytes()), code(usual.read_bytes()))
        tools.validate(result, "vulkan1.1")
        return plain, usual, result

    def assert_same_behaviour(self, left, right):
        self.assertIn("no difference", tools.check("spry", "check", left, right))

    def test_glslc(self):
        command = ["glslc", modules.EXAMPLES / "grade.frag"]
        plain, _, result = self.check("glslc", command, ["-O0"], ["-O"], ["-O"])
        self.assert_same_behaviour(plain, result)

    def test_glslang(self):
        command = ["glslang", "-V", modules.EXAMPLES / "particles.comp"]
        plain, _, result = self.check("glslang", command, ["-Od"], ["-Os"], ["-Os"])
        self.assert_same_behaviour(plain, result)

    def test_glslang_on_hlsl_that_needs_legalizing(self):
        for name in ("structs.frag", "arrays.frag", "buffers.comp", "interpolation.frag"):
            with self.subTest(name):
                command = ["glslang", "-V", "-D", "-e", "main", SOURCES / f"{name}.hlsl"]
                plain, usual, result = self.check(name, command, ["-Od"], [], ["--legalize-hlsl"])
                if name.endswith("frag"):
                    self.assertIsNotNone(tools.validation_error(plain, "vulkan1.1"))
                # To interpolate a value, and not an input, has no meaning before it is legalized.
                self.assert_same_behaviour(usual if name == "interpolation.frag" else plain, result)


class Called(unittest.TestCase):
    def module(self, name):
        return tools.build_module(SOURCES / name, OUTPUT / f"{name}.input.spv")

    def test_it_defines_all_that_the_headers_declare(self):
        folder = tools.JUDGES / "include" / "spirv-tools"
        if not folder.is_dir():
            self.skipTest("needs the judges' headers")
        defined = tools.check("nm", "--dynamic", "--defined-only", "--demangle", LIBRARY)
        headers = re.sub(
            r"//.*", "", (folder / "optimizer.hpp").read_text() + (folder / "libspirv.h").read_text()
        )
        declared = set(re.findall(r"\b(Create\w+Pass|spvOptimizer\w+)\(", headers))
        self.assertGreater(len(declared), 90)
        self.assertEqual(declared - set(re.findall(r"\w+", defined)), set())
        self.assertNotIn("spry_", defined)

    def test_the_c_functions(self):
        binary = self.module("resources.frag").read_bytes()
        expected = spry_opt(binary, "-O", "--strip-debug", "--preserve-bindings")
        self.assertEqual(filtered(binary, "compat", "c", "-O", "--strip-debug"), expected)

    def test_errors_reach_the_consumer(self):
        binary = self.module("second.frag").read_bytes()
        for module, flag, message in (
            (binary, "--workaround-1209", b"error: --workaround-1209 is not supported"),
            (binary[:-4], "-O", b"OpFunctionEnd"),
        ):
            done = subprocess.run(["compat", "c", flag], input=module, capture_output=True)
            self.assertEqual((done.returncode, done.stdout), (1, b""))
            self.assertIn(message, done.stderr)

    def test_options_are_read_in_either_link_order(self):
        tools.need("spry_first", "spry_last")
        for program, first in (("spry_first", "libspry-spirv-tools"), ("spry_last", "libSPIRV-Tools")):
            with self.subTest(program):
                loaded = re.findall(
                    r"libspry-spirv-tools|libSPIRV-Tools", tools.check("ldd", str(tools.find(program)))
                )
                self.assertEqual(loaded[0], first)
                self.assertEqual(tools.check(program), "")

    def test_tokens(self):
        binary = self.module("resources.frag").read_bytes()
        flags = [
            "--set-spec-const-default-value=0:5 1:2.5",
            "--freeze-spec-const",
            "-O",
            "--preserve-interface",
            "--struct-packing=Settings:scalar",
        ]
        self.assertEqual(filtered(binary, "compat", "tokens"), spry_opt(binary, *flags, "--strip-debug"))

    def test_outputs_that_the_next_stage_ignores_go(self):
        result = OUTPUT / "linked.spv"
        result.write_bytes(
            filtered(self.module("first.vert").read_bytes(), "compat", "link", self.module("second.frag"))
        )
        tools.validate(result, "vulkan1.1")
        listing = tools.check("spirv-dis", result)
        self.assertEqual(
            set(re.findall(r"(%\w+) = OpVariable \S+ Output", listing)), {"%_", "%used", "%pairs"}
        )
        self.assertEqual(listing.count("OpStore"), 3)
        self.assertRegex(listing, r"OpAccessChain \S+ %pairs %int_1")
        self.assertRegex(listing, r"%gl_PerVertex = OpTypeStruct %v4float\n")


if __name__ == "__main__":
    tools.main()
