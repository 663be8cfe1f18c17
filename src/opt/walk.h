/* The rebuilding walk: one pass over a function that emits a new, simpler copy of it.
 *
 * The `link` of each value in the old tree is the new value that stands for it, and the `data` of each old
 * label is its Join. Code that is walked just once is not copied: its records move to the new tree. The parts
 * of the walk are:
 *
 *     rebuild.c   follows the tree, and folds branches
 *     join.c      carries the state of variables and memory along edges, and makes phis where they meet
 *     describe.c  says in debug instructions what promoted variables hold
 *     inline.c  promote.c  forward.c  unroll.c   one pass each */
#ifndef SPRY_OPT_WALK_H
#define SPRY_OPT_WALK_H

#include "ir/constant.h"
#include "opt/builder.h"
#include "opt/survey.h"

typedef struct Storage Storage;

/* One piece of state that changes along a path: a promoted variable's value, or one of its members, or else
 * the latest instruction that wrote some part of memory. NULL is undefined, or never written. */
typedef struct {
    Instruction *value;
    Instruction *type;        /* NULL for memory */
    const Storage *described; /* its variable, once a DebugDeclare has named that */
    uint16_t flags;           /* for its phis */
    uint32_t birth;           /* the positions, as the survey counts them, between which it matters */
    uint32_t death;
    uint32_t stamp;
    uint32_t row; /* in the table of a join that is being resolved */
} Slot;

/* Memory that anything may have written, and the buffers, any of which may alias any other. */
enum { SLOT_ANYTHING, SLOT_BUFFERS, FIXED_SLOT_COUNT };

typedef struct {
    uint32_t slot;
    Instruction *value;
} Change;

/* One setting of a slot. Revisions form a tree, in which a path's are those from its latest to the root. */
typedef struct {
    uint32_t previous; /* a lower number */
    uint32_t slot;
    Instruction *old_value;
} Revision;

/* A source variable that lives in a promoted one. An inlined function's parameter adds one for a while. */
typedef struct Declaration {
    const Instruction *instruction; /* DebugDeclare */
    const struct Declaration *next;
} Declaration;

/* The `data` of a variable in the new tree, and of a global one. */
struct Storage {
    uint32_t first_slot;
    uint32_t slot_count;
    bool is_promoted;
    bool is_split;   /* into a slot for each scalar, vector or matrix */
    bool is_private; /* only this function's loads and stores reach it */
    bool ignores_stores;
    bool keeps_stores;  /* in the new tree */
    bool is_indexed;    /* at run time, in the new tree */
    uint32_t last_read; /* the `order` of the latest load that stays */
    const Declaration *declarations;
};

/* One edge into a join. */
typedef struct Arrival {
    struct Arrival *next;
    Instruction *exit;
    Instruction **arguments;
    uint32_t first_change; /* its stretch of `changes`: since the arrival before, or else since the join's
                              region began */
    uint32_t end_change;
} Arrival;

typedef struct {
    Instruction *label; /* in the new tree; a scope has none until an exit arrives */
    uint32_t order;     /* of the label */
    const Location *location;
    Instruction *phis; /* in the old tree; they are `phi_count` instructions in a row */
    uint32_t phi_count;
    uint32_t revision; /* the latest where the region began */
    uint32_t arrived;  /* the latest at the last arrival, if there is one */
    uint32_t position; /* at which control goes on; slots that are dead by then are left out */
    uint32_t arrival_count;
    bool has_changes; /* on some arrival, to a slot that matters */
    Arrival *first;
    Arrival *last;
} Join;

/* A region that is made only if it turns out that more than its end exits to it. */
typedef struct {
    Join join;
    Instruction *before;
    Knowledge knowledge;
} Scope;

/* A function whose body is being walked: the one being rebuilt, or one being inlined. */
typedef struct {
    const Function *function;
    bool moves;                   /* the code at hand will not be walked again */
    Join *returns;                /* NULL unless it is inlined */
    Instruction *inlined_at;      /* DebugInlinedAt, or NULL */
    const Location *old_location; /* the latest that was translated, and the result */
    const Location *new_location;
} Frame;

typedef struct {
    Builder builder;
    Optimizer *optimizer;
    Module *module;
    Context *context; /* scratch */
    Survey survey;
    PassSet passes;
    Progress progress;
    Function *result;
    Functions queue;
    Frame frame;
    uint32_t subjects; /* Subject, of the new tree */
    bool promotes_private;
    bool has_unrolled;
    bool may_have_dropped_loads; /* with an arm, or by forwarding */
    bool has_escapes;            /* some variable stays in memory because its address is used */
    bool has_promoted_pointers;
    bool has_aggregate_phis;
    VECTOR(const Storage *) indexed;  /* those that stay in memory only because of their indices */
    VECTOR(const Storage *) internal; /* those whose stores matter only to this module */
    Instructions stored_globals;      /* the global variables that have a Storage */
    VECTOR(Storage *) declared;       /* once for each Declaration in force, in their order */
    Instructions tables;              /* the variables of `result` that hold a constant */

    VECTOR(Slot) slots;
    VECTOR(Revision) history; /* number 0 is the root */
    uint32_t revision;        /* the path's latest */
    VECTOR(Change) changes;
    uint32_t stamp;
    Storage buffers;
    uint32_t last_read; /* the `order` of the latest instruction that may read any memory */

    /* When a path exits, its state stays as it is until `settle` records it, so that a scope with no other
     * edge can simply go on. */
    bool has_ended;
    Join *leaving;
    Instruction **leaving_arguments;
    Instruction *spare_exit; /* the old one, if it may move */

    /* The old loop whose continuing block is being walked. It must keep its back edge while it is a loop. */
    const Instruction *loop_body;
    const Instruction *back_edge_if;
} Walk;

static inline bool runs(const Walk *walk, Pass pass) {
    return walk->passes & PASS_BIT(pass);
}

static inline Instruction *mapped(Instruction *value) {
    Instruction *const link = value->link; /* loaded in any case, which spares a branch */
    return is_global(value) ? value : link;
}

/* ---- rebuild.c ---- */

/* Walks from what follows a block's phis until the path ends. */
void walk_block(Walk *walk, Instruction *block);

/* A copy of an old instruction with new operands and location, in no list. */
Instruction *translate(Walk *walk, const Instruction *old);

/* Lets `value` stand for an old instruction. */
static inline void bind(Walk *walk, Instruction *old, Instruction *value) {
    old->link =
        UNLIKELY(old->flags & FLAG_NON_UNIFORM) ? keep_non_uniform(&walk->builder, old, value) : value;
}

/* Has a function rebuilt in its turn, because something still names it. */
void queue_function(Walk *walk, Function *function);

/* ---- join.c ---- */

/* Adds a slot, and returns its number. */
uint32_t add_slot(Walk *walk, Instruction *type, uint32_t flags);
void set_slot(Walk *walk, uint32_t slot, Instruction *value);

/* Notes when the slots from `first` on, which are those of a local variable, matter. */
void set_lifetime(Walk *walk, uint32_t first, const Usage *usage);

/* A slot's value, which is undefined if it was never set. */
static inline Instruction *read_slot(const Walk *walk, uint32_t slot) {
    Instruction *const value = walk->slots.items[slot].value;
    return value ? value : undefined_value(walk->module, walk->slots.items[slot].type);
}

/* A phi for a slot, in no list. */
Instruction phi_for_slot(const Walk *walk, uint32_t slot);

/* Appends a copy of `model`, which is a phi. */
Instruction *append_phi(Walk *walk, const Instruction *model);

/* Starts a join at `label`, for the exits to `old_label`. */
void open_join(Walk *walk, Join *join, Instruction *old_label, Instruction *label);

/* Ends the path with an exit, whose arguments are the old operands from `first` on. */
void leave(Walk *walk, Join *join, Instruction *old, uint32_t first);

/* Appends the exit of a path that has ended, and rewinds the state to what it was when `join` opened. */
void settle(Walk *walk, const Join *join);

/* Goes on after a join's label with the merged state and phis. False if nothing arrives there. */
bool resume_at(Walk *walk, Join *join);

/* If the path has just left for `join`, and nothing else did, goes on with it there, and returns true. */
bool flow_into(Walk *walk, const Join *join);

/* Closing a scope goes on after it, unless the path has ended. It returns whether it does go on. */
void open_scope(Walk *walk, Scope *scope, Instruction *old_label);
bool close_scope(Walk *walk, Scope *scope);

/* Notes that the invocations that run what follows may not be those that ran what came before. */
static inline void start_run(Walk *walk) {
    walk->builder.run = walk->module->next_order++;
}

/* ---- inline.c ---- */

void inline_call(Walk *walk, Instruction *call, Function *callee);

/* The location for the copy of an instruction of the current frame. */
const Location *inlined_location(Walk *walk, const Location *old);

/* ---- promote.c ---- */

/* Copies a function's variables into the result, and decides where each is kept. */
void declare_variables(Walk *walk, const Function *function);

/* The storage of the variable that a new pointer points into; NULL if that is not known. */
Storage *storage_of(Walk *walk, Instruction *pointer);

/* The storage of a new pointer, if that is a whole promoted variable in one slot, as most are; or NULL. */
static inline const Storage *single_slot_storage(const Instruction *pointer) {
    const Storage *const storage = pointer->opcode == OpVariable ? pointer->data : NULL;
    return storage && storage->is_promoted && !storage->is_split ? storage : NULL;
}

/* Notes a load or store that stays in memory. */
void note_access(Storage *storage, const Instruction *pointer);

/* Whether the walk has removed what kept some variable in memory, or its last load, as far as it can tell. */
bool has_freed_variables(const Walk *walk);

Instruction *load_promoted(Walk *walk, const Storage *storage, Instruction *pointer);
void store_promoted(Walk *walk, const Storage *storage, Instruction *pointer, Instruction *value);

/* ---- expand_copies.c ---- */

/* Replaces what would keep a variable in memory needlessly. */
void expand_copies(Module *module, Instruction *block);

/* ---- describe.c ---- */

/* Takes over a DebugDeclare of a promoted variable. False if it is of something else. */
bool declare_promoted(Walk *walk, const Instruction *declaration);

/* Ends all declarations but the first `count`. */
void end_declarations(Walk *walk, uint32_t count);

/* Whether a source variable that was declared before the join's region lives in this slot. */
bool is_declared_before(const Slot *slot, const Join *join);

/* Emit a DebugValue for each source variable concerned: for a store, or for what a slot now holds. */
void describe_store(Walk *walk, const Storage *storage, const Instruction *pointer, const Instruction *value);
void describe_slot(Walk *walk, uint32_t slot, const Location *location);

/* ---- forward.c ---- */

/* Emit a new load or store, unless it is needless. */
Instruction *emit_load(Walk *walk, Instruction *load);
void emit_store(Walk *walk, Instruction *store);

/* Emits a new opaque instruction, unless it is a store that nothing reads. */
void emit_opaque(Walk *walk, Instruction *instruction);

/* ---- unroll.c ---- */

/* Emits a loop as straight code, if it should be. */
bool try_unroll(Walk *walk, Instruction *loop);

/* Whether the next round might unroll a loop of the new tree, which has a back edge and so many breaks. */
bool may_be_unrolled(Walk *walk, const Instruction *loop, uint32_t breaks);

#endif
