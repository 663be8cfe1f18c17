/* One module on its way through a script. Each step takes words and leaves words: it either edits them as a
 * listing, or reads them into IR and writes that back. */
#ifndef SPRY_EDIT_EDITOR_H
#define SPRY_EDIT_EDITOR_H

#include "edit/listing.h"
#include "edit/visit.h"
#include "opt/optimizer.h"
#include "spirv/assembly.h"

/* What holds for all steps, wherever its flag stands. */
typedef enum {
    OPTION_PRESERVE_BINDINGS = 1 << 0,
    OPTION_PRESERVE_INTERFACE = 1 << 1,
    OPTION_PRESERVE_SPEC_CONSTANTS = 1 << 2,
    OPTION_SKIP_VALIDATION = 1 << 3,
    OPTION_VALIDATE_AFTER_ALL = 1 << 4,
    OPTION_PRINT_ALL = 1 << 5,
    OPTION_TIME_REPORT = 1 << 6,
    OPTION_VALIDATE = 1 << 7
} EditOption;

/* The kinds of unused things that optimizing may take out of a module's interface. */
typedef enum {
    DROP_VARIABLES = 1 << 0, /* resources, and private and shared variables */
    DROP_LISTED = 1 << 1,    /* even those that an entry point lists */
    DROP_INPUTS = 1 << 2,    /* with payloads, and outputs that no entry point lists */
    DROP_OUTPUTS = 1 << 3,
    DROP_SPEC_CONSTANTS = 1 << 4,

    DROPS_OF_SPRY = DROP_VARIABLES | DROP_LISTED, /* what dead-globals does */
    DROPS_OF_SPIRV_OPT = DROPS_OF_SPRY | DROP_INPUTS | DROP_SPEC_CONSTANTS
} Drop;

/* A run of the optimizer, whose result must do what its input does. */
typedef struct {
    Words input, result;
    Settings settings;
} Optimized;

typedef struct {
    Context *context;
    Binary binary;
    Settings settings;
    uint32_t options;       /* EditOption */
    bool owes_legalization; /* to the first step that optimizes, if the module needs it */
    const char *flag;       /* of the running step */
    const char *argument;   /* likewise, or "" */
    Optimizer run;          /* its log, counters and times are those of all steps so far */
    Optimized optimized;    /* the level's pipeline, or else the last optimizing step */
} Editor;

typedef void Edit(Editor *editor);
typedef void ModuleEdit(Editor *editor, Module *module);

typedef VECTOR(ModuleEdit *) ModuleEdits;

/* One run of the optimizer. */
typedef struct {
    Settings settings;
    uint32_t drops;            /* Drop */
    ModuleEdits before, after; /* the pipeline */
    bool must_read;            /* a module that cannot be read is an error */
    bool is_unwritten; /* for a back end, which takes the tree with exits that SPIR-V has no form for */
} Optimization;

/* Makes an editor ready for steps with these settings and `options` (EditOption). It keeps its context and
 * binary. */
void start_editor(Editor *editor, const Settings *settings, uint32_t options);

/* The editor's settings, for the usual pipeline with only these passes. */
Optimization with_passes(const Editor *editor, PassSet passes, uint32_t drops);

/* Gives a fresh copy of one module at each call, or NULL if there is none to optimize. */
typedef Module *ModuleSource(Editor *editor, const void *state);

/* The one way into the pipeline. Optimizes a module, writes it to the editor's binary, and returns it. If the
 * result cannot be given a shader's structure, it starts again without the passes that may be the cause, and
 * leaves those disabled in `optimization`. */
Module *optimize_module(Editor *editor, Optimization *optimization, ModuleSource *source, const void *state);

/* The same for the editor's binary. A module that cannot be read stays as it is, with a warning. */
Optimized optimize_words(Editor *editor, Optimization optimization);

/* Runs exactly these passes in the middle of an edit, silently, and unrolls all loops that are marked so.
 * Functions that nothing calls any more lose their bodies. */
void run_passes(Editor *editor, Module *module, PassSet passes);

/* The IR of the current words, and the way back. Both fail rather than leave the step undone. */
Module *open_module(Editor *editor);
void close_module(Editor *editor, Module *module);

/* The same for a listing. A flat one has no decoration groups. */
Listing open_listing(Editor *editor);
Listing open_flat_listing(Editor *editor);
void close_listing(Editor *editor, const Listing *listing);

/* These put the step's flag before the message. */
_Noreturn void refuse_edit(const Editor *editor, const char *cause);
void warn_of_edit(Editor *editor, const char *cause);

/* Warns that the step, which has something to do, does nothing. */
void leave_undone(Editor *editor, const char *cause);

#endif
