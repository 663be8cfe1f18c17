/* Arrays of descriptors: two uniform buffers, and in some programs images.
 *
 * An index is constant, uniform, marked NonUniform, or uniform only under the branch that guards its use. */
#include "generator/generator.h"

enum { BINDING_COMBINED = BINDING_COUNT, BINDING_TEXTURES, BINDING_SAMPLER };

/* One element of an array. */
typedef struct {
    Id index;
    bool is_marked;
} Choice;

/* What to read through it. Equal ones give equal instructions, which tempts an optimizer to merge them. */
typedef struct {
    enum { FROM_BUFFER, FROM_COMBINED, FROM_TEXTURE } source;
    bool samples;
    uint32_t lane;
    Id position; /* below CONSTANT_VECTORS */
} Reading;

static Id marked(Generator *generator, Choice choice, Id id) {
    if (choice.is_marked)
        DECORATE(&generator->module, id, DecorationNonUniform);
    return id;
}

/* ---- Variables ---- */

static Id image_type(Generator *generator) {
    Module *const module = &generator->module;
    const Id lane = type_id(module, generator->word);
    return declare(module, OpTypeImage, 0, WORDS(lane, Dim2D, 0, 0, 0, 1, ImageFormatUnknown));
}

static Id combined_type(Generator *generator) {
    return declare(&generator->module, OpTypeSampledImage, 0, WORDS(image_type(generator)));
}

static Id array_of(Generator *generator, Id *variable, uint32_t storage, Id element, uint32_t binding) {
    Module *const module = &generator->module;
    if (!*variable) {
        const Id length = word_constant(generator, CHOICES);
        *variable =
            declare_variable(module, storage, declare(module, OpTypeArray, 0, WORDS(element, length)), 0);
        bind(module, *variable, binding);
    }
    return *variable;
}

static Id load_sampler(Generator *generator) {
    Module *const module = &generator->module;
    const Id type = declare(module, OpTypeSampler, 0, NULL, 0);
    Id *const variable = &generator->resources.sampler;
    if (!*variable) {
        *variable = declare_variable(module, StorageClassUniformConstant, type, 0);
        bind(module, *variable, BINDING_SAMPLER);
    }
    return emit_with_type_id(generator, OpLoad, type, WORDS(*variable));
}

/* ---- Reading ---- */

static Reading some_reading(Generator *generator) {
    Reading reading = {.source = FROM_BUFFER};
    if (has(generator, FEATURE_IMAGES))
        reading.source = PICK(generator, FROM_BUFFER, FROM_COMBINED, FROM_COMBINED, FROM_TEXTURE);
    reading.samples = chance(generator, 50);
    reading.lane = below(generator, 4);
    reading.position = word_constant(generator, below(generator, CONSTANT_VECTORS));
    return reading;
}

/* The pointer into a buffer, or the loaded image. */
static Id open_descriptor(Generator *generator, Reading reading, Choice choice) {
    Module *const module = &generator->module;
    Resources *const resources = &generator->resources;
    const bool is_buffer = reading.source == FROM_BUFFER, is_combined = reading.source == FROM_COMBINED;
    if (choice.is_marked) {
        require_capability(module, CapabilityShaderNonUniform);
        require_capability(module, is_buffer ? CapabilityUniformBufferArrayNonUniformIndexing
                                             : CapabilitySampledImageArrayNonUniformIndexing);
    }
    if (is_buffer) {
        const Id block = constant_block(generator);
        const Id array =
            array_of(generator, &resources->choices, StorageClassUniform, block, BINDING_CHOICES);
        const Id words = word_constant(generator, 0), lane = word_constant(generator, reading.lane);
        return marked(generator, choice,
                      emit_access(generator, StorageClassUniform, generator->word,
                                  WORDS(array, choice.index, words, reading.position, lane)));
    }
    const Id type = is_combined ? combined_type(generator) : image_type(generator);
    const Id array =
        array_of(generator, is_combined ? &resources->combined : &resources->textures,
                 StorageClassUniformConstant, type, is_combined ? BINDING_COMBINED : BINDING_TEXTURES);
    const Id pointer_type = pointer_id(module, StorageClassUniformConstant, type);
    const Id pointer = emit_with_type_id(generator, OpAccessChain, pointer_type, WORDS(array, choice.index));
    marked(generator, choice, pointer);
    return marked(generator, choice, emit_with_type_id(generator, OpLoad, type, WORDS(pointer)));
}

/* Must stand in the block of `opened`. */
static Id read_opened(Generator *generator, Reading reading, Choice choice, Id opened) {
    Module *const module = &generator->module;
    const Type *const word = generator->word;
    if (reading.source == FROM_BUFFER)
        return EMIT(generator, OpLoad, word, opened);
    const Type *const four = sequence_type(module, VECTOR, word, 4), *const two = sequence_type(
                                                                         module, VECTOR, word, 2);
    if (reading.samples && reading.source == FROM_TEXTURE) {
        const Id type = combined_type(generator), sampler = load_sampler(generator);
        opened = marked(generator, choice,
                        emit_with_type_id(generator, OpSampledImage, type, WORDS(opened, sampler)));
    } else if (!reading.samples && reading.source == FROM_COMBINED) {
        const Id type = image_type(generator);
        opened = marked(generator, choice, emit_with_type_id(generator, OpImage, type, WORDS(opened)));
    }
    Id place = EMIT(generator, OpCompositeConstruct, two, reading.position, reading.position);
    Id level = word_constant(generator, 0);
    if (reading.samples) {
        const Type *const real = scalar_type(module, FLOAT, 32, false);
        place = EMIT(generator, OpConvertUToF, with_lanes(generator, two, real), place);
        level = float_constant(module, real, 0);
    }
    const Id texel = EMIT(generator, reading.samples ? OpImageSampleExplicitLod : OpImageFetch, four, opened,
                          place, ImageOperandsLod, level);
    return EMIT(generator, OpCompositeExtract, word, texel, reading.lane);
}

static Id read_through(Generator *generator, Reading reading, Choice choice) {
    return read_opened(generator, reading, choice, open_descriptor(generator, reading, choice));
}

/* ---- Choosing ---- */

static Choice some_choice(Generator *generator) {
    Flow *const flow = &generator->flow;
    if (chance(generator, 35))
        return (Choice){word_constant(generator, below(generator, CHOICES)), false};
    const bool wanted_uniform = flow->wants_uniform;
    flow->wants_uniform = wanted_uniform || chance(generator, 50);
    const Choice choice = {index_below(generator, CHOICES), !flow->wants_uniform};
    flow->wants_uniform = wanted_uniform;
    return choice;
}

Id read_descriptor(Generator *generator) {
    const Reading reading = some_reading(generator);
    return read_through(generator, reading, some_choice(generator));
}

/* if (k == 0) a = array[k]; else b = array[k]; */
static Id read_in_both_arms(Generator *generator, Reading reading, Id index) {
    const Id is_first = compare_word(generator, OpIEqual, index, 0);
    Diamond diamond = start_diamond(generator, is_first);
    for (uint32_t arm = 0; arm < 2; arm++) {
        const Id value = read_through(generator, reading, (Choice){index, false});
        const uint32_t mask = chance(generator, 50) ? arm : 0;
        end_arm(generator, &diamond, arm,
                emit_with_constant(generator, OpBitwiseXor, generator->word, value, mask));
    }
    return emit(generator, OpPhi, generator->word, diamond.operands, 4);
}

/* for (i = 0; i < 2; i++) if (k == i) sum += array[k]; as shaders do where there is no NonUniform. */
static Id read_in_turns(Generator *generator, Reading reading, Id index) {
    Module *const module = &generator->module;
    const Type *const word = generator->word;
    const Id zero = word_constant(generator, 0), entry = generator->block;
    const Id header = new_id(module), body = new_id(module), next = new_id(module), end = new_id(module);
    EMIT_EFFECT(generator, OpBranch, header);
    start_block(generator, header);
    const Id turn = EMIT(generator, OpPhi, word, zero, entry, 0, next);
    const uint32_t next_turn = generator->code.count - 2;
    const Id sum = EMIT(generator, OpPhi, word, zero, entry, 0, next);
    const uint32_t next_sum = generator->code.count - 2;
    const Id goes_on = compare_word(generator, OpULessThan, turn, CHOICES);
    EMIT_EFFECT(generator, OpLoopMerge, end, next, PICK(generator, LoopControlNone, LoopControlDontUnroll));
    EMIT_EFFECT(generator, OpBranchConditional, goes_on, body, end);
    start_block(generator, body);
    Diamond diamond = start_diamond(generator, EMIT(generator, OpIEqual, generator->boolean, index, turn));
    const Id value = read_through(generator, reading, (Choice){index, false});
    end_arm(generator, &diamond, 0, EMIT(generator, OpIAdd, word, sum, value));
    end_arm(generator, &diamond, 1, sum);
    const Id total = emit(generator, OpPhi, word, diamond.operands, 4);
    EMIT_EFFECT(generator, OpBranch, next);
    start_block(generator, next);
    const Id stepped = emit_with_constant(generator, OpIAdd, word, turn, 1);
    generator->code.items[next_turn] = stepped;
    generator->code.items[next_sum] = total;
    EMIT_EFFECT(generator, OpBranch, header);
    start_block(generator, end);
    return sum;
}

/* Inlining the call parts the load of an image from its use. */
static Id read_around_call(Generator *generator, Reading reading) {
    const Choice choice = some_choice(generator);
    const Id opened = open_descriptor(generator, reading, choice);
    call_in_block(generator, 100);
    return read_opened(generator, reading, choice, opened);
}

void descriptor_statement(Generator *generator) {
    Reading reading = some_reading(generator);
    if (chance(generator, 40))
        reading.position = index_below(generator, CONSTANT_VECTORS);
    const uint32_t roll = below(generator, 100);
    Id value;
    if (roll < 30 || generator->flow.is_straight) {
        value = read_around_call(generator, reading);
    } else {
        const Id index = index_below(generator, CHOICES);
        value = roll < 75 || !has(generator, FEATURE_LOOPS) ? read_in_both_arms(generator, reading, index)
                                                            : read_in_turns(generator, reading, index);
    }
    deliver(generator, generator->word, value);
}
