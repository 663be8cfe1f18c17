/* Runs each test in a process of its own.
 *
 *     vulkan-tests [--validate] [--driver MANIFEST] [PART OF A NAME]... */
#include <math.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

enum { SKIPPED = 77, MOST_SECONDS = 120 };

Test *all_tests;
const Test *current_test;
bool is_validating;

static const char *context = "";

void add_test(Test *test) {
    Test **link = &all_tests;
    while (*link)
        link = &(*link)->next;
    *link = test;
}

/* ---- Ends ---- */

void fail_at(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: %s%s", strrchr(file, '/') + 1, line, context, *context ? ": " : "");
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(1);
}

void skip(const char *reason) {
    if (is_spry)
        FAIL("the driver lacks %s", reason);
    _exit(SKIPPED);
}

void only_on_spry(void) {
    if (!is_spry)
        _exit(SKIPPED);
}

void only_without_validation(void) {
    if (is_validating)
        _exit(SKIPPED);
}

void set_context(const char *text) {
    context = text;
}

void expect_equal(const char *file, int line, const char *what, uint64_t actual, uint64_t wanted) {
    if (actual != wanted)
        fail_at(file, line, "%.80s is %lld, not %lld", what, (long long)actual, (long long)wanted);
}

void expect_words(const char *file, int line, const uint32_t *actual, const uint32_t *wanted, size_t count) {
    for (size_t index = 0; index < count; index++)
        if (actual[index] != wanted[index])
            fail_at(file, line, "word %zu is %u (%#x), not %u (%#x)", index, actual[index], actual[index],
                    wanted[index], wanted[index]);
}

void expect_near(const char *file, int line, double actual, double wanted, double tolerance) {
    if (!(fabs(actual - wanted) <= tolerance))
        fail_at(file, line, "%.9g is not within %g of %.9g", actual, tolerance, wanted);
}

/* ---- Text and memory ---- */

void *zeros_of(size_t size) {
    enum { HEADER = 16 };
    static void *latest;
    void **const block = calloc(1, HEADER + size);
    EXPECT(block);
    *block = latest;
    latest = block;
    return (char *)block + HEADER;
}

const char *text_of(const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *const text = zeros_of(size);
    vsnprintf(text, size, format, again);
    va_end(again);
    va_end(arguments);
    return text;
}

bool has_word(const char *list, const char *word) {
    const size_t length = strlen(word);
    for (const char *found = list; (found = strstr(found, word)); found++)
        if ((found == list || found[-1] == ' ') && (!found[length] || found[length] == ' '))
            return true;
    return false;
}

/* ---- Running ---- */

static int run_apart(const Test *test) {
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
        alarm(MOST_SECONDS);
        current_test = test;
        is_own_thread = true;
        start_session(NULL);
        test->run();
        set_context("");
        check_that_properties_were_used();
        end_session();
        exit(0);
    }
    int status;
    EXPECT(child > 0 && waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static bool is_chosen(const Test *test, char **parts) {
    for (char **part = parts; *part; part++)
        if (strstr(test->name, *part))
            return true;
    return !*parts;
}

static bool has_validation_layer(void) {
    VkLayerProperties layers[64];
    uint32_t count = LENGTH(layers);
    vkEnumerateInstanceLayerProperties(&count, layers);
    while (count && strcmp(layers[count - 1].layerName, "VK_LAYER_KHRONOS_validation") != 0)
        count--;
    return count;
}

static int note_missing_layer(void) {
    static const char line[] = "skipped vulkan/validation: needs Khronos's validation layer\n";
    const char *const path = getenv("SPRY_SKIP_LIST");
    FILE *const list = path ? fopen(path, "a") : NULL;
    fputs(line, list ? list : stderr);
    if (list)
        fclose(list);
    return SKIPPED;
}

int main(int count, char **arguments) {
    (void)count;
    setenv("VK_DRIVER_FILES", MANIFEST, true);
    setenv("VK_LOADER_LAYERS_DISABLE", "~implicit~", true);
    for (arguments++; *arguments && **arguments == '-'; arguments++) {
        if (strcmp(*arguments, "--validate") == 0)
            is_validating = true;
        else if (strcmp(*arguments, "--driver") == 0 && arguments[1])
            setenv("VK_DRIVER_FILES", *++arguments, true);
        else
            FAIL("usage: vulkan-tests [--validate] [--driver MANIFEST] [PART OF A NAME]...");
    }
    if (is_validating && !has_validation_layer())
        return note_missing_layer();
    uint32_t passed = 0, skipped = 0, failed = 0;
    for (const Test *test = all_tests; test; test = test->next) {
        if (!is_chosen(test, arguments))
            continue;
        const int status = run_apart(test);
        ++*(status == 0 ? &passed : status == SKIPPED ? &skipped : &failed);
        if (status)
            printf(status == SKIPPED ? "does not apply: %s\n" : "FAILED %s, with status %d\n", test->name,
                   status);
    }
    printf("%u passed, %u do not apply, %u failed\n", passed, skipped, failed);
    return failed || !passed;
}
