/* Access chains, casts of pointers, and addresses as numbers.
 *
 * An access adds its element and its offset as unsigned numbers. That suits an index into an array, but the
 * first index of an OpPtrAccessChain may be negative, and so is added to all that it might go back over. */
#include "codegen/lower/lowering.h"
#include "ir/type.h"

Pointer region_pointer(MirSpace space, MirOperand region, MirOperand offset) {
    const bool is_known = offset.kind == MIR_IMMEDIATE;
    return (Pointer){space, region, .element = mir_immediate(0),
                     .offset = is_known ? mir_immediate(0) : offset, .constant = is_known ? offset.value : 0};
}

MirSpace space_of_class(const Lowering *lowering, uint32_t class) {
    switch (class) {
    case StorageClassWorkgroup: return MIR_SPACE_SHARED;
    case StorageClassFunction:
    case StorageClassPrivate: return MIR_SPACE_PRIVATE;
    case StorageClassGeneric: return MIR_SPACE_ANY;
    case StorageClassPhysicalStorageBuffer:
        if (!lowering->out.target->has_regions)
            reject(&lowering->out, SPRY_UNSUPPORTED, "%s does not support buffer addresses",
                   lowering->out.target->name);
        return MIR_SPACE_GLOBAL;
    default: return MIR_SPACE_GLOBAL;
    }
}

static MirOperand add_scaled(Emitter *out, MirOperand sum, MirOperand index, uint32_t scale) {
    return binary(out, MIR_ADD, sum, with_constant(out, MIR_MUL, index, scale));
}

Bits address_of(Lowering *lowering, const Pointer *pointer) {
    Emitter *const out = &lowering->out;
    if (pointer->descriptors || pointer->images || (pointer->variable && pointer->variable->is_fixed))
        reject(out, SPRY_UNSUPPORTED, "a built-in variable, an image or an array of buffers has no address");
    demand(lowering, pointer, DEMAND_ADDRESS);
    const MirOperand offset = add_scaled(out, pointer->offset, pointer->element, pointer->stride);
    return wide_bits(with_constant(out, MIR_ADD, offset, pointer->constant), pointer->region);
}

/* Where there are no regions, global memory has the addresses below 2^31. Every other memory starts at 0, as
 * null does, and so gets 256 MiB above that: its tag is its region's number, after FIRST_TAG. */
enum { TAG_SHIFT = 28, FIRST_TAG = 8 };

static MirOperand tagged_address(Emitter *out, Bits address) {
    const MirOperand tag =
        with_constant(out, MIR_SHL, with_constant(out, MIR_ADD, address.high, FIRST_TAG), TAG_SHIFT);
    const MirOperand is_global = with_constant(out, MIR_EQ, address.high, MIR_REGION_NULL);
    return binary(out, MIR_ADD, address.low, choose(out, is_global, mir_immediate(0), tag));
}

/* A pointer into any other space keeps its tag, so that it is never taken for a place in global memory. */
static Bits untagged_address(Emitter *out, MirOperand tagged, MirSpace space) {
    if (space != MIR_SPACE_SHARED && space != MIR_SPACE_PRIVATE)
        return wide_bits(tagged, mir_immediate(MIR_REGION_NULL));
    const uint32_t region = space == MIR_SPACE_SHARED ? MIR_REGION_SHARED : MIR_REGION_PRIVATE;
    return wide_bits(with_constant(out, MIR_ADD, tagged, -((FIRST_TAG + region) << TAG_SHIFT)),
                     mir_immediate(region));
}

Bits pack_address(Lowering *lowering, Bits address) {
    Emitter *const out = &lowering->out;
    if (!out->target->has_regions) {
        if (!lowering->module->features.physical_addressing)
            reject(out, SPRY_UNSUPPORTED, "%s cannot keep a shader's pointer in memory", out->target->name);
        if (mir_is_immediate(address.high, MIR_REGION_TABLES))
            reject(out, SPRY_UNSUPPORTED, "%s cannot keep the address of a constant in memory",
                   out->target->name);
        return integer_resize(out, word_bits(tagged_address(out, address)), 8 * lowering->pointer_bytes,
                              false);
    }
    if (lowering->pointer_bytes == 8)
        return address;
    out->interface->has_short_pointers = true;
    return word_bits(add_scaled(out, address.low, address.high, 1 << MIR_SHORT_OFFSET_BITS));
}

Bits unpack_address(Lowering *lowering, Bits packed, const Layout *pointer) {
    Emitter *const out = &lowering->out;
    if (!out->target->has_regions)
        return untagged_address(out, packed.low, space_of_class(lowering, storage_class(pointer->type)));
    if (lowering->pointer_bytes == 8)
        return packed;
    out->interface->has_short_pointers = true;
    const MirOperand offset = with_constant(out, MIR_AND, packed.low, (1 << MIR_SHORT_OFFSET_BITS) - 1);
    return wide_bits(offset, with_constant(out, MIR_SHR, packed.low, MIR_SHORT_OFFSET_BITS));
}

static uint32_t common_divisor(uint32_t a, uint32_t b) {
    return b ? common_divisor(b, a % b) : a;
}

/* Adds `index` steps to the element, whose stride becomes one that divides both, and `absorbed` too. */
static void merge_into_element(Emitter *out, Pointer *pointer, MirOperand index, uint32_t step,
                               int32_t absorbed) {
    const uint32_t magnitude = absorbed < 0 ? -(uint32_t)absorbed : (uint32_t)absorbed;
    const uint32_t stride = common_divisor(common_divisor(step, pointer->stride), magnitude);
    const MirOperand earlier = with_constant(out, MIR_MUL, pointer->element, pointer->stride / stride);
    pointer->element = with_constant(out, MIR_ADD, add_scaled(out, earlier, index, step / stride),
                                     (uint32_t)(absorbed / (int64_t)stride));
    pointer->stride = stride;
    pointer->constant -= (uint32_t)absorbed;
}

void advance_pointer(Lowering *lowering, Pointer *pointer, MirOperand index, uint32_t step) {
    Emitter *const out = &lowering->out;
    if (mir_is_immediate(index, 0) || !step)
        return;
    pointer->end = 0;
    if (index.kind == MIR_IMMEDIATE && !pointer->stride) {
        pointer->constant += index.value * step;
    } else if (!pointer->is_offset_start && pointer->offset.kind != MIR_IMMEDIATE) {
        pointer->offset =
            add_scaled(out, add_scaled(out, pointer->offset, pointer->element, pointer->stride), index, step);
        pointer->element = mir_immediate(0);
        pointer->stride = 0;
    } else {
        const uint32_t stride = pointer->stride ? pointer->stride : step;
        const bool keeps_constant = step % stride == 0 && pointer->constant < stride;
        merge_into_element(out, pointer, index, step, keeps_constant ? 0 : (int32_t)pointer->constant);
    }
}

static void index_array(Lowering *lowering, Pointer *pointer, MirOperand index, uint32_t step,
                        uint32_t count) {
    Emitter *const out = &lowering->out;
    if (index.kind == MIR_IMMEDIATE) {
        const uint64_t moved = pointer->constant + (uint64_t)index.value * step;
        const bool wraps = lowering->module->features.physical_addressing;
        pointer->constant = wraps || moved <= INT32_MAX ? (uint32_t)moved : INT32_MAX;
    } else if (!pointer->stride && pointer->constant <= INT32_MAX) {
        pointer->element = index;
        pointer->stride = step;
        pointer->end = lowering->module->features.physical_addressing ? 0 : pointer->constant + count * step;
    } else if (pointer->variable || pointer->constant > INT32_MAX) {
        advance_pointer(lowering, pointer, index, step);
    } else {
        pointer->offset = add_scaled(out, pointer->offset, index, step);
        pointer->is_offset_start = false;
    }
}

static void choose_buffer(Emitter *out, Pointer *pointer, MirOperand index) {
    const MirOperand exists = with_constant(out, MIR_ULT, index, pointer->descriptors);
    pointer->region =
        choose(out, exists, binary(out, MIR_ADD, pointer->region, index), mir_immediate(MIR_REGION_NULL));
    if (!mir_is_immediate(exists, UINT32_MAX))
        pointer->readable = 0;
    pointer->descriptors = 0;
}

/* A pointer type's stride does not count in workgroup memory that has no explicit layout. */
static uint32_t pointer_step(Lowering *lowering, const Value *base) {
    const Instruction *const type = base->layout->type;
    const Layout *const target = pointee_layout(lowering, base->layout);
    if (base->pointer && base->pointer->variable && base->pointer->variable->is_spread)
        return 4 * target->words;
    const uint32_t *const stride = find_decoration(type, DecorationArrayStride);
    const bool is_implicit = storage_class(type) == StorageClassWorkgroup && !lowering->has_shared_blocks;
    return stride && !is_implicit ? *stride : target->memory.size;
}

static const Value *access_chain(Lowering *lowering, bool has_element) {
    Emitter *const out = &lowering->out;
    const Value *const base = operand_value(lowering, 0);
    const Layout *layout = pointee_layout(lowering, base->layout);
    Pointer pointer = pointer_of(lowering, base);
    const bool is_spread = pointer.variable && pointer.variable->is_spread;
    for (uint32_t position = 1; position < operand_count(lowering); position++) {
        const MirOperand index =
            integer_word(out, lane_of(lowering, operand_value(lowering, position), 0), true);
        if (has_element && position == 1) {
            advance_pointer(lowering, &pointer, index, pointer_step(lowering, base));
        } else if (layout->fields) {
            expect(out, index.kind == MIR_IMMEDIATE && index.value < layout->count);
            const Field field = layout->fields[index.value];
            const Placement place = layout->memory.members[index.value];
            pointer.constant += is_spread ? 4 * field.first_word : (uint32_t)place.offset;
            pointer.order = place.order;
            layout = field.layout;
        } else {
            expect(out, layout->element);
            const uint32_t step = is_spread
                                      ? 4 * layout->element->words
                                      : (uint32_t)place_member(&layout->memory, 1, pointer.order).offset;
            if (pointer.descriptors)
                choose_buffer(out, &pointer, index);
            else if (step)
                index_array(lowering, &pointer, index, step, layout->count);
            layout = layout->element;
            pointer.kept_as = layout->component ? layout : NULL;
        }
    }
    return pointer_value(lowering, result_layout(lowering), &pointer);
}

static const Value *cast_pointer(Lowering *lowering) {
    Emitter *const out = &lowering->out;
    const Value *const source = operand_value(lowering, 0);
    const Layout *const layout = result_layout(lowering);
    Pointer pointer = pointer_of(lowering, source);
    if (pointer.space == MIR_SPACE_ANY) {
        pointer.space = space_of_class(lowering, storage_class(layout->type));
        if (!out->target->has_regions &&
            (pointer.space == MIR_SPACE_SHARED || pointer.space == MIR_SPACE_PRIVATE)) {
            const MirOperand tagged = tagged_address(out, address_of(lowering, &pointer));
            const Bits address = untagged_address(out, tagged, pointer.space);
            pointer = region_pointer(pointer.space, address.high, address.low);
        }
    }
    pointer.is_cast |= pointee(layout->type) != pointee(source->layout->type);
    return pointer_value(lowering, layout, &pointer);
}

/* Null unless the generic pointer is into that class of memory. */
static const Value *cast_if_in_class(Lowering *lowering) {
    Emitter *const out = &lowering->out;
    Bits address = lane_of(lowering, operand_value(lowering, 0), 0);
    if (!out->target->has_regions) {
        address.low = tagged_address(out, address);
        address.high =
            with_constant(out, MIR_XOR, with_constant(out, MIR_SHR, address.low, TAG_SHIFT), FIRST_TAG);
    }
    const MirOperand is_shared = with_constant(out, MIR_EQ, address.high, MIR_REGION_SHARED);
    const MirOperand is_private = with_constant(out, MIR_EQ, address.high, MIR_REGION_PRIVATE);
    const MirSpace space = space_of_class(lowering, operand_literal(lowering, 1));
    const MirOperand fits = space == MIR_SPACE_SHARED ? is_shared
                            : space == MIR_SPACE_PRIVATE
                                ? is_private
                                : invert(out, binary(out, MIR_OR, is_shared, is_private));
    Bits result = integer_select(out, fits, address, integer_constant(0, 64));
    if (!out->target->has_regions)
        result = untagged_address(out, result.low, space);
    return value_from_lanes(lowering, result_layout(lowering), &result);
}

/* Equal for two pointers just if they are to one place. */
static Bits operand_address(Lowering *lowering, uint32_t index) {
    const Value *const pointer = operand_value(lowering, index);
    expect(&lowering->out, pointer->layout->kind == KIND_POINTER);
    const Bits address = lane_of(lowering, pointer, 0);
    const bool has_tags =
        !lowering->out.target->has_regions && lowering->module->features.physical_addressing;
    return has_tags ? word_bits(tagged_address(&lowering->out, address)) : address;
}

static Bits array_length(Lowering *lowering) {
    Emitter *const out = &lowering->out;
    const Value *const block = operand_value(lowering, 0);
    const Layout *const layout = pointee_layout(lowering, block->layout);
    const uint32_t index = operand_literal(lowering, 1);
    expect(out, layout->fields && index < layout->count && layout->fields[index].layout->memory.stride);
    const Bits address = lane_of(lowering, block, 0);
    const MirOperand start =
        with_constant(out, MIR_ADD, address.low, (uint32_t)layout->memory.members[index].offset);
    const MirOperand size = binary(out, MIR_UMAX, region_size(lowering, address.high), start);
    return word_bits(with_constant(out, MIR_UDIV, binary(out, MIR_SUB, size, start),
                                   layout->fields[index].layout->memory.stride));
}

/* The instructions that give a scalar of any width. */
static Bits measure(Lowering *lowering, uint32_t opcode) {
    Emitter *const out = &lowering->out;
    if (opcode == OpArrayLength)
        return array_length(lowering);
    const Bits left = operand_address(lowering, 0), right = operand_address(lowering, 1);
    if (opcode != OpPtrDiff)
        return word_bits(integer_compare(out, opcode == OpPtrEqual ? MIR_EQ : MIR_NE, left, right));
    return word_bits(with_constant(out, MIR_SDIV, binary(out, MIR_SUB, left.low, right.low),
                                   pointer_step(lowering, operand_value(lowering, 0))));
}

static const Value *convert_address(Lowering *lowering, bool to_pointer) {
    Emitter *const out = &lowering->out;
    const Layout *const layout = result_layout(lowering);
    const Value *const source = operand_value(lowering, 0);
    expect(out, (to_pointer ? layout : source->layout)->kind == KIND_POINTER);
    Bits lanes[MOST_LOWERED_LANES];
    for (uint32_t index = 0; index < layout->lanes; index++) {
        const Bits lane = lane_of(lowering, source, index);
        lanes[index] =
            to_pointer ? unpack_address(lowering,
                                        integer_resize(out, lane, 8 * lowering->pointer_bytes, false), layout)
                       : integer_resize(out, pack_address(lowering, lane), layout->width, false);
    }
    return value_from_lanes(lowering, layout, lanes);
}

const Value *lower_pointer(Lowering *lowering, uint32_t opcode) {
    switch (opcode) {
    case OpAccessChain:
    case OpInBoundsAccessChain: return access_chain(lowering, false);
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: return access_chain(lowering, true);
    case OpBitcast:
    case OpPtrCastToGeneric:
    case OpGenericCastToPtr:
        return is_pointer(result_layout(lowering)->type) &&
                       is_pointer(operand_value(lowering, 0)->layout->type)
                   ? cast_pointer(lowering)
                   : NULL;
    case OpGenericCastToPtrExplicit: return cast_if_in_class(lowering);
    case OpConvertUToPtr:
    case OpConvertPtrToU: return convert_address(lowering, opcode == OpConvertUToPtr);
    case OpArrayLength:
    case OpPtrEqual:
    case OpPtrNotEqual:
    case OpPtrDiff: {
        const Layout *const layout = result_layout(lowering);
        expect(&lowering->out, is_scalar(layout));
        const Bits result = integer_resize(&lowering->out, measure(lowering, opcode), layout->width, true);
        return value_from_lanes(lowering, layout, &result);
    }
    default: return NULL;
    }
}
