// The last step of a frame: bloom, exposure, a choice of tone curve, colour grading, a vignette and the
// sRGB encoding. Most of its branches guard a few cheap operations; the one around the bloom does not.
#version 450

layout(binding = 0) uniform sampler2D scene;
layout(binding = 1) uniform sampler2D bloom;
layout(binding = 2) uniform Grade {
    vec3 shadowTint;
    float exposure;
    vec3 highlightTint;
    float saturation;
    float bloomStrength;
    float vignetteRadius;
    int curve;    // 0 clip, 1 Reinhard, 2 Reinhard with a white point, otherwise a soft shoulder
    int tintMode; // 0 none, 1 multiply, 2 screen, otherwise overlay
} grade;
layout(location = 0) in vec2 position;
layout(location = 0) out vec4 colour;

float luminance(vec3 light) {
    return dot(light, vec3(0.2126, 0.7152, 0.0722));
}

float shoulder(float value) {
    const float knee = 0.6;
    if (value <= knee)
        return value;
    float excess = value - knee;
    return knee + excess / (1.0 + excess / (1.0 - knee));
}

vec3 toneMap(vec3 light) {
    const float white = 4.0;
    switch (grade.curve) {
    case 0: return min(light, 1.0);
    case 1: return light / (1.0 + light);
    case 2: return light * (1.0 + light / (white * white)) / (1.0 + light);
    default: return vec3(shoulder(light.r), shoulder(light.g), shoulder(light.b));
    }
}

float tinted(float base, float tint) {
    if (grade.tintMode == 0)
        return base;
    if (grade.tintMode == 1)
        return base * tint;
    if (grade.tintMode == 2)
        return base + tint - base * tint;
    return base < 0.5 ? 2.0 * base * tint : 1.0 - 2.0 * (1.0 - base) * (1.0 - tint);
}

vec3 tintFor(float level) {
    vec3 tint;
    if (level < 0.25)
        tint = grade.shadowTint;
    else if (level > 0.75)
        tint = grade.highlightTint;
    else
        tint = mix(grade.shadowTint, grade.highlightTint, 2.0 * level - 0.5);
    return clamp(tint, 0.0, 1.0);
}

float encodeSrgb(float value) {
    if (value <= 0.0031308)
        return 12.92 * value;
    return 1.055 * pow(value, 1.0 / 2.4) - 0.055;
}

void main() {
    vec3 light = texture(scene, position).rgb;
    if (grade.bloomStrength > 0.0)
        light += 0.25 * grade.bloomStrength * texture(bloom, position).rgb;

    vec3 graded = toneMap(light * grade.exposure);
    float level = luminance(graded);
    vec3 tint = tintFor(level);
    for (int channel = 0; channel < 3; channel++)
        graded[channel] = tinted(graded[channel], tint[channel]);

    // Noise hides in the deepest shadows, so they keep their saturation.
    if (grade.saturation != 1.0 && level > 0.02)
        graded = mix(vec3(luminance(graded)), graded, grade.saturation);

    vec2 fromCentre = 2.0 * position - 1.0;
    float beyond = dot(fromCentre, fromCentre) - grade.vignetteRadius * grade.vignetteRadius;
    if (beyond > 0.0)
        graded *= 1.0 - 0.3 * beyond;

    graded = clamp(graded, 0.0, 1.0);
    colour = vec4(encodeSrgb(graded.r), encodeSrgb(graded.g), encodeSrgb(graded.b), 1.0);
}
