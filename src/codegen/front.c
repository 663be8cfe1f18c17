/* From a finished module to lowered machine IR. */
#include "codegen/front.h"

#include "codegen/lower/lower.h"
#include "ir/names.h"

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

static void lower(FrontResult *result, const Instruction *entry_point) {
    const FrontRequest *const request = &result->request;
    memcpy(result->interface.local_size, request->local_size, sizeof request->local_size);
    result->interface.premises = request->premises;
    result->interface.array_length = request->array_length;
    result->entry_point = entry_point;
    result->function = lower_entry_point(request->module, entry_point, request->target, request->float_mode,
                                         &result->interface);
}

void run_front_end(const FrontRequest *request, FrontResult *result) {
    *result = (FrontResult){.request = *request};
    lower(result, find_compute_entry_point(request->module, request->entry_point));
}

bool lower_next_entry_point(FrontResult *result) {
    const Module *const module = result->request.module;
    bool has_passed = false;
    for (uint32_t index = 0; index < module->preamble.count; index++) {
        Instruction *const entry = module->preamble.items[index];
        if (has_passed && entry->opcode == OpEntryPoint) {
            lower(result, require_compute(module, entry));
            return true;
        }
        has_passed |= entry == result->entry_point;
    }
    return false;
}
