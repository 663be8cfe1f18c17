/* Vector machine IR: what a workgroup does, on any CPU whose vectors have the function's `lanes` words.
 *
 * A b32 or b64 is in a general register, and the class SIMD_VECTOR in a vector register. A mask is a vector
 * whose lanes are all ones or all zeros. A vector is made of quads, of four lanes each. A double or a 64-bit
 * integer takes two neighbouring lanes, so a vector of words widens to two halves: the first has lanes 0 and
 * 1 of each quad, and the second lanes 2 and 3. */
#ifndef SPRY_CODEGEN_SIMD_OPCODES_H
#define SPRY_CODEGEN_SIMD_OPCODES_H

#include "mir/target.h"

enum { SIMD_VECTOR = MIR_FIRST_TARGET_CLASS };
enum { SIMD_WORD_BYTES = 4, SIMD_QUAD_LANES = 4, SIMD_QUAD_BYTES = 16, SIMD_MOST_LANES = 16 };

/* The only physical registers, which hold still: see abi.h. */
enum { SIMD_WORKER, SIMD_FRAME, SIMD_PHYSICAL_COUNT };

/* The sources of an address: a b64; a b64 or none; then immediates: 1, 2, 4 or 8, and a signed one. */
enum { SIMD_BASE, SIMD_INDEX, SIMD_SCALE, SIMD_DISPLACEMENT, SIMD_AFTER_ADDRESS };

/* Those of a comparison, which is as wide as its left one, and what follows them in a `choose` or `jump_if`.
 */
enum { SIMD_CONDITION, SIMD_LEFT, SIMD_RIGHT, SIMD_IF_TRUE, SIMD_IF_FALSE };

/* Flipping the lowest bit negates one. */
typedef enum {
    SIMD_EQUAL,
    SIMD_NOT_EQUAL,
    SIMD_BELOW,
    SIMD_ABOVE_EQUAL,
    SIMD_BELOW_EQUAL,
    SIMD_ABOVE,
    SIMD_LESS,
    SIMD_GREATER_EQUAL,
    SIMD_LESS_EQUAL,
    SIMD_GREATER,
    SIMD_CONDITION_COUNT
} SimdCondition;

/* Each row is the enumerator, the name, the properties, and the signature: a letter for the result if there
 * is one, a colon, and a letter for each source. A machine that lacks one that is MIR_OPTIONAL never sees it.
 *
 *     v  a vector      n  a general register, as wide as the result    a  an address
 *     w  a b32         r  the same, or a signed immediate              g  one with a vector for an index
 *     l  a b64         i  an immediate                                 c  a comparison
 *     b  a block       k  a vector or an immediate                     s  a name
 *
 * Of the shared opcodes there are phi, copy, undef, debug_value, jump, return and fence; sext and zext from a
 * b32 to a b64; `constant`, which loads a vector from the pool; and in general registers add, sub, mul, and,
 * or, xor, the shifts, and udiv by anything but zero. */
// clang-format off
#define SIMD_FLOAT_PAIR(X, NAME, name, properties, signature) \
    X(VF##NAME, "v.f" name, properties, signature) X(VD##NAME, "v.d" name, properties, signature)

#define SIMD_OPCODES(X) \
    /* ---- General registers ---- */ \
    X(LOWEST_ONE, "s.lowest_one", MIR_PURE, "w:w")      /* its place, in a word that is not zero */ \
    X(CLEAR_LOWEST, "s.clear_lowest", MIR_PURE, "w:w") \
    X(ADDRESS, "s.address", MIR_PURE, "l:a") \
    X(SET, "s.set", MIR_PURE, "w:c")                    /* all ones or all zeros */ \
    X(CHOOSE, "s.choose", MIR_PURE, "n:cnn") \
    X(JUMP_IF, "s.jump_if", MIR_TERMINATOR, ":cbb") \
    X(LOAD8, "s.load8", MIR_READS, "n:a") X(LOAD16, "s.load16", MIR_READS, "n:a") /* with zeros above */ \
    X(LOAD32, "s.load32", MIR_READS, "n:a") X(LOAD64, "s.load64", MIR_READS, "l:a") \
    X(LOAD8_SIGNED, "s.load8_signed", MIR_READS, "n:a") X(LOAD16_SIGNED, "s.load16_signed", MIR_READS, "n:a") \
    X(STORE8, "s.store8", MIR_WRITES, ":aw") X(STORE16, "s.store16", MIR_WRITES, ":aw") \
    X(STORE32, "s.store32", MIR_WRITES, ":aw") X(STORE64, "s.store64", MIR_WRITES, ":al") \
    X(PREFETCH, "s.prefetch", MIR_WRITES, ":a")         /* into the second cache; any address will do */ \
    /* These give the old value, and order nothing: that takes a fence. */ \
    X(ATOMIC_ADD, "s.atomic_add", MIR_WRITES, "n:an") X(ATOMIC_SWAP, "s.atomic_swap", MIR_WRITES, "n:an") \
    X(ATOMIC_COMPARE, "s.atomic_compare", MIR_WRITES, "n:ann") /* the value expected, then the new one */ \
    /* ---- Between the two kinds of register ---- */ \
    X(VBROADCAST, "v.broadcast", MIR_PURE, "v:w") \
    X(VFIRST, "v.first", MIR_PURE, "w:v")               /* lane 0 */ \
    X(VLANE, "v.lane", MIR_EXTRA, "w:vi") \
    X(VINSERT, "v.insert", MIR_EXTRA, "v:vwi")          /* with this word in that lane */ \
    X(VBITS, "v.bits", MIR_PURE, "w:v")                 /* a bit for each lane of a mask */ \
    X(JUMP_ANY, "v.jump_any", MIR_TERMINATOR, ":vbb") X(JUMP_ALL, "v.jump_all", MIR_TERMINATOR, ":vbb") \
    /* ---- Integers ---- */ \
    X(VZERO, "v.zero", MIR_PURE, "v:") X(VONES, "v.ones", MIR_PURE, "v:") \
    X(VADD, "v.add", MIR_SYMMETRIC, "v:vv") X(VSUB, "v.sub", MIR_PURE, "v:vv") \
    X(VMUL, "v.mul", MIR_SYMMETRIC, "v:vv") \
    X(VUMUL_HIGH, "v.umul_high", MIR_SYMMETRIC, "v:vv") X(VSMUL_HIGH, "v.smul_high", MIR_SYMMETRIC, "v:vv") \
    X(VAND, "v.and", MIR_SYMMETRIC, "v:vv") X(VOR, "v.or", MIR_SYMMETRIC, "v:vv") \
    X(VXOR, "v.xor", MIR_SYMMETRIC, "v:vv") X(VNOT, "v.not", MIR_EXTRA, "v:v") \
    X(VAND_NOT, "v.and_not", MIR_PURE, "v:vv")          /* a & ~b */ \
    X(VSHL, "v.shl", MIR_PURE, "v:vk") X(VSHR, "v.shr", MIR_PURE, "v:vk") /* an immediate is 1 to 31 */ \
    X(VSAR, "v.sar", MIR_PURE, "v:vk") \
    X(VSHL64, "v.shl64", MIR_PURE, "v:vv") X(VSHR64, "v.shr64", MIR_PURE, "v:vv") \
    X(VSMIN, "v.smin", MIR_SYMMETRIC, "v:vv") X(VSMAX, "v.smax", MIR_SYMMETRIC, "v:vv") \
    X(VUMIN, "v.umin", MIR_SYMMETRIC, "v:vv") X(VUMAX, "v.umax", MIR_SYMMETRIC, "v:vv") \
    X(VEQ, "v.eq", MIR_SYMMETRIC, "v:vv") X(VSGT, "v.sgt", MIR_PURE, "v:vv") X(VUGT, "v.ugt", MIR_EXTRA, "v:vv") \
    X(VSELECT, "v.select", MIR_PURE, "v:vvv")           /* mask, if set, if clear */ \
    /* ---- Pairs of 16 bits. A machine has the first two of the optional ones, or the last two. ---- */ \
    X(VADD16, "v.add16", MIR_SYMMETRIC, "v:vv") X(VSUB16, "v.sub16", MIR_PURE, "v:vv") \
    X(VMIXED_BYTE_PRODUCTS, "v.mixed_byte_products", MIR_EXTRA, "v:vv") /* unsigned by signed, where it fits */ \
    X(VPAIR_PRODUCTS, "v.pair_products", MIR_EXTRA, "v:vv")             /* a0 b0 + a1 b1, signed, as a word */ \
    X(VSIGNED_BYTE_PRODUCTS, "v.signed_byte_products", MIR_EXTRA, "v:vv") /* modulo 2^16 */ \
    X(VSUM_PAIR, "v.sum_pair", MIR_EXTRA, "v:v") \
    /* ---- Moving lanes. All but the first three work within each quad. ---- */ \
    X(VSHUFFLE, "v.shuffle", MIR_PURE, "v:vv")          /* the values, then for each lane its source, modulo */ \
    X(VPERMUTE, "v.permute", MIR_PURE, "v:vi")          /* each lane's source in four bits; not for 16 lanes */ \
    X(VQUAD, "v.quad", MIR_PURE, "v:vi")                /* with that quad as its first */ \
    X(VSHUFFLE_BYTES, "v.shuffle_bytes", MIR_PURE, "v:vv") /* each byte's source, or 128 and more for zero */ \
    X(VZIP_LOW, "v.zip_low", MIR_PURE, "v:vv")          /* a0 b0 a1 b1 */ \
    X(VZIP_HIGH, "v.zip_high", MIR_PURE, "v:vv")        /* a2 b2 a3 b3 */ \
    X(VLOW_PAIRS, "v.low_pairs", MIR_PURE, "v:vv")      /* a0 a1 b0 b1 */ \
    X(VHIGH_PAIRS, "v.high_pairs", MIR_PURE, "v:vv")    /* a2 a3 b2 b3 */ \
    X(VEVEN, "v.even", MIR_PURE, "v:vv")                /* a0 a2 b0 b2 */ \
    X(VODD, "v.odd", MIR_PURE, "v:vv")                  /* a1 a3 b1 b3 */ \
    /* ---- Floats, each followed by the same on doubles. They mean what the shared opcodes do. ---- */ \
    SIMD_FLOAT_PAIR(X, ADD, "add", MIR_SYMMETRIC, "v:vv") SIMD_FLOAT_PAIR(X, SUB, "sub", MIR_PURE, "v:vv") \
    SIMD_FLOAT_PAIR(X, MUL, "mul", MIR_SYMMETRIC, "v:vv") SIMD_FLOAT_PAIR(X, DIV, "div", MIR_PURE, "v:vv") \
    SIMD_FLOAT_PAIR(X, MIN, "min", MIR_PURE, "v:vv") SIMD_FLOAT_PAIR(X, MAX, "max", MIR_PURE, "v:vv") \
    SIMD_FLOAT_PAIR(X, MUL_ADD, "mul_add", MIR_SYMMETRIC, "v:vvv")                    /* a * b + c */ \
    SIMD_FLOAT_PAIR(X, SUB_MUL, "sub_mul", MIR_SYMMETRIC, "v:vvv")                    /* c - a * b */ \
    SIMD_FLOAT_PAIR(X, MUL_SUB, "mul_sub", MIR_SYMMETRIC | MIR_OPTIONAL, "v:vvv")     /* a * b - c */ \
    X(VFMUL_ADD_LANE, "v.fmul_add_lane", MIR_EXTRA, "v:vviv")    /* a * that lane of each quad of b + c */ \
    SIMD_FLOAT_PAIR(X, NEG, "neg", MIR_EXTRA, "v:v") SIMD_FLOAT_PAIR(X, ABS, "abs", MIR_EXTRA, "v:v") \
    SIMD_FLOAT_PAIR(X, SQRT, "sqrt", MIR_PURE, "v:v") SIMD_FLOAT_PAIR(X, FLOOR, "floor", MIR_PURE, "v:v") \
    SIMD_FLOAT_PAIR(X, CEIL, "ceil", MIR_PURE, "v:v") SIMD_FLOAT_PAIR(X, TRUNC, "trunc", MIR_PURE, "v:v") \
    SIMD_FLOAT_PAIR(X, ROUND_EVEN, "round_even", MIR_PURE, "v:v") \
    SIMD_FLOAT_PAIR(X, EQ, "eq", MIR_SYMMETRIC, "v:vv") SIMD_FLOAT_PAIR(X, NE, "ne", MIR_SYMMETRIC | MIR_OPTIONAL, "v:vv") \
    SIMD_FLOAT_PAIR(X, LT, "lt", MIR_PURE, "v:vv") SIMD_FLOAT_PAIR(X, LE, "le", MIR_PURE, "v:vv") \
    /* ---- Conversions. One to doubles says which half it makes, and one from doubles takes both. ---- */ \
    X(VSIGNED_TO_FLOAT, "v.signed_to_float", MIR_PURE, "v:v") \
    X(VUNSIGNED_TO_FLOAT, "v.unsigned_to_float", MIR_EXTRA, "v:v") \
    X(VFLOAT_TO_SIGNED, "v.float_to_signed", MIR_PURE, "v:v") \
    X(VFLOAT_TO_UNSIGNED, "v.float_to_unsigned", MIR_PURE, "v:v") \
    X(VHALF_TO_FLOAT, "v.half_to_float", MIR_PURE, "v:v") X(VFLOAT_TO_HALF, "v.float_to_half", MIR_PURE, "v:v") \
    /* Packed halves fill one side of a vector, which is its first or its second half. */ \
    X(VPACKED_TO_FLOAT, "v.packed_to_float", MIR_PURE, "v:vi") /* from that side */ \
    X(VFLOAT_TO_PACKED, "v.float_to_packed", MIR_PURE, "v:v")  /* to side 0 */ \
    X(VSIGNED_TO_DOUBLE, "v.signed_to_double", MIR_PURE, "v:vi") \
    X(VFLOAT_TO_DOUBLE, "v.float_to_double", MIR_PURE, "v:vi") \
    X(VDOUBLE_TO_SIGNED, "v.double_to_signed", MIR_PURE, "v:vv") \
    X(VDOUBLE_TO_FLOAT, "v.double_to_float", MIR_PURE, "v:vv") \
    /* ---- Vectors in memory. A narrow access has a byte or two for each lane. ---- */ \
    X(VLOAD, "v.load", MIR_READS, "v:a") X(VLOAD_BROADCAST, "v.load_broadcast", MIR_READS, "v:a") \
    X(VLOAD8, "v.load8", MIR_READS, "v:a") X(VLOAD16, "v.load16", MIR_READS, "v:a") \
    X(VLOAD8_SIGNED, "v.load8_signed", MIR_READS, "v:a") X(VLOAD16_SIGNED, "v.load16_signed", MIR_READS, "v:a") \
    X(VLOAD_HALVES, "v.load_halves", MIR_READS, "v:a") X(VSTORE_HALVES, "v.store_halves", MIR_WRITES, ":av") /* as floats */ \
    X(VLOAD_QUAD, "v.load_quad", MIR_READS, "v:a")      /* the same one into all */ \
    X(VLOAD_INTO_QUAD, "v.load_into_quad", MIR_READS, "v:avi") /* the vector, with that quad replaced */ \
    X(VGATHER, "v.gather", MIR_READS | MIR_OPTIONAL, "v:gv") /* in the lanes of a mask; the others get zero */ \
    X(VSTORE, "v.store", MIR_WRITES, ":av") \
    X(VSTORE8, "v.store8", MIR_WRITES, ":av") X(VSTORE16, "v.store16", MIR_WRITES, ":av") \
    X(VSTORE_QUAD, "v.store_quad", MIR_WRITES, ":avi") \
    X(VSTORE_PIECE, "v.store_piece", MIR_WRITES, ":avii") /* of the first quad: from this byte, 1, 2, 4 or 8, aligned */ \
    X(VSTORE_MASKED, "v.store_masked", MIR_WRITES | MIR_OPTIONAL, ":avv") /* the values, then the mask */ \
    /* ---- These lose every register, and find their operands at SIMD_FRAME_CALL. ---- */ \
    X(BARRIER, "s.barrier", MIR_WRITES, ":")            /* lets the workgroup's other lane groups catch up */ \
    X(CALL, "v.call", MIR_WRITES, ":i")                 /* an import, on each lane's one or two doubles */ \
    X(INVOKE, "s.invoke", MIR_WRITES, ":")              /* a C function of integers or pointers */ \
    X(PROBE, "s.probe", MIR_WRITES, ":")                /* gives 1 if the processor runs the target's code, else 0 */ \
    /* ---- For an object's launcher ---- */ \
    X(SYMBOL, "s.symbol", MIR_PURE, "l:s")              /* its address */ \
    X(POOL, "s.pool", MIR_PURE, "l:")                   /* that of the pool */ \
    X(FLOAT_CONTROL, "s.float_control", MIR_WRITES, "w:w") /* sets rounding and the like; gives the old setting */

#define SIMD_ENUMERATOR(enumerator, ...) SIMD_##enumerator,
typedef enum {
    SIMD_BEFORE_FIRST_OPCODE = MIR_FIRST_TARGET_OPCODE - 1,
    SIMD_OPCODES(SIMD_ENUMERATOR)
    SIMD_AFTER_LAST_OPCODE
} SimdOpcode;
#undef SIMD_ENUMERATOR
// clang-format on

/* Its text begins "target simd". The verifier holds each instruction to its signature. */
extern const MirTarget simd_target;

#endif
