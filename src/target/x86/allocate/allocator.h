/* What the parts of the register allocator share. A value is a virtual register's number. */
#ifndef SPRY_TARGET_X86_ALLOCATE_ALLOCATOR_H
#define SPRY_TARGET_X86_ALLOCATE_ALLOCATOR_H

#include "target/x86/abi.h"
#include "target/x86/operands.h"

typedef uint32_t Registers; /* a bit for each */

#define REGISTER_BIT(number) ((Registers)1 << (number))
#define FOR_EACH_REGISTER(number, registers)           \
    for (uint32_t number, number##_left = (registers); \
         number##_left && ((number) = lowest_one(number##_left), true); number##_left &= number##_left - 1)

enum { GENERAL_BANK, VECTOR_BANK, BANK_COUNT };
enum { NOWHERE = X86_REGISTER_COUNT };

/* What the registers hold. A live value that is in none is in its slot, or is a constant. */
typedef struct {
    Registers occupied;
    Registers dirty; /* those whose value is not in its slot too */
    uint32_t values[X86_REGISTER_COUNT];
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
    uint32_t pressure[BANK_COUNT];
};

typedef struct {
    uint32_t start, end;
    uint64_t *live_in;                         /* a bit for each of `crossing` */
    MirBlock *successors[MIR_MOST_SUCCESSORS]; /* before edges are split */
    uint32_t successor_count;
    uint32_t first_barrier, last_barrier;
    uint32_t pressure[BANK_COUNT]; /* the most values that are live at once */
    const Loop *loop;              /* the innermost of its own temperature, or NULL */
    const MirBlock *rejoin;        /* for a cold block, a hot one that it leads to, or NULL */
    bool is_allocated;
    State entry, exit;
} BlockFacts;

typedef struct {
    const MirInstruction *constant; /* its only definition, if that can be repeated */
    uint32_t crossing_number;       /* one more than its place in `crossing`, or 0 */
    uint32_t first_event;           /* its reads and writes, up to the next value's */
    uint32_t heir;                  /* a value that would like to take over its register, or itself */
    uint8_t bank;
    uint8_t place;  /* its register, or NOWHERE */
    uint8_t latest; /* the last that it had, or NOWHERE */
    bool has_slot;
} ValueFacts;

enum { DEAD_RESULT = 1 << 15 };

typedef struct {
    MirFunction *function;
    Context *context;
    MirBlocks order;    /* the blocks as they came, without those made for edges */
    BlockFacts *blocks; /* by id */
    ValueFacts *values;
    Words crossing;     /* the values that are live into some block */
    uint32_t set_words; /* in a set of those */
    uint32_t *events;   /* times, in order for each value */
    uint16_t
        *deaths; /* by instruction: a bit for each source that is read for the last time, and DEAD_RESULT */
    VECTOR(MirOperand *) slot_operands; /* each holds its value until slots are assigned */
} Allocator;

static inline Registers x86_allocatable(uint32_t bank) {
    const Registers all = REGISTER_BIT(X86_BANK_SIZE) - 1;
    return bank == VECTOR_BANK
               ? all << X86_YMM0
               : all & ~(REGISTER_BIT(X86_RSP) | REGISTER_BIT(X86_WORKER) | REGISTER_BIT(X86_FRAME));
}

static inline bool x86_is_live_in(const Allocator *allocator, const MirBlock *block, uint32_t value) {
    const uint32_t bit = allocator->values[value].crossing_number - 1;
    return bit != UINT32_MAX && allocator->blocks[block->id].live_in[bit / 64] >> bit % 64 & 1;
}

/* The register that holds a value, or NOWHERE. */
static inline uint32_t x86_place_in(const State *state, uint32_t value) {
    FOR_EACH_REGISTER (number, state->occupied)
        if (state->values[number] == value)
            return number;
    return NOWHERE;
}

/* lives.c: settles which blocks are cold, and fills in all the facts but the states. */
void x86_study_lives(Allocator *allocator);

/* The first of a value's events from `time` on. Its last is before that of the next value. */
const uint32_t *x86_event_from(const Allocator *allocator, uint32_t value, uint32_t time);

/* How long after `time` a value is next needed. Leaving a loop, or the hot path, takes very long. */
uint64_t x86_next_use(const Allocator *allocator, const Loop *loop, uint32_t value, uint32_t time);

/* edges.c: chooses a block's entry state from the predecessors that are allocated. */
void x86_choose_entry_state(Allocator *allocator, const MirBlock *block);

/* Adds what takes each exit state to the entry states that follow it, and makes the final layout. */
void x86_join_states(Allocator *allocator);

/* slots.c: where new instructions go. */
typedef struct {
    MirBlock *block;
    MirInstruction *before;
} Cursor;

void x86_insert_move(Allocator *allocator, Cursor cursor, uint32_t to, uint32_t from);
void x86_insert_spill(Allocator *allocator, Cursor cursor, uint32_t value, uint32_t from);
void x86_insert_reload(Allocator *allocator, Cursor cursor, uint32_t value, uint32_t to);

/* Makes an operand name a value's slot. */
void x86_use_slot(Allocator *allocator, MirOperand *operand, uint32_t value);

/* Places the slots in the frame. Values that are never live together share one. */
void x86_assign_slots(Allocator *allocator);

#endif
