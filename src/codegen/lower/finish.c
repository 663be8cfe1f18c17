/* What can only be done once the whole function is there, and in SSA. */
#include "codegen/lower/lowering.h"
#include "mir/dominance.h"

static const uint32_t UNSEEN = UINT32_MAX, MIXED = UINT32_MAX - 1;

/* The region that all the ways to an operand give. Instructions whose `number` is `visit` have been seen. */
static uint32_t trace_region(const Emitter *out, MirOperand operand, uint32_t visit) {
    MirOperand few[16] = {operand};
    VECTOR(MirOperand) pending = {few, 1, COUNT_OF(few)};
    uint32_t region = UNSEEN;
    while (pending.count && region != MIXED) {
        const MirOperand next = POP(pending);
        MirInstruction *const definition = mir_definition(out->function, next);
        if (next.kind == MIR_IMMEDIATE) {
            region = region == UNSEEN || region == next.value ? next.value : MIXED;
        } else if (definition && definition->number != visit && definition->opcode != MIR_UNDEF) {
            const uint32_t opcode = definition->opcode;
            if (opcode != MIR_PHI && opcode != MIR_SELECT && opcode != MIR_COPY)
                return MIXED;
            definition->number = visit;
            for (uint32_t index = opcode == MIR_SELECT; index < definition->source_count; index++)
                PUSH(out->context, pending, definition->sources[index]);
        }
    }
    return region;
}

static void settle_access(Emitter *out, MirInstruction *access, uint32_t visit) {
    MirOperand *const region = &access->sources[MIR_REGION];
    uint32_t *const space = &access->sources[MIR_SPACE].value;
    const uint32_t known = trace_region(out, *region, visit);
    if (known != MIXED)
        *region = mir_immediate(known == UNSEEN ? MIR_REGION_NULL : known);
    const bool is_open = *space == MIR_SPACE_ANY || *space == MIR_SPACE_GLOBAL;
    if (is_open && known == MIR_REGION_TABLES && access->opcode == MIR_LOAD)
        *space = MIR_SPACE_TABLES;
    else if (*space == MIR_SPACE_ANY && known != MIXED)
        *space = known == MIR_REGION_SHARED    ? MIR_SPACE_SHARED
                 : known == MIR_REGION_PRIVATE ? MIR_SPACE_PRIVATE
                                               : MIR_SPACE_GLOBAL;
    if (known != MIXED || out->target->has_regions)
        return;
    if (*space != MIR_SPACE_SHARED && *space != MIR_SPACE_PRIVATE)
        reject(out, SPRY_UNSUPPORTED, "%s must know which memory each pointer is into", out->target->name);
    *region = mir_immediate(MIR_REGION_NULL);
}

static void clear_numbers(MirFunction *function) {
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            instruction->number = 0;
}

void settle_regions(Emitter *out) {
    uint32_t visit = 0;
    clear_numbers(out->function);
    MIR_FOR_EACH_BLOCK (block, out->function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            if (instruction->opcode == MIR_LOAD || instruction->opcode == MIR_STORE ||
                instruction->opcode == MIR_ATOMIC)
                settle_access(out, instruction, ++visit);
}

static MirOperand negate_before(MirFunction *function, MirInstruction *place, MirOperand x) {
    const MirInstruction *const definition = mir_definition(function, x);
    if (x.kind == MIR_IMMEDIATE)
        return mir_immediate(x.value ^ 0x80000000);
    if (definition && definition->opcode == MIR_FNEG)
        return definition->sources[0];
    MirInstruction *const negation = mir_new_instruction(function, MIR_FNEG, 1, 1);
    negation->results[0] = mir_new_register(function, mir_register(function, x)->class, 1);
    negation->sources[0] = x;
    negation->line = place->line;
    mir_insert(function, place->block, place, negation);
    return negation->results[0];
}

/* By register: its uses, those of them that are sums which could take it in, and those that want to. */
typedef struct {
    uint32_t all, sums, claims;
} Uses;

/* The product that is source `side` of a sum and may be contracted with it. One in another loop stays there.
 */
static const MirInstruction *product_at(const MirFunction *function, const MirInstruction *sum,
                                        uint32_t side) {
    if ((sum->opcode != MIR_FADD && sum->opcode != MIR_FSUB) || (sum->flags & MIR_EXACT))
        return NULL;
    const MirInstruction *const product = mir_definition(function, sum->sources[side]);
    return product && product->opcode == MIR_FMUL && !(product->flags & MIR_EXACT) &&
                   product->block->loop == sum->block->loop
               ? product
               : NULL;
}

/* Of two products, a sum wants the one with fewer uses, or else the earlier. Its `number` is 1 + that side.
 */
static void claim_product(const MirFunction *function, MirInstruction *sum, Uses *uses) {
    Uses *best = NULL;
    sum->number = 0;
    for (uint32_t side = 0; side < 2; side++) {
        Uses *const own = product_at(function, sum, side) ? &uses[sum->sources[side].value] : NULL;
        if (own && own->sums == own->all &&
            (!best || own->all < best->all || (own->all == best->all && own < best))) {
            best = own;
            sum->number = 1 + side;
        }
    }
    if (best)
        best->claims++;
}

static void contract_sum(MirFunction *function, MirInstruction *sum, uint32_t side) {
    const MirInstruction *const product = mir_definition(function, sum->sources[side]);
    MirOperand sources[] = {product->sources[0], product->sources[1], sum->sources[!side]};
    if (sum->opcode == MIR_FSUB)
        sources[2 - side] = negate_before(function, sum, sources[2 - side]);
    sum->opcode = MIR_FMAD;
    sum->sources[0] = sources[0];
    sum->sources[1] = sources[1];
    mir_add_source(function, sum, sources[2]);
}

void contract_products(Emitter *out) {
    MirFunction *const function = out->function;
    Uses *const uses = NEW_ARRAY(out->context, Uses, function->registers.count);
    MIR_FOR_EACH_BLOCK (block, function) {
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            for (uint32_t index = 0; index < instruction->source_count; index++) {
                if (instruction->sources[index].kind != MIR_VIRTUAL || instruction->opcode == MIR_DEBUG_VALUE)
                    continue;
                uses[instruction->sources[index].value].all++;
                uses[instruction->sources[index].value].sums +=
                    product_at(function, instruction, index) != NULL;
            }
        }
    }
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            claim_product(function, instruction, uses);
    MIR_FOR_EACH_BLOCK (block, function) {
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            const Uses *const claimed =
                instruction->number ? &uses[instruction->sources[instruction->number - 1].value] : NULL;
            if (claimed && claimed->claims == claimed->all)
                contract_sum(function, instruction, instruction->number - 1);
            /* Doubling needs no constant. */
            if (instruction->opcode == MIR_FMUL &&
                mir_same_operand(instruction->sources[1], float_constant(2)) &&
                uses[instruction->results[0].value].claims != uses[instruction->results[0].value].all) {
                instruction->opcode = MIR_FADD;
                instruction->sources[1] = instruction->sources[0];
            }
        }
    }
}

static bool can_read(const MirFunction *function, MirOperand operand, const MirBlock *block) {
    if (operand.kind != MIR_VIRTUAL)
        return true;
    const MirBlock *const loop = mir_register(function, operand)->definition->block->loop;
    return !loop || loop == block->loop || mir_is_in_loop(block, loop);
}

typedef struct {
    MirFunction *function;
    const MirDominance *tree;
    VECTOR(MirInstruction *)
    phis; /* the new ones, each with 1 + the register that it passes for a `number` */
} Closer;

/* The same value, in a register that may be read in `block`. The phi is in the highest dominator that is
 * outside the loop, which is never a header. */
static MirOperand reach(Closer *closer, MirOperand operand, const MirBlock *block) {
    MirFunction *const function = closer->function;
    while (!can_read(function, operand, block)) {
        MirBlock *top = function->blocks_by_id.items[block->id];
        while (!can_read(function, operand, closer->tree[top->id].parent))
            top = closer->tree[top->id].parent;
        MirInstruction *phi = top->first;
        while (phi->opcode == MIR_PHI && phi->number != operand.value + 1)
            phi = phi->next;
        if (phi->opcode != MIR_PHI) {
            const MirRegister original = *mir_register(function, operand);
            phi = mir_new_instruction(function, MIR_PHI, 1, top->predecessors.count);
            phi->results[0] = mir_new_register(function, original.class, original.count);
            phi->number = operand.value + 1;
            mir_insert(function, top, top->first, phi);
            PUSH(function->context, closer->phis, phi);
        }
        operand.value = phi->results[0].value;
    }
    return operand;
}

static void close_instruction(Closer *closer, MirInstruction *instruction) {
    const MirBlock *const block = instruction->block;
    for (uint32_t index = 0; index < instruction->source_count; index++) {
        MirOperand *const source = &instruction->sources[index];
        const MirBlock *const reader =
            instruction->opcode == MIR_PHI ? block->predecessors.items[index] : block;
        if (can_read(closer->function, *source, reader))
            continue;
        if (!closer->tree)
            closer->tree = mir_dominance(closer->function);
        *source = instruction->opcode == MIR_DEBUG_VALUE ? mir_none() : reach(closer, *source, reader);
    }
}

void close_loops(Emitter *out) {
    Closer closer = {.function = out->function};
    clear_numbers(out->function);
    MIR_FOR_EACH_BLOCK (block, out->function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            close_instruction(&closer, instruction);
    while (closer.phis.count) {
        MirInstruction *const phi = POP(closer.phis);
        MIR_FOR_EACH_SOURCE (source, phi)
            *source = mir_virtual(phi->number - 1);
        close_instruction(&closer, phi);
    }
}
