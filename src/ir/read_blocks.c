/* A function's graph of basic blocks, and the steps by which the importers move it into a tree. */
#include "base/number.h"
#include "ir/reader.h"

static BasicBlock *block_named(const Reader *reader, const BasicBlock *user, const Instruction *label) {
    BasicBlock *const block = label->opcode == OpLabel ? label->data : NULL;
    if (!block || block->function != user->function)
        refuse(reader, user->terminator->number, "its block names a label that is not in this function");
    return block;
}

/* While a block's edges are made, each target's `data` is the latest edge to it. */
static Edge *edge_to(const Reader *reader, BasicBlock *from, const Instruction *label) {
    BasicBlock *const to = block_named(reader, from, label);
    Edge *edge = to->data;
    if (edge && edge->from == from)
        return edge;
    to->data = edge = &from->edges[from->edge_count++];
    *edge = (Edge){.from = from, .to = to, .exit = new_exit(reader->module, NULL, to->phi_count)};
    memset(edge->exit->operands, 0, edge->exit->count * sizeof(Operand));
    edge->exit->location = from->terminator->location;
    return edge;
}

static void connect_switch(Reader *reader, BasicBlock *block) {
    const Instruction *const terminator = block->terminator;
    const Instruction *const type = block->condition->type;
    if (!type || type->opcode != OpTypeInt || literal_at(type, 0) > 64 ||
        block->condition->opcode == OpFunction)
        refuse(reader, terminator->number, "its selector is not an integer of up to 64 bits");
    const uint32_t case_words = literal_at(type, 0) > 32 ? 2 : 1;
    if ((terminator->count - 2U) % (case_words + 1) != 0)
        refuse(reader, terminator->number, "its cases do not have the selector's width");
    reader->position = terminator->number;
    edge_to(reader, block, value_at(terminator, 1))->is_default = true;
    for (uint32_t index = 2; index < terminator->count; index += case_words + 1) {
        Edge *const edge =
            edge_to(reader, block, reference(reader, literal_at(terminator, index + case_words)));
        const uint64_t low = literal_at(terminator, index) & width_mask(literal_at(type, 0));
        PUSH(reader->context, edge->cases, literal_operand((uint32_t)low));
        PUSH(reader->context, edge->cases,
             case_words == 2 ? terminator->operands[index + 1] : literal_operand(0));
    }
    block->is_switch = true;
}

static void connect_block(Reader *reader, BasicBlock *block) {
    Instruction *const terminator = block->terminator;
    if (block->merge)
        FOR_EACH_VALUE_OPERAND (index, block->merge)
            block_named(reader, block, value_at(block->merge, index));
    if (leaves_function(terminator->opcode))
        return;
    block->edges = allocate(reader->context, (terminator->count / 2U + 1) * sizeof(Edge));
    if (terminator->opcode == OpBranch) {
        edge_to(reader, block, value_at(terminator, 0));
        return;
    }
    block->condition = value_at(terminator, 0);
    if (terminator->opcode == OpSwitch) {
        connect_switch(reader, block);
        return;
    }
    if (!block->condition->type || block->condition->type->opcode != OpTypeBool ||
        block->condition->opcode == OpFunction)
        refuse(reader, terminator->number, "its condition is not a boolean");
    edge_to(reader, block, value_at(terminator, 1));
    edge_to(reader, block, value_at(terminator, 2));
}

static void link_incoming(BasicBlocks blocks) {
    for (uint32_t index = 0; index < blocks.count; index++)
        blocks.items[index]->incoming = NULL;
    for (uint32_t index = 0; index < blocks.count; index++) {
        const BasicBlock *const block = blocks.items[index];
        for (uint32_t side = 0; side < block->edge_count; side++) {
            Edge *const edge = &block->edges[side];
            edge->next_incoming = edge->to->incoming;
            edge->to->incoming = edge;
        }
    }
}

static void move_phi_operands(const Reader *reader, const BasicBlock *block) {
    for (Edge *edge = block->incoming; edge; edge = edge->next_incoming)
        edge->from->data = edge;
    uint32_t place = FIRST_ARGUMENT;
    FOR_EACH_PHI (phi, block->label) {
        for (uint32_t index = 0; index + 1 < phi->count; index += 2) {
            const Instruction *const value = value_at(phi, index);
            const Edge *const edge = block_named(reader, block, value_at(phi, index + 1))->data;
            if (!edge || edge->to != block || edge->from->label != value_at(phi, index + 1))
                refuse(reader, phi->number, "it names a block that does not branch here");
            if (value->type != phi->type || value->opcode == OpFunction)
                refuse(reader, phi->number, "a value does not have its type");
            set_value(edge->exit, place, value);
        }
        for (const Edge *edge = block->incoming; edge; edge = edge->next_incoming)
            if (!value_at(edge->exit, place))
                refuse(reader, phi->number, "it lacks a value for a block that branches here");
        phi->count = 0;
        place++;
    }
}

void connect_blocks(Reader *reader, BasicBlocks blocks) {
    for (uint32_t index = 0; index < blocks.count; index++)
        FOR_EACH_PHI (phi, blocks.items[index]->label)
            blocks.items[index]->phi_count++;
    for (uint32_t index = 0; index < blocks.count; index++)
        connect_block(reader, blocks.items[index]);
    link_incoming(blocks);
    if (blocks.items[0]->incoming || blocks.items[0]->phi_count)
        refuse(reader, blocks.items[0]->label->number, "a function's first block cannot be branched to");
    for (uint32_t index = 0; index < blocks.count; index++)
        if (blocks.items[index]->phi_count)
            move_phi_operands(reader, blocks.items[index]);
}

BasicBlocks order_blocks(Reader *reader, BasicBlocks blocks) {
    typedef struct {
        BasicBlock *block;
        uint32_t edges_left;
    } Visit;
    for (uint32_t index = 0; index < blocks.count; index++)
        blocks.items[index]->order = blocks.items[index]->forward_edge_count = 0;
    Visit *const stack = NEW_ARRAY(reader->context, Visit, blocks.count);
    BasicBlock **const finished = NEW_ARRAY(reader->context, BasicBlock *, blocks.count);
    uint32_t first = blocks.count;
    uint32_t depth = 0;
    stack[depth++] = (Visit){blocks.items[0], blocks.items[0]->edge_count};
    blocks.items[0]->order = 1;
    while (depth) {
        Visit *const visit = &stack[depth - 1];
        if (!visit->edges_left) {
            finished[--first] = stack[--depth].block;
            continue;
        }
        BasicBlock *const to = visit->block->edges[--visit->edges_left].to;
        if (!to->order) {
            to->order = 1;
            stack[depth++] = (Visit){to, to->edge_count};
        }
    }
    const BasicBlocks ordered = {finished + first, blocks.count - first, blocks.count - first};
    for (uint32_t index = 0; index < ordered.count; index++)
        ordered.items[index]->order = index + 1;
    link_incoming(ordered);
    for (uint32_t index = 0; index < ordered.count; index++)
        for (const Edge *edge = ordered.items[index]->incoming; edge; edge = edge->next_incoming)
            edge->to->forward_edge_count += edge->from->order < edge->to->order;
    return ordered;
}

Instruction *move_phis(Instruction *tail, BasicBlock *block, Edge *arrival) {
    *arrival = (Edge){.to = block};
    for (; block->phi_count; block->phi_count--) {
        Instruction *const phi = block->label->next;
        block->label->next = phi->next;
        tail = insert_after(tail, phi);
    }
    return tail;
}

Instruction *place_phis(Reader *reader, Instruction *tail, BasicBlock *block, Edge *arrival) {
    *arrival = (Edge){.to = block, .exit = new_exit(reader->module, NULL, block->phi_count)};
    Instruction *original = block->label;
    for (uint32_t index = 0; index < block->phi_count; index++) {
        original = original->next;
        tail = insert_after(tail, copy_instruction(reader->module, original));
        tail->opcode = OpPhi;
        set_value(arrival->exit, FIRST_ARGUMENT + index, tail);
    }
    return tail;
}

void refuse_unstructured(const Reader *reader, const BasicBlock *block) {
    refuse(reader, block->label->number,
           "control flow is not structured: several branches lead here, but not as a merge instruction says");
}

Instruction *place_block(Reader *reader, Instruction *tail, const Edge *edge) {
    BasicBlock *const block = edge->to;
    if (block->is_placed)
        refuse_unstructured(reader, block);
    block->is_placed = true;
    Instruction *previous = block->label;
    for (uint32_t index = 0; index < block->phi_count; index++) {
        previous = previous->next;
        Instruction *const argument = resolve(value_at(edge->exit, FIRST_ARGUMENT + index));
        if (argument == previous)
            refuse(reader, previous->number, "it is defined by itself");
        if (!is_global(argument))
            argument->flags |= previous->flags & FLAG_NON_UNIFORM;
        replace(previous, argument);
        reader->has_replacements = true;
    }
    tail->next = previous->next;
    tail = previous->next ? block->last : tail;
    return block->edge_count ? tail : insert_after(tail, block->terminator);
}

Instruction *place_exit(Reader *reader, Instruction *tail, const Edge *edge, Instruction *label) {
    if (label->opcode == IrBlock && !label->link)
        PUSH(reader->context, reader->entered, edge->to);
    set_value(edge->exit, EXIT_LABEL, label);
    add_edge(edge->exit);
    return insert_after(tail, edge->exit);
}

void reach_depth(Reader *reader, uint32_t depth) {
    reader->deepest = depth > reader->deepest ? depth : reader->deepest;
    if (depth > MOST_NESTING)
        fail(reader->context, SPRY_UNSUPPORTED, "module: control flow nests over %d deep", MOST_NESTING);
}

Instruction *enter_region(Reader *reader, Instruction *tail, const BasicBlock *block, uint32_t opcode,
                          uint32_t count) {
    reach_depth(reader, ++reader->depth);
    const Instruction *const merge = block->merge;
    const bool is_choice = opcode == IrIf || opcode == IrSwitch;
    const bool has_control = merge && opcode != IrScope && (merge->opcode == OpSelectionMerge) == is_choice;
    const uint32_t control = has_control ? literal_at(merge, is_choice ? 1 : 2) : 0;
    Instruction *const region =
        new_region(reader->module, opcode, is_choice ? block->condition : NULL, control, count);
    region->location = block->terminator->location;
    if (has_control && opcode == IrLoop) {
        block_at(region, LOOP_ENTRY)->operands = merge->operands + 3;
        block_at(region, LOOP_ENTRY)->count = (uint16_t)(merge->count - 3);
    }
    return insert_after(tail, region);
}

Instruction *place_guard(Reader *reader, Instruction *tail, const BasicBlock *block, Edge *next) {
    const uint32_t side = block->edges[IF_THEN].to->target ? IF_THEN : IF_ELSE;
    Instruction *const region = enter_region(reader, tail, block, IrIf, 2);
    place_exit(reader, block_at(region, side), &block->edges[side], block->edges[side].to->target);
    block_at(region, !side)->next = new_exit(reader->module, region, 0);
    leave_region(reader);
    *next = block->edges[!side];
    return region;
}

void take_cases(Reader *reader, Instruction *block, const Edge *edge) {
    if (edge->cases.count > MOST_OPERANDS)
        fail(reader->context, SPRY_UNSUPPORTED, "module: a switch has too many cases");
    block->operands = new_operands(reader->module, edge->cases.count);
    for (uint32_t index = 0; index < edge->cases.count; index++)
        block->operands[index] = edge->cases.items[index];
    block->count = (uint16_t)edge->cases.count;
    block->flags |= edge->is_default ? FLAG_DEFAULT : 0;
}
