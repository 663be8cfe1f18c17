// An image with the sampler of its own binding, with another sampler, and alone.
#version 460
#extension GL_EXT_samplerless_texture_functions : require

layout(binding = 1) uniform texture2D picture;
layout(binding = 1) uniform sampler own;
layout(binding = 2) uniform texture2D pages[2];
layout(binding = 3) uniform sampler other;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() {
    colour = texture(sampler2D(picture, own), uv) + texture(sampler2D(picture, other), uv) +
             texelFetch(picture, ivec2(uv), 0) + texelFetch(pages[1], ivec2(uv), 0);
}
