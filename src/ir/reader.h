/* What the parts of the reader share. While a module is read, each instruction's `number` is the word at
 * which it starts in the input. */
#ifndef SPRY_IR_READER_H
#define SPRY_IR_READER_H

#include "ir/effect.h"
#include "ir/read.h"
#include "ir/tree.h"

typedef struct BasicBlock BasicBlock;
typedef VECTOR(BasicBlock *) BasicBlocks;

/* There is one edge for each distinct target of a branch. */
typedef struct Edge {
    BasicBlock *from;
    BasicBlock *to;
    Instruction *exit; /* carries the arguments for the phis of `to`; has no label yet */
    Operands cases;
    bool is_default;
    struct Edge *next_incoming;
} Edge;

struct BasicBlock {
    Instruction *label; /* OpLabel; the phis and then the instructions follow it */
    Instruction *last;
    Instruction *merge; /* OpSelectionMerge, OpLoopMerge or NULL */
    Instruction *terminator;
    const Function *function;

    /* Set by connect_blocks. */
    Instruction *condition; /* or selector, if there is more than one edge */
    bool is_switch;
    Edge *edges;
    uint32_t edge_count;
    uint32_t phi_count;
    Edge *incoming;

    /* Set by order_blocks. */
    uint32_t order; /* in reverse postorder, from 1; 0 if unreachable */
    uint32_t forward_edge_count;

    /* For building the tree. */
    Instruction *target; /* the label that edges to this block exit to, while there is one */
    bool is_placed;
    void *data;
};

typedef struct {
    const Instruction *caller; /* OpFunction */
    const Instruction *callee;
    uint32_t position;
} Call;

typedef struct {
    const Function *function;
    Instruction *instruction;
} Local;

typedef struct {
    Context *context; /* scratch: what outlives reading comes from the module's */
    Module *module;
    const Binary *binary;
    Instruction **ids; /* the module's `input_ids` */
    uint32_t id_bound;
    uint32_t position;      /* of the instruction being read */
    uint32_t forward_count; /* of ids that are used and not yet defined */
    uint32_t depth;         /* of the tree being built */
    uint32_t deepest;       /* under the if that import_structured is at */
    BasicBlocks entered;    /* the blocks whose `target` is a block, in the order of their first exits */
    BasicBlocks joins;      /* that import_structured has met, but not placed */
    VECTOR(Call) calls;     /* in the input's order */
    bool has_replacements;
    VECTOR(bool) is_id;

    bool has_groups;               /* of decorations, whose ids are neither global nor local */
    bool is_doubtful;              /* the instruction at hand uses an id too early, or may use a group */
    uint32_t derivation_count;     /* of access chains and copies */
    Instructions doubtful_globals; /* entry points, and those whose operands may turn out to be local */
    VECTOR(Local) postponed;       /* whose types could not be checked when they were read, or did not fit */
} Reader;

/* Fails with SPRY_INVALID_INPUT and the place of the instruction that starts at word `position`. */
_Noreturn void refuse(const Reader *reader, uint32_t position, const char *cause);

/* What an id defines; an IrForward, to be filled in, if that comes later. */
Instruction *reference_ahead(Reader *reader, uint32_t id);
static ALWAYS_INLINE Instruction *reference(Reader *reader, uint32_t id) {
    Instruction *const definition = id < reader->id_bound ? reader->ids[id] : NULL;
    return LIKELY(definition && definition->opcode != IrForward) ? definition : reference_ahead(reader, id);
}

/* Fills `is_id`, or refuses operands that the grammar does not allow. False if it cannot tell. */
bool find_ids(Reader *reader, uint32_t opcode, ExtendedSet set, const uint32_t *operands, uint32_t count);

/* Sets the effect of a checked instruction, unless something is volatile. Then check_tree sets them all. */
static inline void set_first_effect(const Module *module, Instruction *instruction) {
    if (!module->features.has_volatile)
        instruction->effect = (uint8_t)effect_of(module, instruction);
}

/* The checks at the end of the input, in their order: of the ids that were used early, and of `postponed`. */
void check_references(const Reader *reader);
void check_postponed(const Reader *reader);

/* Checks dominance in a function's new tree, and completes its effects. */
void check_tree(const Reader *reader, const Function *function, BasicBlocks blocks);

/* Attach a name, or a decoration or a group's decorations, to its targets. */
void read_name(Reader *reader, uint32_t opcode, const uint32_t *operands, uint32_t count);
void read_decoration(Reader *reader, uint32_t opcode, const uint32_t *operands, uint32_t count);

/* Notes what a capability, memory model or execution mode means for the optimizer. */
void note_features(Features *features, const Instruction *instruction);

/* Refuses a module in which a function can come to call itself. */
void refuse_recursion(const Reader *reader);

/* Makes the edges of a function's blocks, and moves the operands of phis onto them. */
void connect_blocks(Reader *reader, BasicBlocks blocks);

/* Links each edge into its target's list, and returns the reachable blocks in reverse postorder. */
BasicBlocks order_blocks(Reader *reader, BasicBlocks blocks);

/* Build a function's tree: by following its merge instructions, or without their help. */
Instruction *import_structured(Reader *reader, BasicBlocks blocks);
Instruction *import_unstructured(Reader *reader, BasicBlocks blocks);

/* Refuses a block that several branches lead to, and that has no place in the tree. */
_Noreturn void refuse_unstructured(const Reader *reader, const BasicBlock *block);

/* Notes that the tree gets this deep, and fails if that is too deep. */
void reach_depth(Reader *reader, uint32_t depth);

/* Steps that both importers take. Each appends to the list that ends at `tail`, and returns the new end. */

/* Appends new phis like those of `block`, and sets `arrival` to an edge that passes them on to it. */
Instruction *place_phis(Reader *reader, Instruction *tail, BasicBlock *block, Edge *arrival);

/* The same for a block that is certain to be placed next. Its own phis move, so their uses need no change. */
Instruction *move_phis(Instruction *tail, BasicBlock *block, Edge *arrival);

/* Appends the instructions of the block that an edge leads to, with its phis replaced by the arguments. */
Instruction *place_block(Reader *reader, Instruction *tail, const Edge *edge);

/* Appends the edge's exit, aimed at `label`. */
Instruction *place_exit(Reader *reader, Instruction *tail, const Edge *edge, Instruction *label);

/* Appends a region for the terminator of `block`, or a loop for its header. Each is closed by leave_region.
 */
Instruction *enter_region(Reader *reader, Instruction *tail, const BasicBlock *block, uint32_t opcode,
                          uint32_t count);
static inline void leave_region(Reader *reader) {
    reader->depth--;
}

/* Whether a block ends in a two-way branch, of which just one side is an exit. */
static inline bool is_guard(const BasicBlock *block) {
    return !block->is_switch && block->edge_count == 2 &&
           !block->edges[0].to->target != !block->edges[1].to->target;
}

/* Appends such a branch, and sets `next` to its other side. */
Instruction *place_guard(Reader *reader, Instruction *tail, const BasicBlock *block, Edge *next);

/* Makes a switch's block the one that is chosen for an edge's cases. */
void take_cases(Reader *reader, Instruction *block, const Edge *edge);

#endif
