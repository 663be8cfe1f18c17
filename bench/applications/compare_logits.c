/* compare-logits MODEL TOKENS: has llama.cpp read a prompt and then single tokens, on its Vulkan back end and
 * on its CPU one, and compares what they predict.
 *
 * Prints "device", and "error": the largest squared difference, as a part of the squared logits. The exit
 * status is 1 if a call fails or the error is too large. */
#include <llama.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_PROMPT = 1024, ALL_LAYERS = 99 };

/* The back ends round the inputs of a product differently, some to 8 bits. */
static const double TOLERANCE = 5e-3;

typedef struct {
    struct llama_model *model;
    struct llama_context *context;
} Session;

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "compare-logits: error: cannot %s\n", what);
        exit(1);
    }
}

/* With no device it computes on the CPU. */
static Session open_session(const char *path, ggml_backend_dev_t device) {
    ggml_backend_dev_t devices[] = {device, NULL};
    struct llama_model_params loading = llama_model_default_params();
    loading.devices = devices;
    loading.n_gpu_layers = device ? ALL_LAYERS : 0;
    Session session = {llama_model_load_from_file(path, loading), NULL};
    require(session.model, "load the model");
    struct llama_context_params running = llama_context_default_params();
    running.n_ctx = 2 * LONGEST_PROMPT;
    running.n_threads = running.n_threads_batch = 1;
    running.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED; /* as in llama-bench */
    session.context = llama_init_from_model(session.model, running);
    require(session.context, "make a context");
    return session;
}

static void close_session(Session session) {
    llama_free(session.context);
    llama_model_free(session.model);
}

static const float *predict(Session session, llama_token *tokens, int32_t count) {
    require(llama_decode(session.context, llama_batch_get_one(tokens, count)) == 0, "decode");
    return llama_get_logits_ith(session.context, -1);
}

static double difference(const float *expected, const float *found, int32_t count) {
    double error = 0, size = 0;
    for (int32_t index = 0; index < count; index++) {
        error += (double)(found[index] - expected[index]) * (found[index] - expected[index]);
        size += (double)expected[index] * expected[index];
    }
    return error / size;
}

int main(int argc, char **argv) {
    const long prompt = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (prompt < 1 || prompt > LONGEST_PROMPT) {
        fprintf(stderr, "usage: compare-logits MODEL TOKENS, with up to %d tokens\n", LONGEST_PROMPT);
        return 2;
    }
    llama_backend_init();
    ggml_backend_dev_t device = ggml_backend_dev_by_name("Vulkan0");
    require(device, "find a Vulkan device");
    printf("device %s\n", ggml_backend_dev_description(device));
    const Session reference = open_session(argv[1], NULL), tested = open_session(argv[1], device);
    const int32_t vocabulary = llama_vocab_n_tokens(llama_model_get_vocab(tested.model));

    const int32_t batches[] = {(int32_t)prompt, 1, 1, 1};
    llama_token tokens[LONGEST_PROMPT], token = 1;
    double worst = 0;
    for (size_t batch = 0; batch < sizeof batches / sizeof *batches && worst <= TOLERANCE; batch++) {
        for (int32_t index = 0; index < batches[batch]; index++)
            tokens[index] = token = (token * 61 + 17) % vocabulary;
        const float *const expected = predict(reference, tokens, batches[batch]);
        const double error = difference(expected, predict(tested, tokens, batches[batch]), vocabulary);
        worst = error <= worst ? worst : error; /* a NaN is the worst */
    }
    printf("error %.3g\n", worst);
    close_session(tested);
    close_session(reference);
    return worst <= TOLERANCE ? 0 : 1;
}
