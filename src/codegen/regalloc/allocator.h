/* What the parts of the register allocator share. A value is a virtual register's number. */
#ifndef SPRY_CODEGEN_REGALLOC_ALLOCATOR_H
#define SPRY_CODEGEN_REGALLOC_ALLOCATOR_H

#include "codegen/regalloc/regalloc.h"

enum { NOWHERE = MOST_REGISTERS };

/* What the registers hold. A live value that is in none is in its slot, or is a constant. */
typedef struct {
    Registers occupied;
    Registers dirty; /* those whose value is not in its slot too */
    uint32_t values[MOST_REGISTERS];
} State;

/* Time counts instructions in the layout, two ticks each: sources are read on the even one, and the result is
 * written on the odd one. COLD_TIME is added in cold blocks, which puts them after all others. */
enum { COLD_TIME = 1 << 30 };

typedef struct Loop Loop;
struct Loop {
    const MirBlock *header;
    Loop *outer; /* or NULL; a cold loop is in no hot one */
    uint32_t start, end;
    uint32_t first_barrier, last_barrier; /* times, or 0 if it has none */
    uint32_t pressure[MOST_BANKS];
};

typedef struct {
    uint32_t start, end;
    uint32_t first_barrier, last_barrier;
    uint32_t live_in[MOST_BANKS];  /* how many values */
    uint32_t pressure[MOST_BANKS]; /* the most values that are live at once */
    const Loop *loop;              /* the innermost of its own temperature, or NULL */
    const MirBlock *rejoin;        /* for a cold block, a hot one that it leads to, or NULL */
    bool is_allocated;
    State entry, exit;
} BlockFacts;

typedef struct {
    const MirInstruction *constant; /* its only definition, if that can be repeated */
    uint32_t first_event;           /* its reads and writes, up to the next value's */
    uint32_t heir;                  /* a value that would like to take over its register, or itself */
    const Loop *listed_for;         /* the latest loop to take it as a candidate */
    uint8_t bank;
    uint8_t place;  /* its register, or NOWHERE */
    uint8_t latest; /* the last that it had, or NOWHERE */
    bool crosses_blocks, has_slot;
    bool is_variable; /* several blocks write it */
} ValueFacts;

enum { DEAD_RESULT = 1 << 15 };

typedef struct {
    MirFunction *function;
    Context *context;
    const RegisterFile *file;
    uint32_t bank_count;
    MirBlocks order;    /* the blocks as they came, without those made for edges */
    BlockFacts *blocks; /* by id */
    ValueFacts *values;
    MirLiveness *liveness;
    uint32_t *events; /* times, in order for each value */
    uint16_t
        *deaths; /* by instruction: a bit for each source that is read for the last time, and DEAD_RESULT */
    VECTOR(MirOperand *) slot_operands; /* each holds its value until slots are assigned */
} Allocator;

static inline Registers allocatable(const Allocator *allocator, uint32_t bank) {
    return allocator->file->banks[bank].allocatable;
}

static inline const Constraints *constraints_of(const Allocator *allocator,
                                                const MirInstruction *instruction) {
    return &allocator->file->constraints[instruction->opcode];
}

static inline bool is_live_in(const Allocator *allocator, const MirBlock *block, uint32_t value) {
    return mir_set_has(allocator->liveness->ends[block->id].in, value);
}

/* The register that holds a value, or NOWHERE. */
static inline uint32_t place_in(const Allocator *allocator, const State *state, uint32_t value) {
    FOR_EACH_REGISTER (number, state->occupied & allocatable(allocator, allocator->values[value].bank))
        if (state->values[number] == value)
            return number;
    return NOWHERE;
}

/* lives.c: settles which blocks are cold, and fills in all the facts but the states. */
void regalloc_study_lives(Allocator *allocator);

/* The first of a value's events from `time` on. Its last is before that of the next value. */
const uint32_t *regalloc_event_from(const Allocator *allocator, uint32_t value, uint32_t time);

/* How long after `time` a value is next needed. Leaving a loop, or the hot path, takes very long. */
uint64_t regalloc_next_use(const Allocator *allocator, const Loop *loop, uint32_t value, uint32_t time);

/* edges.c: chooses a block's entry state from the predecessors that are allocated. */
void regalloc_choose_entry_state(Allocator *allocator, const MirBlock *block);

/* Adds what takes each exit state to the entry states that follow it, and makes the final layout. */
void regalloc_join_states(Allocator *allocator);

/* slots.c: where new instructions go. */
typedef struct {
    MirBlock *block;
    MirInstruction *before;
} Cursor;

void regalloc_insert_move(Allocator *allocator, Cursor cursor, uint32_t to, uint32_t from);
void regalloc_insert_spill(Allocator *allocator, Cursor cursor, uint32_t value, uint32_t from);
void regalloc_insert_reload(Allocator *allocator, Cursor cursor, uint32_t value, uint32_t to);

/* Makes an operand name a value's slot. */
void regalloc_use_slot(Allocator *allocator, MirOperand *operand, uint32_t value);

/* Places the slots in the frame. Values that are never live together share one. */
void regalloc_assign_slots(Allocator *allocator);

#endif
