/* Assumptions about sizes and strides.
 *
 *     for (i = lane; i < columns; i += 8)          with columns a multiple of 8, all lanes leave together,
 *         sum += a[(row * columns + i) / 4];       and read two neighbouring elements
 *
 * Sizes mostly are such multiples, but only a dispatch tells. So the analysis first hopes that all are. Going
 * back from the addresses and branches in loops, this file then finds the bits that the hoped shapes need.
 *
 *     row = id / columns, column = id % columns;   with columns a multiple of 8, all lanes are in one row;
 *     b[id] = a[row * pitch + column * step];      and with a step of 1 they read one vector
 *
 * Code that takes an index apart so is one trip of a loop over elements, and counts as a loop. */
#include "codegen/simd/vectorizer.h"

typedef struct {
    bool is_hoped;  /* it is computed from a parameter */
    bool matters;   /* a loop's addresses or branches depend on it */
    bool is_stride; /* between the elements of neighbouring lanes */
    uint8_t wanted; /* so many of its low bits should be known */
} Demand;

typedef struct {
    MirFunction *function;
    const Uniformity *hoped;
    bool divides;
    Demand *demands; /* by register */
    VECTOR(const MirInstruction *) work;
} Search;

static bool has_division(const MirFunction *lowered) {
    MIR_FOR_EACH_BLOCK (block, lowered)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            if (instruction->opcode == MIR_UDIV)
                return true;
    return false;
}

bool simd_may_assume(const MirFunction *lowered) {
    bool has_loop = false, has_parameters = false;
    MIR_FOR_EACH_BLOCK (block, lowered) {
        has_loop |= block->loop != NULL;
        for (const MirInstruction *instruction = block->first; instruction && !has_parameters;
             instruction = instruction->next)
            has_parameters = loads_parameters(instruction);
    }
    return has_parameters && (has_loop || has_division(lowered));
}

static bool is_hoped(const Search *search, MirOperand operand) {
    return operand.kind == MIR_VIRTUAL && search->demands[operand.value].is_hoped;
}

static void want(Search *search, MirOperand operand, int32_t bits) {
    if (operand.kind != MIR_VIRTUAL)
        return;
    Demand *const demand = &search->demands[operand.value];
    const int32_t known = operand_shape(search->hoped, operand).known_bits;
    bits = bits < known ? bits : known;
    if (demand->matters && bits <= demand->wanted)
        return;
    demand->matters = true;
    demand->wanted = (uint8_t)(bits > demand->wanted ? bits : demand->wanted);
    PUSH(search->function->context, search->work, mir_register(search->function, operand)->definition);
}

/* How many known bits its sources need, for an instruction to keep the clusters that were hoped for. */
static int32_t bits_for_clusters(const Search *search, const MirInstruction *instruction) {
    Context *const context = search->function->context;
    const LaneGroup group = search->hoped->group;
    const Shape left = operand_shape(search->hoped, instruction->sources[0]);
    const Shape right = operand_shape(search->hoped, instruction->sources[1]);
    const uint32_t cluster = operand_shape(search->hoped, instruction->results[0]).cluster;
    if (cluster < SIMD_QUAD_LANES || !(left.offsets || right.offsets))
        return 0;
    int32_t bits = 0;
    for (; bits < SIMD_HOPED_ZEROS; bits++) {
        Shape sources[3] = {left, right};
        for (uint32_t side = 0; side < 2; side++)
            if (is_hoped(search, instruction->sources[side]))
                sources[side] = forget_bits(context, group, sources[side], bits);
        if (integer_shape(context, group, instruction->opcode, sources).cluster >= cluster)
            break;
    }
    return bits;
}

/* The factor that has more zeros anyway gives them first. */
static void want_of_product(Search *search, const MirOperand *factors, int32_t bits) {
    int32_t zeros[2];
    for (uint32_t side = 0; side < 2; side++)
        zeros[side] = (int32_t)low_zeros(search->hoped->group, operand_shape(search->hoped, factors[side]));
    const uint32_t first =
        is_hoped(search, factors[0]) && (!is_hoped(search, factors[1]) || zeros[1] > zeros[0]);
    want(search, factors[first], bits);
    want(search, factors[!first], bits - zeros[first]);
}

/* Whether an instruction divides what rises from lane to lane, and gives them all one quotient. */
static bool splits_index(const Search *search, const MirInstruction *instruction) {
    return instruction->opcode == MIR_UDIV && operand_shape(search->hoped, instruction->sources[0]).offsets &&
           lanes_agree(operand_shape(search->hoped, instruction->results[0]));
}

static void note_strides(Search *search, const MirOperand *factors) {
    for (uint32_t side = 0; side < 2; side++) {
        const MirInstruction *const load = mir_definition(search->function, factors[side]);
        const Shape other = operand_shape(search->hoped, factors[!side]);
        if (load && loads_parameters(load) && other.kind == SHAPE_PATTERNED &&
            lane_difference(other, 1, 0) == 1)
            search->demands[factors[side].value].is_stride = true;
    }
}

static void follow(Search *search, const MirInstruction *instruction) {
    const MirOperand *const sources = instruction->sources;
    const uint32_t opcode = instruction->opcode;
    int32_t bits = search->demands[instruction->results[0].value].wanted;
    if (opcode == MIR_PHI && instruction->block->loop != instruction->block) {
        const Step *const steps = search->hoped->steps;
        const MirInstruction *const fork =
            steps[steps[search->hoped->step_of[instruction->block->id]].parent].block->last;
        if (fork->opcode == MIR_BRANCH)
            want(search, fork->sources[0], 0);
    }
    if (opcode == MIR_MUL) {
        if (search->divides)
            note_strides(search, sources);
        want_of_product(search, sources, bits);
        return;
    }
    if (bits && (opcode == MIR_SHL || opcode == MIR_SHR || opcode == MIR_SAR))
        bits += (int32_t)(sources[1].kind != MIR_IMMEDIATE ? 0 : sources[1].value % SHAPE_WORD_BITS) *
                (opcode == MIR_SHL ? -1 : 1);
    if (opcode == MIR_AND && sources[1].kind == MIR_IMMEDIATE && bits) {
        const uint32_t kept = sources[1].value & UINT32_MAX >> (SHAPE_WORD_BITS - bits);
        bits = kept ? (int32_t)highest_one(kept) + 1 : 0;
    }
    if (instruction->source_count == 2 && has_integer_rule(search->function, instruction)) {
        const int32_t own = bits_for_clusters(search, instruction);
        bits = own > bits ? own : bits;
    }
    MIR_FOR_EACH_SOURCE (source, instruction)
        want(search, *source, opcode == MIR_SELECT && source == sources ? 0 : bits);
}

static void start_search(Search *search, const MirInstruction *instruction) {
    bool is_from_parameter = loads_parameters(instruction);
    if (!(mir_shared_opcodes[instruction->opcode].properties & MIR_READS))
        MIR_FOR_EACH_SOURCE (source, instruction)
            is_from_parameter |= is_hoped(search, *source);
    MIR_FOR_EACH_RESULT (result, instruction)
        search->demands[result->value].is_hoped = is_from_parameter;
    if (!instruction->block->loop && !search->divides)
        return;
    switch (instruction->opcode) {
    case MIR_BRANCH: want(search, instruction->sources[0], 0); break;
    case MIR_LOAD:
    case MIR_LOAD_SIGNED:
    case MIR_STORE:
        want(search, instruction->sources[MIR_ELEMENT], 0);
        want(search, instruction->sources[MIR_OFFSET], 0);
        break;
    default: break;
    }
}

static Demand *find_demands(MirFunction *function, const Uniformity *hoped) {
    Search search = {function, hoped,
                     .demands = NEW_ARRAY(function->context, Demand, function->registers.count)};
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            search.divides |= !block->loop && splits_index(&search, instruction);
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            start_search(&search, instruction);
    while (search.work.count)
        follow(&search, POP(search.work));
    return search.demands;
}

/* The assumption about one result of a load, or NULL. With `adds`, one is made if there is room. */
static MirAssumption *assumption_for(Context *context, MirAssumptions *assumptions,
                                     const MirInstruction *load, uint32_t result, bool adds) {
    const MirOperand *const sources = load->sources;
    const MirAssumption place = {.region = sources[MIR_REGION].value,
                                 .offset = sources[MIR_ELEMENT].value * sources[MIR_STRIDE].value +
                                           sources[MIR_OFFSET].value + result * SIMD_WORD_BYTES};
    for (uint32_t index = 0; index < assumptions->list.count; index++) {
        MirAssumption *const assumption = &assumptions->list.items[index];
        if (assumption->region == place.region && assumption->offset == place.offset)
            return assumption;
    }
    if (!adds || assumptions->list.count == MIR_MOST_ASSUMPTIONS)
        return NULL;
    PUSH(context, assumptions->list, place);
    return &assumptions->list.items[assumptions->list.count - 1];
}

static void list_assumptions(MirFunction *function, const Demand *demands, MirAssumptions *assumptions) {
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (load, block)
            for (uint32_t index = 0; index < load->result_count && loads_parameters(load); index++) {
                const Demand demand = demands[load->results[index].value];
                MirAssumption *const assumption = assumption_for(function->home, assumptions, load, index,
                                                                 demand.wanted || demand.is_stride);
                if (!assumption)
                    continue;
                assumption->stride |= demand.is_stride;
                assumption->zeros = assumption->stride                  ? 0
                                    : demand.wanted > assumption->zeros ? demand.wanted
                                                                        : assumption->zeros;
            }
}

/* Even a word that another thread changes then has the shape that range checks rely on. */
static void enforce(MirFunction *function, MirInstruction *load, uint32_t result, MirAssumption assumption) {
    MirInstruction *const clearing = assumption.stride ? mir_new_instruction(function, MIR_COPY, 1, 1)
                                                       : mir_new_instruction(function, MIR_AND, 1, 2);
    clearing->results[0] = load->results[result];
    clearing->sources[0] = load->results[result] = mir_new_register(function, MIR_B32, 1);
    clearing->sources[clearing->source_count - 1] =
        mir_immediate(assumption.stride ? assumption.stride : UINT32_MAX << assumption.zeros);
    clearing->line = load->line;
    mir_register(function, load->results[result])->definition = load;
    mir_insert(function, load->block, load->next, clearing);
}

void simd_assume(MirFunction *lowered, const Uniformity *hoped, MirAssumptions *assumptions) {
    if (!assumptions->are_given)
        list_assumptions(lowered, find_demands(lowered, hoped), assumptions);
    MIR_FOR_EACH_BLOCK (block, lowered)
        MIR_FOR_EACH_INSTRUCTION (load, block)
            for (uint32_t index = 0; index < load->result_count && loads_parameters(load); index++) {
                const MirAssumption *const assumption = assumption_for(NULL, assumptions, load, index, false);
                if (assumption && (assumption->zeros || assumption->stride))
                    enforce(lowered, load, index, *assumption);
            }
}
