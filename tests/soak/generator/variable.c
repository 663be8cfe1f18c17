/* Variables: finding a member of one, and reading and writing it in memory or as a value. */
#include "generator/generator.h"

#include <string.h>

Id new_local(Generator *generator, const Type *type) {
    Module *const module = &generator->module;
    const Id pointer = pointer_id(module, StorageClassFunction, type_id(module, type));
    const Id id = new_id(module);
    append_instruction(&generator->locals, OpVariable, WORDS(pointer, id, StorageClassFunction));
    return id;
}

static Variable *add_variable_to(Generator *generator, const Type *type, Id value, bool in_memory) {
    Variable *const variable = &generator->variables[generator->variable_count++];
    *variable = (Variable){type, value, StorageClassFunction, .in_memory = in_memory};
    if (in_memory && value) {
        variable->id = new_local(generator, type);
        EMIT_EFFECT(generator, OpStore, variable->id, value);
    }
    return variable;
}

Variable *add_variable(Generator *generator, const Type *type, Id value) {
    return add_variable_to(generator, type, value,
                           chance(generator, generator->memory_percent + (type->kind == ARRAY ? 40 : 0)));
}

Variable *add_stored_variable(Generator *generator, const Type *type, Id value) {
    return add_variable_to(generator, type, value, true);
}

bool is_writable(const Generator *generator, const Variable *variable) {
    if (generator->flow.locked >> (variable - generator->variables) & 1)
        return false;
    return !variable->is_uniform || (!generator->flow.is_divergent && generator->flow.wants_uniform);
}

static bool is_readable(const Generator *generator, const Variable *variable) {
    return variable->is_uniform || !generator->flow.wants_uniform;
}

static bool contains(const Type *type, const Type *wanted) {
    if (!wanted || type == wanted)
        return true;
    for (uint32_t index = 0; index < MOST_MEMBERS && type->members[index]; index++)
        if (contains(type->members[index], wanted))
            return true;
    return false;
}

static void descend(Generator *generator, Place *place, const Type *wanted) {
    while (wanted ? place->type != wanted : place->type->count && chance(generator, 70)) {
        const Type *const type = place->type;
        uint32_t step = below(generator, type->count);
        while (!contains(member_type(type, step), wanted))
            step = (step + 1) % type->count;
        place->type = member_type(type, step);
        if (place->variable->in_memory) {
            const bool varies = type->kind != STRUCT && chance(generator, type->kind == ARRAY ? 50 : 15);
            step = varies ? index_below(generator, type->count) : word_constant(generator, step);
        }
        place->steps[place->step_count++] = step;
    }
}

static bool find_place(Generator *generator, const Type *type, Place *place,
                       bool (*is_allowed)(const Generator *, const Variable *)) {
    Variable *found[MOST_VARIABLES];
    uint32_t count = 0;
    for (uint32_t index = 0; index < generator->variable_count; index++) {
        Variable *const variable = &generator->variables[index];
        if (is_allowed(generator, variable) && contains(variable->type, type))
            found[count++] = variable;
    }
    if (!count)
        return false;
    *place = whole(found[below(generator, count)]);
    descend(generator, place, type);
    return true;
}

bool find_readable(Generator *generator, const Type *type, Place *place) {
    return find_place(generator, type, place, is_readable);
}

/* The hash is left to `observe`: an assignment would wipe out what it has seen. */
static bool is_assignable(const Generator *generator, const Variable *variable) {
    return variable != generator->hash && is_writable(generator, variable);
}

bool find_writable(Generator *generator, const Type *type, Place *place) {
    return find_place(generator, type, place, is_assignable);
}

/* An instruction whose operands are `value` unless it is 0, the variable, and the steps. */
static Id emit_with_steps(Generator *generator, uint32_t opcode, const Place *place, Id value) {
    const Variable *const variable = place->variable;
    uint32_t operands[2 + MOST_STEPS] = {value, variable->id};
    memcpy(operands + 2, place->steps, place->step_count * sizeof *operands);
    if (opcode == OpCompositeInsert)
        return emit(generator, opcode, variable->type, operands, 2 + place->step_count);
    if (!place->step_count)
        return variable->id;
    if (opcode == OpAccessChain)
        return emit_access(generator, variable->storage, place->type, operands + 1, 1 + place->step_count);
    return emit(generator, opcode, place->type, operands + 1, 1 + place->step_count);
}

Id read_place(Generator *generator, const Place *place) {
    if (!place->variable->id)
        return declare(&generator->module, OpConstantNull, type_id(&generator->module, place->type), NULL, 0);
    if (place->variable->in_memory)
        return EMIT(generator, OpLoad, place->type, emit_with_steps(generator, OpAccessChain, place, 0));
    return emit_with_steps(generator, OpCompositeExtract, place, 0);
}

void write_place(Generator *generator, const Place *place, Id value) {
    Variable *const variable = place->variable;
    if (!variable->id)
        return;
    if (variable->in_memory)
        EMIT_EFFECT(generator, OpStore, emit_with_steps(generator, OpAccessChain, place, 0), value);
    else
        variable->id =
            place->step_count ? emit_with_steps(generator, OpCompositeInsert, place, value) : value;
}

static Id mix_word(Generator *generator, Id hash, Id word) {
    const Id scaled = emit_with_constant(generator, OpIMul, generator->word, hash, 31);
    return EMIT(generator, OpIAdd, generator->word, scaled, word);
}

static Id mix(Generator *generator, Id hash, const Type *type, Id value) {
    if (type->kind == INTEGER && type->width == 64) {
        const Id high = emit_with_constant(generator, OpShiftRightLogical, type, value, 32);
        hash = mix_word(generator, hash, convert(generator, high, type, generator->word));
    }
    if (!type->count)
        return mix_word(generator, hash, convert(generator, value, type, generator->word));
    const uint32_t stride = 1 + (type->count - 1) / SHORT_ARRAY;
    for (uint32_t index = below(generator, stride); index < type->count; index += stride) {
        const uint64_t outer = enter_part(generator);
        const Type *const member = member_type(type, index);
        if (keeps_part(generator))
            hash = mix(generator, hash, member, EMIT(generator, OpCompositeExtract, member, value, index));
        generator->random = outer;
    }
    return hash;
}

void observe(Generator *generator, const Type *type, Id value) {
    const Place hash = whole(generator->hash);
    write_place(generator, &hash, mix(generator, read_place(generator, &hash), type, value));
}
