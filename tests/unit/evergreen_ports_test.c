/* The compiler's port rules against the simulator's, on random bundles, and the locking of cache lines. */
#include "target/r600/ports.h"

#include "evergreen_builder.h"

enum { BUNDLES = 500, LITERALS = 6 };

static uint64_t random_state = 1;

static uint32_t below(uint32_t limit) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(random_state >> 33) % limit;
}

static R600Read random_read(uint32_t constant_share) {
    if (below(8) >= constant_share)
        return (R600Read){.kind = below(8) ? R600_SOURCE_GPR : R600_SOURCE_PREVIOUS,
                          .channel = (uint8_t)below(3),
                          .value = below(3)};
    switch (below(4)) {
    case 0: return (R600Read){.kind = R600_SOURCE_INLINE};
    case 1: return (R600Read){.kind = R600_SOURCE_LITERAL, .value = 100 + below(LITERALS)};
    default: return (R600Read){.kind = R600_SOURCE_CACHE, .buffer = below(8) == 0, .value = below(6)};
    }
}

static R600Source source_of(R600Read read, const uint32_t *literals) {
    uint32_t place = 0;
    switch (read.kind) {
    case R600_SOURCE_GPR: return (R600Source)T(read.value, read.channel);
    case R600_SOURCE_PREVIOUS: return (R600Source)PV(X);
    case R600_SOURCE_CACHE: return (R600Source)KC(read.buffer, read.value / 4, read.value % 4);
    case R600_SOURCE_INLINE: return (R600Source)ONE;
    default:
        while (literals[place] != read.value)
            place++;
        return (R600Source)LITERAL(place);
    }
}

/* The bundle follows one that gives PV.x a value. Its trans instruction shares a channel with the one before.
 */
static bool is_accepted(const R600Reads *reads, const uint8_t *swizzles) {
    static const R600Opcode opcodes[] = {R600_NOP, R600_MOV, R600_ADD, R600_MULADD};
    uint32_t literals[R600_MOST_LITERALS] = {0};
    const uint32_t literal_count = r600_literals(reads, literals);
    R600Alu list[1 + R600_SLOT_COUNT + R600_MOST_LITERALS / 2] = {{OP(MOV, 6, X, ONE), END}};
    uint32_t count = 1;
    for (uint32_t slot = 0; slot < R600_SLOT_COUNT; slot++) {
        if (!reads->counts[slot])
            continue;
        const bool is_trans = slot == R600_SLOT_TRANS;
        list[count] = (R600Alu){opcodes[reads->counts[slot]], .gpr = 6 + is_trans,
                                .channel = is_trans ? list[count - 1].channel : slot, .write = 1,
                                .swizzle = swizzles[slot]};
        for (uint32_t index = 0; index < reads->counts[slot]; index++)
            list[count].sources[index] = source_of(reads->reads[slot][index], literals);
        count++;
    }
    list[count - 1].last = 1;
    for (uint32_t index = 0; index < literal_count; index += 2)
        list[count++] = (R600Alu){WORDS(literals[index], literals[index + 1])};
    start_kernel();
    add_alu_clause(R600_CF_ALU, list, count);
    return !*finish_kernel(NULL);
}

static bool is_accepted_somehow(const R600Reads *reads, uint32_t slot, uint8_t *swizzles) {
    if (slot == R600_SLOT_COUNT)
        return is_accepted(reads, swizzles);
    const uint32_t count = !reads->counts[slot]      ? 1
                           : slot == R600_SLOT_TRANS ? R600_TRANS_SWIZZLES
                                                     : R600_VECTOR_SWIZZLES;
    for (swizzles[slot] = 0; swizzles[slot] < count; swizzles[slot]++)
        if (is_accepted_somehow(reads, slot + 1, swizzles))
            return true;
    return false;
}

static uint32_t count_literals(const R600Reads *reads) {
    uint32_t found = 0;
    for (uint32_t slot = 0; slot < R600_SLOT_COUNT; slot++)
        for (uint32_t index = 0; index < reads->counts[slot]; index++)
            if (reads->reads[slot][index].kind == R600_SOURCE_LITERAL)
                found |= 1U << (reads->reads[slot][index].value - 100);
    return (uint32_t)__builtin_popcount(found);
}

static void agrees_with_simulator(void **state) {
    (void)state;
    uint32_t verdicts[R600_NO_SWIZZLE + 1] = {0};
    for (uint32_t bundle = 0; bundle < BUNDLES; bundle++) {
        R600Reads reads = {0};
        const uint32_t constant_share = below(8);
        for (uint32_t slot = 0; slot < R600_SLOT_COUNT; slot++) {
            reads.counts[slot] = slot == R600_SLOT_X || below(3) ? (uint8_t)(below(2) ? 3 : 1 + below(2)) : 0;
            for (uint32_t index = 0; index < reads.counts[slot]; index++)
                reads.reads[slot][index] = random_read(constant_share);
        }
        uint8_t swizzles[R600_SLOT_COUNT];
        const R600Fit fit = r600_check_reads(&r600_cypress, R600_ANY_HALVES, &reads, swizzles);
        verdicts[fit]++;
        if (count_literals(&reads) > R600_MOST_LITERALS) /* which cannot even be encoded */
            assert_int_not_equal(fit, R600_FITS);
        else if (fit == R600_FITS ? !is_accepted(&reads, swizzles) : is_accepted_somehow(&reads, 0, swizzles))
            fail_msg("the simulator disagrees with verdict %u on bundle %u", fit, bundle);
        assert_true(fit == R600_FITS || !r600_reads_fit(&r600_cypress, R600_XY_AND_ZW, &reads, swizzles));
    }
    assert_true(verdicts[R600_FITS] && verdicts[R600_TOO_MANY_PORTS] && verdicts[R600_TOO_MANY_IN_TRANS] &&
                verdicts[R600_NO_SWIZZLE]);
}

static void four_literals(void **state) {
    (void)state;
    R600Reads reads = {.counts = {3, 3}};
    for (uint32_t index = 0; index < 6; index++)
        reads.reads[index / 3][index % 3] = (R600Read){.kind = R600_SOURCE_LITERAL, .value = 100 + index % 4};
    uint8_t swizzles[R600_SLOT_COUNT];
    assert_int_equal(r600_check_reads(&r600_cypress, R600_ANY_HALVES, &reads, swizzles), R600_FITS);
    reads.reads[1][2].value = 200;
    assert_int_equal(r600_check_reads(&r600_cypress, R600_ANY_HALVES, &reads, swizzles),
                     R600_TOO_MANY_LITERALS);
}

static void cache_lines(void **state) {
    (void)state;
    enum { LINE = R600_CACHE_LINE * R600_CHANNELS };
    R600Lines lines = {0};
    assert_false(r600_add_line(&r600_cypress, &lines, R600_CONSTANT_BUFFERS, 0));
    assert_false(r600_add_line(&r600_cypress, &lines, 0, R600_CACHE_LINES * LINE));
    /* The last line of one buffer is not next to the first of another. */
    assert_true(r600_add_line(&r600_cypress, &lines, 1, 0));
    assert_true(r600_add_line(&r600_cypress, &lines, 0, 255 * LINE));
    assert_true(r600_add_line(&r600_cypress, &lines, 0, 3 * LINE));
    assert_true(r600_add_line(&r600_cypress, &lines, 0, 1 * LINE));
    assert_false(r600_add_line(&r600_cypress, &lines, 0, 6 * LINE));
    assert_true(r600_add_line(&r600_cypress, &lines, 0, 2 * LINE));
    assert_true(r600_add_line(&r600_cypress, &lines, 0, 4 * LINE + 1));
    assert_false(r600_add_line(&r600_cypress, &lines, 0, 0));

    R600Lock locks[R600_MOST_CACHE_SETS];
    const R600Lock expected[] = {{0, R600_LOCK_TWO_LINES, 1, 0},
                                 {0, R600_LOCK_TWO_LINES, 3, 0},
                                 {0, R600_LOCK_ONE_LINE, 255, 0},
                                 {1, R600_LOCK_ONE_LINE, 0, 0}};
    assert_int_equal(r600_lock_lines(&lines, locks), COUNT_OF(expected));
    assert_memory_equal(locks, expected, sizeof expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_simulator),
                                       cmocka_unit_test(four_literals), cmocka_unit_test(cache_lines)};
    return cmocka_run_group_tests(tests, NULL, free_builder);
}
