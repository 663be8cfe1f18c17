/* FNV-1a, a word at a time. Each step is one to one, so a change to any single word changes the result. */
#include "target/r600/object_elf.h"

static const uint32_t FNV_BASIS = 0x811C9DC5, FNV_PRIME = 0x01000193;

static void add_words(uint32_t *sum, const uint32_t *words, size_t count) {
    for (size_t index = 0; index < count; index++)
        *sum = (*sum ^ words[index]) * FNV_PRIME;
}

#define ADD(sum, ...)                               \
    add_words(sum, (const uint32_t[]){__VA_ARGS__}, \
              sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

static void add_kernel(uint32_t *sum, const R600Kernel *kernel) {
    for (const char *letter = kernel->name; *letter; letter++)
        ADD(sum, (uint8_t)*letter);
    ADD(sum, 0, kernel->offset, kernel->size, kernel->gpr_count, kernel->stack_size, kernel->lds_words,
        kernel->interface);
    if (kernel->interface == R600_INTERFACE_LLVM)
        return;
    add_words(sum, kernel->local_size, COUNT_OF(kernel->local_size));
    ADD(sum, kernel->push_offset, kernel->push_size, kernel->arguments.count, kernel->bindings.count);
    for (uint32_t index = 0; index < kernel->arguments.count; index++) {
        const R600Argument argument = kernel->arguments.items[index];
        ADD(sum, argument.kind, argument.offset, argument.size);
    }
    for (uint32_t index = 0; index < kernel->bindings.count; index++) {
        const R600Binding binding = kernel->bindings.items[index];
        ADD(sum, binding.set, binding.binding, binding.element, binding.least_size, binding.address_offset,
            binding.size_offset, binding.constant_buffer);
    }
}

ElfChecksum r600_checksum_note(const R600Object *object) {
    uint32_t sum = FNV_BASIS;
    ADD(&sum, object->text.count, object->relocations.count, object->kernels.count);
    add_words(&sum, object->text.items, object->text.count);
    add_words(&sum, object->relocations.items, object->relocations.count);
    for (uint32_t index = 0; index < object->kernels.count; index++)
        add_kernel(&sum, &object->kernels.items[index]);
    return (ElfChecksum){sizeof NOTE_OWNER, sizeof sum, NOTE_CHECKSUM, NOTE_OWNER, sum};
}
