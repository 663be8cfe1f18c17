/* Making and linking the parts of machine IR. */
#include "mir/mir.h"

#include "mir/target.h"

#define MIR_ROW(enumerator, name, properties) {name, properties},
const MirOpcodeFacts mir_shared_opcodes[MIR_FIRST_TARGET_OPCODE] = {MIR_OPCODES(MIR_ROW)};
#undef MIR_ROW

const MirClassFacts mir_shared_classes[MIR_FIRST_TARGET_CLASS] = {
    {"b8", 1, 0}, {"b16", 2, 0}, {"b32", 4, 0}, {"b64", 8, 0}};

MirFunction *mir_new_function(Context *context, const MirTarget *target) {
    MirFunction *const function = NEW(context, MirFunction);
    function->context = function->home = context;
    function->target = target;
    return function;
}

void mir_begin_work(MirFunction *function) {
    function->context = open_scratch(function->home);
}

void mir_end_work(MirFunction *function) {
    close_scratch(function->home);
    function->context = function->home;
}

MirBlock *mir_new_block(MirFunction *function) {
    MirBlock *const block = NEW(function->home, MirBlock);
    block->predecessors = (MirBlocks){block->first_predecessors, 0, COUNT_OF(block->first_predecessors)};
    block->id = function->blocks_by_id.count;
    PUSH(function->home, function->blocks_by_id, block);
    return block;
}

void mir_place_block(MirFunction *function, MirBlock *block) {
    block->index = function->blocks.count;
    PUSH(function->home, function->blocks, block);
}

MirOperand mir_new_register(MirFunction *function, uint32_t class, uint32_t count) {
    PUSH(function->home, function->registers, (MirRegister){.class = (uint8_t) class, .count = count});
    return mir_virtual(function->registers.count - 1);
}

MirOperand mir_new_register_like(MirFunction *function, MirOperand model) {
    const MirRegister old = *mir_register(function, model);
    const MirOperand made = mir_new_register(function, old.class, old.count);
    mir_register(function, made)->is_uniform = old.is_uniform;
    return made;
}

bool mir_has_tuples(const MirFunction *function) {
    for (uint32_t number = 0; number < function->registers.count; number++)
        if (function->registers.items[number].count > 1)
            return true;
    return false;
}

bool mir_writes_physicals(const MirFunction *function) {
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            MIR_FOR_EACH_RESULT (result, instruction)
                if (result->kind == MIR_PHYSICAL)
                    return true;
    return false;
}

bool mir_are_alike(const MirFunction *function, const MirInstruction *left, const MirInstruction *right) {
    if (left->opcode != right->opcode || left->flags != right->flags ||
        left->result_count != right->result_count || left->source_count != right->source_count)
        return false;
    for (uint32_t index = 0; index < left->result_count; index++) {
        MirOperand renamed = left->results[index];
        renamed.value = right->results[index].value;
        const MirRegister *const one = mir_register(function, left->results[index]);
        const MirRegister *const other = mir_register(function, right->results[index]);
        if (!mir_same_operand(renamed, right->results[index]) || !mir_same_kind(one, other) ||
            one->count != other->count)
            return false;
    }
    const bool is_swapped =
        mir_commutes(function->target, left) && !mir_same_operand(left->sources[0], right->sources[0]);
    for (uint32_t index = 0; index < left->source_count; index++)
        if (!mir_same_operand(left->sources[index],
                              right->sources[is_swapped && index < 2 ? 1 - index : index]))
            return false;
    return true;
}

static void check_source_count(const MirFunction *function, uint32_t count) {
    if (count > UINT16_MAX)
        fail(function->context, SPRY_UNSUPPORTED, "module: an instruction needs over %d operands",
             UINT16_MAX);
}

MirInstruction *mir_new_instruction(MirFunction *function, uint32_t opcode, uint32_t result_count,
                                    uint32_t source_count) {
    check_source_count(function, source_count);
    MirInstruction *const instruction = allocate_zeroed(
        function->home, sizeof(MirInstruction) + (result_count + source_count) * sizeof(MirOperand));
    instruction->opcode = (uint16_t)opcode;
    instruction->result_count = (uint16_t)result_count;
    instruction->source_count = (uint16_t)source_count;
    instruction->results = (MirOperand *)(instruction + 1);
    instruction->sources = instruction->results + result_count;
    return instruction;
}

void mir_insert(MirFunction *function, MirBlock *block, MirInstruction *place, MirInstruction *instruction) {
    instruction->block = block;
    instruction->next = place;
    instruction->previous = place ? place->previous : block->last;
    *(instruction->previous ? &instruction->previous->next : &block->first) = instruction;
    *(place ? &place->previous : &block->last) = instruction;
    MIR_FOR_EACH_RESULT (result, instruction)
        if (result->kind == MIR_VIRTUAL)
            mir_register(function, *result)->definition = instruction;
}

void mir_remove(MirInstruction *instruction) {
    MirBlock *const block = instruction->block;
    *(instruction->previous ? &instruction->previous->next : &block->first) = instruction->next;
    *(instruction->next ? &instruction->next->previous : &block->last) = instruction->previous;
}

MirInstruction *mir_insert_copy(MirFunction *function, MirInstruction *place, MirOperand result,
                                MirOperand source) {
    const bool is_defined = source.kind != MIR_NONE;
    MirInstruction *const copy =
        mir_new_instruction(function, is_defined ? MIR_COPY : MIR_UNDEF, 1, is_defined);
    copy->results[0] = result;
    if (is_defined)
        copy->sources[0] = source;
    copy->line = place->line;
    mir_insert(function, place->block, place, copy);
    return copy;
}

void mir_move_before(MirFunction *function, MirInstruction *place, MirInstruction *instruction) {
    mir_remove(instruction);
    mir_insert(function, place->block, place, instruction);
}

MirInstruction *mir_after_phis(const MirBlock *block) {
    MirInstruction *instruction = block->first;
    while (instruction && instruction->opcode == MIR_PHI)
        instruction = instruction->next;
    return instruction;
}

void mir_add_sources(MirFunction *function, MirInstruction *instruction, const MirOperand *sources,
                     uint32_t count) {
    check_source_count(function, instruction->source_count + count);
    const uint32_t kept = instruction->result_count + instruction->source_count;
    MirOperand *const operands = allocate(function->home, (kept + count) * sizeof(MirOperand));
    memcpy(operands, instruction->results, kept * sizeof(MirOperand));
    memcpy(operands + kept, sources, count * sizeof(MirOperand));
    instruction->results = operands;
    instruction->sources = operands + instruction->result_count;
    instruction->source_count += (uint16_t)count;
}

uint32_t mir_successors(const MirFunction *function, const MirBlock *block,
                        MirBlock *successors[MIR_MOST_SUCCESSORS]) {
    uint32_t count = 0;
    MIR_FOR_EACH_SOURCE (source, block->last)
        if (source->kind == MIR_BLOCK && count < MIR_MOST_SUCCESSORS)
            successors[count++] = mir_block(function, *source);
    return count;
}

void mir_add_edges(MirFunction *function, MirBlock *block) {
    MirBlock *successors[MIR_MOST_SUCCESSORS];
    const uint32_t count = mir_successors(function, block, successors);
    for (uint32_t index = 0; index < count; index++)
        PUSH(function->home, successors[index]->predecessors, block);
}

uint32_t mir_predecessor_index(const MirBlock *block, const MirBlock *predecessor) {
    uint32_t index = 0;
    while (index < block->predecessors.count && block->predecessors.items[index] != predecessor)
        index++;
    return index;
}

bool mir_is_in_loop(const MirBlock *block, const MirBlock *header) {
    const MirBlock *loop = block->loop;
    while (loop && loop != header)
        loop = loop->outer;
    return loop != NULL;
}
