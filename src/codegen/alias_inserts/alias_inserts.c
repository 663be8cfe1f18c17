/* alias-inserts: takes tuples out of SSA, so that chains of inserts work on one storage.
 *
 *     x = fadd a, b             t[1] = fadd a, b
 *     u = insert t, 1, x   =>   y = fmul t[0], c
 *     y = fmul u[0], c
 *
 * It spells out every copy that SSA implies, finds which elements each really needs to carry (transfers.c),
 * and lays registers over one another wherever no write would hit an element that is still needed (place.c).
 * What could not vanish stays, as a `copy` of just those elements.
 *
 * Requires SSA with every block reachable. Keeps the scalars in SSA, the loops, and a topological layout; it
 * adds a block only on a critical edge that needs a copy. It extends the insert aliasing of the Intel
 * Graphics Compiler's DeSSA, by applying Chaitin's test for coalescing (1982) to ranges of elements. */
#include "codegen/alias_inserts/aliasing.h"
#include "codegen/passes.h"
#include "mir/text.h"

/* The operand for `count` elements of a register, in its storage. */
static MirOperand view_of(const MirAliasing *aliasing, MirOperand operand, uint32_t first, uint32_t count) {
    const MirPlace place = aliasing->places[operand.value];
    operand.value = place.storage;
    operand.first = place.offset + first;
    operand.count = count < mir_register(aliasing->function, operand)->count ? count : 0;
    return operand;
}

static void rename_operands(const MirAliasing *aliasing, MirInstruction *instruction) {
    const MirFunction *const function = aliasing->function;
    for (uint32_t index = 0; index < instruction->result_count + instruction->source_count; index++) {
        MirOperand *const operand = &instruction->results[index];
        if (operand->kind != MIR_VIRTUAL)
            continue;
        *operand = view_of(aliasing, *operand, operand->first, mir_element_count(function, *operand));
        if (index < instruction->result_count)
            mir_register(function, *operand)->definition = instruction;
    }
    if (instruction->opcode != MIR_INSERT && instruction->opcode != MIR_EXTRACT)
        return;
    MirOperand *const tuple = &instruction->sources[MIR_TUPLE];
    instruction->sources[MIR_FIRST].value += tuple->first;
    tuple->first = tuple->count = 0;
    if (instruction->opcode == MIR_INSERT)
        instruction->results[0] = *tuple;
    mir_copy_field(function, instruction);
    mir_count_tuple_copy(aliasing->codegen, function, instruction);
}

/* Replaces a `copy` or an `undef` by one for each of its ranges. */
static void spell_ranges(const MirAliasing *aliasing, const MirTransfer *transfer) {
    MirInstruction *const instruction = transfer->instruction;
    for (uint32_t index = 0; transfer->parts && index < transfer->parts->count; index++) {
        const MirRange range = transfer->parts->ranges[index];
        const uint32_t count = range.end - range.first;
        const MirOperand result = view_of(aliasing, instruction->results[0], range.first, count);
        const MirOperand source = instruction->opcode == MIR_COPY
                                      ? view_of(aliasing, instruction->sources[0],
                                                (uint32_t)(range.first - transfer->distance), count)
                                      : mir_none();
        mir_count_tuple_copy(aliasing->codegen, aliasing->function,
                             mir_insert_copy(aliasing->function, instruction, result, source));
    }
}

/* Whether an `undef` says something new. One before a copy that vanishes does not: the source has had its
 * own. */
static bool is_news(const MirAliasing *aliasing, const MirTransfer *undef) {
    const MirInstruction *const next = undef->instruction->next;
    const MirTransfer *const copy = next->opcode == MIR_COPY ? mir_transfer_of(aliasing, next) : NULL;
    return !undef->obstacle && !(copy && copy->result == undef->result && !copy->obstacle);
}

static void report(const MirAliasing *aliasing, const MirTransfer *transfer) {
    Codegen *const codegen = aliasing->codegen;
    const MirFunction *const function = aliasing->function;
    const MirInstruction *const instruction = transfer->instruction;
    const uint32_t opcode = instruction->opcode;
    const bool is_from_carrier = transfer->source >= aliasing->first_carrier;
    if (is_from_carrier && !transfer->obstacle)
        return;
    if (!transfer->obstacle)
        codegen->counters[opcode == MIR_COPY      ? MIR_COUNT_SHARED_TUPLES
                          : opcode == MIR_EXTRACT ? MIR_COUNT_VIEWS
                                                  : MIR_COUNT_COMPUTED_IN_PLACE]++;
    if (!mir_wants_remarks(codegen) || (opcode == MIR_COPY && !transfer->parts && transfer->obstacle))
        return;
    const char *const result =
        mir_operand_text(function, mir_virtual(transfer->result < aliasing->first_carrier
                                                   ? transfer->result
                                                   : aliasing->facts[transfer->result].phi));
    const char *const source =
        is_from_carrier ? "its sources" : mir_operand_text(function, mir_virtual(transfer->source));
    const MirPass pass = MIR_PASS_ALIAS_INSERTS;
    if (transfer->obstacle)
        mir_remark(codegen, function, pass, instruction->line, "kept a copy to %s from %s: %s", result,
                   source, transfer->obstacle);
    else if (opcode == MIR_INSERT)
        mir_remark(codegen, function, pass, instruction->line, "%s is computed straight into its field of %s",
                   source, result);
    else
        mir_remark(codegen, function, pass, instruction->line, "%s %s %s", result,
                   opcode == MIR_COPY ? "shares the storage of" : "is a view of", source);
}

static void rewrite(const MirAliasing *aliasing, MirInstruction *instruction) {
    const MirTransfer *const transfer = mir_transfer_of(aliasing, instruction);
    const bool is_undef = instruction->opcode == MIR_UNDEF;
    if (transfer && !is_undef)
        report(aliasing, transfer);
    if (!transfer || (transfer->obstacle && !is_undef && instruction->opcode != MIR_COPY)) {
        rename_operands(aliasing, instruction);
        return;
    }
    if (is_undef ? is_news(aliasing, transfer) : transfer->obstacle != NULL)
        spell_ranges(aliasing, transfer);
    mir_remove(instruction);
}

void mir_alias_inserts(Codegen *codegen, MirFunction *function) {
    if (function->form != MIR_SSA)
        return;
    if (mir_has_tuples(function)) {
        const uint32_t first_split = mir_split_critical_edges(function, MIR_SPLIT_BEFORE_TUPLE_PHIS);
        MirAliasing aliasing = {
            .codegen = codegen, .function = function, .first_carrier = function->registers.count};
        mir_copy_tuple_phis(function);
        mir_find_transfers(&aliasing);
        mir_place_tuples(&aliasing);
        MIR_FOR_EACH_BLOCK (block, function)
            MIR_FOR_EACH_INSTRUCTION (instruction, block)
                rewrite(&aliasing, instruction);
        mir_remove_empty_splits(function, first_split);
    }
    function->form = MIR_SCALAR_SSA;
}
