#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint words[]; };
struct Stack { uint depth; uint items[70]; };
uint once[70];
uint kept[70];

uint remember(uint value) {
    uint old = kept[words[0]];
    kept[words[0]] = value;
    return old;
}

void main() {
    Stack stack;
    stack.depth = words[0];
    for (uint index = 0; index < words[1]; index++)
        stack.items[index] = once[index] = index * 3;
    remember(stack.items[stack.depth] + once[words[0]]);
    words[2] = remember(0);
}
