/* What earlier instructions say about how a later one is spelled: the types of literals, and the sets of
 * extended instructions. */
#ifndef SPRY_SPIRV_ID_FACTS_H
#define SPRY_SPIRV_ID_FACTS_H

#include "spirv/literal.h"
#include "spirv/operands.h"

/* SPIR-V's universal limit. */
enum { LARGEST_ID_BOUND = 0x3fffff };

/* Text that holds raw words has ids hidden among them, so its ids must not be numbered afresh. After
 * this comment and a bound N, each of %1 to %N-1 keeps its number, and a line that starts with a raw
 * word starts an instruction. */
#define FIXED_IDS_COMMENT "Fixed ids below:"

typedef struct {
    LiteralType literal; /* of a scalar type, and of its values */
    uint8_t set;         /* the ExtendedSet of an import */
} IdFact;

/* Indexed by id. */
typedef VECTOR(IdFact) IdFacts;

/* Notes what the instruction says about its result, if that is among `facts`. */
void learn_id_facts(Context *context, IdFacts *facts, const uint32_t *instruction);

/* All zeros for an id about which nothing is known. */
static inline IdFact id_fact(const IdFacts *facts, uint32_t id) {
    return id < facts->count ? facts->items[id] : (IdFact){0};
}

/* The type of the literal that a rule stands for, in an instruction that is complete up to there. */
LiteralType operand_literal_type(const IdFacts *facts, OperandRule rule, const uint32_t *instruction);

/* Fails unless the module has a header and whole instructions. */
void require_whole_instructions(Context *context, const uint32_t *words, uint32_t count);

/* Requires the same, and gives facts about nothing yet, for each id of the module. */
IdFacts start_id_facts(Context *context, const uint32_t *words, uint32_t count);

static inline uint32_t encoded_opcode(const uint32_t *instruction) {
    return instruction[0] & 0xffff;
}

static inline uint32_t encoded_size(const uint32_t *instruction) {
    return instruction[0] >> 16;
}

/* 0 if the instruction has no result, or the grammar lacks it. */
uint32_t encoded_result(const uint32_t *instruction);

/* Whether the grammar has the opcode, and the instruction is no shorter than its shortest form. */
bool has_required_words(const uint32_t *instruction);

#endif
