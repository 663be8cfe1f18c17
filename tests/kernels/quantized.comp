// quantized: a matrix of 4-bit weights, two to a byte, times a vector of bytes. 8- and 16-bit integers.
// Bindings: 0:0 uint8_t weights[pairs*n], a column after another; 0:1 int8_t inputs[2*pairs];
//           0:2 int16_t scales[n]; 0:3 int sums[n] (out). Push: uint n, uint pairs.
// Dispatch: 256,1,1 groups of 64 (n = 16384, pairs = 256).
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Weights { uint8_t weights[]; };
layout(binding = 1) readonly buffer Inputs { int8_t inputs[]; };
layout(binding = 2) readonly buffer Scales { int16_t scales[]; };
layout(binding = 3) writeonly buffer Sums { int sums[]; };
layout(push_constant) uniform Push { uint n; uint pairs; };

void main() {
    uint row = gl_GlobalInvocationID.x;
    int sum = 0;
    for (uint pair = 0; pair < pairs; pair++) {
        int both = int(weights[pair * n + row]);
        sum += ((both & 15) - 8) * int(inputs[2 * pair]) + ((both >> 4) - 8) * int(inputs[2 * pair + 1]);
    }
    sums[row] = (sum * int(scales[row])) >> 8;
}
