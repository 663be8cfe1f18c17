/* Whether a bundle's operands fit the chip: its ports, its literals, and the cache lines that a clause locks.
 * This is the compiler's statement of the rules. The simulator has its own. */
#ifndef SPRY_TARGET_R600_PORTS_H
#define SPRY_TARGET_R600_PORTS_H

#include "target/r600/isa.h"
#include "target/r600/machine.h"

typedef enum {
    R600_ANY_HALVES, /* the hardware's rule */
    R600_XY_AND_ZW   /* that of LLVM's first fold-consts: one port for each kind of half */
} R600PortRule;

typedef struct {
    uint8_t kind;    /* R600SourceKind */
    uint8_t channel; /* of a GPR */
    uint8_t buffer;  /* of a cache read */
    uint32_t value; /* a literal's bits, a cache read's word, or a number that tells a channel's GPRs apart */
} R600Read;

/* What a bundle reads, by slot. An empty slot has no sources. */
typedef struct {
    uint8_t counts[R600_SLOT_COUNT];
    R600Read reads[R600_SLOT_COUNT][R600_MOST_SOURCES];
} R600Reads;

/* How an operand of r600_alu_sources is read, unless it is forwarded. A register must have its channel. A
 * name, which is an address to be relocated, is the literal 0, as no other literal is. */
R600Read r600_read_of(const MirFunction *function, MirOperand operand);

/* The first rule that a bundle's reads break. */
typedef enum {
    R600_FITS,
    R600_TOO_MANY_PORTS, /* of the constant cache */
    R600_TOO_MANY_LITERALS,
    R600_TOO_MANY_IN_TRANS, /* constants of any kind */
    R600_NO_SWIZZLE
} R600Fit;

/* If the reads fit, `swizzles` gets a bank swizzle for each slot. */
R600Fit r600_check_reads(const R600Chip *chip, R600PortRule rule, const R600Reads *reads,
                         uint8_t swizzles[R600_SLOT_COUNT]);

static inline bool r600_reads_fit(const R600Chip *chip, R600PortRule rule, const R600Reads *reads,
                                  uint8_t swizzles[R600_SLOT_COUNT]) {
    return r600_check_reads(chip, rule, reads, swizzles) == R600_FITS;
}

/* Fills in the distinct literals of reads that fit, and returns how many there are. */
uint32_t r600_literals(const R600Reads *reads, uint32_t literals[R600_MOST_LITERALS]);

/* The cache lines that a clause reads. Zeros are none. */
typedef struct {
    uint32_t count;
    uint16_t lines[2 * R600_MOST_CACHE_SETS]; /* buffer * R600_CACHE_LINES + line, rising */
} R600Lines;

/* Adds the line of a word, unless the chip's sets could then not lock them all. The order does not matter. */
bool r600_add_line(const R600Chip *chip, R600Lines *lines, uint32_t buffer, uint32_t word);

/* Fills in the fewest sets that lock the lines, from set 0 on, and returns how many that is. */
uint32_t r600_lock_lines(const R600Lines *lines, R600Lock locks[R600_MOST_CACHE_SETS]);

#endif
