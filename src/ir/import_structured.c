/* Builds a shader function's tree by following its merge instructions. While a construct is open, its merge
 * block (and a loop's header and continue target) has a `target`, and an edge to it becomes an exit. Any
 * other block with one way in is placed where that edge leaves off. One with several is a "join", where the
 * arms of an if meet before its merge block; it follows a scope around that if. */
#include "ir/reader.h"

static void import_from(Reader *reader, Instruction *tail, Edge edge);

static BasicBlock *merge_operand(const BasicBlock *block, uint32_t index) {
    return value_at(block->merge, index)->data;
}

static bool is_loop_header(const BasicBlock *block) {
    return block->merge && block->merge->opcode == OpLoopMerge;
}

/* Sends edges to `block` to `label`, and returns where they went before. */
static Instruction *retarget(BasicBlock *block, Instruction *label) {
    Instruction *const outer = block->target;
    block->target = label;
    return outer;
}

/* Goes on after a region at its merge block. Returns NULL if nothing exits to the region. */
static Instruction *close_region(Reader *reader, Instruction *region, BasicBlock *merge, Instruction *outer,
                                 Edge *next) {
    leave_region(reader);
    retarget(merge, outer);
    if (!region->link)
        return NULL;
    const bool comes_next = !outer && !merge->is_placed && !is_loop_header(merge);
    return comes_next ? move_phis(region, merge, next) : place_phis(reader, region, merge, next);
}

/* Takes from the open joins, from number `first` on, one whose edges have all been placed. */
static BasicBlock *take_complete_join(Reader *reader, uint32_t first) {
    for (uint32_t index = first; index < reader->joins.count; index++) {
        BasicBlock *const join = reader->joins.items[index];
        uint32_t count = 0;
        FOR_EACH_EDGE (exit, join->target)
            count++;
        if (count == join->forward_edge_count) {
            reader->joins.items[index] = LAST(reader->joins);
            reader->joins.count--;
            return join;
        }
    }
    return NULL;
}

/* Turns an if into a scope that holds it, and takes over its exits. */
static void enclose(Reader *reader, Instruction *region) {
    Instruction *const choice = copy_instruction(reader->module, region);
    region->opcode = IrScope;
    region->operands = new_region(reader->module, IrScope, NULL, 0, 1)->operands;
    region->count = FIRST_BLOCK + 1;
    block_at(region, 0)->next = choice;
}

/* Imports the arms of an if, and then the joins that only they lead to. */
static void import_arms(Reader *reader, Instruction *region, const BasicBlock *header) {
    const uint32_t first = reader->joins.count;
    const uint32_t deepest_elsewhere = reader->deepest;
    reader->deepest = reader->depth;
    FOR_EACH_BLOCK (side, region)
        import_from(reader, block_at(region, side), header->edges[side]);
    for (BasicBlock *join; (join = take_complete_join(reader, first));) {
        reach_depth(reader, reader->deepest + 1 + (region->opcode == IrIf));
        if (region->opcode == IrIf)
            enclose(reader, region);
        Instruction *const scope = retarget(join, NULL);
        block_at(scope, 0)->next = block_at(region, 0)->next;
        block_at(region, 0)->next = scope;
        Edge arrival;
        Instruction *const tail = place_phis(reader, scope, join, &arrival);
        import_from(reader, tail, arrival);
    }
    reach_depth(reader, deepest_elsewhere);
}

/* The edge to a case that has been fallen into, and is not yet placed; or NULL. It looks at the entered
 * blocks from number `next` on, and advances that. */
static const Edge *find_fallen_into(const Reader *reader, const BasicBlock *header, uint32_t *next) {
    while (*next < reader->entered.count) {
        const BasicBlock *const block = reader->entered.items[(*next)++];
        const Edge *const edge = block->data;
        if (edge && edge->from == header && edge->to == block && block->target)
            return edge;
    }
    return NULL;
}

/* Imports a switch's cases so that each one that is fallen into comes straight after the one that falls. */
static void import_cases(Reader *reader, Instruction *region, const BasicBlock *header) {
    uint32_t next_entered = reader->entered.count;
    region->count = FIRST_BLOCK;
    for (uint32_t index = 0; index < header->edge_count; index++) {
        BasicBlock *const block = header->edges[index].to;
        /* Leave alone the mark of an outer switch, which has yet to place this case. */
        if (block->data == &header->edges[index])
            block->data = NULL;
        if (!block->target && block->forward_edge_count > 1) {
            retarget(block, new_block(reader->module, FLAG_JOINED));
            block->data = &header->edges[index];
        }
    }
    /* The default is the first edge, but reads best as the last case. */
    for (uint32_t index = 1; index <= header->edge_count; index++) {
        const Edge *edge = &header->edges[index % header->edge_count];
        if (edge->to->data == edge)
            continue;
        while (edge) {
            Instruction *tail = new_block(reader->module, 0);
            take_cases(reader, tail, edge);
            set_value(region, region->count++, tail);
            Edge arrival = *edge;
            if (edge->to->data == edge) {
                Instruction *const joined = retarget(edge->to, NULL);
                place_exit(reader, tail, edge, joined);
                set_value(region, region->count++, joined);
                tail = place_phis(reader, joined, edge->to, &arrival);
            }
            import_from(reader, tail, arrival);
            edge = find_fallen_into(reader, header, &next_entered);
        }
    }
    for (uint32_t index = 0; index < header->edge_count; index++)
        if (header->edges[index].to->data == &header->edges[index] && header->edges[index].to->target)
            refuse(reader, header->terminator->number,
                   "control flow is not structured: a case is entered from elsewhere");
}

static Instruction *import_selection(Reader *reader, Instruction *tail, const BasicBlock *header,
                                     Edge *next) {
    const uint32_t count = header->edge_count;
    const uint32_t opcode = count == 1 ? IrScope : header->is_switch ? IrSwitch : IrIf;
    Instruction *const region =
        enter_region(reader, tail, header, opcode, opcode == IrSwitch ? 2 * count : count);
    BasicBlock *const merge = merge_operand(header, 0);
    Instruction *const outer = retarget(merge, region);
    if (opcode == IrSwitch)
        import_cases(reader, region, header);
    else
        import_arms(reader, region, header);
    return close_region(reader, region, merge, outer, next);
}

/* A conditional branch without a merge instruction, of which neither side goes on in this list. */
static void import_fork(Reader *reader, Instruction *tail, const BasicBlock *block) {
    if (block->is_switch)
        refuse(reader, block->terminator->number, "it needs an OpSelectionMerge");
    const Instruction *const region = enter_region(reader, tail, block, IrIf, 2);
    FOR_EACH_BLOCK (side, region)
        import_from(reader, block_at(region, side), block->edges[side]);
    leave_region(reader);
}

/* Places the block that `edge` leads to, and what its terminator opens. Returns where the list goes on, with
 * the edge to follow from there, or NULL if it has ended. */
static Instruction *import_block(Reader *reader, Instruction *tail, Edge *edge) {
    const BasicBlock *const block = edge->to;
    tail = place_block(reader, tail, edge);
    if (!block->edge_count)
        return NULL;
    if (block->merge && !is_loop_header(block))
        return import_selection(reader, tail, block, edge);
    if (is_guard(block))
        return place_guard(reader, tail, block, edge);
    if (block->edge_count > 1) {
        import_fork(reader, tail, block);
        return NULL;
    }
    *edge = block->edges[0];
    return tail;
}

static Instruction *import_loop(Reader *reader, Instruction *tail, Edge *edge) {
    BasicBlock *const header = edge->to;
    BasicBlock *const merge = merge_operand(header, 0);
    BasicBlock *const latch = merge_operand(header, 1);
    if (merge == header || merge == latch)
        refuse(reader, header->merge->number,
               "its merge block must differ from its header and continue target");
    Instruction *const loop = enter_region(reader, tail, header, IrLoop, 3);
    Instruction *const body = block_at(loop, LOOP_BODY);
    Instruction *const continuing = block_at(loop, LOOP_CONTINUING);
    Instruction *const outer = retarget(merge, loop);
    place_exit(reader, block_at(loop, LOOP_ENTRY), edge, body);
    Edge inner;
    tail = place_phis(reader, body, header, &inner);

    if (latch == header) {
        insert_after(tail, new_exit(reader->module, continuing, 0));
        retarget(header, body);
        tail = import_block(reader, continuing, &inner);
    } else {
        Instruction *const outer_latch = retarget(latch, continuing);
        tail = import_block(reader, tail, &inner);
        if (tail)
            import_from(reader, tail, inner);
        retarget(latch, outer_latch);
        retarget(header, body);
        tail = continuing->link ? place_phis(reader, continuing, latch, &inner) : NULL;
        if (!tail)
            continuing->next = new_instruction(reader->module, OpUnreachable, NULL, 0);
    }
    if (tail)
        import_from(reader, tail, inner);
    retarget(header, NULL);
    const Instruction *const back = back_edge(loop);
    if (body->link->link && (body->link != back || back->link->link))
        refuse(reader, header->merge->number,
               "control flow is not structured: the back edge must end the continue construct");
    return close_region(reader, loop, merge, outer, edge);
}

static void import_from(Reader *reader, Instruction *tail, Edge edge) {
    while (tail && !edge.to->target) {
        if (edge.from && edge.to->forward_edge_count > 1 && !edge.to->is_placed) {
            retarget(edge.to, new_region(reader->module, IrScope, NULL, 0, 1));
            PUSH(reader->context, reader->joins, edge.to);
        } else if (is_loop_header(edge.to) && !edge.to->is_placed) {
            tail = import_loop(reader, tail, &edge);
        } else {
            tail = import_block(reader, tail, &edge);
        }
    }
    if (tail)
        place_exit(reader, tail, &edge, edge.to->target);
}

Instruction *import_structured(Reader *reader, BasicBlocks blocks) {
    if (blocks.count > 1)
        order_blocks(reader, blocks);
    Instruction *const body = new_block(reader->module, 0);
    import_from(reader, body, (Edge){.to = blocks.items[0], .exit = new_exit(reader->module, NULL, 0)});
    if (reader->joins.count)
        refuse_unstructured(reader, LAST(reader->joins));
    return body;
}
