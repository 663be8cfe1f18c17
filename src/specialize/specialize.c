/* Specialization: freezes spec constants, and folds the constants that are derived from them.
 *
 *     a = spec 1, id 7                      a = 4
 *     b = spec-op a * 2      7=4  =>        b = 8
 *     t = array of float, b                 t = array of float, 8
 *
 * The globals are listed afresh in one sweep, so that equal constants become one instruction again, defined
 * ahead of all its uses. So do types that turn out equal and may not be declared twice. */
#include "specialize/specialize.h"

#include "edit/visit.h"
#include "ir/constant.h"
#include "ir/type.h"
#include "ir/verify.h"

enum { MOST_OPERATION_OPERANDS = 3 };

typedef struct {
    Module *module;
    const SpecValue *values;
    uint32_t count;
    bool freeze_rest;
    bool has_resized_type;
    bool has_replaced;
} Specializer;

static void set_bits(Module *module, Instruction *constant, uint64_t bits) {
    if (constant->opcode != OpSpecConstant) {
        constant->opcode = bits ? OpSpecConstantTrue : OpSpecConstantFalse;
        return;
    }
    if (constant->count > 2)
        fail(module->context, SPRY_UNSUPPORTED, "module: a spec constant is wider than 64 bits");
    bits = widen_literal(constant->type, bits);
    for (uint32_t index = 0; index < constant->count; index++)
        constant->operands[index] = literal_operand((uint32_t)(bits >> 32 * index));
}

static void freeze(const Specializer *specializer, Instruction *constant) {
    const uint32_t *const id = find_decoration(constant, DecorationSpecId);
    uint32_t place = id ? specializer->count : 0;
    while (place && specializer->values[place - 1].id != *id)
        place--;
    if (place)
        set_bits(specializer->module, constant, specializer->values[place - 1].bits);
    else if (!specializer->freeze_rest)
        return;
    constant->opcode = constant->opcode == OpSpecConstant       ? OpConstant
                       : constant->opcode == OpSpecConstantTrue ? OpConstantTrue
                                                                : OpConstantFalse;
    constant->flags = (constant->flags & ~FLAG_RELAXED_PRECISION) | FLAG_CONSTANT;
    remove_decoration(specializer->module, constant, DecorationSpecId);
}

static bool is_settled(const Instruction *value) {
    return is_constant(value) || value->opcode == OpUndef || value->opcode == OpConstantComposite ||
           value->opcode == OpConstantCompositeReplicateEXT;
}

static void fold_composite_constant(Instruction *composite) {
    bool is_known = true;
    for (uint32_t index = 0; index < composite->count; index++) {
        if (!is_settled(value_at(composite, index)))
            return;
        is_known &= is_constant(value_at(composite, index));
    }
    if (composite->opcode == OpSpecConstantCompositeReplicateEXT) {
        composite->opcode = OpConstantCompositeReplicateEXT;
        return;
    }
    composite->opcode = OpConstantComposite;
    composite->flags |= is_known ? FLAG_CONSTANT : 0;
}

/* ---- OpSpecConstantOp, whose first operand is the opcode. What cannot be folded gives NULL. ---- */

static Instruction *member_of(Module *module, const Instruction *composite, uint32_t index) {
    if (!member_type(composite->type, index))
        return NULL;
    const bool is_replicated = composite->opcode == OpConstantCompositeReplicateEXT ||
                               composite->opcode == OpSpecConstantCompositeReplicateEXT;
    return is_replicated ? value_at(composite, 0) : constant_member(module, composite, index);
}

static Instruction *fold_extract(Module *module, const Instruction *operation) {
    Instruction *value = value_at(operation, 1);
    for (uint32_t index = 2; value && index < operation->count; index++)
        value = member_of(module, value, literal_at(operation, index));
    return value;
}

/* `composite` with the operation's object put at the path that starts at operand `first`. */
static Instruction *fold_insert(Module *module, const Instruction *operation, const Instruction *composite,
                                uint32_t first) {
    const uint32_t count = member_count(composite->type);
    if (first == operation->count)
        return value_at(operation, 1)->type == composite->type ? value_at(operation, 1) : NULL;
    if (literal_at(operation, first) >= count || count > MOST_OPERANDS)
        return NULL;
    Operand *const members = NEW_ARRAY(module->context, Operand, count);
    for (uint32_t index = 0; index < count; index++) {
        const Instruction *member = member_of(module, composite, index);
        if (member && index == literal_at(operation, first))
            member = fold_insert(module, operation, member, first + 1);
        if (member && member->opcode == OpUndef)
            member = intern_global(
                module,
                &(Instruction){.opcode = OpConstantNull, .flags = FLAG_CONSTANT, .type = member->type});
        if (!member || !is_constant(member))
            return NULL;
        members[index] = value_operand(member);
    }
    return composite_constant(module, composite->type, members, count);
}

/* An undefined lane may as well be 0. */
static Instruction *fold_shuffle(Module *module, const Instruction *operation) {
    Shape shape;
    if (!shape_of(operation->type, &shape) || shape.columns != 1 || operation->count != shape.rows + 3)
        return NULL;
    const uint32_t left_count = lane_count(value_at(operation, 1)->type);
    uint64_t lanes[MOST_LANES] = {0};
    for (uint32_t index = 0; index < shape.rows; index++) {
        const uint32_t lane = literal_at(operation, index + 3);
        if (lane == UINT32_MAX)
            continue;
        const Instruction *const member = lane < left_count
                                              ? member_of(module, value_at(operation, 1), lane)
                                              : member_of(module, value_at(operation, 2), lane - left_count);
        if (!member || !is_settled(member) || member->type != lane_type(operation->type))
            return NULL;
        lanes[index] = constant_bits(member);
    }
    return datum_constant(module, operation->type, lanes);
}

static bool may_be_undefined(uint32_t opcode) {
    return is_kind(opcode, KIND_DIVISION | KIND_SHIFT);
}

/* A division by zero or an overlong shift is undefined in its own lane alone, and gives 0 there. */
static void evaluate_by_lanes(uint32_t opcode, const Datum *operands, Datum *result) {
    for (uint32_t lane = 0; lane < result->shape.rows; lane++) {
        Datum pair[2] = {{operands[0].shape, {operands[0].lanes[lane]}},
                         {operands[1].shape, {operands[1].lanes[lane]}}};
        Datum single = {.shape = result->shape};
        pair[0].shape.rows = pair[1].shape.rows = single.shape.rows = 1;
        result->lanes[lane] = evaluate_core(opcode, pair, 2, EVALUATE_EXACT, &single) ? single.lanes[0] : 0;
    }
}

static Instruction *fold_arithmetic(Module *module, const Instruction *operation) {
    const uint32_t opcode = literal_at(operation, 0);
    const uint32_t count = operation->count - 1U;
    Datum operands[MOST_OPERATION_OPERANDS] = {0};
    Datum result = {0};
    if (count > MOST_OPERATION_OPERANDS || !shape_of(operation->type, &result.shape))
        return NULL;
    for (uint32_t index = 0; index < count; index++)
        if (!is_value(operation->operands[index + 1]) ||
            !constant_datum(value_at(operation, index + 1), &operands[index]))
            return NULL;
    const Exactness exactness = module->features.custom_floats ? EVALUATE_NO_FLOATS : EVALUATE_EXACT;
    if (may_be_undefined(opcode) && count == 2)
        evaluate_by_lanes(opcode, operands, &result);
    else if (!evaluate_core(opcode, operands, count, exactness, &result))
        return NULL;
    return datum_constant(module, operation->type, result.lanes);
}

static Instruction *fold_operation(Module *module, const Instruction *operation) {
    const uint32_t opcode = literal_at(operation, 0);
    if (!value_at(operation, 1)->type)
        return NULL;
    uint64_t condition;
    if (opcode == OpSelect && operation->count == 4 && splat_bits(value_at(operation, 1), &condition))
        return value_at(operation, condition ? 2 : 3);
    switch (opcode) {
    case OpCompositeExtract: return fold_extract(module, operation);
    case OpCompositeInsert:
        return operation->count > 3 ? fold_insert(module, operation, value_at(operation, 2), 3) : NULL;
    case OpVectorShuffle: return fold_shuffle(module, operation);
    default: return fold_arithmetic(module, operation);
    }
}

static void replace_operation(Module *module, Instruction *operation) {
    Instruction *const value = fold_operation(module, operation);
    if (!value || value->type != operation->type || value->opcode == OpUndef)
        return;
    if (!(operation->flags & FLAG_DECORATED)) {
        replace(operation, value);
    } else if (is_constant(value)) {
        operation->opcode = value->opcode;
        operation->count = value->count;
        operation->operands = value->operands;
        operation->flags |= FLAG_CONSTANT;
    }
}

/* ---- The sweep ---- */

static void reject(const Module *module, const Instruction *instruction, const char *cause) {
    if (cause)
        fail(module->context, SPRY_INVALID_OPTION, "module: with these spec constants, %s: %s",
             grammar_opcode_name(instruction->opcode), cause);
}

static bool is_declared_once(const Instruction *global) {
    switch (global->opcode) {
    case OpUndef:
    case OpTypeBool:
    case OpTypeInt:
    case OpTypeVector:
    case OpTypeFunction:
    case OpTypeVectorIdEXT:
    case OpTypeCooperativeMatrixKHR:
    case OpTypeCooperativeMatrixNV:
    case OpTypeTensorLayoutNV:
    case OpTypeTensorViewNV:
    case OpTypeTensorARM: return true;
    default: return is_constant(global);
    }
}

/* FLAG_MARKED is on the constants that were symbolic before this sweep. */
static void note_resizing(Specializer *specializer, const Instruction *type) {
    FOR_EACH_VALUE_OPERAND (index, type)
        specializer->has_resized_type |= value_at(type, index)->flags & FLAG_MARKED;
    uint32_t length;
    if (type->opcode != OpTypeArray || !(value_at(type, 1)->flags & FLAG_MARKED))
        return;
    const Instruction *const value = resolve(value_at(type, 1));
    const bool is_negative = !constant_index(value, &length) && literal_at(value->type, 1);
    if (is_constant(value) && (is_negative || !constant_bits(value)))
        reject(specializer->module, type, "its length is not positive");
}

/* Fails if this sweep made one of a workgroup's sizes 0. They are the operands of `owner`. The back ends,
 * which freeze all, may be given a size instead. */
static void check_workgroup(const Specializer *specializer, const Instruction *owner) {
    if (specializer->freeze_rest)
        return;
    FOR_EACH_VALUE_OPERAND (index, owner) {
        const Instruction *const size = resolve(value_at(owner, index));
        if ((value_at(owner, index)->flags & FLAG_MARKED) && is_constant(size) && !constant_bits(size))
            reject(specializer->module, owner, "a workgroup's size is 0");
    }
}

static bool is_workgroup_size(const Instruction *global) {
    const uint32_t *const built_in = find_decoration(global, DecorationBuiltIn);
    return built_in && *built_in == BuiltInWorkgroupSize;
}

static void settle(Specializer *specializer, Instruction *global) {
    Module *const module = specializer->module;
    const bool was_symbolic = is_kind(global->opcode, KINDS_SPEC_CONSTANT);
    if (global->type)
        global->type = resolve(global->type);
    else
        note_resizing(specializer, global);
    if (global->opcode == OpSpecConstantComposite && is_workgroup_size(global))
        check_workgroup(specializer, global);
    resolve_operands(global);
    switch (global->opcode) {
    case OpSpecConstantTrue:
    case OpSpecConstantFalse:
    case OpSpecConstant: freeze(specializer, global); break;
    case OpConstantComposite:
    case OpSpecConstantComposite:
    case OpSpecConstantCompositeReplicateEXT:
        if (specializer->has_resized_type)
            reject(module, global, check_global(module, global));
        fold_composite_constant(global);
        break;
    case OpSpecConstantOp: replace_operation(module, global); break;
    default: break;
    }
    if (global->opcode != IrReplaced && is_declared_once(global)) {
        Instruction *const entered = value_table_enter(module->context, &module->unique, global, 0);
        if (entered != global)
            replace(global, entered);
    }
    specializer->has_replaced |= global->opcode == IrReplaced;
    if (global->opcode == IrReplaced)
        global->link->flags |= global->flags & FLAG_KEEP;
    else
        PUSH(module->context, module->globals, global);
    global->flags |= was_symbolic ? FLAG_MARKED : 0;
}

/* The reader could not hold these against sizes that were not known yet. */
static void check_sizes(void *module, Function *function, Instruction *instruction) {
    if (function && instruction->effect != EFFECT_CONTROL)
        reject(module, instruction, check_types(module, function, instruction));
}

void specialize_module(Module *module, const SpecValue *values, uint32_t count, bool freeze_rest) {
    Specializer specializer = {module, values, count, freeze_rest, false, false};
    const Instructions globals = module->globals;
    module->globals = (Instructions){0};
    RESERVE(module->context, module->globals, globals.count + 16);
    value_table_truncate(&module->unique, 0);
    value_table_reserve(module->context, &module->unique, globals.count);
    for (uint32_t index = 0; index < globals.count; index++)
        settle(&specializer, globals.items[index]);
    for (uint32_t index = 0; index < module->preamble.count; index++) {
        const Instruction *const mode = module->preamble.items[index];
        if (mode->opcode == OpExecutionModeId && literal_at(mode, 1) == ExecutionModeLocalSizeId)
            check_workgroup(&specializer, mode);
    }
    for (uint32_t index = 0; index < globals.count; index++)
        globals.items[index]->flags &= ~FLAG_MARKED;
    if (specializer.has_replaced)
        resolve_module(module);
    if (specializer.has_resized_type)
        visit_module(module, check_sizes, module);
}
