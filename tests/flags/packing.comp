#version 450
struct Inner { vec2 a; float b; };
layout(binding = 0, std430) buffer Spread {
    layout(offset = 16) float one;
    layout(offset = 64) vec3 three;
    layout(offset = 128) float after;
    layout(offset = 256, row_major) mat2x4 matrix;
    layout(offset = 512) Inner inner;
    layout(offset = 768) vec4 list[2];
    layout(offset = 1024) float last;
};
layout(binding = 1, std430) buffer Simple {
    layout(offset = 16) float first;
    layout(offset = 64) vec3 second;
    layout(offset = 128) vec2 third;
    layout(offset = 256) vec4 fourth[2];
    layout(offset = 512) int fifth;
};
layout(binding = 2, std430) buffer Tight { float few[2]; float end; };
void main() { last = first + end; }
