#version 450
// Exits that the chip has no instruction for: from several loops, from nested ifs, and from a called function.
layout(local_size_x = 70) in;
layout(binding = 0) readonly buffer In { uint data[]; };
layout(binding = 1) writeonly buffer Out { uint results[]; };

uint search(uint wanted) {
    for (uint row = 0; row < wanted % 11; row++)
        for (uint column = 0; column < data[row] % 7; column++) {
            uint word = data[row * 8 + column];
            if (word % 13 == wanted % 13)
                return row * 100 + column;
            if (word % 5 == 0)
                continue;
            if (word % 17 == wanted % 17)
                break;
            wanted += word >> 30;
        }
    return wanted;
}

void main() {
    uint id = gl_GlobalInvocationID.x, word = data[id], at = id * 16;
    results[at] = search(word);
    switch (word % 5) {
    case 0: results[at + 1] = 1;
    case 1:
        if (data[id + 1] % 3 == 0)
            break;
        results[at + 2] = search(id);
    case 2:
        if (word % 7 == 0)
            return;
    default: results[at + 3] = word;
    }
    if (float(word & 255) < 100.0 || float(data[id + 2] & 255) > 200.0)
        results[at + 4] = 4;
    else
        results[at + 5] = 5;
}
