#version 450
layout(location = 0) in mat3 turn;
layout(location = 3) in dvec4 wide[2];
layout(location = 0, component = 1) out float weights[2][2];
layout(location = 4, xfb_buffer = 0, xfb_offset = 8) out vec3 corners[2];

void weigh(int index) { weights[index & 1][1] = turn[index % 3].y; }

void main() {
    weights = float[][](float[](1, 2), float[](3, float(wide[1].w)));
    weigh(gl_VertexIndex & 7);
    corners = vec3[](turn * vec3(1, 2, 3), turn[2]);
}
