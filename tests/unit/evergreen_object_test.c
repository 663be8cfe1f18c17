/* Encoding instructions, and writing and reading objects. */
#include "evergreen_builder.h"

#include "spry/object.h"

#include <stdlib.h>

static void expect_words(const uint32_t *words, uint32_t first, uint32_t second) {
    assert_int_equal(words[0], first);
    assert_int_equal(words[1], second);
}

/* The words are from LLVM 15's objects. */
static void instructions_encode_as_in_llvm(void **state) {
    (void)state;
    FLOW(ALU_PUSH_BEFORE, .address = 16, .count = 5, .locks[0].mode = R600_LOCK_TWO_LINES, .barrier = 1);
    expect_words(slot_at(0), 0x80000010, 0xA4100000);
    FLOW(JUMP, .address = 9, .pop_count = 1, .barrier = 1);
    expect_words(slot_at(1), 0x00000009, 0x82800001);
    FLOW(MEM_RAT_CACHELESS, .output = {R600_RAT_STORE_RAW, .type = R600_RAT_INDEXED, .gpr = 1, .mask = 1},
         .barrier = 1);
    expect_words(slot_at(2), 0x0000A020, 0x95C01000);
    ALU({OP(MULLO_INT, 0, Y, KC(0, 1, Z), T(1, X)), END}, {OP(MULADD_IEEE, 0, W, PS, T(2, X), PV(W)), END});
    expect_words(slot_at(FIRST_CLAUSE), 0x80002881, 0x20004790);
    expect_words(slot_at(FIRST_CLAUSE + 1), 0x800040FF, 0x60030CFE);
    R600Fetch fetch = word_fetch(R600_BUFFER_GLOBAL, 1, 1);
    fetch.mega_fetch = 1;
    fetch.mega_fetch_count = 4;
    add_fetches(fetch, 1);
    expect_words(slot_at(FIRST_CLAUSE + 2), 0x10010140, 0x135FF001);
    expect_words(slot_at(FIRST_CLAUSE + 3), 0x00080000, 0);
}

static void every_opcode_comes_back(void **state) {
    (void)state;
    const R600Chip *const chip = &r600_cypress;
    uint32_t words[R600_FETCH_WORDS];
    for (R600Opcode opcode = R600_NOP; opcode < R600_CF_NOP; opcode++) {
        const R600Alu alu = {opcode, .lds_offset = 0x2D};
        assert_true(r600_encode_alu(chip, &alu, words));
        assert_int_equal(r600_decode_alu(chip, words).opcode, opcode);
        assert_int_equal(r600_decode_alu(chip, words).lds_offset, opcode >= R600_LDS_ADD ? 0x2D : 0);
    }
    for (R600Opcode opcode = R600_CF_NOP; opcode < R600_VTX_FETCH; opcode++) {
        const bool is_operation = opcode >= R600_RAT_STORE_TYPED;
        const R600Control control = {is_operation ? R600_CF_MEM_RAT : opcode, .count = 1,
                                     .output.operation = is_operation ? opcode : R600_RAT_ADD};
        assert_true(r600_encode_control(chip, &control, words));
        const R600Control decoded = r600_decode_control(chip, words);
        assert_int_equal(is_operation ? decoded.output.operation : decoded.opcode, opcode);
    }
}

static void what_does_not_fit_is_not_encoded(void **state) {
    (void)state;
    uint32_t words[R600_FETCH_WORDS];
    assert_false(r600_encode_alu(&r600_cypress, &(R600Alu){OP(MOV, 128, X, ONE)}, words));
    assert_false(r600_encode_alu(&r600_cypress, &(R600Alu){R600_LDS_ADD, .lds_offset = 64}, words));
    assert_false(r600_encode_alu(&r600_cypress, &(R600Alu){.opcode = R600_UNKNOWN}, words));
    assert_false(r600_encode_fetch(&r600_cypress, &(R600Fetch){R600_VTX_FETCH, .offset = 65536}, words));
    assert_true(r600_encode_control(&r600_cypress, &(R600Control){R600_CF_ALU, .count = 128}, words));
    assert_false(r600_encode_control(&r600_cypress, &(R600Control){R600_CF_ALU, .count = 129}, words));
    assert_false(r600_encode_control(&r600_cypress, &(R600Control){R600_CF_ALU, .count = 0}, words));
}

/* A shader that copies a word of a table to its buffer. */
static Text write_shader(void) {
    enum { TABLE = 96 * 8 };
    start_kernel();
    builder.kernel.size = TABLE;
    builder.object.text.count = TABLE / 4 + 1;
    builder.words[TABLE / 4] = 0x12345678;
    builder.kernel.interface = R600_INTERFACE_SHADER;
    builder.kernel.local_size[X] = builder.kernel.local_size[Y] = builder.kernel.local_size[Z] = 1;
    PUSH(&builder.context, builder.kernel.bindings,
         (R600Binding){0, 3, .least_size = 4, .address_offset = 36});
    PUSH(&builder.context, builder.object.constants, (R600Constant){"table", TABLE, 4});
    PUSH(&builder.context, builder.object.relocations, (FIRST_CLAUSE + 2) * 8);
    ALU({OP(MOV, 2, X, LITERAL(X))}, {OP(LSHR, 3, X, KC(0, 2, Y), LITERAL(Y)), END}, {WORDS(TABLE, 2)});
    add_fetches(word_fetch(R600_BUFFER_TEXT, 2, 2), 1);
    add_store(R600_RAT_STORE_RAW, 2, 1, 3);
    assert_string_equal(finish_kernel(NULL), "");
    Text file = {0};
    r600_write_object(&builder.context, &builder.object, &file);
    return file;
}

static spry_status run_file(Context *context, const char *bytes, size_t size, spry_memory memory) {
    spry_binding binding = {0, 3, 0, memory};
    const Launch launch = {.dispatch.bindings = &binding,
                           .dispatch.binding_count = 1,
                           .dispatch.groups = {1, 1, 1},
                           .dispatch.step_limit = 10000};
    context_reset(context);
    if (setjmp(context->on_failure) == 0) {
        const R600Object *const object = r600_read_object(context, bytes, size);
        r600_simulate(context, r600_check_kernel(context, object, r600_find_kernel(context, object, NULL)),
                      &launch);
    }
    return context->status;
}

static void a_written_object_is_listed_and_runs(void **state) {
    (void)state;
    const Text file = write_shader();
    char *text = NULL;
    assert_int_equal(spry_list_object(file.items, file.count, SPRY_LISTING_CODE, &text), SPRY_OK);
    assert_string_equal(text, "chip cypress\n"
                              "\n"
                              "kernel k: registers=8 stack=2 lds_words=256\n"
                              "; local size 1,1,1\n"
                              "; binding 0:3.0: address_at=36 least_size=4\n"
                              "    0  ALU @64 KC0=CB0[0..31] KC1=CB1[0..15]\n"
                              "          64  x: MOV              T2.X, @table\n"
                              "              t: LSHR             T3.X, KC0[2].Y, 0x00000002\n"
                              "    1  TEX @68\n"
                              "          68  FETCH_32            T2.X___, buffer2[T2.X+0]\n"
                              "    2  MEM_RAT STORE_RAW rat0[T3.X], T2.X___\n"
                              "    3  NOP end\n"
                              "\n"
                              "constant table: offset=768 size=4\n"
                              "       78 56 34 12\n");
    spry_listing_destroy(text);
    Context context = {0};
    uint32_t word = 0;
    assert_int_equal(run_file(&context, file.items, file.count, (spry_memory){&word, sizeof word}), SPRY_OK);
    assert_int_equal(word, 0x12345678);
    context_free(&context);
}

/* Each file is in memory of its exact size, so that a sanitizer sees any read beyond it. */
static spry_status try_file(Context *context, const char *bytes, size_t size, uint32_t *word) {
    char *const copy = malloc(size ? size : 1);
    assert_non_null(copy);
    memcpy(copy, bytes, size);
    *word = 0;
    char *text = NULL;
    const spry_status listed = spry_list_object(copy, size, SPRY_LISTING_CODE, &text);
    const spry_status status = run_file(context, copy, size, (spry_memory){word, sizeof *word});
    assert_true(!listed || (listed == status && strcmp(text, context->error) == 0));
    spry_listing_destroy(text);
    free(copy);
    return status;
}

static void damaged_files_fail_cleanly(void **state) {
    (void)state;
    const Text file = write_shader();
    Context context = {0};
    uint32_t word;
    for (uint32_t size = 0; size < file.count; size++)
        assert_int_equal(try_file(&context, file.items, size, &word), SPRY_INVALID_INPUT);
    /* Under another name the checksum is not seen, as in LLVM's objects. */
    char *const name = memmem(file.items, file.count, "checksum", strlen("checksum"));
    assert_non_null(name);
    *name = 'x';
    uint32_t counts[SPRY_FAULT + 1] = {0};
    for (uint32_t bit = 0; bit < file.count * 8; bit += 3) {
        file.items[bit / 8] ^= (char)(1 << bit % 8);
        counts[try_file(&context, file.items, file.count, &word)]++;
        file.items[bit / 8] ^= (char)(1 << bit % 8);
    }
    assert_true(counts[SPRY_INVALID_INPUT] && counts[SPRY_UNSUPPORTED] && counts[SPRY_FAULT]);
    assert_int_equal(counts[SPRY_OUT_OF_MEMORY], 0);
    context_free(&context);
}

static void no_flipped_bit_changes_the_result_unseen(void **state) {
    (void)state;
    const Text file = write_shader();
    Context context = {0};
    for (uint32_t bit = 0; bit < file.count * 8; bit++) {
        file.items[bit / 8] ^= (char)(1 << bit % 8);
        uint32_t word;
        const spry_status status = try_file(&context, file.items, file.count, &word);
        if (status ? status != SPRY_INVALID_INPUT && status != SPRY_UNSUPPORTED : word != 0x12345678)
            fail_msg("bit %u: status %d, result %X", bit, (int)status, word);
        file.items[bit / 8] ^= (char)(1 << bit % 8);
    }
    context_free(&context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instructions_encode_as_in_llvm),
        cmocka_unit_test(every_opcode_comes_back),
        cmocka_unit_test(what_does_not_fit_is_not_encoded),
        cmocka_unit_test(a_written_object_is_listed_and_runs),
        cmocka_unit_test(damaged_files_fail_cleanly),
        cmocka_unit_test(no_flipped_bit_changes_the_result_unseen),
    };
    start_kernel();
    return cmocka_run_group_tests(tests, NULL, free_builder);
}
