// Edge anti-aliasing as a post-process: finds an edge in the brightness of a 3x3 neighbourhood, walks
// along it to its ends, and blends across it by how far this pixel is from the nearer end.
#version 450

layout(binding = 0) uniform sampler2D scene;
layout(push_constant) uniform Settings {
    vec4 sceneSize;    // width, height, and their reciprocals
    float sensitivity; // 1 suits most scenes
    float softness;    // how strongly lone pixels are smoothed
    int quality;       // 0 to 3: how fast the walk's steps grow
};
layout(location = 0) in vec2 position;
layout(location = 0) out vec4 colour;

float brightness(vec2 where) {
    return dot(textureLod(scene, where, 0.0).rgb, vec3(0.2126, 0.7152, 0.0722));
}

float neighbour(float x, float y) {
    return brightness(position + vec2(x, y) * sceneSize.zw);
}

float stepLength(int index) {
    if (index < 2)
        return 1.0;
    switch (quality) {
    case 0: return 4.0;
    case 1: return 2.0;
    case 2: return index < 4 ? 1.5 : 3.0;
    default: return 1.0;
    }
}

// How many pixels away the edge ends, and the change in brightness there.
vec2 findEnd(vec2 start, vec2 direction, float level, float threshold) {
    float walked = 0.0, change = 0.0;
    for (int index = 0; index < 6; index++) {
        walked += stepLength(index);
        change = brightness(start + walked * direction) - level;
        if (abs(change) > threshold)
            break;
    }
    return vec2(walked, change);
}

void main() {
    float centre = neighbour(0.0, 0.0);
    float north = neighbour(0.0, -1.0), south = neighbour(0.0, 1.0);
    float west = neighbour(-1.0, 0.0), east = neighbour(1.0, 0.0);
    float brightest = max(centre, max(max(north, south), max(west, east)));
    float contrast = brightest - min(centre, min(min(north, south), min(west, east)));
    if (contrast * sensitivity < 0.03 || contrast * sensitivity < 0.12 * brightest) {
        colour = textureLod(scene, position, 0.0);
        return;
    }

    float northWest = neighbour(-1.0, -1.0), northEast = neighbour(1.0, -1.0);
    float southWest = neighbour(-1.0, 1.0), southEast = neighbour(1.0, 1.0);
    float slopeDown = (southWest + 2.0 * south + southEast) - (northWest + 2.0 * north + northEast);
    float slopeRight = (northEast + 2.0 * east + southEast) - (northWest + 2.0 * west + southWest);

    vec2 along, across;
    float behind, ahead;
    if (abs(slopeDown) >= abs(slopeRight)) {
        along = vec2(sceneSize.z, 0.0);
        across = vec2(0.0, sceneSize.w);
        behind = north;
        ahead = south;
    } else {
        along = vec2(0.0, sceneSize.w);
        across = vec2(sceneSize.z, 0.0);
        behind = west;
        ahead = east;
    }

    float otherSide = ahead;
    if (abs(behind - centre) > abs(ahead - centre)) {
        otherSide = behind;
        across = -across;
    }

    float level = 0.5 * (centre + otherSide), threshold = 0.3 * abs(otherSide - centre);
    vec2 start = position + 0.5 * across;
    vec2 forward = findEnd(start, along, level, threshold);
    vec2 backward = findEnd(start, -along, level, threshold);
    vec2 nearer = backward;
    if (forward.x < backward.x)
        nearer = forward;

    // Blend only where the edge's end bends towards this pixel's side.
    float blend = 0.0;
    if ((centre < level && nearer.y > 0.0) || (centre >= level && nearer.y < 0.0))
        blend = 0.5 - nearer.x / (forward.x + backward.x);

    float loneliness = abs(0.25 * (north + south + west + east) - centre) / contrast;
    if (loneliness > 0.8)
        blend = max(blend, 0.5 * softness);
    else if (loneliness > 0.3)
        blend = max(blend, (loneliness - 0.3) * softness);

    colour = textureLod(scene, position + min(blend, 0.5) * across, 0.0);
}
