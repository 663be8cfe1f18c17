/* Checks an allocation, and shares nothing with the allocator.
 *
 * It walks backwards, keeping for each register and slot the value that later code needs it to hold. A read
 * adds a need, an added copy passes one from its destination to its source, and a definition must meet every
 * need of its value and overwrite no other. A need that reaches the entry is of a value that the original
 * left undefined on that path too.
 *
 * Rideau and Leroy, "Validating Register Allocation and Spilling", CC 2010. */
#include "target/x86/abi.h"
#include "target/x86/allocate/allocate.h"
#include "target/x86/operands.h"

struct X86Original {
    VECTOR(const MirInstruction *) records; /* copies; an instruction's `number` is one more than its place */
    const MirInstruction **constants;       /* by value: its only definition, if that makes a constant */
    uint32_t block_count, frame_size;
};

/* A location is a register, or after those a CELL of the slots. A need is one more than its value. */
enum { CELL = 8, NO_NEED = 0 };

typedef struct {
    uint32_t location, need;
} Need;
typedef VECTOR(Need) Needs;

typedef struct {
    const MirFunction *function;
    const X86Original *original;
    const MirBlock *block;
    uint32_t location_count;
    uint8_t *cell_sizes;   /* of the slot that covers each */
    Needs *entries;        /* by block id */
    uint32_t *needs;       /* by location, at the present point */
    uint32_t *need_counts; /* by need: how many locations have it */
} Checker;

const X86Original *x86_record_original(const MirFunction *function) {
    Context *const context = function->context;
    X86Original *const original = NEW(context, X86Original);
    bool *const is_written = NEW_ARRAY(context, bool, function->registers.count);
    original->constants = NEW_ARRAY(context, const MirInstruction *, function->registers.count);
    original->block_count = function->blocks_by_id.count;
    original->frame_size = function->frame_size;
    MIR_FOR_EACH_BLOCK (block, function) {
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            const size_t size = (instruction->result_count + instruction->source_count) * sizeof(MirOperand);
            MirInstruction *const copy = NEW(context, MirInstruction);
            *copy = *instruction;
            copy->results = memcpy(allocate(context, size), instruction->results, size);
            copy->sources = copy->results + copy->result_count;
            PUSH(context, original->records, copy);
            instruction->number = original->records.count;
            MIR_FOR_EACH_RESULT (result, copy) {
                original->constants[result->value] =
                    !is_written[result->value] && x86_makes_constant(copy) ? copy : NULL;
                is_written[result->value] = true;
            }
        }
    }
    return original;
}

static void require(const Checker *checker, bool holds, const char *complaint, uint32_t subject) {
    if (!holds)
        fail(checker->function->context, SPRY_INTERNAL_ERROR, "x86-64: a wrong allocation in block %u: %s %u",
             checker->block->id, complaint, subject);
}

/* A slot takes its size from its first use, and may overlap no other. */
static uint32_t location_of(Checker *checker, MirOperand operand, bool is_vector) {
    if (operand.kind == MIR_PHYSICAL) {
        require(checker,
                operand.value < X86_REGISTER_COUNT && x86_is_vector(operand.value) == is_vector &&
                    operand.value != X86_RSP && operand.value != X86_WORKER && operand.value != X86_FRAME,
                "no value may be in register", operand.value);
        return operand.value;
    }
    const uint32_t size = is_vector ? X86_VECTOR_BYTES : CELL;
    require(checker,
            operand.kind == MIR_SLOT && operand.value % size == 0 &&
                operand.value >= checker->original->frame_size &&
                operand.value + size <= checker->function->frame_size,
            "there is no slot at", operand.value);
    const uint32_t first = (operand.value - checker->original->frame_size) / CELL;
    for (uint32_t cell = first; cell < first + size / CELL; cell++) {
        require(checker, !checker->cell_sizes[cell] || checker->cell_sizes[cell] == size, "slots overlap at",
                operand.value);
        checker->cell_sizes[cell] = (uint8_t)size;
    }
    return X86_REGISTER_COUNT + first;
}

static bool is_vector_value(const Checker *checker, MirOperand operand) {
    return mir_register(checker->function, operand)->class == X86_YMM;
}

static void add_need(Checker *checker, uint32_t location, uint32_t need) {
    if (need == NO_NEED || checker->needs[location] == need)
        return;
    require(checker, checker->needs[location] == NO_NEED, "another value is needed in the place of value",
            need - 1);
    checker->needs[location] = need;
    checker->need_counts[need]++;
}

static uint32_t take_need(Checker *checker, uint32_t location) {
    const uint32_t need = checker->needs[location];
    checker->needs[location] = NO_NEED;
    checker->need_counts[need]--;
    return need;
}

static void overwrite(const Checker *checker, uint32_t location) {
    require(checker, checker->needs[location] == NO_NEED, "something overwrites value",
            checker->needs[location] - 1);
}

static void check_added(Checker *checker, const MirInstruction *added) {
    const MirOperand result = added->results[0];
    const bool makes_constant = x86_makes_constant(added);
    require(checker, makes_constant || (added->opcode == MIR_COPY && !result.low_bits), "it adds opcode",
            added->opcode);
    const bool is_vector =
        x86_is_vector(result.kind == MIR_PHYSICAL ? result.value : added->sources[0].value);
    const uint32_t need = take_need(checker, location_of(checker, result, is_vector));
    if (!makes_constant) {
        add_need(checker, location_of(checker, added->sources[0], is_vector), need);
    } else if (need != NO_NEED) {
        const MirInstruction *const constant = checker->original->constants[need - 1];
        require(checker,
                constant && constant->opcode == added->opcode &&
                    (!added->source_count || mir_same_operand(added->sources[0], constant->sources[0])) &&
                    result.low_bits == x86_low_bits(checker->function, constant->results[0]),
                "another constant stands for value", need - 1);
    }
}

static void check_definition(Checker *checker, const MirInstruction *before, const MirInstruction *after) {
    const uint32_t need = before->results[0].value + 1;
    if (before->opcode == MIR_UNDEF) {
        for (uint32_t location = 0; checker->need_counts[need]; location++)
            if (checker->needs[location] == need)
                take_need(checker, location);
        return;
    }
    const uint32_t location =
        location_of(checker, after->results[0], is_vector_value(checker, before->results[0]));
    if (checker->needs[location] == need)
        take_need(checker, location);
    overwrite(checker, location);
    require(checker, !checker->need_counts[need], "a stale copy is read of value", need - 1);
}

static bool shares_register(const MirInstruction *instruction, const MirOperand *operand,
                            const MirOperand *allowed) {
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (source != operand && source != allowed && source->kind == MIR_PHYSICAL &&
            source->value == operand->value)
            return true;
    return false;
}

static void check_constraints(Checker *checker, const MirInstruction *after) {
    uint32_t in_memory = 0;
    for (uint32_t index = 0; index < after->source_count; index++)
        in_memory |= (uint32_t)(after->sources[index].kind == MIR_SLOT) << index;
    bool fits = !(in_memory & (in_memory - 1)) && !(in_memory & ~x86_memory_sources(after->opcode));
    if (x86_writes_early(after->opcode))
        fits &= !shares_register(after, after->results, NULL);
    if (after->opcode == X86_CMPXCHG)
        fits &= after->results[0].value == X86_RAX;
    if (after->opcode == X86_VGATHER) {
        const MirOperand *const scratch = &after->sources[X86_GATHER_SCRATCH];
        fits &= !shares_register(after, scratch, &after->sources[X86_GATHER_MASK]);
        overwrite(checker, location_of(checker, *scratch, true));
    }
    require(checker, fits, "the operands do not fit opcode", after->opcode);
    for (uint32_t number = 0; x86_loses_registers(after->opcode) && number < X86_REGISTER_COUNT; number++)
        overwrite(checker, number);
}

/* Follows a label through a block that was added on its edge. */
static MirOperand original_label(const Checker *checker, MirOperand label) {
    return label.kind == MIR_BLOCK && label.value >= checker->original->block_count
               ? mir_block(checker->function, label)->last->sources[0]
               : label;
}

static void check_kept(Checker *checker, const MirInstruction *before, const MirInstruction *after) {
    require(checker, before->opcode == after->opcode, "it changes opcode", before->opcode);
    if (before->result_count)
        check_definition(checker, before, after);
    check_constraints(checker, after);
    for (uint32_t index = 0; index < before->result_count + before->source_count; index++) {
        const MirOperand was = before->results[index];
        const MirOperand is = after->results[index];
        if (was.kind != MIR_VIRTUAL)
            require(checker, mir_same_operand(was, original_label(checker, is)), "it changes operand", index);
        else if (before->opcode != MIR_UNDEF)
            require(checker, is.low_bits == x86_low_bits(checker->function, was),
                    "it changes the width of value", was.value);
        if (was.kind == MIR_VIRTUAL && index >= before->result_count)
            add_need(checker, location_of(checker, is, is_vector_value(checker, was)), was.value + 1);
    }
}

/* Returns whether the needs at the block's entry grew. */
static bool check_block(Checker *checker, const MirBlock *block) {
    MirBlock *successors[MIR_MOST_SUCCESSORS];
    checker->block = block;
    for (uint32_t edge = mir_successors(checker->function, block, successors); edge--;) {
        const Needs *const entry = &checker->entries[successors[edge]->id];
        for (uint32_t index = 0; index < entry->count; index++)
            add_need(checker, entry->items[index].location, entry->items[index].need);
    }
    for (const MirInstruction *at = block->last; at; at = at->previous) {
        if (at->number)
            check_kept(checker, checker->original->records.items[at->number - 1], at);
        else if (at->opcode != MIR_JUMP)
            check_added(checker, at);
    }
    Needs *const entry = &checker->entries[block->id];
    const uint32_t earlier_count = entry->count;
    entry->count = 0;
    for (uint32_t location = 0; location < checker->location_count; location++)
        if (checker->needs[location] != NO_NEED)
            PUSH(checker->function->context, *entry, (Need){location, take_need(checker, location)});
    return entry->count != earlier_count;
}

/* One round, backwards through the original layout. Returns whether any needs grew. */
static bool check_blocks(Checker *checker) {
    bool grew = false;
    for (uint32_t index = checker->original->records.count; index--;) {
        const MirInstruction *const record = checker->original->records.items[index];
        if (record->next)
            continue;
        MirBlock *successors[MIR_MOST_SUCCESSORS];
        for (uint32_t edge = mir_successors(checker->function, record->block, successors); edge--;)
            if (successors[edge]->id >= checker->original->block_count)
                grew |= check_block(checker, successors[edge]);
        grew |= check_block(checker, record->block);
    }
    return grew;
}

static bool may_be_dropped(const X86Original *original, const MirInstruction *record) {
    return record->opcode == MIR_DEBUG_VALUE ||
           (record->result_count && original->constants[record->results[0].value]);
}

/* Every instruction is still in its block, and in order. */
static void check_order(Checker *checker) {
    const X86Original *const original = checker->original;
    const MirInstruction *at = NULL;
    for (uint32_t index = 0; index < original->records.count; index++) {
        const MirInstruction *const record = original->records.items[index];
        if (!record->previous) {
            checker->block = record->block;
            at = record->block->first;
        }
        while (at && !at->number)
            at = at->next;
        const bool is_kept = at && at->number == index + 1;
        require(checker, is_kept || may_be_dropped(original, record), "it loses instruction", index);
        at = is_kept ? at->next : at;
    }
}

void x86_check_allocation(const MirFunction *function, const X86Original *original) {
    Context *const context = function->context;
    const uint32_t cells = (function->frame_size - original->frame_size) / CELL + 1;
    Checker checker = {.function = function,
                       .original = original,
                       .block = function->blocks.items[0],
                       .location_count = X86_REGISTER_COUNT + cells,
                       .cell_sizes = NEW_ARRAY(context, uint8_t, cells),
                       .entries = NEW_ARRAY(context, Needs, function->blocks_by_id.count),
                       .needs = NEW_ARRAY(context, uint32_t, X86_REGISTER_COUNT + cells),
                       .need_counts = NEW_ARRAY(context, uint32_t, function->registers.count + 1)};
    check_order(&checker);
    while (check_blocks(&checker))
        continue;
    checker.block = function->blocks.items[0];
    const Needs *const left = &checker.entries[checker.block->id];
    for (uint32_t index = 0; index < left->count; index++)
        require(&checker, !original->constants[left->items[index].need - 1],
                "nothing makes the constant value", left->items[index].need - 1);
}
