/* What the files of the scheduler share: a block's dependences, and the bundle that is being filled. */
#ifndef SPRY_TARGET_R600_SCHEDULE_SCHEDULER_H
#define SPRY_TARGET_R600_SCHEDULE_SCHEDULER_H

#include "mir/liveness.h"
#include "target/r600/steps.h"

typedef struct R600Node R600Node;

typedef struct R600Link {
    R600Node *node;
    struct R600Link *next;
    uint32_t delay; /* of a successor: 0 if it may share the bundle */
} R600Link;

/* What a scalar or an element of a row holds from one write to the next. */
typedef struct {
    R600Link *readers; /* the latest first; those that are done are dropped from the front */
    uint32_t reads_left;
    uint32_t forwarded_at; /* the time at which PV or PS has it */
    bool outlives_block;
} R600Value;

typedef enum { R600_NODE_ALU, R600_NODE_FOUR_SLOTS, R600_NODE_FETCH, R600_NODE_OUTPUT } R600NodeKind;

/* Nodes are in an array, in the order of their instructions. */
struct R600Node {
    MirInstruction *instruction;
    R600Value **values; /* for each result and then each source, or NULL */
    R600Link *successors;
    R600Node *earlier, *later; /* among those that are not done */
    R600NodeKind kind;
    uint32_t blockers; /* predecessors that are not done */
    uint32_t earliest; /* time */
    uint32_t height;   /* bundles on the longest path from it */
    int32_t pressure;  /* the values alive after it, were the rest to run in order */
    bool is_done;
};

typedef struct {
    R600Node *nodes;
    uint32_t count;
    int32_t peak; /* of pressure */
} R600Graph;

static inline bool r600_is_column(const MirRegister *named) {
    return named->count > 1 && named->class != MIR_B32;
}

/* A graph for each block, by id. The instructions of the nodes are taken out of their blocks. What stays
 * needs no slot, and comes first; except the terminator, and an `arrive` before a return. */
R600Graph *r600_dependences(MirFunction *function, const R600Kernel *kernel, MirLiveness *liveness);

typedef struct {
    MirInstruction *slots[R600_SLOT_COUNT];
    R600Reads reads;
    R600Lines lines; /* of its clause, with its own */
} R600Bundle;

/* The channels, as bits, in which an instruction's result could join a bundle as far as slots go. */
uint32_t r600_open_channels(const R600Chip *chip, const R600Bundle *bundle,
                            const MirInstruction *instruction);

/* Adds an instruction with these reads and a result in an open channel, if the ports and the locks allow. It
 * may move another to the trans slot. */
bool r600_join_bundle(const R600Chip *chip, R600PortRule rule, R600Bundle *bundle,
                      MirInstruction *instruction, const R600Read *reads, uint32_t channel);

/* Puts a bundle before `place`, and returns how many slots of its clause it takes. */
uint32_t r600_close_bundle(MirFunction *function, const R600Bundle *bundle, MirInstruction *place);

#endif
