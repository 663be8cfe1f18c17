/* Joins objects of one kernel each: first all the kernels, and then all their constants. */
#include "target/r600/compile.h"

enum { WORD = sizeof(uint32_t) };

/* Appends some bytes of another object's text, aligned, and returns where they are. */
static uint32_t append(Context *context, R600Object *whole, const R600Object *part, uint32_t offset,
                       uint32_t size) {
    while (whole->text.count * WORD % R600_KERNEL_ALIGNMENT)
        PUSH(context, whole->text, 0);
    const uint32_t start = whole->text.count * WORD;
    for (uint32_t word = 0; word < size / WORD; word++)
        PUSH(context, whole->text, part->text.items[offset / WORD + word]);
    return start;
}

R600Object *r600_link(Context *context, const R600Object *const *parts, uint32_t count) {
    R600Object *const whole = NEW(context, R600Object);
    whole->chip = parts[0]->chip;
    whole->kernels.items = NEW_ARRAY(context, R600Kernel, count);
    whole->kernels.count = whole->kernels.capacity = count;
    for (uint32_t index = 0; index < count; index++) {
        R600Kernel *const kernel = &whole->kernels.items[index];
        *kernel = parts[index]->kernels.items[0];
        kernel->offset = append(context, whole, parts[index], kernel->offset, kernel->size);
    }
    for (uint32_t index = 0; index < count; index++) {
        const R600Object *const part = parts[index];
        if (!part->constants.count)
            continue;
        R600Constant tables = part->constants.items[0];
        tables.offset = append(context, whole, part, tables.offset, tables.size);
        PUSH(context, whole->constants, tables);
        for (uint32_t place = 0; place < part->relocations.count; place++) {
            const uint32_t byte = whole->kernels.items[index].offset + part->relocations.items[place];
            whole->text.items[byte / WORD] = tables.offset;
            PUSH(context, whole->relocations, byte);
        }
    }
    return whole;
}
