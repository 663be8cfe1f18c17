/* Removes the capabilities that nothing in a module needs, and the extensions that only they needed.
 *
 * An instruction or operand needs every capability that the grammar lists for it, since any of them may be
 * the one that enables it. The grammar does not say which types need a capability, or which uses of images;
 * those rules are here. A library is left alone, as what links to it may need more. */
#include "edit/edits.h"

#include <stdlib.h>

/* Its masks have a bit for each of trimmed_capabilities and of trimmed_extensions. */
typedef struct {
    uint8_t group; /* an index into requiring_groups */
    uint32_t value;
    uint8_t core_since;    /* the minor version from which it needs no extension */
    uint32_t capabilities; /* for a capability, those that it implies */
    uint32_t extensions;
} Requirement;

#include "edit/generated/requirements.h"

enum { NO_GROUP = UINT8_MAX, OPCODES = 0, GLSL_INSTRUCTIONS = 1 };

/* What a type holds, other than behind a pointer. */
enum { HOLDS_16_BITS = 1, HOLDS_16_BITS_OUTSIDE_BUFFER_BLOCKS = 2, IS_BUFFER_BLOCK = 4 };

typedef struct {
    Listing listing;
    uint8_t groups[UINT8_MAX + 1]; /* from the grammar's groups to ours */
    uint8_t *contents;             /* by id */
    uint32_t capabilities;         /* that are needed */
    uint32_t extensions;
} Needs;

static int compare_requirements(const void *left, const void *right) {
    const Requirement *const one = left;
    const Requirement *const other = right;
    if (one->group != other->group)
        return one->group - other->group;
    return (one->value > other->value) - (one->value < other->value);
}

static Requirement requirement_of(const Needs *needs, uint32_t group, uint32_t value) {
    const Requirement key = {.group = (uint8_t)group, .value = value};
    const Requirement *const found = group == NO_GROUP ? NULL
                                                       : bsearch(&key, requirements, COUNT_OF(requirements),
                                                                 sizeof key, compare_requirements);
    Requirement result = found ? *found : key;
    if (needs->listing.words.items[1] >= SPIRV_VERSION(1, result.core_since))
        result.extensions = 0;
    return result;
}

static Requirement of_capability(const Needs *needs, uint32_t capability) {
    return requirement_of(needs, needs->groups[group_named("Capability")], capability);
}

static uint32_t capability_bit(uint32_t capability) {
    for (uint32_t index = 0; index < COUNT_OF(trimmed_capabilities); index++)
        if (trimmed_capabilities[index] == capability)
            return 1U << index;
    return 0;
}

static void need(Needs *needs, uint32_t capability, bool is_needed) {
    needs->capabilities |= is_needed ? capability_bit(capability) : 0;
}

static void need_for(Needs *needs, uint32_t group, uint32_t value) {
    const Requirement requirement = requirement_of(needs, group, value);
    needs->capabilities |= requirement.capabilities;
    needs->extensions |= requirement.extensions;
}

static void note_operands(Needs *needs, const uint32_t *instruction) {
    const uint32_t opcode = encoded_opcode(instruction);
    const uint32_t flags = grammar_opcode(opcode)->flags;
    OperandWalk walk;
    walk_start(&walk, entry_with_value(OPCODE_GROUP, opcode));
    for (uint32_t index = 1U + !!(flags & OPCODE_HAS_TYPE) + !!(flags & OPCODE_HAS_RESULT);
         index < encoded_size(instruction); index++) {
        const OperandRule rule = walk_next(&walk);
        const uint32_t word = instruction[index];
        if (rule.kind == OPERAND_ENUM)
            need_for(needs, needs->groups[rule.group], word);
        for (uint32_t bits = word; rule.kind == OPERAND_MASK && bits; bits &= bits - 1)
            need_for(needs, needs->groups[rule.group], bits & -bits);
        if (rule.kind == OPERAND_OPCODE)
            need_for(needs, OPCODES, word);
        if (rule.kind == OPERAND_STRING)
            index += string_word_count(instruction + index, encoded_size(instruction) - index) - 1;
        else if (rule.kind == OPERAND_CONSTANT || rule.kind == OPERAND_EXTENDED ||
                 rule.kind == OPERAND_CASE || !walk_enter(&walk, rule, SET_UNKNOWN, word))
            return;
    }
}

static void note_pointer(Needs *needs, uint32_t storage, uint32_t contents) {
    if (!(contents & HOLDS_16_BITS))
        return;
    need(needs, CapabilityStorageInputOutput16,
         storage == StorageClassInput || storage == StorageClassOutput);
    need(needs, CapabilityStoragePushConstant16, storage == StorageClassPushConstant);
    need(needs, CapabilityUniformAndStorageBuffer16BitAccess,
         storage == StorageClassUniform && (contents & HOLDS_16_BITS_OUTSIDE_BUFFER_BLOCKS));
    need(needs, CapabilityStorageBuffer16BitAccess,
         storage == StorageClassStorageBuffer || storage == StorageClassPhysicalStorageBuffer ||
             storage == StorageClassShaderRecordBufferKHR ||
             (storage == StorageClassUniform && !(contents & HOLDS_16_BITS_OUTSIDE_BUFFER_BLOCKS)));
}

static void note_type(Needs *needs, const uint32_t *type) {
    uint8_t *const contents = &needs->contents[type[1]];
    const uint32_t opcode = encoded_opcode(type);
    if (opcode == OpTypeInt || opcode == OpTypeFloat) {
        need(needs, opcode == OpTypeInt ? CapabilityInt16 : CapabilityFloat16, type[2] == 16);
        need(needs, opcode == OpTypeInt ? CapabilityInt64 : CapabilityFloat64, type[2] == 64);
        *contents = type[2] == 16 ? HOLDS_16_BITS | HOLDS_16_BITS_OUTSIDE_BUFFER_BLOCKS : 0;
    } else if (opcode == OpTypeImage) {
        need(needs, CapabilityImageMSArray, type[5] == 1 && type[6] == 1 && type[7] == 2);
    } else if (opcode == OpTypePointer) {
        /* A member's pointer in Uniform does not say which kind of block it is in, but its variable does. */
        if (type[2] != StorageClassUniform)
            note_pointer(needs, type[2], needs->contents[type[3]]);
    } else if (opcode == OpTypeUntypedPointerKHR) {
        note_pointer(needs, type[2], HOLDS_16_BITS | HOLDS_16_BITS_OUTSIDE_BUFFER_BLOCKS);
    } else if (opcode != OpTypeForwardPointer) {
        const bool *const is_id = find_id_words(&needs->listing, type);
        for (uint32_t index = 2; index < encoded_size(type); index++)
            *contents |= is_id[index] ? needs->contents[type[index]] & ~IS_BUFFER_BLOCK : 0;
        if (*contents & IS_BUFFER_BLOCK)
            *contents &= ~HOLDS_16_BITS_OUTSIDE_BUFFER_BLOCKS;
    }
}

static bool lacks_format(const Needs *needs, uint32_t image) {
    const uint32_t *const type = type_of_id(&needs->listing, image);
    return word_at(type, 8) == ImageFormatUnknown && word_at(type, 3) != DimSubpassData;
}

/* Any instruction of an extension counts. */
static bool may_have_scope(uint32_t opcode) {
    return is_kind(opcode, KIND_BARRIER | KIND_ATOMIC | KIND_SUBGROUP) ||
           (opcode >= CORE_OPCODE_COUNT && !is_annotation_opcode(opcode));
}

static void note_instruction(Needs *needs, const uint32_t *instruction) {
    const uint32_t opcode = encoded_opcode(instruction);
    find_id_words(&needs->listing, instruction);
    /* These take any of several capabilities, and an operand or an execution mode says which. */
    const bool is_decided_elsewhere = opcode == OpBeginInvocationInterlockEXT ||
                                      opcode == OpEndInvocationInterlockEXT ||
                                      (is_kind(opcode, KIND_SUBGROUP) && has_trait(opcode, REDUCES));
    if (!is_decided_elsewhere)
        need_for(needs, OPCODES, opcode);
    note_operands(needs, instruction);
    if (grammar_opcode(opcode)->flags & OPCODE_IS_TYPE)
        note_type(needs, instruction);
    else if (opcode == OpDecorate && instruction[2] == DecorationBufferBlock)
        needs->contents[instruction[1]] |= IS_BUFFER_BLOCK;
    else if (opcode == OpVariable && instruction[3] == StorageClassUniform)
        note_pointer(needs, StorageClassUniform,
                     needs->contents[word_at(definition_at(&needs->listing, instruction[1]), 3) %
                                     needs->listing.bound]);
    else if (opcode == OpExtInst && id_fact(&needs->listing.facts, instruction[3]).set == SET_GLSL)
        need_for(needs, GLSL_INSTRUCTIONS, instruction[4]);
    else if (opcode == OpImageRead || opcode == OpImageSparseRead)
        need(needs, CapabilityStorageImageReadWithoutFormat, lacks_format(needs, instruction[3]));
    else if (opcode == OpImageWrite)
        need(needs, CapabilityStorageImageWriteWithoutFormat, lacks_format(needs, instruction[1]));
}

/* As in spirv-opt, any instruction that may have a scope counts, whatever its value. */
static bool may_have_device_scope(const Listing *listing) {
    bool uses_scope = false;
    FOR_EACH_ENCODED(instruction, listing) {
        const uint32_t opcode = encoded_opcode(instruction);
        uses_scope |= may_have_scope(opcode) || (opcode == OpLoad && encoded_size(instruction) > 5) ||
                      (opcode == OpStore && encoded_size(instruction) > 4) || opcode == OpCopyMemory ||
                      opcode == OpImageRead || opcode == OpImageWrite || opcode == OpImageSparseRead;
    }
    return uses_scope && declares_capability(listing, CapabilityVulkanMemoryModel);
}

/* Most capabilities imply Shader, so a module need not declare it. Every stage but the three that need only
 * Shader keeps a capability that implies it. */
static bool may_lose_shader(const Listing *listing) {
    FOR_EACH_ENCODED(instruction, listing) {
        if (encoded_opcode(instruction) == OpEntryPoint && instruction[1] != ExecutionModelVertex &&
            instruction[1] != ExecutionModelFragment && instruction[1] != ExecutionModelGLCompute)
            return false;
    }
    return !declares_capability(listing, CapabilityShader) && !declares_capability(listing, CapabilityKernel);
}

/* A capability that is not needed itself stays if it is all that declares one that is. */
static void drop_capabilities(Needs *needs) {
    const Listing *const listing = &needs->listing;
    uint32_t declared = 0;
    FOR_EACH_ENCODED(instruction, listing) {
        const uint32_t bit = encoded_opcode(instruction) == OpCapability ? capability_bit(instruction[1]) : 0;
        if (encoded_opcode(instruction) == OpCapability && (!bit || (needs->capabilities & bit)))
            declared |= bit | of_capability(needs, instruction[1]).capabilities;
    }
    const bool lacks_shader = may_lose_shader(listing);
    FOR_EACH_ENCODED(instruction, listing) {
        if (encoded_opcode(instruction) != OpCapability)
            continue;
        const Requirement requirement = of_capability(needs, instruction[1]);
        if ((capability_bit(instruction[1]) & ~needs->capabilities) && !lacks_shader &&
            !(requirement.capabilities & needs->capabilities & ~declared)) {
            set_opcode(instruction, DROPPED);
        } else {
            declared |= requirement.capabilities;
            needs->extensions |= requirement.extensions;
        }
    }
}

void trim_capabilities(Editor *editor) {
    Needs needs = {.listing = open_flat_listing(editor)};
    const Listing *const listing = &needs.listing;
    if (declares_capability(listing, CapabilityLinkage)) {
        leave_undone(editor, "what links to a library may need its capabilities");
        return;
    }
    needs.contents = NEW_ARRAY(editor->context, uint8_t, listing->bound);
    memset(needs.groups, NO_GROUP, sizeof needs.groups);
    for (uint32_t group = GLSL_INSTRUCTIONS + 1; group < COUNT_OF(requiring_groups); group++)
        needs.groups[group_named(requiring_groups[group])] = (uint8_t)group;
    FOR_EACH_ENCODED(instruction, listing)
    if (encoded_opcode(instruction) != OpCapability)
        note_instruction(&needs, instruction);
    need(&needs, CapabilityVulkanMemoryModelDeviceScope, may_have_device_scope(listing));
    drop_capabilities(&needs);
    FOR_EACH_ENCODED(instruction, listing) {
        if (encoded_opcode(instruction) != OpExtension)
            continue;
        for (uint32_t index = 0; index < COUNT_OF(trimmed_extensions); index++) {
            /* An extension may bring an instruction set of its own name. */
            bool is_needed = needs.extensions >> index & 1;
            if (!has_string(instruction, 1, trimmed_extensions[index], false))
                continue;
            FOR_EACH_ENCODED(import, listing)
            is_needed |= encoded_opcode(import) == OpExtInstImport &&
                         has_string(import, 2, trimmed_extensions[index], false);
            if (!is_needed)
                set_opcode(instruction, DROPPED);
        }
    }
    close_listing(editor, listing);
}
