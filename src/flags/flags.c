/* Every flag that spirv-opt has, and what Spry does for it. docs/spirv-opt.md has the same table. */
#include "edit/edits.h"
#include "flags/script.h"
#include "legalize/legalize.h"
#include "specialize/spec_constants.h"

#include <stdlib.h>

/* ---- Arguments ---- */

/* What follows the decimal number of 32 bits that `text` starts with, or NULL if there is none. */
static const char *after_number(const char *text) {
    const size_t length = strspn(text, "0123456789");
    return length && strtoull(text, NULL, 10) <= UINT32_MAX ? text + length : NULL;
}

static bool is_number(const char *text) {
    return after_number(text) && !*after_number(text);
}

static bool is_optional_number(const char *text) {
    return !*text || is_number(text);
}

static bool is_positive(const char *text) {
    return is_number(text) && strtoul(text, NULL, 10) > 0;
}

static bool is_optional_ratio(const char *text) {
    return !text[strspn(text, ".0123456789")];
}

static bool is_id_bound(const char *text) {
    return is_number(text) && strtoul(text, NULL, 10) >= LARGEST_ID_BOUND;
}

static bool is_pair(const char *text) {
    const char *const rest = after_number(text);
    return rest && *rest == ':' && is_number(rest + 1);
}

static bool is_pair_list(const char *text) {
    const bool is_given = *text;
    while (text && *(text += strspn(text, " \t\n"))) {
        text = after_number(text);
        text = text && *text == ':' ? after_number(text + 1) : NULL;
    }
    return is_given && text;
}

static bool is_add_or_remove(const char *text) {
    return strcmp(text, "add") == 0 || strcmp(text, "remove") == 0;
}

static bool is_assignment(const char *text) {
    const char *const sign = strrchr(text, '=');
    return sign && sign != text && sign[1];
}

static bool is_default_list(const char *text) {
    const bool is_given = *text;
    while (*(text += strspn(text, " \t\n"))) {
        const size_t length = strcspn(text, " \t\n");
        char *colon;
        if (!after_number(text) || strtoull(text, &colon, 0) > UINT32_MAX || *colon != ':' ||
            colon + 1 == text + length)
            return false;
        text += length;
    }
    return is_given;
}

static bool is_location_list(const char *text) {
    while (*text) {
        text = after_number(text + (*text == 'b'));
        if (!text || (*text && *text != ','))
            return false;
        text += *text == ',';
    }
    return true;
}

static bool is_anything(const char *text) {
    return text != NULL;
}

/* ---- Loops ---- */

static void set_peeling_threshold(Settings *settings, const char *argument) {
    settings->peeling_threshold = (uint32_t)strtoul(argument, NULL, 10);
}

static void set_unrolling_factor(Settings *settings, const char *argument) {
    settings->unrolling_factor = (uint32_t)strtoul(argument, NULL, 10);
}

static void split_no_loops(Editor *editor) {
    leave_undone(editor, "Spry does not split loops");
}

static void join_no_loops(Editor *editor) {
    leave_undone(editor, "Spry does not join loops");
}

/* ---- The table ---- */

#define P(pass) PASS_BIT(PASS_##pass)
#define ALL_PASSES (PASS_BIT(PASS_COUNT) - 1)

/* A pass of the walk leaves the instructions that it made needless to dead-code. */
#define RUNS(summary, set, ...) summary, KIND_OPTIMIZES, .passes = (set), __VA_ARGS__
#define PROMOTES RUNS("runs promote", P(PROMOTE) | P(DEAD_CODE), )
#define FOLDS(...) RUNS("runs fold", P(FOLD) | P(DEAD_CODE), __VA_ARGS__)
/* The passes on loops need their counters as phis, and a walk to fold their copies. */
#define ON_LOOPS(summary, pass, ...)                                                               \
    RUNS(summary,                                                                                  \
         P(pass) | P(PROMOTE) | P(FORWARD_LOADS) | P(FOLD) | P(NUMBER_VALUES) | P(FOLD_BRANCHES) | \
             P(DEAD_CODE) | P(PROPAGATE) | P(MERGE_BLOCKS),                                        \
         .requested = P(pass), __VA_ARGS__)
#define NUMBERS RUNS("runs number-values and forward-loads", P(NUMBER_VALUES) | P(FORWARD_LOADS), )
#define DROPS_LANES                                                                                          \
    RUNS("runs fold, and removes the work for lanes and members that nothing reads", P(FOLD) | P(DEAD_CODE), \
         .after = remove_dead_lanes)
#define NEEDLESS(why, ...) RUNS("runs nothing: " why, 0, __VA_ARGS__)
#define EDITS(function, summary, ...) summary, KIND_EDITS, .edit = (function), __VA_ARGS__
#define PREPARES(function, summary, ...) summary, KIND_PREPARES, .edit = (function), __VA_ARGS__
#define REPAIRS(function, summary) summary, KIND_REPAIRS, .edit = (function)
#define OPTION(option, summary) summary, KIND_OPTION, .bits = (option)
#define ALLOWS(what) "lets validation accept " what, KIND_RULES, .bits = 0
#define REFUSED "refused", KIND_REFUSED, .accepts = is_anything

static const Flag flags[] = {
    {"-O", RUNS("runs all passes, for speed", ALL_PASSES, .bits = DROPS_OF_SPIRV_OPT)},
    {"-Os", RUNS("runs all passes, for size", ALL_PASSES, .bits = DROPS_OF_SPIRV_OPT, .favours_size = true)},
    {"--allow-localsizeid", ALLOWS("LocalSizeId before Vulkan 1.3")},
    {"--allow-offset-texture-operand", ALLOWS("the image operand Offset outside gathers")},
    {"--allow-vulkan-32-bit-bitwise", ALLOWS("bit fields of any width")},
    {"--amd-ext-to-khr",
     EDITS(replace_amd_extensions, "replaces AMD's ballot, gcn and trinary extensions", )},
    {"--analyze-live-input", EDITS(report_live_inputs, "logs the locations and built-ins that are read", )},
    {"--before-hlsl-legalization", ALLOWS("what legalizing HLSL removes")},
    {"--canonicalize-ids", EDITS(canonicalize_ids, "numbers ids by what they define, for compression", )},
    {"--ccp", RUNS("runs fold, fold-branches and propagate",
                   P(FOLD) | P(FOLD_BRANCHES) | P(PROPAGATE) | P(DEAD_CODE), )},
    {"--cfg-cleanup", RUNS("runs merge-blocks", P(MERGE_BLOCKS), )},
    {"--code-sink",
     RUNS("runs sink, on all that may move", P(PROMOTE) | P(DEAD_CODE) | P(SINK), .requested = P(SINK))},
    {"--combine-access-chains", FOLDS()},
    {"--compact-ids", EDITS(compact_ids, "numbers ids from 1, without gaps", )},
    {"--convert-local-access-chains", PROMOTES},
    {"--convert-relaxed-to-half",
     EDITS(convert_relaxed_to_half, "computes in 16 bits what is RelaxedPrecision", )},
    {"--convert-to-sampled-image",
     EDITS(combine_samplers, "joins the image and the sampler of each binding, as in \"0:1 0:2\"",
           .accepts = is_pair_list)},
    {"--copy-propagate-arrays",
     RUNS("runs propagate-copies", P(PROMOTE) | P(FOLD) | P(PROPAGATE_COPIES) | P(DEAD_CODE), )},
    {"--dedupe-interlock-invocation", EDITS(place_interlocks, "makes each path enter the interlock once", )},
    {"--descriptor-array-scalar-replacement",
     EDITS(split_descriptor_arrays, "gives each element of an array of resources a binding", )},
    {"--descriptor-composite-scalar-replacement",
     EDITS(split_descriptor_structs, "gives each member of a struct of resources a binding", )},
    {"--descriptor-scalar-replacement", EDITS(split_descriptors, "does both of these", )},
    {"--eliminate-dead-branches", RUNS("runs fold-branches", P(FOLD_BRANCHES), )},
    {"--eliminate-dead-code-aggressive",
     RUNS("runs dead-stores, dead-code and dead-globals", P(DEAD_STORES) | P(DEAD_CODE) | P(DEAD_GLOBALS),
          .bits = DROPS_OF_SPIRV_OPT)},
    {"--eliminate-dead-const",
     RUNS("runs dead-globals, which keeps all variables", P(DEAD_GLOBALS), .bits = DROP_SPEC_CONSTANTS)},
    {"--eliminate-dead-functions", RUNS("runs dead-globals, which keeps the interface", P(DEAD_GLOBALS), )},
    {"--eliminate-dead-input-components",
     EDITS(remove_dead_vertex_components, "shortens a vertex shader's input arrays to what is read", )},
    {"--eliminate-dead-input-members",
     EDITS(remove_dead_input_components, "does the same, and shortens the input blocks of later stages", )},
    {"--eliminate-dead-inserts", DROPS_LANES},
    {"--eliminate-dead-members", EDITS(remove_dead_members, "removes unused members of structs", )},
    {"--eliminate-dead-output-members",
     EDITS(remove_dead_output_components, "shortens output blocks and arrays to what is written", )},
    {"--eliminate-dead-output-stores",
     EDITS(remove_dead_output_stores, "removes stores to outputs other than these, as in =0,1,b3",
           .accepts = is_location_list)},
    {"--eliminate-dead-outputs",
     RUNS("does --eliminate-dead-code-aggressive, and removes unused outputs",
          P(DEAD_STORES) | P(DEAD_CODE) | P(DEAD_GLOBALS), .bits = DROPS_OF_SPIRV_OPT | DROP_OUTPUTS)},
    {"--eliminate-dead-variables",
     RUNS("runs dead-globals, which keeps what entry points list", P(DEAD_GLOBALS), .bits = DROP_VARIABLES)},
    {"--eliminate-insert-extract", FOLDS()},
    {"--eliminate-local-multi-store", PROMOTES},
    {"--eliminate-local-single-block",
     RUNS("runs promote and forward-loads", P(PROMOTE) | P(FORWARD_LOADS) | P(DEAD_CODE), )},
    {"--eliminate-local-single-store", PROMOTES},
    {"--fix-func-call-param", EDITS(fix_call_arguments, "passes a local in place of an access chain", )},
    {"--fix-opextinst-opcodes",
     EDITS(mark_forward_references, "uses OpExtInstWithForwardRefsKHR exactly where it is needed", )},
    {"--fix-storage-class",
     REPAIRS(fix_storage_classes, "gives derived pointers their base's storage class and layout")},
    {"--flatten-decorations", EDITS(flatten_decorations, "replaces decoration groups by decorations", )},
    {"--fold-spec-const-op-composite",
     PREPARES(fold_spec_constants, "folds the spec constants that depend on plain constants alone", )},
    {"--freeze-spec-const", PREPARES(freeze_spec_constants, "turns spec constants into their defaults", )},
    {"--graphics-robust-access",
     EDITS(clamp_accesses, "clamps each index into its array, vector or image", )},
    {"--if-conversion", RUNS("runs if-convert", P(IF_CONVERT), )},
    {"--inline-entry-points-exhaustive", RUNS("runs inline, and warns of a call that it must leave",
                                              P(INLINE), .before = wrap_kills, .after = warn_of_calls)},
    {"--inline-entry-points-opaque", RUNS("runs inline", P(INLINE), )},
    {"--interface-variable-scalar-replacement",
     EDITS(split_interface_variables, "splits the inputs and outputs that are arrays or matrices",
           .precedes_repairs = true)},
    {"--interpolate-fixup", REPAIRS(fix_interpolation, "makes InterpolateAt take an input's pointer")},
    {"--keep-reflection",
     EDITS(strip_debug_but_reflection, "does --strip-debug, but keeps the names of the interface", )},
    {"--legalize-hlsl", REPAIRS(legalize_hlsl, "takes opaque types out of structs, locals and calls")},
    {"--legalize-multidim-array",
     EDITS(flatten_descriptor_arrays, "gives arrays of resources one dimension", )},
    {"--local-redundancy-elimination", NUMBERS},
    {"--loop-fission", EDITS(split_no_loops, "warns that Spry does not split loops", .accepts = is_positive)},
    {"--loop-fusion", EDITS(join_no_loops, "warns that Spry does not join loops", .accepts = is_positive)},
    {"--loop-invariant-code-motion",
     ON_LOOPS("runs hoist-invariants, on all that may move", HOIST_INVARIANTS, )},
    {"--loop-peeling", ON_LOOPS("runs peel", PEEL, )},
    {"--loop-peeling-threshold", RUNS("sets how many instructions peel may add to a loop", 0,
                                      .accepts = is_positive, .set = set_peeling_threshold)},
    {"--loop-unroll", RUNS("runs unroll, on marked loops of any size", P(UNROLL) | P(FOLD) | P(DEAD_CODE),
                           .obeys_unroll_hints = true)},
    {"--loop-unroll-partial", ON_LOOPS("runs unroll-partly, with this factor", UNROLL_PARTLY,
                                       .accepts = is_positive, .set = set_unrolling_factor)},
    {"--loop-unswitch", ON_LOOPS("runs unswitch", UNSWITCH, )},
    {"--max-id-bound", "sets the largest id bound of input and output, from 4194303 up", KIND_ID_BOUND,
     .accepts = is_id_bound},
    {"--merge-blocks", RUNS("runs merge-blocks", P(MERGE_BLOCKS), )},
    {"--merge-return", EDITS(merge_returns, "leaves each function one return", )},
    {"--modify-maximal-reconvergence",
     EDITS(modify_maximal_reconvergence, "does =add or =remove to the MaximallyReconvergesKHR mode",
           .accepts = is_add_or_remove)},
    {"--null", NEEDLESS("the module is only checked", )},
    {"--preserve-bindings", OPTION(OPTION_PRESERVE_BINDINGS, "keeps unused resources")},
    {"--preserve-interface", OPTION(OPTION_PRESERVE_INTERFACE, "keeps all that entry points list")},
    {"--preserve-spec-constants", OPTION(OPTION_PRESERVE_SPEC_CONSTANTS, "keeps unused spec constants")},
    {"--print-all", OPTION(OPTION_PRINT_ALL, "prints the module before each step and after the last")},
    {"--private-to-local", RUNS("runs promote, and makes locals of what one run of a function uses",
                                P(PROMOTE) | P(DEAD_CODE), .after = localize_privates)},
    {"--reduce-load-size", RUNS("runs narrow-loads", P(PROMOTE) | P(NARROW_LOADS) | P(FOLD) | P(DEAD_CODE),
                                .accepts = is_optional_ratio)},
    {"--redundancy-elimination", NUMBERS},
    {"--relax-block-layout", ALLOWS("the relaxed block layout")},
    {"--relax-float-ops", EDITS(relax_floats, "marks each operation on 32-bit floats RelaxedPrecision", )},
    {"--relax-logical-pointer", ALLOWS("any use of logical pointers")},
    {"--relax-struct-store", ALLOWS("stores between structs of one layout, for --legalize-hlsl")},
    {"--remove-dont-inline", PREPARES(remove_dont_inline, "takes DontInline off functions", )},
    {"--remove-duplicates",
     EDITS(remove_duplicates, "merges equal capabilities, extensions, imports, types and decorations", )},
    {"--remove-unused-interface-variables",
     EDITS(remove_unused_interface_variables, "makes each entry point list just what it uses", )},
    {"--replace-desc-array-access-using-var-index",
     EDITS(fix_descriptor_indices, "turns a variable index into resources into a switch", )},
    {"--replace-invalid-opcode",
     EDITS(replace_invalid_opcodes, "replaces derivatives and barriers in stages that have none", )},
    {"--resolve-binding-conflicts",
     EDITS(resolve_binding_conflicts, "moves bindings up until no entry point uses one twice", )},
    {"--scalar-block-layout", ALLOWS("the scalar block layout")},
    {"--scalar-replacement",
     RUNS("runs promote, and splits the structs and arrays that it leaves", P(PROMOTE) | P(DEAD_CODE),
          .after = split_locals, .accepts = is_optional_number)},
    {"--set-spec-const-default-bits",
     PREPARES(set_spec_default_bits, "sets defaults by their bits, as in \"1:0x3f800000\"",
              .accepts = is_default_list)},
    {"--set-spec-const-default-value",
     PREPARES(set_spec_defaults, "sets defaults, as in \"1:100 2:true\"", .accepts = is_default_list)},
    {"--simplify-instructions", FOLDS()},
    {"--skip-block-layout", ALLOWS("any offsets and strides")},
    {"--skip-validation",
     OPTION(OPTION_SKIP_VALIDATION, "leaves out validation, and the checks that no step needs")},
    {"--spec", "freezes one spec constant before all steps, as in =7=1.5 or =NAME=true", KIND_SPECIALIZE,
     .accepts = is_assignment},
    {"--split-combined-image-sampler",
     EDITS(split_combined_samplers, "makes an image and a sampler of each combined one", )},
    {"--spread-volatile-semantics",
     EDITS(spread_volatile_semantics, "makes volatile the built-ins that can change in a stage", )},
    {"--ssa-rewrite", PROMOTES},
    {"--strength-reduction", ON_LOOPS("runs reduce-strength", REDUCE_STRENGTH, )},
    {"--strip-debug", EDITS(strip_debug, "removes names, sources, lines and debug information", )},
    {"--strip-nonsemantic", EDITS(strip_non_semantic, "removes non-semantic sets and HLSL's reflection", )},
    {"--strip-reflect", EDITS(strip_non_semantic, "does --strip-nonsemantic", )},
    {"--struct-packing", EDITS(pack_struct, "packs the members of a struct by a rule, as in =Lights:std430",
                               .accepts = is_struct_and_rule)},
    {"--switch-descriptorset",
     EDITS(switch_descriptor_set, "moves one descriptor set to another, as in =2:0", .accepts = is_pair)},
    {"--time-report", OPTION(OPTION_TIME_REPORT, "prints the processor time of each step")},
    {"--trim-capabilities", EDITS(trim_capabilities, "removes unused capabilities and their extensions", )},
    {"--uniform-buffer-standard-layout", ALLOWS("std430 in uniform buffers")},
    {"--unify-const", PREPARES(unify_constants, "merges equal constants", )},
    {"--upgrade-memory-model",
     EDITS(upgrade_memory_model, "goes from the GLSL450 memory model to Vulkan's", )},
    {"--validate", OPTION(OPTION_VALIDATE, "validates the input first, as spry-opt does by default")},
    {"--validate-after-all", OPTION(OPTION_VALIDATE_AFTER_ALL, "checks the module after each pass and step")},
    {"--vector-dce", DROPS_LANES},
    {"--workaround-1209", REFUSED},
    {"--workgroup-scalar-block-layout", ALLOWS("the scalar layout in Workgroup")},
    {"--wrap-opkill", RUNS("moves each kill that a continue construct reaches into a function", P(DEAD_CODE),
                           .before = wrap_kills)},
};

const Flag *flag_at(size_t index) {
    return index < COUNT_OF(flags) ? &flags[index] : NULL;
}

static const Flag *find_flag(const char *name, size_t length) {
    for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++)
        if (strncmp(flag->name, name, length) == 0 && !flag->name[length])
            return flag;
    return NULL;
}

void add_flag(Context *context, Script *script, const char *text) {
    const size_t length = strcspn(text, "=");
    const Flag *const flag = find_flag(text, length);
    if (!flag && strncmp(text, "--max-", strlen("--max-")) == 0 &&
        take_validator_option(&script->rules, text))
        return;
    if (!flag)
        fail(context, SPRY_INVALID_OPTION, "unknown option '%.100s'", text);
    if (flag->kind == KIND_REFUSED)
        fail(context, SPRY_UNSUPPORTED, "%s is not supported", flag->name);
    Text argument = {0};
    text_print(context, &argument, "%s", text + length + (text[length] == '='));
    if (flag->accepts ? !flag->accepts(argument.items) : argument.count > 0)
        fail(context, SPRY_INVALID_OPTION, "'%.100s' is no argument for %s, which %s", argument.items,
             flag->name, flag->summary);
    take_validator_option(&script->rules, text);
    switch (flag->kind) {
    case KIND_OPTION: script->options |= flag->bits; break;
    case KIND_RULES: break;
    case KIND_ID_BOUND: script->id_bound = (uint32_t)strtoul(argument.items, NULL, 10); break;
    case KIND_SPECIALIZE: PUSH(context, script->assignments, argument.items); break;
    default: PUSH(context, script->steps, (Step){flag, argument.items}); break;
    }
}
