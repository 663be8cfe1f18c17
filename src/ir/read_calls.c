/* Looks for a cycle in the call graph. Neither Vulkan nor OpenCL allows one, and so no pass expects one. */
#include "ir/reader.h"

typedef enum { UNSEEN, RUNNING, FINISHED } Progress;

typedef struct {
    uint32_t next_call; /* its stretch of the reader's calls that is still to be followed */
    uint32_t end_call;
    Progress progress;
} Caller;

void refuse_recursion(const Reader *reader) {
    if (!reader->calls.count)
        return;
    const uint32_t count = reader->module->functions.count;
    Caller *const callers = NEW_ARRAY(reader->context, Caller, count);
    for (uint32_t index = 0; index < reader->calls.count; index++) {
        Caller *const caller = &callers[literal_at(reader->calls.items[index].caller, FUNCTION_INDEX)];
        caller->next_call = caller->end_call ? caller->next_call : index;
        caller->end_call = index + 1;
    }
    VECTOR(Caller *) stack = {0};
    for (uint32_t root = 0; root < count; root++) {
        PUSH(reader->context, stack, &callers[root]);
        while (stack.count) {
            Caller *const caller = LAST(stack);
            if (caller->next_call == caller->end_call) {
                POP(stack)->progress = FINISHED;
                continue;
            }
            caller->progress = RUNNING;
            const Call call = reader->calls.items[caller->next_call++];
            Caller *const callee = &callers[literal_at(call.callee, FUNCTION_INDEX)];
            if (callee->progress == RUNNING)
                refuse(reader, call.position, "it is recursive, which neither Vulkan nor OpenCL allows");
            PUSH(reader->context, stack, callee);
        }
    }
}
