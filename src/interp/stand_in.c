/* Stand-ins for images, and for all instructions that have no model.
 *
 * One that gives a value gives a fixed function of its operands: smooth in the floats, so that a small error
 * stays small, and a hash of the rest. One that may do more is also an effect, which is kept with its
 * operands in the order in which its invocation had it. An image or other opaque object is a hash of its
 * binding. */
#include "interp/scalar.h"
#include "ir/tree.h"
#include "ir/type.h"

#include <math.h>

enum { HANDLE_BITS = 32 /* an image is in the upper half of a cell, and its sampler in the lower */ };

uint64_t handle_at(Site site) {
    return (hash_site(site) | 1) << HANDLE_BITS;
}

/* ---- Effects ---- */

typedef struct {
    Site site;
    uint64_t count;
} Stream;

static Stream *stream_of(Machine *machine, uint64_t image) {
    const Site site = {SPACE_EFFECT, (uint32_t)(image >> HANDLE_BITS), machine->invocation, 0};
    return find_record(machine->context, &machine->streams, site, sizeof(Stream));
}

static void record(Machine *machine, Site *next, Cell cell, const Type *type) {
    if (machine->is_helper[machine->invocation])
        return;
    Scalar scalar = {*next, CELL_BYTES, .variable = machine->instruction, .access = machine->instruction};
    if (type)
        scalar = scalar_at(machine, *next, type, machine->instruction);
    write_site(machine->world, &scalar, (Content){cell.bits, cell.undefined});
    next->offset += CELL_BYTES;
}

Site begin_effect(Machine *machine, uint64_t image, uint32_t opcode) {
    Stream *const stream = stream_of(machine, image);
    Site next = stream->site;
    next.offset = stream->count++ << ELEMENT_SHIFT;
    record(machine, &next, (Cell){.bits = opcode}, NULL);
    machine->world->defined_stores++;
    return next;
}

/* ---- Operands ---- */

static void digest_real(Digest *digest, double value) {
    const uint64_t weights = mix_bits(digest->position, 0);
    digest->undefined |= !isfinite(value);
    digest->along += value * (1 + fraction_of(weights));
    digest->across += value * (4 * fraction_of(weights << 32) - 2);
}

/* A zero adds nothing, so that an offset of zero is the same as none. */
static void digest_scalar(Machine *machine, Digest *digest, Cell cell, const Type *type) {
    if (digest->is_effect)
        record(machine, &digest->next, cell, type);
    digest->position++;
    if (digest->only_records)
        return;
    if (digest->is_effect)
        ++*(cell.undefined ? &machine->world->undefined_stores : &machine->world->defined_stores);
    digest->undefined |= cell.undefined != 0;
    if (type && type->is_float)
        digest_real(digest, decode_real(cell.bits, type->width));
    else if (cell.bits)
        digest->key += mix_bits(digest->position, cell.bits);
}

static void digest_value(Machine *machine, Digest *digest, Value value) {
    const Type *const type = value.type;
    if (type->is_scalar) {
        digest_scalar(machine, digest, *value.cells, type);
        return;
    }
    for (uint64_t index = 0; type->cell_count && index < type->member_count; index++)
        digest_value(machine, digest, part_of(machine, value, index));
}

/* The module's own memory counts by what it holds, and the world's by its site. What an effect is pointed to
 * may be only for it to fill. */
static void digest_pointer(Machine *machine, Digest *digest, Value pointer) {
    Site site;
    if (pointer.cells->undefined || site_of(machine, *pointer.cells, &site)) {
        const Cell cell = pointer.cells->undefined ? *pointer.cells : (Cell){.bits = hash_site(site)};
        digest_scalar(machine, digest, cell, NULL);
        return;
    }
    const Value target = scratch_value(machine, target_of(machine, pointer.type));
    load_value(machine, *pointer.cells, target);
    digest->only_records = digest->is_effect;
    digest_value(machine, digest, target);
    digest->only_records = false;
}

static bool is_image_instruction(uint32_t opcode) {
    return is_kind(opcode, KINDS_IMAGE) || opcode == OpImage;
}

/* An operand that is a function, a type or a string has no cells, and does not count. */
void digest_operands(Machine *machine, Digest *digest) {
    const Instruction *const instruction = machine->instruction;
    const uint32_t offsets =
        is_image_instruction(instruction->opcode) ? ImageOperandsOffset | ImageOperandsConstOffset : 0;
    for (uint32_t index = 0; index < argument_count(machine); index++) {
        if (!has_argument(machine, index)) {
            digest_scalar(machine, digest, (Cell){.bits = literal_argument(machine, index) & ~offsets}, NULL);
            continue;
        }
        const Instruction *const operand = value_at(instruction, machine->first_argument + index);
        if (operand->opcode != OpFunction && slot_of(machine, operand)->cells)
            (is_pointer(operand->type) ? digest_pointer : digest_value)(machine, digest,
                                                                        argument(machine, index));
    }
}

/* ---- Results ---- */

Cell made_up_scalar(Machine *machine, const Digest *digest, const Type *type, uint64_t index) {
    static const double ranges[] = {2, 4, 16, 256};
    if (is_pointer(type->definition))
        stop_unsupported(machine);
    Inputs *const inputs = machine->world->inputs;
    if (!machine->image_seed) {
        machine->image_seed = mix_bits(read_launch_input(inputs, LAUNCH_IMAGES, 0), 0) | 1;
        machine->contrast = decode_real(read_launch_input(inputs, LAUNCH_CONTRAST, 0), 32);
    }
    const uint64_t hash = mix_bits(digest->key ^ machine->image_seed, index);
    if (type->is_opaque)
        return make_cell(mix_bits(digest->key, index), type->width, digest->undefined);
    const double angle = 2 * PI * fraction_of(hash) + digest->along * (1 + 2 * fraction_of(hash << 20)) +
                         digest->across * (4 * fraction_of(hash << 40) - 2);
    const double wave = digest->undefined ? 0 : sin(angle);
    const double level = fmin(fmax(0.5 + 0.5 * machine->contrast * wave, 0), 1);
    if (type->is_float)
        return make_cell(encode_real(level, type->width), type->width, digest->undefined);
    const uint32_t opcode = machine->instruction->opcode;
    const double range =
        type->width == 1 ? 2 : ranges[mix_bits(machine->image_seed, opcode) % COUNT_OF(ranges)];
    const bool is_size = is_kind(opcode, KIND_IMAGE_SIZE);
    return make_cell((uint64_t)fmin((0.5 + 0.5 * wave) * range, range - 1) + is_size, type->width,
                     digest->undefined);
}

static void make_up(Machine *machine, const Digest *digest, Value value, uint64_t *index) {
    if (value.type->is_scalar)
        *value.cells = made_up_scalar(machine, digest, value.type, (*index)++);
    for (uint64_t member = 0; value.type->cell_count && member < value.type->member_count; member++)
        make_up(machine, digest, part_of(machine, value, member), index);
}

/* An effect may change whatever of its invocation's own it is pointed to. */
static void overwrite(Machine *machine, const Digest *digest, Value pointer, uint64_t *index) {
    const uint32_t storage = storage_class(pointer.type->definition);
    Site site;
    if (site_of(machine, *pointer.cells, &site) || storage == StorageClassUniformConstant ||
        storage == StorageClassWorkgroup || storage == StorageClassTaskPayloadWorkgroupEXT)
        return;
    const Value target = scratch_value(machine, target_of(machine, pointer.type));
    make_up(machine, digest, target, index);
    set_variable(machine, *pointer.cells, target);
}

/* NV's instructions name their payload by its location. NULL if there is none. */
static const Instruction *numbered_payload(const Machine *machine) {
    const uint32_t opcode = machine->instruction->opcode;
    if (opcode != OpTraceNV && opcode != OpExecuteCallableNV)
        return NULL;
    const uint32_t storage = opcode == OpTraceNV ? StorageClassRayPayloadKHR : StorageClassCallableDataKHR;
    const uint64_t wanted = argument(machine, argument_count(machine) - 1).cells->bits;
    for (uint32_t index = 0; index < machine->module->variables.count; index++) {
        const Instruction *const variable = machine->module->variables.items[index];
        const uint32_t *const location = find_decoration(variable, DecorationLocation);
        if (slot_of(machine, variable)->cells && storage_class(variable->type) == storage && location &&
            *location == wanted)
            return variable;
    }
    return NULL;
}

static bool is_pointer_argument(const Machine *machine, uint32_t index) {
    const Instruction *const operand =
        has_argument(machine, index) ? value_at(machine->instruction, machine->first_argument + index) : NULL;
    return operand && operand->opcode != OpFunction && operand->type && is_pointer(operand->type);
}

/* Asking a ray query or a hit object for something changes nothing. */
static bool is_effect(Machine *machine) {
    const Instruction *const instruction = machine->instruction;
    if (!instruction->type || instruction->type->opcode == OpTypeVoid ||
        instruction->opcode == OpRayQueryProceedKHR || instruction->opcode == OpReportIntersectionKHR)
        return true;
    for (uint32_t index = 0; instruction->effect == EFFECT_OPAQUE && index < argument_count(machine); index++)
        if (is_pointer_argument(machine, index) &&
            !target_of(machine, argument(machine, index).type)->is_opaque)
            return true;
    return false;
}

static bool has_implicit_level(uint32_t opcode) {
    return opcode == OpImageSampleImplicitLod || opcode == OpImageSampleDrefImplicitLod ||
           opcode == OpImageSampleProjImplicitLod || opcode == OpImageSampleProjDrefImplicitLod ||
           opcode == OpImageSparseSampleImplicitLod || opcode == OpImageSparseSampleDrefImplicitLod ||
           opcode == OpImageQueryLod;
}

/* A level of detail comes from how the coordinates change across the quad. */
static void digest_level(const Machine *machine, Digest *digest) {
    enum { COORDINATE = 1 };
    const Type *const type = argument(machine, COORDINATE).type;
    digest->undefined |= !quad_is_whole(machine);
    for (uint64_t index = 0; type->is_float && !digest->undefined && index < 2 * type->cell_count; index++) {
        digest->position = (uint32_t)~index;
        digest_real(digest,
                    quad_difference(machine, COORDINATE, index / 2, index % 2, false, &digest->undefined) /
                        8);
    }
}

static void finish_effect(Machine *machine, Digest *digest, uint64_t serial, uint64_t *index) {
    const uint32_t opcode = machine->instruction->opcode;
    const Instruction *const payload = numbered_payload(machine);
    observe_output(machine, !digest->undefined);
    digest->key += mix_bits(0, serial);
    if (payload) {
        digest_pointer(machine, digest, value_in(machine, payload, 0));
        overwrite(machine, digest, value_in(machine, payload, 0), index);
    }
    for (uint32_t place = 0; place < argument_count(machine); place++)
        if (is_pointer_argument(machine, place))
            overwrite(machine, digest, argument(machine, place), index);
    if (opcode != OpEmitVertex && opcode != OpEmitStreamVertex && opcode != OpReportIntersectionKHR)
        return;
    send_outputs(machine, OWNER_INVOCATION, serial + 1);
    for (uint32_t place = 0; opcode != OpReportIntersectionKHR && place < machine->regions.count; place++)
        if (machine->regions.items[place].direction == DIRECTION_OUT)
            clear_region(machine, &machine->regions.items[place]);
}

static bool run_handle(Machine *machine, uint32_t opcode) {
    if (opcode != OpSampledImage && opcode != OpImage && opcode != OpImageTexelPointer)
        return false;
    const Cell image = *argument(machine, 0).cells;
    Cell *const result = result_of(machine).cells;
    if (opcode == OpImage) {
        *result = make_cell(image.bits >> HANDLE_BITS << HANDLE_BITS, 64, image.undefined);
    } else if (opcode == OpSampledImage) {
        const Cell sampler = *argument(machine, 1).cells;
        *result = make_cell(image.bits ^ (uint32_t)mix_bits(sampler.bits, 0), 64,
                            image.undefined || sampler.undefined);
    } else {
        Digest digest = {0};
        digest_operands(machine, &digest);
        *result = make_cell(digest.key * CELL_BYTES | UINT64_C(1) << 63, 64, digest.undefined);
    }
    return true;
}

/* The buffer that a descriptor in a heap stands for. */
static void find_buffer(Machine *machine) {
    Digest digest = {0};
    digest_operands(machine, &digest);
    *result_of(machine).cells = make_cell((digest.key >> 48 | 1) << HANDLE_BITS, 64, digest.undefined);
}

/* Each component moves by the same amount, so that interpolating one alone gives the same. */
static void interpolate(Machine *machine, uint32_t number) {
    const Value result = result_of(machine);
    require(machine, result.type->is_float);
    load_value(machine, *argument(machine, 0).cells, result);
    Digest digest = {.key = number};
    if (has_argument(machine, 1))
        digest_value(machine, &digest, argument(machine, 1));
    const uint32_t width = result.type->width;
    const double shift = decode_real(made_up_scalar(machine, &digest, result.type, 0).bits, width) / 16;
    for (Cell *cell = result.cells; cell < result.cells + result.type->cell_count; cell++)
        *cell = make_cell(encode_real(decode_real(cell->bits, width) + shift, width), width,
                          cell->undefined || digest.undefined);
}

static bool run_special(Machine *machine, uint32_t opcode) {
    const Instruction *const instruction = machine->instruction;
    if (opcode == OpBufferPointerEXT)
        find_buffer(machine);
    else if (opcode == OpExtInst && instruction->set == SET_GLSL && instruction->effect == EFFECT_CONVERGENT)
        interpolate(machine, literal_at(instruction, 1));
    else
        return run_handle(machine, opcode);
    return true;
}

bool run_stand_in(Machine *machine, uint32_t opcode) {
    if (run_special(machine, opcode))
        return true;
    const Instruction *const instruction = machine->instruction;
    const uint32_t number = opcode == OpExtInst ? literal_at(instruction, 1) << 8 | instruction->set : 0;
    Digest digest = {mix_bits(opcode, number), .is_effect = is_effect(machine)};
    if (digest.is_effect)
        digest.next = begin_effect(machine, opcode == OpImageWrite ? argument(machine, 0).cells->bits : 0,
                                   opcode | number << 16);
    digest_operands(machine, &digest);
    if (has_implicit_level(opcode))
        digest_level(machine, &digest);
    if (opcode == OpImageRead || opcode == OpImageSparseRead)
        digest.key += stream_of(machine, argument(machine, 0).cells->bits)->count;
    uint64_t index = 0;
    if (digest.is_effect)
        finish_effect(machine, &digest, digest.next.offset >> ELEMENT_SHIFT, &index);
    if (instruction->type)
        make_up(machine, &digest, result_of(machine), &index);
    return true;
}
