/* A libFuzzer target for the validator, both readers and the pipeline. Any input may be refused, but none may
 * crash, hang, or get past the reader's checks and then break the IR. tools/fuzz.sh builds and runs it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spry/spry.h"

enum { MAGIC = 0x07230203, HEADER_WORDS = 5, BOUND_WORD = 3, MOST_WORDS = 1 << 14 };

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

/* Whatever Spry writes, it must read again. */
static void read_again(const spry_optimizer *writer) {
    static spry_optimizer *reader;
    if (!reader && !(reader = spry_optimizer_create()))
        abort();
    spry_set_level(reader, SPRY_LEVEL_NONE);
    size_t size;
    const void *const output = spry_output(writer, &size);
    if (spry_optimize(reader, output, size) != SPRY_OK) {
        fprintf(stderr, "the output was refused: %s\n", spry_error(reader));
        abort();
    }
}

static void validate(const uint8_t *data, size_t size) {
    static const char *const environments[] = {"--target-env=vulkan1.4", "--target-env=spv1.6"};
    static spry_validator *validator;
    if (!validator && !(validator = spry_validator_create()))
        abort();
    for (size_t index = 0; index < sizeof environments / sizeof *environments; index++)
        if (spry_validator_add_option(validator, environments[index]) != SPRY_OK ||
            spry_validate(validator, data, size) == SPRY_INTERNAL_ERROR)
            abort();
}

/* The input's size chooses the settings. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static spry_optimizer *optimizer;
    if (!optimizer && !(optimizer = spry_optimizer_create()))
        abort();
    validate(data, size);
    spry_set_reports(optimizer, SPRY_REPORT_VERIFY | SPRY_REPORT_REMARKS);
    const size_t choice = size / sizeof(uint32_t);
    const spry_format format = choice % 16   ? SPRY_FORMAT_BINARY
                               : choice % 32 ? SPRY_FORMAT_TEXT
                                             : SPRY_FORMAT_DOT;
    spry_set_format(optimizer, format);
    spry_set_level(optimizer, choice % 5 ? SPRY_LEVEL_SPEED : SPRY_LEVEL_SIZE);
    spry_set_float_mode(optimizer, choice % 3 ? SPRY_FLOAT_DEFAULT : SPRY_FLOAT_FAST);
    const spry_status status = spry_optimize(optimizer, data, size);
    if (status == SPRY_INTERNAL_ERROR) {
        fprintf(stderr, "%s\n", spry_error(optimizer));
        abort();
    }
    if (status == SPRY_OK && format == SPRY_FORMAT_BINARY)
        read_again(optimizer);
    return 0;
}

static uint32_t next_random(uint32_t *state) {
    *state = *state * 1664525 + 1013904223;
    return *state >> 8;
}

/* Where some instruction starts, with a whole instruction there; 0 if there is none. */
static uint32_t pick_instruction(const uint32_t *words, uint32_t count, uint32_t *state) {
    uint32_t picked = 0;
    uint32_t seen = 0;
    for (uint32_t start = HEADER_WORDS;
         start < count && words[start] >> 16 && start + (words[start] >> 16) <= count;
         start += words[start] >> 16)
        picked = next_random(state) % ++seen ? picked : start;
    return picked;
}

/* Changes whole words and instructions of a binary, because a changed byte seldom gets past the grammar. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    static uint32_t words[MOST_WORDS];
    uint32_t state = seed;
    uint32_t count = (uint32_t)(size / 4);
    if (count <= HEADER_WORDS || count > MOST_WORDS || next_random(&state) % 8 == 0)
        return LLVMFuzzerMutate(data, size, most);
    memcpy(words, data, count * sizeof(uint32_t));
    const uint32_t start = words[0] == MAGIC ? pick_instruction(words, count, &state) : 0;
    if (!start)
        return LLVMFuzzerMutate(data, size, most);
    const uint32_t other = pick_instruction(words, count, &state);
    const uint32_t length = words[start] >> 16;
    const uint32_t place = start + (length > 1 ? 1 + next_random(&state) % (length - 1) : 0);
    switch (next_random(&state) % 5) {
    case 0: words[place] = next_random(&state) % (words[BOUND_WORD] | 1); break;
    case 1: words[place] += next_random(&state) % 9 - 4; break;
    case 2: words[place] = words[other + (words[other] >> 16) - 1]; break;
    case 3:
        words[start] = length << 16 | ((next_random(&state) % 2 ? words[other] : words[start] + 1) & 0xFFFF);
        break;
    default:
        count -= length;
        memmove(words + start, words + start + length, (count - start) * sizeof(uint32_t));
        break;
    }
    memcpy(data, words, count * sizeof(uint32_t));
    return count * sizeof(uint32_t);
}
// NOLINTEND(readability-identifier-naming)
