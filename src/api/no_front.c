/* Stands in for codegen/front.c, until there is lowering. */
#include "codegen/front.h"
#include "interp/interpreter.h"

static const Instruction *find_entry_point(const Module *module, const char *name) {
    const char *const wanted = name ? name : "main";
    const size_t size = strlen(wanted) + 2;
    char *const found = allocate(module->context, size);
    const Instruction *named = NULL;
    const Instruction *last = NULL;
    uint32_t count = 0;
    for (uint32_t index = 0; index < module->preamble.count; index++) {
        const Instruction *const entry = module->preamble.items[index];
        if (entry->opcode != OpEntryPoint)
            continue;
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

Instruction *find_compute_entry_point(const Module *module, const char *name) {
    const Instruction *const entry_point = find_entry_point(module, name);
    const uint32_t model = literal_at(entry_point, ENTRY_POINT_MODEL);
    if (model != ExecutionModelGLCompute && model != ExecutionModelKernel)
        fail(module->context, SPRY_UNSUPPORTED,
             "module: it is a %s shader, and only compute shaders and kernels run", stage_name(model));
    return (Instruction *)entry_point;
}

void run_front_end(Context *context, const FrontRequest *request, FrontResult *result) {
    (void)request;
    (void)result;
    fail(context, SPRY_UNSUPPORTED, "module: lowering is not supported");
}
