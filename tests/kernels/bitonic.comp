// bitonic: sorts each run of 512 words in shared memory. Scattered shared accesses between barriers.
// Bindings: 0:0 uint values[n]; 0:1 uint sorted[n] (out).
// Dispatch: 512,1,1 groups of 256 (n = 262144).
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) writeonly buffer Sorted { uint sorted[]; };
shared uint run[512];

void main() {
    uint i = gl_LocalInvocationID.x, first = gl_WorkGroupID.x * 512;
    run[i] = values[first + i];
    run[i + 256] = values[first + i + 256];
    for (uint size = 2; size <= 512; size <<= 1) {
        for (uint gap = size >> 1; gap > 0; gap >>= 1) {
            barrier();
            uint low = 2 * i - (i & (gap - 1));
            uint a = run[low], b = run[low + gap];
            if ((a > b) == ((low & size) == 0)) {
                run[low] = b;
                run[low + gap] = a;
            }
        }
    }
    barrier();
    sorted[first + i] = run[i];
    sorted[first + i + 256] = run[i + 256];
}
