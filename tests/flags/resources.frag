// Something for each flag to remove or to change: unused resources, members, inputs and spec constants.
#version 460
#extension GL_EXT_debug_printf : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_vote : require

layout(constant_id = 0) const int count = 2;
layout(constant_id = 1) const float gain = 1.5;
layout(constant_id = 2) const bool idle = true;
const int doubled = count * 2;

layout(set = 0, binding = 0) uniform Settings { vec4 skipped; vec4 tint; float last; } settings;
layout(set = 0, binding = 1) uniform sampler2D pages[3];
layout(set = 1, binding = 0) uniform sampler2D unbound;
layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 unread;
layout(location = 0) out vec4 colour;
layout(location = 1) out vec4 unwritten;

float brighten(float value) {
    if (value > 1.0)
        return value;
    return value * gain;
}

void main() {
    float64_t wide = float64_t(unread.x) + (idle ? 1.0 : 0.0);
    if (false)
        colour = subgroupAny(uv.x > 0) ? texture(unbound, uv) : vec4(0);
    debugPrintfEXT("at %f", uv.x);
    colour = settings.tint * texture(pages[2], uv) * brighten(uv.y) * doubled;
}
