/* spirv-opt's flags, and the list of steps that some of them add up to. */
#ifndef SPRY_FLAGS_SCRIPT_H
#define SPRY_FLAGS_SCRIPT_H

#include "edit/editor.h"
#include "validate/validate.h"

typedef enum {
    KIND_OPTIMIZES,  /* with `passes`, which join those of the flags next to it */
    KIND_EDITS,      /* runs `edit` */
    KIND_PREPARES,   /* the same, and the level's pipeline waits for it */
    KIND_REPAIRS,    /* the same again, and it takes modules that the reader refuses */
    KIND_OPTION,     /* sets `bits` */
    KIND_RULES,      /* is one of the validator's options */
    KIND_ID_BOUND,   /* sets the script's `id_bound` */
    KIND_SPECIALIZE, /* adds to the script's `assignments` */
    KIND_REFUSED
} FlagKind;

typedef struct {
    const char *name;
    const char *summary;
    FlagKind kind;
    /* What may follow a "=": NULL for nothing, and otherwise a test that "" passes if it may be left out. */
    bool (*accepts)(const char *argument);
    Edit *edit;
    PassSet passes;
    PassSet requested;                                     /* those of them that it asks for by name */
    void (*set)(Settings *settings, const char *argument); /* before all steps; may be NULL */
    ModuleEdit *before, *after;                            /* the passes; may be NULL */
    uint32_t bits;                                         /* Drop, or for an option EditOption */
    bool precedes_repairs;                                 /* DXC asks for it before it legalizes */
    bool favours_size;
    bool obeys_unroll_hints;
} Flag;

/* Flag number `index`, or NULL past the last. */
const Flag *flag_at(size_t index);

typedef struct {
    const Flag *flag;
    const char *argument;
} Step;

/* A zeroed script is empty. */
typedef struct {
    VECTOR(Step) steps;
    VECTOR(const char *) assignments; /* "ID=VALUE" or "NAME=VALUE", for spec constants to freeze first */
    uint32_t options;                 /* EditOption */
    uint32_t id_bound;                /* the largest that a module may have; 0 for SPIR-V's own limit */
    ValidatorOptions rules;
} Script;

/* Adds "--NAME" or "--NAME=ARGUMENT", which is copied. Fails if the flag is unknown, malformed or refused. */
void add_flag(Context *context, Script *script, const char *text);

/* Runs the steps, and among them the pipeline of `settings`, on the editor's binary. */
void run_script(Editor *editor, const Script *script, const Settings *settings);

#endif
