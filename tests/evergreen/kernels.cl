/* What piglit's tests leave out: lanes that diverge, several wavefronts, and mixed arguments. */

kernel void collatz(global uint *out) {
    uint steps = 0;
    for (uint n = get_global_id(0) + 1; n != 1 && steps < 100; steps++) {
        if (n & 1) {
            n = 3 * n + 1;
            out[2 * get_global_id(0) + 1] = n;
        } else {
            n /= 2;
        }
    }
    out[2 * get_global_id(0)] = steps;
}

kernel void scan(global uint *out, local uint *sums) {
    local uint total;
    const uint id = get_local_id(0);
    sums[id] = get_global_id(0);
    total = 0;
    for (uint step = 1; step < get_local_size(0); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint before = id >= step ? sums[id - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[id] += before;
    }
    atomic_add(&total, id);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[2 * get_global_id(0)] = sums[id];
    out[2 * get_global_id(0) + 1] = total;
}

kernel void arguments(char a, global int *out, short3 b, uchar c, long d, float3 e, char2 f, ushort g) {
    out[0] = a;
    out[1] = b.z;
    out[2] = c;
    out[3] = d >> 32;
    out[4] = e.z;
    out[5] = f.y;
    out[6] = g;
    out[7] = get_work_dim();
    out[8] = get_global_offset(1);
}

kernel void waves(global float *out, float angle) {
    out[0] = native_sin(angle);
    out[1] = native_cos(angle);
}
