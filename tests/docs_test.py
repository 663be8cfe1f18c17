"""The example of each of the five passes prints what the docs show."""

import re
import unittest

from support import tools

PAGES = ("mir", "coalesce", "alias-inserts", "reuse-ext", "fold-consts")


class Examples(unittest.TestCase):
    def test_output_is_as_shown(self):
        for page in PAGES:
            text = (tools.ROOT / "docs" / f"{page}.md").read_text()
            examples = re.findall(r"(?ms)^```\n\$ spry (mir [^\n]*)\n(.*?)^```$", text)
            self.assertTrue(examples, page)
            for command, shown in examples:
                with self.subTest(command):
                    done = tools.run(tools.SPRY, *command.split(), cwd=tools.ROOT)
                    self.assertEqual(done.returncode, 0)
                    self.assertEqual(done.stdout + done.stderr, shown)

    def test_if_convert_is_as_shown(self):
        tools.need("glslang")
        text = (tools.ROOT / "docs" / "if-convert.md").read_text()
        folder = tools.output_folder("docs")
        (folder / "tone.frag").write_text(re.findall(r"(?s)```glsl\n(.*?)```", text)[0])
        tools.check("glslang", "-V", "tone.frag", "-o", "tone.spv", cwd=folder)
        examples = re.findall(r"(?s)`spry (opt -S [^`]*)`:\n\n```\n(.*?)```", text)
        self.assertEqual(len(examples), 2)
        for command, shown in examples:
            printed = tools.check("spry", *command.split(), cwd=folder)
            self.assertEqual(printed[printed.index("%main = OpFunction") :].split(), shown.split())


if __name__ == "__main__":
    tools.main()
