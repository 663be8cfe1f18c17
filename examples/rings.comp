#version 450
// Three linked rings on a tiled floor, by marching rays through a distance field. render.c runs it.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) writeonly buffer Picture { uint pixels[]; } picture;
layout(push_constant) uniform Size { uvec2 size; };

const vec3 SUN = normalize(vec3(-0.6, 0.8, 0.4));
const vec3 SKY = vec3(0.62, 0.72, 0.86);

float ring(vec3 p) {
    return length(vec2(length(vec2(p.x, p.y * 0.62)) - 0.55, p.z)) - 0.12;
}

// The distance to each ring, and to the floor.
vec4 distances(vec3 p) {
    vec3 q = p - vec3(0, 1.08, 0);
    return vec4(ring(q.xyz), ring(q.yzx), ring(q.zxy), p.y);
}

float nearest(vec3 p) {
    vec4 d = distances(p);
    return min(min(d.x, d.y), min(d.z, d.w));
}

float sunlight(vec3 p) {
    float light = 1;
    for (float t = 0.03; t < 4 && light > 0.01;) {
        float d = nearest(p + SUN * t);
        light = min(light, 10 * d / t);
        t += clamp(d, 0.02, 0.3);
    }
    return smoothstep(0, 1, light);
}

vec3 trace(vec3 eye, vec3 ray) {
    float t = 0;
    for (int steps = 0; steps < 128; steps++) {
        float d = nearest(eye + ray * t);
        if (d < 0.0005 * t || t > 30)
            break;
        t += d;
    }
    vec3 p = eye + ray * min(t, 30);
    vec2 e = vec2(0.001, 0);
    vec3 normal = normalize(vec3(nearest(p + e.xyy), nearest(p + e.yxy), nearest(p + e.yyx)) - nearest(p));
    vec4 d = distances(p);
    vec3 paint = d.w < min(d.x, min(d.y, d.z)) ? vec3(0.42 + 0.1 * mod(floor(p.x) + floor(p.z), 2))
               : d.x < min(d.y, d.z)           ? vec3(0.85, 0.16, 0.08)
               : d.y < d.z                     ? vec3(0.9, 0.58, 0.08)
                                               : vec3(0.06, 0.36, 0.7);
    float sun = sunlight(p) * max(dot(normal, SUN), 0);
    float openness = clamp(nearest(p + normal * 0.25) / 0.25, 0, 1);
    float gleam = pow(max(dot(normal, normalize(SUN - ray)), 0.001), 60);
    vec3 color = paint * (sun * vec3(1.2, 1.08, 0.9) + SKY * (0.15 + 0.35 * openness)) + gleam * sun;
    return mix(color, SKY, smoothstep(6, 24, t));
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, size)))
        return;
    vec3 eye = vec3(2.6, 2.6, 3.4);
    vec3 ahead = normalize(vec3(0, 0.95, 0) - eye);
    vec3 right = normalize(cross(ahead, vec3(0, 1, 0)));
    vec3 color = vec3(0);
    for (uint part = 0; part < 4; part++) {
        vec2 at = (vec2(pixel) + 0.5 * vec2(part & 1, part >> 1) - 0.5 * vec2(size)) / size.y;
        color += trace(eye, normalize(1.6 * ahead + at.x * right + at.y * cross(ahead, right))) / 4;
    }
    picture.pixels[pixel.y * size.x + pixel.x] = packUnorm4x8(vec4(sqrt(color), 1));
}
