/* WebGPU's translators make every loop finite, lest a driver assume that it is: two words count down from all
 * ones, and the loop ends when both are zero.
 *
 *     high, low = phi -1, -1
 *     if (high == 0 && low == 0) break        =>    nothing
 *     high -= low == 0; low -= 1
 *
 * That takes centuries, and nothing here assumes that a loop ends. So the test is dropped, once it is shown
 * that no path gives the two words anything but their start or one step down. */
#include "codegen/cpu/countdowns.h"

#include "codegen/cleanup.h"

enum { MOST_STATES = 256 };

typedef struct {
    MirOperand high, low;
} Count;

/* The other source of an instruction that has this opcode and this immediate for its second; or none. */
static MirOperand source_with(const MirFunction *function, MirOperand value, uint32_t opcode, uint32_t bits) {
    const MirInstruction *const definition = mir_definition(function, value);
    return definition && definition->opcode == opcode && mir_is_immediate(definition->sources[1], bits)
               ? definition->sources[0]
               : mir_none();
}

static bool is_word(const MirFunction *function, MirOperand value) {
    return mir_is_whole(value) && mir_register(function, value)->class == MIR_B32 &&
           !mir_is_tuple(function, value);
}

/* The count that this is one less than, or one of none. */
static Count count_before(const MirFunction *function, Count count) {
    const MirInstruction *const high = mir_definition(function, count.high);
    const MirOperand low = source_with(function, count.low, MIR_ADD, UINT32_MAX);
    if (high->opcode != MIR_SUB || low.kind == MIR_NONE)
        return (Count){0};
    const MirOperand borrows = source_with(function, high->sources[1], MIR_AND, 1);
    const bool is_borrow = mir_same_operand(source_with(function, borrows, MIR_EQ, 0), low) ||
                           mir_same_operand(source_with(function, borrows, MIR_EQ, UINT32_MAX), count.low);
    return is_borrow ? (Count){high->sources[0], low} : (Count){0};
}

typedef struct {
    Count items[MOST_STATES];
    uint32_t count;
} States;

/* False if there are too many. */
static bool add_state(States *states, Count state) {
    for (uint32_t index = 0; index < states->count; index++)
        if (mir_same_operand(states->items[index].high, state.high) &&
            mir_same_operand(states->items[index].low, state.low))
            return true;
    if (states->count == MOST_STATES)
        return false;
    states->items[states->count++] = state;
    return true;
}

static bool counts_down(const MirFunction *function, Count tested) {
    States states = {{tested}, 1};
    for (uint32_t next = 0; next < states.count; next++) {
        const Count state = states.items[next];
        if (mir_is_immediate(state.high, UINT32_MAX) && mir_is_immediate(state.low, UINT32_MAX))
            continue;
        if (!is_word(function, state.high) || !is_word(function, state.low))
            return false;
        const MirInstruction *const high = mir_definition(function, state.high);
        const MirInstruction *const low = mir_definition(function, state.low);
        const bool is_join = high->opcode == MIR_PHI && low->opcode == MIR_PHI && high->block == low->block;
        for (uint32_t way = 0; way < (is_join ? high->source_count : 1U); way++)
            if (!add_state(&states, is_join ? (Count){high->sources[way], low->sources[way]}
                                            : count_before(function, state)))
                return false;
    }
    return true;
}

static bool is_out_of_reach(const MirFunction *function, MirOperand condition) {
    const MirInstruction *const both = mir_definition(function, condition);
    if (!both || both->opcode != MIR_AND)
        return false;
    const MirOperand first = source_with(function, both->sources[0], MIR_EQ, 0);
    const MirOperand second = source_with(function, both->sources[1], MIR_EQ, 0);
    return first.kind != MIR_NONE && second.kind != MIR_NONE &&
           (counts_down(function, (Count){first, second}) || counts_down(function, (Count){second, first}));
}

/* Whether a block only leaves its loop, for a place that is in no loop or has another way in. Then this loop
 * and those around it keep their back edges without it. */
static bool is_exit(const MirFunction *function, const MirBlock *block) {
    if (block->predecessors.count != 1 || block->last->opcode != MIR_JUMP)
        return false;
    const MirBlock *const after = mir_block(function, block->last->sources[0]);
    return !mir_is_in_loop(after, block->predecessors.items[0]->loop) &&
           (!after->loop || after->predecessors.count > 1);
}

void cpu_drop_countdowns(MirFunction *function) {
    bool has_dropped = false;
    MIR_FOR_EACH_BLOCK (block, function) {
        MirInstruction *const branch = block->last;
        if (!block->loop || branch->opcode != MIR_BRANCH || !is_out_of_reach(function, branch->sources[0]) ||
            !is_exit(function, mir_block(function, branch->sources[1])))
            continue;
        branch->opcode = MIR_JUMP;
        branch->sources[0] = branch->sources[2];
        branch->source_count = 1;
        has_dropped = true;
    }
    if (has_dropped) {
        mir_join_blocks(function);
        mir_remove_dead_code(function);
    }
}
