/* Gives each thread a worker (codegen/simd/abi.h), and hands out the workgroups of native code in chunks.
 *
 * Each thread starts on a share of its own, which is a run of neighbouring workgroups and the same in each
 * dispatch of that size. Then it takes what is left of the others' shares.
 *
 * Help costs more than a tiny dispatch. So where the code was quick the last time, the caller starts alone,
 * and calls for help only if it turns out to be slow. */
#include "runtime/native.h"

#include "base/aligned.h"
#include "target/host.h"

enum { MOST_CHUNKS_PER_SHARE = 64, FEWEST_CHUNKS_PER_SHARE = 4, NANOSECONDS_PER_CHUNK = 1000 };

/* So much work pays for a helper that is awake; and so much, with no longer pause in it, for waking one. */
enum { NANOSECONDS_WORTH_SHARING = 3000, NANOSECONDS_WORTH_WAKING = 20000 };

typedef struct {
    _Alignas(SIMD_CACHE_LINE) SharedCounter next;
    uint64_t end;
} Share;

/* What the threads share. */
typedef struct {
    const NativeCode *code;
    Regions regions;
    SimdWorker model; /* what all workers have in common */
    uint32_t first_group[3];
    uint32_t threads;
    uint64_t group_count, chunk;
    Share *shares; /* one for each thread */
    SharedCounter has_met_large_mapping;
} Workload;

/* Whole cache lines, with one to spare. */
static uint64_t in_lines(uint64_t size) {
    return (size + SIMD_CACHE_LINE - 1) / SIMD_CACHE_LINE * SIMD_CACHE_LINE + REGION_PADDING;
}

/* NULL if there is no memory. */
static SimdWorker *new_worker(const Workload *work, Scratch *scratch) {
    const uint64_t regions_at = in_lines(SIMD_WORKER_SHARED + work->regions.items[MIR_REGION_SHARED].size);
    const uint64_t frames_at = regions_at + in_lines(work->regions.count * sizeof(SimdRegion));
    const uint64_t private_at = frames_at + in_lines(work->code->frames_size);
    uint8_t *start =
        working_block(scratch, private_at + in_lines(work->code->private_size) + SIMD_CACHE_LINE);
    if (!start)
        return NULL;
    start += -(uintptr_t)start % SIMD_CACHE_LINE;
    SimdRegion *const regions =
        memcpy(start + regions_at, work->regions.items, work->regions.count * sizeof(SimdRegion));
    regions[MIR_REGION_SHARED].base = (uintptr_t)(start + SIMD_WORKER_SHARED);
    regions[MIR_REGION_PRIVATE].base = (uintptr_t)(start + private_at);
    SimdWorker *const worker = memcpy(start, &work->model, sizeof *worker);
    worker->regions = (uintptr_t)regions;
    worker->mappings = worker->mappings ? worker->mappings : worker->regions;
    worker->frames = (uintptr_t)(start + frames_at);
    return worker;
}

static void run_groups(const Workload *work, SimdWorker *worker, uint64_t group, uint64_t count) {
    void (*const run_workgroup)(SimdWorker *) = work->code->run_workgroup;
    const uint32_t *const counts = worker->group_count, *const first = work->first_group;
    uint32_t *const id = worker->group_id;
    id[0] = first[0] + (uint32_t)(group % counts[0]);
    id[1] = first[1] + (uint32_t)(group / counts[0] % counts[1]);
    id[2] = first[2] + (uint32_t)(group / counts[0] / counts[1]);
    for (uint64_t left = count; left; left--) {
        run_workgroup(worker);
        for (uint32_t axis = 0; axis < 3 && ++id[axis] == first[axis] + counts[axis]; axis++)
            id[axis] = first[axis];
    }
}

static uint64_t least(uint64_t left, uint64_t right) {
    return left < right ? left : right;
}

/* Takes chunks until none is left, and returns the number of their workgroups. */
static uint64_t run_shares(const Workload *work, SimdWorker *worker, uint32_t thread) {
    uint64_t ran = 0;
    for (uint32_t turn = 0; turn < work->threads; turn++) {
        Share *const share = &work->shares[(thread + turn) % work->threads];
        if (turn && read_shared(&share->next) >= share->end)
            continue;
        for (uint64_t group; (group = fetch_and_add(&share->next, work->chunk)) < share->end;) {
            const uint64_t count = least(work->chunk, share->end - group);
            run_groups(work, worker, group, count);
            ran += count;
            if (group + count == share->end)
                break;
        }
    }
    return ran;
}

static void help(void *data, uint32_t helper, Scratch *scratch) {
    Workload *const work = data;
    SimdWorker *const worker = new_worker(work, scratch);
    if (!worker)
        return;
    const uint32_t float_control = swap_float_control(host_cpu()->float_control);
    run_shares(work, worker, helper + 1);
    swap_float_control(float_control);
    if (worker->has_met_large_mapping)
        write_shared(&work->has_met_large_mapping, true);
}

/* Divides the workgroups from `first` on, of which each takes about so many nanoseconds, or 0 if unknown. */
static void deal_shares(Workload *work, uint64_t first, uint64_t pace) {
    const uint64_t count = work->group_count - first;
    work->threads = (uint32_t)least(work->threads, count);
    const uint64_t size = count / work->threads;
    const uint64_t worthwhile =
        pace ? least(NANOSECONDS_PER_CHUNK / pace, size / FEWEST_CHUNKS_PER_SHARE) : 0;
    const uint64_t fine = size / MOST_CHUNKS_PER_SHARE + 1;
    work->chunk = worthwhile > fine ? worthwhile : fine;
    for (uint32_t thread = 0; thread < work->threads; thread++) {
        const uint64_t end = first + size + (thread < count % work->threads);
        work->shares[thread] = (Share){{first}, end};
        first = end;
    }
}

/* How long the caller had better work alone. */
static uint64_t patience(const Run *run, uint64_t now) {
    Scratch *const scratch = run->scratch;
    if (now - scratch->flow_end > NANOSECONDS_WORTH_WAKING)
        scratch->flow_start = now;
    return now - scratch->flow_start > NANOSECONDS_WORTH_WAKING || has_wakeful_helper(run->device->pool)
               ? NANOSECONDS_WORTH_SHARING
               : NANOSECONDS_WORTH_WAKING;
}

/* How many workgroups the caller has run, and in how many nanoseconds. */
typedef struct {
    uint64_t groups, time;
} Tally;

/* It looks at the clock ever less often. */
static Tally run_while_quick(const Workload *work, SimdWorker *worker, uint64_t start, uint64_t most_time) {
    Tally tally = {0};
    for (uint64_t count = work->group_count / work->threads / MOST_CHUNKS_PER_SHARE + 1;
         tally.groups < work->group_count && tally.time <= most_time; count *= FEWEST_CHUNKS_PER_SHARE) {
        count = least(count, work->group_count - tally.groups);
        run_groups(work, worker, tally.groups, count);
        tally = (Tally){tally.groups + count, os_nanoseconds() - start};
    }
    return tally;
}

static void run_with_help(const Run *run, Workload *work, SimdWorker *worker) {
    Scratch *const scratch = run->scratch;
    const uintptr_t key = (uintptr_t)work->code;
    Pace *const pace = pace_entry(scratch, key);
    const uint64_t earlier = pace->code == key ? pace->nanoseconds : 0;
    const uint64_t start = os_nanoseconds(), most_alone = patience(run, start);
    Tally tally = earlier && earlier <= most_alone / work->group_count
                      ? run_while_quick(work, worker, start, most_alone)
                      : (Tally){0};
    if (tally.groups < work->group_count) {
        deal_shares(work, tally.groups, tally.groups ? tally.time / tally.groups : earlier);
        offer_job(run->device->pool, scratch->number, (Job){help, work, work->threads - 1});
        const uint64_t resumed = os_nanoseconds();
        tally.groups += run_shares(work, worker, 0);
        tally.time += os_nanoseconds() - resumed;
        withdraw_job(run->device->pool, scratch->number);
    }
    scratch->flow_end = start + tally.time;
    /* If the helpers took all before the caller began, the work was small. */
    *pace = (Pace){key, (tally.groups ? tally.time / tally.groups : 0) + 1};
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
    work.model.region_count = work.model.mapping_count = work.regions.count;
    if (run->launch.mappings.count) {
        work.model.mappings = (uintptr_t)run->scratch->addresses.regions;
        work.model.mapping_count = FIRST_MAPPED_SLOT + run->launch.mappings.count;
    }
    for (uint32_t axis = 0; axis < 3 && work.code->tiling.is_used; axis++) {
        uint32_t *const count = &run->launch.dispatch.groups[axis];
        *count = (*count * work.code->tiling.workgroup[axis] + work.code->local_size[axis] - 1) /
                 work.code->local_size[axis];
    }
    describe_range(context, &run->launch, &work);
    if (!work.group_count)
        return;
    const bool gets_help = run->scratch->number < MOST_HELPED_CALLERS;
    work.threads = gets_help ? (uint32_t)least(run->launch.dispatch.threads, work.group_count) : 1;
    work.shares = allocate_aligned(context, work.threads * sizeof(Share), _Alignof(Share));
    SimdWorker *const worker = new_worker(&work, run->scratch);
    if (!worker)
        fail(context, SPRY_OUT_OF_MEMORY, "program: there is no memory for a workgroup");
    if (work.threads > 1)
        run_with_help(run, &work, worker);
    else
        run_groups(&work, worker, 0, work.group_count);
    if (worker->has_met_large_mapping || read_shared(&work.has_met_large_mapping))
        fail(context, SPRY_UNSUPPORTED, "program: it uses an address in a mapping of 2 GiB or more");
}
