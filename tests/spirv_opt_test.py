"""`spry-opt`: spirv-opt's command line and flags, judged by spirv-opt and spirv-val."""

import functools
import re
import struct
import subprocess
import unittest
import zlib

from support import interface, tools
from support.flags import OUTPUT, SOURCES, SPRY_OPT, module, ours, run, text, theirs, valid

COMMAND_FLAGS = {"-Oconfig", "--target-env", "-h", "--help", "--version"}
ARGUMENTS = {
    "--convert-to-sampled-image": "0:1",
    "--eliminate-dead-output-stores": "0",
    "--loop-fission": "2",
    "--loop-fusion": "2",
    "--loop-peeling-threshold": "2",
    "--loop-unroll-partial": "2",
    "--max-id-bound": "5000000",
    "--modify-maximal-reconvergence": "add",
    "--set-spec-const-default-bits": "0:3",
    "--set-spec-const-default-value": "0:3",
    "--spec": "0=3",
    "--struct-packing": "Settings:scalar",
    "--switch-descriptorset": "1:2",
}


def names(binary):
    return set(re.findall(r'Op(?:Member)?Name .*"(.*)"', text(binary)))


@functools.cache
def summaries():
    return dict(re.findall(r"(?m)^  (-[\w-]+)\n +(.*)", tools.check(SPRY_OPT, "--help")))


class Table(unittest.TestCase):
    def test_the_docs_list_what_the_command_does(self):
        page = (tools.ROOT / "docs" / "spirv-opt.md").read_text()
        rows = re.findall(r"(?m)^\| `(-[\w-]+)[^`]*` \| (?:\*? ?)\| (.*) \|$", page)
        documented = {flag: summary.replace("`", "") for flag, summary in rows if flag not in COMMAND_FLAGS}
        self.assertEqual(
            documented, {flag: line for flag, line in summaries().items() if flag not in COMMAND_FLAGS}
        )

    def test_every_flag_of_spirv_opt_is_known(self):
        tools.need("spirv-opt")
        flags = set(re.findall(r"(?m)^  (-[\w-]+)", tools.check("spirv-opt", "--help")))
        self.assertGreater(len(flags), 60)
        self.assertFalse(flags - summaries().keys() - COMMAND_FLAGS)

    def test_every_flag_is_refused_by_name_or_gives_a_valid_module(self):
        results = set()
        for flag, summary in summaries().items():
            if flag in COMMAND_FLAGS:
                continue
            source = module("first.vert" if flag == "--eliminate-dead-output-stores" else "resources.frag")
            done = run(SPRY_OPT, source, f"{flag}={ARGUMENTS[flag]}" if flag in ARGUMENTS else flag)
            with self.subTest(flag):
                if summary == "refused":
                    self.assertEqual((done.returncode, done.stdout), (1, b""))
                    self.assertEqual(done.stderr.decode(), f"error: {flag} is not supported\n")
                elif done.stdout not in results:
                    results.add(valid(done.stdout))


class Conventions(unittest.TestCase):
    def error(self, binary, *flags):
        done = run(SPRY_OPT, binary, *flags)
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertRegex(done.stderr.decode(), r"\Aerror: .*\n\Z")
        return done.stderr.decode()

    def test_without_flags_it_copies(self):
        self.assertEqual(ours(module("resources.frag"), "-"), module("resources.frag"))

    def test_bad_arguments_are_errors(self):
        for flag in (
            "--no-such",
            "--strip-debug=1",
            "--loop-fission=0",
            "--convert-to-sampled-image=0:1 2",
            "--max-id-bound=5",
            "--target-env=dos",
            "--set-spec-const-default-value=1",
            "--set-spec-const-default-value=0:1.5",
            "-Oconfig=/none",
        ):
            with self.subTest(flag):
                self.error(module("resources.frag"), flag)
        self.assertIn("more than one input", self.error(b"", "a", "b"))
        self.assertIn("too new", self.error(module("resources.frag"), "--target-env=vulkan1.0"))

    def test_an_error_leaves_the_output_alone(self):
        source, output = OUTPUT / "cut.spv", OUTPUT / "kept.spv"
        source.write_bytes(module("resources.frag")[:-4])
        output.write_bytes(b"old")
        self.assertEqual(tools.run(SPRY_OPT, "--strip-debug", source, "-o", output).returncode, 1)
        self.assertEqual(output.read_bytes(), b"old")

    def test_a_configuration_stands_for_its_flags(self):
        path = OUTPUT / "flags.cfg"
        path.write_text("# -Os\n--set-spec-const-default-value 0:7\t--freeze-spec-const\n\n-O\n")
        flags = ["--set-spec-const-default-value", "0:7", "--freeze-spec-const", "-O", "--strip-debug"]
        binary = module("resources.frag")
        self.assertEqual(ours(binary, f"-Oconfig={path}", "--strip-debug"), ours(binary, *flags))
        path.write_text(f"-Oconfig={path}")
        self.error(binary, f"-Oconfig={path}")

    def test_a_large_id_bound_needs_its_flag(self):
        binary = module("second.frag")
        large = binary[:12] + struct.pack("=I", 0x400100) + binary[16:]
        self.error(large, "--compact-ids")
        self.assertEqual(
            ours(large, "--max-id-bound=5000000", "--compact-ids"), ours(binary, "--compact-ids")
        )

    def test_spry_opt_takes_the_same_flags(self):
        flags = ["--descriptor-scalar-replacement", "--preserve-bindings", "--keep-reflection"]
        command = [str(tools.SPRY), "opt", "-O0", *flags, "-", "-o", "-"]
        done = subprocess.run(command, input=module("resources.frag"), capture_output=True)
        self.assertEqual(done.stdout, ours(module("resources.frag"), *flags))


class AgainstSpirvOpt(unittest.TestCase):
    """Each case must also change something, or the comparison would say nothing."""

    def test_these_give_the_same_words(self):
        tidy = ours(module("resources.frag"), "-O")
        for binary, flags in (
            (module("resources.frag", "-g"), ["--strip-debug"]),
            (module("resources.frag", "-gVS"), ["--strip-nonsemantic"]),
            (module("resources.frag"), ["--strip-reflect"]),
            (tidy, ["--compact-ids"]),
            (tidy, ["--trim-capabilities"]),
            (self.without_shader(), ["--trim-capabilities"]),
            (tidy, ["--switch-descriptorset=0:3"]),
            (tidy, ["--modify-maximal-reconvergence=add"]),
            (
                module("constants.comp", environment="vulkan1.2"),
                ["--set-spec-const-default-value", "2:-0.25 3:true 4:0x500000000 5:-3 99:1"],
            ),
            (
                module("constants.comp", environment="vulkan1.2"),
                ["--strip-debug", "--freeze-spec-const", "--unify-const"],
            ),
        ):
            with self.subTest(flags):
                self.assertEqual(ours(binary, *flags)[20:], theirs(binary, *flags)[20:])
                self.assertNotEqual(ours(binary, *flags), binary)

    def test_these_give_the_same_interface(self):
        resources = module("resources.frag")
        for binary, flags in (
            (resources, ["-O"]),
            (resources, ["-O", "--preserve-bindings"]),
            (resources, ["--preserve-interface", "-O"]),
            (resources, ["-O", "--preserve-spec-constants"]),
            (resources, ["--legalize-hlsl"]),
            (resources, ["--descriptor-scalar-replacement"]),
            (resources, ["--eliminate-dead-members"]),
            (resources, ["--remove-unused-interface-variables"]),
            (resources, ["--freeze-spec-const", "--fold-spec-const-op-composite"]),
            (module("first.vert"), ["--eliminate-dead-input-components"]),
            (module("separate.frag"), ["--convert-to-sampled-image=0:1 4:4", "-O"]),
            (self.without_volatile(), ["--spread-volatile-semantics", "--skip-validation"]),
        ):
            with self.subTest(flags):
                result = interface.describe(valid(ours(binary, *flags)))
                self.assertEqual(result, interface.describe(theirs(binary, *flags)))
                self.assertNotEqual(result, interface.describe(binary))

    def without_shader(self):
        """As from DXC: the stage's capability implies Shader, and another is declared just in case."""
        source = OUTPUT / "implied.spvasm"
        listing = text(module("lanes.rgen", environment="vulkan1.2"))
        source.write_text("OpCapability MinLod\n" + re.sub(r".*OpCapability Shader\n", "", listing))
        return tools.build_module(source, OUTPUT / "implied.spv", "vulkan1.2").read_bytes()

    def without_volatile(self):
        source = OUTPUT / "steady.spvasm"
        source.write_text(
            re.sub(r".* (Volatile|Coherent)\n", "", text(module("lanes.rgen", environment="vulkan1.2")))
        )
        return tools.build_module(source, OUTPUT / "steady.spv", "vulkan1.2").read_bytes()


class Edits(unittest.TestCase):
    def test_keep_reflection_keeps_just_the_names_of_the_interface(self):
        result = valid(ours(module("resources.frag", "-gVS"), "--keep-reflection"))
        wanted = "main Settings skipped tint last settings pages unbound "
        wanted += "uv unread colour unwritten count gain idle"
        self.assertEqual(names(result), set(wanted.split()))
        self.assertNotRegex(text(result), r"OpSource|OpLine|DebugInfo")
        self.assertIn('"at %f"', text(result))

    def test_canonical_ids_depend_on_what_they_define(self):
        binary = module("resources.frag")
        renumbered = ours(binary, "--compact-ids")
        self.assertNotEqual(renumbered[20:], binary[20:])
        self.assertEqual(valid(ours(binary, "--canonicalize-ids")), ours(renumbered, "--canonicalize-ids"))

    def test_canonical_ids_let_variants_compress_together(self):
        variants = [
            ours(module("constants.comp", environment="vulkan1.2"), f"--spec={index}=1", "-O")
            for index in range(6)
        ]
        canonical = [ours(variant, "--canonicalize-ids") for variant in variants]
        self.assertLess(len(zlib.compress(b"".join(canonical))), len(zlib.compress(b"".join(variants))))

    def test_merge_return_leaves_one_return_in_each_function(self):
        listing = text(valid(ours(module("resources.frag"), "--merge-return")))
        self.assertEqual(listing.count("OpReturn"), listing.count("OpFunctionEnd"))

    def test_a_variable_index_into_descriptors_is_refused(self):
        binary = module("arrays.frag.hlsl", "-D", "-e", "main", "-Od")
        done = run(SPRY_OPT, binary, "--legalize-hlsl", "--descriptor-scalar-replacement")
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"--descriptor-scalar-replacement cannot be done", done.stderr)

    def test_calls_and_aliases_are_repaired(self):
        for name, flag in (("chains.spvasm", "--fix-func-call-param"), ("aliases.spvasm", "--legalize-hlsl")):
            with self.subTest(name):
                path = OUTPUT / f"{name}.legal.spv"
                path.write_bytes(valid(ours(module(name), flag, "--skip-validation")))
                tools.need_vulkan()
                self.assertEqual(tools.run_on_words(path, [1, 2, 3]), [1, 4, 3])

    def test_legalizing_takes_images_from_their_resources_in_their_own_format(self):
        binary = module("images.spvasm")
        for flags in (["--legalize-hlsl"], ["--legalize-hlsl", "--spec=0=2"], ["-O", "--skip-validation"]):
            listing = text(valid(ours(binary, *flags)))
            self.assertRegex(
                listing, r"(%\d+) = OpAccessChain \S+ %counts %\d+\n.*OpImageTexelPointer \S+ \1 "
            )
            self.assertRegex(
                listing, r"(%\d+) = OpAccessChain \S+ %counts %uint_1\n.*OpLoad \S+ \1\n.*OpImageWrite"
            )
            self.assertNotIn("Rgba32ui", listing)
        self.assertIn(b"needs --legalize-hlsl", run(SPRY_OPT, binary, "--fix-storage-class").stderr)

    def test_legalizing_makes_offsets_constant_and_drops_an_empty_result(self):
        listing = text(valid(ours(module("offsets.frag.hlsl", "-D", "-e", "main", "-Od"), "--legalize-hlsl")))
        self.assertEqual(listing.count("|ConstOffset"), 4)
        self.assertNotIn("Output", listing)

    def test_a_copy_of_an_input_is_interpolated_at_that_input(self):
        listing = text(valid(ours(module("copies.spvasm"), "--skip-validation", "-O", "--spec=0=3")))
        self.assertIn("InterpolateAtSample %input %uint_3", listing)

    def test_a_module_that_interpolates_values_can_be_specialized(self):
        source = OUTPUT / "values.spvasm"
        source.write_text((SOURCES / "copies.spvasm").read_text().replace("Sample %copy", "Sample %value"))
        binary = tools.build_module(source, OUTPUT / "values.spv").read_bytes()
        for flag in ("--legalize-hlsl", "--interpolate-fixup"):
            listing = text(valid(ours(binary, "--strip-nonsemantic", flag, "--spec=0=3")))
            self.assertIn("InterpolateAtSample %input %uint_3", listing)

    def test_legalizing_repairs_pointers(self):
        path = OUTPUT / "pointers.legal.spv"
        path.write_bytes(valid(ours(module("pointers.spvasm"), "--legalize-hlsl")))
        tools.need_vulkan()
        self.assertEqual(tools.run_on_words(path, [1, 2, 3]), [1, 7, 3])

    def test_legalizing_converts_between_types_that_match_logically(self):
        for environment in ("vulkan1.1", "vulkan1.2"):  # without OpCopyLogical, and with it
            with self.subTest(environment):
                path = OUTPUT / "twins.legal.spv"
                binary = module("twins.spvasm", environment=environment)
                path.write_bytes(ours(binary, "--legalize-hlsl", "--spec=0=5"))
                tools.validate(path, environment)
                tools.need_vulkan()
                self.assertEqual(tools.run_on_words(path, [1, 20, 300]), [320, 20, 305])

    def test_optimizing_repairs_the_types_in_a_module_from_dxc(self):
        binary = module("twins.spvasm")
        self.assertEqual(run(SPRY_OPT, binary, "--skip-validation", "-O").returncode, 1)
        result = ours(binary[:8] + struct.pack("=I", 14 << 16) + binary[12:], "--skip-validation", "-O")
        self.assertEqual(valid(result)[20:], ours(binary, "--legalize-hlsl", "-O")[20:])

    def test_passes_that_inline_and_promote_legalize(self):
        flags = [
            "--skip-validation",
            "--eliminate-dead-branches",
            "--merge-return",
            "--inline-entry-points-exhaustive",
            "--ssa-rewrite",
        ]
        for name in ("structs.frag.hlsl", "interpolation.frag.hlsl", "offsets.frag.hlsl"):
            with self.subTest(name):
                valid(ours(module(name, "-D", "-e", "main", "-Od"), *flags))

    def test_each_path_enters_the_interlock_once(self):
        listing = text(valid(ours(module("interlock.spvasm"), "--dedupe-interlock-invocation")))
        steps = re.findall(r"Op(Begin|End(?=Inv)|BranchConditional|Return)", listing)
        self.assertEqual(steps, ["Begin", "BranchConditional", "End", "Return", "End", "Return"])


if __name__ == "__main__":
    tools.main()
