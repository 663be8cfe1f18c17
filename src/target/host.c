#include "target/host.h"

#include "target/aarch64/aarch64.h"
#include "target/x86/x86.h"

#if (defined __x86_64__ && !defined __ILP32__) || (defined _M_X64 && !defined _M_ARM64EC)
#include <xmmintrin.h>

const CpuTarget *host_cpu(void) {
#if defined _WIN32 || defined __CYGWIN__
    return &x86_windows_cpu;
#else
    return &x86_cpu;
#endif
}

uint32_t swap_float_control(uint32_t setting) {
    const uint32_t earlier = _mm_getcsr();
    _mm_setcsr(setting);
    return earlier;
}

#ifdef _MSC_VER
bool can_run_natively(void) {
    enum { FMA_OSXSAVE_AVX_F16C = 0x38001000, SYSTEM_SAVES_VECTORS = 6, BMI1_AVX2_BMI2 = 0x128 };
    int basic[4];
    int extended[4];
    __cpuid(basic, 1);
    __cpuidex(extended, 7, 0);
    return !(~basic[2] & FMA_OSXSAVE_AVX_F16C) && !(~_xgetbv(0) & SYSTEM_SAVES_VECTORS) &&
           !(~extended[1] & BMI1_AVX2_BMI2);
}
#elif __has_include(<sys/platform/x86.h>)
/* glibc has asked the processor already, and lets GLIBC_TUNABLES hide a feature. */
#include <sys/platform/x86.h>
bool can_run_natively(void) {
    return CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(FMA) && CPU_FEATURE_ACTIVE(F16C) &&
           CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(BMI2);
}
#else
#include <cpuid.h>
bool can_run_natively(void) {
    unsigned eax, ebx, ecx, edx;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx & bit_F16C;
}
#endif

#elif defined __AARCH64EL__ && !defined __ILP32__

const CpuTarget *host_cpu(void) {
    return &aarch64_cpu;
}

uint32_t swap_float_control(uint32_t setting) {
    uint64_t earlier;
    __asm__ volatile("mrs %0, fpcr\n msr fpcr, %1" : "=&r"(earlier) : "r"((uint64_t)setting) : "memory");
    return (uint32_t)earlier;
}

bool can_run_natively(void) {
    return true;
}

#else

const CpuTarget *host_cpu(void) {
    return &x86_cpu;
}

uint32_t swap_float_control(uint32_t setting) {
    return setting;
}

bool can_run_natively(void) {
    return false;
}

#endif
