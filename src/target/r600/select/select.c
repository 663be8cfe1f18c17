/* Selection: from the shared opcodes to Evergreen's.
 *
 *     %p = load arguments, 4          %k = constant c0[10]
 *     %n = fneg %x               ->   %r = MUL_IEEE neg(%x), %k
 *     %r = fmul %n, %p
 *
 * It requires SSA with definitions before their uses in the layout, and keeps the graph, phis and tuples. It
 * leaves dead and repeated instructions for the shared clean-ups. */
#include "target/r600/select/selector.h"

static void keep(R600Selector *selector) {
    MIR_FOR_EACH_SOURCE (source, selector->current)
        *source = r600_value(selector, *source);
}

/* An index out of range would reach the registers of other values. */
static void select_field(R600Selector *selector) {
    const MirInstruction *const instruction = selector->current;
    MirOperand *const sources = instruction->sources;
    keep(selector);
    const uint32_t size =
        mir_element_count(selector->function, instruction->opcode == MIR_INSERT ? sources[MIR_INSERTED]
                                                                                : instruction->results[0]);
    const uint32_t last = sources[MIR_SPAN].value - size;
    MirOperand *const index = &sources[MIR_INDEX];
    if (index->kind != MIR_IMMEDIATE && selector->clamps_indices)
        *index = r600_with(selector, R600_MIN_UINT, *index, last);
    if (index->kind == MIR_IMMEDIATE) {
        sources[MIR_FIRST].value += index->value < last ? index->value : last;
        sources[MIR_SPAN].value = size;
        index->value = 0;
    }
}

/* Returns whether the instruction has given way to others. */
static bool select_instruction(R600Selector *selector) {
    MirInstruction *const instruction = selector->current;
    const MirOperand *const sources = instruction->sources;
    switch (instruction->opcode) {
    case MIR_PHI:
    case MIR_UNDEF:
    case MIR_JUMP:
    case MIR_RETURN: return false;
    case MIR_DEBUG_VALUE:
    case MIR_FENCE: return true;
    case MIR_COPY:
        if (mir_is_tuple(selector->function, instruction->results[0])) {
            keep(selector);
            return false;
        }
        r600_define(selector, 0, r600_source(selector, 0));
        return true;
    case MIR_INSERT:
    case MIR_EXTRACT: select_field(selector); return false;
    case MIR_BRANCH:
        r600_select_test(selector, r600_source(selector, 0));
        instruction->sources[0] = mir_none();
        return false;
    case MIR_BUILTIN:
        r600_define(selector, 0, r600_builtin(selector, sources[0].value, sources[1].value));
        return true;
    case MIR_LOAD:
    case MIR_LOAD_SIGNED:
    case MIR_STORE:
    case MIR_ATOMIC: r600_select_access(selector); return true;
    case MIR_BARRIER: r600_emit(selector, R600_OP(GROUP_BARRIER), 0, NULL, 0); return true;
    default: break;
    }
    const MirOperand value = r600_select_arithmetic(selector);
    if (value.kind == MIR_NONE)
        r600_reject(selector, mir_shared_opcodes[instruction->opcode].name);
    r600_define(selector, 0, value);
    return true;
}

static bool *find_reads(const MirFunction *function) {
    bool *const is_read = NEW_ARRAY(function->context, bool, function->registers.count);
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            MIR_FOR_EACH_SOURCE (source, instruction)
                if (source->kind == MIR_VIRTUAL && instruction->opcode != MIR_DEBUG_VALUE)
                    is_read[source->value] = true;
    return is_read;
}

void r600_select(Codegen *codegen, MirFunction *function, const MirInterface *interface,
                 const R600Kernel *kernel) {
    const uint32_t lowered_count = function->registers.count;
    R600Selector selector = {.context = function->context,
                             .function = function,
                             .chip = r600_chip_of(function),
                             .interface = interface,
                             .kernel = kernel,
                             .tree = mir_dominance(function),
                             .clamps_indices = !codegen->settings->unchecked,
                             .values = NEW_ARRAY(function->context, MirOperand, lowered_count),
                             .is_read = find_reads(function)};
    function->names.count = 0;
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            selector.current = instruction;
            if (select_instruction(&selector))
                mir_remove(instruction);
        }
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_PHI (phi, block) {
            selector.current = phi;
            keep(&selector);
        }
    for (MirRegister *named = function->registers.items;
         lowered_count > (size_t)(named - function->registers.items); named++) {
        if (named->class == MIR_B64)
            r600_reject(&selector, "doubles");
        *named = (MirRegister){MIR_B32, false, named->count, named->definition};
    }
}
