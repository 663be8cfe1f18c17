/* Upper bounds of lowered words, which spare range checks and comparisons.
 *
 * A bound holds in every lane, active or not. So of the branches, only those that all lanes take together
 * narrow one: under `k < 16`, the counter of a loop is at most 15. */
#include "codegen/simd/vectorizer.h"

uint32_t simd_largest(const Simd *simd, MirOperand operand) {
    if (operand.kind != MIR_VIRTUAL)
        return operand.value;
    const SimdFacts *const facts = &simd->facts[operand.value];
    const uint32_t step = simd->out->step;
    return facts->narrowed.first <= step && step < facts->narrowed.end ? facts->narrowed.largest
                                                                       : facts->largest;
}

static uint64_t all_bits_up_to(uint64_t value) {
    return value ? UINT64_MAX >> (63 - highest_one(value)) : 0;
}

/* A bound on all 32 bits, which means nothing if it does not fit in them. */
static uint64_t bound(const Simd *simd, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    if (!instruction->source_count)
        return UINT32_MAX;
    const MirOperand last = sources[instruction->source_count - 1];
    const uint64_t left = simd_largest(simd, sources[instruction->opcode == MIR_SELECT]);
    const uint64_t right = simd_largest(simd, last);
    const bool is_constant = last.kind == MIR_IMMEDIATE;
    switch (instruction->opcode) {
    case MIR_BUILTIN: return sources[0].value == MIR_LOCAL_INDEX ? simd->index_count - 1 : UINT32_MAX;
    case MIR_COPY: return left;
    case MIR_UDIV: return is_constant && right ? left / right : UINT32_MAX;
    case MIR_ADD: return left + right;
    case MIR_MUL: return left * right;
    case MIR_UMUL_HIGH: return left * right >> 32;
    case MIR_SHL: return right < 32 ? left << right : UINT32_MAX;
    case MIR_SHR: return is_constant ? left >> right % 32 : left;
    case MIR_SAR: return is_constant && left <= INT32_MAX ? left >> right % 32 : UINT32_MAX;
    case MIR_AND:
    case MIR_UMIN: return left < right ? left : right;
    case MIR_OR:
    case MIR_XOR: return all_bits_up_to(left | right);
    case MIR_SELECT:
    case MIR_UMAX: return left > right ? left : right;
    case MIR_ZEXT: return ((uint64_t)1 << simd_bits(simd, last)) - 1;
    case MIR_LOAD:
        return sources[MIR_BYTES].value < 4 ? (1U << 8 * sources[MIR_BYTES].value) - 1 : UINT32_MAX;
    default: return UINT32_MAX;
    }
}

static uint32_t ones_of(const Simd *simd, MirOperand operand) {
    return operand.kind == MIR_VIRTUAL     ? simd->facts[operand.value].ones
           : operand.kind == MIR_IMMEDIATE ? operand.value
                                           : UINT32_MAX;
}

/* A bound for each bit, which tells the fields of a word apart. */
static uint32_t possible_bits(const Simd *simd, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    if (!instruction->source_count || simd_bits(simd, instruction->results[0]) != 32)
        return UINT32_MAX;
    const bool has_count = instruction->source_count == 2 && sources[1].kind == MIR_IMMEDIATE;
    switch (instruction->opcode) {
    case MIR_ZEXT: return ones_of(simd, sources[0]);
    case MIR_AND: return ones_of(simd, sources[0]) & ones_of(simd, sources[1]);
    case MIR_OR: return ones_of(simd, sources[0]) | ones_of(simd, sources[1]);
    case MIR_SHL: return has_count ? ones_of(simd, sources[0]) << sources[1].value % 32 : UINT32_MAX;
    case MIR_SHR: return has_count ? ones_of(simd, sources[0]) >> sources[1].value % 32 : UINT32_MAX;
    default: return UINT32_MAX;
    }
}

static uint64_t bound_of_phi(const Simd *simd, const MirInstruction *phi) {
    if (phi->block->loop == phi->block || simd->uniformity.steps[simd->out->step].is_join)
        return UINT32_MAX;
    uint32_t largest = 0;
    MIR_FOR_EACH_SOURCE (source, phi) {
        const uint32_t own = source->kind == MIR_NONE ? UINT32_MAX : simd_largest(simd, *source);
        largest = own > largest ? own : largest;
    }
    return largest;
}

void simd_note_facts(Simd *simd, const MirInstruction *instruction) {
    bool has_lost_limit = false;
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (source->kind == MIR_VIRTUAL && instruction->opcode != MIR_DEBUG_VALUE) {
            simd->facts[source->value].reads++;
            has_lost_limit |= simd->facts[source->value].has_lost_limit;
        }
    MIR_FOR_EACH_RESULT (result, instruction) {
        simd->facts[result->value].has_lost_limit |= has_lost_limit;
        const uint64_t largest = simd_bits(simd, *result) != SHAPE_WORD_BITS ? UINT32_MAX
                                 : instruction->opcode == MIR_PHI            ? bound_of_phi(simd, instruction)
                                                                             : bound(simd, instruction);
        const uint32_t ones = possible_bits(simd, instruction) & (uint32_t)all_bits_up_to(largest);
        simd->facts[result->value].ones = ones;
        simd->facts[result->value].largest = largest < ones ? (uint32_t)largest : ones;
    }
}

/* Whether a signed word is a counter that starts from zero or more, and rises only within these steps, where
 * it is at most `largest`. */
static bool never_falls_below_zero(const Simd *simd, MirOperand word, SimdNarrowing within) {
    const MirInstruction *const phi = mir_definition(simd->lowered, word);
    if (phi->opcode != MIR_PHI || phi->block->loop != phi->block || phi->sources[0].kind == MIR_NONE ||
        simd->uniformity.steps[simd->uniformity.steps[simd->uniformity.step_of[phi->block->id]].end - 1]
            .is_join)
        return false;
    const MirInstruction *const next = mir_definition(simd->lowered, phi->sources[1]);
    return next && next->opcode == MIR_ADD && mir_same_operand(next->sources[0], word) &&
           next->sources[1].kind == MIR_IMMEDIATE &&
           (uint64_t)within.largest + next->sources[1].value <= INT32_MAX &&
           simd_largest(simd, phi->sources[0]) <= INT32_MAX &&
           simd->uniformity.step_of[next->block->id] - within.first < within.end - within.first;
}

/* At the start of an arm. */
static void narrow(Simd *simd, const Step *step, const MirInstruction *branch) {
    const MirInstruction *const comparison = mir_definition(simd->lowered, branch->sources[0]);
    if (!comparison || simd_shape(simd, branch->sources[0]).kind != SHAPE_UNIFORM)
        return;
    const bool is_signed = comparison->opcode == MIR_SLT || comparison->opcode == MIR_SLE;
    if (!is_signed && comparison->opcode != MIR_ULT && comparison->opcode != MIR_ULE)
        return;
    const bool holds = branch->sources[1].value == step->block->id;
    const bool is_strict = holds == (comparison->opcode == MIR_SLT || comparison->opcode == MIR_ULT);
    const MirOperand lesser = comparison->sources[!holds];
    const uint32_t limit = simd_largest(simd, comparison->sources[holds]);
    if (!mir_is_whole(lesser) || !limit || limit > INT32_MAX || simd->facts[lesser.value].narrowed.end)
        return;
    const SimdNarrowing narrowed = {limit - is_strict, simd->out->step, step->end};
    const uint32_t largest = simd_largest(simd, lesser);
    if (narrowed.largest < largest &&
        (!is_signed || largest <= INT32_MAX || never_falls_below_zero(simd, lesser, narrowed)))
        simd->facts[lesser.value].narrowed = narrowed;
}

/* A limit that can never be reached goes. */
static void drop_idle_limit(const Simd *simd, MirInstruction *instruction) {
    if (instruction->opcode == MIR_UMIN && instruction->sources[1].kind == MIR_IMMEDIATE &&
        simd_largest(simd, instruction->sources[0]) <= instruction->sources[1].value) {
        instruction->opcode = MIR_COPY;
        instruction->source_count = 1;
        simd->facts[instruction->results[0].value].has_lost_limit = true;
    }
}

void simd_find_facts(Simd *simd) {
    simd->facts = NEW_ARRAY(simd->lowered->context, SimdFacts, simd->lowered->registers.count);
    for (uint32_t number = 0; number < simd->uniformity.step_count; number++) {
        const Step *const step = &simd->uniformity.steps[number];
        if (step->kind != STEP_BLOCK)
            continue;
        simd->out->step = number;
        const MirBlocks *const predecessors = &step->block->predecessors;
        if (predecessors->count == 1 && predecessors->items[0]->last->opcode == MIR_BRANCH)
            narrow(simd, step, predecessors->items[0]->last);
        MIR_FOR_EACH_INSTRUCTION (instruction, step->block) {
            drop_idle_limit(simd, instruction);
            simd_note_facts(simd, instruction);
        }
    }
    simd->out->step = 0;
}
