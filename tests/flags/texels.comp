#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0, r32ui) uniform uimage2D flats[2];
layout(binding = 1, r32ui) uniform uimageCube cube;
layout(binding = 2, r32ui) uniform uimageCubeArray cubes;
layout(binding = 3, r32ui) uniform uimage2DMS samples;
layout(binding = 4, r32ui) uniform uimageBuffer line;
layout(binding = 5) buffer Data { uint words[]; } buffers[2];

void main() {
    ivec3 at = ivec3(gl_GlobalInvocationID);
    imageAtomicAdd(flats[nonuniformEXT(at.z)], at.xy, 1);
    imageAtomicAdd(cube, at, 1);
    imageAtomicAdd(cubes, at, 1);
    imageAtomicAdd(samples, at.xy, at.z, 1);
    buffers[nonuniformEXT(at.y)].words[at.x] = imageAtomicAdd(line, at.x, 1);
}
