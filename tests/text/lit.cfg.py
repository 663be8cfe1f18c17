"""Tells lit how to run this folder. Start it through tests/text_test.py.

RUN lines may name the programs below, and those of tests/drivers/. `REQUIRES:` may name the same
programs, and `current-judges` (not Debian's) and `vulkan` (vkrun has a device).
"""

import os
import sys
from pathlib import Path
from typing import Any

from lit.formats import ShTest

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import tools

PROGRAMS = "spry FileCheck not glslang glslc llvm-spirv clang-15 spirv-as spirv-dis spirv-val vkrun"

config: Any = globals()["config"]
config.name = "spry"
config.suffixes = [".mir", ".spvasm", ".test"]
config.excludes = ["Inputs"]
config.test_format = ShTest()
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(tools.output_folder("text"))

# Links give each program one name, whichever package it came from.
links = Path(config.test_exec_root, "bin")
links.mkdir()
for name in PROGRAMS.split():
    if path := tools.find(name):
        (links / name).symlink_to(path)
        config.available_features.add(name)
config.environment = {**os.environ, "PATH": f"{links}{os.pathsep}{os.environ['PATH']}"}

if tools.has_current_judges():
    config.available_features.add("current-judges")
if tools.has_vulkan():
    config.available_features.add("vulkan")
