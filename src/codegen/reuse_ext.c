/* reuse-ext: after an extension, reads the narrow value as the low part of the wide one, so that only one
 * lives on.
 *
 *     w = sext n            w = sext n
 *     y = add n, 1    =>    y = add w.low16, 1
 *
 * First it drops the extensions that are not needed: one that repeats another, one of a value that is already
 * extended, and one that the narrow value's own definition can do, such as a load.
 *
 * Requires SSA, at least for scalars. Keeps the graph, and reads no value outside its loop that was not read
 * there before. It extends LLVM's OptimizeExts. */
#include "codegen/passes.h"
#include "codegen/replace.h"
#include "mir/pressure.h"
#include "mir/text.h"

/* An extension, in a stack of those of one register that may dominate the point at hand. */
typedef struct Extension {
    MirInstruction *instruction;
    struct Extension *earlier;
} Extension;

/* By register. */
typedef struct {
    Extension *extensions;
    uint8_t low_reads; /* the sum of the `low_bits` that it is read with */
    bool is_read_by_phi;
    bool was_bypassed;                /* a truncation, whose extension was dropped */
    bool is_crowded;                  /* it lives in a block that is short of registers */
    uint32_t use_count;               /* without debug values */
    uint32_t first_enter, last_enter; /* of the blocks that read it, in the dominator tree's preorder */
    const MirBlock *read_in, *phi_in; /* the latest blocks found to read it, plainly and in a phi */
} Facts;

typedef struct {
    Codegen *codegen;
    MirFunction *function;
    const MirDominance *tree;
    MirBlock **order;
    Facts *facts;
    MirReplacements *replacements;
    bool knows_pressure;
} Reuser;

static bool is_extension(const MirInstruction *instruction) {
    return instruction->opcode == MIR_SEXT || instruction->opcode == MIR_ZEXT;
}

static bool is_scalar(const MirFunction *function, MirOperand operand) {
    return operand.kind == MIR_VIRTUAL && !operand.modifiers && !mir_is_tuple(function, operand) &&
           mir_register(function, operand)->class < MIR_FIRST_TARGET_CLASS;
}

static uint32_t bits_of(const MirFunction *function, MirOperand scalar) {
    return scalar.low_bits ? scalar.low_bits
                           : 8 * mir_shared_classes[mir_register(function, scalar)->class].bytes;
}

/* Whether an instruction is an extension between virtual scalars. */
static bool is_candidate(const MirFunction *function, const MirInstruction *instruction) {
    return is_extension(instruction) && mir_is_pure(function->target, instruction) &&
           !mir_is_in_bundle(instruction) && is_scalar(function, instruction->results[0]) &&
           !instruction->results[0].low_bits && is_scalar(function, instruction->sources[0]) &&
           bits_of(function, instruction->sources[0]) < bits_of(function, instruction->results[0]);
}

/* Why the source of an extension cannot be read as the low part of its result, or NULL. */
static const char *cannot_read_low(const Reuser *reuser, const MirInstruction *extension) {
    const MirFunction *const function = reuser->function;
    const MirOperand narrow = extension->sources[0];
    const MirRegister *const wide = mir_register(function, extension->results[0]);
    if ((bits_of(function, narrow) | reuser->facts[narrow.value].low_reads) &
        ~function->target->low_parts[wide->class])
        return "the target cannot read that low part";
    if (wide->is_uniform != mir_register(function, narrow)->is_uniform)
        return "one is uniform and the other varying";
    return NULL;
}

static void report(const Reuser *reuser, const MirInstruction *instruction, MirOperand subject,
                   const char *what, const char *why) {
    if (mir_wants_remarks(reuser->codegen))
        mir_remark(reuser->codegen, reuser->function, MIR_PASS_REUSE_EXT, instruction->line, "%s %s: %s",
                   what, mir_operand_text(reuser->function, subject), why);
}

static void survey(Reuser *reuser) {
    const MirFunction *const function = reuser->function;
    memset(reuser->facts, 0, function->registers.count * sizeof(Facts));
    for (uint32_t enter = 0; enter < function->blocks.count; enter++)
        MIR_FOR_EACH_INSTRUCTION (instruction, reuser->order[enter]) {
            mir_replace_sources(reuser->replacements, instruction);
            MIR_FOR_EACH_SOURCE (source, instruction) {
                if (source->kind != MIR_VIRTUAL || instruction->opcode == MIR_DEBUG_VALUE)
                    continue;
                Facts *const facts = &reuser->facts[source->value];
                facts->is_read_by_phi |= instruction->opcode == MIR_PHI;
                facts->first_enter = facts->use_count++ ? facts->first_enter : enter;
                facts->last_enter = enter;
                facts->low_reads |= source->low_bits;
            }
        }
}

/* The nearest extension of a register that dominates a block. Blocks must come in preorder. */
static Extension *nearest_extension(const Reuser *reuser, uint32_t number, const MirBlock *block) {
    Extension **const top = &reuser->facts[number].extensions;
    while (*top && !mir_dominates(reuser->tree, (*top)->instruction->block, block))
        *top = (*top)->earlier;
    return *top;
}

static void push_extension(const Reuser *reuser, MirInstruction *instruction) {
    const uint32_t number = instruction->sources[0].value;
    Extension *const extension = NEW(reuser->function->context, Extension);
    *extension = (Extension){instruction, nearest_extension(reuser, number, instruction->block)};
    reuser->facts[number].extensions = extension;
}

/* ---- Dropping extensions ---- */

static bool is_shared_load(const MirInstruction *instruction) {
    return (instruction->opcode == MIR_LOAD || instruction->opcode == MIR_LOAD_SIGNED) &&
           instruction->result_count == 1 && instruction->sources[MIR_BYTES].kind == MIR_IMMEDIATE &&
           instruction->sources[MIR_BYTES].value <= 4;
}

/* A register's value is the extension of its low `bits`. */
typedef struct {
    uint32_t bits;
    bool is_signed;
} Width;

static Width width_of(const MirFunction *function, uint32_t number) {
    const MirInstruction *const definition = function->registers.items[number].definition;
    const uint32_t full = bits_of(function, mir_virtual(number));
    const Width unknown = {full, false};
    if (definition->result_count != 1 || definition->results[0].modifiers ||
        (definition->flags & MIR_PREDICATED))
        return unknown;
    if (definition->results[0].low_bits)
        return (Width){definition->results[0].low_bits, false};
    if (is_candidate(function, definition))
        return (Width){bits_of(function, definition->sources[0]), definition->opcode == MIR_SEXT};
    if (is_shared_load(definition))
        return (Width){8 * definition->sources[MIR_BYTES].value, definition->opcode == MIR_LOAD_SIGNED};
    if (definition->source_count != 2 || definition->sources[1].kind != MIR_IMMEDIATE ||
        definition->sources[1].modifiers || full != 32)
        return unknown;
    const uint32_t immediate = definition->sources[1].value;
    if (definition->opcode == MIR_AND)
        return (Width){immediate ? 1 + highest_one(immediate) : 1, false};
    if ((definition->opcode == MIR_SHR || definition->opcode == MIR_SAR) && immediate < 32)
        return (Width){32 - immediate, definition->opcode == MIR_SAR};
    return unknown;
}

/* Whether extending the low `bits` of a value of this width changes nothing. */
static bool is_unchanged(Width width, uint32_t bits, bool is_signed) {
    return width.is_signed == is_signed ? width.bits <= bits : is_signed && width.bits < bits;
}

/* An extension's source, as the low part of what it was cut from if it was. */
static MirOperand uncut(const Reuser *reuser, MirOperand narrow) {
    const MirFunction *const function = reuser->function;
    const MirInstruction *const definition = mir_register(function, narrow)->definition;
    if (definition->opcode != MIR_COPY || !mir_is_pure(function->target, definition) ||
        !mir_is_whole(definition->results[0]) || !is_scalar(function, definition->sources[0]))
        return narrow;
    MirOperand origin = mir_replaced(reuser->replacements, definition->sources[0]);
    const uint32_t bits = bits_of(function, narrow);
    if (bits_of(function, origin) < bits || bits == bits_of(function, mir_virtual(origin.value)))
        return narrow;
    origin.low_bits = (uint8_t)bits;
    return origin;
}

static void drop(Reuser *reuser, MirInstruction *extension, MirCounter counter, const char *why) {
    report(reuser, extension, extension->results[0], "dropped the extension to", why);
    reuser->codegen->counters[counter]++;
    reuser->facts[extension->sources[0].value].use_count--;
    mir_remove(extension);
}

/* Drops an extension in favor of a register that has its value, if that may stand for it. */
static bool replace(Reuser *reuser, MirInstruction *extension, uint32_t number, MirCounter counter,
                    const char *why) {
    const MirFunction *const function = reuser->function;
    const MirRegister *const other = &function->registers.items[number];
    const uint32_t wide = extension->results[0].value;
    if (!mir_same_kind(other, &function->registers.items[wide]) ||
        !mir_stays_in_loop(other->definition->block, extension->block))
        return false;
    reuser->replacements[wide] = mir_virtual(number);
    reuser->facts[number].is_read_by_phi |= reuser->facts[wide].is_read_by_phi;
    reuser->facts[number].use_count += reuser->facts[wide].use_count;
    drop(reuser, extension, counter, why);
    return true;
}

static bool drop_if_done(Reuser *reuser, MirInstruction *extension) {
    const MirFunction *const function = reuser->function;
    const MirOperand narrow = extension->sources[0];
    const MirOperand origin = uncut(reuser, narrow);
    if (!origin.low_bits ||
        !is_unchanged(width_of(function, origin.value), origin.low_bits, extension->opcode == MIR_SEXT) ||
        !replace(reuser, extension, origin.value, MIR_COUNT_REDUNDANT_EXTENSIONS,
                 "the value is already extended"))
        return false;
    reuser->facts[narrow.value].was_bypassed |= origin.value != narrow.value;
    return true;
}

static bool share(Reuser *reuser, MirInstruction *extension) {
    enum { MOST_KINDS = 12 }; /* by sign, and by the two widths */
    const Extension *other = nearest_extension(reuser, extension->sources[0].value, extension->block);
    for (uint32_t left = MOST_KINDS; other && left; left--, other = other->earlier)
        if (other->instruction->opcode == extension->opcode &&
            mir_same_operand(other->instruction->sources[0], extension->sources[0]) &&
            replace(reuser, extension,
                    mir_replaced(reuser->replacements, other->instruction->results[0]).value,
                    MIR_COUNT_SHARED_EXTENSIONS, "an equal one comes before it"))
            return true;
    return false;
}

/* The opcode with which a definition would give its result extended, or 0. */
static uint32_t widened_opcode(const MirFunction *function, const MirInstruction *definition,
                               bool is_signed) {
    const MirTarget *const target = function->target;
    if (definition->opcode >= MIR_FIRST_TARGET_OPCODE)
        return target->extending_load ? target->extending_load(definition, is_signed) : 0;
    if (!is_candidate(function, definition) && !(target->has_extending_loads && is_shared_load(definition)))
        return 0;
    const Width width = width_of(function, definition->results[0].value);
    const uint32_t bits = bits_of(function, definition->results[0]);
    if (is_shared_load(definition) && width.bits == bits)
        return is_signed ? MIR_LOAD_SIGNED : MIR_LOAD;
    return is_unchanged(width, bits, is_signed) ? definition->opcode : 0;
}

/* Lets the narrow value's definition define the wide one instead. */
static bool fuse(Reuser *reuser, MirInstruction *extension) {
    const MirFunction *const function = reuser->function;
    const MirTarget *const target = function->target;
    const MirOperand narrow = extension->sources[0];
    MirInstruction *const definition = mir_definition(function, narrow);
    if (!definition || definition->result_count != 1 || !mir_is_whole(definition->results[0]) ||
        (definition->flags & MIR_PREDICATED) || !mir_stays_in_loop(definition->block, extension->block))
        return false;
    const bool is_signed = extension->opcode == MIR_SEXT;
    const bool clears = !is_signed && definition->opcode >= MIR_FIRST_TARGET_OPCODE && target->clears_above &&
                        target->clears_above(definition);
    const uint32_t opcode = clears ? definition->opcode : widened_opcode(function, definition, is_signed);
    if (!opcode)
        return false;
    const char *const obstacle = reuser->facts[narrow.value].is_read_by_phi
                                     ? "a phi reads the narrow value"
                                     : cannot_read_low(reuser, extension);
    if (obstacle) {
        report(reuser, extension, extension->results[0], "kept the extension to", obstacle);
        return false;
    }
    MirOperand low_part = extension->results[0];
    low_part.low_bits = (uint8_t)bits_of(function, narrow);
    reuser->replacements[narrow.value] = low_part;
    reuser->facts[low_part.value].use_count += reuser->facts[narrow.value].use_count;
    definition->opcode = (uint16_t)opcode;
    definition->results[0] = clears ? low_part : extension->results[0];
    mir_register(function, low_part)->definition = definition;
    if (mir_facts(target, opcode)->properties & MIR_READS)
        drop(reuser, extension, MIR_COUNT_FUSED_LOADS, "the load does it");
    else
        drop(reuser, extension, MIR_COUNT_REDUNDANT_EXTENSIONS, "the definition does it");
    return true;
}

static void drop_extensions(Reuser *reuser) {
    for (uint32_t enter = 0; enter < reuser->function->blocks.count; enter++)
        MIR_FOR_EACH_INSTRUCTION (instruction, reuser->order[enter]) {
            if (!is_extension(instruction))
                continue;
            mir_replace_sources(reuser->replacements, instruction);
            if (is_candidate(reuser->function, instruction) && !drop_if_done(reuser, instruction) &&
                !share(reuser, instruction) && !fuse(reuser, instruction))
                push_extension(reuser, instruction);
        }
}

/* Removes the truncations that only dropped extensions read. */
static void drop_truncations(Reuser *reuser) {
    MirFunction *const function = reuser->function;
    for (uint32_t number = 0; number < function->registers.count; number++) {
        if (!reuser->facts[number].was_bypassed || reuser->facts[number].use_count)
            continue;
        MirInstruction *const truncation = function->registers.items[number].definition;
        const MirOperand origin = uncut(reuser, mir_virtual(number));
        reuser->replacements[number] = origin.value != number ? origin : truncation->sources[0];
        mir_remove(truncation);
    }
}

/* ---- Reading low parts ---- */

static void find_crowded(Reuser *reuser) {
    const MirFunction *const function = reuser->function;
    MirLiveness *const liveness = mir_liveness(function);
    int32_t *const room = NEW_ARRAY(function->context, int32_t, mir_file_count(function->target));
    const MirSet *seen = NULL;
    Words fresh = {0};
    MIR_FOR_EACH_BLOCK (block, function) {
        mir_find_room(liveness, block, room);
        if (room[0] >= 0 || block->is_cold)
            continue;
        mir_set_difference(function->context, liveness->ends[block->id].in, seen, &fresh);
        seen = liveness->ends[block->id].in;
        while (fresh.count)
            reuser->facts[POP(fresh)].is_crowded = true;
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            MIR_FOR_EACH_RESULT (result, instruction)
                if (result->kind == MIR_VIRTUAL)
                    reuser->facts[result->value].is_crowded = true;
    }
    reuser->knows_pressure = true;
}

/* Why a use in a block that the extension dominates must stay as it is, or NULL. */
static const char *must_stay(Reuser *reuser, const MirInstruction *extension, const MirBlock *block) {
    const Facts *const narrow = &reuser->facts[extension->sources[0].value];
    const Facts *const wide = &reuser->facts[extension->results[0].value];
    const MirDominance *const home = &reuser->tree[extension->block->id];
    const char *const obstacle = cannot_read_low(reuser, extension);
    if (obstacle)
        return obstacle;
    if (wide->phi_in == block)
        return "a phi of this block reads the wide value";
    if (!mir_stays_in_loop(extension->block, block))
        return "the extension is in a loop that has ended";
    if (block == extension->block || wide->read_in == block)
        return NULL;
    if (narrow->is_read_by_phi || narrow->first_enter < home->enter || narrow->last_enter > home->exit)
        return "a phi, or a block that the extension does not dominate, keeps it live anyway";
    if (reuser->codegen->settings->aggressive_extensions)
        return NULL;
    if (!reuser->knows_pressure)
        find_crowded(reuser);
    return narrow->is_crowded && wide->is_crowded
               ? NULL
               : "this block does not read the wide value, and registers are not short";
}

static void read_low_part(Reuser *reuser, const MirInstruction *user, MirOperand *source) {
    enum { MOST_TRIED = 4 };
    const char *obstacle = NULL;
    const Extension *extension = nearest_extension(reuser, source->value, user->block);
    for (uint32_t left = MOST_TRIED; extension && left; left--, extension = extension->earlier) {
        obstacle = must_stay(reuser, extension->instruction, user->block);
        if (obstacle)
            continue;
        const MirOperand narrow = *source;
        source->low_bits = (uint8_t)bits_of(reuser->function, narrow);
        source->value = extension->instruction->results[0].value;
        reuser->codegen->counters[MIR_COUNT_REWRITTEN_USES]++;
        report(reuser, user, narrow, "rewrote a use of", "it is the low part of its extension");
        return;
    }
    if (obstacle)
        report(reuser, user, *source, "kept a use of", obstacle);
}

static void read_low_parts(Reuser *reuser, const MirBlock *block) {
    MIR_FOR_EACH_INSTRUCTION (instruction, block)
        MIR_FOR_EACH_SOURCE (source, instruction)
            if (source->kind == MIR_VIRTUAL && instruction->opcode != MIR_DEBUG_VALUE)
                *(instruction->opcode == MIR_PHI ? &reuser->facts[source->value].phi_in
                                                 : &reuser->facts[source->value].read_in) = block;
    MIR_FOR_EACH_INSTRUCTION (instruction, block) {
        MIR_FOR_EACH_SOURCE (source, instruction)
            if (source->kind == MIR_VIRTUAL && reuser->facts[source->value].extensions &&
                instruction->opcode != MIR_PHI && instruction->opcode != MIR_DEBUG_VALUE)
                read_low_part(reuser, instruction, source);
        if (is_candidate(reuser->function, instruction) && !instruction->sources[0].low_bits)
            push_extension(reuser, instruction);
    }
}

static uint32_t count_extensions(const MirFunction *function) {
    uint32_t count = 0;
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            count += is_extension(instruction);
    return count;
}

void mir_keep_extensions(Codegen *codegen, MirFunction *function) {
    codegen->counters[MIR_COUNT_EXTENSIONS_LEFT] += count_extensions(function);
}

void mir_reuse_extensions(Codegen *codegen, MirFunction *function) {
    if (!count_extensions(function))
        return;
    if (function->form != MIR_NO_SSA) {
        Reuser reuser = {.codegen = codegen,
                         .function = function,
                         .tree = mir_dominance(function),
                         .facts = NEW_ARRAY(function->context, Facts, function->registers.count),
                         .replacements =
                             NEW_ARRAY(function->context, MirReplacements, function->registers.count)};
        reuser.order = mir_dominator_order(function, reuser.tree);
        survey(&reuser);
        drop_extensions(&reuser);
        drop_truncations(&reuser);
        survey(&reuser);
        for (uint32_t enter = 0; enter < function->blocks.count; enter++)
            read_low_parts(&reuser, reuser.order[enter]);
    }
    mir_keep_extensions(codegen, function);
}
