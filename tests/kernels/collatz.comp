// collatz: the steps that each number takes to reach 1, modulo 2^32. A divergent loop around a divergent branch.
// Bindings: 0:0 uint steps[n] (out). Push: uint limit.
// Dispatch: 4096,1,1 groups of 64 (n = 262144, limit = 500).
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Steps { uint steps[]; };
layout(push_constant) uniform Push { uint limit; };

void main() {
    uint value = gl_GlobalInvocationID.x + 1;
    uint count = 0;
    while (value != 1 && count < limit) {
        if ((value & 1) == 0) {
            int twos = findLSB(value);
            value >>= twos;
            count += twos;
        } else {
            value = 3 * value + 1;
            count++;
        }
    }
    steps[gl_GlobalInvocationID.x] = count;
}
