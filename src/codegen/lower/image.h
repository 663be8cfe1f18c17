/* What the files that lower images share.
 *
 * An image instruction becomes ordinary loads and arithmetic, once for each state that its image and its
 * sampler may be in (codegen/descriptors.h). A handle is two words: the numbers of the two descriptors. */
#ifndef SPRY_CODEGEN_LOWER_IMAGE_H
#define SPRY_CODEGEN_LOWER_IMAGE_H

#include <stddef.h>

#include "codegen/descriptors.h"
#include "codegen/lower/lowering.h"
#include "image/formats.h"
#include "image/operation.h"

/* Red, green, blue and alpha, as floats or integers; or the words that hold them in memory. */
typedef struct {
    MirOperand at[4];
} Texel;

/* The current instruction, for one pair of states. */
typedef struct {
    Lowering *lowering;
    ImageOperation operation;
    MirOperand image, sampler; /* the numbers of their descriptors */
    ImageState image_state;
    SamplerState sampler_state;
    const spry_texel_format *format;
} ImageUse;

/* ---- handles.c ---- */

/* The handles that a pointer to an image variable, or to an element of one, points at. */
const Value *load_handles(Lowering *lowering, const Pointer *pointer, const Layout *layout);

/* The states, at least one, of the image or the sampler that one word of a handle may stand for. A word that
 * cannot be traced is replaced by one that is certain to be in range. */
Words possible_states(Lowering *lowering, MirOperand *descriptor, bool of_sampler);

/* The next set of the premises. Where they were not given, it is added: the guess, if there is one. */
Words take_set(Lowering *lowering, const uint32_t *guess);

/* Word `index` from `offset` in the arguments, which must be in range in every lane. */
MirOperand fixed_argument(Lowering *lowering, MirOperand index, size_t offset);

/* The word at `offset` in a descriptor, or in its LevelDescriptor number `level`. */
MirOperand descriptor_word(Lowering *lowering, MirOperand descriptor, size_t offset);
MirOperand level_word(Lowering *lowering, MirOperand descriptor, MirOperand level, size_t offset);

#define IMAGE_FIELD(use, field) descriptor_word((use)->lowering, (use)->image, offsetof(Descriptor, field))
#define SAMPLER_FIELD(use, field) \
    descriptor_word((use)->lowering, (use)->sampler, offsetof(Descriptor, field))

/* ---- texel.c ---- */

/* From the words of a texel to its values, and back for a storage image's format. */
Texel decode_texel(Lowering *lowering, const spry_texel_format *format, Texel words);
Texel encode_texel(Emitter *out, const spry_texel_format *format, Texel values);

/* 1, as the format's values are. */
MirOperand texel_one(const spry_texel_format *format);

/* ---- image.c ---- */

/* Two arms that each give a texel. The first runs where the condition holds. */
typedef struct {
    MirBlock *second, *after;
    Texel variables;
} Fork;

Fork open_fork(Emitter *out, MirOperand condition);
void start_second_arm(Emitter *out, const Fork *fork, Texel first);
Texel close_fork(Emitter *out, const Fork *fork, Texel second);

/* Component `index` of an operand, as a float or a 32-bit integer. */
MirOperand image_operand(Lowering *lowering, uint32_t position, uint32_t index);

typedef struct {
    MirOperand size[3];
    MirOperand start, row_pitch, slice_pitch;
} Level;

/* A number out of range gives some level. */
Level find_level(const ImageUse *use, MirOperand number);

/* The index of a texel in its image's memory. */
MirOperand texel_index(Emitter *out, const Level *level, MirOperand x, MirOperand y, MirOperand slice);

/* The words of the texel there, or zeros if that is outside the memory. */
Texel load_texel_words(const ImageUse *use, MirOperand index);

/* The same for it and the next, in one access. */
enum { LARGEST_PAIRED_TEXEL = 8 };
void load_texel_pair(const ImageUse *use, MirOperand index, Texel pair[2]);

Texel swizzle_texel(const ImageUse *use, Texel texel);

/* ---- sample.c ---- */

/* For IMAGE_SAMPLE and IMAGE_GATHER. */
Texel sample_image(const ImageUse *use);

#endif
