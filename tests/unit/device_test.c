/* Devices and kernels, through the public API. `make test PRESET=threads` runs this under ThreadSanitizer. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmocka.h>

#include "base/os.h"
#include "spry/spry.h"

enum { LANES = 4, GROUPS = 12, WORDS = LANES * GROUPS };

#define START(capability, addressing)                                                              \
    "OpCapability Shader\n" capability "OpMemoryModel " addressing " GLSL450\n"                    \
    "OpEntryPoint GLCompute %main \"main\" %id %count %data %push\n"                               \
    "OpExecutionMode %main LocalSize 4 1 1\n"                                                      \
    "OpName %data \"data\"\n"                                                                      \
    "OpDecorate %id BuiltIn GlobalInvocationId\nOpDecorate %count BuiltIn NumWorkgroups\n"         \
    "OpDecorate %words ArrayStride 4\nOpDecorate %Data Block\nOpMemberDecorate %Data 0 Offset 0\n" \
    "OpDecorate %data DescriptorSet 1\nOpDecorate %data Binding 2\n"                               \
    "OpDecorate %Push Block\nOpMemberDecorate %Push 0 Offset 0\n"                                  \
    "%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool\n"                         \
    "%uint = OpTypeInt 32 0\n%uvec3 = OpTypeVector %uint 3\n"                                      \
    "%0 = OpConstant %uint 0\n%1 = OpConstant %uint 1\n%3 = OpConstant %uint 3\n"                  \
    "%48 = OpConstant %uint 48\n%words = OpTypeArray %uint %48\n%Data = OpTypeStruct %words\n"     \
    "%to_data = OpTypePointer StorageBuffer %Data\n%to_word = OpTypePointer StorageBuffer %uint\n" \
    "%to_input = OpTypePointer Input %uvec3\n%data = OpVariable %to_data StorageBuffer\n"          \
    "%id = OpVariable %to_input Input\n%count = OpVariable %to_input Input\n"

#define BODY(pushed)                                                                                 \
    "%Push = OpTypeStruct " pushed "\n%to_push = OpTypePointer PushConstant %Push\n"                 \
    "%to_pushed = OpTypePointer PushConstant " pushed "\n%push = OpVariable %to_push PushConstant\n" \
    "%main = OpFunction %void None %fn\n%entry = OpLabel\n"                                          \
    "%ids = OpLoad %uvec3 %id\n%x = OpCompositeExtract %uint %ids 0\n"                               \
    "%counts = OpLoad %uvec3 %count\n%width = OpCompositeExtract %uint %counts 0\n"                  \
    "%place = OpAccessChain %to_word %data %0 %x\n"                                                  \
    "%given = OpAccessChain %to_pushed %push %0\n%pushed = OpLoad " pushed " %given\n"

/* data[x] += x + the number of workgroups, and then `pushed` times: data[x] = 3 * data[x] + 1. */
static const char churning[] = START("", "Logical") BODY("%uint") //
    "%old = OpLoad %uint %place\n%added = OpIAdd %uint %x %width\n%first = OpIAdd %uint %old %added\n"
    "OpBranch %header\n%header = OpLabel\n"
    "%turn = OpPhi %uint %0 %entry %next %body\n%value = OpPhi %uint %first %entry %changed %body\n"
    "%more = OpULessThan %bool %turn %pushed\n"
    "OpLoopMerge %end %body None\nOpBranchConditional %more %body %end\n%body = OpLabel\n"
    "%thrice = OpIMul %uint %value %3\n%changed = OpIAdd %uint %thrice %1\n%next = OpIAdd %uint %turn %1\n"
    "OpBranch %header\n%end = OpLabel\nOpStore %place %value\nOpReturn\nOpFunctionEnd\n";

/* data[x] = the word at the pushed address. */
static const char reading[] =
    START("OpCapability PhysicalStorageBufferAddresses\n", "PhysicalStorageBuffer64") //
    "%address = OpTypePointer PhysicalStorageBuffer %uint\n" BODY("%address")         //
    "%read = OpLoad %uint %pushed Aligned 4\nOpStore %place %read\nOpReturn\nOpFunctionEnd\n";

static const spry_engine engines[] = {SPRY_ENGINE_NATIVE, SPRY_ENGINE_INTERPRETER, SPRY_ENGINE_R600};
enum { ENGINES = 3, ENGINES_WITH_ADDRESSES = 2 };

static uint32_t churned(uint32_t value, uint32_t turns) {
    while (turns--)
        value = 3 * value + 1;
    return value;
}

/* The program is gone before the kernel runs. */
static spry_kernel *new_kernel(spry_engine engine, const char *text) {
    spry_program *const program = spry_program_create();
    spry_kernel *kernel = NULL;
    if (spry_program_compile(program, engine, text, strlen(text), NULL) ||
        spry_program_make_kernel(program, &kernel))
        fail_msg("%s", spry_program_error(program));
    spry_program_destroy(program);
    return kernel;
}

static bool runs_natively(void) {
    spry_program *const probe = spry_program_create();
    assert_int_equal(spry_program_compile(probe, SPRY_ENGINE_NATIVE, churning, strlen(churning), NULL), 0);
    const bool is_native = strcmp(spry_program_device(probe), "interpreter") != 0;
    spry_program_destroy(probe);
    return is_native;
}

/* One dispatch and all that it points at. */
typedef struct {
    uint32_t words[WORDS];
    uint64_t pushed;
    spry_binding binding;
    spry_dispatch dispatch;
    char message[320];
} Call;

static void keep_message(void *data, spry_status status, const char *line) {
    Call *const call = data;
    snprintf(call->message, sizeof call->message, "%d %s", (int)status, line);
}

static void start_call(Call *call, uint64_t pushed) {
    *call = (Call){.pushed = pushed,
                   .binding = {1, 2, 0, {call->words, sizeof call->words}},
                   .dispatch = {.groups = {GROUPS, 1, 1},
                                .bindings = &call->binding,
                                .binding_count = 1,
                                .push_constants = &call->pushed,
                                .push_size = sizeof call->pushed,
                                .on_message = keep_message,
                                .message_data = call}};
}

static void every_engine_lists_the_same_bindings(void **state) {
    (void)state;
    for (uint32_t engine = 0; engine < ENGINES; engine++) {
        spry_kernel *const kernel = new_kernel(engines[engine], churning);
        spry_binding binding;
        assert_true(spry_kernel_binding(kernel, 0, &binding));
        assert_true(binding.set == 1 && binding.binding == 2 && binding.element == 0);
        assert_int_equal(binding.memory.size, WORDS * sizeof(uint32_t));
        assert_false(spry_kernel_binding(kernel, 1, &binding));
        spry_kernel_destroy(kernel);
    }
}

static void a_dispatch_starts_at_its_first_workgroup(void **state) {
    enum { FIRST = 3, COUNT = 5 };
    for (uint32_t engine = 0; engine < ENGINES; engine++) {
        spry_kernel *const kernel = new_kernel(engines[engine], churning);
        Call call;
        start_call(&call, 0);
        call.dispatch.first_group[0] = FIRST;
        call.dispatch.groups[0] = COUNT;
        assert_int_equal(spry_device_dispatch(*state, kernel, &call.dispatch), SPRY_OK);
        for (uint32_t x = 0; x < WORDS; x++)
            assert_int_equal(call.words[x], x / LANES - FIRST < COUNT ? x + COUNT : 0);
        spry_kernel_destroy(kernel);
    }
}

static void expect_refusal(spry_device *device, const spry_kernel *kernel, Call *call, const char *part) {
    assert_int_equal(spry_device_dispatch(device, kernel, &call->dispatch), SPRY_INVALID_OPTION);
    if (call->message[0] != '0' + SPRY_INVALID_OPTION || !strstr(call->message, part))
        fail_msg("\"%s\" lacks \"%s\"", call->message, part);
    assert_int_equal(call->words[0], 0);
    start_call(call, 0);
}

static void what_does_not_fit_is_refused_by_name(void **state) {
    assert_null(spry_device_create(1025));
    for (uint32_t engine = 0; engine < ENGINES; engine++) {
        spry_kernel *const kernel = new_kernel(engines[engine], churning);
        Call call;
        start_call(&call, 0);
        call.binding.set = 0;
        expect_refusal(*state, kernel, &call, "no buffer is bound at 1:2");
        call.binding.memory.bytes = NULL;
        expect_refusal(*state, kernel, &call, "no buffer is bound at 1:2");
        call.binding.memory.size--;
        expect_refusal(*state, kernel, &call, "it needs 192 bytes, and was given 191 at 1:2");
        call.dispatch.push_constants = NULL;
        expect_refusal(*state, kernel, &call, "4 bytes, and w");
        call.dispatch.arguments = &(spry_argument){SPRY_ARGUMENT_LOCAL, {NULL, 4}};
        call.dispatch.argument_count = 1;
        expect_refusal(*state, kernel, &call, "argument 0: the entry point takes only 0");
        call.dispatch.first_group[0] = UINT32_MAX;
        expect_refusal(*state, kernel, &call, "must fit in 32 bits");
        call.dispatch.threads = 1025;
        expect_refusal(*state, kernel, &call, "up to 1024 threads");
        spry_kernel_destroy(kernel);
    }
}

static void a_short_buffer_lacks_only_its_end(void **state) {
    enum { KEPT = 6 };
    for (uint32_t engine = 0; engine < ENGINES_WITH_ADDRESSES; engine++) {
        spry_kernel *const kernel = new_kernel(engines[engine], churning);
        Call call;
        start_call(&call, 0);
        call.binding.memory.size = KEPT * sizeof(uint32_t);
        call.dispatch.takes_short_buffers = true;
        const bool is_native = engines[engine] == SPRY_ENGINE_NATIVE && runs_natively();
        assert_int_equal(spry_device_dispatch(*state, kernel, &call.dispatch),
                         is_native ? SPRY_OK : SPRY_FAULT);
        memset(call.words, 0, sizeof call.words);
        call.dispatch.has_robust_buffers = true;
        assert_int_equal(spry_device_dispatch(*state, kernel, &call.dispatch), SPRY_OK);
        for (uint32_t x = 0; x < WORDS; x++)
            assert_int_equal(call.words[x], x < KEPT ? x + GROUPS : 0);
        spry_kernel_destroy(kernel);
    }
}

/* all[x].word = x, for an array of buffers that states no length. */
static const char scattering[] =
    "OpCapability Shader\nOpCapability RuntimeDescriptorArray\nOpMemoryModel Logical GLSL450\n"
    "OpEntryPoint GLCompute %main \"main\" %id %all\nOpExecutionMode %main LocalSize 1 1 1\n"
    "OpDecorate %id BuiltIn WorkgroupId\nOpDecorate %One Block\nOpMemberDecorate %One 0 Offset 0\n"
    "OpDecorate %all DescriptorSet 0\nOpDecorate %all Binding 0\n"
    "%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n%uvec3 = OpTypeVector %uint 3\n"
    "%0 = OpConstant %uint 0\n%One = OpTypeStruct %uint\n%All = OpTypeRuntimeArray %One\n"
    "%to_all = OpTypePointer StorageBuffer %All\n%to_word = OpTypePointer StorageBuffer %uint\n"
    "%to_input = OpTypePointer Input %uvec3\n%all = OpVariable %to_all StorageBuffer\n%id = OpVariable %to_input Input\n"
    "%main = OpFunction %void None %fn\n%entry = OpLabel\n%ids = OpLoad %uvec3 %id\n%x = OpCompositeExtract %uint %ids 0\n"
    "%place = OpAccessChain %to_word %all %x %0\nOpStore %place %x\nOpReturn\nOpFunctionEnd\n";

/* Binds and runs as many elements as the kernel lists, and returns that number. */
static uint32_t scatter(spry_device *device, spry_program *program) {
    enum { MOST = 4096 };
    static uint32_t words[MOST];
    static spry_binding bindings[MOST + 1];
    spry_kernel *kernel;
    assert_int_equal(spry_program_make_kernel(program, &kernel), SPRY_OK);
    uint32_t count = 0;
    for (; spry_kernel_binding(kernel, count, &bindings[count]); count++) {
        assert_true(count < MOST && bindings[count].element == count);
        bindings[count].memory = (spry_memory){memset(&words[count], 1, sizeof *words), sizeof *words};
    }
    const spry_dispatch dispatch = {.groups = {count, 1, 1}, .bindings = bindings, .binding_count = count};
    assert_int_equal(spry_device_dispatch(device, kernel, &dispatch), SPRY_OK);
    for (uint32_t x = 0; x < count; x++)
        assert_int_equal(words[x], x);
    spry_kernel_destroy(kernel);
    return count;
}

static void an_array_without_a_length_has_the_one_that_is_set(void **state) {
    static const uint32_t lengths[] = {1, 65, 4096};
    for (uint32_t engine = 0; engine < ENGINES_WITH_ADDRESSES; engine++) {
        spry_program *const program = spry_program_create();
        assert_int_equal(spry_program_compile(program, engines[engine], scattering, strlen(scattering), NULL),
                         SPRY_OK);
        assert_int_equal(spry_program_set_array_length(program, 0), SPRY_INVALID_OPTION);
        assert_int_equal(spry_program_set_array_length(program, 4097), SPRY_INVALID_OPTION);
        assert_int_equal(scatter(*state, program), 64);
        for (size_t index = 0; index < sizeof lengths / sizeof *lengths; index++) {
            assert_int_equal(spry_program_prepare(program), SPRY_OK);
            assert_int_equal(spry_program_set_array_length(program, lengths[index]), SPRY_OK);
            assert_int_equal(scatter(*state, program), lengths[index]);
        }
        spry_program_destroy(program);
    }
}

/* 0 if the address reaches nothing. */
static uint32_t word_at(spry_device *device, const spry_kernel *kernel, uint64_t address) {
    Call call;
    start_call(&call, address);
    return spry_device_dispatch(device, kernel, &call.dispatch) ? 0 : call.words[WORDS - 1];
}

static void kernels_share_the_addresses_of_a_device(void **state) {
    uint32_t first[] = {11, 12}, second[] = {21, 22};
    for (uint32_t engine = 0; engine < ENGINES_WITH_ADDRESSES; engine++) {
        spry_kernel *const kernel = new_kernel(engines[engine], reading);
        uint64_t addresses[3];
        assert_int_equal(spry_device_map_memory(*state, NULL, 4, addresses), SPRY_INVALID_OPTION);
        assert_int_equal(spry_device_map_memory(*state, first, sizeof first, &addresses[0]), SPRY_OK);
        spry_program *const program = spry_program_create();
        assert_int_equal(spry_program_set_device(program, *state), SPRY_OK);
        assert_int_equal(spry_program_compile(program, engines[!engine], reading, strlen(reading), NULL), 0);
        assert_int_equal(spry_program_map_memory(program, second, sizeof *second, &addresses[1]), SPRY_OK);
        assert_int_equal(spry_program_set_device(program, NULL), SPRY_INVALID_OPTION);
        assert_int_equal(word_at(*state, kernel, addresses[0] + 4), 12);
        assert_int_equal(word_at(*state, kernel, addresses[1]), 21);
        assert_int_equal(word_at(*state, kernel, addresses[1] + 4), 0);

        spry_device_unmap_memory(*state, addresses[0] + 4);
        assert_int_equal(word_at(*state, kernel, addresses[0]), 11);
        spry_device_unmap_memory(*state, addresses[0]);
        assert_int_equal(word_at(*state, kernel, addresses[0]), 0);
        assert_int_equal(spry_program_map_memory(program, second, sizeof second, &addresses[2]), SPRY_OK);
        assert_int_equal(addresses[2], addresses[1]);
        assert_int_equal(word_at(*state, kernel, addresses[1] + 4), 22);
        spry_program_destroy(program);
        assert_int_equal(word_at(*state, kernel, addresses[1]), 0);
        spry_kernel_destroy(kernel);
    }
}

/* Nothing is dispatched, so the memory need not be there. */
static void large_mappings_do_not_overlap(void **state) {
    if (sizeof(size_t) < sizeof(uint64_t))
        skip();
    const size_t large = (size_t)(UINT64_C(9) << 30);
    char byte;
    uint64_t hole, small, first, second;
    assert_int_equal(spry_device_map_memory(*state, &byte, 1, &hole), SPRY_OK);
    assert_int_equal(spry_device_map_memory(*state, &byte, 1, &small), SPRY_OK);
    spry_device_unmap_memory(*state, hole);
    assert_int_equal(spry_device_map_memory(*state, &byte, large, &first), SPRY_OK);
    assert_int_equal(spry_device_map_memory(*state, &byte, large, &second), SPRY_OK);
    assert_true(first > small && second > first + large);
    spry_device_unmap_memory(*state, first);
    assert_int_equal(spry_device_map_memory(*state, &byte, large, &hole), SPRY_OK);
    assert_int_equal(hole, first);
}

/* The interpreter would reach it, and so is left out of that part. */
static void a_large_mapping_stops_only_what_uses_it(void **state) {
    if (sizeof(size_t) < sizeof(uint64_t))
        skip();
    uint32_t word = 7;
    char byte;
    uint64_t small, large;
    assert_int_equal(spry_device_map_memory(*state, &byte, (size_t)(UINT64_C(5) << 30), &large), SPRY_OK);
    assert_int_equal(spry_device_map_memory(*state, &word, sizeof word, &small), SPRY_OK);
    for (uint32_t engine = 0; engine < ENGINES_WITH_ADDRESSES; engine++) {
        spry_kernel *const kernel = new_kernel(engines[engine], reading);
        assert_int_equal(word_at(*state, kernel, small), 7);
        for (uint64_t offset = 0; !engine && runs_natively() && offset < UINT64_C(5) << 30;
             offset += 1 << 30) {
            Call call;
            start_call(&call, large + offset);
            assert_int_equal(spry_device_dispatch(*state, kernel, &call.dispatch), SPRY_UNSUPPORTED);
            assert_non_null(strstr(call.message, "a mapping of 2 GiB or more"));
        }
        assert_int_equal(word_at(*state, kernel, small), 7);
        spry_kernel_destroy(kernel);
    }
}

/* Between two dispatches come a few changes, or more than there are mappings. */
static void dispatches_see_every_change_of_the_mappings(void **state) {
    enum { FIRST_SLOT = 1 << 15 };
    enum { MAPPINGS = 40, ROUNDS = 120 };
    spry_kernel *const kernel = new_kernel(SPRY_ENGINE_NATIVE, reading);
    uint32_t words[MAPPINGS], random = 1;
    uint64_t addresses[MAPPINGS] = {0};
    for (uint32_t round = 0; round < ROUNDS; round++) {
        uint64_t unmapped = 0;
        for (uint32_t change = 0; change <= (round % 16 == 15 ? 5 * MAPPINGS : round % 4); change++) {
            const uint32_t index = ((random = random * 1664525 + 1013904223) >> 16) % MAPPINGS;
            words[index] = index + 1;
            unmapped = addresses[index];
            addresses[index] = 0;
            if (unmapped)
                spry_device_unmap_memory(*state, unmapped);
            else
                assert_int_equal(
                    spry_device_map_memory(*state, &words[index], sizeof *words, &addresses[index]), 0);
        }
        assert_int_equal(word_at(*state, kernel, unmapped), 0);
        for (uint32_t index = 0; index < MAPPINGS; index++) {
            assert_int_equal(word_at(*state, kernel, addresses[index]), addresses[index] ? index + 1 : 0);
            assert_true(addresses[index] >> 32 < FIRST_SLOT + MAPPINGS);
        }
    }
    spry_kernel_destroy(kernel);
}

/* The kernel adds to its words, so a workgroup that ran twice would show as one that did not run does. */
static void each_workgroup_runs_once_on_any_number_of_threads(void **state) {
    spry_kernel *const kernel = new_kernel(SPRY_ENGINE_NATIVE, churning);
    const bool is_fast = runs_natively();
    for (uint32_t round = 0; round < (is_fast ? 3000 : 100); round++) {
        const uint32_t groups = round % GROUPS + 1, turns = round % 7 < 3 && is_fast ? 1000 : 0;
        Call call;
        start_call(&call, turns);
        call.dispatch.groups[0] = groups;
        call.dispatch.threads = round % 11;
        assert_int_equal(spry_device_dispatch(*state, kernel, &call.dispatch), SPRY_OK);
        for (uint32_t x = 0; x < WORDS; x += LANES)
            assert_int_equal(call.words[x], x < groups * LANES ? churned(x + groups, turns) : 0);
    }
    spry_kernel_destroy(kernel);
}

/* A helper that went on spinning would use all of the time, or its part of a busy machine's. */
static void idle_helpers_sleep(void **state) {
    spry_kernel *const kernel = new_kernel(SPRY_ENGINE_NATIVE, churning);
    Call call;
    start_call(&call, 100);
    assert_int_equal(spry_device_dispatch(*state, kernel, &call.dispatch), SPRY_OK);
    clock_t used = 0;
    for (uint32_t nap = 0; nap < 2; nap++) {
        const clock_t start = clock();
        nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
        used = clock() - start;
    }
    assert_in_range(used, 0, CLOCKS_PER_SEC / 100);
    spry_kernel_destroy(kernel);
}

typedef struct {
    spry_device *device;
    const spry_kernel *churns, *reads; /* the second may be NULL */
    uint32_t number, rounds, most_turns;
    uint32_t wrong;
} Caller;

/* Quick and slow dispatches alternate, so that the pool is called on at the start, late and not at all. */
static void call_repeatedly(void *data) {
    Caller *const caller = data;
    for (uint32_t round = 0; round < caller->rounds; round++) {
        const uint32_t turns = round % 5 < 2 ? caller->most_turns + caller->number : caller->number;
        Call call;
        start_call(&call, turns);
        caller->wrong += spry_device_dispatch(caller->device, caller->churns, &call.dispatch) != SPRY_OK;
        for (uint32_t x = 0; x < WORDS; x += LANES + 1)
            caller->wrong += call.words[x] != churned(x + GROUPS, turns);
        uint32_t own = caller->number << 16 | (round + 1);
        uint64_t address = 0;
        caller->wrong += spry_device_map_memory(caller->device, &own, sizeof own, &address) != SPRY_OK;
        caller->wrong += caller->reads && word_at(caller->device, caller->reads, address) != own;
        spry_device_unmap_memory(caller->device, address);
    }
}

static void threads_dispatch_one_kernel_at_once(void **state) {
    enum { CALLERS = 3 };
    for (uint32_t engine = 0; engine < ENGINES; engine++) {
        const bool is_fast = !engine && runs_natively();
        spry_kernel *const churns = new_kernel(engines[engine], churning);
        spry_kernel *const reads =
            engine < ENGINES_WITH_ADDRESSES ? new_kernel(engines[engine], reading) : NULL;
        Caller callers[CALLERS];
        OsThread *threads[CALLERS];
        for (uint32_t index = 0; index < CALLERS; index++) {
            callers[index] =
                (Caller){*state, churns, reads, index, is_fast ? 200 : 20, is_fast ? 20000 : 20, 0};
            threads[index] = os_start_thread(call_repeatedly, &callers[index]);
            assert_non_null(threads[index]);
        }
        for (uint32_t index = 0; index < CALLERS; index++)
            os_join_thread(threads[index]);
        for (uint32_t index = 0; index < CALLERS; index++)
            assert_int_equal(callers[index].wrong, 0);
        spry_kernel_destroy(reads);
        spry_kernel_destroy(churns);
    }
}

static int create_device(void **state) {
    *state = spry_device_create(4);
    return !*state;
}

static int destroy_device(void **state) {
    spry_device_destroy(*state);
    return 0;
}

#define ON_A_DEVICE(test) cmocka_unit_test_setup_teardown(test, create_device, destroy_device)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_engine_lists_the_same_bindings),
        ON_A_DEVICE(a_dispatch_starts_at_its_first_workgroup),
        ON_A_DEVICE(what_does_not_fit_is_refused_by_name),
        ON_A_DEVICE(a_short_buffer_lacks_only_its_end),
        ON_A_DEVICE(an_array_without_a_length_has_the_one_that_is_set),
        ON_A_DEVICE(kernels_share_the_addresses_of_a_device),
        ON_A_DEVICE(large_mappings_do_not_overlap),
        ON_A_DEVICE(a_large_mapping_stops_only_what_uses_it),
        ON_A_DEVICE(dispatches_see_every_change_of_the_mappings),
        ON_A_DEVICE(each_workgroup_runs_once_on_any_number_of_threads),
        ON_A_DEVICE(idle_helpers_sleep),
        ON_A_DEVICE(threads_dispatch_one_kernel_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
