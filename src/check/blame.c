/* Runs the pipeline again, a step further each time, on the inputs that showed a difference. The passes of
 * the rebuilding walk are one step; of those, each is left out in turn, to end with the few that it takes. */
#include "check/blame.h"

#include "ir/read.h"
#include "ir/write.h"

typedef struct {
    Words words;       /* empty if it cannot be written */
    uint32_t steps;    /* that ran */
    PassSet last_step; /* its passes */
} Replay;

static Module *read_words(Context *context, Words words) {
    return words.count ? read_module(context, &(Binary){.words = words}, &(Text){0}) : NULL;
}

static Replay replay(Context *context, Words input, const Settings *settings) {
    Optimizer run = {.settings = settings, .context = context, .module = read_words(context, input)};
    Replay result = {.steps = 0};
    if (!run.module)
        return result;
    run_pipeline(&run);
    result.steps = run.steps.count;
    result.last_step = run.steps.count ? LAST(run.steps) : 0;
    if (!write_module(run.module, &result.words))
        result.words.count = 0;
    return result;
}

static bool differs(Context *context, const Witness *witness, Words words) {
    const Module *const module = read_words(context, words);
    return module && shows_difference(witness, module);
}

/* `passes` itself, if the difference needs the earlier steps to have run in the same pipeline. */
static PassSet fewest_passes(Context *context, const Witness *witness, Words before, Settings settings,
                             PassSet passes) {
    settings.step_limit = 1;
    for (uint32_t pass = PASS_COUNT; pass--;) {
        const PassSet fewer = passes & ~PASS_BIT(pass);
        settings.disabled = ~fewer;
        if (fewer && fewer != passes && differs(context, witness, replay(context, before, &settings).words))
            passes = fewer;
    }
    return passes;
}

static void name_passes(Context *context, PassSet passes, uint32_t step, Text *report) {
    text_print(context, report, "first wrong after step %u: ", step);
    for (uint32_t pass = 0; pass < PASS_COUNT; pass++)
        if (passes & PASS_BIT(pass))
            text_print(context, report, "%s%s", pass_name(pass), passes >> pass > 1 ? " with " : "\n");
}

void blame_pass(Context *context, const Witness *witness, Words input, Settings settings, Text *report) {
    settings.print_before = settings.print_after = 0;
    settings.reports = 0;
    Settings idle = settings;
    idle.disabled = ~(PassSet)0;
    Words before = replay(context, input, &idle).words;
    if (differs(context, witness, before)) {
        text_print(context, report, "first wrong before any pass: in reading and writing\n");
        return;
    }
    for (settings.step_limit = 1;; settings.step_limit++) {
        const Replay after = replay(context, input, &settings);
        if (after.steps < settings.step_limit)
            break;
        if (differs(context, witness, after.words)) {
            name_passes(context, fewest_passes(context, witness, before, settings, after.last_step),
                        after.steps, report);
            return;
        }
        before = after.words;
    }
    text_print(context, report, "no pass of the pipeline causes it, so another flag does\n");
}
