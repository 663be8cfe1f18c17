/* Lets products of cooperative matrices share work, once the whole function is in SSA.
 *
 *     b = matrix_load p                   b = matrix_load p
 *     x = matrix_product b, a0, c0   =>   x, y = matrix_product b, a0, c0, a1, c1
 *     b2 = matrix_load p
 *     y = matrix_product b2, a1, c1
 *
 * A load or a transposition that its block has done before is dropped. A product reads past a transposition
 * of its right factor, and past a constant addend. Two of the least height with one right factor become one,
 * whose kernel reads each element of that factor once for both. */
#include "codegen/lower/lowering.h"
#include "codegen/replace.h"
#include "mir/matrix.h"

enum { WINDOW = 16 }; /* how many earlier instructions of each kind are looked at */

typedef struct {
    MirInstruction *items[WINDOW];
    uint32_t next;
} Recent;

typedef struct {
    MirFunction *function;
    MirReplacements *replacements;
    Recent loads;    /* since anything was written, with transpositions */
    Recent products; /* whose results nothing has read */
} Sharing;

static void remember(Recent *recent, MirInstruction *instruction) {
    recent->items[recent->next++ % WINDOW] = instruction;
}

static void share_load(Sharing *sharing, MirInstruction *load) {
    for (uint32_t index = 0; index < WINDOW; index++) {
        const MirInstruction *const earlier = sharing->loads.items[index];
        if (earlier && mir_are_alike(sharing->function, earlier, load)) {
            sharing->replacements[load->results[0].value] = earlier->results[0];
            mir_remove(load);
            return;
        }
    }
    remember(&sharing->loads, load);
}

static void read_past(const Emitter *out, MirInstruction *product) {
    MirOperand *const sources = product->sources;
    const MirInstruction *const turn = defined_by(out, sources[MIR_PRODUCT_RIGHT], MIR_MATRIX_TRANSPOSE);
    if (turn) {
        sources[MIR_PRODUCT_RIGHT] = turn->sources[0];
        sources[MIR_PRODUCT_BY_ROWS] = mir_immediate(true);
    }
    const MirInstruction *const fill = defined_by(out, sources[MIR_PRODUCT_ADDEND], MIR_MATRIX_FILL);
    if (fill && fill->sources[0].kind == MIR_IMMEDIATE)
        sources[MIR_PRODUCT_ADDEND] = fill->sources[0];
}

static bool can_pair(const MirInstruction *first, const MirInstruction *second) {
    for (uint32_t index = 0; index < MIR_PRODUCT_LEFT; index++)
        if (!mir_same_operand(first->sources[index], second->sources[index]))
            return false;
    return true;
}

/* The pair takes the place of the second, where the sources of both are at hand. */
static void pair(MirFunction *function, MirInstruction *first, MirInstruction *second) {
    MirInstruction *const both = mir_new_instruction(function, MIR_MATRIX_PRODUCT, MIR_MOST_PRODUCTS,
                                                     MIR_PRODUCT_SOURCES + MIR_PRODUCT_NEXT);
    both->results[0] = first->results[0];
    both->results[1] = second->results[0];
    memcpy(both->sources, first->sources, MIR_PRODUCT_SOURCES * sizeof(MirOperand));
    memcpy(both->sources + MIR_PRODUCT_SOURCES, second->sources + MIR_PRODUCT_LEFT,
           MIR_PRODUCT_NEXT * sizeof(MirOperand));
    both->line = second->line;
    mir_insert(function, second->block, second, both);
    mir_remove(first);
    mir_remove(second);
}

static void share_product(Sharing *sharing, MirInstruction *product) {
    if (product->sources[MIR_PRODUCT_ROWS].value != MIR_MATRIX_TILE)
        return;
    for (uint32_t index = 0; index < WINDOW; index++) {
        MirInstruction **const earlier = &sharing->products.items[index];
        if (*earlier && can_pair(*earlier, product)) {
            pair(sharing->function, *earlier, product);
            *earlier = NULL;
            return;
        }
    }
    remember(&sharing->products, product);
}

/* A product whose result is read can no longer move down. */
static void note_reads(Sharing *sharing, const MirInstruction *instruction) {
    MIR_FOR_EACH_SOURCE (source, instruction)
        for (uint32_t index = 0; index < WINDOW && mir_is_tuple(sharing->function, *source); index++) {
            MirInstruction **const product = &sharing->products.items[index];
            if (*product && (*product)->results[0].value == source->value)
                *product = NULL;
        }
}

void share_matrices(Emitter *out) {
    MirFunction *const function = out->function;
    MirReplacements *const replacements = NEW_ARRAY(out->context, MirReplacements, function->registers.count);
    MIR_FOR_EACH_BLOCK (block, function) {
        Sharing sharing = {function, .replacements = replacements};
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            const uint32_t opcode = instruction->opcode;
            mir_replace_sources(replacements, instruction);
            note_reads(&sharing, instruction);
            if (opcode == MIR_MATRIX_LOAD || opcode == MIR_MATRIX_TRANSPOSE) {
                share_load(&sharing, instruction);
            } else if (opcode == MIR_MATRIX_PRODUCT) {
                read_past(out, instruction);
                share_product(&sharing, instruction);
            } else if (opcode == MIR_BARRIER) {
                sharing = (Sharing){function, .replacements = replacements};
            } else if ((mir_shared_opcodes[opcode].properties & MIR_WRITES) ||
                       (instruction->flags & MIR_ORDERS)) {
                sharing.loads = (Recent){0};
            }
        }
    }
    mir_replace_all(function, replacements);
}
