"""Optimized kernels, native code, and one workgroup on the interpreter and Evergreen agree with lavapipe."""

import tempfile
import unittest
from pathlib import Path

from support import kernels, tools


def first_group_failures(kernel):
    first_group = kernel._replace(arguments=[*kernel.arguments, "--groups", "1,1,1"])
    expected = first_group.run(kernel.module).results
    for engine in ("interp", "r600"):
        actual = first_group.run(kernel.module, engine=("spry", "run", f"--engine={engine}")).results
        difference = kernel.difference(expected, actual)
        if kernel.name in kernels.SHARE_THAT_MAY_DIFFER and actual != expected:
            difference = "it differs"  # that share of the buffer would cover the whole workgroup
        yield difference and f"{kernel.name} on {engine}: {difference}"


def native_failure(kernel, expected):
    first_group = kernel._replace(arguments=[*kernel.arguments, "--groups", "1,1,1"])
    if not first_group.run(kernel.module, engine=("spry", "run")).device.endswith("x86-64"):
        tools.note_skip(f"{kernel.name} as native code", "needs x86-64 with AVX2")
        return None
    difference = kernel.difference(expected, kernel.run(kernel.module, engine=("spry", "run")).results)
    return difference and f"{kernel.name} as native code: {difference}"


class Kernels(unittest.TestCase):
    def test_results_are_those_of_the_unoptimized_module(self):
        tools.need("glslang", "spirv-val")
        tools.need_vulkan()
        output = tools.output_folder("kernels")

        def failures_of(kernel):
            expected = kernel.run(kernel.module).results
            failures = [*first_group_failures(kernel), native_failure(kernel, expected)]
            for level in tools.LEVELS:
                module = output / f"{kernel.name}{level}.spv"
                try:
                    tools.validate(tools.optimize(kernel.module, module, level), "vulkan1.1")
                    if level == "-O" and (
                        difference := kernel.difference(expected, kernel.run(module).results)
                    ):
                        failures.append(f"{module}: {difference}")
                except tools.ToolError as error:
                    failures.append(f"{module}: {error}")
            return failures

        with tempfile.TemporaryDirectory() as inputs:
            prepared = kernels.prepare(Path(inputs))
            self.assertCountEqual(
                [kernel.name for kernel in prepared], [path.stem for path in kernels.SOURCES.glob("*.comp")]
            )
            tools.fail_on(line for lines in tools.parallel_map(failures_of, prepared) for line in lines)


if __name__ == "__main__":
    tools.main()
