#include "runtime/variants.h"

typedef struct {
    spry_kernel *kernel;
    Words premises; /* kept by that kernel */
} Variant;

struct Variants {
    BuildOptions options;
    BuildRequest request;
    OsLock *lock;               /* held while one is added */
    SharedCounter count;        /* those before it never change */
    Variant all[MOST_VARIANTS]; /* the first is the kernel itself */
};

static Variant keep_variant(spry_kernel *kernel, Words premises) {
    premises.items = keep_in_kernel(kernel, premises.items, premises.count * sizeof *premises.items, 0);
    return (Variant){kernel, premises};
}

void allow_variants(spry_kernel *kernel, const BuildRequest *request, Words guess) {
    Variants *const variants = kernel->variants = keep_in_kernel(kernel, NULL, 0, sizeof(Variants));
    BuildRequest *const kept = &variants->request;
    variants->options = *request->options;
    *kept = *request;
    kept->options = &variants->options;
    kept->input.bytes = keep_in_kernel(kernel, request->input.bytes, request->input.size, 0);
    if (request->entry_name)
        kept->entry_name = keep_in_kernel(kernel, request->entry_name, strlen(request->entry_name), 1);
    kept->specializations.items = keep_in_kernel(kernel, request->specializations.items,
                                                 request->specializations.count * sizeof(SpecValue), 0);
    variants->all[0] = keep_variant(kernel, guess);
    variants->count.value = 1;
    variants->lock = os_create_lock();
    if (!variants->lock)
        fail(&kernel->context, SPRY_OUT_OF_MEMORY, "module: out of memory");
}

static spry_kernel *find_variant(Variants *variants, Words premises) {
    const uint64_t count = read_shared(&variants->count);
    for (const Variant *variant = variants->all; variant < variants->all + count; variant++)
        if (variant->premises.count == premises.count &&
            memcmp(variant->premises.items, premises.items, premises.count * sizeof *premises.items) == 0)
            return variant->kernel;
    return NULL;
}

/* False if there is no room for it, or no memory. */
static bool add_variant(Variants *variants, spry_kernel *kernel, Words premises) {
    if (read_shared(&variants->count) == MOST_VARIANTS)
        return false;
    if (setjmp(kernel->context.on_failure) != 0)
        return false;
    variants->all[read_shared(&variants->count)] = keep_variant(kernel, premises);
    fetch_and_add(&variants->count, 1);
    return true;
}

static spry_kernel *make_variant(Run *run, Build *build, Words premises) {
    Variants *const variants = run->kernel->variants;
    BuildRequest request = variants->request;
    request.premises = premises;
    start_build(build, &request);
    spry_kernel *const kernel = build_kernel(build, run->kernel->engine);
    if (kernel && !add_variant(variants, kernel, premises))
        run->passing_variant = kernel;
    context_free(&build->context);
    return kernel;
}

void choose_variant(Run *run, Words premises) {
    Variants *const variants = run->kernel->variants;
    const spry_kernel *found = find_variant(variants, premises);
    if (!found) {
        Build build = {0};
        os_lock(variants->lock);
        found = find_variant(variants, premises);
        found = found ? found : make_variant(run, &build, premises);
        os_unlock(variants->lock);
        if (!found)
            fail(&run->scratch->context, build.context.status, "%s", build.context.error);
    }
    run->kernel = found;
}

void destroy_variants(Variants *variants) {
    if (!variants)
        return;
    for (uint64_t index = 1; index < variants->count.value; index++)
        spry_kernel_destroy(variants->all[index].kernel);
    os_destroy_lock(variants->lock);
}
