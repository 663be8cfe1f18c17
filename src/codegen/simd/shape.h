/* How a word differs between the lanes of a lane group.
 *
 * The lanes fall into clusters of a power of two. Each cluster has one number that is known only when the
 * code runs, and all else is known now:
 *
 *     value = (number << known_bits) + constant + offsets[lane]
 *
 * So `id` is one cluster with offsets 0 1 2 3 ..., and `id / 4 * 18 + id % 4` one with 0 1 2 3 18 19 ...,
 * while `id / 4 * pitch + id % 4` has clusters of four. A shape holds in every lane, active or not. */
#ifndef SPRY_CODEGEN_SIMD_SHAPE_H
#define SPRY_CODEGEN_SIMD_SHAPE_H

#include "mir/mir.h"

enum { SHAPE_MOST_LANES = 64, SHAPE_WORD_BITS = 32 };

/* Invocations that run together: `parts` registers side by side, each of 1 << `lane_bits` lanes. If the
 * function has subgroup operations, they are one subgroup. */
typedef struct {
    uint32_t lane_bits;
    uint32_t parts;
    bool is_workgroup; /* there is no other lane group */
} LaneGroup;

static inline uint32_t lanes_of_group(LaneGroup group) {
    return group.parts << group.lane_bits;
}

typedef enum {
    SHAPE_UNKNOWN,   /* undefined, and so whatever suits */
    SHAPE_UNIFORM,   /* the same in the whole lane group */
    SHAPE_AGREED,    /* the same within each part */
    SHAPE_PATTERNED, /* each part's lanes follow from its first */
    SHAPE_VARYING
} ShapeKind;

typedef struct {
    uint8_t kind;    /* a ShapeKind, which follows from the rest */
    uint8_t cluster; /* its lanes; with 1, nothing is known */
    uint8_t known_bits;
    uint32_t constant;
    const uint32_t *offsets; /* for each lane of the group, the first being 0; or NULL if all are */
} Shape;

/* What is known of a lane: all of its value, if there are SHAPE_WORD_BITS known bits. */
static inline uint32_t known_part(Shape shape, uint32_t lane) {
    return shape.constant + (shape.offsets ? shape.offsets[lane] : 0);
}

/* What a lane has more than another of its cluster. */
static inline uint32_t lane_difference(Shape shape, uint32_t lane, uint32_t other) {
    return known_part(shape, lane) - known_part(shape, other);
}

static inline bool is_known(Shape shape) {
    return shape.known_bits == SHAPE_WORD_BITS;
}

/* Whether every lane has its `constant`. */
static inline bool is_constant_shape(Shape shape) {
    return is_known(shape) && !shape.offsets;
}

/* Whether the lanes of each part agree on a value. */
static inline bool lanes_agree(Shape shape) {
    return shape.kind <= SHAPE_AGREED;
}

/* The same in all lanes, with so many low bits clear. */
static inline Shape uniform_shape(LaneGroup group, uint32_t zeros) {
    return (Shape){SHAPE_UNIFORM, (uint8_t)lanes_of_group(group), (uint8_t)zeros, 0, NULL};
}

/* The shape of any source operand, given those of the registers. */
static inline Shape shape_among(const Shape *shapes, LaneGroup group, MirOperand operand) {
    if (operand.kind == MIR_VIRTUAL)
        return shapes[operand.value];
    return (Shape){operand.kind == MIR_IMMEDIATE ? SHAPE_UNIFORM : SHAPE_UNKNOWN,
                   (uint8_t)lanes_of_group(group), SHAPE_WORD_BITS, operand.value, NULL};
}

/* One of which no more than `bits` low bits are known. */
Shape forget_bits(Context *context, LaneGroup group, Shape shape, uint32_t bits);

/* How many low bits are clear in every lane. */
uint32_t low_zeros(LaneGroup group, Shape shape);

/* The most that is true of both. */
Shape meet_shapes(Context *context, LaneGroup group, Shape left, Shape right);

/* The shape of an instruction's results. Of one that is not varying, lane 0 is the same operation on the
 * sources' lanes 0. */
Shape result_shape(const MirFunction *function, LaneGroup group, const Shape *shapes,
                   const MirInstruction *instruction);

/* Whether that is a `select`, or arithmetic on two words; and the shape of such, from its sources'. */
bool has_integer_rule(const MirFunction *function, const MirInstruction *instruction);
Shape integer_shape(Context *context, LaneGroup group, uint32_t opcode, const Shape sources[3]);

#endif
