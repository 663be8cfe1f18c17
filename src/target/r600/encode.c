/* Writes the words: the control-flow program, then its clauses, then the constant tables.
 *
 *     IF          ALU_PUSH_BEFORE that ends with the test, and a JUMP to the ELSE or past the pop
 *     END_IF      POP, or ALU_POP_AFTER
 *     LOOP        LOOP_START_DX10 ... LOOP_BREAK ... LOOP_END */
#include "target/r600/steps.h"

enum { WORD = sizeof(uint32_t), FETCH_SLOTS = R600_FETCH_WORDS / R600_SLOT_WORDS };

typedef struct {
    uint32_t opener; /* a JUMP or a LOOP_START */
    uint32_t middle; /* an ELSE, or 0 */
} Level;

typedef struct {
    Context *context;
    const MirFunction *function;
    const R600Chip *chip;
    R600Kernel kernel;
    VECTOR(R600Control) program; /* the addresses of clauses count from the first */
    Words clauses;
    Words relocations; /* words of `clauses` */
    VECTOR(Level) levels;
    uint32_t loops;
} Encoder;

static void require(const Encoder *encoder, bool holds, const char *what) {
    if (!holds)
        fail(encoder->context, SPRY_UNSUPPORTED, "%.100s: %s cannot encode %s", encoder->kernel.name,
             encoder->chip->name, what);
}

static R600Control *add_control(Encoder *encoder, R600Opcode opcode) {
    PUSH(encoder->context, encoder->program, (R600Control){.opcode = opcode, .barrier = 1});
    return &LAST(encoder->program);
}

static uint32_t *add_words(Encoder *encoder, uint32_t count) {
    RESERVE(encoder->context, encoder->clauses, count);
    uint32_t *const words = encoder->clauses.items + encoder->clauses.count;
    encoder->clauses.count += count;
    return memset(words, 0, count * WORD);
}

static uint32_t next_slot(const Encoder *encoder) {
    return encoder->clauses.count / R600_SLOT_WORDS;
}

/* ---- ALU clauses ---- */

typedef struct {
    const MirInstruction *slots[R600_SLOT_COUNT];
    uint8_t swizzles[R600_SLOT_COUNT];
    uint32_t literals[R600_MOST_LITERALS];
    uint32_t literal_count;
    const R600Lock *locks;
} Bundle;

static uint32_t cache_select(const R600Lock *locks, MirOperand word) {
    const uint32_t vector = word.value / R600_CHANNELS;
    uint32_t set = 0;
    while (locks[set].buffer != word.first || vector / R600_CACHE_LINE - locks[set].line >= locks[set].mode)
        set++;
    return r600_cache_select(set) + vector - locks[set].line * R600_CACHE_LINE;
}

static R600Source encode_source(const Bundle *bundle, MirOperand operand) {
    R600Source source = {.channel = operand.value % R600_CHANNELS,
                         .negate = (operand.modifiers & R600_NEGATE) != 0,
                         .absolute = (operand.modifiers & R600_ABSOLUTE) != 0};
    if (operand.kind == MIR_POOL) {
        source.select = cache_select(bundle->locks, operand);
    } else if (operand.kind == MIR_PHYSICAL) {
        source.select = operand.value < R600_PV    ? operand.value / R600_CHANNELS
                        : operand.value < R600_PS  ? R600_SELECT_PV
                        : operand.value == R600_PS ? R600_SELECT_PS
                                                   : R600_SELECT_QUEUE_A_POP;
        source.channel = operand.value < R600_PS ? source.channel : 0;
    } else {
        source.select = operand.kind == MIR_IMMEDIATE ? r600_inline_select(operand.value) : 0;
        source.channel = 0;
        while (!source.select && bundle->literals[source.channel] != operand.value)
            source.channel++;
        source.select = source.select ? source.select : R600_SELECT_LITERAL;
    }
    return source;
}

static R600Alu describe_alu(const Bundle *bundle, uint32_t slot) {
    const MirInstruction *const instruction = bundle->slots[slot];
    const MirOperand result = instruction->results[0];
    const bool writes = result.value < R600_PV;
    R600Alu alu = {.opcode = r600_opcode_of(instruction),
                   .gpr = writes ? result.value / R600_CHANNELS : 0,
                   .channel = result.value % R600_CHANNELS,
                   .relative = instruction->opcode == MIR_INSERT,
                   .write = writes,
                   .clamp = (result.modifiers & R600_CLAMP) != 0,
                   .swizzle = bundle->swizzles[slot]};
    uint32_t count;
    const MirOperand *const sources = r600_alu_sources(instruction, &count);
    for (uint32_t index = 0; index < count; index++)
        alu.sources[index] = encode_source(bundle, sources[index]);
    alu.sources[0].relative = instruction->opcode == MIR_EXTRACT;
    if (alu.opcode >= R600_PRED_SETE && alu.opcode <= R600_PRED_SETGE_UINT)
        alu.update_mask = alu.update_predicate = 1;
    return alu;
}

/* Takes in the bundle that starts at `instruction`, and returns what follows it. */
static const MirInstruction *gather(const Encoder *encoder, const MirInstruction *instruction,
                                    Bundle *bundle) {
    R600Reads reads = {0};
    for (bool goes_on = true; goes_on; instruction = instruction->next) {
        const uint32_t slot = r600_slot_of(encoder->function, instruction);
        uint32_t count;
        const MirOperand *const sources = r600_alu_sources(instruction, &count);
        bundle->slots[slot] = instruction;
        reads.counts[slot] = (uint8_t)count;
        for (uint32_t index = 0; index < count; index++)
            reads.reads[slot][index] = r600_read_of(encoder->function, sources[index]);
        if (instruction->opcode == MIR_EXTRACT)
            reads.reads[slot][0].value = ~reads.reads[slot][0].value;
        goes_on = instruction->flags & MIR_BUNDLED;
    }
    require(encoder, r600_reads_fit(encoder->chip, R600_ANY_HALVES, &reads, bundle->swizzles), "a bundle");
    bundle->literal_count = r600_literals(&reads, bundle->literals);
    return instruction;
}

static void encode_bundle(Encoder *encoder, const Bundle *bundle) {
    R600Alu alus[R600_SLOT_COUNT] = {0};
    uint32_t last = 0, vector = 0;
    for (uint32_t slot = 0; slot < R600_SLOT_COUNT; slot++)
        if (bundle->slots[slot]) {
            vector = last;
            alus[last = slot] = describe_alu(bundle, slot);
        }
    /* What could go anywhere is in the trans slot only if the slot of its channel is taken. */
    R600Alu *const trans = &alus[R600_SLOT_TRANS];
    if (trans->opcode && encoder->chip->opcodes[trans->opcode].slots != R600_IN_TRANS_SLOT) {
        trans->channel = trans->write ? trans->channel : vector;
        if (!alus[trans->channel].opcode)
            alus[trans->channel] = (R600Alu){.opcode = R600_NOP, .channel = trans->channel};
    }
    alus[last].last = 1;
    for (const R600Alu *alu = alus; alu < alus + R600_SLOT_COUNT; alu++)
        if (alu->opcode)
            require(encoder, r600_encode_alu(encoder->chip, alu, add_words(encoder, R600_SLOT_WORDS)),
                    encoder->chip->opcodes[alu->opcode].name);
    for (uint32_t index = 0; index < bundle->literal_count; index++) {
        if (!bundle->literals[index])
            PUSH(encoder->context, encoder->relocations, encoder->clauses.count);
        *add_words(encoder, 1) = bundle->literals[index];
    }
    add_words(encoder, bundle->literal_count % R600_SLOT_WORDS);
}

/* Encodes the clause that starts at `first`, and returns what follows it. */
static const MirInstruction *encode_alu_clause(Encoder *encoder, const MirInstruction *first) {
    R600Lines lines = {0};
    const MirInstruction *end = first;
    for (; end && r600_is_alu(encoder->chip, end); end = end->next)
        MIR_FOR_EACH_SOURCE (source, end)
            require(encoder,
                    source->kind != MIR_POOL ||
                        r600_add_line(encoder->chip, &lines, source->first, source->value),
                    "a clause's cache lines");
    R600Control clause = {.opcode = R600_CF_ALU, .address = next_slot(encoder), .barrier = 1};
    if (r600_lock_lines(&lines, clause.locks) > 2)
        memcpy(add_control(encoder, R600_CF_ALU_EXTENDED)->locks, clause.locks, sizeof clause.locks);
    while (first != end) {
        Bundle bundle = {.locks = clause.locks};
        first = gather(encoder, first, &bundle);
        encode_bundle(encoder, &bundle);
    }
    clause.count = next_slot(encoder) - clause.address;
    PUSH(encoder->context, encoder->program, clause);
    return end;
}

/* ---- Fetches and outputs ---- */

static R600Fetch describe_fetch(const MirInstruction *instruction) {
    static const uint8_t word_formats[] = {R600_DATA_32, R600_DATA_32_32, R600_DATA_32_32_32,
                                           R600_DATA_32_32_32_32};
    const MirOperand *const sources = instruction->sources;
    const uint32_t size = sources[R600_FETCH_BYTES].value;
    R600Fetch fetch = {.opcode = R600_VTX_FETCH,
                       .type = R600_FETCH_NO_INDEX_OFFSET,
                       .buffer = sources[R600_FETCH_BUFFER].value,
                       .source_gpr = sources[R600_FETCH_ADDRESS].value / R600_CHANNELS,
                       .source_channel = sources[R600_FETCH_ADDRESS].value % R600_CHANNELS,
                       .offset = sources[R600_FETCH_OFFSET].value,
                       .picks = {R600_PICK_NOTHING, R600_PICK_NOTHING, R600_PICK_NOTHING, R600_PICK_NOTHING},
                       .data_format = size == 1   ? R600_DATA_8
                                      : size == 2 ? R600_DATA_16
                                                  : word_formats[instruction->result_count - 1],
                       .number_format = R600_NUMBER_INTEGER,
                       .is_signed = sources[R600_FETCH_IS_SIGNED].value,
                       .mega_fetch = 1,
                       .mega_fetch_count = size * instruction->result_count - 1};
    for (uint32_t index = 0; index < instruction->result_count; index++)
        if (instruction->results[index].kind == MIR_PHYSICAL) {
            fetch.gpr = instruction->results[index].value / R600_CHANNELS;
            fetch.picks[instruction->results[index].value % R600_CHANNELS] = index;
        }
    return fetch;
}

static const MirInstruction *encode_fetch_clause(Encoder *encoder, const MirInstruction *instruction) {
    add_words(encoder, -encoder->clauses.count % R600_FETCH_WORDS);
    R600Control *const clause = add_control(encoder, R600_CF_TEX);
    clause->address = next_slot(encoder);
    for (; instruction->opcode == R600_OP(VTX_FETCH) && clause->count < encoder->chip->fetch_clause_length;
         instruction = instruction->next, clause->count++) {
        const R600Fetch fetch = describe_fetch(instruction);
        require(encoder, r600_encode_fetch(encoder->chip, &fetch, add_words(encoder, R600_FETCH_WORDS)),
                "a fetch");
    }
    return instruction;
}

static void encode_output(Encoder *encoder, const MirInstruction *instruction) {
    const R600Opcode opcode = r600_opcode_of(instruction);
    const R600OpcodeInfo *const info = &encoder->chip->opcodes[opcode];
    const MirOperand *const sources = instruction->sources;
    R600Output output = {.mask = sources[R600_OUTPUT_MASK].value};
    for (uint32_t channel = 0; channel < R600_CHANNELS; channel++) {
        const MirOperand data = sources[R600_OUTPUT_DATA + channel];
        output.picks[channel] = data.kind ? channel : R600_PICK_NOTHING;
        output.gpr = data.kind ? data.value / R600_CHANNELS : output.gpr;
    }
    if (info->format == R600_FORMAT_CF_EXPORT) {
        output.array_base = sources[R600_OUTPUT_INDEX].value;
        add_control(encoder, opcode)->output = output;
        return;
    }
    output.operation = opcode;
    output.index_gpr = sources[R600_OUTPUT_INDEX].value / R600_CHANNELS;
    output.type = info->returns ? R600_RAT_INDEXED_ACK : R600_RAT_INDEXED;
    output.mark = info->returns;
    if (opcode != R600_RAT_STORE_RAW)
        output.mask = (1 << R600_CHANNELS) - 1;
    add_control(encoder, opcode == R600_RAT_STORE_RAW ? R600_CF_MEM_RAT_CACHELESS : R600_CF_MEM_RAT)->output =
        output;
    if (info->returns)
        add_control(encoder, R600_CF_WAIT_ACK);
}

static void encode_block(Encoder *encoder, const MirBlock *block) {
    for (const MirInstruction *instruction = block->first; instruction;) {
        if (r600_is_alu(encoder->chip, instruction)) {
            instruction = encode_alu_clause(encoder, instruction);
        } else if (instruction->opcode == R600_OP(VTX_FETCH)) {
            instruction = encode_fetch_clause(encoder, instruction);
        } else {
            if (r600_opcode_of(instruction))
                encode_output(encoder, instruction);
            instruction = instruction->next;
        }
    }
}

/* ---- Control flow ---- */

static void open_level(Encoder *encoder, R600Opcode opener) {
    const R600Chip *const chip = encoder->chip;
    PUSH(encoder->context, encoder->levels, (Level){.opener = encoder->program.count});
    add_control(encoder, opener);
    encoder->loops += opener == R600_CF_LOOP_START_DX10;
    const uint32_t pushes = encoder->levels.count - encoder->loops;
    const uint32_t elements =
        encoder->loops * chip->stack_entry_elements + pushes + (pushes ? chip->stack_spare_elements : 0);
    while (encoder->kernel.stack_size * chip->stack_entry_elements < elements)
        encoder->kernel.stack_size++;
}

static void open_if(Encoder *encoder) {
    LAST(encoder->program).opcode = R600_CF_ALU_PUSH_BEFORE;
    open_level(encoder, R600_CF_JUMP);
}

static void encode_guard(Encoder *encoder, MirOperand destination, uint32_t block) {
    MirOperand operands[] = {mir_physical(R600_PV), destination, mir_immediate(block)};
    const MirInstruction test = {.opcode = R600_OP(PRED_SETE_INT),
                                 .result_count = 1,
                                 .source_count = 2,
                                 .results = operands,
                                 .sources = operands + 1};
    encode_alu_clause(encoder, &test);
    open_if(encoder);
}

static void close_if(Encoder *encoder) {
    Level level = POP(encoder->levels);
    if (level.middle + 1 == encoder->program.count) {
        encoder->program.count--;
        level.middle = 0;
    }
    const R600Control pop = {R600_CF_POP, .address = encoder->program.count + 1, .pop_count = 1,
                             .barrier = 1};
    if (LAST(encoder->program).opcode == R600_CF_ALU)
        LAST(encoder->program).opcode = R600_CF_ALU_POP_AFTER;
    else
        PUSH(encoder->context, encoder->program, pop);
    R600Control *const skip = &encoder->program.items[level.middle ? level.middle : level.opener];
    encoder->program.items[level.opener].address = level.middle;
    skip->address = encoder->program.count;
    skip->pop_count = 1;
}

/* The breaks of inner loops have their addresses already. */
static void close_loop(Encoder *encoder) {
    const uint32_t start = POP(encoder->levels).opener, end = encoder->program.count;
    encoder->loops--;
    add_control(encoder, R600_CF_LOOP_END)->address = start + 1;
    encoder->program.items[start].address = end + 1;
    for (R600Control *control = encoder->program.items + start; control < &LAST(encoder->program); control++)
        if (control->opcode == R600_CF_LOOP_BREAK && !control->address)
            control->address = end;
}

static void encode_item(Encoder *encoder, const R600Flow *flow, R600FlowItem item) {
    switch (item.kind) {
    case R600_FLOW_BLOCK: encode_block(encoder, encoder->function->blocks_by_id.items[item.value]); break;
    case R600_FLOW_IF: open_if(encoder); break;
    case R600_FLOW_GUARD: encode_guard(encoder, *flow->destination, item.value); break;
    case R600_FLOW_ELSE:
        LAST(encoder->levels).middle = encoder->program.count;
        add_control(encoder, R600_CF_ELSE);
        break;
    case R600_FLOW_END_IF: close_if(encoder); break;
    case R600_FLOW_LOOP: open_level(encoder, R600_CF_LOOP_START_DX10); break;
    case R600_FLOW_BREAK: add_control(encoder, R600_CF_LOOP_BREAK); break;
    case R600_FLOW_END_LOOP: close_loop(encoder); break;
    }
}

/* ---- The object ---- */

static void end_program(Encoder *encoder) {
    const uint32_t format = encoder->program.count
                                ? encoder->chip->opcodes[LAST(encoder->program).opcode].format
                                : R600_FORMAT_NONE;
    if (format != R600_FORMAT_CF_RAT && format != R600_FORMAT_CF_EXPORT)
        add_control(encoder, R600_CF_NOP);
    LAST(encoder->program).end = 1;
}

static void append(Context *context, Words *text, const void *bytes, size_t size) {
    RESERVE(context, *text, size / WORD);
    if (size)
        memcpy(text->items + text->count, bytes, size);
    text->count += (uint32_t)(size / WORD);
}

static void add_tables(const Encoder *encoder, R600Object *object, const MirInterface *interface) {
    const uint32_t clauses = object->text.count - encoder->clauses.count;
    while (object->text.count * WORD % R600_KERNEL_ALIGNMENT)
        PUSH(encoder->context, object->text, 0);
    Text name = {0};
    text_print(encoder->context, &name, "%s.tables", encoder->kernel.name);
    const R600Constant tables = {name.items, object->text.count * WORD, interface->tables.count};
    PUSH(encoder->context, object->constants, tables);
    append(encoder->context, &object->text, interface->tables.items, tables.size);
    for (uint32_t index = 0; index < encoder->relocations.count; index++) {
        const uint32_t word = clauses + encoder->relocations.items[index];
        object->text.items[word] = tables.offset;
        PUSH(encoder->context, object->relocations, word * WORD);
    }
}

R600Object *r600_encode(const MirFunction *function, const R600Flow *flow, const MirInterface *interface,
                        R600Kernel kernel) {
    enum { USUAL_SIZE = 32 };
    Context *const context = function->context;
    Encoder encoder = {context, function, r600_chip_of(function), .kernel = kernel};
    encoder.program.items = NEW_ARRAY(context, R600Control, encoder.program.capacity = USUAL_SIZE);
    encoder.clauses.items = NEW_ARRAY(context, uint32_t, encoder.clauses.capacity = USUAL_SIZE);
    encoder.levels.items = NEW_ARRAY(context, Level, encoder.levels.capacity = USUAL_SIZE);
    for (uint32_t index = 0; index < flow->items.count; index++)
        encode_item(&encoder, flow, flow->items.items[index]);
    end_program(&encoder);

    R600Object *const object = NEW(context, R600Object);
    const uint32_t first_clause = (encoder.program.count + FETCH_SLOTS - 1) / FETCH_SLOTS * FETCH_SLOTS;
    const uint32_t size = first_clause * R600_SLOT_WORDS;
    *object = (R600Object){encoder.chip, .text = {NEW_ARRAY(context, uint32_t, size), size, size}};
    for (uint32_t address = 0; address < encoder.program.count; address++) {
        R600Control *const control = &encoder.program.items[address];
        if (r600_runs_alu_clause(encoder.chip, control->opcode) || r600_runs_fetch_clause(control->opcode))
            control->address += first_clause;
        require(&encoder,
                r600_encode_control(encoder.chip, control, object->text.items + address * R600_SLOT_WORDS),
                "a program of this size");
    }
    append(context, &object->text, encoder.clauses.items, encoder.clauses.count * WORD);
    encoder.kernel.size = object->text.count * WORD;
    PUSH(context, object->kernels, encoder.kernel);
    if (encoder.relocations.count)
        add_tables(&encoder, object, interface);
    return object;
}
