// Ways of making and using pointers. Each work item writes its own 16 words.
#define KERNEL(name) \
    static void name##_body(global const uint *in, global uint *out, local uint *scratch, uint id); \
    kernel void name(global const uint *in, global uint *out, local uint *scratch) { \
        name##_body(in, out + 16 * get_global_id(0), scratch, get_global_id(0)); \
    } \
    static void name##_body(global const uint *in, global uint *out, local uint *scratch, uint id)

typedef struct { uchar tag; uint words[3]; ushort last; } Record;
typedef struct __attribute__((packed)) { uchar tag; uint word; ulong wide; ushort last; } Packed;

constant uint primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
constant Record records[] = {{1, {2, 3, 4}, 5}, {6, {7, 8, 9}, 10}};

KERNEL(backwards) {
    global const uint *middle = in + 40;
    const int back = -(int)(in[id] % 32);
    out[0] = middle[back];
    out[1] = (middle + id)[back] + (middle + id)[-3];
    out[2] = ((global const Record *)in + 4)[back / 8].words[id % 3];
    out[3] = ((global const uchar *)(middle + id))[back];
    out[4] = (&((global const Record *)in)[id % 4 + 1].words[2])[back / 8];
    for (global const uint *at = middle + id; at > middle + back; at -= 3)
        out[5] += *at + at[-1];
    out[6] = middle + id - (in + back + 32);
}

KERNEL(punning) {
    union { uint words[8]; uchar bytes[32]; ushort halves[16]; uint4 rows[2]; ulong longs[4]; } mix;
    for (int index = 0; index < 8; index++)
        mix.words[index] = in[id + index];
    mix.bytes[in[id] % 32] = id;
    mix.halves[in[id + 1] % 16] += 0x1234;
    mix.longs[in[id + 2] % 4] *= 3;
    vstore4(mix.rows[id % 2], 0, out);
    out[4] = mix.bytes[in[id + 3] % 32] + mix.halves[id % 16];
    vstore3(vload3(id % 2, mix.words + 1), 2, out);
}

__attribute__((noinline)) static void bump(uint *word, uint amount) { *word += amount; }

KERNEL(escaping) {
    uint first[4] = {1, 2, 3, 4}, second = in[id], third = 7;
    uint *choices[] = {&first[id % 4], &second, &third};
    for (uint turn = 0; turn < in[id] % 5 + 1; turn++)
        bump(choices[(in[id + turn] >> 4) % 3], turn + 1);
    vstore4(vload4(0, first), 0, out);
    out[4] = second;
    out[5] = third;
}

KERNEL(any_space) {
    uint own = id;
    scratch[get_local_id(0)] = 100;
    uint *pointer = in[id] & 1 ? &own : in[id] & 16 ? (uint *)&scratch[get_local_id(0)] : (uint *)&out[3];
    bump(pointer, in[id]);
    out[0] = own;
    out[1] = scratch[get_local_id(0)];
}

__attribute__((noinline)) static uint spoil(Record copy, uint index) {
    copy.words[index % 3] += copy.tag;
    return copy.words[0] + 3 * copy.words[1] + 5 * copy.words[2] + copy.last;
}

KERNEL(copies) {
    Record record = ((global const Record *)in)[id % 8];
    out[0] = spoil(record, id) + spoil(record, id + 1);
    record = records[id % 2];
    out[1] = spoil(record, in[id]) + primes[in[id] % 8];
    Packed packed = ((global const Packed *)in)[id];
    packed.word += packed.wide >> 20;
    *(global Packed *)((global uchar *)out + 9) = packed;
    __builtin_memcpy((global uchar *)(out + 8) + id % 3, (global const uchar *)in + id, in[id] % 20);
}

KERNEL(narrow_vectors) {
    const uchar4 bytes = ((global const uchar4 *)in)[id];
    const short3 halves = ((global const short3 *)in)[id];
    ((global uchar8 *)out)[0] = (uchar8)(bytes.wzyx, bytes + (uchar)1);
    ((global short4 *)out)[1] = (short4)(halves, (short)id) >> (short)3;
    vstore3(bytes.xzw, 1, (global uchar *)(out + 4));
}

KERNEL(workgroups) {
    out[0] = work_group_reduce_add(in[id]);
    out[1] = work_group_scan_inclusive_max((int)in[id]);
    out[2] = work_group_scan_exclusive_add((ulong)in[id]) >> 3;
    out[3] = work_group_broadcast(in[id], 5);
    out[4] = work_group_reduce_min((float)in[id]) / 4;
    out[5] = !!work_group_any(in[id] % 16 == 0) + 2 * !!work_group_all(in[id] > 1 << 26);
}
