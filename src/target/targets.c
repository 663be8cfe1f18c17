#include "target/targets.h"

#include "codegen/cpu/object.h"
#include "target/aarch64/aarch64.h"
#include "target/generic.h"
#include "target/r600/compile.h"
#include "target/r600/disassemble.h"
#include "target/r600/machine.h"
#include "target/r600/simulator/simulator.h"
#include "target/x86/x86.h"

CpuRoutine compile_for_cpu(TargetJob *job, const CpuTarget *cpu, Text *listing) {
    Context *const context = job->codegen->context;
    const CpuRoutine routine =
        cpu_compile(job->codegen, cpu, job->front->function, &job->front->interface, listing);
    for (uint32_t counter = 0; counter < CPU_COUNTER_COUNT; counter++)
        PUSH(context, job->statistics,
             (Statistic){cpu_counter_name(counter), routine.code.counters[counter]});
    PUSH(context, job->statistics, (Statistic){"code.frame-bytes", routine.frame_size});
    return routine;
}

static Text emit_for_cpu(TargetJob *job, const Target *target, spry_file file) {
    Text text = {0};
    const CpuRoutine routine = compile_for_cpu(job, target->cpu, file == SPRY_FILE_LISTING ? &text : NULL);
    const MirInterface *const interface = &job->front->interface;
    const CpuLauncher launcher = {target->cpu, *job->name ? job->name : interface->name, interface,
                                  job->dimensions};
    if (file == SPRY_FILE_OBJECT) {
        const CpuBytes object = cpu_write_object(job->codegen, &launcher, &routine);
        return (Text){(char *)object.items, object.count, object.capacity};
    }
    if (file == SPRY_FILE_HEADER)
        cpu_write_header(job->codegen->context, &launcher, &text);
    return text;
}

/* The module is optimized once, however many of its entry points are wanted. */
static const R600Object *compile_for_evergreen(TargetJob *job) {
    FrontResult *const front = job->front;
    VECTOR(const R600Object *) parts = {0};
    do {
        const R600Object *const part = r600_compile(job->codegen, front->function, &front->interface);
        PUSH(job->codegen->context, parts, part);
    } while (names_every_entry_point(front->request.entry_point) && lower_next_entry_point(front));
    return r600_link(job->codegen->context, parts.items, parts.count);
}

static Text emit_for_evergreen(TargetJob *job, const Target *target, spry_file file) {
    Context *const context = job->codegen->context;
    if (file == SPRY_FILE_HEADER)
        fail(context, SPRY_INVALID_OPTION, "program: %s has no header, as its object describes the kernel",
             target->mir->name);
    Text text = {0};
    (file == SPRY_FILE_OBJECT ? r600_write_object : r600_disassemble)(context, compile_for_evergreen(job),
                                                                      &text);
    return text;
}

static const void *load_for_evergreen(Context *context, spry_memory file, const char *name,
                                      Signature *signature) {
    const R600Object *const object = r600_read_object(context, file.bytes, file.size);
    const R600Kernel *const kernel = r600_find_kernel(context, object, name);
    *signature = r600_signature(context, kernel);
    return r600_check_kernel(context, object, kernel);
}

static void run_on_evergreen(Context *context, const void *code, const Launch *launch) {
    r600_simulate(context, code, launch);
}

static const Simulator evergreen_simulator = {"Evergreen simulator", r600_is_object, load_for_evergreen,
                                              run_on_evergreen};

static const Target targets[] = {
    {&x86_target, &x86_cpu, false, emit_for_cpu, NULL},
    {&r600_cypress_target.mir, NULL, true, emit_for_evergreen, &evergreen_simulator},
    {&aarch64_target, &aarch64_cpu, false, emit_for_cpu, NULL},
};

const MirTarget *const text_targets[] = {&generic_target,          &simd_target, &x86_target, &aarch64_target,
                                         &r600_cypress_target.mir, NULL};

const Target *target_at(size_t index) {
    return index < COUNT_OF(targets) ? &targets[index] : NULL;
}

const Target *find_target(const char *name) {
    for (size_t index = 0; index < COUNT_OF(targets); index++)
        if (strcmp(targets[index].mir->name, name) == 0)
            return &targets[index];
    return NULL;
}

const Target *simulated_target(void) {
    const Target *target = targets;
    while (!target->simulator)
        target++;
    return target;
}

uint32_t find_target_option(const char *option) {
    return strcmp(option, "--paired-ports") == 0 ? R600_PAIRED_PORTS : 0;
}

void compile_text(Codegen *codegen, MirFunction *function, Text *listing) {
    if (function->target != &r600_cypress_target.mir)
        fail(codegen->context, SPRY_UNSUPPORTED, "text: only that of target r600 can be compiled");
    r600_disassemble(codegen->context, r600_compile_text(codegen, function), listing);
}

void list_object(Context *context, const void *bytes, size_t size, bool as_statistics, Text *text) {
    (as_statistics ? r600_print_statistics : r600_disassemble)(context,
                                                               r600_read_object(context, bytes, size), text);
}
