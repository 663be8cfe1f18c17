/* Machine IR: one function, as a graph of blocks over virtual registers.
 *
 * A register has a class and holds `count` elements of it; with more than one it is a tuple. An operand may
 * name part of a register: some elements of a tuple, or the low bits of a scalar. A result that names low
 * bits is computed at that width, and clears the rest. Lowering makes SSA. alias-inserts takes tuples out of
 * it, and coalesce everything else. */
#ifndef SPRY_MIR_MIR_H
#define SPRY_MIR_MIR_H

#include <stdbool.h>

#include "base/vector.h"
#include "mir/opcodes.h"

typedef struct MirBlock MirBlock;
typedef struct MirInstruction MirInstruction;
typedef struct MirTarget MirTarget;
typedef struct MirSpelling MirSpelling;
typedef VECTOR(MirBlock *) MirBlocks;

typedef enum { MIR_B8, MIR_B16, MIR_B32, MIR_B64, MIR_FIRST_TARGET_CLASS } MirClass;

typedef struct {
    uint8_t class;              /* a MirClass, or one of the target's */
    bool is_uniform;            /* kept once for all lanes, so never in one storage with a varying value */
    uint32_t count;             /* of elements */
    MirInstruction *definition; /* in SSA the only one, and otherwise the latest to be inserted */
} MirRegister;

typedef enum {
    MIR_NONE, /* an operand left out; for a phi or a debug value, an undefined value */
    MIR_VIRTUAL,
    MIR_PHYSICAL,  /* the target numbers these */
    MIR_IMMEDIATE, /* `value` is the bits */
    MIR_POOL,      /* constant number `value` of constant buffer `first` */
    MIR_SLOT,      /* a spill slot, at byte `value` of the frame */
    MIR_ADDRESSED, /* the memory that the instruction's last sources address, as a load's would */
    MIR_BLOCK,     /* `value` is the block's id */
    MIR_NAME       /* `value` is an index in the function's names */
} MirOperandKind;

typedef struct {
    uint32_t value;
    uint32_t first;    /* with `count`, the elements of a tuple */
    uint32_t count;    /* 0 for the whole register */
    uint8_t kind;      /* MirOperandKind */
    uint8_t low_bits;  /* 8, 16 or 32 for the low part of a wider register, and otherwise 0 */
    uint8_t modifiers; /* the target's, such as negation */
} MirOperand;

typedef enum {
    MIR_EXACT = 1 << 0,      /* not to be contracted; or a conversion of a half that must stay */
    MIR_INVARIANT = 1 << 1,  /* a load that cannot fault, of memory that never changes: as good as pure */
    MIR_BUNDLED = 1 << 2,    /* issues together with the next instruction */
    MIR_PREDICATED = 1 << 3, /* may leave its results as they were */

    /* What an atomic or a fence orders. With none of these, nothing. */
    MIR_ACQUIRE = 1 << 4,    /* later accesses stay after it */
    MIR_RELEASE = 1 << 5,    /* earlier ones stay before it */
    MIR_SEQUENTIAL = 1 << 6, /* with both: all that have this happen in one order */
    MIR_WORKGROUP = 1 << 7,  /* only its own workgroup relies on that, and not the whole device */
    MIR_ORDERS = MIR_ACQUIRE | MIR_RELEASE | MIR_SEQUENTIAL,

    MIR_NEARBY = 1 << 8, /* a hint on a load: the next invocation probably reads a few bytes further on */
    MIR_VOLATILE =
        1 << 9 /* a load of what another thread may be changing, so all its readers must share it */
} MirFlag;

struct MirInstruction {
    uint16_t opcode;
    uint16_t flags; /* MirFlag */
    uint16_t result_count;
    uint16_t source_count;
    uint32_t line;       /* in the source, or 0 */
    uint32_t number;     /* free for the running pass */
    MirOperand *results; /* the sources follow them directly */
    MirOperand *sources;
    MirInstruction *previous, *next;
    MirBlock *block;
};

struct MirBlock {
    uint32_t id;    /* never changes */
    uint32_t index; /* its place in the function's `blocks` */
    MirInstruction *first, *last;
    MirBlocks predecessors;
    MirBlock *first_predecessors[2]; /* which hold those, until there are more */
    MirBlock *loop;  /* the header of the innermost loop that holds it, which may be itself; or NULL */
    MirBlock *outer; /* for a header, that of the loop around its own */
    bool is_cold;    /* seldom runs */
};

typedef enum {
    MIR_SSA,
    MIR_SCALAR_SSA, /* tuples are storage: they have no phis, and an `insert` works in place */
    MIR_NO_SSA
} MirForm;

typedef struct {
    Context *home;    /* holds the function */
    Context *context; /* for what a step needs while it runs: see mir_begin_work */
    const MirTarget *target;
    MirBlocks blocks;       /* in layout order, the entry first */
    MirBlocks blocks_by_id; /* also those that are not in the layout */
    VECTOR(MirRegister) registers;
    VECTOR(const char *) names;
    Words pool;          /* constant buffer 0, on a target whose constants are known when compiling */
    uint32_t frame_size; /* in bytes, on a target that has a frame */
    uint32_t lanes;      /* of a vector, where the target does not say; or 0 */
    MirForm form;
    const char *source_name;     /* the file that lines are in, or NULL */
    const MirSpelling *spelling; /* NULL unless it was parsed */
} MirFunction;

/* Making operands. */
static inline MirOperand mir_none(void) {
    return (MirOperand){.kind = MIR_NONE};
}
static inline MirOperand mir_virtual(uint32_t number) {
    return (MirOperand){.kind = MIR_VIRTUAL, .value = number};
}
static inline MirOperand mir_physical(uint32_t number) {
    return (MirOperand){.kind = MIR_PHYSICAL, .value = number};
}
static inline MirOperand mir_immediate(uint32_t bits) {
    return (MirOperand){.kind = MIR_IMMEDIATE, .value = bits};
}
static inline MirOperand mir_label(const MirBlock *block) {
    return (MirOperand){.kind = MIR_BLOCK, .value = block->id};
}

static inline bool mir_is_immediate(MirOperand operand, uint32_t bits) {
    return operand.kind == MIR_IMMEDIATE && operand.value == bits;
}
static inline bool mir_is_memory(MirOperand operand) {
    return operand.kind == MIR_POOL || operand.kind == MIR_SLOT || operand.kind == MIR_ADDRESSED;
}
static inline bool mir_same_operand(MirOperand left, MirOperand right) {
    return left.kind == right.kind && left.value == right.value && left.first == right.first &&
           left.count == right.count && left.low_bits == right.low_bits && left.modifiers == right.modifiers;
}

/* The register that a virtual operand names. The pointer lasts until the next new register. */
static inline MirRegister *mir_register(const MirFunction *function, MirOperand operand) {
    return &function->registers.items[operand.value];
}

/* The instruction that defines an operand, or NULL unless it is a whole virtual register. */
static inline MirInstruction *mir_definition(const MirFunction *function, MirOperand operand) {
    return operand.kind == MIR_VIRTUAL && !operand.count && !operand.low_bits
               ? mir_register(function, operand)->definition
               : NULL;
}

/* Whether an operand is all of a virtual register, unmodified. */
static inline bool mir_is_whole(MirOperand operand) {
    return operand.kind == MIR_VIRTUAL && !operand.count && !operand.low_bits && !operand.modifiers;
}

/* Whether an operand is a tuple or a part of one. */
static inline bool mir_is_tuple(const MirFunction *function, MirOperand operand) {
    return operand.kind == MIR_VIRTUAL && mir_register(function, operand)->count > 1;
}

/* How many elements an operand names. */
static inline uint32_t mir_element_count(const MirFunction *function, MirOperand operand) {
    return operand.count                 ? operand.count
           : operand.kind == MIR_VIRTUAL ? mir_register(function, operand)->count
                                         : 1;
}

/* Whether two registers' elements could share storage. */
static inline bool mir_same_kind(const MirRegister *left, const MirRegister *right) {
    return left->class == right->class && left->is_uniform == right->is_uniform;
}

/* Whether an instruction copies one whole register to another just like it. */
static inline bool mir_is_move(const MirFunction *function, const MirInstruction *instruction) {
    return instruction->opcode == MIR_COPY && !(instruction->flags & (MIR_BUNDLED | MIR_PREDICATED)) &&
           mir_is_whole(instruction->results[0]) && mir_is_whole(instruction->sources[0]) &&
           mir_same_kind(mir_register(function, instruction->results[0]),
                         mir_register(function, instruction->sources[0]));
}

/* Whether an instruction issues together with another. */
static inline bool mir_is_in_bundle(const MirInstruction *instruction) {
    return (instruction->flags & MIR_BUNDLED) ||
           (instruction->previous && (instruction->previous->flags & MIR_BUNDLED));
}

/* The block that a block operand names. */
static inline MirBlock *mir_block(const MirFunction *function, MirOperand operand) {
    return function->blocks_by_id.items[operand.value];
}

#define MIR_FOR_EACH_BLOCK(block, function)                           \
    for (MirBlock *block = (function)->blocks.items[0]; block;        \
         (block) = (block)->index + 1 < (function)->blocks.count      \
                       ? (function)->blocks.items[(block)->index + 1] \
                       : NULL)

/* The body may remove the instruction that it is at. */
#define MIR_FOR_EACH_INSTRUCTION(instruction, block) \
    for (MirInstruction *instruction = (block)->first; instruction; (instruction) = (instruction)->next)
#define MIR_FOR_EACH_PHI(phi, block) \
    for (MirInstruction *phi = (block)->first; (phi) && (phi)->opcode == MIR_PHI; (phi) = (phi)->next)
#define MIR_FOR_EACH_RESULT(result, instruction)      \
    for (MirOperand *result = (instruction)->results; \
         (result) < (instruction)->results + (instruction)->result_count; (result)++)
#define MIR_FOR_EACH_SOURCE(source, instruction)      \
    for (MirOperand *source = (instruction)->sources; \
         (source) < (instruction)->sources + (instruction)->source_count; (source)++)

/* A function without blocks. */
MirFunction *mir_new_function(Context *context, const MirTarget *target);

/* Between these, `context` is scratch memory that the next step uses again. They do not nest. */
void mir_begin_work(MirFunction *function);
void mir_end_work(MirFunction *function);

/* An empty block, which is not yet in the layout. */
MirBlock *mir_new_block(MirFunction *function);

/* Puts a block at the end of the layout. */
void mir_place_block(MirFunction *function, MirBlock *block);

/* A virtual register of `count` elements. */
MirOperand mir_new_register(MirFunction *function, uint32_t class, uint32_t count);

/* A virtual register of the same class, size and uniformity as another. */
MirOperand mir_new_register_like(MirFunction *function, MirOperand model);

/* Whether any register is a tuple. */
bool mir_has_tuples(const MirFunction *function);

/* Whether any instruction has a physical register for a result. If none has, they all hold still. */
bool mir_writes_physicals(const MirFunction *function);

/* Whether two instructions, whose results are virtual, do the same to the same sources. */
bool mir_are_alike(const MirFunction *function, const MirInstruction *left, const MirInstruction *right);

/* An instruction that is in no block, with MIR_NONE for every operand. */
MirInstruction *mir_new_instruction(MirFunction *function, uint32_t opcode, uint32_t result_count,
                                    uint32_t source_count);

/* Puts an instruction before `place`, or with NULL at the end of the block, and records it as the definition
 * of its results. A terminator's edges are the caller's to add. */
void mir_insert(MirFunction *function, MirBlock *block, MirInstruction *place, MirInstruction *instruction);

/* Inserts a `copy` before `place` and on its line, or an `undef` if the source is MIR_NONE. */
MirInstruction *mir_insert_copy(MirFunction *function, MirInstruction *place, MirOperand result,
                                MirOperand source);

/* Moves an instruction to just before `place`. */
void mir_move_before(MirFunction *function, MirInstruction *place, MirInstruction *instruction);

/* The first instruction of a block that is not a phi. */
MirInstruction *mir_after_phis(const MirBlock *block);

/* Takes an instruction out of its block. Its own links stay as they were. */
void mir_remove(MirInstruction *instruction);

/* Gives an instruction more sources, or one more. */
void mir_add_sources(MirFunction *function, MirInstruction *instruction, const MirOperand *sources,
                     uint32_t count);
static inline void mir_add_source(MirFunction *function, MirInstruction *instruction, MirOperand source) {
    mir_add_sources(function, instruction, &source, 1);
}

/* Adds a block, which has its terminator, to the predecessors of each of its successors. */
void mir_add_edges(MirFunction *function, MirBlock *block);

/* Fills in a block's successors, and returns how many there are. */
enum { MIR_MOST_SUCCESSORS = 2 };
uint32_t mir_successors(const MirFunction *function, const MirBlock *block,
                        MirBlock *successors[MIR_MOST_SUCCESSORS]);

/* The place of `predecessor` among a block's predecessors, and so among the sources of its phis. */
uint32_t mir_predecessor_index(const MirBlock *block, const MirBlock *predecessor);

/* Whether the loop with this header holds a block, at any depth. */
bool mir_is_in_loop(const MirBlock *block, const MirBlock *header);

#endif
