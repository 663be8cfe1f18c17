/* What the generator's files share.
 *
 * A program is a tree of parts that talk only through variables. Each part draws from a random stream of its
 * own, whose seed is its name, so leaving one out changes none of the others. That is how failures shrink.
 *
 * A variable lives in memory, as glslang has it, or is a series of values with phis where paths meet.
 * Floats hold small whole numbers, so that every sum and product is exact, fused or not; their bits are
 * never looked at, so the sign of a zero does not matter.
 *
 * A seed must give the same program under any C compiler: no expression here has two unordered calls that
 * draw or emit. */
#ifndef SOAK_GENERATOR_H
#define SOAK_GENERATOR_H

#include "generator/program.h"

enum { MOST_VARIABLES = 32, MOST_FUNCTIONS = 4, MOST_PARAMETERS = 3, MOST_EDGES = 32, MOST_STEPS = 8 };
enum { PALETTE_SIZE = 6, RECURRING_SEEDS = 4, SHORT_ARRAY = 6, MOST_LOOP_DEPTH = 3 };

typedef struct {
    const Type *type;
    Id id;            /* the pointer, or the current value; 0 if the variable was left out */
    uint32_t storage; /* of the pointer */
    bool in_memory;
    bool is_uniform; /* equal throughout the workgroup wherever control flow is uniform */
} Variable;

/* A variable, or a member of one at any depth. */
typedef struct {
    Variable *variable;
    const Type *type;
    uint32_t step_count, steps[MOST_STEPS]; /* ids in memory, literals otherwise */
} Place;

/* A block where paths meet, and what the variables hold on each. */
typedef struct {
    Id label;
    uint32_t variable_count, edge_count;
    struct {
        Id block, values[MOST_VARIABLES];
    } edges[MOST_EDGES];
} Join;

/* What the code at this point may do. */
typedef struct {
    bool is_divergent;  /* some invocations may be elsewhere */
    bool is_straight;   /* no branches */
    bool wants_uniform; /* expressions must be equal throughout the workgroup */
    bool reads_shared;  /* shared memory is filled, and nobody may write it */
    bool may_return;
    Join *loop_end, *loop_next, *switch_end; /* NULL where that exit is not allowed */
    uint32_t loop_depth;
    Variable *counter; /* of the innermost loop, or NULL */
    uint32_t locked;   /* a bit for each variable that may not be assigned */
} Flow;

typedef struct {
    Id id; /* 0 until it is called */
    uint64_t seed;
    const Type *result; /* NULL for none */
    uint32_t parameter_count;
    struct {
        const Type *type;
        bool is_pointer;
    } parameters[MOST_PARAMETERS];
    bool needs_uniform_flow;
} Function;

/* Globals, each 0 until it is used. */
typedef struct {
    Id built_ins[BuiltInSubgroupLocalInvocationId + 1];
    struct {
        const Type *element;
        uint32_t binding;
        Id variable;
    } views[16];
    uint32_t view_count;
    Id constant_block, word_rows; /* types */
    Id uniforms, push, spec_constant, shared, choices, combined, textures, sampler;
} Resources;

typedef struct {
    Module module;
    Program *program;
    const Parts *omitted;
    uint64_t random, recurring[RECURRING_SEEDS];

    /* Chosen once for the program. */
    uint32_t features, local_size[2], memory_percent, uniform_percent;
    bool is_interleaved; /* neighbouring words of the output belong to neighbouring invocations */
    const Type *boolean, *word, *scalars[16], *palette[PALETTE_SIZE];
    uint32_t scalar_count;
    Function functions[MOST_FUNCTIONS]; /* the entry point first; each calls only later ones */
    uint32_t function_count;
    Resources resources;

    /* The function being written. */
    Function *function;
    Words locals, code;
    Id block; /* 0 where nothing can reach */
    Variable variables[MOST_VARIABLES];
    uint32_t variable_count;
    Variable *hash; /* what the function has observed so far */
    Flow flow;
} Generator;

/* ---- choice.c ---- */

uint64_t draw(Generator *generator);
uint32_t below(Generator *generator, uint32_t limit);
bool chance(Generator *generator, uint32_t percent);
#define PICK(generator, ...) pick(generator, WORDS(__VA_ARGS__))
uint32_t pick(Generator *generator, const uint32_t *choices, size_t count);

/* Draws the name of a part, and says whether the recipe keeps it. */
bool keeps_part(Generator *generator);

/* Moves to a new part's own stream. Storing the result in `generator->random` moves back. */
uint64_t enter_part(Generator *generator);

static inline bool has(const Generator *generator, Feature feature) {
    return generator->features & feature;
}

void choose_types(Generator *generator);

/* One of the program's scalars of this kind, or NULL. */
const Type *some_scalar(Generator *generator, TypeKind kind);

/* A type with the lanes of `shape`, each a `lane`. */
const Type *with_lanes(Generator *generator, const Type *shape, const Type *lane);

/* A number, often one at which something changes. */
uint64_t interesting_bits(Generator *generator);
Id some_constant(Generator *generator, const Type *type);

/* ---- code.c ---- */

#define EMIT(generator, opcode, type, ...) emit(generator, opcode, type, WORDS(__VA_ARGS__))
#define EMIT_GLSL(generator, name, type, ...) \
    emit(generator, OpExtInst, type, WORDS(glsl_set(generator), name, __VA_ARGS__))
#define EMIT_EFFECT(generator, opcode, ...) append_instruction(&(generator)->code, opcode, WORDS(__VA_ARGS__))

Id emit(Generator *generator, uint32_t opcode, const Type *type, const uint32_t *operands, size_t count);
Id emit_with_type_id(Generator *generator, uint32_t opcode, Id type, const uint32_t *operands, size_t count);
Id emit_with_constant(Generator *generator, uint32_t opcode, const Type *type, Id left, uint64_t right);
Id compare_word(Generator *generator, uint32_t opcode, Id left, uint32_t right);
Id emit_access(Generator *generator, uint32_t storage, const Type *type, const Id *operands, size_t count);
Id glsl_set(Generator *generator);
Id word_constant(Generator *generator, uint32_t value);

/* Between any two scalars, or vectors of one length. A float that comes out is in range. */
Id convert(Generator *generator, Id value, const Type *from, const Type *to);

void start_block(Generator *generator, Id label);
void open_join(Generator *generator, Join *join);

/* Notes that the current block branches to `join`. The second also writes that branch, if it is reached. */
void add_edge(Generator *generator, Join *join);
void jump(Generator *generator, Join *join);

/* Starts the join's block with its phis. Without edges, the block is left unreachable. */
void arrive(Generator *generator, const Join *join);

/* Starts an arm of the branch that ends `fork`'s first edge, with the values that the variables had there. */
void start_arm(Generator *generator, const Join *fork, Id label);

/* ---- variable.c ---- */

Id new_local(Generator *generator, const Type *type);

/* In memory or not, by chance. With a `value` of 0 it reads as zero, and writes to it vanish. */
Variable *add_variable(Generator *generator, const Type *type, Id value);

/* The same, always in memory. */
Variable *add_stored_variable(Generator *generator, const Type *type, Id value);

static inline Place whole(Variable *variable) {
    return (Place){variable, .type = variable->type};
}

bool is_writable(const Generator *generator, const Variable *variable);

/* Each finds a place of `type`, or any if that is NULL; false if there is none. */
bool find_readable(Generator *generator, const Type *type, Place *place);
bool find_writable(Generator *generator, const Type *type, Place *place);

Id read_place(Generator *generator, const Place *place);
void write_place(Generator *generator, const Place *place, Id value);

/* Mixes a value into the function's hash. */
void observe(Generator *generator, const Type *type, Id value);

/* ---- resource.c ---- */

/* A scalar or vector from a buffer, a built-in, the push constants or shared memory. */
Id read_resource(Generator *generator, const Type *type);

/* These store and load this invocation's own word number `slot` of the output. */
void write_output(Generator *generator, uint32_t slot, Id value);
Id read_output(Generator *generator, uint32_t slot);

void bind(Module *module, Id variable, uint32_t binding);

/* The type of the uniform buffer and of the push constants, and the variable of either. */
Id constant_block(Generator *generator);
Id constants_variable(Generator *generator, uint32_t storage);

/* Statements. */
void store_statement(Generator *generator);
void atomic_statement(Generator *generator);
void subgroup_statement(Generator *generator);
void exchange_statement(Generator *generator, uint32_t size);

/* ---- descriptor.c ---- */

/* A word from an element of an array of descriptors, without a branch. */
Id read_descriptor(Generator *generator);
void descriptor_statement(Generator *generator);

/* ---- expression.c, integer.c, float.c ---- */

/* An if whose arms each give a value. After both have ended, `operands` are those of its phi. */
typedef struct {
    Id second, end, operands[4];
} Diamond;

Diamond start_diamond(Generator *generator, Id condition);
void end_arm(Generator *generator, Diamond *diamond, uint32_t arm, Id value);

/* Has at most `depth` levels of operators, and changes no variable. */
Id expression(Generator *generator, const Type *type, uint32_t depth);
Id index_below(Generator *generator, uint32_t limit);
Id integer_operation(Generator *generator, const Type *type, uint32_t depth);
Id float_operation(Generator *generator, const Type *type, uint32_t depth);
Id matrix_operation(Generator *generator, const Type *type, uint32_t depth);

/* Floats of this type stay within plus and minus this. */
uint32_t float_limit(const Type *type);

/* Brings whole numbers back within the limit. */
Id wrap_float(Generator *generator, const Type *type, Id value);

/* ---- statement.c, control.c, loop.c, temporary.c, function.c ---- */

/* About `size` statements, those nested in others included. */
void statements(Generator *generator, uint32_t size);

/* Assigns a value that may differ between invocations to some place, or else observes it. */
void deliver(Generator *generator, const Type *type, Id value);

void if_statement(Generator *generator, uint32_t size);
void switch_statement(Generator *generator, uint32_t size);
void loop_statement(Generator *generator, uint32_t size);
void temporary_statement(Generator *generator, uint32_t size);

/* Makes the flow divergent. */
void diverge(Flow *flow);

/* A value to branch on. The flow becomes divergent unless it is uniform. */
Id decision(Generator *generator, const Type *type, bool is_uniform);

/* Statements that sometimes end in an exit. */
void body(Generator *generator, uint32_t size, uint32_t exit_percent);

/* Whether there is a loop whose counter an expression may read here. */
bool may_read_counter(const Generator *generator);

/* Where there is: a word that follows its counter in even steps, and a condition that changes at most twice.
 */
Id induction(Generator *generator);
Id loop_condition(Generator *generator);

/* A break, continue or return under a condition, if one is allowed. */
void exit_statement(Generator *generator);

uint32_t selection_control(Generator *generator);

/* Makes a call, if there is a function to call. The second does so by chance, and stays in its block. */
void call_statement(Generator *generator);
void call_in_block(Generator *generator, uint32_t percent);

void emit_return(Generator *generator);
void write_functions(Generator *generator, uint32_t size);

#endif
