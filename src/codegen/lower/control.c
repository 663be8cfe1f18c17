/* The walk over the tree: regions become blocks, and calls are inlined.
 *
 * An exit leaves its block open, and waits at its label. When the walk comes to the label it knows all the
 * edges, so a value that is the same on each needs no phi, and a pointer on a lone edge stays symbolic. */
#include "base/printable.h"
#include "base/text.h"
#include "codegen/lower/lowering.h"
#include "ir/names.h"
#include "ir/tree.h"

enum { MOST_STEPS = 1 << 23, LONGEST_NAME = 64 };

typedef struct {
    MirBlock *from;
    const Value **arguments;
} Edge;

struct Label {
    VECTOR(Edge) edges;
    bool is_active; /* of a function: the walk is in it */
};

static Label *open_label(Lowering *lowering, const Instruction *label) {
    return lowering->slots[label->order] = NEW(lowering->out.context, Label);
}

/* The operands of `exit` from `first` on are the arguments. */
static void leave_for(Lowering *lowering, Label *label, const Instruction *exit, uint32_t first) {
    Emitter *const out = &lowering->out;
    const Value **const arguments = NEW_ARRAY(out->context, const Value *, exit->count - first);
    for (uint32_t index = first; index < exit->count; index++)
        arguments[index - first] = value_of(lowering, value_at(exit, index));
    PUSH(out->context, label->edges, (Edge){out->block, arguments});
    out->block = NULL;
}

static uint32_t phi_count(const Layout *layout) {
    return is_tuple_layout(layout) ? 1 : layout->words;
}

/* What an edge gives the phis for one of its arguments. */
static const MirOperand *phi_sources(Lowering *lowering, Edge edge, uint32_t position) {
    const Value *const value = edge.arguments[position];
    lowering->out.block = edge.from;
    if (!is_tuple_layout(value->layout))
        return words_of(lowering, value);
    MirOperand *const tuple = NEW(lowering->out.context, MirOperand);
    *tuple = tuple_of(lowering, value);
    return tuple;
}

static MirInstruction *add_phi(Emitter *out, MirBlock *block, const Layout *layout, uint32_t word,
                               uint32_t count) {
    MirInstruction *const phi = mir_new_instruction(out->function, MIR_PHI, 1, count);
    phi->results[0] = is_tuple_layout(layout)
                          ? emit_register(out, MIR_B32, layout->words)
                          : emit_register(out, class_of_width(word_width(layout, word)), 1);
    mir_insert(out->function, block, NULL, phi);
    return phi;
}

static const Value *value_of_phis(Lowering *lowering, const Layout *layout, const MirOperand *results) {
    if (is_tuple_layout(layout))
        return tuple_value(lowering, layout, *results);
    MirOperand *words;
    const Value *const value = new_value(lowering, layout, &words);
    memcpy(words, results, layout->words * sizeof *words);
    return value;
}

/* Argument number `position` of a label, as it arrives in `block`. */
static const Value *merge_argument(Lowering *lowering, const Label *label, MirBlock *block,
                                   uint32_t position) {
    Emitter *const out = &lowering->out;
    const uint32_t count = label->edges.count;
    const Value *const first = label->edges.items[0].arguments[position];
    uint32_t alike = 1;
    while (alike < count && label->edges.items[alike].arguments[position] == first)
        alike++;
    if (alike == count)
        return first;
    const MirOperand **const sources = NEW_ARRAY(out->context, const MirOperand *, count);
    for (uint32_t edge = 0; edge < count; edge++)
        sources[edge] = phi_sources(lowering, label->edges.items[edge], position);
    MirOperand results[MOST_SPLIT_WORDS];
    for (uint32_t word = 0; word < phi_count(first->layout); word++) {
        results[word] = sources[0][word];
        for (alike = 1; alike < count && mir_same_operand(sources[alike][word], results[word]);)
            alike++;
        if (alike == count)
            continue;
        MirInstruction *const phi = add_phi(out, block, first->layout, word, count);
        results[word] = phi->results[0];
        uint32_t ones = 0;
        for (uint32_t edge = 0; edge < count; edge++) {
            phi->sources[edge] = sources[edge][word];
            ones |= possible_ones(out, sources[edge][word]);
        }
        out->ones.items[results[word].value] = ones;
    }
    return value_of_phis(lowering, first->layout, results);
}

/* Goes on at a label, if any edge leads there. Its arguments go to the phis from `phis` on, or to `call`.
 */
static void arrive(Lowering *lowering, const Label *label, const Instruction *phis, const Instruction *call) {
    Emitter *const out = &lowering->out;
    if (!label->edges.count)
        return;
    MirBlock *const from = label->edges.items[0].from;
    const bool goes_on =
        label->edges.count == 1 && from == LAST(out->function->blocks) && from->loop == out->loop;
    MirBlock *const block = goes_on ? from : mir_new_block(out->function);
    if (call)
        bind_value(lowering, call, merge_argument(lowering, label, block, 0));
    for (uint32_t position = 0; phis && phis->opcode == OpPhi; phis = phis->next)
        bind_value(lowering, phis, merge_argument(lowering, label, block, position++));
    for (uint32_t edge = 0; edge < label->edges.count && !goes_on; edge++) {
        out->block = label->edges.items[edge].from;
        emit_jump(out, block);
    }
    out->block = block;
    if (!goes_on)
        start_block(out, block);
}

static void lower_block(Lowering *lowering, const Instruction *block);

static void lower_joined_block(Lowering *lowering, const Instruction *block) {
    arrive(lowering, lowering->slots[block->order], block->next, NULL);
    lower_block(lowering, block);
}

static void lower_if(Lowering *lowering, const Instruction *region) {
    Emitter *const out = &lowering->out;
    const MirOperand condition = lane_of(lowering, operand_value(lowering, REGION_CONDITION), 0).low;
    if (condition.kind == MIR_IMMEDIATE) {
        lower_block(lowering, block_at(region, condition.value ? IF_THEN : IF_ELSE));
        return;
    }
    MirBlock *arms[2];
    emit_branch(out, condition, arms);
    /* An arm that does nothing comes last, where what follows the region may go on in its block. */
    const uint32_t first = is_exit_to(lone_exit(block_at(region, IF_THEN)), region) ? IF_ELSE : IF_THEN;
    for (uint32_t turn = 0; turn < 2; turn++) {
        start_block(out, arms[first ^ turn]);
        lower_block(lowering, block_at(region, first ^ turn));
    }
}

static void lower_switch(Lowering *lowering, const Instruction *region) {
    Emitter *const out = &lowering->out;
    Bits selector = lane_of(lowering, operand_value(lowering, REGION_CONDITION), 0);
    const uint64_t mask = UINT64_MAX >> (64 - selector.width);
    selector = integer_resize(out, selector, selector.width == 64 ? 64 : 32, false);
    MirBlock **const starts = NEW_ARRAY(out->context, MirBlock *, block_count(region));
    MirBlock *rest = mir_new_block(out->function);
    emit_jump(out, rest);
    FOR_EACH_BLOCK (index, region) {
        const Instruction *const block = block_at(region, index);
        if (block->flags & (FLAG_DEFAULT | FLAG_JOINED))
            continue;
        start_block(out, rest);
        MirOperand is_chosen = truth(false);
        for (uint32_t value = 0; value < case_count(block); value++) {
            const Bits wanted = integer_constant(case_at(block, value) & mask, selector.width);
            is_chosen = binary(out, MIR_OR, is_chosen, integer_compare(out, MIR_EQ, selector, wanted));
        }
        MirBlock *arms[2];
        emit_branch(out, is_chosen, arms);
        starts[index] = arms[0];
        rest = arms[1];
    }
    FOR_EACH_BLOCK (index, region) {
        const Instruction *const block = block_at(region, index);
        if (block->flags & FLAG_JOINED) {
            lower_joined_block(lowering, block);
        } else {
            start_block(out, block->flags & FLAG_DEFAULT ? rest : starts[index]);
            lower_block(lowering, block);
        }
    }
}

/* Gives source number `edge` to each of a header's phis, which it makes for the first. */
static void feed_header(Lowering *lowering, const Instruction *body, MirBlock *header, uint32_t edge) {
    const Edge taken = ((const Label *)lowering->slots[body->order])->edges.items[edge];
    MirInstruction *next = header->first;
    uint32_t position = 0;
    FOR_EACH_PHI (original, body) {
        const Layout *const layout = layout_of(lowering, original->type);
        const MirOperand *const sources = phi_sources(lowering, taken, position++);
        MirOperand results[MOST_SPLIT_WORDS];
        for (uint32_t word = 0; word < phi_count(layout); word++) {
            MirInstruction *const phi = edge ? next : add_phi(&lowering->out, header, layout, word, 2);
            phi->sources[edge] = sources[word];
            results[word] = phi->results[0];
            next = phi->next;
        }
        if (!edge)
            bind_value(lowering, original, value_of_phis(lowering, layout, results));
    }
    lowering->out.block = taken.from;
    emit_jump(&lowering->out, header);
}

/* What never repeats is no loop. */
static void dissolve_loop(MirFunction *function, MirBlock *header) {
    MirBlock *const outer = header->outer;
    MIR_FOR_EACH_PHI (phi, header)
        phi->source_count = 1;
    header->outer = NULL;
    for (uint32_t index = header->index; index < function->blocks.count; index++) {
        MirBlock *const block = function->blocks.items[index];
        block->loop = block->loop == header ? outer : block->loop;
        block->outer = block->outer == header ? outer : block->outer;
    }
}

static void lower_loop(Lowering *lowering, const Instruction *region) {
    Emitter *const out = &lowering->out;
    const Instruction *const body = block_at(region, LOOP_BODY);
    const Label *const label = lowering->slots[body->order];
    lower_block(lowering, block_at(region, LOOP_ENTRY));
    MirBlock *const header = mir_new_block(out->function);
    feed_header(lowering, body, header, 0);
    header->outer = out->loop;
    out->loop = header;
    start_block(out, header);
    lower_block(lowering, body);
    lower_joined_block(lowering, block_at(region, LOOP_CONTINUING));
    out->loop = header->outer;
    if (label->edges.count > 1)
        feed_header(lowering, body, header, 1);
    else
        dissolve_loop(out->function, header);
}

static void lower_region(Lowering *lowering, const Instruction *region) {
    const Label *const label = open_label(lowering, region);
    FOR_EACH_BLOCK (index, region)
        if (block_at(region, index)->flags & FLAG_JOINED)
            open_label(lowering, block_at(region, index));
    switch (region->opcode) {
    case IrIf: lower_if(lowering, region); break;
    case IrSwitch: lower_switch(lowering, region); break;
    case IrLoop: lower_loop(lowering, region); break;
    default: lower_block(lowering, block_at(region, 0));
    }
    arrive(lowering, label, region->next, NULL);
}

static void copy_parameter(Lowering *lowering, const Instruction *parameter) {
    const Pointer source = pointer_of(lowering, value_of(lowering, parameter));
    const Value *const copy = declare_variable(lowering, parameter);
    const Layout *const layout = pointee_layout(lowering, copy->layout);
    const uint32_t alignment = layout->memory.alignment < 4 ? layout->memory.alignment : 4;
    copy_memory_bytes(lowering, *copy->pointer, source, mir_immediate(layout->memory.size), alignment);
    bind_value(lowering, parameter, copy);
}

/* Its parameters are bound. `result` is the call if that has a value. */
static void lower_function(Lowering *lowering, const Function *function, const Instruction *result) {
    const Label *const earlier = lowering->slots[function->definition->order];
    if (!function->body || (earlier && earlier->is_active)) {
        const char *const name = given_name(lowering->out.context, function->definition);
        reject(&lowering->out, SPRY_UNSUPPORTED, "function '%.*s' %s", LONGEST_NAME, name ? name : "",
               function->body ? "is recursive" : "is imported, and has no body");
    }
    Label *const caller = lowering->returns, *const returns = open_label(lowering, function->definition);
    lowering->returns = returns;
    lowering->end = lowering->end ? lowering->end : returns;
    returns->is_active = true;
    for (uint32_t index = 0; index < function->parameters.count; index++)
        if (is_by_value(function->parameters.items[index]))
            copy_parameter(lowering, function->parameters.items[index]);
    for (uint32_t index = 0; index < function->variables.count; index++)
        bind_value(lowering, function->variables.items[index],
                   declare_variable(lowering, function->variables.items[index]));
    lower_block(lowering, function->body);
    returns->is_active = false;
    lowering->returns = caller;
    arrive(lowering, returns, NULL, result);
}

static void lower_call(Lowering *lowering, const Instruction *call) {
    const Function *const callee = function_of(lowering->module, value_at(call, 0));
    for (uint32_t index = 0; index < callee->parameters.count; index++)
        bind_value(lowering, callee->parameters.items[index], operand_value(lowering, 1 + index));
    lower_function(lowering, callee, call->type->opcode == OpTypeVoid ? NULL : call);
}

/* Names each word of a small value after the source's variable. */
static void describe_value(Lowering *lowering, const Instruction *described) {
    enum {
        VARIABLE = FIRST_EXTENDED_ARGUMENT,
        NAME = FIRST_EXTENDED_ARGUMENT,
        FIRST_INDEX = DEBUG_VALUE_VALUE + 2
    };
    Emitter *const out = &lowering->out;
    if (described->set == SET_DEBUG_INFO || described->count > FIRST_INDEX)
        return;
    const Instruction *const variable = value_at(described, VARIABLE), *const given = value_at(
                                                                           described, DEBUG_VALUE_VALUE);
    if (!is_debug(variable, DebugLocalVariable) || variable->count <= NAME ||
        !is_value(variable->operands[NAME]) || value_at(variable, NAME)->opcode != OpString || !given->type ||
        given->opcode == OpFunction)
        return;
    const Value *const value = lowering->slots[given->order];
    const bool is_known = is_constant(given) ? given->opcode == OpConstant : value && value->words;
    const uint32_t count = is_known ? value_of(lowering, given)->layout->words : given->opcode == OpUndef;
    char name[LONGEST_NAME];
    string_at(value_at(variable, NAME), 0, name, sizeof name);
    for (uint32_t index = 0; index < count && count <= MOST_SPLIT_WORDS; index++) {
        Text text = {0};
        text_print(out->context, &text, count > 1 ? "%s.%u" : "%s", name, index);
        const bool has_value = is_known && given->opcode != OpUndef;
        const MirOperand sources[] = {{.kind = MIR_NAME, .value = out->function->names.count},
                                      has_value ? value_of(lowering, given)->words[index] : mir_none()};
        PUSH(out->context, out->function->names, text.items);
        emit_instruction(out, MIR_DEBUG_VALUE, NULL, 0, sources, COUNT_OF(sources));
    }
}

/* `liberty` is the bit of FPFastMathMode that allows it. */
static bool may_rearrange(const Lowering *lowering, const Instruction *instruction, uint32_t liberty) {
    const Features *const features = &lowering->module->features;
    if (lowering->float_mode == SPRY_FLOAT_STRICT || features->exact_floats ||
        (instruction->flags & FLAG_NO_CONTRACTION))
        return false;
    const uint32_t *const mode =
        instruction->flags & FLAG_DECORATED ? find_decoration(instruction, DecorationFPFastMathMode) : NULL;
    if (mode)
        return *mode & (FPFastMathModeFast | liberty);
    return !features->kernel || lowering->float_mode == SPRY_FLOAT_FAST;
}

const Value *lower_operation(Lowering *lowering, const Instruction *instruction) {
    static const Value *(*const families[])(Lowering *, uint32_t) = {
        lower_image,     lower_access, lower_pointer, lower_matrix,
        lower_composite, lower_atomic, lower_group,   lower_arithmetic};
    Emitter *const out = &lowering->out;
    const bool was_exact = out->is_exact, kept_precision = out->keeps_precision;
    out->source = instruction;
    out->is_exact = !may_rearrange(lowering, instruction, FPFastMathModeAllowContract);
    out->keeps_precision = out->target->has_opcode[MIR_HALF_TO_FLOAT] && is_continuous(instruction) &&
                           may_rearrange(lowering, instruction, FPFastMathModeAllowReassoc);
    const Value *value = NULL;
    if (instruction->opcode == OpExtInst && instruction->set == SET_GLSL)
        value = lower_glsl(lowering, literal_at(instruction, 1));
    else if (instruction->opcode == OpExtInst && instruction->set == SET_OPENCL)
        value = lower_opencl(lowering, literal_at(instruction, 1));
    for (uint32_t index = 0; !value; index++)
        value = families[index](lowering, instruction->opcode);
    expect(out, value == &no_value || value->layout == result_layout(lowering));
    out->is_exact = was_exact;
    out->keeps_precision = kept_precision;
    return value;
}

static void lower_instruction(Lowering *lowering, const Instruction *instruction) {
    switch (instruction->opcode) {
    case IrIf:
    case IrSwitch:
    case IrLoop:
    case IrScope: lower_region(lowering, instruction); break;
    case IrExit:
        leave_for(lowering, lowering->slots[exit_label(instruction)->order], instruction, FIRST_ARGUMENT);
        break;
    case OpReturn:
    case OpReturnValue: leave_for(lowering, lowering->returns, instruction, 0); break;
    case OpUnreachable: leave_for(lowering, lowering->end, instruction, 0); break;
    case OpFunctionCall: lower_call(lowering, instruction); break;
    case OpPhi:
    case OpNop:
    case OpLifetimeStart:
    case OpLifetimeStop:
    case OpAssumeTrueKHR: break;
    default:
        if (is_debug(instruction, DebugValue))
            describe_value(lowering, instruction);
        else if (!is_debug_information(instruction) && instruction->set != SET_OTHER_NON_SEMANTIC &&
                 instruction->set != SET_DEBUG_PRINTF && instruction->set != SET_DEBUG_BREAK)
            bind_value(lowering, instruction, lower_operation(lowering, instruction));
    }
}

static void follow_source(Emitter *out, const Location *location) {
    out->line = 0;
    const Instruction *const file = location ? source_line(location, &out->line) : NULL;
    if (!file || out->function->source_name)
        return;
    const size_t size = sizeof(uint32_t) * file->count;
    char *const name = allocate(out->context, size);
    string_at(file, 0, name, size);
    out->function->source_name = make_printable(name);
}

static void lower_block(Lowering *lowering, const Instruction *block) {
    Emitter *const out = &lowering->out;
    deepen(lowering);
    for (const Instruction *instruction = block->next; instruction && out->block;
         instruction = instruction->next) {
        out->source = instruction;
        follow_source(out, instruction->location);
        if (++lowering->steps > MOST_STEPS)
            reject(out, SPRY_UNSUPPORTED, "with its calls inlined, the code has over %d instructions",
                   MOST_STEPS);
        lower_instruction(lowering, instruction);
    }
    lowering->depth--;
}

void lower_body(Lowering *lowering, const Function *entry) {
    Emitter *const out = &lowering->out;
    MirBlock *const end = lowering->is_tiled ? skip_outside_dispatch(lowering) : NULL;
    lower_function(lowering, entry, NULL);
    if (end && out->block)
        emit_jump(out, end);
    if (end)
        start_block(out, end);

    if (out->block)
        emit_instruction(out, MIR_RETURN, NULL, 0, NULL, 0);
}
