/* Where variables and a kernel's arguments are kept, and what the launcher must know of them.
 *
 * An invocation's own variable is kept in the best way that its known demands allow: as a table if it is a
 * constant that is indexed, in registers unless its address is needed, and else in private memory. */
#include "codegen/lower/lowering.h"
#include "image/operation.h"
#include "ir/effect.h"
#include "ir/names.h"
#include "ir/tree.h"
#include "ir/type.h"

enum { MOST_DESCRIPTORS = 1 << 12, LARGEST_OWN_MEMORY = 1 << 28 };

void demand(Lowering *lowering, const Pointer *pointer, Demand demanded) {
    if (!pointer->owner || (demanded == DEMAND_WRITES && pointer->variable))
        return;
    lowering->demands[pointer->owner->order] |= demanded;
    lowering->has_new_demand = true;
}

static bool is_chain(const Instruction *instruction) {
    return is_access_chain(instruction) || instruction->opcode == OpPtrAccessChain ||
           instruction->opcode == OpInBoundsPtrAccessChain;
}

/* A guess is enough, since any variable can be indexed: so the search may stop short. */
static const Instruction *likely_variable(const Instruction *pointer) {
    enum { MOST_LINKS = 16 };
    for (uint32_t links = 0; links < MOST_LINKS && (is_chain(pointer) || pointer->opcode == OpBitcast ||
                                                    pointer->opcode == OpPtrCastToGeneric);
         links++)
        pointer = value_at(pointer, 0);
    return pointer;
}

void survey_indexes(Lowering *lowering, const Instruction *block) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        if (is_region(instruction))
            FOR_EACH_BLOCK (index, instruction)
                survey_indexes(lowering, block_at(instruction, index));
        for (uint32_t index = 1; is_chain(instruction) && index < instruction->count; index++)
            if (!is_constant(value_at(instruction, index)))
                lowering->demands[likely_variable(instruction)->order] |= DEMAND_INDEXES;
    }
}

bool is_by_value(const Instruction *parameter) {
    for (const Annotation *entry = parameter->annotations; entry; entry = entry->next)
        if (entry->opcode == OpDecorate && entry->count > 1 &&
            entry->operands[0] == DecorationFuncParamAttr &&
            entry->operands[1] == FunctionParameterAttributeByVal)
            return true;
    return false;
}

static uint32_t reserve(const Lowering *lowering, uint32_t *used, uint32_t size, uint32_t alignment) {
    const uint32_t offset = align_up(*used, alignment > 4 ? alignment : 4);
    if ((uint64_t)offset + size > LARGEST_OWN_MEMORY)
        reject(&lowering->out, SPRY_UNSUPPORTED, "the variables of one storage class take over 256 MiB");
    *used = offset + align_up(size, 4);
    return offset;
}

uint32_t reserve_shared(Lowering *lowering, uint32_t size, uint32_t alignment) {
    return reserve(lowering, &lowering->out.interface->shared_size, size, alignment);
}

static uint32_t alignment_of(const Instruction *variable, const Layout *layout) {
    enum { MOST_ALIGNMENT = 4096 };
    const uint32_t *const stated = find_decoration(variable, DecorationAlignment);
    return stated && *stated > layout->memory.alignment && *stated <= MOST_ALIGNMENT
               ? *stated
               : layout->memory.alignment;
}

static Pointer object_pointer(MirSpace space, MirOperand region, MirOperand start) {
    Pointer pointer = region_pointer(space, region, mir_immediate(0));
    pointer.offset = start;
    pointer.is_offset_start = true;
    return pointer;
}

static Pointer place_buffer(Lowering *lowering, const Instruction *variable, const Layout *layout) {
    Emitter *const out = &lowering->out;
    const uint32_t *const set = find_decoration(variable, DecorationDescriptorSet);
    const uint32_t *const number = find_decoration(variable, DecorationBinding);
    if (!set || !number)
        reject(out, SPRY_INVALID_INPUT, "a buffer lacks a DescriptorSet or a Binding");
    const Layout *const block = layout->element ? layout->element : layout;
    const uint32_t count = !layout->element ? 1
                           : layout->count  ? layout->count
                                            : out->interface->array_length;
    if (count > MOST_DESCRIPTORS)
        reject(out, SPRY_UNSUPPORTED, "an array has over %d buffers", MOST_DESCRIPTORS);
    KernelBinding added = {*set,
                           *number,
                           .name = variable_name(out->context, variable),
                           .is_uniform = storage_class(variable->type) == StorageClassUniform &&
                                         !find_decoration(block->type, DecorationBufferBlock),
                           .least_size = (uint32_t)block->memory.extent,
                           .size_offset = UINT32_MAX};
    uint32_t first = layout->element ? out->interface->signature.bindings.count : 0;
    for (; first < out->interface->signature.bindings.count; first++) {
        KernelBinding *const old = &out->interface->signature.bindings.items[first];
        if (old->set == *set && old->binding == *number && old->is_uniform == added.is_uniform) {
            old->least_size = old->least_size > added.least_size ? old->least_size : added.least_size;
            break;
        }
    }
    for (; first + added.element == out->interface->signature.bindings.count && added.element < count;
         added.element++) {
        added.is_optional = added.element && !layout->count;
        PUSH(out->context, out->interface->signature.bindings, added);
    }
    Pointer pointer = region_pointer(added.is_uniform ? MIR_SPACE_UNIFORM : MIR_SPACE_GLOBAL,
                                     mir_immediate(MIR_FIRST_BINDING + first), mir_immediate(0));
    pointer.descriptors = layout->element ? count : 0;
    pointer.readable = added.is_uniform && !added.is_optional ? added.least_size : 0;
    return pointer;
}

static Pointer arguments_pointer(uint32_t offset, uint32_t size) {
    Pointer pointer =
        region_pointer(MIR_SPACE_ARGUMENTS, mir_immediate(MIR_REGION_ARGUMENTS), mir_immediate(offset));
    pointer.readable = offset + size;
    return pointer;
}

static MirOperand argument_word(Lowering *lowering, const Pointer *pointer) {
    Bits word;
    load_row(lowering, pointer, &word, 1, 32);
    return word.low;
}

MirOperand region_size(Lowering *lowering, MirOperand region) {
    const uint32_t regions = MIR_FIRST_BINDING + lowering->out.interface->signature.bindings.count;
    Pointer pointer = arguments_pointer(lowering->sizes_offset, 4 * regions);
    advance_pointer(lowering, &pointer, region, 4);
    lowering->reads_sizes = true;
    const MirOperand size = argument_word(lowering, &pointer);
    lowering->out.ones.items[size.value] = INT32_MAX;
    return size;
}

static Pointer place_table(Lowering *lowering, const Instruction *variable, const Layout *layout) {
    Emitter *const out = &lowering->out;
    uint32_t used = out->interface->tables.count;
    const uint32_t offset = reserve(lowering, &used, layout->memory.size, alignment_of(variable, layout));
    const uint32_t extra = used - out->interface->tables.count;
    RESERVE(out->context, out->interface->tables, extra + 1);
    memset(out->interface->tables.items + out->interface->tables.count, 0, extra);
    out->interface->tables.count = used;
    Pointer pointer =
        object_pointer(MIR_SPACE_TABLES, mir_immediate(MIR_REGION_TABLES), mir_immediate(offset));
    pointer.readable = used;
    /* The initializer may hold the variable's own address. */
    bind_value(lowering, variable, pointer_value(lowering, layout_of(lowering, variable->type), &pointer));
    if (initializer_of(variable) && initializer_of(variable)->opcode != OpConstantNull)
        write_table(lowering, offset, value_of(lowering, initializer_of(variable)));
    return pointer;
}

static Pointer place_private(Lowering *lowering, const Instruction *variable, const Layout *layout) {
    Emitter *const out = &lowering->out;
    const uint32_t offset =
        reserve(lowering, &out->interface->private_size, layout->memory.size, alignment_of(variable, layout));
    if (out->target->has_regions && !lowering->private_start) {
        MirBlock *const block = out->block;
        out->block = lowering->prologue;
        /* The size is filled in at the end, and until then must not look like a constant. */
        const MirOperand index = local_index(out), sources[] = {index, mir_none()};
        lowering->private_start =
            mir_definition(out->function, emit_value(out, MIR_MUL, MIR_B32, sources, 2));
        out->block = block;
    }
    const MirOperand start = lowering->private_start ? lowering->private_start->results[0] : mir_immediate(0);
    return object_pointer(MIR_SPACE_PRIVATE, mir_immediate(MIR_REGION_PRIVATE),
                          with_constant(out, MIR_ADD, start, offset));
}

static Pointer variable_pointer(const Variable *variable, const Instruction *owner) {
    Pointer pointer = region_pointer(MIR_SPACE_PRIVATE, mir_immediate(MIR_REGION_PRIVATE), mir_immediate(0));
    pointer.variable = variable;
    pointer.owner = owner;
    return pointer;
}

static MirOperand undefined_variable(Emitter *out, uint32_t count) {
    const MirOperand variable = emit_variable(out, count);
    emit_instruction(out, MIR_UNDEF, &variable, 1, NULL, 0);
    return variable;
}

/* A kernel may view an aggregate as any type, so there it keeps the layout that it would have in memory. */
static Pointer place_in_registers(Lowering *lowering, const Instruction *definition, const Layout *layout) {
    Emitter *const out = &lowering->out;
    Variable *const variable = NEW(out->context, Variable);
    variable->is_spread = !lowering->module->features.physical_addressing || layout->kind == KIND_POINTER ||
                          layout->kind == KIND_BOOL;
    variable->count = variable->is_spread ? layout->words : (layout->memory.size + 3) / 4;
    const bool is_indexed = layout->has_array && (lowering->demands[definition->order] & DEMAND_INDEXES);
    if (variable->count > MOST_SPLIT_WORDS || layout->has_matrix || (is_indexed && variable->count > 1)) {
        variable->tuple = undefined_variable(out, variable->count);
    } else {
        variable->words = NEW_ARRAY(out->context, MirOperand, variable->count);
        for (uint32_t index = 0; index < variable->count; index++)
            variable->words[index] = undefined_variable(out, 1);
    }
    return variable_pointer(variable, definition);
}

static Pointer place_own(Lowering *lowering, const Instruction *variable, const Layout *layout) {
    const uint32_t demands = lowering->demands[variable->order];
    const Instruction *const initializer = initializer_of(variable);
    if (initializer && is_constant(initializer) && layout->has_array && !layout->has_matrix &&
        !(demands & (DEMAND_WRITES | DEMAND_ADDRESS))) {
        Pointer pointer = place_table(lowering, variable, layout);
        pointer.owner = variable;
        return pointer;
    }
    const bool is_in_memory = (demands & DEMAND_ADDRESS) || layout->words > MOST_TUPLE_WORDS;
    const Pointer pointer = (is_in_memory ? place_private : place_in_registers)(lowering, variable, layout);
    if (initializer)
        store_to(lowering, &pointer, value_of(lowering, initializer), 4);
    return pointer;
}

static Pointer place_builtin(Lowering *lowering, const Instruction *definition, const Layout *layout) {
    const uint32_t *const builtin = find_decoration(definition, DecorationBuiltIn);
    if (!builtin || layout->kind != KIND_INTEGER)
        reject(&lowering->out, SPRY_UNSUPPORTED,
               "an input is not one of the built-in variables of a compute shader");
    Variable *const variable = NEW(lowering->out.context, Variable);
    *variable = (Variable){layout->words, NEW_ARRAY(lowering->out.context, MirOperand, layout->words),
                           .is_fixed = true, .is_spread = true};
    for (uint32_t index = 0; index < layout->words; index++) {
        const uint32_t lane = layout->width == 64 ? index / 2 : index;
        variable->words[index] =
            layout->width == 64 && index % 2 ? mir_immediate(0) : builtin_component(lowering, *builtin, lane);
    }
    return variable_pointer(variable, NULL);
}

/* Workgroup variables that are blocks all start at the first byte. */
static bool is_shared_block(const Instruction *variable) {
    return variable->opcode == OpVariable && storage_class(variable->type) == StorageClassWorkgroup &&
           find_decoration(pointee(variable->type), DecorationBlock);
}

static Pointer place(Lowering *lowering, const Instruction *variable, const Layout *layout) {
    MirInterface *const interface = lowering->out.interface;
    switch (storage_class(variable->type)) {
    case StorageClassUniform:
    case StorageClassStorageBuffer: return place_buffer(lowering, variable, layout);
    case StorageClassPushConstant: {
        const uint32_t size = (uint32_t)layout->memory.extent;
        interface->signature.push_size =
            size > interface->signature.push_size ? size : interface->signature.push_size;
        return arguments_pointer(0, size);
    }
    case StorageClassWorkgroup: {
        const uint32_t offset = is_shared_block(variable) ? 0
                                                          : reserve_shared(lowering, layout->memory.size,
                                                                           alignment_of(variable, layout));
        return object_pointer(MIR_SPACE_SHARED, mir_immediate(MIR_REGION_SHARED), mir_immediate(offset));
    }
    case StorageClassInput: return place_builtin(lowering, variable, layout);
    case StorageClassPrivate:
    case StorageClassFunction: return place_own(lowering, variable, layout);
    case StorageClassCrossWorkgroup:
        if (!find_decoration(variable, DecorationConstant))
            reject(&lowering->out, SPRY_UNSUPPORTED, "%s does not support a variable in global memory",
                   lowering->out.target->name);
        return place_table(lowering, variable, layout);
    case StorageClassUniformConstant:
        return is_image_variable(variable) ? place_images(lowering, variable)
                                           : place_table(lowering, variable, layout);
    default:
        reject(&lowering->out, SPRY_UNSUPPORTED, "%s does not support storage class %u",
               lowering->out.target->name, storage_class(variable->type));
    }
}

const Value *declare_variable(Lowering *lowering, const Instruction *variable) {
    const Layout *const layout = layout_of(lowering, variable->type);
    const Layout *const held = pointee_layout(lowering, layout);
    const Pointer pointer = (variable->opcode == OpVariable ? place : place_own)(lowering, variable, held);
    return pointer_value(lowering, layout, &pointer);
}

static const Value *receive_argument(Lowering *lowering, const Instruction *parameter) {
    Emitter *const out = &lowering->out;
    const Layout *const layout = layout_of(lowering, parameter->type);
    const bool is_copied = is_by_value(parameter), is_memory = is_pointer(layout->type) && !is_copied;
    const Layout *const held = is_copied ? pointee_layout(lowering, layout) : layout;
    const bool is_local = is_memory && storage_class(layout->type) == StorageClassWorkgroup;
    const uint32_t size = !is_memory ? held->memory.size : out->target->has_regions ? 8 : 4;
    const uint32_t offset =
        align_up(out->interface->arguments_size, is_memory ? size : held->memory.alignment);
    if ((uint64_t)offset + size > LARGEST_OWN_MEMORY)
        reject(out, SPRY_UNSUPPORTED, "the arguments take over 256 MiB");
    out->interface->arguments_size = offset + size;
    PUSH(out->context, out->interface->signature.arguments,
         (KernelArgument){is_local    ? SPRY_ARGUMENT_LOCAL
                          : is_memory ? SPRY_ARGUMENT_BUFFER
                                      : SPRY_ARGUMENT_VALUE,
                          given_name(out->context, parameter), offset, size});

    Pointer pointer = arguments_pointer(offset, size);
    if (!is_pointer(layout->type))
        return load_through(lowering, &pointer, layout,
                            layout->memory.alignment < 4 ? layout->memory.alignment : 4);
    if (is_memory && out->target->has_regions && !is_local) {
        pointer.constant += 4;
        pointer = region_pointer(MIR_SPACE_GLOBAL, argument_word(lowering, &pointer), mir_immediate(0));
    } else if (is_memory) {
        pointer = object_pointer(is_local ? MIR_SPACE_SHARED : MIR_SPACE_GLOBAL,
                                 mir_immediate(is_local ? MIR_REGION_SHARED : MIR_REGION_NULL),
                                 argument_word(lowering, &pointer));
        /* Knowing this lets the narrow lanes of a vector share an access. */
        if (is_vector(pointee(layout->type)) && pointee_layout(lowering, layout)->memory.alignment >= 4)
            out->ones.items[pointer.offset.value] = ~3U;
    }
    return pointer_value(lowering, layout, &pointer);
}

static bool is_zero(Lowering *lowering, const Value *value) {
    const MirOperand *const words = words_of(lowering, value);
    uint32_t index = 0;
    while (index < value->layout->words && mir_is_immediate(words[index], 0))
        index++;
    return index == value->layout->words;
}

/* The only initializer that shared memory may have is zeros, so all of it is cleared. */
static void clear_shared_memory(Lowering *lowering) {
    Emitter *const out = &lowering->out;
    MirOperand counter;
    const MirOperand first = local_index(out), step = invocation_count(out);
    const EmittedLoop loop =
        open_counted_loop(out, first, mir_immediate(out->interface->shared_size / 4), step, &counter);
    Pointer pointer = region_pointer(MIR_SPACE_SHARED, mir_immediate(MIR_REGION_SHARED), mir_immediate(0));
    advance_pointer(lowering, &pointer, counter, 4);
    store_row(lowering, &pointer, (Bits[]){integer_constant(0, 32)}, 1);
    close_loop(out, loop);
    emit_barrier(out);
}

void start_interface(Lowering *lowering, const Function *entry) {
    MirInterface *const interface = lowering->out.interface;
    const Instructions variables = lowering->module->variables;
    for (uint32_t index = 0; index < variables.count; index++) {
        const Instruction *const variable = variables.items[index];
        const bool is_pushed =
            variable->opcode == OpVariable && storage_class(variable->type) == StorageClassPushConstant;
        if (!is_pushed && !is_shared_block(variable))
            continue;
        uint32_t size = 0, *const most = is_pushed ? &interface->arguments_size : &interface->shared_size;
        reserve(lowering, &size, layout_of(lowering, pointee(variable->type))->memory.size, 4);
        *most = size > *most ? size : *most;
        lowering->has_shared_blocks |= !is_pushed;
    }
    for (uint32_t index = 0; index < entry->parameters.count; index++)
        bind_value(lowering, entry->parameters.items[index],
                   receive_argument(lowering, entry->parameters.items[index]));
    reserve_descriptors(lowering);
    lowering->sizes_offset = align_up(interface->arguments_size, 4);

    bool clears = false;
    for (uint32_t index = 0; index < variables.count; index++) {
        const Instruction *const variable = variables.items[index], *const initializer =
                                                                        initializer_of(variable);
        if (!initializer || initializer->opcode == OpUndef ||
            storage_class(variable->type) != StorageClassWorkgroup)
            continue;
        if (initializer->opcode != OpConstantNull && !is_zero(lowering, value_of(lowering, initializer)))
            reject(&lowering->out, SPRY_UNSUPPORTED, "shared memory has an initializer other than zeros");
        value_of(lowering, variable);
        clears = true;
    }
    if (clears)
        clear_shared_memory(lowering);
}

void finish_interface(Lowering *lowering) {
    enum { PRIVATE_ALIGNMENT = 128 }; /* that of the largest vector */
    MirInterface *const interface = lowering->out.interface;
    if (lowering->private_start) {
        interface->private_size = align_up(interface->private_size, PRIVATE_ALIGNMENT);
        lowering->private_start->sources[1] = mir_immediate(interface->private_size);
    }
    if (!lowering->reads_sizes)
        return;
    interface->arguments_size = lowering->sizes_offset + 4 * MIR_FIRST_BINDING;
    for (uint32_t index = 0; index < interface->signature.bindings.count;
         index++, interface->arguments_size += 4)
        interface->signature.bindings.items[index].size_offset = interface->arguments_size;
}
