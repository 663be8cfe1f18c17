#version 450
// More cache lines than one clause can lock, uniforms with a variable index, DOT4, and source modifiers.
layout(local_size_x = 70) in;
layout(binding = 0) readonly buffer In { uint data[]; };
layout(binding = 1) writeonly buffer Out { uint results[]; };
layout(binding = 2) uniform Uniforms { uvec4 rows[256]; };
layout(push_constant) uniform Pushed { uint pushed[4]; };

void main() {
    uint id = gl_GlobalInvocationID.x, word = data[id], at = id * 16;
    results[at] = (word + rows[0].x ^ rows[40].y) * rows[80].z + (rows[120].w & rows[160].x) - rows[255].w;
    results[at + 1] = bitfieldInsert(rows[200].x, rows[17].x, int(word % 9), 5) + pushed[1];
    results[at + 2] = rows[word % 256][word >> 30] + pushed[id % 4];
    vec4 a = vec4(uvec4(word, word >> 8, word >> 16, word >> 24) & 255), b = vec4(rows[3] & 255) - 128.0;
    results[at + 3] = int(dot(a, -abs(b)) + dot(a.xxxx, vec4(3, 5, 7, 9)) + dot(b, b.wzyx));
    results[at + 4] = int(max(-a.x, b.y) - min(abs(b.x), a.y) + (a.z < 100.0 ? -b.z : b.w));
    results[at + 5] = word / (rows[1].x >> id % 32 | 1) + int(word) / -7;
    uint divisor = (data[id + 1] & 0xFFFF) >> id % 16 | 1;
    results[at + 6] = (word & 0xFFFF) / divisor + (divisor * (word % 5) & 0xFFFF) / divisor;
    results[at + 7] = ~(id % 3) / max(word >> id % 33 % 32, 1) + ~0u / (1u << id % 32);
}
