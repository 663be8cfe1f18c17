/* stage FILE STAGE TARGET INVOCATIONS [LANES]: takes machine IR, as lowering gives it, through a CPU's back
 * end, and prints what a stage makes of it: simd, select, regalloc or encode. With LANES, vectors have so
 * many, and STAGE is simd. The function has two buffers, regions 5 and 6, and 256 bytes of shared memory. */
#include <stdio.h>
#include <stdlib.h>

#include "codegen/simd/vectorize.h"
#include "mir/text.h"
#include "mir/verify.h"
#include "target/targets.h"
#include "target/x86/x86.h"

enum { LONGEST_FILE = 1 << 18 };

static Context context;

static MirFunction *read_function(const char *path) {
    char *const text = allocate(&context, LONGEST_FILE);
    FILE *const file = fopen(path, "rb");
    if (!file)
        fail(&context, SPRY_INVALID_INPUT, "cannot open %s", path);
    const size_t size = fread(text, 1, LONGEST_FILE, file);
    fclose(file);
    MirFunction *const function = mir_parse(&context, text_targets, path, text, size);
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            instruction->line = 0;
    return function;
}

static MirInterface interface_of(const MirFunction *function, uint32_t invocations) {
    MirInterface interface = {.local_size = {invocations, 1, 1}, .shared_size = 256};
    interface.signature.bindings.count = 2;
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            interface.has_barriers |= instruction->opcode == MIR_BARRIER;
    return interface;
}

static Text run(const char *path, const char *stage, const char *name, uint32_t invocations, uint32_t lanes) {
    CpuTarget cpu = strcmp(name, "windows") == 0 ? x86_windows_cpu : *find_target(name)->cpu;
    MirTarget target = *cpu.mir;
    MirFunction *const function = read_function(path);
    const MirInterface interface = interface_of(function, invocations);
    function->target = &target;
    Text text = {0};
    if (lanes) {
        cpu.simd.lanes = target.subgroup_size = lanes;
        const MirFunction *const made = simd_vectorize(function, &interface, &cpu.simd, false, NULL).function;
        mir_verify(made, stage);
        mir_print(made, &text);
        return text;
    }
    const MirPass step = mir_find_pass(stage, strlen(stage));
    const CodegenSettings settings = {.print_after = 1U << step, .reports = SPRY_REPORT_VERIFY};
    Codegen codegen = {.context = &context, .settings = &settings};
    cpu_compile(&codegen, &cpu, function, &interface, &text);
    if (step == MIR_STEP_COUNT)
        return text;
    return (Text){.items = strchr(codegen.log.items, '\n') + 1};
}

int main(int count, char **arguments) {
    if (count != 5 && count != 6)
        return 2;
    if (setjmp(context.on_failure) != 0)
        return fputs(context.error, stderr), 1;
    const uint32_t lanes = count == 6 ? (uint32_t)strtoul(arguments[5], NULL, 10) : 0;
    fputs(
        run(arguments[1], arguments[2], arguments[3], (uint32_t)strtoul(arguments[4], NULL, 10), lanes).items,
        stdout);
    context_free(&context);
    return 0;
}
