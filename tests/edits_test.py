"""The flags that change what a module is, judged by spirv-val, spirv-opt, lavapipe and `spry check`."""

import re
import unittest

from support import interface, tools
from support.flags import OUTPUT, SOURCES, SPRY_OPT, module, ours, run, saved, text, theirs, valid

HLSL = ("-D", "-e", "main", "-Od")


def forms(name):
    """A shader in the oldest and the newest SPIR-V, with debug information, and optimized."""
    newest = module(name, environment="vulkan1.3")
    debugged = module(name, "-gVS")
    return [module(name, environment="vulkan1.0"), newest, debugged, ours(debugged, "-O")]


def assembled(listing, environment="vulkan1.1"):
    source = OUTPUT / "edited.spvasm"
    source.write_text(listing)
    return tools.build_module(source, OUTPUT / "edited.spv", environment).read_bytes()


def results(binary, words):
    tools.need_vulkan()
    unsigned = tools.run_on_words(saved(valid(binary)), [word & 0xFFFFFFFF for word in words])
    return [word - (word >> 31 << 32) for word in unsigned]


def decorations(binary, name):
    return {
        target: int(value) for target, value in re.findall(rf"OpDecorate %(\w+) {name} (\d+)", text(binary))
    }


class Edit(unittest.TestCase):
    def assert_same_behaviour(self, left, right):
        self.assertIn("no difference", tools.check("spry", "check", saved(left), saved(valid(right))))

    def assert_interface_of_spirv_opt(self, binary, *flags):
        result = interface.describe(ours(binary, *flags))
        self.assertEqual(result, interface.describe(theirs(binary, *flags)))
        self.assertNotEqual(result, interface.describe(binary))

    def assert_says(self, status, message, binary, *flags):
        done = run(SPRY_OPT, binary, *flags)
        self.assertIn(message, done.stderr.decode())
        self.assertEqual((done.returncode, bool(done.stdout)), (status, not status))


class Legalizing(Edit):
    def test_helpers_in_a_loop_s_test_are_inlined(self):
        binary = module("kills.frag.hlsl", *HLSL)
        for flags in (["--legalize-hlsl"], ["--legalize-hlsl", "-O"], ["-Os"]):
            self.assert_same_behaviour(binary, ours(binary, *flags))

    def test_a_function_that_takes_a_resource_is_inlined_against_its_hint(self):
        listing = text(module("kills.frag.hlsl", *HLSL)).replace(
            "OpFunction %bool None", "OpFunction %bool DontInline"
        )
        valid(ours(assembled(listing), "--legalize-hlsl"))

    def test_what_cannot_be_made_legal_is_an_error(self):
        for name, message in (("chosen", "a resource is chosen"), ("listed", "a variable holds resources")):
            for flag in ("--legalize-hlsl", "-O"):
                self.assert_says(1, message, module(f"{name}.frag.hlsl", *HLSL), flag)

    def test_an_initializer_of_aliased_memory_stays_listed(self):
        binary = module("cleared.spvasm", environment="vulkan1.2")
        for flag in ("--legalize-hlsl", "--remove-unused-interface-variables", "-O"):
            self.assertRegex(text(valid(ours(binary, flag))), "OpEntryPoint.* %cleared")


class MemoryModel(Edit):
    FLAG = "--upgrade-memory-model"

    def test_accesses_say_what_they_do_in_spirv_opt(self):
        def demands(binary):
            return re.findall(r"Op(Load|Store) .* (\S*(?:Volatile|NonPrivate)\S*) ?(%\S+)?", text(binary))

        for binary in forms("coherent.comp"):
            self.assert_interface_of_spirv_opt(binary, self.FLAG)
            upgraded = ours(binary, self.FLAG)
            self.assertEqual(results(upgraded, [5, 100, 0, 0]), [5, 111, 11, 0])
            self.assertEqual(ours(upgraded, self.FLAG), upgraded)
        binary = module("coherent.comp")
        unsuffixed = [
            re.sub(r"(%uint_\d+)_\d+", r"\1", str(demands(each(binary, self.FLAG))))
            for each in (ours, theirs)
        ]
        self.assertEqual(*unsuffixed)
        self.assertIn("MakePointerVisible", unsuffixed[0])
        self.assertRegex(text(ours(binary, self.FLAG)), r"OpAtomicIAdd \S+ \S+ %uint_5\w* %uint_32768")

    def test_coherence_reaches_callees_copies_and_second_results(self):
        listing = text(valid(ours(module("coherent.spvasm"), self.FLAG)))
        for line in (
            r"OpLoad %float %inner Aligned\|MakePointerVisible\|NonPrivatePointer 4 %uint_5",
            r"OpImageRead .* MakeTexelVisible\|NonPrivateTexel %uint_5",
            r"OpImageWrite .* MakeTexelAvailable\|NonPrivateTexel %uint_5",
            r"OpStore %inner \S+ MakePointerAvailable\|NonPrivatePointer %uint_5",
            r"OpLoad %float %member Aligned\|MakePointerVisible\|NonPrivatePointer 4 %uint_5",
            r"OpStore %shared \S+ Aligned\|MakePointerAvailable\|NonPrivatePointer 4 %uint_2",
        ):
            self.assertRegex(listing, line)

    def test_an_access_that_has_a_scope_keeps_it(self):
        own = "MakePointerVisible|NonPrivatePointer %zero"
        listing = (SOURCES / "coherent.spvasm").read_text().replace("%inner Aligned 4", f"%inner {own}")
        result = ours(assembled(listing), self.FLAG, "--skip-validation")
        self.assertIn("%inner MakePointerVisible|NonPrivatePointer %int_0\n", text(result))

    def test_a_patch_s_barrier_orders_its_outputs(self):
        listing = text(valid(ours(module("patch.tesc"), self.FLAG)))
        self.assertRegex(listing, r"OpControlBarrier %uint_2\w* %uint_2\w* %uint_4104")

    def test_it_may_come_before_legalizing(self):
        valid(ours(ours(module("twins.spvasm"), self.FLAG, "--skip-validation"), "--legalize-hlsl"))


class InterfaceVariables(Edit):
    FLAG = "--interface-variable-scalar-replacement"

    def test_the_stage_does_the_same_with_no_array_or_matrix(self):
        for name in ("columns.vert", "patch.tesc", "strips.geom"):
            for binary in forms(name):
                with self.subTest(name):
                    self.assert_same_behaviour(binary, ours(binary, self.FLAG))

    def test_each_part_has_its_place(self):
        result = ours(module("columns.vert"), self.FLAG)
        inputs = {"turn_0_": 0, "turn_1_": 1, "turn_2_": 2, "wide_0_": 3, "wide_1_": 5}
        weights = {f"weights_{number // 2}__{number % 2}_": number for number in range(4)}
        self.assertEqual(
            decorations(result, "Location"), inputs | weights | {"corners_0_": 4, "corners_1_": 5}
        )
        self.assertEqual(decorations(result, "Offset"), {"corners_0_": 8, "corners_1_": 20})
        self.assertEqual(decorations(result, "Component")["weights_1__1_"], 1)
        places = decorations(ours(module("strips.geom"), self.FLAG), "Location")
        self.assertEqual(places, {"plain": 0, "pairs_0_": 1, "pairs_1_": 2, "results_0_": 0, "results_1_": 1})

    def test_it_may_come_before_legalizing(self):
        valid(ours(module("interpolation.frag.hlsl", *HLSL), self.FLAG, "--legalize-hlsl"))
        valid(ours(module("twins.spvasm"), self.FLAG, "--legalize-hlsl"))


class Descriptors(Edit):
    SWITCH = "--replace-desc-array-access-using-var-index"
    SPLIT = "--split-combined-image-sampler"
    RESOLVE = "--resolve-binding-conflicts"

    def test_a_switch_does_what_the_index_did(self):
        for binary in forms("choices.frag"):
            result = ours(binary, self.SWITCH)
            self.assert_same_behaviour(binary, result)
            self.assertNotRegex(
                text(result), r"OpAccessChain \S+ %(pages|filters|buffers|single)( %\w+)? %\d+\n"
            )

    def test_then_each_texture_can_have_its_binding(self):
        flags = ["--legalize-hlsl", self.SWITCH, "--descriptor-scalar-replacement", "-O"]
        result = valid(ours(module("arrays.frag.hlsl", *HLSL), *flags))
        self.assertEqual(sorted(decorations(result, "Binding").values()), list(range(8)))

    def test_an_array_without_a_length_gets_a_warning(self):
        listing = re.sub(r"OpTypeArray (%\d+) %uint_2", r"OpTypeRuntimeArray \1", text(module("texels.comp")))
        binary = assembled("OpCapability RuntimeDescriptorArray\n" + listing)
        self.assert_says(0, "has no known length", binary, self.SWITCH)
        self.assert_says(1, "no length that a shader can know", binary, "--graphics-robust-access")

    def test_images_and_samplers_part(self):
        for binary in forms("combined.frag"):
            result = valid(ours(binary, self.SPLIT))
            self.assertNotRegex(
                text(result), r"(%\w+) = OpTypeSampledImage[\s\S]*OpType(Pointer \w+|Array) \1\b"
            )
        for environment in ("vulkan1.0", "vulkan1.3"):
            binary = module("combined.frag", environment=environment)
            self.assert_interface_of_spirv_opt(binary, self.SPLIT, self.RESOLVE)
            self.assert_same_behaviour(*(each(binary, self.SPLIT, self.RESOLVE) for each in (theirs, ours)))

    def test_conflicts_ripple_up_to_a_gap(self):
        bindings = decorations(valid(ours(module("combined.frag"), self.SPLIT, self.RESOLVE)), "Binding")
        wanted = {"albedo_image": 0, "albedo_sampler": 1, "_": 2, "layers_image": 3, "layers_sampler": 4}
        wanted |= {"shadow_image": 7, "shadow_sampler": 8, "fetched_image": 0, "fetched_sampler": 1}
        self.assertEqual(bindings, wanted)

    def test_entry_points_conflict_only_within_themselves(self):
        tools.need("spirv-link")
        other = module("combined.frag", "-e", "other", "--source-entrypoint", "main")
        tools.check(
            "spirv-link",
            saved(module("resources.frag")),
            saved(other),
            "-o",
            OUTPUT / "linked.spv",
            "--target-env",
            "vulkan1.1",
        )
        split = theirs((OUTPUT / "linked.spv").read_bytes(), self.SPLIT)
        self.assertEqual(ours(split, self.RESOLVE)[20:], theirs(split, self.RESOLVE)[20:])


class RobustAccess(Edit):
    FLAG = "--graphics-robust-access"

    def test_each_index_is_clamped(self):
        for binary in forms("bounds.comp"):
            clamped = ours(binary, self.FLAG)
            for index, wanted in (
                (1, [11, 21, 33, 41, 51, 50, 99, 52]),
                (-7, [10, 20, 30, 40, 50, 99, 51, 52]),
                (1 << 30, [13, 22, 33, 42, 52, 50, 51, 99]),
            ):
                self.assertEqual(results(clamped, [index, 0, 0, 0, 0, 0, 50, 51, 52])[1:], wanted)

    def test_texels_and_descriptors_are_clamped(self):
        listing = text(valid(ours(module("texels.comp"), self.FLAG)))
        clamped = re.findall(r"(%\d+) = OpExtInst \S+ \S+ SClamp", listing)
        pointers = re.findall(r"OpImageTexelPointer \S+ \S+ (\S+) (\S+)", listing)
        self.assertEqual(
            [(at in clamped, sample in clamped) for at, sample in pointers],
            [(True, index == 3) for index in range(5)],
        )
        block = re.findall(r"OpArrayLength %uint (%\d+) 0", listing)[0]
        self.assertIn(f"OpDecorate {block} NonUniform", listing)

    def test_pointers_of_unknown_reach_are_refused(self):
        self.assert_says(1, "does not say how large", module("coherent.spvasm"), self.FLAG)


class Precision(Edit):
    def test_relaxing_marks_what_spirv_opt_marks(self):
        for name in ("halves.comp", "resources.frag"):
            counts = [
                text(valid(each(module(name), "--relax-float-ops"))).count("Relaxed")
                for each in (ours, theirs)
            ]
            self.assertEqual(*counts)
            self.assertGreater(counts[0], 5)

    def test_halves_round_as_halves(self):
        for binary in forms("halves.comp"):
            self.assertEqual(results(ours(binary, "--convert-relaxed-to-half"), [2046, 5]), [2051, 10])
            halved = ours(binary, "--relax-float-ops", "--convert-relaxed-to-half")
            self.assertEqual(results(halved, [2046, 5]), [2048, 10])
            self.assertNotIn("RelaxedPrecision", text(halved))

    def test_only_what_is_relaxed_becomes_half(self):
        binary = module("mixed.frag")
        self.assert_interface_of_spirv_opt(binary, "--convert-relaxed-to-half")
        listing = text(valid(ours(binary, "--convert-relaxed-to-half")))
        for wanted in ("OpMatrixTimesVector %v3half", "OpExtInst %v3half", "OpFMul %v2float"):
            self.assertIn(wanted, listing)


class AmdExtensions(Edit):
    def test_the_replacements_compute_what_the_extensions_define(self):
        inputs = [(8, -2, 4), (1, -8, 2), (-4, 2, -8), (-16, 8, 4)]
        wanted = [
            [-2, -2, 4, -16, -16, 0, 8, 0, 8, 8, 0, 4, 10],
            [-8, -8, 1, -16, -4, 8, 1, 1, 9, 8, 3, 9, 6],
            [-8, -4, -4, 8, -16, 1, 77, 1, 5, 8, 5, 12, 6],
            [-16, -16, 4, 1, -4, 0, -16, 2, -11, 8, 1, 10, 4],
        ]
        for binary in forms("amd.comp"):
            result = ours(binary, "--amd-ext-to-khr")
            self.assertNotIn('"SPV_AMD', text(result))
            words = results(result, [word for row in inputs for word in (*row, *[0] * 13)])
            self.assertEqual([words[first + 3 : first + 16] for first in range(0, 64, 16)], wanted)

    def test_a_fragment_shader_s_new_input_is_flat(self):
        self.assertIn("OpReadClockKHR", text(valid(ours(module("amd.frag"), "--amd-ext-to-khr"))))


class StructPacking(Edit):
    def test_it_gives_the_words_of_spirv_opt(self):
        binary = module("packing.comp")
        for rule in ("std140", "std430EnhancedLayout", "hlslCbuffer", "scalar"):
            flag = f"--struct-packing=Simple:{rule}"
            self.assertEqual(
                valid(ours(binary, flag), "--scalar-block-layout")[20:], theirs(binary, flag)[20:]
            )
            self.assertNotEqual(ours(binary, flag), binary)

    def test_matrices_and_structs_take_their_room(self):
        for rule, wanted in (
            ("std430", [0, 16, 28, 32, 64, 80, 112]),
            ("scalar", [0, 4, 16, 20, 52, 64, 96]),
        ):
            result = valid(
                ours(module("packing.comp"), f"--struct-packing=Spread:{rule}"), "--scalar-block-layout"
            )
            self.assertEqual(list(map(int, re.findall(r"%Spread \d Offset (\d+)", text(result)))), wanted)

    def test_what_cannot_be_packed_is_named(self):
        binary = module("packing.comp")
        self.assert_says(0, "member 3 keeps an inner layout", binary, "--struct-packing=Spread:std140")
        self.assert_says(1, "no struct with offsets", binary, "--struct-packing=Absent:std140")
        self.assert_says(1, "is no argument", binary, "--struct-packing=Spread:tight")
        packed = ours(binary, "--struct-packing=Simple:scalar")
        self.assert_says(
            1, "member 1 would move", packed, "--scalar-block-layout", "--struct-packing=Simple:std430"
        )


class NamedPasses(Edit):
    def variables(self, *flags):
        binary = ours(module("locals.comp"), *flags)
        self.assertEqual(results(binary, [2, 4, 0]), [2, 4, 12])
        return set(re.findall(r"%(\w+) = OpVariable \S+ (Private|Function)", text(binary)))

    def test_a_private_becomes_a_local_unless_it_outlives_a_call(self):
        self.assertLessEqual(
            {("once", "Function"), ("kept", "Private")}, self.variables("--private-to-local")
        )
        self.assertIn(
            ("kept", "Function"),
            self.variables(
                "--inline-entry-points-exhaustive", "--eliminate-dead-functions", "--private-to-local"
            ),
        )

    def test_a_struct_is_split_around_an_indexed_array(self):
        self.assertEqual(
            {name for name, _ in self.variables("--scalar-replacement") if "stack" in name}, {"stack_items"}
        )

    def test_lanes_that_nothing_reads_are_not_computed(self):
        binary = module("dead_lanes.spvasm")
        for flag in ("--vector-dce", "--eliminate-dead-inserts"):
            self.assertNotRegex(text(ours(binary, flag)), "OpFDiv|OpFSub|OpFMod")
            self.assert_same_behaviour(binary, ours(binary, flag))

    def test_a_kill_is_wrapped(self):
        binary = module("kills.frag.hlsl", *HLSL)
        result = ours(binary, "--wrap-opkill")
        self.assertRegex(text(result), r"OpFunction %void .*\n.*OpLabel\n *OpKill")
        self.assertEqual(text(result).count("OpKill"), 1)

    def test_a_flag_that_cannot_act_says_so(self):
        library = assembled(
            "OpCapability Linkage\n" + (SOURCES / "coherent.spvasm").read_text().replace("GLSL450", "Simple")
        )
        for flag in (
            "--trim-capabilities",
            "--replace-invalid-opcode",
            "--upgrade-memory-model",
            "--eliminate-dead-input-components",
        ):
            self.assert_says(0, f"warning: {flag} did nothing, because", library, flag)


if __name__ == "__main__":
    tools.main()
