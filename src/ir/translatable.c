/* Three things that the next tool cannot take.
 *
 *     if (4 < n) use a[4]   =>   variable v = 4; if (4 < n) use a[*v]
 *
 * Inlining and unrolling may leave an index out of range in code that never runs. As a constant it is an
 * error in GLSL, HLSL and WGSL, and if it is negative in SPIR-V too. So it is read from a variable, which any
 * driver sees through. So is an undefined buffer reference, which SPIRV-Cross declares ahead of its type.
 *
 * HLSL can build a struct or an array only where it declares one, and SPIRV-Cross declares a value early if
 * it is made in a continue construct or used outside its own scope. */
#include "ir/translatable.h"

#include "ir/descriptor.h"
#include "ir/tree.h"

enum { MOST_SPEC_STEPS = 64, MOST_SPEC_ARGUMENTS = 3 };

/* A construct's `link` is its block. The blocks that are open have FLAG_MARKED. */
typedef struct {
    Module *module;
    Function *function;
    ValueTable variables; /* each links to its one load */
    Instruction loads;    /* heads their list */
    Instruction *last_load;
} Rewriter;

/* ---- Indices ---- */

/* The value that a scalar has if nothing is specialized. */
static bool find_default(const Instruction *value, Datum *datum, uint32_t *budget) {
    if (is_constant(value))
        return constant_datum(value, datum);
    if (!*budget || !shape_of(value->type, &datum->shape) || datum->shape.rows > 1)
        return false;
    --*budget;
    if (is_kind(value->opcode, KIND_SPEC_SCALAR)) {
        datum->lanes[0] = value->count ? literal_at(value, 0) : value->opcode == OpSpecConstantTrue;
        return true;
    }
    if (value->opcode != OpSpecConstantOp || value->count < 2 || value->count > 1 + MOST_SPEC_ARGUMENTS)
        return false;
    const uint32_t opcode = literal_at(value, 0);
    if (opcode == OpCompositeExtract) {
        const Instruction *const whole = value_at(value, 1);
        return whole->opcode == OpSpecConstantComposite && value->count == 3 &&
               literal_at(value, 2) < whole->count &&
               find_default(value_at(whole, literal_at(value, 2)), datum, budget);
    }
    Datum arguments[MOST_SPEC_ARGUMENTS];
    for (uint32_t index = 1; index < value->count; index++)
        if (!is_value(value->operands[index]) ||
            !find_default(value_at(value, index), &arguments[index - 1], budget))
            return false;
    return evaluate_core(opcode, arguments, value->count - 1U, EVALUATE_NO_FLOATS, datum);
}

/* A length that is a spec constant counts as its default, except among descriptors, where an index that is
 * not constant needs a capability. */
static NEVER_INLINE bool is_past_default(const Instruction *chain, uint32_t position,
                                         const Instruction *array, uint32_t index) {
    Datum length;
    return position > descriptor_dimensions(value_at(chain, 0)) &&
           find_default(value_at(array, 1), &length, &(uint32_t){MOST_SPEC_STEPS}) &&
           index >= length.lanes[0];
}

uint32_t find_stray_index(const Instruction *chain) {
    const Instruction *const base = value_at(chain, 0)->type;
    const Instruction *type = base->opcode == OpTypePointer ? pointee(base) : NULL;
    for (uint32_t position = 1; type && position < chain->count; position++) {
        const Instruction *const step = value_at(chain, position);
        uint32_t index = 0;
        if (is_constant(step) && !constant_index(step, &index))
            return position;
        if (index && type->opcode != OpTypeStruct) {
            const uint32_t count = member_count(type);
            if (count ? index >= count
                      : type->opcode == OpTypeArray && is_past_default(chain, position, type, index))
                return position;
        }
        type = member_type(type, type->opcode == OpTypeStruct ? index : 0);
    }
    return 0;
}

/* ---- Rewriting ---- */

static const uint32_t aliased_words[] = {DecorationAliasedPointer};
static const Annotation aliased_pointer = {NULL, aliased_words, COUNT_OF(aliased_words), OpDecorate};

/* A load, at the function's start, of a variable that holds a constant or is undefined. */
static Instruction *through_variable(Rewriter *rewriter, const Instruction *value) {
    Module *const module = rewriter->module;
    if (!rewriter->loads.next)
        index_types(module);
    Instruction *const variable =
        new_instruction(module, OpVariable, pointer_type(module, StorageClassFunction, value->type), 1);
    variable->operands[0] = literal_operand(StorageClassFunction);
    variable->effect = EFFECT_OPAQUE;
    if (is_constant(value)) {
        append_operand(module, variable, value_operand(value));
    } else {
        variable->annotations = &aliased_pointer;
        variable->flags = FLAG_DECORATED;
    }
    const Instruction *const known = value_table_enter(module->context, &rewriter->variables, variable, 0);
    if (known != variable)
        return known->link;
    PUSH(module->context, rewriter->function->variables, variable);
    Instruction *const load = new_instruction(module, OpLoad, value->type, 1);
    set_value(load, 0, variable);
    load->effect = EFFECT_READS;
    return variable->link = rewriter->last_load = insert_after(rewriter->last_load, load);
}

static bool is_aggregate_construct(const Instruction *value) {
    return value->opcode == OpCompositeConstruct && is_aggregate(value->type) && is_plain(value->type);
}

static void rewrite_operands(Rewriter *rewriter, Instruction *user) {
    for (uint32_t position; is_access_chain(user) && (position = find_stray_index(user));)
        set_value(user, position, through_variable(rewriter, value_at(user, position)));
    FOR_EACH_VALUE_OPERAND (index, user) {
        Instruction *const operand = value_at(user, index);
        if (operand->opcode == OpUndef && is_buffer_reference(operand->type))
            set_value(user, index, through_variable(rewriter, operand));
        else if (is_aggregate_construct(operand) &&
                 (user->opcode == IrExit || !(operand->link->flags & FLAG_MARKED)))
            operand->flags |= FLAG_MARKED;
    }
}

static void rewrite_block(Rewriter *rewriter, Instruction *block, bool in_continuing) {
    block->flags |= FLAG_MARKED;
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (is_region(instruction)) {
            FOR_EACH_BLOCK (index, instruction)
                rewrite_block(rewriter, block_at(instruction, index),
                              in_continuing || (instruction->opcode == IrLoop && index == LOOP_CONTINUING));
        } else if (instruction->effect != EFFECT_DEBUG) {
            rewrite_operands(rewriter, instruction);
        }
        if (is_aggregate_construct(instruction)) {
            instruction->link = block;
            instruction->flags |= in_continuing ? FLAG_MARKED : 0;
        }
    }
    block->flags &= ~FLAG_MARKED;
}

void make_translatable(Module *module, Function *function) {
    Rewriter rewriter = {.module = module, .function = function};
    rewriter.last_load = &rewriter.loads;
    rewrite_block(&rewriter, function->body, false);
    rewriter.last_load->next = function->body->next;
    function->body->next = rewriter.loads.next;
}
