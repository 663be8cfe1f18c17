#version 450
// A column, a grid, a grid of vectors, and a constant table, each with a variable index.
layout(local_size_x = 70) in;
layout(binding = 0) readonly buffer In { uint data[]; };
layout(binding = 1) writeonly buffer Out { uvec4 results[]; };

const uint primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71};

void main() {
    uint id = gl_GlobalInvocationID.x;
    uint few[7], many[37];
    uvec3 vectors[11];
    for (uint i = 0; i < 37 + id % 2; i++) {
        many[i % 37] = data[i] + id;
        few[i % 7] = i * id;
        vectors[i % 11] = uvec3(i, id, data[i]);
    }
    for (uint i = 0; i < 20 + id % 3; i++) {
        uint word = data[id + i];
        many[word % 37] += few[word % 7] + primes[word % 20];
        few[(word >> 8) % 7] ^= many[1 + (word >> 8) % 36];
        vectors[word % 11].yx += vectors[(word >> 4) % 11].zy;
    }
    results[id * 4] = uvec4(many[data[id] % 37], many[36], few[id % 7], few[3]);
    results[id * 4 + 1] = uvec4(vectors[id % 11], vectors[10].y);
}
