/* Builds a kernel function's tree from a plain graph, after Ramsey, "Beyond Relooper" (ICFP 2022).
 *
 * A block with one way in is placed at that edge. Any other is a "follower" of its dominator: it comes after
 * a region that wraps the dominator's branch, and edges to it are exits. Unlike in the paper, a block outside
 * a loop always follows that loop, so that loops hold nothing but their own code. A cycle with several
 * entries first gets a block that dispatches to them, which makes it an ordinary loop. */
#include "ir/constant.h"
#include "ir/reader.h"
#include "ir/type.h"

typedef struct {
    BasicBlock *dominator;
    BasicBlock *loop;       /* the header of the innermost loop that holds the block; a header's is itself */
    BasicBlock *outer_loop; /* for a header */
    BasicBlock *followers;  /* of its branch, the latest first */
    BasicBlock *loop_followers;
    BasicBlock *next_follower;
    BasicBlock *component; /* the first block of its strongly connected one */
    uint32_t preorder;
    uint32_t dominated_count; /* of other blocks */
} Node;

/* The entries of each. */
typedef VECTOR(BasicBlocks) Cycles;

static Node *node(const BasicBlock *block) {
    return block->data; // NOLINT(clang-analyzer-core.NullDereference): each reachable block has a dominator
}

static BasicBlock *common_dominator(BasicBlock *left, BasicBlock *right) {
    while (left != right) {
        if (left->order > right->order)
            left = node(left)->dominator;
        else
            right = node(right)->dominator;
    }
    return left;
}

/* Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm". */
static void find_dominators(const Reader *reader, BasicBlocks blocks) {
    for (uint32_t index = 0; index < blocks.count; index++)
        blocks.items[index]->data = NEW(reader->context, Node);
    node(blocks.items[0])->dominator = blocks.items[0];
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t index = 1; index < blocks.count; index++) {
            BasicBlock *dominator = NULL;
            for (const Edge *edge = blocks.items[index]->incoming; edge; edge = edge->next_incoming)
                if (node(edge->from)->dominator)
                    dominator = dominator ? common_dominator(dominator, edge->from) : edge->from;
            changed |= node(blocks.items[index])->dominator != dominator;
            node(blocks.items[index])->dominator = dominator;
        }
    }
}

/* Numbers the dominator tree in preorder, so that the blocks under one follow it without a gap. */
static void number_dominator_tree(BasicBlocks blocks) {
    for (uint32_t index = blocks.count; --index;) {
        Node *const below = node(blocks.items[index]);
        Node *const above = node(below->dominator);
        below->preorder = above->dominated_count + 1;
        above->dominated_count += below->dominated_count + 1;
    }
    for (uint32_t index = 1; index < blocks.count; index++)
        node(blocks.items[index])->preorder += node(node(blocks.items[index])->dominator)->preorder;
}

static bool is_back_edge(const Edge *edge) {
    return node(edge->from)->preorder - node(edge->to)->preorder <= node(edge->to)->dominated_count;
}

/* Finds the cycles that are left without the back edges, by Kosaraju's algorithm. Each has several entries,
 * since a sole one would dominate it. */
static Cycles find_irreducible_cycles(const Reader *reader, BasicBlocks blocks) {
    Cycles cycles = {0};
    BasicBlocks members = {0};
    for (uint32_t start = 0; start < blocks.count; start++) {
        BasicBlock *const first = blocks.items[start];
        if (node(first)->component)
            continue;
        node(first)->component = first;
        members.count = 0;
        PUSH(reader->context, members, first);
        BasicBlocks entries = {0};
        for (uint32_t index = 0; index < members.count; index++) {
            bool is_entry = false;
            for (const Edge *edge = members.items[index]->incoming; edge; edge = edge->next_incoming) {
                if (is_back_edge(edge))
                    continue;
                if (!node(edge->from)->component) {
                    node(edge->from)->component = first;
                    PUSH(reader->context, members, edge->from);
                }
                is_entry |= node(edge->from)->component != first;
            }
            if (is_entry && members.count > 1)
                PUSH(reader->context, entries, members.items[index]);
        }
        if (entries.count)
            PUSH(reader->context, cycles, entries);
    }
    return cycles;
}

/* Sends every edge to an entry through one new block, whose phis are the entry's number and all the
 * entries' own phis. */
static BasicBlock *add_dispatcher(Reader *reader, BasicBlocks entries) {
    Module *const module = reader->module;
    BasicBlock *const dispatcher = NEW(reader->context, BasicBlock);
    dispatcher->label = new_instruction(module, OpLabel, NULL, 0);
    dispatcher->terminator = new_instruction(module, OpSwitch, NULL, 0);
    dispatcher->condition =
        insert_after(dispatcher->label, new_instruction(module, OpPhi, unsigned_type(module), 0));
    dispatcher->last = dispatcher->condition;
    dispatcher->phi_count = 1;
    dispatcher->is_switch = true;
    dispatcher->edges = NEW_ARRAY(reader->context, Edge, entries.count);
    dispatcher->edge_count = entries.count;
    for (uint32_t index = 0; index < entries.count; index++) {
        Edge *const edge = &dispatcher->edges[index];
        dispatcher->last = place_phis(reader, dispatcher->last, entries.items[index], edge);
        dispatcher->phi_count += entries.items[index]->phi_count;
        edge->from = dispatcher;
        edge->is_default = index == 0;
        if (index) {
            PUSH(reader->context, edge->cases, literal_operand(index));
            PUSH(reader->context, edge->cases, literal_operand(0));
        }
    }
    uint32_t first = FIRST_ARGUMENT + 1;
    for (uint32_t index = 0; index < entries.count; first += entries.items[index++]->phi_count) {
        for (Edge *edge = entries.items[index]->incoming; edge; edge = edge->next_incoming) {
            Instruction *const exit = new_exit(module, NULL, dispatcher->phi_count);
            uint32_t place = FIRST_ARGUMENT;
            FOR_EACH_PHI (phi, dispatcher->label)
                set_value(exit, place++, undefined_value(module, phi->type));
            set_value(exit, FIRST_ARGUMENT, splat_constant(module, unsigned_type(module), index));
            memcpy(exit->operands + first, edge->exit->operands + FIRST_ARGUMENT,
                   edge->to->phi_count * sizeof(Operand));
            edge->exit = exit;
            edge->to = dispatcher;
        }
    }
    return dispatcher;
}

/* Finds natural loops, inner ones first, by walking back from each back edge. */
static void find_loops(const Reader *reader, BasicBlocks blocks) {
    BasicBlocks work = {0};
    for (uint32_t index = blocks.count; index--;) {
        BasicBlock *const header = blocks.items[index];
        for (const Edge *edge = header->incoming; edge; edge = edge->next_incoming) {
            if (edge->from->order >= header->order) {
                node(header)->loop = header;
                PUSH(reader->context, work, edge->from);
            }
        }
        while (work.count) {
            BasicBlock *block = POP(work);
            if (node(block)->loop) {
                for (block = node(block)->loop; node(block)->outer_loop;)
                    block = node(block)->outer_loop;
                if (block == header)
                    continue;
                node(block)->outer_loop = header;
            } else {
                node(block)->loop = header;
            }
            for (const Edge *edge = block->incoming; edge; edge = edge->next_incoming)
                PUSH(reader->context, work, edge->from);
        }
    }
}

static bool loop_holds(const BasicBlock *header, const BasicBlock *block) {
    const BasicBlock *loop = node(block)->loop;
    while (loop && loop != header)
        loop = node(loop)->outer_loop;
    return loop;
}

static void find_followers(BasicBlocks blocks) {
    for (uint32_t index = 1; index < blocks.count; index++) {
        BasicBlock *const block = blocks.items[index];
        Node *const above = node(node(block)->dominator);
        BasicBlock **list = block->forward_edge_count > 1 ? &above->followers : NULL;
        for (const BasicBlock *loop = above->loop; loop && !loop_holds(loop, block);
             loop = node(loop)->outer_loop)
            list = &node(loop)->loop_followers;
        if (list) {
            node(block)->next_follower = *list;
            *list = block;
        }
    }
}

static void import_from(Reader *reader, Instruction *tail, Edge edge);

static void import_loop(Reader *reader, Instruction *loop, const Edge *entry);

/* Fills the if or switch of a block's branch. */
static void import_branch(Reader *reader, Instruction *region, const BasicBlock *block) {
    FOR_EACH_BLOCK (index, region) {
        if (block->is_switch)
            take_cases(reader, block_at(region, index), &block->edges[index]);
        import_from(reader, block_at(region, index), block->edges[index]);
    }
}

/* Appends a block's branch, or with `entry` its loop, followed by `follower` and those before it. Each but
 * the earliest needs a scope of its own. Returns where the list goes on, as import_block does. */
static Instruction *import_wrapped(Reader *reader, Instruction *tail, const BasicBlock *block,
                                   const Edge *entry, BasicBlock *follower, Edge *next) {
    const bool is_scope = follower && node(follower)->next_follower;
    const uint32_t opcode = is_scope ? IrScope : entry ? IrLoop : block->is_switch ? IrSwitch : IrIf;
    Instruction *const region = enter_region(reader, tail, block, opcode,
                                             is_scope ? 1
                                             : entry  ? 3
                                                      : block->edge_count);
    if (follower)
        follower->target = region;
    if (is_scope) {
        Edge inner;
        tail =
            import_wrapped(reader, block_at(region, 0), block, entry, node(follower)->next_follower, &inner);
        import_from(reader, tail, inner);
    } else if (entry) {
        import_loop(reader, region, entry);
    } else {
        import_branch(reader, region, block);
    }
    leave_region(reader);
    if (!follower)
        return NULL;
    follower->target = NULL;
    return place_phis(reader, region, follower, next);
}

/* Whether a two-way branch, of which neither side is an exit, has so much code on this side that it should go
 * on after the if. Otherwise a long run of `if (...) return;` would nest too deeply. */
static bool is_long_side(const BasicBlock *block, uint32_t side) {
    enum { FEWEST_BLOCKS = 256 };
    const uint32_t count = node(block->edges[side].to)->dominated_count;
    return !block->edges[side].to->target && count >= FEWEST_BLOCKS &&
           count >= node(block->edges[!side].to)->dominated_count;
}

static Instruction *import_short_side(Reader *reader, Instruction *tail, const BasicBlock *block,
                                      Edge *next) {
    const uint32_t side = is_long_side(block, IF_ELSE) ? IF_THEN : IF_ELSE;
    Instruction *const region = enter_region(reader, tail, block, IrIf, 2);
    import_from(reader, block_at(region, side), block->edges[side]);
    block_at(region, !side)->next = new_exit(reader->module, region, 0);
    leave_region(reader);
    *next = block->edges[!side];
    return region;
}

/* Places the block that `edge` leads to, and its branch. Returns where the list goes on, with the edge to
 * follow from there, or NULL if it has ended. */
static Instruction *import_block(Reader *reader, Instruction *tail, Edge *edge) {
    const BasicBlock *const block = edge->to;
    BasicBlock *const follower = node(block)->followers;
    tail = place_block(reader, tail, edge);
    if (block->edge_count == 0)
        return NULL;
    if (block->edge_count == 1) {
        *edge = block->edges[0];
        return tail;
    }
    if (!follower && is_guard(block))
        return place_guard(reader, tail, block, edge);
    if (!follower && !block->is_switch && (is_long_side(block, IF_THEN) || is_long_side(block, IF_ELSE)))
        return import_short_side(reader, tail, block, edge);
    return import_wrapped(reader, tail, block, NULL, follower, edge);
}

static void import_loop(Reader *reader, Instruction *loop, const Edge *entry) {
    BasicBlock *const header = entry->to;
    Instruction *const body = block_at(loop, LOOP_BODY);
    Edge inner;
    place_exit(reader, block_at(loop, LOOP_ENTRY), entry, body);
    header->target = block_at(loop, LOOP_CONTINUING);
    Instruction *tail = place_phis(reader, header->target, header, &inner);
    place_exit(reader, tail, &inner, body);
    tail = place_phis(reader, body, header, &inner);
    tail = import_block(reader, tail, &inner);
    import_from(reader, tail, inner);
    header->target = NULL;
}

static void import_from(Reader *reader, Instruction *tail, Edge edge) {
    while (tail && !edge.to->target) {
        const Edge entry = edge;
        tail = node(edge.to)->loop == edge.to
                   ? import_wrapped(reader, tail, edge.to, &entry, node(edge.to)->loop_followers, &edge)
                   : import_block(reader, tail, &edge);
    }
    if (tail)
        place_exit(reader, tail, &edge, edge.to->target);
}

Instruction *import_unstructured(Reader *reader, BasicBlocks blocks) {
    /* Each round deals with the outermost cycles that are left. */
    for (uint32_t round = 1;; round++) {
        reach_depth(reader, round);
        blocks = order_blocks(reader, blocks);
        find_dominators(reader, blocks);
        number_dominator_tree(blocks);
        const Cycles cycles = find_irreducible_cycles(reader, blocks);
        if (!cycles.count)
            break;
        for (uint32_t index = 0; index < cycles.count; index++) {
            BasicBlock *const dispatcher = add_dispatcher(reader, cycles.items[index]);
            PUSH(reader->context, blocks, dispatcher);
        }
    }
    find_loops(reader, blocks);
    find_followers(blocks);
    Instruction *const body = new_block(reader->module, 0);
    import_from(reader, body, (Edge){.to = blocks.items[0], .exit = new_exit(reader->module, NULL, 0)});
    return body;
}
