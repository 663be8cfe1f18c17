/* Control flow as a tree.
 *
 * A function's body is a block: a list of instructions, some of which are regions that hold more blocks.
 *
 *     IrIf      condition, control, then, else
 *     IrSwitch  selector, control, one block a case; a block's operands are its values, two words each
 *     IrLoop    0, control, entry, body, continuing; the entry's operands are the control's parameters
 *     IrScope   0, 0, body
 *
 * Control never falls out of a block. It leaves by a return, a kill or an IrExit, whose operands are a
 * label and one argument for each of that label's phis. A label is an enclosing region, to go on after it,
 * or a FLAG_JOINED block of an enclosing region: a loop's body or continuing block, or a case that is
 * fallen into. A label's phis follow it in the list and have no operands. A region that no exit names
 * ends its block.
 *
 * A loop's entry is nothing but an exit to its body. The only other exit to the body is the back edge, at
 * the end of the continuing block. A case that is fallen into has such an entry too, just before it.
 *
 * Values follow SSA's dominance rule and not the tree's nesting: one that is defined in a region may be
 * used after it, if every exit to the region passes the definition. */
#ifndef SPRY_IR_TREE_H
#define SPRY_IR_TREE_H

#include "ir/module.h"

enum { REGION_CONDITION, REGION_CONTROL, FIRST_BLOCK };
enum { IF_THEN, IF_ELSE };
enum { LOOP_ENTRY, LOOP_BODY, LOOP_CONTINUING };
enum { EXIT_LABEL, FIRST_ARGUMENT };

/* SPIR-V's own limit. It bounds the recursion of every pass. */
enum { MOST_NESTING = 1023 };

static inline bool is_region(const Instruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    return opcode == IrIf || opcode == IrSwitch || opcode == IrLoop || opcode == IrScope;
}
static inline uint32_t block_count(const Instruction *region) {
    return region->count - FIRST_BLOCK;
}
static inline Instruction *block_at(const Instruction *region, uint32_t index) {
    return value_at(region, FIRST_BLOCK + index);
}
static inline Instruction *exit_label(const Instruction *exit) {
    return value_at(exit, EXIT_LABEL);
}
static inline bool is_exit_to(const Instruction *instruction, const Instruction *label) {
    return instruction && instruction->opcode == IrExit && exit_label(instruction) == label;
}

/* The values for which a switch chooses a block. */
static inline uint32_t case_count(const Instruction *block) {
    return block->count / 2U;
}
static inline uint64_t case_at(const Instruction *block, uint32_t index) {
    return literal_at(block, 2 * index) | (uint64_t)literal_at(block, 2 * index + 1) << 32;
}

#define FOR_EACH_INSTRUCTION(instruction, block) \
    for (Instruction *instruction = (block)->next; instruction; (instruction) = (instruction)->next)
#define FOR_EACH_PHI(phi, label) \
    for (Instruction *phi = (label)->next; (phi) && (phi)->opcode == OpPhi; (phi) = (phi)->next)
#define FOR_EACH_BLOCK(index, region) for (uint32_t index = 0; (index) < block_count(region); (index)++)

/* Some passes chain a label's exits through `link`: they clear the chains on reaching the region, and add
 * each exit as they pass it, so the latest comes first. */
#define FOR_EACH_EDGE(exit, label) for (Instruction *exit = (label)->link; exit; (exit) = (exit)->link)
void clear_edges(Instruction *region);
static inline void add_edge(Instruction *exit) {
    exit->link = exit_label(exit)->link;
    exit_label(exit)->link = exit;
}

/* Chains the edges of every label under a block. */
void chain_edges(Instruction *block);

/* Puts `instruction` after `place`, and returns it. */
static inline Instruction *insert_after(Instruction *place, Instruction *instruction) {
    instruction->next = place->next;
    place->next = instruction;
    return instruction;
}

/* An empty block. */
Instruction *new_block(Module *module, uint32_t flags);

/* A region with `count` empty blocks. `condition` is NULL for a loop or scope. */
Instruction *new_region(Module *module, uint32_t opcode, const Instruction *condition, uint32_t control,
                        uint32_t count);

/* An exit, whose arguments the caller sets. */
Instruction *new_exit(Module *module, const Instruction *label, uint32_t argument_count);

/* Drops an exit's arguments, and makes room for the caller to append `count` others. */
void make_room_for_arguments(Module *module, Instruction *exit, uint32_t count);

/* Gives an exit `count` more arguments, and returns them for the caller to set. */
Operand *extend_arguments(Module *module, Instruction *exit, uint32_t count);

/* How many phis a label has. */
uint32_t count_phis(const Instruction *label);

/* `if (condition) exit;`, after which the list goes on. With `when` false, `if (!condition) exit;`. */
Instruction *new_guard(Module *module, const Instruction *condition, bool when, Instruction *exit);

/* The block that an if or switch chooses when its condition has these bits. */
uint32_t chosen_block(const Instruction *region, uint64_t condition);

/* A label's last phi, or the label if it has none. */
Instruction *last_phi(Instruction *label);

/* The last instruction of the list that `instruction` is in. */
Instruction *last_instruction(Instruction *instruction);

/* Whether a block leaves the function with this opcode. */
static inline bool leaves_function(uint32_t opcode) {
    return is_kind(opcode, KIND_END);
}

/* The exit of a block that holds nothing else but debug instructions, or NULL. */
Instruction *lone_exit(const Instruction *block);

/* For an if whose edges are chained, and which SPIR-V can write as a conditional branch without a merge
 * instruction, the arm that is a lone exit to an outer label. Otherwise NULL. */
Instruction *guard_arm(Instruction *region);

/* The exit that a loop's continuing block takes to its body, or NULL if the loop never repeats. */
Instruction *back_edge(const Instruction *loop);

/* Applies resolve_operands to everything under a block. */
void resolve_block(Instruction *block);

#endif
