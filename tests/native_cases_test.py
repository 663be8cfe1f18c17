"""Each file in cases/ (see cases_test.py) gives its expected words as x86-64 code too."""

import struct
import unittest

from cases_test import CASES, field
from support import tools


class NativeCases(unittest.TestCase):
    def test_expected_words(self):
        tools.need("glslang", "spirv-as")
        folder = tools.output_folder("native-cases")
        for source in CASES:
            words, expected = ([int(word, 0) for word in field(source, name)] for name in ("in", "expect"))
            layout = struct.Struct(f"<{len(expected)}I")
            (folder / "in").write_bytes(layout.pack(*words, *[0] * (len(expected) - len(words))))
            module = tools.build_module(source, folder / "case.spv", *field(source, "env"))
            for level in ("-O0", "-O", "-Os"):
                with self.subTest(case=source.name, level=level):
                    launch = ("--groups", "1,1,1", "--buffer", "0:0=in:out")
                    tools.check("spry", "run", module, level, *launch, cwd=folder)
                    self.assertEqual(list(layout.unpack((folder / "out").read_bytes())), expected)


if __name__ == "__main__":
    tools.main()
