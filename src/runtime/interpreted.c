/* The engine whose code is the module's IR. */
#include "interp/interpreter.h"
#include "runtime/kernel.h"
#include "target/host.h"

enum { DEFAULT_SUBGROUP_SIZE = 32 };

/* The kernel reads its own copy of the words, so that it holds nothing that the optimizer left. */
static void build_with_subgroups(Build *build, spry_kernel *kernel, uint32_t usual_size, bool finds_races) {
    const BuildRequest *const request = build->request;
    Binary binary = build_for_interpreter(build);
    binary.words.items = keep_in_kernel(kernel, binary.words.items, binary.words.count * sizeof(uint32_t), 0);
    Interpreted *const code = NEW(&kernel->context, Interpreted);
    code->module = read_whole_module(&kernel->context, &binary);
    code->entry_point = find_compute_entry_point(code->module, request->entry_name);
    code->subgroup_size = request->subgroup_size ? request->subgroup_size : usual_size;
    code->array_length = request->array_length;
    code->finds_races = finds_races;
    for (uint32_t index = 0; index < request->specializations.count; index++)
        PUSH(&kernel->context, code->specializations, request->specializations.items[index]);
    const Signature signature = interpreted_signature(&build->context, code);
    keep_signature(kernel, &signature);
    kernel->uses_addresses = can_use_addresses(code->module);
    kernel->code = code;
}

static void build_interpreted(Build *build, spry_kernel *kernel) {
    build_with_subgroups(build, kernel, DEFAULT_SUBGROUP_SIZE, true);
}

static void build_stand_in(Build *build, spry_kernel *kernel) {
    text_print(&build->context, &build->codegen.log,
               "warning: the interpreter runs in place of native code, which needs %s\n",
               host_cpu()->requirements);
    build_with_subgroups(build, kernel, host_cpu()->mir->subgroup_size, false);
}

static void run_interpreted(Run *run) {
    count_arguments(&run->scratch->context, &run->launch.dispatch, run->kernel->signature.arguments.count);
    interpret(&run->scratch->context, run->kernel->code, &run->launch, &run->log);
}

static const char *name(void) {
    return "interpreter";
}

const Engine interpreter_engine = {name, DEFAULT_STEP_LIMIT, build_interpreted, run_interpreted};
const Engine stand_in_engine = {name, UINT64_MAX, build_stand_in, run_interpreted};
