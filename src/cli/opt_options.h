/* The command line of `spry opt`. */
#ifndef SPRY_CLI_OPT_OPTIONS_H
#define SPRY_CLI_OPT_OPTIONS_H

#include "spry/spry.h"

typedef enum { ACTION_OPTIMIZE, ACTION_HELP, ACTION_VERSION } Action;
typedef enum { STATISTICS_NONE, STATISTICS_TABLE, STATISTICS_JSON } StatisticsStyle;

/* An option whose value only the library can judge. */
typedef struct {
    const char *option; /* NULL for a flag, which `value` holds whole */
    char *value;
    spry_status (*apply)(spry_optimizer *optimizer, const char *value);
} Setting;

typedef struct {
    Action action;
    char **inputs;
    size_t input_count;
    const char *output;
    size_t thread_count; /* 0: one for each core */
    spry_level level;
    spry_float_mode float_mode;
    spry_format format;
    uint32_t reports;
    bool checks;
    StatisticsStyle statistics;
    Setting *settings;
    size_t setting_count;
} OptOptions;

/* Says what is wrong, if anything, and then returns false. Call `free_opt_options` either way. */
bool parse_opt_options(OptOptions *options, int argument_count, char **arguments);
void free_opt_options(OptOptions *options);

/* A new optimizer with these options; or NULL, after saying which of them the library refused. */
spry_optimizer *create_optimizer(const OptOptions *options);

void print_opt_help(void);

#endif
