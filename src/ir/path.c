#include "ir/path.h"

bool find_path(Instruction *pointer, Path *path) {
    path->length = count_steps(pointer);
    if (path->length > MOST_PATH_STEPS)
        return false;
    path->root = list_steps(pointer, path->steps + path->length);
    return true;
}

bool extend_path(Path *path, const Operand *indices, uint32_t count) {
    if (path->length + count > MOST_PATH_STEPS)
        return false;
    for (uint32_t index = 0; index < count; index++)
        path->steps[path->length++] = step_for(indices[index]);
    return true;
}

bool same_path(const Path *left, const Path *right) {
    return left->root == right->root && left->length == right->length &&
           memcmp(left->steps, right->steps, left->length * sizeof(Operand)) == 0;
}

Instruction *type_at_end(const Path *path) {
    Instruction *type = pointee(path->root->type);
    for (uint32_t step = 0; step < path->length && type; step++)
        type = type_after_step(type, path->steps[step]);
    return type;
}
