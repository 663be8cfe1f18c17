#version 450
layout(vertices = 3) out;
layout(location = 0) in vec2 pairs[][2];
layout(location = 0) out mat2 turns[][2];
layout(location = 4) patch out float edges[3];

void main() {
    vec2 both[2] = pairs[gl_InvocationID];
    turns[gl_InvocationID][gl_InvocationID & 1] = mat2(both[0], both[1]);
    turns[gl_InvocationID][~gl_InvocationID & 1] = mat2(pairs[0][gl_PrimitiveID & 1].y);
    barrier();
    edges[gl_InvocationID] = turns[(gl_InvocationID + 1) % 3][0][1].x;
}
