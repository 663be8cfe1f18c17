/* hoist-invariants: computes before a loop what no trip changes, where that is worth a register.
 *
 *     loop { a[i] = x * y + b[i] }   =>   t = x * y; loop { a[i] = t + b[i] }
 *
 * The loop analysis says how far each value may go. One that goes, and has a user that stays, takes registers
 * all through the loop, and on a GPU those cost waves. So each loop has only a few to give, and a crowded one
 * none; but a value is credited with the operands that nothing else uses. In a loop that the driver will
 * unroll, the copies of a value become one anyway, unless each stands in an arm of its own.
 *
 * When it is asked for by name, all that may go does. It requires and keeps the loops and uniformity. */
#include "analysis/induction.h"
#include "analysis/pressure.h"
#include "opt/optimizer.h"

enum {
    MOST_ADDED_LANES = 8,
    MOST_ADDED_SCALARS = 20,
    ROOMY_PRESSURE = 32 /* up to this, RDNA runs as many waves as it can */
};

/* A value that could leave its loop. Its `number` indexes these. */
typedef struct {
    Instruction *value;
    uint32_t target; /* the loop that it is to stand in */
    uint32_t work;   /* with its share of that of its operands which would go too */
    uint32_t freed;  /* registers of its bank that only those need */
    Bank bank;
} Candidate;

typedef struct {
    bool is_open; /* the next two are set */
    bool will_be_unrolled;
    uint32_t spare[BANK_COUNT];
    uint32_t hoisted;
    uint32_t crowded; /* values that stay for lack of registers */
} Account;

typedef struct {
    Optimizer *optimizer;
    LoopNest *nest;
    const Uniformity *uniformity;
    VECTOR(Candidate) candidates;
    Account *accounts;        /* by loop */
    const uint32_t *pressure; /* likewise, or NULL until it matters */
} Hoister;

/* The candidate that an operand is, if it stands in a loop around `loop`. */
static Candidate *candidate_of(const Hoister *hoister, const Instruction *operand, uint32_t loop) {
    const Standing *const standing = standing_of(hoister->nest, operand);
    return standing->anchor != standing->loop && encloses(hoister->nest, standing->loop, loop)
               ? &hoister->candidates.items[operand->number]
               : NULL;
}

static void add_candidate(Hoister *hoister, Instruction *value, uint32_t loop) {
    Candidate candidate = {value, loop, cost_of(costs_of(hoister->optimizer), value),
                           .bank = bank_of(hoister->uniformity, value)};
    FOR_EACH_VALUE_OPERAND (index, value) {
        const Instruction *const operand = value_at(value, index);
        if (is_global(operand))
            continue;
        const uint32_t uses = standing_of(hoister->nest, operand)->uses;
        const Candidate *const inner = candidate_of(hoister, operand, loop);
        /* The scalar unit works beside the lanes, so its work does not pay for their registers. */
        if (inner && (inner->bank == BANK_LANES || candidate.bank == BANK_SCALARS))
            candidate.work += (inner->work + uses - 1) / uses;
        if (uses == 1 && !is_pointer(operand->type) &&
            bank_of(hoister->uniformity, operand) == candidate.bank)
            candidate.freed += inner ? inner->freed : component_count(operand->type);
    }
    candidate.work = candidate.work < COST_OF_SAMPLE ? candidate.work : COST_OF_SAMPLE;
    value->number = hoister->candidates.count;
    PUSH(hoister->optimizer->scratch, hoister->candidates, candidate);
}

static bool will_be_unrolled(const Hoister *hoister, uint32_t loop) {
    Bound bound;
    return (literal_at(hoister->nest->loops.items[loop].region, REGION_CONTROL) & LoopControlUnroll) &&
           find_bound(hoister->nest, loop, &bound) &&
           variation_of(hoister->uniformity, bound.start) == SAME_ALWAYS &&
           variation_of(hoister->uniformity, bound.limit) == SAME_ALWAYS;
}

static Account *account_of(const Hoister *hoister, uint32_t loop) {
    Account *const account = &hoister->accounts[loop];
    if (account->is_open)
        return account;
    account->is_open = true;
    account->will_be_unrolled = will_be_unrolled(hoister, loop);
    const bool is_full = hoister->nest->loops.items[loop].has_arrays && !account->will_be_unrolled;
    account->spare[BANK_LANES] = is_full ? 0 : MOST_ADDED_LANES;
    account->spare[BANK_SCALARS] = MOST_ADDED_SCALARS;
    return account;
}

/* Takes registers from a loop, if it can spare them. */
static bool charge(Hoister *hoister, uint32_t loop, Bank bank, uint32_t price) {
    Account *const account = &hoister->accounts[loop];
    if (price > account->spare[bank])
        return false;
    if (price && bank == BANK_LANES && !account->will_be_unrolled) {
        if (!hoister->pressure)
            hoister->pressure =
                find_pressure(hoister->optimizer->scratch, hoister->nest, hoister->uniformity);
        if (hoister->pressure[loop] + MOST_ADDED_LANES - account->spare[bank] + price > ROOMY_PRESSURE)
            return false;
    }
    account->spare[bank] -= price;
    return true;
}

/* Takes a candidate out of as many loops as it is worth. */
static void choose_target(Hoister *hoister, Candidate *candidate, const Standing *standing) {
    const uint32_t size = component_count(candidate->value->type);
    const uint32_t price = size > candidate->freed ? size - candidate->freed : 0;
    if (is_pointer(candidate->value->type) || !candidate->work || candidate->work < price)
        return;
    const Loop *const loops = hoister->nest->loops.items;
    for (uint32_t loop = candidate->target; loop != standing->anchor; loop = loops[loop].parent) {
        Account *const account = account_of(hoister, loop);
        if (account->will_be_unrolled && !standing->is_in_arm)
            continue;
        if (!charge(hoister, loop, candidate->bank, price)) {
            account->crowded++;
            return;
        }
        candidate->target = loops[loop].parent;
    }
}

/* Users decide first, and take their operands along. */
static void choose_targets(Hoister *hoister) {
    const bool takes_all = hoister->optimizer->settings->requested & PASS_BIT(PASS_HOIST_INVARIANTS);
    for (uint32_t number = hoister->candidates.count; number--;) {
        Candidate *const candidate = &hoister->candidates.items[number];
        const Standing *const standing = standing_of(hoister->nest, candidate->value);
        if (takes_all)
            candidate->target = standing->anchor;
        else if (candidate->target != standing->anchor)
            choose_target(hoister, candidate, standing);
        if (candidate->target == standing->loop)
            continue;
        FOR_EACH_VALUE_OPERAND (index, candidate->value) {
            Candidate *const inner = candidate_of(hoister, value_at(candidate->value, index), standing->loop);
            if (inner && inner->target > candidate->target)
                inner->target = candidate->target;
        }
    }
}

static void report(const Hoister *hoister, const Loop *loop, Account account) {
    if (account.hoisted)
        remark(hoister->optimizer, PASS_HOIST_INVARIANTS, loop->function, loop->region,
               "took %u instructions out of a loop", account.hoisted);
    if (account.crowded)
        decline(hoister->optimizer, PASS_HOIST_INVARIANTS, loop->function, loop->region,
                "left %u values in a loop that has no registers to spare", account.crowded);
}

Progress hoist_invariants(Optimizer *optimizer) {
    LoopNest *const nest = &optimizer->analyses.nest;
    Hoister hoister = {optimizer, nest, &optimizer->analyses.uniformity,
                       .accounts = NEW_ARRAY(optimizer->scratch, Account, nest->loops.count)};
    for (uint32_t index = 0; index < nest->values.count; index++) {
        const Standing *const standing = standing_of(nest, nest->values.items[index]);
        if (standing->anchor != standing->loop)
            add_candidate(&hoister, nest->values.items[index], standing->loop);
    }
    choose_targets(&hoister);
    uint32_t hoisted = 0;
    for (uint32_t index = 0; index < hoister.candidates.count; index++) {
        const Candidate candidate = hoister.candidates.items[index];
        uint32_t left = standing_of(nest, candidate.value)->loop;
        if (left == candidate.target)
            continue;
        while (nest->loops.items[left].parent != candidate.target)
            left = nest->loops.items[left].parent;
        move_before_loop(nest, optimizer->module, candidate.value, left);
        hoister.accounts[left].hoisted++;
        hoisted++;
    }
    for (uint32_t loop = 1; loop < nest->loops.count; loop++)
        report(&hoister, &nest->loops.items[loop], hoister.accounts[loop]);
    optimizer->counters[COUNT_HOISTED_INVARIANTS] += hoisted;
    return hoisted ? PROGRESS_OTHER : 0;
}
