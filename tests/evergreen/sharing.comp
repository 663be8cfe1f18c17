#version 450
// LDS, barriers across two wavefronts, and atomics whose old values do not depend on the order.
layout(local_size_x = 35, local_size_y = 2) in;
layout(binding = 0) readonly buffer In { uint data[]; };
layout(binding = 1) buffer Out { uint results[]; };

shared uint words[70], total;
shared int least;

void main() {
    uint own = gl_LocalInvocationIndex, at = (gl_WorkGroupID.x * 70 + own) * 16, word = data[at / 16];
    words[own] = word;
    if (own == 0) {
        total = 0;
        least = 0;
    }
    barrier();
    atomicAdd(total, words[69 - own]);
    atomicMin(least, int(word));
    barrier();
    results[at + 1] = total;
    results[at + 2] = least;
    results[at + 3] = atomicCompSwap(words[own], word & ~1, 7) + atomicExchange(words[own], 9);
    results[at + 4] = atomicXor(words[own], word) + words[own];
    atomicExchange(results[at + 5], word);
    results[at + 6] = atomicCompSwap(results[at + 5], word | 1, 3);
    results[at + 7] = atomicMax(results[at + 5], 1 << 31);
    atomicOr(results[0], 1 << own % 32);
}
