/* Saves each pipeline as FINGERPRINT.spv, the module as it was given, and FINGERPRINT.args, so that
 * `spry compile FINGERPRINT.spv @FINGERPRINT.args` makes its code again. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/printable.h"
#include "vulkan/pipeline.h"

enum { LONGEST_PATH = 4096 };

typedef struct {
    char path[LONGEST_PATH];
    FILE *stream; /* or NULL, with the cause in errno */
} DumpFile;

static void open_dump(DumpFile *file, VkInstance instance, uint64_t fingerprint, const char *suffix,
                      const char *mode) {
    const char *const folder = instance->environment.dump_folder;
    os_create_folder(folder);
    const int length =
        snprintf(file->path, sizeof file->path, "%s/%016" PRIx64 ".%s", folder, fingerprint, suffix);
    errno = ENAMETOOLONG;
    file->stream = length < LONGEST_PATH ? fopen(file->path, mode) : NULL;
}

static void close_dump(DumpFile *file) {
    const bool is_written = file->stream && !ferror(file->stream);
    if ((file->stream && fclose(file->stream) != 0) || !is_written)
        fprintf(stderr, "spry: %s: cannot write: %s\n", make_printable(file->path), strerror(errno));
}

static void write_arguments(FILE *stream, const VkPipelineShaderStageCreateInfo *stage,
                            spry_program *program) {
    const VkSpecializationInfo *const constants = stage->pSpecializationInfo;
    fprintf(stream, "--entry \"%s\"\n", stage->pName);
    for (uint32_t entry = 0; constants && entry < constants->mapEntryCount; entry++) {
        const uint32_t id = constants->pMapEntries[entry].constantID;
        if (!program || spry_program_find_spec_constant(program, id) == SPRY_OK)
            fprintf(stream, "--spec %u=%" PRIu64 "\n", id, specialization_bits(constants, entry));
    }
}

void dump_pipeline(VkInstance instance, const VkPipelineShaderStageCreateInfo *stage, uint64_t fingerprint,
                   spry_program *program) {
    if (!instance->environment.dump_folder)
        return;
    DumpFile file;
    open_dump(&file, instance, fingerprint, "spv", "wb");
    if (file.stream)
        fwrite(stage->module->words, 1, stage->module->size, file.stream);
    close_dump(&file);
    open_dump(&file, instance, fingerprint, "args", "w");
    if (file.stream)
        write_arguments(file.stream, stage, program);
    close_dump(&file);
}

void dump_name(VkInstance instance, uint64_t fingerprint, const char *name) {
    if (!instance->environment.dump_folder)
        return;
    char comment[NAME_SIZE];
    snprintf(comment, sizeof comment, "%s", name);
    DumpFile file;
    open_dump(&file, instance, fingerprint, "args", "a");
    if (file.stream)
        fprintf(file.stream, "# %s\n", make_printable(comment));
    close_dump(&file);
}
