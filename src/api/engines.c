/* The tables of engines, which run a program, and of targets, for which it can be written to a file. */
#include "api/program.h"
#include "base/os.h"

#include "runtime/regions.h"
#include "specialize/finish.h"
#include "target/r600/compile.h"
#include "target/r600/disassemble.h"
#include "target/r600/machine.h"
#include "target/r600/simulator/simulator.h"
#include "target/x86/compile.h"
#include "target/x86/object.h"
#include "target/x86/opcodes.h"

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
                   "warning: the interpreter runs in place of native code, which needs x86-64 with AVX2\n");
}

static void dispatch_interpreter(spry_program *program) {
    Launch launch = program->launch;
    launch.module = program->build.module;
    launch.entry_point = program->build.entry_point;
    interpret(&program->scratch, &launch, &program->log);
}

/* ---- x86-64 ---- */

static X86Routine compile_x86(spry_program *program, X86Assembler *assembler) {
    Build *const build = &program->build;
    if (sizeof(void *) != sizeof(uint64_t)) /* the code takes its offsets from X86Worker */
        fail(&build->context, SPRY_UNSUPPORTED, "program: only a 64-bit build of Spry compiles for x86-64");
    require_one_entry_point(program);
    lower_program(program, &x86_target);
    const uint32_t *const size = build->front.interface.local_size;
    if (!size[0] || !size[1] || !size[2])
        fail(&build->context, SPRY_INVALID_OPTION, "module: it has no local size, and none was given");
    if ((double)size[0] * size[1] * size[2] > MOST_INVOCATIONS)
        fail(&build->context, SPRY_UNSUPPORTED, "module: a workgroup of %u,%u,%u has over %d invocations",
             size[0], size[1], size[2], MOST_INVOCATIONS);
    const X86Routine routine =
        x86_compile(&build->codegen, build->front.function, &build->front.interface, assembler);
    add_shared_statistics(build);
    for (uint32_t counter = 0; counter < X86_COUNTER_COUNT; counter++)
        add_statistic(build, x86_counter_name(counter), routine.counters[counter]);
    add_statistic(build, "code.frame-bytes", routine.frame_size);
    return routine;
}

static void prepare_native(spry_program *program) {
    Build *const build = &program->build;
    X86Assembler assembler = {.context = &build->context};
    const X86Routine routine = compile_x86(program, &assembler);
    const X86Bytes code = x86_finish(&assembler);
    build->native = (NativeCode){load_code(&build->context, code.items, code.count),
                                 assembler.labels.items[routine.label], routine, &build->front.interface};
}

static void dispatch_native(spry_program *program) {
    run_natively(&program->scratch, &program->build.native, &program->launch, &program->pool,
                 program->threads ? program->threads : os_processor_count());
}

static Span emit_x86(spry_program *program, spry_file file) {
    Context *const context = &program->build.context;
    Text text = {0};
    X86Assembler assembler = {.context = context, .listing = file == SPRY_FILE_LISTING ? &text : NULL};
    if (file == SPRY_FILE_LISTING)
        text_print(context, &text, "    .intel_syntax noprefix\n");
    const X86Routine routine = compile_x86(program, &assembler);
    const MirInterface *const interface = &program->build.front.interface;
    const X86Launcher launcher = {*program->options.name ? program->options.name : interface->name, interface,
                                  program->launch.dimensions ? program->launch.dimensions : 3};
    if (file == SPRY_FILE_OBJECT) {
        const X86Bytes object = x86_write_object(&assembler, &routine, &launcher);
        return (Span){object.items, object.count};
    }
    if (file == SPRY_FILE_HEADER)
        x86_write_header(context, &launcher, &text);
    return (Span){text.items, text.count};
}

/* ---- Evergreen ---- */

/* The module is optimized once, however many of its entry points are wanted. */
static const R600Object *compile_r600(spry_program *program) {
    Build *const build = &program->build;
    Context *const context = &build->context;
    const MirTarget *const target = &r600_cypress_target.mir;
    lower_program(program, target);
    VECTOR(const R600Object *) parts = {0};
    PUSH(context, parts, r600_compile(&build->codegen, build->front.function, &build->front.interface));
    while (names_every_entry_point(program->entry_name) && lower_next_entry_point(&build->front))
        PUSH(context, parts, r600_compile(&build->codegen, build->front.function, &build->front.interface));
    add_shared_statistics(build);
    return r600_link(context, parts.items, parts.count);
}

static Span emit_r600(spry_program *program, spry_file file) {
    Context *const context = &program->build.context;
    if (file == SPRY_FILE_HEADER)
        fail(context, SPRY_INVALID_OPTION, "program: r600 has no header, as its object describes the kernel");
    Text text = {0};
    (file == SPRY_FILE_OBJECT ? r600_write_object : r600_disassemble)(context, compile_r600(program), &text);
    return (Span){text.items, text.count};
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

/* ---- The tables ---- */

#define REGION(number) ((uint64_t)(number) << 32)
#define MAPPING (UINT64_C(1) << MAPPING_SHIFT)

static const Engine engines[] = {
    [SPRY_ENGINE_INTERPRETER] = {"interpreter", NULL, MAPPING, MAPPING, prepare_interpreter,
                                 dispatch_interpreter},
    [SPRY_ENGINE_NATIVE] = {"x86-64", NULL, REGION(FIRST_MAPPED_REGION), REGION(1), prepare_native,
                            dispatch_native},
    [SPRY_ENGINE_R600] = {"Evergreen simulator", r600_is_object, MAPPING, MAPPING, prepare_r600,
                          dispatch_r600},
};

static const struct {
    const char *name;
    Span (*emit)(spry_program *program, spry_file file);
} targets[] = {
    {"x86-64", emit_x86},
    {"r600", emit_r600},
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
    return index < COUNT_OF(targets) ? targets[index].name : NULL;
}

Span emit_for_target(spry_program *program, const char *target, spry_file file) {
    if ((uint32_t)file > SPRY_FILE_LISTING)
        fail(&program->build.context, SPRY_INVALID_OPTION, "program: unknown kind of file %d", (int)file);
    for (size_t index = 0; index < COUNT_OF(targets); index++)
        if (strcmp(targets[index].name, target) == 0)
            return targets[index].emit(program, file);
    fail(&program->build.context, SPRY_INVALID_OPTION, "program: unknown target '%.100s'", target);
}
