/* The state of a simulated dispatch.
 *
 * Workgroups run one after another. Within one, each wavefront runs until it ends or reaches a barrier. An
 * instruction works on a row of lanes at once. The code has passed r600_check_kernel, so only what depends
 * on the data is checked here. */
#ifndef SPRY_TARGET_R600_SIMULATOR_MACHINE_H
#define SPRY_TARGET_R600_SIMULATOR_MACHINE_H

#include "target/r600/simulator/simulator.h"

/* Every byte of what is undefined, so that code which counts on zeros goes wrong. */
enum { R600_POISON = 0xCD };

typedef uint64_t R600Lanes;
typedef uint32_t R600Row[R600_WAVEFRONT];

/* Steps `lane` through a set of lanes, from the lowest. */
#define FOR_EACH_ACTIVE(lane, lanes)                                                             \
    for (R600Lanes rest = (lanes), lane = 0; rest && (lane = (R600Lanes)lowest_one(rest), true); \
         rest &= rest - 1)

/* A buffer's place in an address space. */
typedef struct {
    uint32_t address, size;
    uint8_t *bytes;
    bool is_writable;
} R600Region;

typedef struct {
    R600Lanes saved; /* active before the push or the loop */
    bool is_loop;
    R600Lanes outer_broken, outer_continued;
} R600Level;

typedef struct {
    uint32_t first_invocation, width;
    uint32_t step, bundle; /* where it goes on */
    bool is_at_barrier, has_ended;

    R600Lanes active;
    R600Lanes broken, continued; /* in the innermost loop */
    R600Lanes leaving;           /* inactive once the clause ends */
    R600Lanes predicate;
    R600Level *stack;
    uint32_t depth;

    R600Row *gprs; /* by GPR and channel */
    R600Row index;
    R600Row results[2][R600_SLOT_COUNT]; /* of this bundle, and as PV and PS of the one before */
    uint32_t turn;                       /* which is this bundle's */
    R600Row *queue;
    uint32_t queue_head, queue_tail;
    enum { R600_RETURN_READY, R600_RETURN_MARKED, R600_RETURN_UNMARKED } returned;
} R600Wavefront;

typedef struct {
    Context *context;
    const R600Decoded *code;
    const R600Chip *chip;

    VECTOR(R600Region) global; /* by rising address */
    R600Region text, returns, lds;
    R600Region constant_buffers[R600_CONSTANT_BUFFERS];
    uint32_t local_size[3];

    uint32_t first_group[3];
    uint32_t group[3]; /* counted from the first */
    uint64_t steps_left;
    R600Wavefront *wave; /* the running one */
    uint32_t address;    /* and where it is */
} R600Machine;

static inline uint32_t *r600_gpr(const R600Wavefront *wave, uint32_t gpr, uint32_t channel) {
    return wave->gprs[gpr * R600_CHANNELS + channel];
}

/* ---- launch.c ---- */

/* Fills in the local size and the memories by the ABI of object.h. */
void r600_bind_launch(R600Machine *machine, const Launch *launch);

/* ---- dispatch.c ---- */

/* Fails with SPRY_FAULT, and names the place and the invocation. */
_Noreturn void r600_fault(const R600Machine *machine, uint64_t lane, const char *format, ...) PRINTF_LIKE(3);

/* Counts instructions, for each active lane, against the step limit. */
void r600_spend(R600Machine *machine, uint32_t instructions);

/* ---- control_flow.c ---- */

/* Runs the wavefront to its end or to a barrier. */
void r600_run_wavefront(R600Machine *machine);

/* ---- bundle.c ---- */

void r600_run_bundle(R600Machine *machine, const R600Control *clause, const R600DecodedBundle *bundle);

/* ---- arithmetic.c ---- */

/* The first `width` lanes of what an instruction computes. A PRED_SET gives zero where it holds. */
void r600_compute(R600Opcode opcode, const uint32_t *const *sources, uint32_t width, uint32_t *result);

/* The same for an opcode that fills four slots: `sources` and `results` are by slot. */
void r600_compute_four(R600Opcode opcode, const uint32_t *(*sources)[R600_MOST_SOURCES], uint32_t width,
                       R600Row *results);

/* Applies the output modifier and the clamp. */
void r600_modify_result(const R600Alu *alu, uint32_t width, uint32_t *result);

/* ---- memory.c ---- */

typedef struct {
    uint32_t count, size; /* of the components; zeros for an unknown format */
} R600Shape;

R600Shape r600_data_shape(uint32_t data_format);

uint32_t r600_read_constant(const R600Machine *machine, uint32_t buffer, uint32_t word, R600Lanes lanes);
void r600_run_fetch(R600Machine *machine, const R600Fetch *fetch);
void r600_run_store(R600Machine *machine, const R600Output *output);
void r600_run_lds(R600Machine *machine, R600Opcode opcode, const uint32_t *const *sources, R600Lanes lanes);

#endif
