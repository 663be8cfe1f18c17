/* Random choices: of numbers, of the parts to keep, of types and of constants. */
#include "generator/generator.h"

/* SplitMix64, by Steele, Lea and Flood. */
uint64_t draw(Generator *generator) {
    uint64_t bits = generator->random += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

uint32_t below(Generator *generator, uint32_t limit) {
    return (draw(generator) >> 32) * limit >> 32;
}

bool chance(Generator *generator, uint32_t percent) {
    return below(generator, 100) < percent;
}

uint32_t pick(Generator *generator, const uint32_t *choices, size_t count) {
    return choices[below(generator, count)];
}

bool keeps_part(Generator *generator) {
    const uint64_t name = draw(generator);
    for (uint32_t index = 0; generator->omitted && index < generator->omitted->count; index++)
        if (generator->omitted->items[index] == name)
            return false;
    Parts *const parts = &generator->program->parts;
    if (parts->count < MOST_PARTS)
        parts->items[parts->count++] = name;
    return true;
}

uint64_t enter_part(Generator *generator) {
    const uint64_t seed = draw(generator);
    const uint64_t outer = generator->random;
    generator->random = seed;
    return outer;
}

/* ---- Types ---- */

const Type *some_scalar(Generator *generator, TypeKind kind) {
    const Type *found[COUNT_OF(generator->scalars)] = {NULL};
    uint32_t count = 0;
    for (uint32_t index = 0; index < generator->scalar_count; index++)
        if (generator->scalars[index]->kind == kind)
            found[count++] = generator->scalars[index];
    return found[below(generator, count)];
}

const Type *with_lanes(Generator *generator, const Type *shape, const Type *lane) {
    return sequence_type(&generator->module, VECTOR, lane, lane_count(shape));
}

static uint32_t scalars_in(const Type *type) {
    uint32_t total = type->count == 0;
    for (uint32_t index = 0; index < type->count; index++)
        total += scalars_in(member_type(type, index));
    return total;
}

static const Type *new_type(Generator *generator, uint32_t depth, uint32_t room);

static const Type *new_aggregate(Generator *generator, uint32_t depth, uint32_t room) {
    if (chance(generator, 45)) {
        const uint32_t length = 1 + below(generator, room < SHORT_ARRAY ? room : SHORT_ARRAY);
        return sequence_type(&generator->module, ARRAY, new_type(generator, depth - 1, room / length),
                             length);
    }
    Type type = {.kind = STRUCT};
    for (const uint32_t wanted = 2 + below(generator, MOST_MEMBERS - 1); type.count < wanted && room;) {
        type.members[type.count] = new_type(generator, depth - 1, room - room / 4);
        room -= scalars_in(type.members[type.count++]);
    }
    return intern_type(&generator->module, type);
}

/* Has at most `room` scalars, within at most `depth` levels of structs and arrays. */
static const Type *new_type(Generator *generator, uint32_t depth, uint32_t room) {
    Module *const module = &generator->module;
    if (has(generator, FEATURE_AGGREGATES) && depth && room > 1 && chance(generator, 45))
        return new_aggregate(generator, depth, room);
    const uint32_t lanes = 2 + below(generator, 3);
    if (has(generator, FEATURE_MATRICES) && has(generator, FEATURE_FLOAT) && chance(generator, 20)) {
        const uint32_t columns = 2 + below(generator, 2);
        const Type *const column =
            sequence_type(module, VECTOR, scalar_type(module, FLOAT, 32, false), lanes);
        if (columns * lanes <= room)
            return sequence_type(module, MATRIX, column, columns);
    }
    const Type *const scalar = generator->scalars[below(generator, generator->scalar_count)];
    if (has(generator, FEATURE_VECTORS) && lanes <= room && chance(generator, 35))
        return sequence_type(module, VECTOR, scalar, lanes);
    return scalar;
}

void choose_types(Generator *generator) {
    static const struct {
        Feature needs;
        TypeKind kind;
        uint32_t width;
    } optional[] = {{FEATURE_INT8, INTEGER, 8}, {FEATURE_INT16, INTEGER, 16}, {FEATURE_INT64, INTEGER, 64},
                    {FEATURE_HALF, FLOAT, 16},  {FEATURE_FLOAT, FLOAT, 32},   {FEATURE_FLOAT, FLOAT, 32},
                    {FEATURE_DOUBLE, FLOAT, 64}};
    Module *const module = &generator->module;
    const Type **next = generator->scalars;
    *next++ = generator->boolean = scalar_type(module, BOOLEAN, 0, false);
    *next++ = generator->word = scalar_type(module, INTEGER, 32, false);
    *next++ = generator->word;
    *next++ = scalar_type(module, INTEGER, 32, true);
    for (size_t index = 0; index < COUNT_OF(optional); index++) {
        const bool is_signed = optional[index].kind == INTEGER && chance(generator, 50);
        if (has(generator, optional[index].needs))
            *next++ = scalar_type(module, optional[index].kind, optional[index].width, is_signed);
    }
    generator->scalar_count = next - generator->scalars;

    const bool is_large = has(generator, FEATURE_LARGE);
    generator->palette[0] = generator->word;
    for (uint32_t index = 1; index < PALETTE_SIZE; index++)
        generator->palette[index] = new_type(generator, 3, is_large ? 16 : 9);
    if (has(generator, FEATURE_MATRICES) && has(generator, FEATURE_FLOAT)) {
        const Type *const lane = scalar_type(module, FLOAT, 32, false);
        const Type *const column = sequence_type(module, VECTOR, lane, 2 + below(generator, 3));
        generator->palette[2] = generator->palette[3] = column;
        generator->palette[4] = sequence_type(module, MATRIX, column, 2 + below(generator, 2));
    }
    if (is_large && has(generator, FEATURE_AGGREGATES)) {
        const Type *const element = new_type(generator, 1, 2);
        generator->palette[1] = sequence_type(module, ARRAY, element, PICK(generator, 8, 17, 40));
    }
}

/* ---- Constants ---- */

uint64_t interesting_bits(Generator *generator) {
    switch (below(generator, 8)) {
    case 0: return below(generator, 2);
    case 1:
    case 2: return below(generator, 9);
    case 3: return -(uint64_t)below(generator, 5);
    case 4: return UINT64_C(1) << below(generator, 32);
    case 5: {
        const uint64_t power = UINT64_C(1) << PICK(generator, 7, 8, 15, 16, 31, 32, 63);
        return power - below(generator, 2);
    }
    default: return draw(generator);
    }
}

Id some_constant(Generator *generator, const Type *type) {
    Module *const module = &generator->module;
    if (type->count > SHORT_ARRAY || chance(generator, 5))
        return declare(module, OpConstantNull, type_id(module, type), NULL, 0);
    if (lane_type(type)->kind == FLOAT && (!type->count || chance(generator, 40)))
        return float_constant(module, type, (float)below(generator, 9) - 3);
    if (!type->count || (type->kind == VECTOR && lane_type(type)->kind != FLOAT && chance(generator, 40)))
        return integer_constant(module, type, interesting_bits(generator));
    Id members[SHORT_ARRAY];
    for (uint32_t index = 0; index < type->count; index++)
        members[index] = some_constant(generator, member_type(type, index));
    return declare(module, OpConstantComposite, type_id(module, type), members, type->count);
}
