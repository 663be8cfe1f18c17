/* Compares and converts types that match logically, or but for the formats of images. OpCopyLogical came with
 * SPIR-V 1.4 and casts no image; without it, a value is taken apart and put together again. */
#include "legalize/twins.h"

/* The types may be malformed, and so cyclic or vast. */
enum { MOST_COMPARED_TYPES = 1 << 12, MOST_INSERTIONS = 1 << 18 };

enum { WORDS_BEFORE_FORMAT = 6 };

/* 0 unless the length is a plain constant of one word. */
static uint32_t array_length(const Listing *listing, const uint32_t *array) {
    const uint32_t *const length = definition_at(listing, array[3]);
    return encoded_opcode(length) == OpConstant && encoded_size(length) == 4 ? length[3] : 0;
}

typedef struct {
    uint32_t budget;
    bool has_other_format;
} Comparison;

static bool match(const Listing *listing, uint32_t type, uint32_t other, Comparison *comparison) {
    if (type == other)
        return true;
    const uint32_t *const left = definition_at(listing, type);
    const uint32_t *const right = definition_at(listing, other);
    if (left[0] != right[0] || !comparison->budget)
        return false;
    comparison->budget--;
    switch (encoded_opcode(left)) {
    case OpTypeImage:
        comparison->has_other_format = true;
        return memcmp(left + 2, right + 2, WORDS_BEFORE_FORMAT * sizeof *left) == 0;
    case OpTypeArray: return left[3] == right[3] && match(listing, left[2], right[2], comparison);
    case OpTypeRuntimeArray: return match(listing, left[2], right[2], comparison);
    case OpTypeStruct:
        for (uint32_t index = 2; index < encoded_size(left); index++)
            if (!match(listing, left[index], right[index], comparison))
                return false;
        return true;
    default: return false;
    }
}

bool types_match(const Listing *listing, uint32_t type, uint32_t other) {
    return match(listing, type, other, &(Comparison){MOST_COMPARED_TYPES, false});
}

static void copy_members(Listing *listing, const uint32_t *place, uint32_t type, uint32_t result,
                         uint32_t value) {
    const uint32_t *const source = type_of_id(listing, value);
    const uint32_t *const target = definition_at(listing, type);
    const bool is_struct = encoded_opcode(target) == OpTypeStruct;
    const uint32_t count = is_struct                               ? encoded_size(target) - 2
                           : encoded_opcode(target) == OpTypeArray ? array_length(listing, target)
                                                                   : 0;
    if ((!is_struct && !count) || count > UINT16_MAX - 3 ||
        listing->insertions.count + count > MOST_INSERTIONS)
        fail(listing->context, SPRY_UNSUPPORTED,
             "module: before SPIR-V 1.4, a value of so large or unknown a size cannot change its layout");
    uint32_t *const operands = NEW_ARRAY(listing->context, uint32_t, 2 + count);
    operands[0] = type;
    operands[1] = result;
    for (uint32_t index = 0; index < count; index++) {
        const uint32_t word = is_struct ? 2 + index : 2;
        const uint32_t member = operands[2 + index] = new_id(listing);
        insert_encoded(listing, place, OpCompositeExtract, (uint32_t[]){source[word], member, value, index},
                       4);
        if (source[word] == target[word])
            continue;
        operands[2 + index] = new_id(listing);
        copy_to_twin(listing, place, target[word], operands[2 + index], member);
    }
    insert_encoded(listing, place, OpCompositeConstruct, operands, 2 + count);
}

void copy_to_twin(Listing *listing, const uint32_t *place, uint32_t type, uint32_t result, uint32_t value) {
    Comparison comparison = {MOST_COMPARED_TYPES, false};
    match(listing, type, encoded_result(type_of_id(listing, value)), &comparison);
    if (encoded_opcode(definition_at(listing, type)) == OpTypeImage)
        insert_encoded(listing, place, IMAGE_CAST, (uint32_t[]){type, result, value}, 3);
    else if (listing->words.items[1] >= SPIRV_VERSION(1, 4) && !comparison.has_other_format)
        insert_encoded(listing, place, OpCopyLogical, (uint32_t[]){type, result, value}, 3);
    else
        copy_members(listing, place, type, result, value);
}
