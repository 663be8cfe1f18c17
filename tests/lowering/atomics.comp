#version 450
// Atomics that are loops of compare and exchange, on shared memory that starts as zeros.
#extension GL_EXT_null_initializer : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_float2 : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 20) in;

layout(binding = 0) readonly buffer In { uint words[]; } given;
layout(binding = 1) buffer Out { uint64_t sum, bits; int64_t least; double total; float count, most; uint rest[]; } result;

shared uint64_t wide[2] = {};
shared float real = {};

void main() {
    const uint id = gl_GlobalInvocationID.x, own = given.words[id];
    const uint64_t large = uint64_t(own) << id % 32;
    atomicAdd(result.sum, large);
    atomicXor(result.bits, large);
    atomicMin(result.least, int64_t(large) - 77777777777l);
    atomicAdd(result.total, double(own));
    atomicAdd(result.count, float(own % 100));
    atomicMax(result.most, float(own));
    atomicMax(wide[id % 2], large);
    atomicAdd(real, 0.5);
    barrier();
    result.rest[id] = uint(wide[own % 2] >> 20) + uint(real);
}
