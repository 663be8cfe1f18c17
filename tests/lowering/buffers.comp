#version 450
// Arrays of buffers, and buffer addresses.
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 20) in;

layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint first, rest[]; };
layout(push_constant) uniform Push { Words words; };
layout(binding = 0) readonly buffer In { uint words[]; } given;
layout(binding = 1) buffer Out { uint words[]; } result;
layout(binding = 2) readonly buffer Sized { uint head; uvec2 pairs[]; } sized[2];
layout(binding = 2) readonly buffer Unsized { uint words[]; } unsized[];

void main() {
    const uint id = gl_GlobalInvocationID.x, own = given.words[id], at = 16 * id;
    result.words[at] = sized[nonuniformEXT(own % 2)].pairs[id % 4].y;
    result.words[at + 1] = sized[gl_WorkGroupID.x % 2].pairs.length();
    result.words[at + 2] = unsized[nonuniformEXT(id % 2)].words[own % 8];
    Words walker = words;
    for (uint turn = 0; turn < own % 5; turn++)
        walker = Words(uint64_t(walker) + 4 * (walker.first % 8));
    result.words[at + 3] = walker.rest[id];
}
