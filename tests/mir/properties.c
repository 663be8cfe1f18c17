/* Runs random machine IR before and after each pass. SPRY_MIR_PROGRAMS sets how many programs, for a longer
 * run. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "codegen/cleanup.h"
#include "codegen/codegen.h"
#include "mir/text.h"
#include "mir/verify.h"
#include "random_mir.h"
#include "target/generic.h"

#include <cmocka.h>

enum { USUAL_PROGRAMS = 5000, LONGEST_SEQUENCE = 5 };

typedef struct {
    Context context;
    uint64_t seed;
    Codegen codegen;
    MirFunction *function;
    Trace expected;
    Text before; /* the function before the latest step, while a failure is being explained */
    bool is_explaining;
    uint64_t known_values;
} Trial;

/* What was defined must still be, and be the same. */
static bool refines(const Values *expected, const Values *actual) {
    if (expected->count != actual->count)
        return false;
    for (uint32_t index = 0; index < expected->count; index++) {
        const Value old = expected->items[index];
        const Value new = actual->items[index];
        if (old.known & (~new.known | (old.bits ^ new.bits)))
            return false;
    }
    return true;
}

/* A debug value may become undefined, but not wrong. */
static bool agrees(const Values *expected, const Values *actual) {
    for (uint32_t index = 0; index < expected->count && index < actual->count; index++) {
        const Value old = expected->items[index];
        const Value new = actual->items[index];
        if (old.known & new.known &(old.bits ^ new.bits))
            return false;
    }
    return true;
}

static void check(Trial *trial, const char *step) {
    mir_verify(trial->function, step);
    const Trace plain = evaluate(trial->function, NULL);
    if (!refines(&trial->expected.stored, &plain.stored))
        (fail)(&trial->context, SPRY_INTERNAL_ERROR, "%s changed what is stored", step);
    for (uint32_t index = 0; index < MOST_DEBUG_VALUES; index++)
        if (!agrees(&trial->expected.shown[index], &plain.shown[index]))
            (fail)(&trial->context, SPRY_INTERNAL_ERROR, "%s changed debug value %u", step, index);
    const Trace pruned = evaluate(trial->function, mir_liveness(trial->function));
    if (!refines(&trial->expected.stored, &pruned.stored))
        (fail)(&trial->context, SPRY_INTERNAL_ERROR, "liveness missed something after %s", step);
    if (trial->is_explaining) {
        trial->before.count = 0;
        mir_print(trial->function, &trial->before);
    }
}

static void check_text(Trial *trial) {
    Text first = {0};
    Text second = {0};
    mir_print(trial->function, &first);
    const MirTarget *const targets[] = {trial->function->target, NULL};
    trial->function = mir_parse(&trial->context, targets, NULL, first.items, first.count);
    mir_print(trial->function, &second);
    if (strcmp(first.items, second.items) != 0)
        (fail)(&trial->context, SPRY_INTERNAL_ERROR, "the text does not come back the same");
    check(trial, "parsing");
}

static void run_steps(Trial *trial) {
    static const MirPass sequences[][LONGEST_SEQUENCE] = {
        {MIR_PASS_REUSE_EXT, MIR_PASS_ALIAS_INSERTS, MIR_PASS_HOIST, MIR_PASS_REUSE_EXT, MIR_PASS_COALESCE},
        {MIR_PASS_HOIST, MIR_PASS_ALIAS_INSERTS, MIR_PASS_SCHEDULE, MIR_PASS_COALESCE, MIR_PASS_COUNT},
        {MIR_PASS_SCHEDULE, MIR_PASS_ALIAS_INSERTS, MIR_PASS_COALESCE, MIR_PASS_COUNT},
        {MIR_PASS_ALIAS_INSERTS, MIR_PASS_COALESCE, MIR_PASS_COUNT}};
    const uint64_t choices = mix(~trial->seed);
    MirTarget *const target = NEW(&trial->context, MirTarget);
    *target = generic_target;
    target->has_scalar_views = choices & 1;
    target->general_registers = choices & 2 ? 4 : 64;
    CodegenSettings *const settings = NEW(&trial->context, CodegenSettings);
    settings->disabled = choices & 12 ? 0 : (uint32_t)(choices >> 32);
    settings->aggressive_extensions = choices & 16;
    settings->reports = choices & 0xE0 ? 0 : SPRY_REPORT_REMARKS;
    trial->codegen.settings = settings;

    const RandomProgram program = generate_program(&trial->context, target, trial->seed);
    trial->function = program.function;
    trial->expected = evaluate(trial->function, NULL);
    for (uint32_t index = 0; index < trial->expected.stored.count; index++)
        trial->known_values += trial->expected.stored.items[index].known != 0;
    mir_construct_ssa(trial->function, program.variables.items, program.variables.count);
    mir_join_blocks(trial->function);
    mir_mark_loops(trial->function, mir_dominance(trial->function));
    check(trial, "entering SSA");
    if (!(choices & 0x300)) {
        mir_number_values(trial->function);
        check(trial, "numbering values");
    }
    if (choices & 0x400) {
        mir_remove_dead_code(trial->function);
        check(trial, "removing dead code");
    }
    const MirPass *const sequence = sequences[(choices >> 16) % COUNT_OF(sequences)];
    for (uint32_t index = 0; index < LONGEST_SEQUENCE && sequence[index] != MIR_PASS_COUNT; index++) {
        if ((choices >> 24) % 16 == index)
            check_text(trial);
        run_mir_pass(&trial->codegen, trial->function, sequence[index]);
        check(trial, mir_pass_name(sequence[index]));
    }
}

static bool passes(Trial *trial) {
    context_reset(&trial->context);
    trial->before = trial->codegen.log = (Text){0};
    if (setjmp(trial->context.on_failure))
        return false;
    run_steps(trial);
    return true;
}

static void passes_keep_what_programs_do(void **state) {
    (void)state;
    const char *const asked = getenv("SPRY_MIR_PROGRAMS");
    const uint64_t count = asked ? strtoull(asked, NULL, 10) : USUAL_PROGRAMS;
    Trial trial = {.codegen = {.context = &trial.context}};
    for (; trial.seed < count; trial.seed++) {
        if (passes(&trial))
            continue;
        trial.is_explaining = true;
        passes(&trial);
        Text after = {0};
        mir_print(trial.function, &after);
        printf("%s\n%s", trial.before.count ? trial.before.items : "", after.items);
        fail_msg("seed %lu: %s", (unsigned long)trial.seed, trial.context.error);
    }
    context_free(&trial.context);

    /* The programs have shown something, and have given every part of the passes work. */
    assert_true(trial.known_values > 10 * count);
    for (MirCounter counter = 0; counter <= MIR_COUNT_CYCLES; counter++)
        if (!trial.codegen.counters[counter] &&
            counter != MIR_COUNT_REPEATED_CONSTANTS) /* theirs are immediates */
            fail_msg("%s stayed 0", mir_counter_name(counter));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(passes_keep_what_programs_do)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
