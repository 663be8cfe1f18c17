"""Runs a client under Khronos's validation layer."""

import re
from collections.abc import Callable

from applications.drivers import PROGRAMS, Driver, Finished
from support import tools

LAYER = "VK_LAYER_KHRONOS_validation"


def errors(driver: Driver, run: Callable[[Driver], Finished]) -> set[str]:
    """The names of the rules that are broken."""
    done = run(
        driver.with_environment(
            VK_ADD_LAYER_PATH=str(PROGRAMS / "share" / "vulkan" / "explicit_layer.d"),
            VK_INSTANCE_LAYERS=LAYER,
            VK_KHRONOS_VALIDATION_DEBUG_ACTION="VK_DBG_LAYER_ACTION_LOG_MSG",
            VK_KHRONOS_VALIDATION_CHECK_SHADERS_CACHING="false",
            VK_LOADER_DEBUG="layer",
        )
    )
    printed = done.output + done.errors
    if f'Insert instance layer "{LAYER}"' not in printed:
        raise tools.ToolError("the validation layer was not loaded")
    return set(re.findall(r"Validation Error: \[ (\S+) \]", printed))
