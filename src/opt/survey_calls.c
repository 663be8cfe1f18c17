/* The call graph, and the decision which functions to inline: all that can be, within the limits of growth.
 */
#include "ir/type.h"
#include "opt/survey.h"

enum {
    MOST_INLINED_SIZE = 1 << 18, /* instructions that the copies of one function may add up to */
    MOST_MODULE_GROWTH = 1 << 20,
    MOST_INLINED_DEPTH = 256,
    CALL_SIZE = 4 /* a call and its share of the function's frame, in instructions */
};

typedef struct {
    Optimizer *optimizer;
    Functions reached;
    Function *function;
} CallSurvey;

static FunctionFacts *reach(CallSurvey *survey, Function *function) {
    if (!function->data) {
        function->data = NEW(survey->optimizer->scratch, FunctionFacts);
        PUSH(survey->optimizer->scratch, survey->reached, function);
    }
    return function->data;
}

static void note_functions(CallSurvey *survey, const Instruction *instruction, CallSite site) {
    FunctionFacts *const facts = facts_of(survey->function);
    FOR_EACH_VALUE_OPERAND (index, instruction) {
        if (value_at(instruction, index)->opcode != OpFunction)
            continue;
        site.callee = function_of(survey->optimizer->module, value_at(instruction, index));
        FunctionFacts *const callee = reach(survey, site.callee);
        if (instruction->opcode == OpFunctionCall && index == 0) {
            callee->caller_count++;
            PUSH(survey->optimizer->scratch, facts->calls, site);
        } else {
            callee->is_named = facts->keeps_calls = true;
        }
    }
}

static void scan_block(CallSurvey *survey, const Instruction *block, CallSite site) {
    FunctionFacts *const facts = facts_of(survey->function);
    facts->depth = site.depth > facts->depth ? site.depth : facts->depth;
    FOR_EACH_INSTRUCTION (instruction, block) {
        facts->size += instruction->effect != EFFECT_DEBUG;
        if (instruction->effect == EFFECT_OPAQUE) {
            note_functions(survey, instruction, site);
        } else if (is_region(instruction)) {
            facts->ends_early |= !site.depth && !instruction->next;
            FOR_EACH_BLOCK (index, instruction) {
                const bool continues = instruction->opcode == IrLoop && index == LOOP_CONTINUING;
                scan_block(survey, block_at(instruction, index),
                           (CallSite){NULL, site.in_continuing || continues, site.depth + 1});
            }
        } else if (instruction->effect == EFFECT_CONTROL && leaves_function(instruction->opcode)) {
            const bool returns = instruction->opcode == OpReturn || instruction->opcode == OpReturnValue;
            facts->ends_early |= site.depth || !returns;
            facts->kills |= !returns && instruction->opcode != OpUnreachable;
        }
    }
}

static bool has_binding_parameter(const Function *function) {
    for (uint32_t index = 0; index < function->parameters.count; index++) {
        const Instruction *const parameter = function->parameters.items[index];
        if (parameter->flags & FLAG_VOLATILE)
            return true;
        for (const Annotation *annotation = parameter->annotations; annotation; annotation = annotation->next)
            if (annotation->opcode == OpDecorate && annotation->operands[0] == DecorationFuncParamAttr &&
                annotation->operands[1] == FunctionParameterAttributeByVal)
                return true;
    }
    return false;
}

static uint64_t growth_of(const FunctionFacts *facts) {
    return facts->size * (facts->caller_count - 1);
}

static const char *find_objection(const Optimizer *optimizer, const Function *function) {
    const FunctionFacts *const facts = facts_of(function);
    const Instruction *const result = function->definition->type;
    const uint32_t copies =
        facts->caller_count + ((function->definition->flags & FLAG_KEEP) || facts->is_named);
    if (!function->body)
        return "it is imported";
    if (literal_at(function->definition, FUNCTION_CONTROL) & FunctionControlDontInline)
        return "it is marked DontInline";
    if (has_binding_parameter(function))
        return "it has a volatile or by-value pointer parameter";
    if (facts->kills && facts->in_continuing && optimizer->module->features.structured)
        return "it may end the invocation, and is called from a continue construct";
    if (facts->ends_early && result->opcode != OpTypeVoid && !is_plain(result))
        return "it returns early with a type that allows no phi";
    if (facts->depth > MOST_INLINED_DEPTH ||
        (facts->caller_count > 1 && facts->size * facts->caller_count > MOST_INLINED_SIZE) ||
        optimizer->inlined_size + growth_of(facts) > MOST_MODULE_GROWTH)
        return "it would grow the module too much";
    /* At -Os, inlining must pay for itself. It also frees the arguments from memory, which is worth a load
     * and a store for each. */
    const uint64_t saved = (uint64_t)facts->caller_count * (CALL_SIZE + 4 * function->parameters.count);
    if (optimizer->settings->level == SPRY_LEVEL_SIZE && copies > 1 &&
        (facts->size - 1) * (copies - 1) > 2 * saved)
        return "it would grow the module, at -Os";
    return NULL;
}

/* Callers first. */
static Functions order_by_calls(const CallSurvey *survey) {
    Context *const context = survey->optimizer->scratch;
    Functions ordered = {0};
    for (uint32_t index = 0; index < survey->reached.count; index++) {
        FunctionFacts *const facts = facts_of(survey->reached.items[index]);
        facts->callers_left = facts->caller_count;
        if (!facts->caller_count)
            PUSH(context, ordered, survey->reached.items[index]);
    }
    for (uint32_t index = 0; index < ordered.count; index++) {
        const FunctionFacts *const facts = facts_of(ordered.items[index]);
        for (uint32_t call = 0; call < facts->calls.count; call++) {
            const CallSite site = facts->calls.items[call];
            facts_of(site.callee)->in_continuing |= site.in_continuing || facts->in_continuing;
            if (--facts_of(site.callee)->callers_left == 0)
                PUSH(context, ordered, site.callee);
        }
    }
    return ordered;
}

static void decide(Optimizer *optimizer, const Function *function, bool inlines) {
    FunctionFacts *const facts = facts_of(function);
    for (uint32_t call = 0; call < facts->calls.count; call++) {
        const CallSite site = facts->calls.items[call];
        const FunctionFacts *const callee = facts_of(site.callee);
        facts->keeps_calls |= !callee->is_inlined || callee->keeps_calls;
        if (callee->is_inlined) {
            facts->size += callee->size;
            facts->depth =
                site.depth + callee->depth + 1 > facts->depth ? site.depth + callee->depth + 1 : facts->depth;
        }
    }
    if (inlines && facts->caller_count) {
        facts->objection = find_objection(optimizer, function);
        facts->is_inlined = !facts->objection;
        optimizer->inlined_size += facts->is_inlined ? growth_of(facts) : 0;
    }
}

Functions survey_calls(Optimizer *optimizer, bool inlines) {
    const Module *const module = optimizer->module;
    CallSurvey survey = {.optimizer = optimizer};
    for (uint32_t index = 0; index < module->functions.count; index++)
        module->functions.items[index]->data = NULL;
    for (uint32_t index = 0; index < module->functions.count; index++)
        if (module->functions.items[index]->definition->flags & FLAG_KEEP)
            reach(&survey, module->functions.items[index]);
    if (optimizer->lacks_calls)
        return survey.reached;
    for (uint32_t index = 0; index < survey.reached.count; index++) {
        survey.function = survey.reached.items[index];
        if (survey.function->body)
            scan_block(&survey, survey.function->body, (CallSite){0});
    }
    const Functions callers_first = order_by_calls(&survey);
    for (uint32_t index = 0; index < callers_first.count; index++) {
        survey.reached.items[index] = callers_first.items[callers_first.count - 1 - index];
        decide(optimizer, survey.reached.items[index], inlines);
    }
    return survey.reached;
}
