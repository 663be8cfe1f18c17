/* Structured control flow (SPIR-V 2.11), in linear time. Each block gets its innermost construct from its
 * structural dominator. A branch must then stay in its construct, or be one of the exits that SPIR-V lists.
 */
#include "validate/flow.h"

typedef enum { FUNCTION, SELECTION, SWITCH, CASE, LOOP, CONTINUE } Kind;

typedef struct Construct Construct;
struct Construct {
    Kind kind;
    uint32_t depth;
    uint32_t header; /* the block with the merge instruction */
    uint32_t start;
    uint32_t falls_to; /* from a case: the next one's start */
    bool is_fallen_into;
    bool is_in_continue;
    const Construct *loop;   /* the innermost LOOP or CONTINUE, or NULL */
    const Construct *choice; /* the innermost SWITCH within that, or NULL */
};

typedef struct {
    Construct *around; /* the block */
    Construct *inside; /* its terminator, which differs for a header */
    uint32_t back_edge_count;
    bool is_named; /* as a merge block or continue target, or by an earlier branch that chooses */
} Position;

typedef struct {
    Scan *scan;
    const Block *blocks;
    Position *positions;
} Structure;

static Construct *open_construct(const Structure *structure, const Construct *outer, Kind kind,
                                 uint32_t header, uint32_t start) {
    Scan *const scan = structure->scan;
    Construct *const construct = allocate(scan->context, sizeof *construct);
    const bool is_loop = kind == LOOP || kind == CONTINUE;
    *construct = (Construct){.kind = kind,
                             .depth = outer->depth + (kind != CASE),
                             .header = header,
                             .start = start,
                             .falls_to = NOWHERE,
                             .is_in_continue = outer->is_in_continue || kind == CONTINUE,
                             .loop = is_loop ? construct : outer->loop,
                             .choice = kind == SWITCH ? construct
                                       : is_loop      ? NULL
                                                      : outer->choice};
    return construct;
}

static bool has_edge(const Structure *structure, uint32_t from, uint32_t to) {
    const Edge *const edges = structure->scan->flow->edges.items;
    for (uint32_t edge = structure->blocks[to].latest_source; edge != NOWHERE;
         edge = edges[edge].previous_source)
        if (edges[edge].from == from)
            return true;
    return false;
}

static bool is_reached(const Structure *structure, uint32_t block) {
    return block != NOWHERE && structure->blocks[block].rank != NOWHERE;
}

static Construct *construct_around(const Structure *structure, uint32_t index) {
    Scan *const scan = structure->scan;
    const Block *const block = &structure->blocks[index];
    const uint32_t parent = block->trees[BY_STRUCTURE].parent;
    REQUIRE(parent != NOWHERE, "it is the continue target of more than one loop");
    const Position *const above = &structure->positions[parent];
    if (is_reached(structure, block->merge_of)) {
        REQUIRE(parent == block->merge_of, "a header must structurally dominate its merge block");
        return above->around;
    }
    if (parent == block->continue_of)
        return open_construct(structure, above->around, CONTINUE, parent, index);
    if (above->inside->kind != SWITCH)
        return above->inside;
    REQUIRE(has_edge(structure, parent, index), "several cases lead to this block, which starts no case");
    return open_construct(structure, above->inside, CASE, parent, index);
}

static void place_block(const Structure *structure, uint32_t index, Construct *around) {
    Scan *const scan = structure->scan;
    const Block *const block = &structure->blocks[index];
    Position *const position = &structure->positions[index];
    position->around = position->inside = around;
    if (!block->merge)
        return;
    const Kind kind = block->continue_block == index                  ? CONTINUE
                      : block->continue_block != NOWHERE              ? LOOP
                      : encoded_opcode(block->terminator) == OpSwitch ? SWITCH
                                                                      : SELECTION;
    position->inside = open_construct(structure, around, kind, index, index);
    require_within(scan, LIMIT_NESTING, position->inside->depth);
    scan->instruction = block->merge;
    REQUIRE(structure->blocks[block->merge_block].rank > block->rank,
            "a header must structurally dominate its merge block");
    REQUIRE(kind != LOOP || structure->blocks[block->continue_block].trees[BY_STRUCTURE].parent == index,
            "a loop's header must structurally dominate its continue target");
}

static bool branches_to(const Structure *structure, const Block *block, uint32_t to) {
    const Edge *const edges = &structure->scan->flow->edges.items[block->first_edge];
    return block->edge_count <= 2 && (edges[0].to == to || edges[block->edge_count - 1].to == to);
}

static bool is_exit(const Structure *structure, const Block *from, const Construct *construct, uint32_t to) {
    const Block *const blocks = structure->blocks;
    if (construct->kind == SELECTION && to == blocks[construct->header].merge_block)
        return true;
    if (construct->choice && to == blocks[construct->choice->header].merge_block)
        return true;
    const Construct *const loop = construct->loop;
    if (!loop || construct->kind == SWITCH)
        return false;
    if (loop->kind == LOOP)
        return to == blocks[loop->header].merge_block || to == blocks[loop->header].continue_block;
    return to == blocks[loop->header].merge_block && branches_to(structure, from, loop->header);
}

static void check_edge(const Structure *structure, uint32_t from, uint32_t to) {
    Scan *const scan = structure->scan;
    const Block *const block = &structure->blocks[from];
    Construct *const construct = structure->positions[from].inside;
    Construct *const target = structure->positions[to].around;
    if (structure->blocks[to].rank <= block->rank) {
        REQUIRE(construct->kind == CONTINUE && construct->header == to,
                "only the end of a continue construct can branch back, and only to its loop's header");
        structure->positions[to].back_edge_count++;
        return;
    }
    if (target == construct || is_exit(structure, block, construct, to))
        return;
    REQUIRE(target->kind == CASE && target->start == to && target->header == construct->header &&
                (construct->kind == CASE || construct->kind == SWITCH),
            "it enters or leaves a construct in a way that is not structured");
    if (construct->kind == SWITCH || construct->falls_to == to)
        return;
    REQUIRE(construct->falls_to == NOWHERE && !target->is_fallen_into,
            "a case can fall through to only one other, and from only one");
    construct->falls_to = to;
    target->is_fallen_into = true;
}

static void check_terminator(const Structure *structure, uint32_t index) {
    Scan *const scan = structure->scan;
    const Block *const block = &structure->blocks[index];
    const Edge *const edges = scan->flow->edges.items;
    const uint32_t opcode = encoded_opcode(block->terminator);
    scan->instruction = block->terminator;
    REQUIRE(block->edge_count || !structure->positions[index].inside->is_in_continue,
            "a continue construct can only be left at its back edge");
    uint32_t fresh_count = 0;
    for (uint32_t edge = block->first_edge; edge < block->first_edge + block->edge_count; edge++) {
        const Block *const target = &structure->blocks[edges[edge].to];
        Position *const position = &structure->positions[edges[edge].to];
        check_edge(structure, index, edges[edge].to);
        fresh_count += !position->is_named && target->merge_of == NOWHERE && target->continue_of == NOWHERE &&
                       target->continue_block != edges[edge].to;
        position->is_named |= opcode != OpBranch;
    }
    const bool is_selection = block->merge && block->continue_block == NOWHERE;
    REQUIRE(is_selection || (opcode != OpSwitch && fresh_count < 2), "it needs an OpSelectionMerge");
}

static uint32_t fall_from(const Structure *structure, uint32_t header, uint32_t target) {
    const Construct *const construct = structure->positions[target].around;
    return construct->kind == CASE && construct->header == header ? construct->falls_to : NOWHERE;
}

static void check_order_of_cases(const Structure *structure, uint32_t header) {
    Scan *const scan = structure->scan;
    const uint32_t *const words = scan->instruction = structure->blocks[header].terminator;
    const uint32_t step = case_size(scan, words);
    const uint32_t end = encoded_size(words);
    uint32_t unlisted_default = block_of(scan, words[2]);
    for (uint32_t index = 2 + step; index < end; index += step)
        unlisted_default = words[index] == words[2] ? NOWHERE : unlisted_default;
    for (uint32_t index = 2 + step; index < end; index += step) {
        const uint32_t target = block_of(scan, words[index]);
        const uint32_t next = index + step < end ? block_of(scan, words[index + step]) : NOWHERE;
        uint32_t fall = fall_from(structure, header, target);
        if (fall != NOWHERE && fall == unlisted_default)
            fall = fall_from(structure, header, fall);
        REQUIRE(fall == NOWHERE || next == target || next == fall,
                "a case that falls through must be listed just before the one that it falls to");
    }
}

void check_constructs(Scan *scan) {
    const Flow *const flow = scan->flow;
    const Structure structure = {scan, flow->blocks.items,
                                 NEW_ARRAY(scan->context, Position, flow->blocks.count)};
    Construct function = {.kind = FUNCTION, .header = NOWHERE};
    for (uint32_t rank = 0; rank < flow->order.count; rank++) {
        const uint32_t index = flow->order.items[rank];
        scan->instruction = structure.blocks[index].label;
        place_block(&structure, index, rank ? construct_around(&structure, index) : &function);
    }
    for (uint32_t rank = 0; rank < flow->order.count; rank++)
        check_terminator(&structure, flow->order.items[rank]);
    for (uint32_t rank = 0; rank < flow->order.count; rank++) {
        const uint32_t index = flow->order.items[rank];
        const Block *const block = &structure.blocks[index];
        scan->instruction = block->merge;
        REQUIRE(block->continue_block == NOWHERE || structure.positions[index].back_edge_count == 1,
                "a loop must have exactly one back edge");
        if (encoded_opcode(block->terminator) == OpSwitch)
            check_order_of_cases(&structure, index);
    }
}
