#include "runtime/build.h"

#include "ir/read.h"
#include "specialize/finish.h"

void start_build(Build *build, const BuildRequest *request) {
    context_reset(&build->context);
    *build = (Build){.context = build->context, .request = request};
}

void require_one_entry_point(Build *build) {
    if (names_every_entry_point(build->request->entry_name))
        fail(&build->context, SPRY_INVALID_OPTION,
             "program: only an object or a listing for %s can hold every entry point",
             simulated_target()->mir->name);
}

Module *read_whole_module(Context *context, const Binary *binary) {
    Text reason = {0};
    Module *const module = read_module(context, binary, &reason);
    if (!module)
        fail(context, SPRY_UNSUPPORTED, "module: %s", reason.items);
    return module;
}

bool can_use_addresses(const Module *module) {
    for (uint32_t index = 0; index < module->preamble.count; index++) {
        const Instruction *const model = module->preamble.items[index];
        if (model->opcode == OpMemoryModel)
            return literal_at(model, 0) == AddressingModelPhysicalStorageBuffer64 ||
                   literal_at(model, 0) == AddressingModelPhysical64;
    }
    return false;
}

static void add_statistic(Build *build, const char *name, uint64_t value) {
    PUSH(&build->context, build->statistics, (Statistic){name, value});
}

static void add_optimizer_statistics(Build *build) {
    for (uint32_t counter = 0; counter < COUNTER_COUNT; counter++)
        add_statistic(build, counter_name(counter), build->optimizer.counters[counter]);
}

static FinishRequest finish_request(Build *build) {
    const BuildRequest *const request = build->request;
    return (FinishRequest){&build->context, request->input.bytes, request->input.size,
                           &request->options->optimizer, &build->optimizer};
}

Binary build_for_interpreter(Build *build) {
    const BuildRequest *const request = build->request;
    require_one_entry_point(build);
    const Binary binary = request->options->has_level
                              ? finish_for_interpreter(finish_request(build))
                              : load_binary(&build->context, request->input.bytes, request->input.size, 0);
    add_optimizer_statistics(build);
    return binary;
}

/* Optimizes and lowers for a target, which then compiles as the job says. */
static TargetJob start_job(Build *build, const Target *target) {
    const BuildRequest *const request = build->request;
    const MirTarget *const mir = target->mir;
    if (!target->links_entry_points)
        require_one_entry_point(build);
    if (simulated_target()->simulator->is_object(request->input.bytes, request->input.size))
        fail(&build->context, SPRY_INVALID_INPUT, "module: it is an object file, and not SPIR-V");
    if (request->subgroup_size && mir->subgroup_size && request->subgroup_size != mir->subgroup_size)
        fail(&build->context, SPRY_INVALID_OPTION, "program: a subgroup on %s has %u invocations, not %u",
             mir->name, mir->subgroup_size, request->subgroup_size);
    Module *const module = finish_for_back_end(
        finish_request(build), mir->costs, request->specializations.items, request->specializations.count);
    FrontRequest front = {
        module,        request->entry_name,           .float_mode = request->options->optimizer.float_mode,
        .target = mir, .premises = request->premises, .array_length = request->array_length};
    memcpy(front.local_size, request->local_size, sizeof front.local_size);
    run_front_end(&front, &build->front);
    build->front.interface.uses_addresses = can_use_addresses(module);
    build->codegen = (Codegen){.context = &build->context, .settings = &request->options->codegen};
    return (TargetJob){&build->codegen, &build->front, request->options->name,
                       request->dimensions ? request->dimensions : 3, .statistics = {0}};
}

static void finish_job(Build *build, const TargetJob *job) {
    add_optimizer_statistics(build);
    for (uint32_t counter = 0; counter < MIR_COUNTER_COUNT; counter++)
        add_statistic(build, mir_counter_name(counter), build->codegen.counters[counter]);
    for (uint32_t index = 0; index < job->statistics.count; index++)
        PUSH(&build->context, build->statistics, job->statistics.items[index]);
}

CpuRoutine build_routine(Build *build, const CpuTarget *cpu) {
    TargetJob job = start_job(build, find_target(cpu->mir->name));
    build->assumptions = build->request->assumptions;
    build->codegen.assumptions = &build->assumptions;
    const CpuRoutine routine = compile_for_cpu(&job, cpu, NULL);
    finish_job(build, &job);
    return routine;
}

Text build_file(Build *build, const Target *target, spry_file file) {
    TargetJob job = start_job(build, target);
    if (build->front.interface.signature.images.count && file != SPRY_FILE_LISTING)
        fail(&build->context, SPRY_UNSUPPORTED,
             "module: an object cannot take an image or a sampler, since the code depends on what is bound");
    const Text output = target->emit(&job, target, file);
    finish_job(build, &job);
    return output;
}
