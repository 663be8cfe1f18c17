/* What start.c, which is the `main` of both commands, needs of each. */
#ifndef SPRY_CLI_START_H
#define SPRY_CLI_START_H

typedef struct {
    const char *prefix; /* of its errors */
    int usage_status;

    /* It gets the arguments after the program's name, in UTF-8 and with each @FILE read, and returns the exit
     * status. */
    int (*run)(int argument_count, char **arguments);
} CommandMain;

extern const CommandMain command_main;

#endif
