/* The language of the validator's tables. A table is a switch over opcodes that gives a Rule:
 *
 *     case OpIAdd:
 *     case OpISub: TYPES(INTEGER | ELEMENTS, INTEGER | ALIKE, INTEGER | ALIKE);
 *
 * The first pattern is for the result's type, and the others for the types of the operands. What patterns
 * cannot say is left to the rule's function. */
#ifndef SPRY_VALIDATE_RULE_H
#define SPRY_VALIDATE_RULE_H

#include "base/context.h"

/* A type has one facet of each group, but for a vector whose length is a spec constant. */
enum {
    FACET_BOOL = 1 << 0,
    FACET_SIGNED = 1 << 1,
    FACET_UNSIGNED = 1 << 2,
    FACET_FLOAT = 1 << 3,
    FACET_ENCODED = 1 << 4, /* a float that is not IEEE's */
    FACET_OTHER_KIND = 1 << 5,
    FACETS_KIND = (1 << 6) - (1 << 0),

    FACET_16_BITS = 1 << 6,
    FACET_32_BITS = 1 << 7,
    FACET_64_BITS = 1 << 8,
    FACET_OTHER_WIDTH = 1 << 9,
    FACETS_WIDTH = (1 << 10) - (1 << 6),

    FACET_2_LANES = 1 << 10, /* or columns */
    FACET_3_LANES = 1 << 11,
    FACET_4_LANES = 1 << 12,
    FACET_OTHER_LANES = 1 << 13,
    FACETS_LANES = (1 << 14) - (1 << 10),

    FACET_SCALAR = 1 << 14,
    FACET_VECTOR = 1 << 15,
    FACET_MATRIX = 1 << 16,
    FACET_COOPERATIVE = 1 << 17, /* a matrix */
    FACET_POINTER = 1 << 18,
    FACET_VOID = 1 << 19,
    FACET_OTHER_FORM = 1 << 20,
    FACETS_FORM = (1 << 21) - (1 << 14),

    ALL_FACETS = (1 << 21) - 1
};

/* Demands on an operand, joined by `|`. The low bits are the facets that its type must not have. */
typedef uint64_t Pattern;

enum {
    ANY = 0, /* the only pattern for a literal */
    BOOLEAN = FACETS_KIND & ~FACET_BOOL,
    INTEGER = FACETS_KIND & ~(FACET_SIGNED | FACET_UNSIGNED),
    UNSIGNED = FACETS_KIND & ~FACET_UNSIGNED,
    FLOAT = FACETS_KIND & ~FACET_FLOAT,
    ANY_FLOAT = FLOAT & ~FACET_ENCODED,
    NUMBER = INTEGER & ANY_FLOAT,
    NUMBER_OR_BOOLEAN = NUMBER & BOOLEAN,

    BITS_32 = FACETS_WIDTH & ~FACET_32_BITS,
    BITS_64 = FACETS_WIDTH & ~FACET_64_BITS,
    BITS_16_OR_32 = BITS_32 & ~FACET_16_BITS,
    BITS_32_OR_64 = BITS_32 & BITS_64,

    SCALAR = FACETS_FORM & ~FACET_SCALAR,
    VECTOR_OF = FACETS_FORM & ~FACET_VECTOR,
    MATRIX = FACETS_FORM & ~FACET_MATRIX,
    COOPERATIVE = FACETS_FORM & ~FACET_COOPERATIVE,
    POINTER = FACETS_FORM & ~FACET_POINTER,
    VOID_TYPE = FACETS_FORM & ~FACET_VOID,
    NOT_VOID = FACET_VOID,
    LANES = SCALAR & VECTOR_OF,
    ELEMENTS = LANES & COOPERATIVE,
    VECTOR_2 = VECTOR_OF | (FACETS_LANES & ~FACET_2_LANES),
    VECTOR_3 = VECTOR_OF | (FACETS_LANES & ~FACET_3_LANES),
    VECTOR_4 = VECTOR_OF | (FACETS_LANES & ~FACET_4_LANES),

    BOOLEANS = BOOLEAN | LANES,
    INTEGERS = INTEGER | LANES,
    FLOATS = FLOAT | LANES,
    ONE_BOOLEAN = BOOLEAN | SCALAR,
    ONE_INTEGER = INTEGER | SCALAR,
    ONE_UNSIGNED = UNSIGNED | SCALAR,
    INTEGER_32 = ONE_INTEGER | BITS_32,
    UNSIGNED_32 = ONE_UNSIGNED | BITS_32,
    FLOAT_32 = FLOAT | SCALAR | BITS_32,
    FLOAT_32_X2 = FLOAT | VECTOR_2 | BITS_32,
    FLOAT_32_X3 = FLOAT | VECTOR_3 | BITS_32,
    FLOAT_32_X4 = FLOAT | VECTOR_4 | BITS_32,
    TRANSFORM = FLOAT | MATRIX | BITS_32 | (VECTOR_4 & FACETS_LANES),

    /* These compare with the result's type, or with the previous operand's. */
    SAME = 1 << 21,
    SAME_SHAPE = 1 << 22,
    SAME_WIDTH = 1 << 23,
    SAME_COMPONENT = 1 << 24,
    ALIKE = SAME_SHAPE | SAME_WIDTH,
    COMPARISONS = SAME | ALIKE | SAME_COMPONENT,
    AS_PREVIOUS = 1 << 25,

    POINTER_TO = 1 << 26, /* the rest of the pattern is for the pointee */
    CONSTANT = 1 << 27,
    EXECUTION_SCOPE = 1 << 28,
    MEMORY_SCOPE = 1 << 29,
    SEMANTICS = 1 << 30
};

/* A type that this instruction declares. */
#define TYPE_OF(opcode) ((Pattern)(opcode) << 32)

/* Where an instruction may stand. A module goes through the sections in this order. */
typedef enum {
    IN_CAPABILITIES = 1 << 0,
    IN_EXTENSIONS = 1 << 1,
    IN_IMPORTS = 1 << 2,
    IN_MEMORY_MODEL = 1 << 3,
    IN_ADDRESSING_MODE = 1 << 4,
    IN_ENTRY_POINTS = 1 << 5,
    IN_MODES = 1 << 6,
    IN_SOURCES = 1 << 7,
    IN_NAMES = 1 << 8,
    IN_PROCESSES = 1 << 9,
    IN_ANNOTATIONS = 1 << 10,
    IN_GLOBALS = 1 << 11,
    BETWEEN_FUNCTIONS = 1 << 12,
    IN_SECTIONS = (1 << 13) - 1,

    IN_PARAMETERS = 1 << 13,
    IN_VARIABLES = 1 << 14, /* at the start of a function's first block */
    IN_PHIS = 1 << 15,      /* at the start of any other */
    IN_BODY = 1 << 16,
    AFTER_SELECTION_MERGE = 1 << 17,
    AFTER_LOOP_MERGE = 1 << 18,
    BETWEEN_BLOCKS = 1 << 19,
    IN_BLOCK = IN_VARIABLES | IN_PHIS | IN_BODY,
    AMONG_CODE = IN_GLOBALS | BETWEEN_FUNCTIONS | IN_PARAMETERS | IN_BLOCK | BETWEEN_BLOCKS
} Place;

/* What an id is. */
typedef enum {
    ID_VALUE = 1 << 0,
    ID_CONSTANT = 1 << 1,
    ID_SPECIALIZED = 1 << 2, /* also a constant */
    ID_IN_UNIFORM_BLOCK = 1 << 3,

    /* An operand with one of the rest is looked into, unless the rule accepts that. */
    ID_FORWARD = 1 << 4, /* not defined yet */
    ID_TYPE = 1 << 5,
    ID_LABEL = 1 << 6,
    ID_FUNCTION = 1 << 7,
    ID_OTHER = 1 << 8, /* a string, an import or a decoration group */
    ID_NON_SEMANTIC = 1 << 9,
    ID_STORAGE_ONLY = 1 << 10, /* a value of a narrow type that the module may only load, store and convert */
    ID_GLOBAL_VARIABLE = 1 << 11,
    ID_JOINED = 1 << 12, /* made by OpSampledImage */
    ID_LOADED_HANDLE = 1 << 13,
    ANY_ID = (1 << 14) - (1 << 4)
} IdTrait;

/* The execution models, and then what an entry point's modes may lack. */
typedef enum {
    STAGE_VERTEX = 1 << 0,
    STAGE_CONTROL = 1 << 1,
    STAGE_EVALUATION = 1 << 2,
    STAGE_GEOMETRY = 1 << 3,
    STAGE_FRAGMENT = 1 << 4,
    STAGE_COMPUTE = 1 << 5,
    STAGE_KERNEL = 1 << 6,
    STAGE_TASK_NV = 1 << 7,
    STAGE_MESH_NV = 1 << 8,
    STAGE_RAY_GENERATION = 1 << 9,
    STAGE_INTERSECTION = 1 << 10,
    STAGE_ANY_HIT = 1 << 11,
    STAGE_CLOSEST_HIT = 1 << 12,
    STAGE_MISS = 1 << 13,
    STAGE_CALLABLE = 1 << 14,
    STAGE_TASK = 1 << 15,
    STAGE_MESH = 1 << 16,
    ALL_STAGES = (1 << 17) - 1,
    WITHOUT_DERIVATIVES = 1 << 17,
    WITHOUT_INTERLOCK = 1 << 18,

    STAGES_TESSELLATION = STAGE_CONTROL | STAGE_EVALUATION,
    STAGES_MESH = STAGE_MESH | STAGE_MESH_NV,
    STAGES_WORKGROUP = STAGE_COMPUTE | STAGE_TASK | STAGE_TASK_NV | STAGES_MESH,
    STAGES_HIT = STAGE_INTERSECTION | STAGE_ANY_HIT | STAGE_CLOSEST_HIT,
    STAGES_TRACING = STAGE_RAY_GENERATION | STAGE_CLOSEST_HIT | STAGE_MISS,
    STAGES_RAY = STAGES_HIT | STAGES_TRACING | STAGE_CALLABLE
} Stage;

#define ALL_BUT(stages) (ALL_STAGES & ~(stages))
#define NO_DERIVATIVES (ALL_BUT(STAGE_FRAGMENT | STAGES_WORKGROUP) | WITHOUT_DERIVATIVES)

typedef struct Scan Scan;
typedef void Check(Scan *scan);

typedef struct {
    const Pattern *patterns;
    uint32_t pattern_count; /* further operands are not compared */
    uint32_t places;        /* Place; 0 for the body of a block */
    uint32_t barred;        /* Stage */
    uint32_t detail;        /* for `check` */
    uint16_t accepts;       /* IdTrait */
    uint16_t gives;         /* IdTrait, to the result */
    bool needs_arithmetic;  /* so its result cannot be ID_STORAGE_ONLY */
    Check *check;
} Rule;

#define UNPARENTHESIZED(...) __VA_ARGS__

/* Returns a rule with these patterns, which are in parentheses, and these further fields. */
#define RULE(list, ...)                                                       \
    do {                                                                      \
        static const Pattern patterns[] = {UNPARENTHESIZED list};             \
        static const Rule rule = {patterns, COUNT_OF(patterns), __VA_ARGS__}; \
        return &rule;                                                         \
    } while (0)
#define TYPES(...) RULE((__VA_ARGS__), .check = NULL)
#define CHECKED_BY(function, ...) RULE((ANY), .check = function, __VA_ARGS__)

/* The tables. Each returns NULL for an opcode of another's. */
const Rule *arithmetic_rule(uint32_t opcode);
const Rule *composite_rule(uint32_t opcode);
const Rule *cooperative_rule(uint32_t opcode);
const Rule *decoration_rule(uint32_t opcode);
const Rule *entry_point_rule(uint32_t opcode);
const Rule *extended_rule(uint32_t opcode);
const Rule *function_rule(uint32_t opcode);
const Rule *group_rule(uint32_t opcode);
const Rule *image_rule(uint32_t opcode);
const Rule *kernel_rule(uint32_t opcode);
const Rule *memory_rule(uint32_t opcode);
const Rule *preamble_rule(uint32_t opcode);
const Rule *stage_rule(uint32_t opcode);
const Rule *type_rule(uint32_t opcode);
const Rule *variable_rule(uint32_t opcode);

#endif
