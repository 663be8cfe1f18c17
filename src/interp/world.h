/* Made-up surroundings, in which an entry point of any stage can run.
 *
 * All that a module reads from outside is chosen when it is first read, and all that it gives out is kept by
 * its site. A site names a place as the environment does, so that it means the same in any module. */
#ifndef SPRY_INTERP_WORLD_H
#define SPRY_INTERP_WORLD_H

#include "interp/interpreter.h"
#include "interp/real.h"

/* What a site's `number` and `copy` are. The upper half of an offset is an element of an array of
 * descriptors or vertices, or the serial number of an effect. */
typedef enum {
    /* These hold inputs, and may be written over. */
    SPACE_SPECIALIZATION, /* the id */
    SPACE_LAUNCH,         /* a LaunchInput */
    SPACE_PUSH_CONSTANTS,
    SPACE_SHADER_RECORD,
    SPACE_ARGUMENT,         /* of a kernel: its index */
    SPACE_DEFAULT_UNIFORM,  /* OpenGL's: the location */
    SPACE_HEAP,             /* of descriptors: the BuiltIn */
    SPACE_LENGTH,           /* of a buffer's runtime array: the set and the binding */
    SPACE_BUFFER,           /* the set and the binding */
    SPACE_ARGUMENT_BUFFER,  /* what a kernel's argument points to: its index */
    SPACE_ALIASED,          /* one buffer, in place of all that may be the same */
    SPACE_ADDRESS,          /* the offset is a buffer address */
    SPACE_INPUT,            /* the location and the invocation */
    SPACE_BUILT_IN_INPUT,   /* the BuiltIn and the invocation */
    SPACE_INCOMING_PAYLOAD, /* the storage class and the invocation */
    /* These start out undefined. */
    SPACE_OUTPUT,
    SPACE_BUILT_IN_OUTPUT,
    SPACE_OUTGOING_PAYLOAD,
    /* This starts out as zeros. */
    SPACE_EFFECT, /* the image that it changes or 0, and the invocation; an opcode, then the operands */
    /* Only for finding races. */
    SPACE_WORKGROUP
} Space;

typedef enum {
    LAUNCH_GROUP,        /* the workgroup that runs; `copy` is the axis */
    LAUNCH_LATER_GROUPS, /* how many follow it */
    LAUNCH_LOCAL_SIZE,   /* of a kernel that does not fix its own */
    LAUNCH_SUBGROUP_SIZE,
    LAUNCH_ALIASING,  /* whether SPACE_ALIASED is used */
    LAUNCH_QUAD,      /* where the quad of fragments is */
    LAUNCH_QUAD_STEP, /* about how much an interpolated input changes from one fragment to the next */
    LAUNCH_IMAGES,    /* the seed of images, and of all else that has no model */
    LAUNCH_CONTRAST   /* of images; above 1 they have flat parts */
} LaunchInput;

enum { ELEMENT_SHIFT = 32, CELL_BYTES = 8 /* between scalars that have no layout */ };

typedef struct {
    uint32_t space; /* Space */
    uint32_t number, copy;
    uint64_t offset;
} Site;

static inline bool same_site(Site left, Site right) {
    return left.offset == right.offset && left.space == right.space && left.number == right.number &&
           left.copy == right.copy;
}

/* A hash of two words, for tables and for made-up values. */
static inline uint64_t mix_bits(uint64_t left, uint64_t right) {
    uint64_t bits = (left ^ left >> 29) * UINT64_C(0x9E3779B97F4A7C15) + right + 1;
    bits = (bits ^ bits >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    bits = (bits ^ bits >> 32) * UINT64_C(0xD6E8FEB86659FD93);
    return bits ^ bits >> 32;
}
static inline uint64_t hash_site(Site site) {
    return mix_bits(((uint64_t)site.number << 32 | site.copy) ^ (uint64_t)site.space << 20, site.offset);
}

/* The upper bits of a hash, as a number from 0 up to 1. */
static inline double fraction_of(uint64_t hash) {
    return (double)(int64_t)(hash >> 11) * 0x1p-53;
}

typedef enum { HOLDS_INTEGER, HOLDS_FLOAT, HOLDS_BOOL, HOLDS_POINTER } Holding;

/* One input or output. */
typedef struct {
    Site site;
    uint8_t size;                /* in bytes */
    uint8_t kind;                /* Holding */
    bool is_setting;             /* the same for a whole draw or dispatch, such as a uniform */
    const Instruction *variable; /* or parameter, or the instruction that had the effect; may be NULL */
    const Instruction *access;   /* the first instruction to touch it; may be NULL */
} Scalar;

typedef VECTOR(Scalar) Scalars;

typedef struct {
    uint64_t bits;
    uint64_t undefined; /* a mask of `bits` */
} Content;

/* Zeroed records of one size, found by their site. */
typedef struct {
    Site **entries; /* each record starts with its site */
    uint32_t count, capacity;
} SiteTable;

/* The record of a site. If there is none, makes one of `size` bytes, or for a size of 0 returns NULL. */
void *find_record(Context *context, SiteTable *table, Site site, size_t size);

/* The inputs of any number of runs, which all see the same. */
typedef struct Inputs {
    Context *context; /* also holds the races that runs find */
    uint64_t (*choose)(void *chooser, const Scalar *scalar);
    void *chooser;
    SiteTable pages;
    Scalars chosen;
} Inputs;

uint64_t read_input(Inputs *inputs, const Scalar *scalar);
uint64_t read_launch_input(Inputs *inputs, LaunchInput input, uint32_t axis);

/* What an instruction or block has been seen to do. */
typedef enum {
    SEEN_RUN = 1,
    SEEN_DEFINED = 2, /* gave a defined value */
    SEEN_FALSE = 4,
    SEEN_TRUE = 8,
    SEEN_TIE = 16,            /* compared equal operands */
    SEEN_NONZERO = 32,        /* gave a number other than 0 */
    SEEN_OUTPUT = 64,         /* had an output or an effect */
    SEEN_DEFINED_OUTPUT = 128 /* and all of it was defined */
} Seen;

static inline bool is_comparison(uint32_t opcode) {
    return is_kind(opcode, KINDS_COMPARISON);
}

/* The operands of a comparison, or a switch's selector twice, when it first ran. */
typedef struct {
    const Instruction *instruction;
    double left, right;
} Comparison;

/* What a module may do to floats, where its own decorations do not say. */
typedef enum { FLOAT_RULES_ENVIRONMENT, FLOAT_RULES_STRICT, FLOAT_RULES_FAST } FloatRules;

typedef enum { RACES_IGNORE, RACES_FIND, RACES_UNDEFINE /* those that an earlier run found */ } RaceMode;

/* How much of one descriptor is used. */
typedef struct {
    Site site;
    Scalar farthest;

} Reach;

static inline uint64_t reach_end(const Reach *reach) {
    return reach->farthest.site.offset + reach->farthest.size;
}

/* What any number of runs have needed of their descriptors. It lies in the context of their inputs. */
typedef struct {
    SiteTable reaches;
    Text unmarked_choice; /* where a subgroup first disagreed on a descriptor without NonUniform; or empty */
} Demands;

/* One run. */
struct World {
    Context *context; /* holds what comes of it */
    Inputs *inputs;
    Demands *demands;
    FloatRules float_rules;
    bool undefines_overflow; /* where the rules assume that there are no infinities and NaNs, making one is
                                undefined */
    bool forgives_loads;     /* one that is out of range gives an undefined value */
    uint64_t noise_seed;     /* if not 0, floats are as inexact as the rules allow, each seed in its way */
    uint32_t noise_size;     /* in units in the last place */
    bool reverses_arms;      /* diverged invocations take their turns in the other order */
    RaceMode race_mode;
    SiteTable *races;

    /* What came of it. */
    SiteTable pages;
    Scalars outputs;
    bool has_sent_outputs; /* an invocation has handed on those of its stage */
    SiteTable interface;   /* the locations and built-ins that it has outputs for, defined or not */
    uint8_t *seen;         /* Seen, by Instruction.order; the caller provides it */
    VECTOR(Comparison) comparisons;
    uint64_t steps;
    uint32_t barriers;
    uint64_t defined_stores, undefined_stores; /* of scalars, to outputs */
    const Instruction *first_undefined;        /* whose first result was undefined in all invocations */
    bool strayed;                              /* a load was forgiven */
    bool ran_out_of_steps;
    bool keeps_special_floats; /* the sign of a zero counts */
};

/* What a site holds now. */
Content read_site(World *world, const Scalar *scalar);
void write_site(World *world, const Scalar *scalar, Content content);

static inline Site interface_site(Site output) {
    return (Site){output.space, output.number, 0, 0};
}

/* Whether the run has written all of a scalar's bytes. */
bool is_written(World *world, const Scalar *scalar);

/* Notes a store, by `invocation` and since the latest barrier, in a run that finds races. */
void note_store(World *world, Site site, uint32_t size, uint32_t invocation, uint64_t bits);

/* Whether what an access reads or leaves behind depends on the order of invocations, in a run that
 * undefines races. */
bool is_race(World *world, Site site, uint32_t size, uint32_t invocation, bool is_store);

/* Appends "FILE:LINE" and returns true, if the module says where an instruction is from. */
bool print_source_line(Context *context, Text *text, const Location *location);

#endif
