/* The targets that Spry has. Code outside this folder reaches them through these tables. */
#ifndef SPRY_TARGET_TARGETS_H
#define SPRY_TARGET_TARGETS_H

#include "codegen/cpu/cpu.h"
#include "codegen/front.h"
#include "ir/launch.h"

typedef struct {
    const char *name;
    uint64_t value;
} Statistic;

/* What a target is to compile. */
typedef struct {
    Codegen *codegen;
    FrontResult *front; /* has the first entry point, lowered for the target */
    const char *name;   /* for an object's symbols, or "" for that of the entry point */
    uint32_t dimensions;
    VECTOR(Statistic) statistics; /* gets the target's own */
} TargetJob;

/* Runs the objects of a target that is no CPU. */
typedef struct {
    const char *name;
    bool (*is_object)(const void *bytes, size_t size);

    /* One kernel of an object, ready to run and with no pointer into the file. A NULL name means the only
     * one, or else "main". */
    const void *(*load)(Context *context, spry_memory object, const char *name, Signature *signature);
    void (*run)(Context *context, const void *code, const Launch *launch);
} Simulator;

typedef struct Target {
    const MirTarget *mir;
    const CpuTarget *cpu;    /* or NULL */
    bool links_entry_points; /* one file may hold all of a module's */
    Text (*emit)(TargetJob *job, const struct Target *target, spry_file file);
    const Simulator *simulator; /* or NULL */
} Target;

/* Those that files can be written for, the default first. Each returns NULL if there is none. */
const Target *target_at(size_t index);
const Target *find_target(const char *name);

/* The bit of CodegenSettings' `target_options` that an option of the commands sets, or 0. */
uint32_t find_target_option(const char *option);

/* The code alone, for an engine to run. `listing` may be NULL. */
CpuRoutine compile_for_cpu(TargetJob *job, const CpuTarget *cpu, Text *listing);

/* The one that has a simulator. */
const Target *simulated_target(void);

/* Those that machine IR text may name, ending with NULL. */
extern const MirTarget *const text_targets[];

/* Appends the listing of parsed text's machine code. Fails if its target does not take text. */
void compile_text(Codegen *codegen, MirFunction *function, Text *listing);

/* Appends the code of an object file, or its statistics. Fails unless it is of a kind that Spry reads. */
void list_object(Context *context, const void *bytes, size_t size, bool as_statistics, Text *text);

#endif
