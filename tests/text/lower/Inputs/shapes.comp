#version 450
layout(local_size_x = 8) in;
struct Item { uint key; float first, second; vec4 row; };
layout(binding = 0) buffer Data { Item items[]; };
layout(push_constant) uniform Push { float scale; };
const uint table[4] = {3, 1, 4, 1};

void main() {
    const uint id = gl_LocalInvocationID.x;
    const vec4 row = items[id].row;
    items[id].first = row.x * scale - row.y;
    precise float kept = row.z * scale + row.w;
    items[id].second = kept;
    const uint key = items[id].key / 10;
    uint counts[4] = {id, id, id, key};
    counts[key & 3] = table[key & 3];
    items[id].key = counts[id & 3];
}
