/* How many vectors of invocations to run side by side.
 *
 * More of them overlap more latency, and share the work that is uniform: counting, branching and barriers.
 * They also need as many times the registers, and the time to compile. */
#include "mir/liveness.h"
#include "target/x86/selector.h"

enum {
    MOST_INSTRUCTIONS = 1200, /* over all parts, without those that they share */
    ACCESS_INSTRUCTIONS = 16, /* about what an access takes, with its check and its cold path */
    MOST_LIVE_VECTORS = 24    /* somewhat more than there are registers: a spill slot is a cheap operand */
};

typedef struct {
    uint32_t instructions;
    uint32_t live_vectors;
    bool has_subgroups;
} Demand;

static uint32_t live_vectors(const MirLiveness *liveness) {
    uint32_t count = 0;
    for (uint32_t index = 0; index < liveness->now.count; index++)
        count +=
            liveness->function->registers.items[liveness->now.items[index].number].class == MIR_B64 ? 2 : 1;
    return count;
}

static Demand count_instructions(const MirFunction *lowered, const Uniformity *uniformity) {
    Demand demand = {0};
    MIR_FOR_EACH_BLOCK (block, lowered)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            demand.has_subgroups |= instruction->opcode >= MIR_BALLOT;
            if (instruction->opcode == MIR_STORE ||
                (instruction->result_count &&
                 operand_shape(uniformity, instruction->results[0]).kind != SHAPE_UNIFORM))
                demand.instructions += instruction->opcode >= MIR_LOAD ? ACCESS_INSTRUCTIONS : 1;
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

uint32_t x86_choose_parts(const MirFunction *lowered, const Uniformity *uniformity, uint32_t invocations) {
    Demand demand = count_instructions(lowered, uniformity);
    /* A part may have no active lane, and a subgroup always has one. */
    if (demand.has_subgroups || invocations <= X86_LANES || 2 * demand.instructions > MOST_INSTRUCTIONS)
        return 1;
    demand.live_vectors = most_live_vectors(lowered, uniformity);
    uint32_t parts = X86_MOST_PARTS;
    while (parts > 1 &&
           (invocations % (parts * X86_LANES) || parts * demand.instructions > MOST_INSTRUCTIONS ||
            parts * demand.live_vectors > MOST_LIVE_VECTORS))
        parts /= 2;
    return parts;
}
