/* Checks an allocation, and shares nothing with the allocator.
 *
 * It walks backwards, keeping for each register and slot the value that later code needs it to hold. A read
 * adds a need, an added copy passes one from its destination to its source, and a definition must meet every
 * need of its value and overwrite no other. A need that reaches the entry is of a value that the original
 * left undefined on that path too.
 *
 * Rideau and Leroy, "Validating Register Allocation and Spilling", CC 2010. */
#include "codegen/regalloc/regalloc.h"

struct Unallocated {
    const RegisterFile *file;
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
    const Unallocated *original;
    const MirBlock *block;
    uint32_t location_count;
    uint8_t *cell_sizes;   /* of the slot that covers each */
    Needs *entries;        /* by block id */
    uint32_t *needs;       /* by location, at the present point */
    uint32_t *need_counts; /* by need: how many locations have it */
} Checker;

const Unallocated *record_unallocated(const MirFunction *function, const RegisterFile *file) {
    Context *const context = function->context;
    Unallocated *const original = NEW(context, Unallocated);
    bool *const is_written = NEW_ARRAY(context, bool, function->registers.count);
    original->constants = NEW_ARRAY(context, const MirInstruction *, function->registers.count);
    original->file = file;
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
                    !is_written[result->value] && makes_constant(file, copy) ? copy : NULL;
                is_written[result->value] = true;
            }
        }
    }
    return original;
}

static void require(const Checker *checker, bool holds, const char *complaint, uint32_t subject) {
    if (!holds)
        fail(checker->function->context, SPRY_INTERNAL_ERROR, "%s: a wrong allocation in block %u: %s %u",
             checker->function->target->name, checker->block->id, complaint, subject);
}

/* A slot takes its size from its first use, and may overlap no other. */
static uint32_t location_of(Checker *checker, MirOperand operand, const RegisterBank *bank) {
    if (operand.kind == MIR_PHYSICAL) {
        require(checker, operand.value < MOST_REGISTERS && bank->allocatable >> operand.value & 1,
                "the value may not be in register", operand.value);
        return operand.value;
    }
    const uint32_t size = bank->slot_size;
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
    return MOST_REGISTERS + first;
}

static const RegisterBank *bank_of_value(const Checker *checker, MirOperand operand) {
    return &checker->original->file->banks[mir_file_of(mir_register(checker->function, operand))];
}

/* The first bank, if the register is in none. */
static const RegisterBank *bank_of_register(const Checker *checker, MirOperand operand) {
    const RegisterBank *const banks = checker->original->file->banks;
    uint32_t bank = MOST_BANKS - 1;
    while (bank && !(banks[bank].allocatable >> operand.value % MOST_REGISTERS & 1))
        bank--;
    return &banks[bank];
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

static bool does_the_same(const MirInstruction *left, const MirInstruction *right) {
    bool is_same = left->opcode == right->opcode && left->source_count == right->source_count;
    for (uint32_t index = 0; is_same && index < left->source_count; index++)
        is_same = mir_same_operand(left->sources[index], right->sources[index]);
    return is_same;
}

static void check_added(Checker *checker, const MirInstruction *added) {
    const MirOperand result = added->results[0];
    const bool is_constant = makes_constant(checker->original->file, added);
    require(checker, is_constant || (added->opcode == MIR_COPY && !result.low_bits), "it adds opcode",
            added->opcode);
    const RegisterBank *const bank =
        bank_of_register(checker, result.kind == MIR_PHYSICAL ? result : added->sources[0]);
    const uint32_t need = take_need(checker, location_of(checker, result, bank));
    if (!is_constant) {
        add_need(checker, location_of(checker, added->sources[0], bank), need);
    } else if (need != NO_NEED) {
        const MirInstruction *const constant = checker->original->constants[need - 1];
        require(checker,
                constant && does_the_same(constant, added) &&
                    result.low_bits == allocated_low_bits(checker->function, constant->results[0]),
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
        location_of(checker, after->results[0], bank_of_value(checker, before->results[0]));
    if (checker->needs[location] == need)
        take_need(checker, location);
    overwrite(checker, location);
    require(checker, !checker->need_counts[need], "a stale copy is read of value", need - 1);
}

static Registers register_of(MirOperand operand) {
    return operand.kind == MIR_PHYSICAL ? REGISTER_BIT(operand.value % MOST_REGISTERS) : 0;
}

static void check_constraints(Checker *checker, const MirInstruction *before, const MirInstruction *after) {
    const Constraints *const constraints = &checker->original->file->constraints[after->opcode];
    uint32_t in_memory = 0;
    Registers read = 0;
    Registers tied = 0;
    Registers kept = 0; /* those of `read` that are not consumed */
    for (uint32_t index = 0; index < before->source_count; index++) {
        const Registers own =
            before->sources[index].kind == MIR_VIRTUAL ? register_of(after->sources[index]) : 0;
        in_memory |= (uint32_t)mir_is_memory(after->sources[index]) << index;
        read |= own;
        tied |= constraints->tied_sources >> index & 1 ? own : 0;
        kept |= constraints->consumed_source >> index & 1 ? 0 : own;
    }
    const Registers result = after->result_count ? register_of(after->results[0]) : 0;
    bool fits = constraints->is_constant ||
                (!(in_memory & (in_memory - 1)) && !(in_memory & ~constraints->memory_sources));
    fits &= !(read & constraints->clobbers) && !(constraints->is_early && read & ~tied & result);
    fits &= constraints->result ? result == constraints->result : !(result & constraints->clobbers);
    fits &= after->source_count == before->source_count + (constraints->consumed_source != 0);
    require(checker, fits, "the operands do not fit opcode", after->opcode);
    if (constraints->consumed_source) {
        const MirOperand scratch = after->sources[before->source_count];
        require(checker, !(register_of(scratch) & (kept | result)), "an operand is in scratch register",
                scratch.value);
        overwrite(checker, location_of(checker, scratch, bank_of_value(checker, before->results[0])));
    }
    FOR_EACH_REGISTER (number, constraints->clobbers)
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
    check_constraints(checker, before, after);
    for (uint32_t index = 0; index < before->result_count + before->source_count; index++) {
        const MirOperand was = before->results[index];
        const MirOperand is = after->results[index];
        if (was.kind != MIR_VIRTUAL)
            require(checker, mir_same_operand(was, original_label(checker, is)), "it changes operand", index);
        else if (before->opcode != MIR_UNDEF)
            require(checker, is.low_bits == allocated_low_bits(checker->function, was),
                    "it changes the width of value", was.value);
        if (was.kind == MIR_VIRTUAL && index >= before->result_count)
            add_need(checker, location_of(checker, is, bank_of_value(checker, was)), was.value + 1);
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

static bool may_be_dropped(const Unallocated *original, const MirInstruction *record) {
    return record->opcode == MIR_DEBUG_VALUE ||
           (record->result_count && original->constants[record->results[0].value]);
}

/* Every instruction is still in its block, and in order. */
static void check_order(Checker *checker) {
    const Unallocated *const original = checker->original;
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

void check_allocation(const MirFunction *function, const Unallocated *original) {
    Context *const context = function->context;
    const uint32_t cells = (function->frame_size - original->frame_size) / CELL + 1;
    Checker checker = {.function = function,
                       .original = original,
                       .block = function->blocks.items[0],
                       .location_count = MOST_REGISTERS + cells,
                       .cell_sizes = NEW_ARRAY(context, uint8_t, cells),
                       .entries = NEW_ARRAY(context, Needs, function->blocks_by_id.count),
                       .needs = NEW_ARRAY(context, uint32_t, MOST_REGISTERS + cells),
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
