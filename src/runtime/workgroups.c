/* Gives each thread a worker (codegen/simd/abi.h), and hands out the workgroups of native code in chunks.
 *
 * Waking a thread costs more than a small dispatch. So where the code was quick the last time, the caller
 * starts alone, and calls for help only if it turns out to be slow. */
#include "runtime/native.h"

#include "target/host.h"

enum { CHUNKS_PER_THREAD = 64, MOST_NANOSECONDS_ALONE = 20000 };

/* What the threads share. */
typedef struct {
    const NativeCode *code;
    Regions regions;
    SimdWorker model; /* what all workers have in common */
    uint32_t first_group[3];
    uint64_t group_count, chunk;
    _Alignas(SIMD_CACHE_LINE) SharedCounter next_group;
} Workload;

/* Whole cache lines, with one to spare. */
static uint64_t in_lines(uint64_t size) {
    return (size + SIMD_CACHE_LINE - 1) / SIMD_CACHE_LINE * SIMD_CACHE_LINE + REGION_PADDING;
}

/* All its memory is zeros, so that nothing of another kernel shows. NULL if there is none to be had. */
static SimdWorker *new_worker(const Workload *work, Scratch *scratch) {
    const uint64_t regions_at = in_lines(SIMD_WORKER_SHARED + work->regions.items[MIR_REGION_SHARED].size);
    const uint64_t frames_at = regions_at + in_lines(work->regions.count * sizeof(SimdRegion));
    const uint64_t private_at = frames_at + in_lines(work->code->frames_size);
    uint8_t *start = zeroed_block(scratch, private_at + in_lines(work->code->private_size) + SIMD_CACHE_LINE);
    if (!start)
        return NULL;
    start += -(uintptr_t)start % SIMD_CACHE_LINE;
    SimdRegion *const regions =
        memcpy(start + regions_at, work->regions.items, work->regions.count * sizeof(SimdRegion));
    regions[MIR_REGION_SHARED].base = (uintptr_t)(start + SIMD_WORKER_SHARED);
    regions[MIR_REGION_PRIVATE].base = (uintptr_t)(start + private_at);
    SimdWorker *const worker = memcpy(start, &work->model, sizeof *worker);
    worker->regions = (uintptr_t)regions;
    worker->frames = (uintptr_t)(start + frames_at);
    return worker;
}

/* Takes the next chunk, and returns the number of its workgroups, which is 0 once all are taken. */
static uint64_t run_chunk(Workload *work, SimdWorker *worker) {
    const uint64_t group = fetch_and_add(&work->next_group, work->chunk);
    if (group >= work->group_count)
        return 0;
    void (*const run_workgroup)(SimdWorker *) = work->code->run_workgroup;
    const uint32_t *const counts = worker->group_count, *const first = work->first_group;
    uint32_t *const id = worker->group_id;
    id[0] = first[0] + (uint32_t)(group % counts[0]);
    id[1] = first[1] + (uint32_t)(group / counts[0] % counts[1]);
    id[2] = first[2] + (uint32_t)(group / counts[0] / counts[1]);
    const uint64_t count = work->group_count - group < work->chunk ? work->group_count - group : work->chunk;
    for (uint64_t left = count; left; left--) {
        run_workgroup(worker);
        for (uint32_t axis = 0; axis < 3 && ++id[axis] == first[axis] + counts[axis]; axis++)
            id[axis] = first[axis];
    }
    return count;
}

static uint64_t run_remaining(Workload *work, SimdWorker *worker) {
    uint64_t ran = 0;
    for (uint64_t count; (count = run_chunk(work, worker));)
        ran += count;
    return ran;
}

static void help(void *data, Scratch *scratch) {
    SimdWorker *const worker = new_worker(data, scratch);
    if (!worker)
        return;
    const uint32_t float_control = swap_float_control(host_cpu()->float_control);
    run_remaining(data, worker);
    swap_float_control(float_control);
}

/* Returns the number of workgroups that ran before time was up. It looks at the clock ever less often. */
static uint64_t run_while_quick(Workload *work, SimdWorker *worker, uint64_t start) {
    uint64_t ran = 0;
    for (uint64_t chunks = 1; ran < work->group_count; chunks++) {
        ran += run_chunk(work, worker);
        if (!(chunks & (chunks - 1)) && os_nanoseconds() - start > MOST_NANOSECONDS_ALONE)
            break;
    }
    return ran;
}

static void run_with_help(const Run *run, Workload *work, SimdWorker *worker, uint32_t helpers) {
    const uintptr_t key = (uintptr_t)run->kernel->pages;
    Pace *const pace = pace_entry(run->scratch, key);
    const bool was_quick =
        pace->code == key && pace->nanoseconds < MOST_NANOSECONDS_ALONE / work->group_count;
    const uint64_t start = os_nanoseconds();
    uint64_t ran = was_quick ? run_while_quick(work, worker, start) : 0;
    uint64_t time = was_quick ? os_nanoseconds() - start : 0;
    if (ran < work->group_count) {
        Job job = {help, work, .wanted = helpers};
        offer_job(run->device->pool, &job);
        const uint64_t resumed = os_nanoseconds();
        ran += run_remaining(work, worker);
        time += os_nanoseconds() - resumed;
        withdraw_job(run->device->pool, &job);
    }
    /* If the helpers took all before the caller began, the work was small. */
    *pace = (Pace){key, ran ? time / ran : 0};
}

static void describe_range(Context *context, const Launch *launch, Workload *work) {
    const spry_dispatch *const dispatch = &launch->dispatch;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const uint64_t size =
            ((uint64_t)dispatch->first_group[axis] + dispatch->groups[axis]) * work->code->local_size[axis];
        if (size > UINT32_MAX || dispatch->global_offset[axis] > UINT32_MAX - size)
            fail(context, SPRY_UNSUPPORTED,
                 "program: global ids must fit in 32 bits, and those on axis %u do not", axis);
        work->first_group[axis] = dispatch->first_group[axis];
        work->model.group_count[axis] = dispatch->groups[axis];
        work->model.global_offset[axis] = (uint32_t)dispatch->global_offset[axis];
    }
    work->model.dimensions = launch->dimensions ? launch->dimensions : 3;
    const uint64_t plane = (uint64_t)dispatch->groups[0] * dispatch->groups[1];
    if (plane && dispatch->groups[2] > INT64_MAX / plane)
        fail(context, SPRY_UNSUPPORTED, "program: a dispatch has under 2^63 workgroups");
    work->group_count = plane * dispatch->groups[2];
}

void run_natively(Run *run) {
    Context *const context = &run->scratch->context;
    Workload work = {.code = run->kernel->code, .regions = gather_regions(run)};
    work.model.imports = (uintptr_t)work.code->imports;
    work.model.region_count = work.regions.count;
    describe_range(context, &run->launch, &work);
    if (!work.group_count)
        return;
    const uint32_t most = run->launch.dispatch.threads;
    const uint32_t threads = most < work.group_count ? most : (uint32_t)work.group_count;
    work.chunk = threads > 1 ? work.group_count / threads / CHUNKS_PER_THREAD + 1 : work.group_count;
    SimdWorker *const worker = new_worker(&work, run->scratch);
    if (!worker)
        fail(context, SPRY_OUT_OF_MEMORY, "program: there is no memory for a workgroup");
    const uint32_t float_control = swap_float_control(host_cpu()->float_control);
    if (threads > 1)
        run_with_help(run, &work, worker, threads - 1);
    else
        run_chunk(&work, worker);
    swap_float_control(float_control);
}
