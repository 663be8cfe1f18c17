#version 450
// 2049 is the first integer that a half does not hold.
layout(local_size_x = 1) in;
layout(constant_id = 0) const float step = 1;
layout(binding = 0) buffer Data { int words[]; };

float grow(float value, int count) {
    for (int trip = 0; trip < count; trip++)
        value = value < 4000 ? value + step : value;
    return value;
}

void main() {
    float large = words[0];
    mat2 matrix = mat2(words[1]);
    words[0] = int(grow(large, words[1]));
    words[1] = int(max((matrix * vec2(1, 2)).yx, 3.0).x);
}
