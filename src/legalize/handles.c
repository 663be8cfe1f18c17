/* The steps of legalization that the optimizer lacks. */
#include "legalize/handles.h"

#include "ir/constant.h"
#include "ir/decorations.h"
#include "ir/effect.h"
#include "ir/type.h"

enum { MOST_HANDLE_DEPTH = 16 };

bool is_handle_variable(const Instruction *variable) {
    if (variable->opcode != OpVariable)
        return false;
    const uint32_t storage = storage_class(variable->type);
    return (storage == StorageClassFunction || storage == StorageClassPrivate) &&
           holds_handle(pointee(variable->type));
}

/* ---- Phis of structs ---- */

static bool is_struct_phi(const Instruction *phi) {
    return phi->type->opcode == OpTypeStruct && holds_handle(phi->type);
}

/* While its region is visited, a phi's `link` is its variable. */
static void demote_in_block(Module *module, Function *function, Instruction *block) {
    for (Instruction *previous = block, *instruction; (instruction = previous->next);
         previous = instruction) {
        if (instruction->opcode == IrExit && is_region(exit_label(instruction))) {
            uint32_t place = FIRST_ARGUMENT;
            FOR_EACH_PHI (phi, exit_label(instruction)) {
                const Operand operands[] = {value_operand(phi->link), instruction->operands[place++]};
                if (is_struct_phi(phi))
                    previous = add_after(module, previous, OpStore, NULL, operands, 2);
            }
        }
        if (!is_region(instruction))
            continue;
        FOR_EACH_PHI (phi, instruction) {
            if (is_struct_phi(phi))
                phi->link =
                    add_local(module, function, pointer_type(module, StorageClassFunction, phi->type));
        }
        FOR_EACH_BLOCK (index, instruction)
            demote_in_block(module, function, block_at(instruction, index));
        /* A fresh phi that nothing uses keeps the place of each among the exits' arguments. */
        Instruction *const last = last_phi(instruction);
        const Instruction *const end = last->next;
        Instructions demoted = {0};
        for (Instruction *phi = instruction->next; phi != end; phi = phi->next)
            if (is_struct_phi(phi))
                PUSH(module->context, demoted, phi);
        for (uint32_t index = 0; index < demoted.count; index++) {
            Instruction *const phi = demoted.items[index];
            Instruction *const load =
                add_after(module, last, OpLoad, phi->type, (Operand[]){value_operand(phi->link)}, 1);
            load->flags = phi->flags & FLAGS_PASSED_ON;
            insert_after(phi, copy_instruction(module, phi));
            replace(phi, load);
        }
    }
}

void demote_struct_phis(Module *module) {
    for (uint32_t index = 0; index < module->functions.count; index++)
        if (module->functions.items[index]->body)
            demote_in_block(module, module->functions.items[index], module->functions.items[index]->body);
    resolve_module(module);
}

/* ---- Copies of arrays ---- */

/* A place in a resource, by constant indices. */
typedef struct {
    Instruction *variable; /* NULL if it is not known */
    uint32_t path[MOST_HANDLE_DEPTH];
    uint32_t length;
} Origin;

static Origin deeper(Origin origin, uint32_t index) {
    if (origin.length == MOST_HANDLE_DEPTH)
        return (Origin){0};
    origin.path[origin.length++] = index;
    return origin;
}

static bool same_origin(Origin left, Origin right) {
    return left.variable == right.variable && left.length == right.length &&
           memcmp(left.path, right.path, left.length * sizeof(uint32_t)) == 0;
}

static Origin origin_of(Instruction *value, uint32_t depth) {
    if (value->opcode == OpVariable)
        return (Origin){.variable = storage_class(value->type) == StorageClassUniformConstant ? value : NULL};
    const bool is_construct = value->opcode == OpCompositeConstruct;
    if (!depth || !value->count ||
        (!is_construct && !is_access_chain(value) && value->opcode != OpLoad &&
         value->opcode != OpCompositeExtract))
        return (Origin){0};
    Origin origin = origin_of(value_at(value, 0), depth - 1);
    if (is_construct) {
        if (!origin.length--)
            return (Origin){0};
        for (uint32_t index = 0; index < value->count; index++)
            if (!same_origin(deeper(origin, index), origin_of(value_at(value, index), depth - 1)))
                return (Origin){0};
        return origin;
    }
    for (uint32_t position = 1; value->opcode != OpLoad && position < value->count; position++) {
        uint32_t index = literal_at(value, position);
        if (is_access_chain(value) && !constant_index(value_at(value, position), &index))
            return (Origin){0};
        origin = deeper(origin, index);
    }
    return origin;
}

static const Instruction *type_at(Origin origin) {
    const Instruction *type = pointee(origin.variable->type);
    for (uint32_t index = 0; type && index < origin.length; index++)
        type = member_type(type, origin.path[index]);
    return type;
}

/* The `data` of a variable of handles. */
typedef struct {
    Origin origin; /* of what is stored in it, taken as a whole */
    bool is_spoiled;
} Copy;

static void note_copy(void *module, Function *function, Instruction *user) {
    if (is_handle_variable(user)) {
        user->data = NEW(((Module *)module)->context, Copy);
        return;
    }
    FOR_EACH_VALUE_OPERAND (index, user) {
        const Instruction *const variable = pointer_root(value_at(user, index));
        if (!function || !is_handle_variable(variable) || is_debug_information(user) ||
            (!index && (user->opcode == OpLoad || is_access_chain(user))))
            continue;
        Copy *const copy = variable->data;
        const Instruction *const pointer = value_at(user, index);
        Origin origin =
            user->opcode == OpStore && !index ? origin_of(value_at(user, 1), MOST_HANDLE_DEPTH) : (Origin){0};
        /* A store to one element counts if it is that element of the origin. */
        for (uint32_t position = pointer == variable ? 0 : pointer->count - 1U; position; position--) {
            uint32_t element;
            if (value_at(pointer, 0) != variable || !constant_index(value_at(pointer, position), &element) ||
                !origin.length || origin.path[--origin.length] != element)
                origin = (Origin){0};
        }
        copy->is_spoiled |= !origin.variable || type_at(origin) != pointee(variable->type) ||
                            (copy->origin.variable && !same_origin(copy->origin, origin));
        copy->origin = origin;
    }
}

typedef struct {
    Module *module;
    bool has_changed;
} Forwarding;

static const Origin *copied_origin(const Instruction *pointer) {
    const Copy *const copy = is_handle_variable(pointer) ? pointer->data : NULL;
    return copy && !copy->is_spoiled && copy->origin.variable ? &copy->origin : NULL;
}

/* An access chain to an origin and on along `rest`, after `place`. */
static Instruction *reach(Module *module, Instruction *place, const Origin *origin, const Instruction *target,
                          const Operand *rest, uint32_t rest_count) {
    Operands operands = {0};
    PUSH(module->context, operands, value_operand(origin->variable));
    for (uint32_t index = 0; index < origin->length + rest_count; index++) {
        const Operand operand = index < origin->length
                                    ? value_operand(unsigned_constant(module, origin->path[index]))
                                    : rest[index - origin->length];
        PUSH(module->context, operands, operand);
    }
    return add_after(module, place, OpAccessChain, pointer_type(module, StorageClassUniformConstant, target),
                     operands.items, operands.count);
}

/* The stores stay, and die with the variable once nothing loads from it. Folding has joined the chains. */
static void forward_load(void *state, Function *function, Instruction *load) {
    Forwarding *const forwarding = state;
    (void)function;
    if (load->opcode != OpLoad)
        return;
    const Instruction *const pointer = value_at(load, 0);
    const bool is_chain = is_access_chain(pointer);
    const Origin *const origin = copied_origin(is_chain ? value_at(pointer, 0) : pointer);
    if (!origin)
        return;
    Instruction *const chain = reach(forwarding->module, load, origin, load->type, pointer->operands + 1,
                                     is_chain ? pointer->count - 1U : 0);
    Instruction *const copy = insert_after(chain, copy_instruction(forwarding->module, load));
    chain->flags |= (pointer->flags | load->flags) & FLAG_NON_UNIFORM;
    set_value(copy, 0, chain);
    replace(load, copy);
    forwarding->has_changed = true;
}

bool forward_resource_copies(Module *module) {
    Forwarding forwarding = {module, false};
    visit_module(module, note_copy, module);
    visit_module(module, forward_load, &forwarding);
    resolve_module(module);
    return forwarding.has_changed;
}

/* ---- Unrolling ---- */

/* Whether the block indexes a variable of handles by something other than a constant. */
static bool hint_in_block(Instruction *block, bool *has_hinted) {
    bool indexes = false;
    FOR_EACH_INSTRUCTION (instruction, block) {
        bool is_found =
            instruction->opcode == OpPhi && (block->flags & FLAG_JOINED) && holds_handle(instruction->type);
        if (is_access_chain(instruction) && is_handle_variable(pointer_root(instruction)))
            for (uint32_t position = 1; position < instruction->count; position++)
                is_found |= !is_constant(value_at(instruction, position));
        for (uint32_t index = 0; is_region(instruction) && index < block_count(instruction); index++)
            is_found |= hint_in_block(block_at(instruction, index), has_hinted);
        if (is_found && instruction->opcode == IrLoop && !literal_at(instruction, REGION_CONTROL)) {
            instruction->operands[REGION_CONTROL] = literal_operand(LoopControlUnroll);
            *has_hinted = true;
        }
        indexes |= is_found;
    }
    return indexes;
}

bool hint_unrolling(Module *module) {
    bool has_hinted = false;
    for (uint32_t index = 0; index < module->functions.count; index++)
        if (module->functions.items[index]->body)
            hint_in_block(module->functions.items[index]->body, &has_hinted);
    return has_hinted;
}
