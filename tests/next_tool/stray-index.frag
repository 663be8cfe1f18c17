#version 450
// Unrolling and inlining make indices that are out of range, under conditions that rule them out.
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform Lights { vec4 lights[3]; int first, count; };
vec4 light(int i) { return i >= first && i < count ? lights[i] : v; }
void main() {
    color = light(-1) + light(3);
}
