"""What SPIRV-Cross, glslang and naga take before Spry, they take after it; and the judges can tell."""

import re
import tempfile
import unittest
from pathlib import Path

from judges import next_tool
from support import modules, tools
from support.cache import Cache

SHADERS = tools.ROOT / "tests" / "next_tool"
CORPUS_STEP = 6

FRAGMENT = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %in %out %texture
OpExecutionMode %main OriginUpperLeft
OpDecorate %in Location 0
OpDecorate %out Location 0
OpDecorate %texture DescriptorSet 0
OpDecorate %texture Binding 0
%void = OpTypeVoid
%function = OpTypeFunction %void
%bool = OpTypeBool
%float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2
%vec4 = OpTypeVector %float 4
%pair = OpTypeStruct %vec4 %float
%image = OpTypeImage %float 2D 0 0 0 1 Unknown
%combined = OpTypeSampledImage %image
%in_pointer = OpTypePointer Input %vec2
%out_pointer = OpTypePointer Output %vec4
%texture_pointer = OpTypePointer UniformConstant %combined
%zero = OpConstant %float 0
%black = OpConstantComposite %vec4 %zero %zero %zero %zero
%nothing = OpConstantComposite %pair %black %zero
%in = OpVariable %in_pointer Input
%out = OpVariable %out_pointer Output
%texture = OpVariable %texture_pointer UniformConstant
%main = OpFunction %void None %function
%entry = OpLabel
%place = OpLoad %vec2 %in
%x = OpCompositeExtract %float %place 0
%is_left = OpFOrdLessThan %bool %x %zero
%handle = OpLoad %combined %texture
@
OpReturn
OpFunctionEnd
"""
SAMPLE = "%texel = OpImageSampleImplicitLod %vec4 %handle %place\n"
SOUND = SAMPLE + "OpStore %out %texel"
CHOOSES_PAIR = """%some = OpCompositeConstruct %pair %texel %x
%chosen = OpSelect %pair %is_left %some %nothing
%color = OpCompositeExtract %vec4 %chosen 0
OpStore %out %color"""
MISTYPED = SAMPLE + "OpStore %out %x"

# For each judge, code in place of SOUND that it must refuse.
UNSOUND = {
    "vulkan": MISTYPED,
    "valid": MISTYPED,
    "same-block": "OpBranch %next\n%next = OpLabel\n" + SOUND,
    "convergent": SAMPLE + "%color = OpSelect %vec4 %is_left %texel %black\nOpStore %out %color",
    "glsl": MISTYPED,
    "essl": MISTYPED,
    "hlsl": SAMPLE + "%some = OpCompositeConstruct %pair %texel %x\nOpStore %out %some",
    "naga": SAMPLE + CHOOSES_PAIR,
}


class NextTool(unittest.TestCase):
    def setUp(self):
        tools.need("glslang", "spirv-as")
        tools.need_current_judges()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.cache = Cache(self.folder / "cache")
        self.addCleanup(self.cache.database.close)

    def expect_nothing_broken(self, binaries, levels):
        originals = {
            tools.optimize(binary, binary.with_suffix(f".{level}.spv"), level): binary
            for binary in binaries
            for level in levels
        }
        for judge in next_tool.JUDGES:
            with self.subTest(judge.name):
                tools.need(*judge.programs)
                verdict = next_tool.compare(judge, originals, self.cache)
                tools.fail_on(f"{module.name}: {complaint}" for module, complaint in verdict.broken.items())
                self.assertGreater(verdict.passing, 0)

    def test_the_examples_and_shaders_that_tempt_an_optimizer(self):
        binaries = modules.gather(modules.EXAMPLES, self.folder)
        for source in sorted(SHADERS.iterdir()):
            environment = re.findall(r"// env: (\S+)", source.read_text())
            binaries.append(tools.build_module(source, self.folder / f"{source.name}.spv", *environment))
        self.expect_nothing_broken(binaries, ("-O", "-Os"))

    def test_a_slice_of_the_corpus(self):
        texts = modules.find_modules(tools.need_corpus("spirv-cross"))[::CORPUS_STEP]
        self.expect_nothing_broken(
            [
                tools.build_module(
                    text, self.folder / f"{text.parent.name}-{text.stem}.spv", text.parent.name
                )
                for text in texts
            ],
            ("-O",),
        )

    def test_each_judge_sees_a_fault(self):
        def build(name, code):
            (self.folder / f"{name}.spvasm").write_text(FRAGMENT.replace("@", code))
            return tools.build_module(self.folder / f"{name}.spvasm", self.folder / f"{name}.spv", "spv1.4")

        sound = build("sound", SOUND)
        for judge in next_tool.JUDGES:
            with self.subTest(judge.name):
                tools.need(*judge.programs)
                unsound = build(judge.name, UNSOUND[judge.name])
                verdict = next_tool.compare(judge, {sound: sound, unsound: sound}, self.cache)
                self.assertEqual((verdict.passing, list(verdict.broken)), (1, [unsound]))
                self.assertEqual(next_tool.compare(judge, {unsound: unsound}, self.cache), (0, 1, {}))

    def test_only_calls_that_may_be_skipped_count(self):
        for source, calls in {
            "a = texture(t, p).x > 0.5 ? 1.0 : 0.0; b = dFdx(x);": [],
            "a = mix(c ? x : y, fwidth(x), textureLod(t, c && d ? p : q, 0.0));": [],
            "a = c ? (1.0 + texture(t, p).x) : fwidth(x);": ["texture", "fwidth"],
            "if (c || (subgroupElect() && d)) { a = dFdx(x); }": ["subgroupElect"],
        }.items():
            self.assertEqual(list(next_tool.conditional_calls(source)), calls, source)


if __name__ == "__main__":
    tools.main()
