#include "runtime/assumptions.h"

/* What holds an offset of the arguments, and the offset in that; empty if it is no value of the caller's. */
static spry_memory argument_at(const Run *run, uint32_t *offset) {
    const spry_dispatch *const dispatch = &run->launch.dispatch;
    const Signature *const signature = &run->kernel->signature;
    if (*offset < signature->push_size)
        return (spry_memory){(void *)dispatch->push_constants, dispatch->push_size};
    for (uint32_t index = 0; index < signature->arguments.count; index++) {
        const KernelArgument *const argument = &signature->arguments.items[index];
        if (argument->kind == SPRY_ARGUMENT_VALUE && *offset - argument->offset < argument->size) {
            *offset -= argument->offset;
            return given_argument(&run->scratch->context, dispatch, index, argument);
        }
    }
    return (spry_memory){0};
}

static uint32_t true_zeros(const Run *run, MirAssumption assumption) {
    const KernelBinding *const bindings = run->kernel->signature.bindings.items;
    spry_memory memory = {0};
    if (assumption.region == MIR_REGION_ARGUMENTS)
        memory = argument_at(run, &assumption.offset);
    else if (assumption.region >= MIR_FIRST_BINDING)
        memory = bound_memory(&run->scratch->context, &run->launch.dispatch,
                              &bindings[assumption.region - MIR_FIRST_BINDING], &(size_t){0});
    uint32_t word = 1;
    if (memory.size >= assumption.offset + sizeof word)
        memcpy(&word, (const uint8_t *)memory.bytes + assumption.offset, sizeof word);
    return lowest_one(word | 1U << assumption.zeros);
}

MirAssumptions weaken_assumptions(const Run *run, MirAssumptions hoped) {
    MirAssumptions held = {hoped.list, .are_given = true};
    held.list.items = NEW_ARRAY(&run->scratch->context, MirAssumption, hoped.list.count);
    for (uint32_t index = 0; index < hoped.list.count; index++) {
        held.list.items[index] = hoped.list.items[index];
        held.list.items[index].zeros = true_zeros(run, hoped.list.items[index]);
    }
    return held;
}
