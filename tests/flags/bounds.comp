#version 450
// Word 0 is an index, for every kind of thing that has one.
layout(local_size_x = 1) in;
layout(constant_id = 0) const int length = 3;
layout(binding = 0) buffer Data { int index; int results[5]; int tail[]; };
shared int table[length];

int from_local(int at) {
    int local[4] = int[](10, 11, 12, 13);
    return local[at];
}

void main() {
    for (int place = 0; place < length; place++)
        table[place] = 20 + place;
    mat2 matrix = mat2(30, 31, 32, 33);
    results[0] = from_local(index);
    results[1] = table[index];
    results[2] = int(matrix[index][index]);
    results[3] = (ivec3(40, 41, 42) + min(index, 0) * 0)[index];
    results[4] = tail[index];
    tail[index] = 99;
}
