/* Is linked with libSPIRV-Tools before libspry-spirv-tools, and after it. Sets each option of a run, says
 * which the module's fate shows to have been lost, and checks that both libraries lay the options out alike.
 */
#include "../../compat/options.hpp"

#include <spirv-tools/optimizer.hpp>

#include <algorithm>
#include <cstdio>

namespace {

const char *const valid_source = R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %unused DescriptorSet 0
    OpDecorate %unused Binding 3
    OpDecorate %Settings Block
    OpMemberDecorate %Settings 0 Offset 16
    %float = OpTypeFloat 32
    %vec3 = OpTypeVector %float 3
    %Settings = OpTypeStruct %vec3
    %to_settings = OpTypePointer PushConstant %Settings
    %settings = OpVariable %to_settings PushConstant
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %sampler = OpTypeSampler
    %pointer = OpTypePointer UniformConstant %sampler
    %unused = OpVariable %pointer UniformConstant
    %main = OpFunction %void None %signature
    %start = OpLabel
    OpReturn
    OpFunctionEnd)";

int failures = 0;

void expect(bool holds, const char *what) {
    if (!holds)
        printf("wrong: %s\n", what);
    failures += !holds;
}

/* The result as text, or "" after a failure. */
std::string optimize(const spvtools::OptimizerOptions &options, uint32_t id_bound = 0,
                     const std::string &source = valid_source) {
    const spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_1);
    std::vector<uint32_t> words;
    tools.Assemble(source, &words);
    words[3] = std::max(words[3], id_bound);
    spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_1);
    optimizer.RegisterPerformancePasses();
    std::string text;
    if (optimizer.Run(words.data(), words.size(), &words, options))
        tools.Disassemble(words, &text);
    return text;
}

void check_results() {
    spvtools::OptimizerOptions options;
    const std::string usual = optimize(options);
    expect(!usual.empty() && usual.find("Binding 3") == std::string::npos, "an unused binding goes");
    options.set_validator_options(spvtools::ValidatorOptions());
    expect(optimize(options) == usual, "the validator's options change no other");
    options.set_preserve_bindings(true);
    expect(optimize(options).find("Binding 3") != std::string::npos, "a preserved binding stays");
    options.set_run_validator(false);
    expect(optimize(options, 5000000).empty(), "a large id bound is refused");
    options.set_max_id_bound(6000000);
    expect(!optimize(options, 5000000).empty(), "a large id bound can be allowed");
    options.set_preserve_spec_constants(true);
    expect(spv_optimizer_options(options)->preserves_spec_constants, "spec constants can be preserved");
}

void check_validation() {
    std::string packed = valid_source;
    packed.replace(packed.find("Offset 16"), 9, "Offset 8");
    spvtools::OptimizerOptions options;
    expect(optimize(options, 0, packed).empty(), "an invalid module is refused");
    options.set_run_validator(false);
    expect(!optimize(options, 0, packed).empty(), "validation can be skipped");
    options.set_run_validator(true);
    spvtools::ValidatorOptions validator;
    validator.SetScalarBlockLayout(true);
    options.set_validator_options(validator);
    expect(!optimize(options, 0, packed).empty(), "the scalar layout can be allowed");
}

void check_validator_layout() {
    using Options = spv_validator_options_t;
    const struct {
        void (*set)(spv_validator_options, bool);
        size_t index;
    } switches[] = {{spvValidatorOptionsSetRelaxStoreStruct, Options::STRUCT_STORE},
                    {spvValidatorOptionsSetRelaxLogicalPointer, Options::LOGICAL_POINTER},
                    {spvValidatorOptionsSetRelaxBlockLayout, Options::BLOCK_LAYOUT},
                    {spvValidatorOptionsSetUniformBufferStandardLayout, Options::UNIFORM_LAYOUT},
                    {spvValidatorOptionsSetScalarBlockLayout, Options::SCALAR_LAYOUT},
                    {spvValidatorOptionsSetWorkgroupScalarBlockLayout, Options::WORKGROUP_LAYOUT},
                    {spvValidatorOptionsSetSkipBlockLayout, Options::SKIP_LAYOUT},
                    {spvValidatorOptionsSetAllowLocalSizeId, Options::LOCAL_SIZE_ID},
                    {spvValidatorOptionsSetBeforeHlslLegalization, Options::BEFORE_LEGALIZATION}};
    for (const auto &each : switches) {
        const spvtools::ValidatorOptions validator;
        each.set(validator, true);
        spvtools::OptimizerOptions options;
        options.set_validator_options(validator);
        expect(spv_optimizer_options(options)->validator.switches[each.index], "a switch is in its place");
    }
}

} // namespace

int main() {
    check_results();
    check_validation();
    check_validator_layout();
    return failures;
}
