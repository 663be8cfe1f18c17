/* Parses the command lines of `spry run` and `spry compile`, and describes them. */
#include "cli/run_options.h"

#include "cli/memory.h"
#include "cli/messages.h"
#include "cli/run_images.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char run_help[] =
    "usage: spry run MODULE --groups X,Y,Z [OPTION...]\n"
    "\n"
    "Runs a compute shader or an OpenCL kernel on files of raw bytes, and on PNG files.\n"
    "A buffer is as large as its IN file, and OUT gets what it holds afterwards.\n"
    "Buffers with the same IN and the same OUT are one.\n"
    "\n"
    "  --groups X,Y,Z             the number of workgroups\n"
    "  --engine=NAME              native (the default): machine code, on all cores\n"
    "                             interp: the reference interpreter, which reports what is\n"
    "                             undefined, and optimizes only if a level is given\n"
    "                             r600: the Evergreen simulator, which also takes an ELF object\n"
    "  --threads N                for native code (default: all cores)\n"
    "  --time                     print the device, compile_ms and run_ms\n"
    "  --repeat N                 run N times on the same input, and print the best time\n"
    "  --subgroup-size N          interp: a power of two up to 64 (default 32); native: 8\n"
    "  --max-steps N              interp and r600: instructions that a workgroup may run\n"
    "                             (default 200000000)\n"
    "\n"
    "Shaders:\n"
    "  --buffer SET:BINDING=IN[:OUT]  a storage buffer; SET:BINDING.N in an array of them\n"
    "  --uniform SET:BINDING=IN       a uniform buffer\n"
    "  --push FILE                    the push constants\n"
    "  --address OFFSET=IN[:OUT]      a buffer whose address goes into the push constants\n"
    "  --image SET:BINDING=[IN][:OUT] an image or a texel buffer, from and to PNG or raw texels;\n"
    "                                 without IN, zeros as large as the first image\n"
    "  --view SET:BINDING=WORD,...    its format, such as rgba16f or r8g8b8a8_srgb; its size,\n"
    "                                 W[xH[xD]]; layers=N; levels=N\n"
    "  --sampler SET:BINDING=WORD,... nearest or linear; repeat, mirror, clamp, border or\n"
    "                                 mirror-once; transparent, black or white; unnormalized;\n"
    "                                 a comparison such as less-or-equal\n"

    "\n"
    "Kernels:\n"
    "  --local X[,Y[,Z]]          the size of a workgroup, and the number of dimensions\n"
    "  --offset X[,Y[,Z]]         the global offset\n"
    "  --arg ARGUMENT             one for each argument, in order: a scalar or vector such as\n"
    "                             uint:7 or float4:1,2,3,4; buffer:IN[:OUT]; local:BYTES;\n"
    "                             null; or bytes:FILE for any other value\n"
    "\n"
    "Examples:\n"
    "  spry run blur.spv --groups 8,8,1 --buffer 0:0=in.bin --buffer 0:1=zeros.bin:out.bin\n"
    "  spry run edges.spv --groups 80,60,1 --image 0:0=in.png --image 0:1=:out.png\n"
    "  spry run scale.spv --groups 4,1,1 --local 64,1,1 --arg buffer:x.bin:y.bin --arg float:2\n";

static const char compile_help[] =
    "usage: spry compile MODULE -o OUT [OPTION...]\n"
    "\n"
    "Compiles a compute shader or an OpenCL kernel to an ELF object. One for a CPU needs\n"
    "nothing of Spry: a C program links it and calls NAME_dispatch.\n"
    "\n"
    "  --target=NAME              x86-64 (the default), aarch64 or r600\n"
    "  -o OUT                     where to write\n"
    "  -S                         write a listing, by default to standard output\n"
    "  --header FILE              for a CPU: also write the C header for the object\n"
    "  --name NAME                for a CPU: what its symbols start with (default: the entry point)\n"
    "  --entry '*'                r600: put every entry point in the object\n"
    "  --local X[,Y[,Z]]          the size of a kernel's workgroups, which a CPU needs\n"
    "\n"
    "Examples:\n"
    "  spry compile --target=x86-64 blur.spv --name blur -o blur.o --header blur.h\n"
    "  spry compile --target=r600 -S scale.spv\n";

static const char common_help[] =
    "\n"
    "Compiling:\n"
    "  --entry NAME               the entry point (default: the only one, else main)\n"
    "  --spec ID=BITS             a specialization constant, in decimal or 0x hexadecimal\n"
    "  -O, -Os, -O0               the optimizer's level (default -O)\n"
    "  --fast-math                also reassociate floating-point arithmetic\n"
    "  --strict-float             keep every bit of floating-point results\n"
    "  --unchecked                trust buffer accesses to be in range; by default one that is\n"
    "                             not reads zero and writes nothing\n"
    "  --disable=A,B              leave out these passes: those of 'spry opt --help', and\n"
    "                             reuse-ext, alias-inserts, hoist, schedule, coalesce and\n"
    "                             fold-consts\n"
    "  --aggressive-ext-opt       let reuse-ext rewrite uses whatever the register pressure\n"
    "  --paired-ports             r600: allow a bundle one XY and one ZW half of constants, not any two\n"
    "\n"
    "Reports:\n"
    "  --stats[=json]             what the passes did, and what the code holds\n"
    "  --remarks                  what the passes did or why they declined, case by case\n"
    "  --print-before=A,B         print the code before these passes\n"
    "  --print-after=A,B          print the code after these passes\n"
    "  --verify                   check the code after each pass, and the register allocation\n"
    "  --help, --version\n"
    "\n"
    "Exit status: 0 done; 1 a file or the module failed; 2 bad arguments.\n";

void print_run_help(void) {
    printf("%s%s", run_help, common_help);
}

void print_compile_help(void) {
    printf("%s%s", compile_help, common_help);
}

/* Reads a decimal or 0x number, and steps past it. */
static bool take_number(char **text, uint64_t largest, uint64_t *number) {
    if (!isdigit((unsigned char)**text))
        return false;
    errno = 0;
    *number = strtoull(*text, text, starts_with(*text, "0x") ? 16 : 10);
    return !errno && *number <= largest;
}

static bool take(char **text, const char *prefix) {
    const bool matches = starts_with(*text, prefix);
    *text += matches ? strlen(prefix) : 0;
    return matches;
}

/* The count of up to `most` numbers between commas, or 0 if the text is anything else. */
static uint32_t parse_list(char *text, uint64_t least, uint64_t largest, uint32_t most, uint64_t *numbers) {
    uint32_t count = 0;
    do {
        if (count == most || !take_number(&text, largest, &numbers[count]) || numbers[count++] < least)
            return 0;
    } while (take(&text, ","));
    return *text ? 0 : count;
}

static bool parse_paths(char *text, Input *input) {
    char *const colon = strchr(text + os_drive_length(text), ':');
    if (colon) {
        *colon = '\0';
        input->out = colon + 1;
    }
    input->in = text;
    return *input->in && (!input->out || *input->out);
}

/* SET:BINDING[.N]= */
static bool take_place(char **text, uint64_t numbers[3]) {
    return take_number(text, UINT32_MAX, &numbers[0]) && take(text, ":") &&
           take_number(text, UINT32_MAX, &numbers[1]) &&
           (!take(text, ".") || take_number(text, UINT32_MAX, &numbers[2])) && take(text, "=");
}

static bool parse_binding(char *text, const RunOptions *options, Input *input) {
    uint64_t *const numbers = input->numbers;
    if (!take_place(&text, numbers))
        return false;
    for (const Input *other = options->inputs; other < input; other++)
        if (other->kind == INPUT_BINDING && memcmp(other->numbers, numbers, sizeof other->numbers) == 0)
            return false;
    return parse_paths(text, input);
}

typedef struct {
    const char *name;
    uint32_t size;
    enum { SIGNED, UNSIGNED, REAL } kind;
} ScalarType;

static const ScalarType scalar_types[] = {
    {"char", 1, SIGNED},
    {"uchar", 1, UNSIGNED},
    {"short", 2, SIGNED},
    {"ushort", 2, UNSIGNED},
    {"int", 4, SIGNED},
    {"uint", 4, UNSIGNED},
    {"long", 8, SIGNED},
    {"ulong", 8, UNSIGNED},
    {"float", 4, REAL},
    {"double", 8, REAL},
    {0},
};

static bool take_scalar(char **text, const ScalarType *type, uint8_t *bytes) {
    const char *const start = *text;
    if (type->kind == REAL && type->size == sizeof(float)) {
        memcpy(bytes, &(float){strtof(start, text)}, sizeof(float));
    } else if (type->kind == REAL) {
        memcpy(bytes, &(double){strtod(start, text)}, sizeof(double));
    } else {
        const bool is_negative = type->kind == SIGNED && take(text, "-");
        const uint64_t largest = (UINT64_MAX >> (64 - 8 * type->size + (type->kind == SIGNED))) + is_negative;
        uint64_t magnitude;
        if (!take_number(text, largest, &magnitude))
            return false;
        for (uint32_t index = 0; index < type->size; index++)
            bytes[index] = (uint8_t)((is_negative ? -magnitude : magnitude) >> 8 * index);
    }
    return *text != start;
}

static bool parse_value(char *text, Input *input) {
    const ScalarType *type = scalar_types;
    while (type->name && !take(&text, type->name))
        type++;
    uint64_t count = 1;
    if (!type->name || (*text != ':' && !take_number(&text, 16, &count)) || !count)
        return false;
    for (uint32_t index = 0; index < count; index++)
        if (!take(&text, index ? "," : ":") || !take_scalar(&text, type, input->value + index * type->size))
            return false;
    input->numbers[1] = (count == 3 ? 4 : count) * type->size;
    return !*text;
}

static bool parse_argument(char *text, RunOptions *options, Input *input) {
    input->numbers[0] = options->argument_count++;
    if (take(&text, "local:")) {
        input->kind = INPUT_LOCAL;
        return parse_list(text, 1, UINT32_MAX, 1, &input->numbers[1]);
    }
    if (strcmp(text, "null") == 0 || starts_with(text, "buffer:")) {
        input->kind = INPUT_GLOBAL;
        return !take(&text, "buffer:") || parse_paths(text, input);
    }
    if (!take(&text, "bytes:"))
        return parse_value(text, input);
    input->in = text;
    return *text;
}

static Input *add_input(RunOptions *options, InputKind kind) {
    options->inputs = with_room(options->inputs, options->input_count, sizeof(Input));
    options->inputs[options->input_count] = (Input){.kind = kind};
    return &options->inputs[options->input_count++];
}

/* The one that all options for this place describe; NULL if the text does not start with a place. */
static Input *take_image(char **text, RunOptions *options) {
    uint64_t numbers[3] = {0};
    if (!take_place(text, numbers))
        return NULL;
    for (Input *input = options->inputs; options->inputs && input < options->inputs + options->input_count;
         input++)
        if (input->kind == INPUT_IMAGE && memcmp(input->numbers, numbers, sizeof numbers) == 0)
            return input;
    Input *const input = add_input(options, INPUT_IMAGE);
    memcpy(input->numbers, numbers, sizeof numbers);
    input->sampler.max_lod = SPRY_MOST_LEVELS;
    return input;
}

static bool parse_image(char *text, RunOptions *options) {
    Input *const input = take_image(&text, options);
    if (!input || input->has_image)
        return false;
    input->has_image = true;
    if (!take(&text, ":"))
        return !*text || parse_paths(text, input);
    input->out = text;
    return *text;
}

static bool parse_image_words(char *text, bool is_sampler, RunOptions *options) {
    Input *const input = take_image(&text, options);
    if (!input)
        return false;
    input->has_view |= !is_sampler;
    for (char *next; text; text = next) {
        next = strchr(text, ',');
        if (next)
            *next++ = '\0';
        if (is_sampler ? !parse_sampler_word(text, &input->sampler) : !parse_view_word(text, &input->image))
            return false;
    }
    return true;
}

/* Whether `word` is one of `words`, which has a space on each side of each. */
static bool is_among(const char *word, const char *words) {
    char *const spaced = new_string(" %s ", word);
    const bool is_found = !strchr(word, ' ') && strstr(words, spaced);
    free(spaced);
    return is_found;
}

static void forward(RunOptions *options, char *option) {
    options->forwarded = with_room(options->forwarded, options->forwarded_count, sizeof(char *));
    options->forwarded[options->forwarded_count++] = option;
}

/* Each of the next three returns NULL, or what the option needs in place of this value. */
typedef const char *OptionParser(const char *name, char *value, RunOptions *options);

static const char *parse_common_option(const char *name, char *value, RunOptions *options) {
    if (is_among(name, " --disable --print-before --print-after ")) {
        forward(options, new_string("%s=%s", name, value));
        return *value ? NULL : "needs names of passes";
    }
    if (strcmp(name, "--local") == 0) {
        options->dimensions = parse_list(value, 1, UINT32_MAX, 3, options->local_size);
        return options->dimensions ? NULL : "needs one to three positive numbers";
    }
    if (strcmp(name, "--entry") == 0) {
        options->entry_point = value;
        return *value ? NULL : "needs a name";
    }
    if (strcmp(name, "--spec") == 0) {
        uint64_t *const numbers = add_input(options, INPUT_SPEC)->numbers;
        const bool is_good = take_number(&value, UINT32_MAX, numbers) && take(&value, "=") &&
                             parse_list(value, 0, UINT64_MAX, 1, numbers + 1);
        return is_good ? NULL : "needs ID=BITS";
    }
    return "is not an option";
}

static const char *parse_compile_option(const char *name, char *value, RunOptions *options) {
    if (strcmp(name, "--target") == 0) {
        options->target = value;
        for (size_t index = 0; spry_target_name(index); index++)
            if (strcmp(value, spry_target_name(index)) == 0)
                return NULL;
        return "needs the name of a target";
    }
    if (strcmp(name, "--name") == 0) {
        forward(options, new_string("%s=%s", name, value));
        return NULL;
    }
    if (!is_among(name, " -o --header "))
        return parse_common_option(name, value, options);
    *(strcmp(name, "-o") == 0 ? &options->output : &options->header) = value;
    return *value ? NULL : "needs a path";
}

static bool parse_engine(const char *name, spry_engine *engine) {
    static const char *const names[] = {[SPRY_ENGINE_INTERPRETER] = "interp",
                                        [SPRY_ENGINE_NATIVE] = "native",
                                        [SPRY_ENGINE_R600] = "r600",
                                        NULL};
    for (*engine = 0; names[*engine]; ++*engine)
        if (strcmp(name, names[*engine]) == 0)
            return true;
    return false;
}

static const char *parse_run_option(const char *name, char *value, RunOptions *options) {
    if (strcmp(name, "--engine") == 0)
        return parse_engine(value, &options->engine) ? NULL
                                                     : "needs the name of an engine: native, interp or r600";
    if (strcmp(name, "--threads") == 0)
        return parse_list(value, 1, UINT32_MAX, 1, &options->threads) ? NULL : "needs a positive number";
    if (strcmp(name, "--groups") == 0)
        return parse_list(value, 1, UINT32_MAX, 3, options->groups) == 3 ? NULL
                                                                         : "needs three positive numbers";
    if (strcmp(name, "--offset") == 0)
        return parse_list(value, 0, UINT64_MAX, 3, options->global_offset) ? NULL
                                                                           : "needs one to three numbers";
    if (strcmp(name, "--repeat") == 0)
        return parse_list(value, 1, UINT32_MAX, 1, &options->repeat) ? NULL : "needs a positive number";
    if (strcmp(name, "--subgroup-size") == 0)
        return parse_list(value, 1, UINT32_MAX, 1, &options->subgroup_size) ? NULL
                                                                            : "needs a positive number";
    if (strcmp(name, "--max-steps") == 0)
        return parse_list(value, 1, UINT64_MAX, 1, &options->step_limit) ? NULL : "needs a positive number";
    if (strcmp(name, "--push") == 0) {
        add_input(options, INPUT_PUSH)->in = value;
        return *value ? NULL : "needs a file";
    }
    if (strcmp(name, "--buffer") == 0 || strcmp(name, "--uniform") == 0) {
        Input *const input = add_input(options, INPUT_BINDING);
        if (!parse_binding(value, options, input))
            return "needs SET:BINDING=FILE, once for each binding";
        return input->out && strcmp(name, "--uniform") == 0 ? "takes no OUT" : NULL;
    }
    if (strcmp(name, "--image") == 0)
        return parse_image(value, options) ? NULL : "needs SET:BINDING=[IN][:OUT], once for each binding";
    if (strcmp(name, "--view") == 0)
        return parse_image_words(value, false, options)
                   ? NULL
                   : "needs SET:BINDING= and a format, a size, layers=N or levels=N";
    if (strcmp(name, "--sampler") == 0)
        return parse_image_words(value, true, options) ? NULL
                                                       : "needs SET:BINDING= and words such as linear,clamp";
    if (strcmp(name, "--address") == 0) {
        Input *const input = add_input(options, INPUT_ADDRESS);
        const bool is_good =
            take_number(&value, UINT16_MAX, input->numbers) && take(&value, "=") && parse_paths(value, input);
        return is_good ? NULL : "needs OFFSET=IN[:OUT]";
    }
    if (strcmp(name, "--arg") == 0)
        return parse_argument(value, options, add_input(options, INPUT_VALUE))
                   ? NULL
                   : "needs TYPE:VALUES that fit the type, buffer:IN[:OUT], local:BYTES, bytes:FILE or null";
    return parse_common_option(name, value, options);
}

typedef struct {
    const char *name;
    const char *own_flag;
    bool *own_setting;
    OptionParser *parse_option;
} Command;

/* Always returns false. */
static bool complain(const Command *command, const char *subject, const char *cause) {
    print_message("spry: %s %s; see 'spry %s --help'", subject, cause, command->name);
    return false;
}

static bool parse_flag(const Command *command, const char *flag, RunOptions *options) {
    if (is_among(flag,
                 " -O -Os -O0 --fast-math --strict-float --unchecked --aggressive-ext-opt --paired-ports "
                 "--remarks --verify ")) {
        forward(options, new_string("%s", flag));
    } else if (is_among(flag, " --stats --stats=json ")) {
        options->wants_statistics = true;
        options->wants_json = ends_with(flag, "json");
    } else if (strcmp(flag, command->own_flag) == 0) {
        *command->own_setting = true;
    } else {
        return false;
    }
    return true;
}

static bool parse_arguments(const Command *command, int argument_count, char **arguments,
                            RunOptions *options) {
    for (int index = 0; index < argument_count; index++) {
        char *const name = arguments[index];
        options->wants_help = is_among(name, " --help -h ");
        options->wants_version = strcmp(name, "--version") == 0;
        if (options->wants_help || options->wants_version)
            return true;
        if (name[0] != '-' || is_standard_stream(name)) {
            if (options->module)
                return complain(command, name, "is a second module");
            options->module = name;
        } else if (!parse_flag(command, name, options)) {
            char *value = name + strcspn(name, "=");
            if (*value)
                *value++ = '\0';
            else if (index + 1 < argument_count)
                value = arguments[++index];
            const char *const cause = command->parse_option(name, value, options);
            if (cause)
                return complain(command, name, cause);
        }
    }
    return options->module || complain(command, command->name, "needs a module");
}

static bool spares_module(const Command *command, const RunOptions *options, const char *output) {
    return !overwrites(output, options->module, OS_INPUT) ||
           complain(command, output, "would replace the module");
}

static bool are_apart(const Command *command, const char *output, const char *other) {
    return !overwrites(output, other, OS_OUTPUT) || complain(command, output, "is given for two outputs");
}

bool are_one_buffer(const Input *left, const Input *right) {
    return left->kind != INPUT_IMAGE && right->kind != INPUT_IMAGE && left->out && right->out &&
           strcmp(left->in, right->in) == 0 && strcmp(left->out, right->out) == 0;
}

static bool buffers_lose_nothing(const Command *command, const RunOptions *options) {
    for (size_t index = 0; index < options->input_count; index++) {
        const Input *const input = &options->inputs[index];
        if (input->out && !spares_module(command, options, input->out))
            return false;
        for (const Input *other = options->inputs; input->out && other < input; other++)
            if (other->out && !are_one_buffer(input, other) && !are_apart(command, input->out, other->out))
                return false;
    }
    return true;
}

bool parse_run_options(int argument_count, char **arguments, RunOptions *options) {
    const Command command = {"run", "--time", &options->wants_time, parse_run_option};
    *options = (RunOptions){.engine = SPRY_ENGINE_NATIVE};
    if (!parse_arguments(&command, argument_count, arguments, options))
        return false;
    if (options->wants_help || options->wants_version)
        return true;
    for (uint32_t axis = options->dimensions; axis < 3; axis++)
        if (options->global_offset[axis])
            return complain(&command, "--offset", "needs a --local with as many dimensions");
    for (size_t index = 0; index < options->input_count; index++)
        if (options->inputs[index].has_view && !options->inputs[index].has_image)
            return complain(&command, "--view", "needs an --image at the same binding");
    if (options->step_limit && options->engine == SPRY_ENGINE_NATIVE)
        return complain(&command, "--max-steps", "needs --engine=interp or r600");
    return options->groups[0] ? buffers_lose_nothing(&command, options)
                              : complain(&command, "run", "needs --groups");
}

bool parse_compile_options(int argument_count, char **arguments, RunOptions *options) {
    const Command command = {"compile", "-S", &options->wants_listing, parse_compile_option};
    *options = (RunOptions){.target = spry_target_name(0)};
    if (!parse_arguments(&command, argument_count, arguments, options))
        return false;
    if (!options->output && options->wants_listing)
        options->output = "-";
    if (options->wants_help || options->wants_version)
        return true;
    if (!options->output)
        return complain(&command, "compile", "needs -o OUT, or -S");
    return spares_module(&command, options, options->output) &&
           (!options->header || (spares_module(&command, options, options->header) &&
                                 are_apart(&command, options->header, options->output)));
}

void free_run_options(RunOptions *options) {
    for (size_t index = 0; index < options->input_count; index++) {
        free(options->inputs[index].original.bytes);
        free(options->inputs[index].memory.bytes);
    }
    for (size_t index = 0; index < options->forwarded_count; index++)
        free(options->forwarded[index]);
    free(options->inputs);
    free(options->forwarded);
}
