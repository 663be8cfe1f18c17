/* What the files that know SPIR-V's types share.
 *
 * Lowering walks the tree once, going into callees. A value is a flat row of words, or if it is large one
 * tuple. A pointer stays a description of an address until an access uses it. */
#ifndef SPRY_CODEGEN_LOWER_LOWERING_H
#define SPRY_CODEGEN_LOWER_LOWERING_H

#include "codegen/lower/real.h"
#include "ir/layout.h"

enum {
    MOST_SPLIT_WORDS = 32,     /* a larger value or variable is a tuple */
    MOST_TUPLE_WORDS = 1 << 16 /* a larger variable is in private memory */
};

typedef enum { KIND_AGGREGATE, KIND_BOOL, KIND_INTEGER, KIND_FLOAT, KIND_POINTER } Kind;

typedef struct Layout Layout;
typedef struct ImageVariable ImageVariable;

typedef struct {
    const Layout *layout;
    uint32_t first_word; /* in a value */

} Field;

/* A type. In a value, a scalar of 64 bits takes two words and any other one. A pointer takes its offset and
 * its region. */
struct Layout {
    const Instruction *type;
    Kind kind;      /* of a scalar, or of those in a vector or matrix */
    uint32_t width; /* likewise, in a value: 32 for a bool and 64 for a pointer */
    uint32_t lanes; /* how many of those there are; 0 for an aggregate */
    uint32_t words;
    uint32_t count;      /* of members; 0 for a scalar or a runtime array */
    MemoryLayout memory; /* under 2 GiB */
    bool has_array;
    bool has_matrix;         /* a cooperative one */
    uint32_t rows;           /* of a cooperative matrix, whose members are an invocation's share */
    const Layout *component; /* of such a member, which is a word: the scalar that it stands for */
    const Layout *element;   /* of a vector, matrix or array */
    Field *fields;           /* of a struct */
};

/* A variable that is kept in registers. */
typedef struct {
    uint32_t count;    /* of words */
    MirOperand *words; /* a machine variable for each; or NULL, and one `tuple` for all */
    MirOperand tuple;
    bool is_fixed;  /* `words` are its values, and nothing writes it */
    bool is_spread; /* it is laid out as a value is, and not as memory is */
} Variable;

/* Byte `element` * `stride` + `offset` + `constant` of a region or of a variable. */
typedef struct {
    MirSpace space;
    MirOperand region, element, offset;
    uint32_t stride; /* 0 while there is no element */
    uint32_t constant;
    uint32_t end;         /* of the array that `element` indexes, or 0 */
    uint32_t readable;    /* so many bytes of the region are certain to exist, and never change */
    uint32_t descriptors; /* if it points at an array of buffers, their number */
    MatrixOrder order;
    bool is_offset_start; /* `offset` is where its object starts, so that no index may go below it */
    bool is_cast;
    const Instruction *owner; /* the variable, where how that is kept depends on how it is used */
    const Variable *variable;
    const Layout *kept_as;       /* what it points at, if that is a member of a cooperative matrix */
    const ImageVariable *images; /* if it points at images or samplers */
} Pointer;

typedef struct {
    const Layout *layout;
    const MirOperand *words; /* or NULL, and one of the following */
    const Pointer *pointer;
    MirOperand tuple;
} Value;

/* What lowering has found that a variable must allow. A new demand makes it start over. */
typedef enum { DEMAND_INDEXES = 1, DEMAND_WRITES = 2, DEMAND_ADDRESS = 4 } Demand;

typedef struct Label Label;

typedef struct {
    Emitter out;
    Module *module;
    const Instruction *entry_point;
    spry_float_mode float_mode;
    uint32_t pointer_bytes;
    void **slots;     /* by Instruction.order: a type's Layout, a label's Label, or a Value */
    uint8_t *demands; /* by Instruction.order */
    bool has_new_demand;
    uint32_t depth, steps;

    MirBlock *prologue; /* the entry block, which stays open until the end */
    Label *returns;     /* of the function that is being lowered */
    Label *end;         /* of the entry point */

    MirInstruction *private_start; /* multiplies the local index by the size of private memory */
    uint32_t sizes_offset;         /* of the regions' sizes among the arguments */
    bool reads_sizes;
    bool reads_group_builtins; /* any but the global id */
    bool is_tiled;
    bool has_matrices;
    bool has_shared_blocks; /* shared memory has an explicit layout */
    uint32_t group_scratch; /* 1 + the offset of the shared memory for group operations, or 0 */

    struct {
        const ImageVariable *latest;
        uint32_t offset; /* of the descriptors, among the arguments */
        uint32_t next_premise;
        uint32_t srgb_table_end; /* or 0 */
    } images;
} Lowering;

/* Bounds recursion. Each call is paired with a `lowering->depth--`. */
void deepen(Lowering *lowering);

static inline uint32_t align_up(uint32_t size, uint32_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

/* ---- layout.c ---- */

const Layout *layout_of(Lowering *lowering, const Instruction *type);

/* What a pointer type points to. */
const Layout *pointee_layout(Lowering *lowering, const Layout *pointer);

/* Only a struct's index must be in range. */
Field field_of(const Layout *layout, uint32_t index);

/* The width of word `index` of a value: 8, 16 or 32. */
uint32_t word_width(const Layout *layout, uint32_t index);

static inline bool is_scalar(const Layout *layout) {
    return layout->lanes && !layout->element;
}

/* Whether a value that is not known is one tuple, and not a row of words. */
static inline bool is_tuple_layout(const Layout *layout) {
    return layout->words > MOST_SPLIT_WORDS || layout->has_matrix;
}

/* ---- value.c ---- */

/* What an instruction, which is global or has been lowered, gives. */
const Value *value_of(Lowering *lowering, const Instruction *instruction);

static inline void bind_value(Lowering *lowering, const Instruction *instruction, const Value *value) {
    lowering->slots[instruction->order] = (void *)value;
}

/* A value whose `words` the caller fills in. */
const Value *new_value(Lowering *lowering, const Layout *layout, MirOperand **words);
const Value *tuple_value(Lowering *lowering, const Layout *layout, MirOperand tuple);
const Value *pointer_value(Lowering *lowering, const Layout *layout, const Pointer *pointer);

/* A value in another form, which holds from here on. */
const MirOperand *words_of(Lowering *lowering, const Value *value);
MirOperand tuple_of(Lowering *lowering, const Value *value);
Pointer pointer_of(Lowering *lowering, const Value *value);

/* Scalar `index` of a scalar, vector or matrix. The first stands for those past the end: a scalar spreads. */
Bits lane_of(Lowering *lowering, const Value *value, uint32_t index);

/* A scalar, vector or matrix from as many lanes as it has. */
const Value *value_from_lanes(Lowering *lowering, const Layout *layout, const Bits *lanes);

/* The struct of two members that the current instruction gives. */
const Value *value_from_pair(Lowering *lowering, const Value *first, const Value *second);

/* An `extract` of `count` words, and an `insert` into a new register or into `result` if that is given. */
MirOperand emit_extract(Emitter *out, MirOperand tuple, uint32_t first, uint32_t span, MirOperand index,
                        uint32_t count);
MirOperand emit_insert(Emitter *out, MirOperand result, MirOperand tuple, uint32_t first, uint32_t span,
                       MirOperand index, MirOperand inserted);

/* The operands of the current instruction, which for an extended one start after its number. */
uint32_t operand_count(const Lowering *lowering);
const Value *operand_value(Lowering *lowering, uint32_t index);
uint32_t operand_literal(const Lowering *lowering, uint32_t index);
uint32_t operand_constant(Lowering *lowering, uint32_t index);

static inline const Layout *result_layout(Lowering *lowering) {
    expect(&lowering->out, lowering->out.source->type);
    return layout_of(lowering, lowering->out.source->type);
}

/* ---- lanes.c: operations that go a scalar at a time ---- */

enum { MOST_LANE_OPERANDS = 4, MOST_LOWERED_LANES = 16 };

typedef struct {
    Emitter *out;
    uint32_t width; /* of the result */
    uint32_t count;
    Bits operands[MOST_LANE_OPERANDS];
} Lane;

/* Gives a lane of an operation's result, or refuses an operation that it does not know. */
typedef Bits LaneRule(const Lane *lane, uint32_t operation);

/* Applies a rule to the current instruction's leading operands that are values, for a result of `layout`. */
const Value *map_lanes(Lowering *lowering, LaneRule *rule, uint32_t operation, const Layout *layout);

/* An operand as it is, as a b32, or as a real, which must be as wide as the first operand. */
Bits lane_bits(const Lane *lane, uint32_t index);
MirOperand lane_word(const Lane *lane, uint32_t index, bool is_signed);
MirOperand lane_real(const Lane *lane, uint32_t index);

static inline Bits real_result(const Lane *lane, MirOperand x) {
    return real_to_bits(lane->out, x, lane->width);
}
static inline Bits signed_result(const Lane *lane, MirOperand word) {
    return integer_resize(lane->out, word_bits(word), lane->width, true);
}

/* One opcode on the operands as reals. */
Bits apply_to_reals(const Lane *lane, uint32_t opcode, uint32_t count);

/* An integer or float opcode on two scalars; MIR_COPY gives the second. */
Bits combine(Emitter *out, uint32_t opcode, Bits left, Bits right);

/* A float scalar, vector or matrix as reals. */
typedef struct {
    MirOperand at[MOST_LOWERED_LANES];
    uint32_t count;
} Reals;

Reals operand_reals(Lowering *lowering, uint32_t index);
const Value *value_from_reals(Lowering *lowering, const Reals *reals);

/* The sum of `count` products of reals that lie `left_step` and `right_step` apart. */
MirOperand sum_of_products(Emitter *out, const MirOperand *left, uint32_t left_step, const MirOperand *right,
                           uint32_t right_step, uint32_t count);

/* ---- matrix.c: cooperative matrices ---- */

void describe_matrix(Lowering *lowering, Layout *layout);

/* A scalar as it is kept in `layout`, and back. They change only what is a member of a matrix. */
const Value *to_element(Lowering *lowering, const Value *value, const Layout *layout);
const Value *from_element(Lowering *lowering, const Value *value);

/* A matrix, or what holds one, with this for each of its words. */
const Value *filled_value(Lowering *lowering, const Layout *layout, MirOperand word);

/* What map_lanes does for a matrix. */
const Value *map_elements(Lowering *lowering, LaneRule *rule, uint32_t operation, const Layout *layout);

/* ---- pointer.c ---- */

Pointer region_pointer(MirSpace space, MirOperand region, MirOperand offset);

/* The space that a pointer of this storage class reaches. */
MirSpace space_of_class(const Lowering *lowering, uint32_t class);

/* A pointer as an offset and a region. */
Bits address_of(Lowering *lowering, const Pointer *pointer);

/* An address as memory holds it, and back to that of a pointer type. */
Bits pack_address(Lowering *lowering, Bits address);
Bits unpack_address(Lowering *lowering, Bits packed, const Layout *pointer);

/* Moves a pointer by a signed number of steps. */
void advance_pointer(Lowering *lowering, Pointer *pointer, MirOperand index, uint32_t step);

/* ---- variables.c ---- */

/* Gives a variable its place and its first value, and returns the pointer to it. A parameter that is passed
 * by value is one too. */
const Value *declare_variable(Lowering *lowering, const Instruction *variable);

/* Whether a parameter points at a copy that is the callee's own. */
bool is_by_value(const Instruction *parameter);

/* Notes which variables a block indexes with something other than a constant. */
void survey_indexes(Lowering *lowering, const Instruction *block);

/* Notes that what a pointer points into must allow something. */
void demand(Lowering *lowering, const Pointer *pointer, Demand demanded);

/* Lays out the arguments and binds a kernel's parameters, and gives shared memory its first values. */
void start_interface(Lowering *lowering, const Function *entry);

/* Settles what depends on all the variables that were used. */
void finish_interface(Lowering *lowering);

/* The offset of new shared memory. */
uint32_t reserve_shared(Lowering *lowering, uint32_t size, uint32_t alignment);

/* The size in bytes of a region that is a binding. */
MirOperand region_size(Lowering *lowering, MirOperand region);

/* ---- handles.c ---- */

static inline bool has_images(const Lowering *lowering) {
    return lowering->out.target->has_regions && !lowering->module->features.kernel;
}

/* Adds room for the module's images and samplers to the arguments. */
void reserve_descriptors(Lowering *lowering);

/* Adds a variable of images or samplers to the signature. */
Pointer place_images(Lowering *lowering, const Instruction *definition);

/* ---- tiles.c ---- */

/* After an attempt. If the next is to be tiled, that is a new demand. */
void consider_tiles(Lowering *lowering);

/* In a tiled attempt, these replace the local size, and branch past the body to the block that is returned,
 * which may be NULL. */
void choose_tile_size(Lowering *lowering);
MirBlock *skip_outside_dispatch(Lowering *lowering);

/* ---- builtins.c ---- */

MirOperand emit_builtin(Emitter *out, MirBuiltin builtin, uint32_t axis);
MirOperand local_size(Emitter *out, uint32_t axis);
MirOperand local_index(Emitter *out);
MirOperand invocation_count(Emitter *out);

void emit_barrier(Emitter *out);

/* The target's subgroup size, which it must have. */
uint32_t subgroup_size(const Emitter *out);

/* Component `index` of a BuiltIn. */
MirOperand builtin_component(Lowering *lowering, uint32_t builtin, uint32_t index);

/* ---- access.c ---- */

/* `alignment` is 1 or 2 for an address that may be less aligned than its scalars, and otherwise 4. */
const Value *load_through(Lowering *lowering, const Pointer *pointer, const Layout *layout,
                          uint32_t alignment);
void store_to(Lowering *lowering, const Pointer *pointer, const Value *value, uint32_t alignment);

/* The same for `count` integers of one width in a row, each at its own alignment. */
void load_row(Lowering *lowering, const Pointer *pointer, Bits *row, uint32_t count, uint32_t width);
void store_row(Lowering *lowering, const Pointer *pointer, const Bits *row, uint32_t count);

void copy_memory_bytes(Lowering *lowering, Pointer target, Pointer source, MirOperand size,
                       uint32_t alignment);

/* The sources before MIR_DATA for `bytes` at `offset` from a pointer into memory. */
void address_sources(Lowering *lowering, const Pointer *pointer, uint32_t offset, uint32_t bytes,
                     MirOperand *sources);

/* Writes a constant into the tables. */
void write_table(Lowering *lowering, uint32_t offset, const Value *value);

/* ---- registers.c: 1, 2 or 4 bytes, or whole words, at `offset` from a pointer into a Variable ---- */

MirOperand read_variable(Lowering *lowering, const Pointer *pointer, uint32_t offset, uint32_t bytes);
void write_variable(Lowering *lowering, const Pointer *pointer, uint32_t offset, uint32_t bytes,
                    MirOperand value);

/* ---- Each lowers the current instruction, or gives NULL if it is not of its kind. One without a result
 * gives `no_value`. ---- */

extern const Value no_value;

const Value *lower_matrix(Lowering *lowering, uint32_t opcode);
const Value *lower_composite(Lowering *lowering, uint32_t opcode);
const Value *lower_pointer(Lowering *lowering, uint32_t opcode);
const Value *lower_access(Lowering *lowering, uint32_t opcode);
const Value *lower_image(Lowering *lowering, uint32_t opcode);
const Value *lower_atomic(Lowering *lowering, uint32_t opcode);
const Value *lower_group(Lowering *lowering, uint32_t opcode);

/* These refuse what they do not know. */
const Value *lower_arithmetic(Lowering *lowering, uint32_t opcode);
const Value *lower_glsl(Lowering *lowering, uint32_t number);
const Value *lower_opencl(Lowering *lowering, uint32_t number);

/* The rules of glsl.c and opencl_math.c for single lanes. */
Bits glsl_rule(const Lane *lane, uint32_t number);
Bits opencl_float_rule(const Lane *lane, uint32_t number);

/* What the OpenCL functions that take a pointer store through it. */
Bits opencl_stored_rule(const Lane *lane, uint32_t number);

/* One of those functions, whose pointer is operand `position`. */
const Value *lower_with_pointer(Lowering *lowering, uint32_t number, uint32_t position);

/* ---- control.c ---- */

/* Any instruction other than control flow. */
const Value *lower_operation(Lowering *lowering, const Instruction *instruction);

/* Lowers the entry point, from the current block to the return. */
void lower_body(Lowering *lowering, const Function *entry);

/* ---- halves.c ---- */

/* Whether an instruction's result moves only a little when its operands do, so that halves need no rounding
 * on the way in or out. */
bool is_continuous(const Instruction *instruction);

/* On the whole function, in SSA: drops the conversions between such instructions. */
void widen_halves(Emitter *out);

/* ---- finish.c: on the whole function, in SSA ---- */

/* Gives each access the region and the space that its pointer turns out to have. */
void settle_regions(Emitter *out);

/* Where all the uses of a product are sums that can take it in, makes each an `fmad`. */
void contract_products(Emitter *out);

/* Drops repeated loads of cooperative matrices, and needless transpositions. In matrix_sharing.c. */
void share_matrices(Emitter *out);

/* Adds the phis through which values leave loops. */
void close_loops(Emitter *out);

#endif
