// Skeletal animation: each vertex follows four joints. Small functions, a local struct and a hinted loop.
#version 450
#extension GL_EXT_control_flow_attributes : require

layout(binding = 0) uniform Pose {
    mat4 worldToClip;
    mat4 joints[64];
};
layout(location = 0) in vec3 restPosition;
layout(location = 1) in vec3 restNormal;
layout(location = 2) in uvec4 jointIndices;
layout(location = 3) in vec4 jointWeights;
layout(location = 0) out vec3 worldNormal;

struct Vertex {
    vec3 position;
    vec3 normal;
};

Vertex moved(Vertex vertex, mat4 joint) {
    return Vertex((joint * vec4(vertex.position, 1.0)).xyz, mat3(joint) * vertex.normal);
}

void accumulate(inout Vertex sum, Vertex vertex, float weight) {
    sum.position += weight * vertex.position;
    sum.normal += weight * vertex.normal;
}

void main() {
    Vertex rest = Vertex(restPosition, restNormal);
    Vertex posed = Vertex(vec3(0.0), vec3(0.0));
    [[unroll]] for (int index = 0; index < 4; index++)
        accumulate(posed, moved(rest, joints[jointIndices[index]]), jointWeights[index]);
    worldNormal = normalize(posed.normal);
    gl_Position = worldToClip * vec4(posed.position, 1.0);
}
