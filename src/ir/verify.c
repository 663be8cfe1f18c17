/* Checks that a pass has left the IR as tree.h describes it, and then its types and dominance. */
#include "ir/verify.h"

#include "ir/tree.h"

/* A label's `number`: closed to exits, or open plus the number of exits that have named it since. */
enum { LABEL_CLOSED, LABEL_OPEN };

typedef struct {
    const Module *module;
    const char *pass;
    uint32_t function_index;
    void *stamp; /* in `data` of the instructions met so far */
} Verifier;

static const char *name_of(const Instruction *instruction) {
    static const char names[][12] = {"IrIf",    "IrSwitch", "IrLoop",     "IrScope",
                                     "IrBlock", "IrExit",   "IrReplaced", "IrForward"};
    if (is_internal_opcode(instruction->opcode) && instruction->opcode - IrIf < (int)COUNT_OF(names))
        return names[instruction->opcode - IrIf];
    const char *const name = grammar_opcode_name(instruction->opcode);
    return name ? name : "an unknown opcode";
}

/* Fails if there is a complaint. */
static void report(const Verifier *verifier, const Instruction *culprit, const char *complaint) {
    if (!complaint)
        return;
    if (verifier->function_index == verifier->module->functions.count)
        fail(verifier->module->context, SPRY_INTERNAL_ERROR, "after %s: global %s: %s", verifier->pass,
             name_of(culprit), complaint);
    fail(verifier->module->context, SPRY_INTERNAL_ERROR, "after %s: %s in function %u: %s", verifier->pass,
         name_of(culprit), verifier->function_index, complaint);
}

static void expect(const Verifier *verifier, const Instruction *culprit, bool condition,
                   const char *complaint) {
    if (!condition)
        report(verifier, culprit, complaint);
}

static const Function *current_function(const Verifier *verifier) {
    return verifier->module->functions.items[verifier->function_index];
}

static void visit(const Verifier *verifier, Instruction *instruction) {
    expect(verifier, instruction, instruction->data != verifier->stamp, "it stands in two places");
    expect(verifier, instruction, !is_global(instruction), "a global stands in a function");
    instruction->data = verifier->stamp;
    FOR_EACH_VALUE_OPERAND (index, instruction) {
        const Instruction *const operand = value_at(instruction, index);
        expect(verifier, instruction,
               operand && operand->opcode != IrReplaced && operand->opcode != IrForward,
               "an operand is missing or replaced");
    }
}

/* What the reader has checked of the input, and so check_types takes for granted. */
static bool matches_grammar(const Instruction *instruction) {
    const OpcodeInfo *const info = grammar_opcode(instruction->opcode);
    if (!info || !(info->flags & OPCODE_HAS_TYPE) != !instruction->type ||
        instruction->count < info->fewest_operands ||
        (info->most_operands != ANY_NUMBER && instruction->count > info->most_operands))
        return false;
    for (uint32_t index = 0; (info->flags & OPCODE_IS_SIMPLE) && index < instruction->count; index++)
        if (is_value(instruction->operands[index]) !=
            (info->leading_ids == ANY_NUMBER || index < info->leading_ids))
            return false;
    return true;
}

static void verify_instruction(const Verifier *verifier, const Instruction *instruction) {
    expect(verifier, instruction, matches_grammar(instruction), "it does not match the grammar");
    report(verifier, instruction, check_types(verifier->module, current_function(verifier), instruction));
}

static void verify_exit(const Verifier *verifier, const Instruction *exit) {
    expect(verifier, exit, exit->count >= FIRST_ARGUMENT && is_value(exit->operands[EXIT_LABEL]),
           "it has no label");
    Instruction *const label = exit_label(exit);
    expect(verifier, exit,
           (is_region(label) || label->opcode == IrBlock) && label->data == verifier->stamp &&
               label->number != LABEL_CLOSED,
           "its label cannot be reached from here");
    label->number++;
    uint32_t index = FIRST_ARGUMENT;
    FOR_EACH_PHI (phi, label) {
        expect(verifier, exit, index < exit->count, "it has fewer arguments than its label has phis");
        expect(verifier, exit, is_value(exit->operands[index]) && value_at(exit, index)->type == phi->type,
               "an argument's type is not its phi's");
        index++;
    }
    expect(verifier, exit, index == exit->count, "it has more arguments than its label has phis");
}

static bool is_joined(const Instruction *block) {
    return block->flags & FLAG_JOINED;
}

static bool has_condition(const Instruction *region, uint32_t type_opcode) {
    if (!is_value(region->operands[REGION_CONDITION]))
        return false;
    const Instruction *const type = value_at(region, REGION_CONDITION)->type;
    return type && type->opcode == type_opcode;
}

static bool is_entry_to(const Instruction *entry, const Instruction *block) {
    return !is_joined(entry) && is_exit_to(entry->next, block);
}

static void verify_cases(const Verifier *verifier, const Instruction *region) {
    uint32_t default_count = 0;
    FOR_EACH_BLOCK (index, region) {
        const Instruction *const block = block_at(region, index);
        const bool is_default = block->flags & FLAG_DEFAULT;
        default_count += is_default;
        expect(verifier, region, block->count % 2 == 0, "a case's value is not two words");
        if (is_joined(block))
            expect(verifier, region,
                   index > 0 && is_entry_to(block_at(region, index - 1), block) && !block->count &&
                       !is_default,
                   "a case that is fallen into is not chosen through an entry just before it");
    }
    expect(verifier, region, default_count == 1, "it does not have one default");
}

static void verify_outline(const Verifier *verifier, const Instruction *region) {
    const uint32_t count = block_count(region);
    switch (region->opcode) {
    case IrIf:
        expect(verifier, region, has_condition(region, OpTypeBool), "its condition is not a bool");
        expect(verifier, region,
               count == 2 && !is_joined(block_at(region, IF_THEN)) && !is_joined(block_at(region, IF_ELSE)),
               "it does not have two plain arms");
        break;
    case IrSwitch:
        expect(verifier, region, has_condition(region, OpTypeInt), "its selector is not an integer");
        verify_cases(verifier, region);
        break;
    case IrLoop:
        expect(verifier, region,
               count == 3 && is_joined(block_at(region, LOOP_BODY)) &&
                   is_joined(block_at(region, LOOP_CONTINUING)),
               "it lacks a joined body or continuing block");
        expect(verifier, region, is_entry_to(block_at(region, LOOP_ENTRY), block_at(region, LOOP_BODY)),
               "its entry is not just an exit to its body");
        break;
    default:
        expect(verifier, region, count == 1 && !is_joined(block_at(region, 0)),
               "it does not have one plain block");
    }
}

static void verify_block(const Verifier *verifier, Instruction *block, uint32_t depth);

static void verify_continuing(const Verifier *verifier, const Instruction *loop, uint32_t depth) {
    Instruction *const body = block_at(loop, LOOP_BODY);
    body->number = LABEL_OPEN;
    verify_block(verifier, block_at(loop, LOOP_CONTINUING), depth);
    expect(verifier, loop, body->number - LABEL_OPEN == (back_edge(loop) ? 1U : 0U),
           "an exit to its body is not the one back edge at the end of its continuing block");
    body->number = LABEL_CLOSED;
}

/* Returns whether an exit names the region. */
static bool verify_region(const Verifier *verifier, Instruction *region, uint32_t depth) {
    expect(verifier, region, depth <= MOST_NESTING, "regions nest too deeply");
    expect(verifier, region, region->count > FIRST_BLOCK, "it has no blocks");
    FOR_EACH_BLOCK (index, region) {
        Instruction *const block = block_at(region, index);
        expect(verifier, region, is_value(value_operand(block)) && block->opcode == IrBlock,
               "an operand is not a block");
        visit(verifier, block);
        block->number = is_joined(block) ? LABEL_OPEN : LABEL_CLOSED;
    }
    verify_outline(verifier, region);
    region->number = LABEL_OPEN;
    FOR_EACH_BLOCK (index, region) {
        if (region->opcode == IrLoop && index == LOOP_CONTINUING)
            verify_continuing(verifier, region, depth);
        else
            verify_block(verifier, block_at(region, index), depth);
    }
    const bool is_named = region->number != LABEL_OPEN;
    expect(verifier, region, is_named || !region->next, "no exit names it, yet its block goes on");
    region->number = LABEL_CLOSED;
    return is_named;
}

static void verify_block(const Verifier *verifier, Instruction *block, uint32_t depth) {
    block->number = LABEL_CLOSED;
    bool takes_phi = is_joined(block);
    const Instruction *last = block;
    FOR_EACH_INSTRUCTION (instruction, block) {
        visit(verifier, instruction);
        last = instruction;
        if (instruction->opcode == OpPhi) {
            expect(verifier, instruction, takes_phi, "it does not follow a label");
            expect(verifier, instruction, instruction->type && !instruction->count,
                   "it has operands, or no type");
            continue;
        }
        takes_phi = is_region(instruction);
        if (is_region(instruction)) {
            if (!verify_region(verifier, instruction, depth + 1))
                return;
            continue;
        }
        if (instruction->opcode == IrExit)
            verify_exit(verifier, instruction);
        else
            verify_instruction(verifier, instruction);
        const bool ends_block = instruction->opcode == IrExit || leaves_function(instruction->opcode);
        expect(verifier, instruction, (instruction->effect == EFFECT_CONTROL) == ends_block,
               "its effect is wrong");
        if (ends_block) {
            expect(verifier, instruction, !instruction->next, "its block goes on after it");
            return;
        }
    }
    report(verifier, last, "control falls out of its block");
}

static void verify_declarations(const Verifier *verifier, const Instructions *declarations,
                                bool are_parameters) {
    for (uint32_t index = 0; index < declarations->count; index++) {
        Instruction *const declaration = declarations->items[index];
        const uint32_t opcode = declaration->opcode;
        expect(verifier, declaration,
               are_parameters ? opcode == OpFunctionParameter
                              : opcode == OpVariable || opcode == OpUntypedVariableKHR,
               "it stands among the parameters or variables, but is not one");
        visit(verifier, declaration);
        verify_instruction(verifier, declaration);
    }
}

static void verify_function(const Verifier *verifier) {
    const Function *const function = current_function(verifier);
    const Instruction *const definition = function->definition;
    expect(verifier, definition, literal_at(definition, FUNCTION_INDEX) == verifier->function_index,
           "its index is not its place among the functions");
    report(verifier, definition, check_types(verifier->module, function, definition));
    verify_declarations(verifier, &function->parameters, true);
    verify_declarations(verifier, &function->variables, false);
    if (function->body) {
        visit(verifier, function->body);
        verify_block(verifier, function->body, 0);
    }
}

void verify_module(const Module *module, const char *pass) {
    const uint32_t count = module->functions.count;
    Verifier verifier = {module, pass, count, new_stamp(module)};
    for (uint32_t index = 0; index < module->globals.count; index++) {
        const Instruction *const global = module->globals.items[index];
        if (is_constant(global))
            report(&verifier, global, check_global(module, global));
    }
    for (verifier.function_index = 0; verifier.function_index < count; verifier.function_index++)
        verify_function(&verifier);
    /* Last, since it overwrites the stamps that show an instruction shared by two functions. */
    for (verifier.function_index = 0; verifier.function_index < count; verifier.function_index++) {
        const Instruction *culprit = NULL;
        const char *const complaint =
            check_dominance(module, current_function(&verifier), STRAY_DEBUG_BLAMED, &culprit);
        report(&verifier, culprit, complaint);
    }
}
