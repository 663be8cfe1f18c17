/* The opcodes that every target shares. Lowering emits only these, and each describes what one invocation
 * does. A target replaces most of them with its own, numbered from MIR_FIRST_TARGET_OPCODE.
 *
 * A truth value is a b32 of all zeros or all ones. A b64 is a double, and is only ever an operand or result
 * of float arithmetic, `pack`, `low`, `high` and `call`. A 64-bit integer is two b32; but a target that has
 * long integers also takes a packed one in `udiv`, and in `shl` and `shr` by a b32. The bits above a b8 or
 * b16 are unknown, so only `add`, `sub`, `mul`, the bitwise operations, `shl`, `select`, extensions, and what
 * moves data may have one. Any b32 or narrower source may be an immediate. Nothing traps: a division by zero,
 * a shift by the width or more, or a conversion out of range gives some value. */
#ifndef SPRY_MIR_OPCODES_H
#define SPRY_MIR_OPCODES_H

typedef enum {
    MIR_PURE = 1 << 0,        /* a function of its operands: may be moved, shared, or run needlessly */
    MIR_COMMUTATIVE = 1 << 1, /* in its first two sources */
    MIR_READS = 1 << 2,       /* reads memory, and may be dropped when its results are unused */
    MIR_WRITES = 1 << 3,      /* has an effect, and stays in place */
    MIR_CONVERGENT = 1 << 4,  /* depends on which invocations run it together */
    MIR_TERMINATOR = 1 << 5,  /* ends a block; its block operands are the successors, in order */
    MIR_OPTIONAL = 1 << 6,    /* lowering spells it out for a target that does not list it */

    MIR_SYMMETRIC = MIR_PURE | MIR_COMMUTATIVE,
    MIR_EXTRA = MIR_PURE | MIR_OPTIONAL
} MirProperty;

/* Each row is the enumerator, the name in text, the properties, and in a comment the sources. */
// clang-format off
#define MIR_OPCODES(X) \
    /* ---- Kept through selection ---- */ \
    X(PHI, "phi", 0)                          /* a value for each predecessor, in their order */ \
    X(COPY, "copy", MIR_PURE)                 /* a register, a part of one, or an immediate */ \
    X(UNDEF, "undef", MIR_PURE) \
    X(CONSTANT, "constant", MIR_PURE)         /* a constant operand, which fold-consts may fold away */ \
    X(DEBUG_VALUE, "debug_value", 0)          /* name, value; never counts as a use */ \
    X(INSERT, "insert", MIR_PURE)             /* see MIR_TUPLE */ \
    X(EXTRACT, "extract", MIR_PURE) \
    X(SEXT, "sext", MIR_PURE) \
    X(ZEXT, "zext", MIR_PURE) \
    X(JUMP, "jump", MIR_TERMINATOR)           /* block */ \
    X(BRANCH, "branch", MIR_TERMINATOR)       /* condition, block if true, block if false */ \
    X(RETURN, "return", MIR_TERMINATOR) \
    /* ---- Integers and truth values ---- */ \
    X(ADD, "add", MIR_SYMMETRIC) \
    X(SUB, "sub", MIR_PURE) \
    X(MUL, "mul", MIR_SYMMETRIC) \
    X(UMUL_HIGH, "umul_high", MIR_SYMMETRIC) \
    X(SMUL_HIGH, "smul_high", MIR_SYMMETRIC) \
    X(UDIV, "udiv", MIR_EXTRA) \
    X(SDIV, "sdiv", MIR_EXTRA) \
    X(AND, "and", MIR_SYMMETRIC) \
    X(OR, "or", MIR_SYMMETRIC) \
    X(XOR, "xor", MIR_SYMMETRIC) \
    X(SHL, "shl", MIR_PURE) \
    X(SHR, "shr", MIR_PURE) \
    X(SAR, "sar", MIR_PURE) \
    X(SMIN, "smin", MIR_SYMMETRIC) \
    X(SMAX, "smax", MIR_SYMMETRIC) \
    X(UMIN, "umin", MIR_SYMMETRIC) \
    X(UMAX, "umax", MIR_SYMMETRIC) \
    X(EQ, "eq", MIR_SYMMETRIC) \
    X(NE, "ne", MIR_SYMMETRIC) \
    X(SLT, "slt", MIR_PURE) \
    X(SLE, "sle", MIR_PURE) \
    X(ULT, "ult", MIR_PURE) \
    X(ULE, "ule", MIR_PURE) \
    X(SELECT, "select", MIR_PURE)             /* condition, value if true, value if false */ \
    X(CARRY, "carry", MIR_EXTRA)              /* 1 if the unsigned sum wraps, else 0 */ \
    X(BORROW, "borrow", MIR_EXTRA) \
    X(FUNNEL, "funnel", MIR_EXTRA)            /* high, low, count: the low word of high:low >> count % 32 */ \
    X(COUNT_BITS, "count_bits", MIR_EXTRA) \
    X(REVERSE_BITS, "reverse_bits", MIR_EXTRA) \
    X(LEADING_ZEROS, "leading_zeros", MIR_EXTRA)   /* -1 for zero */ \
    X(TRAILING_ZEROS, "trailing_zeros", MIR_EXTRA) /* -1 for zero */ \
    /* ---- Floats in a b32, and doubles in a b64 ---- */ \
    X(FADD, "fadd", MIR_SYMMETRIC) \
    X(FSUB, "fsub", MIR_PURE) \
    X(FMUL, "fmul", MIR_SYMMETRIC) \
    X(FDIV, "fdiv", MIR_PURE) \
    X(FMA, "fma", MIR_SYMMETRIC)              /* rounded once */ \
    X(FMAD, "fmad", MIR_SYMMETRIC)            /* rounded once or twice, whichever is quicker */ \
    X(FNEG, "fneg", MIR_PURE) \
    X(FABS, "fabs", MIR_PURE) \
    X(FMIN, "fmin", MIR_PURE)                 /* a < b ? a : b */ \
    X(FMAX, "fmax", MIR_PURE)                 /* a > b ? a : b */ \
    X(FMIN_NUMBER, "fmin_number", MIR_EXTRA)  /* a NaN gives way to a number */ \
    X(FMAX_NUMBER, "fmax_number", MIR_EXTRA) \
    X(SQRT, "sqrt", MIR_PURE) \
    X(FLOOR, "floor", MIR_PURE) \
    X(CEIL, "ceil", MIR_PURE) \
    X(TRUNC, "trunc", MIR_PURE) \
    X(ROUND_EVEN, "round_even", MIR_PURE) \
    X(FEQ, "feq", MIR_SYMMETRIC) \
    X(FNE, "fne", MIR_SYMMETRIC)              /* the one comparison that is true of a NaN */ \
    X(FLT, "flt", MIR_PURE) \
    X(FLE, "fle", MIR_PURE) \
    X(RSQRT, "rsqrt", MIR_EXTRA)              /* this and the next five: floats, at Vulkan's precision */ \
    X(EXP2, "exp2", MIR_EXTRA) \
    X(LOG2, "log2", MIR_EXTRA) \
    X(SIN, "sin", MIR_EXTRA) \
    X(COS, "cos", MIR_EXTRA) \
    X(DOT4, "dot4", MIR_EXTRA)                /* four floats, then the other four */ \
    X(CALL, "call", MIR_EXTRA)                /* an import's number, then its one or two doubles */ \
    /* ---- Conversions. An integer is a b32, and a float is as wide as its register. ---- */ \
    X(SIGNED_TO_FLOAT, "signed_to_float", MIR_PURE) \
    X(UNSIGNED_TO_FLOAT, "unsigned_to_float", MIR_PURE) \
    X(FLOAT_TO_SIGNED, "float_to_signed", MIR_PURE) \
    X(FLOAT_TO_UNSIGNED, "float_to_unsigned", MIR_PURE) \
    X(FLOAT_TO_DOUBLE, "float_to_double", MIR_PURE) \
    X(DOUBLE_TO_FLOAT, "double_to_float", MIR_PURE) \
    X(HALF_TO_FLOAT, "half_to_float", MIR_EXTRA)   /* from a b16 */ \
    X(FLOAT_TO_HALF, "float_to_half", MIR_EXTRA)   /* to a b16, rounding to nearest */ \
    X(PACK, "pack", MIR_PURE)                 /* a double's low word, and its high word */ \
    X(LOW, "low", MIR_PURE) \
    X(HIGH, "high", MIR_PURE) \
    /* ---- Dot products of signed bytes. A pair is two signed numbers of 16 bits, in a word. ---- */ \
    X(BYTE_PRODUCTS, "byte_products", MIR_EXTRA)   /* the pair a0 b0 + a1 b1, a2 b2 + a3 b3; no a is negative */ \
    X(NEGATED_BYTE_PRODUCTS, "negated_byte_products", MIR_EXTRA) /* of any bytes; only negated does it fit */ \
    X(ADD_PAIRS, "add_pairs", MIR_EXTRA) \
    X(SUM_PAIR, "sum_pair", MIR_EXTRA)        /* its sum, times a factor that fits in 15 bits and a sign */ \
    /* ---- The invocation and its memory ---- */ \
    X(BUILTIN, "builtin", MIR_PURE)           /* a MirBuiltin, an axis */ \
    X(LOAD, "load", MIR_READS)                /* see MIR_SPACE; a wider result has zeros above */ \
    X(LOAD_SIGNED, "load_signed", MIR_READS)  /* only reuse-ext makes this, or a wider result */ \
    X(STORE, "store", MIR_WRITES) \
    X(ATOMIC, "atomic", MIR_WRITES) \
    X(BARRIER, "barrier", MIR_WRITES | MIR_CONVERGENT) \
    X(FENCE, "fence", MIR_WRITES) \
    /* ---- Cooperative matrices: see matrix.h. A target has all of these if it has the product. ---- */ \
    X(MATRIX_FILL, "matrix_fill", MIR_CONVERGENT)           /* a word for every element of any tuple */ \
    X(MATRIX_TRANSPOSE, "matrix_transpose", MIR_CONVERGENT) /* a tuple, and how many lines it has */ \
    X(MATRIX_LOAD, "matrix_load", MIR_READS | MIR_CONVERGENT) \
    X(MATRIX_STORE, "matrix_store", MIR_WRITES | MIR_CONVERGENT) \
    X(MATRIX_PRODUCT, "matrix_product", MIR_CONVERGENT | MIR_OPTIONAL) \
    /* ---- Subgroups. Within a block, pure operations and `shuffle` also run on inactive lanes. ---- */ \
    X(BALLOT, "ballot", MIR_CONVERGENT | MIR_OPTIONAL)      /* a bit for each active lane where it holds */ \
    X(FIRST_LANE, "first_lane", MIR_CONVERGENT | MIR_OPTIONAL)  /* the lowest active lane's value */ \
    X(SHUFFLE, "shuffle", MIR_CONVERGENT | MIR_OPTIONAL)    /* value, lane modulo the subgroup's size */ \
    X(IF_ACTIVE, "if_active", MIR_CONVERGENT | MIR_OPTIONAL)    /* value, value for inactive lanes */
// clang-format on

#define MIR_ENUMERATOR(enumerator, name, properties) MIR_##enumerator,
typedef enum { MIR_OPCODES(MIR_ENUMERATOR) MIR_FIRST_TARGET_OPCODE } MirOpcode;
#undef MIR_ENUMERATOR

/* The sources of `extract`, and with MIR_INSERTED of `insert`. The field starts at element FIRST + INDEX,
 * and has as many elements as the value. FIRST and SPAN are immediates, and the field lies within the SPAN
 * elements from FIRST; a variable index that takes it outside reads some value, or writes nothing. With the
 * immediate 0 for INDEX, SPAN is the field's own size. */
enum { MIR_TUPLE, MIR_FIRST, MIR_SPAN, MIR_INDEX, MIR_INSERTED };

/* The sources of a memory access. It reaches byte INDEX * STRIDE + OFFSET of a region (see interface.h),
 * with INDEX and OFFSET unsigned and nothing wrapping. SPACE, BYTES and STRIDE are immediates. A load has
 * one result of 1 or 2 BYTES, or up to four of 4 BYTES each, which follow one another; a store has as many
 * sources from MIR_DATA on. An access that is partly out of range is wholly so.
 *
 * An atomic has the old value as its result, and from MIR_DATA a MirAtomic and its operands.
 * MIR_ATOMIC_COMPARE may be of 8 BYTES, as may any on a target that has long integers, and then each value is
 * two words, the low one first. An atomic and a fence say in their flags what they order. */
enum { MIR_SPACE, MIR_BYTES, MIR_REGION, MIR_ELEMENT, MIR_STRIDE, MIR_OFFSET, MIR_DATA };

typedef enum {
    MIR_SPACE_GLOBAL,    /* storage buffers, buffer addresses, and OpenCL's global and constant memory */
    MIR_SPACE_UNIFORM,   /* uniform buffers */
    MIR_SPACE_ARGUMENTS, /* push constants, or a kernel's arguments */
    MIR_SPACE_TABLES,    /* the module's own constant data */
    MIR_SPACE_SHARED,
    MIR_SPACE_PRIVATE, /* variables that must have an address; the others are registers and tuples */
    MIR_SPACE_ANY      /* a generic pointer: only its region tells */
} MirSpace;

typedef enum {
    MIR_ATOMIC_ADD,
    MIR_ATOMIC_AND,
    MIR_ATOMIC_OR,
    MIR_ATOMIC_XOR,
    MIR_ATOMIC_SMIN,
    MIR_ATOMIC_SMAX,
    MIR_ATOMIC_UMIN,
    MIR_ATOMIC_UMAX,
    MIR_ATOMIC_EXCHANGE,
    MIR_ATOMIC_COMPARE /* the value expected, then the new one */
} MirAtomic;

/* Global ids and subgroup ids are computed from these, and are taken to fit in 32 bits. */
typedef enum {
    MIR_LOCAL_ID,
    MIR_LOCAL_INDEX, /* only where the local size is known */
    MIR_LOCAL_SIZE,  /* only where it is not */
    MIR_GROUP_ID,
    MIR_GROUP_COUNT,
    MIR_GLOBAL_SIZE, /* only where the local size is not known */
    MIR_GLOBAL_OFFSET,
    MIR_DIMENSIONS,
    MIR_LANE /* in the subgroup */
} MirBuiltin;

#endif
