/* Upgrades a module from the GLSL450 memory model to Vulkan's, in which each access says what it needs.
 *
 *     coherent buffer b; load &b.x   =>   buffer b; load &b.x, NonPrivatePointer | MakePointerVisible
 * QueueFamily
 *
 * Shared variables are coherent within their workgroup, and the scope Device becomes QueueFamily. DXC asks
 * for this before it legalizes, when the reader would refuse the module, so it works on words. What a
 * declaration says is followed through access chains, calls, phis and locals, to every access that it may
 * reach. */
#include "edit/edits.h"

/* What is known of an id. */
enum {
    IS_COHERENT = 1, /* of a type: some member is */
    IS_VOLATILE = 2,
    QUALITIES = IS_COHERENT | IS_VOLATILE,
    REFERS = 4,      /* a type that is or holds a pointer or an image */
    SYNCS_OUTPUT = 8 /* a function that a tessellation control shader calls */
};

typedef struct {
    Editor *editor;
    Listing listing;
    uint32_t bound; /* of the input */
    uint8_t *facts;
    uint8_t **members; /* of a struct, their qualities; NULL if none has any */
    const uint32_t *end_of_globals;
    uint32_t unsigned_type;
    VECTOR(const uint32_t *) constants; /* that were added */
    bool has_changed;
    bool needs_device_scope;
} Upgrade;

static uint32_t facts_of(const Upgrade *upgrade, uint32_t id) {
    return id < upgrade->bound ? upgrade->facts[id] : 0;
}

static void learn(Upgrade *upgrade, uint32_t id, uint32_t facts) {
    if (id < upgrade->bound && (facts & ~facts_of(upgrade, id))) {
        upgrade->facts[id] |= (uint8_t)facts;
        upgrade->has_changed = true;
    }
}

static bool refers(const Upgrade *upgrade, uint32_t value) {
    return facts_of(upgrade, encoded_result(type_of_id(&upgrade->listing, value))) & REFERS;
}

/* ---- Declarations ---- */

static void take_decoration(Upgrade *upgrade, uint32_t *decoration) {
    const bool is_of_member = encoded_opcode(decoration) == OpMemberDecorate;
    const uint32_t kind = decoration[2 + is_of_member];
    const uint32_t quality = kind == DecorationCoherent   ? IS_COHERENT
                             : kind == DecorationVolatile ? IS_VOLATILE
                                                          : 0;
    if (!quality)
        return;
    set_opcode(decoration, DROPPED);
    learn(upgrade, decoration[1], quality);
    const uint32_t *const structure = definition_at(&upgrade->listing, decoration[1]);
    if (!is_of_member || encoded_opcode(structure) != OpTypeStruct ||
        decoration[2] >= encoded_size(structure) - 2)
        return;
    uint8_t **const members = &upgrade->members[decoration[1]];
    *members = *members ? *members : NEW_ARRAY(upgrade->editor->context, uint8_t, encoded_size(structure));
    (*members)[decoration[2]] |= (uint8_t)quality;
}

static void read_declaration(Upgrade *upgrade, uint32_t *declaration) {
    switch (encoded_opcode(declaration)) {
    case OpDecorate:
    case OpMemberDecorate: take_decoration(upgrade, declaration); break;
    case OpEntryPoint:
        learn(upgrade, declaration[2],
              declaration[1] == ExecutionModelTessellationControl ? SYNCS_OUTPUT : 0);
        break;
    case OpTypeInt:
        if (declaration[2] == 32 && !declaration[3])
            upgrade->unsigned_type = declaration[1];
        break;
    case OpTypeImage:
    case OpTypeSampledImage:
    case OpTypePointer:
    case OpTypeUntypedPointerKHR: learn(upgrade, declaration[1], REFERS); break;
    case OpTypeArray:
    case OpTypeRuntimeArray: learn(upgrade, declaration[1], facts_of(upgrade, declaration[2])); break;
    case OpTypeStruct:
        for (uint32_t index = 2; index < encoded_size(declaration); index++)
            learn(upgrade, declaration[1], facts_of(upgrade, declaration[index]));
        break;
    default: break;
    }
}

/* ---- Following them to the accesses ---- */

/* The type that a pointer points at, or 0. */
static uint32_t target_of(const Listing *listing, uint32_t pointer) {
    const uint32_t *const type = type_of_id(listing, pointer);
    return encoded_opcode(type) == OpTypePointer ? type[3] : 0;
}

/* The qualities of the members that an access chain goes through. */
static uint32_t qualities_on_path(const Upgrade *upgrade, const uint32_t *chain) {
    const Listing *const listing = &upgrade->listing;
    uint32_t type = target_of(listing, word_at(chain, 3));
    uint32_t first = 4;
    switch (encoded_opcode(chain)) {
    case OpAccessChain:
    case OpInBoundsAccessChain: break;
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: first = 5; break;
    case OpUntypedAccessChainKHR:
    case OpUntypedInBoundsAccessChainKHR:
        type = chain[3];
        first = 5;
        break;
    case OpUntypedPtrAccessChainKHR:
    case OpUntypedInBoundsPtrAccessChainKHR:
        type = chain[3];
        first = 6;
        break;
    default: return 0;
    }
    uint32_t qualities = 0;
    for (uint32_t index = first; index < encoded_size(chain) && (facts_of(upgrade, type) & QUALITIES);
         index++) {
        const uint32_t *const composite = definition_at(listing, type);
        const uint32_t member =
            encoded_opcode(composite) == OpTypeStruct ? word_at(definition_at(listing, chain[index]), 3) : 0;
        if (member >= encoded_size(composite))
            break;
        qualities |= upgrade->members[type] ? upgrade->members[type][member] : 0;
        type = word_at(composite, 2 + member);
    }
    return qualities;
}

static void follow_call(Upgrade *upgrade, const uint32_t *call, uint32_t caller) {
    learn(upgrade, call[2], facts_of(upgrade, call[3]) & QUALITIES);
    learn(upgrade, call[3], facts_of(upgrade, caller) & SYNCS_OUTPUT);
    const uint32_t *next = definition_at(&upgrade->listing, call[3]);
    if (encoded_opcode(next) != OpFunction)
        return;
    for (uint32_t index = 4; index < encoded_size(call) && next < listing_end(&upgrade->listing) &&
                             encoded_opcode(next) != OpLabel;
         next += encoded_size(next)) {
        if (encoded_opcode(next) != OpFunctionParameter)
            continue;
        learn(upgrade, next[2], facts_of(upgrade, call[index]) & QUALITIES);
        /* The callee may store an image or a pointer for its caller. */
        if (facts_of(upgrade, target_of(&upgrade->listing, next[2])) & REFERS &&
            word_at(type_of_id(&upgrade->listing, next[2]), 2) == StorageClassFunction)
            learn(upgrade, call[index], facts_of(upgrade, next[2]) & QUALITIES);
        index++;
    }
}

/* A local that holds an image or a pointer has the qualities of all that is stored in it. */
static void follow_store(Upgrade *upgrade, uint32_t pointer, uint32_t qualities) {
    for (const uint32_t *step = definition_at(&upgrade->listing, pointer);
         qualities & ~facts_of(upgrade, pointer) && pointer < upgrade->bound;
         step = definition_at(&upgrade->listing, pointer)) {
        learn(upgrade, pointer, qualities);
        if (encoded_opcode(step) == OpAccessChain || encoded_opcode(step) == OpInBoundsAccessChain)
            pointer = step[3];
    }
}

static void follow(Upgrade *upgrade, const uint32_t *instruction, uint32_t function) {
    const uint32_t opcode = encoded_opcode(instruction);
    const uint32_t result = encoded_result(instruction);
    if (opcode == OpFunctionCall) {
        follow_call(upgrade, instruction, function);
    } else if (opcode == OpReturnValue && refers(upgrade, instruction[1])) {
        learn(upgrade, function, facts_of(upgrade, instruction[1]) & QUALITIES);
    } else if (opcode == OpStore && refers(upgrade, instruction[2])) {
        follow_store(upgrade, instruction[1], facts_of(upgrade, instruction[2]) & QUALITIES);
    } else if (result && refers(upgrade, result)) {
        uint32_t qualities = qualities_on_path(upgrade, instruction);
        const bool *const is_id = find_id_words(&upgrade->listing, instruction);
        for (uint32_t index = 3; index < encoded_size(instruction); index++)
            if (is_id[index] && refers(upgrade, instruction[index]))
                qualities |= facts_of(upgrade, instruction[index]) & QUALITIES;
        learn(upgrade, result, qualities);
    }
}

static void follow_all(Upgrade *upgrade) {
    do {
        upgrade->has_changed = false;
        uint32_t function = 0;
        FOR_EACH_ENCODED(instruction, &upgrade->listing) {
            if (encoded_opcode(instruction) == OpFunction)
                function = instruction[2];
            else if (function)
                follow(upgrade, instruction, function);
        }
    } while (upgrade->has_changed);
}

/* ---- Rewriting ---- */

static uint32_t constant_id(Upgrade *upgrade, uint32_t value) {
    Listing *const listing = &upgrade->listing;
    for (uint32_t index = 0; index < upgrade->constants.count; index++)
        if (upgrade->constants.items[index][3] == value)
            return upgrade->constants.items[index][2];
    if (!upgrade->unsigned_type) {
        upgrade->unsigned_type = new_id(listing);
        insert_encoded(listing, upgrade->end_of_globals, OpTypeInt,
                       (uint32_t[]){upgrade->unsigned_type, 32, 0}, 3);
    }
    const uint32_t id = new_id(listing);
    insert_encoded(listing, upgrade->end_of_globals, OpConstant,
                   (uint32_t[]){upgrade->unsigned_type, id, value}, 3);
    PUSH(listing->context, upgrade->constants, definition_at(listing, id));
    return id;
}

/* What an access must say: the bits of its mask, and the scope that one of them takes, or 0. */
typedef struct {
    uint32_t mask, scope;
} Demand;

static Demand demand_of_pointer(Upgrade *upgrade, uint32_t pointer, uint32_t accessed, bool writes) {
    const uint32_t storage = word_at(type_of_id(&upgrade->listing, pointer), 2);
    const uint32_t qualities = facts_of(upgrade, pointer) | facts_of(upgrade, accessed);
    const bool is_local = storage == StorageClassFunction || storage == StorageClassPrivate;
    Demand demand = {0};
    if (storage == StorageClassUniformConstant || (is_local && (facts_of(upgrade, accessed) & REFERS)))
        return demand;
    demand.mask =
        (is_local ? facts_of(upgrade, pointer) : qualities) & IS_VOLATILE ? MemoryAccessVolatile : 0;
    if (storage == StorageClassWorkgroup ||
        ((qualities & IS_COHERENT) &&
         (storage == StorageClassUniform || storage == StorageClassStorageBuffer))) {
        demand.mask |= MemoryAccessNonPrivatePointer |
                       (writes ? MemoryAccessMakePointerAvailable : MemoryAccessMakePointerVisible);
        demand.scope =
            constant_id(upgrade, storage == StorageClassWorkgroup ? ScopeWorkgroup : ScopeQueueFamily);
    }
    return demand;
}

/* Puts before `place` a copy of an access, whose mask is or would be word `position`, with a demand added.
 * The scope goes after `earlier` other parameters. */
static void insert_access(Listing *listing, const uint32_t *place, const uint32_t *access, uint32_t position,
                          Demand demand, uint32_t earlier) {
    Words words = {0};
    /* DXC lets a shader write such a mask itself, whose scope then stays. */
    const bool is_texel = is_kind(encoded_opcode(access), KIND_TEXEL);
    const uint32_t scoped = is_texel ? ImageOperandsMakeTexelAvailable | ImageOperandsMakeTexelVisible
                                     : MemoryAccessMakePointerAvailable | MemoryAccessMakePointerVisible;
    if (word_at(access, position) & scoped)
        demand = (Demand){demand.mask & ~scoped, 0};
    for (uint32_t index = 1; index < encoded_size(access) || index <= position; index++) {
        PUSH(listing->context, words, word_at(access, index) | (index == position ? demand.mask : 0));
        if (index == position + earlier && demand.scope)
            PUSH(listing->context, words, demand.scope);
    }
    insert_encoded(listing, place, encoded_opcode(access), words.items, words.count);
}

/* The same for a load or a store, whose pointer is word 3 or word 1. False if it can stay as it is. */
static bool insert_memory_access(Upgrade *upgrade, const uint32_t *place, const uint32_t *access,
                                 uint32_t position) {
    Listing *const listing = &upgrade->listing;
    const bool writes = !encoded_result(access);
    const uint32_t accessed = writes ? encoded_result(type_of_id(listing, access[2])) : access[1];
    const Demand demand = demand_of_pointer(upgrade, word_at(access, writes ? 1 : 3), accessed, writes);
    if (!demand.mask && place == access)
        return false;
    if (encoded_size(access) < position)
        refuse_edit(upgrade->editor, "a cooperative matrix in coherent memory has no stride");
    insert_access(listing, place, access, position, demand,
                  !!(word_at(access, position) & MemoryAccessAligned));
    return true;
}

static void upgrade_access(Upgrade *upgrade, uint32_t *access, uint32_t position) {
    if (insert_memory_access(upgrade, access, access, position))
        set_opcode(access, DROPPED);
}

static void upgrade_texel(Upgrade *upgrade, uint32_t *access, bool writes) {
    const uint32_t qualities = facts_of(upgrade, access[writes ? 1 : 3]);
    const uint32_t position = writes ? 4 : 5;
    Demand demand = {qualities & IS_VOLATILE ? ImageOperandsVolatileTexel : 0, 0};
    if (qualities & IS_COHERENT) {
        demand.mask |= ImageOperandsNonPrivateTexel |
                       (writes ? ImageOperandsMakeTexelAvailable : ImageOperandsMakeTexelVisible);
        demand.scope = constant_id(upgrade, ScopeQueueFamily);
    }
    if (!demand.mask)
        return;
    const uint32_t lower = word_at(access, position) & (ImageOperandsMakeTexelAvailable - 1);
    insert_access(&upgrade->listing, access, access, position, demand,
                  count_ones(lower) + !!(lower & ImageOperandsGrad));
    set_opcode(access, DROPPED);
}

/* A load and a store, each with its own mask, mean the same in every version of SPIR-V. */
static void upgrade_copy(Upgrade *upgrade, uint32_t *copy) {
    Listing *const listing = &upgrade->listing;
    const uint32_t source = target_of(listing, copy[2]);
    const uint32_t type = source ? source : target_of(listing, copy[1]);
    const Demand of_target = demand_of_pointer(upgrade, copy[1], type, true);
    if (!of_target.mask && !demand_of_pointer(upgrade, copy[2], type, false).mask)
        return;
    if (!type || encoded_opcode(copy) != OpCopyMemory)
        refuse_edit(upgrade->editor, "coherent or volatile memory is copied by size");
    const uint32_t plain = MemoryAccessVolatile | MemoryAccessAligned | MemoryAccessNontemporal;
    const uint32_t first_mask = word_at(copy, 3) & plain;
    const uint32_t after_first = 4 + !!(first_mask & MemoryAccessAligned);
    const uint32_t second = after_first < encoded_size(copy) ? after_first : 3;
    const uint32_t second_mask = word_at(copy, second) & plain;
    const uint32_t value = new_id(listing);
    const uint32_t load[] = {(5 + !!(second_mask & MemoryAccessAligned)) << 16 | OpLoad,
                             type,
                             value,
                             copy[2],
                             second_mask,
                             word_at(copy, second + 1)};
    const uint32_t store[] = {after_first << 16 | OpStore, copy[1], value, first_mask, word_at(copy, 4)};
    insert_memory_access(upgrade, copy, load, 4);
    insert_memory_access(upgrade, copy, store, 3);
    set_opcode(copy, DROPPED);
}

/* Modf and Frexp write through a pointer, and have no mask. */
static void upgrade_second_result(Upgrade *upgrade, uint32_t *call) {
    Listing *const listing = &upgrade->listing;
    const uint32_t pointer = word_at(call, 6);
    const uint32_t type = target_of(listing, pointer);
    if (id_fact(&listing->facts, call[3]).set != SET_GLSL || (call[4] != GlslModf && call[4] != GlslFrexp) ||
        !type || !demand_of_pointer(upgrade, pointer, type, true).mask)
        return;
    const uint32_t pair_type = new_id(listing);
    const uint32_t pair = new_id(listing);
    const uint32_t second = new_id(listing);
    const uint32_t number = call[4] == GlslModf ? GlslModfStruct : GlslFrexpStruct;
    insert_encoded(listing, upgrade->end_of_globals, OpTypeStruct, (uint32_t[]){pair_type, call[1], type}, 3);
    insert_encoded(listing, call, OpExtInst, (uint32_t[]){pair_type, pair, call[3], number, call[5]}, 5);
    insert_encoded(listing, call, OpCompositeExtract, (uint32_t[]){call[1], call[2], pair, 0}, 4);
    insert_encoded(listing, call, OpCompositeExtract, (uint32_t[]){type, second, pair, 1}, 4);
    insert_memory_access(upgrade, call, (uint32_t[]){4 << 16 | OpStore, pointer, second, 0}, 3);
    set_opcode(call, DROPPED);
}

/* False for a spec constant. */
static bool read_constant(const Upgrade *upgrade, uint32_t id, uint32_t *value) {
    const uint32_t *const constant = definition_at(&upgrade->listing, id);
    *value = word_at(constant, 3);
    return encoded_opcode(constant) == OpConstant || encoded_opcode(constant) == OpConstantNull;
}

static void upgrade_scope(Upgrade *upgrade, uint32_t *id) {
    uint32_t scope;
    if (!read_constant(upgrade, *id, &scope))
        upgrade->needs_device_scope = true;
    else if (scope == ScopeDevice)
        *id = constant_id(upgrade, ScopeQueueFamily);
}

/* Vulkan's model has no sequential consistency, and takes it as `strongest`. */
static void upgrade_semantics(Upgrade *upgrade, uint32_t *id, uint32_t added, uint32_t strongest) {
    uint32_t old;
    if (!read_constant(upgrade, *id, &old)) {
        if (added)
            refuse_edit(upgrade->editor, "the semantics of an atomic or a barrier are not a constant");
        return;
    }
    uint32_t semantics = old | added;
    if (semantics & MemorySemanticsSequentiallyConsistent)
        semantics = (semantics & ~(uint32_t)MemorySemanticsSequentiallyConsistent) | strongest;
    if (semantics != old)
        *id = constant_id(upgrade, semantics);
}

static void upgrade_atomic(Upgrade *upgrade, uint32_t *atomic) {
    const uint32_t opcode = encoded_opcode(atomic);
    uint32_t *const operands = atomic + (opcode == OpAtomicStore ? 1 : 3);
    const uint32_t added = facts_of(upgrade, operands[0]) & IS_VOLATILE ? MemorySemanticsVolatile : 0;
    upgrade_scope(upgrade, &operands[1]);
    upgrade_semantics(upgrade, &operands[2], added,
                      opcode == OpAtomicLoad    ? MemorySemanticsAcquire
                      : opcode == OpAtomicStore ? MemorySemanticsRelease
                                                : MemorySemanticsAcquireRelease);
    if (opcode == OpAtomicCompareExchange || opcode == OpAtomicCompareExchangeWeak)
        upgrade_semantics(upgrade, &operands[3], added, MemorySemanticsAcquire);
}

/* In the old model a barrier of a tessellation control shader orders its outputs without saying so. */
static void upgrade_barrier(Upgrade *upgrade, uint32_t *barrier, uint32_t function) {
    uint32_t *const scope = barrier + (encoded_opcode(barrier) == OpControlBarrier ? 2 : 1);
    uint32_t added = 0;
    if (encoded_opcode(barrier) == OpControlBarrier && (facts_of(upgrade, function) & SYNCS_OUTPUT)) {
        const uint32_t orders = MemorySemanticsAcquire | MemorySemanticsRelease |
                                MemorySemanticsAcquireRelease | MemorySemanticsSequentiallyConsistent;
        uint32_t old;
        read_constant(upgrade, scope[1], &old);
        added = MemorySemanticsOutputMemory | (old & orders ? 0 : MemorySemanticsAcquireRelease);
        if (read_constant(upgrade, *scope, &old) && old == ScopeInvocation)
            *scope = constant_id(upgrade, ScopeWorkgroup);
    }
    upgrade_scope(upgrade, scope);
    upgrade_semantics(upgrade, scope + 1, added, MemorySemanticsAcquireRelease);
}

static void upgrade_instruction(Upgrade *upgrade, uint32_t *instruction, uint32_t function) {
    const uint32_t opcode = encoded_opcode(instruction);
    switch (opcode) {
    case OpStore: upgrade_access(upgrade, instruction, 3); break;
    case OpLoad:
    case OpCooperativeVectorStoreNV:
    case OpCooperativeMatrixStoreTensorNV: upgrade_access(upgrade, instruction, 4); break;
    case OpCooperativeVectorLoadNV:
    case OpCooperativeMatrixStoreKHR:
    case OpCooperativeMatrixStoreNV: upgrade_access(upgrade, instruction, 5); break;
    case OpCooperativeMatrixLoadKHR:
    case OpCooperativeMatrixLoadNV:
    case OpCooperativeMatrixLoadTensorNV: upgrade_access(upgrade, instruction, 6); break;
    case OpImageRead:
    case OpImageSparseRead:
    case OpImageWrite: upgrade_texel(upgrade, instruction, opcode == OpImageWrite); break;
    case OpCopyMemory:
    case OpCopyMemorySized: upgrade_copy(upgrade, instruction); break;
    case OpExtInst: upgrade_second_result(upgrade, instruction); break;
    default:
        if (is_kind(opcode, KIND_ATOMIC))
            upgrade_atomic(upgrade, instruction);
        else if (is_kind(opcode, KIND_BARRIER))
            upgrade_barrier(upgrade, instruction, function);
    }
}

static void declare_model(Upgrade *upgrade, uint32_t *model) {
    Listing *const listing = &upgrade->listing;
    model[2] = MemoryModelVulkan;
    set_capability(listing, CapabilityVulkanMemoryModel);
    if (upgrade->needs_device_scope)
        set_capability(listing, CapabilityVulkanMemoryModelDeviceScope);
    set_extension(listing, "SPV_KHR_vulkan_memory_model", true);
    /* The extension needs SPIR-V 1.3. */
    if (listing->words.items[1] < SPIRV_VERSION(1, 3))
        listing->words.items[1] = SPIRV_VERSION(1, 3);
}

void upgrade_memory_model(Editor *editor) {
    Upgrade upgrade = {.editor = editor, .listing = open_flat_listing(editor)};
    uint32_t *const model = find_opcode(&upgrade.listing, OpMemoryModel);
    if (model && model[2] == MemoryModelVulkan)
        return;
    if (!model || model[1] != AddressingModelLogical || model[2] != MemoryModelGLSL450) {
        leave_undone(editor, "the module's model is not Logical GLSL450");
        return;
    }
    upgrade.bound = upgrade.listing.bound;
    upgrade.facts = NEW_ARRAY(editor->context, uint8_t, upgrade.bound);
    upgrade.members = NEW_ARRAY(editor->context, uint8_t *, upgrade.bound);
    upgrade.end_of_globals = find_opcode(&upgrade.listing, OpFunction);
    FOR_EACH_ENCODED(instruction, &upgrade.listing)
    read_declaration(&upgrade, instruction);
    follow_all(&upgrade);
    uint32_t function = 0;
    FOR_EACH_ENCODED(instruction, &upgrade.listing) {
        if (encoded_opcode(instruction) == OpFunction)
            function = instruction[2];
        else if (function)
            upgrade_instruction(&upgrade, instruction, function);
    }
    declare_model(&upgrade, model);
    close_listing(editor, &upgrade.listing);
}
