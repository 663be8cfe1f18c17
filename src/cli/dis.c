/* `spry dis`: lists an Evergreen object file. */
#include "cli/command.h"
#include "cli/files.h"
#include "cli/memory.h"
#include "cli/messages.h"
#include "spry/object.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "usage: spry dis [--stats] OBJECT\n"
    "\n"
    "Lists the clauses and bundles of an Evergreen object file, from Spry or from LLVM.\n"
    "OBJECT may be - for standard input.\n"
    "\n"
    "  --stats      count each kernel's bundles, instructions, registers and more instead\n"
    "  --help, --version\n"
    "\n"
    "Exit status: 0 done; 1 the file failed; 2 bad arguments.\n";

static ExitStatus list_file(const char *path, spry_listing listing) {
    Buffer file = {0};
    char *text = NULL;
    const int error = read_file(path, &file);
    const bool failed = error || spry_list_object(file.bytes, file.size, listing, &text) != SPRY_OK;
    if (error)
        print_message("spry: %s: cannot read: %s", path, describe_file_error(error));
    else if (failed)
        print_message("spry: %s: %s", path, (const char *)or_exit(text));
    else
        fputs(text, stdout);
    spry_listing_destroy(text);
    free(file.bytes);
    return failed ? EXIT_FAILED : EXIT_DONE;
}

static ExitStatus misused(const char *complaint, const char *argument) {
    print_message("spry: %s '%s'; see 'spry dis --help'", complaint, argument);
    return EXIT_USAGE;
}

ExitStatus run_dis(int argument_count, char **arguments) {
    const char *path = NULL;
    spry_listing listing = SPRY_LISTING_CODE;
    for (int index = 0; index < argument_count; index++) {
        const char *const argument = arguments[index];
        if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) {
            fputs(help, stdout);
            return EXIT_DONE;
        }
        if (strcmp(argument, "--version") == 0) {
            print_version();
            return EXIT_DONE;
        }
        if (strcmp(argument, "--stats") == 0)
            listing = SPRY_LISTING_STATISTICS;
        else if (argument[0] == '-' && !is_standard_stream(argument))
            return misused("unknown option", argument);
        else if (path)
            return misused("unexpected second file", argument);
        else
            path = argument;
    }
    return path ? list_file(path, listing) : misused("no file is given to", "dis");
}
