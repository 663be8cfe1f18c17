/* The interpreter's arithmetic on scalars. It shares none with the optimizer's folder, which it is to judge.
 */
#ifndef SPRY_INTERP_SCALAR_H
#define SPRY_INTERP_SCALAR_H

#include "interp/machine.h"

#define PI 3.14159265358979323846

enum { MOST_COMPONENTS = 16, MOST_SCALAR_OPERANDS = 4 };

/* What may make a float instruction's result differ from the exact one, rounded. */
typedef enum {
    LEEWAY_OPERANDS = 1, /* it may be rearranged */
    LEEWAY_ROUNDING = 2, /* a result that needs rounding may be off */
    LEEWAY_ALWAYS = 4,   /* any result may be off */
    LEEWAY_FINITE = 8    /* infinities, NaNs, denormals and the sign of zero need not be kept */
} Leeway;

enum { FINITE_MATH = FPFastMathModeNotNaN | FPFastMathModeNotInf | FPFastMathModeNSZ };

/* These three are for runs in a world, and are in leeway.c. */
uint32_t leeway_of(const Machine *machine, const Instruction *instruction);
double disturb_operand(const Machine *machine, double value, uint32_t width);
Cell lenient_result(const Machine *machine, double value, uint32_t width, bool from_finite);

/* An operand or the result of the current instruction. `from_finite` says that all operands were finite. */
static inline double real_operand(const Machine *machine, uint64_t bits, uint32_t width) {
    const double value = decode_real(bits, width);
    return machine->leeway && machine->world->noise_seed ? disturb_operand(machine, value, width) : value;
}
static inline Cell real_result(const Machine *machine, double value, uint32_t width, bool undefined,
                               bool from_finite) {
    return machine->leeway && !undefined ? lenient_result(machine, value, width, from_finite)
                                         : make_cell(encode_real(value, width), width, undefined);
}

/* Rounds by an FPRoundingMode: to a whole number, or to a value that a float of `width` holds. */
double round_to_whole(double value, uint32_t mode);
double round_to_width(double value, uint32_t width, uint32_t mode);

/* a * b + c with one rounding. */
double fused_multiply_add(double a, double b, double c, uint32_t width);

/* The upper half of the product of two integers of `width`. */
uint64_t high_product(uint64_t left, uint64_t right, uint32_t width, bool is_signed);

/* The number of bits up to and including the highest that is set. */
static inline uint32_t significant_bits(uint64_t bits) {
    return bits ? 1 + highest_one(bits) : 0;
}

/* One component of an instruction that treats its components alike. */
typedef struct {
    const Instruction *instruction;
    uint32_t width;         /* of the result */
    uint32_t operand_width; /* of the first operand */
    /* The operands, read in each way. */
    uint64_t bits[MOST_SCALAR_OPERANDS];
    int64_t integer[MOST_SCALAR_OPERANDS];
    double real[MOST_SCALAR_OPERANDS];
    uint64_t unknown[MOST_SCALAR_OPERANDS]; /* their undefined bits */
    /* The result starts out wholly undefined if any bit of an operand is. */
    uint64_t result;
    uint64_t undefined;
    double real_result; /* before rounding */
    bool is_real;
} Component;

/* These set the result, and return true. */
static inline bool give(Component *component, uint64_t bits) {
    component->result = bits;
    return true;
}
static inline bool give_real(Component *component, double value) {
    component->real_result = value;
    component->is_real = true;
    return true;
}
static inline bool give_if(Component *component, bool is_defined, uint64_t bits) {
    component->undefined |= is_defined ? 0 : UINT64_MAX;
    return give(component, bits);
}
static inline bool give_real_if(Component *component, bool is_defined, double value) {
    return give_if(component, is_defined, 0) && give_real(component, value);
}

/* Computes one component, or returns false for an operation that it does not know. */
typedef bool ComponentRule(Component *component, uint32_t operation);

/* Applies a rule to each component of the current instruction's arguments, to fill `result`. */
bool map_components(Machine *machine, ComponentRule *rule, uint32_t operation, Value result);

/* A float scalar, vector or matrix, column after column. It is undefined as a whole or not at all. */
typedef struct {
    double at[MOST_COMPONENTS];
    uint32_t count;
    bool undefined;
} Reals;

Reals real_argument(const Machine *machine, uint32_t index);
void set_real_result(const Machine *machine, const Reals *reals);

/* The geometry that GLSL.std.450 and OpenCL.std have in common. */
typedef enum { GEOMETRY_LENGTH, GEOMETRY_DISTANCE, GEOMETRY_NORMALIZE, GEOMETRY_CROSS } Geometry;
bool run_geometry(const Machine *machine, Geometry geometry);

/* What atomics and group operations combine scalars with. The type tells floats from unsigned integers. */
typedef enum {
    REDUCE_REPLACE,
    REDUCE_ADD,
    REDUCE_SUBTRACT,
    REDUCE_MULTIPLY,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_SIGNED_MIN,
    REDUCE_SIGNED_MAX,
    REDUCE_AND,
    REDUCE_OR,
    REDUCE_XOR
} Reduction;

Cell reduce_pair(Reduction reduction, const Type *type, Cell left, Cell right);
Cell reduction_identity(Reduction reduction, const Type *type);

#endif
