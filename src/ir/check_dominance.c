/* Checks that definitions dominate their uses, in one walk over the tree.
 *
 * A stretch is a run of instructions from a block's start or a region's end up to the next region or
 * terminator. Tree order meets every edge to a stretch before the stretch itself, back edges aside, so the
 * dominator tree of stretches grows a leaf at a time. Each leaf also points at a distant ancestor, which
 * makes searches logarithmic (Myers, "An applicative random-access stack", 1983). */
#include "ir/tree.h"
#include "ir/verify.h"

/* Stretches are numbered in tree order, so a dominator has the lower number. */
enum { FIRST_STRETCH = 0, UNREACHABLE = INT32_MAX };

typedef struct {
    uint32_t parent;
    uint32_t ancestor;
    uint32_t depth;
} Stretch;

/* A definition's `number` is its stretch. A label's is the nearest one that dominates its edges so far. */
typedef struct {
    Context *context;
    VECTOR(Stretch) stretches;
    void *stamp; /* in `data` of the definitions met so far */
    StrayDebug stray_debug;
    const Instruction *culprit;
} Dominance;

static uint32_t new_stretch(Dominance *dominance, uint32_t parent) {
    if (parent == UNREACHABLE)
        return UNREACHABLE;
    const Stretch near = dominance->stretches.items[parent];
    const Stretch far = dominance->stretches.items[near.ancestor];
    const uint32_t farthest_depth = dominance->stretches.items[far.ancestor].depth;
    const bool equal_leaps = near.depth - far.depth == far.depth - farthest_depth;
    PUSH(dominance->context, dominance->stretches,
         (Stretch){parent, equal_leaps ? far.ancestor : parent, near.depth + 1});
    return dominance->stretches.count - 1;
}

/* The nearest dominator of `stretch` whose number is at most `limit`. */
static uint32_t climb(const Dominance *dominance, uint32_t stretch, uint32_t limit) {
    while (stretch > limit) {
        const Stretch *const at = &dominance->stretches.items[stretch];
        stretch = at->ancestor >= limit ? at->ancestor : at->parent;
    }
    return stretch;
}

static uint32_t common_dominator(const Dominance *dominance, uint32_t left, uint32_t right) {
    if (left == UNREACHABLE || right == UNREACHABLE)
        return left < right ? left : right;
    while (left != right) {
        left = climb(dominance, left, right);
        right = climb(dominance, right, left);
    }
    return left;
}

static void define(const Dominance *dominance, Instruction *value, uint32_t stretch) {
    value->data = dominance->stamp;
    value->number = stretch;
}

/* Code that is never reached may use whatever precedes it. */
static inline bool is_available(const Dominance *dominance, const Instruction *value, uint32_t stretch) {
    if (is_global(value))
        return true;
    if (value->data != dominance->stamp)
        return false;
    return value->number == stretch || value->number == FIRST_STRETCH || stretch == UNREACHABLE ||
           climb(dominance, stretch, value->number) == value->number;
}

static inline bool has_operands(const Dominance *dominance, const Instruction *user, uint32_t first,
                                uint32_t end, uint32_t stretch) {
    for (uint32_t index = first; index < end; index++)
        if (is_value(user->operands[index]) && !is_available(dominance, value_at(user, index), stretch))
            return false;
    return true;
}

static bool blame(Dominance *dominance, const Instruction *user) {
    dominance->culprit = user;
    return false;
}

static bool walk_block(Dominance *dominance, Instruction *block, uint32_t stretch);

static NEVER_INLINE bool walk_region(Dominance *dominance, Instruction *region, uint32_t stretch) {
    if (!has_operands(dominance, region, REGION_CONDITION, FIRST_BLOCK, stretch))
        return blame(dominance, region);
    region->number = UNREACHABLE;
    FOR_EACH_BLOCK (index, region) {
        Instruction *const block = block_at(region, index);
        block->number = block->flags & FLAG_JOINED ? UNREACHABLE : stretch;
    }
    FOR_EACH_BLOCK (index, region) {
        Instruction *const block = block_at(region, index);
        if (!walk_block(dominance, block, new_stretch(dominance, block->number)))
            return false;
    }
    return true;
}

static bool walk_block(Dominance *dominance, Instruction *block, uint32_t stretch) {
    for (Instruction *previous = block, *instruction; (instruction = previous->next);
         previous = instruction) {
        if (is_region(instruction)) {
            if (!walk_region(dominance, instruction, stretch))
                return false;
            stretch = new_stretch(dominance, instruction->number);
        } else if (instruction->opcode == IrExit) {
            if (!has_operands(dominance, instruction, FIRST_ARGUMENT, instruction->count, stretch))
                return blame(dominance, instruction);
            Instruction *const label = exit_label(instruction);
            label->number = common_dominator(dominance, label->number, stretch);
        } else if (has_operands(dominance, instruction, 0, instruction->count, stretch)) {
            define(dominance, instruction, stretch);
        } else if (is_debug_information(instruction) && dominance->stray_debug == STRAY_DEBUG_DROPPED) {
            previous->next = instruction->next;
            instruction = previous;
        } else {
            return blame(dominance, instruction);
        }
    }
    return true;
}

static bool walk_function(Dominance *dominance, const Function *function) {
    for (uint32_t index = 0; index < function->parameters.count; index++)
        define(dominance, function->parameters.items[index], FIRST_STRETCH);
    for (uint32_t index = 0; index < function->variables.count; index++) {
        Instruction *const variable = function->variables.items[index];
        if (!has_operands(dominance, variable, 0, variable->count, FIRST_STRETCH))
            return blame(dominance, variable);
        define(dominance, variable, FIRST_STRETCH);
    }
    return !function->body || walk_block(dominance, function->body, FIRST_STRETCH);
}

const char *check_dominance(const Module *module, const Function *function, StrayDebug stray_debug,
                            const Instruction **culprit) {
    Stretch first_stretches[128];
    first_stretches[FIRST_STRETCH] = (Stretch){FIRST_STRETCH, FIRST_STRETCH, 0};
    Dominance dominance = {.context = module->context,
                           .stretches = {first_stretches, 1, COUNT_OF(first_stretches)},
                           .stamp = new_stamp(module),
                           .stray_debug = stray_debug};
    if (walk_function(&dominance, function))
        return NULL;
    *culprit = dominance.culprit;
    return "an operand's definition does not dominate its use";
}
