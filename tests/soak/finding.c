/* What becomes of a failure: it is shrunk, laid at Spry's door or lavapipe's, and saved. */
#include "soak.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *const VERDICT_NAMES[] = {"passed", "wrong result", "refused", "crashed", "hung"};

static Binary binary_of(const Program *program) {
    return (Binary){program->binary.items, program->binary.count};
}

/* ---- Shrinking ---- */

static bool fails_alike(const Outcome *left, const Outcome *right) {
    return left->verdict == right->verdict && left->configuration == right->configuration &&
           left->in_optimizer == right->in_optimizer;
}

static bool lists(const Parts *parts, uint64_t name) {
    for (uint32_t index = 0; index < parts->count; index++)
        if (parts->items[index] == name)
            return true;
    return false;
}

/* Leaves out one part after another, outer ones first, while the program gets no longer and fails alike.
 * `program` is the recipe's, before and after. Returns whether it got shorter. */
static bool shrink_once(const Options *options, const Recipe *recipe, Parts *omitted, Program *program,
                        Outcome *failure, double deadline) {
    static Program candidate;
    const Parts parts = program->parts;
    const uint32_t length = program->binary.count;
    for (uint32_t index = 0; index < parts.count && omitted->count < MOST_PARTS && wall_seconds() < deadline;
         index++) {
        if (!lists(&program->parts, parts.items[index]))
            continue;
        omitted->items[omitted->count++] = parts.items[index];
        generate_program(recipe, &candidate);
        Outcome outcome = {.verdict = PASSED};
        if (candidate.binary.count <= program->binary.count)
            outcome = try_program(options, *recipe, failure->configuration);
        if (fails_alike(&outcome, failure)) {
            *failure = outcome;
            generate_program(recipe, program);
        } else {
            omitted->count--;
        }
    }
    return program->binary.count < length;
}

/* ---- Blame ---- */

static bool passes(const Options *options, const Recipe *recipe, Judge judge, Form form) {
    for (uint32_t index = 0; index < CONFIGURATION_COUNT; index++)
        if (CONFIGURATIONS[index].judge == judge && CONFIGURATIONS[index].form == form)
            return try_program(options, *recipe, index).verdict == PASSED;
    return false;
}

/* lavapipe is at fault if it crashes on a valid module. So it is if it contradicts itself: the interpreter
 * finds the two forms of the program equal, and lavapipe agrees with it on the other one. */
static bool is_lavapipes_own(const Options *options, const Recipe *recipe, const Outcome *failure) {
    const Configuration *const configuration = &CONFIGURATIONS[failure->configuration];
    if (configuration->judge != JUDGE_LAVAPIPE || failure->in_optimizer ||
        !passes(options, recipe, JUDGE_VALIDATOR, configuration->form) ||
        !passes(options, recipe, JUDGE_SPRY, FORM_OPTIMIZED))
        return false;
    const Form other = configuration->form == FORM_GENERATED ? FORM_OPTIMIZED : FORM_GENERATED;
    return failure->verdict != WRONG_RESULT || passes(options, recipe, JUDGE_LAVAPIPE, other);
}

/* ---- Files ---- */

static _Noreturn void give_up(const char *path) {
    fprintf(stderr, "soak: %s: %s\n", path, strerror(errno));
    exit(2);
}

static void make_folders(const char *folder) {
    char path[PATH_MAX];
    for (size_t length = 1; length <= strlen(folder); length++) {
        snprintf(path, sizeof path, "%.*s", (int)length, folder);
        if ((!folder[length] || folder[length] == '/') && mkdir(path, 0777) && errno != EEXIST)
            give_up(path);
    }
}

static FILE *create_file(const char *folder, const char *name) {
    char path[PATH_MAX + NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *const file = fopen(path, "wb");
    if (!file)
        give_up(path);
    return file;
}

static void write_file(const char *folder, const char *name, const void *bytes, size_t size) {
    FILE *const file = create_file(folder, name);
    if (fwrite(bytes, 1, size, file) != size || fclose(file))
        give_up(name);
}

void save_program(const Program *program, const char *folder) {
    make_folders(folder);
    write_file(folder, "program.spv", program->binary.items, 4 * (size_t)program->binary.count);
    char *const text = disassemble(binary_of(program));
    if (text)
        write_file(folder, "program.spvasm", text, strlen(text));
    free(text);
    write_file(folder, "input.bin", program->input, sizeof program->input);
    write_file(folder, "output.bin", program->output, 4 * (size_t)program->output_words);
    write_file(folder, "uniforms.bin", &program->uniforms, sizeof program->uniforms);
    write_file(folder, "push.bin", &program->push, sizeof program->push);
}

static void print_run(FILE *file, const Configuration *configuration, const Program *program,
                      const char *module, const char *result) {
    if (configuration->judge == JUDGE_VALIDATOR) {
        fprintf(file, "spirv-val --target-env vulkan1.3 %s\n", module);
        return;
    }
    if (configuration->judge == JUDGE_CHECK) {
        fprintf(file, "spirv-val --target-env vulkan1.3 %s\n\"${SPRY:-spry}\" check program.spv %s\n", module,
                module);
        return;
    }
    if (configuration->judge == JUDGE_LAVAPIPE)
        fprintf(file, "vkrun %s", module);
    else
        fprintf(file, "\"${SPRY:-spry}\" run %s %s %s", module, configuration->run_options,
                configuration->option ? configuration->option : "");
    fprintf(file,
            " --groups %" PRIu32 ",1,1 $(spec %s) --push push.bin \\\n"
            "    --buffer 0:%d=input.bin --buffer 0:%d=output.bin:%s --uniform 0:%d=uniforms.bin \\\n"
            "    --uniform 0:%d.0=uniforms.bin --uniform 0:%d.1=push.bin >/dev/null\n",
            program->groups, module, BINDING_INPUT, BINDING_OUTPUT, result, BINDING_UNIFORMS, BINDING_CHOICES,
            BINDING_CHOICES);
}

static void write_script(const Options *options, const Program *program, const Outcome *failure,
                         const char *folder) {
    const Configuration *const configuration = &CONFIGURATIONS[failure->configuration];
    FILE *const file = create_file(folder, "repeat.sh");
    fprintf(file, "# %s: %s: %s\n", configuration->name, VERDICT_NAMES[failure->verdict], failure->message);
    fprintf(file,
            "# Shrunk from: soak --seed %" PRIu64 " --count 1 --size %" PRIu32 " --features 0x%" PRIx32
            " --on %s\n",
            failure->seed, options->recipe.size, options->recipe.features, configuration->name);
    fprintf(file, "set -e\ncd \"$(dirname \"$0\")\"\n");
    /* `spry run` refuses a value for a constant that the module lacks. */
    fprintf(file,
            "spec() { \"${SPRY:-spry}\" opt -O0 -S \"$1\" | grep -q SpecId && echo --spec 0=%" PRIu32 "; }\n",
            program->spec_constant);
    if (!program->has_images)
        print_run(file, CONFIGURATIONS, program, "program.spv", "expected.bin");
    if (configuration->form != FORM_GENERATED) {
        spry_optimizer *const optimizer = spry_optimizer_create();
        char flags[MESSAGE_SIZE];
        choose_form(optimizer, configuration->form, failure->seed, flags);
        spry_optimizer_destroy(optimizer);
        fprintf(file, "\"${SPRY:-spry}\"%s%s program.spv -o optimized.spv\n",
                configuration->form == FORM_FLAGGED ? "-opt" : " opt ", flags);
    }
    print_run(file, configuration, program,
              configuration->form == FORM_GENERATED ? "program.spv" : "optimized.spv", "actual.bin");
    if (configuration->judge == JUDGE_SPRY || configuration->judge == JUDGE_LAVAPIPE)
        fprintf(file, "cmp expected.bin actual.bin\n");
    if (fclose(file))
        give_up(folder);
}

bool report_failure(const Options *options, Outcome failure) {
    static Parts omitted;
    static Program program;
    omitted.count = 0;
    Recipe recipe = options->recipe;
    recipe.seed = failure.seed;
    recipe.omitted = &omitted;
    generate_program(&recipe, &program);
    const uint32_t original_size = count_instructions(binary_of(&program));

    const Outcome again = try_program(options, recipe, failure.configuration);
    const bool repeats = fails_alike(&again, &failure);
    bool is_foreign = is_lavapipes_own(options, &recipe, &failure);
    if (repeats && !is_foreign) {
        const double deadline = wall_seconds() + options->shrink_seconds;
        while (shrink_once(options, &recipe, &omitted, &program, &failure, deadline)) {
        }
        is_foreign = is_lavapipes_own(options, &recipe, &failure);
    }

    const char *const name = CONFIGURATIONS[failure.configuration].name;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/%s%" PRIu64 "-%s", options->folder, is_foreign ? "not-ours/" : "",
             failure.seed, name);
    save_program(&program, folder);
    write_script(options, &program, &failure, folder);
    printf("%s: seed %" PRIu64 ", %s: %s%s%s: %s; %" PRIu32 " of %" PRIu32 " instructions in %s\n",
           is_foreign ? "lavapipe's own" : "FINDING", failure.seed, name,
           failure.in_optimizer ? "the optimizer " : "", VERDICT_NAMES[failure.verdict],
           repeats ? "" : ", but not when run alone", failure.message,
           count_instructions(binary_of(&program)), original_size, folder);
    return !is_foreign;
}
