/* A stage's inputs and outputs: each scalar of such a variable has a site by its location or built-in. */
#include "interp/scalar.h"
#include "ir/constant.h"
#include "ir/tree.h"
#include "ir/type.h"

enum { COMPONENTS_IN_LOCATION = 4, INDEX_SHIFT = 16 };

/* A walk over the scalars of one variable. */
typedef struct {
    Machine *machine;
    const Instruction *variable;
    bool is_output;
    uint32_t interpolation; /* a bit for each such decoration, by its number */
    uint64_t used_members;
    bool is_unused; /* in a built-in member that no code names */
    Site next;
    uint64_t element;   /* the vertex, or which of those emitted */
    uint32_t component; /* at which each location starts */
} Walk;

static bool is_mesh(uint32_t model) {
    return model == ExecutionModelMeshEXT || model == ExecutionModelMeshNV;
}

bool shares_outputs(const Machine *machine) {
    return machine->model == ExecutionModelTessellationControl || is_mesh(machine->model) ||
           machine->model == ExecutionModelTaskNV;
}

/* Whether the outermost array of a variable counts vertices or primitives, and so takes no locations. */
static bool is_arrayed(const Machine *machine, const Instruction *variable, const Type *type,
                       bool is_output) {
    const uint32_t model = machine->model;
    if (type->definition->opcode != OpTypeArray || find_decoration(variable, DecorationPatch))
        return false;
    if (is_output)
        return model == ExecutionModelTessellationControl || is_mesh(model);
    return (model >= ExecutionModelTessellationControl && model <= ExecutionModelGeometry) ||
           find_decoration(variable, DecorationPerVertexKHR);
}

/* Members from the 64th on share a bit. */
static uint64_t member_bit(uint64_t index) {
    return UINT64_C(1) << (index < 63 ? index : 63);
}

void note_used_outputs(Machine *machine, const Instruction *instruction) {
    const bool is_chain =
        instruction->opcode == OpAccessChain || instruction->opcode == OpInBoundsAccessChain;
    FOR_EACH_VALUE_OPERAND (index, instruction) {
        const Instruction *const variable = value_at(instruction, index);
        if (variable->opcode != OpVariable || storage_class(variable->type) != StorageClassOutput)
            continue;
        Region *const region = &machine->regions.items[value_in(machine, variable, 0).cells->region - 1];
        const uint32_t place = 1 + is_arrayed(machine, variable, type_of(machine, held_type(variable)), true);
        uint64_t member;
        const bool names_one =
            is_chain && place < instruction->count && splat_bits(value_at(instruction, place), &member);
        region->used_members |= names_one ? member_bit(member) : UINT64_MAX;
    }
}

/* Of a variable, or of a member of a struct. */
static uint32_t interpolation_of(const Instruction *target, uint32_t member) {
    static const uint8_t decorations[] = {DecorationNoPerspective, DecorationFlat, DecorationCentroid,
                                          DecorationSample};
    uint32_t bits = 0;
    for (uint32_t index = 0; index < COUNT_OF(decorations); index++)
        if (is_variable(target) ? find_decoration(target, decorations[index])
                                : find_member_decoration(target, member, decorations[index]))
            bits |= 1U << decorations[index];
    return bits;
}

static double launch_real(const Machine *machine, LaunchInput input) {
    return decode_real(read_launch_input(machine->world->inputs, input, 0), 32);
}

/* The fragments of a quad share each input, but for a slope that depends on how it is interpolated. */
static Cell fragment_input(const Walk *walk, Scalar scalar, uint32_t width) {
    const Machine *const machine = walk->machine;
    Inputs *const inputs = machine->world->inputs;
    const uint32_t across[] = {machine->invocation & 1, machine->invocation >> 1 & 1};
    const uint32_t axis = (uint32_t)(scalar.site.offset / CELL_BYTES);
    if (scalar.site.space == SPACE_BUILT_IN_INPUT && scalar.site.number == BuiltInFragCoord && axis < 2) {
        const uint64_t pixel = 2 * read_launch_input(inputs, LAUNCH_QUAD, axis) + across[axis];
        return make_cell(encode_real((double)pixel + 0.5, width), width, false);
    }
    scalar.site.copy = 0;
    const uint64_t bits = read_input(inputs, &scalar);
    if (scalar.kind != HOLDS_FLOAT || (walk->interpolation & 1U << DecorationFlat))
        return make_cell(bits, width, false);
    const uint64_t hash = hash_site(scalar.site) * (1 + walk->interpolation);
    const double slope = across[0] * fraction_of(hash) + across[1] * fraction_of(mix_bits(hash, 1));
    const double value = decode_real(bits, width) + slope * launch_real(machine, LAUNCH_QUAD_STEP);
    return make_cell(encode_real(value, width), width, false);
}

static void visit_scalar(Walk *walk, Value value) {
    Machine *const machine = walk->machine;
    Scalar scalar = scalar_at(machine, walk->next, value.type, walk->variable);
    scalar.site.offset += walk->element << ELEMENT_SHIFT;
    const uint32_t width = value.type->width;
    uint64_t known;
    if (walk->is_output) {
        World *const world = machine->world;
        if (scalar.site.space == SPACE_INCOMING_PAYLOAD || low_bits(~value.cells->undefined, width))
            write_site(world, &scalar, (Content){value.cells->bits, value.cells->undefined});
        if (!walk->is_unused)
            find_record(world->context, &world->interface, interface_site(scalar.site), sizeof(Site));
    } else if (scalar.site.space == SPACE_BUILT_IN_INPUT &&
               built_in_value(machine, scalar.site.number, (uint32_t)(walk->next.offset / CELL_BYTES),
                              &known)) {
        *value.cells = make_cell(known, width, false);
    } else if (machine->model == ExecutionModelFragment) {
        *value.cells = fragment_input(walk, scalar, width);
    } else {
        *value.cells = make_cell(read_input(machine->world->inputs, &scalar), width, false);
    }
    walk->next.offset += CELL_BYTES;
}

/* Goes to where decorations say. Each is the operands of one, or NULL. */
static void move_to(Walk *walk, const uint32_t *built_in, const uint32_t *location,
                    const uint32_t *component) {
    walk->component = component ? *component : 0;
    if (built_in) {
        walk->next.space = walk->is_output ? SPACE_BUILT_IN_OUTPUT : SPACE_BUILT_IN_INPUT;
        walk->next.number = *built_in;
        walk->next.offset = 0;
    } else if (location) {
        walk->next.space = walk->is_output ? SPACE_OUTPUT : SPACE_INPUT;
        walk->next.number = *location;
    }
}

static void visit(Walk *walk, Value value) {
    const Type *const type = value.type;
    const Instruction *const definition = type->definition;
    const bool has_locations = walk->next.space == SPACE_INPUT || walk->next.space == SPACE_OUTPUT;
    const bool fills_location = has_locations && (type->is_scalar || is_vector(definition));
    if (fills_location)
        walk->next.offset = (uint64_t)walk->component * CELL_BYTES;
    if (type->is_scalar)
        visit_scalar(walk, value);
    const uint32_t outer_interpolation = walk->interpolation;
    for (uint32_t index = 0; type->cell_count && index < type->member_count; index++) {
        if (type->members) {
            const uint32_t *const built_in = find_member_decoration(definition, index, DecorationBuiltIn);
            walk->is_unused = built_in && !(walk->used_members & member_bit(index));
            move_to(walk, built_in, find_member_decoration(definition, index, DecorationLocation),
                    find_member_decoration(definition, index, DecorationComponent));
            walk->interpolation = outer_interpolation | interpolation_of(definition, index);
        }
        const Value part = part_of(walk->machine, value, index);
        (is_vector(definition) ? visit_scalar : visit)(walk, part);
    }
    if (fills_location)
        walk->next.number += type->width * type->cell_count > UINT64_C(32) * COMPONENTS_IN_LOCATION ? 2 : 1;
}

static void visit_variable(Machine *machine, const Region *region, bool is_output, uint64_t serial) {
    const Instruction *const variable = region->variable;
    const uint32_t storage = storage_class(variable->type);
    const Value pointer = value_in(machine, variable, 0);
    const Value value = scratch_value(machine, type_of(machine, held_type(variable)));
    const bool is_shared =
        region->owner == OWNER_WORKGROUP || machine->model == ExecutionModelTessellationControl;
    Walk walk = {machine,
                 variable,
                 is_output,
                 interpolation_of(variable, 0),
                 region->used_members,
                 .next.copy = is_shared ? 0 : machine->invocation,
                 .element = serial};
    if (is_output)
        load_value(machine, *pointer.cells, value);
    if (storage == StorageClassInput || storage == StorageClassOutput) {
        const bool arrayed = is_arrayed(machine, variable, value.type, is_output);
        const uint32_t *const location = find_decoration(variable, DecorationLocation);
        const uint32_t *const index = find_decoration(variable, DecorationIndex);
        const uint32_t first = (location ? *location : 0) + (index ? *index << INDEX_SHIFT : 0);
        for (uint64_t vertex = 0; vertex < (arrayed ? value.type->member_count : 1); vertex++) {
            walk.element = serial + vertex;
            move_to(&walk, find_decoration(variable, DecorationBuiltIn), &first,
                    find_decoration(variable, DecorationComponent));
            visit(&walk, arrayed ? part_of(machine, value, vertex) : value);
        }
    } else {
        walk.next.space = region->direction & DIRECTION_IN ? SPACE_INCOMING_PAYLOAD : SPACE_OUTGOING_PAYLOAD;
        walk.next.number = storage;
        visit(&walk, value);
    }
    if (!is_output)
        set_variable(machine, *pointer.cells, value);
}

Direction direction_of(const Machine *machine, uint32_t storage) {
    switch (storage) {
    case StorageClassInput: return DIRECTION_IN;
    case StorageClassOutput: return DIRECTION_OUT;
    case StorageClassIncomingRayPayloadKHR:
    case StorageClassIncomingCallableDataKHR: return DIRECTION_BOTH;
    case StorageClassHitAttributeKHR:
        return machine->model == ExecutionModelIntersectionKHR ? DIRECTION_OUT : DIRECTION_IN;
    case StorageClassTaskPayloadWorkgroupEXT: return is_mesh(machine->model) ? DIRECTION_IN : DIRECTION_OUT;
    default: return DIRECTION_NONE;
    }
}

void receive_input(Machine *machine, const Region *region) {
    visit_variable(machine, region, false, 0);
}

void send_outputs(Machine *machine, Owner owner, uint64_t serial) {
    machine->world->has_sent_outputs |= owner == OWNER_INVOCATION;
    for (uint32_t index = 0; index < machine->regions.count; index++) {
        const Region *const region = &machine->regions.items[index];
        if (region->owner == owner && (region->direction & DIRECTION_OUT))
            visit_variable(machine, region, true, serial);
    }
}
