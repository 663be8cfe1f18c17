/* Each rule by which the simulator refuses a kernel, beside the nearest kernel that it accepts. */
#include "evergreen_builder.h"

#define REFUSED(part) expect_error(finish_kernel(NULL), part, __FILE__, __LINE__)
#define ACCEPTED() REFUSED(NULL)
#define SET_MASK \
    { EFFECT(PRED_SETE_INT, T(0, X), ZERO), .update_mask = 1, END }
#define SET_PREDICATE \
    { EFFECT(PRED_SETE_INT, T(0, X), ZERO), .update_predicate = 1, END }

static void slots(void **state) {
    (void)state;
    ALU({OP(MOV, 2, X, ONE)}, {OP(MOV, 2, Y, ONE)}, {OP(MOV, 2, Z, ONE)}, {OP(MOV, 2, W, ONE)},
        {OP(MOV, 3, X, ONE), END});
    ACCEPTED();
    ALU({OP(MOV, 2, X, ONE)}, {OP(MOV, 2, Y, ONE)}, {OP(MOV, 2, Z, ONE)}, {OP(MOV, 2, W, ONE)},
        {OP(MOV, 3, X, ONE)}, {OP(MOV, 3, Y, ONE), END});
    REFUSED("k: slot 64: the bundle has 6 instructions");
    ALU({OP(SIN, 2, X, ONE)}, {OP(COS, 2, Y, ONE), END});
    REFUSED("two instructions need the trans slot");
    ALU({OP(MOV, 2, X, ONE)}, {OP(BCNT_INT, 3, X, ONE), END});
    REFUSED("BCNT_INT needs slot x");
    ALU({OP(MOV, 2, X, ONE)}, {OP(FLT_TO_INT, 3, X, ONE), END});
    ACCEPTED();
    ALU({OP(MOV, 2, Y, ONE)}, {OP(MOV, 2, X, ONE), END});
    REFUSED("slot x comes after slot y");
    ALU({OP(SIN, 2, X, ONE)}, {OP(MOV, 2, Y, ONE), END});
    REFUSED("slot y comes after slot t");
    ALU({OP(DOT4, 2, X, ONE, ONE)}, {OP(DOT4, 2, Y, ONE, ONE)}, {OP(DOT4, 2, Z, ONE, ONE)},
        {OP(MOV, 2, W, ONE), END});
    REFUSED("DOT4 must fill all four");
}

static void gpr_ports(void **state) {
    (void)state;
    ALU({OP(MOV, 2, X, T(0, X))}, {OP(MOV, 2, Y, T(1, X)), END});
    REFUSED("T0 and T1 both need the GPR port of channel X in cycle 0");
    ALU({OP(MOV, 2, X, T(0, X))}, {OP(MOV, 2, Y, T(1, X)), .swizzle = 2, END});
    ACCEPTED();
    ALU({OP(MOV, 2, X, T(0, X))}, {OP(MOV, 2, Y, T(1, Y))}, {OP(MOV, 2, Z, T(0, X)), END});
    ACCEPTED();
    ALU({OP(ADD, 2, X, T(0, X), T(0, X))}, {OP(ADD, 2, Y, ONE, T(1, X)), END});
    ACCEPTED();
    ALU({OP(ADD, 2, X, T(0, X), T(3, X))}, {OP(ADD, 2, Y, ONE, T(1, X)), END});
    REFUSED("channel X in cycle 1");
    ALU({OP(MOV, 2, X, T(0, X)), .swizzle = 4}, {OP(SIN, 2, Y, T(1, X)), END});
    REFUSED("channel X in cycle 2");
    ALU({OP(MOV, 2, X, ONE), .swizzle = 6, END});
    REFUSED("slot x has no bank swizzle 6");
    ALU({OP(SIN, 2, X, ONE), .swizzle = 4, END});
    REFUSED("slot t has no bank swizzle 4");
}

static void constant_ports(void **state) {
    (void)state;
    ALU({OP(ADD, 2, X, KC(0, 0, X), KC(0, 1, X))}, {OP(ADD, 2, Y, KC(0, 0, Y), KC(0, 1, Y)), END});
    ACCEPTED();
    ALU({OP(MULADD, 2, X, KC(0, 0, X), KC(0, 0, Z), KC(0, 1, X)), END});
    REFUSED("more than 2 constant ports");
    ALU({OP(ADD, 2, X, KC(0, 0, X), KC(0, 1, X))}, {OP(SIN, 2, Y, KC(1, 0, X)), END});
    REFUSED("more than 2 constant ports");
    builder.chip.constant_ports = 4;
    builder.chip.constant_port_width = 1;
    ALU({OP(MULADD, 2, X, KC(0, 0, X), KC(0, 0, Z), KC(0, 1, X)), END});
    ACCEPTED();
}

static void trans_constants(void **state) {
    (void)state;
    ALU({OP(MOV, 2, X, ONE)}, {OP(MULADD, 3, X, ONE, KC(0, 0, X), LITERAL(X)), END}, {WORDS(5, 0)});
    REFUSED("more than 2 constants");
    ALU({OP(MULLO_INT, 3, X, T(0, X), ONE), END});
    ACCEPTED();
    ALU({OP(MOV, 2, X, ONE)}, {OP(MULADD, 3, X, ONE, ONE, T(0, X)), END});
    REFUSED("reads a register in cycle 0");
    ALU({OP(MOV, 2, X, ONE)}, {OP(MULADD, 3, X, ONE, ONE, T(0, X)), .swizzle = 1, END});
    ACCEPTED();
    ALU({OP(MOV, 2, X, ONE), END}, {OP(MOV, 2, X, ONE)},
        {OP(MULADD, 3, X, ONE, ONE, PV(X)), .swizzle = 3, END});
    REFUSED("reads a register in cycle 1");
}

static void literals_and_locks(void **state) {
    (void)state;
    ALU({OP(MOV, 2, X, LITERAL(Z)), END}, {WORDS(1, 2)}, {WORDS(3, 4)});
    ACCEPTED();
    ALU({OP(MOV, 2, X, LITERAL(Z)), END}, {WORDS(1, 2)});
    REFUSED("ends before the bundle's literals");
    ALU({OP(ADD, 2, X, KC(0, 31, X), KC(1, 15, X)), END});
    ACCEPTED();
    ALU({OP(MOV, 2, X, KC(1, 16, X)), END});
    REFUSED("KC1[16] is outside the lines");
    ALU({OP(MOV, 2, X, KC(2, 0, X)), END});
    REFUSED("KC2[0] is outside the lines");
    FLOW(ALU_EXTENDED, .locks[2] = {.mode = R600_LOCK_TWO_LINES, .line = 255});
    ALU({OP(MOV, 2, X, KC(2, 0, X)), END});
    REFUSED("past the end of the buffer");
    FLOW(ALU_EXTENDED, .barrier = 1);
    REFUSED("must come before an ALU clause");
}

static void clauses(void **state) {
    (void)state;
    ALU({OP(MOV, 2, X, ONE)});
    REFUSED("ends within a bundle");
    /* Cypress's limit is all that the count field holds. */
    builder.chip.alu_clause_slots = 1;
    ALU({OP(MOV, 2, X, LITERAL(X)), END}, {WORDS(1, 2)});
    REFUSED("an ALU clause holds 1 slots, not 2");
    add_fetches(word_fetch(R600_BUFFER_GLOBAL, 2, 0), 16);
    ACCEPTED();
    add_fetches(word_fetch(R600_BUFFER_GLOBAL, 2, 0), 17);
    REFUSED("holds 16 fetches, not 17");
    FLOW(TEX, .address = FIRST_CLAUSE + 1, .count = 1);
    REFUSED("an even slot");
    FLOW(ALU, .address = 1, .count = 1);
    REFUSED("starts among the control-flow instructions");
    FLOW(TEX, .address = SLOT_LIMIT - 2, .count = 2);
    REFUSED("past the kernel's end");
    FLOW(TEX, .address = FIRST_CLAUSE, .count = 64);
    FLOW(TEX, .address = FIRST_CLAUSE, .count = 64);
    REFUSED("the clauses overlap");
    builder.kernel.size = 8;
    FLOW(NOP, .end = 0);
    REFUSED("has the end bit");
}

static void forwarding(void **state) {
    (void)state;
    ALU({OP(MOV, 2, X, ONE)}, {OP(SIN, 2, Y, ONE), END}, {OP(ADD, 2, X, PV(X), PS), END});
    ACCEPTED();
    ALU({OP(SIN, 2, Y, ONE), END}, {OP(MOV, 2, X, PV(Y)), END});
    REFUSED("no result in slot y");
    ALU({OP(MOV, 2, X, ONE), END});
    ALU({OP(MOV, 2, X, PV(X)), END});
    REFUSED("no result in slot x");
    ALU(SET_PREDICATE, {OP(MOV, 2, X, ONE), .predicate = R600_IF_SET, END}, {OP(MOV, 2, X, PV(X)), END});
    REFUSED("under another predicate");
}

static void predicates_and_the_index(void **state) {
    (void)state;
    ALU(SET_PREDICATE);
    ALU({OP(MOV, 2, X, ONE), .predicate = R600_IF_SET, END});
    REFUSED("predicated before the clause sets");
    ALU(SET_PREDICATE, {OP(MOV, 2, X, ONE), .predicate = 1, END});
    REFUSED("predicate select 1 is reserved");
    ALU({OP(SETE_INT, 2, X, ONE, ONE), .update_mask = 1, END});
    REFUSED("only a PRED_SET");
    ALU(SET_MASK, SET_MASK);
    REFUSED("updates the mask twice");
    ALU({EFFECT(PRED_SETE, ONE, ONE), .update_predicate = 1}, SET_PREDICATE);
    REFUSED("sets AR or the predicate twice");
    ALU({EFFECT(MOVA_INT, ONE), END}, {OP(MOV, 2, X, INDEXED(0, X)), END});
    ACCEPTED();
    ALU({EFFECT(MOVA_INT, ONE), END}, {EFFECT(MOVA_INT, ONE)}, {OP(MOV, 2, Y, INDEXED(0, X)), END});
    REFUSED("AR must be loaded earlier");
    ALU({EFFECT(MOVA_INT, ONE), END});
    ALU({OP(MOV, 2, X, ONE), .relative = 1, END});
    REFUSED("AR must be loaded earlier");
}

static void the_lds_queue(void **state) {
    (void)state;
    ALU({EFFECT(LDS_READ_RET, ZERO), END}, {OP(MOV, 2, X, POPPED), .swizzle = 1, END});
    ACCEPTED();
    ALU({EFFECT(LDS_READ_RET, ZERO), END}, {OP(MOV, 2, X, POPPED), .swizzle = 2, END});
    REFUSED("under bank swizzle 2");
    ALU({EFFECT(LDS_READ_RET, ZERO)}, {OP(MOV, 2, Y, POPPED), END});
    REFUSED("while it is empty");
    ALU({EFFECT(LDS_READ_RET, ZERO), END});
    REFUSED("ends with a value on the LDS queue");
    ALU({EFFECT(LDS_WRITE, ZERO, ONE)}, {EFFECT(LDS_WRITE, ZERO, ONE), .channel = Y, END});
    REFUSED("two LDS operations");
    ALU({EFFECT(LDS_READ_RET, ZERO), END}, {OP(ADD, 2, X, POPPED, POPPED), END});
    REFUSED("pops the queue twice");
}

static void declared_resources(void **state) {
    (void)state;
    ALU({OP(MOV, 7, X, T(7, Y)), END});
    ACCEPTED();
    ALU({OP(MOV, 8, X, ONE), END});
    REFUSED("T8 is beyond the 8 registers");
    ALU({OP(MOV, 7, X, T(9, Y)), END});
    REFUSED("T9 is beyond");
    add_fetches(word_fetch(R600_BUFFER_GLOBAL, 8, 0), 1);
    REFUSED("T8 is beyond");
    add_fetches(word_fetch(R600_BUFFER_GLOBAL, 0, 8), 1);
    REFUSED("T8 is beyond");
    add_store(R600_RAT_STORE_RAW, 8, 1, 0);
    REFUSED("T8 is beyond");
    add_store(R600_RAT_STORE_RAW, 0, 1, 8);
    REFUSED("T8 is beyond");
    builder.kernel.gpr_count = 129;
    REFUSED("the chip has 128");
    builder.kernel.lds_words = 8193;
    REFUSED("more LDS");
    add_fetches(word_fetch(9, 2, 0), 1);
    REFUSED("nothing is bound to fetch buffer 9");
    R600Fetch fetch = word_fetch(R600_BUFFER_GLOBAL, 2, 0);
    fetch.picks[Y] = 6;
    add_fetches(fetch, 1);
    REFUSED("select 6 is reserved");
}

static void add_pushes_in_a_loop(uint32_t count) {
    FLOW(LOOP_START_DX10, .address = count + 3);
    for (uint32_t push = 0; push < count; push++)
        CLAUSE(ALU_PUSH_BEFORE, SET_MASK);
    FLOW(POP, .pop_count = count);
    FLOW(LOOP_END, .address = 1);
}

static void the_stack(void **state) {
    (void)state;
    add_pushes_in_a_loop(3);
    ACCEPTED();
    add_pushes_in_a_loop(4);
    REFUSED("the stack needs 3 entries, and the kernel declares 2");
    FLOW(POP, .pop_count = 1);
    REFUSED("a pop has no push");
    CLAUSE(ALU_PUSH_BEFORE, SET_MASK);
    REFUSED("still open");
    FLOW(ELSE, .address = 1);
    REFUSED("ELSE has no push");
    FLOW(LOOP_END, .address = 0);
    REFUSED("has no LOOP_START");
    FLOW(LOOP_START_DX10, .address = 1);
    FLOW(LOOP_END, .address = 1);
    REFUSED("just past the other");
    FLOW(LOOP_START_DX10, .address = 3);
    FLOW(LOOP_BREAK, .address = 3);
    FLOW(LOOP_END, .address = 1);
    REFUSED("must point at the LOOP_END");
}

static void jumps(void **state) {
    (void)state;
    FLOW(JUMP, .address = 0);
    REFUSED("must go forward");
    FLOW(JUMP, .address = 2);
    REFUSED("must go forward");
    CLAUSE(ALU_PUSH_BEFORE, SET_MASK);
    FLOW(JUMP, .address = 3);
    FLOW(POP, .pop_count = 1);
    REFUSED("a jump pops 0, from a depth of 1 to one of 0");
    FLOW(JUMP, .address = 2);
    FLOW(ALU_EXTENDED, .barrier = 1);
    ALU({OP(MOV, 2, X, ONE), END});
    REFUSED("between ALU_EXTENDED and its clause");
}

static void what_is_not_simulated(void **state) {
    (void)state;
    ALU({WORDS(0x80000000, 0xCB << 7)}); /* ADD_64 */
    REFUSED("an unknown ALU opcode is not simulated");
    ALU({OP(MOV, 2, X, T(448, X)), END});
    REFUSED("an unknown source select");
    CLAUSE(ALU_BREAK, SET_MASK);
    REFUSED("ALU_BREAK is not simulated");
    FLOW(EXPORT, .barrier = 1);
    REFUSED("EXPORT is not simulated");
    FLOW(MEM_RAT, .output = {R600_RAT_STORE_RAW, .rat = 1});
    REFUSED("a RAT other than 0");
    add_store(R600_RAT_ADD_RTN, 0, 0xF, 1);
    REFUSED("a global atomic from LLVM");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slots),
        cmocka_unit_test(gpr_ports),
        cmocka_unit_test(constant_ports),
        cmocka_unit_test(trans_constants),
        cmocka_unit_test(literals_and_locks),
        cmocka_unit_test(clauses),
        cmocka_unit_test(forwarding),
        cmocka_unit_test(predicates_and_the_index),
        cmocka_unit_test(the_lds_queue),
        cmocka_unit_test(declared_resources),
        cmocka_unit_test(the_stack),
        cmocka_unit_test(jumps),
        cmocka_unit_test(what_is_not_simulated),
    };
    start_kernel();
    return cmocka_run_group_tests(tests, NULL, free_builder);
}
