/* fold-consts on random bundled code: it keeps what the code does, and deletes as many copies as can go. */
#include <stdarg.h>

#include "codegen/codegen.h"
#include "target/r600/machine.h"

#include <cmocka.h>

enum { PROGRAMS = 4000, BLOCKS = 5, CELLS = 8, STEPS = 24 };

static Context context;
static uint64_t random_state;

static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9;
    value = (value ^ value >> 27) * 0x94D049BB133111EB;
    return (value ^ value >> 31) + 1;
}

static uint32_t below(uint32_t limit) {
    random_state = mix(random_state);
    return (uint32_t)((random_state >> 32) * limit >> 32);
}

static MirOperand constant(uint32_t buffer, uint32_t word) {
    return (MirOperand){.kind = MIR_POOL, .first = buffer, .value = word};
}

static MirInstruction *append(MirFunction *function, MirBlock *block, uint32_t opcode, MirOperand result,
                              const MirOperand *sources, uint32_t count) {
    MirInstruction *const instruction = mir_new_instruction(function, opcode, result.kind != MIR_NONE, count);
    if (result.kind != MIR_NONE)
        instruction->results[0] = result;
    for (uint32_t index = 0; index < count; index++)
        instruction->sources[index] = sources[index];
    mir_insert(function, block, NULL, instruction);
    return instruction;
}

/* Returns how many copies are left. */
static uint64_t fold(MirFunction *function, bool paired_ports) {
    const CodegenSettings settings = {.reports = SPRY_REPORT_VERIFY | SPRY_REPORT_REMARKS,
                                      .target_options = paired_ports ? R600_PAIRED_PORTS : 0};
    Codegen codegen = {.context = &context, .settings = &settings};
    if (setjmp(context.on_failure))
        fail_msg("%s", context.error);
    run_mir_pass(&codegen, function, MIR_PASS_FOLD_CONSTS);
    return codegen.counters[MIR_COUNT_CONSTANTS_LEFT];
}

/* ---- What the code does ---- */

static MirOperand any_register(void) {
    return mir_physical(below(CELLS));
}

static MirOperand any_constant(void) {
    return constant(below(3) ? 0 : below(6), below(8));
}

static void add_slot(MirFunction *function, MirBlock *block, uint32_t slot) {
    MirOperand result = mir_physical(below(2) * R600_CHANNELS + (slot == R600_SLOT_TRANS ? below(4) : slot));
    result.modifiers = slot == R600_SLOT_TRANS ? R600_TRANS : 0;
    MirOperand sources[R600_MOST_SOURCES];
    for (uint32_t index = 0; index < R600_MOST_SOURCES; index++) {
        sources[index] = below(8) ? any_register() : below(2) ? any_constant() : mir_immediate(below(4));
        sources[index].modifiers = below(4) ? 0 : R600_NEGATE;
    }
    const uint32_t choice = below(8);
    if (choice < 4) {
        sources[0] = any_constant();
        append(function, block, MIR_CONSTANT, result, sources, 1);
    } else if (choice == 4) {
        append(function, block, MIR_COPY, result, sources, 1);
    } else {
        append(function, block, R600_OP(MULADD), below(4) ? result : mir_physical(R600_PV + slot), sources,
               3);
    }
    block->last->flags = MIR_BUNDLED | (below(8) ? 0 : MIR_PREDICATED);
}

static bool fits(const MirFunction *function, const MirInstruction *instruction, bool paired_ports) {
    return !function->target->constant_rules
                ->check(function, instruction, paired_ports ? R600_PAIRED_PORTS : 0)
                .cause;
}

/* One that does not fit is taken back. */
static void add_bundle(MirFunction *function, MirBlock *block, bool paired_ports) {
    const MirInstruction *const before = block->last;
    for (uint32_t slot = 0; slot < R600_SLOT_COUNT; slot++)
        if (below(2))
            add_slot(function, block, slot);
    if (block->last == before)
        return;
    block->last->flags &= (uint16_t)~MIR_BUNDLED;
    if (!fits(function, block->last, paired_ports))
        while (block->last != before)
            mir_remove(block->last);
}

static MirFunction *random_function(bool paired_ports) {
    MirFunction *const function = mir_new_function(&context, &r600_cypress_target.mir);
    function->form = MIR_NO_SSA;
    const uint32_t count = 1 + below(BLOCKS);
    for (uint32_t index = 0; index < count; index++)
        mir_place_block(function, mir_new_block(function));
    MirBlock *const *const blocks = function->blocks.items;
    MIR_FOR_EACH_BLOCK (block, function) {
        for (uint32_t left = below(10); left; left--) {
            const MirOperand sources[] = {any_register(), any_register()};
            if (below(5))
                add_bundle(function, block, paired_ports);
            else if (below(2))
                append(function, block, R600_OP(VTX_FETCH), any_register(), sources, 1);
            else
                append(function, block, R600_OP(CF_EXPORT), mir_none(), sources, 2);
        }
        if (block->index + 1 == count) {
            append(function, block, MIR_RETURN, mir_none(), NULL, 0);
            continue;
        }
        const MirOperand sources[] = {below(4) ? mir_none() : any_register(),
                                      mir_label(blocks[block->index + 1]),
                                      mir_label(blocks[1 + below(count - 1)])};
        append(function, block, MIR_BRANCH, mir_none(), sources, 3);
        mir_add_edges(function, block);
    }
    return function;
}

static uint64_t value_of(const uint64_t *cells, MirOperand operand) {
    const uint64_t value = operand.kind == MIR_PHYSICAL
                               ? cells[operand.value]
                               : mix(mix(mix(operand.kind) + operand.first) + operand.value);
    return operand.modifiers ? ~value : value;
}

/* A hash of all that any instruction but a move reads. `path` decides the predicate and the branches. */
static uint64_t evaluate(const MirFunction *function, uint64_t path) {
    uint64_t cells[CELLS], written[CELLS], trace = 0;
    for (uint32_t index = 0; index < CELLS; index++)
        cells[index] = written[index] = mix(index);
    const MirBlock *block = function->blocks.items[0];
    for (uint32_t step = 0; step < STEPS; step++) {
        path = mix(path);
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            uint64_t value = instruction->opcode;
            MIR_FOR_EACH_SOURCE (source, instruction)
                value = mix(value + value_of(cells, *source));
            if (instruction->opcode == MIR_COPY || instruction->opcode == MIR_CONSTANT)
                value = value_of(cells, instruction->sources[0]);
            else
                trace = mix(trace + value);
            if (instruction->result_count && instruction->results[0].value < CELLS &&
                (!(instruction->flags & MIR_PREDICATED) || path & 2))
                written[instruction->results[0].value] = value;
            if (!(instruction->flags & MIR_BUNDLED))
                memcpy(cells, written, sizeof cells);
        }
        if (block->last->opcode == MIR_RETURN)
            break;
        block = mir_block(function, block->last->sources[1 + path % 2]);
    }
    return trace;
}

static uint32_t count_constant_operands(const MirFunction *function) {
    uint32_t count = 0;
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            MIR_FOR_EACH_SOURCE (source, instruction)
                count += instruction->opcode != MIR_CONSTANT && source->kind == MIR_POOL;
    return count;
}

static void keeps_meaning_and_rules(void **state) {
    (void)state;
    enum { PATHS = 6 };
    uint32_t changed = 0;
    for (uint32_t seed = 0; seed < PROGRAMS; seed++) {
        context_reset(&context);
        random_state = seed;
        const bool paired_ports = seed % 4 == 0;
        MirFunction *const function = random_function(paired_ports);
        uint64_t traces[PATHS];
        for (uint32_t path = 0; path < PATHS; path++)
            traces[path] = evaluate(function, path);
        const uint32_t before = count_constant_operands(function);
        fold(function, paired_ports);
        changed += count_constant_operands(function) > before;
        for (uint32_t path = 0; path < PATHS; path++)
            if (evaluate(function, path) != traces[path])
                fail_msg("seed %u does something else on path %u", seed, path);
        MIR_FOR_EACH_BLOCK (block, function)
            MIR_FOR_EACH_INSTRUCTION (instruction, block)
                if (r600_is_alu(&r600_cypress, instruction) && !fits(function, instruction, paired_ports))
                    fail_msg("seed %u has a bundle that does not fit", seed);
    }
    assert_true(changed > PROGRAMS / 2);
}

/* ---- How many copies go ---- */

/* Each constant is in a half of its own, so of the three that an instruction reads, one must stay. */
static void keeps_fewest_copies(void **state) {
    (void)state;
    enum { CONSTANTS = 9, READERS = 8 };
    for (uint32_t seed = 0; seed < PROGRAMS / 8; seed++) {
        context_reset(&context);
        random_state = seed;
        MirFunction *const function = mir_new_function(&context, &r600_cypress_target.mir);
        MirBlock *const block = mir_new_block(function);
        mir_place_block(function, block);
        for (uint32_t index = 0; index < CONSTANTS; index++)
            append(function, block, MIR_CONSTANT, mir_new_register(function, MIR_B32, 1),
                   (MirOperand[]){constant(0, 2 * index)}, 1);
        uint32_t sets[READERS] = {0};
        for (uint32_t reader = 0; reader < READERS; reader++) {
            MirOperand sources[R600_MOST_SOURCES];
            for (uint32_t index = 0; index < R600_MOST_SOURCES; index++) {
                sources[index] = mir_virtual(below(CONSTANTS));
                sets[reader] |= 1U << sources[index].value;
            }
            append(function, block, R600_OP(MULADD), mir_new_register(function, MIR_B32, 1), sources, 3);
        }
        append(function, block, MIR_RETURN, mir_none(), NULL, 0);

        int fewest = CONSTANTS;
        for (uint32_t kept = 0; kept < 1U << CONSTANTS; kept++) {
            bool is_enough = __builtin_popcount(kept) < fewest;
            for (uint32_t reader = 0; reader < READERS; reader++)
                is_enough &= __builtin_popcount(sets[reader] & ~kept) <= 2;
            fewest = is_enough ? __builtin_popcount(kept) : fewest;
        }
        assert_int_equal(fold(function, false), fewest);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(keeps_meaning_and_rules),
                                       cmocka_unit_test(keeps_fewest_copies)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    context_free(&context);
    return failures;
}
