/* The engine whose code runs on this machine's processors. */
#include "runtime/native.h"

#include <errno.h>

#include "runtime/images.h"
#include "runtime/variants.h"
#include "target/host.h"

static void load_pages(spry_kernel *kernel, CpuBytes code) {
    void *pages = NULL;
    const int error = os_map_code(code.items, code.count, &pages);
    if (error == ENOMEM)
        fail(&kernel->context, SPRY_OUT_OF_MEMORY, "program: there is no memory for %u bytes of code",
             code.count);
    if (error)
        fail(&kernel->context, SPRY_UNSUPPORTED, "program: the system does not let memory become executable");
    kernel->pages = pages;
    kernel->pages_size = code.count;
}

static void build_native(Build *build, spry_kernel *kernel) {
    const CpuRoutine routine = build_routine(build, host_cpu());
    const MirInterface *const interface = &build->front.interface;
    NativeCode code = {.arguments_size = interface->arguments_size,
                       .shared_size = interface->shared_size,
                       .private_size = routine.private_size,
                       .frames_size = (uint64_t)routine.frame_size * routine.frame_count,
                       .tiling = interface->tiling,
                       .has_short_pointers = interface->has_short_pointers,
                       .notes_large_mappings = !interface->is_kernel};
    memcpy(code.local_size, interface->local_size, sizeof code.local_size);

    load_pages(kernel, routine.code.bytes);
    const uint8_t *const entry = (const uint8_t *)kernel->pages + routine.code.entry;
    memcpy(&code.run_workgroup, &entry, sizeof entry);

    void (**const imports)(void) =
        keep_in_kernel(kernel, NULL, 0, interface->imports.count * sizeof *imports);
    for (uint32_t index = 0; index < interface->imports.count; index++)
        imports[index] = interface->imports.items[index].address;
    code.imports = imports;
    code.tables.size = interface->tables.count;
    code.tables.bytes = keep_in_kernel(kernel, interface->tables.items, code.tables.size, REGION_PADDING);

    if (build->request->assumptions.are_given && build->codegen.log.count)
        kernel->log = keep_in_kernel(kernel, build->codegen.log.items, build->codegen.log.count, 1);
    keep_signature(kernel, &interface->signature);
    kernel->uses_addresses = interface->uses_addresses;
    kernel->code = keep_in_kernel(kernel, &code, sizeof code, 0);
    if ((interface->premises.count || build->assumptions.list.count) &&
        !build->request->assumptions.are_given)
        allow_variants(kernel, build->request, interface->premises, build->assumptions);
}

/* Tiles pay where they are mostly full, and enough to share among the threads. */
static bool suits_tiles(const spry_dispatch *dispatch, const MirTiling *tiling) {
    enum { FEWEST_TILES = 16 };
    uint64_t size[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        size[axis] = (uint64_t)dispatch->groups[axis] * tiling->workgroup[axis];
        if (dispatch->first_group[axis] || size[axis] > INT32_MAX - TILE_WIDTH)
            return false;
    }
    return size[0] >= TILE_WIDTH && size[1] >= TILE_HEIGHT &&
           size[0] * size[1] >= FEWEST_TILES * TILE_WIDTH * TILE_HEIGHT;
}

/* What holds of a dispatch, in the words in which lowering guessed it. */
static Words find_premises(Run *run) {
    Words premises = {0};
    receive_images(run, &premises);
    const MirTiling *const tiling = &((const NativeCode *)run->kernel->code)->tiling;
    if (!tiling->workgroup[0])
        return premises;
    const bool is_tiled = suits_tiles(&run->launch.dispatch, tiling);
    PUSH(&run->scratch->context, premises, is_tiled);
    if (is_tiled)
        PUSH(&run->scratch->context, premises, 1);

    return premises;
}

static void run_native(Run *run) {
    if (run->kernel->variants)
        choose_variant(run, find_premises(run));
    run_natively(run);
}

static const char *name(void) {
    return host_cpu()->mir->name;
}

const Engine native_engine = {name, UINT64_MAX, build_native, run_native};
