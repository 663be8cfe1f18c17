/* From allocated machine IR to machine instructions. */
#ifndef SPRY_TARGET_X86_ENCODE_H
#define SPRY_TARGET_X86_ENCODE_H

#include "codegen/cpu/cpu.h"

/* Each makes a function for one calling convention: that of System V, or that of Windows. */
CpuCode x86_encode(const CpuEncoding *encoding);
CpuCode x86_encode_for_windows(const CpuEncoding *encoding);

#endif
