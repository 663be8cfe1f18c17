/* What the validator knows of a module while it scans the words, once and in order.
 *
 * Each instruction is decoded by the grammar and held to its Rule. Checks that need what comes later wait for
 * the end of the function (control flow, phis and dominance) or of the module (calls, decorations and entry
 * points). No pointer to a type or to notes is ever NULL: what is absent is `no_type` or `no_notes`. */
#ifndef SPRY_VALIDATE_SCAN_H
#define SPRY_VALIDATE_SCAN_H

#include "spirv/id_facts.h"
#include "validate/rule.h"
#include "validate/validate.h"

/* The decorations of an id or of a member. */
typedef struct {
    uint64_t present; /* by decoration_bit */
    uint64_t stated;  /* those that no group brought */
    uint32_t latest;  /* one more than its index in the scan's `decorations` */
    uint32_t built_in, location, component, index, stream, offset;
    uint32_t stride; /* of an array or a matrix */
    bool is_imported;
} Notes;

/* What a type is or has in it, at any depth but not behind a pointer. */
typedef enum {
    HOLDS_BOOLEAN = 1 << 0, /* other than a built-in */
    HOLDS_STORAGE_8 = 1 << 1,
    HOLDS_STORAGE_16 = 1 << 2,
    HOLDS_STORAGE_ONLY = HOLDS_STORAGE_8 | HOLDS_STORAGE_16,
    HOLDS_ENCODED_FLOAT = 1 << 3,
    HOLDS_RUNTIME_ARRAY = 1 << 4,
    HOLDS_HANDLE = 1 << 5, /* an image or a sampler */
    HOLDS_BLOCK = 1 << 6,
    HOLDS_COOPERATIVE = 1 << 7,
    HOLDS_LOGICAL_POINTER = 1 << 8,
    HOLDS_BUFFER_ADDRESS = 1 << 9,
    HOLDS_NO_NULL = 1 << 10,
    HOLDS_BUILT_IN = 1 << 11,
    HOLDS_LAYOUT = 1 << 12,
    HOLDS_NO_OFFSET = 1 << 13, /* a member without one */
    HOLDS_NO_STRIDE = 1 << 14, /* the same, but not in an array's element */
    HOLDS_MATRIX = 1 << 15,
    HOLDS_ACCELERATION = 1 << 16
} Holding;

typedef enum { PACKING_SCALAR, PACKING_BASE, PACKING_EXTENDED, PACKING_COUNT } Packing;

typedef struct Type Type;

typedef struct {
    Type *type;
    Notes notes;
} Member;

struct Type {
    uint32_t facets;
    uint32_t holds;
    uint32_t width;   /* of the component */
    uint32_t length;  /* in lanes, columns, elements or members; 1 for a scalar, 0 if it is not known */
    uint32_t storage; /* of a pointer */
    uint16_t opcode;
    uint16_t depth;
    Type *element; /* also a pointee, an image's texel, a sampled image's image, or what a function returns */
    Type *component; /* the scalar in a scalar, vector or matrix */
    Member *members; /* also a function's parameters */
    const Notes *notes;
    const uint32_t *operands;
    const Type *twin; /* the previous one with the same operands */
    uint16_t struct_depth;
    bool awaits_layout_check; /* of its pointee, once a value has the type */

    /* What layout.c remembers of a struct. */
    uint16_t checked_offsets[PACKING_COUNT];
    uint32_t alignments[PACKING_COUNT];
};

typedef struct Routine Routine;

typedef struct {
    const uint32_t *instruction; /* that defines it, or else that first named it */
    Type *type;                  /* of a value */
    Notes *notes;
    union {
        Type *declared; /* by a type's id, or by a variable for its contents */
        Routine *routine;
        ExtendedSet set;
    };
    uint32_t block; /* numbered through the module from 1; 0 outside functions */
    uint32_t mark;
    uint16_t opcode;
    uint16_t traits;
} Id;

/* An instruction that entry points with certain Stage bits must not reach. */
typedef struct {
    const uint32_t *instruction;
    const char *vuid;
    uint32_t stages;
} Bar;

typedef struct {
    const uint32_t *instruction;
    Id *id;
} Use;

typedef VECTOR(const uint32_t *) Instructions;

/* A function of the module. */
struct Routine {
    const Id *id;
    const Type *type;
    uint32_t parameter_count;
    uint32_t variable_count;
    uint32_t barred; /* all stages of `bars` */
    uint32_t stages; /* of the entry points that name it */
    uint32_t mark;
    uint32_t mode_traits;
    uint32_t next_call; /* this and the next while the call graph is walked */
    Routine *caller;
    VECTOR(Bar) bars;
    VECTOR(Use) globals;
    VECTOR(Use) calls;
    Instructions modes;
};

/* A check that waits, with the instruction that it is about. */
typedef struct {
    const uint32_t *instruction;
    Check *check;
} Postponed;

/* One decoration on one target. */
typedef struct {
    const uint32_t *instruction;
    const uint32_t *words; /* the Decoration, then its parameters */
    Id *target;
    uint32_t member;   /* or NO_MEMBER */
    uint32_t previous; /* of the same target, counted as Notes.latest is */
} Applied;

#define NO_MEMBER UINT32_MAX

enum { CAPABILITY_LIMIT = 8192 };

typedef struct Flow Flow;

struct Scan {
    /* The instruction. Inside OpExtInst and OpSpecConstantOp, the operands are the inner operation's. */
    const uint32_t *instruction; /* NULL for the module as a whole */
    const uint32_t *operands;
    uint32_t count;
    uint32_t opcode;
    const Rule *rule;
    Type *type;
    Id *result;

    uint32_t place;
    Routine *routine; /* NULL outside functions */
    uint32_t block;
    uint32_t entry_block;
    uint32_t mark; /* the latest that was handed out */
    Flow *flow;

    Id **ids;
    uint32_t id_bound;
    VECTOR(Id *) forwards;
    VECTOR(Postponed) postponed;
    VECTOR(Applied) decorations;
    Instructions entry_points;
    NameTable unique_types;
    uint32_t global_count;
    uint32_t debug_version; /* of NonSemantic.Shader.DebugInfo */
    bool has_definition;    /* of a function */
    bool has_workgroup_size;

    Context *context;
    const Binary *binary;
    Text *warnings;
    bool has_warned;
    bool is_quiet, is_rejected; /* a quiet scan stops where another would fail */
    uint64_t budget;
    jmp_buf on_stop;

    ValidatorOptions options;
    uint32_t version; /* the minor number */
    uint32_t addressing;
    uint32_t memory_model;
    bool is_vulkan, is_opencl, is_shader;
    bool has_logical_pointers; /* and their rules are not relaxed */
    const char *unknown_extension;
    uint64_t capabilities[CAPABILITY_LIMIT / 64];
    bool extensions[UNKNOWN_EXTENSION + 1];
    const Entry *allowed[64]; /* some enumerants whose needs are met */

    Type no_type;
    Notes no_notes;
};

static inline bool is_among(uint32_t value, const uint32_t *values, size_t count) {
    while (count && values[count - 1] != value)
        count--;
    return count;
}

#define IS_AMONG(value, ...) \
    is_among(value, (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__})))

/* ---- report.c ---- */

/* A rule's text may end with this. Only Vulkan's users see it. */
#define VUID(name) " [VUID-StandaloneSpirv-" name "]"

/* Fails with the instruction, its place and the broken rule. */
_Noreturn void reject_module(Scan *scan, const char *format, ...) PRINTF_LIKE(2);

/* The same unless the condition holds, where the scan is called `scan`. */
#define REQUIRE(condition, ...) (LIKELY(condition) ? (void)0 : reject_module(scan, __VA_ARGS__))

/* The same message as a warning, unless the module has had one. */
void warn_once(Scan *scan, const char *text);

/* Lets the module pass, with a warning that it was not checked to its end. */
_Noreturn void stop_checking(Scan *scan, const char *format, ...) PRINTF_LIKE(2);

/* For what the grammar lacks: stops checking if an unknown extension may explain it, and else rejects. */
_Noreturn void reject_unknown(Scan *scan, const char *group, uint32_t value);

/* The check of an instruction that has a number but no meaning. */
void reject_reserved(Scan *scan);

/* Such as "Fragment", for GROUP_EXECUTION_MODEL. */
const char *enumerant_name(uint32_t group, uint32_t value);

/* Pays for steps whose number a module's size does not bound. */
static inline void spend(Scan *scan, uint64_t steps) {
    if (UNLIKELY(steps > scan->budget))
        stop_checking(scan, "its checks would take time out of proportion to its size");
    scan->budget -= steps;
}

/* ---- validate.c and patterns.c ---- */

const Rule *find_rule(uint32_t opcode);

/* Looks into those of an operand's traits that are `watched`. */
void inspect_operand(Scan *scan, Id *id, uint32_t watched);

/* The same for some operands of an instruction with a result, whose rule accepts more for its others. */
void inspect_operands(Scan *scan, uint32_t first, uint32_t end, uint32_t watched);

/* Holds the result and the operands to a rule's patterns. */
void match_patterns(Scan *scan, const Rule *rule);

/* Holds one operand to a pattern. */
void match_operand(Scan *scan, uint32_t index, Pattern pattern);

/* Holds any type to a pattern's facets. `vuid` may be "". */
void match_type(Scan *scan, const Type *type, Pattern pattern, const char *subject, const char *vuid);

/* Whether two scalars, vectors or cooperative matrices may have as many elements, alike arranged. */
bool have_same_shape(const Scan *scan, const Type *left, const Type *right);

/* Makes an earlier instruction the scan's again, but for its rule. */
void revisit(Scan *scan, const uint32_t *instruction);

/* Revisits the instruction for this check when all of the module has been seen. */
static inline void postpone(Scan *scan, Check *check) {
    PUSH(scan->context, scan->postponed, (Postponed){scan->instruction, check});
}

/* ---- Operands. The grammar must say that there is an id at `index`. ---- */

static inline Id *id_operand(const Scan *scan, uint32_t index) {
    return scan->ids[scan->operands[index]];
}

static inline Type *operand_type(const Scan *scan, uint32_t index) {
    return id_operand(scan, index)->type;
}

/* The type that the operand names. */
Type *named_type(Scan *scan, uint32_t index);

/* Whether the id is an integer constant that cannot be specialized. */
static inline bool is_known_integer(const Id *id) {
    return (id->opcode == OpConstant || id->opcode == OpConstantNull) && !(id->type->facets & ONE_INTEGER);
}

static inline uint64_t known_integer(const Id *id) {
    if (id->opcode == OpConstantNull)
        return 0;
    return id->instruction[3] | (encoded_size(id->instruction) > 4 ? (uint64_t)id->instruction[4] << 32 : 0);
}

static inline bool is_known_negative(const Id *id) {
    return id->opcode == OpConstant && (id->type->facets & FACET_SIGNED) &&
           id->instruction[encoded_size(id->instruction) - 1] >> 31;
}

/* Whether two integer constants are not known to differ. */
static inline bool may_be_equal(const Id *left, const Id *right) {
    return !is_known_integer(left) || !is_known_integer(right) || known_integer(left) == known_integer(right);
}

/* ---- Types ---- */

static inline bool fits(const Type *type, Pattern pattern) {
    return !(type->facets & pattern);
}

static inline bool is_array_type(const Type *type) {
    return type->opcode == OpTypeArray || type->opcode == OpTypeRuntimeArray;
}

static inline Type *without_array(Type *type) {
    return is_array_type(type) ? type->element : type;
}

static inline Type *without_arrays(Type *type) {
    while (is_array_type(type))
        type = type->element;
    return type;
}

/* Makes the Type that the instruction declares, as one of which nothing is known. */
void declare_type(Scan *scan);

/* Whether arrays and structs have the same parts, whatever their decorations. */
bool match_logically(Scan *scan, const Type *left, const Type *right);

/* ---- preamble.c ---- */

/* Notes the capabilities and extensions that the module starts with. */
void read_features(Scan *scan);

static inline bool has_capability(const Scan *scan, uint32_t capability) {
    return scan->capabilities[capability / 64] >> capability % 64 & 1;
}

static inline bool declares_extension(const Scan *scan, const char *name) {
    return scan->extensions[extension_named(name)];
}

static inline bool relaxes(const Scan *scan, Relaxation relaxation) {
    return scan->options.relaxations & relaxation;
}

void need_capability(Scan *scan, uint32_t capability);

/* Requires the capability, version or extension that the grammar names for a member of a group. */
void require_needs(Scan *scan, uint32_t group, const Entry *entry);

void require_within(Scan *scan, Limit limit, uint32_t count);

/* ---- decorations.c ---- */

enum { CORE_DECORATION_COUNT = 48 };
uint64_t extended_decoration_bit(uint32_t decoration);

/* 0 for a decoration that no rule asks about. */
static inline uint64_t decoration_bit(uint32_t decoration) {
    return decoration < CORE_DECORATION_COUNT ? (uint64_t)1 << decoration
                                              : extended_decoration_bit(decoration);
}

static inline bool is_noted(const Notes *notes, uint32_t decoration) {
    return notes->present & decoration_bit(decoration);
}

static inline bool is_block_type(const Type *type) {
    return is_noted(type->notes, DecorationBlock) || is_noted(type->notes, DecorationBufferBlock);
}

/* Gives a new struct's members their notes. */
void note_members(Scan *scan, Type *type);

/* Holds every decoration to its target, at the module's end. */
void check_decorations(Scan *scan);

/* ---- The other files ---- */

/* Keeps entry points with any of these Stage bits from reaching the instruction. `vuid` may be "". */
void bar_stages(Scan *scan, uint32_t stages, const char *vuid);

/* Holds the instruction, as the scan now shows it, to a rule. */
static inline void apply_rule(Scan *scan, const Rule *rule) {
    scan->rule = rule;
    if (rule->pattern_count > 1 || rule->patterns[0] != ANY)
        match_patterns(scan, rule);
    if (rule->barred)
        bar_stages(scan, rule->barred, "");
    if (rule->check)
        rule->check(scan);
}

/* Whether OpSpecConstantOp may have this operation. */
bool may_make_spec_constant(const Scan *scan, uint32_t opcode);

/* The check of any terminator. */
void end_block(Scan *scan);

/* The rules for operands of these kinds. */
void check_execution_scope(Scan *scan, uint32_t index);
void check_memory_scope(Scan *scan, uint32_t index);
void check_semantics(Scan *scan, uint32_t index);

/* The memory operands from `index` on, which may be the end, of an access through a pointer. Returns the
 * index after them. */
enum { ACCESS_READS = 1, ACCESS_WRITES = 2 };
uint32_t check_memory_operands(Scan *scan, uint32_t index, const Type *pointer, uint32_t access);

/* For a type, maybe a pointer's, of something that is chosen at run time. */
void check_variable_pointer(Scan *scan, const Type *type);

/* Requires that the client has this storage class. */
void check_storage_class(Scan *scan, uint32_t storage);

/* Requires that this Stage has a global variable's storage class. */
void check_storage_use(Scan *scan, const Id *variable, uint32_t stage);

/* The name of one Stage's execution model. */
const char *stage_name(uint32_t stage);

/* Holds a type in this storage class to the layout rules that the options choose. */
void check_layout(Scan *scan, Type *type, uint32_t storage);

/* Vulkan's rules for a variable's built-ins: where an entry point of this Stage uses it, or with 0 at its
 * definition. */
void check_built_ins(Scan *scan, const Id *variable, const Routine *entry, uint32_t stage);

/* The OpExecutionMode that gives a function this mode, or NULL. */
const uint32_t *find_mode(Scan *scan, const Routine *routine, uint32_t mode);

/* Holds each entry point to its modes, its interface and all that it reaches, at the module's end. */
void check_entry_points(Scan *scan);

/* The variables that an entry point of this Stage lists, from operand `first` on. They get `mark`. */
void check_interface(Scan *scan, uint32_t first, uint32_t stage, uint32_t mark);

/* An instruction of NonSemantic.Shader.DebugInfo, with its set and number as operands. */
void check_debug_instruction(Scan *scan);

#endif
