#version 450
// Pointers that a loop's body makes, and that its last block or its continue construct uses again.
layout(local_size_x = 8) in;
layout(binding = 0) buffer Data { uint data[]; };
void main() {
    for (uint i = 1u; i < data[0]; i++) {
        if (data[i] > 3u) break;
        data[i] = 1u;
    }
    uint k = gl_LocalInvocationIndex;
    do {
        if (k > 99u) break;
        data[k] *= 3u;
    } while (data[k]++ < 5u);
}
