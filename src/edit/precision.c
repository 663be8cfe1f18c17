/* Lowers the precision of floats: by a hint to the driver, or by computing in halves what has that hint.
 *
 *     relaxed z = x * y; store z   =>   z = half(x) * half(y); store float(z)
 *
 * A value that is to be a half has FLAG_MARKED. Its `link` is the same value in the other width, once that is
 * needed. That stands just after it, and so wherever a user may be. */
#include "edit/cursor.h"
#include "edit/edits.h"
#include "ir/type.h"

static bool has_floats(const Instruction *type, uint32_t width) {
    while (type && (type->opcode == OpTypeMatrix || type->opcode == OpTypeVector))
        type = value_at(type, 0);
    return type && type->opcode == OpTypeFloat && type->count == 1 && literal_at(type, 0) == width;
}

/* The others of GLSL.std.450 that give floats take a pointer, or unpack an integer. */
static bool is_glsl_arithmetic(const Instruction *call) {
    if (call->opcode != OpExtInst || call->set != SET_GLSL)
        return false;
    const Instruction *const first = value_at(call, FIRST_EXTENDED_ARGUMENT);
    return has_floats(first->type, 32) && !is_pointer(value_at(call, call->count - 1U)->type);
}

static bool only_moves(const Instruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    return opcode == OpPhi || (is_kind(opcode, KIND_COMPOSITE | KIND_MOVE) && opcode != OpBitcast &&
                               opcode != OpSelect && opcode != OpCompositeConstructReplicateEXT);
}

/* Whether it means the same for floats of any width. */
static bool takes_any_width(const Instruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    return only_moves(instruction) || is_glsl_arithmetic(instruction) || opcode == OpSelect ||
           opcode == OpConvertSToF || opcode == OpConvertUToF || is_kind(opcode, KIND_PRODUCT) ||
           (is_kind(opcode, KIND_ARITHMETIC) && has_trait(opcode, BY_LANE));
}

static void relax(void *state, Function *function, Instruction *instruction) {
    (void)state;
    const uint32_t opcode = instruction->opcode;
    if (!function)
        return;
    if (is_kind(opcode, KIND_FLOAT_ORDER)
            ? has_floats(value_at(instruction, 0)->type, 32)
            : has_floats(instruction->type, 32) && (takes_any_width(instruction) || opcode == OpFConvert ||
                                                    is_kind(opcode, KIND_ACCESS | KIND_SAMPLE | KIND_TEXEL)))
        instruction->flags |= FLAG_RELAXED_PRECISION;
}

void relax_floats(Editor *editor) {
    Module *const module = open_module(editor);
    if (!module->features.structured) {
        leave_undone(editor, "only shaders have RelaxedPrecision");
        return;
    }
    visit_module(module, relax, NULL);
    close_module(editor, module);
}

/* ---- Choosing the halves ---- */

/* A value's `number` says what is known of its users, and of a phi's arguments. */
enum { HAS_HALF_USER = 1, HAS_FULL_USER = 2, HAS_RELAXED_SOURCE = 4, HAS_FULL_SOURCE = 8 };

typedef struct {
    Module *module;
    Instructions code; /* of all functions, in order */
} Halving;

static bool may_be_half(const Instruction *instruction) {
    if (!has_floats(instruction->type, 32) || !has_shape(instruction->type) || !takes_any_width(instruction))
        return false;
    FOR_EACH_VALUE_OPERAND (index, instruction)
        if (value_at(instruction, index)->type && !has_shape(value_at(instruction, index)->type))
            return false;
    return true;
}

static bool is_half(const Instruction *value) {
    return value->flags & FLAG_MARKED;
}

static void note_source(Instruction *user, const Instruction *source) {
    if (has_floats(source->type, 32))
        user->number |= is_half(source) || (source->flags & FLAG_RELAXED_PRECISION) ? HAS_RELAXED_SOURCE
                                                                                    : HAS_FULL_SOURCE;
}

static void list_code(void *state, Function *function, Instruction *instruction) {
    Halving *const halving = state;
    instruction->number = 0;
    instruction->link = NULL;
    if (function)
        PUSH(halving->module->context, halving->code, instruction);
}

/* Front ends leave swizzles and the like without the hint, so what only moves relaxed values is relaxed. A
 * loop's phi is met before its back edge, and so is not. */
static void choose_by_sources(Instruction *instruction) {
    if (instruction->opcode == IrExit) {
        uint32_t place = FIRST_ARGUMENT;
        FOR_EACH_PHI (phi, exit_label(instruction)) {
            note_source(phi, value_at(instruction, place++));
            phi->number |= is_region(exit_label(instruction)) ? 0 : HAS_FULL_SOURCE;
        }
    }
    if (!may_be_half(instruction))
        return;
    FOR_EACH_VALUE_OPERAND (index, instruction)
        note_source(instruction, value_at(instruction, index));
    if ((instruction->flags & FLAG_RELAXED_PRECISION) ||
        (only_moves(instruction) && instruction->number == HAS_RELAXED_SOURCE))
        instruction->flags |= FLAG_MARKED;
}

/* So is what only moves values to halves. */
static void choose_by_users(Instruction *instruction) {
    if (may_be_half(instruction) && only_moves(instruction) &&
        (instruction->number & (HAS_HALF_USER | HAS_FULL_USER)) == HAS_HALF_USER)
        instruction->flags |= FLAG_MARKED;
    FOR_EACH_VALUE_OPERAND (index, instruction)
        if (instruction->effect != EFFECT_DEBUG)
            value_at(instruction, index)->number |= is_half(instruction) ? HAS_HALF_USER : HAS_FULL_USER;
}

/* ---- Converting ---- */

static Instruction *half_constant(Module *module, const Instruction *constant) {
    Instruction *const type = resized_type(module, constant->type, 16);
    Datum datum;
    if (!constant_datum(constant, &datum))
        return undefined_value(module, type);
    for (uint32_t lane = 0; lane < (uint32_t)datum.shape.rows * datum.shape.columns; lane++)
        datum.lanes[lane] = float_to_bits(float_from_bits(datum.lanes[lane], 32), 16);
    return datum_constant(module, type, datum.lanes);
}

static Instruction *in_width(Module *module, const Function *function, Instruction *value, bool wants_half) {
    if (wants_half ? !has_floats(value->type, 32) : !is_half(value))
        return value;
    if (is_constant(value) || value->opcode == OpUndef)
        return half_constant(module, value);
    /* A spec constant is converted once in each function. */
    const bool is_outside = is_global(value) || value->opcode == OpFunctionParameter;
    const uint32_t owner = literal_at(function->definition, FUNCTION_INDEX);
    if (value->link && (!is_outside || value->number == owner))
        return value->link;
    Cursor at =
        is_outside ? (Cursor){.module = module, .place = function->body} : cursor_after(module, value);
    at.flags = value->flags & FLAG_NON_UNIFORM;
    value->number = owner;
    return value->link = put_resized(&at, value, wants_half ? 16 : 32);
}

static void convert_operands(Module *module, const Function *function, Instruction *user) {
    if (user->opcode == IrExit) {
        uint32_t place = FIRST_ARGUMENT;
        FOR_EACH_PHI (phi, exit_label(user)) {
            set_value(user, place, in_width(module, function, value_at(user, place), is_half(phi)));
            place++;
        }
        return;
    }
    /* Halves compare as their floats do. */
    if (user->effect == EFFECT_DEBUG ||
        (is_kind(user->opcode, KIND_FLOAT_ORDER) && is_half(value_at(user, 0)) && is_half(value_at(user, 1))))
        return;
    FOR_EACH_VALUE_OPERAND (index, user)
        set_value(user, index, in_width(module, function, value_at(user, index), is_half(user)));
}

static void drop_hint(void *state, Function *function, Instruction *instruction) {
    (void)state;
    (void)function;
    instruction->flags &= ~(FLAG_RELAXED_PRECISION | FLAG_MARKED);
}

static void allow_halves(Module *module) {
    require_capability(module, CapabilityFloat16);
    module->features.float16 = true;
    for (uint32_t index = 0; index < module->globals.count; index++)
        if (is_type_opcode(module->globals.items[index]->opcode))
            module->globals.items[index]->flags |= (uint16_t)type_flags(module, module->globals.items[index]);
    index_types(module);
}

void convert_relaxed_to_half(Editor *editor) {
    Module *const module = open_module(editor);
    Halving halving = {.module = module};
    visit_module(module, list_code, &halving);
    const Instructions code = halving.code;
    for (uint32_t index = 0; index < code.count; index++)
        choose_by_sources(code.items[index]);
    bool needs_halves = false;
    for (uint32_t index = code.count; index--;) {
        choose_by_users(code.items[index]);
        /* As in spirv-opt, any conversion between floats brings the capability. */
        needs_halves |= is_half(code.items[index]) ||
                        (code.items[index]->opcode == OpFConvert && module->features.structured);
    }
    if (needs_halves)
        allow_halves(module);
    for (uint32_t index = 0; index < code.count; index++)
        if (is_half(code.items[index]))
            code.items[index]->type = resized_type(module, code.items[index]->type, 16);
    const Function *function = NULL;
    for (uint32_t index = 0; index < code.count; index++) {
        if (code.items[index]->opcode == OpFunction)
            function = function_of(module, code.items[index]);
        else if (function)
            convert_operands(module, function, code.items[index]);
    }
    visit_module(module, drop_hint, NULL);
    close_module(editor, module);
}
