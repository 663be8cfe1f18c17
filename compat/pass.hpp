/* What stands behind a PassToken: one of Spry's flags. */
#ifndef SPRY_COMPAT_PASS_HPP
#define SPRY_COMPAT_PASS_HPP

#include <spirv-tools/optimizer.hpp>

namespace spvtools {

struct Optimizer::PassToken::Impl {
    std::string flag;
    bool preserves_interface = false;
    /* The caller's sets, which --analyze-live-input fills and --eliminate-dead-output-stores reads. */
    std::unordered_set<uint32_t> *live_locations = nullptr;
    std::unordered_set<uint32_t> *live_built_ins = nullptr;
};

using Pass = Optimizer::PassToken::Impl;

inline Optimizer::PassToken token_of(Pass pass) {
    return {std::make_unique<Pass>(std::move(pass))};
}

} // namespace spvtools

#endif
