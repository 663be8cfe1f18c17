/* An object file: ELF32 in LLVM's layout, and the ABI by which its kernels are launched.
 *
 * T0.xyz is the local id and T1.xyz the group id. Pointers are 32-bit byte addresses, into LDS or into one
 * global memory, which RAT 0 writes. A program-scope constant is at an offset into R600_BUFFER_TEXT. */
#ifndef SPRY_TARGET_R600_OBJECT_H
#define SPRY_TARGET_R600_OBJECT_H

#include "base/text.h"
#include "target/r600/chip.h"

/* Byte offsets in constant buffer 0. A kernel's arguments are aligned relative to the first. After the last,
 * aligned to 4, come the number of dimensions and the three global offsets. */
enum {
    R600_ABI_GROUP_COUNT = 0,
    R600_ABI_GLOBAL_SIZE = 12,
    R600_ABI_LOCAL_SIZE = 24,
    R600_ABI_ARGUMENTS = 36
};

/* What a fetch can read, always by byte address.
 *
 * A returning atomic writes the old value to the word of R600_BUFFER_RETURN that its data GPR's Y counts.
 * There is a word for each invocation of the dispatch. The atomic must be marked and of type
 * R600_RAT_INDEXED_ACK, and WAIT_ACK must come before the fetch. CMPXCHG compares with W and stores X. */
enum { R600_BUFFER_GLOBAL = 1, R600_BUFFER_TEXT = 2, R600_BUFFER_ARGUMENTS = 3, R600_BUFFER_RETURN = 4 };

/* A kernel that has a note takes a group id to fit in 24 bits, and a global address in 31. */
enum { R600_MOST_GROUPS = 1 << 24 };

enum { R600_KERNEL_ALIGNMENT = 256, R600_CONSTANT_BUFFER_BYTES = R600_CACHE_LINES * R600_CACHE_LINE * 16 };

/* How a kernel gets its inputs. All but the first are described by a note, which LLVM does not write. */
typedef enum {
    R600_INTERFACE_LLVM,   /* an OpenCL kernel, whose layout is inferred from the arguments given */
    R600_INTERFACE_KERNEL, /* the same ABI, with `arguments` to state the layout */
    R600_INTERFACE_SHADER  /* `bindings` and push constants */
} R600Interface;

typedef enum { R600_ARGUMENT_VALUE, R600_ARGUMENT_GLOBAL, R600_ARGUMENT_LOCAL } R600ArgumentKind;

typedef struct {
    uint32_t kind;         /* R600ArgumentKind */
    uint32_t offset, size; /* in constant buffer 0; a pointer has 4 bytes */
} R600Argument;

/* Every binding is in global memory, where a variable index can reach it. */
typedef struct {
    uint32_t set, binding, element;
    uint32_t least_size;      /* a shorter buffer is refused */
    uint32_t address_offset;  /* where constant buffer 0 has its address, or 0 for nowhere */
    uint32_t size_offset;     /* and its size in bytes */
    uint32_t constant_buffer; /* 1 to 15 if its first 64 KiB are also that constant buffer, else 0 */
} R600Binding;

typedef struct {
    const char *name;
    uint32_t offset, size; /* bytes of the text; the offset is a multiple of R600_KERNEL_ALIGNMENT */
    uint32_t gpr_count;
    uint32_t stack_size; /* entries */
    uint32_t lds_words;  /* local arguments are placed after these */

    R600Interface interface;
    uint32_t local_size[3];          /* zeros leave it to the launch */
    uint32_t push_offset, push_size; /* in constant buffer 0 */
    VECTOR(R600Argument) arguments;
    VECTOR(R600Binding) bindings;
} R600Kernel;

typedef struct {
    const char *name;
    uint32_t offset, size; /* bytes of the text */
} R600Constant;

typedef struct {
    const R600Chip *chip;
    Words text;                     /* the kernels, and after them the constants */
    VECTOR(R600Kernel) kernels;     /* by rising offset */
    VECTOR(R600Constant) constants; /* only their names depend on this list */
    Words relocations;              /* byte offsets of the words that hold a byte offset into the text */
} R600Object;

/* Whether the bytes start as an ELF file does. */
bool r600_is_object(const void *bytes, size_t size);

/* Fails on a malformed file. The result has its relocations applied, and no pointer into `bytes`. */
R600Object *r600_read_object(Context *context, const void *bytes, size_t size);

/* Appends the file to `file`, which must be empty. */
void r600_write_object(Context *context, const R600Object *object, Text *file);

/* The kernel of that name. NULL means the only one, or else "main". Fails if there is none. */
const R600Kernel *r600_find_kernel(Context *context, const R600Object *object, const char *name);

#endif
