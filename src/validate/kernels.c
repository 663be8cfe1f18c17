/* The instructions that only kernels have: asynchronous copies, pipes, events and enqueuing. */
#include "validate/scan.h"

#define PIPE TYPE_OF(OpTypePipe)
#define RESERVATION TYPE_OF(OpTypeReserveId)
#define EVENT TYPE_OF(OpTypeDeviceEvent)
#define QUEUE TYPE_OF(OpTypeQueue)
#define PACKETS INTEGER_32, INTEGER_32 /* their size and alignment */
#define ASKS_KERNEL(...) RULE((INTEGER_32, __VA_ARGS__), .accepts = ID_FUNCTION | ID_FORWARD)

// clang-format off
const Rule *kernel_rule(uint32_t opcode) {
    switch (opcode) {
    case OpGroupAsyncCopy:
        TYPES(TYPE_OF(OpTypeEvent), INTEGER_32, POINTER, POINTER, ONE_INTEGER, ONE_INTEGER, SAME);
    case OpGroupWaitEvents: TYPES(ANY, INTEGER_32, INTEGER_32, POINTER);

    case OpReadPipe: case OpWritePipe:                 TYPES(INTEGER_32, PIPE, POINTER, PACKETS);
    case OpReservedReadPipe: case OpReservedWritePipe:
        TYPES(INTEGER_32, PIPE, RESERVATION, INTEGER_32, POINTER, PACKETS);
    case OpCommitReadPipe: case OpCommitWritePipe:     TYPES(ANY, PIPE, RESERVATION, PACKETS);
    case OpIsValidReserveId:                           TYPES(ONE_BOOLEAN, RESERVATION);
    case OpCreatePipeFromPipeStorage:                  TYPES(PIPE, TYPE_OF(OpTypePipeStorage));
    case OpGetNumPipePackets: case OpGetMaxPipePackets:
        TYPES(INTEGER_32, PIPE, PACKETS);
    case OpReserveReadPipePackets: case OpReserveWritePipePackets:
        TYPES(RESERVATION, PIPE, INTEGER_32, PACKETS);
    case OpGroupReserveReadPipePackets: case OpGroupReserveWritePipePackets:
        TYPES(RESERVATION, INTEGER_32, PIPE, INTEGER_32, PACKETS);
    case OpGroupCommitReadPipe: case OpGroupCommitWritePipe:
        TYPES(ANY, INTEGER_32, PIPE, RESERVATION, PACKETS);

    case OpCreateUserEvent:                                             TYPES(EVENT);
    case OpIsValidEvent:                                                TYPES(ONE_BOOLEAN, EVENT);
    case OpRetainEvent: case OpReleaseEvent: case OpSetUserEventStatus: TYPES(ANY, EVENT, INTEGER_32);
    case OpCaptureEventProfilingInfo:
        TYPES(ANY, EVENT, ONE_INTEGER, POINTER);
    case OpGetDefaultQueue:                                             TYPES(QUEUE);
    case OpBuildNDRange:
        TYPES(ANY, NOT_VOID, NOT_VOID, NOT_VOID);
    case OpEnqueueMarker:
        TYPES(INTEGER_32, QUEUE, INTEGER_32, POINTER, POINTER);
    case OpEnqueueKernel:
        ASKS_KERNEL(NOT_VOID, INTEGER_32, NOT_VOID, INTEGER_32);
    case OpGetKernelNDrangeSubGroupCount: case OpGetKernelNDrangeMaxSubGroupSize:
    case OpGetKernelLocalSizeForSubgroupCount:
        ASKS_KERNEL(NOT_VOID);
    case OpGetKernelWorkGroupSize: case OpGetKernelPreferredWorkGroupSizeMultiple:
    case OpGetKernelMaxNumSubgroups:
        ASKS_KERNEL(ANY);
    default: return NULL;
    }
}
