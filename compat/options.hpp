/* The options of one run, which libspirv.h leaves opaque. */
#ifndef SPRY_COMPAT_OPTIONS_HPP
#define SPRY_COMPAT_OPTIONS_HPP

#include <spirv-tools/libspirv.h>

struct spv_optimizer_options_t {
    static constexpr uint32_t usual_id_bound = 0x3FFFFF;

    bool runs_validator = true;
    bool preserves_bindings = false;
    bool preserves_spec_constants = false;
    uint32_t max_id_bound = usual_id_bound;
};

#endif
