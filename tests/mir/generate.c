/* Random assignments to a few variables, in a random graph. Putting them into SSA folds the copies between
 * variables, and that is what makes swaps, lost copies and trees of inserts. */
#include "base/text.h"
#include "random_mir.h"

typedef struct {
    RandomProgram program;
    MirBlock *block;
    uint64_t state;
    uint32_t kinds; /* a bit for each statement that this program uses */
} Generator;

static uint32_t below(Generator *generator, uint32_t limit) {
    generator->state += 0x9E3779B97F4A7C15;
    return (uint32_t)((mix(generator->state) >> 32) * limit >> 32);
}

static MirOperand emit(Generator *generator, uint32_t opcode, MirOperand result, const MirOperand *sources,
                       uint32_t count) {
    MirFunction *const function = generator->program.function;
    MirInstruction *const instruction = mir_new_instruction(function, opcode, result.kind != MIR_NONE, count);
    if (instruction->result_count)
        instruction->results[0] = result;
    for (uint32_t index = 0; index < count; index++)
        instruction->sources[index] = sources[index];
    mir_insert(function, generator->block, NULL, instruction);
    return result;
}

#define EMIT(generator, opcode, result, ...)                     \
    emit(generator, opcode, result, (MirOperand[]){__VA_ARGS__}, \
         sizeof((MirOperand[]){__VA_ARGS__}) / sizeof(MirOperand))

static const MirRegister *describe(const Generator *generator, MirOperand operand) {
    return mir_register(generator->program.function, operand);
}

static MirOperand any_variable(Generator *generator) {
    return generator->program.variables.items[below(generator, generator->program.variables.count)];
}

static MirOperand variable(Generator *generator, uint32_t class, uint32_t count) {
    for (;;) {
        const MirOperand found = any_variable(generator);
        if (describe(generator, found)->class == class && describe(generator, found)->count == count)
            return found;
    }
}

static MirOperand variable_like(Generator *generator, MirOperand model) {
    return variable(generator, describe(generator, model)->class, describe(generator, model)->count);
}

static MirOperand any_tuple(Generator *generator) {
    return variable(generator, MIR_B32, 2U << below(generator, 3));
}

static MirOperand temporary(Generator *generator, uint32_t class) {
    return mir_new_register(generator->program.function, class, 1);
}

static MirOperand load(Generator *generator, MirOperand result, uint32_t bytes, MirOperand offset) {
    const MirOperand zero = mir_immediate(0);
    return EMIT(generator, MIR_LOAD, result, zero, mir_immediate(bytes), zero, zero, zero, offset);
}

static void store(Generator *generator, MirOperand data) {
    const MirOperand zero = mir_immediate(0);
    EMIT(generator, MIR_STORE, mir_none(), zero, mir_immediate(4), zero, zero, zero, zero, data);
}

static MirOperand maybe_view(Generator *generator, MirOperand tuple, uint32_t count) {
    if (describe(generator, tuple)->count > count) {
        tuple.first = below(generator, describe(generator, tuple)->count - count + 1);
        tuple.count = count;
    }
    return tuple;
}

/* ---- Statements. Each draws its numbers in separate steps, since C does not order a call's arguments. ----
 */

static void add_arithmetic(Generator *generator) {
    const MirOperand result =
        variable(generator, below(generator, 2) ? MIR_B32 : below(generator, MIR_B64 + 1), 1);
    const MirOperand left = below(generator, 2) ? result : variable_like(generator, result);
    const MirOperand right =
        below(generator, 2) ? mir_immediate(1 + below(generator, 3)) : variable_like(generator, result);
    EMIT(generator, below(generator, 2) ? MIR_ADD : MIR_SUB, result, left, right);
}

static void add_bit_field(Generator *generator) {
    static const uint32_t opcodes[] = {MIR_AND, MIR_SHR, MIR_SAR};
    static const uint32_t counts[] = {7, 8, 9, 15, 16, 17, 23, 24, 25};
    const uint32_t opcode = opcodes[below(generator, COUNT_OF(opcodes))];
    const uint32_t count = counts[below(generator, COUNT_OF(counts))];
    const MirOperand source = variable(generator, MIR_B32, 1);
    EMIT(generator, opcode, variable(generator, MIR_B32, 1), source,
         mir_immediate(opcode == MIR_AND ? (1U << count) - 1 : count));
}

static void add_assignment(Generator *generator) {
    const MirOperand result = any_variable(generator);
    const MirOperand source = variable_like(generator, result);
    EMIT(generator, MIR_COPY, result, source);
}

/* Only the copy into the temporary survives in SSA. */
static void add_lasting_copy(Generator *generator) {
    const MirOperand source = any_variable(generator);
    const MirOperand kept = mir_new_register_like(generator->program.function, source);
    EMIT(generator, MIR_COPY, kept, source);
    EMIT(generator, MIR_COPY, variable_like(generator, source), kept);
}

static void add_swap(Generator *generator) {
    const MirOperand one = any_variable(generator);
    const MirOperand other = variable_like(generator, one);
    const MirOperand spare = variable_like(generator, one);
    EMIT(generator, MIR_COPY, spare, one);
    EMIT(generator, MIR_COPY, one, other);
    EMIT(generator, MIR_COPY, other, spare);
}

static void add_load(Generator *generator) {
    const uint32_t class = below(generator, MIR_B32 + 1);
    const uint32_t bytes = 1U << below(generator, class + 1);
    const MirOperand offset =
        below(generator, 2) ? variable(generator, MIR_B32, 1) : mir_immediate(below(generator, 99));
    load(generator, variable(generator, class, 1), bytes, offset);
}

static void add_store(Generator *generator) {
    const MirOperand data = any_variable(generator);
    store(generator, maybe_view(generator, data, 1U << below(generator, 4)));
}

static void add_extension(Generator *generator) {
    const uint32_t narrow = below(generator, MIR_B64);
    const uint32_t wide = narrow + 1 + below(generator, MIR_B64 - narrow);
    const MirOperand source = variable(generator, narrow, 1);
    const uint32_t opcode = below(generator, 2) ? MIR_SEXT : MIR_ZEXT;
    EMIT(generator, opcode, variable(generator, wide, 1), source);
}

static void add_truncation(Generator *generator) {
    const uint32_t narrow = below(generator, MIR_B64);
    MirOperand source = variable(generator, narrow + 1 + below(generator, MIR_B64 - narrow), 1);
    source.low_bits = (uint8_t)(8 << narrow);
    EMIT(generator, MIR_COPY, variable(generator, narrow, 1), source);
}

static void add_field(Generator *generator, bool is_insert) {
    const MirOperand tuple = any_tuple(generator);
    const uint32_t count = describe(generator, tuple)->count;
    const uint32_t size = below(generator, 4) ? 1 : count / (1 + below(generator, 2));
    const uint32_t span = below(generator, 4) ? size : size + below(generator, count - size + 1);
    const MirOperand first = mir_immediate(below(generator, count - span + 1));
    MirOperand index = mir_immediate(0);
    if (span > size) {
        const MirOperand random = load(generator, temporary(generator, MIR_B32), 4, first);
        index = temporary(generator, MIR_B32);
        EMIT(generator, MIR_AND, index, random, mir_immediate(3));
    }
    if (!is_insert) {
        EMIT(generator, MIR_EXTRACT, variable(generator, MIR_B32, size), tuple, first, mir_immediate(span),
             index);
        return;
    }
    const MirOperand value =
        maybe_view(generator, variable(generator, MIR_B32, below(generator, 8) ? size : 8), size);
    const MirOperand result = below(generator, 3) ? tuple : variable_like(generator, tuple);
    EMIT(generator, MIR_INSERT, result, tuple, first, mir_immediate(span), index, value);
}

static void add_insert(Generator *generator) {
    add_field(generator, true);
}

static void add_extract(Generator *generator) {
    add_field(generator, false);
}

static void add_view_copy(Generator *generator) {
    const MirOperand result = any_tuple(generator);
    const MirOperand source =
        maybe_view(generator, variable(generator, MIR_B32, 8), describe(generator, result)->count);
    EMIT(generator, MIR_COPY, result, source);
}

static void add_undef(Generator *generator) {
    emit(generator, MIR_UNDEF, any_variable(generator), NULL, 0);
}

static void add_debug_value(Generator *generator) {
    MirFunction *const function = generator->program.function;
    if (function->names.count == MOST_DEBUG_VALUES)
        return;
    Text name = {0};
    text_print(function->context, &name, "%u", function->names.count);
    PUSH(function->context, function->names, name.items);
    const MirOperand value = any_variable(generator);
    EMIT(generator, MIR_DEBUG_VALUE, mir_none(),
         (MirOperand){.kind = MIR_NAME, .value = function->names.count - 1}, value);
}

static void add_statement(Generator *generator) {
    static void (*const statements[])(Generator *) = {
        add_store,  add_arithmetic, add_arithmetic, add_bit_field, add_assignment, add_lasting_copy,
        add_swap,   add_load,       add_extension,  add_extension, add_truncation, add_insert,
        add_insert, add_insert,     add_extract,    add_view_copy, add_undef,      add_debug_value};
    uint32_t kind = 0;
    do
        kind = below(generator, COUNT_OF(statements));
    while (!(generator->kinds >> kind & 1));
    statements[kind](generator);
}

/* ---- The whole program ---- */

static void add_variables(Generator *generator) {
    static const MirRegister shapes[] = {{.class = MIR_B8, .count = 1},  {.class = MIR_B16, .count = 1},
                                         {.class = MIR_B32, .count = 1}, {.class = MIR_B32, .count = 1},
                                         {.class = MIR_B64, .count = 1}, {.class = MIR_B32, .count = 2},
                                         {.class = MIR_B32, .count = 4}, {.class = MIR_B32, .count = 8}};
    MirFunction *const function = generator->program.function;
    for (uint32_t shape = 0; shape < COUNT_OF(shapes); shape++)
        for (uint32_t left = 1 + below(generator, 3); left; left--) {
            const MirOperand made = mir_new_register(function, shapes[shape].class, shapes[shape].count);
            PUSH(function->context, generator->program.variables, made);
            for (uint32_t index = 0, count = below(generator, 6) ? shapes[shape].count : 0; index < count;
                 index++) {
                const MirOperand offset = mir_immediate(function->registers.count);
                if (count == 1) {
                    load(generator, made, shapes[shape].class == MIR_B64 ? 4 : 1U << shapes[shape].class,
                         offset);
                    continue;
                }
                const MirOperand element = load(generator, temporary(generator, MIR_B32), 4, offset);
                EMIT(generator, MIR_INSERT, made, made, mir_immediate(index), mir_immediate(1),
                     mir_immediate(0), element);
            }
        }
}

/* Jumps only go forward, so that every cycle makes a choice. */
static void add_terminator(Generator *generator) {
    MirFunction *const function = generator->program.function;
    const uint32_t count = function->blocks.count;
    const uint32_t next = generator->block->index + 1;
    if (next == count) {
        for (uint32_t left = 1 + below(generator, 12); left; left--)
            store(generator, any_variable(generator));
        emit(generator, MIR_RETURN, mir_none(), NULL, 0);
        return;
    }
    const uint32_t forward = below(generator, 4) ? next : next + below(generator, count - next);
    const uint32_t anywhere = 1 + below(generator, count - 1);
    const MirOperand label = mir_label(function->blocks.items[forward]);
    if (anywhere == forward || !below(generator, 4)) {
        EMIT(generator, MIR_JUMP, mir_none(), label);
        return;
    }
    const MirOperand choice = emit(generator, MIR_ATOMIC, temporary(generator, MIR_B32), NULL, 0);
    EMIT(generator, MIR_BRANCH, mir_none(), choice, label, mir_label(function->blocks.items[anywhere]));
}

RandomProgram generate_program(Context *context, const MirTarget *target, uint64_t seed) {
    MirFunction *const function = mir_new_function(context, target);
    Generator generator = {.program = {.function = function}, .state = mix(seed)};
    generator.kinds = below(&generator, UINT32_MAX) | 1;
    generator.kinds |= below(&generator, 2) ? below(&generator, UINT32_MAX) : 0;
    RESERVE(context, generator.program.variables, 1);
    function->frame_size = below(&generator, 1000);
    for (uint32_t left = 1 + below(&generator, 10); left; left--)
        mir_place_block(function, mir_new_block(function));
    const uint32_t longest = 3 + below(&generator, 12);
    MIR_FOR_EACH_BLOCK (block, function) {
        generator.block = block;
        block->is_cold = block->index && !below(&generator, 8);
        if (!block->index)
            add_variables(&generator);
        for (uint32_t left = below(&generator, longest); left; left--)
            add_statement(&generator);
        add_terminator(&generator);
        mir_add_edges(function, block);
    }
    return generator.program;
}
