/* Chooses inputs.
 *
 * Settings are mostly small and not zero, so that loops end, indices stay in range and divisions are defined.
 * Each seed has a style, so that the values of one trial suit each other. */
#include "check/trial.h"
#include "ir/constant.h"
#include "ir/tree.h"
#include "ir/type.h"

#include <math.h>

enum { MOST_NUMBERS = 256, USUAL_SUBGROUP_SIZE = 32, FARTHEST_POSITION = 2048 };

/* ---- What the modules say ---- */

static Scalar scalar_of_type(const Instruction *type) {
    if (type->opcode == OpTypeBool)
        return (Scalar){.size = 1, .kind = HOLDS_BOOL};
    const bool is_float = type->opcode == OpTypeFloat && type->count == 1;
    return (Scalar){.size = (uint8_t)((literal_at(type, 0) + 7) / 8),
                    .kind = is_float ? HOLDS_FLOAT : HOLDS_INTEGER};
}

static void add_number(Pair *pair, double number) {
    for (uint32_t index = 0; index < pair->numbers.count; index++)
        if (pair->numbers.items[index] == number)
            return;
    if (isfinite(number) && pair->numbers.count < MOST_NUMBERS)
        PUSH(&pair->memory->check, pair->numbers, number);
}

static void harvest_numbers(Pair *pair, const Instruction *block) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        const bool compares = is_comparison(instruction->opcode);
        for (uint32_t index = 0; compares && index < instruction->count; index++) {
            const Instruction *const operand = value_at(instruction, index);
            uint64_t bits;
            if (splat_bits(operand, &bits)) {
                const Scalar scalar = scalar_of_type(lane_type(operand->type));
                add_number(pair, number_of(&scalar, bits));
            }
        }
        for (uint32_t index = 0; is_region(instruction) && index < block_count(instruction); index++) {
            const Instruction *const inner = block_at(instruction, index);
            for (uint32_t place = 0; instruction->opcode == IrSwitch && place < case_count(inner); place++)
                add_number(pair, (int32_t)case_at(inner, place));
            harvest_numbers(pair, inner);
        }
    }
}

static void add_spec_constant(Pair *pair, const Instruction *constant, uint32_t id) {
    uint64_t bits = constant->opcode == OpSpecConstantTrue;
    for (uint32_t word = 0; word < constant->count && word < 2; word++)
        bits |= (uint64_t)literal_at(constant, word) << 32 * word;
    for (uint32_t index = 0; index < pair->spec_constants.count; index++) {
        SpecConstant *const known = &pair->spec_constants.items[index];
        if (known->scalar.site.number == id) {
            known->is_torn |= known->usual != bits;
            known->usual = bits > known->usual ? bits : known->usual;
            return;
        }
    }
    Scalar scalar = scalar_of_type(constant->type);
    scalar.site = (Site){SPACE_SPECIALIZATION, id, 0, 0};
    scalar.is_setting = true;
    scalar.variable = constant;
    const uint64_t usual = bits & UINT64_MAX >> (64 - 8 * scalar.size);
    PUSH(&pair->memory->check, pair->spec_constants, (SpecConstant){scalar, usual, .is_torn = false});
}

/* No run observes a comparison that is itself a spec constant. */
static void harvest_spec_comparison(Pair *pair, const Instruction *global) {
    if (global->opcode != OpSpecConstantOp || !is_comparison(literal_at(global, 0)) || global->count != 3)
        return;
    for (uint32_t operand = 1; operand <= 2; operand++) {
        const uint32_t *const id = find_decoration(value_at(global, operand), DecorationSpecId);
        uint64_t bits;
        if (!id || !splat_bits(value_at(global, 3 - operand), &bits))
            continue;
        for (uint32_t index = 0; index < pair->spec_constants.count; index++)
            if (pair->spec_constants.items[index].scalar.site.number == *id)
                PUSH(&pair->memory->check, pair->spec_constants.items[index].compared, bits);
    }
}

void survey_pair(Pair *pair) {
    const Instructions globals = pair->sides[A].module->globals;
    for (uint32_t index = 0; index < globals.count; index++) {
        const Instruction *const global = globals.items[index];
        const uint32_t *const id = find_decoration(global, DecorationSpecId);
        if (id && is_kind(global->opcode, KIND_SPEC_SCALAR))
            add_spec_constant(pair, global, *id);
    }
    add_number(pair, 1);
    for (uint32_t side = A; side < SIDES; side++) {
        const Module *const module = pair->sides[side].module;
        for (uint32_t index = 0; index < module->globals.count; index++)
            harvest_spec_comparison(pair, module->globals.items[index]);
        for (uint32_t index = 0; index < module->functions.count; index++)
            if (module->functions.items[index]->body)
                harvest_numbers(pair, module->functions.items[index]->body);
    }
}

/* ---- Values ---- */

double number_of(const Scalar *scalar, uint64_t bits) {
    const uint32_t unused = 64 - 8U * scalar->size;
    return scalar->kind == HOLDS_FLOAT ? decode_real(bits, 8U * scalar->size)
                                       : (double)((int64_t)(bits << unused) >> unused);
}

uint64_t bits_of(const Scalar *scalar, double number) {
    if (scalar->kind == HOLDS_FLOAT)
        return encode_real(number, 8U * scalar->size);
    return scalar->kind == HOLDS_BOOL ? number != 0 : fabs(number) < 0x1p63 ? (uint64_t)(int64_t)number : 0;
}

static double harvested(const Pair *pair, uint64_t random) {
    return pair->numbers.items[(random >> 8) % pair->numbers.count];
}

typedef enum {
    REALS_UNIT,
    REALS_SIGNED,
    REALS_WHOLE,
    REALS_LARGER,
    REALS_WIDE,
    REALS_COMPARED,
    REAL_STYLES
} RealStyle;

static double draw_real(const Pair *pair, RealStyle style, uint64_t random) {
    const double fraction = fraction_of(random);
    switch (style) {
    case REALS_UNIT: return fraction;
    case REALS_SIGNED: return 2 * fraction - 1;
    case REALS_WHOLE: return floor(4 * fraction);
    case REALS_LARGER: return 1 + 7 * fraction;
    case REALS_WIDE: return copysign(exp2(16 * fraction - 7), random & 3 ? 1 : -1);
    default: return harvested(pair, random) + (random & 1 ? 0 : fraction - 0.5);
    }
}

typedef enum {
    INTEGERS_TINY,
    INTEGERS_SMALL,
    INTEGERS_WITH_ZERO,
    INTEGERS_POWERS,
    INTEGERS_MEDIUM,
    INTEGERS_ROUND, /* whole tiles */
    INTEGERS_COMPARED,
    INTEGERS_SIGNED,
    INTEGERS_TAME,    /* any bits that, read as floats of any width, are below 2 */
    INTEGERS_CENTRAL, /* each byte is near 128, like a biased exponent or a zero point */
    INTEGERS_ANY,
    INTEGER_STYLES
} IntegerStyle;

static uint64_t draw_integer(const Pair *pair, IntegerStyle style, uint64_t random) {
    switch (style) {
    case INTEGERS_TINY: return 1 + random % 3;
    case INTEGERS_SMALL: return 1 + random % 8;
    case INTEGERS_WITH_ZERO: return random % 3;
    case INTEGERS_POWERS: return UINT64_C(1) << random % 10;
    case INTEGERS_ROUND: return UINT64_C(64) << random % 3;
    case INTEGERS_MEDIUM: return 1 + random % (random >> 63 ? 24 : 200);
    case INTEGERS_COMPARED: return bits_of(&(Scalar){0}, harvested(pair, random)) + random % 3 - 1;
    case INTEGERS_SIGNED: return random % 17 - 8;
    case INTEGERS_CENTRAL: return (random & UINT64_C(0x0707070707070707)) + UINT64_C(0x7A7A7A7A7A7A7A7A);
    case INTEGERS_TAME: return random & UINT64_C(0xBFFFBFFFBFFFBFFF);
    default: return random;
    }
}

/* Of a workgroup or a quad: mostly one of the first few, but also far out, or where an id is compared. */
static uint64_t draw_position(const Pair *pair, uint64_t first_few, uint64_t random) {
    const uint64_t choice = mix_bits(random, 1);
    const double compared = ldexp(fabs(harvested(pair, choice)), -(int)((choice >> 32) % 9));
    switch (choice % 8) {
    case 0: return random % FARTHEST_POSITION;
    case 1: return (uint64_t)fmin(compared, FARTHEST_POSITION);
    default: return random % first_few;
    }
}

static uint64_t draw_launch_input(const Pair *pair, const Scalar *scalar, uint64_t random) {
    static const double steps[] = {0x1p-6, 0x1p-6, 0x1p-3, 0x1p-9, 0x1p-1, 0};
    static const double contrasts[] = {0.9, 0.9, 0.9, 0.2, 1.5, 8};
    static const uint32_t subgroup_sizes[] = {32, 64, 16, 8};
    switch (scalar->site.number) {
    case LAUNCH_GROUP: return draw_position(pair, 4, random);
    case LAUNCH_LATER_GROUPS: return random % 3;
    case LAUNCH_LOCAL_SIZE: return scalar->site.copy ? 1 + (random % 4 == 0) : UINT64_C(2) << random % 4;
    case LAUNCH_SUBGROUP_SIZE: return subgroup_sizes[random % COUNT_OF(subgroup_sizes)];
    case LAUNCH_ALIASING: return (random >> 32) % 4 == 0;
    case LAUNCH_QUAD: return draw_position(pair, random >> 63 ? 4 : 200, random);
    case LAUNCH_QUAD_STEP: return bits_of(scalar, steps[random % COUNT_OF(steps)]);
    case LAUNCH_CONTRAST: return bits_of(scalar, contrasts[random % COUNT_OF(contrasts)]);
    default: return random % 1000000;
    }
}

static const SpecConstant *spec_constant_at(const Pair *pair, const Scalar *scalar) {
    uint32_t index = 0;
    while (pair->spec_constants.items[index].scalar.site.number != scalar->site.number)
        index++;
    return &pair->spec_constants.items[index];
}

uint64_t redraw_input(const Pair *pair, const Scalar *scalar, uint64_t random) {
    const uint64_t style = mix_bits(random, 0);
    if (scalar->site.space == SPACE_LAUNCH)
        return draw_launch_input(pair, scalar, random);
    if (scalar->kind == HOLDS_FLOAT)
        return bits_of(scalar, draw_real(pair, style % REAL_STYLES, random));
    if (scalar->kind == HOLDS_BOOL)
        return random & 1;
    if (scalar->kind == HOLDS_POINTER)
        return scalar->size == 8 ? (random >> 48 | 1) << 32 : (random >> 56 | 0x81) << 24;
    if (scalar->site.space != SPACE_SPECIALIZATION)
        return draw_integer(
            pair, style % (scalar->is_setting && style >> 62 ? INTEGERS_SIGNED : INTEGER_STYLES), random);
    const SpecConstant *const constant = spec_constant_at(pair, scalar);
    if (constant->compared.count && style >> 63)
        return constant->compared.items[(random >> 8) % constant->compared.count] + random % 3 - 1;
    /* These are often sizes, which must divide each other. */
    const uint64_t usual = constant->usual;
    const uint64_t choices[] = {2 * usual, usual / 2,  usual + 1,
                                !usual,    random % 5, draw_integer(pair, INTEGERS_COMPARED, random) % 1024};
    return choices[style % COUNT_OF(choices)];
}

uint64_t choose_input(const Pair *pair, const Recipe *recipe, const Scalar *scalar) {
    static const uint8_t real_styles[] = {REALS_UNIT,   REALS_UNIT,   REALS_UNIT,  REALS_SIGNED,
                                          REALS_SIGNED, REALS_LARGER, REAL_STYLES, REAL_STYLES};
    static const uint8_t setting_styles[] = {INTEGERS_TINY,      INTEGERS_SMALL,  INTEGERS_SMALL,
                                             INTEGERS_WITH_ZERO, INTEGERS_POWERS, INTEGERS_MEDIUM,
                                             INTEGERS_ROUND,     INTEGER_STYLES};
    static const uint8_t data_styles[] = {INTEGERS_WITH_ZERO, INTEGERS_SMALL, INTEGERS_MEDIUM,
                                          INTEGERS_TAME,      INTEGERS_TAME,  INTEGERS_CENTRAL,
                                          INTEGERS_ANY,       INTEGER_STYLES};
    enum { MODEST_STYLES = 3 }; /* the first of the settings' */
    const Site site = scalar->site;
    for (const Override *override = recipe->overrides; override; override = override->next)
        if (same_site(override->site, site))
            return override->bits;
    if (site.space == SPACE_SPECIALIZATION)
        return spec_constant_at(pair, scalar)->usual;
    if (site.space == SPACE_LAUNCH && site.number == LAUNCH_SUBGROUP_SIZE)
        return USUAL_SUBGROUP_SIZE;

    /* Each buffer has a style of its own, since one may hold indices and another packed numbers. */
    const uint64_t seed = scalar->is_setting ? recipe->settings_seed : recipe->data_seed;
    const uint64_t random = mix_bits(seed, hash_site(site));
    /* The first workgroup has work to do however little there is. */
    if (site.space == SPACE_LAUNCH && site.number == LAUNCH_GROUP && (random >> 32) % 4)
        return 0;
    const bool is_buffer = !scalar->is_setting && site.space < SPACE_INPUT;
    const uint64_t style =
        mix_bits(seed, is_buffer ? hash_site((Site){site.space, site.number, site.copy, 0}) : 0);
    if (site.space != SPACE_LAUNCH && scalar->kind == HOLDS_FLOAT) {
        const RealStyle chosen = real_styles[style % COUNT_OF(real_styles)];
        if (chosen != REAL_STYLES)
            return bits_of(scalar, draw_real(pair, chosen, random));
    } else if (site.space != SPACE_LAUNCH && scalar->kind == HOLDS_INTEGER) {
        const IntegerStyle chosen =
            is_buffer ? data_styles[(style >> 8) % COUNT_OF(data_styles)]
                      : setting_styles[(style >> 8) %
                                       (recipe->is_modest ? MODEST_STYLES : COUNT_OF(setting_styles))];
        if (chosen != INTEGER_STYLES)
            return draw_integer(pair, chosen, random);
    }
    return redraw_input(pair, scalar, random);
}
