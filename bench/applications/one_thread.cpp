// Linked into test-backend-ops, to give its reference one thread. By default it has four that spin at each
// barrier, which on fewer free cores takes longer than all the tests.

#include <ggml-backend.h>

extern "C" {

ggml_backend_t __real_ggml_backend_init_by_type(enum ggml_backend_dev_type type, const char *parameters);

ggml_backend_t __wrap_ggml_backend_init_by_type(enum ggml_backend_dev_type type, const char *parameters) {
    ggml_backend_t backend = __real_ggml_backend_init_by_type(type, parameters);
    ggml_backend_reg_t registry = ggml_backend_dev_backend_reg(ggml_backend_get_device(backend));
    void *const set_threads = ggml_backend_reg_get_proc_address(registry, "ggml_backend_set_n_threads");
    reinterpret_cast<ggml_backend_set_n_threads_t>(set_threads)(backend, 1);
    return backend;
}
}
