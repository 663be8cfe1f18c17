/* Gives each register the lowest GPRs that are free in its channels for all of its life.
 *
 *     %a:y = ADD %p, %q                $PV.y = ADD $T0.x, $T1.z
 *     %c:x = MUL_IEEE $PV.y, %q   ->   $T0.x = MUL_IEEE $PV.y, $T1.z
 *
 * A life is a set of ranges of positions, for each element. Bundle n reads at position 2n and writes at 2n
 * + 1. Inputs are placed first, then columns, rows and scalars, each in the order of their first definitions.
 * Lanes that are not active keep their registers, so lives follow the graph and not the order of the clauses.
 * Nothing is spilled. */
#include "mir/liveness.h"
#include "target/r600/steps.h"

enum { SET_BITS = 64, NO_GPR = R600_MOST_GPRS };

typedef struct {
    uint64_t words[R600_MOST_GPRS / SET_BITS];
} GprSet;

typedef struct Range {
    uint32_t first, last;
    struct Range *next; /* a later one */
} Range;

typedef struct {
    Range *ranges;
    bool is_open; /* the walk back has not yet found where the first range starts */
} Life;

typedef struct {
    Life *lives; /* by element; NULL if nothing names the register */
    uint32_t gpr;
} Allocation;

typedef struct {
    Context *context;
    MirFunction *function;
    const R600Chip *chip;
    R600Kernel *kernel;
    Allocation *allocations;      /* by register */
    VECTOR(Life *) opened;        /* in this block */
    GprSet *taken[R600_CHANNELS]; /* by position */
} Allocator;

/* ---- Lives ---- */

static Life *life_of(Allocator *allocator, uint32_t number, uint32_t element) {
    Allocation *const allocation = &allocator->allocations[number];
    if (!allocation->lives) {
        allocation->lives =
            NEW_ARRAY(allocator->context, Life, allocator->function->registers.items[number].count);
        allocation->gpr = NO_GPR;
    }
    return &allocation->lives[element];
}

static void open_life(Allocator *allocator, Life *life, uint32_t position) {
    if (life->is_open)
        return;
    if (!life->ranges || life->ranges->first > position + 1) {
        Range *const range = allocate(allocator->context, sizeof *range);
        *range = (Range){position, position, life->ranges};
        life->ranges = range;
    }
    life->is_open = true;
    PUSH(allocator->context, allocator->opened, life);
}

static void close_life(Life *life, uint32_t position) {
    if (life->is_open)
        life->ranges->first = position;
    life->is_open = false;
}

/* The elements that an operand of an instruction may touch. */
static MirRange span_of(const Allocator *allocator, const MirInstruction *instruction, MirOperand operand) {
    if (r600_is_indexed(instruction) && !operand.count && mir_is_tuple(allocator->function, operand))
        return (MirRange){instruction->sources[MIR_FIRST].value,
                          instruction->sources[MIR_FIRST].value + instruction->sources[MIR_SPAN].value};
    return (MirRange){operand.first, operand.first + mir_element_count(allocator->function, operand)};
}

/* Stops a result that nothing reads from being written, if the instruction has a bit for that. */
static bool drop_result(const Allocator *allocator, const MirInstruction *instruction, MirOperand *result) {
    const uint32_t format = allocator->chip->opcodes[r600_opcode_of(instruction)].format;
    if (format == R600_FORMAT_OP3 || instruction->opcode == MIR_INSERT)
        return false;
    const uint8_t modifiers = result->modifiers & ~R600_TRANS;
    *result = format == R600_FORMAT_OP2
                  ? mir_physical(R600_PV + r600_slot_of(allocator->function, instruction))
                  : mir_none();
    result->modifiers = modifiers;
    return true;
}

static void note_results(Allocator *allocator, MirInstruction *instruction, uint32_t position) {
    const bool overwrites = instruction->opcode != MIR_INSERT;
    MIR_FOR_EACH_RESULT (result, instruction) {
        if (result->kind != MIR_VIRTUAL)
            continue;
        const MirRange span = span_of(allocator, instruction, *result);
        for (uint32_t element = span.first; element < span.end; element++) {
            Life *const life = life_of(allocator, result->value, element);
            const bool is_read = life->is_open;
            if (!is_read && (instruction->opcode == MIR_UNDEF || drop_result(allocator, instruction, result)))
                continue;
            open_life(allocator, life, position);
            if (overwrites || !is_read)
                close_life(life, position);
        }
    }
}

static void note_sources(Allocator *allocator, const MirInstruction *instruction, uint32_t position) {
    MIR_FOR_EACH_SOURCE (source, instruction) {
        if (source->kind != MIR_VIRTUAL ||
            (instruction->opcode == MIR_INSERT && source == instruction->sources))
            continue;
        const MirRange span = span_of(allocator, instruction, *source);
        for (uint32_t element = span.first; element < span.end; element++)
            open_life(allocator, life_of(allocator, source->value, element), position);
    }
}

/* Walks back through a block that ends at `position`, and returns that of its start. */
static uint32_t note_block(Allocator *allocator, MirLiveness *liveness, MirBlock *block, uint32_t position) {
    mir_live_at_end(liveness, block);
    for (const MirLive *live = liveness->now.items; live < liveness->now.items + liveness->now.count; live++)
        for (const MirRange *range = live->parts->ranges; range < live->parts->ranges + live->parts->count;
             range++)
            for (uint32_t element = range->first; element < range->end; element++)
                open_life(allocator, life_of(allocator, live->number, element), position - 1);
    for (MirInstruction *last = block->last; last; position -= 2) {
        MirInstruction *first = last;
        while (first->previous && (first->previous->flags & MIR_BUNDLED))
            first = first->previous;
        for (MirInstruction *member = first; member != last->next; member = member->next)
            note_results(allocator, member, position - 1);
        for (const MirInstruction *member = first; member != last->next; member = member->next)
            note_sources(allocator, member, position - 2);
        last = first->previous;
    }
    while (allocator->opened.count)
        close_life(POP(allocator->opened), position);
    return position;
}

/* ---- GPRs ---- */

static uint32_t channel_of_element(const MirRegister *named, uint32_t element) {
    return named->class == MIR_B32 ? element : (uint32_t)named->class - R600_CLASS_X;
}

/* How far an element's GPR is from the register's first. */
static uint32_t distance_of_element(const MirRegister *named, uint32_t element) {
    return named->class == MIR_B32 ? 0 : element;
}

static uint32_t lowest_free_gpr(const Allocator *allocator, uint32_t number) {
    const MirRegister *const named = &allocator->function->registers.items[number];
    GprSet barred = {0};
    for (uint32_t element = 0; element < named->count; element++) {
        const GprSet *const taken = allocator->taken[channel_of_element(named, element)];
        const uint32_t distance = distance_of_element(named, element);
        GprSet busy = {0};
        for (const Range *range = allocator->allocations[number].lives[element].ranges; range;
             range = range->next)
            for (uint32_t position = range->first; position <= range->last; position++)
                for (uint32_t word = 0; word < COUNT_OF(busy.words); word++)
                    busy.words[word] |= taken[position].words[word];
        for (uint32_t word = 0; word < COUNT_OF(busy.words); word++)
            for (uint64_t bits = busy.words[word]; bits; bits &= bits - 1) {
                const uint32_t gpr = word * SET_BITS + lowest_one(bits);
                if (gpr >= distance)
                    barred.words[(gpr - distance) / SET_BITS] |= UINT64_C(1) << (gpr - distance) % SET_BITS;
            }
    }
    for (uint32_t word = 0; word < COUNT_OF(barred.words); word++)
        if (~barred.words[word])
            return word * SET_BITS + lowest_one(~barred.words[word]);
    return NO_GPR;
}

static uint32_t usable_gprs(const R600Chip *chip) {
    return chip->gpr_count - chip->clause_temporaries;
}

void r600_refuse_registers(const MirFunction *function, const R600Kernel *kernel) {
    const R600Chip *const chip = r600_chip_of(function);
    fail(function->context, SPRY_UNSUPPORTED, "%.100s: it needs more than the %u registers of %s",
         kernel->name, usable_gprs(chip), chip->name);
}

static void assign(Allocator *allocator, uint32_t number, uint32_t first_gpr) {
    const MirRegister *const named = &allocator->function->registers.items[number];
    const uint32_t end = first_gpr + distance_of_element(named, named->count - 1) + 1;
    if (end > usable_gprs(allocator->chip))
        r600_refuse_registers(allocator->function, allocator->kernel);
    if (end > allocator->kernel->gpr_count)
        allocator->kernel->gpr_count = end;
    allocator->allocations[number].gpr = first_gpr;
    for (uint32_t element = 0; element < named->count; element++) {
        GprSet *const taken = allocator->taken[channel_of_element(named, element)];
        const uint32_t gpr = first_gpr + distance_of_element(named, element);
        for (const Range *range = allocator->allocations[number].lives[element].ranges; range;
             range = range->next)
            for (uint32_t position = range->first; position <= range->last; position++)
                taken[position].words[gpr / SET_BITS] |= UINT64_C(1) << gpr % SET_BITS;
    }
}

typedef enum { ROUND_INPUTS, ROUND_COLUMNS, ROUND_ROWS, ROUND_SCALARS, ROUND_COUNT } Round;

static void assign_operands(Allocator *allocator, const MirInstruction *instruction, Round round) {
    const bool is_input = instruction->opcode == R600_OP(INPUT);
    for (uint32_t index = 0; index < instruction->result_count + instruction->source_count; index++) {
        const MirOperand operand = instruction->results[index];
        if (operand.kind != MIR_VIRTUAL || allocator->allocations[operand.value].gpr != NO_GPR)
            continue;
        const MirRegister *const named = mir_register(allocator->function, operand);
        if (is_input)
            assign(allocator, operand.value, instruction->sources[0].value / R600_CHANNELS);
        else if (round == (named->count == 1         ? ROUND_SCALARS
                           : named->class == MIR_B32 ? ROUND_ROWS
                                                     : ROUND_COLUMNS))
            assign(allocator, operand.value, lowest_free_gpr(allocator, operand.value));
    }
}

/* A column with a variable index becomes the element that AR counts from. */
static void rewrite(const Allocator *allocator, MirInstruction *instruction) {
    for (uint32_t index = 0; index < instruction->result_count + instruction->source_count; index++) {
        MirOperand *const operand = &instruction->results[index];
        if (operand->kind != MIR_VIRTUAL)
            continue;
        const MirRegister *const named = mir_register(allocator->function, *operand);
        const uint32_t element = span_of(allocator, instruction, *operand).first;
        const uint32_t gpr = allocator->allocations[operand->value].gpr + distance_of_element(named, element);
        *operand = (MirOperand){.kind = MIR_PHYSICAL,
                                .value = gpr * R600_CHANNELS + channel_of_element(named, element),
                                .modifiers = operand->modifiers};
    }
}

void r600_allocate(MirFunction *function, R600Kernel *kernel) {
    Context *const context = function->context;
    Allocator allocator = {context, function, r600_chip_of(function), kernel,
                           .allocations = NEW_ARRAY(context, Allocation, function->registers.count)};
    uint32_t position = 0;
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            position += instruction->flags & MIR_BUNDLED ? 0 : 2;
    for (uint32_t channel = 0; channel < R600_CHANNELS; channel++)
        allocator.taken[channel] = NEW_ARRAY(context, GprSet, position);
    MirLiveness *const liveness = mir_liveness(function);
    for (uint32_t index = function->blocks.count; index--;)
        position = note_block(&allocator, liveness, function->blocks.items[index], position);

    kernel->gpr_count = 1;
    for (Round round = 0; round < ROUND_COUNT; round++)
        MIR_FOR_EACH_BLOCK (block, function)
            MIR_FOR_EACH_INSTRUCTION (instruction, block) {
                if (instruction->opcode == MIR_UNDEF)
                    mir_remove(instruction);
                else
                    assign_operands(&allocator, instruction, round);
            }
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            rewrite(&allocator, instruction);
}
