/* All that Spry takes from a compiler beyond C17, for GCC, Clang and MSVC. No other file names an extension.
 */
#ifndef SPRY_BASE_COMPILER_H
#define SPRY_BASE_COMPILER_H

#include <stdbool.h>
#include <stdint.h>

#if defined __GNUC__ || defined __clang__
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define RETURNS_NONNULL __attribute__((returns_nonnull))
#define BY_COMPILER(gnu, microsoft) gnu
#else
#include <intrin.h>
#define ALWAYS_INLINE __forceinline
#define NEVER_INLINE __declspec(noinline)
#define LIKELY(condition) (!!(condition))
#define UNLIKELY(condition) (!!(condition))
#define RETURNS_NONNULL
#define BY_COMPILER(gnu, microsoft) microsoft
#endif

/* Has calls checked like those of printf. For MinGW's GCC, "printf" would mean that of 1998. */
#if defined __GNUC__ && !defined __clang__
#define PRINTF_LIKE(format_index) __attribute__((format(gnu_printf, format_index, (format_index) + 1)))
#elif defined __clang__
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#else
#define PRINTF_LIKE(format_index)
#endif

/* The number of the lowest one, from 0. `bits` is not zero. */
static inline uint32_t lowest_one(uint64_t bits) {
    unsigned long number;
    BY_COMPILER(number = (unsigned long)__builtin_ctzll(bits), _BitScanForward64(&number, bits));
    return (uint32_t)number;
}

/* The number of the highest one, from 0. `bits` is not zero. */
static inline uint32_t highest_one(uint64_t bits) {
    unsigned long number;
    BY_COMPILER(number = (unsigned long)(63 ^ __builtin_clzll(bits)), _BitScanReverse64(&number, bits));
    return (uint32_t)number;
}

/* Compilers know this form, and use one instruction for it where the processor has one. */
static inline uint32_t count_ones(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555;
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
    return (uint32_t)(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

static inline uint32_t swap_bytes(uint32_t word) {
    return word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
}

/* A number that threads share. Touch it only through the functions below, once they run. All threads see all
 * calls of them in one order. */
typedef struct {
    _Alignas(8) volatile uint64_t value;
} SharedCounter;

/* Adds in one step, wrapping around, and returns the earlier value. It orders all memory accesses, and may
 * be used in a signal handler. */
static inline uint64_t fetch_and_add(SharedCounter *counter, uint64_t amount) {
    return BY_COMPILER(
        __atomic_fetch_add(&counter->value, amount, __ATOMIC_SEQ_CST),
        (uint64_t)_InterlockedExchangeAdd64((volatile __int64 *)&counter->value, (__int64)amount));
}

static inline uint64_t read_shared(SharedCounter *counter) {
    return BY_COMPILER(__atomic_load_n(&counter->value, __ATOMIC_SEQ_CST), fetch_and_add(counter, 0));
}

static inline void write_shared(SharedCounter *counter, uint64_t value) {
    BY_COMPILER(__atomic_store_n(&counter->value, value, __ATOMIC_SEQ_CST),
                _InterlockedExchange64((volatile __int64 *)&counter->value, (__int64)value));
}

static inline void clear_shared_bits(SharedCounter *counter, uint64_t bits) {
    BY_COMPILER(__atomic_fetch_and(&counter->value, ~bits, __ATOMIC_SEQ_CST),
                _InterlockedAnd64((volatile __int64 *)&counter->value, (__int64)~bits));
}

/* For each turn of a loop that waits for another thread. */
static inline void pause_spinning(void) {
#if defined __x86_64__ || defined _M_X64
    BY_COMPILER(__builtin_ia32_pause(), _mm_pause());
#elif defined __aarch64__ || defined _M_ARM64
    BY_COMPILER(__asm__ volatile("yield"), __yield());
#endif
}

/* Under AddressSanitizer only what was allocated may be touched, and a gap follows each allocation. */
#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define IS_SANITIZED
#endif
#elif defined __SANITIZE_ADDRESS__
#define IS_SANITIZED
#endif
#ifdef IS_SANITIZED
#include <sanitizer/asan_interface.h>
#define POISON(memory, size) ASAN_POISON_MEMORY_REGION(memory, size)
#define UNPOISON(memory, size) ASAN_UNPOISON_MEMORY_REGION(memory, size)
enum { RED_ZONE = 32 };
#else
#define POISON(memory, size) ((void)0)
#define UNPOISON(memory, size) ((void)0)
enum { RED_ZONE = 0 };
#endif

#endif
