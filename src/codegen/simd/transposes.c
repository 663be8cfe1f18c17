/* Transpositions that are not needed.
 *
 * A load of several words transposes its windows into a vector for each word, and a store transposes such
 * vectors back. Where nothing lies between the two but a conversion to halves, both go. And where the same is
 * done to each of four words, and the results are added, that is done to the windows: only the sum is then
 * transposed, at less than the price of one operand. */
#include "codegen/cleanup.h"
#include "codegen/simd/bytes.h"

enum { MOST_STEPS = 8 };

/* The same word of each quad of a vector. */
typedef struct {
    MirOperand vector;
    uint32_t lane;
} Word;

static const MirInstruction *made_by(const MirFunction *function, MirOperand vector, uint32_t opcode) {
    const MirInstruction *definition = mir_definition(function, vector);
    while (definition && definition->opcode == MIR_COPY)
        definition = mir_definition(function, definition->sources[0]);
    return definition && definition->opcode == opcode ? definition : NULL;
}

static Word trace(const MirFunction *function, Word word) {
    for (uint32_t step = 0; step < MOST_STEPS; step++) {
        const MirInstruction *const definition = mir_definition(function, word.vector);
        const uint8_t *const order = definition ? simd_merged_words(definition->opcode) : NULL;
        if (!order)
            break;
        word = (Word){definition->sources[order[word.lane] / SIMD_QUAD_LANES],
                      order[word.lane] % SIMD_QUAD_LANES};
    }
    return word;
}

/* The floats of which a word has the two halves. */
static bool trace_halves(const MirFunction *function, Word word, Word floats[2]) {
    const MirInstruction *const both = made_by(function, word.vector, SIMD_VOR);
    const MirInstruction *const raised = both ? made_by(function, both->sources[1], SIMD_VSHL) : NULL;
    if (!raised || !mir_is_immediate(raised->sources[1], 16))
        return false;
    for (uint32_t half = 0; half < 2; half++) {
        const MirInstruction *const rounded =
            made_by(function, (half ? raised : both)->sources[0], SIMD_VFLOAT_TO_HALF);
        if (!rounded)
            return false;
        floats[half] = trace(function, (Word){rounded->sources[0], word.lane});
    }
    return true;
}

static bool is_whole_vector(const Word words[SIMD_QUAD_LANES]) {
    for (uint32_t lane = 0; lane < SIMD_QUAD_LANES; lane++)
        if (words[lane].lane != lane || words[lane].vector.value != words[0].vector.value)
            return false;
    return true;
}

/* Emits what gathers one lane of each of four vectors. */
static MirOperand transposed(SimdBuilder *out, const MirOperand vectors[SIMD_QUAD_LANES], uint32_t lane) {
    const uint32_t zip = lane / 2 ? SIMD_VZIP_HIGH : SIMD_VZIP_LOW;
    const MirOperand first = EMIT_VECTOR(out, zip, vectors[0], vectors[1]);
    const MirOperand second = EMIT_VECTOR(out, zip, vectors[2], vectors[3]);
    return EMIT_VECTOR(out, lane % 2 ? SIMD_VHIGH_PAIRS : SIMD_VLOW_PAIRS, first, second);
}

/* A vector with these four words, that costs nothing on the quick path; or none. */
static MirOperand window_of(SimdBuilder *out, const Word words[SIMD_QUAD_LANES]) {
    MirFunction *const function = out->function;
    if (is_whole_vector(words))
        return words[0].vector;
    const MirInstruction *const first = simd_detour_phi(function, words[0].vector);
    if (!first)
        return mir_none();
    MirBlock *const join = first->block;
    const uint32_t slow = join->predecessors.items[1]->is_cold;
    Word quick[SIMD_QUAD_LANES];
    MirOperand gathered[SIMD_QUAD_LANES];
    for (uint32_t lane = 0; lane < SIMD_QUAD_LANES; lane++) {
        const MirInstruction *const phi = simd_detour_phi(function, words[lane].vector);
        if (!phi || phi->block != join || words[lane].lane != words[0].lane)
            return mir_none();
        quick[lane] = trace(function, (Word){phi->sources[!slow], words[lane].lane});
        gathered[lane] = phi->sources[slow];
    }
    if (!is_whole_vector(quick))
        return mir_none();
    MirOperand ways[2];
    simd_go_before(out, join->predecessors.items[slow]->last);
    ways[slow] = transposed(out, gathered, words[0].lane);
    ways[!slow] = quick[0].vector;
    simd_go_before(out, join->first);
    return EMIT_VECTOR(out, MIR_PHI, ways[0], ways[1]);
}

/* One window if a vector is that; or two, of floats, if each of its quads is theirs as halves. */
static void find_windows(SimdBuilder *out, MirOperand vector, MirOperand windows[2]) {
    Word words[SIMD_QUAD_LANES], floats[2 * SIMD_QUAD_LANES];
    bool has_halves = true;
    for (uint32_t lane = 0; lane < SIMD_QUAD_LANES; lane++) {
        words[lane] = trace(out->function, (Word){vector, lane});
        has_halves = has_halves && trace_halves(out->function, words[lane], &floats[2 * lane]);
    }
    windows[0] = window_of(out, has_halves ? floats : words);
    if (has_halves && windows[0].kind)
        windows[1] = window_of(out, floats + SIMD_QUAD_LANES);
    if (!windows[has_halves].kind)
        windows[0] = vector;
}

/* Packed halves have their first quad's in a vector's low pair, and their second's in the high one. */
static bool cancel(SimdBuilder *out, MirInstruction *store, MirOperand windows[2]) {
    MirOperand *const stored = &store->sources[SIMD_AFTER_ADDRESS];
    if (!windows[0].kind)
        find_windows(out, *stored, windows);
    if (windows[0].value == stored->value)
        return false;
    const bool is_quad = store->opcode == SIMD_VSTORE_QUAD;
    if (!windows[1].kind) {
        *stored = windows[0];
    } else if (out->function->lanes <= (is_quad ? 2 : 1) * SIMD_QUAD_LANES) {
        simd_go_before(out, store);
        const MirOperand first = EMIT_VECTOR(out, SIMD_VFLOAT_TO_PACKED, windows[0]);
        const MirOperand second = EMIT_VECTOR(out, SIMD_VFLOAT_TO_PACKED, windows[1]);
        *stored =
            EMIT_VECTOR(out, is_quad && stored[1].value ? SIMD_VHIGH_PAIRS : SIMD_VLOW_PAIRS, first, second);
        if (is_quad)
            stored[1].value = 0;
    }
    return true;
}

/* ---- Sums of four ---- */

typedef struct {
    SimdBuilder *out;
    MirInstruction *sum;
    const uint32_t *reads; /* by register, for those that there were at the start */
    uint32_t count;
    bool gains; /* some transposition has no other reader */
} Sum;

static bool works_by_lane(uint32_t opcode) {
    switch (opcode) {
    case SIMD_VAND:
    case SIMD_VOR:
    case SIMD_VXOR:
    case SIMD_VSHL:
    case SIMD_VSHR:
    case SIMD_VSUB16:
    case SIMD_VMIXED_BYTE_PRODUCTS:
    case SIMD_VSIGNED_BYTE_PRODUCTS: return true;
    default: return false;
    }
}

static bool are_read_once(const Sum *sum, const MirOperand vectors[SIMD_QUAD_LANES]) {
    for (uint32_t index = 0; index < SIMD_QUAD_LANES; index++)
        if (vectors[index].value >= sum->count || sum->reads[vectors[index].value] != 1)
            return false;
    return true;
}

/* One lane of each quad, in all four. */
static MirOperand spread_lane(SimdBuilder *out, MirOperand vector, uint32_t lane) {
    const MirInstruction *const definition = mir_definition(out->function, vector);
    if (!definition || definition->opcode == SIMD_VBROADCAST || definition->opcode == SIMD_VZERO)
        return vector;
    const bool is_constant = definition->opcode == MIR_CONSTANT;
    uint32_t words[SIMD_MOST_LANES] = {0};
    for (uint32_t index = 0; index < out->function->lanes; index++) {
        const uint32_t source = index - index % SIMD_QUAD_LANES + lane;
        words[index] =
            is_constant ? out->function->pool.items[definition->sources[0].value + source] : source;
    }
    return is_constant ? simd_constant(out, words) : simd_permute(out, vector, words);
}

static bool is_zero(const MirFunction *function, MirOperand vector) {
    static const uint32_t zeros[SIMD_MOST_LANES];
    const MirInstruction *const constant = made_by(function, vector, MIR_CONSTANT);
    return constant && memcmp(&function->pool.items[constant->sources[0].value], zeros,
                              function->lanes * sizeof *zeros) == 0;
}

static bool are_one_value(const MirFunction *function, const MirOperand operands[SIMD_QUAD_LANES]) {
    const MirInstruction *const first = made_by(function, operands[0], MIR_CONSTANT);
    for (uint32_t index = 1; index < SIMD_QUAD_LANES; index++) {
        const MirInstruction *const other = first ? made_by(function, operands[index], MIR_CONSTANT) : NULL;
        if (other ? other->sources[0].value != first->sources[0].value
                  : !mir_same_operand(operands[index], operands[0]))
            return false;
    }
    return true;
}

/* Emits the vector that has one lane of each of four, from the windows that they come of; or gives none. */
static MirOperand row_of(Sum *sum, const MirOperand vectors[SIMD_QUAD_LANES], uint32_t lane, uint32_t depth,
                         bool is_alone) {
    SimdBuilder *const out = sum->out;
    simd_go_before(out, sum->sum);
    if (are_one_value(out->function, vectors))
        return spread_lane(out, vectors[0], lane);
    Word words[SIMD_QUAD_LANES];
    const MirInstruction *made[SIMD_QUAD_LANES];
    bool are_alike = depth;
    for (uint32_t index = 0; index < SIMD_QUAD_LANES; index++) {
        made[index] = mir_definition(out->function, vectors[index]);
        if (!made[index])
            return mir_none();
        are_alike &= made[index]->opcode == made[0]->opcode;
        words[index] = trace(out->function, (Word){vectors[index], lane});
    }
    is_alone &= are_read_once(sum, vectors);
    if (!are_alike || !works_by_lane(made[0]->opcode)) {
        sum->gains |= is_alone;
        return window_of(out, words);
    }
    MirOperand rows[2];
    for (uint32_t side = 0; side < 2; side++) {
        const MirOperand sources[] = {made[0]->sources[side], made[1]->sources[side], made[2]->sources[side],
                                      made[3]->sources[side]};
        rows[side] = row_of(sum, sources, lane, depth - 1, is_alone);
        if (!rows[side].kind)
            return mir_none();
    }
    simd_go_before(out, sum->sum);
    const bool shifts = made[0]->opcode == SIMD_VSHL || made[0]->opcode == SIMD_VSHR;
    return shifts && is_zero(out->function, rows[1]) ? rows[0]
                                                     : EMIT_VECTOR(out, made[0]->opcode, rows[0], rows[1]);
}

/* The terms of ((a + b) + c) + d, in pairs of 16 bits. */
static bool find_terms(const MirFunction *function, const MirInstruction *sum,
                       MirOperand terms[SIMD_QUAD_LANES]) {
    for (uint32_t index = SIMD_QUAD_LANES; --index; sum = made_by(function, terms[0], SIMD_VADD16)) {
        if (!sum)
            return false;
        terms[index] = sum->sources[1];
        terms[0] = sum->sources[0];
    }
    return !sum;
}

static MirOperand add_neighbours(SimdBuilder *out, const MirOperand rows[2]) {
    const MirOperand low = EMIT_VECTOR(out, SIMD_VZIP_LOW, rows[0], rows[1]);
    return EMIT_VECTOR(out, SIMD_VADD16, low, EMIT_VECTOR(out, SIMD_VZIP_HIGH, rows[0], rows[1]));
}

/* What it emits in vain is dead. */
static void sum_rows(Sum *sum, const MirOperand terms[SIMD_QUAD_LANES]) {
    SimdBuilder *const out = sum->out;
    MirOperand rows[SIMD_QUAD_LANES];
    for (uint32_t lane = 0; lane < SIMD_QUAD_LANES; lane++) {
        rows[lane] = row_of(sum, terms, lane, MOST_STEPS, true);
        if (!rows[lane].kind || !sum->gains)
            return;
    }
    simd_go_before(out, sum->sum);
    const MirOperand first = add_neighbours(out, rows), second = add_neighbours(out, rows + 2);
    sum->sum->sources[0] = EMIT_VECTOR(out, SIMD_VLOW_PAIRS, first, second);
    sum->sum->sources[1] = EMIT_VECTOR(out, SIMD_VHIGH_PAIRS, first, second);
}

/* The instruction that makes what a vector store stores, if that merges two vectors; or NULL. */
static const MirInstruction *stored_merge(const MirFunction *function, const MirInstruction *store) {
    const MirInstruction *const last = store->opcode == SIMD_VSTORE_QUAD || store->opcode == SIMD_VSTORE
                                           ? mir_definition(function, store->sources[SIMD_AFTER_ADDRESS])
                                           : NULL;
    return last && simd_merged_words(last->opcode) ? last : NULL;
}

void simd_cancel_transposes(SimdBuilder *out) {
    MirFunction *const function = out->function;
    const uint32_t count = function->registers.count;
    MirOperand *windows = NULL; /* two for each register that is stored */
    const uint32_t *reads = NULL;
    bool has_changed = false;
    out->step = UINT32_MAX; /* so that no constant is at hand */
    MIR_FOR_EACH_BLOCK (block, function)
        for (MirInstruction *instruction = block->first; instruction && !block->is_cold;
             instruction = instruction->next) {
            const MirInstruction *const merge = stored_merge(function, instruction);
            MirOperand terms[SIMD_QUAD_LANES];
            if (merge) {
                windows = windows ? windows : NEW_ARRAY(function->context, MirOperand, 2 * (size_t)count);
                has_changed |= cancel(out, instruction, &windows[2 * (size_t)merge->results[0].value]);
            } else if (instruction->opcode == SIMD_VADD16 && find_terms(function, instruction, terms)) {
                reads = reads ? reads : mir_count_reads(function);
                sum_rows(&(Sum){out, instruction, reads, count, false}, terms);
            }
        }
    if (has_changed || function->registers.count != count) {
        mir_number_values(function);
        mir_remove_dead_code(function);
    }
}
