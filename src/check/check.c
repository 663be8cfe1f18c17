/* Pairs the entry points of two modules, and compares each pair. */
#include "check/trial.h"
#include "ir/names.h"

enum { LONGEST_NAME = 256 };

static uint32_t model_of(const Instruction *entry_point) {
    return literal_at(entry_point, ENTRY_POINT_MODEL);
}

/* With a model of UINT32_MAX, of any. */
static uint32_t count_entry_points(const Module *module, uint32_t model) {
    uint32_t count = 0;
    for (uint32_t index = 0; index < module->preamble.count; index++) {
        const Instruction *const entry = module->preamble.items[index];
        count += entry->opcode == OpEntryPoint && (model == UINT32_MAX || model_of(entry) == model);
    }
    return count;
}

/* A name only matters where a stage has several. */
static const Instruction *find_counterpart(Side side, const Module *other) {
    const uint32_t model = model_of(side.entry_point);
    const bool is_alone =
        count_entry_points(side.module, model) == 1 && count_entry_points(other, model) == 1;
    char wanted[LONGEST_NAME], name[LONGEST_NAME];
    string_at(side.entry_point, ENTRY_POINT_NAME, wanted, sizeof wanted);
    for (uint32_t index = 0; index < other->preamble.count; index++) {
        const Instruction *const entry = other->preamble.items[index];
        if (entry->opcode != OpEntryPoint || model_of(entry) != model)
            continue;
        string_at(entry, ENTRY_POINT_NAME, name, sizeof name);
        if (is_alone || strcmp(name, wanted) == 0)
            return entry;
    }
    return NULL;
}

/* Whether this is an execution mode of a side that steers the stages around it, which no run shows. */
static bool is_fixed_function_mode(Side side, const Instruction *mode) {
    if (mode->opcode != OpExecutionMode ||
        value_at(mode, 0) != value_at(side.entry_point, ENTRY_POINT_FUNCTION))
        return false;
    const uint32_t number = literal_at(mode, 1);
    return number <= ExecutionModeXfb || number == ExecutionModePostDepthCoverage ||
           (number >= ExecutionModeInputPoints && number <= ExecutionModeOutputTriangleStrip) ||
           number == ExecutionModeOutputLinesEXT || number == ExecutionModeOutputTrianglesEXT ||
           number == ExecutionModeOutputPrimitivesEXT;
}

static bool has_mode(Side side, const Instruction *wanted) {
    for (uint32_t index = 0; index < side.module->preamble.count; index++) {
        const Instruction *const mode = side.module->preamble.items[index];
        if (is_fixed_function_mode(side, mode) && mode->count == wanted->count &&
            memcmp(mode->operands + 1, wanted->operands + 1, (mode->count - 1U) * sizeof(Operand)) == 0)
            return true;
    }
    return false;
}

static bool modes_differ(const Pair *pair, Text *report) {
    for (uint32_t side = A; side < SIDES; side++) {
        const Instructions preamble = pair->sides[side].module->preamble;
        for (uint32_t index = 0; index < preamble.count; index++) {
            const Instruction *const mode = preamble.items[index];
            if (is_fixed_function_mode(pair->sides[side], mode) && !has_mode(pair->sides[!side], mode)) {
                text_print(&pair->memory->check, report,
                           "different: execution mode %u is not the same in A and B\n", literal_at(mode, 1));
                return true;
            }
        }
    }
    return false;
}

/* Finds B's entry point, and reports what tells it from A's without a run. */
static bool interfaces_differ(Pair *pair, Text *report) {
    pair->sides[B].entry_point = find_counterpart(pair->sides[A], pair->sides[B].module);
    if (pair->sides[B].entry_point)
        return modes_differ(pair, report);
    text_print(&pair->memory->check, report, "different: B has no entry point of this stage and name\n");
    return true;
}

/* The modules may do the same, but whoever loads them must know. */
static void note_renaming(const Pair *pair, Text *report) {
    char names[SIDES][LONGEST_NAME];
    for (uint32_t side = A; side < SIDES; side++)
        string_at(pair->sides[side].entry_point, ENTRY_POINT_NAME, names[side], sizeof names[side]);
    if (strcmp(names[A], names[B]) != 0)
        text_print(&pair->memory->check, report, "note: the entry point is '%s' in A and '%s' in B\n",
                   make_printable(names[A]), make_printable(names[B]));
}

static void note_unknown_constants(const Pair *pair, Text *report) {
    for (uint32_t index = 0; index < pair->settings->pinned_count; index++) {
        const uint32_t id = pair->settings->pinned[index].id;
        bool is_known = false;
        for (uint32_t place = 0; place < pair->spec_constants.count; place++)
            is_known |= pair->spec_constants.items[place].scalar.site.number == id;
        if (!is_known)
            text_print(&pair->memory->check, report, "note: A has no spec constant %u\n", id);
    }
}

static spry_verdict compare_entry_point(Witness *witness, Finding *finding) {
    Pair *const pair = &witness->pair;
    Context *const context = &pair->memory->check;
    if (count_entry_points(pair->sides[A].module, UINT32_MAX) > 1) {
        char name[LONGEST_NAME];
        string_at(pair->sides[A].entry_point, ENTRY_POINT_NAME, name, sizeof name);
        text_print(context, &finding->report, "'%s': ", make_printable(name));
    }
    if (interfaces_differ(pair, &finding->report))
        return SPRY_VERDICT_DIFFERENT;
    const spry_verdict verdict = search(pair, finding, witness);
    note_renaming(pair, &finding->report);
    return verdict;
}

static Finding compare_entry_points(CheckMemory *memory, const CheckSettings *settings, const Module *first,
                                    const Module *second) {
    Finding finding = {.verdict = SPRY_VERDICT_SAME};
    Witness *const witness = NEW(&memory->check, Witness);
    witness->pair = (Pair){memory, settings, .sides = {{first, NULL}, {second, NULL}}};
    survey_pair(&witness->pair);
    for (uint32_t index = 0; index < first->preamble.count; index++) {
        if (first->preamble.items[index]->opcode != OpEntryPoint)
            continue;
        witness->pair.sides[A].entry_point = first->preamble.items[index];
        const uint32_t earlier = finding.report.count;
        const spry_verdict verdict = compare_entry_point(witness, &finding);
        finding.verdict = verdict == SPRY_VERDICT_SAME ? finding.verdict : verdict;
        if (verdict == SPRY_VERDICT_DIFFERENT) {
            finding.witness = witness;
            finding.report.items += earlier;
            finding.report.count -= earlier;
            finding.report.capacity -= earlier;
            break;
        }
    }
    if (!finding.report.count) {
        finding.verdict = SPRY_VERDICT_UNKNOWN;
        text_print(&memory->check, &finding.report, "cannot tell: A has no entry point\n");
    }
    note_unknown_constants(&witness->pair, &finding.report);
    return finding;
}

Finding compare_modules(CheckMemory *memory, const CheckSettings *settings, const Module *first,
                        const Module *second) {
    if (setjmp(memory->trial.on_failure) != 0)
        fail(&memory->check, memory->trial.status, "%s", memory->trial.error);
    return compare_entry_points(memory, settings, first, second);
}

static bool repeat_trial(const Witness *witness, const Module *second) {
    Pair pair = witness->pair;
    pair.sides[B].module = second;
    return interfaces_differ(&pair, &(Text){0}) ||
           (witness->recipe.step_limit && is_difference(run_trial(&pair, witness->recipe)));
}

bool shows_difference(const Witness *witness, const Module *second) {
    CheckMemory *const memory = witness->pair.memory;
    if (setjmp(memory->trial.on_failure) != 0)
        fail(&memory->check, memory->trial.status, "%s", memory->trial.error);
    return repeat_trial(witness, second);
}
