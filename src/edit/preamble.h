/* What a module's IR declares before its types. */
#ifndef SPRY_EDIT_PREAMBLE_H
#define SPRY_EDIT_PREAMBLE_H

#include "ir/module.h"

/* Visits each instruction of the preamble that has this opcode. */
#define FOR_EACH_DECLARED(name, module, wanted)                                                          \
    for (Instruction **name##_place = (module)->preamble.items, *name;                                   \
         name##_place < (module)->preamble.items + (module)->preamble.count && ((name) = *name##_place); \
         name##_place++)                                                                                 \
        if ((name)->opcode == (wanted))

bool has_capability(const Module *module, uint32_t capability);

/* The OpExtension of this name, or NULL. */
Instruction *find_extension(const Module *module, const char *name);

/* These declare it, unless the module does. */
void require_capability(Module *module, uint32_t capability);
void require_extension(Module *module, const char *name);
Instruction *glsl_import(Module *module);

/* The execution model that all entry points have; NO_STAGE if they differ, or if there is none. */
enum { NO_STAGE = 0x7FFFFFFF };
uint32_t stage_of(const Module *module);

/* An OpEntryPoint's function, and the operand at which its list of variables starts. */
static inline Function *entry_function(const Module *module, const Instruction *entry_point) {
    return function_of(module, value_at(entry_point, 1));
}
static inline uint32_t first_listed(const Instruction *entry_point) {
    char name[1];
    return string_at(entry_point, 2, name, sizeof name);
}

#endif
