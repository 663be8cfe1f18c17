/* propagate-copies: a variable that only ever holds a copy of a buffer is read at the source.
 *
 *     v = *p; use v[i]   =>   use p[i]
 *
 * Promotion cannot take a variable with a run-time index. The copy may be made whole or member by member, but
 * in order and in one block, under which all the loads follow it. A storage buffer may be bound for writing
 * as well, whatever its declaration says, so nothing may write a buffer in between. Push constants and inputs
 * are not sources, since an index into them has rules of its own. It requires aliasing. */
#include "ir/descriptor.h"
#include "ir/path.h"
#include "opt/builder.h"

enum { MOST_DEPTH = 32, MOST_COPIED_LEAVES = 1 << 16 };

/* A place in a variable, or behind a buffer reference.  */
typedef struct {
    Path path;
    uint32_t epoch; /* of the earliest load from a source; UINT32_MAX if it cannot change */
    uint16_t flags; /* FLAG_NON_UNIFORM */
} Place;

/* The `data` of a variable that may yet turn out to be a copy. */
typedef struct {
    Place source;
    const Instruction *home; /* the block of its stores */
    uint32_t missing;        /* leaves */
} Copy;

typedef struct {
    Optimizer *optimizer;
    Instructions accesses;       /* each is the instruction before a load or a store */
    uint32_t candidates;         /* the variables that still have a Copy */
    uint32_t budget;             /* of leaves, for loads that must change their type member by member */
    uint32_t epoch;              /* counts what may have written a buffer. A load has it as its `number`. */
    const Instruction *searched; /* the open loop that has been searched for those, or NULL */
} Propagator;

/* ---- Places ---- */

static bool find_place(Instruction *pointer, Place *place) {
    place->epoch = UINT32_MAX;
    place->flags = 0;
    for (const Instruction *chain = pointer; is_derived_pointer(chain); chain = value_at(chain, 0))
        place->flags |= chain->flags & FLAG_NON_UNIFORM;
    if (!find_path(pointer, &place->path))
        return false;
    const Instruction *const root = place->path.root;
    return root->opcode == OpVariable ||
           (root->type->opcode == OpTypePointer && is_buffer_reference(root->type));
}

/* Where the source of a copy has what a load takes from the copy. */
static bool find_original(const Copy *copy, const Instruction *load, Path *original) {
    Path within;
    *original = copy->source.path;
    return find_path(value_at(load, 0), &within) && extend_path(original, within.steps, within.length);
}

/* Whether two types differ in nothing but their layout. */
static bool match_logically(const Instruction *left, const Instruction *right) {
    if (left == right || !is_aggregate(left) || !right)
        return left == right;
    if (left->opcode != right->opcode || member_count(left) != member_count(right))
        return false;
    for (uint32_t index = 0; index < (left->opcode == OpTypeStruct ? left->count : 1U); index++)
        if (!match_logically(value_at(left, index), value_at(right, index)))
            return false;
    return true;
}

static uint32_t leaves_of(const Instruction *type) {
    return count_leaves(type, MOST_COPIED_LEAVES);
}

/* How many leaves of a type come before the one that a path leads to; UINT32_MAX unless it leads to whole
 * leaves, by literals. */
static uint32_t leaves_before(const Instruction *type, const Operand *path, uint32_t length) {
    uint32_t count = 0;
    for (uint32_t step = 0; step < length; step++) {
        const uint32_t index = as_literal(path[step]);
        if (is_value(path[step]) || !is_aggregate(type) || index >= member_count(type))
            return UINT32_MAX;
        count += leaves_before_member(type, index, MOST_COPIED_LEAVES);
        type = member_type(type, index);
    }
    return count;
}

/* ---- Where a value comes from ---- */

static bool find_source(const Instruction *value, Place *source, uint32_t depth);

/* Whether `part` comes from the end of `path` in the place `whole`. If that has no root yet, it is set.
 */
static bool is_part_of(const Instruction *part, const Operand *path, uint32_t length, Place *whole,
                       uint32_t depth) {
    Place source;
    if (!find_source(part, &source, depth) || source.path.length < length)
        return false;
    source.path.length -= length;
    if (memcmp(source.path.steps + source.path.length, path, length * sizeof(Operand)) != 0)
        return false;
    if (!whole->path.root)
        *whole = source;
    whole->flags |= source.flags;
    whole->epoch = source.epoch < whole->epoch ? source.epoch : whole->epoch;
    return same_path(&whole->path, &source.path);
}

static bool is_built_from(const Instruction *value, Place *source, uint32_t depth) {
    const Instruction *const type = value->type;
    source->path.root = NULL;
    if (value->opcode == OpCompositeConstruct) {
        for (uint32_t index = 0; index < value->count; index++)
            if (!is_part_of(value_at(value, index), (Operand[]){literal_operand(index)}, 1, source, depth))
                return false;
        return source->path.root && value->count == member_count(type);
    }
    for (uint32_t end = leaves_of(type); end; value = value_at(value, 1)) {
        if (value->opcode != OpCompositeInsert || leaves_of(value_at(value, 0)->type) > end)
            return false;
        end -= leaves_of(value_at(value, 0)->type);
        if (leaves_before(type, value->operands + 2, value->count - 2U) != end ||
            !is_part_of(value_at(value, 0), value->operands + 2, value->count - 2U, source, depth))
            return false;
    }
    return source->path.root;
}

static bool is_loaded_from(const Instruction *load, Place *source) {
    Instruction *const pointer = value_at(load, 0);
    if (load->effect != EFFECT_READS ||
        !(is_behind_descriptor(pointer) || is_buffer_reference(pointer->type)) ||
        !find_place(pointer, source))
        return false;
    source->flags |= load->flags & FLAG_NON_UNIFORM;
    source->epoch = never_changes(pointer) ? UINT32_MAX : load->number;
    return true;
}

static bool find_source(const Instruction *value, Place *source, uint32_t depth) {
    if (!depth || (value->flags & FLAG_DECORATED))
        return false;
    switch (value->opcode) {
    case OpLoad: return is_loaded_from(value, source);
    case OpCompositeExtract:
        return find_source(value_at(value, 0), source, depth - 1) &&
               extend_path(&source->path, value->operands + 1, value->count - 1U);
    case OpCopyLogical:
    case OpCopyObject: return find_source(value_at(value, 0), source, depth - 1);
    case OpCompositeConstruct:
    case OpCompositeInsert:
        return is_built_from(value, source, depth - 1) &&
               match_logically(value->type, type_at_end(&source->path));
    default: return false;
    }
}

/* ---- Which variables are copies ---- */

static bool owns_private(const Optimizer *optimizer) {
    return optimizer->functions.count == 1 && !optimizer->module->features.has_linkage;
}

static Copy *copy_behind(const Optimizer *optimizer, Instruction *pointer) {
    if (!pointer->type || !is_pointer(pointer->type))
        return NULL;
    const Instruction *const root = pointer_root(pointer);
    return root->opcode == OpVariable && (!is_global(root) || owns_private(optimizer)) ? root->data : NULL;
}

static bool goes_on_copying(Copy *copy, const Instruction *store, const Instruction *block) {
    Path target;
    if (!find_path(value_at(store, 0), &target) || (copy->home && copy->home != block))
        return false;
    const Instruction *const type = pointee(target.root->type);
    const Instruction *const value = value_at(store, 1);
    if (leaves_before(type, target.steps, target.length) != leaves_of(type) - copy->missing ||
        !is_part_of(value, target.steps, target.length, &copy->source, MOST_DEPTH))
        return false;
    copy->home = block;
    copy->missing -= leaves_of(value->type);
    return copy->missing || (match_logically(type, type_at_end(&copy->source.path)) &&
                             copy->source.path.length >= descriptor_dimensions(copy->source.path.root));
}

/* naga cannot choose a column of a row-major matrix at run time. */
static bool picks_row_major_column(const Path *path) {
    const Instruction *type = pointee(path->root->type);
    bool is_row_major = false;
    for (uint32_t step = 0; step < path->length && type; step++) {
        const Operand index = path->steps[step];
        if (type->opcode == OpTypeMatrix)
            return is_row_major && is_value(index);
        if (type->opcode == OpTypeStruct)
            is_row_major = find_member_decoration(type, as_literal(index), DecorationRowMajor);
        type = type_after_step(type, index);
    }
    return false;
}

static bool can_redirect(Propagator *propagator, const Copy *copy, const Instruction *load) {
    Path original;
    if (copy->missing || !(copy->home->flags & FLAG_MARKED) || copy->source.epoch < propagator->epoch ||
        !find_original(copy, load, &original) || picks_row_major_column(&original))
        return false;
    const uint32_t leaves = is_aggregate(load->type) ? leaves_of(load->type) : 0;
    if (leaves > propagator->budget)
        return false;
    propagator->budget -= leaves;
    return true;
}

/* It leaves the answer for each region in it as that region's `number`, so that a nest is searched once. */
static bool may_write_buffer(Instruction *instruction) {
    if (instruction->effect == EFFECT_WRITES)
        return is_behind_descriptor(value_at(instruction, 0)) ||
               is_buffer_reference(value_at(instruction, 0)->type);
    bool writes = instruction->effect == EFFECT_OPAQUE;
    if (!is_region(instruction))
        return writes;
    for (uint32_t index = 0; index < block_count(instruction); index++)
        FOR_EACH_INSTRUCTION (inner, block_at(instruction, index))
            writes |= may_write_buffer(inner);
    instruction->number = writes;
    return writes;
}

/* A loop is worth searching only once a copy has begun. */
static bool may_loop_write(Propagator *propagator, Instruction *loop) {
    if (propagator->searched)
        return loop->number;
    if (!propagator->accesses.count)
        return true;
    propagator->searched = loop;
    return may_write_buffer(loop);
}

/* The blocks that are open have FLAG_MARKED. A loop's writes come before all that is in it. */
static void scan_block(Propagator *propagator, Instruction *block) {
    block->flags |= FLAG_MARKED;
    for (Instruction *previous = block, *instruction;
         propagator->candidates && (instruction = previous->next); previous = instruction) {
        if (instruction->effect == EFFECT_DEBUG || is_kind(instruction->opcode, KINDS_NUMERIC) ||
            is_access_chain(instruction))
            continue;
        if (instruction->opcode == IrLoop)
            propagator->epoch += may_loop_write(propagator, instruction);
        else if (!is_region(instruction))
            propagator->epoch += may_write_buffer(instruction);
        instruction->number = propagator->epoch;
        FOR_EACH_VALUE_OPERAND (index, instruction) {
            Instruction *const operand = value_at(instruction, index);
            Copy *const copy = copy_behind(propagator->optimizer, operand);
            if (operand->opcode == IrBlock && is_region(instruction))
                scan_block(propagator, operand);
            if (!copy)
                continue;
            const bool is_fine = instruction->effect == EFFECT_WRITES
                                     ? !index && goes_on_copying(copy, instruction, block)
                                     : instruction->opcode == OpLoad && instruction->effect == EFFECT_READS &&
                                           instruction->count == 1 &&
                                           can_redirect(propagator, copy, instruction);
            if (is_fine) {
                PUSH(propagator->optimizer->scratch, propagator->accesses, previous);
            } else {
                pointer_root(operand)->data = NULL;
                propagator->candidates--;
            }
        }
        if (propagator->searched == instruction)
            propagator->searched = NULL;
    }
    block->flags &= ~FLAG_MARKED;
}

static void consider(Propagator *propagator, Instruction *variable, bool is_own) {
    variable->data = NULL;
    if (!is_own || variable->opcode != OpVariable || (variable->flags & FLAG_VOLATILE))
        return;
    const Instruction *const type = pointee(variable->type);
    if (!is_plain(type) || !member_count(type) || leaves_of(type) > MOST_COPIED_LEAVES)
        return;
    Copy *const copy = variable->data = NEW(propagator->optimizer->scratch, Copy);
    propagator->candidates++;
    copy->missing = leaves_of(type);
}

/* ---- Reading at the source ---- */

static Instruction *convert_layout(Builder *builder, Instruction *value, Instruction *type) {
    if (value->type == type)
        return value;
    if (builder->module->version >= SPIRV_VERSION(1, 4))
        return build_unary(builder, OpCopyLogical, type, value);
    Operand *const members = NEW_ARRAY(builder->optimizer->scratch, Operand, member_count(type));
    for (uint32_t index = 0; index < member_count(type); index++)
        members[index] = value_operand(
            convert_layout(builder, build_extract(builder, value, index), member_type(type, index)));
    return build(builder, OpCompositeConstruct, type, members, member_count(type));
}

static void redirect(Optimizer *optimizer, Instruction *previous, const Copy *copy) {
    Instruction *const load = previous->next;
    Builder builder = {optimizer,
                       optimizer->module,
                       .tail = previous,
                       .location = load->location,
                       .flags = copy->source.flags,
                       .mode = mode_of_memory(optimizer->module)};
    Path original;
    if (!find_original(copy, load, &original))
        return;
    const Instruction *const pointer = build_chain(&builder, original.root, original.steps, original.length);
    builder.flags |= load->flags & FLAG_RELAXED_PRECISION;
    Instruction *const value = build_load(&builder, pointer);
    set_value(load, 0, convert_layout(&builder, value, load->type));
    load->opcode = OpCopyObject;
    load->effect = EFFECT_SAFE;
}

Progress propagate_copies(Optimizer *optimizer, Function *function) {
    const Module *const module = optimizer->module;
    Propagator propagator = {optimizer, .budget = MOST_COPIED_LEAVES};
    for (uint32_t index = 0; index < module->variables.count && owns_private(optimizer); index++)
        consider(&propagator, module->variables.items[index],
                 storage_class(module->variables.items[index]->type) == StorageClassPrivate);
    for (uint32_t index = 0; index < function->variables.count; index++)
        consider(&propagator, function->variables.items[index], true);
    scan_block(&propagator, function->body);

    Progress progress = 0;
    while (propagator.accesses.count) {
        Instruction *const previous = POP(propagator.accesses);
        Instruction *const access = previous->next;
        Copy *const copy = copy_behind(optimizer, value_at(access, 0));
        if (!copy || copy->missing)
            continue;
        if (copy->home) {
            remark(optimizer, PASS_PROPAGATE_COPIES, function, access, "read a copy at its source");
            optimizer->counters[COUNT_PROPAGATED_COPIES]++;
            copy->home = NULL;
        }
        if (access->opcode == OpLoad)
            redirect(optimizer, previous, copy);
        else
            previous->next = access->next;
        progress = PROGRESS_SIMPLER | PROGRESS_UNUSED;
    }
    return progress;
}
