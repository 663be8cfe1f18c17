"""`spry validate`, and validation in the optimizers. spirv-val judges every verdict."""

import subprocess
import unittest
from pathlib import Path

from support import flags, modules, mutants, tools

OUTPUT = flags.OUTPUT
SHADER = (tools.ROOT / "tests" / "validate" / "shader.spvasm").read_text()
VULKAN = ("--target-env", "vulkan1.1")

# (text of the shader, what replaces it, a part of the message)
BROKEN = [
    ("OpCapability Shader", "OpCapability Matrix", "needs the capability Shader"),
    ("OpCapability Shader", "OpCapability Shader OpCapability RayQueryKHR", "extension SPV_KHR_ray_query"),
    ("OpCapability Shader", "OpCapability Shader OpCapability Linkage", "Vulkan does not have"),
    ("%bool =", "%double = OpTypeFloat 64 %bool =", "needs the capability Float64"),
    ("%bool =", "%again = OpTypeVoid %bool =", "already declared"),
    ("%bool =", 'OpName %main "late" %bool =', "order of a module's sections"),
    ("%red =", "!0x00040190 %vec4 %copy %pixel %red =", "needs SPIR-V 1.4"),
    ("OpExecutionMode %main OriginUpperLeft", "", "needs OriginUpperLeft"),
    ("OriginUpperLeft", "OriginLowerLeft", "[VUID-StandaloneSpirv-OriginLowerLeft-04653]"),
    ("OriginUpperLeft", "OriginUpperLeft OpExecutionMode %main LocalSize 1 1 1", "does not have this mode"),
    ("%place %color", "%place", "entry point does not list"),
    ("%number Location 1", "%number Location 0", "[VUID-StandaloneSpirv-OpEntryPoint-08721]"),
    ("OpDecorate %at Location 0", "", "[VUID-StandaloneSpirv-Location-04916]"),
    ("OpDecorate %number Flat", "", "[VUID-StandaloneSpirv-Flat-04744]"),
    ("%number Flat", "%number Flat OpDecorate %uint Flat", "Flat cannot decorate this OpTypeInt"),
    ("%counts Binding 1", "%counts Binding 1 OpDecorate %counts Binding 3", "already has this decoration"),
    ("OpDecorate %counts Binding 1", "", "[VUID-StandaloneSpirv-UniformConstant-06677]"),
    ("BuiltIn FragCoord", "BuiltIn PointCoord", "[VUID-PointCoord-PointCoord-04313]"),
    ("BuiltIn FragCoord", "BuiltIn Position", "[VUID-Position-Position-04318]"),
    ("OpMemberDecorate %Settings 2 Offset 32", "", "needs an Offset"),
    ("1 Offset 16", "1 Offset 8", "straddle"),
    ("2 Offset 32", "2 Offset 16", "member 2 must be at least 28"),
    ("%settings %0", "%settings %2", "the type that the indices lead to"),
    ("%gain = OpLoad %float", "OpStore %gain_at %half %gain = OpLoad %float", "Uniform-06925]"),
    ("OpIAdd %uint %i %1", "OpIAdd %uint %i %half", "operand 2 must be an integer"),
    ("OpIAdd %uint %i %1", "OpIAdd %uint %i %old", "does not dominate its use"),
    ("%pixel 3", "%pixel 4", "out of bounds"),
    ("Sqrt %x", "Sqrt %1", "operand 3 must have the type of the result"),
    ("Sqrt %x", "Sqrt %y", "its own result"),
    ("Sqrt %x", "Sqrt %gain", "belongs to another function"),
    ("%helper %gain", "%helper %limit", "argument 1"),
    ("OpExtInst %float %glsl Sqrt", "OpFunctionCall %float %helper", "None-04634]"),
    ("%handle %uv Bias %half", "%handle %half", "at least 2 components"),
    ("Bias %half", "Lod %half", "Lod is only for"),
    ("%count_at %1", "%count_at %0", "None-04638]"),
    ("%count_at %1", "%count_at %2", "None-07321]"),
    ("OpConstant %uint 66", "OpConstant %uint 70", "MemorySemantics-10865]"),
    ("%0 %start %next %step", "%0 %start %next %body", "each predecessor"),
    ("0 %first 1 %second", "1 %second 0 %first", "falls through"),
    ("OpSelectionMerge %chosen None", "", "needs an OpSelectionMerge"),
    ("%second = OpLabel\nOpBranch %chosen", "%second = OpLabel OpBranch %body", "branch back"),
    ("%texel %root", "%texel %limit", "(shader.frag:12): %"),
]

# (options, text, replacement): valid only with the options.
RELAXED = [
    (["--uniform-buffer-standard-layout"], "ArrayStride 16", "ArrayStride 4"),
    (["--scalar-block-layout"], "1 Offset 16", "1 Offset 8"),
    (["--skip-block-layout"], "2 Offset 32", "2 Offset 0"),
    (["--relax-logical-pointer"], "%red =", "%p = OpCompositeConstruct %pair %gain_at %red ="),
    (["--before-hlsl-legalization"], "%action =", "%holder = OpTypeStruct %image %action ="),
]


def edited(name, old="", new="", text=SHADER):
    assert old in text, old
    source = OUTPUT / f"{name}.spvasm"
    source.write_text(text.replace(old, new, 1))
    return tools.build_module(source, source.with_suffix(".spv"))


def spry_validate(*arguments):
    return tools.run("spry", "validate", *arguments)


def setUpModule():
    tools.need("spirv-as", "spirv-val")
    tools.need_current_judges()


class Rules(unittest.TestCase):
    def verdict(self, module, *options):
        """Spry's message, where spirv-val agrees."""
        own, peer = spry_validate(*options, module), tools.run("spirv-val", *options, module)
        self.assertEqual(own.returncode, peer.returncode, own.stderr + peer.stderr)
        self.assertEqual(bool(own.stderr), bool(own.returncode))
        return own.stderr

    def test_each_broken_rule_is_named(self):
        self.assertEqual(self.verdict(edited("whole"), *VULKAN), "")
        for number, (old, new, message) in enumerate(BROKEN):
            with self.subTest(new or old):
                self.assertIn(message, self.verdict(edited(f"broken{number}", old, new), *VULKAN))

    def test_options_relax_their_rules(self):
        text = SHADER.replace("%at = OpV", "%pair = OpTypeStruct %to_float %at = OpV")
        for number, (options, old, new) in enumerate(RELAXED):
            with self.subTest(options[0]):
                module = edited(f"relaxed{number}", old, new, text)
                self.assertTrue(self.verdict(module, *VULKAN))
                self.assertFalse(self.verdict(module, *VULKAN, *options))

    def test_limits(self):
        module = edited("limited")
        for option, enough in (("--max-struct-members", 3), ("--max-function-args", 1)):
            self.assertFalse(self.verdict(module, option, str(enough)))
            self.assertIn("over the limit", self.verdict(module, option, str(enough - 1)))

    def test_vulkan_has_rules_of_its_own(self):
        self.assertFalse(self.verdict(edited("universal", "OpDecorate %number Flat", "")))

    def test_a_handle_from_another_block_is_a_warning(self):
        late = "%late = OpImageSampleImplicitLod %vec4 %handle %uv %red ="
        done = spry_validate(*VULKAN, edited("late", "%red =", late))
        self.assertEqual(done.returncode, 0)
        self.assertRegex(done.stderr, "warning: .*OpImageSampleImplicitLod.*the block that uses it")

    def test_a_newer_extension_passes_with_a_warning(self):
        capability = "OpCapability Shader OpCapability !7999"
        self.assertIn(
            "no Capability 7999", self.verdict(edited("unknown", "OpCapability Shader", capability))
        )
        newer = edited("newer", "OpCapability Shader", f'{capability} OpExtension "SPV_EXT_from_the_future"')
        done = spry_validate(*VULKAN, newer)
        self.assertEqual(done.returncode, 0)
        self.assertRegex(done.stderr, "warning: .*SPV_EXT_from_the_future")
        self.assertEqual(flags.run(flags.SPRY_OPT, newer.read_bytes(), "-O").returncode, 0)

    def test_only_a_newer_extension_excuses_an_operand_that_reads_as_an_instruction(self):
        text = SHADER.replace("OpStore %color %scaled", "OpStore %color %scaled !0x00011140")
        for extension, status in (("", 1), ('OpExtension "SPV_EXT_from_the_future"', 0)):
            module = edited("longer", "%glsl =", f"{extension} %glsl =", text)
            self.assertEqual(tools.run("spry", "opt", module, "-o", "/dev/null").returncode, status)
            self.assertEqual(spry_validate(module).returncode, status)

    def test_a_type_of_very_many_leaves_is_not_walked(self):
        types = "".join(f"%s{depth + 1} = OpTypeStruct %s{depth} %s{depth} " for depth in range(60))
        text = SHADER.replace("%place %color", "%place %color %huge")
        text = text.replace("OpDecorate %at", "OpDecorate %huge Location 2 OpDecorate %at")
        variable = "%to_huge = OpTypePointer Input %s60 %huge = OpVariable %to_huge Input"
        module = edited("huge", "%at = OpV", f"%s0 = OpTypeStruct %float {types} {variable} %at = OpV", text)
        self.assertIn("out of proportion", spry_validate(*VULKAN, module).stderr)


class Mutants(unittest.TestCase):
    valid: list[tuple[str, Path]]
    refused: list[Path]

    @classmethod
    def setUpClass(cls):
        tools.need("measure-validate")
        paths = [edited("original"), *modules.gather(modules.EXAMPLES, OUTPUT / "examples")]
        if (tools.CORPUS / "spirv-cross").is_dir():
            paths += modules.gather(tools.CORPUS / "spirv-cross", OUTPUT / "corpus")
        cls.valid, cls.refused = mutants.valid_ones(paths)

    def test_no_valid_module_is_refused(self):
        self.assertGreater(len(self.valid), 5)
        self.assertEqual(self.refused, [])

    def test_one_changed_word_is_noticed(self):
        subjects = mutants.make(self.valid, mutants.change_one_word, 1000, OUTPUT / "changed")
        verdicts = mutants.measure("verdicts", subjects)
        self.assertEqual([path for (_, path), verdict in zip(subjects, verdicts) if verdict == (0, 1)], [])
        invalid = [own for own, peer in verdicts if peer == 0]
        self.assertGreater(len(invalid), 500)
        self.assertGreaterEqual(invalid.count(0), 0.98 * len(invalid))

    def test_the_reader_notices_a_swallowed_instruction(self):
        folder = OUTPUT / "swallowed"
        subjects = mutants.make(self.valid, mutants.swallow_next_instruction, 600, folder)
        lines = tools.run("spry", "opt", folder, "-o", "/dev/null").stderr.splitlines()
        refused = {line.split(": ")[1] for line in lines if ": warning: " not in line}
        taken = [subject for subject in subjects if str(subject[1]) not in refused]
        self.assertEqual([peer for _, peer in mutants.measure("verdicts", taken)], [1] * len(taken), taken)


class Commands(unittest.TestCase):
    def test_a_folder_of_text_and_binaries(self):
        folder = OUTPUT / "folder"
        folder.mkdir()
        edited("folder/bad", "%texel %root", "%texel %limit")
        edited("folder/good")
        done = spry_validate(folder, "-j2")
        line = SHADER[: SHADER.index("%texel %root")].count("\n") + 1
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertRegex(
            done.stderr,
            rf"\Aspry: \S+bad.spv: word \d+ .*\nspry: \S+bad.spvasm: line {line} \(shader.frag:12\): "
            r"%\d+ = OpVectorTimesScalar .*: operand 2 must have the component type of the result\n\Z",
        )

    def test_standard_input_and_bad_arguments(self):
        for text, status in ((SHADER, 0), ("", 1)):
            command = [str(tools.SPRY), "validate", "--target-env=vulkan1.1"]
            self.assertEqual(
                subprocess.run(command, input=text.encode(), capture_output=True).returncode, status
            )
        self.assertEqual(spry_validate(OUTPUT / "absent.spv").returncode, 1)
        for arguments in (["--target-env", "vulkan9"], ["--max-id-bound", "many"], ["--lenient"], ["-j0"]):
            self.assertEqual(spry_validate(*arguments).returncode, 2)

    def test_the_optimizers_validate_as_spirv_opt_does(self):
        binary = edited("packed", "1 Offset 16", "1 Offset 8").read_bytes()
        for options in ([], ["--skip-validation"], ["--scalar-block-layout"], ["--relax-block-layout"]):
            with self.subTest(options):
                own, peer = (
                    flags.run(program, binary, "--target-env=vulkan1.1", "-O", *options).returncode
                    for program in (flags.SPRY_OPT, "spirv-opt")
                )
                self.assertEqual(own, peer)

    def test_spry_opt_validates_when_asked(self):
        command = ["spry", "opt", *VULKAN, edited("asked", "1 Offset 16", "1 Offset 8"), "-o", "/dev/null"]
        tools.check(*command)
        self.assertIn("straddle", tools.run(*command, "--validate").stderr)
        tools.check(*command, "--validate", "--scalar-block-layout")

    def test_legalizing_does_not_excuse_what_it_leaves_broken(self):
        binary = edited("unrepaired", "OpExecutionMode %main OriginUpperLeft", "").read_bytes()
        self.assertIn(b"needs OriginUpperLeft", flags.run(flags.SPRY_OPT, binary, "--legalize-hlsl").stderr)


if __name__ == "__main__":
    tools.main()
