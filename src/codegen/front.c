/* From a module's bytes to lowered machine IR. */
#include "codegen/front.h"

#include "codegen/lower/lower.h"
#include "ir/names.h"
#include "ir/read.h"

static Instruction *find_entry_point(const Module *module, const char *name) {
    const char *const wanted = name ? name : "main";
    const size_t size = strlen(wanted) + 2;
    char *const found = allocate(module->context, size);
    Instruction *named = NULL;
    Instruction *last = NULL;
    uint32_t count = 0;
    for (uint32_t index = 0; index < module->preamble.count; index++) {
        Instruction *const entry = module->preamble.items[index];
        if (entry->opcode != OpEntryPoint)
            continue;
        if (names_every_entry_point(name))
            return entry;
        last = entry;
        count++;
        /* Stages may share a name. */
        string_at(entry, ENTRY_POINT_NAME, found, size);
        if (strcmp(found, wanted) == 0 &&
            (!named || literal_at(entry, ENTRY_POINT_MODEL) == ExecutionModelGLCompute))
            named = entry;
    }
    if (!named && (name || count != 1))
        fail(module->context, SPRY_INVALID_OPTION, "module: none of its %u entry points is named '%.100s'",
             count, wanted);
    return named ? named : last;
}

static const char *stage_name(uint32_t model) {
    switch (model) {
    case ExecutionModelVertex: return "vertex";
    case ExecutionModelTessellationControl:
    case ExecutionModelTessellationEvaluation: return "tessellation";
    case ExecutionModelGeometry: return "geometry";
    case ExecutionModelFragment: return "fragment";
    case ExecutionModelTaskNV:
    case ExecutionModelTaskEXT: return "task";
    case ExecutionModelMeshNV:
    case ExecutionModelMeshEXT: return "mesh";
    default: return "ray tracing";
    }
}

static Instruction *require_compute(const Module *module, Instruction *entry_point) {
    const uint32_t model = literal_at(entry_point, ENTRY_POINT_MODEL);
    if (model != ExecutionModelGLCompute && model != ExecutionModelKernel)
        fail(module->context, SPRY_UNSUPPORTED,
             "module: it is a %s shader, and only compute shaders and kernels run", stage_name(model));
    return entry_point;
}

Instruction *find_compute_entry_point(const Module *module, const char *name) {
    return require_compute(module, find_entry_point(module, name));
}

static void lower(FrontResult *result, const Instruction *entry_point, const MirTarget *target) {
    const Optimizer *const optimizer = &result->optimizer;
    memcpy(result->interface.local_size, result->local_size, sizeof result->local_size);
    result->entry_point = entry_point;
    result->function = lower_entry_point(optimizer->module, entry_point, target,
                                         optimizer->settings->float_mode, &result->interface);
}

void run_front_end(Context *context, const FrontRequest *request, FrontResult *result) {
    Settings *const settings = NEW(context, Settings);
    *settings = *request->settings;
    settings->unrolls_freely = true;
    *result = (FrontResult){.optimizer = {.settings = settings, .context = context}};
    Optimizer *const optimizer = &result->optimizer;
    const uint64_t start = clock_now(optimizer);
    const Binary binary = load_binary(context, request->input, request->size, 0);
    Text reason = {0};
    Module *const module = optimizer->module = read_module(context, &binary, &reason);
    if (!module)
        fail(context, SPRY_UNSUPPORTED, "module: %s", reason.items);
    optimizer->nanoseconds[STEP_READ] = clock_now(optimizer) - start;
    const Instruction *const entry_point = find_compute_entry_point(module, request->entry_point);
    specialize_module(module, request->spec_values, request->spec_count, true);
    run_pipeline(optimizer);
    memcpy(result->local_size, request->local_size, sizeof request->local_size);
    lower(result, entry_point, request->target);
}

bool lower_next_entry_point(FrontResult *result) {
    const Module *const module = result->optimizer.module;
    bool has_passed = false;
    for (uint32_t index = 0; index < module->preamble.count; index++) {
        Instruction *const entry = module->preamble.items[index];
        if (has_passed && entry->opcode == OpEntryPoint) {
            lower(result, require_compute(module, entry), result->function->target);
            return true;
        }
        has_passed |= entry == result->entry_point;
    }
    return false;
}
