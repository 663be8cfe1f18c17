/* Instructions as structs, and their translation to and from words through a chip's field tables.
 *
 * Every member is 32 bits wide, so that one table serves both ways. A member that an instruction's format
 * lacks is ignored when encoding, and zero after decoding. A slot is 64 bits. */
#ifndef SPRY_TARGET_R600_ISA_H
#define SPRY_TARGET_R600_ISA_H

#include "target/r600/chip.h"

enum { R600_SLOT_WORDS = 2, R600_FETCH_WORDS = 4 };

/* ---- ALU instructions ---- */

/* What a source selects, beyond GPRs 0 to 127. */
enum {
    R600_SELECT_CACHE_0 = 128,
    R600_SELECT_CACHE_1 = 160,
    R600_SELECT_QUEUE_A = 219,
    R600_SELECT_QUEUE_A_POP = 221,
    R600_SELECT_ZERO = 248,
    R600_SELECT_ONE_FLOAT = 249,
    R600_SELECT_ONE = 250,
    R600_SELECT_MINUS_ONE = 251,
    R600_SELECT_HALF = 252,
    R600_SELECT_LITERAL = 253, /* the channel picks the word */
    R600_SELECT_PV = 254,
    R600_SELECT_PS = 255,
    R600_SELECT_CACHE_2 = 256,
    R600_SELECT_CACHE_3 = 288,
    R600_CACHE_SET_SELECTS = 32
};

typedef enum {
    R600_SOURCE_GPR,
    R600_SOURCE_CACHE,
    R600_SOURCE_INLINE,
    R600_SOURCE_LITERAL,
    R600_SOURCE_PREVIOUS, /* PV or PS */
    R600_SOURCE_QUEUE,
    R600_SOURCE_UNKNOWN
} R600SourceKind;

enum { R600_ALWAYS = 0, R600_IF_CLEAR = 2, R600_IF_SET = 3 };
enum { R600_TIMES_1, R600_TIMES_2, R600_TIMES_4, R600_TIMES_HALF };

typedef struct {
    uint32_t select, channel;
    uint32_t relative; /* adds AR.x to the GPR's number */
    uint32_t negate;
    uint32_t absolute; /* op2 only; applied before `negate` */
} R600Source;

typedef struct {
    R600Opcode opcode;
    R600Source sources[R600_MOST_SOURCES];
    uint32_t gpr, channel, relative;
    uint32_t write; /* decoded as 1 for op3, which always writes */
    uint32_t clamp;
    uint32_t output_modifier; /* R600_TIMES_ */
    uint32_t update_mask, update_predicate;
    uint32_t predicate;  /* R600_ALWAYS or R600_IF_ */
    uint32_t index_mode; /* 0 is AR.x */
    uint32_t swizzle;
    uint32_t lds_offset;
    uint32_t last; /* in its bundle */
} R600Alu;

R600SourceKind r600_source_kind(uint32_t select);

/* The select of the first vec4 that a cache set locks, and the set that a cache select belongs to. */
uint32_t r600_cache_select(uint32_t set);
uint32_t r600_cache_set(uint32_t select);

/* The bits of an inline constant. */
uint32_t r600_inline_value(uint32_t select);

/* ---- Fetches ---- */

enum { R600_FETCH_NO_INDEX_OFFSET = 2 };
enum { R600_NUMBER_INTEGER = 1 };
enum { R600_PICK_ZERO = 4, R600_PICK_ONE = 5, R600_PICK_NOTHING = 7 }; /* 0 to 3 pick a component */

enum {
    R600_DATA_8 = 0x01,
    R600_DATA_16 = 0x05,
    R600_DATA_32 = 0x0D,
    R600_DATA_32_32 = 0x1D,
    R600_DATA_32_32_32_32 = 0x22,
    R600_DATA_32_32_32 = 0x2F
};

typedef struct {
    R600Opcode opcode;
    uint32_t type; /* R600_FETCH_ */
    uint32_t buffer, buffer_index_mode;
    uint32_t source_gpr, source_channel, source_relative;
    uint32_t offset; /* in bytes, below 65,536 */
    uint32_t gpr, relative;
    uint32_t picks[R600_CHANNELS]; /* what each channel of `gpr` gets */
    uint32_t data_format, number_format, is_signed, use_resource_format, srf_mode, endian_swap;
    uint32_t mega_fetch, mega_fetch_count, no_stride, alternate_constants, whole_quad;
} R600Fetch;

/* ---- Control flow ---- */

enum { R600_LOCK_NONE, R600_LOCK_ONE_LINE, R600_LOCK_TWO_LINES, R600_LOCK_LOOP_INDEX };
enum { R600_RAT_INDEXED = 1, R600_RAT_INDEXED_ACK = 3 };

typedef struct {
    uint32_t buffer, mode, line;
    uint32_t index_mode; /* only in ALU_EXTENDED */
} R600Lock;

/* A store, an atomic or an export. */
typedef struct {
    R600Opcode operation; /* R600_RAT_ */
    uint32_t rat, rat_index_mode;
    uint32_t type; /* R600_RAT_INDEXED, or what an export goes to */
    uint32_t gpr, relative;
    uint32_t index_gpr; /* whose X counts words */
    uint32_t mask;      /* of the channels of `gpr` */
    uint32_t element_size, array_base, array_size, burst;
    uint32_t picks[R600_CHANNELS]; /* of an export */
    uint32_t mark;                 /* WAIT_ACK is to wait for this one */
} R600Output;

typedef struct {
    R600Opcode opcode;
    uint32_t address; /* of the clause or the target, in slots from the kernel's start */
    uint32_t count;   /* of an ALU clause's slots or a fetch clause's fetches; the words hold one less */
    uint32_t pop_count, constant, condition, jump_table;
    R600Lock locks[R600_MOST_CACHE_SETS]; /* an ALU clause has 0 and 1, and ALU_EXTENDED before it 2 and 3 */
    R600Output output;
    uint32_t end; /* an ALU clause has no such bit */
    uint32_t barrier, valid_pixel, whole_quad, alternate_constants;
} R600Control;

/* Whether the opcode runs a clause of that kind. */
bool r600_runs_alu_clause(const R600Chip *chip, R600Opcode opcode);
bool r600_runs_fetch_clause(R600Opcode opcode);

/* ---- Words ---- */

/* Each fills one slot, or two for a fetch. False if the chip lacks the opcode or a value is too wide. */
bool r600_encode_alu(const R600Chip *chip, const R600Alu *alu, uint32_t *words);
bool r600_encode_fetch(const R600Chip *chip, const R600Fetch *fetch, uint32_t *words);
bool r600_encode_control(const R600Chip *chip, const R600Control *control, uint32_t *words);

/* An opcode that the chip's table lacks comes out as R600_UNKNOWN. */
R600Alu r600_decode_alu(const R600Chip *chip, const uint32_t *words);
R600Fetch r600_decode_fetch(const R600Chip *chip, const uint32_t *words);
R600Control r600_decode_control(const R600Chip *chip, const uint32_t *words);

#endif
