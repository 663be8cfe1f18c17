#version 450
layout(binding = 0) uniform sampler2D albedo;
layout(binding = 1) uniform Settings { uint layer; };
layout(binding = 2) uniform sampler2D layers[2];
layout(binding = 7) uniform sampler2DShadow shadow;
layout(set = 1, binding = 0) uniform sampler2D fetched;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

vec4 blend(sampler2D first, float weight, sampler2D second) {
    return mix(texture(first, uv), texture(second, uv), weight);
}
vec4 last_of(sampler2D all[2]) { return blend(all[1], 0.25, albedo); }

void main() {
    colour = blend(albedo, uv.x, layers[layer & 1]) + last_of(layers) + texelFetch(fetched, ivec2(0), 0);
    colour *= texture(shadow, vec3(uv, 0.5));
}
