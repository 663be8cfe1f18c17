/* The options of one run, which libspirv.h leaves opaque.
 *
 * libSPIRV-Tools defines the functions that create and set them too, and the order of linking decides whose a
 * program calls. So both structures have the layout that they have there, which tests/compat_test.py checks.
 */
#ifndef SPRY_COMPAT_OPTIONS_HPP
#define SPRY_COMPAT_OPTIONS_HPP

#include <spirv-tools/libspirv.h>

struct spv_validator_options_t {
    uint32_t limits[spv_validator_limit_max_id_bound + 1] = {};

    /* One for each of the header's functions that sets one, as the build has counted them. New ones come
     * before the last two. */
    bool switches[SPRY_VALIDATOR_SWITCH_COUNT] = {};
    enum {
        STRUCT_STORE,
        LOGICAL_POINTER,
        BLOCK_LAYOUT,
        UNIFORM_LAYOUT,
        SCALAR_LAYOUT,
        WORKGROUP_LAYOUT,
        SKIP_LAYOUT,
        LOCAL_SIZE_ID,
        TEXTURE_OFFSET,
        BITWISE_WIDTH,
        BEFORE_LEGALIZATION = SPRY_VALIDATOR_SWITCH_COUNT - 2
    };
};

struct spv_optimizer_options_t {
    static constexpr uint32_t usual_id_bound = 0x3FFFFF;

    bool runs_validator = true;
    spv_validator_options_t validator;
    uint32_t max_id_bound = usual_id_bound;
    bool preserves_bindings = false;
    bool preserves_spec_constants = false;
};

#endif
