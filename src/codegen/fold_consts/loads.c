/* Lets an instruction read memory itself, in place of a load that nothing else reads.
 *
 *     %v = vload %p, %i, 4, 0
 *     %y = vaddps %x, %v        =>    %y = vaddps %x, *, %p, %i, 4, 0
 *
 * The two must be near one another in one block, with no effect between them and the address unchanged. The
 * reader is then no longer pure, so this waits until SSA has been left and nothing moves any more. */
#include "codegen/fold_consts/loads.h"

#include "mir/epochs.h"
#include "mir/text.h"

enum { FURTHEST_LOAD = 64 }; /* the registers of its address live so much longer */

typedef struct {
    uint32_t reads, writes;
    uint32_t written_at; /* the time of the latest write that the walk has passed */
    bool is_gone;
} Usage;

typedef struct {
    Codegen *codegen;
    MirFunction *function;
    Usage *usages;
    uint32_t now;     /* counts instructions */
    uint32_t settled; /* the time of the latest effect, or of the block's start */
} Folder;

/* Returns whether there is any load. */
static bool count_usages(const Folder *folder) {
    bool has_loads = false;
    MIR_FOR_EACH_BLOCK (block, folder->function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            has_loads |= mir_is_plain_load(folder->function->target, instruction);
            MIR_FOR_EACH_RESULT (result, instruction)
                if (result->kind == MIR_VIRTUAL)
                    folder->usages[result->value].writes++;
            MIR_FOR_EACH_SOURCE (source, instruction)
                if (source->kind == MIR_VIRTUAL && instruction->opcode != MIR_DEBUG_VALUE)
                    folder->usages[source->value].reads++;
        }
    return has_loads;
}

/* The load that would read the same here as it gave a source, and that nothing else needs; or NULL. */
static MirInstruction *load_of(const Folder *folder, MirOperand source) {
    if (source.kind != MIR_VIRTUAL)
        return NULL;
    const Usage *const usage = &folder->usages[source.value];
    if (usage->reads != 1 || usage->writes != 1 || usage->written_at <= folder->settled ||
        folder->now - usage->written_at > FURTHEST_LOAD)
        return NULL;
    MirInstruction *const load = mir_register(folder->function, source)->definition;
    if (!mir_is_plain_load(folder->function->target, load))
        return NULL;
    MIR_FOR_EACH_SOURCE (part, load)
        if (part->kind == MIR_VIRTUAL && folder->usages[part->value].written_at >= usage->written_at)
            return NULL;
    return load;
}

static void fold(const Folder *folder, MirInstruction *reader, uint32_t index, MirInstruction *load) {
    MirFunction *const function = folder->function;
    MirOperand *const source = &reader->sources[index];
    if (mir_wants_remarks(folder->codegen))
        mir_remark(folder->codegen, function, MIR_PASS_FOLD_CONSTS, reader->line,
                   "folded the load of %s into %s", mir_operand_text(function, *source),
                   mir_facts(function->target, reader->opcode)->name);
    folder->usages[source->value].is_gone = true;
    *source =
        (MirOperand){.kind = MIR_ADDRESSED,
                     .low_bits = mir_register(function, *source)->class == MIR_B32 ? 32 : source->low_bits};
    mir_add_sources(function, reader, load->sources, load->source_count);
    mir_remove(load);
    folder->codegen->counters[MIR_COUNT_FOLDED_LOADS]++;
}

static void fold_one_source(const Folder *folder, MirInstruction *reader) {
    const MirFunction *const function = folder->function;
    for (uint32_t index = reader->source_count; index--;) {
        MirInstruction *const load = load_of(folder, reader->sources[index]);
        if (load && function->target->constant_rules->takes_load(function, reader, index, load)) {
            fold(folder, reader, index, load);
            return;
        }
    }
}

static void forget_folded_values(const Folder *folder) {
    MIR_FOR_EACH_BLOCK (block, folder->function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            if (instruction->opcode == MIR_DEBUG_VALUE && instruction->sources[1].kind == MIR_VIRTUAL &&
                folder->usages[instruction->sources[1].value].is_gone)
                instruction->sources[1] = mir_none();
}

void mir_fold_loads(Codegen *codegen, MirFunction *function) {
    const MirTarget *const target = function->target;
    if (function->form != MIR_NO_SSA || !target->constant_rules || !target->constant_rules->takes_load)
        return;
    Folder folder = {codegen, function, NEW_ARRAY(function->context, Usage, function->registers.count), 0, 0};
    if (!count_usages(&folder))
        return;
    bool has_debug_values = false;
    MIR_FOR_EACH_BLOCK (block, function) {
        folder.settled = folder.now;
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            if (instruction->opcode == MIR_DEBUG_VALUE) {
                has_debug_values = true;
                continue;
            }
            folder.now++;
            fold_one_source(&folder, instruction);
            if (mir_facts(target, instruction->opcode)->properties & MIR_WRITES)
                folder.settled = folder.now;
            MIR_FOR_EACH_RESULT (result, instruction)
                *(result->kind == MIR_VIRTUAL ? &folder.usages[result->value].written_at : &folder.settled) =
                    folder.now;
        }
    }
    if (has_debug_values)
        forget_folded_values(&folder);
}
