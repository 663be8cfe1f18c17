/* fold-consts: reads constants straight from their buffer, and deletes the copies that it makes needless.
 *
 *     %k = constant c0[4]
 *     %y = fmul %k, %x    =>    %y = fmul c0[4], %x
 *
 * trace.c finds the reads that surely see a constant, and choose.c folds those that delete the most copies
 * within the limits that the target states. A `copy` of a constant becomes a `constant` itself, and gets its
 * turn in the next round. Before all that, loads.c gives ordinary loads the same chance.
 *
 * Takes any form, with virtual or physical registers, in bundles or not. Keeps the graph and the form, and
 * moves nothing; a bundle that loses a slot is the target's to tidy.
 *
 * After Vincent Lejeune's R600LowerConstCopy (LLVM r174395). */
#include "codegen/fold_consts/folding.h"
#include "codegen/fold_consts/loads.h"
#include "codegen/passes.h"
#include "mir/text.h"

enum { MOST_ROUNDS = 8 };

/* ---- Remarks ---- */

static bool is_overlaid(const Content *load) {
    for (uint32_t index = 0; index < load->outputs.count; index++)
        if (load->outputs.items[index]->is_overlaid)
            return true;
    return false;
}

/* The end of a sentence that starts with the name of the instruction which needs a load. */
static const char *why_needed(const Folding *folding, const Content *load) {
    const Read *const read = load->needed_by;
    if (read->can_fold)
        return "cannot take it";
    if (mir_element_count(folding->function, read->original) > 1)
        return "reads it as part of a tuple";
    if (read->content->holding == HOLDS_CONSTANT)
        return "needs it in a register";
    return is_overlaid(load) || read->content->is_overlaid
               ? "reads it after a write that may or may not happen"
               : "reads it where other values arrive too";
}

static void remark_on_kept(Codegen *codegen, const Folding *folding, const Content *load) {
    const MirFunction *const function = folding->function;
    const Read *const read = load->needed_by;
    mir_remark(codegen, function, MIR_PASS_FOLD_CONSTS, load->load->line,
               "kept the copy of %s to %s: %s %s%s%s", mir_operand_text(function, load->constant),
               mir_operand_text(function, load->load->results[0]),
               mir_facts(function->target, read->instruction->opcode)->name, why_needed(folding, load),
               read->misfit ? ", as " : "", read->misfit ? read->misfit : "");
}

static void remark_on_left(Codegen *codegen, const Folding *folding) {
    const MirFunction *const function = folding->function;
    for (uint32_t index = 0; index < folding->loads.count; index++)
        if (folding->loads.items[index]->needed_by)
            remark_on_kept(codegen, folding, folding->loads.items[index]);
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            if (instruction->opcode == MIR_CONSTANT &&
                !(folding->rules && mir_is_constant_load(folding, instruction)))
                mir_remark(codegen, function, MIR_PASS_FOLD_CONSTS, instruction->line,
                           "kept the copy of %s to %s: %s",
                           mir_operand_text(function, instruction->sources[0]),
                           mir_operand_text(function, instruction->results[0]),
                           folding->rules ? "it is more than a copy to one register"
                                          : "the target has no constant operands");
}

/* ---- Rewriting ---- */

static void delete_load(Codegen *codegen, const Folding *folding, const Content *content) {
    const MirFunction *const function = folding->function;
    MirInstruction *const load = content->load;
    if (load->previous && !(load->flags & MIR_BUNDLED))
        load->previous->flags &= (uint16_t)~MIR_BUNDLED;
    mir_remove(load);
    codegen->counters[MIR_COUNT_CONSTANTS_REMOVED]++;
    if (mir_wants_remarks(codegen))
        mir_remark(codegen, function, MIR_PASS_FOLD_CONSTS, load->line, "deleted the copy of %s to %s",
                   mir_operand_text(function, content->constant),
                   mir_operand_text(function, load->results[0]));
}

/* A debug value shows the constant itself, or nothing if a load that it may have shown is gone. */
static void update_debug_value(const Folding *folding, const Read *read) {
    const Content *const content = read->content;
    if (content->needed_by || !(content->load || content->inputs.count))
        return;
    const bool is_constant = content->web && mir_element_count(folding->function, read->original) == 1 &&
                             !read->original.low_bits && !read->original.modifiers;
    *read->operand = is_constant ? content->constant : mir_none();
}

/* Returns whether the instruction has become a `constant`. */
static bool record_fold(Codegen *codegen, const Folding *folding, const Read *read) {
    const MirFunction *const function = folding->function;
    MirInstruction *const instruction = read->instruction;
    codegen->counters[MIR_COUNT_FOLDED_READS]++;
    if (mir_wants_remarks(codegen))
        mir_remark(codegen, function, MIR_PASS_FOLD_CONSTS, instruction->line, "folded %s into %s",
                   mir_operand_text(function, read->content->constant),
                   mir_facts(function->target, instruction->opcode)->name);
    if (instruction->opcode != MIR_COPY || read->original.modifiers)
        return false;
    instruction->opcode = MIR_CONSTANT;
    return true;
}

/* Returns whether there are new loads. */
static bool run_round(Codegen *codegen, Folding *folding) {
    mir_trace_constants(folding);
    mir_choose_folds(folding);
    bool has_new_loads = false;
    for (uint32_t index = 0; index < folding->reads.count; index++) {
        const Read *const read = &folding->reads.items[index];
        if (read->instruction->opcode == MIR_DEBUG_VALUE)
            update_debug_value(folding, read);
        else if (mir_is_folded(read))
            has_new_loads |= record_fold(codegen, folding, read);
    }
    for (uint32_t index = 0; index < folding->loads.count; index++)
        if (!folding->loads.items[index]->needed_by)
            delete_load(codegen, folding, folding->loads.items[index]);
    return has_new_loads;
}

void mir_keep_constants(Codegen *codegen, MirFunction *function) {
    uint64_t left = 0;
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            left += instruction->opcode == MIR_CONSTANT;
    /* A target may run the pass twice, and the later count is the one that holds. */
    codegen->counters[MIR_COUNT_CONSTANTS_LEFT] = left;
}

void mir_fold_constants(Codegen *codegen, MirFunction *function) {
    const Folding fresh = {.context = function->context,
                           .function = function,
                           .rules = function->target->constant_rules,
                           .target_options = codegen->settings->target_options};
    Folding folding = fresh;
    mir_fold_loads(codegen, function);
    for (uint32_t round = 1; fresh.rules && run_round(codegen, &folding) && round < MOST_ROUNDS; round++)
        folding = fresh;
    if (mir_wants_remarks(codegen))
        remark_on_left(codegen, &folding);
    mir_keep_constants(codegen, function);
}
