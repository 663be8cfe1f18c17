/* Where cooperative matrices lie.
 *
 * Most factors are loaded, used and forgotten with no barrier between. In each lane group's own frame they
 * would push everything else out of the nearest cache. So all the lane groups keep such passing matrices in
 * the first frame, and a place is used again as soon as its matrix is dead.
 *
 * Subgroups that run one after another also tend to load the same factor from shared memory, right after a
 * barrier. Without a race it cannot change in between. Such a matrix keeps its place to itself, with a key
 * that says where it came from, and is loaded only if that differs. Every lane group clears the key before
 * the barrier. */
#include <stddef.h>

#include "codegen/simd/matrix.h"

enum { MOST_PLACES = 64, MOST_KEYED_BYTES = 1 << 14 };

typedef struct {
    uint32_t stretch; /* of code without a barrier or a label, that first names it; or 0 */
    uint32_t last;    /* the number of the last instruction that does */
    uint32_t writes;
    bool is_passing;
} Life;

typedef struct {
    uint32_t offset, bytes, busy_until;
} Place;

static void note_mention(Life *life, const MirInstruction *instruction, bool defines, uint32_t stretch) {
    const bool is_first = !life->stretch;
    life->is_passing = mir_is_matrix_opcode(instruction->opcode) &&
                       (is_first ? defines : life->is_passing && life->stretch == stretch);
    life->stretch = is_first ? stretch : life->stretch;
    life->last = instruction->number;
}

/* By register; or NULL if there are no matrices. */
static Life *find_lives(const MirFunction *lowered) {
    bool has_matrices = false;
    MIR_FOR_EACH_BLOCK (block, lowered)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            has_matrices |= mir_is_matrix_opcode(instruction->opcode);
    if (!has_matrices)
        return NULL;
    Life *const lives = NEW_ARRAY(lowered->context, Life, lowered->registers.count);
    uint32_t stretch = 0, number = 0;
    MIR_FOR_EACH_BLOCK (block, lowered)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            stretch += instruction == block->first || instruction->opcode == MIR_BARRIER;
            instruction->number = ++number;
            MIR_FOR_EACH_SOURCE (source, instruction)
                if (mir_is_tuple(lowered, *source))
                    note_mention(&lives[source->value], instruction, false, stretch);
            MIR_FOR_EACH_RESULT (result, instruction)
                if (mir_is_tuple(lowered, *result)) {
                    note_mention(&lives[result->value], instruction, mir_is_whole(*result), stretch);
                    lives[result->value].writes++;
                }
        }
    return lives;
}

/* The next load of a matrix from shared memory, with nothing before it that writes or orders memory; or NULL.
 */
static const MirInstruction *next_quiet_load(const MirInstruction *after) {
    for (const MirInstruction *next = after->next; next; next = next->next) {
        if ((mir_shared_opcodes[next->opcode].properties & MIR_WRITES) || (next->flags & MIR_ORDERS))
            break;
        if (next->opcode == MIR_MATRIX_LOAD &&
            mir_is_immediate(next->sources[MIR_REGION], MIR_REGION_SHARED) &&
            next->sources[MIR_MATRIX_STEP].kind == MIR_IMMEDIATE)
            return next;
    }
    return NULL;
}

static void give_keys(Simd *simd, const Life *lives, const MirInstruction *barrier) {
    uint32_t room = MOST_KEYED_BYTES;
    for (const MirInstruction *load = barrier; (load = next_quiet_load(load));) {
        const MirOperand matrix = load->results[0];
        const uint32_t bytes = simd_matrix_words(simd, matrix) * SIMD_WORD_BYTES;
        if (!lives[matrix.value].is_passing || lives[matrix.value].writes != 1 || bytes > room)
            continue;
        room -= bytes;
        SimdFacts *const facts = &simd->facts[matrix.value];
        facts->frame_offset = simd_reserve_frame(simd, bytes + SIMD_CACHE_LINE);
        facts->is_in_first_frame = facts->has_key = true;
    }
}

SimdAddress simd_matrix_key(Simd *simd, MirOperand tuple) {
    return simd_displaced(simd_matrix_address(simd, tuple), simd_matrix_words(simd, tuple) * SIMD_WORD_BYTES);
}

void simd_clear_matrix_keys(Simd *simd, const MirInstruction *barrier) {
    for (const MirInstruction *load = barrier; (load = next_quiet_load(load));)
        if (simd->facts[load->results[0].value].has_key) {
            const SimdAddress key = simd_matrix_key(simd, load->results[0]);
            EMIT_EFFECT(simd->out, SIMD_STORE64, ADDRESS_SOURCES(key),
                        EMIT_LONG(simd->out, MIR_COPY, mir_immediate(UINT32_MAX)));
        }
}

void simd_place_matrices(Simd *simd) {
    const Life *const lives = find_lives(simd->lowered);
    if (!lives)
        return;
    MIR_FOR_EACH_BLOCK (block, simd->lowered)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            if (instruction->opcode == MIR_BARRIER)
                give_keys(simd, lives, instruction);
    Place places[MOST_PLACES];
    uint32_t count = 0;
    MIR_FOR_EACH_BLOCK (block, simd->lowered)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            MIR_FOR_EACH_RESULT (result, instruction) {
                SimdFacts *const facts = &simd->facts[result->value];
                if (!lives[result->value].is_passing || facts->frame_offset || !mir_is_whole(*result))
                    continue;
                const uint32_t bytes = simd_matrix_words(simd, *result) * SIMD_WORD_BYTES;
                Place *place = places;
                while (place < places + count &&
                       (place->bytes != bytes || place->busy_until >= instruction->number))
                    place++;
                if (place == places + MOST_PLACES)
                    continue;
                if (place == places + count)
                    places[count++] = (Place){simd_reserve_frame(simd, bytes), .bytes = bytes};
                place->busy_until = lives[result->value].last;
                facts->frame_offset = place->offset;
                facts->is_in_first_frame = simd->interface->has_barriers;
            }
}

SimdAddress simd_matrix_address(Simd *simd, MirOperand tuple) {
    SimdAddress address = simd_tuple_address(simd, tuple);
    if (simd->facts[tuple.value].is_in_first_frame)
        address.base = simd_load_invariant(simd->out, SIMD_LOAD64, MIR_B64,
                                           simd_at(mir_physical(SIMD_WORKER), offsetof(SimdWorker, frames)));
    return address;
}
