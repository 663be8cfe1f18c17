/* Turns a function's tree into basic blocks, deriving the merge instructions.
 *
 * It writes as few blocks as the rules allow: an arm that only exits is branched past, a break or continue
 * under a condition has no merge instruction, a loop's header holds the start of its body, and its continue
 * target the end. The `number` of a label is its block's id, or 0 before anything branches there, and that of
 * an exit is the block it leaves from. */
#include "ir/block_writer.h"
#include "ir/constant.h"
#include "ir/tree.h"
#include "ir/type.h"

enum { HEADER_PHI_WORDS = 7 };

/* Writes what follows a block's phis. It stops short of the exit `open_end`, and leaves that block open. */
static void write_block(BlockWriter *blocks, Instruction *block, const Instruction *open_end);

static uint32_t label_id(const BlockWriter *blocks, Instruction *label) {
    if (!label->number)
        label->number = blocks->writer->next_id++;
    return label->number;
}

static void open_block(BlockWriter *blocks, uint32_t id) {
    *append_code(blocks, OpLabel, 1) = blocks->block = id;
    blocks->is_merge_block = false;
    blocks->is_continuable = true;
    blocks->first_id = blocks->writer->next_id;
    blocks->convergent.count = 0;
    blocks->writer->location = (Location){0};
}

/* Must come straight before any branch. */
static void write_pending_merge(const BlockWriter *blocks) {
    OpenLoop *const loop = blocks->loop;
    if (!loop || !loop->needs_merge)
        return;
    const Instruction *const parameters = block_at(loop->region, LOOP_ENTRY);
    uint32_t *const words = append_code(blocks, OpLoopMerge, 3U + parameters->count);
    words[0] = label_id(blocks, loop->region);
    words[1] = blocks->block;
    words[2] = literal_at(loop->region, REGION_CONTROL);
    for (uint32_t index = 0; index < parameters->count; index++)
        words[3 + index] = literal_at(parameters, index);
    loop->continue_at = (uint32_t)(words + 1 - blocks->writer->code.items);
    loop->needs_merge = false;
    loop->first_id = blocks->writer->next_id;
}

static void write_branch(BlockWriter *blocks, uint32_t target) {
    write_pending_merge(blocks);
    *append_code(blocks, OpBranch, 1) = target;
    blocks->block = 0;
}

static void split_block(BlockWriter *blocks) {
    const uint32_t next = blocks->writer->next_id++;
    const uint32_t convergent = blocks->convergent.count;
    write_branch(blocks, next);
    open_block(blocks, next);
    blocks->convergent.count = convergent;
}

static bool is_in_header(const BlockWriter *blocks) {
    return blocks->loop && blocks->loop->needs_merge;
}

/* A loop's header can end only in a branch that has no merge instruction of its own. */
static void leave_header(BlockWriter *blocks) {
    if (is_in_header(blocks))
        split_block(blocks);
}

/* Notes that the open block takes an exit, and returns the id to branch to. */
static uint32_t take_exit(const BlockWriter *blocks, Instruction *exit) {
    exit->number = blocks->block;
    if (blocks->loop && exit_label(exit) == block_at(blocks->loop->region, LOOP_BODY)) {
        uint32_t *phi = blocks->writer->code.items + blocks->loop->phis_at;
        for (uint32_t index = FIRST_ARGUMENT; index < exit->count; index++, phi += HEADER_PHI_WORDS) {
            phi[HEADER_PHI_WORDS - 2] = id_of(blocks->writer, value_at(exit, index));
            phi[HEADER_PHI_WORDS - 1] = blocks->block;
        }
    }
    return label_id(blocks, exit_label(exit));
}

static uint32_t *begin_phi(const BlockWriter *blocks, Instruction *phi, uint32_t edge_count) {
    uint32_t *const words = append_code(blocks, OpPhi, 2 + 2 * edge_count);
    words[0] = id_of(blocks->writer, phi->type);
    words[1] = phi->number = blocks->writer->next_id++;
    write_annotations(blocks->writer, phi);
    return words + 2;
}

/* Writes a label's phis. One that has the same argument on every edge just takes that argument's id. */
static void write_phis(const BlockWriter *blocks, const Instruction *label) {
    uint32_t place = FIRST_ARGUMENT;
    FOR_EACH_PHI (phi, label) {
        phi->number = id_of(blocks->writer, value_at(label->link, place));
        bool differs = false;
        uint32_t count = 0;
        FOR_EACH_EDGE (exit, label) {
            differs |= id_of(blocks->writer, value_at(exit, place)) != phi->number;
            count += exit->number != 0;
        }
        const bool adds_non_uniform = phi->flags & ~value_at(label->link, place)->flags & FLAG_NON_UNIFORM;
        if (differs || (adds_non_uniform && count)) {
            uint32_t *words = begin_phi(blocks, phi, count) + 2 * (size_t)count;
            FOR_EACH_EDGE (exit, label) {
                if (exit->number) {
                    *--words = exit->number;
                    *--words = value_at(exit, place)->number;
                }
            }
        }
        place++;
    }
}

static void write_dead_end(BlockWriter *blocks) {
    if (!blocks->dead_end) {
        leave_header(blocks);
        append_code(blocks, OpUnreachable, 0);
        blocks->block = 0;
        return;
    }
    Instruction *const exit = new_exit(blocks->module, blocks->dead_end, 0);
    FOR_EACH_PHI (phi, blocks->dead_end)
        append_operand(blocks->module, exit, value_operand(undefined_value(blocks->module, phi->type)));
    add_edge(exit);
    write_branch(blocks, take_exit(blocks, exit));
}

/* Whether the continuing block is written as one basic block. */
static bool is_single_block(const Instruction *continuing) {
    FOR_EACH_INSTRUCTION (instruction, continuing)
        if (is_region(instruction))
            return instruction->opcode == IrIf && !instruction->next &&
                   lone_exit(block_at(instruction, IF_THEN)) && lone_exit(block_at(instruction, IF_ELSE));
    return true;
}

static void write_exit(BlockWriter *blocks, Instruction *exit) {
    move_to(blocks, exit);
    write_branch(blocks, take_exit(blocks, exit));
}

static bool has_merge(const BlockWriter *blocks, const Instruction *region) {
    return blocks->module->features.structured || literal_at(region, REGION_CONTROL) != 0;
}

/* The id that a branch names for one of its blocks. A block that needs writing gets that as its `number`.
 * `taken` is the exit that the branch itself takes and that another block may share. */
static uint32_t branch_target(const BlockWriter *blocks, const Instruction *region, uint32_t place,
                              const Instruction **taken) {
    Instruction *const block = block_at(region, place);
    Instruction *const exit = lone_exit(block);
    Instruction *const label = exit ? exit_label(exit) : NULL;
    const bool is_own =
        label == region || (place + 1 < block_count(region) && label == block_at(region, place + 1));
    if (!exit || (region->opcode != IrIf && !is_own))
        return label_id(blocks, block);
    /* LLVM wants a phi operand for each of a switch's edges, and llvm-spirv makes one for each block. */
    const bool feeds_llvm_phi = !blocks->module->features.structured && exit->count > FIRST_ARGUMENT;
    if (feeds_llvm_phi && case_count(block) + !!(block->flags & FLAG_DEFAULT) > 1)
        return label_id(blocks, block);
    /* A phi can name the branching block just once. */
    if (*taken && is_exit_to(*taken, label)) {
        if (region->opcode == IrIf || feeds_llvm_phi ||
            memcmp((*taken)->operands, exit->operands, exit->count * sizeof(Operand)) != 0)
            return label_id(blocks, block);
        exit->number = 0;
        return label->number;
    }
    if (region->opcode == IrIf || label == region)
        *taken = exit;
    return take_exit(blocks, exit);
}

static void write_conditional_branch(BlockWriter *blocks, const Instruction *region, uint32_t then,
                                     uint32_t otherwise) {
    write_pending_merge(blocks);
    uint32_t *const words = append_code(blocks, OpBranchConditional, 3);
    words[0] = id_of(blocks->writer, value_at(region, REGION_CONDITION));
    words[1] = then;
    words[2] = otherwise;
}

static void write_guard(BlockWriter *blocks, Instruction *region, const Instruction *guard) {
    const uint32_t side = guard == block_at(region, IF_THEN) ? IF_THEN : IF_ELSE;
    Instruction *const other = block_at(region, !side);
    move_to(blocks, region);
    uint32_t targets[2];
    targets[side] = take_exit(blocks, lone_exit(guard));
    Instruction *const exit = lone_exit(other);
    const bool goes_on =
        !exit || exit_label(exit) == region || exit_label(exit) == exit_label(lone_exit(guard));
    targets[!side] = goes_on ? label_id(blocks, other) : take_exit(blocks, exit);
    write_conditional_branch(blocks, region, targets[IF_THEN], targets[IF_ELSE]);
    blocks->block = 0;
    if (!goes_on)
        return;
    open_block(blocks, other->number);
    write_block(blocks, other, region->link);
    write_phis(blocks, region);
}

static void write_switch(BlockWriter *blocks, Instruction *region, const uint32_t *targets) {
    Instruction *const selector = region->opcode == IrScope
                                      ? splat_constant(blocks->module, unsigned_type(blocks->module), 0)
                                      : value_at(region, REGION_CONDITION);
    const uint32_t case_words = literal_at(selector->type, 0) > 32 ? 2 : 1;
    uint32_t count = 0;
    FOR_EACH_BLOCK (index, region)
        count += case_count(block_at(region, index));
    uint32_t *const words = append_code(blocks, OpSwitch, 2 + count * (case_words + 1));
    words[0] = id_of(blocks->writer, selector);
    uint32_t *next = words + 2;
    FOR_EACH_BLOCK (index, region) {
        const Instruction *const block = block_at(region, index);
        if (region->opcode == IrScope || (block->flags & FLAG_DEFAULT))
            words[1] = targets[index];
        for (uint32_t number = 0; number < case_count(block); number++) {
            const uint64_t bits = widen_literal(selector->type, case_at(block, number));
            for (uint32_t word = 0; word < case_words; word++)
                *next++ = (uint32_t)(bits >> 32 * word);
            *next++ = targets[index];
        }
    }
}

/* Goes on after a region, at its merge block. */
static void write_merge_block(BlockWriter *blocks, Instruction *region) {
    if (!region->number)
        return;
    open_block(blocks, region->number);
    blocks->is_merge_block = has_merge(blocks, region);
    write_phis(blocks, region);
}

static void write_selection(BlockWriter *blocks, Instruction *region) {
    leave_header(blocks);
    move_to(blocks, region);
    uint32_t *const targets = NEW_ARRAY(blocks->writer->context, uint32_t, block_count(region));
    const Instruction *taken = NULL;
    FOR_EACH_BLOCK (index, region)
        if (!(block_at(region, index)->flags & FLAG_JOINED))
            targets[index] = branch_target(blocks, region, index, &taken);
    if (has_merge(blocks, region)) {
        uint32_t *const words = append_code(blocks, OpSelectionMerge, 2);
        words[0] = label_id(blocks, region);
        words[1] = literal_at(region, REGION_CONTROL);
    }
    if (region->opcode == IrIf)
        write_conditional_branch(blocks, region, targets[IF_THEN], targets[IF_ELSE]);
    else
        write_switch(blocks, region, targets);
    blocks->block = 0;

    Instruction *const outer_dead_end = blocks->dead_end;
    blocks->dead_end = outer_dead_end ? region : NULL;
    blocks->nesting++;
    FOR_EACH_BLOCK (index, region) {
        Instruction *const block = block_at(region, index);
        if (block->number) {
            open_block(blocks, block->number);
            write_phis(blocks, block);
            write_block(blocks, block, NULL);
        }
    }
    blocks->nesting--;
    blocks->dead_end = outer_dead_end;
    write_merge_block(blocks, region);
}

static void write_loop(BlockWriter *blocks, Instruction *region) {
    Writer *const writer = blocks->writer;
    Instruction *const body = block_at(region, LOOP_BODY);
    Instruction *const continuing = block_at(region, LOOP_CONTINUING);
    const Instruction *const entry = block_at(region, LOOP_ENTRY)->next;
    const uint32_t before = blocks->block;
    move_to(blocks, entry);
    write_branch(blocks, label_id(blocks, body));
    open_block(blocks, body->number);

    const BlockWriter outer = *blocks;
    OpenLoop loop = {region, has_merge(blocks, region), writer->code.count, 0, UINT32_MAX};
    blocks->nesting++;
    uint32_t place = FIRST_ARGUMENT;
    FOR_EACH_PHI (phi, body) {
        uint32_t *const words = begin_phi(blocks, phi, 2);
        words[0] = words[2] = id_of(writer, value_at(entry, place++));
        words[1] = words[3] = before; /* the back edge overwrites the second pair */
    }
    blocks->loop = &loop;
    blocks->dead_end = outer.dead_end ? region : NULL;
    Instruction *const last = last_instruction(body);
    write_block(blocks, body, continuing->link == last && !last->link ? last : NULL);

    /* The body's last block is the continue target, if it is the only way there and has no other role.
     * SPIRV-Cross makes one expression of that block, in which it can neither build an aggregate nor keep a
     * sample in place, and naga cannot bring a pointer there. */
    if (blocks->block && (blocks->is_merge_block || !blocks->is_continuable || blocks->convergent.count ||
                          (loop.needs_merge && !is_single_block(continuing))))
        write_exit(blocks, last);
    if (!blocks->block)
        open_block(blocks, label_id(blocks, continuing));
    if (loop.continue_at)
        writer->code.items[loop.continue_at] = blocks->block;
    blocks->dead_end = body;
    blocks->body_start = outer.body_end ? outer.body_start : loop.first_id;
    blocks->body_end = blocks->first_id;
    write_phis(blocks, continuing);
    write_block(blocks, continuing, NULL);
    blocks->nesting--;
    blocks->loop = outer.loop;
    blocks->body_end = outer.body_end;
    blocks->dead_end = outer.dead_end;
    blocks->block = 0;
    write_merge_block(blocks, region);
}

static NEVER_INLINE void write_region(BlockWriter *blocks, Instruction *region) {
    if (blocks->nesting >= MOST_NESTING)
        fail(blocks->module->context, SPRY_UNSUPPORTED, "module: control flow nests over %d deep",
             MOST_NESTING);
    region->number = 0;
    FOR_EACH_BLOCK (index, region)
        block_at(region, index)->number = 0;
    /* The first arm of an if, or any case, gets the arguments of a branch's own exit. */
    const uint32_t exposed = region->opcode == IrSwitch ? block_count(region) : region->opcode == IrIf;
    for (uint32_t index = 0; index < exposed && blocks->convergent.count; index++)
        if (!(block_at(region, index)->flags & FLAG_JOINED) && lone_exit(block_at(region, index)))
            pin_convergent(blocks, lone_exit(block_at(region, index)), FIRST_ARGUMENT);
    const Instruction *const guard = guard_arm(region);
    if (guard) {
        write_guard(blocks, region, guard);
    } else if (region->opcode == IrLoop) {
        write_loop(blocks, region);
    } else if (region->opcode == IrScope && !has_merge(blocks, region)) {
        write_block(blocks, block_at(region, 0), NULL);
        write_merge_block(blocks, region);
    } else {
        write_selection(blocks, region);
    }
}

static void write_block(BlockWriter *blocks, Instruction *block, const Instruction *open_end) {
    for (Instruction *instruction = last_phi(block); (instruction = write_run(blocks, instruction->next));) {
        if (is_region(instruction)) {
            write_region(blocks, instruction);
            instruction = last_phi(instruction);
        } else if (instruction->opcode == IrExit) {
            instruction->number = 0;
            if (instruction != open_end)
                write_exit(blocks, instruction);
            return;
        } else if (instruction->opcode != OpUnreachable) {
            leave_header(blocks);
            write_terminator(blocks, instruction);
        }
    }
    if (blocks->block)
        write_dead_end(blocks);
}

void write_function(Writer *writer, const Function *function) {
    BlockWriter blocks = {.writer = writer, .module = writer->module};
    write_location(writer, function->definition->location, false);
    write_instruction(writer, function->definition);
    for (uint32_t index = 0; index < function->parameters.count; index++)
        write_instruction(writer, function->parameters.items[index]);
    if (function->body) {
        open_block(&blocks, writer->next_id++);
        for (uint32_t index = 0; index < function->variables.count; index++) {
            write_location(writer, function->variables.items[index]->location, false);
            write_instruction(writer, function->variables.items[index]);
        }
        write_block(&blocks, function->body, NULL);
    }
    append_code(&blocks, OpFunctionEnd, 0);
    writer->location = (Location){0};
}
