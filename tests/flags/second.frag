// Reads locations 0 and 4 of first.vert.
#version 450
layout(location = 0) in vec4 used;
layout(location = 3) in vec2 pairs[2];
layout(location = 0) out vec4 colour;

void main() {
    colour = used + pairs[1].xyxy;
}
