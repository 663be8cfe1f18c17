/* The back end that all CPUs share. A CPU target is a table, an instruction selector and an encoder. */
#ifndef SPRY_CODEGEN_CPU_CPU_H
#define SPRY_CODEGEN_CPU_CPU_H

#include "codegen/codegen.h"
#include "codegen/interface.h"
#include "codegen/regalloc/regalloc.h"
#include "codegen/simd/abi.h"
#include "codegen/simd/builder.h"

typedef VECTOR(uint8_t) CpuBytes;

/* For a CPU's MirTarget: what the optimizer is to weigh; */
extern const struct Costs cpu_costs;

/* and the optional opcodes that lowering may leave to the shared code. */
#define CPU_OPTIONAL_OPCODES                                                                            \
    {                                                                                                   \
        [MIR_UDIV] = true, [MIR_SDIV] = true, [MIR_CALL] = true, [MIR_HALF_TO_FLOAT] = true,            \
        [MIR_FLOAT_TO_HALF] = true, [MIR_BALLOT] = true, [MIR_FIRST_LANE] = true, [MIR_SHUFFLE] = true, \
        [MIR_IF_ACTIVE] = true, [MIR_MATRIX_PRODUCT] = true, [MIR_BYTE_PRODUCTS] = true,                \
        [MIR_NEGATED_BYTE_PRODUCTS] = true, [MIR_ADD_PAIRS] = true, [MIR_SUM_PAIR] = true               \
    }

/* What the final code holds. */
typedef enum {
    CPU_COUNT_INSTRUCTIONS,
    CPU_COUNT_MOVES, /* from register to register, with those that tied operands need */
    CPU_COUNT_SPILLS,
    CPU_COUNT_RELOADS, /* whether by themselves or as an operand */
    CPU_COUNT_CONSTANT_LOADS,
    CPU_COUNT_EXTENSIONS,
    CPU_COUNT_BRANCHES, /* conditional */
    CPU_COUNTER_COUNT
} CpuCounter;

/* A place in the code that the linker fills in, so that it reaches a symbol's entry in the global offset
 * table.
 */
typedef struct {
    const char *name;
    uint32_t offset;
    uint32_t type; /* of the ELF relocation */
    int32_t addend;
} CpuReference;

/* One function with its pool. It runs at any address that is a multiple of SIMD_CACHE_LINE. */
typedef struct {
    CpuBytes bytes;
    uint32_t entry;
    VECTOR(CpuReference) references; /* only a launcher has any */
    uint64_t counters[CPU_COUNTER_COUNT];
} CpuCode;

/* An allocated function, and how it is entered. */
typedef struct {
    const MirFunction *function;
    Text *listing; /* gets what the GNU assembler takes; or NULL */

    /* If not `run_workgroup` of simd/abi.h, it is a C function with its frame on the stack, of under 4 KiB.
     * It finds its arguments at SIMD_FRAME_CALL, leaves its result there, and runs on any processor of the
     * architecture. */
    bool is_launcher;

    /* With more frames than one, the way in links them into a ring. */
    uint32_t frame_size, frame_count, group_size;
} CpuEncoding;

typedef struct {
    const MirTarget *mir; /* its first class is that of vectors */
    SimdMachine simd;
    const RegisterFile *registers;
    uint8_t physicals[SIMD_PHYSICAL_COUNT];

    /* Selection. An opcode of vector machine IR with a row here only changes its number, and that of its
     * condition. For any other, `select` emits the target's own, the last of which takes over the result. */
    const uint16_t *direct;
    uint8_t conditions[SIMD_CONDITION_COUNT];
    void (*select)(SimdBuilder *out, const MirInstruction *instruction);
    bool selects_repeats; /* so that values are worth numbering again */

    CpuCode (*encode)(const CpuEncoding *encoding);
    uint32_t float_control; /* rounds to nearest and keeps denormals; whoever calls the code sets it */

    /* For object files. */
    uint16_t elf_machine;
    const char *requirements; /* what `s.probe` asks of a processor */
} CpuTarget;

/* The function `run_workgroup`, and what its worker must have. */
typedef struct {
    CpuCode code;
    uint32_t frame_size; /* a multiple of SIMD_CACHE_LINE */
    uint32_t frame_count;
    uint32_t private_size; /* of MIR_REGION_PRIVATE, for whole lane groups */
} CpuRoutine;

/* Compiles a function that was lowered for `target->mir`, and uses it up. It works on any machine. */
CpuRoutine cpu_compile(Codegen *codegen, const CpuTarget *target, MirFunction *lowered,
                       const MirInterface *interface, Text *listing);

/* The steps from vector machine IR to allocated code. */
void cpu_select_and_allocate(Codegen *codegen, const CpuTarget *target, MirFunction *function);

/* The first of those: it rewrites the function in place, with the same graph. */
void cpu_select(const CpuTarget *target, MirFunction *function);

/* As users see it. */
const char *cpu_counter_name(CpuCounter counter);

#endif
