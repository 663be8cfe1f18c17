/* Chains of instructions that only move bytes about become one shuffle.
 *
 * Loads pick their bytes out of wide windows, and packing and unpacking then shift, mask and join them. Here
 * each such result is described by where its bytes come from. Where a load has a slow path, what follows it
 * first moves up into both paths, so that the chain is whole on the quick one. */
#include "codegen/simd/bytes.h"

#include "codegen/cleanup.h"

enum {
    MOST_BYTES = SIMD_MOST_LANES * SIMD_WORD_BYTES,
    MOST_SOURCES = 2,
    ZERO_BYTE = 0x80,
    OTHER_BYTE = 0xFF /* which no shuffle makes: a sign, or one from another quad */
};

/* A place is SIMD_QUAD_BYTES times the number of a source, plus a byte of the same quad there. */
typedef struct {
    MirOperand sources[MOST_SOURCES];
    uint32_t source_count;
    uint32_t steps; /* the instructions that it stands for */
    uint8_t places[MOST_BYTES];
} View;

typedef struct {
    SimdBuilder *out;
    MirFunction *function;
    uint32_t bytes;  /* of a vector */
    uint32_t *reads; /* by register, for those that there were at the start */
    const View **views;
    uint32_t count;
} Mover;

/* The words of an operand that is a constant, or NULL. They last until the pool grows. */
static const uint32_t *constant_words(const Mover *mover, MirOperand operand) {
    const MirInstruction *const definition = mir_definition(mover->function, operand);
    return definition && definition->opcode == MIR_CONSTANT
               ? &mover->function->pool.items[definition->sources[0].value]
               : NULL;
}

static uint8_t byte_at(const uint32_t *words, uint32_t index) {
    return (uint8_t)(words[index / SIMD_WORD_BYTES] >> 8 * (index % SIMD_WORD_BYTES));
}

static bool masks_bytes(const Mover *mover, const uint32_t *words) {
    for (uint32_t lane = 0; words && lane < mover->function->lanes; lane++)
        if (words[lane] != (words[lane] & 0x01010101) * UINT8_MAX)
            return false;
    return words;
}

/* How many of an instruction's leading sources it takes bytes from; 0 if it may do more than move them. */
static uint32_t moved_sources(const Mover *mover, const MirInstruction *instruction) {
    switch (instruction->opcode) {
    case SIMD_VSHL:
    case SIMD_VSHR:
    case SIMD_VSAR:
        return instruction->sources[1].kind == MIR_IMMEDIATE && instruction->sources[1].value % 8 == 0;
    case SIMD_VAND: return masks_bytes(mover, constant_words(mover, instruction->sources[1]));
    case SIMD_VSHUFFLE_BYTES: return constant_words(mover, instruction->sources[1]) != NULL;
    case SIMD_VPERMUTE: return 1;
    case SIMD_VOR: return 2;
    default: return 0;
    }
}

static bool is_read_once(const Mover *mover, MirOperand operand) {
    return operand.value >= mover->count || mover->reads[operand.value] == 1;
}

static MirOperand own_constant(const Mover *mover, const uint32_t *words) {
    uint32_t kept[SIMD_MOST_LANES] = {0};
    memcpy(kept, words, mover->bytes);
    return simd_constant(mover->out, kept);
}

/* ---- Through the phis that end a slow path ---- */

const MirInstruction *simd_detour_phi(const MirFunction *function, MirOperand vector) {
    const MirInstruction *const phi = mir_definition(function, vector);
    if (!phi || phi->opcode != MIR_PHI || phi->source_count != 2 || phi->block->is_cold ||
        phi->block->loop == phi->block)
        return NULL;
    MirBlock *const *const ways = phi->block->predecessors.items;
    for (uint32_t way = 0; way < 2; way++)
        if (!mir_is_whole(phi->sources[way]) || ways[way]->last->opcode != MIR_JUMP)
            return NULL;
    return ways[0]->is_cold != ways[1]->is_cold ? phi : NULL;
}

/* Does an instruction on both ways into the block of its sources' phis, and makes it a phi there. */
static void lift(const Mover *mover, MirInstruction *instruction, uint32_t count) {
    const MirOperand moved[] = {instruction->sources[0], instruction->sources[count - 1]};
    if (!is_read_once(mover, moved[0]) || !is_read_once(mover, moved[1]))
        return;
    const MirInstruction *const phis[] = {simd_detour_phi(mover->function, moved[0]),
                                          simd_detour_phi(mover->function, moved[1])};
    if (!phis[0] || !phis[1] || phis[0]->block != phis[1]->block ||
        phis[0]->block->loop != instruction->block->loop)
        return;
    MirBlock *const join = phis[0]->block;
    MirOperand results[2];
    for (uint32_t way = 0; way < 2; way++) {
        simd_go_before(mover->out, join->predecessors.items[way]->last);
        MirOperand second = count == 2 ? phis[1]->sources[way] : instruction->sources[1];
        if (count == 1 && second.kind == MIR_VIRTUAL)
            second = own_constant(mover, constant_words(mover, second));
        results[way] = EMIT_VECTOR(mover->out, instruction->opcode, phis[0]->sources[way], second);
    }
    instruction->opcode = MIR_PHI;
    memcpy(instruction->sources, results, sizeof results);
    mir_move_before(mover->function, join->first, instruction);
}

/* ---- Views ---- */

/* Of a vector by itself. Narrow results have zeros above. */
static View plain_view(const Mover *mover, MirOperand vector) {
    const uint32_t opcode = mir_register(mover->function, vector)->definition->opcode;
    const uint32_t filled = opcode == SIMD_VLOAD8                                     ? 1
                            : opcode == SIMD_VLOAD16 || opcode == SIMD_VFLOAT_TO_HALF ? 2
                                                                                      : SIMD_WORD_BYTES;
    View view = {.sources = {vector}, .source_count = 1};
    for (uint32_t index = 0; index < mover->bytes; index++)
        view.places[index] = index % SIMD_WORD_BYTES < filled ? index % SIMD_QUAD_BYTES : ZERO_BYTE;
    return view;
}

static bool is_unmoved(const Mover *mover, const View *view) {
    return view->source_count == 1 &&
           memcmp(view->places, plain_view(mover, view->sources[0]).places, mover->bytes) == 0;
}

/* A join that others need too is not made again. */
static View view_of(const Mover *mover, MirOperand vector) {
    const View *const view = mover->views[vector.value];
    return view && (view->source_count == 1 || is_read_once(mover, vector)) ? *view
                                                                            : plain_view(mover, vector);
}

static uint8_t shifted_place(const View *view, uint32_t opcode, uint32_t count, uint32_t index) {
    const uint32_t within = index % SIMD_WORD_BYTES;
    if (opcode == SIMD_VSHL)
        return within >= count ? view->places[index - count] : ZERO_BYTE;
    return within + count < SIMD_WORD_BYTES ? view->places[index + count]
           : opcode == SIMD_VSAR            ? OTHER_BYTE
                                            : ZERO_BYTE;
}

/* A byte may change quads only if they were all loaded alike. */
static uint8_t permuted_place(const Mover *mover, const View *view, uint32_t order, uint32_t index) {
    const uint32_t from =
        (order >> 4 * (index / SIMD_WORD_BYTES) & 15) * SIMD_WORD_BYTES + index % SIMD_WORD_BYTES;
    const uint8_t place = view->places[from];
    return place >= ZERO_BYTE || from / SIMD_QUAD_BYTES == index / SIMD_QUAD_BYTES ||
                   mir_definition(mover->function, view->sources[place / SIMD_QUAD_BYTES])->opcode ==
                       SIMD_VLOAD_QUAD
               ? place
               : OTHER_BYTE;
}

static View moved_view(const Mover *mover, const MirInstruction *instruction) {
    const View given = view_of(mover, instruction->sources[0]);
    const uint32_t *const words = constant_words(mover, instruction->sources[1]);
    View view = given;
    for (uint32_t index = 0; index < mover->bytes; index++) {
        const uint8_t byte = words ? byte_at(words, index) : 0;
        if (instruction->opcode == SIMD_VPERMUTE)
            view.places[index] = permuted_place(mover, &given, instruction->sources[1].value, index);
        else if (!words)
            view.places[index] =
                shifted_place(&given, instruction->opcode, instruction->sources[1].value / 8, index);
        else if (instruction->opcode == SIMD_VAND)
            view.places[index] = byte ? given.places[index] : ZERO_BYTE;
        else
            view.places[index] =
                byte < SIMD_QUAD_BYTES ? given.places[index - index % SIMD_QUAD_BYTES + byte] : ZERO_BYTE;
    }
    return view;
}

/* Gives a byte of `view` what another view has there. False if that takes one source too many. */
static bool take_byte(View *view, const View *other, uint32_t index) {
    const uint8_t place = view->places[index] = other->places[index];
    if (place >= ZERO_BYTE)
        return true;
    const MirOperand source = other->sources[place / SIMD_QUAD_BYTES];
    uint32_t number = 0;
    while (number < view->source_count && view->sources[number].value != source.value)
        number++;
    if (number == MOST_SOURCES)
        return false;
    view->sources[number] = source;
    view->source_count += number == view->source_count;
    view->places[index] = (uint8_t)(number * SIMD_QUAD_BYTES + place % SIMD_QUAD_BYTES);
    return true;
}

static void find_view(const Mover *mover, const MirInstruction *instruction, uint32_t count) {
    const View first = count == 1 ? moved_view(mover, instruction) : view_of(mover, instruction->sources[0]);
    const View second = count == 1 ? first : view_of(mover, instruction->sources[1]);
    View view = {.steps = 1 + first.steps + (count == 2 ? second.steps : 0)};
    for (uint32_t index = 0; index < mover->bytes; index++) {
        const bool is_second = first.places[index] == ZERO_BYTE;
        if ((count == 2 && !is_second && second.places[index] != ZERO_BYTE) ||
            !take_byte(&view, is_second ? &second : &first, index))
            return;
    }
    if (instruction->opcode == SIMD_VPERMUTE && memchr(view.places, OTHER_BYTE, mover->bytes))
        return;
    if (is_unmoved(mover, &view))
        view.steps = 0;
    if (view.source_count)
        mover->views[instruction->results[0].value] =
            memcpy(NEW(mover->function->context, View), &view, sizeof view);
}

/* ---- Replacing ---- */

/* The bytes that one of its sources gives a view. */
static MirOperand order_for(const Mover *mover, const View *view, uint32_t source) {
    uint32_t words[SIMD_MOST_LANES] = {0};
    for (uint32_t index = 0; index < mover->bytes; index++) {
        const uint8_t place = view->places[index];
        const uint32_t byte = place / SIMD_QUAD_BYTES == source ? place % SIMD_QUAD_BYTES : ZERO_BYTE;
        words[index / SIMD_WORD_BYTES] |= byte << 8 * (index % SIMD_WORD_BYTES);
    }
    return simd_constant(mover->out, words);
}

static void count_reads(const Mover *mover, const MirInstruction *instruction, int32_t change) {
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (source->kind == MIR_VIRTUAL && source->value < mover->count &&
            instruction->opcode != MIR_DEBUG_VALUE)
            mover->reads[source->value] += (uint32_t)change;
}

static const struct {
    uint32_t opcode;
    uint8_t words[SIMD_QUAD_LANES];
} merges[] = {{SIMD_VEVEN, {0, 2, 4, 6}},      {SIMD_VODD, {1, 3, 5, 7}},
              {SIMD_VLOW_PAIRS, {0, 1, 4, 5}}, {SIMD_VHIGH_PAIRS, {2, 3, 6, 7}},
              {SIMD_VZIP_LOW, {0, 4, 1, 5}},   {SIMD_VZIP_HIGH, {2, 6, 3, 7}}};

const uint8_t *simd_merged_words(uint32_t opcode) {
    for (uint32_t row = 0; row < COUNT_OF(merges); row++)
        if (merges[row].opcode == opcode)
            return merges[row].words;
    return NULL;
}

/* The instruction that takes whole words from two sources as a view does, or 0. */
static uint32_t merging_opcode(const Mover *mover, const View *view) {
    for (uint32_t row = 0; row < COUNT_OF(merges); row++) {
        uint32_t index = 0;
        while (index < mover->bytes &&
               view->places[index] ==
                   merges[row].words[index / SIMD_WORD_BYTES % SIMD_QUAD_LANES] * SIMD_WORD_BYTES +
                       index % SIMD_WORD_BYTES)
            index++;
        if (index == mover->bytes)
            return merges[row].opcode;
    }
    return 0;
}

/* The instructions that make a view from its sources. */
static uint32_t steps_for(const Mover *mover, const View *view) {
    return view->source_count == 1 ? !is_unmoved(mover, view) : merging_opcode(mover, view) ? 1 : 3;
}

static bool replace(const Mover *mover, MirInstruction *instruction, const View *view) {
    const uint32_t steps = steps_for(mover, view);
    if (memchr(view->places, OTHER_BYTE, mover->bytes) || (steps && steps >= view->steps))
        return false;
    simd_go_before(mover->out, instruction);
    count_reads(mover, instruction, -1);
    MirOperand *const sources = instruction->sources;
    memcpy(sources, view->sources, sizeof view->sources);
    instruction->source_count = steps ? 2 : 1;
    count_reads(mover, instruction, 1);
    if (!steps) {
        instruction->opcode = MIR_COPY;
    } else if (view->source_count == 1) {
        instruction->opcode = SIMD_VSHUFFLE_BYTES;
        sources[1] = order_for(mover, view, 0);
    } else if (steps == 1) {
        instruction->opcode = merging_opcode(mover, view);
    } else {
        instruction->opcode = SIMD_VOR;
        for (uint32_t source = 0; source < MOST_SOURCES; source++)
            sources[source] =
                EMIT_VECTOR(mover->out, SIMD_VSHUFFLE_BYTES, sources[source], order_for(mover, view, source));
    }
    return true;
}

/* From the last to the first, so that the middle of a chain is dead by the time that its turn comes. */
static bool replace_chains(const Mover *mover, MirInstruction *const *moves, uint32_t count) {
    bool has_changed = false;
    while (count--) {
        MirInstruction *const instruction = moves[count];
        const uint32_t result = instruction->results[0].value;
        if (!mover->reads[result])
            count_reads(mover, instruction, -1);
        else if (mover->views[result])
            has_changed |= replace(mover, instruction, mover->views[result]);
    }
    return has_changed;
}

static void survey(Mover *mover) {
    mover->count = mover->function->registers.count;
    mover->reads = mir_count_reads(mover->function);
}

static bool lift_moves(const Mover *mover) {
    const uint32_t before = mover->function->registers.count;
    MIR_FOR_EACH_BLOCK (block, mover->function)
        for (MirInstruction *instruction = block->first, *next; instruction && !block->is_cold;
             instruction = next) {
            next = instruction->next;
            const uint32_t count = moved_sources(mover, instruction);
            if (count)
                lift(mover, instruction, count);
        }
    return mover->function->registers.count != before;
}

void simd_join_byte_moves(SimdBuilder *out) {
    MirFunction *const function = out->function;
    Mover mover = {out, function, .bytes = function->lanes * SIMD_WORD_BYTES};
    out->step = UINT32_MAX; /* so that no constant is at hand */
    survey(&mover);
    if (lift_moves(&mover)) {
        mir_remove_dead_code(function);
        survey(&mover);
    }
    mover.views = NEW_ARRAY(function->context, const View *, mover.count);
    VECTOR(MirInstruction *) moves = {0};
    MIR_FOR_EACH_BLOCK (block, function)
        for (MirInstruction *instruction = block->first; instruction && !block->is_cold;
             instruction = instruction->next) {
            const uint32_t count = moved_sources(&mover, instruction);
            if (count) {
                find_view(&mover, instruction, count);
                PUSH(function->context, moves, instruction);
            }
        }
    if (replace_chains(&mover, moves.items, moves.count))
        mir_remove_dead_code(function);
}
