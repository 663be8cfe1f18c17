/* Gives each thread a worker (target/x86/abi.h), and hands out the workgroups in chunks. */
#include "runtime/native.h"

#include "runtime/regions.h"

/* The code follows the System V calling convention, which Windows does not. */
#if defined __x86_64__ && !defined __ILP32__ && !defined _WIN32
#include <xmmintrin.h>

/* Returns the earlier setting. */
static uint32_t set_float_control(uint32_t setting) {
    const uint32_t earlier = _mm_getcsr();
    _mm_setcsr(setting);
    return earlier;
}

/* glibc has asked the processor already, and lets GLIBC_TUNABLES hide a feature. */
#if __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
bool can_run_natively(void) {
    return CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(FMA) && CPU_FEATURE_ACTIVE(F16C) &&
           CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(BMI2);
}
#else
#include <cpuid.h>
bool can_run_natively(void) {
    unsigned eax, ebx, ecx, edx;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx & bit_F16C;
}
#endif

#else
static uint32_t set_float_control(uint32_t setting) {
    return setting;
}

bool can_run_natively(void) {
    return false;
}
#endif

enum { CHUNKS_PER_THREAD = 64 };

typedef struct {
    void (*run_workgroup)(X86Worker *);
    X86Worker **workers; /* by thread */
    uint64_t group_count, chunk;
    SharedCounter next_group;
} Dispatch;

static void run_chunks(void *data, uint32_t thread) {
    Dispatch *const dispatch = data;
    const Dispatch own = {dispatch->run_workgroup, NULL, dispatch->group_count, dispatch->chunk, {0}};
    X86Worker *const worker = dispatch->workers[thread];
    const uint32_t *const counts = worker->group_count;
    uint32_t *const id = worker->group_id;
    const uint32_t float_control = set_float_control(X86_MXCSR);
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
    set_float_control(float_control);
}

/* Zeros on cache lines of their own, with one to spare after them. */
static uint8_t *allocate_lines(Context *context, size_t size) {
    uint8_t *const memory = allocate_zeroed(context, size + 3 * X86_CACHE_LINE);
    return memory + (-(uintptr_t)memory & (X86_CACHE_LINE - 1));
}

static X86Worker *new_worker(Context *context, const NativeCode *code, Regions shared,
                             const X86Worker *model) {
    X86Worker *const worker =
        (X86Worker *)allocate_lines(context, X86_WORKER_SHARED + shared.items[MIR_REGION_SHARED].size);
    X86Region *const regions = allocate(context, shared.count * sizeof(X86Region));
    for (uint32_t index = 0; index < shared.count; index++)
        regions[index] = (X86Region){shared.items[index].bytes ? shared.items[index].bytes : worker->zeros,
                                     shared.items[index].size};
    regions[MIR_REGION_SHARED].base = (uint8_t *)worker + X86_WORKER_SHARED;
    regions[MIR_REGION_PRIVATE] =
        (X86Region){allocate_lines(context, code->routine.private_size), code->routine.private_size};
    *worker = *model;
    worker->regions = regions;
    worker->region_count = shared.count;
    worker->frames = allocate_lines(context, (size_t)code->routine.frame_size * code->routine.frame_count);
    return worker;
}

/* What all workers have in common. */
static X86Worker describe_launch(Context *context, const MirInterface *interface, const Launch *launch) {
    void (**const imports)(void) = allocate(context, interface->imports.count * sizeof *imports);
    for (uint32_t index = 0; index < interface->imports.count; index++)
        imports[index] = interface->imports.items[index].address;
    X86Worker model = {.dimensions = launch->dimensions ? launch->dimensions : 3, .imports = imports};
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
    const X86Worker model = describe_launch(context, code->interface, launch);
    const uint64_t plane = (uint64_t)launch->groups[0] * launch->groups[1];
    if (plane && launch->groups[2] > INT64_MAX / plane)
        fail(context, SPRY_UNSUPPORTED, "program: a dispatch has under 2^63 workgroups");
    Dispatch dispatch = {.group_count = plane * launch->groups[2]};
    if (!dispatch.group_count)
        return;
    threads = threads < dispatch.group_count ? threads : (uint32_t)dispatch.group_count;
    dispatch.chunk = dispatch.group_count / threads / CHUNKS_PER_THREAD + 1;
    const uint8_t *const entry = code->pages.start + code->entry;
    memcpy(&dispatch.run_workgroup, &entry, sizeof entry);
    dispatch.workers = NEW_ARRAY(context, X86Worker *, threads);
    for (uint32_t thread = 0; thread < threads; thread++)
        dispatch.workers[thread] = new_worker(context, code, regions, &model);
    run_on_pool(pool, threads, run_chunks, &dispatch);
}
