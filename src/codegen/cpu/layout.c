/* Passes over blocks that only jump, lets each branch fall into what follows, and repeats a loop's test at
 * its end. Loops are not aligned: the padding runs on each entry, and gained no time on the benchmark's
 * kernels. */
#include "codegen/cpu/layout.h"

enum { LONGEST_REPEATED_TEST = 4 };

typedef struct {
    const MirFunction *function;
    const CpuWriter *writer;
    void *encoder;
    uint64_t *counters;
    bool *is_skipped;     /* by block id: it only jumps, so those who would go there go on */
    const MirBlock *next; /* the block that the present one falls into, or NULL */
} Layout;

static const MirBlock *destination(const Layout *layout, const MirBlock *block) {
    while (layout->is_skipped[block->id])
        block = mir_block(layout->function, block->last->sources[0]);
    return block;
}

static void go_to(const Layout *layout, const MirBlock *block) {
    if (block != layout->next)
        layout->writer->jump(layout->encoder, block->id);
}

static void branch(const Layout *layout, const MirInstruction *terminator, MirBlock *const *successors) {
    const MirBlock *const if_true = destination(layout, successors[0]);
    const MirBlock *const if_false = destination(layout, successors[1]);
    const bool is_negated = if_true == layout->next || (if_false != layout->next && if_true->is_cold);
    layout->counters[CPU_COUNT_BRANCHES]++;
    layout->writer->branch(layout->encoder, terminator, is_negated, (is_negated ? if_false : if_true)->id);
    go_to(layout, is_negated ? if_true : if_false);
}

static bool does_nothing(const MirInstruction *instruction) {
    return instruction->opcode == MIR_UNDEF ||
           (instruction->opcode == MIR_COPY && instruction->sources[0].kind == instruction->results[0].kind &&
            instruction->sources[0].value == instruction->results[0].value);
}

static void count(const Layout *layout, const MirInstruction *instruction) {
    uint64_t *const counters = layout->counters;
    MIR_FOR_EACH_SOURCE (source, instruction)
        counters[CPU_COUNT_RELOADS] += source->kind == MIR_SLOT;
    counters[CPU_COUNT_SPILLS] += instruction->result_count && instruction->results[0].kind == MIR_SLOT;
    counters[CPU_COUNT_CONSTANT_LOADS] += instruction->opcode == MIR_CONSTANT;
    counters[CPU_COUNT_EXTENSIONS] += instruction->opcode == MIR_SEXT || instruction->opcode == MIR_ZEXT;
}

static void find_skipped_blocks(Layout *layout) {
    const MirFunction *const function = layout->function;
    layout->is_skipped = NEW_ARRAY(function->context, bool, function->blocks_by_id.count);
    MIR_FOR_EACH_BLOCK (block, function) {
        const MirInstruction *first = block->first;
        while (does_nothing(first))
            first = first->next;
        layout->is_skipped[block->id] = block->index && first->opcode == MIR_JUMP &&
                                        destination(layout, mir_block(function, first->sources[0])) != block;
    }
}

/* Whether a block is only a short test, which a jump back to it had better repeat: a trip then takes one jump
 * and not two. */
static bool is_short_test(const Layout *layout, const MirBlock *block) {
    uint32_t length = 0;
    MIR_FOR_EACH_INSTRUCTION (instruction, block)
        if (loses_registers(layout->writer->registers, instruction) ||
            (!does_nothing(instruction) && ++length > LONGEST_REPEATED_TEST))
            return false;
    return block->last->opcode != MIR_JUMP && block->last->opcode != MIR_RETURN;
}

/* The test that a block repeats in place of its jump, or NULL. */
static const MirBlock *repeated_test(const Layout *layout, const MirBlock *block) {
    if (block->is_cold || block->last->opcode != MIR_JUMP || layout->is_skipped[block->id])
        return NULL;
    const MirBlock *const target = destination(layout, mir_block(layout->function, block->last->sources[0]));
    return target->index < block->index && is_short_test(layout, target) ? target : NULL;
}

static const MirBlock *block_after(const Layout *layout, const MirBlock *block) {
    const MirBlocks blocks = layout->function->blocks;
    uint32_t next = block->index + 1;
    while (next < blocks.count && layout->is_skipped[blocks.items[next]->id])
        next++;
    return next < blocks.count ? blocks.items[next] : NULL;
}

static void write_range(const Layout *layout, const MirInstruction *first, const MirInstruction *end) {
    for (const MirInstruction *instruction = first; instruction != end; instruction = instruction->next) {
        if (does_nothing(instruction))
            continue;
        count(layout, instruction);
        MirBlock *successors[MIR_MOST_SUCCESSORS];
        switch (instruction->next ? 0 : mir_successors(layout->function, instruction->block, successors)) {
        case 0: layout->writer->encode(layout->encoder, instruction); break;
        case 1: go_to(layout, destination(layout, successors[0])); break;
        default: branch(layout, instruction, successors); break;
        }
    }
}

void cpu_write_blocks(const MirFunction *function, const CpuWriter *writer, void *encoder,
                      uint64_t *counters) {
    Layout layout = {function, writer, encoder, .counters = counters};
    find_skipped_blocks(&layout);

    for (const MirBlock *block = function->blocks.items[0]; block; block = layout.next) {
        const MirBlock *const test = repeated_test(&layout, block);
        layout.next = block_after(&layout, block);
        writer->start_block(encoder, block->id);
        write_range(&layout, block->first, test ? block->last : NULL);
        write_range(&layout, test ? test->first : NULL, NULL);
    }
}

Registers cpu_written_registers(const MirFunction *function, const RegisterFile *file) {
    Registers written = 0;
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            const Constraints *const constraints = &file->constraints[instruction->opcode];
            written |= loses_registers(file, instruction) ? 0 : constraints->clobbers;
            if (constraints->consumed_source)
                written |= REGISTER_BIT(instruction->sources[instruction->source_count - 1].value);
            MIR_FOR_EACH_RESULT (result, instruction)
                written |= result->kind == MIR_PHYSICAL ? REGISTER_BIT(result->value) : 0;
        }
    return written;
}
