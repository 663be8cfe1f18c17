/* `spry vulkan`: becomes a program that has Spry as its only Vulkan driver. */
#include "cli/command.h"
#include "cli/files.h"
#include "cli/memory.h"
#include "cli/messages.h"
#include "spry/program.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As a shell has them. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, MOST_THREADS = 1024 };

static const char help[] =
    "usage: spry vulkan [OPTION...] -- COMMAND [ARGUMENT...]\n"
    "\n"
    "Runs a program with Spry as its only Vulkan driver. The device computes and copies, and does not draw.\n"
    "\n"
    "  --check         run dispatches on the interpreter, which reports what is undefined, and races\n"
    "  --profile       print time and compile time by pipeline when the program ends\n"
    "  --stats FILE    write the same, with the compiler's counters, as a line of JSON for each pipeline\n"
    "  --dump FOLDER   save each pipeline's module, and the arguments for 'spry compile'\n"
    "  --threads N     the most threads that a dispatch runs on (default: one a processor)\n"
    "  --disable=A,B   leave out these passes of the compiler\n"
    "  --unchecked     trust buffer accesses to be in range\n"
    "  --fast-math, --strict-float, -O0, --verify, --remarks, --print-before=A,B, --print-after=A,B\n"
    "                  as for 'spry run'\n"
    "  --help, --version\n"
    "\n"
    "Example:\n"
    "  spry vulkan --profile -- vulkaninfo --summary\n"
    "\n"
    "Exit status: the program's; else 1 no driver or a file failed; 2 bad arguments; 126 or 127 it cannot run.\n";

typedef struct {
    bool checks, profiles;
    bool is_answered; /* by --help or --version */
    const char *dump_folder, *statistics_path, *threads;
    char *compiler_options; /* or NULL */
} Wishes;

static ExitStatus misused(const char *complaint, const char *argument) {
    print_message("spry: %s '%s'; see 'spry vulkan --help'", complaint, argument);
    return EXIT_USAGE;
}

static ExitStatus add_compiler_option(Wishes *wishes, const char *option) {
    spry_program *const program = or_exit(spry_program_create());
    const spry_status status = spry_program_set_options(program, &option, 1);
    if (status)
        print_message("spry: %s; see 'spry vulkan --help'", spry_program_error(program));
    spry_program_destroy(program);
    char *const earlier = wishes->compiler_options;
    wishes->compiler_options = earlier ? JOIN(earlier, " ", option) : JOIN(option);
    free(earlier);
    return status ? EXIT_USAGE : EXIT_DONE;
}

/* Where the value of this option goes, or NULL if it takes none. */
static const char **place_for_value(Wishes *wishes, const char *option) {
    const struct {
        const char *name;
        const char **place;
    } valued[] = {{"--dump", &wishes->dump_folder},
                  {"--stats", &wishes->statistics_path},
                  {"--threads", &wishes->threads}};
    const size_t length = strcspn(option, "=");
    for (size_t index = 0; index < sizeof valued / sizeof *valued; index++)
        if (strlen(valued[index].name) == length && starts_with(option, valued[index].name))
            return valued[index].place;
    return NULL;
}

/* Moves on to the command. The list ends in NULL. */
static ExitStatus parse_options(char ***cursor, Wishes *wishes) {
    while (**cursor && ***cursor == '-') {
        const char *const option = *(*cursor)++;
        const char **const place = place_for_value(wishes, option);
        if (strcmp(option, "--") == 0)
            break;
        if (place) {
            *place = strchr(option, '=') ? strchr(option, '=') + 1 : *(*cursor)++;
            if (!*place || !**place || strcmp(*place, "--") == 0)
                return misused("a value is missing after", option);
        } else if (strcmp(option, "--help") == 0 || strcmp(option, "-h") == 0) {
            fputs(help, stdout);
            wishes->is_answered = true;
            return EXIT_DONE;
        } else if (strcmp(option, "--version") == 0) {
            print_version();
            wishes->is_answered = true;
            return EXIT_DONE;
        } else if (strcmp(option, "--check") == 0) {
            wishes->checks = true;
        } else if (strcmp(option, "--profile") == 0) {
            wishes->profiles = true;
        } else if (add_compiler_option(wishes, option)) {
            return EXIT_USAGE;
        }
    }
    char *end = NULL;
    if (wishes->threads && (strtoul(wishes->threads, &end, 10) > MOST_THREADS || *end))
        return misused("--threads takes a number up to 1024, not", wishes->threads);
    return **cursor ? EXIT_DONE : misused("no command is given to", "vulkan");
}

static void set_variable(const char *name, const char *value) {
    if (value && os_set_variable(name, value))
        or_exit(NULL);
}

/* The program may change its folder, so it gets an absolute path. */
static int set_path_variable(const char *name, const char *path) {
    char *absolute = NULL;
    const int error = os_resolve(path, &absolute);
    set_variable(name, error ? NULL : absolute);
    free(absolute);
    return error;
}

/* The manifest is beside this program in a build, and in the libraries' folder once it is installed. */
static ExitStatus choose_driver(void) {
    static const char *const places[] = {"", SPRY_DRIVER_FOLDER "/"};
    char *own = NULL;
    int error = os_resolve("/proc/self/exe", &own);
    char *const folder = error ? NULL : copy_string(own, (size_t)(file_name(own) - own));
    for (size_t index = 0; folder && index < sizeof places / sizeof *places && (!index || error); index++) {
        char *const manifest = JOIN(folder, places[index], "spry_icd.json");
        error = set_path_variable("VK_DRIVER_FILES", manifest);
        set_path_variable("VK_ICD_FILENAMES", manifest);
        free(manifest);
    }
    free(folder);
    free(own);
    if (error)
        print_message(
            "spry: this Spry has no Vulkan driver, which is built on Linux where Vulkan's headers are");
    const char *const chosen = error ? NULL : getenv("VK_DRIVER_FILES");
    if (chosen && strchr(chosen, ':'))
        print_message("spry: %s: Vulkan's loader cannot take a path with a colon", chosen);
    return !chosen || strchr(chosen, ':') ? EXIT_FAILED : EXIT_DONE;
}

static ExitStatus blame_output(const char *path, int error) {
    if (error)
        print_message("spry: %s: cannot write: %s", path, describe_file_error(error));
    return error ? EXIT_FAILED : EXIT_DONE;
}

static ExitStatus prepare_folder(const char *folder) {
    char *const inside = JOIN(folder, "/.");
    const int error = create_parents(inside);
    free(inside);
    return blame_output(folder, error                ? error
                                : !is_folder(folder) ? ENOTDIR
                                                     : set_path_variable("SPRY_VULKAN_DUMP", folder));
}

/* A pipe, as /dev/stdout may be, has no other path. */
static ExitStatus prepare_statistics(const char *given) {
    const char *const path = is_standard_stream(given) ? "/dev/stdout" : given;
    const int error = write_file(given, "", 0);
    if (!error && set_path_variable("SPRY_VULKAN_STATS", path))
        set_variable("SPRY_VULKAN_STATS", path);
    return blame_output(given, error);
}

static ExitStatus become(char **command, const Wishes *wishes) {
    if (choose_driver() || (wishes->dump_folder && prepare_folder(wishes->dump_folder)) ||
        (wishes->statistics_path && prepare_statistics(wishes->statistics_path)))
        return EXIT_FAILED;
    set_variable("SPRY_VULKAN_CHECK", wishes->checks ? "1" : NULL);
    set_variable("SPRY_VULKAN_PROFILE", wishes->profiles ? "1" : NULL);
    set_variable("SPRY_VULKAN_THREADS", wishes->threads);
    set_variable("SPRY_VULKAN_OPTIONS", wishes->compiler_options);
    const int error = os_become(command);
    print_message("spry: %s: cannot run: %s", command[0], strerror(error));
    return (ExitStatus)(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

ExitStatus run_vulkan(int argument_count, char **arguments) {
    (void)argument_count;
    Wishes wishes = {0};
    ExitStatus status = parse_options(&arguments, &wishes);
    if (!status && !wishes.is_answered)
        status = become(arguments, &wishes);
    free(wishes.compiler_options);
    return status;
}
