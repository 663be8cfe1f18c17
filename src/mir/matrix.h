/* The operands of the shared opcodes for cooperative matrices.
 *
 * A matrix is a tuple in each lane of a subgroup. Element N of lane L is word N * lanes + L of one sequence,
 * which holds line after line. The lines are columns, except between a transposition and a load or a store.
 * All lanes are active, and agree on every source that is not a tuple. */
#ifndef SPRY_MIR_MATRIX_H
#define SPRY_MIR_MATRIX_H

#include <stdbool.h>
#include <stdint.h>

#include "mir/opcodes.h"

/* The lines of a matrix, and their length, are multiples of this. */
enum { MIR_MATRIX_TILE = 8 };

/* What the words of a matrix stand for. Halves are kept as floats, and narrow integers extended. */
typedef enum { MIR_MATRIX_UNSIGNED, MIR_MATRIX_SIGNED, MIR_MATRIX_FLOATS, MIR_MATRIX_HALVES } MirMatrixFormat;

/* The sources of `matrix_load` and `matrix_store`, after the address of the first element, whose size is its
 * MIR_BYTES. Each line starts STEP * UNIT bytes after the one before, with nothing wrapping. All but STEP and
 * the stored tuple are immediates. Each element is in range or out of it by itself. */
enum { MIR_MATRIX_FORMAT = MIR_DATA, MIR_MATRIX_LINES, MIR_MATRIX_STEP, MIR_MATRIX_UNIT, MIR_MATRIX_STORED };

/* The sources of `matrix_product`, which gives LEFT * RIGHT + ADDEND. FORMAT and ROWS are those of the
 * result; with BY_ROWS the lines of RIGHT are rows. ADDEND may be an immediate, for every element. A second
 * result has a LEFT and an ADDEND of its own, which follow. */
enum {
    MIR_PRODUCT_FORMAT,
    MIR_PRODUCT_ROWS,
    MIR_PRODUCT_BY_ROWS,
    MIR_PRODUCT_RIGHT,
    MIR_PRODUCT_LEFT,
    MIR_PRODUCT_ADDEND,
    MIR_PRODUCT_SOURCES,
    MIR_PRODUCT_NEXT = MIR_PRODUCT_SOURCES - MIR_PRODUCT_LEFT
};

enum { MIR_MOST_PRODUCTS = 2 };

static inline bool mir_is_matrix_opcode(uint32_t opcode) {
    return opcode == MIR_MATRIX_FILL || opcode == MIR_MATRIX_LOAD || opcode == MIR_MATRIX_STORE ||
           opcode == MIR_MATRIX_TRANSPOSE || opcode == MIR_MATRIX_PRODUCT;
}

#endif
