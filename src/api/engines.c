/* The engines, which run a program, and writing one to a file for a target. */
#include "api/program.h"
#include "base/os.h"

#include "runtime/regions.h"
#include "specialize/finish.h"
#include "target/r600/simulator/simulator.h"
#include "target/targets.h"

static void add_statistic(Build *build, const char *name, uint64_t value) {
    PUSH(&build->context, build->statistics, (Statistic){name, value});
}

static void add_optimizer_statistics(Build *build) {
    for (uint32_t counter = 0; counter < COUNTER_COUNT; counter++)
        add_statistic(build, counter_name(counter), build->optimizer.counters[counter]);
}

static void require_one_entry_point(spry_program *program) {
    if (names_every_entry_point(program->entry_name))
        fail(&program->build.context, SPRY_INVALID_OPTION,
             "program: only an object or a listing for r600 can hold every entry point");
}

static FinishRequest finish_request(spry_program *program) {
    return (FinishRequest){&program->build.context, program->input.bytes, program->input.size,
                           &program->options.optimizer, &program->build.optimizer};
}

/* Leaves the lowered function in the build, and its `codegen` ready for a back end. */
static void lower_program(spry_program *program, const MirTarget *target) {
    Build *const build = &program->build;
    const Launch *const launch = &program->launch;
    if (!launch->module)
        fail(&build->context, SPRY_INVALID_INPUT, "module: it is an object file, and not SPIR-V");
    if (program->has_subgroup_size && target->subgroup_size && launch->subgroup_size != target->subgroup_size)
        fail(&build->context, SPRY_INVALID_OPTION, "program: a subgroup on %s has %u invocations, not %u",
             target->name, target->subgroup_size, launch->subgroup_size);
    Module *const module = finish_for_back_end(finish_request(program), target->costs,
                                               launch->specializations.items, launch->specializations.count);
    FrontRequest request = {module, program->entry_name, .float_mode = program->options.optimizer.float_mode,
                            .target = target};
    memcpy(request.local_size, launch->local_size, sizeof request.local_size);
    run_front_end(&request, &build->front);
    build->codegen = (Codegen){.context = &build->context, .settings = &program->options.codegen};
}

/* After a back end has run. */
static void add_shared_statistics(Build *build) {
    add_optimizer_statistics(build);
    for (uint32_t counter = 0; counter < MIR_COUNTER_COUNT; counter++)
        add_statistic(build, mir_counter_name(counter), build->codegen.counters[counter]);
}

/* ---- The interpreter ---- */

static void prepare_interpreter(spry_program *program) {
    Build *const build = &program->build;
    require_one_entry_point(program);
    build->module =
        program->options.has_level ? finish_for_interpreter(finish_request(program)) : program->launch.module;
    build->entry_point = find_compute_entry_point(build->module, program->entry_name);
    add_optimizer_statistics(build);
    if (program->lacks_processor)
        text_print(&build->context, &build->codegen.log,
                   "warning: the interpreter runs in place of native code, which needs %s\n",
                   host_cpu()->requirements);
}

static void dispatch_interpreter(spry_program *program) {
    Launch launch = program->launch;
    launch.module = program->build.module;
    launch.entry_point = program->build.entry_point;
    interpret(&program->scratch, &launch, &program->log);
}

/* ---- Compiled code ---- */

/* Lowers the program for a target, which then compiles it as the job says. */
static TargetJob start_job(spry_program *program, const Target *target) {
    Build *const build = &program->build;
    if (!target->links_entry_points)
        require_one_entry_point(program);
    lower_program(program, target->mir);
    return (TargetJob){&build->codegen, &build->front, program->options.name,
                       program->launch.dimensions ? program->launch.dimensions : 3, .statistics = {0}};
}

static void finish_job(Build *build, const TargetJob *job) {
    add_shared_statistics(build);
    for (uint32_t index = 0; index < job->statistics.count; index++)
        PUSH(&build->context, build->statistics, job->statistics.items[index]);
}

static void prepare_native(spry_program *program) {
    Build *const build = &program->build;
    TargetJob job = start_job(program, find_target(host_cpu()->mir->name));
    const CpuRoutine routine = compile_for_cpu(&job, host_cpu(), NULL);
    finish_job(build, &job);
    build->native =
        (NativeCode){load_code(&build->context, routine.code.bytes.items, routine.code.bytes.count), routine,
                     &build->front.interface};
}

static void dispatch_native(spry_program *program) {
    run_natively(&program->scratch, &program->build.native, &program->launch, &program->pool,
                 program->threads ? program->threads : os_processor_count());
}

/* ---- Evergreen ---- */

static const R600Object *compile_r600(spry_program *program) {
    TargetJob job = start_job(program, find_target("r600"));
    const R600Object *const object = compile_for_evergreen(&job);
    finish_job(&program->build, &job);
    return object;
}

static void prepare_r600(spry_program *program) {
    Context *const context = &program->build.context;
    require_one_entry_point(program);
    const bool compiles = program->launch.module;
    const R600Object *const object =
        compiles ? compile_r600(program)
                 : r600_read_object(context, program->input.bytes, program->input.size);
    program->build.r600 = r600_check_kernel(
        context, object, r600_find_kernel(context, object, compiles ? NULL : program->entry_name));
}

static void dispatch_r600(spry_program *program) {
    r600_simulate(&program->scratch, program->build.r600, &program->launch, program->argument_count);
}

/* ---- The table ---- */

#define REGION(number) ((uint64_t)(number) << 32)
#define MAPPING (UINT64_C(1) << MAPPING_SHIFT)

static const Engine engines[] = {
    [SPRY_ENGINE_INTERPRETER] = {"interpreter", NULL, MAPPING, MAPPING, prepare_interpreter,
                                 dispatch_interpreter},
    [SPRY_ENGINE_NATIVE] = {NULL, NULL, REGION(FIRST_MAPPED_REGION), REGION(1), prepare_native,
                            dispatch_native},
    [SPRY_ENGINE_R600] = {"Evergreen simulator", r600_is_object, MAPPING, MAPPING, prepare_r600,
                          dispatch_r600},
};

const Engine *find_engine(spry_program *program, spry_engine engine) {
    if ((size_t)engine >= COUNT_OF(engines))
        fail(&program->context, SPRY_INVALID_OPTION, "program: unknown engine %d", (int)engine);
    if (engine != SPRY_ENGINE_R600 && r600_is_object(program->input.bytes, program->input.size))
        fail(&program->context, SPRY_INVALID_OPTION,
             "module: it is an object file, which needs --engine=r600");
    program->lacks_processor = engine == SPRY_ENGINE_NATIVE && !can_run_natively();
    return &engines[program->lacks_processor ? SPRY_ENGINE_INTERPRETER : engine];
}

const char *spry_target_name(size_t index) {
    return target_at(index) ? target_at(index)->mir->name : NULL;
}

Span emit_for_target(spry_program *program, const char *name, spry_file file) {
    if ((uint32_t)file > SPRY_FILE_LISTING)
        fail(&program->build.context, SPRY_INVALID_OPTION, "program: unknown kind of file %d", (int)file);
    const Target *const target = find_target(name);
    if (!target)
        fail(&program->build.context, SPRY_INVALID_OPTION, "program: unknown target '%.100s'", name);
    TargetJob job = start_job(program, target);
    const Text output = target->emit(&job, target, file);
    finish_job(&program->build, &job);
    return (Span){output.items, output.count};
}
