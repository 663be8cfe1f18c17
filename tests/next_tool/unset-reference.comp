#version 450
// A buffer reference that one path leaves unset.
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Reference { float value; };
layout(binding = 0) buffer Data { Reference references[2]; int k; };
void main() {
    Reference chosen;
    if (k > 0) chosen = references[k & 1];
    if (k > 1) chosen.value = 1.0;
}
