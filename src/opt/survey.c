/* How variables are used, and what loops do.
 *
 * Positions count instructions in tree order, callees before their callers. The `number` of a value becomes
 * its position, and that of a label the position at which control goes on there. Until its region is done, a
 * label's `number` is how many loops are around it. */
#include "opt/survey.h"

#include "ir/constant.h"
#include "ir/effect.h"
#include "ir/type.h"

enum { USUAL_VARIABLE_COUNT = 128, MOST_INDEX_DEPTH = 6, MOST_INDEX_OPERANDS = 4 };

typedef struct {
    Survey *survey;
    Module *module;
    VECTOR(Instruction *) loops; /* that are open */
    uint32_t position;
    uint32_t synchronizations, accesses;
    int32_t choices;    /* met so far */
    Instruction *block; /* the innermost open one; all that are open have FLAG_MARKED */
} Scan;

static inline void add_usage(Survey *survey, Instruction *pointer, uint32_t uses) {
    pointer->number = survey->usages.count;
    PUSH(survey->optimizer->scratch, survey->usages, (Usage){.uses = uses});
}

/* A variable whose first use sets it whole, and whose other uses are all in that use's block, carries nothing
 * into that block. Any other may be read again on the next trip of each loop around a use. */
static ALWAYS_INLINE void note_lifetime(const Scan *scan, Usage *usage, bool sets_whole) {
    if (!usage->uses && sets_whole) {
        usage->home = scan->block;
        usage->home_depth = scan->loops.count;
        usage->first_use = scan->position;
    } else if (usage->home && !(usage->home->flags & FLAG_MARKED)) {
        usage->home = NULL;
        usage->home_depth = usage->first_use = 0;
    }
    usage->last_use = scan->position;
    usage->last_loop =
        scan->loops.count > usage->home_depth ? scan->loops.items[usage->home_depth]->data : NULL;
}

static ALWAYS_INLINE void note_use(const Scan *scan, Instruction *pointer, uint32_t uses) {
    const Instruction *const root = pointer_root(pointer);
    if (!has_usage(root))
        return;
    Usage *const usage = usage_of(scan->survey, root);
    note_lifetime(scan, usage, uses == USE_STORED && root == pointer);
    if (uses & USE_STORED) {
        uses |=
            (root == pointer ? 0 : USE_STORED_IN_PART) | (usage->uses & USE_STORED ? USE_STORED_AGAIN : 0);
        usage->table = NULL;
    }
    usage->uses |= uses;
}

static void note_write(const Scan *scan, Instruction *pointer) {
    Instruction *root = pointer ? pointer_root(pointer) : NULL;
    root = root && has_usage(root) ? root : NULL;
    if (scan->loops.count &&
        scan->survey->writes.count > ((LoopFacts *)LAST(scan->loops)->data)->first_write &&
        LAST(scan->survey->writes) == root)
        return;
    PUSH(scan->survey->optimizer->scratch, scan->survey->writes, root);
}

static void note_escapes(const Scan *scan, const Instruction *instruction, uint32_t first) {
    for (uint32_t index = first; index < instruction->count; index++) {
        if (!is_value(instruction->operands[index]))
            continue;
        Instruction *const operand = value_at(instruction, index);
        if (operand->type && is_pointer(operand->type))
            note_use(scan, operand, USE_ESCAPES | USE_LOADED);
    }
}

static void note_store(const Scan *scan, const Instruction *store) {
    Instruction *const pointer = value_at(store, 0);
    Instruction *const value = value_at(store, 1);
    const bool is_first =
        pointer->opcode == OpVariable && !(usage_of(scan->survey, pointer)->uses & USE_STORED);
    note_use(scan, pointer, USE_STORED);
    note_write(scan, pointer);
    if (is_pointer(value->type))
        note_escapes(scan, store, 1);
    if (is_first && is_constant(value) && pointer->count == 1)
        usage_of(scan->survey, pointer)->table = value;
}

/* Finds the open loops on whose phis an index into a local variable depends. */
static void note_counters(const Scan *scan, const Instruction *value, uint32_t depth) {
    if (!depth || is_global(value))
        return;
    if (value->effect <= EFFECT_PURE && value->count <= MOST_INDEX_OPERANDS)
        FOR_EACH_VALUE_OPERAND (index, value)
            note_counters(scan, value_at(value, index), depth - 1);
    for (uint32_t level = scan->loops.count; value->opcode == OpPhi && level--;) {
        const Instruction *const loop = scan->loops.items[level];
        LoopFacts *const facts = loop->data;
        const Instruction *const entry = block_at(loop, LOOP_ENTRY)->next;
        if (value->number < facts->start)
            continue;
        /* The phis of the header come straight after the entry. */
        const uint32_t place = value->number - entry->number - 1 + FIRST_ARGUMENT;
        if (place >= FIRST_ARGUMENT && place < entry->count) {
            facts->indexes_local = true;
            note_counters(scan, value_at(entry, place), depth - 1);
        }
        return;
    }
}

static inline void note_chain(Scan *scan, const Instruction *chain) {
    const uint32_t storage = storage_class(chain->type);
    const bool is_local = storage == StorageClassFunction || storage == StorageClassPrivate;
    scan->accesses += storage == StorageClassStorageBuffer || storage == StorageClassUniform ||
                      storage == StorageClassPhysicalStorageBuffer || storage == StorageClassCrossWorkgroup;
    /* Indices matter only to promotion. */
    if (is_local && !has_constant_path(chain)) {
        note_use(scan, value_at(chain, 0), USE_VARYING_INDEX);
        for (uint32_t index = 1; index < chain->count && scan->loops.count; index++)
            note_counters(scan, value_at(chain, index), MOST_INDEX_DEPTH);
    }
}

static void note_inlined_call(const Scan *scan, const Instruction *call, const Function *callee) {
    for (uint32_t index = 0; index < callee->parameters.count; index++) {
        const Instruction *const parameter = callee->parameters.items[index];
        const uint32_t uses = usage_of(scan->survey, parameter)->uses;
        if (!is_pointer(parameter->type))
            continue;
        note_use(scan, value_at(call, 1 + index), uses | USE_PASSED);
        if (uses & USE_STORED)
            note_write(scan, value_at(call, 1 + index));
    }
    for (uint32_t index = 0; index < facts_of(callee)->writes.count; index++)
        note_write(scan, facts_of(callee)->writes.items[index]);
}

static void note_exit(const Scan *scan, const Instruction *exit) {
    const Instruction *const label = exit_label(exit);
    for (uint32_t depth = scan->loops.count; depth > label->number; depth--) {
        const Instruction *const loop = scan->loops.items[depth - 1];
        LoopFacts *const facts = loop->data;
        facts->breaks += label == loop;
        facts->escapes += label != loop;
        for (uint32_t index = FIRST_ARGUMENT; index < exit->count; index++)
            facts->passes_opaque |= !is_plain(value_at(exit, index)->type);
    }
    note_escapes(scan, exit, FIRST_ARGUMENT);
}

static void scan_block(Scan *scan, Instruction *block);

static NEVER_INLINE void scan_region(Scan *scan, Instruction *region) {
    LoopFacts *const facts =
        region->opcode == IrLoop ? NEW(scan->survey->optimizer->scratch, LoopFacts) : NULL;
    const uint32_t synchronizations = scan->synchronizations;
    const uint32_t accesses = scan->accesses;
    const int32_t choices = scan->choices;
    scan->choices += facts ? -1 : region->opcode != IrScope;
    region->number = scan->loops.count;
    if (facts) {
        region->data = facts;
        facts->first_write = scan->survey->writes.count;
        facts->start = scan->position;
        if (scan->loops.count)
            ((LoopFacts *)LAST(scan->loops)->data)->holds_loop = true;
        PUSH(scan->survey->optimizer->scratch, scan->loops, region);
    }
    FOR_EACH_BLOCK (index, region)
        block_at(region, index)->number = scan->loops.count;
    FOR_EACH_BLOCK (index, region) {
        /* Only a loop's body is named by exits that come after its start. */
        if (!facts || index != LOOP_BODY)
            block_at(region, index)->number = scan->position;
        scan_block(scan, block_at(region, index));
    }
    region->number = scan->position;
    if (facts) {
        block_at(region, LOOP_BODY)->number = facts->start;
        scan->loops.count--;
        facts->end_write = scan->survey->writes.count;
        facts->synchronizes = scan->synchronizations != synchronizations;
        facts->size = scan->position - facts->start;
        facts->accesses = scan->accesses - accesses;
        facts->choices = scan->choices - choices;
    }
}

static NEVER_INLINE void scan_opaque(Scan *scan, const Instruction *instruction) {
    const Function *const callee =
        instruction->opcode == OpFunctionCall ? function_of(scan->module, value_at(instruction, 0)) : NULL;
    scan->synchronizations +=
        callee ? facts_of(callee)->synchronizes : is_kind(instruction->opcode, KIND_BARRIER | KIND_ATOMIC);
    if (callee && facts_of(callee)->is_inlined) {
        note_inlined_call(scan, instruction, callee);
        scan->position += (uint32_t)facts_of(callee)->size;
        scan->accesses += facts_of(callee)->accesses;
        scan->choices += facts_of(callee)->choices;
    } else {
        const bool only_stores = is_ordered_store(instruction);
        if (only_stores)
            note_use(scan, value_at(instruction, 0), USE_ESCAPES | USE_STORED);
        note_escapes(scan, instruction, only_stores);
        note_write(scan, NULL);
    }
}

/* Whether an instruction certainly has no pointer among its operands, as most have not. */
static inline bool takes_numbers(const Instruction *instruction) {
    if (instruction->effect > EFFECT_PURE)
        return false;
    const uint32_t kind = opcode_row(instruction->opcode).kind;
    return (kind & KINDS_NUMERIC) || instruction->opcode == OpExtInst ||
           ((kind & KIND_COMPOSITE) && has_shape(instruction->type));
}

static void scan_block(Scan *scan, Instruction *block) {
    Instruction *const outer = scan->block;
    scan->block = block;
    block->flags |= FLAG_MARKED;
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (instruction->effect == EFFECT_DEBUG)
            continue;
        instruction->number = scan->position++;
        if (takes_numbers(instruction))
            continue;
        if (instruction->effect == EFFECT_OPAQUE) {
            scan_opaque(scan, instruction);
        } else if (instruction->opcode == OpLoad) {
            note_use(scan, value_at(instruction, 0), USE_LOADED);
        } else if (instruction->opcode == OpStore) {
            note_store(scan, instruction);
        } else if (is_access_chain(instruction)) {
            note_chain(scan, instruction);
        } else if (instruction->opcode == IrExit) {
            note_exit(scan, instruction);
        } else if (is_region(instruction)) {
            scan_region(scan, instruction);
        } else if (instruction->opcode != OpCopyObject && instruction->opcode != OpPhi) {
            note_escapes(scan, instruction, 0);
        }
    }
    block->flags &= ~FLAG_MARKED;
    scan->block = outer;
}

/* What a caller has to know of a function's writes, besides those through its parameters. */
static void summarize_writes(Survey *survey, FunctionFacts *facts, uint32_t first) {
    bool writes_anything = false;
    survey->stamp++;
    for (uint32_t index = first; index < survey->writes.count; index++) {
        Instruction *const root = survey->writes.items[index];
        if (root ? !is_global(root) || usage_of(survey, root)->stamp == survey->stamp : writes_anything)
            continue;
        if (root)
            usage_of(survey, root)->stamp = survey->stamp;
        writes_anything |= !root;
        PUSH(survey->optimizer->scratch, facts->writes, root);
    }
}

static void add_variable(const Scan *scan, Instruction *variable) {
    if (variable->opcode == OpVariable) {
        const bool is_linked = is_global(variable) && scan->module->features.has_linkage &&
                               find_decoration(variable, DecorationLinkageAttributes);
        add_usage(scan->survey, variable, is_linked ? USE_ESCAPES | USE_LOADED : 0);
    }
    if (variable->count > 1)
        note_escapes(scan, variable, 0);
}

static void scan_function(Scan *scan, const Function *function) {
    for (uint32_t index = 0; index < function->parameters.count; index++)
        add_usage(scan->survey, function->parameters.items[index], 0);
    for (uint32_t index = 0; index < function->variables.count; index++)
        add_variable(scan, function->variables.items[index]);
    const uint32_t first = scan->survey->writes.count;
    scan->synchronizations = scan->accesses = 0;
    scan->choices = 0;
    scan_block(scan, function->body);
    facts_of(function)->synchronizes = scan->synchronizations != 0;
    facts_of(function)->accesses = scan->accesses;
    facts_of(function)->choices = scan->choices;
    if (facts_of(function)->is_inlined)
        summarize_writes(scan->survey, facts_of(function), first);
}

/* A constant can hold a variable's address, where pointers are values. */
static void note_constant_addresses(const Scan *scan, Instructions section) {
    for (uint32_t index = 0; index < section.count; index++)
        if (section.items[index]->type && !is_debug_information(section.items[index]))
            note_escapes(scan, section.items[index], 0);
}

void survey_module(Survey *survey, Optimizer *optimizer, bool inlines) {
    *survey = (Survey){.optimizer = optimizer};
    Scan scan = {.survey = survey, .module = optimizer->module};
    const Functions functions = survey_calls(optimizer, inlines);
    RESERVE(optimizer->scratch, survey->usages, scan.module->variables.count + USUAL_VARIABLE_COUNT);
    RESERVE(optimizer->scratch, survey->writes, USUAL_VARIABLE_COUNT);
    for (uint32_t index = 0; index < scan.module->variables.count; index++)
        add_variable(&scan, scan.module->variables.items[index]);
    const Features features = scan.module->features;
    if (features.kernel || features.physical_addressing || features.variable_pointers) {
        note_constant_addresses(&scan, scan.module->globals);
        note_constant_addresses(&scan, scan.module->trailer);
    }
    for (uint32_t index = 0; index < functions.count; index++)
        if (functions.items[index]->body)
            scan_function(&scan, functions.items[index]);
    survey->size = scan.position;
}
