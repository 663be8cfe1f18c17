/* Gives each thread a worker (codegen/simd/abi.h), and hands out the workgroups in chunks. */
#include "runtime/native.h"

#include "runtime/regions.h"

enum { CHUNKS_PER_THREAD = 64 };

typedef struct {
    void (*run_workgroup)(SimdWorker *);
    SimdWorker **workers; /* by thread */
    uint64_t group_count, chunk;
    SharedCounter next_group;
} Dispatch;

static void run_chunks(void *data, uint32_t thread) {
    Dispatch *const dispatch = data;
    const Dispatch own = {dispatch->run_workgroup, NULL, dispatch->group_count, dispatch->chunk, {0}};
    SimdWorker *const worker = dispatch->workers[thread];
    const uint32_t *const counts = worker->group_count;
    uint32_t *const id = worker->group_id;
    const uint32_t float_control = swap_float_control(host_cpu()->float_control);
    for (uint64_t group; (group = fetch_and_add(&dispatch->next_group, own.chunk)) < own.group_count;) {
        id[0] = (uint32_t)(group % counts[0]);
        id[1] = (uint32_t)(group / counts[0] % counts[1]);
        id[2] = (uint32_t)(group / counts[0] / counts[1]);
        for (uint64_t left = own.group_count - group < own.chunk ? own.group_count - group : own.chunk; left;
             left--) {
            own.run_workgroup(worker);
            for (uint32_t axis = 0; axis < 3 && ++id[axis] == counts[axis]; axis++)
                id[axis] = 0;
        }
    }
    swap_float_control(float_control);
}

/* Zeros on cache lines of their own, with one to spare after them. */
static uint8_t *allocate_lines(Context *context, size_t size) {
    uint8_t *const memory = allocate_zeroed(context, size + 3 * SIMD_CACHE_LINE);
    return memory + (-(uintptr_t)memory & (SIMD_CACHE_LINE - 1));
}

static SimdWorker *new_worker(Context *context, const NativeCode *code, Regions shared,
                              const SimdWorker *model) {
    SimdWorker *const worker =
        (SimdWorker *)allocate_lines(context, SIMD_WORKER_SHARED + shared.items[MIR_REGION_SHARED].size);
    SimdRegion *const regions = allocate(context, shared.count * sizeof(SimdRegion));
    for (uint32_t index = 0; index < shared.count; index++)
        regions[index] =
            (SimdRegion){(uintptr_t)(shared.items[index].bytes ? shared.items[index].bytes : worker->zeros),
                         shared.items[index].size};
    regions[MIR_REGION_SHARED].base = (uintptr_t)worker + SIMD_WORKER_SHARED;
    regions[MIR_REGION_PRIVATE] = (SimdRegion){(uintptr_t)allocate_lines(context, code->routine.private_size),
                                               code->routine.private_size};
    *worker = *model;
    worker->regions = (uintptr_t)regions;
    worker->region_count = shared.count;
    worker->frames =
        (uintptr_t)allocate_lines(context, (size_t)code->routine.frame_size * code->routine.frame_count);
    return worker;
}

/* What all workers have in common. */
static SimdWorker describe_launch(Context *context, const MirInterface *interface, const Launch *launch) {
    void (**const imports)(void) = allocate(context, interface->imports.count * sizeof *imports);
    for (uint32_t index = 0; index < interface->imports.count; index++)
        imports[index] = interface->imports.items[index].address;
    SimdWorker model = {.dimensions = launch->dimensions ? launch->dimensions : 3,
                        .imports = (uintptr_t)imports};
    for (uint32_t axis = 0; axis < 3; axis++) {
        const uint64_t size = (uint64_t)launch->groups[axis] * interface->local_size[axis];
        if (size > UINT32_MAX || launch->global_offset[axis] > UINT32_MAX - size)
            fail(context, SPRY_UNSUPPORTED,
                 "program: global ids must fit in 32 bits, and those on axis %u do not", axis);
        model.group_count[axis] = launch->groups[axis];
        model.global_offset[axis] = (uint32_t)launch->global_offset[axis];
    }
    return model;
}

void run_natively(Context *context, const NativeCode *code, const Launch *launch, Pool **pool,
                  uint32_t threads) {
    const Regions regions = gather_regions(context, code->interface, launch);
    const SimdWorker model = describe_launch(context, code->interface, launch);
    const uint64_t plane = (uint64_t)launch->groups[0] * launch->groups[1];
    if (plane && launch->groups[2] > INT64_MAX / plane)
        fail(context, SPRY_UNSUPPORTED, "program: a dispatch has under 2^63 workgroups");
    Dispatch dispatch = {.group_count = plane * launch->groups[2]};
    if (!dispatch.group_count)
        return;
    threads = threads < dispatch.group_count ? threads : (uint32_t)dispatch.group_count;
    dispatch.chunk = dispatch.group_count / threads / CHUNKS_PER_THREAD + 1;
    const uint8_t *const entry = code->pages.start + code->routine.code.entry;
    memcpy(&dispatch.run_workgroup, &entry, sizeof entry);
    dispatch.workers = NEW_ARRAY(context, SimdWorker *, threads);
    for (uint32_t thread = 0; thread < threads; thread++)
        dispatch.workers[thread] = new_worker(context, code, regions, &model);
    run_on_pool(pool, threads, run_chunks, &dispatch);
}
