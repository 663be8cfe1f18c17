/* The first step of alias-inserts: which elements of each tuple matter, and which instructions only move
 * them. */
#include "codegen/alias_inserts/aliasing.h"

typedef VECTOR(MirInstruction *) Instructions;

static const MirParts *all_of(const MirFunction *function, MirOperand operand) {
    return mir_parts(function->context, 0, mir_register(function, operand)->count);
}

static const MirParts *span_of(const MirFunction *function, const MirInstruction *insert) {
    return mir_parts(function->context, insert->sources[MIR_FIRST].value, insert->sources[MIR_SPAN].value);
}

/* Whether an instruction makes a tuple out of another, which is its first source. */
static bool is_link(const MirFunction *function, const MirInstruction *instruction) {
    return instruction->opcode == MIR_INSERT ||
           (instruction->opcode == MIR_COPY && !(instruction->flags & (MIR_BUNDLED | MIR_PREDICATED)) &&
            mir_is_tuple(function, instruction->results[0]) &&
            mir_is_tuple(function, instruction->sources[0]));
}

static bool grow(Context *context, const MirParts **parts, const MirParts *more) {
    const MirParts *const old = *parts;
    *parts = mir_parts_union(context, old, more);
    return *parts != old;
}

/* Records what an instruction does regardless of others. */
static void note_operands(MirAliasing *aliasing, const MirInstruction *instruction) {
    const MirFunction *const function = aliasing->function;
    const bool is_passing_on = is_link(function, instruction) && !instruction->sources[0].count;
    MIR_FOR_EACH_RESULT (result, instruction) {
        if (result->kind != MIR_VIRTUAL)
            continue;
        MirTupleFacts *const facts = &aliasing->facts[result->value];
        facts->must_stay_scalar =
            instruction->opcode == MIR_PHI || (instruction->flags & MIR_PREDICATED) || result->low_bits;
        if (!mir_is_tuple(function, *result) || (!is_passing_on && instruction->opcode != MIR_UNDEF))
            facts->defined = all_of(function, *result);
        else if (instruction->opcode == MIR_INSERT)
            facts->defined = span_of(function, instruction);
    }
    MIR_FOR_EACH_SOURCE (source, instruction) {
        if (source->kind != MIR_VIRTUAL || instruction->opcode == MIR_DEBUG_VALUE)
            continue;
        MirTupleFacts *const facts = &aliasing->facts[source->value];
        facts->use_count++;
        if (mir_is_tuple(function, *source) && !(is_passing_on && source == instruction->sources)) {
            facts->is_read_directly = true;
            grow(function->context, &facts->needed, mir_touched_parts(function, instruction, source));
        }
    }
}

/* The elements of a link's result that are needed from its source. */
static const MirParts *inherited(const MirAliasing *aliasing, const MirInstruction *link) {
    const MirParts *const needed = aliasing->facts[link->results[0].value].needed;
    return link->opcode == MIR_INSERT && mir_has_fixed_field(link)
               ? mir_parts_without(aliasing->function->context, needed, span_of(aliasing->function, link))
               : needed;
}

/* What is defined flows down the links, and what is needed flows up. */
static void find_facts(MirAliasing *aliasing) {
    const MirFunction *const function = aliasing->function;
    Context *const context = function->context;
    MirTupleFacts *const facts = aliasing->facts =
        NEW_ARRAY(context, MirTupleFacts, function->registers.count);
    Instructions links = {0};
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            instruction->number = 0;
            note_operands(aliasing, instruction);
            if (is_link(function, instruction) && !instruction->sources[0].count)
                PUSH(context, links, instruction);
        }
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_PHI (phi, block)
            MIR_FOR_EACH_SOURCE (source, phi)
                if (source->kind == MIR_VIRTUAL)
                    facts[source->value].must_stay_scalar = true;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (uint32_t index = 0; index < links.count; index++) {
            const MirInstruction *const early = links.items[index];
            const MirInstruction *const late = links.items[links.count - 1 - index];
            has_grown |= grow(context, &facts[early->results[0].value].defined,
                              facts[early->sources[0].value].defined);
            has_grown |= grow(context, &facts[late->sources[0].value].needed, inherited(aliasing, late));
        }
    }
}

static void add_transfer(MirAliasing *aliasing, MirTransfer transfer) {
    PUSH(aliasing->function->context, aliasing->transfers, transfer);
    transfer.instruction->number = aliasing->transfers.count;
}

static void add_undefined(MirAliasing *aliasing, MirInstruction *undef, const MirParts *parts) {
    add_transfer(aliasing,
                 (MirTransfer){.instruction = undef, .result = undef->results[0].value, .parts = parts});
}

/* Why a transfer can never vanish, or NULL. */
static const char *mismatch(const MirFunction *function, MirOperand result, MirOperand source) {
    if (mir_register(function, result)->is_uniform != mir_register(function, source)->is_uniform)
        return "one is uniform and the other varying";
    if (mir_register(function, result)->class != mir_register(function, source)->class || source.low_bits ||
        source.modifiers || result.modifiers)
        return "the value changes on the way";
    return NULL;
}

/* Puts an `undef` and a `copy` before a link, which between them give its result what it needs from its
 * source. */
static void spell_link(MirAliasing *aliasing, MirInstruction *link) {
    MirFunction *const function = aliasing->function;
    const MirOperand result = mir_virtual(link->results[0].value);
    const MirOperand source = link->sources[0];
    const MirParts *const needed = inherited(aliasing, link);
    const MirParts *const defined =
        source.count ? all_of(function, result) : aliasing->facts[source.value].defined;
    const MirParts *const missing = mir_parts_without(function->context, needed, defined);
    if (source.value >= aliasing->first_carrier)
        aliasing->facts[source.value].phi = result.value;
    if (missing || !defined)
        add_undefined(aliasing, mir_insert_copy(function, link, result, mir_none()), missing);
    if (defined) {
        const char *const obstacle = mismatch(function, link->results[0], source);
        add_transfer(aliasing,
                     (MirTransfer){.instruction = mir_insert_copy(function, link, link->results[0], source),
                                   .kind = source.count ? MIR_SUB_TUPLE_TRANSFER : MIR_WHOLE_TRANSFER,
                                   .result = result.value,
                                   .source = source.value,
                                   .distance = -(int64_t)source.first,
                                   .parts = mir_parts_common(function->context, needed, defined),
                                   .can_vanish = !obstacle,
                                   .obstacle = obstacle});
    }
    if (link->opcode == MIR_INSERT)
        link->results[0] = link->sources[MIR_TUPLE] = result;
    else
        mir_remove(link);
}

static void add_field(MirAliasing *aliasing, MirInstruction *instruction) {
    const MirFunction *const function = aliasing->function;
    const bool is_insert = instruction->opcode == MIR_INSERT;
    const MirOperand result = instruction->results[0];
    const MirOperand source = instruction->sources[is_insert ? MIR_INSERTED : MIR_TUPLE];
    const MirOperand value = is_insert ? source : result;
    const bool is_scalar = mir_element_count(function, value) == 1;
    if (!mir_has_fixed_field(instruction) || value.kind != MIR_VIRTUAL ||
        (instruction->flags & (MIR_BUNDLED | MIR_PREDICATED)) ||
        (is_scalar && !function->target->has_scalar_views))
        return;
    const char *const obstacle =
        !mir_is_tuple(function, value) && aliasing->facts[value.value].must_stay_scalar
            ? "the scalar belongs to a phi, or is not written plainly"
            : mismatch(function, result, source);
    const int64_t first = instruction->sources[MIR_FIRST].value;
    add_transfer(aliasing, (MirTransfer){.instruction = instruction,
                                         .kind = is_scalar ? MIR_SCALAR_TRANSFER : MIR_SUB_TUPLE_TRANSFER,
                                         .result = result.value,
                                         .source = source.value,
                                         .distance = (is_insert ? first : -first) - source.first,
                                         .can_vanish = !obstacle,
                                         .obstacle = obstacle});
}

void mir_find_transfers(MirAliasing *aliasing) {
    MirFunction *const function = aliasing->function;
    find_facts(aliasing);
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            if (is_link(function, instruction))
                spell_link(aliasing, instruction);
            if (instruction->opcode == MIR_INSERT || instruction->opcode == MIR_EXTRACT)
                add_field(aliasing, instruction);
            if (instruction->opcode == MIR_UNDEF && mir_is_tuple(function, instruction->results[0])) {
                const MirTupleFacts *const facts = &aliasing->facts[instruction->results[0].value];
                add_undefined(aliasing, instruction,
                              facts->defined || facts->is_read_directly ? facts->needed : NULL);
            }
        }
}
