/* ask-naga MODULE...: prints a line for each module, "ok" or why naga, wgpu's translator, refuses it.
 *
 * wgpu-native has naga read and validate each module, with all the device's stable features. It does not
 * expose the writer of WGSL that would come next. */
#include <stdio.h>
#include <stdlib.h>
#include <webgpu.h>
#include <wgpu.h>

enum { MOST_FEATURES = 128 };

static _Noreturn void give_up(const char *what) {
    fprintf(stderr, "ask-naga: error: cannot get %s\n", what);
    exit(2);
}

static void take_adapter(WGPURequestAdapterStatus status, WGPUAdapter adapter, WGPUStringView message,
                         void *result, void *unused) {
    (void)status, (void)message, (void)unused;
    *(WGPUAdapter *)result = adapter;
}

static void take_device(WGPURequestDeviceStatus status, WGPUDevice device, WGPUStringView message,
                        void *result, void *unused) {
    (void)status, (void)unused;
    if (!device)
        fprintf(stderr, "ask-naga: error: %.*s\n", (int)message.length, message.data);
    *(WGPUDevice *)result = device;
}

static void print_verdict(WGPUPopErrorScopeStatus status, WGPUErrorType type, WGPUStringView message,
                          void *unused, void *also_unused) {
    (void)status, (void)unused, (void)also_unused;
    for (size_t index = 0; index < message.length && message.data && message.data[index]; index++)
        putchar(message.data[index] == '\n' ? ' ' : message.data[index]);
    puts(type == WGPUErrorType_NoError ? "ok" : "");
    fflush(stdout);
}

/* wgpu-native calls back before it returns. */
static WGPUDevice open_device(void) {
    const WGPUInstanceExtras extras = {.chain.sType = (WGPUSType)WGPUSType_InstanceExtras,
                                       .backends = WGPUInstanceBackend_Vulkan};
    WGPUInstance instance = wgpuCreateInstance(&(WGPUInstanceDescriptor){.nextInChain = &extras.chain});
    WGPUAdapter adapter = NULL;
    wgpuInstanceRequestAdapter(
        instance, NULL, (WGPURequestAdapterCallbackInfo){.callback = take_adapter, .userdata1 = &adapter});
    if (!adapter)
        give_up("a Vulkan adapter");
    WGPUSupportedFeatures features;
    wgpuAdapterGetFeatures(adapter, &features);
    WGPUFeatureName stable[MOST_FEATURES];
    WGPUDeviceDescriptor wishes = {.requiredFeatures = stable};
    for (size_t index = 0; index < features.featureCount && index < MOST_FEATURES; index++)
        if (features.features[index] != (WGPUFeatureName)WGPUNativeFeature_RayQuery)
            stable[wishes.requiredFeatureCount++] = features.features[index];
    WGPUDevice device = NULL;
    wgpuAdapterRequestDevice(adapter, &wishes,
                             (WGPURequestDeviceCallbackInfo){.callback = take_device, .userdata1 = &device});
    if (!device)
        give_up("a device");
    return device;
}

static void judge(WGPUDevice device, const char *path) {
    FILE *const file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END))
        give_up(path);
    const size_t count = (size_t)ftell(file) / sizeof(uint32_t);
    uint32_t *const words = calloc(count + 1, sizeof *words);
    if (!words || fseek(file, 0, SEEK_SET) || fread(words, sizeof *words, count, file) != count)
        give_up(path);
    fclose(file);
    const WGPUShaderSourceSPIRV source = {{.sType = WGPUSType_ShaderSourceSPIRV}, (uint32_t)count, words};
    wgpuDevicePushErrorScope(device, WGPUErrorFilter_Validation);
    wgpuShaderModuleRelease(
        wgpuDeviceCreateShaderModule(device, &(WGPUShaderModuleDescriptor){.nextInChain = &source.chain}));
    wgpuDevicePopErrorScope(device, (WGPUPopErrorScopeCallbackInfo){.callback = print_verdict});
    free(words);
}

int main(int argument_count, char **arguments) {
    WGPUDevice device = open_device();
    for (int index = 1; index < argument_count; index++)
        judge(device, arguments[index]);
    return 0;
}
