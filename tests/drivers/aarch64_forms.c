/* aarch64_forms FILE: writes every AArch64 form, with seeded operands, to FILE as bytes and to the output as
 * text. */
#include <stdio.h>

#include "target/aarch64/assembler.h"

enum { TRIALS = 150 };

static Context context;

static int32_t below(uint32_t bound) {
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int32_t)((uint32_t)(seed >> 33) % bound);
}

/* A run of ones, turned and repeated; as a wide operand it is signed, and so may be no mask. */
static int32_t some_mask(bool is_wide) {
    for (;;) {
        const uint32_t size = 2U << below(5);
        uint32_t bits = (1U << (1 + below(size - 1))) - 1;
        for (uint32_t filled = size; filled < 32; filled *= 2)
            bits |= bits << filled;
        const int32_t turn = below(32);
        bits = bits >> turn | bits << (-turn & 31);
        if (!is_wide || a64_is_mask((int32_t)bits, true))
            return (int32_t)bits;
    }
}

static int32_t some_number(char letter, bool is_wide) {
    switch (letter) {
    case 'u': return below(4096);
    case 'q': return 16 * below(4096);
    case '9': return below(512) - 256;
    case 'p': return 8 * (below(128) - 64);
    case 'P': return 16 * (below(128) - 64);
    case 'h': return below(65536);
    case 'H': return 16 * below(2);
    case 'l': return some_mask(is_wide);
    case 'r':
    case 's': return below(is_wide ? 64 : 32);
    case 'L': return below(32);
    case 'R': return 1 + below(32);
    case 'e':
    case 'E': return below(A64_LANES);
    case 'c':
    case 'C': return below(A64_LE + 1);
    default: return (letter - '0') * below(4096);
    }
}

/* The registers differ, as those of a pair and of an exclusive store must. */
static A64Instruction some_instruction(A64Form form, int32_t near_label) {
    A64Instruction instruction = {.form = form, .is_wide = below(2)};
    int32_t *operand = instruction.operands;
    int32_t number = below(A64_BANK_SIZE);
    for (const char *next = a64_encodings[form].text; *next; next++) {
        if (*next == '%') {
            const uint32_t choices = strchr("wxr", next[2]) ? A64_ZERO : A64_BANK_SIZE;
            number = (number + 1 + below(5)) % A64_ZERO;
            *operand++ = (strchr("wxrp", next[2]) ? 0 : A64_V0) +
                         (choices > A64_ZERO && next[1] == 'n' && !below(8) ? A64_ZERO : number);
        } else if (*next == '#') {
            *operand++ = some_number(next[1], instruction.is_wide);
        } else if (*next == '@') {
            *operand++ = near_label + below(2);
        }
    }
    return instruction;
}

static int write_forms(const char *path) {
    A64Assembler assembler = {.context = &context};
    int32_t label = a64_new_label(&assembler);
    a64_place_label(&assembler, label);
    for (A64Form form = A64_FORM_LABEL + 1; form < A64_FORM_COUNT; form++) {
        const int32_t next = a64_new_label(&assembler);
        for (uint32_t trial = 0; trial < TRIALS; trial++)
            a64_assemble(&assembler, some_instruction(form, label));
        a64_place_label(&assembler, label = next);
    }
    CpuBytes bytes = {0};
    Text listing = {0};
    a64_finish(&assembler, &bytes, &listing);
    fputs(listing.items, stdout);
    FILE *const file = fopen(path, "wb");
    if (!file)
        return 1;
    const bool is_short = fwrite(bytes.items, 1, bytes.count, file) < bytes.count;
    return fclose(file) != 0 || is_short;
}

int main(int count, char **arguments) {
    if (count != 2)
        return 2;
    if (setjmp(context.on_failure) != 0)
        return fputs(context.error, stderr), 1;
    const int status = write_forms(arguments[1]);
    context_free(&context);
    return status;
}
