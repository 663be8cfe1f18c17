"""Optimized fragment shaders draw the same pictures on lavapipe, by judges/same_picture.py.

usage: pictures_test.py [FOLDER...]

By default it draws the examples at every level, and each must show something. Of the modules in the
folders given, it draws at -O the fragment shaders that the judge can draw.
"""

import collections
import functools
import unittest
from concurrent.futures import ProcessPoolExecutor

from judges import same_picture
from support import modules, tools

FOLDERS = tools.take_folder_arguments()


def is_fragment_shader(module):
    try:
        instructions = same_picture.instructions(module.read_bytes())
        models = (operands[0] for opcode, operands in instructions if opcode == same_picture.OP_ENTRY_POINT)
        return same_picture.FRAGMENT in models
    except same_picture.Unsupported:
        return False


def verdict_on(level, module):
    try:
        optimized = tools.optimize(module, module.with_name(f"{module.stem}{level}.spv"), level)
    except tools.ToolError as error:
        return "failed", str(error)
    return same_picture.compare(module, optimized)


class Pictures(unittest.TestCase):
    def setUp(self):
        tools.need("fragdraw", "glslang", "spirv-as", "spirv-val")
        tools.need_vulkan()
        tools.need_current_judges()  # Debian 12's lavapipe can time out compiling the examples

    def check_folder(self, folder, levels, accepted):
        gathered = modules.gather(folder, tools.output_folder(f"pictures/{folder.name}"))
        shaders = list(filter(is_fragment_shader, gathered))
        self.assertTrue(shaders, "no fragment shader was found")
        failures = []
        for level in levels:
            with ProcessPoolExecutor() as pool:
                verdicts = list(pool.map(functools.partial(verdict_on, level), shaders))
            counts = collections.Counter(verdict for verdict, _ in verdicts)
            print(f"{folder.name} {level}:", ", ".join(f"{n} {name}" for name, n in counts.most_common()))
            failures += [
                f"{shader} {level}: {verdict}: {detail}"
                for shader, (verdict, detail) in zip(shaders, verdicts)
                if verdict not in accepted
            ]
            if not counts["same"]:
                failures.append(f"{folder} {level}: no picture was found to be the same")
        tools.fail_on(failures)

    def test_same_pictures(self):
        if not FOLDERS:
            self.check_folder(modules.EXAMPLES, tools.LEVELS, {"same"})
        for folder in FOLDERS:
            with self.subTest(str(folder)):
                self.check_folder(folder, ["-O"], {"same", "blank", "unsupported"})


if __name__ == "__main__":
    tools.main()
