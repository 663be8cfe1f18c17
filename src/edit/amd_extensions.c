/* Replaces SPV_AMD_shader_ballot, SPV_AMD_gcn_shader and SPV_AMD_shader_trinary_minmax by what every vendor
 * has.
 *
 *     mid3(a, b, c)   =>   clamp(a, min(b, c), max(b, c)) */
#include "edit/cursor.h"
#include "edit/edits.h"
#include "ir/type.h"

enum { SWIZZLE = 1, SWIZZLE_MASKED, WRITE_INVOCATION, COUNT_BITS_BELOW };
enum { CUBE_FACE_INDEX = 1, CUBE_FACE_COORDINATES, TIME };
/* Each of these is for floats, and the next two are for unsigned and signed integers, as in GLSL.std.450. */
enum { MIN3 = 1, MAX3 = 4, MID3 = 7, TRINARY_END = 10 };

typedef struct {
    Editor *editor;
    Module *module;
    bool has_ballot_extension;
    bool has_added_built_in;
    bool needs_groups;
} Translation;

static Instruction *argument_of(const Instruction *call, uint32_t index) {
    return resolve(value_at(call, FIRST_EXTENDED_ARGUMENT + index));
}

static void expect(const Translation *translation, bool is_well_formed) {
    if (!is_well_formed)
        refuse_edit(translation->editor, "one of AMD's instructions has the wrong operands");
}

static bool has_lanes(Instruction *type, uint32_t opcode, uint32_t count) {
    return type && has_shape(type) && lane_type(type)->opcode == opcode && lane_count(type) == count;
}

/* ---- Subgroups ---- */

/* The instructions for subgroups came with SPIR-V 1.3. */
static void require_subgroups(Module *module, uint32_t capability) {
    require_capability(module, capability);
    if (module->version < SPIRV_VERSION(1, 3))
        module->version = SPIRV_VERSION(1, 3);
}

static Instruction *add_built_in(Translation *translation, uint32_t built_in, const Instruction *type) {
    Module *const module = translation->module;
    Instruction *const variable = add_global(module, pointer_type(module, StorageClassInput, type));
    add_annotation(module, variable, OpDecorate, (uint32_t[]){DecorationBuiltIn, built_in}, 2);
    bool has_fragment = false;
    bool has_vertex = false;
    FOR_EACH_DECLARED (entry_point, module, OpEntryPoint) {
        has_fragment |= literal_at(entry_point, 0) == ExecutionModelFragment;
        has_vertex |= literal_at(entry_point, 0) == ExecutionModelVertex;
    }
    if (has_fragment && has_vertex)
        refuse_edit(translation->editor,
                    "a vertex and a fragment shader cannot share the input that it needs");
    if (has_fragment)
        add_annotation(module, variable, OpDecorate, (uint32_t[]){DecorationFlat}, 1);
    translation->has_added_built_in = true;
    return variable;
}

static Instruction *load_built_in(Translation *translation, Cursor *at, uint32_t built_in, uint32_t lanes) {
    Module *const module = at->module;
    const Instruction *variable = NULL;
    for (uint32_t index = 0; index < module->variables.count && !variable; index++) {
        const Instruction *const global = module->variables.items[index];
        const uint32_t *const found = find_decoration(global, DecorationBuiltIn);
        if (found && *found == built_in && global->opcode == OpVariable &&
            has_lanes(pointee(global->type), OpTypeInt, lanes))
            variable = global;
    }
    Instruction *const type = vector_type(module, unsigned_type(module), lanes);
    variable = variable ? variable : add_built_in(translation, built_in, type);
    FOR_EACH_DECLARED (entry_point, module, OpEntryPoint) {
        uint32_t index = first_listed(entry_point);
        while (index < entry_point->count && value_at(entry_point, index) != variable)
            index++;
        if (index == entry_point->count)
            append_operand(module, entry_point, value_operand(variable));
    }
    Instruction *const value = put_load(at, variable);
    return value->type == type ? value : PUT(at, OpBitcast, type, value);
}

static Instruction *load_lane(Translation *translation, Cursor *at) {
    require_extension(at->module, "SPV_KHR_shader_ballot");
    return load_built_in(translation, at, BuiltInSubgroupLocalInvocationId, 1);
}

/* The lane that a swizzle reads: by a table for each quad, or by three masks for each 32 lanes. */
static Instruction *put_source_lane(Translation *translation, Cursor *at, const Instruction *pattern,
                                    bool is_masked) {
    expect(translation, has_lanes(pattern->type, OpTypeInt, is_masked ? 3 : 4));
    Instruction *const lane = load_lane(translation, at);
    Instruction *const type = lane->type;
    if (!is_masked) {
        const Instruction *const place = PUT(at, OpBitwiseAnd, type, lane, unsigned_constant(at->module, 3));
        const Instruction *const first = PUT(at, OpBitwiseXor, type, lane, place);
        return PUT(at, OpIAdd, type, first,
                   PUT(at, OpVectorExtractDynamic, lane_type(pattern->type), pattern, place));
    }
    const Instruction *const high_bits = unsigned_constant(at->module, ~31U);
    Instruction *source = PUT(at, OpBitwiseOr, type, put_extract(at, pattern, 0), high_bits);
    source = PUT(at, OpBitwiseAnd, type, lane, source);
    source = PUT(at, OpBitwiseOr, type, source, put_extract(at, pattern, 1));
    return PUT(at, OpBitwiseXor, type, source, put_extract(at, pattern, 2));
}

/* A lane that is not active gives 0. */
static Instruction *put_swizzle(Translation *translation, Cursor *at, const Instruction *call) {
    Module *const module = at->module;
    require_subgroups(module, CapabilityGroupNonUniformBallot);
    require_subgroups(module, CapabilityGroupNonUniformShuffle);
    const Instruction *const source =
        put_source_lane(translation, at, argument_of(call, 1), literal_at(call, 1) == SWIZZLE_MASKED);
    const Instruction *const scope = unsigned_constant(module, ScopeSubgroup);
    const Instruction *const truth = bool_constant(module, true);
    const Instruction *const active =
        PUT(at, OpGroupNonUniformBallot, vector_type(module, source->type, 4), scope, truth);
    const Instruction *const is_active =
        PUT(at, OpGroupNonUniformBallotBitExtract, truth->type, scope, active, source);
    const Instruction *const value =
        PUT(at, OpGroupNonUniformShuffle, call->type, scope, argument_of(call, 0), source);
    return put_select(at, is_active, value, splat_constant(module, call->type, 0));
}

/* Vulkan counts the bits of 32-bit integers alone. */
static Instruction *put_count_below(Translation *translation, Cursor *at, const Instruction *call) {
    const Instruction *const mask = argument_of(call, 0);
    expect(translation, has_lanes(mask->type, OpTypeInt, 1) && literal_at(mask->type, 0) >= 32);
    require_subgroups(at->module, CapabilityGroupNonUniformBallot);
    const Instruction *const below = load_built_in(translation, at, BuiltInSubgroupLtMask, 4);
    Instruction *const word = lane_type(below->type);
    const bool is_wide = literal_at(mask->type, 0) > 32;
    const Instruction *const words =
        is_wide ? PUT(at, OpBitcast, vector_type(at->module, word, 2), mask) : NULL;
    Instruction *counts[2];
    for (uint32_t index = 0; index <= is_wide; index++) {
        const Instruction *const bits = words ? put_extract(at, words, index) : mask;
        const Instruction *const both = PUT(at, OpBitwiseAnd, word, bits, put_extract(at, below, index));
        counts[index] = PUT(at, OpBitCount, call->type, both);
    }
    return is_wide ? PUT(at, OpIAdd, call->type, counts[0], counts[1]) : counts[0];
}

static Instruction *put_ballot(Translation *translation, Cursor *at, const Instruction *call) {
    const uint32_t number = literal_at(call, 1);
    const uint32_t count = number == COUNT_BITS_BELOW ? 1 : number == WRITE_INVOCATION ? 3 : 2;
    expect(translation, call->count == FIRST_EXTENDED_ARGUMENT + count && has_shape(call->type) &&
                            call->type->opcode != OpTypeMatrix);
    if (number == COUNT_BITS_BELOW)
        return put_count_below(translation, at, call);
    if (number != WRITE_INVOCATION)
        return put_swizzle(translation, at, call);
    expect(translation, argument_of(call, 1)->type == call->type);
    require_capability(at->module, CapabilitySubgroupBallotKHR);
    const Instruction *const lane = load_lane(translation, at);
    const Instruction *const is_chosen = PUT(at, OpIEqual, bool_type(at->module), lane, argument_of(call, 2));
    return put_select(at, is_chosen, argument_of(call, 1), argument_of(call, 0));
}

/* In a shader, the extension also enables the instructions for groups that kernels have. */
static void translate_group(Translation *translation, Instruction *instruction) {
    static const struct {
        uint16_t core, of_amd, replacement, capability;
    } rows[] = {
#define REDUCTION(name)                                                    \
    {OpGroup##name, OpGroup##name##NonUniformAMD, OpGroupNonUniform##name, \
     CapabilityGroupNonUniformArithmetic}
        REDUCTION(IAdd),
        REDUCTION(FAdd),
        REDUCTION(FMin),
        REDUCTION(UMin),
        REDUCTION(SMin),
        REDUCTION(FMax),
        REDUCTION(UMax),
        REDUCTION(SMax),
#undef REDUCTION
        {OpGroupAll, OpGroupAll, OpGroupNonUniformAll, CapabilityGroupNonUniformVote},
        {OpGroupAny, OpGroupAny, OpGroupNonUniformAny, CapabilityGroupNonUniformVote},
        {OpGroupBroadcast, OpGroupBroadcast, OpGroupNonUniformShuffle, CapabilityGroupNonUniformShuffle}};
    for (uint32_t index = 0; index < COUNT_OF(rows); index++) {
        if (instruction->opcode != rows[index].core && instruction->opcode != rows[index].of_amd)
            continue;
        uint32_t scope;
        if (instruction->opcode == rows[index].core &&
            (!translation->has_ballot_extension || !constant_index(value_at(instruction, 0), &scope) ||
             scope != ScopeSubgroup)) {
            translation->needs_groups = true;
            return;
        }
        instruction->opcode = rows[index].replacement;
        require_subgroups(translation->module, rows[index].capability);
    }
}

/* ---- Cube maps ---- */

enum { X, Y, Z, AXES };

typedef struct {
    const Instruction *lanes[AXES];
    const Instruction *is_negative[AXES];
    const Instruction *is_y_over_x;
    const Instruction *is_z_major;
    const Instruction *greatest;
} Direction;

static Instruction *float_constant(Module *module, Instruction *type, double value) {
    return splat_constant(module, type, float_to_bits(value, literal_at(lane_type(type), 0)));
}

static Direction analyze_direction(Cursor *at, const Instruction *vector) {
    Instruction *const type = lane_type(vector->type);
    Instruction *const truth = bool_type(at->module);
    const Instruction *const zero = float_constant(at->module, type, 0);
    const Instruction *sizes[AXES];
    Direction direction;
    for (uint32_t axis = X; axis < AXES; axis++) {
        direction.lanes[axis] = put_extract(at, vector, axis);
        direction.is_negative[axis] = PUT(at, OpFOrdLessThan, truth, direction.lanes[axis], zero);
        sizes[axis] = PUT_GLSL(at, GlslFAbs, type, direction.lanes[axis]);
    }
    const Instruction *const greater = PUT_GLSL(at, GlslFMax, type, sizes[X], sizes[Y]);
    direction.is_y_over_x = PUT(at, OpFOrdGreaterThanEqual, truth, sizes[Y], sizes[X]);
    direction.is_z_major = PUT(at, OpFOrdGreaterThanEqual, truth, sizes[Z], greater);
    direction.greatest = PUT_GLSL(at, GlslFMax, type, sizes[Z], greater);
    return direction;
}

static Instruction *put_for_major_axis(Cursor *at, const Direction *direction,
                                       const Instruction *const *values) {
    const Instruction *const minor = put_select(at, direction->is_y_over_x, values[Y], values[X]);
    return put_select(at, direction->is_z_major, values[Z], minor);
}

static Instruction *put_face_index(Cursor *at, const Direction *direction, Instruction *type) {
    const Instruction *faces[AXES];
    for (uint32_t axis = X; axis < AXES; axis++) {
        const Instruction *const positive = float_constant(at->module, type, 2 * axis);
        faces[axis] = put_select(at, direction->is_negative[axis],
                                 float_constant(at->module, type, 2 * axis + 1), positive);
    }
    return put_for_major_axis(at, direction, faces);
}

/* By Vulkan's table for the selection of a cube map's face. */
static Instruction *put_face_coordinates(Cursor *at, const Direction *direction, Instruction *type) {
    const Instruction *const *const lanes = direction->lanes;
    const Instruction *negated[AXES];
    for (uint32_t axis = X; axis < AXES; axis++)
        negated[axis] = PUT(at, OpFNegate, lane_type(type), lanes[axis]);
    const Instruction *across[AXES] = {[Y] = lanes[X]};
    const Instruction *down[AXES] = {[X] = negated[Y], [Z] = negated[Y]};
    across[X] = put_select(at, direction->is_negative[X], lanes[Z], negated[Z]);
    across[Z] = put_select(at, direction->is_negative[Z], negated[X], lanes[X]);
    down[Y] = put_select(at, direction->is_negative[Y], negated[Z], lanes[Z]);
    const Instruction *const s = put_for_major_axis(at, direction, across);
    const Instruction *const t = put_for_major_axis(at, direction, down);
    const Instruction *const place = PUT(at, OpCompositeConstruct, type, s, t);
    const Instruction *const side = PUT(at, OpFAdd, s->type, direction->greatest, direction->greatest);
    const Instruction *const scaled =
        PUT(at, OpFDiv, type, place, PUT(at, OpCompositeConstruct, type, side, side));
    return PUT(at, OpFAdd, type, scaled, float_constant(at->module, type, 0.5));
}

static Instruction *put_gcn(const Translation *translation, Cursor *at, const Instruction *call) {
    const uint32_t number = literal_at(call, 1);
    if (number == TIME) {
        require_extension(at->module, "SPV_KHR_shader_clock");
        require_capability(at->module, CapabilityShaderClockKHR);
        return PUT(at, OpReadClockKHR, call->type, unsigned_constant(at->module, ScopeSubgroup));
    }
    const bool is_index = number == CUBE_FACE_INDEX;
    expect(translation, call->count > FIRST_EXTENDED_ARGUMENT &&
                            has_lanes(argument_of(call, 0)->type, OpTypeFloat, AXES) &&
                            has_lanes(call->type, OpTypeFloat, is_index ? 1 : 2));
    const Direction direction = analyze_direction(at, argument_of(call, 0));
    return is_index ? put_face_index(at, &direction, call->type)
                    : put_face_coordinates(at, &direction, call->type);
}

/* ---- The rest ---- */

static Instruction *put_trinary(const Translation *translation, Cursor *at, const Instruction *call) {
    const uint32_t number = literal_at(call, 1);
    expect(translation, call->count == FIRST_EXTENDED_ARGUMENT + 3 && number >= MIN3 && number < TRINARY_END);
    const uint32_t variant = (number - MIN3) % 3;
    const uint32_t choice = (number < MAX3 ? GlslFMin : GlslFMax) + variant;
    const Instruction *const second = argument_of(call, 1);
    const Instruction *const third = argument_of(call, 2);
    const Instruction *const of_two = PUT_GLSL(at, choice, call->type, second, third);
    if (number < MID3)
        return PUT_GLSL(at, choice, call->type, argument_of(call, 0), of_two);
    const Instruction *const least = PUT_GLSL(at, GlslFMin + variant, call->type, second, third);
    return PUT_GLSL(at, GlslFClamp + variant, call->type, argument_of(call, 0), least, of_two);
}

static bool is_replaced_set(const Instruction *instruction) {
    return instruction->set == SET_AMD_SHADER_BALLOT || instruction->set == SET_AMD_GCN_SHADER ||
           instruction->set == SET_AMD_TRINARY_MINMAX;
}

static void translate(void *state, Cursor *at, Instruction *instruction) {
    Translation *const translation = state;
    if (!is_replaced_set(instruction)) {
        translate_group(translation, instruction);
        return;
    }
    Instruction *const result =
        instruction->set == SET_AMD_SHADER_BALLOT ? put_ballot(translation, at, instruction)
        : instruction->set == SET_AMD_GCN_SHADER  ? put_gcn(translation, at, instruction)
                                                  : put_trinary(translation, at, instruction);
    result->flags |= instruction->flags & FLAGS_DECORATIONS;
    result->annotations = instruction->annotations;
    replace(instruction, result);
}

void replace_amd_extensions(Editor *editor) {
    static const char *const names[] = {"SPV_AMD_shader_ballot", "SPV_AMD_gcn_shader",
                                        "SPV_AMD_shader_trinary_minmax"};
    Module *const module = open_module(editor);
    Translation translation = {editor, module, .needs_groups = module->features.kernel};
    translation.has_ballot_extension = find_extension(module, names[0]);
    index_types(module);
    rewrite_module(module, translate, &translation);
    for (uint32_t index = 0; index < COUNT_OF(names); index++)
        for (Instruction *extension; (extension = find_extension(module, names[index]));)
            replace(extension, NULL);
    FOR_EACH_DECLARED (import, module, OpExtInstImport)
        if (is_replaced_set(import))
            import->flags &= ~FLAG_KEEP;
    /* Vulkan has this capability only with the extension. */
    FOR_EACH_DECLARED (capability, module, OpCapability)
        if (literal_at(capability, 0) == CapabilityGroups && translation.has_ballot_extension &&
            !translation.needs_groups)
            replace(capability, NULL);
    resolve_module(module);
    close_module(editor, module);
    if (translation.has_added_built_in)
        spread_volatile_semantics(editor);
}
