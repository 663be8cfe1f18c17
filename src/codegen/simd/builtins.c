/* Local ids from the local index. With a row of whole vectors, the arithmetic here lets
 * uniformity analysis see that x has a pattern, and that y and z are the same in all lanes. */
#include "codegen/simd/vectorizer.h"

/* A multiply and this shift divide exactly while the dividend times the divisor is below 1 << the shift. */
enum { RECIPROCAL_SHIFT = 21 };

typedef struct {
    MirFunction *function;
    MirInstruction *place;
} Expander;

static MirOperand compute(const Expander *expander, uint32_t opcode, MirOperand left, MirOperand right) {
    MirInstruction *const instruction = mir_new_instruction(expander->function, opcode, 1, 2);
    instruction->results[0] = mir_new_register(expander->function, MIR_B32, 1);
    instruction->sources[0] = left;
    instruction->sources[1] = right;
    mir_insert(expander->function, expander->place->block, expander->place, instruction);
    return instruction->results[0];
}

static MirOperand quotient(const Expander *expander, MirOperand dividend, uint32_t divisor) {
    const uint32_t twos = lowest_one(divisor);
    const uint32_t odd = divisor >> twos;
    if (twos)
        dividend = compute(expander, MIR_SHR, dividend, mir_immediate(twos));
    if (odd == 1)
        return dividend;
    const MirOperand scaled =
        compute(expander, MIR_MUL, dividend, mir_immediate((1U << RECIPROCAL_SHIFT) / odd + 1));
    return compute(expander, MIR_SHR, scaled, mir_immediate(RECIPROCAL_SHIFT));
}

static MirOperand modulo(const Expander *expander, MirOperand dividend, uint32_t divisor) {
    if (!(divisor & (divisor - 1)))
        return compute(expander, MIR_AND, dividend, mir_immediate(divisor - 1));
    const MirOperand multiple =
        compute(expander, MIR_MUL, quotient(expander, dividend, divisor), mir_immediate(divisor));
    return compute(expander, MIR_SUB, dividend, multiple);
}

static MirOperand local_id(const Expander *expander, MirOperand index, const uint32_t size[3],
                           uint32_t axis) {
    uint32_t inner = 1;
    uint32_t outer = 1;
    for (uint32_t other = 0; other < 3; other++) {
        inner *= other < axis ? size[other] : 1;
        outer *= other > axis ? size[other] : 1;
    }
    if (size[axis] == 1)
        return mir_immediate(0);
    const MirOperand row = quotient(expander, index, inner);
    return outer == 1 ? row : modulo(expander, row, size[axis]);
}

void simd_expand_builtins(MirFunction *lowered, const uint32_t local_size[3]) {
    MIR_FOR_EACH_BLOCK (block, lowered)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            MirOperand *const sources = instruction->sources;
            if (instruction->opcode != MIR_BUILTIN ||
                (sources[0].value != MIR_LOCAL_ID && sources[0].value != MIR_LANE))
                continue;
            const Expander expander = {lowered, instruction};
            const MirOperand index =
                compute(&expander, MIR_BUILTIN, mir_immediate(MIR_LOCAL_INDEX), mir_immediate(0));
            sources[0] = sources[0].value == MIR_LANE
                             ? modulo(&expander, index, lowered->target->subgroup_size)
                             : local_id(&expander, index, local_size, sources[1].value);
            instruction->opcode = MIR_COPY;
            instruction->source_count = 1;
        }
}
