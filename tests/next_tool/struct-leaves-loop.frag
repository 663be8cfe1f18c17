#version 450
// Structs that are built in a loop and used after it, or built in its continue construct.
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 color;
struct Hit { vec3 place; float distance; };
void main() {
    Hit hits[4], hit;
    for (int i = 0;; i++) {
        hit = Hit(v.xyz * float(i), v.w);
        if (float(i) > v.x) break;
    }
    hits[int(v.y)] = hit;
    for (int i = 0; i < int(v.z); hits[i & 3] = hit, i++) {
        if (hit.place.x > 3.0) {
            hit = Hit(v.yyy, hit.distance);
            continue;
        }
        hit = Hit(hit.place * 2.0, 1.0);
    }
    color = vec4(hits[int(v.w)].distance);
}
