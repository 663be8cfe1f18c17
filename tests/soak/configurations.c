/* What programs are tried on. */
#include "soak.h"

#define INTERPRETER .engine = SPRY_ENGINE_INTERPRETER, .run_options = "--engine=interp --subgroup-size 8"

const Configuration CONFIGURATIONS[] = {
    {"interp", FORM_GENERATED, JUDGE_SPRY, 1, INTERPRETER},
    {"valid", FORM_GENERATED, JUDGE_VALIDATOR, .default_period = 64},
    {"interp-O", FORM_OPTIMIZED, JUDGE_SPRY, 1, INTERPRETER},
    {"valid-O", FORM_OPTIMIZED, JUDGE_VALIDATOR, .default_period = 4},
    {"interp-varied", FORM_VARIED, JUDGE_SPRY, 1, INTERPRETER},
    {"valid-varied", FORM_VARIED, JUDGE_VALIDATOR, .default_period = 4},
    {"lavapipe", FORM_GENERATED, JUDGE_LAVAPIPE, .default_period = 16},
    {"lavapipe-O", FORM_OPTIMIZED, JUDGE_LAVAPIPE, .default_period = 16},
};

const uint32_t CONFIGURATION_COUNT = COUNT_OF(CONFIGURATIONS);
_Static_assert(COUNT_OF(CONFIGURATIONS) <= MOST_CONFIGURATIONS, "there must be room for each");
