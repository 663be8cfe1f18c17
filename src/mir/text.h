/* Machine IR as text, which docs/mir.md describes. */
#ifndef SPRY_MIR_TEXT_H
#define SPRY_MIR_TEXT_H

#include "base/text.h"
#include "mir/target.h"

typedef struct {
    VECTOR(const char *) names; /* by register number or block id */
    uint32_t first_number;      /* what is made later is numbered from here, clear of those names */
} MirNames;

/* How a parsed function was written, so that it prints the same way. */
struct MirSpelling {
    MirNames registers, blocks;
    bool has_own_lines; /* the lines are those of the text itself, and are not printed */
};

/* The words for each MirForm, and for each bit of MirFlag. */
enum { MIR_FLAG_BITS = 10 };
extern const char *const mir_form_names[MIR_NO_SSA + 1];
extern const char *const mir_flag_names[MIR_FLAG_BITS];

/* Appends a function. */
void mir_print(const MirFunction *function, Text *text);

/* Each returns a string in the function's context, for a message. */
const char *mir_instruction_text(const MirFunction *function, const MirInstruction *instruction);
const char *mir_operand_text(const MirFunction *function, MirOperand operand);

/* Reads and verifies a function for one of `targets`, which end with NULL; the first is the default. Bad text
 * fails with its line. `name` is the file's, for messages. */
MirFunction *mir_parse(Context *context, const MirTarget *const *targets, const char *name, const char *text,
                       size_t size);

#endif
