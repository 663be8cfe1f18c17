#version 450
// Variables and values that are too large to split, tables, and matrices of each layout.
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 20) in;

struct Large { uint words[40]; uint8_t small[3]; uint64_t wide; bool flag; };

layout(binding = 0) readonly buffer In { uint words[]; } given;
layout(binding = 0) readonly buffer Matrices { layout(row_major) mat3x2 rows[2]; mat2x3 columns[2]; } matrices;
layout(binding = 0) readonly buffer Bytes { u8vec4 bytes[]; } narrow;
layout(binding = 1) buffer Out { uint words[]; } result;

const uvec2 table[3] = {{1, 2}, {3, 4}, {5, 6}};
uint counts[4] = {9, 8, 7, 6};

Large make(uint seed) {
    Large made;
    for (uint index = 0; index < 40; index++)
        made.words[index] = given.words[seed + index];
    made.small = uint8_t[](uint8_t(seed), uint8_t(200), uint8_t(3));
    made.wide = uint64_t(seed) << 31;
    made.flag = seed % 2 == 0;
    return made;
}

uint spoil(Large copy, uint index) {
    copy.words[index % 40] = 0;
    copy.small[index % 3] += uint8_t(100);
    return copy.words[0] + copy.words[(index + 1) % 40] + copy.small[1] + uint(copy.wide >> 30) + uint(copy.flag);
}

void main() {
    const uint id = gl_GlobalInvocationID.x, own = given.words[id], at = 16 * id;
    Large pair[2] = {make(id), make(id + 7)};
    Large chosen = own % 2 == 0 ? pair[0] : pair[1];
    for (uint turn = 0; turn < own % 4; turn++) {
        pair[turn % 2] = chosen;
        chosen.words[own % 40] += turn;
    }
    result.words[at] = spoil(pair[id % 2], own) + 3 * spoil(chosen, id);
    counts[own % 4] += table[id % 3][own % 2];
    result.words[at + 1] = counts[id % 4];
    uvec4 vector = uvec4(1, 2, 3, 4);
    vector[own % 4] = id;
    result.words[at + 2] = vector[id % 4];
    result.words[at + 3] = floatBitsToUint(matrices.rows[id % 2][id % 3][own % 2]);
    const mat2x3 turned = transpose(matrices.rows[own % 2]);
    result.words[at + 4] = floatBitsToUint(turned[1].z) ^ floatBitsToUint(matrices.columns[id % 2][own % 2].y);
    result.words[at + 5] = pack32(narrow.bytes[id].wxzy) + narrow.bytes.length();
}
