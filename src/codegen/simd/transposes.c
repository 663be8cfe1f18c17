/* A load of several words transposes its windows into a vector for each word, and a store transposes such
 * vectors back. Where nothing lies between the two but a conversion to halves, neither is needed. */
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

void simd_cancel_transposes(SimdBuilder *out) {
    MirFunction *const function = out->function;
    MirOperand *windows = NULL; /* two for each register that is stored */
    bool has_changed = false;
    MIR_FOR_EACH_BLOCK (block, function)
        for (MirInstruction *store = block->first; store && !block->is_cold; store = store->next) {
            if (store->opcode != SIMD_VSTORE_QUAD && store->opcode != SIMD_VSTORE)
                continue;
            const MirInstruction *const last = mir_definition(function, store->sources[SIMD_AFTER_ADDRESS]);
            if (!last || !simd_merged_words(last->opcode))
                continue;
            if (!windows)
                windows = NEW_ARRAY(function->context, MirOperand, 2 * (size_t)function->registers.count);
            has_changed |= cancel(out, store, &windows[2 * last->results[0].value]);
        }
    if (has_changed) {
        mir_number_values(function);
        mir_remove_dead_code(function);
    }
}
