#include "ir/module.h"

const uint32_t flag_decorations[DECORATION_FLAG_COUNT] = {DecorationRelaxedPrecision, DecorationNoContraction,
                                                          DecorationNonUniform, DecorationNoSignedWrap,
                                                          DecorationNoUnsignedWrap};

Instruction *copy_instruction(Module *module, const Instruction *original) {
    Instruction *const copy = new_instruction(module, original->opcode, original->type, original->count);
    copy->flags = original->flags & ~(FLAG_MARKED | FLAGS_KNOWN);
    copy->effect = original->effect;
    copy->set = original->set;
    copy->annotations = original->annotations;
    copy->location = original->location;
    for (uint32_t index = 0; index < original->count; index++)
        copy->operands[index] = original->operands[index];
    return copy;
}

void append_operand(Module *module, Instruction *instruction, Operand operand) {
    Operand *const larger = new_operands(module, instruction->count + 1U);
    for (uint32_t index = 0; index < instruction->count; index++)
        larger[index] = instruction->operands[index];
    larger[instruction->count++] = operand;
    instruction->operands = larger;
}

Instruction *intern_global(Module *module, const Instruction *draft) {
    const ValueKey key = value_key(draft, 0);
    Instruction *global = value_table_find(&module->unique, key);
    if (global)
        return global;
    global = copy_instruction(module, draft);
    global->flags |= FLAG_GLOBAL;
    PUSH(module->context, module->globals, global);
    value_table_add(module->context, &module->unique, key, global);
    return global;
}

const uint32_t *find_decoration(const Instruction *instruction, uint32_t decoration) {
    for (const Annotation *annotation = instruction->annotations; annotation; annotation = annotation->next)
        if (annotation->opcode == OpDecorate && annotation->operands[0] == decoration)
            return annotation->operands + 1;
    return NULL;
}

const uint32_t *find_member_decoration(const Instruction *type, uint32_t member, uint32_t decoration) {
    for (const Annotation *annotation = type->annotations; annotation; annotation = annotation->next)
        if (annotation->opcode == OpMemberDecorate && annotation->operands[0] == member &&
            annotation->operands[1] == decoration)
            return annotation->operands + 2;
    return NULL;
}

static const Annotation *skip_names(const Annotation *annotation) {
    while (annotation && (annotation->opcode == OpName || annotation->opcode == OpMemberName))
        annotation = annotation->next;
    return annotation;
}

static bool same_decorations(const Annotation *left, const Annotation *right) {
    for (;; left = left->next, right = right->next) {
        left = skip_names(left);
        right = skip_names(right);
        if (!left || !right)
            return left == right;
        if (left->opcode != right->opcode || left->count != right->count ||
            memcmp(left->operands, right->operands, left->count * sizeof(uint32_t)) != 0)
            return false;
    }
}

static bool same_operands(const Instruction *left, const Instruction *right) {
    uint32_t index = 0;
    while (index < left->count && left->operands[index].bits == right->operands[index].bits)
        index++;
    return index == left->count ||
           (has_trait(left->opcode, COMMUTES) && value_at(left, 0) == value_at(right, 1) &&
            value_at(left, 1) == value_at(right, 0));
}

bool same_instruction(const Instruction *left, const Instruction *right) {
    return left->opcode == right->opcode && left->type == right->type && left->count == right->count &&
           !((left->flags ^ right->flags) & FLAGS_DECORATIONS) && same_operands(left, right) &&
           (!(left->flags & FLAG_DECORATED) || same_decorations(left->annotations, right->annotations));
}

uint32_t string_at(const Instruction *instruction, uint32_t first, char *buffer, size_t size) {
    size_t length = 0;
    uint32_t index = first;
    for (bool ended = false; !ended && index < instruction->count; index++) {
        for (uint32_t shift = 0; shift < 32 && !ended; shift += 8) {
            const char character = (char)(literal_at(instruction, index) >> shift);
            ended = !character;
            if (!ended && length + 1 < size)
                buffer[length++] = character;
        }
    }
    buffer[length] = '\0';
    return index;
}
