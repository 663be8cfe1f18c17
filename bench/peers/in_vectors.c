/* Three of the kernels in C with vectors of 16 bytes, for neon.py. They check no range. */
#include <stddef.h>
#include <stdint.h>

enum { LANES = 4 };
typedef float Floats __attribute__((vector_size(LANES * 4)));
typedef uint32_t Words __attribute__((vector_size(LANES * 4)));

void saxpy(const Floats *x, Floats *y, uint32_t count, float a) {
    for (uint32_t index = 0; index < count / LANES; index++)
        y[index] += a * x[index];
}

void nbody(const float (*body)[4], float (*acceleration)[4], uint32_t count, float softening) {
    for (uint32_t first = 0; first < count; first += LANES) {
        Floats here[3];
        Floats sum[3] = {0};
        for (int axis = 0; axis < 3; axis++)
            for (uint32_t lane = 0; lane < LANES; lane++)
                here[axis][lane] = body[first + lane][axis];
        for (uint32_t other = 0; other < count; other++) {
            const Floats x = body[other][0] - here[0];
            const Floats y = body[other][1] - here[1];
            const Floats z = body[other][2] - here[2];
            Floats root = softening + x * x + y * y + z * z;
            for (uint32_t lane = 0; lane < LANES; lane++)
                root[lane] = __builtin_sqrtf(root[lane]);
            const Floats inverse = 1.0F / root;
            const Floats weight = (body[other][3] * inverse) * (inverse * inverse);
            sum[0] += x * weight;
            sum[1] += y * weight;
            sum[2] += z * weight;
        }
        for (uint32_t lane = 0; lane < LANES; lane++)
            for (int axis = 0; axis < 4; axis++)
                acceleration[first + lane][axis] = axis < 3 ? sum[axis][lane] : 0;
    }
}

#include "sha256_rounds.h"

/* Two rounds of interleaving transpose four vectors, which are `from_step` and `to_step` apart. */
static inline void transpose(const Words *from, size_t from_step, Words *to, size_t to_step) {
    Words mixed[LANES];
    for (size_t row = 0; row < 2; row++) {
        mixed[2 * row] =
            __builtin_shufflevector(from[row * from_step], from[(row + 2) * from_step], 0, 4, 1, 5);
        mixed[2 * row + 1] =
            __builtin_shufflevector(from[row * from_step], from[(row + 2) * from_step], 2, 6, 3, 7);
    }
    for (size_t row = 0; row < 2; row++) {
        to[2 * row * to_step] = __builtin_shufflevector(mixed[row], mixed[row + 2], 0, 4, 1, 5);
        to[(2 * row + 1) * to_step] = __builtin_shufflevector(mixed[row], mixed[row + 2], 2, 6, 3, 7);
    }
}

void sha256(const Words *messages, Words *digests, const uint32_t *table, uint32_t count) {
    for (size_t first = 0; first < count; first += LANES) {
        Words w[16] = {0};
        Words state[8];
        transpose(messages + 2 * first, 2, w, 1);
        transpose(messages + 2 * first + 1, 2, w + LANES, 1);
        hash_lanes(w, state, table);
        transpose(state, 1, digests + 2 * first, 2);
        transpose(state + LANES, 1, digests + 2 * first + 1, 2);
    }
}
