#version 310 es
precision mediump float;
layout(binding = 0) uniform mediump sampler2DShadow shadow;
layout(binding = 1) uniform Light { mat3 turn; highp vec2 scale; } light;
layout(location = 0) in vec3 normal;
layout(location = 0) out vec4 colour;

void main() {
    vec3 turned = normalize(light.turn * normal);
    highp vec2 exact = gl_FragCoord.xy * light.scale;
    colour = vec4(turned.zyx * texture(shadow, turned * 0.5), exact.x);
}
