/* The order of the Evergreen back end's steps. */
#include "target/r600/compile.h"

#include "codegen/cleanup.h"
#include "target/r600/steps.h"

static R600Object *finish(Codegen *codegen, MirFunction *function, const MirInterface *interface,
                          R600Kernel kernel) {
    run_mir_pass(codegen, function, MIR_PASS_ALIAS_INSERTS);
    run_mir_pass(codegen, function, MIR_PASS_FOLD_CONSTS);
    run_mir_pass(codegen, function, MIR_PASS_COALESCE);

    r600_expand(function, &kernel, interface->private_size);
    const R600Flow flow = r600_structure(function, &kernel);
    r600_schedule(function, &kernel,
                  codegen->settings->target_options & R600_PAIRED_PORTS ? R600_XY_AND_ZW : R600_ANY_HALVES);
    run_mir_pass(codegen, function, MIR_PASS_FOLD_CONSTS);

    r600_forward(function);
    r600_allocate(function, &kernel);
    return r600_encode(function, &flow, interface, kernel);
}

R600Object *r600_compile(Codegen *codegen, MirFunction *function, const MirInterface *interface) {
    const R600Kernel kernel = r600_plan_kernel(codegen->context, r600_chip_of(function), interface);
    run_mir_pass(codegen, function, MIR_PASS_REUSE_EXT);
    r600_select(codegen, function, interface, &kernel);
    mir_join_blocks(function);
    mir_number_values(function);
    mir_remove_dead_code(function);
    run_mir_pass(codegen, function, MIR_PASS_HOIST);
    r600_balance(function);
    return finish(codegen, function, interface, kernel);
}

R600Object *r600_compile_text(Codegen *codegen, MirFunction *function) {
    r600_check_text(function);
    return finish(codegen, function, &(MirInterface){0},
                  (R600Kernel){.name = "main", .interface = R600_INTERFACE_LLVM});
}
