// Bytes and halves in each kind of memory.
kernel void narrow(global const uchar *in, global uchar *out, local short *shared, char small, short3 vector) {
    const size_t id = get_global_id(0), own = get_local_id(0);
    union {
        uint words[10];
        char bytes[40];
        ushort halves[20];
    } mixed;
    for (uint i = 0; i < 10; i++)
        mixed.words[i] = ((global const uint *)in)[id + i];
    mixed.bytes[in[id] % 40] = small;
    mixed.halves[in[id + 1] % 20] += vector.z;
    shared[own] = mixed.bytes[in[id + 2] % 40];
    barrier(CLK_LOCAL_MEM_FENCE);
    out += id * 64;
    out[own % 7] = ((local char *)shared)[139 - own];
    ((global short *)out)[4 + own % 3] = mixed.halves[own % 20];
    ((global int *)out)[4] = shared[69 - own] + ((global const char *)in)[id];
    ((global uint *)out)[5] = mixed.words[own % 10];
}
