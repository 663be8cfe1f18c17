/* Calls libspry-spirv-tools as its users do, from standard input to standard output.
 *
 * Usage: compat c FLAG...       the C functions
 *        compat tokens          the class, with passes that it creates
 *        compat link NEXT.spv   the passes across stages, as glslang runs them */
#include <spirv-tools/optimizer.hpp>

#include <cstdio>
#include <cstring>

namespace {

using Words = std::vector<uint32_t>;

Words read_words(FILE *file) {
    Words words;
    for (uint32_t word; file && fread(&word, sizeof word, 1, file) == 1;)
        words.push_back(word);
    return words;
}

void print_message(spv_message_level_t level, const char *, const spv_position_t *, const char *message) {
    fprintf(stderr, "%s: %s\n", level == SPV_MSG_WARNING ? "warning" : "error", message);
}

bool run_in_c(Words &words, const char **flags, size_t count) {
    spv_optimizer_t *const optimizer = spvOptimizerCreate(SPV_ENV_VULKAN_1_2);
    spv_optimizer_options options = spvOptimizerOptionsCreate();
    spvOptimizerOptionsSetPreserveBindings(options, true);
    spvOptimizerSetMessageConsumer(optimizer, print_message);
    spv_binary result = nullptr;
    const bool is_done =
        spvOptimizerRegisterPassesFromFlags(optimizer, flags, count) &&
        spvOptimizerRun(optimizer, words.data(), words.size(), &result, options) == SPV_SUCCESS;
    if (is_done) {
        words.assign(result->code, result->code + result->wordCount);
        delete[] result->code;
        delete result;
    }
    spvOptimizerOptionsDestroy(options);
    spvOptimizerDestroy(optimizer);
    return is_done;
}

bool run_tokens(Words &words) {
    spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_2);
    optimizer
        .RegisterPass(spvtools::CreateSetSpecConstantDefaultValuePass(
            std::unordered_map<uint32_t, Words>{{1, {0x40200000}}}))
        .RegisterPass(spvtools::CreateSetSpecConstantDefaultValuePass(
            std::unordered_map<uint32_t, std::string>{{0, "5"}}))
        .RegisterPass(spvtools::CreateFreezeSpecConstantValuePass())
        .RegisterPerformancePasses(true)
        .RegisterPass(spvtools::CreateStructPackingPass("Settings", "scalar"))
        .RegisterPass(spvtools::CreateStripDebugInfoPass());
    return optimizer.Run(words.data(), words.size(), &words);
}

bool run_across_stages(Words &words, const char *next_path) {
    FILE *const file = fopen(next_path, "rb");
    Words next = read_words(file);
    if (file)
        fclose(file);
    std::unordered_set<uint32_t> locations;
    std::unordered_set<uint32_t> built_ins;
    spvtools::Optimizer analysis(SPV_ENV_VULKAN_1_2);
    analysis.RegisterPass(spvtools::CreateAnalyzeLiveInputPass(&locations, &built_ins));
    spvtools::Optimizer removal(SPV_ENV_VULKAN_1_2);
    removal.RegisterPass(spvtools::CreateEliminateDeadOutputStoresPass(&locations, &built_ins))
        .RegisterPass(spvtools::CreateAggressiveDCEPass(false, true))
        .RegisterPass(spvtools::CreateEliminateDeadOutputComponentsPass())
        .RegisterPass(spvtools::CreateAggressiveDCEPass(false, true));
    return analysis.Run(next.data(), next.size(), &next) && removal.Run(words.data(), words.size(), &words);
}

} // namespace

int main(int count, const char **arguments) {
    Words words = read_words(stdin);
    bool is_done = false;
    if (count >= 2 && strcmp(arguments[1], "c") == 0)
        is_done = run_in_c(words, arguments + 2, static_cast<size_t>(count) - 2);
    else if (count == 2 && strcmp(arguments[1], "tokens") == 0)
        is_done = run_tokens(words);
    else if (count == 3 && strcmp(arguments[1], "link") == 0)
        is_done = run_across_stages(words, arguments[2]);
    return !is_done || fwrite(words.data(), sizeof(uint32_t), words.size(), stdout) != words.size();
}
