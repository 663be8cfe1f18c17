/* The engine whose code is an object file, for the target that has a simulator. */
#include "runtime/kernel.h"

/* What was compiled goes through a file too, so that the kernel holds nothing of the compiler. */
static void build_simulated(Build *build, spry_kernel *kernel) {
    const Target *const target = simulated_target();
    spry_memory object = build->request->input;
    const char *entry_name = build->request->entry_name;
    require_one_entry_point(build);
    if (!target->simulator->is_object(object.bytes, object.size)) {
        const Text file = build_file(build, target, SPRY_FILE_OBJECT);
        object = (spry_memory){file.items, file.count};
        entry_name = NULL;
    }
    kernel->code = target->simulator->load(&kernel->context, object, entry_name, &kernel->signature);
}

static void run_simulated(Run *run) {
    simulated_target()->simulator->run(&run->scratch->context, run->kernel->code, &run->launch);
}

static const char *name(void) {
    return simulated_target()->simulator->name;
}

const Engine simulator_engine = {name, DEFAULT_STEP_LIMIT, build_simulated, run_simulated};
