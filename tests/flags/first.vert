// A stage with an input array that is read in part, and outputs that second.frag reads in part.
#version 450
layout(location = 0) in vec4 corners[6];
layout(location = 0) out vec4 used;
layout(location = 1) out dvec4 wide;
layout(location = 3) out vec2 pairs[2];

void main() {
    gl_Position = corners[0];
    used = corners[2];
    wide = dvec4(corners[1]);
    pairs[0] = corners[1].xy;
    pairs[1] = corners[1].zw;
}
