/* The target environments that spirv-opt names. */
#include "spirv/assembly.h"
#include "spirv/grammar.h"

static const struct {
    char name[19];
    uint8_t minor_version;
    uint8_t client;
    uint8_t release;
} environments[] = {
    {"spv1.0", 0, CLIENT_NONE, 0},
    {"spv1.1", 1, CLIENT_NONE, 0},
    {"spv1.2", 2, CLIENT_NONE, 0},
    {"spv1.3", 3, CLIENT_NONE, 0},
    {"spv1.4", 4, CLIENT_NONE, 0},
    {"spv1.5", 5, CLIENT_NONE, 0},
    {"spv1.6", 6, CLIENT_NONE, 0},
    {"vulkan1.0", 0, CLIENT_VULKAN, 10},
    {"vulkan1.1", 3, CLIENT_VULKAN, 11},
    {"vulkan1.1spv1.4", 4, CLIENT_VULKAN, 11},
    {"vulkan1.2", 5, CLIENT_VULKAN, 12},
    {"vulkan1.3", 6, CLIENT_VULKAN, 13},
    {"vulkan1.4", 6, CLIENT_VULKAN, 14},
    {"opencl1.2", 0, CLIENT_OPENCL, 12},
    {"opencl1.2embedded", 0, CLIENT_OPENCL_EMBEDDED, 12},
    {"opencl2.0", 0, CLIENT_OPENCL, 20},
    {"opencl2.0embedded", 0, CLIENT_OPENCL_EMBEDDED, 20},
    {"opencl2.1", 0, CLIENT_OPENCL, 21},
    {"opencl2.1embedded", 0, CLIENT_OPENCL_EMBEDDED, 21},
    {"opencl2.2", 2, CLIENT_OPENCL, 22},
    {"opencl2.2embedded", 2, CLIENT_OPENCL_EMBEDDED, 22},
    {"opengl4.0", 0, CLIENT_OPENGL, 40},
    {"opengl4.1", 0, CLIENT_OPENGL, 41},
    {"opengl4.2", 0, CLIENT_OPENGL, 42},
    {"opengl4.3", 0, CLIENT_OPENGL, 43},
    {"opengl4.5", 0, CLIENT_OPENGL, 45},
};

TargetEnv find_target_env(const char *name) {
    for (size_t i = 0; i < COUNT_OF(environments); i++) {
        if (strcmp(name, environments[i].name) == 0)
            return (TargetEnv){SPIRV_VERSION(1, environments[i].minor_version), environments[i].client,
                               environments[i].release};
    }
    return (TargetEnv){0};
}
