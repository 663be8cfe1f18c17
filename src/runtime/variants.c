#include "runtime/variants.h"

#include "runtime/assumptions.h"

/* With so many variants, no more are made for the sake of speed alone. */
enum { MOST_ASSUMING = 8 };

typedef struct {
    spry_kernel *kernel;
    Words premises; /* this and the next are kept by that kernel */
    MirAssumptions assumptions;
} Variant;

struct Variants {
    BuildOptions options;
    BuildRequest request;
    OsLock *lock;               /* held while one is added */
    SharedCounter count;        /* those before it never change */
    Variant all[MOST_VARIANTS]; /* the first is the kernel itself */
};

static Variant keep_variant(Variant variant) {
    variant.premises.items =
        keep_in_kernel(variant.kernel, variant.premises.items, variant.premises.count * sizeof(uint32_t), 0);
    variant.assumptions.list.items =
        keep_in_kernel(variant.kernel, variant.assumptions.list.items,
                       variant.assumptions.list.count * sizeof(MirAssumption), 0);
    return variant;
}

void allow_variants(spry_kernel *kernel, const BuildRequest *request, Words guess, MirAssumptions hoped) {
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
    variants->all[0] = keep_variant((Variant){kernel, guess, hoped});
    variants->count.value = 1;
    variants->lock = os_create_lock();
    if (!variants->lock)
        fail(&kernel->context, SPRY_OUT_OF_MEMORY, "module: out of memory");
}

static bool are_same(const void *left, const void *right, size_t size) {
    return !size || !memcmp(left, right, size);
}

static spry_kernel *find_variant(Variants *variants, const Variant *wanted) {
    const uint64_t count = read_shared(&variants->count);
    for (const Variant *variant = variants->all; variant < variants->all + count; variant++)
        if (variant->premises.count == wanted->premises.count &&
            are_same(variant->premises.items, wanted->premises.items,
                     wanted->premises.count * sizeof(uint32_t)) &&
            are_same(variant->assumptions.list.items, wanted->assumptions.list.items,
                     wanted->assumptions.list.count * sizeof(MirAssumption)))
            return variant->kernel;
    return NULL;
}

/* False if there is no room for it, or no memory. */
static bool add_variant(Variants *variants, const Variant *variant) {
    if (read_shared(&variants->count) == MOST_VARIANTS)
        return false;
    if (setjmp(variant->kernel->context.on_failure) != 0)
        return false;
    variants->all[read_shared(&variants->count)] = keep_variant(*variant);
    fetch_and_add(&variants->count, 1);
    return true;
}

static spry_kernel *make_variant(Run *run, Build *build, Variant variant) {
    Variants *const variants = run->kernel->variants;
    BuildRequest request = variants->request;
    request.premises = variant.premises;
    request.assumptions = variant.assumptions;
    start_build(build, &request);
    variant.kernel = build_kernel(build, run->kernel->engine);
    if (variant.kernel && !add_variant(variants, &variant))
        run->passing_variant = variant.kernel;
    context_free(&build->context);
    return variant.kernel;
}

void choose_variant(Run *run, Words premises) {
    Variants *const variants = run->kernel->variants;
    const Variant wanted = {NULL, premises, weaken_assumptions(run, variants->all[0].assumptions)};
    const spry_kernel *found = find_variant(variants, &wanted);
    uint64_t compile_time = 0;
    if (!found && read_shared(&variants->count) >= MOST_ASSUMING) {
        for (uint32_t index = 0; index < wanted.assumptions.list.count; index++)
            wanted.assumptions.list.items[index].zeros = wanted.assumptions.list.items[index].stride = 0;
        found = find_variant(variants, &wanted);
    }
    if (!found) {
        Build build = {0};
        os_lock(variants->lock);
        found = find_variant(variants, &wanted);
        if (!found) {
            const uint64_t start = os_nanoseconds();
            found = make_variant(run, &build, wanted);
            compile_time = os_nanoseconds() - start;
        }
        os_unlock(variants->lock);
        if (!found)
            fail(&run->scratch->context, build.context.status, "%s", build.context.error);
        if (build.request && found->log)
            text_print(&run->scratch->context, &run->log, "%s", found->log);
    }
    const spry_dispatch *const dispatch = &run->launch.dispatch;
    if (found != run->kernel && dispatch->on_variant)
        dispatch->on_variant(dispatch->message_data, found, compile_time);
    run->kernel = found;
}

void destroy_variants(Variants *variants) {
    if (!variants)
        return;
    for (uint64_t index = 1; index < variants->count.value; index++)
        spry_kernel_destroy(variants->all[index].kernel);
    os_destroy_lock(variants->lock);
}
