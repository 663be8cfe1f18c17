/* Shader modules and compute pipelines, with what --profile and --dump keep of them. */
#ifndef SPRY_VULKAN_PIPELINE_H
#define SPRY_VULKAN_PIPELINE_H

#include "vulkan/descriptors.h"

struct VkShaderModule_T {
    Object object;
    char name[NAME_SIZE];
    size_t size;
    uint32_t words[];
};

/* Where a dispatch finds something that the kernel uses. */
typedef struct {
    uint32_t set, binding, element;
    VkDescriptorType type;
    uint32_t descriptor;     /* in its set */
    uint32_t dynamic_offset; /* among those of its set, if the type has one */
    uint32_t inline_size;
} Use;

/* What the profile keeps of a kernel or of a variant, until the process ends. */
typedef struct Code Code;

struct VkPipeline_T {
    Object object;
    spry_kernel *kernel;
    uint64_t fingerprint;  /* of the module, the entry point and the spec constants */
    char name[NAME_SIZE];  /* the application's, or "" */
    uint64_t warnings[16]; /* hashes of those that were given, for the queue's thread */
    uint32_t warning_count;
    Code *code; /* in the profile, or NULL */
    uint32_t buffer_count, image_count;
    Use uses[]; /* the buffers, and then the images and samplers */
};

/* ---- pipeline.c ---- */

/* The value of the constant that an entry gives. */
uint64_t specialization_bits(const VkSpecializationInfo *info, uint32_t entry);

/* Notes a warning. False if it was given before, or if the pipeline has had its fill. */
bool is_new_warning(VkPipeline pipeline, const char *line);

void name_pipeline(VkDevice device, VkPipeline pipeline, const char *name);

/* "pipeline FINGERPRINT", and its name if it has one. */
typedef struct {
    char text[NAME_SIZE + 32];
} PipelineLabel;
PipelineLabel label_pipeline(uint64_t fingerprint, const char *name);

/* ---- dump.c. Both do nothing unless the user has named a folder. ---- */

/* Saves the module, and the arguments with which `spry compile` makes the same code of it. `program` has read
 * the module, or is NULL if that failed. */
void dump_pipeline(VkInstance instance, const VkPipelineShaderStageCreateInfo *stage, uint64_t fingerprint,
                   spry_program *program);
void dump_name(VkInstance instance, uint64_t fingerprint, const char *name);

/* ---- profile.c ---- */

static inline bool is_profiling(VkInstance instance) {
    return instance->environment.prints_profile || instance->environment.statistics_path;
}

/* Notes a compilation in the account of all pipelines with this fingerprint, and sets the pipeline's `code`.
 * False if there is no memory. */
bool open_account(VkInstance instance, VkPipeline pipeline, uint64_t nanoseconds);
void name_account(const Code *code, const char *name);

/* Notes that a variant is to run, which took so long to compile, or 0. Returns its code; or without memory,
 * `own`. */
Code *note_variant(Code *own, const spry_kernel *variant, uint64_t nanoseconds);

/* NULL stands for the commands that copy, fill and clear. */
void charge_account(Code *code, uint64_t workgroups, uint64_t nanoseconds);

#endif
