/* What an entry point takes from whoever dispatches it. Every engine and every target describes it so. */
#ifndef SPRY_IR_SIGNATURE_H
#define SPRY_IR_SIGNATURE_H

#include "base/vector.h"
#include "spry/device.h"

/* The elements that are listed of an array of descriptors of unknown length. */
enum { USUAL_ARRAY_LENGTH = 64, LARGEST_ARRAY_LENGTH = 1 << 12 };

typedef struct {
    uint32_t set, binding, element;
    const char *name; /* or NULL */
    bool is_uniform;  /* a uniform buffer */
    bool is_optional; /* a later element of an array of unknown length: if nothing is bound, it is empty */
    uint32_t least_size;

    /* In compiled code, the word of the arguments where OpArrayLength finds the buffer's size. */
    uint32_t size_offset; /* or UINT32_MAX if nothing asks */
} KernelBinding;

/* One of an OpenCL kernel's. */
typedef struct {
    spry_argument_kind kind;
    const char *name; /* or NULL */
    uint32_t offset;  /* among the arguments of compiled code */
    uint32_t size;
} KernelArgument;

/* An image, a sampler or both. */
typedef struct {
    uint32_t set, binding, element;
    const char *name; /* or NULL */
    bool is_in_array, is_optional;
    bool has_image, has_sampler;
    bool is_storage, is_integer, is_cube; /* by the image's type */
    uint32_t descriptor_offset;           /* among the arguments of compiled code */
} KernelImage;

typedef struct {
    VECTOR(KernelBinding) bindings;
    VECTOR(KernelArgument) arguments;
    uint32_t push_size;
    VECTOR(KernelImage) images;

} Signature;

#endif
