/* Times an optimizer in process, on one thread, and counts what it leaves. bench.py runs this.
 *
 * The argument is -O or -Os. Each line of standard input names a binary module, and an empty line ends a
 * batch of fewer than 1,024. Those are read, then optimized one after another, and then each is answered:
 *
 *     ok NANOSECONDS INSTRUCTIONS BRANCHES INSTRUCTIONS_AFTER BRANCHES_AFTER BYTES_AFTER IDLE_KB PEAK_KB
 *     failed REASON
 *
 * The time is CPU time from words in memory to words in memory, less that of reading the clock. Instructions
 * are all from each OpFunction to its OpFunctionEnd, both included, so labels, parameters and debug
 * instructions too. Branches are OpBranchConditional and OpSwitch. The kilobytes are the process's peak
 * resident memory before and after its first module; they are 0 for the others, since asking would disturb
 * the caches. */
#include "measure.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAGIC_NUMBER = 0x07230203, HEADER_WORDS = 5, LARGEST_BATCH = 1024 };
enum { OP_FUNCTION = 54, OP_FUNCTION_END = 56, OP_BRANCH_CONDITIONAL = 250, OP_SWITCH = 251 };

typedef struct {
    uint64_t instructions;
    uint64_t branches;
} Counts;

static Counts count_code(Words module) {
    Counts counts = {0};
    bool in_function = false;
    for (size_t at = HEADER_WORDS; at < module.count && module.words[at] >> 16;
         at += module.words[at] >> 16) {
        const uint32_t opcode = module.words[at] & 0xFFFF;
        in_function |= opcode == OP_FUNCTION;
        counts.instructions += in_function;
        counts.branches += opcode == OP_BRANCH_CONDITIONAL || opcode == OP_SWITCH;
        in_function &= opcode != OP_FUNCTION_END;
    }
    return counts;
}

/* Returns NULL unless the file holds a module in the host's byte order. */
static uint32_t *read_module(const char *path, size_t *count) {
    FILE *const file = fopen(path, "rb");
    if (!file)
        return NULL;
    const long size = fseek(file, 0, SEEK_END) ? 0 : ftell(file);
    rewind(file);
    *count = size > 0 ? (size_t)size / sizeof(uint32_t) : 0;
    uint32_t *words = *count >= HEADER_WORDS ? malloc(*count * sizeof *words) : NULL;
    if (words && (fread(words, sizeof *words, *count, file) != *count || words[0] != MAGIC_NUMBER)) {
        free(words);
        words = NULL;
    }
    fclose(file);
    return words;
}

static uint64_t cpu_nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* What the clock shows for doing nothing. It is a system call, and a few percent of a small module's time. */
static uint64_t clock_cost(void) {
    uint64_t least = UINT64_MAX;
    for (uint32_t trial = 0; trial < 100; trial++) {
        const uint64_t start = cpu_nanoseconds();
        const uint64_t time = cpu_nanoseconds() - start;
        least = time < least ? time : least;
    }
    return least;
}

/* Unlike getrusage, this does not count the process that started this one. */
static uint64_t peak_kilobytes(void) {
    static const char key[] = "VmHWM:";
    FILE *const file = fopen("/proc/self/status", "r");
    if (!file)
        return 0;
    uint64_t kilobytes = 0;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0)
            kilobytes = strtoull(line + strlen(key), NULL, 10);
    fclose(file);
    return kilobytes;
}

static void measure(Words input, bool for_size, uint64_t idle_kilobytes, uint64_t overhead) {
    Words output;
    const uint64_t start = cpu_nanoseconds();
    const bool succeeded = run_optimizer(input, for_size, &output);
    const uint64_t time = cpu_nanoseconds() - start;
    if (!succeeded) {
        printf("failed %.*s\n", (int)strcspn(latest_error(), "\n"), latest_error());
        return;
    }
    const Counts before = count_code(input);
    const Counts after = count_code(output);
    const uint64_t fields[] = {time > overhead ? time - overhead : 1,
                               before.instructions,
                               before.branches,
                               after.instructions,
                               after.branches,
                               output.count * sizeof(uint32_t),
                               idle_kilobytes,
                               idle_kilobytes ? peak_kilobytes() : 0};
    printf("ok");
    for (size_t index = 0; index < sizeof fields / sizeof *fields; index++)
        printf(" %" PRIu64, fields[index]);
    printf("\n");
}

typedef struct {
    uint32_t *words; /* NULL if the file is no module */
    size_t count;
} Input;

/* Reads the modules that are named up to an empty line, and returns how many those are. */
static size_t read_batch(Input *inputs) {
    size_t count = 0;
    for (char path[8192]; count < LARGEST_BATCH && fgets(path, sizeof path, stdin) && *path != '\n';
         count++) {
        path[strcspn(path, "\n")] = '\0';
        inputs[count].words = read_module(path, &inputs[count].count);
    }
    return count;
}

int main(int argument_count, char **arguments) {
    static Input inputs[LARGEST_BATCH];
    static char answers[LARGEST_BATCH * 128];
    setvbuf(stdout, answers, _IOFBF, sizeof answers);
    const bool for_size = argument_count > 1 && strcmp(arguments[1], "-Os") == 0;
    const uint64_t overhead = clock_cost();
    bool is_first = true;
    for (size_t count; (count = read_batch(inputs)); fflush(stdout)) {
        const uint64_t idle_kilobytes = is_first ? peak_kilobytes() : 0;
        /* Bringing the optimizer's code into the caches is not the first module's cost. */
        if (inputs[count - 1].words)
            run_optimizer((Words){inputs[count - 1].words, inputs[count - 1].count}, for_size, &(Words){0});
        for (size_t index = 0; index < count; index++) {
            if (inputs[index].words)
                measure((Words){inputs[index].words, inputs[index].count}, for_size,
                        index ? 0 : idle_kilobytes, overhead);
            else
                puts("failed not a readable module in the host's byte order");
        }
        for (size_t index = 0; index < count; index++)
            free(inputs[index].words);
        is_first = false;
    }
    return 0;
}
