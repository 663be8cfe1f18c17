/* The spvOptimizer* functions of libspirv.h, over the class. */
#include "options.hpp"

#include <spirv-tools/optimizer.hpp>

#include <algorithm>

struct spv_optimizer_t : spvtools::Optimizer {
    using Optimizer::Optimizer;
};

spv_optimizer_options spvOptimizerOptionsCreate() {
    return new spv_optimizer_options_t;
}

void spvOptimizerOptionsDestroy(spv_optimizer_options options) {
    delete options;
}

void spvOptimizerOptionsSetRunValidator(spv_optimizer_options options, bool val) {
    options->runs_validator = val;
}

void spvOptimizerOptionsSetValidatorOptions(spv_optimizer_options options, spv_validator_options val) {
    options->validator = *val;
}

void spvOptimizerOptionsSetMaxIdBound(spv_optimizer_options options, uint32_t val) {
    options->max_id_bound = val;
}

void spvOptimizerOptionsSetPreserveBindings(spv_optimizer_options options, bool val) {
    options->preserves_bindings = val;
}

void spvOptimizerOptionsSetPreserveSpecConstants(spv_optimizer_options options, bool val) {
    options->preserves_spec_constants = val;
}

spv_optimizer_t *spvOptimizerCreate(spv_target_env env) {
    return new spv_optimizer_t(env);
}

void spvOptimizerDestroy(spv_optimizer_t *optimizer) {
    delete optimizer;
}

void spvOptimizerSetMessageConsumer(spv_optimizer_t *optimizer, spv_message_consumer consumer) {
    optimizer->SetMessageConsumer([consumer](spv_message_level_t level, const char *source,
                                             const spv_position_t &position, const char *message) {
        if (consumer)
            consumer(level, source, &position, message);
    });
}

void spvOptimizerRegisterLegalizationPasses(spv_optimizer_t *optimizer) {
    optimizer->RegisterLegalizationPasses();
}

void spvOptimizerRegisterPerformancePasses(spv_optimizer_t *optimizer) {
    optimizer->RegisterPerformancePasses();
}

void spvOptimizerRegisterSizePasses(spv_optimizer_t *optimizer) {
    optimizer->RegisterSizePasses();
}

bool spvOptimizerRegisterPassFromFlag(spv_optimizer_t *optimizer, const char *flag) {
    return optimizer->RegisterPassFromFlag(flag);
}

bool spvOptimizerRegisterPassesFromFlags(spv_optimizer_t *optimizer, const char **flags,
                                         const size_t flag_count) {
    return optimizer->RegisterPassesFromFlags(std::vector<std::string>(flags, flags + flag_count), false);
}

bool spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(spv_optimizer_t *optimizer,
                                                                    const char **flags,
                                                                    const size_t flag_count) {
    return optimizer->RegisterPassesFromFlags(std::vector<std::string>(flags, flags + flag_count), true);
}

/* The result is allocated as SPIRV-Tools's spvBinaryDestroy will free it. */
spv_result_t spvOptimizerRun(spv_optimizer_t *optimizer, const uint32_t *binary, const size_t word_count,
                             spv_binary *optimized_binary, const spv_optimizer_options options) {
    std::vector<uint32_t> words;
    if (!optimizer->Run(binary, word_count, &words, options))
        return SPV_ERROR_INTERNAL;
    *optimized_binary = new spv_binary_t{new uint32_t[words.size()], words.size()};
    std::copy(words.begin(), words.end(), (*optimized_binary)->code);
    return SPV_SUCCESS;
}
