/* Twins are types that match logically: structs and arrays that differ only in their decorations.
 * Images that differ only in their format are twins too. */
#ifndef SPRY_LEGALIZE_TWINS_H
#define SPRY_LEGALIZE_TWINS_H

#include "edit/listing.h"

/* Stands for its operand, an image, as one of another format or as the pointer that it was loaded from, until
 * legalization ends. No shader has this opcode, it has no effect, and nothing checks or folds it. */
enum { IMAGE_CAST = OpImageQueryFormat };

/* Whether two types are the same or twins. */
bool types_match(const Listing *listing, uint32_t type, uint32_t other);

/* Inserts before `place` what defines `result` as a copy of `value` in `type`, a twin of its own type. */
void copy_to_twin(Listing *listing, const uint32_t *place, uint32_t type, uint32_t result, uint32_t value);

#endif
