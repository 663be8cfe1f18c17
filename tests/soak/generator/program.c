/* The choices that hold for a whole program, and its inputs. */
#include "generator/generator.h"

#include <stdlib.h>

/* Leaving features out at random makes the rest denser (Groce et al., "Swarm Testing", 2012). */
static uint32_t choose_features(Generator *generator, uint32_t allowed) {
    const uint32_t usual =
        FEATURE_LOOPS | FEATURE_SWITCHES | FEATURE_AGGREGATES | FEATURE_VECTORS | FEATURE_CALLS;
    const uint32_t rare = FEATURE_HALF | FEATURE_DOUBLE | FEATURE_INT64 | FEATURE_LARGE;
    uint32_t features = FEATURE_DOUBLE_TIES;
    for (uint32_t feature = 1; feature < FEATURE_DOUBLE_TIES; feature <<= 1)
        if (chance(generator, feature & usual ? 75 : feature & rare ? 20 : 45))
            features |= feature;
    if (chance(generator, 4) && (allowed & FEATURE_IMAGES))
        features |= FEATURE_IMAGES | FEATURE_DESCRIPTOR_ARRAYS;
    if (chance(generator, 35))
        features |= FEATURE_DESCRIPTOR_ARRAYS;
    if (generator->module.version < VERSION_1_3)
        features &= ~(FEATURE_SUBGROUPS | FEATURE_NARROW_STORAGE);
    return features & allowed;
}

static void choose_dispatch(Generator *generator) {
    Program *const program = generator->program;
    const uint32_t width = PICK(generator, 1, 3, 5, 8, 8, 8, 11, 13, 16, 16, 20, 32);
    const bool has_rows = chance(generator, 25) && width <= 8 && !has(generator, FEATURE_SUBGROUPS);
    generator->local_size[0] = width;
    generator->local_size[1] = has_rows ? 3 : 1;
    program->groups = chance(generator, 35) && keeps_part(generator) ? 2 : 1;
    program->output_words = program->groups * width * generator->local_size[1] * OWN_WORDS + COUNTER_WORDS;
}

static void fill_words(Generator *generator, uint32_t *words, size_t count) {
    for (size_t index = 0; index < count; index++)
        words[index] = interesting_bits(generator);
}

static void fill_constants(Generator *generator, Constants *constants) {
    fill_words(generator, constants->words, COUNT_OF(constants->words));
    for (size_t index = 0; index < COUNT_OF(constants->numbers); index++)
        constants->numbers[index] = (float)below(generator, 25) - 12;
}

static void choose_inputs(Generator *generator) {
    Program *const program = generator->program;
    fill_words(generator, program->input, INPUT_WORDS);
    fill_words(generator, program->output, MOST_OUTPUT_WORDS);
    fill_constants(generator, &program->uniforms);
    fill_constants(generator, &program->push);
    fill_words(generator, &program->spec_constant, 1);
}

void generate_program(const Recipe *recipe, Program *program) {
    Generator state = {
        .module.bound = 1, .program = program, .omitted = recipe->omitted, .random = recipe->seed};
    Generator *const generator = &state;
    program->parts.count = 0;
    enter_part(generator);
    require_capability(&generator->module, CapabilityShader);
    generator->module.version =
        PICK(generator, VERSION_1_0, VERSION_1_3, VERSION_1_3, VERSION_1_4, VERSION_1_6);
    generator->features = choose_features(generator, recipe->features);
    generator->memory_percent = PICK(generator, 0, 0, 30, 60, 100);
    generator->uniform_percent = PICK(generator, 10, 30, 30, 60);
    generator->is_interleaved = chance(generator, 65);
    for (uint32_t index = 0; index < RECURRING_SEEDS; index++)
        generator->recurring[index] = draw(generator);
    choose_dispatch(generator);
    choose_inputs(generator);
    choose_types(generator);
    /* Comparing takes dozens of runs, so a program with images is shorter. */
    program->has_images = has(generator, FEATURE_IMAGES);
    const uint32_t size = program->has_images ? 1 + recipe->size / 3 : recipe->size;
    write_functions(generator, size / 2 + below(generator, size + 1));
    finish_module(&generator->module, generator->functions[0].id, generator->local_size, &program->binary);
    free(generator->locals.items);
    free(generator->code.items);
}
