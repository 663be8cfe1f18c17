#version 450
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform texture2D pages[3];
layout(binding = 6) uniform sampler filters[2];
layout(binding = 8) buffer Data { float16_t small; uint count; } buffers[2];
layout(binding = 10) uniform sampler2D single[1];
layout(push_constant) uniform Choice { uint page, mode; };
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

vec4 from(texture2D image) { return textureLod(sampler2D(image, filters[mode & 1]), uv, 0); }

void main() {
    uint side = page & 1;
    colour = texture(sampler2D(pages[mode % 3], filters[side]), uv) + texture(single[page >> 31 >> 1], uv);
    for (uint trip = 0; trip < 2; colour += from(pages[trip++]))
        colour.x += float(buffers[nonuniformEXT(uint(uv.x > 0))].small);
    atomicAdd(buffers[side].count, 1);
}
