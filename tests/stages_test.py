"""Each stage of the CPU back ends gives exactly the text that tests/stages/ holds. --renew rewrites it.

A file is machine IR as lowering gives it. Each line `;; STAGE TARGET INVOCATIONS [LANES]` after that is a
run of drivers/stage.c, and the comments below it are its output.
"""

import re
import sys
import tempfile
import unittest
from pathlib import Path

from support import tools

FILES = sorted((tools.ROOT / "tests" / "stages").glob("*.mir"))


def renewed(path):
    source, *runs = re.split(r"(?m)^;; ", path.read_text())
    for run in runs:
        arguments = run.partition("\n")[0]
        output = tools.check("stage", path, *arguments.split())
        source += f";; {arguments}\n" + "".join(f"; {line}\n" for line in output.splitlines())
    return source


class Stages(unittest.TestCase):
    maxDiff = None

    def test_the_output_is_exact(self):
        tools.need("stage")
        self.assertTrue(FILES)
        for path in FILES:
            with self.subTest(path.name):
                self.assertMultiLineEqual(path.read_text(), renewed(path))

    def test_spry_mir_reads_what_it_prints(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        found = re.findall(r"(?m)^;; (?:simd|select).*\n((?:; .*\n)+)", "\n".join(map(Path.read_text, FILES)))
        self.assertTrue(found)
        for commented in found:
            text = re.sub(r"(?m)^; ", "", commented)
            (folder / "in.mir").write_text(text)
            self.assertEqual(tools.check("spry", "mir", folder / "in.mir"), text)

    def test_the_verifier_holds_vector_code_to_its_signatures(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for lanes, line, complaint in (
            (6, "%x:vec = v.add %v, %v", "not one, two or four quads"),
            (4, "%x:vec = v.add %v, %w", "not those that the opcode takes"),
            (4, "%x:b32 = v.add %v, %v", "not those that the opcode takes"),
            (4, "%x:vec = v.load %w, _, 1, 0", "not those that the opcode takes"),
            (4, "%x:vec = v.load $frame, _, 3, 0", "not those that the opcode takes"),
            (4, "%x:b64 = add $frame, %w", "not those that the opcode takes"),
            (4, "%x:b32 = s.set 10, %w, 0", "not those that the opcode takes"),
            (4, "%x:vec = copy %w", "mixes kinds of register"),
            (4, "%x:vec = constant c0[0]", "not a vector of the pool"),
            (4, "%x:b32 = fadd %w, %w", "not one of vector machine IR"),
            (4, "fence !sequential", "does not both acquire and release"),
        ):
            start = f"target simd\nlanes {lanes}\nentry:\n%v:vec = v.zero\n%w:b32 = copy 1\n"
            (folder / "in.mir").write_text(f"{start}{line}\nreturn\n")
            self.assertIn(complaint, tools.run("spry", "mir", folder / "in.mir").stderr, line)


if __name__ == "__main__":
    if sys.argv[1:] == ["--renew"]:
        for file in FILES:
            file.write_text(renewed(file))
    else:
        tools.main()
