/* Spares products of cooperative matrices some of the work that leads up to them.
 *
 * A load or a transposition that its block has done before is dropped. A product reads past a transposition
 * of its right factor, whose elements it takes one by one in either order, and past a constant addend. */
#include "codegen/lower/lowering.h"
#include "codegen/replace.h"
#include "mir/matrix.h"

enum { WINDOW = 16 };

/* The latest loads and transpositions, since anything was written. */
typedef struct {
    const MirInstruction *items[WINDOW];
    uint32_t count;
} Recent;

static void share_load(const MirFunction *function, Recent *recent, MirReplacements *replacements,
                       MirInstruction *load) {
    for (uint32_t index = 0; index < WINDOW && index < recent->count; index++)
        if (mir_are_alike(function, recent->items[index], load)) {
            replacements[load->results[0].value] = recent->items[index]->results[0];
            mir_remove(load);
            return;
        }
    recent->items[recent->count++ % WINDOW] = load;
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

void share_matrices(Emitter *out) {
    MirFunction *const function = out->function;
    MirReplacements *const replacements = NEW_ARRAY(out->context, MirReplacements, function->registers.count);
    MIR_FOR_EACH_BLOCK (block, function) {
        Recent recent = {0};
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            const uint32_t opcode = instruction->opcode;
            mir_replace_sources(replacements, instruction);
            if (opcode == MIR_MATRIX_LOAD || opcode == MIR_MATRIX_TRANSPOSE)
                share_load(function, &recent, replacements, instruction);
            else if (opcode == MIR_MATRIX_PRODUCT)
                read_past(out, instruction);
            else if ((mir_shared_opcodes[opcode].properties & MIR_WRITES) ||
                     (instruction->flags & MIR_ORDERS))
                recent.count = 0;
        }
    }
    mir_replace_all(function, replacements);
}
