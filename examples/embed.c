/* Using libspry: optimizes a module held in memory and prints the result as assembly text.
 *
 *     cc -Iinclude examples/embed.c build/libspry.a -lm -pthread */
#include <spry/spry.h>
#include <stdio.h>

static const char module[] = "OpCapability Shader\n"
                             "OpCapability Linkage\n"
                             "OpMemoryModel Logical GLSL450\n"
                             "OpDecorate %answer LinkageAttributes \"answer\" Export\n"
                             "%int = OpTypeInt 32 1\n"
                             "%signature = OpTypeFunction %int\n"
                             "%six = OpConstant %int 6\n"
                             "%seven = OpConstant %int 7\n"
                             "%answer = OpFunction %int None %signature\n"
                             "%entry = OpLabel\n"
                             "%product = OpIMul %int %six %seven\n"
                             "OpReturnValue %product\n"
                             "OpFunctionEnd\n";

int main(void) {
    spry_optimizer *const optimizer = spry_optimizer_create();
    if (!optimizer)
        return 1;
    spry_set_format(optimizer, SPRY_FORMAT_TEXT);

    const spry_status status = spry_optimize(optimizer, module, sizeof module - 1);
    if (status == SPRY_OK) {
        size_t size;
        const void *const output = spry_output(optimizer, &size);
        fwrite(output, 1, size, stdout);
    } else {
        fprintf(stderr, "%s\n", spry_error(optimizer));
    }
    spry_optimizer_destroy(optimizer);
    return status != SPRY_OK;
}
