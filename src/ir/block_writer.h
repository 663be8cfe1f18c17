/* What write_function.c, which lays out basic blocks, shares with write_run.c, which fills them. */
#ifndef SPRY_IR_BLOCK_WRITER_H
#define SPRY_IR_BLOCK_WRITER_H

#include "ir/writer.h"

typedef struct {
    Instruction *region;
    bool needs_merge; /* its OpLoopMerge is still to come, so the open block is its header */
    uint32_t phis_at; /* places in `code` that await the back edge and the continue target */
    uint32_t continue_at;
    uint32_t first_id; /* of the values after its header; UINT32_MAX until that ends */
} OpenLoop;

typedef struct {
    Writer *writer;
    Module *module;
    uint32_t block; /* the id of the open block, or 0 */
    bool is_merge_block;
    bool has_handles;
    bool is_continuable;           /* the open block holds nothing that would be amiss in a continue target */
    uint32_t first_id;             /* of the values in the open block */
    uint32_t body_start, body_end; /* in a continue construct, the ids of the values in its loop's body */
    Instructions
        convergent;   /* the values since the latest conditional branch that may depend on who runs them */
    uint32_t nesting; /* counts constructs that have a merge instruction */
    OpenLoop *loop;
    Instruction *dead_end; /* in a continue construct, which may not stop short, the label to go to instead */
} BlockWriter;

/* append_words, in the function. */
static inline uint32_t *append_code(const BlockWriter *blocks, uint32_t opcode, uint32_t count) {
    return append_words(blocks->writer, &blocks->writer->code, opcode, count);
}

/* Puts an instruction's location in force. */
static ALWAYS_INLINE void move_to(const BlockWriter *blocks, const Instruction *instruction) {
    const Location *const current = &blocks->writer->location;
    if (UNLIKELY((uintptr_t)instruction->location | (uintptr_t)current->line |
                 (uintptr_t)current->debug_line | (uintptr_t)current->scope))
        write_location(blocks->writer, instruction->location, true);
}

/* Writes instructions from `first` on into the open block, and returns the first one that is control flow. */
Instruction *write_run(BlockWriter *blocks, Instruction *first);

/* Ends the open block with a return or a kill. */
void write_terminator(BlockWriter *blocks, Instruction *terminator);

/* Keeps in their places the samples and the like from which a user's operands, from `first` on, are computed.
 */
void pin_convergent(BlockWriter *blocks, const Instruction *user, uint32_t first);

#endif
