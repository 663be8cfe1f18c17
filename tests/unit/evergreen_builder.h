/* Puts a small Evergreen kernel together, instruction by instruction, for the tests to check and run. */
#ifndef SPRY_TESTS_EVERGREEN_BUILDER_H
#define SPRY_TESTS_EVERGREEN_BUILDER_H

#include "target/r600/simulator/simulator.h"

#include <stdarg.h>

#include <cmocka.h>

enum { X, Y, Z, W };
enum { FIRST_CLAUSE = 64, SLOT_LIMIT = 256 };

typedef struct {
    Context context;
    R600Chip chip;
    R600Kernel kernel;
    R600Object object;
    uint32_t words[SLOT_LIMIT * R600_SLOT_WORDS];
    uint32_t next_control, next_clause;
} Builder;

/* clang-format off */
#define T(gpr, which) {.select = (gpr), .channel = (which)}
#define INDEXED(gpr, which) {.select = (gpr), .channel = (which), .relative = 1}
#define KC(set, index, which) T(r600_cache_select(set) + (index), which)
#define LITERAL(which) T(R600_SELECT_LITERAL, which)
#define PV(which) T(R600_SELECT_PV, which)
#define PS T(R600_SELECT_PS, X)
#define POPPED T(R600_SELECT_QUEUE_A_POP, X)
#define ZERO T(R600_SELECT_ZERO, X)
#define ONE T(R600_SELECT_ONE, X)

/* These go within an instruction's braces. */
#define OP(name, to, which, ...) .opcode = R600_##name, .gpr = (to), .channel = (which), .write = 1, .sources = {__VA_ARGS__}
#define EFFECT(name, ...) .opcode = R600_##name, .sources = {__VA_ARGS__}
#define END .last = 1
#define WORDS(first, second) .gpr = (first), .channel = (second) /* a slot as it is, such as two literals */

/* These add to the kernel. */
#define FLOW(name, ...) add_control((R600Control){.opcode = R600_CF_##name, __VA_ARGS__})
#define CLAUSE(name, ...) add_alu_clause(R600_CF_##name, (R600Alu[]){__VA_ARGS__}, sizeof((R600Alu[]){__VA_ARGS__}) / sizeof(R600Alu))
#define ALU(...) CLAUSE(ALU, __VA_ARGS__)
/* clang-format on */

static Builder builder;

static inline void start_kernel(void) {
    context_free(&builder.context);
    builder = (Builder){
        .chip = r600_cypress,
        .kernel =
            {.name = "k", .size = sizeof builder.words, .gpr_count = 8, .stack_size = 2, .lds_words = 256},
        .object = {.chip = &builder.chip,
                   .text = {builder.words, COUNT_OF(builder.words), 0},
                   .kernels = {&builder.kernel, 1, 1}},
        .next_clause = FIRST_CLAUSE,
    };
}

static inline int free_builder(void **state) {
    (void)state;
    context_free(&builder.context);
    return 0;
}

static inline uint32_t *slot_at(uint32_t address) {
    assert_true(address < SLOT_LIMIT);
    return builder.words + address * R600_SLOT_WORDS;
}

static inline void add_control(R600Control control) {
    assert_true(r600_encode_control(&builder.chip, &control, slot_at(builder.next_control++)));
}

/* To change an instruction, take it back and add it again. */
static inline R600Control take_control(void) {
    return r600_decode_control(&builder.chip, slot_at(--builder.next_control));
}

/* Set 0 locks the first two lines of buffer 0, and set 1 the first line of buffer 1. */
static inline void add_alu_clause(R600Opcode opcode, const R600Alu *list, uint32_t count) {
    add_control(
        (R600Control){opcode, builder.next_clause, count,
                      .locks = {{.mode = R600_LOCK_TWO_LINES}, {.buffer = 1, .mode = R600_LOCK_ONE_LINE}}});
    for (const R600Alu *alu = list; alu < list + count; alu++) {
        uint32_t *const words = slot_at(builder.next_clause++);
        words[0] = alu->gpr;
        words[1] = alu->channel;
        assert_true(alu->opcode == R600_UNKNOWN || r600_encode_alu(&builder.chip, alu, words));
    }
}

/* Reads a word at the address in `from`.X into `to`.X. */
static inline R600Fetch word_fetch(uint32_t buffer, uint32_t to, uint32_t from) {
    return (R600Fetch){R600_VTX_FETCH,
                       R600_FETCH_NO_INDEX_OFFSET,
                       buffer,
                       .source_gpr = from,
                       .gpr = to,
                       .picks = {X, R600_PICK_NOTHING, R600_PICK_NOTHING, R600_PICK_NOTHING},
                       .data_format = R600_DATA_32,
                       .number_format = R600_NUMBER_INTEGER};
}

static inline void add_fetches(R600Fetch fetch, uint32_t count) {
    builder.next_clause += builder.next_clause % 2;
    FLOW(TEX, .address = builder.next_clause, .count = count);
    for (; count; count--, builder.next_clause += 2)
        assert_true(r600_encode_fetch(&builder.chip, &fetch, slot_at(builder.next_clause)));
}

static inline void add_store(R600Opcode operation, uint32_t data, uint32_t mask, uint32_t index) {
    FLOW(MEM_RAT,
         .output = {operation, .type = R600_RAT_INDEXED, .gpr = data, .index_gpr = index, .mask = mask});
}

/* Ends the kernel, checks it, and runs it if there is a launch. Returns the error, or "". */
static inline const char *finish_kernel(const Launch *launch) {
    FLOW(NOP, .end = 1);
    if (setjmp(builder.context.on_failure) == 0) {
        const R600Decoded *const code = r600_check_kernel(&builder.context, &builder.object, &builder.kernel);
        if (launch)
            r600_simulate(&builder.context, code, launch);
    }
    return builder.context.error;
}

/* Checks that an error holds `part`, or that there is none if that is NULL, and starts the next kernel. */
static inline void expect_error(const char *error, const char *part, const char *file, int line) {
    if (part ? !strstr(error, part) : *error) {
        print_error("the error is \"%s\", not \"%s\"\n", error, part ? part : "");
        _fail(file, line);
    }
    start_kernel();
}

#endif
