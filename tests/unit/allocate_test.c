/* Random x86 machine IR, with more values than registers, must compute after allocation what a plain
 * evaluator says of it before; and the checker must refuse each damaged allocation that computes anything
 * else. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include "base/os.h"
#include "target/host.h"
#include "target/x86/operands.h"
#include "target/x86/x86.h"

#include <cmocka.h>

enum { PROGRAMS = 800, DAMAGED_PROGRAMS = 1200, MOST_VARIABLES = 28, LANE_GROUPS = 3 };
enum { SCALAR, WORDS, REAL, KINDS };

/* In the frame: a table for gathers and atomics, then each variable's last value. */
enum {
    TABLE = SIMD_FRAME_CALL,
    OUTPUTS = TABLE + X86_VECTOR_BYTES,
    FRAME_SIZE = OUTPUTS + KINDS * MOST_VARIABLES * X86_VECTOR_BYTES
};

typedef union {
    uint32_t words[X86_LANES];
    float reals[X86_LANES];
} Value;

typedef struct {
    uint64_t seed;
    MirFunction *function;
    MirBlock *block;
    uint32_t counts[KINDS];
    MirOperand variables[KINDS][MOST_VARIABLES], constants[KINDS][2];
} Generator;

static Context context;

static bool runs_here(void) {
    return can_run_natively() && host_cpu()->mir == &x86_target;
}

static uint32_t below(Generator *generator, uint32_t bound) {
    generator->seed = generator->seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(generator->seed >> 33) % bound;
}

static MirOperand emit(Generator *generator, uint32_t opcode, MirOperand result, const MirOperand *sources,
                       uint32_t count) {
    MirInstruction *const instruction =
        mir_new_instruction(generator->function, opcode, result.kind != MIR_NONE, count);
    if (instruction->result_count)
        instruction->results[0] = result;
    for (uint32_t index = 0; index < count; index++)
        instruction->sources[index] = sources[index];
    mir_insert(generator->function, generator->block, NULL, instruction);
    if (mir_facts(&x86_target, opcode)->properties & MIR_TERMINATOR)
        mir_add_edges(generator->function, generator->block);
    return result;
}

#define EMIT(opcode, result, ...) \
    emit(generator, opcode, result, (MirOperand[]){__VA_ARGS__}, COUNT_OF(((MirOperand[]){__VA_ARGS__})))
#define IN_FRAME(index, offset) mir_physical(X86_FRAME), index, mir_immediate(4), mir_immediate(offset)

static MirOperand fresh(Generator *generator, uint32_t kind) {
    return mir_new_register(generator->function, kind == SCALAR ? MIR_B32 : X86_YMM, 1);
}

static MirOperand variable(Generator *generator, uint32_t kind) {
    return generator->variables[kind][below(generator, generator->counts[kind])];
}

static MirOperand readable(Generator *generator, uint32_t kind) {
    return below(generator, 8) ? variable(generator, kind) : generator->constants[kind][below(generator, 2)];
}

static MirOperand make_constant(Generator *generator, uint32_t kind, MirOperand result) {
    Words *const pool = &generator->function->pool;
    if (kind == SCALAR)
        return EMIT(MIR_COPY, result, mir_immediate(below(generator, 9) - 2));
    for (uint32_t lane = 0; lane < X86_LANES; lane++)
        PUSH(&context, *pool, 0x3F000000 + below(generator, 1 << 23));
    return EMIT(MIR_CONSTANT, result, (MirOperand){.kind = MIR_POOL, .value = pool->count - X86_LANES});
}

static void add_operation(Generator *generator) {
    static const uint32_t scalar_opcodes[] = {X86_ADD, X86_SUB, X86_XOR, X86_IMUL, X86_SHL, X86_AND};
    static const uint32_t numbers[] = {0, 1, 5, 127, 128, 255, 65535, -1U, -128U, -129U, 1U << 31};
    static const uint32_t fused_opcodes[] = {X86_VFMADDPS, X86_VFMSUBPS, X86_VFNMADDPS};
    const uint32_t kind = below(generator, KINDS);
    const MirOperand result = variable(generator, kind);
    MirOperand in[3];
    for (uint32_t index = 0; index < COUNT_OF(in); index++)
        in[index] = readable(generator, kind);
    const MirOperand right =
        below(generator, 3) ? in[1] : mir_immediate(numbers[below(generator, COUNT_OF(numbers))]);
    const uint32_t choice = below(generator, 11);
    if (choice == 0)
        EMIT(MIR_COPY, result, in[0]);
    else if (kind == REAL)
        EMIT(fused_opcodes[choice % 3], result, in[0], in[1], in[2]);
    else if (kind == WORDS && choice == 1)
        EMIT(X86_BROADCAST, result, readable(generator, SCALAR));
    else if (kind == WORDS && choice == 2)
        EMIT(X86_VGATHER, result,
             IN_FRAME(EMIT(X86_VPSRLD, fresh(generator, WORDS), in[0], mir_immediate(29)), TABLE), in[1]);
    else if (kind == WORDS)
        EMIT(choice % 2 ? X86_VPADDD : X86_VPSUBD, result, in[0], in[1]);
    else if (choice == 1)
        EMIT(X86_CMOV, result, mir_immediate(X86_LESS), in[0], right, in[2], readable(generator, SCALAR));
    else if (choice == 2)
        EMIT(X86_SET, result, mir_immediate(X86_LESS), in[0], right);
    else if (choice == 3)
        EMIT(X86_XADD, result, IN_FRAME(mir_none(), TABLE), in[0]);
    else if (choice == 4)
        EMIT(X86_CMPXCHG, result, IN_FRAME(mir_none(), TABLE + 4), in[0], in[1]);
    else
        EMIT(scalar_opcodes[choice - 5], result, in[0], right);
}

static void start_block(Generator *generator, MirBlock *block, bool is_cold) {
    block->is_cold = is_cold;
    mir_place_block(generator->function, generator->block = block);
}

static void add_statements(Generator *generator, uint32_t depth);

/* With one arm, the other edge is critical. */
static void add_choice(Generator *generator, uint32_t depth) {
    const bool is_cold = generator->block->is_cold;
    MirBlock *const join = mir_new_block(generator->function);
    MirBlock *const arms[] = {mir_new_block(generator->function),
                              below(generator, 2) ? mir_new_block(generator->function) : join};
    const MirOperand left = readable(generator, SCALAR);
    EMIT(X86_JUMP_IF, mir_none(), mir_immediate(X86_LESS), left, readable(generator, SCALAR),
         mir_label(arms[0]), mir_label(arms[1]));
    for (uint32_t arm = 0; arm < COUNT_OF(arms) && arms[arm] != join; arm++) {
        start_block(generator, arms[arm], is_cold || !below(generator, 3));
        add_statements(generator, depth);
        EMIT(MIR_JUMP, mir_none(), mir_label(join));
    }
    start_block(generator, join, is_cold);
}

/* `previous` is live on the first trip, but undefined. */
static void add_loop(Generator *generator, uint32_t depth) {
    const bool is_cold = generator->block->is_cold;
    MirBlock *const header = mir_new_block(generator->function);
    MirBlock *const after = mir_new_block(generator->function);
    const MirOperand trips = EMIT(MIR_COPY, fresh(generator, SCALAR), mir_immediate(0));
    const MirOperand previous = fresh(generator, SCALAR);
    const MirOperand result = variable(generator, SCALAR);
    if (below(generator, 2))
        emit(generator, MIR_UNDEF, previous, NULL, 0);
    EMIT(MIR_JUMP, mir_none(), mir_label(header));
    start_block(generator, header, is_cold);
    add_statements(generator, depth);
    EMIT(X86_CMOV, result, mir_immediate(X86_LESS), trips, mir_immediate(1), result, previous);
    EMIT(MIR_COPY, previous, variable(generator, SCALAR));
    EMIT(X86_ADD, trips, trips, mir_immediate(1));
    EMIT(X86_JUMP_IF, mir_none(), mir_immediate(X86_LESS), trips, mir_immediate(3), mir_label(header),
         mir_label(after));
    start_block(generator, after, is_cold);
}

static void add_statements(Generator *generator, uint32_t depth) {
    for (uint32_t left = below(generator, 24); left; left--) {
        const uint32_t choice = below(generator, 60);
        if (choice == 0)
            emit(generator, X86_BARRIER, mir_none(), NULL, 0);
        else if (choice < 6 && depth)
            add_choice(generator, depth - 1);
        else if (choice < 9 && depth)
            add_loop(generator, depth - 1);
        else
            add_operation(generator);
    }
}

static MirFunction *generate(Generator *generator) {
    context_reset(&context);
    generator->function = mir_new_function(&context, &x86_target);
    generator->function->frame_size = FRAME_SIZE;
    start_block(generator, mir_new_block(generator->function), false);
    for (uint32_t kind = 0; kind < KINDS; kind++) {
        generator->counts[kind] = 1 + below(generator, 1 + below(generator, MOST_VARIABLES));
        for (uint32_t index = 0; index < generator->counts[kind]; index++)
            generator->variables[kind][index] = make_constant(generator, kind, fresh(generator, kind));
        for (uint32_t index = 0; index < COUNT_OF(generator->constants[kind]); index++)
            generator->constants[kind][index] = make_constant(generator, kind, fresh(generator, kind));
    }
    add_statements(generator, 3);
    for (uint32_t kind = 0; kind < KINDS; kind++)
        for (uint32_t index = 0; index < generator->counts[kind]; index++)
            if (below(generator, 4))
                EMIT(kind == SCALAR ? X86_STORE32 : X86_VSTORE, mir_none(),
                     IN_FRAME(mir_none(), OUTPUTS + (kind * MOST_VARIABLES + index) * X86_VECTOR_BYTES),
                     generator->variables[kind][index]);
    emit(generator, MIR_RETURN, mir_none(), NULL, 0);
    return generator->function;
}

/* One lane of the result. A scalar is the same in all. */
static uint32_t evaluate_lane(uint32_t opcode, const Value *in, uint32_t lane, const uint32_t *frame) {
    const uint32_t left = in[0].words[lane];
    const uint32_t right = in[1].words[lane];
    const bool is_less = (int32_t)right < (int32_t)in[2].words[lane];
    const float product_sign = opcode == X86_VFNMADDPS ? -1 : 1;
    const float addend = opcode == X86_VFMSUBPS ? -in[2].reals[lane] : in[2].reals[lane];
    switch (opcode) {
    case X86_ADD:
    case X86_VPADDD: return left + right;
    case X86_SUB:
    case X86_VPSUBD: return left - right;
    case X86_AND: return left & right;
    case X86_XOR: return left ^ right;
    case X86_IMUL: return left * right;
    case X86_SHL: return left << right % 32;
    case X86_VPSRLD: return left >> right;
    case X86_SET:
    case X86_JUMP_IF: return -(uint32_t)is_less;
    case X86_CMOV: return in[is_less ? SIMD_IF_TRUE : SIMD_IF_FALSE].words[lane];
    case X86_VGATHER: return in[X86_GATHER_MASK].words[lane] >> 31 ? frame[TABLE / 4 + right] : 0;
    case X86_XADD:
    case X86_CMPXCHG: return frame[in[SIMD_DISPLACEMENT].words[0] / 4];
    case X86_VFMADDPS:
    case X86_VFMSUBPS:
    case X86_VFNMADDPS:
        return (Value){.reals = {fmaf(product_sign * in[0].reals[lane], in[1].reals[lane], addend)}}.words[0];
    default: return left;
    }
}

static void evaluate(const MirFunction *function, uint32_t *frame) {
    Value *const values = NEW_ARRAY(&context, Value, function->registers.count);
    for (const MirInstruction *at = function->blocks.items[0]->first; at->opcode != MIR_RETURN;) {
        Value in[6] = {0};
        Value out;
        for (uint32_t index = 0; index < at->source_count * X86_LANES; index++) {
            const MirOperand source = at->sources[index / X86_LANES];
            const uint32_t lane = index % X86_LANES;
            in[index / X86_LANES].words[lane] = source.kind == MIR_VIRTUAL ? values[source.value].words[lane]
                                                : source.kind == MIR_POOL
                                                    ? function->pool.items[source.value + lane]
                                                    : source.value;
        }
        for (uint32_t lane = 0; lane < X86_LANES; lane++)
            out.words[lane] = evaluate_lane(at->opcode, in, lane, frame);
        if (at->result_count)
            values[at->results[0].value] = out;
        const Value *const given = &in[SIMD_AFTER_ADDRESS];
        const uint32_t word = in[SIMD_DISPLACEMENT].words[0] / 4;
        if (at->opcode == X86_STORE32 || at->opcode == X86_VSTORE)
            memcpy(&frame[word], given, at->opcode == X86_VSTORE ? sizeof(Value) : sizeof(uint32_t));
        else if (at->opcode == X86_XADD)
            frame[word] += given->words[0];
        else if (at->opcode == X86_CMPXCHG && frame[word] == given->words[0])
            frame[word] = given[1].words[0];
        const uint32_t label = at->opcode == MIR_JUMP ? 0 : out.words[0] ? SIMD_IF_TRUE : SIMD_IF_FALSE;
        at = at->next ? at->next : mir_block(function, at->sources[label])->first;
    }
}

static bool is_nan(uint32_t bits) {
    return bits << 1 > 0xFF000000;
}

/* Whether every lane group leaves its frame as the evaluator did. */
static bool runs_as_evaluated(const MirFunction *function, const uint32_t *expected) {
    const uint32_t frame_size = (function->frame_size / SIMD_CACHE_LINE + 1) * SIMD_CACHE_LINE;
    const CpuCode code = host_cpu()->encode(&(CpuEncoding){
        function, .frame_size = frame_size, .frame_count = LANE_GROUPS, .group_size = X86_LANES});
    void *pages;
    assert_int_equal(os_map_code(code.bytes.items, code.bytes.count, &pages), 0);
    uint8_t *const frames = allocate_zeroed(&context, (size_t)frame_size * LANE_GROUPS);
    SimdWorker worker = {.frames = (uintptr_t)frames};
    void (*run)(SimdWorker *);
    memcpy(&run, &pages, sizeof run);
    run(&worker);
    os_unmap_code(pages, code.bytes.count);
    bool is_same = true;
    for (uint32_t group = 0; group < LANE_GROUPS; group++) {
        const uint32_t *const frame = (const uint32_t *)(frames + (size_t)group * frame_size);
        for (uint32_t word = TABLE / 4; word < FRAME_SIZE / 4; word++)
            is_same &=
                frame[word] == expected[word] || (word >= OUTPUTS / 4 + REAL * MOST_VARIABLES * X86_LANES &&
                                                  is_nan(frame[word]) && is_nan(expected[word]));
    }
    return is_same;
}

static bool passes_check(const MirFunction *function, const Unallocated *original) {
    if (setjmp(context.on_failure) != 0)
        return false;
    check_allocation(function, original);
    return true;
}

/* Changes the register or the slot of one operand, or drops one added instruction. */
static void damage(Generator *generator) {
    const MirFunction *const function = generator->function;
    for (;;) {
        MirInstruction *at = function->blocks.items[below(generator, function->blocks.count)]->first;
        while (at->next && below(generator, 16))
            at = at->next;
        if (at->next && !at->number && below(generator, 2)) {
            mir_remove(at);
            return;
        }
        if (at->result_count + at->source_count == 0)
            continue;
        MirOperand *const operand = &at->results[below(generator, at->result_count + at->source_count)];
        if (operand->kind == MIR_PHYSICAL || operand->kind == MIR_SLOT) {
            operand->value ^=
                operand->kind == MIR_SLOT ? X86_VECTOR_BYTES : 1 + below(generator, X86_BANK_SIZE - 1);
            return;
        }
    }
}

/* Returns whether the checker let it through, in which case it must be right. */
static bool try_program(uint32_t seed, bool is_damaged) {
    Generator generator = {.seed = seed};
    uint32_t expected[FRAME_SIZE / 4] = {0};
    MirFunction *const function = generate(&generator);
    evaluate(function, expected);
    const Unallocated *const original = record_unallocated(function, &x86_registers);
    allocate_registers(function, &x86_registers);
    if (is_damaged)
        damage(&generator);
    if (!passes_check(function, original))
        return false;
    if (setjmp(context.on_failure) != 0 || (runs_here() && !runs_as_evaluated(function, expected)))
        fail_msg("program %u is checked, but wrong %s", seed, context.error);
    return true;
}

static void allocated_code_computes_the_same(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < PROGRAMS; seed++)
        if (!try_program(seed, false))
            fail_msg("program %u: %s", seed, context.error);
    if (!runs_here())
        skip();
}

/* Some damage is harmless, as that to a result which is never read. */
static void the_checker_refuses_wrong_allocations(void **state) {
    (void)state;
    uint32_t refused = 0;
    for (uint32_t seed = 0; seed < DAMAGED_PROGRAMS; seed++)
        refused += !try_program(seed, true);
    assert_in_range(refused, DAMAGED_PROGRAMS * 3 / 4, DAMAGED_PROGRAMS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocated_code_computes_the_same),
        cmocka_unit_test(the_checker_refuses_wrong_allocations),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    context_free(&context);
    return failures;
}
