/* The judges that others wrote, called in process: lavapipe and SPIRV-Tools. */
#ifndef SOAK_JUDGES_H
#define SOAK_JUDGES_H

#include "generator/program.h"

enum { MESSAGE_SIZE = 400 };

typedef struct {
    const uint32_t *words;
    size_t count;
} Binary;

/* Whether this build has it. */
extern const bool HAS_SPIRV_TOOLS;

/* Each returns false, with a `message`, if it fails. The device is made once in a process, and cannot be used
 * after a fork. */
bool open_lavapipe(char message[MESSAGE_SIZE]);
bool run_on_lavapipe(const Program *program, Binary binary, uint32_t *output, char message[MESSAGE_SIZE]);
bool validate(Binary binary, char message[MESSAGE_SIZE]);

/* False, with a `message`, if an image or a sampler is used outside the block of its load. */
bool keeps_handles_in_blocks(Binary binary, char message[MESSAGE_SIZE]);

/* Assembly text for the caller to free, or NULL. */
char *disassemble(Binary binary);

#endif
