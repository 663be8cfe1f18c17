#version 450
// A choice between boolean vectors must not become an or, which naga has only for scalars.
layout(location = 0) in vec4 v;
layout(location = 0) out vec4 color;
void main() {
    bvec2 greater = greaterThan(v.xy, v.zw), chosen = bvec2(true);
    if (v.x > 0.0) chosen = greater;
    color = vec4(chosen, 0.0, 1.0);
}
