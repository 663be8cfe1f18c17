#version 450
layout(binding = 0, r32f) uniform image2D picture;
void main() {
    imageStore(picture, ivec2(0), vec4(1));
}
