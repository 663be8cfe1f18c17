/* `spirv-opt --skip-validation`, in process. A run uses up its passes, so each module needs new ones. */
#include "measure.h"

#include <spirv-tools/libspirv.h>
#include <stdio.h>

static spv_binary result;
static char first_error[256];

static void note_message(spv_message_level_t level, const char *source, const spv_position_t *position,
                         const char *message) {
    (void)source;
    (void)position;
    if (level <= SPV_MSG_ERROR && !first_error[0])
        snprintf(first_error, sizeof first_error, "%s", message);
}

bool run_optimizer(Words input, bool for_size, Words *output) {
    spvBinaryDestroy(result);
    result = NULL;
    first_error[0] = '\0';

    spv_optimizer_t *const optimizer = spvOptimizerCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_optimizer_options options = spvOptimizerOptionsCreate();
    spvOptimizerOptionsSetRunValidator(options, false);
    spvOptimizerSetMessageConsumer(optimizer, note_message);
    (for_size ? spvOptimizerRegisterSizePasses : spvOptimizerRegisterPerformancePasses)(optimizer);
    const spv_result_t status = spvOptimizerRun(optimizer, input.words, input.count, &result, options);
    spvOptimizerOptionsDestroy(options);
    spvOptimizerDestroy(optimizer);

    if (status != SPV_SUCCESS)
        return false;
    *output = (Words){result->code, result->wordCount};
    return true;
}

const char *latest_error(void) {
    return first_error[0] ? first_error : "no message";
}
