/* Regroups chains of one associative integer operation, so that what is ready first is combined first.
 *
 *     %a = ADD_INT %late, %x         %a = ADD_INT %x, %y
 *     %b = ADD_INT %a, %y       ->   %b = ADD_INT %a, %late
 *
 * Then a 24-bit product that only a sum reads joins it as MULADD_UINT24. It requires and keeps SSA. After
 * Baer and Bovet, "Compilation of arithmetic expressions for parallel computations", 1968. */
#include "target/r600/steps.h"

/* More would keep more values alive than the bundles are worth. */
enum { MOST_TERMS = 6 };

typedef struct {
    MirFunction *function;
    uint32_t *uses; /* by register */
    const MirBlock *block;
} Balancer;

typedef struct {
    MirOperand terms[MOST_TERMS];
    MirInstruction *links[MOST_TERMS - 1]; /* the root first */
    uint32_t count;                        /* of terms */
} Chain;

/* An instruction's `number` is how many bundles into its block its result can be there. */
static uint32_t depth_of(const Balancer *balancer, MirOperand operand) {
    const MirInstruction *const definition = mir_definition(balancer->function, operand);
    return definition && definition->block == balancer->block ? definition->number : 0;
}

static void measure(const Balancer *balancer, MirInstruction *instruction) {
    uint32_t depth = 0;
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (instruction->opcode != MIR_PHI && depth_of(balancer, *source) > depth)
            depth = depth_of(balancer, *source);
    const uint32_t opcode = instruction->opcode;
    const bool is_free =
        opcode < MIR_FIRST_TARGET_OPCODE || opcode == R600_OP(INPUT) || opcode == R600_OP(MUL_UINT24);
    instruction->number = depth + !is_free;
}

static bool is_plain(const MirInstruction *instruction) {
    return mir_is_whole(instruction->results[0]);
}

/* The instruction of this block with this opcode that defines an operand for its one reader, or NULL. */
static MirInstruction *private_definition(const Balancer *balancer, MirOperand operand, uint32_t opcode) {
    MirInstruction *const definition = mir_definition(balancer->function, operand);
    return definition && definition->opcode == opcode && definition->block == balancer->block &&
                   balancer->uses[operand.value] == 1 && !operand.modifiers && is_plain(definition)
               ? definition
               : NULL;
}

/* Opens the latest terms first. */
static Chain collect(const Balancer *balancer, MirInstruction *root) {
    Chain chain = {{root->sources[0], root->sources[1]}, {root}, 2};
    while (chain.count < MOST_TERMS) {
        MirInstruction *latest = NULL;
        uint32_t place = 0;
        for (uint32_t index = 0; index < chain.count; index++) {
            MirInstruction *const link = private_definition(balancer, chain.terms[index], root->opcode);
            if (link && (!latest || link->number > latest->number)) {
                latest = link;
                place = index;
            }
        }
        if (!latest)
            break;
        chain.links[chain.count - 1] = latest;
        chain.terms[place] = latest->sources[0];
        chain.terms[chain.count++] = latest->sources[1];
    }
    return chain;
}

/* Takes the earliest term out of the chain. */
static MirOperand take_earliest(Chain *chain, uint32_t *depths, uint32_t *depth) {
    uint32_t best = 0;
    for (uint32_t index = 1; index < chain->count; index++)
        best = depths[index] < depths[best] ? index : best;
    const MirOperand term = chain->terms[best];
    *depth = depths[best];
    chain->terms[best] = chain->terms[--chain->count];
    depths[best] = depths[chain->count];
    return term;
}

/* The depth of the best grouping, which it also builds if asked. */
static uint32_t regroup(const Balancer *balancer, Chain chain, bool builds) {
    uint32_t depths[MOST_TERMS], depth = 0;
    for (uint32_t index = 0; index < chain.count; index++)
        depths[index] = depth_of(balancer, chain.terms[index]);
    while (chain.count > 1) {
        const MirOperand first = take_earliest(&chain, depths, &depth);
        const MirOperand second = take_earliest(&chain, depths, &depth);
        MirInstruction *const link = chain.links[chain.count];
        depths[chain.count] = ++depth;
        chain.terms[chain.count++] = link->results[0];
        if (!builds)
            continue;
        link->sources[0] = second;
        link->sources[1] = first;
        link->number = depth;
        if (link != chain.links[0])
            mir_move_before(balancer->function, chain.links[0], link);
    }
    return depth;
}

static void fuse_product(const Balancer *balancer, MirInstruction *sum) {
    for (uint32_t side = 0; side < 2; side++) {
        MirInstruction *const product = private_definition(balancer, sum->sources[side], R600_OP(MUL_UINT24));
        if (!product)
            continue;
        const MirOperand addend = sum->sources[!side];
        sum->opcode = R600_OP(MULADD_UINT24);
        sum->sources[0] = product->sources[0];
        sum->sources[1] = product->sources[1];
        mir_add_source(balancer->function, sum, addend);
        mir_remove(product);
        return;
    }
}

static bool associates(const MirInstruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    return (opcode == R600_OP(ADD_INT) || opcode == R600_OP(AND_INT) || opcode == R600_OP(OR_INT) ||
            opcode == R600_OP(XOR_INT)) &&
           is_plain(instruction);
}

void r600_balance(MirFunction *function) {
    Balancer balancer = {.function = function,
                         .uses = NEW_ARRAY(function->context, uint32_t, function->registers.count)};
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            MIR_FOR_EACH_SOURCE (source, instruction)
                if (source->kind == MIR_VIRTUAL)
                    balancer.uses[source->value]++;
    MIR_FOR_EACH_BLOCK (block, function) {
        balancer.block = block;
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            measure(&balancer, instruction);
            if (!associates(instruction))
                continue;
            const Chain chain = collect(&balancer, instruction);
            if (regroup(&balancer, chain, false) < instruction->number)
                regroup(&balancer, chain, true);
        }
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            if (instruction->opcode == R600_OP(ADD_INT) && is_plain(instruction))
                fuse_product(&balancer, instruction);
    }
}
