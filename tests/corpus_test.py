"""Every valid module is read, and is still valid by spirv-val after each level of optimization.

usage: corpus_test.py [FOLDER...] [unittest's arguments]

Folders, if given, are tested in place of the examples and the corpora.
"""

import unittest

from support import modules, tools

FOLDERS = tools.take_folder_arguments()


def strictest_environment(module):
    """Vulkan where the module obeys its rules, else plain SPIR-V; None where it is invalid."""
    environments = (modules.first_vulkan_for(module), "spv1.6")
    return next((each for each in environments if not tools.validation_error(module, each)), None)


def failures_of(source, environment, output, option_sets):
    failures: dict[str, list[str]] = {}  # the same complaint at several levels is listed once
    for options in option_sets:
        result = output.with_name(f"{output.stem}{options[0]}.spv")
        try:
            tools.validate(tools.optimize(source, result, *options), environment)
        except tools.ToolError as error:
            failures.setdefault(str(error).removeprefix(f"spry: {source}: "), []).append(options[0])
    return [f"{source} {' '.join(levels)}: {error}" for error, levels in failures.items()]


def leave_out(module, reason):
    """Current judges refuse only what is invalid; old ones make a skip of it."""
    if tools.has_current_judges():
        print(f"left out {module}: {reason}")
    else:
        tools.note_skip(module.stem, reason)


def build_or_leave_out(source, output, environment):
    try:
        return tools.build_module(source, output, environment)
    except tools.ToolError as error:
        leave_out(output, f"the judges cannot build it: {error}")
        return None


class Corpus(unittest.TestCase):
    def setUp(self):
        tools.need("spirv-as", "spirv-val")

    def check_binaries(self, binaries, texts=None):
        """`texts` maps a binary to the assembly text and environment that Spry should read as well.

        Returns how many binaries were valid.
        """

        def check_one(binary):
            if not (environment := strictest_environment(binary)):
                leave_out(binary, "spirv-val refuses the input")
                return None
            failures = failures_of(binary, environment, binary, [[level] for level in tools.LEVELS])
            if texts and not failures:
                text, version = texts[binary]
                output = binary.with_suffix(".text.spv")
                failures = failures_of(text, environment, output, [["-O", f"--target-env={version}"]])
            return failures

        results = [each for each in tools.parallel_map(check_one, filter(None, binaries)) if each is not None]
        print(f"{self.id()}: {results.count([])} of {len(results)} valid modules pass", flush=True)
        self.assertTrue(results, "no valid module was found")
        tools.fail_on(line for lines in results for line in lines)
        return len(results)

    def test_folders(self):
        for folder in FOLDERS or [modules.EXAMPLES]:
            with self.subTest(str(folder)):
                self.check_binaries(modules.gather(folder, tools.output_folder(f"corpus/{folder.name}")))

    if not FOLDERS:

        def test_spirv_cross(self):
            corpus = tools.need_corpus("spirv-cross")
            output = tools.output_folder("corpus/spirv-cross")
            texts = {
                output / text.relative_to(corpus).with_suffix(".spv"): (text, text.parent.name)
                for text in modules.find_modules(corpus)
            }
            binaries = tools.parallel_map(
                lambda path: build_or_leave_out(texts[path][0], path, texts[path][1]), texts
            )
            valid_count = self.check_binaries(binaries, texts)
            if tools.has_current_judges():
                self.assertEqual(valid_count, len(texts))

        def test_amber(self):
            corpus = tools.need_corpus("amber")
            tools.need("glslang")
            output = tools.output_folder("corpus/amber")
            self.check_binaries(
                tools.parallel_map(
                    lambda source: build_or_leave_out(source[0], source[0].with_suffix(".spv"), source[1]),
                    modules.extract_amber_shaders(corpus, output),
                )
            )


if __name__ == "__main__":
    tools.main()
