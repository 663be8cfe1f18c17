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

/* One that is missing has no zeros, and is no stride. */
static uint32_t true_word(const Run *run, MirAssumption assumption) {
    const KernelBinding *const bindings = run->kernel->signature.bindings.items;
    spry_memory memory = {0};
    if (assumption.region == MIR_REGION_ARGUMENTS)
        memory = argument_at(run, &assumption.offset);
    else if (assumption.region >= MIR_FIRST_BINDING)
        memory = bound_memory(&run->scratch->context, &run->launch.dispatch,
                              &bindings[assumption.region - MIR_FIRST_BINDING], &(size_t){0});
    uint32_t word = UINT32_MAX;
    if (memory.size >= assumption.offset + sizeof word)
        memcpy(&word, (const uint8_t *)memory.bytes + assumption.offset, sizeof word);
    return word;
}

MirAssumptions weaken_assumptions(const Run *run, MirAssumptions hoped) {
    MirAssumptions held = {hoped.list, .are_given = true};
    held.list.items = NEW_ARRAY(&run->scratch->context, MirAssumption, hoped.list.count);
    for (uint32_t index = 0; index < hoped.list.count; index++) {
        MirAssumption assumption = hoped.list.items[index];
        const uint32_t word = true_word(run, assumption);
        assumption.zeros = lowest_one(word | 1U << assumption.zeros);
        assumption.stride = assumption.stride && word <= MIR_LARGEST_ASSUMED_STRIDE ? word : 0;
        held.list.items[index] = assumption;
    }
    return held;
}
