/* What the optimizer's API and the specializer's share. */
#ifndef SPRY_API_OPTIMIZER_H
#define SPRY_API_OPTIMIZER_H

#include "flags/script.h"

/* A module's bytes, its instructions in functions, and its branches. */
enum { FIGURE_BYTES, FIGURE_INSTRUCTIONS, FIGURE_BRANCHES, FIGURE_COUNT };
typedef struct {
    uint64_t of[FIGURE_COUNT];
} Figures;

Figures measure_words(Words words);

struct spry_optimizer {
    Context context;        /* of the latest run */
    Context script_context; /* which lasts */
    Script script;
    Settings settings;
    spry_format format;
    uint32_t newest_version; /* that the target environment accepts, or 0 */

    /* The latest run, whose result is the editor's binary. */
    Editor editor;
    Words input;            /* empty after a specialization, since the prepared module may be gone by now */
    Figures prepared_input; /* which leaves these instead */
    const void *output;
    size_t output_size;
};

/* The parts of spry_optimize. The first forgets the latest run; the others may fail. */
void start_api_run(spry_optimizer *optimizer);
void edit_input(spry_optimizer *optimizer, const Script *script, const Settings *settings, const void *input,
                size_t size);
void format_output(spry_optimizer *optimizer);

#endif
