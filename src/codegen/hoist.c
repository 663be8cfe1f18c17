/* hoist: moves what is the same on every trip of a loop to the way into it.
 *
 *     loop:                   scale = fmul a, b
 *       scale = fmul a, b  => loop:
 *
 * Only pure and invariant instructions move, and none out of a cold block. What has a register for a source
 * always goes as far as it can, since reloading it costs no more than redoing it. What has none, such as a
 * constant, is cheap to redo: it goes along with what needs it, and otherwise only while the loop has a
 * register to spare. Equal instructions that come to one place become one.
 *
 * Requires SSA, at least for scalars. Keeps the graph. A value may then be read in a loop that does not
 * define it, but never after one that does. */
#include "codegen/passes.h"
#include "codegen/replace.h"
#include "mir/pressure.h"
#include "mir/text.h"

enum { MOST_COMPARED = 64 };

typedef struct {
    Codegen *codegen;
    MirFunction *function;
    const MirDominance *tree;
    bool writes_physicals;
    MirReplacements *replacements;
    VECTOR(MirInstruction *) cheap; /* those in loops */
} Hoister;

/* The block that all ways into a loop pass through, unless it is in a loop of its own. */
static MirBlock *way_into(const Hoister *hoister, const MirBlock *header) {
    MirBlock *const block = header ? hoister->tree[header->id].parent : NULL;
    return block && block->loop == header->outer ? block : NULL;
}

static bool can_move(const Hoister *hoister, const MirInstruction *instruction) {
    const MirFunction *const function = hoister->function;
    if (!mir_is_pure(function->target, instruction) || !instruction->result_count ||
        instruction->opcode == MIR_UNDEF || mir_is_in_bundle(instruction))
        return false;
    for (uint32_t index = 0; index < instruction->result_count + instruction->source_count; index++) {
        const MirOperand operand = instruction->results[index];
        if (operand.kind == MIR_SLOT || (operand.kind == MIR_PHYSICAL && hoister->writes_physicals) ||
            (mir_is_tuple(function, operand) && function->form != MIR_SSA) ||
            (index < instruction->result_count && operand.kind != MIR_VIRTUAL))
            return false;
    }
    return true;
}

static bool is_cheap(const Hoister *hoister, const MirInstruction *instruction) {
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (source->kind == MIR_VIRTUAL)
            return false;
    return instruction->result_count == 1 && can_move(hoister, instruction);
}

/* The definition of a source, unless it is already there by the end of `block`. */
static MirInstruction *missing_at(const Hoister *hoister, MirOperand source, const MirBlock *block) {
    MirInstruction *const definition =
        source.kind == MIR_VIRTUAL ? mir_register(hoister->function, source)->definition : NULL;
    return definition && !mir_dominates(hoister->tree, definition->block, block) ? definition : NULL;
}

static bool can_run_in(const Hoister *hoister, const MirInstruction *instruction, const MirBlock *block) {
    MIR_FOR_EACH_SOURCE (source, instruction) {
        const MirInstruction *const definition = missing_at(hoister, *source, block);
        if (definition && !is_cheap(hoister, definition))
            return false;
    }
    return true;
}

static void move_to(Hoister *hoister, MirInstruction *instruction, MirBlock *block) {
    mir_move_before(hoister->function, block->last, instruction);
    hoister->codegen->counters[MIR_COUNT_HOISTED]++;
    if (mir_wants_remarks(hoister->codegen))
        mir_remark(hoister->codegen, hoister->function, MIR_PASS_HOIST, instruction->line,
                   "moved %s out of a loop", mir_operand_text(hoister->function, instruction->results[0]));
}

/* A quick test that most fail. The first two sources may be swapped. */
static bool may_be_twins(const MirInstruction *left, const MirInstruction *right) {
    uint32_t difference = left->source_count ^ right->source_count;
    for (uint32_t index = 0; index < left->source_count && index < right->source_count; index++)
        difference += left->sources[index].value - right->sources[index].value;
    return !difference;
}

/* Drops an instruction if one near the end of a block does the same. */
static bool merge_with_twin(Hoister *hoister, MirInstruction *instruction, const MirBlock *block) {
    if (instruction->result_count != 1 || !mir_is_whole(instruction->results[0]))
        return false;
    const MirInstruction *other = block->last;
    for (uint32_t left = MOST_COMPARED; other && left; left--, other = other->previous) {
        if (other->opcode != instruction->opcode || !may_be_twins(instruction, other) ||
            !can_move(hoister, other) || !mir_is_whole(other->results[0]) ||
            !mir_are_alike(hoister->function, instruction, other))
            continue;
        hoister->replacements[instruction->results[0].value] = other->results[0];
        mir_remove(instruction);
        hoister->codegen->counters[MIR_COUNT_HOISTED]++;
        return true;
    }
    return false;
}

static void hoist_costly(Hoister *hoister, MirInstruction *instruction) {
    MirBlock *best = NULL;
    for (MirBlock *block = way_into(hoister, instruction->block->loop);
         block && can_run_in(hoister, instruction, block); block = way_into(hoister, block->loop))
        best = block;
    if (!best)
        return;
    MIR_FOR_EACH_SOURCE (source, instruction) {
        MirInstruction *const definition = missing_at(hoister, *source, best);
        if (definition && !merge_with_twin(hoister, definition, best))
            move_to(hoister, definition, best);
        mir_replace_sources(hoister->replacements, instruction);
    }
    if (!merge_with_twin(hoister, instruction, best))
        move_to(hoister, instruction, best);
}

/* By header id and then by file, the registers that are free throughout the parts of a loop that are not
 * cold. */
static int32_t *find_room(const MirFunction *function) {
    const uint32_t files = mir_file_count(function->target);
    MirLiveness *const liveness = mir_liveness(function);
    int32_t *const room =
        NEW_ARRAY(function->context, int32_t, (size_t)(function->blocks_by_id.count + 1) * files);
    int32_t *const in_block = &room[(size_t)function->blocks_by_id.count * files];
    for (int32_t *entry = room; entry < in_block; entry++)
        *entry = INT32_MAX;
    MIR_FOR_EACH_BLOCK (block, function) {
        if (!block->loop || block->is_cold)
            continue;
        mir_find_room(liveness, block, in_block);
        for (const MirBlock *loop = block->loop; loop; loop = loop->outer)
            for (uint32_t file = 0; file < files; file++)
                if (in_block[file] < room[loop->id * files + file])
                    room[loop->id * files + file] = in_block[file];
    }
    return room;
}

static void hoist_cheap(Hoister *hoister, MirInstruction *instruction, int32_t *room) {
    const MirFunction *const function = hoister->function;
    const uint32_t file = mir_file_of(mir_register(function, instruction->results[0]));
    MirBlock *best = NULL;
    for (const MirBlock *loop = instruction->block->loop; way_into(hoister, loop); loop = loop->outer) {
        if (merge_with_twin(hoister, instruction, way_into(hoister, loop)))
            return;
        int32_t *const free = &room[loop->id * mir_file_count(function->target) + file];
        if (*free <= 0)
            break;
        --*free;
        best = way_into(hoister, loop);
    }
    if (best)
        move_to(hoister, instruction, best);
    else if (mir_wants_remarks(hoister->codegen) && way_into(hoister, instruction->block->loop))
        mir_remark(hoister->codegen, function, MIR_PASS_HOIST, instruction->line,
                   "left %s in its loop: it is cheap, and no register is free",
                   mir_operand_text(function, instruction->results[0]));
}

void mir_hoist(Codegen *codegen, MirFunction *function) {
    Hoister hoister = {.codegen = codegen, .function = function};
    bool has_loops = false;
    MIR_FOR_EACH_BLOCK (block, function)
        has_loops |= block->loop != NULL;
    if (!has_loops || function->form == MIR_NO_SSA)
        return;
    hoister.writes_physicals = mir_writes_physicals(function);
    hoister.replacements = NEW_ARRAY(function->context, MirReplacements, function->registers.count);
    hoister.tree = mir_dominance(function);
    MirBlock **const order = mir_dominator_order(function, hoister.tree);
    for (uint32_t index = 0; index < function->blocks.count; index++) {
        if (!order[index]->loop || order[index]->is_cold)
            continue;
        for (MirInstruction *instruction = order[index]->first, *next; instruction; instruction = next) {
            next = instruction->next;
            mir_replace_sources(hoister.replacements, instruction);
            if (is_cheap(&hoister, instruction))
                PUSH(function->context, hoister.cheap, instruction);
            else if (can_move(&hoister, instruction))
                hoist_costly(&hoister, instruction);
        }
    }
    int32_t *room = NULL;
    for (uint32_t index = 0; index < hoister.cheap.count; index++) {
        MirInstruction *const cheap = hoister.cheap.items[index];
        if (!cheap->block->loop || hoister.replacements[cheap->results[0].value].kind != MIR_NONE)
            continue; /* it went along with something */
        if (!room) {
            mir_replace_all(function, hoister.replacements);
            room = find_room(function);
        }
        hoist_cheap(&hoister, cheap, room);
    }
    mir_replace_all(function, hoister.replacements);
}
