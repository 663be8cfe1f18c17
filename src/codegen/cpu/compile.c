/* The order of a CPU back end's steps. */
#include "analysis/cost.h"
#include "codegen/cleanup.h"
#include "codegen/cpu/countdowns.h"
#include "codegen/cpu/cpu.h"
#include "codegen/simd/vectorize.h"

enum { LARGEST_WORKGROUP_BYTES = 1 << 30 };

/* The phis of a divergent branch are blends anyway. */
const Costs cpu_costs = {.work = {[WORK_SIMPLE] = 1,
                                  [WORK_LOGIC] = 1,
                                  [WORK_MULTIPLY] = 1,
                                  [WORK_RECIPROCAL] = 2,
                                  [WORK_DIVIDE] = 2,
                                  [WORK_ACCESS] = 1,
                                  [WORK_SAMPLE] = COST_OF_SAMPLE},
                         .divergent_arm = 8,
                         .uniform_arm = 4,
                         .joins_conditions = true};

const char *cpu_counter_name(CpuCounter counter) {
    static const char *const names[] = {"code.instructions", "code.moves",          "code.spills",
                                        "code.reloads",      "code.constant-loads", "code.extensions",
                                        "code.branches"};
    return names[counter];
}

void cpu_select_and_allocate(Codegen *codegen, const CpuTarget *target, MirFunction *function) {
    const bool verifies = codegen->settings->reports & SPRY_REPORT_VERIFY;
    begin_mir_step(codegen, function, MIR_STAGE_SELECT);
    cpu_select(target, function);
    end_mir_step(codegen, function, MIR_STAGE_SELECT);
    run_mir_pass(codegen, function, MIR_PASS_HOIST);
    run_mir_pass(codegen, function, MIR_PASS_REUSE_EXT);
    mir_number_values(function); /* what was hoisted twice, and addresses whose indices have become one */
    run_mir_pass(codegen, function, MIR_PASS_SCHEDULE);
    run_mir_pass(codegen, function, MIR_PASS_COALESCE);
    run_mir_pass(codegen, function, MIR_PASS_FOLD_CONSTS);

    begin_mir_step(codegen, function, MIR_STAGE_REGALLOC);
    mir_begin_work(function);
    const Unallocated *const original = verifies ? record_unallocated(function, target->registers) : NULL;
    allocate_registers(function, target->registers);
    if (verifies)
        check_allocation(function, original);
    mir_end_work(function);
    end_mir_step(codegen, function, MIR_STAGE_REGALLOC);
}

CpuRoutine cpu_compile(Codegen *codegen, const CpuTarget *target, MirFunction *lowered,
                       const MirInterface *interface, Text *listing) {
    const uint32_t *const size = interface->local_size;
    if (!size[0] || !size[1] || !size[2])
        fail(codegen->context, SPRY_INVALID_OPTION, "module: it has no local size, and none was given");
    cpu_drop_countdowns(lowered);
    run_mir_pass(codegen, lowered, MIR_PASS_REUSE_EXT);
    run_mir_pass(codegen, lowered, MIR_PASS_ALIAS_INSERTS);
    begin_mir_step(codegen, lowered, MIR_STAGE_SIMD);
    const Vectorized made =
        simd_vectorize(lowered, interface, &target->simd, codegen->settings->unchecked, codegen->assumptions);
    end_mir_step(codegen, made.function, MIR_STAGE_SIMD);
    cpu_select_and_allocate(codegen, target, made.function);

    const uint32_t lane_groups = (size[0] * size[1] * size[2] + made.group_size - 1) / made.group_size;
    const uint64_t private_size = (uint64_t)interface->private_size * lane_groups * made.group_size;
    /* An odd number of lines, so that the frames spread over all the sets of a cache. */
    const uint32_t lines = (made.function->frame_size + SIMD_CACHE_LINE - 1) / SIMD_CACHE_LINE | 1;
    const CpuEncoding encoding = {made.function, listing, .frame_size = lines * SIMD_CACHE_LINE,
                                  .frame_count = interface->has_barriers ? lane_groups : 1,
                                  .group_size = made.group_size};
    if ((uint64_t)encoding.frame_size * encoding.frame_count + private_size + interface->shared_size >
        LARGEST_WORKGROUP_BYTES)
        fail(codegen->context, SPRY_UNSUPPORTED, "module: a workgroup's variables take over 1 GiB");
    if (interface->has_short_pointers && private_size >> MIR_SHORT_OFFSET_BITS)
        fail(codegen->context, SPRY_UNSUPPORTED,
             "module: its private memory is too large for 32-bit pointers");
    return (CpuRoutine){target->encode(&encoding), encoding.frame_size, encoding.frame_count,
                        (uint32_t)private_size};
}
