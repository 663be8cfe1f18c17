/* The product of cooperative matrices, as a register-blocked kernel.
 *
 * A block of 64 sums stays in vector registers while the inner index runs: 16 rows by 4 columns, or 8 by 8.
 * For each value of that index it loads a piece of the left factor's column, and broadcasts one element of
 * the right factor for each of its columns. A pair of products counts as one of twice the height. */
#include "codegen/simd/matrix.h"

enum {
    BLOCK_SUMS = 64,
    TALLEST_BLOCK = 16,
    MOST_STRIPS = TALLEST_BLOCK / SIMD_QUAD_LANES,
    MOST_SUMS = BLOCK_SUMS / SIMD_QUAD_LANES,
    INNER_STEPS = SIMD_QUAD_LANES /* in one trip of the innermost loop */
};

/* The rows of a block that one vector holds. */
typedef struct {
    SimdAddress left, result;
    SimdAddress addend; /* without a base if all of it is `start` */
    uint32_t start;
} Strip;

typedef struct {
    SimdBuilder *out;
    MirMatrixFormat format;
    uint32_t depth;        /* the range of the inner index */
    uint32_t column_bytes; /* of the left factor, the addend and the result */
    SimdAddress right;
    uint32_t right_row_bytes, right_column_bytes; /* from one to the next */
    const Strip *strips;
    uint32_t strip_count, width; /* of a block */
} Kernel;

static bool has_floats(const Kernel *kernel) {
    return kernel->format == MIR_MATRIX_FLOATS || kernel->format == MIR_MATRIX_HALVES;
}

/* An element of the right factor: in every lane of a vector, or else in one lane of it. */
typedef struct {
    MirOperand vector, lane;
} Factor;

/* The quads of the right factor that a trip has loaded, on a machine that multiplies by a lane. */
typedef struct {
    uint32_t offsets[MIR_MATRIX_TILE], count;
    MirOperand vectors[MIR_MATRIX_TILE];
} Quads;

static Factor load_factor(const Kernel *kernel, SimdCursor cursor, uint32_t offset, Quads *quads) {
    SimdBuilder *const out = kernel->out;
    if (!has_floats(kernel) || !simd_has(out, SIMD_VFMUL_ADD_LANE)) {
        const SimdAddress at = simd_at_cursor(kernel->right, cursor, offset);
        return (Factor){EMIT_VECTOR(out, SIMD_VLOAD_BROADCAST, ADDRESS_SOURCES(at)), mir_none()};
    }
    const uint32_t within = offset % SIMD_QUAD_BYTES;
    uint32_t index = 0;
    while (index < quads->count && quads->offsets[index] != offset - within)
        index++;
    if (index == quads->count) {
        const SimdAddress at = simd_at_cursor(kernel->right, cursor, offset - within);
        quads->offsets[quads->count++] = offset - within;
        quads->vectors[index] = simd_load_quads(out, at, 0);
    }
    return (Factor){quads->vectors[index], mir_immediate(within / SIMD_WORD_BYTES)};
}

static MirOperand multiply_add(const Kernel *kernel, MirOperand left, Factor right, MirOperand sum) {
    SimdBuilder *const out = kernel->out;
    if (right.lane.kind)
        return EMIT_VECTOR(out, SIMD_VFMUL_ADD_LANE, left, right.vector, right.lane, sum);
    if (has_floats(kernel))
        return EMIT_VECTOR(out, SIMD_VFMUL_ADD, left, right.vector, sum);
    return EMIT_VECTOR(out, SIMD_VADD, sum, EMIT_VECTOR(out, SIMD_VMUL, left, right.vector));
}

/* Adds to each sum its terms for one trip. */
static void add_terms(const Kernel *kernel, const SimdCursor *cursors, MirOperand *sums) {
    Quads quads = {0};
    for (uint32_t step = 0; step < INNER_STEPS; step++) {
        MirOperand lefts[MOST_STRIPS], *sum = sums;
        for (uint32_t strip = 0; strip < kernel->strip_count; strip++) {
            const SimdAddress at =
                simd_at_cursor(kernel->strips[strip].left, cursors[0], step * kernel->column_bytes);
            lefts[strip] = EMIT_VECTOR(kernel->out, SIMD_VLOAD, ADDRESS_SOURCES(at));
        }
        for (uint32_t column = 0; column < kernel->width; column++) {
            const Factor right =
                load_factor(kernel, cursors[1],
                            step * kernel->right_row_bytes + column * kernel->right_column_bytes, &quads);
            for (uint32_t strip = 0; strip < kernel->strip_count; strip++, sum++)
                *sum = multiply_add(kernel, lefts[strip], right, *sum);
        }
    }
}

/* The cursors say where the block starts in the left factor, the right one and the result. */
static void make_block(const Kernel *kernel, SimdCursor left, SimdCursor right, SimdCursor result) {
    SimdBuilder *const out = kernel->out;
    const uint32_t count = kernel->width * kernel->strip_count;
    MirOperand variables[MOST_SUMS], sums[MOST_SUMS];
    for (uint32_t index = 0; index < count; index++) {
        const Strip *const strip = &kernel->strips[index % kernel->strip_count];
        const SimdAddress at =
            simd_at_cursor(strip->addend, result, index / kernel->strip_count * kernel->column_bytes);
        variables[index] = simd_new_variable(out, SIMD_VECTOR);
        simd_assign(out, variables[index],
                    at.base.kind ? EMIT_VECTOR(out, SIMD_VLOAD, ADDRESS_SOURCES(at))
                                 : simd_splat(out, strip->start));
    }
    SimdCountedLoop inner = {kernel->depth / INNER_STEPS,
                             .cursors = {{left.at, INNER_STEPS * kernel->column_bytes},
                                         {right.at, INNER_STEPS * kernel->right_row_bytes}}};
    simd_open_counted(out, &inner);
    for (uint32_t index = 0; index < count; index++)
        sums[index] = EMIT_VECTOR(out, MIR_COPY, variables[index]);
    add_terms(kernel, inner.cursors, sums);
    for (uint32_t index = 0; index < count; index++)
        simd_assign(out, variables[index], sums[index]);
    simd_close_counted(out, &inner);
    for (uint32_t index = 0; index < count; index++) {
        const SimdAddress at = simd_at_cursor(kernel->strips[index % kernel->strip_count].result, result,
                                              index / kernel->strip_count * kernel->column_bytes);
        MirOperand sum = EMIT_VECTOR(out, MIR_COPY, variables[index]);
        if (kernel->format == MIR_MATRIX_HALVES)
            sum = EMIT_VECTOR(out, SIMD_VPACKED_TO_FLOAT, EMIT_VECTOR(out, SIMD_VFLOAT_TO_PACKED, sum),
                              mir_immediate(0));
        EMIT_EFFECT(out, SIMD_VSTORE, ADDRESS_SOURCES(at), sum);
    }
}

static void find_strips(Simd *simd, Strip *strips, const MirOperand *sources, SimdAddress result,
                        uint32_t rows) {
    const MirOperand addend = sources[MIR_PRODUCT_ADDEND];
    const Strip first = {simd_matrix_address(simd, sources[MIR_PRODUCT_LEFT]), result,
                         addend.kind == MIR_VIRTUAL ? simd_matrix_address(simd, addend)
                                                    : simd_at(mir_none(), 0),
                         addend.value};
    for (uint32_t bytes = 0; bytes < rows * SIMD_WORD_BYTES; bytes += simd->vector_bytes)
        *strips++ = (Strip){simd_displaced(first.left, bytes), simd_displaced(first.result, bytes),
                            simd_displaced(first.addend, bytes), first.start};
}

void simd_matrix_product(Simd *simd, const MirInstruction *product, const SimdAddress *results) {
    const MirOperand *const sources = product->sources;
    const uint32_t rows = sources[MIR_PRODUCT_ROWS].value,
                   words = simd_matrix_words(simd, product->results[0]);
    const uint32_t columns = words / rows, depth = simd_matrix_words(simd, sources[MIR_PRODUCT_LEFT]) / rows;
    const uint32_t height = rows % TALLEST_BLOCK ? MIR_MATRIX_TILE : TALLEST_BLOCK; /* in each result */
    const bool is_by_rows = sources[MIR_PRODUCT_BY_ROWS].value;
    Strip strips[MOST_STRIPS] = {0};
    for (uint32_t which = 0; which < product->result_count; which++)
        find_strips(simd, strips + which * height / simd->lanes, sources + which * MIR_PRODUCT_NEXT,
                    results[which], height);
    const Kernel kernel = {.out = simd->out,
                           .format = (MirMatrixFormat)sources[MIR_PRODUCT_FORMAT].value,
                           .depth = depth,
                           .column_bytes = rows * SIMD_WORD_BYTES,
                           .right = simd_matrix_address(simd, sources[MIR_PRODUCT_RIGHT]),
                           .right_row_bytes = (is_by_rows ? columns : 1) * SIMD_WORD_BYTES,
                           .right_column_bytes = (is_by_rows ? 1 : depth) * SIMD_WORD_BYTES,
                           .strips = strips,
                           .strip_count = height * product->result_count / simd->lanes,
                           .width = BLOCK_SUMS / (product->result_count == 1 ? height : TALLEST_BLOCK)};

    SimdCountedLoop down = {rows / height, .cursors = {{.step = height * SIMD_WORD_BYTES}}};
    simd_open_counted(simd->out, &down);
    SimdCountedLoop across = {columns / kernel.width,
                              .cursors = {{.step = kernel.width * kernel.right_column_bytes},
                                          {down.cursors[0].at, kernel.width * kernel.column_bytes}}};
    simd_open_counted(simd->out, &across);
    make_block(&kernel, down.cursors[0], across.cursors[0], across.cursors[1]);
    simd_close_counted(simd->out, &across);
    simd_close_counted(simd->out, &down);
}
