/* What lowered code expects of whoever launches it.
 *
 * Memory is a table of regions, each of under 2 GiB. The first few are fixed, the module's buffer bindings
 * follow, and the launcher adds the rest: mapped memory and a kernel's buffer arguments.
 *
 * On a target that has regions, a pointer in memory is 64 bits: the offset, and above it the region. Shared
 * and private pointers are like any other, and invocation N's private memory starts N * `private_size` bytes
 * into its region. On any other target a pointer is a 32-bit offset in its space (lower/pointer.c tags those
 * that are not global), an access through one has MIR_REGION_NULL for a region, and each invocation's private
 * memory starts at 0. */
#ifndef SPRY_CODEGEN_INTERFACE_H
#define SPRY_CODEGEN_INTERFACE_H

#include "ir/signature.h"
#include "mir/mir.h"

enum {
    MIR_REGION_NULL, /* empty */
    MIR_REGION_ARGUMENTS,
    MIR_REGION_TABLES,
    MIR_REGION_SHARED,
    MIR_REGION_PRIVATE,
    MIR_FIRST_BINDING
};

/* Where a Physical32 kernel keeps a pointer in memory or in an integer, on a target that has regions, the
 * offset has only so many bits, and the region has the rest. Its arguments are still of 64 bits. */
enum { MIR_SHORT_OFFSET_BITS = 26 };

/* A function of the C library from one or two doubles to a double. */
typedef struct {
    const char *name;
    void (*address)(void);
} MirImport;

/* A word of the arguments or of a uniform buffer, in which the code takes so many low bits to be clear. */
typedef struct {
    uint32_t region, offset;
    uint32_t zeros;
    uint32_t stride; /* or that it takes for this small number, unless that is 0 */
} MirAssumption;

enum { MIR_MOST_ASSUMPTIONS = 16, MIR_LARGEST_ASSUMED_STRIDE = 4 };

/* The first compilation of a kernel lists what it would like, and assumes it all. If a dispatch finds that
 * too much, another is given the same list with fewer zeros, or other strides. */
typedef struct {
    VECTOR(MirAssumption) list;
    bool are_given;
} MirAssumptions;

enum { TILE_WIDTH = 32, TILE_HEIGHT = 16 };

/* Where code can run in tiles (lower/tiles.c), the last of its premises is a set, which is not empty if it
 * does. Its local size is then a tile's, and the launcher runs enough tiles to cover the workgroups. */
typedef struct {
    uint32_t workgroup[3];  /* the shader's own local size; zeros if it cannot */
    uint32_t counts_offset; /* of two words among the arguments, for the numbers of workgroups in x and y */
    bool is_used;
} MirTiling;

typedef struct {
    const char *name; /* of the entry point */
    bool is_kernel;
    uint32_t local_size[3]; /* zeros if only the launch will tell */
    uint32_t array_length;  /* of an array of descriptors that states none */

    /* Its bindings are region MIR_FIRST_BINDING and on. The push constants start MIR_REGION_ARGUMENTS, where
     * a kernel's arguments are at their natural alignment. Local memory is the launcher's to place, after the
     * module's own. On a target that has regions, a buffer starts its region. */
    Signature signature;

    /* What the code takes for granted of a dispatch. Lowering is given these, or else guesses them. The
     * signature does not depend on them. */
    Words premises;
    MirTiling tiling;

    VECTOR(MirImport) imports;
    VECTOR(uint8_t) tables; /* the content of MIR_REGION_TABLES */

    uint32_t arguments_size;
    uint32_t shared_size; /* without local arguments */
    uint32_t private_size;
    bool has_barriers;
    bool uses_addresses;     /* a pointer may lead to mapped memory */
    bool has_short_pointers; /* the launcher must refuse regions that these cannot tell */
} MirInterface;

#endif
