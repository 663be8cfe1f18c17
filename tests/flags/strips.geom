#version 450
layout(lines) in;
layout(points, max_vertices = 2) out;
layout(location = 0) in vec4 plain[];
layout(location = 1) in vec4 pairs[][2];
layout(location = 0) out vec4 results[2];

void main() {
    for (int vertex = 0; vertex < 2; vertex++) {
        results = pairs[vertex];
        results[vertex] += plain[vertex];
        EmitVertex();
    }
}
