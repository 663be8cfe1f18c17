/* A chip of the R600 family as data: its opcodes, the layouts of its words, and its limits.
 *
 * Opcodes and fields have the same names on every chip, and a chip's table gives their numbers and places.
 * docs/evergreen.md explains the rules that the limits belong to. */
#ifndef SPRY_TARGET_R600_CHIP_H
#define SPRY_TARGET_R600_CHIP_H

#include <stdbool.h>
#include <stdint.h>

/* clang-format off */
typedef enum {
    R600_UNKNOWN,

    /* Floats. MUL, MULADD and DOT4 make 0 * x zero for any x. SET gives 1.0f, and SET_DX10 all ones. */
    R600_NOP, R600_MOV, R600_ADD, R600_MUL, R600_MUL_IEEE, R600_MULADD, R600_MULADD_IEEE, R600_FMA,
    R600_MAX, R600_MIN, R600_MAX_DX10, R600_MIN_DX10,
    R600_FRACT, R600_TRUNC, R600_CEIL, R600_RNDNE, R600_FLOOR,
    R600_SETE, R600_SETGT, R600_SETGE, R600_SETNE,
    R600_SETE_DX10, R600_SETGT_DX10, R600_SETGE_DX10, R600_SETNE_DX10,
    R600_CNDE, R600_CNDGT, R600_CNDGE,
    R600_EXP_IEEE, R600_LOG_IEEE, R600_RECIP_IEEE, R600_RECIPSQRT_IEEE, R600_SQRT_IEEE, R600_SIN, R600_COS,
    R600_LOG_CLAMPED, R600_RECIP_CLAMPED, R600_RECIPSQRT_CLAMPED,
    R600_DOT4, R600_DOT4_IEEE, R600_CUBE, R600_MAX4,

    /* Conversions. Those to integers round to nearest, so TRUNC comes first. */
    R600_FLT_TO_INT, R600_FLT_TO_UINT, R600_INT_TO_FLT, R600_UINT_TO_FLT,
    R600_FLT32_TO_FLT16, R600_FLT16_TO_FLT32,

    /* Integers. Shifts use five bits of their count, and SET gives all ones. */
    R600_AND_INT, R600_OR_INT, R600_XOR_INT, R600_NOT_INT, R600_ASHR, R600_LSHR, R600_LSHL,
    R600_ADD_INT, R600_SUB_INT, R600_ADDC_UINT, R600_SUBB_UINT,
    R600_MAX_INT, R600_MIN_INT, R600_MAX_UINT, R600_MIN_UINT,
    R600_MULLO_INT, R600_MULHI_INT, R600_MULLO_UINT, R600_MULHI_UINT, R600_RECIP_UINT,
    R600_MUL_UINT24, R600_MULHI_UINT24, R600_MULADD_UINT24,
    R600_SETE_INT, R600_SETGT_INT, R600_SETGE_INT, R600_SETNE_INT, R600_SETGT_UINT, R600_SETGE_UINT,
    R600_CNDE_INT, R600_CNDGT_INT, R600_CNDGE_INT,
    R600_BFE_UINT, R600_BFE_INT, R600_BFI_INT, R600_BFM_INT, R600_BIT_ALIGN_INT,
    R600_BFREV_INT, R600_BCNT_INT, R600_FFBH_UINT, R600_FFBH_INT, R600_FFBL_INT,

    /* The predicate, the index register and the barrier. */
    R600_PRED_SETE, R600_PRED_SETGT, R600_PRED_SETGE, R600_PRED_SETNE,
    R600_PRED_SETE_INT, R600_PRED_SETGT_INT, R600_PRED_SETGE_INT, R600_PRED_SETNE_INT,
    R600_PRED_SETGT_UINT, R600_PRED_SETGE_UINT,
    R600_MOVA_INT, R600_GROUP_BARRIER,

    /* Local memory: a byte address, then the data. A RET form puts the old value on queue A. The
     * comparing forms take the address, the value to compare with, and the new value. */
    R600_LDS_ADD, R600_LDS_SUB, R600_LDS_MIN_INT, R600_LDS_MAX_INT, R600_LDS_MIN_UINT, R600_LDS_MAX_UINT,
    R600_LDS_AND, R600_LDS_OR, R600_LDS_XOR, R600_LDS_CMP_STORE,
    R600_LDS_WRITE, R600_LDS_BYTE_WRITE, R600_LDS_SHORT_WRITE,
    R600_LDS_ADD_RET, R600_LDS_SUB_RET, R600_LDS_MIN_INT_RET, R600_LDS_MAX_INT_RET, R600_LDS_MIN_UINT_RET,
    R600_LDS_MAX_UINT_RET, R600_LDS_AND_RET, R600_LDS_OR_RET, R600_LDS_XOR_RET, R600_LDS_XCHG_RET,
    R600_LDS_CMP_XCHG_RET, R600_LDS_READ_RET, R600_LDS_BYTE_READ_RET, R600_LDS_UBYTE_READ_RET,
    R600_LDS_SHORT_READ_RET, R600_LDS_USHORT_READ_RET,

    /* Control flow. TEX and VTX run a fetch clause through the texture or the vertex cache. */
    R600_CF_NOP, R600_CF_TEX, R600_CF_VTX, R600_CF_WAIT_ACK,
    R600_CF_JUMP, R600_CF_PUSH, R600_CF_ELSE, R600_CF_POP,
    R600_CF_LOOP_START_DX10, R600_CF_LOOP_END, R600_CF_LOOP_BREAK, R600_CF_LOOP_CONTINUE,
    R600_CF_ALU, R600_CF_ALU_PUSH_BEFORE, R600_CF_ALU_POP_AFTER, R600_CF_ALU_POP2_AFTER, R600_CF_ALU_EXTENDED,
    R600_CF_ALU_CONTINUE, R600_CF_ALU_BREAK, R600_CF_ALU_ELSE_AFTER,
    R600_CF_MEM_RAT, R600_CF_MEM_RAT_CACHELESS, R600_CF_EXPORT, R600_CF_EXPORT_DONE,

    /* What MEM_RAT does. object.h says where an RTN form leaves the old value. */
    R600_RAT_STORE_TYPED, R600_RAT_STORE_RAW, R600_RAT_MSKOR,
    R600_RAT_CMPXCHG, R600_RAT_ADD, R600_RAT_SUB, R600_RAT_MIN_INT, R600_RAT_MIN_UINT, R600_RAT_MAX_INT,
    R600_RAT_MAX_UINT, R600_RAT_AND, R600_RAT_OR, R600_RAT_XOR, R600_RAT_INC_UINT, R600_RAT_DEC_UINT,
    R600_RAT_XCHG_RTN, R600_RAT_CMPXCHG_RTN, R600_RAT_ADD_RTN, R600_RAT_SUB_RTN, R600_RAT_MIN_INT_RTN,
    R600_RAT_MIN_UINT_RTN, R600_RAT_MAX_INT_RTN, R600_RAT_MAX_UINT_RTN, R600_RAT_AND_RTN, R600_RAT_OR_RTN,
    R600_RAT_XOR_RTN, R600_RAT_INC_UINT_RTN, R600_RAT_DEC_UINT_RTN,

    R600_VTX_FETCH,

    R600_OPCODE_COUNT
} R600Opcode;
/* clang-format on */

/* A layout of words, which says where the opcode is. */
typedef enum {
    R600_FORMAT_NONE, /* of an opcode that the chip lacks */
    R600_FORMAT_OP2,
    R600_FORMAT_OP3,
    R600_FORMAT_LDS,
    R600_FORMAT_CF,
    R600_FORMAT_CF_ALU,
    R600_FORMAT_CF_EXTENDED,
    R600_FORMAT_CF_RAT,
    R600_FORMAT_CF_EXPORT,
    R600_FORMAT_RAT, /* only a number within CF_RAT */
    R600_FORMAT_FETCH,
    R600_FORMAT_COUNT
} R600Format;

enum { R600_SLOT_X, R600_SLOT_Y, R600_SLOT_Z, R600_SLOT_W, R600_SLOT_TRANS, R600_SLOT_COUNT };

typedef enum {
    R600_IN_ANY_SLOT,
    R600_IN_VECTOR_SLOT,
    R600_IN_TRANS_SLOT,
    R600_IN_FOUR_SLOTS,   /* the same opcode in x, y, z and w */
    R600_IN_DISPUTED_SLOT /* accepted in any slot, but to be emitted in a vector slot */
} R600SlotRule;

typedef struct {
    const char *name;
    uint8_t format; /* R600Format */
    uint8_t number;
    uint8_t source_count;
    uint8_t slots; /* R600SlotRule */
    bool returns;  /* an LDS or RAT operation that gives the old value */
} R600OpcodeInfo;

/* Bits `low` and up of one word, which hold bits `shift` and up of a 32-bit member of a struct in isa.h. */
typedef struct {
    uint8_t word, low, width;
    uint8_t member; /* its offset in bytes */
    uint8_t shift;
} R600Field;

typedef struct {
    R600Field opcode;
    const R600Field *fields[3]; /* lists, each ended by a width of zero; those not needed are NULL */
} R600Layout;

enum {
    R600_CHANNELS = 4,
    R600_MOST_SOURCES = 3,
    R600_READ_CYCLES = 3,
    R600_VECTOR_SWIZZLES = 6,
    R600_TRANS_SWIZZLES = 4,
    R600_MOST_LITERALS = 4,
    R600_MOST_CONSTANT_PORTS = 4,
    R600_MOST_CACHE_SETS = 4,
    R600_CACHE_LINE = 16, /* vec4s */
    R600_CACHE_LINES = 256,
    R600_CONSTANT_BUFFERS = 16,
    R600_WAVEFRONT = 64
};

typedef struct {
    const char *name;
    uint32_t elf_flags;
    const R600OpcodeInfo *opcodes; /* by R600Opcode */
    const R600Layout *layouts;     /* by R600Format */
    uint32_t lds_opcode;           /* the op3 number that all LDS operations share */

    /* By bank swizzle, the cycle in which each source is read. */
    uint8_t vector_cycles[R600_VECTOR_SWIZZLES][R600_MOST_SOURCES];
    uint8_t trans_cycles[R600_TRANS_SWIZZLES][R600_MOST_SOURCES];
    uint32_t queue_swizzles;      /* a source may be the LDS queue under swizzles below this */
    uint32_t constant_ports;      /* of a bundle */
    uint32_t constant_port_width; /* the aligned channels of one vec4 that a port delivers */
    uint32_t trans_constants;     /* cache, literal and inline operands of the trans instruction */

    uint32_t cache_sets;
    uint32_t alu_clause_slots; /* literals included */
    uint32_t fetch_clause_length;

    uint32_t gpr_count;
    uint32_t clause_temporaries; /* the last GPRs, which a driver may keep from lasting beyond a clause */
    uint32_t lds_bytes;
    uint32_t most_invocations; /* in a workgroup */

    /* A loop takes a stack entry and a push one element. While anything is pushed, some more are in use. */
    uint32_t stack_entry_elements;
    uint32_t stack_spare_elements;
} R600Chip;

extern const R600Chip r600_cypress;

/* The chip that an ELF header's flags name, or NULL. */
const R600Chip *r600_chip_with_flags(uint32_t elf_flags);

/* The opcode that has this number, or R600_UNKNOWN. */
R600Opcode r600_find_opcode(const R600Chip *chip, R600Format format, uint32_t number);

#endif
