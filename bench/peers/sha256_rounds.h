/* SHA-256 of one 32-byte message in each lane. Include it once `Words` names a vector of 32-bit words. */
#ifndef SPRY_BENCH_PEERS_SHA256_ROUNDS_H
#define SPRY_BENCH_PEERS_SHA256_ROUNDS_H

static inline Words rotate(Words words, int count) {
    return words >> count | words << (32 - count);
}

/* `w` holds the message and then zeros, and `table` the 64 round constants and the first state. */
__attribute__((always_inline)) static inline void hash_lanes(Words w[16], Words state[8],
                                                             const uint32_t *table) {
    w[8] += 0x80000000U;
    w[15] += 256;
    for (int index = 0; index < 8; index++)
        state[index] = (Words){0} + table[64 + index];
#pragma GCC unroll 64
    for (int t = 0; t < 64; t++) {
        const Words p = w[(t + 1) & 15];
        const Words q = w[(t + 14) & 15];
        if (t >= 16)
            w[t & 15] += (rotate(p, 7) ^ rotate(p, 18) ^ p >> 3) + w[(t + 9) & 15] +
                         (rotate(q, 17) ^ rotate(q, 19) ^ q >> 10);
        const Words a = state[-t & 7], b = state[(1 - t) & 7], c = state[(2 - t) & 7];
        const Words e = state[(4 - t) & 7], f = state[(5 - t) & 7], g = state[(6 - t) & 7];
        const Words sum = state[(7 - t) & 7] + table[t] + w[t & 15] + (g ^ (e & (f ^ g))) +
                          (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25));
        state[(3 - t) & 7] += sum;
        state[(7 - t) & 7] = sum + (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + (b ^ ((a ^ b) & (b ^ c)));
    }
    for (int index = 0; index < 8; index++)
        state[index] += table[64 + index];
}

#endif
