/* inline: the walk goes into the callee as if its body stood at the call, so the copy is simplified with the
 * arguments known. A return is an exit from a scope, which vanishes unless there are several.
 *
 *     f(x) { if (x < 0) return 0; return x; }
 *     y = f(a)                                  =>   scope { if (a < 0) exit(0); exit(a); } y = phi
 *
 * survey_calls.c decides which functions are inlined. Debug scopes of the copy say where it was inlined. */
#include "ir/constant.h"
#include "ir/type.h"
#include "opt/walk.h"

enum { INLINED_LINE = FIRST_EXTENDED_ARGUMENT, INLINED_SCOPE, INLINED_OUTER };
enum { DEBUG_LINE_START = FIRST_EXTENDED_ARGUMENT + 1, MOST_INLINED_LEVELS = 256 };

/* A copy of a debug instruction whose optional last operand, number `place`, is `last`. */
static Instruction *with_last_operand(Module *module, const Instruction *original, uint32_t place,
                                      const Instruction *last) {
    Instruction *const copy = copy_instruction(module, original);
    copy->count = (uint16_t)place;
    copy->flags = 0;
    copy->annotations = NULL;
    copy->location = NULL;
    append_operand(module, copy, value_operand(last));
    return copy;
}

/* The chain of DebugInlinedAt that `user` has at `place`, if any, continued by `outer`. */
static const Instruction *continue_chain(Module *module, const Instruction *user, uint32_t place,
                                         const Instruction *outer, uint32_t levels) {
    if (user->count <= place || !is_value(user->operands[place]) ||
        !is_debug(value_at(user, place), DebugInlinedAt) || !levels)
        return outer;
    const Instruction *const link = value_at(user, place);
    return intern_global(module,
                         with_last_operand(module, link, INLINED_OUTER,
                                           continue_chain(module, link, INLINED_OUTER, outer, levels - 1)));
}

const Location *inlined_location(Walk *walk, const Location *old) {
    Frame *const frame = &walk->frame;
    if (!old || !old->scope)
        return old;
    if (old == frame->old_location)
        return frame->new_location;
    Location *const location = NEW(walk->module->context, Location);
    *location = *old;
    if (frame->old_location && frame->old_location->scope == old->scope) {
        location->scope = frame->new_location->scope;
    } else {
        const Instruction *const chain = continue_chain(walk->module, old->scope, SCOPE_INLINED_AT,
                                                        frame->inlined_at, MOST_INLINED_LEVELS);
        location->scope = with_last_operand(walk->module, old->scope, SCOPE_INLINED_AT, chain);
    }
    frame->old_location = old;
    return frame->new_location = location;
}

/* The DebugInlinedAt for a call at a location that has a scope. */
static Instruction *describe_call(Module *module, const Location *location) {
    const Instruction *const scope = location->scope;
    uint32_t line = location->line ? literal_at(location->line, 1) : 0;
    if (location->debug_line && location->debug_line->count > DEBUG_LINE_START)
        constant_index(value_at(location->debug_line, DEBUG_LINE_START), &line);
    Operand operands[] = {scope->operands[0],
                          literal_operand(DebugInlinedAt),
                          literal_operand(line),
                          scope->operands[SCOPE_SCOPE],
                          {0}};
    if (scope->set == SET_SHADER_DEBUG_INFO)
        operands[INLINED_LINE] = value_operand(splat_constant(module, unsigned_type(module), line));
    Instruction described = {.opcode = OpExtInst,
                             .count = INLINED_OUTER,
                             .set = scope->set,
                             .type = scope->type,
                             .operands = operands};
    if (scope->count > SCOPE_INLINED_AT)
        operands[described.count++] = scope->operands[SCOPE_INLINED_AT];
    return intern_global(module, &described);
}

void inline_call(Walk *walk, Instruction *call, Function *callee) {
    const Location *const location = walk->builder.location;
    const Frame caller = walk->frame;
    walk->optimizer->counters[COUNT_INLINED_CALLS]++;
    walk->progress |= PROGRESS_VALUES;
    for (uint32_t index = 0; index < callee->parameters.count; index++)
        bind(walk, callee->parameters.items[index], mapped(value_at(call, 1 + index)));

    Scope scope;
    open_scope(walk, &scope, NULL);
    scope.join.position = call->number + 1;
    scope.join.phis = call;
    scope.join.phi_count = call->type->opcode != OpTypeVoid;
    call->link = call->type; /* a non-semantic instruction may name even a void result */
    const FunctionFacts *const facts = facts_of(callee);
    const bool is_only_copy = caller.moves && facts->caller_count == 1 && !facts->is_named &&
                              !(callee->definition->flags & FLAG_KEEP);
    walk->frame = (Frame){.function = callee, .moves = is_only_copy, .returns = &scope.join};
    const uint32_t declared = walk->declared.count;
    if (location && location->scope)
        walk->frame.inlined_at = describe_call(walk->module, location);
    declare_variables(walk, callee);
    walk_block(walk, callee->body);
    if (is_only_copy)
        callee->body = NULL;
    end_declarations(walk, declared);
    walk->frame = caller;
    close_scope(walk, &scope);
}
