/* A move is emitted once nothing still needs the old value of its result. What is then left are cycles. */
#include "codegen/coalesce/parallel_copy.h"

struct MirCopyPlace {
    uint32_t writer;  /* the move that is yet to write it, plus 1; or 0 */
    uint32_t readers; /* how many moves are yet to read it */
    MirOperand spare; /* another register that has been given its old value, or MIR_NONE */
};

MirParallelCopy mir_new_parallel_copy(MirFunction *function) {
    return (MirParallelCopy){.function = function,
                             .places = NEW_ARRAY(function->context, MirCopyPlace, function->registers.count)};
}

void mir_add_move(MirParallelCopy *copy, MirMove move) {
    if (mir_same_operand(move.result, move.source) || copy->places[move.result.value].writer)
        return;
    PUSH(copy->function->context, copy->moves, move);
    copy->places[move.result.value].writer = copy->moves.count;
    if (move.source.kind == MIR_VIRTUAL && move.source.value != move.result.value)
        copy->places[move.source.value].readers++;
}

static MirInstruction *emit(MirParallelCopy *copy, MirInstruction *place, MirMove move) {
    MirInstruction *const instruction = mir_insert_copy(copy->function, place, move.result, move.source);
    instruction->line = move.line;
    copy->move_count += move.source.kind == MIR_VIRTUAL;
    return instruction;
}

static void emit_ready_moves(MirParallelCopy *copy, MirInstruction *place) {
    for (uint32_t index = 0; index < copy->ready.count; index++) {
        const MirMove move = copy->moves.items[copy->ready.items[index]];
        const MirInstruction *const instruction = emit(copy, place, move);
        copy->places[move.result.value].writer = 0;
        if (move.source.kind != MIR_VIRTUAL || move.source.value == move.result.value)
            continue;
        MirCopyPlace *const source = &copy->places[move.source.value];
        if (mir_is_move(copy->function, instruction))
            source->spare = move.result;
        if (--source->readers == 0 && source->writer)
            PUSH(copy->function->context, copy->ready, source->writer - 1);
    }
    copy->ready.count = 0;
}

/* The move that overwrites what another, in a cycle, reads. */
static MirMove *next_in_cycle(const MirParallelCopy *copy, const MirMove *move) {
    return &copy->moves.items[copy->places[move->source.value].writer - 1];
}

static void emit_cycle(MirParallelCopy *copy, MirInstruction *place, MirMove *start) {
    MirMove *last = next_in_cycle(copy, start);
    while (last != start && copy->places[last->source.value].spare.kind == MIR_NONE)
        last = next_in_cycle(copy, last);
    MirOperand spare = copy->places[last->source.value].spare;
    if (spare.kind == MIR_NONE) {
        spare = mir_new_register_like(copy->function, last->source);
        emit(copy, place, (MirMove){spare, mir_virtual(last->source.value), last->line});
        copy->cycle_count++;
    }
    for (const MirMove *move = next_in_cycle(copy, last); move != last; move = next_in_cycle(copy, move)) {
        emit(copy, place, *move);
        copy->places[move->result.value].writer = 0;
    }
    MirMove closing = *last;
    closing.source.value = spare.value;
    emit(copy, place, closing);
    copy->places[closing.result.value].writer = 0;
}

void mir_emit_moves(MirParallelCopy *copy, MirInstruction *place) {
    MirMove *const moves = copy->moves.items;
    for (uint32_t index = 0; index < copy->moves.count; index++)
        if (!copy->places[moves[index].result.value].readers)
            PUSH(copy->function->context, copy->ready, index);
    emit_ready_moves(copy, place);
    for (uint32_t index = 0; index < copy->moves.count; index++)
        if (copy->places[moves[index].result.value].writer)
            emit_cycle(copy, place, &moves[index]);
    for (uint32_t index = 0; index < copy->moves.count; index++)
        if (moves[index].source.kind == MIR_VIRTUAL)
            copy->places[moves[index].source.value] = (MirCopyPlace){0};
    copy->moves.count = 0;
}
