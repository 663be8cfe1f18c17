#version 450
#extension GL_EXT_control_flow_attributes : require
layout(constant_id = 0) const uint count = 1;
layout(binding = 0) buffer Data { uint a[]; };

void main() {
    uint sums[count];
    [[unroll]] for (uint i = 0; i < count; i++)
        sums[i] = a[i];
    [[unroll]] for (uint round = 0; round < 8; round++) {
        [[unroll]] for (uint i = 0; i < count; i++)
            sums[i] = sums[i] * a[round] + round;
    }
    [[unroll]] for (uint i = 0; i < count; i++)
        a[i] = sums[i];
}
