/* show-uniformity and show-loops: say in remarks what an analysis has found, for users and for tests. */
#include "analysis/induction.h"
#include "analysis/pressure.h"
#include "opt/optimizer.h"

static void show_branches(Optimizer *optimizer, const Function *function, const Instruction *block) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (instruction->opcode == IrIf || instruction->opcode == IrSwitch)
            remark(optimizer, PASS_SHOW_UNIFORMITY, function, instruction, "the choice is %s",
                   variation_name(branch_variation(&optimizer->analyses.uniformity, instruction)));
        if (is_region(instruction))
            FOR_EACH_BLOCK (index, instruction)
                show_branches(optimizer, function, block_at(instruction, index));
    }
}

Progress show_uniformity(Optimizer *optimizer, Function *function) {
    show_branches(optimizer, function, function->body);
    return 0;
}

static void show_loop(Optimizer *optimizer, uint32_t number, uint32_t pressure) {
    enum { MOST_TRIPS = 1024 };
    const LoopNest *const nest = &optimizer->analyses.nest;
    const Loop *const loop = &nest->loops.items[number];
    uint32_t inductions = 0;
    Induction induction;
    FOR_EACH_PHI (phi, block_at(loop->region, LOOP_BODY))
        inductions += find_induction(nest, number, phi, &induction);
    remark(optimizer, PASS_SHOW_LOOPS, loop->function, loop->region,
           "loop %u in %u: %u breaks, %u other exits, %u induction variables, %u registers", number,
           loop->parent, loop->breaks, loop->escapes, inductions, pressure);
    Simulation simulation;
    LoopTest test;
    start_simulation(&simulation, &integer_evaluator, loop->region, NULL);
    if (back_edge(loop->region) && count_trips(&simulation, loop->breaks, &test, MOST_TRIPS) == TRIPS_COUNTED)
        remark(optimizer, PASS_SHOW_LOOPS, loop->function, loop->region, "loop %u has at most %u trips",
               number, simulation.repeats + test.is_at_end);
}

Progress show_loops(Optimizer *optimizer) {
    const Analyses *const analyses = &optimizer->analyses;
    const uint32_t *const pressure =
        find_pressure(optimizer->scratch, &analyses->nest, &analyses->uniformity);
    for (uint32_t loop = 1; loop < analyses->nest.loops.count; loop++)
        show_loop(optimizer, loop, pressure[loop]);
    return 0;
}
