/* A fragment shader may enter and leave its critical section only once, but HLSL's front ends bracket each
 * access. The section is widened to whole statements of the entry point, from the first that holds a bracket
 * to the last.
 *
 *     if (c) { begin; a; end } begin; b; end   =>   begin; if (c) a; b; end */
#include "legalize/legalize.h"

typedef struct {
    Module *module;
    uint32_t count;
    bool removes;
} Brackets;

static void note_bracket(void *state, Function *function, Instruction *instruction) {
    Brackets *const brackets = state;
    (void)function;
    if (instruction->opcode != OpBeginInvocationInterlockEXT &&
        instruction->opcode != OpEndInvocationInterlockEXT)
        return;
    brackets->count++;
    if (brackets->removes)
        replace(instruction, NULL);
}

static bool holds_bracket(Module *module, Instruction *instruction) {
    Brackets brackets = {module, 0, false};
    note_bracket(&brackets, NULL, instruction);
    if (instruction->opcode == OpFunctionCall)
        visit_call_tree(module, function_of(module, value_at(instruction, 0)), note_bracket, &brackets);
    for (uint32_t index = 0; is_region(instruction) && index < block_count(instruction); index++)
        FOR_EACH_INSTRUCTION (inner, block_at(instruction, index))
            if (holds_bracket(module, inner))
                return true;
    return brackets.count;
}

/* Leaves the section before each return in a region. */
static void end_before_returns(Module *module, const Instruction *region) {
    FOR_EACH_BLOCK (index, region) {
        for (Instruction *previous = block_at(region, index); previous->next; previous = previous->next) {
            if (previous->next->opcode == OpReturn)
                previous = add_after(module, previous, OpEndInvocationInterlockEXT, NULL, NULL, 0);
            else if (is_region(previous->next))
                end_before_returns(module, previous->next);
        }
    }
}

typedef struct {
    Instruction *before; /* the instruction that the section follows */
    Instruction *last;
} Section;

static Section find_section(Module *module, const Function *function) {
    Section section = {0};
    for (Instruction *previous = function->body; previous->next; previous = previous->next) {
        if (!holds_bracket(module, previous->next))
            continue;
        section.before = section.before ? section.before : previous;
        section.last = previous->next;
    }
    return section;
}

void widen_interlocks(Editor *editor, Module *module) {
    if (!has_capability(module, CapabilityFragmentShaderPixelInterlockEXT) &&
        !has_capability(module, CapabilityFragmentShaderSampleInterlockEXT) &&
        !has_capability(module, CapabilityFragmentShaderShadingRateInterlockEXT))
        return;
    Section *const sections = NEW_ARRAY(editor->context, Section, module->functions.count);
    for (uint32_t index = 0; index < module->functions.count; index++)
        if (module->functions.items[index]->is_entry_point && module->functions.items[index]->body)
            sections[index] = find_section(module, module->functions.items[index]);
    visit_module(module, note_bracket, &(Brackets){module, 0, true});
    for (uint32_t index = 0; index < module->functions.count; index++) {
        const Section section = sections[index];
        if (!section.last)
            continue;
        Instruction *inside = add_after(module, section.before, OpBeginInvocationInterlockEXT, NULL, NULL, 0);
        while (inside != section.last) {
            inside = inside->next;
            if (is_region(inside))
                end_before_returns(module, inside);
        }
        if (inside->next)
            add_after(module, last_phi(inside), OpEndInvocationInterlockEXT, NULL, NULL, 0);
    }
    resolve_module(module);
}

void place_interlocks(Editor *editor) {
    Module *const module = open_module(editor);
    widen_interlocks(editor, module);
    close_module(editor, module);
}
