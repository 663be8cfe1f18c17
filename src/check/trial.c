/* Runs both modules on one set of inputs, and judges what they give.
 *
 * Mostly every bit agrees, and that is all. An output that does not is a suspect, and A is run again to see
 * whether it could have given the same: with its data races made undefined, and then with its floats off by
 * as much as the rules allow. Only a suspect that none of these runs explains is a difference. */
#include "check/trial.h"

#include <math.h>

enum {
    NOISY_RUNS = 24,
    RUNS_OF_ONE_SIZE = 4, /* after which the noise doubles */
    LARGEST_NOISE = 16,
    SPREADS_ALLOWED = 4,        /* B may be so many times further from A than any noisy run was */
    TRIALS_FOR_RACE_SEARCH = 8, /* one in so many looks for races in a B that has all of A's barriers */
    SLOWDOWN_ALLOWED = 16,
    LEAST_SLACK = 1 << 21, /* in steps */
    MOST_SLACK = 1 << 25
};

/* An output with a wider spread than this, next to its size, is not evidence of anything. */
static const double WIDEST_SPREAD = 0.05;

typedef struct {
    Scalar output;
    Content contents[SIDES];
    double spread;
} Suspect;

typedef VECTOR(Suspect) Suspects;

static uint64_t choose(void *chooser, const Scalar *scalar) {
    const Trial *const trial = chooser;
    const CheckSettings *const settings = trial->pair->settings;
    for (uint32_t index = 0; scalar->site.space == SPACE_SPECIALIZATION && index < settings->pinned_count;
         index++)
        if (settings->pinned[index].id == scalar->site.number)
            return settings->pinned[index].bits;
    return choose_input(trial->pair, &trial->recipe, scalar);
}

/* A constant that keeps its default is not set, so that a changed default shows. */
static void specialize(Trial *trial, Interpreted *code) {
    const Pair *const pair = trial->pair;
    Context *const context = trial->inputs.context;
    for (uint32_t index = 0; index < pair->settings->pinned_count; index++)
        PUSH(context, code->specializations, pair->settings->pinned[index]);
    for (uint32_t index = 0; index < pair->spec_constants.count; index++) {
        const SpecConstant *const constant = &pair->spec_constants.items[index];
        const uint64_t bits = read_input(&trial->inputs, &constant->scalar);
        if (constant->is_torn || bits != constant->usual)
            PUSH(context, code->specializations, (SpecValue){constant->scalar.site.number, bits});
    }
}

static spry_status try_to_interpret(Context *context, const Interpreted *code, uint64_t step_limit) {
    context_reset(context);
    if (setjmp(context->on_failure) == 0)
        interpret(context, code, &(Launch){.dispatch.step_limit = step_limit}, &(Text){0});
    return context->status;
}

/* After a failure, its message is the trial's cause. */
static spry_status run(Trial *trial, uint32_t side, World *world, uint64_t step_limit) {
    const Pair *const pair = trial->pair;
    Inputs *const inputs = &trial->inputs;
    Interpreted code = {pair->sides[side].module, pair->sides[side].entry_point, .world = world};
    specialize(trial, &code);
    code.subgroup_size = (uint32_t)read_launch_input(inputs, LAUNCH_SUBGROUP_SIZE, 0);
    /* Nothing of a noisy run is needed after the next has begun. */
    world->context = world->noise_seed ? &pair->memory->run : inputs->context;
    world->inputs = inputs;
    world->demands = &trial->demands[side];
    world->float_rules = pair->settings->float_rules;
    world->undefines_overflow = side == A;
    world->forgives_loads = side == A || trial->worlds[A].strayed;
    world->seen = NEW_ARRAY(inputs->context, uint8_t, code.module->next_order);

    const spry_status status = try_to_interpret(&pair->memory->run, &code, step_limit);
    trial->steps += world->steps;
    if (status == SPRY_OUT_OF_MEMORY)
        fail(inputs->context, status, "%s", pair->memory->run.error);
    if (status != SPRY_OK) {
        Text cause = {0};
        text_print(inputs->context, &cause, "%s", pair->memory->run.error);
        trial->cause = cause.items;
    }
    return status;
}

/* Runs a side twice more, to end with a world in which all that depends on a race is undefined. */
static spry_status run_without_races(Trial *trial, uint32_t side, uint64_t step_limit) {
    SiteTable *const races = NEW(trial->inputs.context, SiteTable);
    World *const world = NEW(trial->inputs.context, World);
    *world = (World){.race_mode = RACES_FIND, .races = races};
    run(trial, side, world, step_limit);
    if (!races->count)
        return SPRY_OK;
    *world = (World){.race_mode = RACES_UNDEFINE, .races = races};
    const spry_status status = run(trial, side, world, step_limit);
    if (status == SPRY_OK)
        trial->worlds[side] = *world;
    return status;
}

static uint64_t mask_of(const Scalar *scalar) {
    return scalar->kind == HOLDS_BOOL ? 1 : UINT64_MAX >> (64 - 8 * scalar->size);
}

/* How far an output of another run is from A's. */
static double distance(const Trial *trial, const Scalar *output, Content own, Content other) {
    const uint64_t defined = ~own.undefined & mask_of(output);
    if (other.undefined & defined)
        return INFINITY;
    if (!((own.bits ^ other.bits) & defined))
        return 0;
    const double left = number_of(output, own.bits & defined),
                 right = number_of(output, other.bits & defined);
    if (output->kind != HOLDS_FLOAT)
        return fmax(fabs(left - right), 1);
    if (isnan(left) || isnan(right))
        return isnan(left) && isnan(right) ? 0 : INFINITY;
    return left != right ? fabs(left - right) : trial->worlds[A].keeps_special_floats ? INFINITY : 0;
}

static Suspects find_suspects(Trial *trial) {
    Suspects suspects = {0};
    trial->agreeing = 0;
    for (uint32_t side = A; side < SIDES; side++) {
        const Scalars outputs = trial->worlds[side].outputs;
        for (const Scalar *output = outputs.items; output && output < outputs.items + outputs.count;
             output++) {
            const Suspect suspect = {
                *output, {read_site(&trial->worlds[A], output), read_site(&trial->worlds[B], output)}, 0};
            if (!(~suspect.contents[A].undefined & mask_of(output)))
                continue;
            /* What A wrote is compared as the type that A gave it. */
            if (side == B && is_written(&trial->worlds[A], output))
                continue;
            if (distance(trial, output, suspect.contents[A], suspect.contents[B]) == 0)
                trial->agreeing += side == A;
            else
                PUSH(trial->inputs.context, suspects, suspect);
        }
    }
    return suspects;
}

/* Drops the suspects that a noisy run of A explains. */
static void explain(Trial *trial, Suspects *suspects, World *noisy) {
    uint32_t kept = 0;
    for (uint32_t index = 0; index < suspects->count; index++) {
        Suspect suspect = suspects->items[index];
        const Scalar *const output = &suspect.output;
        const Content own = suspect.contents[A];
        suspect.spread = fmax(suspect.spread, distance(trial, output, own, read_site(noisy, output)));
        if (distance(trial, output, own, suspect.contents[B]) > SPREADS_ALLOWED * suspect.spread)
            suspects->items[kept++] = suspect;
        else if (suspect.spread <= WIDEST_SPREAD * fmax(fabs(number_of(output, own.bits)), 1))
            trial->agreeing++;
        else
            trial->unsettled++;
    }
    suspects->count = kept;
}

/* False if A's own end is not safe from noise. Without suspects, every run is made. */
static bool run_with_noise(Trial *trial, Suspects *suspects, uint32_t first, uint32_t end,
                           uint64_t step_limit) {
    for (uint32_t number = first; number < end && (!suspects || suspects->count); number++) {
        const uint32_t size = 1U << number / RUNS_OF_ONE_SIZE;
        World *const noisy = NEW(trial->inputs.context, World);
        *noisy = (World){.noise_seed = mix_bits(trial->recipe.data_seed, number) << 3 | (number % 4) << 1 | 1,
                         .noise_size = size < LARGEST_NOISE ? size : LARGEST_NOISE,
                         .reverses_arms = number % 2};
        if (run(trial, A, noisy, step_limit) != SPRY_OK || noisy->strayed > trial->worlds[A].strayed)
            return false;
        if (suspects)
            explain(trial, suspects, noisy);
    }
    return true;
}

/* In lock step, a barrier that B lacks, or has in the wrong place, shows only as a race. */
static bool may_lack_barrier(const Trial *trial) {
    const uint32_t needed = trial->worlds[A].barriers;
    return trial->worlds[B].barriers < needed ||
           (needed && trial->recipe.data_seed % TRIALS_FOR_RACE_SEARCH == 0);
}

/* To have no such output is not to leave it undefined: a sample mask or a clip distance that B adds acts. */
static TrialResult judge_interface(Trial *trial) {
    World *const own = &trial->worlds[A];
    const Scalars outputs = trial->worlds[B].outputs;
    for (uint32_t index = 0; own->has_sent_outputs && index < outputs.count; index++) {
        const Scalar *const output = &outputs.items[index];
        if ((output->site.space == SPACE_OUTPUT || output->site.space == SPACE_BUILT_IN_OUTPUT) &&
            !is_written(own, output) &&
            !find_record(NULL, &own->interface, interface_site(output->site), 0)) {
            trial->output = *output;
            return TRIAL_ADDS_OUTPUT;
        }
    }
    return TRIAL_AGREES;
}

/* The application may bind no more than A uses on these inputs, so that is all that B is given. */
static TrialResult compare_demands(Trial *trial) {
    Demands *const own = &trial->demands[A];
    const Demands *const other = &trial->demands[B];
    if (other->unmarked_choice.count && !own->unmarked_choice.count) {
        trial->cause = other->unmarked_choice.items;
        return TRIAL_FAULTS;
    }
    for (uint32_t index = 0; index < other->reaches.capacity; index++) {
        const Reach *const reach = (const Reach *)other->reaches.entries[index];
        const Reach *const bound = reach ? find_record(NULL, &own->reaches, reach->site, 0) : NULL;
        if (reach && (!bound || reach_end(bound) < reach_end(reach))) {
            trial->output = reach->farthest;
            trial->cause = bound ? "the buffer may end before it" : "nothing need be bound there";
            return TRIAL_OVERREACHES;
        }
    }
    return TRIAL_AGREES;
}

/* A's demands are those of every way in which it may run, and have no bound once it has strayed. */
static TrialResult judge_demands(Trial *trial) {
    const uint64_t limit = trial->recipe.step_limit;
    if (trial->worlds[A].strayed || compare_demands(trial) == TRIAL_AGREES)
        return TRIAL_AGREES;
    if (!run_with_noise(trial, NULL, 0, NOISY_RUNS, limit) || run_without_races(trial, A, limit) != SPRY_OK)
        return TRIAL_VOID;
    return trial->worlds[A].strayed ? TRIAL_AGREES : compare_demands(trial);
}

/* An effect that one side lacks, such as a discard, is the cause of what else differs. */
static const Suspect *most_telling(Suspects suspects) {
    for (uint32_t index = 0; index < suspects.count; index++) {
        const Site site = suspects.items[index].output.site;
        if (site.space == SPACE_EFFECT && (uint32_t)site.offset == 0)
            return &suspects.items[index];
    }
    return suspects.items;
}

static TrialResult judge(Trial *trial) {
    World *const worlds = trial->worlds;
    spry_status status = run(trial, A, &worlds[A], trial->recipe.step_limit);
    trial->is_refused = status != SPRY_OK && status != SPRY_FAULT;
    if (status != SPRY_OK)
        return TRIAL_VOID;
    const uint64_t slack = SLOWDOWN_ALLOWED * worlds[A].steps + LEAST_SLACK;
    const uint64_t limit = 2 * worlds[A].steps + (slack < MOST_SLACK ? slack : MOST_SLACK);
    status = run(trial, B, &worlds[B], limit);
    if (status == SPRY_OK && may_lack_barrier(trial))
        status = run_without_races(trial, B, limit);
    if (status != SPRY_OK && status != SPRY_FAULT)
        return TRIAL_UNSUPPORTED;
    if (status == SPRY_FAULT) {
        const char *const fault = trial->cause;
        if (run_without_races(trial, A, limit) != SPRY_OK ||
            !run_with_noise(trial, NULL, 0, NOISY_RUNS, limit))
            return TRIAL_VOID;
        trial->cause = fault;
        return TRIAL_FAULTS;
    }

    /* Rounding is the likeliest cause, and the cheapest to find. */
    Suspects suspects = find_suspects(trial);
    if (!run_with_noise(trial, &suspects, 0, RUNS_OF_ONE_SIZE, limit))
        return TRIAL_VOID;
    if (!suspects.count)
        return TRIAL_AGREES;
    if (run_without_races(trial, A, limit) != SPRY_OK)
        return TRIAL_VOID;
    trial->unsettled = 0;
    suspects = find_suspects(trial);
    if (!run_with_noise(trial, &suspects, 0, NOISY_RUNS, limit))
        return TRIAL_VOID;
    if (!suspects.count)
        return TRIAL_AGREES;
    const Suspect *const shown = most_telling(suspects);
    trial->output = shown->output;
    memcpy(trial->contents, shown->contents, sizeof trial->contents);
    trial->tolerance = SPREADS_ALLOWED * shown->spread;
    return TRIAL_DIFFERS;
}

Trial *run_trial(const Pair *pair, Recipe recipe) {
    Context *const context = &pair->memory->trial;
    context_reset(context);
    Trial *const trial = NEW(context, Trial);
    trial->pair = pair;
    trial->recipe = recipe;
    trial->inputs = (Inputs){.context = context, .choose = choose, .chooser = trial};
    trial->result = judge(trial);
    if (trial->result == TRIAL_AGREES)
        trial->result = judge_interface(trial);
    if (trial->result == TRIAL_AGREES)
        trial->result = judge_demands(trial);
    return trial;
}
