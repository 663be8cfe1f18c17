"""A module's names stay text: in messages, reports, listings and the C header."""

import re
import tempfile
import unittest
from pathlib import Path

from support import modules, tools

# An escape sequence, a new line, the one-character form of "escape [", and a right-to-left override.
HOSTILE = "é\x1b[2J\nx\x9b\u202e"
SHOWN = "é?[2J?x?????"


def shader(buffer_names, entry="main", file="a.comp", stored=7, index=0):
    """Stores a number into word `index` of each buffer."""

    def each(template):
        return "\n".join(template.format(n=n, name=name) for n, name in enumerate(buffer_names))

    names = each('OpName %b{n} "{name}"')
    return f"""; Version: 1.3
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "{entry}"
        OpExecutionMode %main LocalSize 1 1 1
        %file = OpString "{file}"
        {names}
        OpDecorate %words ArrayStride 4
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        {each("OpDecorate %b{n} DescriptorSet 0 OpDecorate %b{n} Binding {n}")}
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %index = OpConstant %uint {index}
        %stored = OpConstant %uint {stored}
        %words = OpTypeRuntimeArray %uint
        %block = OpTypeStruct %words
        %to_block = OpTypePointer StorageBuffer %block
        %to_uint = OpTypePointer StorageBuffer %uint
        {each("%b{n} = OpVariable %to_block StorageBuffer")}
        %main = OpFunction %void None %signature
        %start = OpLabel
        OpLine %file 3 0
        {each("%p{n} = OpAccessChain %to_uint %b{n} %zero %index OpStore %p{n} %stored")}
        OpReturn
        OpFunctionEnd
        """


class Names(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "word").write_bytes(bytes(4))

    def write(self, name, *arguments, **settings):
        (self.folder / name).write_text(shader(*arguments, **settings), encoding="utf-8")

    def printed(self, command):
        done = tools.run("spry", *command.split(), cwd=self.folder)
        text = done.stdout + done.stderr
        self.assertNotRegex(text, "[\x1b\x9b\u202e]")
        return text

    def test_run(self):
        self.write("m", [HOSTILE], file=HOSTILE, index=5)
        for engine in ("native", "interp"):
            with self.subTest(engine):
                self.assertIn(SHOWN, self.printed(f"run m --groups 1,1,1 --engine={engine}"))
        fault = self.printed("run m --groups 1,1,1 --engine=interp --buffer 0:0=word")
        self.assertRegex(fault, rf"^spry: m: {re.escape(SHOWN)}:3: .*\n$")

    def test_check(self):
        self.write("a", [HOSTILE], entry=HOSTILE, file=HOSTILE)
        self.write("b", [HOSTILE], stored=8)
        self.assertIn(f"'{SHOWN}', byte 0", self.printed("check a b"))
        self.write("b", [HOSTILE])
        self.assertIn(f"the entry point is '{SHOWN}' in A", self.printed("check a b"))

    def test_remarks(self):
        example = (modules.EXAMPLES / "grade.frag.spvasm").read_text()
        renamed = re.sub(r'(OpName %\w+|OpString) ".*"', rf'\1 "{HOSTILE}"', example)
        (self.folder / "m").write_text(renamed, encoding="utf-8")
        self.assertIn(f"remark: {SHOWN}:", self.printed("opt m --remarks -o out"))

    def test_the_evergreen_listing_and_object(self):
        self.write("m", ["data"], entry=HOSTILE)
        self.assertIn(f"kernel {SHOWN}:", self.printed("compile --target=r600 -S m"))
        self.assertEqual(self.printed("compile --target=r600 m -o m.o"), "")
        self.assertIn(f"kernel {SHOWN}:", self.printed("dis m.o"))

    def test_the_header_compiles_whatever_the_buffers_are_called(self):
        fields = {
            "data": "data",
            "Position": "Position",
            "NULL": "NULL_",
            "linux": "linux_",
            "errno": "errno_",
            "class": "class_",
            "class_": "class__",
            "uint32_t": "uint32_t_",
            "SIZE_MAX": "SIZE_MAX_",
            "__LINE__": "field__LINE__",
            "_Bool": "field_Bool",
            "k_buffer": "k_buffer_",
            "SPRY_OBJECT_k_H": "SPRY_OBJECT_k_H_",
            "*/ 2d": "field___2d",
        }
        self.write("m", list(fields))
        self.assertEqual(self.printed("compile m --name k -o k.o --header k.h"), "")
        uses = "".join(f"(void)given->{field}.size;" for field in fields.values())
        (self.folder / "use.c").write_text(
            f'#include <errno.h>\n#include "k.h"\nvoid use(k_arguments *given) {{ {uses} }}\n'
        )
        for compiler, language in (("cc", "c"), ("c++", "c++")):
            tools.need(compiler)
            tools.check(compiler, "-x", language, "-Wall", "-Werror", "-c", "use.c", cwd=self.folder)


if __name__ == "__main__":
    tools.main()
