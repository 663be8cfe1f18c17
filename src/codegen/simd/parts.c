/* How many vectors of invocations to run side by side.
 *
 * More of them overlap more latency, and share the work that is uniform: counting, branching and barriers.
 * They also need as many times the registers, and the time to compile. */
#include "codegen/simd/vectorizer.h"
#include "mir/liveness.h"

enum { ACCESS_INSTRUCTIONS = 16 }; /* about what an access takes, with its check and its cold path */

enum { MOST_WITHOUT_BARRIERS = 32 }; /* invocations; more repay their code only by sharing barriers */

typedef struct {
    uint32_t instructions;
    uint32_t live_vectors;
    bool has_subgroups, has_barriers;
} Demand;

static uint32_t live_vectors(const MirLiveness *liveness) {
    uint32_t count = 0;
    for (uint32_t index = 0; index < liveness->now.count; index++)
        count +=
            liveness->function->registers.items[liveness->now.items[index].number].class == MIR_B64 ? 2 : 1;
    return count;
}

/* A load of one word of shared memory, by a regular pattern, mostly needs no check. */
static bool is_simple_access(const Uniformity *uniformity, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    return instruction->opcode == MIR_LOAD && instruction->result_count == 1 &&
           sources[MIR_SPACE].value == MIR_SPACE_SHARED &&
           operand_shape(uniformity, sources[MIR_ELEMENT]).kind != SHAPE_VARYING &&
           operand_shape(uniformity, sources[MIR_OFFSET]).kind != SHAPE_VARYING;
}

static Demand count_instructions(const MirFunction *lowered, const Uniformity *uniformity) {
    Demand demand = {0};
    MIR_FOR_EACH_BLOCK (block, lowered)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            const uint32_t properties = mir_facts(lowered->target, instruction->opcode)->properties;
            demand.has_barriers |= instruction->opcode == MIR_BARRIER;
            demand.has_subgroups |= (properties & MIR_CONVERGENT) && instruction->opcode != MIR_BARRIER;
            if ((instruction->opcode == MIR_STORE && !has_uniform_sources(uniformity, instruction)) ||
                (instruction->result_count &&
                 operand_shape(uniformity, instruction->results[0]).kind != SHAPE_UNIFORM))
                demand.instructions +=
                    properties & (MIR_READS | MIR_WRITES) && !is_simple_access(uniformity, instruction)
                        ? ACCESS_INSTRUCTIONS
                        : 1;
        }
    return demand;
}

/* A step that only some lanes run holds their mask, and the values of those that wait. */
static uint32_t most_live_vectors(const MirFunction *lowered, const Uniformity *uniformity) {
    enum { FOR_WAITING_LANES = 3 };
    bool *const is_vector = NEW_ARRAY(lowered->context, bool, lowered->registers.count);
    for (uint32_t number = 0; number < lowered->registers.count; number++)
        is_vector[number] =
            uniformity->shapes[number].kind == SHAPE_VARYING && lowered->registers.items[number].count == 1;
    MirLiveness *const liveness = mir_liveness_of(lowered, (MirLiveFilter){.registers = is_vector});
    uint32_t most = 0;
    MIR_FOR_EACH_BLOCK (block, lowered) {
        const uint32_t besides =
            uniformity->steps[uniformity->step_of[block->id]].waiting ? FOR_WAITING_LANES : 0;
        mir_live_at_end(liveness, block);
        for (const MirInstruction *instruction = block->last; instruction;
             instruction = instruction->previous) {
            const uint32_t count = live_vectors(liveness) + besides;
            most = count > most ? count : most;
            mir_live_step_back(liveness, instruction);
        }
    }
    return most;
}

uint32_t simd_choose_parts(const MirFunction *lowered, const Uniformity *uniformity,
                           const SimdMachine *machine, uint32_t invocations) {
    Demand demand = count_instructions(lowered, uniformity);
    /* A lane group always has an active lane, and so must a subgroup. */
    if (demand.has_subgroups)
        return lowered->target->subgroup_size / machine->lanes;
    if (invocations <= machine->lanes || 2 * demand.instructions > machine->most_instructions)
        return 1;
    demand.live_vectors = most_live_vectors(lowered, uniformity);
    uint32_t parts = machine->most_parts;
    while (parts > 1 && ((parts * machine->lanes > MOST_WITHOUT_BARRIERS && !demand.has_barriers) ||
                         invocations % (parts * machine->lanes) ||
                         parts * demand.instructions > machine->most_instructions ||
                         parts * demand.live_vectors > machine->most_live_vectors))
        parts /= 2;
    return parts;
}
