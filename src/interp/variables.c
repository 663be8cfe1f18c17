/* Where variables and kernel arguments get their memory and their first values. */
#include "image/operation.h"
#include "interp/machine.h"
#include "ir/type.h"

enum { MOST_DESCRIPTORS = 1 << 15, LOCAL_ARGUMENT_BYTES = 16384 /* in a world */ };

static Cell add_caller_region(Machine *machine, const Instruction *variable, spry_memory memory) {
    return add_region(machine, (Region){variable, OWNER_CALLER, .size = memory.size, .bytes = memory.bytes});
}

static Cell place_push_constants(Machine *machine, const Instruction *variable, const Type *type) {
    const spry_dispatch *const dispatch = &machine->launch->dispatch;
    const uint32_t needed = (uint32_t)type->memory.extent;
    if (machine->signature && needed > machine->signature->push_size)
        machine->signature->push_size = needed;
    if (!machine->signature && dispatch->push_size < needed)
        fail(machine->context, SPRY_INVALID_OPTION, "variable %s: it needs %u bytes, and was given %zu",
             describe(machine, variable), needed, dispatch->push_size);
    return add_caller_region(machine, variable,
                             (spry_memory){(void *)dispatch->push_constants, dispatch->push_size});
}

static spry_memory receive_buffer(Machine *machine, const KernelBinding *wanted) {
    if (!machine->signature)
        return bound_memory(machine->context, &machine->launch->dispatch, wanted, &machine->binding_cursor);
    PUSH(machine->context, machine->signature->bindings, *wanted);
    return (spry_memory){0};
}

/* An array of unknown length goes on for as long as its elements are bound. */
static bool has_element(const Machine *machine, const Type *type, const KernelBinding *element) {
    size_t cursor = machine->binding_cursor;
    if (!type->element || type->member_count)
        return type->element && element->element < type->member_count;
    return machine->signature ? element->element < machine->code->array_length
                              : find_binding(&machine->launch->dispatch, element, &cursor) != NULL;
}

/* An array of buffers gets one region for each, in a row. */
static Cell place_buffer(Machine *machine, const Instruction *variable, const Type *type) {
    const uint32_t *const set = find_decoration(variable, DecorationDescriptorSet);
    const uint32_t *const number = find_decoration(variable, DecorationBinding);
    if (!set || !number)
        fail(machine->context, SPRY_INVALID_INPUT, "variable %s: it lacks a DescriptorSet or a Binding",
             describe(machine, variable));
    if (type->element && type->member_count > MOST_DESCRIPTORS)
        stop(machine, SPRY_UNSUPPORTED, "%s is an array of over %d buffers", describe(machine, variable),
             MOST_DESCRIPTORS);
    const Type *const block = type->element ? type->element : type;
    KernelBinding wanted = {*set,
                            *number,
                            .name = variable_name(machine->context, variable),
                            .is_uniform = storage_class(variable->type) == StorageClassUniform &&
                                          !find_decoration(block->definition, DecorationBufferBlock),
                            .least_size = (uint32_t)block->memory.extent,
                            .size_offset = UINT32_MAX};
    const Cell first = add_caller_region(machine, variable, receive_buffer(machine, &wanted));
    wanted.is_optional = !type->member_count;
    for (wanted.element = 1; has_element(machine, type, &wanted); wanted.element++)
        add_caller_region(machine, variable, receive_buffer(machine, &wanted));
    machine->regions.items[first.region - 1].descriptors = type->element ? wanted.element : 0;
    return first;
}

/* The world's memory has no end, but for the room that its addresses leave. */
static Cell add_world_region(Machine *machine, const Instruction *variable, Site site, bool is_setting,
                             uint32_t number) {
    const uint32_t shift = machine->pointer_width == 32 ? 24 : 48;
    const uint64_t address = (UINT64_C(1) << (machine->pointer_width - 2)) + ((uint64_t)number << shift);
    return add_region(machine,
                      (Region){variable, OWNER_WORLD, .address = address, .size = UINT64_C(1) << (shift - 1),
                               .is_setting = is_setting, .site = site});
}

static uint32_t decoration_or_zero(const Instruction *variable, uint32_t decoration) {
    const uint32_t *const operands = find_decoration(variable, decoration);
    return operands ? *operands : 0;
}

/* Whether all buffers that may be the same are. */
static bool aliases(const Machine *machine) {
    return read_launch_input(machine->world->inputs, LAUNCH_ALIASING, 0);
}

/* Whether a variable is memory that the world provides, and then where. */
static bool find_site(const Machine *machine, const Instruction *variable, Site *site) {
    const uint32_t storage = storage_class(variable->type);
    if (storage == StorageClassPushConstant || storage == StorageClassShaderRecordBufferKHR)
        site->space = storage == StorageClassPushConstant ? SPACE_PUSH_CONSTANTS : SPACE_SHADER_RECORD;
    else if (find_decoration(variable, DecorationAliased) && storage != StorageClassUniformConstant &&
             find_decoration(variable, DecorationBinding) && aliases(machine))
        site->space = SPACE_ALIASED;
    else if (find_decoration(variable, DecorationBinding))
        *site = (Site){SPACE_BUFFER, decoration_or_zero(variable, DecorationDescriptorSet),
                       decoration_or_zero(variable, DecorationBinding), 0};
    else if (storage == StorageClassUniformConstant && find_decoration(variable, DecorationBuiltIn) &&
             !machine->module->features.kernel)
        *site = (Site){SPACE_HEAP, decoration_or_zero(variable, DecorationBuiltIn), 0, 0};
    else if (storage == StorageClassUniformConstant && !machine->module->features.kernel)
        *site = (Site){SPACE_DEFAULT_UNIFORM, decoration_or_zero(variable, DecorationLocation), 0, 0};
    else
        return false;
    return true;
}

static Cell place_in_world(Machine *machine, const Instruction *variable, const Type *type, Site site) {
    const uint32_t storage = storage_class(variable->type);
    /* An array of images is laid out like any other, so that it can be loaded whole. */
    const bool is_array = (site.space == SPACE_BUFFER || site.space == SPACE_ALIASED) && type->element &&
                          storage != StorageClassUniformConstant;
    const bool is_writable =
        storage == StorageClassStorageBuffer ||
        find_decoration((is_array ? type->element : type)->definition, DecorationBufferBlock);
    const Cell pointer = add_world_region(machine, variable, site, !is_writable, machine->regions.count);
    if (is_array)
        LAST(machine->regions).descriptors = type->member_count && type->member_count < MOST_DESCRIPTORS
                                                 ? (uint32_t)type->member_count
                                                 : MOST_DESCRIPTORS;
    return pointer;
}

Cell place_variable(Machine *machine, const Instruction *variable) {
    static const Instruction nothing = {.opcode = OpTypeVoid};
    static const Type unknown = {&nothing, .memory.alignment = 1};
    const Type *const type = held_type(variable) ? type_of(machine, held_type(variable)) : &unknown;
    Region region = {variable, OWNER_INVOCATION, .size = type->memory.size};
    Site site = {0};
    if (machine->world && find_site(machine, variable, &site))
        return place_in_world(machine, variable, type, site);
    if (!machine->world && is_image_variable(variable))
        return place_image_variable(machine, variable, type);
    if (type == &unknown && !find_decoration(variable, DecorationBinding))
        stop(machine, SPRY_UNSUPPORTED, "%s has no type", describe(machine, variable));
    if (machine->world)
        region.direction = direction_of(machine, storage_class(variable->type));
    switch (storage_class(variable->type)) {
    case StorageClassUniform:
    case StorageClassStorageBuffer: return place_buffer(machine, variable, type);
    case StorageClassPushConstant: return place_push_constants(machine, variable, type);
    case StorageClassUniformConstant:
    case StorageClassCrossWorkgroup: region.owner = OWNER_DISPATCH; break;
    case StorageClassTaskPayloadWorkgroupEXT:
    case StorageClassWorkgroup: region.owner = OWNER_WORKGROUP; break;
    case StorageClassOutput:
        region.owner = shares_outputs(machine) ? OWNER_WORKGROUP : OWNER_INVOCATION;
        break;
    case StorageClassRayPayloadKHR:
    case StorageClassIncomingRayPayloadKHR:
    case StorageClassCallableDataKHR:
    case StorageClassIncomingCallableDataKHR:
    case StorageClassHitAttributeKHR:
    case StorageClassHitObjectAttributeNV:
    case StorageClassHitObjectAttributeEXT:
    case StorageClassInput:
    case StorageClassPrivate:
    case StorageClassFunction: break;
    default:
        stop(machine, SPRY_UNSUPPORTED, "the interpreter does not support storage class %u, of %s",
             storage_class(variable->type), describe(machine, variable));
    }
    return add_region(machine, region);
}

/* The type of what the caller gives for a parameter that takes a value; NULL if it takes memory. */
static const Type *value_type(Machine *machine, const Instruction *parameter) {
    const Slot *const slot = slot_of(machine, parameter);
    return slot->copy ? target_of(machine, slot->type) : is_pointer(parameter->type) ? NULL : slot->type;
}

static Cell place_world_argument(Machine *machine, const Instruction *parameter, uint32_t index) {
    if (value_type(machine, parameter))
        return add_world_region(machine, parameter, (Site){SPACE_ARGUMENT, index, 0, 0}, true, 1 + index);
    if (storage_class(parameter->type) == StorageClassWorkgroup)
        return add_region(machine, (Region){parameter, OWNER_WORKGROUP, .size = LOCAL_ARGUMENT_BYTES});
    if (storage_class(parameter->type) == StorageClassCrossWorkgroup &&
        !has_attribute(parameter, FunctionParameterAttributeNoAlias) &&
        !find_decoration(parameter, DecorationRestrict) && aliases(machine))
        return add_world_region(machine, parameter, (Site){.space = SPACE_ALIASED}, false, 0);
    return add_world_region(machine, parameter, (Site){SPACE_ARGUMENT_BUFFER, index, 0, 0}, false, 1 + index);
}

static Cell place_argument(Machine *machine, const Instruction *parameter, uint32_t index) {
    const Type *const type = value_type(machine, parameter);
    KernelArgument wanted = {SPRY_ARGUMENT_VALUE, given_name(machine->context, parameter),
                             .size = type ? (uint32_t)type->memory.size : 0};
    if (!type)
        wanted.kind = storage_class(parameter->type) == StorageClassWorkgroup ? SPRY_ARGUMENT_LOCAL
                                                                              : SPRY_ARGUMENT_BUFFER;
    if (machine->signature) {
        PUSH(machine->context, machine->signature->arguments, wanted);
        return (Cell){0};
    }
    const spry_memory given = given_argument(machine->context, &machine->launch->dispatch, index, &wanted);
    if (wanted.kind == SPRY_ARGUMENT_LOCAL)
        return add_region(machine, (Region){parameter, OWNER_WORKGROUP, .size = given.size});
    return given.bytes ? add_caller_region(machine, parameter, given) : (Cell){0};
}

void place_arguments(Machine *machine, const Function *kernel) {
    for (uint32_t index = 0; index < kernel->parameters.count; index++) {
        const Cell pointer = (machine->world ? place_world_argument : place_argument)(
            machine, kernel->parameters.items[index], index);
        PUSH(machine->context, machine->arguments, pointer);
    }
}

void pass_arguments(Machine *machine, const Function *kernel) {
    for (uint32_t index = 0; index < kernel->parameters.count; index++) {
        const Instruction *const parameter = kernel->parameters.items[index];
        const Value value = value_in(machine, parameter, machine->invocation);
        if (is_pointer(parameter->type))
            *value.cells = machine->arguments.items[index];
        else
            load_value(machine, machine->arguments.items[index], value);
    }
}

bool is_workgroup_block(const Region *region) {
    return region->owner == OWNER_WORKGROUP && is_variable(region->variable) &&
           storage_class(region->variable->type) == StorageClassWorkgroup &&
           find_decoration(held_type(region->variable), DecorationBlock);
}

static bool share_memory(const Region *left, const Region *right) {
    if (left->owner == OWNER_CALLER)
        return right->owner == OWNER_CALLER && left->bytes == right->bytes;
    return left == right || (is_workgroup_block(left) && is_workgroup_block(right));
}

void allocate_regions(Machine *machine) {
    Region *const end = machine->regions.items + machine->regions.count;
    for (Region *region = machine->regions.items; region < end; region++) {
        if (region->undefined || region->owner == OWNER_WORLD || is_mapping(region))
            continue;
        const Region *const last = region->owner == OWNER_INVOCATION ? region : end - 1;
        uint64_t size = 0;
        for (const Region *other = region; other <= last; other++)
            size = share_memory(region, other) && other->size > size ? other->size : size;
        size *= region->owner == OWNER_INVOCATION ? machine->invocation_count : 1;
        uint8_t *const undefined = NEW_ARRAY(machine->context, uint8_t, size);
        uint8_t *const bytes =
            region->owner == OWNER_CALLER ? region->bytes : NEW_ARRAY(machine->context, uint8_t, size);
        if (region->owner == OWNER_WORKGROUP && machine->code->finds_races)
            watch_for_races(machine, region, size);
        for (Region *other = region; other <= last; other++) {
            if (share_memory(region, other)) {
                other->history = region->history;
                other->bytes = bytes;
                other->undefined = undefined;
            }
        }
    }
}

static uint64_t local_id(const Machine *machine, uint32_t axis) {
    const uint32_t *const size = machine->local_size;
    return machine->invocation / (axis > 0 ? size[0] : 1) / (axis > 1 ? size[1] : 1) % size[axis];
}

/* A world is asked only when it matters, so that it lists no inputs that do not. */
static uint64_t group_id(const Machine *machine, uint32_t axis) {
    return machine->world ? read_launch_input(machine->world->inputs, LAUNCH_GROUP, axis)
                          : machine->launch->dispatch.first_group[axis] + machine->group[axis];
}

static uint64_t group_count(const Machine *machine, uint32_t axis) {
    if (!machine->world)
        return machine->launch->dispatch.groups[axis];
    return group_id(machine, axis) + 1 + read_launch_input(machine->world->inputs, LAUNCH_LATER_GROUPS, axis);
}

static uint64_t global_size(const Machine *machine, uint32_t axis) {
    return group_count(machine, axis) * machine->local_size[axis];
}

static uint64_t global_id(const Machine *machine, uint32_t axis) {
    return group_id(machine, axis) * machine->local_size[axis] + local_id(machine, axis);
}

/* UINT64_MAX for a built-in that does not follow from the launch. */
static uint64_t launch_value(const Machine *machine, uint32_t built_in, uint32_t index) {
    const Launch *const launch = machine->launch;
    const uint32_t axis = index % 3;
    const uint32_t lanes = machine->code->subgroup_size;
    const uint64_t own = UINT64_C(1) << machine->invocation % lanes;
    uint64_t mask = 0;
    switch (built_in) {
    case BuiltInHelperInvocation: return machine->is_helper[machine->invocation];
    case BuiltInInvocationId:
        return machine->model == ExecutionModelTessellationControl ? machine->invocation : UINT64_MAX;
    case BuiltInNumWorkgroups: return group_count(machine, axis);
    case BuiltInWorkgroupSize:
    case BuiltInEnqueuedWorkgroupSize: return machine->local_size[axis];
    case BuiltInWorkgroupId: return group_id(machine, axis);
    case BuiltInLocalInvocationId: return local_id(machine, axis);
    case BuiltInLocalInvocationIndex: return machine->invocation;
    case BuiltInGlobalInvocationId: return launch->dispatch.global_offset[axis] + global_id(machine, axis);
    case BuiltInGlobalSize: return global_size(machine, axis);
    case BuiltInGlobalOffset: return launch->dispatch.global_offset[axis];
    case BuiltInGlobalLinearId:
        return (global_id(machine, 2) * global_size(machine, 1) + global_id(machine, 1)) *
                   global_size(machine, 0) +
               global_id(machine, 0);
    case BuiltInWorkDim: return launch->dimensions ? launch->dimensions : 3;
    case BuiltInDeviceIndex: return 0;
    case BuiltInSubgroupSize: {
        /* In a kernel it is the size of this very subgroup, and the last may be short. */
        const uint32_t left = machine->invocation_count - machine->invocation / lanes * lanes;
        return machine->module->features.kernel && left < lanes ? left : lanes;
    }
    case BuiltInSubgroupMaxSize: return lanes;
    case BuiltInNumSubgroups:
    case BuiltInNumEnqueuedSubgroups: return (machine->invocation_count + lanes - 1) / lanes;
    case BuiltInSubgroupId: return machine->invocation / lanes;
    case BuiltInSubgroupLocalInvocationId: return machine->invocation % lanes;
    case BuiltInSubgroupEqMask: mask = own; break;
    case BuiltInSubgroupGeMask: mask = ~(own - 1); break;
    case BuiltInSubgroupGtMask: mask = ~(own - 1) ^ own; break;
    case BuiltInSubgroupLeMask: mask = (own - 1) | own; break;
    case BuiltInSubgroupLtMask: mask = own - 1; break;
    default: return UINT64_MAX;
    }
    return index < 2 ? low_bits(mask, lanes) >> 32 * index & UINT32_MAX : 0;
}

bool built_in_value(const Machine *machine, uint32_t built_in, uint32_t index, uint64_t *value) {
    *value = launch_value(machine, built_in, index);
    return *value != UINT64_MAX;
}

void clear_region(Machine *machine, const Region *region) {
    const uint64_t start = region->owner == OWNER_INVOCATION ? region->size * machine->invocation : 0;
    machine->steps += region->size / BYTES_IN_STEP;
    memset(region->bytes + start, 0, region->size);
    memset(region->undefined + start, UINT8_MAX, region->size);
}

void initialize_variable(Machine *machine, const Region *region) {
    const Instruction *const variable = region->variable;

    const Value pointer = value_in(machine, variable, 0);
    if (initializer_given(variable)) {
        store_operand(machine, *pointer.cells, initializer_given(variable));
    } else if (region->direction & DIRECTION_IN) {
        receive_input(machine, region);
    } else if (storage_class(variable->type) == StorageClassInput) {
        const uint32_t *const built_in = find_decoration(variable, DecorationBuiltIn);
        const Value value = scratch_value(machine, type_of(machine, held_type(variable)));
        for (uint32_t index = 0; index < value.type->cell_count; index++) {
            uint64_t bits;
            if (!built_in || !built_in_value(machine, *built_in, index, &bits))
                stop(machine, SPRY_UNSUPPORTED, "the interpreter does not support input %s",
                     describe(machine, variable));
            value.cells[index] = make_cell(bits, value.type->width, false);
        }
        store_value(machine, *pointer.cells, value);
    }
}
