"""The assembler and the disassembler, judged by spirv-as and spirv-dis.

Folders on the command line add their .spv files to the disassembler's test.
"""

import functools
import random
import struct
import subprocess
import unittest

from support import tools

FOLDERS = tools.take_folder_arguments()
GENERATOR = slice(8, 12)  # the one word in which assemblers differ

TYPES = """
%u8 = OpTypeInt 8 0
%s16 = OpTypeInt 16 1
%u32 = OpTypeInt 32 0
%s32 = OpTypeInt 32 1
%s48 = OpTypeInt 48 1
%u64 = OpTypeInt 64 0
%s64 = OpTypeInt 64 1
%f16 = OpTypeFloat 16
%f32 = OpTypeFloat 32
%f64 = OpTypeFloat 64
%bf16 = OpTypeFloat 16 BFloat16KHR
%e4m3 = OpTypeFloat 8 Float8E4M3EXT
%e5m2 = OpTypeFloat 8 Float8E5M2EXT
"""

SYNTAX = r"""
OpCapability StorageUniformBufferBlock16 ; an alias
OpCapability !1
%glsl = OpExtInstImport "GLSL.std.450"
%cl = OpExtInstImport "OpenCL.std"
%debug = OpExtInstImport "OpenCL.DebugInfo.100"
%other = OpExtInstImport "NonSemantic.Other"
%7 = OpString "a \"quote\", a \\ and
a second line; no comment"
OpSource GLSL 450 %7 ""
OpDecorateStringGOOGLE %x UserSemantic "four"
OpDecorate %x LinkageAttributes "x" Export
OpDecorate %x BankBitsINTEL 1 2 3
OpGroupMemberDecorate %x %x 1 %7 2
%x = OpConstant %u64 5   %y = OpConstant
    %s16 -5
%raw = OpConstant !3 7
%shuffle = OpSpecConstantOp %u32 VectorShuffle %x %x 0 0xffffffff
%abs = OpExtInst %f32 %glsl FAbs %x
%load = OpExtInst %f32 %cl vloadn %x %x 4
%flags = OpExtInst %u32 %debug DebugTypeFunction FlagIsPrivate|FlagPrototyped %x
%step = OpExtInst %u32 %debug DebugOperation BitPiece 1 2
%note = OpExtInst %u32 %other 77 %x %y
OpCopyMemory %x %y MakePointerAvailable|Aligned 4 %x Volatile
OpSwitch %x %x 0x100000000 %y 1 %7
OpSwitch %y %x -1 %y
OpStore %x !2 2 "abc" -1 1.5 %y
OpUnknown(9999, 3) %x 12
OpNop
!0x00030005 %x "a"
"""


def pipe(data, program, *arguments):
    command = [tools.find(program), *arguments]
    done = subprocess.run(command, input=data, capture_output=True, timeout=tools.TIMEOUT, check=False)
    if done.returncode:
        raise tools.ToolError(f"{program}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def without_generator(module):
    return module[: GENERATOR.start] + bytes(4) + module[GENERATOR.stop :]


def judge_assembles(text, environment="spv1.6"):
    return without_generator(pipe(text, "spirv-as", "--target-env", environment, "-", "-o", "-"))


def we_assemble(text, environment="spv1.6"):
    return without_generator(pipe(text, "assemble", "binary", environment))


def instruction_lines(text):
    return text.splitlines()[5:]


@functools.cache
def corpus():
    """Each file, with the module that spirv-as makes of it."""
    files = sorted(tools.need_corpus("spirv-cross").glob("*/*.spvasm"))
    assert files
    return tools.parallel_map(
        lambda file: (file, judge_assembles(file.read_bytes(), file.parent.name)), files
    )


def constants(literals):
    lines = (f"%c{index} = OpConstant %{kind} {text}" for index, (kind, text) in enumerate(literals))
    return (TYPES + "\n".join(lines)).encode()


def random_floats(generator):
    for kind, lowest, highest in [
        ("f16", -27, 14),
        ("f32", -152, 126),
        ("f64", -1077, 1022),
        ("bf16", -125, 126),
        ("e4m3", -11, 7),
        ("e5m2", -18, 14),
    ]:
        for _ in range(300):
            value = (
                generator.choice([-1, 1])
                * generator.uniform(1, 2)
                * 2.0 ** generator.randint(lowest, highest)
            )
            yield kind, f"{value:.{generator.randint(2, 18)}g}"
            yield kind, value.hex()


class AssemblyTest(unittest.TestCase):
    def setUp(self):
        tools.need("assemble", "spirv-as", "spirv-dis")
        tools.need_current_judges()

    def assert_like_the_judges(self, text):
        module = judge_assembles(text)
        self.assertEqual(we_assemble(text), module)
        ours = pipe(module, "assemble", "text")
        self.assertEqual(instruction_lines(ours), instruction_lines(pipe(module, "spirv-dis", "-")))
        self.assertEqual(we_assemble(ours), module)

    def test_corpus_assembles_to_the_same_words(self):
        def compare(case):
            file, module = case
            return None if we_assemble(file.read_bytes(), file.parent.name) == module else f"{file} differs"

        tools.fail_on(tools.parallel_map(compare, corpus()))

    def test_modules_disassemble_to_the_same_text(self):
        def compare(case):
            file, module = case
            ours, theirs = pipe(module, "assemble", "text"), pipe(module, "spirv-dis", "-")
            return None if instruction_lines(ours) == instruction_lines(theirs) else f"{file} differs"

        extra = [(file, file.read_bytes()) for folder in FOLDERS for file in sorted(folder.rglob("*.spv"))]
        tools.fail_on(tools.parallel_map(compare, extra or corpus()))

    def test_rare_syntax(self):
        text = (TYPES + SYNTAX).encode()
        module = judge_assembles(text)
        self.assertEqual(we_assemble(text), module)
        self.assertEqual(we_assemble(pipe(module, "assemble", "text")), module)

    def test_edges_of_literals(self):
        literals = {
            "u8": "0 255 0xff 017 +1",
            "s16": "-32768 32767 0xffff 0x8000 -0x10",
            "s32": "-2147483648 0x80000000",
            "s48": "-1 0x800000000000",
            "u64": "18446744073709551615 0X1F",
            "s64": "-9223372036854775808 0xffffffffffffffff",
            "f16": "65504 0.3 -0 1e-7 0x1p+16 -0x1.8p+16 0x1p-24",
            "f32": "1 1. .5 +2e3 1E-3 -0.0 1e-50 1e-40 0x1p+128 -0x1.0002p+128 0x1p200 0x0.01p0 0x0p0",
            "f64": "0.1 1.7976931348623157e308 5e-324 0x1p+1024 0x1.0000000000001p+1024",
            "bf16": "1.007 0x1p+128",
            "e4m3": "448 0x1.ep+8 0x1p-9",
            "e5m2": "57344 0x1p+16 0x1.4p+16",
        }
        pairs = [(kind, text) for kind, texts in literals.items() for text in texts.split()]
        self.assert_like_the_judges(constants(pairs))

    def test_random_floats(self):
        self.assert_like_the_judges(constants(random_floats(random.Random(1))))

    def test_every_narrow_float_prints_as_spirv_as_reads_it(self):
        widths = {"f16": 16, "bf16": 16, "e4m3": 8, "e5m2": 8}
        text = constants((kind, f"!{bits}") for kind, width in widths.items() for bits in range(1 << width))
        module = we_assemble(text)
        self.assertEqual(struct.unpack("<I", module[-4:]), (255,))
        ours = pipe(module, "assemble", "text")
        self.assertNotIn(b"!", ours)
        self.assertTrue(judge_assembles(ours) == module)
        self.assertTrue(we_assemble(ours) == module)


if __name__ == "__main__":
    tools.main()
