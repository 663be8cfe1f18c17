/* What LLVM's code does not reach: ELSE and continue, four-slot opcodes, returning atomics, the ABI of
 * shaders, and faults. */
#include "evergreen_builder.h"

enum { INVOCATIONS = 70, ADDRESS = 7 }; /* T7.X is the word index of the invocation's four outputs */

static uint32_t output[INVOCATIONS][R600_CHANNELS];
static spry_argument arguments[1];
static Launch launch;

#define FAILS(part) expect_error(finish_kernel(&launch), part, __FILE__, __LINE__)
#define RUNS() FAILS(NULL)
#define IF(test, ...) CLAUSE(ALU_PUSH_BEFORE, {EFFECT(PRED_##test, __VA_ARGS__), .update_mask = 1, END})

static int prepare(void **state) {
    (void)state;
    start_kernel();
    memset(output, 0, sizeof output);
    arguments[0] = (spry_argument){SPRY_ARGUMENT_BUFFER, {output, sizeof output}};
    launch = (Launch){.dispatch.argument_count = 1,
                      .dispatch.arguments = arguments,
                      .dimensions = 1,
                      .local_size = {INVOCATIONS, 1, 1},
                      .dispatch.groups = {1, 1, 1},
                      .dispatch.step_limit = 1000000};
    return 0;
}

static void store_outputs(uint32_t gpr) {
    ALU({OP(LSHR, ADDRESS, X, KC(0, 2, Y), LITERAL(X))}, {OP(LSHL, ADDRESS, Y, T(0, X), LITERAL(X)), END},
        {WORDS(2, 0)}, {OP(ADD_INT, ADDRESS, X, PV(X), PV(Y)), END});
    add_store(R600_RAT_STORE_RAW, gpr, 0xF, ADDRESS);
}

static uint32_t bits(float value) {
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    return word;
}

static void a_bundle_reads_before_it_writes(void **state) {
    (void)state;
    ALU({OP(MOV, 2, X, T(0, X))}, {OP(MOV, 2, Y, ONE), END}, {OP(MOV, 2, X, T(2, Y))},
        {OP(MOV, 2, Y, T(2, X))}, {OP(MOV, 2, Z, ONE)}, {OP(MOV, 2, Z, ZERO), END});
    store_outputs(2);
    RUNS();
    /* Z is written twice at once, and W never. */
    assert_memory_equal(output[69], ((uint32_t[]){1, 69, 0xCDCDCDCD, 0xCDCDCDCD}), sizeof output[0]);
}

/* for (i = id; i != 0; i--) { if (i & 1) continue; if (i > 64) big++; else sum += i; } */
static void lanes_diverge_and_meet(void **state) {
    (void)state;
    ALU({OP(ADD_INT, 2, X, T(0, X), ONE)}, {OP(MOV, 2, Y, ZERO)}, {OP(MOV, 2, Z, ZERO)},
        {OP(MOV, 2, W, LITERAL(X)), END}, {WORDS(64, 0)});
    FLOW(LOOP_START_DX10, .address = 16);
    ALU({OP(SUB_INT, 2, X, T(2, X), ONE), END}, {OP(AND_INT, 3, X, PV(X), ONE), END});
    IF(SETE_INT, T(2, X), ZERO);
    FLOW(LOOP_BREAK, .address = 15);
    FLOW(POP, .pop_count = 1);
    IF(SETNE_INT, T(3, X), ZERO);
    FLOW(JUMP, .address = 10, .pop_count = 1);
    FLOW(LOOP_CONTINUE, .address = 15);
    FLOW(POP, .pop_count = 1);
    IF(SETGT_UINT, T(2, X), T(2, W));
    FLOW(JUMP, .address = 13);
    ALU({OP(ADD_INT, 2, Z, T(2, Z), ONE), END});
    FLOW(ELSE, .address = 15, .pop_count = 1);
    CLAUSE(ALU_POP_AFTER, {OP(ADD_INT, 2, Y, T(2, Y), T(2, X)), END});
    FLOW(LOOP_END, .address = 2);
    store_outputs(2);
    RUNS();
    for (uint32_t id = 0; id < INVOCATIONS; id++) {
        const uint32_t small = id < 64 ? id / 2 : 32;
        assert_int_equal(output[id][Y], small * (small + 1));
        assert_int_equal(output[id][Z], id / 2 - small);
    }
}

static void load_vector(uint32_t gpr, float x, float y, float z, float w) {
    ALU({OP(MOV, gpr, X, LITERAL(X))}, {OP(MOV, gpr, Y, LITERAL(Y))}, {OP(MOV, gpr, Z, LITERAL(Z))},
        {OP(MOV, gpr, W, LITERAL(W)), END}, {WORDS(bits(x), bits(y))}, {WORDS(bits(z), bits(w))});
}

static void expect_floats(float x, float y, float z, float w) {
    assert_memory_equal(output[0], ((float[]){x, y, z, w}), sizeof output[0]);
}

static void a_dot_product_reaches_all_four_slots(void **state) {
    (void)state;
    load_vector(2, 1, 2, 3, 4);
    ALU({OP(DOT4, 3, X, T(2, X), T(2, X))},
        {OP(DOT4, 3, Y, T(2, Y), T(2, Y)), .output_modifier = R600_TIMES_HALF},
        {OP(DOT4, 3, Z, T(2, Z), T(2, Z)), .clamp = 1}, {EFFECT(DOT4, T(2, W), T(2, W)), .channel = W, END},
        {OP(MOV, 3, W, {R600_SELECT_PV, W, .negate = 1}), END});
    store_outputs(3);
    RUNS();
    expect_floats(30, 15, 1, -30);
}

/* A row is x, y and z, then t, s, twice the major axis and the face, as cube maps have them. */
static void cube_finds_each_face(void **state) {
    (void)state;
    static const float cases[6][7] = {
        {4, 1, 2, -1, -2, 8, 0},  {-4, 1, 2, -1, 2, -8, 1}, {1, 4, 2, 2, 1, 8, 2},
        {1, -4, 2, -2, 1, -8, 3}, {1, 2, 4, -2, 1, 8, 4},   {1, 2, -4, -2, -1, -8, 5},
    };
    for (uint32_t face = 0; face < 6; face++) {
        const float *const row = cases[face];
        load_vector(2, row[0], row[1], row[2], 0);
        ALU({OP(CUBE, 3, X, T(2, Z), T(2, Y))}, {OP(CUBE, 3, Y, T(2, Z), T(2, X))},
            {OP(CUBE, 3, Z, T(2, X), T(2, Z))}, {OP(CUBE, 3, W, T(2, Y), T(2, Z)), END});
        store_outputs(3);
        RUNS();
        expect_floats(row[3], row[4], row[5], row[6]);
    }
}

static void state_arguments(R600Argument *list, uint32_t count) {
    builder.kernel.interface = R600_INTERFACE_KERNEL;
    builder.kernel.arguments.items = list;
    builder.kernel.arguments.count = count;
}

/* Each invocation adds 1 to the last word of the output, and stores the old value in its own X. */
static void count_with_atomics(bool is_marked, bool waits) {
    static R600Argument pointer = {R600_ARGUMENT_GLOBAL, 36, 4};
    state_arguments(&pointer, 1);
    ALU({OP(MOV, 2, X, ONE)}, {OP(MOV, 2, Y, T(0, X))}, {OP(LSHR, 3, X, KC(0, 2, Y), LITERAL(X)), END},
        {WORDS(2, 0)}, {OP(ADD_INT, 3, X, PS, LITERAL(Y))}, {OP(LSHL, 4, X, T(0, X), LITERAL(X)), END},
        {WORDS(2, INVOCATIONS * 4 - 1)});
    FLOW(MEM_RAT, .output = {R600_RAT_ADD_RTN, .type = R600_RAT_INDEXED_ACK, .gpr = 2, .index_gpr = 3,
                             .mask = 0xF, .mark = is_marked});
    if (waits)
        FLOW(WAIT_ACK, .barrier = 1);
    add_fetches(word_fetch(R600_BUFFER_RETURN, 2, 4), 1);
    store_outputs(2);
    R600Control store = take_control();
    store.output.mask = 1;
    add_control(store);
}

static void atomics_return_through_a_buffer(void **state) {
    (void)state;
    count_with_atomics(true, true);
    RUNS();
    for (uint32_t id = 0; id < INVOCATIONS; id++)
        assert_int_equal(output[id][X], id);
    assert_int_equal(output[INVOCATIONS - 1][W], INVOCATIONS);
    count_with_atomics(true, false);
    FAILS("before it is acknowledged");
    count_with_atomics(false, true);
    FAILS("before it is acknowledged");
}

static void build_shader(void) {
    static R600Binding bindings[] = {{0, 1, .address_offset = 36, .size_offset = 40},
                                     {2, 0, .least_size = 1040, .address_offset = 44, .constant_buffer = 5}};
    builder.kernel.interface = R600_INTERFACE_SHADER;
    builder.kernel.bindings.items = bindings;
    builder.kernel.bindings.count = COUNT_OF(bindings);
    builder.kernel.push_offset = 48;
    builder.kernel.push_size = 8;
    memcpy(builder.kernel.local_size, (uint32_t[]){2, 1, 1}, sizeof builder.kernel.local_size);
    FLOW(ALU_EXTENDED, .locks[3] = {.buffer = 5, .mode = R600_LOCK_ONE_LINE, .line = 4});
    ALU({OP(MOV, 2, X, KC(0, 2, W))}, {OP(MOV, 2, Y, KC(0, 2, Z)), END}, {OP(MOV, 2, Z, KC(0, 3, Y))},
        {OP(MOV, 2, W, KC(3, 0, Y)), END});
    add_fetches(word_fetch(R600_BUFFER_GLOBAL, 2, 2), 1);
    store_outputs(2);
}

static void a_shader_finds_its_bindings(void **state) {
    (void)state;
    uint32_t uniforms[260] = {[0] = 11, [257] = 22};
    uint32_t push[] = {33, 44};
    spry_binding given[] = {{2, 0, 0, {uniforms, sizeof uniforms}}, {0, 1, 0, {output, sizeof output}}};
    arguments[0].kind = SPRY_ARGUMENT_MISSING;
    launch.dispatch.bindings = given;
    launch.dispatch.binding_count = 2;
    launch.dispatch.push_constants = push;
    launch.dispatch.push_size = sizeof push;
    build_shader();
    FAILS("its local size is 2,1,1");
    launch.dimensions = 0;
    build_shader();
    RUNS();
    assert_memory_equal(output[1], ((uint32_t[]){11, sizeof output, 44, 22}), sizeof output[0]);
    assert_int_equal(output[2][X], 0);
    launch.dispatch.binding_count = 1;
    build_shader();
    FAILS("no buffer is bound at 0:1");
    launch.dispatch.binding_count = 2;
    given[0].memory.size--;
    build_shader();
    FAILS("it needs 1040 bytes, and was given 1039 at 2:0");
    launch.dispatch.push_size--;
    build_shader();
    FAILS("push constants: they need 8 bytes");
}

static void stated_arguments_are_checked(void **state) {
    (void)state;
    state_arguments((R600Argument[]){{R600_ARGUMENT_GLOBAL, 36, 4}}, 1);
    RUNS();
    state_arguments((R600Argument[]){{R600_ARGUMENT_VALUE, 36, 4}}, 1);
    FAILS("argument 0: it needs a value, and was given a buffer");
    state_arguments((R600Argument[]){{R600_ARGUMENT_LOCAL, 36, 4}}, 1);
    FAILS("argument 0: it needs local memory");
    state_arguments((R600Argument[]){{R600_ARGUMENT_GLOBAL, 36, 4}, {R600_ARGUMENT_VALUE, 40, 4}}, 2);
    FAILS("argument 1: it needs a value, and was given nothing");
    state_arguments(NULL, 0);
    FAILS("takes only 0");
    arguments[0] = (spry_argument){SPRY_ARGUMENT_LOCAL, {NULL, 32000}};
    FAILS("its local memory does not fit");
}

static void accesses_out_of_range_are_faults(void **state) {
    (void)state;
    ALU({OP(MOV, 2, X, ZERO), END});
    add_fetches(word_fetch(R600_BUFFER_GLOBAL, 2, 2), 1);
    FAILS("out of range: a fetch at 0x0 of buffer 1");
    ALU({OP(ADD_INT, 2, X, KC(0, 2, Y), T(0, X)), END});
    add_fetches(word_fetch(R600_BUFFER_GLOBAL, 2, 2), 1);
    FAILS("is not aligned to 4 bytes (invocation 1 of workgroup 0,0,0)");
    ALU({OP(MOV, 2, X, KC(0, 9, X)), END});
    FAILS("byte 144 of constant buffer 0, which has 56");
    ALU({EFFECT(LDS_WRITE, LITERAL(X), ONE), END}, {WORDS(1024, 0)});
    FAILS("out of range: LDS_WRITE at 1024");
    ALU({EFFECT(LDS_SHORT_WRITE, ONE, ONE), END});
    FAILS("LDS_SHORT_WRITE at 1 is not aligned");
    ALU({EFFECT(MOVA_INT, T(0, X)), END}, {OP(MOV, 2, X, INDEXED(3, X)), END});
    FAILS("T[3+AR] is T8, beyond the 8 registers that the kernel declares (invocation 5");
    arguments[0].memory.size--;
    store_outputs(2);
    FAILS("(invocation 69 of");
}

static void endless_waits_are_faults(void **state) {
    (void)state;
    FLOW(LOOP_START_DX10, .address = 2);
    FLOW(LOOP_END, .address = 1);
    FAILS("the step limit is passed");
    IF(SETE_INT, T(0, X), ZERO);
    FLOW(JUMP, .address = 3, .pop_count = 1);
    CLAUSE(ALU_POP_AFTER, {.opcode = R600_GROUP_BARRIER, END});
    FAILS("one wavefront ends while another waits at a barrier");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_bundle_reads_before_it_writes, prepare),
        cmocka_unit_test_setup(lanes_diverge_and_meet, prepare),
        cmocka_unit_test_setup(a_dot_product_reaches_all_four_slots, prepare),
        cmocka_unit_test_setup(cube_finds_each_face, prepare),
        cmocka_unit_test_setup(atomics_return_through_a_buffer, prepare),
        cmocka_unit_test_setup(a_shader_finds_its_bindings, prepare),
        cmocka_unit_test_setup(stated_arguments_are_checked, prepare),
        cmocka_unit_test_setup(accesses_out_of_range_are_faults, prepare),
        cmocka_unit_test_setup(endless_waits_are_faults, prepare),
    };
    return cmocka_run_group_tests(tests, NULL, free_builder);
}
