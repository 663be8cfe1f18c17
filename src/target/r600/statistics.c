/* Counts what is in an object's code, so that two compilers can be compared. */
#include "target/r600/decode.h"
#include "target/r600/disassemble.h"

enum {
    BUNDLES,
    INSTRUCTIONS,
    CACHE_MOVS,
    FOLDED_READS,
    FETCHES,
    CLAUSES,
    REGISTERS,
    STACK,
    BYTES,
    COLUMN_COUNT
};

static const char *const headings[COLUMN_COUNT] = {
    "bundles", "instructions", "cache_movs", "folded_reads", "fetches",
    "clauses", "registers",    "stack",      "bytes",
};

static void count_bundle(const R600Chip *chip, const R600DecodedBundle *bundle, uint32_t *counts) {
    counts[BUNDLES]++;
    counts[INSTRUCTIONS] += bundle->count;
    for (const R600Alu *alu = bundle->instructions; alu < bundle->instructions + bundle->count; alu++)
        for (uint32_t index = 0; index < chip->opcodes[alu->opcode].source_count; index++)
            if (r600_source_kind(alu->sources[index].select) == R600_SOURCE_CACHE)
                counts[alu->opcode == R600_MOV ? CACHE_MOVS : FOLDED_READS]++;
}

static void count_kernel(const R600Decoded *decoded, uint32_t *counts) {
    counts[REGISTERS] = decoded->kernel->gpr_count;
    counts[STACK] = decoded->kernel->stack_size;
    counts[BYTES] = decoded->kernel->size;
    for (uint32_t address = 0; address < decoded->steps.count; address++) {
        const R600Step *const step = &decoded->steps.items[address];
        counts[CLAUSES] += step->fetches || step->bundles.count;
        counts[FETCHES] += step->fetches ? step->control.count : 0;
        for (uint32_t index = 0; index < step->bundles.count; index++)
            count_bundle(decoded->object->chip, &step->bundles.items[index], counts);
    }
}

static void print_row(Context *context, Text *text, const uint32_t *counts, const char *name) {
    for (uint32_t column = 0; column < COLUMN_COUNT; column++)
        text_print(context, text, "%*u  ", (int)strlen(headings[column]), counts[column]);
    text_print(context, text, "%s\n", name);
}

void r600_print_statistics(Context *context, const R600Object *object, Text *text) {
    uint32_t totals[COLUMN_COUNT] = {0};
    for (uint32_t column = 0; column < COLUMN_COUNT; column++)
        text_print(context, text, "%s  ", headings[column]);
    text_print(context, text, "kernel\n");
    for (uint32_t index = 0; index < object->kernels.count; index++) {
        const R600Decoded decoded = r600_decode_kernel(context, object, &object->kernels.items[index]);
        if (decoded.flaw)
            continue;
        uint32_t counts[COLUMN_COUNT] = {0};
        count_kernel(&decoded, counts);
        print_row(context, text, counts, decoded.kernel->name);
        for (uint32_t column = 0; column < COLUMN_COUNT; column++)
            totals[column] += counts[column];
    }
    print_row(context, text, totals, "(total)");
}
