/* A value that a user gives a specialization constant. */
#ifndef SPRY_IR_SPEC_VALUE_H
#define SPRY_IR_SPEC_VALUE_H

#include <stdint.h>

typedef struct {
    uint32_t id;   /* the SpecId */
    uint64_t bits; /* cut to the constant's width; a bool is true unless they are 0 */
} SpecValue;

#endif
