"""Each `$ spry mir` example in the docs prints what the docs show."""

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


if __name__ == "__main__":
    tools.main()
