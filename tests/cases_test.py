"""Each file in cases/ gives its expected words on lavapipe. Its comments say:

env: the target environment
in: buffer 0:0 before one workgroup runs, padded with zeros to the length of `expect`
expect: that buffer afterwards
"""

import re
import unittest

from support import tools

CASES = sorted((tools.ROOT / "tests" / "cases").iterdir())


def field(source, name):
    match = re.search(rf"^(?://|;) {name}:(.*)", source.read_text(), re.MULTILINE)
    assert match, f"{source} has no '{name}:' line"
    return match[1].split()


def failures_of(source, folder):
    [environment] = field(source, "env")
    words, expected = ([int(word, 0) for word in field(source, name)] for name in ("in", "expect"))
    words += [0] * (len(expected) - len(words))
    original = tools.build_module(source, folder / f"{source.stem}.spv", environment)
    failures = []
    for level in (None, *tools.LEVELS):
        module = folder / f"{source.stem}{level or ''}.spv"
        try:
            if level:
                tools.optimize(original, module, level)
            tools.validate(module, environment)
            actual = tools.run_on_words(module, words)
            if actual != expected and not level and not tools.has_current_judges():
                tools.note_skip(source.name, "this lavapipe gets the unoptimized module wrong")
                break
            if actual != expected:
                failures.append(f"{module}: expected {expected}, got {actual}")
        except tools.ToolError as error:
            failures.append(f"{module}: {error}")
    return failures


class Cases(unittest.TestCase):
    def test_expected_words(self):
        tools.need("glslang", "spirv-as", "spirv-val")
        tools.need_vulkan()
        self.assertTrue(CASES)
        folder = tools.output_folder("cases")
        results = tools.parallel_map(lambda source: failures_of(source, folder), CASES)
        tools.fail_on(line for lines in results for line in lines)


if __name__ == "__main__":
    tools.main()
