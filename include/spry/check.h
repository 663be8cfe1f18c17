/* Comparing what two modules do. */
#ifndef SPRY_CHECK_H
#define SPRY_CHECK_H

#include "spry/common.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __cplusplus
}
#endif

#endif
