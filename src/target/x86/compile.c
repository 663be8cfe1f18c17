/* The order of the x86-64 back end's steps. */
#include "target/x86/compile.h"

#include "mir/verify.h"
#include "target/x86/operands.h"
#include "target/x86/select.h"

X86Routine x86_compile(Codegen *codegen, MirFunction *lowered, const MirInterface *interface,
                       X86Assembler *assembler) {
    const bool verifies = codegen->settings->reports & SPRY_REPORT_VERIFY;
    run_mir_pass(codegen, lowered, MIR_PASS_REUSE_EXT);
    run_mir_pass(codegen, lowered, MIR_PASS_ALIAS_INSERTS);

    uint32_t lanes;
    MirFunction *const function = x86_select(codegen, lowered, interface, &lanes);
    if (verifies)
        mir_verify(function, "selection");
    run_mir_pass(codegen, function, MIR_PASS_HOIST);
    run_mir_pass(codegen, function, MIR_PASS_REUSE_EXT);
    run_mir_pass(codegen, function, MIR_PASS_COALESCE);
    run_mir_pass(codegen, function, MIR_PASS_FOLD_CONSTS);

    const Unallocated *const original = verifies ? record_unallocated(function, &x86_registers) : NULL;
    allocate_registers(function, &x86_registers);
    if (verifies)
        check_allocation(function, original);
    return x86_encode(assembler, function, interface, lanes);
}
