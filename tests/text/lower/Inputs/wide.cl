kernel void pick(global uint *data, global const uint *other) {
    const int id = get_global_id(0);
    union { uint words[2]; uchar bytes[8]; } mix = {{data[id], other[get_global_id(0) * 3 + 1]}};
    data[id] = mix.bytes[id & 7];
}
