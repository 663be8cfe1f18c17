/* Looks for inputs that make the modules do something new, as a fuzzer does.
 *
 * A trial is kept if some instruction did what it had not done before: ran, gave a defined value, or came out
 * the other way. Later trials change a few inputs of one that was kept. Where a comparison has had only one
 * outcome, an input that equals one operand is given the other's value (Aschermann et al., "REDQUEEN", 2019),
 * or else some input is moved by the gap between them.
 * Work is counted in the interpreter's steps, so the same seed gives the same trials on any machine. */
#include "check/trial.h"
#include "ir/tree.h"

#include <math.h>

enum {
    FIRST_FRESH_TRIALS = 4,
    FEWEST_TRIALS = 48,
    PATIENCE = 256, /* trials without anything new, while something is left to reach */
    MOST_TRIALS = 4000,
    MOST_DATA_READINGS = 48, /* that are kept of one trial */
    FIRST_STEP_LIMIT = 1 << 18,
    MOST_STEPS_IN_RUN = 1 << 24,
    STEPS_OF_A_TRIAL = 200, /* what setting one up costs */
    LEAST_WORK = 1 << 18,   /* before having run every block is enough */
    LEAST_BUDGET = 1 << 20,
    BUDGET_FOR_INSTRUCTION = 1 << 12,
    BUDGET_FOR_STEP = 48, /* of one run */
    LARGEST_BUDGET = 60 << 20,
    DESPERATION = 4 /* multiplies the budget while there is no evidence yet */
};

/* How much a trial shows. What is new counts apart at each level. */
typedef enum {
    LEVEL_VOID,
    LEVEL_ENDED, /* and A and B agree */
    LEVEL_CLEAN, /* and all that A stored is defined */
    LEVEL_COUNT
} Level;

typedef struct {
    Recipe recipe;
    Level level;
    uint64_t score, steps;
    bool is_cut_short;
    bool is_undefined; /* A faulted, or stored what is undefined */
    VECTOR(Reading) readings;
    VECTOR(Comparison) open; /* that had not had every outcome */
} Kept;

typedef struct {
    const Pair *pair;
    Context *context;
    uint64_t random;
    uint8_t *seen[LEVEL_COUNT][SIDES];
    VECTOR(Kept) kept;
    uint32_t best;
    Instructions blocks;              /* of A */
    VECTOR(const Function *) pending; /* whose blocks are yet to be listed */
    uint64_t instruction_count;

    uint64_t steps, wasted_steps; /* the latter in runs that were cut short */
    uint64_t evidence_steps;      /* the most that A took in a trial that is evidence */
    uint32_t trials, idle_trials, refused_trials, resizings;
    uint32_t ended, evidence; /* trials that agree, and those of them that compared enough */
    bool has_stored;
    Text cause; /* why the most promising trial was no evidence */
} Search;

static uint64_t next_random(Search *search) {
    return mix_bits(search->random++, 0);
}

static uint32_t below(Search *search, uint32_t end) {
    return (uint32_t)(next_random(search) % end);
}

/* ---- Blocks ---- */

static void list_function(Search *search, const Instruction *definition, bool *is_listed);

static void list_blocks(Search *search, Instruction *block, bool counts, bool *is_listed) {
    if (counts && !(block->next && block->next->opcode == OpUnreachable))
        PUSH(search->context, search->blocks, block);
    FOR_EACH_INSTRUCTION (instruction, block) {
        search->instruction_count += !is_debug_information(instruction);
        FOR_EACH_VALUE_OPERAND (index, instruction)
            if (value_at(instruction, index)->opcode == OpFunction)
                list_function(search, value_at(instruction, index), is_listed);
        for (uint32_t index = 0; is_region(instruction) && index < block_count(instruction); index++)
            list_blocks(search, block_at(instruction, index),
                        instruction->opcode != IrLoop || index != LOOP_ENTRY, is_listed);
    }
}

static void list_function(Search *search, const Instruction *definition, bool *is_listed) {
    if (!is_listed[literal_at(definition, FUNCTION_INDEX)])
        PUSH(search->context, search->pending, function_of(search->pair->sides[A].module, definition));
    is_listed[literal_at(definition, FUNCTION_INDEX)] = true;
}

static void list_entry_point(Search *search) {
    const Side *const side = &search->pair->sides[A];
    bool *const is_listed = NEW_ARRAY(search->context, bool, side->module->functions.count);
    list_function(search, value_at(side->entry_point, ENTRY_POINT_FUNCTION), is_listed);
    while (search->pending.count) {
        const Function *const function = POP(search->pending);
        if (function->body)
            list_blocks(search, function->body, true, is_listed);
    }
}

static uint32_t count_run_blocks(const Search *search, Level level) {
    uint32_t count = 0;
    for (uint32_t index = 0; index < search->blocks.count; index++)
        count += search->seen[level][A][search->blocks.items[index]->order] != 0;
    return count;
}

/* ---- Keeping trials ---- */

/* Adds what a trial saw to its level and those below, and returns whether any of it is new at its own. */
static bool merge_seen(Search *search, const Trial *trial, Level level, uint64_t *score) {
    uint8_t news = 0;
    for (uint32_t side = A; side < SIDES && trial->worlds[side].seen; side++) {
        const uint8_t *const seen = trial->worlds[side].seen;
        for (uint32_t order = 0; order < search->pair->sides[side].module->next_order; order++) {
            if (!seen[order])
                continue;
            *score += side == A ? 1 + !!(seen[order] & SEEN_DEFINED) + !!(seen[order] & SEEN_NONZERO) : 0;
            news |= seen[order] & ~search->seen[level][side][order];
            for (uint32_t lower = 0; lower <= level; lower++)
                search->seen[lower][side][order] |= seen[order];
        }
    }
    return news;
}

static bool is_open(const Search *search, uint32_t side, const Instruction *instruction) {
    const uint8_t *const seen = search->seen[LEVEL_ENDED][side];
    const uint32_t outcomes = SEEN_FALSE | SEEN_TRUE | SEEN_TIE;
    if (instruction->opcode != IrSwitch)
        return (seen[instruction->order] & outcomes) != outcomes;
    FOR_EACH_BLOCK (index, instruction)
        if (!seen[block_at(instruction, index)->order])
            return true;
    return false;
}

static void keep(Search *search, Trial *trial, Kept kept) {
    const Scalars chosen = trial->inputs.chosen;
    for (uint32_t index = 0, data = 0; index < chosen.count; index++) {
        const Scalar *const scalar = &chosen.items[index];
        if (scalar->is_setting || data++ < MOST_DATA_READINGS)
            PUSH(search->context, kept.readings, (Reading){*scalar, read_input(&trial->inputs, scalar)});
    }
    for (uint32_t side = A; side < SIDES; side++)
        for (uint32_t index = 0; index < trial->worlds[side].comparisons.count; index++)
            if (is_open(search, side, trial->worlds[side].comparisons.items[index].instruction))
                PUSH(search->context, kept.open, trial->worlds[side].comparisons.items[index]);
    PUSH(search->context, search->kept, kept);
}

/* ---- Making recipes ---- */

static void override(Search *search, Recipe *recipe, const Scalar *scalar, uint64_t bits) {
    Override *const added = NEW(search->context, Override);
    *added = (Override){recipe->overrides, scalar->site, bits};
    recipe->overrides = added;
}

/* Any reading whose number is this one, or NULL. */
static const Reading *reading_equal_to(Search *search, const Kept *parent, double number) {
    const uint32_t count = parent->readings.count, start = below(search, count);
    for (uint32_t index = 0; index < count; index++) {
        const Reading *const reading = &parent->readings.items[(start + index) % count];
        if (reading->scalar.site.space != SPACE_LAUNCH &&
            number_of(&reading->scalar, reading->bits) == number)
            return reading;
    }
    return NULL;
}

static bool aim_at_comparison(Search *search, const Kept *parent, Recipe *recipe) {
    Comparison comparison = parent->open.items[below(search, parent->open.count)];
    const Instruction *const instruction = comparison.instruction;
    if (instruction->opcode == IrSwitch) {
        const Instruction *const block = block_at(instruction, below(search, block_count(instruction)));
        comparison.right = case_count(block) ? (int32_t)case_at(block, below(search, case_count(block)))
                                             : comparison.left + 1;
    } else if (!is_constant(value_at(instruction, 1)) &&
               (is_constant(value_at(instruction, 0)) || below(search, 2))) {
        comparison = (Comparison){instruction, comparison.right, comparison.left};
    }
    const Reading *reading = reading_equal_to(search, parent, comparison.left);
    if (!reading) {
        reading = &parent->readings.items[below(search, parent->readings.count)];
        const Scalar *const scalar = &reading->scalar;
        if (scalar->site.space == SPACE_LAUNCH || scalar->site.space == SPACE_SPECIALIZATION ||
            scalar->kind == HOLDS_POINTER)
            return false;
        comparison.right += number_of(scalar, reading->bits) - comparison.left;
    }
    if (!isfinite(comparison.right))
        return false;
    const double step = reading->scalar.kind == HOLDS_FLOAT ? fraction_of(next_random(search)) : 1;
    const double nudge = instruction->opcode == IrSwitch ? 0 : step * ((double)below(search, 3) - 1);
    override(search, recipe, &reading->scalar, bits_of(&reading->scalar, comparison.right + nudge));
    return true;
}

static const Kept *choose_parent(Search *search) {
    const Kept *const kept = search->kept.items;
    if (below(search, search->evidence ? 4 : 2) == 0)
        return &kept[search->best];
    const Kept *parent = &kept[below(search, search->kept.count)];
    for (uint32_t round = 0; round < 2; round++) {
        const Kept *const rival = &kept[below(search, search->kept.count)];
        parent = rival->level > parent->level || (rival->level == parent->level && rival > parent) ? rival
                                                                                                   : parent;
    }
    return parent;
}

static bool is_wasteful(const Search *search) {
    return 4 * search->wasted_steps > search->steps;
}

static uint64_t step_limit_after(const Search *search, uint64_t steps) {
    const uint64_t longest = steps > search->evidence_steps ? steps : search->evidence_steps;
    const uint64_t limit = FIRST_STEP_LIMIT + 3 * longest,
                   most = MOST_STEPS_IN_RUN * (uint64_t)search->pair->settings->effort;
    return limit < most ? limit : most;
}

static Recipe child_of(const Search *search, const Kept *parent) {
    Recipe recipe = parent->recipe;
    recipe.step_limit = step_limit_after(search, parent->steps);
    recipe.is_modest |= parent->is_cut_short && is_wasteful(search);
    return recipe;
}

/* A module's defaults need not suit each other. This doubles each in turn, and then halves each. */
static Recipe resize_next_constant(Search *search) {
    const uint32_t count = search->pair->spec_constants.count, turn = search->resizings++;
    const SpecConstant *const constant = &search->pair->spec_constants.items[turn % count];
    Recipe recipe = child_of(search, &search->kept.items[search->best]);
    const uint64_t bits = choose_input(search->pair, &recipe, &constant->scalar);
    if (constant->scalar.kind == HOLDS_INTEGER)
        override(search, &recipe, &constant->scalar, turn / count % 2 ? bits / 2 : 2 * bits + !bits);
    else
        override(search, &recipe, &constant->scalar,
                 redraw_input(search->pair, &constant->scalar, next_random(search)));
    return recipe;
}

static Recipe next_recipe(Search *search) {
    if (search->trials < FIRST_FRESH_TRIALS || !search->kept.count || below(search, 5) == 0) {
        const uint64_t seed = next_random(search);
        return (Recipe){seed, mix_bits(seed, 1), NULL, !search->trials || is_wasteful(search),
                        step_limit_after(search, 0)};
    }
    if (!search->evidence && search->pair->spec_constants.count &&
        search->kept.items[search->best].is_undefined && below(search, 3))
        return resize_next_constant(search);
    const Kept *const parent = choose_parent(search);
    Recipe recipe = child_of(search, parent);
    if (parent->open.count && below(search, 3) == 0 && aim_at_comparison(search, parent, &recipe))
        return recipe;
    if (below(search, 2))
        recipe.data_seed = next_random(search);
    const uint32_t most_changes = below(search, 2) ? 2 : 2 + parent->readings.count / 4;
    for (uint32_t changes = 1 + below(search, most_changes); changes; changes--) {
        const Scalar *const scalar = &parent->readings.items[below(search, parent->readings.count)].scalar;
        override(search, &recipe, scalar, redraw_input(search->pair, scalar, next_random(search)));
    }
    return recipe;
}

/* ---- The search ---- */

static uint64_t budget(const Search *search) {
    const uint64_t usual =
        LEAST_BUDGET + BUDGET_FOR_INSTRUCTION * search->instruction_count +
        BUDGET_FOR_STEP * (search->evidence ? search->evidence_steps : search->steps / (search->trials + 1));
    const uint64_t steps = usual < LARGEST_BUDGET ? usual : LARGEST_BUDGET;
    return steps * (search->evidence ? 1 : DESPERATION) * search->pair->settings->effort;
}

/* By the scalars that A stored, or by the instructions that stored them. */
static bool is_mostly_defined(const Search *search, const World *world) {
    int64_t balance = 0;
    for (uint32_t order = 0; world->undefined_stores && order < search->pair->sides[A].module->next_order;
         order++)
        balance += world->seen[order] & SEEN_DEFINED_OUTPUT ? 1 : world->seen[order] & SEEN_OUTPUT ? -1 : 0;
    return world->defined_stores > world->undefined_stores || balance > 0;
}

/* A run that was cut short gives way to its equal, so that the next may run longer. A slower run must be
 * clearly better. */
static bool is_better(const Kept *kept, const Kept *best) {
    if (best->is_cut_short && kept->score == best->score)
        return !kept->is_cut_short || kept->steps > best->steps;
    const bool is_slower = !best->is_cut_short && kept->steps > FIRST_STEP_LIMIT + best->steps * 3 / 2;
    return kept->score > best->score + (is_slower ? best->score / 50 : 0);
}

static void note_cause(Search *search, const Trial *trial) {
    const Instruction *const origin = trial->worlds[A].first_undefined;
    search->cause.count = 0;
    if (trial->result != TRIAL_AGREES) {
        text_print(search->context, &search->cause, "%s", trial->cause);
    } else if (origin) {
        if (print_source_line(search->context, &search->cause, origin->location))
            text_print(search->context, &search->cause, ": ");
        if (origin->opcode == OpExtInst)
            text_print(search->context, &search->cause, "extended instruction %u", literal_at(origin, 1));
        else
            text_print(search->context, &search->cause, "%s", grammar_opcode_name(origin->opcode));
        text_print(search->context, &search->cause, " gave an undefined value");
    }
}

static void learn(Search *search, Trial *trial) {
    const World *const world = &trial->worlds[A];
    const bool agrees = trial->result == TRIAL_AGREES;
    const bool is_evidence = agrees && trial->agreeing > trial->unsettled && is_mostly_defined(search, world);
    Kept kept = {trial->recipe, .steps = world->steps, .is_cut_short = world->ran_out_of_steps,
                 .is_undefined = world->undefined_stores || (!agrees && !world->ran_out_of_steps),
                 .level = !agrees                                   ? LEVEL_VOID
                          : is_evidence && !world->undefined_stores ? LEVEL_CLEAN
                                                                    : LEVEL_ENDED};
    const bool is_new = merge_seen(search, trial, kept.level, &kept.score);
    kept.score *= 1 + is_evidence + (kept.level == LEVEL_CLEAN);
    const bool is_best = !search->kept.count || is_better(&kept, &search->kept.items[search->best]);
    if (is_best) {
        search->best = search->kept.count;
        note_cause(search, trial);
    }
    if (is_new || is_best)
        keep(search, trial, kept);

    search->trials++;
    search->refused_trials += trial->is_refused;
    search->idle_trials = is_new ? 0 : search->idle_trials + 1;
    search->steps += trial->steps + STEPS_OF_A_TRIAL;
    search->ended += agrees;
    search->evidence += is_evidence;
    search->has_stored |= world->defined_stores || world->undefined_stores;
    search->wasted_steps += world->ran_out_of_steps ? world->steps : 0;
    if (is_evidence && world->steps > search->evidence_steps)
        search->evidence_steps = world->steps;
}

/* A module that never stores anything is shown to do so once all of it has run. */
static bool has_evidence(const Search *search) {
    return search->evidence ||
           (!search->has_stored && count_run_blocks(search, LEVEL_ENDED) == search->blocks.count);
}

static bool is_done(const Search *search) {
    const uint64_t effort = search->pair->settings->effort;
    if (search->steps > budget(search) || search->trials >= MOST_TRIALS * effort ||
        (search->refused_trials == search->trials && search->trials >= FEWEST_TRIALS))
        return true;
    if (search->idle_trials < FEWEST_TRIALS * effort || !has_evidence(search))
        return false;
    return search->idle_trials >= PATIENCE * effort ||
           (search->steps >= LEAST_WORK * effort &&
            count_run_blocks(search, LEVEL_CLEAN) == search->blocks.count);
}

static void explain_doubt(const Search *search, Text *report) {
    Context *const context = search->context;
    if (search->refused_trials == search->trials) {
        text_print(context, report, "A cannot be run: %s\n", search->cause.items);
        return;
    }
    if (!search->ended)
        text_print(context, report, "A ran to a defined end on none of %u inputs", search->trials);
    else if (!search->has_stored)
        text_print(context, report, "A gave no output on %u inputs, and not all of it ran", search->trials);
    else
        text_print(context, report,
                   "on each of %u inputs, most of A's outputs were undefined or hung on rounding",
                   search->trials);
    if (search->cause.count)
        text_print(context, report, "; for example, %s", search->cause.items);
    text_print(context, report, "\n");
}

spry_verdict search(const Pair *pair, Finding *finding, Witness *witness) {
    Context *const context = &pair->memory->check;
    Search search = {pair, context, mix_bits(pair->settings->seed, 0), .steps = 0};
    for (uint32_t level = 0; level < LEVEL_COUNT; level++)
        for (uint32_t side = A; side < SIDES; side++)
            search.seen[level][side] = NEW_ARRAY(context, uint8_t, pair->sides[side].module->next_order);
    list_entry_point(&search);

    Trial *trial;
    do {
        trial = run_trial(pair, next_recipe(&search));
        if (is_difference(trial))
            break;
        learn(&search, trial);
    } while (trial->result != TRIAL_UNSUPPORTED && !is_done(&search));

    const uint32_t blocks_run = count_run_blocks(&search, LEVEL_ENDED);
    finding->blocks_run += blocks_run;
    finding->block_count += search.blocks.count;
    if (is_difference(trial)) {
        text_print(context, &finding->report, "different: ");
        describe_difference(trial, &finding->report);
        witness->recipe = trial->recipe;
        return SPRY_VERDICT_DIFFERENT;
    }
    if (trial->result == TRIAL_UNSUPPORTED || !has_evidence(&search)) {
        text_print(context, &finding->report, "cannot tell: ");
        if (trial->result == TRIAL_UNSUPPORTED)
            text_print(context, &finding->report, "B cannot be run: %s\n", trial->cause);
        else
            explain_doubt(&search, &finding->report);
        return SPRY_VERDICT_UNKNOWN;
    }
    text_print(context, &finding->report, "no difference on %u inputs; %u of %u blocks ran (%u%%)\n",
               search.evidence ? search.evidence : search.ended, blocks_run, search.blocks.count,
               search.blocks.count ? 100 * blocks_run / search.blocks.count : 100);
    return SPRY_VERDICT_SAME;
}
