/* Five of the kernels in C tuned for AVX2, with OpenMP and vector types: as near to the machine's limit as we
 * could get them. They assume the benchmark's sizes, check no range, and keep Vulkan's precision. */
#include <immintrin.h>
#include <string.h>

#include "peer.h"

enum { LANES = 8 };
typedef float Floats __attribute__((vector_size(LANES * 4)));
typedef int32_t Integers __attribute__((vector_size(LANES * 4)));
typedef uint32_t Words __attribute__((vector_size(LANES * 4)));

static const Floats lane_numbers = {0, 1, 2, 3, 4, 5, 6, 7};

static float float_of(Argument argument) {
    float value;
    memcpy(&value, &argument.word, sizeof value);
    return value;
}

static void saxpy(const Argument *arguments) {
    const Floats *const x = arguments[0].memory;
    Floats *const y = arguments[1].memory;
    const float a = float_of(arguments[3]);
#pragma omp parallel for
    for (uint32_t index = 0; index < arguments[2].word / LANES; index++)
        y[index] += a * x[index];
}

/* Four rows in flight hide the latency. A point that has left never comes back, so it needs no mask. */
static void mandelbrot(const Argument *arguments) {
    enum { ROWS = 4 };
    Integers *const counts = arguments[0].memory;
    const uint32_t side = arguments[1].word;
    const uint32_t limit = arguments[2].word;
    const float step = 3.0F / (float)side;
#pragma omp parallel for schedule(dynamic)
    for (uint32_t top = 0; top < side; top += ROWS)
        for (uint32_t left = 0; left < side; left += LANES) {
            const Floats real = ((float)left + lane_numbers) * step - 2.0F;
            Floats x[ROWS] = {0};
            Floats y[ROWS] = {0};
            Integers count[ROWS] = {0};
            for (uint32_t trip = 0; trip < limit; trip++) {
                Integers any = {0};
                for (uint32_t row = 0; row < ROWS; row++) {
                    const Floats squared = y[row] * y[row];
                    const Integers inside = x[row] * x[row] + squared <= 4.0F;
                    y[row] = (x[row] + x[row]) * y[row] + ((float)(top + row) * step - 1.5F);
                    x[row] = x[row] * x[row] - squared + real;
                    count[row] -= inside;
                    any |= inside;
                }
                if (!_mm256_movemask_ps((Floats)any))
                    break;
            }
            for (uint32_t row = 0; row < ROWS; row++)
                counts[((top + row) * side + left) / LANES] = count[row];
        }
}

static void nbody(const Argument *arguments) {
    const float(*const body)[4] = arguments[0].memory;
    float(*const acceleration)[4] = arguments[1].memory;
    const uint32_t count = arguments[2].word;
    const float softening = float_of(arguments[3]);
#pragma omp parallel for
    for (uint32_t first = 0; first < count; first += LANES) {
        const Integers rows = {0, 4, 8, 12, 16, 20, 24, 28};
        Floats here[3];
        Floats sum[3] = {0};
        for (int axis = 0; axis < 3; axis++)
            here[axis] = _mm256_i32gather_ps(&body[first][axis], (__m256i)rows, sizeof(float));
        for (uint32_t other = 0; other < count; other++) {
            const Floats x = body[other][0] - here[0];
            const Floats y = body[other][1] - here[1];
            const Floats z = body[other][2] - here[2];
            const Floats squared = softening + x * x + y * y + z * z;
            const Floats rough = _mm256_rsqrt_ps(squared);
            const Floats inverse = rough * (1.5F - 0.5F * squared * rough * rough);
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

/* Three rounds of interleaving transpose eight vectors. */
static inline void transpose(Words *rows) {
    for (int round = 0; round < 3; round++) {
        Words mixed[LANES];
        for (int row = 0; row < LANES / 2; row++) {
            mixed[2 * row] = __builtin_shufflevector(rows[row], rows[row + 4], 0, 8, 1, 9, 2, 10, 3, 11);
            mixed[2 * row + 1] =
                __builtin_shufflevector(rows[row], rows[row + 4], 4, 12, 5, 13, 6, 14, 7, 15);
        }
        memcpy(rows, mixed, sizeof mixed);
    }
}

static void sha256(const Argument *arguments) {
    const Words *const messages = arguments[0].memory;
    Words *const digests = arguments[1].memory;
    const uint32_t *const table = arguments[2].memory;
#pragma omp parallel for
    for (size_t first = 0; first < arguments[0].size / sizeof(Words); first += LANES) {
        Words w[16] = {0};
        Words state[8];
        memcpy(w, messages + first, sizeof state);
        transpose(w);
        hash_lanes(w, state, table);
        transpose(state);
        memcpy(digests + first, state, sizeof state);
    }
}

/* Taylor's series after the nearest power of two is taken out. */
static inline Floats exponential(Floats x) {
    const Floats scaled = _mm256_max_ps(x * 1.44269504F, _mm256_set1_ps(-126.0F));
    const Integers power = (Integers)_mm256_cvtps_epi32(scaled);
    const Floats f = scaled - __builtin_convertvector(power, Floats);
    const Floats series =
        1.0F +
        f * (0.69314718F +
             f * (0.24022651F + f * (0.05550411F + f * (0.00961813F + f * (0.00133336F + f * 0.00015404F)))));
    return (Floats)((Integers)series + (power << 23));
}

/* The series of 2 atanh, on a mantissa between the square roots of a half and of two. */
static inline Floats logarithm(Floats x) {
    const Integers power = ((Integers)x - 0x3F3504F3) >> 23;
    const Floats mantissa = (Floats)((Integers)x - (power << 23));
    const Floats s = (mantissa - 1.0F) / (mantissa + 1.0F);
    const Floats t = s * s;
    return s * (2.0F + t * (2.0F / 3 + t * (2.0F / 5 + t * (2.0F / 7)))) +
           __builtin_convertvector(power, Floats) * 0.69314718F;
}

static inline Floats normal_cdf(Floats x) {
    const Floats k = 1.0F / (1.0F + 0.2316419F * (Floats)((Integers)x & INT32_MAX));
    const Floats series =
        k * (0.31938153F + k * (-0.356563782F + k * (1.781477937F + k * (-1.821255978F + k * 1.330274429F))));
    const Floats tail = 0.39894228F * exponential(-0.5F * x * x) * series;
    return _mm256_blendv_ps(1.0F - tail, tail, x);
}

static void blackscholes(const Argument *arguments) {
    const Floats *const spot = arguments[0].memory;
    const Floats *const strike = arguments[1].memory;
    const Floats *const years = arguments[2].memory;
    Floats *const call = arguments[3].memory;
    Floats *const put = arguments[4].memory;
    const float rate = float_of(arguments[5]);
    const float volatility = float_of(arguments[6]);
#pragma omp parallel for
    for (size_t index = 0; index < arguments[0].size / sizeof(Floats); index++) {
        const Floats s = spot[index], k = strike[index], t = years[index];
        const Floats spread = volatility * _mm256_sqrt_ps(t);
        const Floats d1 = (logarithm(s / k) + (rate + 0.5F * volatility * volatility) * t) / spread;
        const Floats discounted = k * exponential(-rate * t);
        const Floats price = s * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
        call[index] = price;
        put[index] = price - s + discounted;
    }
}

const char *prepare_job(const Job *job) {
    (void)job;
    return "C, compiled by " __VERSION__;
}

void run_job(const Job *job) {
    static const struct {
        const char *name;
        void (*run)(const Argument *);
    } kernels[] = {{"saxpy", saxpy},
                   {"mandelbrot", mandelbrot},
                   {"nbody", nbody},
                   {"sha256", sha256},
                   {"blackscholes", blackscholes}};
    for (size_t index = 0; index < sizeof kernels / sizeof *kernels; index++)
        if (strcmp(kernels[index].name, job->entry) == 0) {
            kernels[index].run(job->arguments);
            return;
        }
    give_up(job->entry, "no such kernel");
}
