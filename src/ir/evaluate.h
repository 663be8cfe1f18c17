/* The one constant evaluator: what an instruction gives for known operands. It knows nothing of the IR.
 *
 * It declines, by returning false, whatever it does not know and whatever SPIR-V leaves undefined or to
 * the device: division by zero, overlong shifts, conversions out of range, arguments outside a domain. */
#ifndef SPRY_IR_EVALUATE_H
#define SPRY_IR_EVALUATE_H

#include <stdbool.h>
#include <stdint.h>

enum { MOST_LANES = 16 };

typedef enum { SCALAR_BOOL, SCALAR_INTEGER, SCALAR_FLOAT } ScalarKind;

/* A scalar, vector or matrix. Floats are IEEE 754 binary16, 32 or 64. */
typedef struct {
    uint8_t kind;    /* ScalarKind */
    uint8_t width;   /* of a lane, in bits; 1 for bool */
    uint8_t rows;    /* 1 for a scalar */
    uint8_t columns; /* 1 unless it is a matrix */
} Shape;

typedef struct {
    Shape shape;
    uint64_t lanes[MOST_LANES]; /* column after column; the bits above the width are zero */
} Datum;

typedef enum {
    EVALUATE_NO_FLOATS, /* the module sets a rounding or denormal mode: decline float arithmetic */
    EVALUATE_EXACT,     /* only results that are the same on every IEEE device: no sin, dot or pow */
    EVALUATE_ANY        /* any result within the precision that Vulkan demands */
} Exactness;

/* Evaluates a core instruction, all of whose operands are values. The caller sets `result->shape`.
 * Operands of the wrong number or shape are declined. */
bool evaluate_core(uint32_t opcode, const Datum *operands, uint32_t count, Exactness exactness,
                   Datum *result);

/* The same for an instruction of GLSL.std.450. */
bool evaluate_glsl(uint32_t number, const Datum *operands, uint32_t count, Exactness exactness,
                   Datum *result);

#endif
