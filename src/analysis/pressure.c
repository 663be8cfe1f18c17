/* One sweep in tree order counts each value's uses down. A value that is last used in a loop which it was
 * made before lives until that loop ends. */
#include "analysis/pressure.h"

#include "analysis/cost.h"

typedef struct {
    uint32_t uses;
    uint32_t registers;
} Life;

typedef struct {
    const LoopNest *nest;
    const Uniformity *uniformity;
    Life *lives;       /* by `order`; each is written before it is read */
    uint32_t *peaks;   /* by loop */
    uint32_t *expired; /* by loop: the registers that its end frees */
    uint32_t last_loop;
    uint32_t live;
} Sweep;

static void note_use(Sweep *sweep, const Instruction *value, uint32_t loop) {
    if (is_global(value) || !value->type || is_pointer(value->type) || value->opcode == OpFunctionParameter)
        return;
    Life *const life = &sweep->lives[value->order];
    if (--life->uses)
        return;
    uint32_t outermost = 0;
    for (; !encloses(sweep->nest, loop, standing_of(sweep->nest, value)->loop);
         loop = sweep->nest->loops.items[loop].parent)
        outermost = loop;
    if (outermost)
        sweep->expired[outermost] += life->registers;
    else
        sweep->live -= life->registers;
}

static void sweep_block(Sweep *sweep, const Instruction *block, uint32_t loop) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (instruction->effect == EFFECT_DEBUG)
            continue;
        FOR_EACH_VALUE_OPERAND (index, instruction)
            note_use(sweep, value_at(instruction, index), loop);
        if (instruction->opcode == IrLoop) {
            const uint32_t inner = ++sweep->last_loop;
            FOR_EACH_BLOCK (index, instruction)
                sweep_block(sweep, block_at(instruction, index), index == LOOP_ENTRY ? loop : inner);
            sweep->live -= sweep->expired[inner];
            if (sweep->peaks[inner] > sweep->peaks[loop])
                sweep->peaks[loop] = sweep->peaks[inner];
        } else if (is_region(instruction)) {
            FOR_EACH_BLOCK (index, instruction)
                sweep_block(sweep, block_at(instruction, index), loop);
        } else if (instruction->type && !is_pointer(instruction->type)) {
            const uint32_t uses = standing_of(sweep->nest, instruction)->uses;
            const bool counts = uses && bank_of(sweep->uniformity, instruction) == BANK_LANES;
            sweep->lives[instruction->order] = (Life){uses, counts ? component_count(instruction->type) : 0};
            sweep->live += sweep->lives[instruction->order].registers;
            if (sweep->live > sweep->peaks[loop])
                sweep->peaks[loop] = sweep->live;
        }
    }
}

const uint32_t *find_pressure(Context *context, const LoopNest *nest, const Uniformity *uniformity) {
    Sweep sweep = {nest, uniformity, .lives = allocate(context, nest->standings.count * sizeof(Life))};
    sweep.peaks = NEW_ARRAY(context, uint32_t, nest->loops.count);
    sweep.expired = NEW_ARRAY(context, uint32_t, nest->loops.count);
    while (sweep.last_loop + 1 < nest->loops.count) {
        sweep.live = 0;
        sweep_block(&sweep, nest->loops.items[sweep.last_loop + 1].function->body, 0);
    }
    return sweep.peaks;
}
