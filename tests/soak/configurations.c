/* What programs are tried on. */
#include "soak.h"

#define INTERPRETER .engine = SPRY_ENGINE_INTERPRETER, .run_options = "--engine=interp --subgroup-size 8"
/* lavapipe 26 gives 31 for RoundEven of the double 31.5. */
#define LAVAPIPE .lacks = FEATURE_DOUBLE_TIES
#define NATIVE .engine = SPRY_ENGINE_NATIVE, .run_options = "--engine=native"
#define R600                                                    \
    .engine = SPRY_ENGINE_R600, .run_options = "--engine=r600", \
    .lacks = FEATURE_DOUBLE | FEATURE_SUBGROUPS | FEATURE_LARGE | FEATURE_DESCRIPTOR_ARRAYS

const Configuration CONFIGURATIONS[] = {
    {"interp", FORM_GENERATED, JUDGE_SPRY, 1, INTERPRETER},
    {"valid", FORM_GENERATED, JUDGE_VALIDATOR, .default_period = 64},
    {"interp-O", FORM_OPTIMIZED, JUDGE_SPRY, 1, INTERPRETER},
    {"valid-O", FORM_OPTIMIZED, JUDGE_VALIDATOR, .default_period = 4},
    {"interp-varied", FORM_VARIED, JUDGE_SPRY, 1, INTERPRETER},
    {"valid-varied", FORM_VARIED, JUDGE_VALIDATOR, .default_period = 4},
    {"interp-flags", FORM_FLAGGED, JUDGE_SPRY, 2, INTERPRETER},
    {"valid-flags", FORM_FLAGGED, JUDGE_VALIDATOR, .default_period = 4},
    {"images-O", FORM_OPTIMIZED, JUDGE_CHECK, .default_period = 1},
    {"images-flags", FORM_FLAGGED, JUDGE_CHECK, .default_period = 4},
    {"lavapipe", FORM_GENERATED, JUDGE_LAVAPIPE, 128, LAVAPIPE},
    {"lavapipe-O", FORM_OPTIMIZED, JUDGE_LAVAPIPE, 128, LAVAPIPE},
    {"native", FORM_GENERATED, JUDGE_SPRY, 1, NATIVE, .option = "-O"},
    {"native-O0", FORM_GENERATED, JUDGE_SPRY, 0, NATIVE, .option = "-O0"},
    {"native-no-coalesce", FORM_GENERATED, JUDGE_SPRY, 0, NATIVE, .option = "--disable=coalesce"},
    {"native-no-alias-inserts", FORM_GENERATED, JUDGE_SPRY, 0, NATIVE, .option = "--disable=alias-inserts"},
    {"native-no-reuse-ext", FORM_GENERATED, JUDGE_SPRY, 0, NATIVE, .option = "--disable=reuse-ext"},
    {"native-no-fold-consts", FORM_GENERATED, JUDGE_SPRY, 0, NATIVE, .option = "--disable=fold-consts"},
    {"r600", FORM_GENERATED, JUDGE_SPRY, 0, R600, .option = "-O"},
    {"r600-O0", FORM_GENERATED, JUDGE_SPRY, 0, R600, .option = "-O0"},
    {"r600-no-coalesce", FORM_GENERATED, JUDGE_SPRY, 0, R600, .option = "--disable=coalesce"},
    {"r600-no-alias-inserts", FORM_GENERATED, JUDGE_SPRY, 0, R600, .option = "--disable=alias-inserts"},
    {"r600-no-reuse-ext", FORM_GENERATED, JUDGE_SPRY, 0, R600, .option = "--disable=reuse-ext"},
    {"r600-paired-ports", FORM_GENERATED, JUDGE_SPRY, 0, R600, .option = "--paired-ports"},
    {"r600-no-fold-consts", FORM_GENERATED, JUDGE_SPRY, 0, R600, .option = "--disable=fold-consts"},
};

const uint32_t CONFIGURATION_COUNT = COUNT_OF(CONFIGURATIONS);
_Static_assert(COUNT_OF(CONFIGURATIONS) <= MOST_CONFIGURATIONS, "there must be room for each");
