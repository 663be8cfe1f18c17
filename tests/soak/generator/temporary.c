/* Variables that live for a few statements and are then read in one arm of a branch: a value that could be
 * computed later, or a copy of a buffer that could be read in place. Whether either may be depends on the
 * statements between. */
#include "generator/generator.h"

/* The words of the uniform buffer or the push constants, in one of the ways that front ends copy them. */
static Variable *copy_constants(Generator *generator) {
    Module *const module = &generator->module;
    const Type *const row = sequence_type(module, VECTOR, generator->word, 4);
    const Type *const table = sequence_type(module, ARRAY, row, CONSTANT_VECTORS);
    const uint32_t storage = PICK(generator, StorageClassUniform, StorageClassPushConstant);
    const Id source = constants_variable(generator, storage), first = word_constant(generator, 0);
    const Id laid_out = generator->resources.word_rows;
    const uint32_t roll = below(generator, 100);
    Id loaded = 0, rows[CONSTANT_VECTORS];
    if (roll < 25) {
        const Id block = emit_with_type_id(generator, OpLoad, constant_block(generator), WORDS(source));
        loaded = emit_with_type_id(generator, OpCompositeExtract, laid_out, WORDS(block, 0));
    } else if (roll < 75) {
        const Id pointer_type = pointer_id(module, storage, laid_out);
        const Id pointer = emit_with_type_id(generator, OpAccessChain, pointer_type, WORDS(source, first));
        loaded = emit_with_type_id(generator, OpLoad, laid_out, WORDS(pointer));
    }
    if (loaded && module->version >= VERSION_1_4 && chance(generator, 60))
        return add_stored_variable(generator, table, EMIT(generator, OpCopyLogical, table, loaded));
    const uint32_t shift = chance(generator, 15);
    for (uint32_t index = 0; index < CONSTANT_VECTORS; index++) {
        const uint32_t from = (index + shift) % CONSTANT_VECTORS;
        const Id position = word_constant(generator, from);
        rows[index] = loaded ? EMIT(generator, OpCompositeExtract, row, loaded, from)
                             : EMIT(generator, OpLoad, row,
                                    emit_access(generator, storage, row, WORDS(source, first, position)));
    }
    if (chance(generator, 50))
        return add_stored_variable(generator, table,
                                   emit(generator, OpCompositeConstruct, table, rows, CONSTANT_VECTORS));
    Variable *const variable = add_stored_variable(generator, table, 0);
    variable->id = new_local(generator, table);
    for (uint32_t index = 0; index < CONSTANT_VECTORS; index++)
        write_place(generator, &(Place){variable, row, 1, {word_constant(generator, index)}}, rows[index]);
    return variable;
}

/* Words of the output, which later statements may store to. */
static Variable *copy_output(Generator *generator) {
    Id words[4];
    for (uint32_t slot = 0; slot < COUNT_OF(words); slot++)
        words[slot] = read_output(generator, slot);
    const Type *const table = sequence_type(&generator->module, ARRAY, generator->word, COUNT_OF(words));
    return add_stored_variable(generator, table,
                               emit(generator, OpCompositeConstruct, table, words, COUNT_OF(words)));
}

static Variable *add_temporary(Generator *generator) {
    const uint32_t roll = below(generator, has(generator, FEATURE_AGGREGATES) ? 100 : 50);
    if (roll >= 50)
        return roll < 85 ? copy_constants(generator) : copy_output(generator);
    if (roll < 15) {
        const Id word = read_output(generator, below(generator, OWN_WORDS - 1));
        return add_variable(generator, generator->word, word);
    }
    const Type *const type = generator->palette[below(generator, PALETTE_SIZE)];
    return add_variable(generator, type, expression(generator, type, 2));
}

static void observe_somewhere(Generator *generator, Variable *variable) {
    Place place = whole(variable);
    if (variable->in_memory && place.type->kind == ARRAY) {
        place.steps[place.step_count++] = index_below(generator, place.type->count);
        place.type = member_type(place.type, 0);
    }
    observe(generator, place.type, read_place(generator, &place));
}

static void observe_in_arm(Generator *generator, Variable *variable) {
    const Id condition = expression(generator, generator->boolean, 1), arm = new_id(&generator->module);
    Join end;
    open_join(generator, &end);
    add_edge(generator, &end);
    EMIT_EFFECT(generator, OpSelectionMerge, end.label, selection_control(generator));
    EMIT_EFFECT(generator, OpBranchConditional, condition, arm, end.label);
    start_block(generator, arm);
    observe_somewhere(generator, variable);
    jump(generator, &end);
    arrive(generator, &end);
}

void temporary_statement(Generator *generator, uint32_t size) {
    const uint32_t locked = generator->flow.locked;
    const uint64_t outer = enter_part(generator);
    Variable *const variable = add_temporary(generator);
    generator->random = outer;
    generator->flow.locked |= (uint32_t)chance(generator, 70) << (variable - generator->variables);
    statements(generator, size - 1);
    if (generator->block && keeps_part(generator))
        (chance(generator, 65) ? observe_in_arm : observe_somewhere)(generator, variable);
    generator->variable_count--;
    generator->flow.locked = locked;
}
