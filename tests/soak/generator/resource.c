/* What lies outside an invocation: built-ins, buffers, shared memory, atomics and subgroups.
 *
 * Nothing races. The input is only read. An invocation touches only its own words of the output, and
 * counters that each take one commutative atomic. Barriers stand between the phases of shared memory. */
#include "generator/generator.h"

#include <stdlib.h>

static uint32_t group_size(const Generator *generator) {
    return generator->local_size[0] * generator->local_size[1];
}

static uint32_t invocation_count(const Generator *generator) {
    return group_size(generator) * generator->program->groups;
}

/* ---- Built-ins ---- */

static Id built_in(Generator *generator, uint32_t name, uint32_t axis) {
    Module *const module = &generator->module;
    const bool is_scalar = name >= BuiltInLocalInvocationIndex;
    Id *const variable = &generator->resources.built_ins[name];
    if (!*variable) {
        const Type *const type = sequence_type(module, VECTOR, generator->word, is_scalar ? 1 : 3);
        *variable = declare_variable(module, StorageClassInput, type_id(module, type), 0);
        DECORATE(module, *variable, DecorationBuiltIn, name);
        if (name > BuiltInLocalInvocationIndex)
            require_capability(module, CapabilityGroupNonUniform);
    }
    if (is_scalar)
        return EMIT(generator, OpLoad, generator->word, *variable);
    const Id pointer = emit_access(generator, StorageClassInput, generator->word,
                                   WORDS(*variable, word_constant(generator, axis)));
    return EMIT(generator, OpLoad, generator->word, pointer);
}

/* Counts the invocations of the whole dispatch from zero. */
static Id invocation_number(Generator *generator) {
    if (generator->local_size[1] == 1)
        return built_in(generator, BuiltInGlobalInvocationId, 0);
    const Id group = built_in(generator, BuiltInWorkgroupId, 0);
    const Id first = emit_with_constant(generator, OpIMul, generator->word, group, group_size(generator));
    return EMIT(generator, OpIAdd, generator->word, first,
                built_in(generator, BuiltInLocalInvocationIndex, 0));
}

static Id some_built_in(Generator *generator) {
    if (generator->flow.wants_uniform)
        return built_in(generator, PICK(generator, BuiltInWorkgroupId, BuiltInNumWorkgroups), 0);
    if (has(generator, FEATURE_SUBGROUPS) && chance(generator, 30))
        return built_in(generator, PICK(generator, BuiltInSubgroupLocalInvocationId, BuiltInSubgroupId), 0);
    const uint32_t name =
        PICK(generator, BuiltInGlobalInvocationId, BuiltInLocalInvocationId, BuiltInLocalInvocationIndex);
    return built_in(generator, name, generator->local_size[1] > 1 && chance(generator, 40));
}

/* ---- Storage buffers ---- */

static uint32_t buffer_storage(const Generator *generator) {
    return generator->module.version < VERSION_1_3 ? StorageClassUniform : StorageClassStorageBuffer;
}

static uint32_t bytes_in(const Type *type) {
    return lane_count(type) * lane_type(type)->width / 8;
}

void bind(Module *module, Id variable, uint32_t binding) {
    DECORATE(module, variable, DecorationDescriptorSet, 0);
    DECORATE(module, variable, DecorationBinding, binding);
}

/* A variable that sees a buffer as an array of `element`. */
static Id view(Generator *generator, uint32_t binding, const Type *element) {
    Module *const module = &generator->module;
    Resources *const resources = &generator->resources;
    for (uint32_t index = 0; index < resources->view_count; index++)
        if (resources->views[index].binding == binding && resources->views[index].element == element)
            return resources->views[index].variable;
    if (resources->view_count == COUNT_OF(resources->views))
        abort();
    if (bytes_in(element) < 4)
        require_capability(module, bytes_in(element) == 1 ? CapabilityStorageBuffer8BitAccess
                                                          : CapabilityStorageBuffer16BitAccess);
    const Id array = declare_distinct(module, OpTypeRuntimeArray, 0, WORDS(type_id(module, element)));
    const Id block = declare_distinct(module, OpTypeStruct, 0, WORDS(array));
    const Id variable = declare_variable(module, buffer_storage(generator), block, 0);
    DECORATE(module, array, DecorationArrayStride, bytes_in(element));
    DECORATE(module, block, module->version < VERSION_1_3 ? DecorationBufferBlock : DecorationBlock);
    DECORATE_MEMBER(module, block, 0, DecorationOffset, 0);
    bind(module, variable, binding);
    if (binding == BINDING_INPUT)
        DECORATE_MEMBER(module, block, 0, DecorationNonWritable);
    else if (has(generator, FEATURE_NARROW_STORAGE))
        DECORATE(module, variable, DecorationAliased);
    resources->views[resources->view_count].element = element;
    resources->views[resources->view_count].binding = binding;
    return resources->views[resources->view_count++].variable = variable;
}

static Id element_pointer(Generator *generator, uint32_t binding, const Type *element, Id index) {
    const Id variable = view(generator, binding, element);
    return emit_access(generator, buffer_storage(generator), element,
                       WORDS(variable, word_constant(generator, 0), index));
}

/* A word, or sometimes a narrower integer. */
static const Type *storable_type(Generator *generator) {
    const Type *const type = some_scalar(generator, INTEGER);
    return has(generator, FEATURE_NARROW_STORAGE) && type->width < 32 ? type : generator->word;
}

/* One of this invocation's words of the output, or a part of it. */
static Id own_pointer(Generator *generator, const Type *element, Id slot) {
    const Type *const word = generator->word;
    Id minor = invocation_number(generator), major = slot;
    if (!generator->is_interleaved) {
        major = minor;
        minor = slot;
    }
    const uint32_t stride = generator->is_interleaved ? invocation_count(generator) : OWN_WORDS;
    Id index =
        EMIT(generator, OpIAdd, word, emit_with_constant(generator, OpIMul, word, major, stride), minor);
    const uint32_t parts = 4 / bytes_in(element);
    if (parts > 1) {
        index = emit_with_constant(generator, OpIMul, word, index, parts);
        index = emit_with_constant(generator, OpIAdd, word, index, below(generator, parts));
    }
    return element_pointer(generator, BINDING_OUTPUT, element, index);
}

/* The last of an invocation's words is kept for its hash. */
static Id some_own_pointer(Generator *generator, const Type *element) {
    const Id slot = chance(generator, 25) ? index_below(generator, 4)
                                          : word_constant(generator, below(generator, OWN_WORDS - 1));
    return own_pointer(generator, element, slot);
}

/* Uniform, affine or scattered. */
static Id input_index(Generator *generator, uint32_t length) {
    const uint32_t roll = below(generator, 100);
    if (roll < 25)
        return index_below(generator, length);
    if (roll < 35 || generator->flow.wants_uniform)
        return word_constant(generator, below(generator, length));
    const Type *const word = generator->word;
    const uint32_t stride = length > 4 * MOST_INVOCATIONS ? PICK(generator, 1, 1, 1, 2, 3) : 1;
    Id index = invocation_number(generator);
    if (roll < 45)
        return EMIT(generator, OpISub, word, word_constant(generator, length - 1), index);
    if (stride > 1)
        index = emit_with_constant(generator, OpIMul, word, index, stride);
    const Id offset = roll < 60 ? index_below(generator, MOST_INVOCATIONS)
                                : word_constant(generator, below(generator, MOST_INVOCATIONS));
    return EMIT(generator, OpIAdd, word, index, offset);
}

static Id read_input(Generator *generator, const Type *element) {
    const Id index = input_index(generator, INPUT_WORDS * 4 / bytes_in(element));
    return EMIT(generator, OpLoad, element, element_pointer(generator, BINDING_INPUT, element, index));
}

void write_output(Generator *generator, uint32_t slot, Id value) {
    EMIT_EFFECT(generator, OpStore, own_pointer(generator, generator->word, word_constant(generator, slot)),
                value);
}

Id read_output(Generator *generator, uint32_t slot) {
    return EMIT(generator, OpLoad, generator->word,
                own_pointer(generator, generator->word, word_constant(generator, slot)));
}

void store_statement(Generator *generator) {
    const Type *const element = storable_type(generator);
    const Id value = expression(generator, element, 2);
    EMIT_EFFECT(generator, OpStore, some_own_pointer(generator, element), value);
}

/* ---- Constants that the caller gives ---- */

Id constant_block(Generator *generator) {
    Module *const module = &generator->module;
    Id *const block = &generator->resources.constant_block;
    if (*block)
        return *block;
    const Type *const lanes[] = {generator->word, scalar_type(module, FLOAT, 32, false)};
    const Id length = word_constant(generator, CONSTANT_VECTORS);
    Id arrays[2];
    for (uint32_t index = 0; index < 2; index++) {
        const Id vector = type_id(module, sequence_type(module, VECTOR, lanes[index], 4));
        arrays[index] = declare_distinct(module, OpTypeArray, 0, WORDS(vector, length));
        DECORATE(module, arrays[index], DecorationArrayStride, 16);
    }
    generator->resources.word_rows = arrays[0];
    *block = declare_distinct(module, OpTypeStruct, 0, arrays, 2);
    DECORATE(module, *block, DecorationBlock);
    DECORATE_MEMBER(module, *block, 0, DecorationOffset, offsetof(Constants, words));
    DECORATE_MEMBER(module, *block, 1, DecorationOffset, offsetof(Constants, numbers));
    return *block;
}

Id constants_variable(Generator *generator, uint32_t storage) {
    const bool is_push = storage == StorageClassPushConstant;
    Id *const variable = is_push ? &generator->resources.push : &generator->resources.uniforms;
    if (!*variable) {
        *variable = declare_variable(&generator->module, storage, constant_block(generator), 0);
        if (!is_push)
            bind(&generator->module, *variable, BINDING_UNIFORMS);
    }
    return *variable;
}

/* `type` is a word, a float, or a vector of four of either. */
static Id read_constant(Generator *generator, const Type *type) {
    const bool is_push = chance(generator, 50);
    const uint32_t storage = is_push ? StorageClassPushConstant : StorageClassUniform;
    Id path[4] = {constants_variable(generator, storage)};
    path[1] = word_constant(generator, lane_type(type)->kind == FLOAT);
    path[2] = !is_push && chance(generator, 20)
                  ? index_below(generator, CONSTANT_VECTORS)
                  : word_constant(generator, below(generator, CONSTANT_VECTORS));
    path[3] = word_constant(generator, below(generator, 4));
    return EMIT(generator, OpLoad, type, emit_access(generator, storage, type, path, type->count ? 3 : 4));
}

static Id spec_constant(Generator *generator) {
    Module *const module = &generator->module;
    const Id word = type_id(module, generator->word);
    Id *const constant = &generator->resources.spec_constant;
    if (!*constant) {
        *constant = declare_distinct(module, OpSpecConstant, word, WORDS(1));
        DECORATE(module, *constant, DecorationSpecId, 0);
    }
    if (chance(generator, 60))
        return *constant;
    const Id other = some_constant(generator, generator->word);
    return declare(module, OpSpecConstantOp, word,
                   WORDS(PICK(generator, OpIAdd, OpIMul, OpBitwiseXor), *constant, other));
}

/* ---- Shared memory ---- */

static Id shared_pointer(Generator *generator, Id index) {
    Module *const module = &generator->module;
    if (!generator->resources.shared) {
        const Type *const array = sequence_type(module, ARRAY, generator->word, group_size(generator));
        generator->resources.shared =
            declare_variable(module, StorageClassWorkgroup, type_id(module, array), 0);
    }
    return emit_access(generator, StorageClassWorkgroup, generator->word,
                       WORDS(generator->resources.shared, index));
}

static Id read_shared(Generator *generator) {
    const Id index = index_below(generator, group_size(generator));
    return EMIT(generator, OpLoad, generator->word, shared_pointer(generator, index));
}

static void barrier(Generator *generator) {
    const Id scope = word_constant(generator, ScopeWorkgroup);
    EMIT_EFFECT(generator, OpControlBarrier, scope, scope,
                word_constant(generator, MemorySemanticsAcquireRelease | MemorySemanticsWorkgroupMemory));
}

static const uint32_t COMMUTATIVE_ATOMICS[COUNTER_WORDS] = {OpAtomicIAdd, OpAtomicISub, OpAtomicSMin,
                                                            OpAtomicUMin, OpAtomicSMax, OpAtomicUMax,
                                                            OpAtomicOr,   OpAtomicXor};

static Id atomic(Generator *generator, uint32_t opcode, Id pointer, uint32_t scope, Id value) {
    const Id scope_id = word_constant(generator, scope),
             relaxed = word_constant(generator, MemorySemanticsRelaxed);
    return EMIT(generator, opcode, generator->word, pointer, scope_id, relaxed, value);
}

void exchange_statement(Generator *generator, uint32_t size) {
    const Id own = expression(generator, generator->word, 1);
    const Id index = built_in(generator, BuiltInLocalInvocationIndex, 0);
    EMIT_EFFECT(generator, OpStore, shared_pointer(generator, index), own);
    barrier(generator);
    if (has(generator, FEATURE_ATOMICS) && chance(generator, 40)) {
        const Id value = expression(generator, generator->word, 1);
        const Id pointer = shared_pointer(generator, index_below(generator, group_size(generator)));
        atomic(generator, COMMUTATIVE_ATOMICS[below(generator, COUNTER_WORDS)], pointer, ScopeWorkgroup,
               value);
        barrier(generator);
    }
    const Flow outer = generator->flow;
    generator->flow = (Flow){.reads_shared = true, .loop_depth = outer.loop_depth, .locked = outer.locked};
    deliver(generator, generator->word, read_shared(generator));
    statements(generator, size - 1);
    generator->flow = outer;
    barrier(generator);
}

void atomic_statement(Generator *generator) {
    const Type *const word = generator->word;
    const Id value = expression(generator, word, 1);
    const uint32_t counter = below(generator, COUNTER_WORDS);
    if (chance(generator, 60)) {
        const Id index = word_constant(generator, invocation_count(generator) * OWN_WORDS + counter);
        const Id pointer = element_pointer(generator, BINDING_OUTPUT, word, index);
        atomic(generator, COMMUTATIVE_ATOMICS[counter], pointer, ScopeDevice, value);
        return;
    }
    /* On an invocation's own word, the old value is defined too. */
    const uint32_t opcode = PICK(generator, COMMUTATIVE_ATOMICS[counter], OpAtomicAnd, OpAtomicExchange);
    const Id pointer = some_own_pointer(generator, word);
    deliver(generator, word, atomic(generator, opcode, pointer, ScopeDevice, value));
}

/* ---- Subgroups, in uniform control flow, where all their invocations are known to be active ---- */

static Id subgroup_word(Generator *generator, Id scope) {
    Module *const module = &generator->module;
    const Type *const word = generator->word;
    const uint32_t roll = below(generator, 100);
    if (roll < 15) {
        require_capability(module, CapabilityGroupNonUniformBallot);
        const Id vote = expression(generator, generator->boolean, 1);
        const Id ballot =
            EMIT(generator, OpGroupNonUniformBallot, sequence_type(module, VECTOR, word, 4), scope, vote);
        return EMIT(generator, OpCompositeExtract, word, ballot, 0);
    }
    const Id value = expression(generator, word, 1);
    if (roll < 30) {
        require_capability(module, CapabilityGroupNonUniformBallot);
        return EMIT(generator, OpGroupNonUniformBroadcastFirst, word, scope, value);
    }
    if (roll < 55 && group_size(generator) % SUBGROUP_SIZE == 0) {
        require_capability(module, CapabilityGroupNonUniformShuffle);
        if (roll < 42)
            return EMIT(generator, OpGroupNonUniformShuffle, word, scope, value,
                        index_below(generator, SUBGROUP_SIZE));
        return EMIT(generator, OpGroupNonUniformShuffleXor, word, scope, value,
                    word_constant(generator, below(generator, SUBGROUP_SIZE)));
    }
    require_capability(module, CapabilityGroupNonUniformArithmetic);
    const uint32_t opcode =
        PICK(generator, OpGroupNonUniformIAdd, OpGroupNonUniformIAdd, OpGroupNonUniformIMul,
             OpGroupNonUniformSMin, OpGroupNonUniformUMin, OpGroupNonUniformSMax, OpGroupNonUniformUMax,
             OpGroupNonUniformBitwiseAnd, OpGroupNonUniformBitwiseOr, OpGroupNonUniformBitwiseXor);
    return EMIT(
        generator, opcode, word, scope,
        PICK(generator, GroupOperationReduce, GroupOperationInclusiveScan, GroupOperationExclusiveScan),
        value);
}

void subgroup_statement(Generator *generator) {
    const Type *const boolean = generator->boolean;
    const Id scope = word_constant(generator, ScopeSubgroup);
    if (chance(generator, 75)) {
        deliver(generator, generator->word, subgroup_word(generator, scope));
        return;
    }
    require_capability(&generator->module, CapabilityGroupNonUniformVote);
    const uint32_t opcode = PICK(generator, OpGroupNonUniformElect, OpGroupNonUniformAll,
                                 OpGroupNonUniformAny, OpGroupNonUniformAllEqual);
    if (opcode == OpGroupNonUniformElect)
        deliver(generator, boolean, EMIT(generator, opcode, boolean, scope));
    else
        deliver(generator, boolean,
                EMIT(generator, opcode, boolean, scope, expression(generator, boolean, 1)));
}

/* ---- Leaves of expressions ---- */

static Id read_vector(Generator *generator, const Type *type) {
    Module *const module = &generator->module;
    const bool is_float = lane_type(type)->kind == FLOAT && chance(generator, 60);
    const Type *const lane = is_float ? scalar_type(module, FLOAT, 32, false) : generator->word;
    const Type *const four = sequence_type(module, VECTOR, lane, 4), *const fewer =
                                                                         with_lanes(generator, type, lane);
    Id value =
        is_float || chance(generator, 50) ? read_constant(generator, four) : read_input(generator, four);
    if (fewer != four)
        value = emit(generator, OpVectorShuffle, fewer, (const Id[]){value, value, 2, 0, 3}, 2 + type->count);
    return convert(generator, value, fewer, type);
}

Id read_resource(Generator *generator, const Type *type) {
    if (type->count)
        return read_vector(generator, type);
    const Flow *const flow = &generator->flow;
    const uint32_t roll = below(generator, 100);
    const Type *from = generator->word;
    Id value;
    if (roll < 12 && has(generator, FEATURE_DESCRIPTOR_ARRAYS)) {
        value = read_descriptor(generator);
    } else if (roll < 35) {
        if (type->kind == FLOAT)
            from = scalar_type(&generator->module, FLOAT, 32, false);
        value = read_constant(generator, from);
    } else if (roll < 42 && has(generator, FEATURE_SPEC_CONSTANTS)) {
        value = spec_constant(generator);
    } else if (roll < 60) {
        value = some_built_in(generator);
    } else if (roll < 75 && flow->reads_shared) {
        value = read_shared(generator);
    } else if (roll < 88 || flow->wants_uniform) {
        value = read_input(generator, from = storable_type(generator));
    } else {
        from = storable_type(generator);
        value = EMIT(generator, OpLoad, from, some_own_pointer(generator, from));
    }
    return convert(generator, value, from, type);
}
