/* What the checks of bundles and of whole kernels share. */
#ifndef SPRY_TARGET_R600_SIMULATOR_RULES_H
#define SPRY_TARGET_R600_SIMULATOR_RULES_H

#include "target/r600/decode.h"

typedef struct {
    Context *context;
    const R600Chip *chip;
    const R600Kernel *kernel;
    uint32_t address; /* of what is being checked */
} R600Checker;

/* Fails because the code breaks a rule. */
_Noreturn void r600_refuse(const R600Checker *checker, const char *format, ...) PRINTF_LIKE(2);

/* Fails if the code uses a feature that is not simulated. */
void r600_decline_if(const R600Checker *checker, bool is_used, const char *feature);

/* Refuses a GPR beyond those that the kernel declares. */
void r600_check_gpr(const R600Checker *checker, uint32_t gpr);

void r600_check_alu_clause(R600Checker *checker, const R600Step *step);

#endif
