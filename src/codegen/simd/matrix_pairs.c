/* Pairs products of cooperative matrices that have the least height and the same right factor. The kernel
 * then reads each element of that factor once for both, and is no longer held back by its loads.
 *
 *     t[0..31] = matrix_product b, a0, t[0..31]
 *     t[32..63] = matrix_product b, a1, t[32..63]   =>   t[0..31], t[32..63] = matrix_product b, ...
 *
 * It runs once tuples are storage, when sums in one array no longer depend on each other. */
#include "codegen/simd/matrix.h"

enum { FARTHEST_PARTNER = 256 }; /* in instructions */

static bool writes_what_is_named(const MirFunction *lowered, const MirInstruction *writer,
                                 const MirInstruction *other) {
    MIR_FOR_EACH_RESULT (result, writer)
        for (uint32_t index = 0; index < other->result_count + other->source_count; index++)
            if (simd_tuples_overlap(lowered, *result, other->results[index]))
                return true;
    return false;
}

static bool is_short_product(const MirInstruction *instruction) {
    return instruction->opcode == MIR_MATRIX_PRODUCT && instruction->result_count == 1 &&
           instruction->sources[MIR_PRODUCT_ROWS].value == MIR_MATRIX_TILE;
}

static bool are_partners(const MirInstruction *first, const MirInstruction *second) {
    bool are_alike = is_short_product(second);
    for (uint32_t index = 0; are_alike && index < MIR_PRODUCT_LEFT; index++)
        are_alike = mir_same_operand(first->sources[index], second->sources[index]);
    return are_alike;
}

/* A later product that this one may be put off until; or NULL. */
static MirInstruction *find_partner(const MirFunction *lowered, const MirInstruction *product) {
    MirInstruction *later = product->next;
    for (uint32_t distance = 0; later && distance < FARTHEST_PARTNER; distance++, later = later->next) {
        if (later->opcode == MIR_BARRIER || writes_what_is_named(lowered, product, later) ||
            writes_what_is_named(lowered, later, product))
            break;
        if (are_partners(product, later))
            return later;
    }
    return NULL;
}

static void pair(MirFunction *lowered, MirInstruction *first, MirInstruction *second) {
    MirInstruction *const both = mir_new_instruction(lowered, MIR_MATRIX_PRODUCT, MIR_MOST_PRODUCTS,
                                                     MIR_PRODUCT_SOURCES + MIR_PRODUCT_NEXT);
    both->results[0] = first->results[0];
    both->results[1] = second->results[0];
    memcpy(both->sources, first->sources, MIR_PRODUCT_SOURCES * sizeof(MirOperand));
    memcpy(both->sources + MIR_PRODUCT_SOURCES, second->sources + MIR_PRODUCT_LEFT,
           MIR_PRODUCT_NEXT * sizeof(MirOperand));
    both->line = second->line;
    mir_insert(lowered, second->block, second, both);
    mir_remove(second);
    mir_remove(first);
}

void simd_pair_products(MirFunction *lowered) {
    MIR_FOR_EACH_BLOCK (block, lowered)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            MirInstruction *const partner =
                is_short_product(instruction) ? find_partner(lowered, instruction) : NULL;
            if (partner)
                pair(lowered, instruction, partner);
        }
}
