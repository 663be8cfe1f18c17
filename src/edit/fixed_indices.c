/* Repeats each use of an element once for each value of its index. The last element is the default case.
 *
 *     x = sample (load &t[i])   =>   switch (i) { 0: sample (load &t[0]); default: sample (load &t[1]) } x =
 * phi
 *
 * A step is an instruction that leads from an array to the use, and has no effect: it gives a pointer, an
 * image or a sampler. A step that depends on such an index has FLAG_MARKED, and its `link` is the access
 * chain with that index. Steps are copied into the cases, and the marked ones then go. */
#include "edit/fixed_indices.h"

#include "edit/cursor.h"
#include "ir/decorations.h"
#include "ir/effect.h"
#include "ir/type.h"

enum { MOST_STEPS = 64, MOST_COPIES = 1 << 21, MOST_CASES = 16383 };

typedef struct {
    Editor *editor;
    Module *module;
    IndexTest *must_be_constant;
    uint32_t copies;
    Instructions steps; /* the marked ones that stand in functions */
} Fixing;

typedef struct {
    Instruction *index; /* NULL if there is none */
    uint32_t position;
    uint32_t count;
} Choice;

static bool is_step(const Instruction *value) {
    switch (value->opcode) {
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpImageTexelPointer:
    case OpSampledImage:
    case OpImage: return true;
    case OpLoad:
        return !is_plain(value->type) &&
               storage_class(value_at(value, 0)->type) == StorageClassUniformConstant;
    case OpCopyObject:
    case OpCompositeExtract:
        return !is_plain(value->type) && !has_shape(value->type) &&
               (is_pointer(value->type) || is_kind(value->type->opcode, KIND_HANDLE_TYPE));
    default: return false;
    }
}

/* The first index of a chain, from `first` on, that has yet to become a constant. */
static Choice find_choice(const Fixing *fixing, const Instruction *chain, uint32_t first) {
    if (!is_access_chain(chain))
        return (Choice){0};
    const Instruction *type = pointee(value_at(chain, 0)->type);
    for (uint32_t position = 1; position < chain->count; position++) {
        Instruction *const index = value_at(chain, position);
        if (position >= first && !is_constant(index) && member_count(type) &&
            fixing->must_be_constant(chain, position))
            return (Choice){index, position, member_count(type)};
        type = indexed_member(type, index);
    }
    return (Choice){0};
}

/* The chain with an open choice on which an instruction depends, or NULL. */
static Instruction *find_open_chain(const Fixing *fixing, Instruction *instruction) {
    FOR_EACH_VALUE_OPERAND (index, instruction)
        if (value_at(instruction, index)->flags & FLAG_MARKED)
            return value_at(instruction, index)->link;
    return find_choice(fixing, instruction, 1).index ? instruction : NULL;
}

static void mark_if_open(const Fixing *fixing, Instruction *step) {
    step->link = find_open_chain(fixing, step);
    step->flags |= step->link ? FLAG_MARKED : 0;
}

static Instruction *counted_copy(Fixing *fixing, const Instruction *original, uint32_t depth) {
    if (++fixing->copies > MOST_COPIES || depth > MOST_STEPS)
        refuse_edit(fixing->editor, "the switches would be too large");
    return copy_instruction(fixing->module, original);
}

/* A copy, in no list, in which the choices by `index` take element `number`. */
static Instruction *choose(Fixing *fixing, const Instruction *original, const Instruction *index,
                           uint32_t number, uint32_t depth) {
    Instruction *const copy = counted_copy(fixing, original, depth);
    FOR_EACH_VALUE_OPERAND (place, copy) {
        if (!(value_at(copy, place)->flags & FLAG_MARKED))
            continue;
        Instruction *const step = choose(fixing, value_at(copy, place), index, number, depth + 1);
        mark_if_open(fixing, step);
        set_value(copy, place, step);
    }
    for (Choice choice = {0}; (choice = find_choice(fixing, copy, choice.position + 1)).index;)
        if (choice.index == index)
            set_value(copy, choice.position,
                      unsigned_constant(fixing->module, number < choice.count ? number : choice.count - 1));
    return copy;
}

/* Puts an instruction after copies of all the steps that lead to it. */
static Instruction *put_with_steps(Fixing *fixing, Cursor *at, Instruction *user, uint32_t depth) {
    FOR_EACH_VALUE_OPERAND (index, user)
        if (is_step(value_at(user, index)) && !is_global(value_at(user, index)))
            set_value(
                user, index,
                put_with_steps(fixing, at, counted_copy(fixing, value_at(user, index), depth), depth + 1));
    return put_instruction(at, user);
}

/* Numbers that a module may only store go through the phi in 32 bits. NULL if there is no result. */
static Instruction *type_of_phi(const Fixing *fixing, Instruction *type) {
    if (!type || type->opcode == OpTypeVoid)
        return NULL;
    if (is_plain(type))
        return type;
    const uint32_t opcode = lane_type(type)->opcode;
    if (opcode != OpTypeInt && opcode != OpTypeFloat)
        refuse_edit(fixing->editor, "what comes of an element has a type that allows no phi");
    return resized_type(fixing->module, type, 32);
}

static Instruction *put_cases(Fixing *fixing, Cursor *at, Instruction *user, uint32_t depth) {
    Module *const module = fixing->module;
    const Instruction *const chain = find_open_chain(fixing, user);
    const Choice choice = chain ? find_choice(fixing, chain, 1) : (Choice){0};
    if (!choice.index)
        return put_with_steps(fixing, at, user, 0);
    const uint64_t reachable = (width_mask(literal_at(choice.index->type, 0)) >> 1) + 1;
    const uint32_t count = choice.count < reachable ? choice.count : (uint32_t)reachable;
    if (count == 1)
        return put_cases(fixing, at, choose(fixing, user, choice.index, 0, depth), depth + 1);
    if (count > MOST_CASES)
        refuse_edit(fixing->editor, "an array has more elements than a switch may have cases");
    Instruction *const type = type_of_phi(fixing, user->type);
    Instruction *const region = put_instruction(at, new_region(module, IrSwitch, choice.index, 0, count));
    region->location = at->location;
    for (uint32_t number = 0; number < count; number++) {
        Cursor inside = {module, block_at(region, number), at->location, 0};
        if (number + 1 < count) {
            append_operand(module, inside.place, literal_operand(number));
            append_operand(module, inside.place, literal_operand(0));
        } else {
            inside.place->flags |= FLAG_DEFAULT;
        }
        Instruction *result =
            put_cases(fixing, &inside, choose(fixing, user, choice.index, number, depth), depth + 1);
        if (type && type != result->type)
            result = put_resized(&inside, result, 32);
        Instruction *const exit = put_instruction(&inside, new_exit(module, region, type != NULL));
        exit->location = at->location;
        if (type)
            set_value(exit, FIRST_ARGUMENT, result);
    }
    if (!type)
        return user->type; /* a non-semantic instruction may name even a void result */
    Instruction *const phi = put_instruction(at, new_phi_for(module, user));
    phi->type = type;
    return type == user->type ? phi : put_resized(at, phi, literal_at(lane_type(user->type), 0));
}

static void fix_use(void *state, Cursor *at, Instruction *instruction) {
    Fixing *const fixing = state;
    resolve_operands(instruction);
    if (is_step(instruction)) {
        mark_if_open(fixing, instruction);
        if (instruction->link)
            PUSH(fixing->module->context, fixing->steps, instruction);
    } else if (!find_open_chain(fixing, instruction)) {
        return;
    } else if (instruction->effect == EFFECT_DEBUG) {
        replace(instruction, NULL);
    } else if (instruction->effect == EFFECT_CONTROL) {
        refuse_edit(fixing->editor, "an element is returned, or goes through a phi");
    } else {
        replace(instruction, put_cases(fixing, at, instruction, 0));
    }
}

void fix_indices(Editor *editor, Module *module, IndexTest *must_be_constant) {
    Fixing fixing = {.editor = editor, .module = module, .must_be_constant = must_be_constant};
    rewrite_module(module, fix_use, &fixing);
    for (uint32_t index = 0; index < fixing.steps.count; index++)
        replace(fixing.steps.items[index], NULL);
    resolve_module(module);
}
