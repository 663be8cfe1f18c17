/* Copies of a loop and of its trips, from which a pass builds what is to stand in the loop's place.
 *
 * The loop's record stays, with its phis, as the region that holds the copies. They are plain: conditions
 * that the pass knows are set to constants, and the next walk folds them. */
#ifndef SPRY_OPT_LOOP_COPY_H
#define SPRY_OPT_LOOP_COPY_H

#include "analysis/induction.h"
#include "opt/optimizer.h"

/* What a pass that has copied a loop returns. */
enum { PROGRESS_OF_COPYING = PROGRESS_SIMPLER | PROGRESS_VALUES | PROGRESS_BRANCHES };

/* Why so many more copies of a loop cannot be made, or NULL. `most_growth` is in instructions. */
const char *objection_to_copies(const Optimizer *optimizer, uint32_t loop, uint32_t copies,
                                uint32_t most_growth);

/* Picks a loop that is in no picked one and holds none, and counts its copies against the module's limit. */
void pick_loop(Optimizer *optimizer, uint32_t loop, uint32_t copies);

/* Passes through phis all that leaves the picked loops. Of the loop analysis only the list of loops is left.
 */
void close_picked_loops(Optimizer *optimizer);

/* The `link` of each instruction of the loop is its latest copy. */
typedef struct {
    Optimizer *optimizer;
    Module *module;
    Instruction *whole; /* the loop's record */
    uint32_t control;   /* for copies of the loop */
    bool has_breaks;
    Instruction *entry; /* the loop's old blocks */
    Instruction *body;
    Instruction *continuing;
    Instruction *tail;  /* copies go after this */
    Instruction *state; /* the label whose phis stand for the header's on the next trip */
    Instructions copied;
} Copier;

/* Turns a picked loop's record into an empty if on `condition`, or with NULL an empty scope. */
Copier empty_loop(Optimizer *optimizer, uint32_t loop, const Instruction *condition);

/* Goes to the start of one of that region's blocks, in the state in which the loop was entered. */
void start_copies(Copier *copier, uint32_t block);

/* Appends one trip, whose breaks go to `label`. */
void copy_trip(Copier *copier, Instruction *label);

/* Appends the trips that remain of a loop whose test lets it repeat so often, which ends the block. `each`
 * may be NULL, and is called after each trip. */
typedef void AfterTrip(Copier *copier, uint32_t trip, const void *client);
void copy_last_trips(Copier *copier, LoopTest test, uint32_t repeats, AfterTrip *each, const void *client);

/* Appends a new loop, and goes to the start of its body. */
Instruction *start_new_loop(Copier *copier);

/* Fill the rest of the new loop: with the old one's blocks, or with a way back after the trips that it holds.
 */
void copy_blocks(Copier *copier, Instruction *loop, Instruction *label);
void add_back_edge(Copier *copier, const Instruction *loop);

/* Ends the block after a new loop, whose breaks are like the old one's. */
void end_after_loop(Copier *copier, Instruction *loop);

/* Appends a copy of the whole loop, which ends the block. */
void copy_loop(Copier *copier);

/* An exit that passes the state. */
Instruction *exit_with_state(const Copier *copier, const Instruction *label);

/* Gives a label in a list phis like the header's, and goes on after them with that state. */
void resume_with_state(Copier *copier, Instruction *label);

/* Makes the latest copy of an old if take one arm. */
void decide(const Copier *copier, const Instruction *region, uint32_t side);

#endif
