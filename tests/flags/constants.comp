// Spec constants of every type, with constants, an array and a workgroup size that derive from them.
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int count = 2;
layout(constant_id = 2) const float gain = 1.0;
layout(constant_id = 3) const bool negates = false;
layout(constant_id = 4) const uint64_t wide = 1ul;
layout(constant_id = 5) const int16_t narrow = 1s;
layout(constant_id = 6) const double precise_gain = 1.0;
layout(constant_id = 7) const uint symbolic = 9;
layout(constant_id = 8) const uint idle = 0;

const int length = count * 2 + 1;
const ivec3 triple = ivec3(count, length, 7);
const ivec2 swizzled = triple.zy;
const uint mixed = symbolic + uint(count);
layout(binding = 0) buffer Data { int words[]; };

void main() {
    if (gl_LocalInvocationIndex != 0)
        return;
    int squares[length];
    for (int index = 0; index < length; index++)
        squares[index] = index * index;
    words[0] = squares[length - 1];
    words[1] = int(gl_WorkGroupSize.x);
    words[2] = negates ? -swizzled.y : swizzled.x;
    words[3] = int(gain * 8.0 + float(precise_gain));
    words[4] = int(wide >> 32) + int(narrow);
    words[5] = int(mixed);
}
