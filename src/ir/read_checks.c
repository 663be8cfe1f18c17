/* The reader's checks that have to wait until the whole module is read, or a function's tree is built. */
#include "ir/effect.h"
#include "ir/reader.h"
#include "ir/type.h"
#include "ir/verify.h"

static void check_global_references(const Reader *reader, const Instruction *global) {
    FOR_EACH_VALUE_OPERAND (index, global)
        if (!is_global(value_at(global, index)))
            refuse(reader, global->number, "it uses an id that is local to a function");
}

void check_references(const Reader *reader) {
    const Module *const module = reader->module;
    for (uint32_t id = 1; reader->forward_count && id < reader->id_bound; id++)
        if (reader->ids[id] && reader->ids[id]->opcode == IrForward)
            refuse(reader, reader->ids[id]->number, "it uses an id that is never defined");
    for (uint32_t index = 0; index < reader->doubtful_globals.count; index++) {
        const Instruction *const global = reader->doubtful_globals.items[index];
        check_global_references(reader, global);
        if (global->opcode != OpEntryPoint)
            continue;
        if (value_at(global, 1)->opcode != OpFunction)
            refuse(reader, global->number, "it does not name a function");
        function_of(module, value_at(global, 1))->is_entry_point = true;
    }
}

void check_postponed(const Reader *reader) {
    for (uint32_t index = 0; index < reader->postponed.count; index++) {
        const Local local = reader->postponed.items[index];
        const char *const cause = check_types(reader->module, local.function, local.instruction);
        if (cause)
            refuse(reader, local.instruction->number, cause);
        if (local.instruction->opcode != OpFunction && local.instruction->opcode != OpFunctionParameter &&
            local.instruction->opcode != OpVariable && local.instruction->opcode != OpUntypedVariableKHR)
            set_first_effect(reader->module, local.instruction);
    }
}

static bool is_derived(const Instruction *value) {
    return is_access_chain(value) || (value->opcode == OpCopyObject && is_pointer(value->type));
}

/* Passes follow a pointer back to its root, often by recursion. Its `number` is how many steps that takes. */
static void limit_derivation(const Module *module, Instruction *instruction) {
    if (!is_derived(instruction))
        return;
    instruction->number = is_derived(value_at(instruction, 0)) ? value_at(instruction, 0)->number + 1 : 1;
    if (instruction->number > MOST_NESTING)
        fail(module->context, SPRY_UNSUPPORTED, "module: a pointer is derived in over %d steps",
             MOST_NESTING);
}

/* Whether an access is volatile depends on its root, and only now is the way there certain to end. */
static void check_pointers_and_effects(const Module *module, const Instruction *block) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        limit_derivation(module, instruction);
        instruction->effect = (uint8_t)effect_of(module, instruction);
        if (is_region(instruction))
            FOR_EACH_BLOCK (index, instruction)
                check_pointers_and_effects(module, block_at(instruction, index));
    }
}

/* Where the input defines an instruction whose `number` is lost; failing that, its function. */
static uint32_t position_of(const Reader *reader, const Function *function, const Instruction *instruction) {
    const Words *const words = &reader->binary->words;
    for (uint32_t position = SPIRV_HEADER_WORDS; position < words->count;
         position += words->items[position] >> 16) {
        const uint32_t flags = grammar_opcode(words->items[position] & 0xFFFF)->flags;
        if ((flags & OPCODE_HAS_TYPE) && words->items[position + 2] < reader->id_bound &&
            reader->ids[words->items[position + 2]] == instruction)
            return position;
    }
    return function->definition->number;
}

/* Many shaders are one function of one block, in which all was defined before its use. */
static bool is_in_order(const Reader *reader, BasicBlocks blocks) {
    const bool only_definitions_waited = reader->postponed.count == reader->module->functions.count;
    return reader->module->functions.count == 1 && blocks.count == 1 && only_definitions_waited;
}

void check_tree(const Reader *reader, const Function *function, BasicBlocks blocks) {
    const Module *const module = reader->module;
    const Instruction *culprit = NULL;
    const char *const cause =
        is_in_order(reader, blocks) ? NULL : check_dominance(module, function, STRAY_DEBUG_DROPPED, &culprit);
    if (cause)
        refuse(reader, position_of(reader, function, culprit), cause);
    if (module->features.has_volatile || reader->derivation_count > MOST_NESTING)
        check_pointers_and_effects(module, function->body);
}
