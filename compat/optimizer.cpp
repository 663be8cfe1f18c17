/* spvtools::Optimizer over Spry's API. It collects flags, and each Run hands them to a fresh spry_optimizer,
 * so several threads may run one Optimizer. */
#include "options.hpp"
#include "pass.hpp"

#include <spry/optimizer.h>

#include <ostream>
#include <sstream>

namespace spvtools {

namespace {

using Handle = std::unique_ptr<spry_optimizer, decltype(&spry_optimizer_destroy)>;

const char *environment_name(spv_target_env environment) {
    switch (environment) {
    case SPV_ENV_UNIVERSAL_1_0: return "spv1.0";
    case SPV_ENV_UNIVERSAL_1_1: return "spv1.1";
    case SPV_ENV_UNIVERSAL_1_2: return "spv1.2";
    case SPV_ENV_UNIVERSAL_1_3: return "spv1.3";
    case SPV_ENV_UNIVERSAL_1_4: return "spv1.4";
    case SPV_ENV_UNIVERSAL_1_5: return "spv1.5";
    case SPV_ENV_VULKAN_1_0: return "vulkan1.0";
    case SPV_ENV_VULKAN_1_1: return "vulkan1.1";
    case SPV_ENV_VULKAN_1_2: return "vulkan1.2";
    case SPV_ENV_VULKAN_1_3: return "vulkan1.3";
    case SPV_ENV_VULKAN_1_1_SPIRV_1_4: return "vulkan1.1spv1.4";
    case SPV_ENV_OPENCL_1_2: return "opencl1.2";
    case SPV_ENV_OPENCL_EMBEDDED_1_2: return "opencl1.2embedded";
    case SPV_ENV_OPENCL_2_0: return "opencl2.0";
    case SPV_ENV_OPENCL_EMBEDDED_2_0: return "opencl2.0embedded";
    case SPV_ENV_OPENCL_2_1: return "opencl2.1";
    case SPV_ENV_OPENCL_EMBEDDED_2_1: return "opencl2.1embedded";
    case SPV_ENV_OPENCL_2_2: return "opencl2.2";
    case SPV_ENV_OPENCL_EMBEDDED_2_2: return "opencl2.2embedded";
    case SPV_ENV_OPENGL_4_0: return "opengl4.0";
    case SPV_ENV_OPENGL_4_1: return "opengl4.1";
    case SPV_ENV_OPENGL_4_2: return "opengl4.2";
    case SPV_ENV_OPENGL_4_3: return "opengl4.3";
    case SPV_ENV_OPENGL_4_5: return "opengl4.5";
    default: return environment > SPV_ENV_VULKAN_1_3 ? "vulkan1.4" : "spv1.6";
    }
}

/* spirv-opt's flags for the validator's switches and limits. */
void add_validator_flags(const spv_validator_options_t &options, std::vector<std::string> &flags) {
    using Options = spv_validator_options_t;
    static constexpr std::pair<size_t, const char *> names[] = {
        {Options::STRUCT_STORE, "--relax-struct-store"},
        {Options::LOGICAL_POINTER, "--relax-logical-pointer"},
        {Options::BLOCK_LAYOUT, "--relax-block-layout"},
        {Options::UNIFORM_LAYOUT, "--uniform-buffer-standard-layout"},
        {Options::SCALAR_LAYOUT, "--scalar-block-layout"},
        {Options::WORKGROUP_LAYOUT, "--workgroup-scalar-block-layout"},
        {Options::SKIP_LAYOUT, "--skip-block-layout"},
        {Options::LOCAL_SIZE_ID, "--allow-localsizeid"},
        {Options::TEXTURE_OFFSET, "--allow-offset-texture-operand"},
        {Options::BITWISE_WIDTH, "--allow-vulkan-32-bit-bitwise"}};
    static constexpr const char *limits[] = {"struct-members",
                                             "struct-depth",
                                             "local-variables",
                                             "global-variables",
                                             "switch-branches",
                                             "function-args",
                                             "control-flow-nesting-depth",
                                             "access-chain-indexes"};
    for (size_t index = 0; index < std::size(limits); index++)
        if (options.limits[index])
            flags.push_back(std::string("--max-") + limits[index] + "=" +
                            std::to_string(options.limits[index]));
    for (const auto &[index, name] : names)
        if (index < Options::BEFORE_LEGALIZATION && options.switches[index])
            flags.emplace_back(name);
    if (options.switches[Options::BEFORE_LEGALIZATION])
        flags.emplace_back("--before-hlsl-legalization");
}

bool starts_with(const std::string &text, const std::string &prefix) {
    return text.compare(0, prefix.size(), prefix) == 0;
}

/* A list of live inputs is as in "0,2,b3". */
std::string flag_of(const Pass &pass) {
    if (pass.flag != "--eliminate-dead-output-stores" || !pass.live_locations)
        return pass.flag;
    std::string flag = pass.flag + "=";
    for (const uint32_t location : *pass.live_locations)
        flag += std::to_string(location) + ",";
    for (const uint32_t built_in : *pass.live_built_ins)
        flag += "b" + std::to_string(built_in) + ",";
    return flag;
}

void note_live_inputs(const Pass &pass, const std::string &list) {
    std::istringstream items(list);
    for (std::string item; pass.live_locations && std::getline(items, item, ',');) {
        const bool is_built_in = item[0] == 'b';
        (is_built_in ? pass.live_built_ins : pass.live_locations)
            ->insert(static_cast<uint32_t>(std::stoul(item.substr(is_built_in))));
    }
}

} // namespace

struct Optimizer::Impl {
    spv_target_env environment;
    MessageConsumer consumer = nullptr;
    std::vector<Pass> passes = {};
    std::ostream *module_stream = nullptr;
    std::ostream *time_stream = nullptr;
    bool validates_after_all = false;

    void report(spv_message_level_t level, const std::string &message) const {
        if (consumer)
            consumer(level, "", {}, message.c_str());
    }

    /* A fresh optimizer with these flags; or none, after reporting why. */
    Handle create(const std::vector<std::string> &flags) const {
        Handle optimizer(spry_optimizer_create(), spry_optimizer_destroy);
        if (!optimizer) {
            report(SPV_MSG_FATAL, "out of memory");
            return optimizer;
        }
        spry_set_level(optimizer.get(), SPRY_LEVEL_NONE);
        for (const std::string &flag : flags) {
            if (spry_add_flag(optimizer.get(), flag.c_str()) != SPRY_OK) {
                report(SPV_MSG_ERROR, spry_error(optimizer.get()));
                return {nullptr, spry_optimizer_destroy};
            }
        }
        return optimizer;
    }

    std::vector<std::string> flags_of(const spv_optimizer_options_t &options) const {
        std::vector<std::string> flags = {"--null"};
        const auto add_if = [&](bool is_wanted, std::string flag) {
            if (is_wanted)
                flags.push_back(std::move(flag));
        };
        add_validator_flags(options.validator, flags);
        flags.emplace_back(options.runs_validator ? "--validate" : "--skip-validation");
        add_if(options.preserves_bindings, "--preserve-bindings");
        add_if(options.preserves_spec_constants, "--preserve-spec-constants");
        add_if(options.max_id_bound > options.usual_id_bound,
               "--max-id-bound=" + std::to_string(options.max_id_bound));
        add_if(module_stream, "--print-all");
        add_if(time_stream, "--time-report");
        add_if(validates_after_all, "--validate-after-all");
        return flags;
    }

    void hand_out_log(const char *log, const Pass *last) const {
        const std::string warning = "warning: ";
        const std::string live_inputs = "remark: live inputs: ";
        std::istringstream lines(log);
        for (std::string line; std::getline(lines, line);) {
            std::ostream *const stream = starts_with(line, "; time of ") ? time_stream : module_stream;
            if (starts_with(line, warning))
                report(SPV_MSG_WARNING, line.substr(warning.size()));
            else if (starts_with(line, live_inputs) && last)
                note_live_inputs(*last, line.substr(live_inputs.size()));
            else if (stream)
                *stream << line << '\n';
        }
    }

    /* Runs the passes from `next` on that can share a run, and moves it past them. */
    bool run_some(size_t &next, const spv_optimizer_options_t &options, std::vector<uint32_t> &words) const {
        std::vector<std::string> flags = flags_of(options);
        const Pass *last = nullptr;
        while (next < passes.size() &&
               (!last ||
                (!last->live_locations && last->preserves_interface == passes[next].preserves_interface))) {
            last = &passes[next++];
            flags.push_back(flag_of(*last));
        }
        if (last && last->preserves_interface)
            flags.emplace_back("--preserve-interface");
        const Handle optimizer = create(flags);
        if (!optimizer)
            return false;
        if (options.runs_validator)
            spry_set_target_env(optimizer.get(), environment_name(environment));
        const spry_status status =
            spry_optimize(optimizer.get(), words.data(), words.size() * sizeof(uint32_t));
        hand_out_log(spry_log(optimizer.get()), last);
        if (status != SPRY_OK) {
            report(SPV_MSG_ERROR, spry_error(optimizer.get()));
            return false;
        }
        size_t size = 0;
        const auto *const output = static_cast<const uint32_t *>(spry_output(optimizer.get(), &size));
        words.assign(output, output + size / sizeof(uint32_t));
        return true;
    }
};

Optimizer::PassToken::PassToken(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}

/* A pass of the caller's own works on SPIRV-Tools's IR. Run refuses it, as an unknown option. */
Optimizer::PassToken::PassToken(std::unique_ptr<opt::Pass> &&) : impl_(new Impl{"spvtools::opt::Pass"}) {}

Optimizer::PassToken::PassToken(PassToken &&) = default;
Optimizer::PassToken &Optimizer::PassToken::operator=(PassToken &&) = default;
Optimizer::PassToken::~PassToken() = default;

Optimizer::Optimizer(spv_target_env env) : impl_(new Impl{env}) {}
Optimizer::~Optimizer() = default;

void Optimizer::SetMessageConsumer(MessageConsumer consumer) {
    impl_->consumer = std::move(consumer);
}

const MessageConsumer &Optimizer::consumer() const {
    return impl_->consumer;
}

void Optimizer::SetTargetEnv(const spv_target_env env) {
    impl_->environment = env;
}

Optimizer &Optimizer::SetPrintAll(std::ostream *out) {
    impl_->module_stream = out;
    return *this;
}

Optimizer &Optimizer::SetTimeReport(std::ostream *out) {
    impl_->time_stream = out;
    return *this;
}

Optimizer &Optimizer::SetValidateAfterAll(bool validate) {
    impl_->validates_after_all = validate;
    return *this;
}

Optimizer &Optimizer::RegisterPass(PassToken &&pass) {
    impl_->passes.push_back(std::move(*pass.impl_));
    return *this;
}

Optimizer &Optimizer::RegisterPerformancePasses() {
    return RegisterPerformancePasses(false);
}

Optimizer &Optimizer::RegisterPerformancePasses(bool preserve_interface) {
    return RegisterPass(token_of({"-O", preserve_interface}));
}

Optimizer &Optimizer::RegisterSizePasses() {
    return RegisterSizePasses(false);
}

Optimizer &Optimizer::RegisterSizePasses(bool preserve_interface) {
    return RegisterPass(token_of({"-Os", preserve_interface}));
}

Optimizer &Optimizer::RegisterLegalizationPasses() {
    return RegisterLegalizationPasses(false);
}

Optimizer &Optimizer::RegisterLegalizationPasses(bool preserve_interface) {
    return RegisterPass(token_of({"--legalize-hlsl", preserve_interface}));
}

bool Optimizer::FlagHasValidForm(const std::string &flag) const {
    const bool is_valid = flag == "-O" || flag == "-Os" || (flag.size() > 2 && starts_with(flag, "--"));
    if (!is_valid)
        impl_->report(SPV_MSG_ERROR, "'" + flag + "' is none of -O, -Os, --NAME and --NAME=ARGUMENT");
    return is_valid;
}

bool Optimizer::RegisterPassFromFlag(const std::string &flag) {
    return RegisterPassFromFlag(flag, false);
}

bool Optimizer::RegisterPassFromFlag(const std::string &flag, bool preserve_interface) {
    if (!FlagHasValidForm(flag) || !impl_->create({flag}))
        return false;
    RegisterPass(token_of({flag, preserve_interface}));
    return true;
}

bool Optimizer::RegisterPassesFromFlags(const std::vector<std::string> &flags) {
    return RegisterPassesFromFlags(flags, false);
}

bool Optimizer::RegisterPassesFromFlags(const std::vector<std::string> &flags, bool preserve_interface) {
    for (const std::string &flag : flags)
        if (!RegisterPassFromFlag(flag, preserve_interface))
            return false;
    return true;
}

std::vector<const char *> Optimizer::GetPassNames() const {
    std::vector<const char *> names;
    for (const Pass &pass : impl_->passes)
        names.push_back(pass.flag.c_str() + pass.flag.find_first_not_of('-'));
    return names;
}

bool Optimizer::Run(const uint32_t *original_binary, size_t original_binary_size,
                    std::vector<uint32_t> *optimized_binary) const {
    spv_optimizer_options_t options;
    return Run(original_binary, original_binary_size, optimized_binary, &options);
}

bool Optimizer::Run(const uint32_t *original_binary, const size_t original_binary_size,
                    std::vector<uint32_t> *optimized_binary, const ValidatorOptions &validator_options,
                    bool skip_validation) const {
    spv_optimizer_options_t options;
    options.runs_validator = !skip_validation;
    options.validator = *spv_validator_options(validator_options);
    return Run(original_binary, original_binary_size, optimized_binary, &options);
}

bool Optimizer::Run(const uint32_t *original_binary, const size_t original_binary_size,
                    std::vector<uint32_t> *optimized_binary, const spv_optimizer_options opt_options) const {
    spv_optimizer_options_t options = opt_options ? *opt_options : spv_optimizer_options_t{};
    std::vector<uint32_t> words(original_binary, original_binary + original_binary_size);
    size_t next = 0;
    do {
        if (!impl_->run_some(next, options, words))
            return false;
        options.runs_validator = false;
    } while (next < impl_->passes.size());
    *optimized_binary = std::move(words);
    return true;
}

} // namespace spvtools
