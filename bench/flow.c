/* Times a flow of small dispatches that follow one another, as a language model's token does. For each size
 * it prints the nanoseconds of a dispatch on one thread and on all: the mean of the best batch, and the
 * mean of all. The shader reads through a buffer address, with 10,000 mappings on the device.
 *
 * Usage: measure-flow */
#include <stdio.h>

#include <time.h>

#include <spry/spry.h>

enum { GROUPS = 64, MAPPINGS = 10000, BATCHES = 200, NANOSECONDS_PER_BATCH = 1000000 };

/* Each workgroup takes the word at the pushed address as the number of turns of a loop. */
static const char shader[] =
    "OpCapability Shader\nOpCapability PhysicalStorageBufferAddresses\n"
    "OpMemoryModel PhysicalStorageBuffer64 GLSL450\nOpEntryPoint GLCompute %main \"main\" %push\n"
    "OpExecutionMode %main LocalSize 1 1 1\nOpDecorate %Push Block\nOpMemberDecorate %Push 0 Offset 0\n"
    "%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool\n%uint = OpTypeInt 32 0\n"
    "%0 = OpConstant %uint 0\n%1 = OpConstant %uint 1\n%address = OpTypePointer PhysicalStorageBuffer %uint\n"
    "%Push = OpTypeStruct %address\n%to_push = OpTypePointer PushConstant %Push\n"
    "%to_pushed = OpTypePointer PushConstant %address\n%push = OpVariable %to_push PushConstant\n"
    "%main = OpFunction %void None %fn\n%entry = OpLabel\n%given = OpAccessChain %to_pushed %push %0\n"
    "%place = OpLoad %address %given\nOpBranch %header\n%header = OpLabel\n"
    "%turn = OpPhi %uint %0 %entry %next %body\n%turns = OpLoad %uint %place Volatile|Aligned 4\n"
    "%more = OpULessThan %bool %turn %turns\nOpLoopMerge %end %body None\nOpBranchConditional %more %body %end\n"
    "%body = OpLabel\n%next = OpIAdd %uint %turn %1\nOpBranch %header\n%end = OpLabel\nOpReturn\nOpFunctionEnd\n";

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* 0 if a dispatch fails. */
static double time_batch(spry_device *device, const spry_kernel *kernel, const spry_dispatch *dispatch,
                         int count) {
    const double start = nanoseconds();
    for (int index = 0; index < count; index++)
        if (spry_device_dispatch(device, kernel, dispatch))
            return 0;
    return (nanoseconds() - start) / count;
}

static bool time_flow(spry_device *device, const spry_kernel *kernel, const spry_dispatch *dispatch) {
    const double once = time_batch(device, kernel, dispatch, 4);
    if (once == 0)
        return false;
    double best = 0, sum = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        const double time = time_batch(device, kernel, dispatch, (int)(NANOSECONDS_PER_BATCH / once) + 4);
        best = !batch || time < best ? time : best;
        sum += time;
    }
    printf(" %.0f %.0f", best, sum / BATCHES);
    return true;
}

int main(void) {
    static const uint32_t sizes[] = {0, 50, 150, 500, 1500, 5000};
    spry_program *const program = spry_program_create();
    spry_device *const device = spry_device_create(0);
    spry_kernel *kernel = NULL;
    uint32_t turns = 0;
    uint64_t address = 0;
    bool works = program && device &&
                 !spry_program_compile(program, SPRY_ENGINE_NATIVE, shader, sizeof shader - 1, NULL) &&
                 !spry_program_make_kernel(program, &kernel);
    for (int count = 0; works && count < MAPPINGS; count++)
        works = !spry_device_map_memory(device, &turns, sizeof turns, &address);
    spry_dispatch dispatch = {
        .groups = {GROUPS, 1, 1}, .push_constants = &address, .push_size = sizeof address};
    for (size_t size = 0; works && size < sizeof sizes / sizeof *sizes; size++) {
        turns = sizes[size];
        dispatch.threads = 1;
        works = time_flow(device, kernel, &dispatch);
        dispatch.threads = 0;
        works = works && time_flow(device, kernel, &dispatch);
        printf("\n");
    }
    spry_kernel_destroy(kernel);
    spry_device_destroy(device);
    spry_program_destroy(program);
    return !works;
}
