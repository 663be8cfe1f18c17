/* Keeps halves as floats from one operation to the next.
 *
 * Lowering converts around each operation, and marks a conversion as exact unless it may be left out. Here
 * the registers that merely carry a half (phis, selects, copies and tuples) are gathered into webs, with the
 * conversions that feed them. A web then holds floats in place of halves, unless that could change bits that
 * only pass through it. If anything needs one of its numbers rounded, all that enter it are rounded, so that
 * no two readers disagree about a number. */
#include "codegen/cleanup.h"
#include "codegen/lower/lowering.h"

enum {
    READ_AS_NUMBER = 1 << 0,
    READ_ROUNDED = 1 << 1,
    READ_AS_BITS = 1 << 2,
    GIVEN_BITS = 1 << 3, /* which may be a signaling NaN, or no float at all */
    HOLDS_MORE = 1 << 4  /* than halves */
};

enum { HALF_BITS = 16, HALF_INFINITY = 0x7C00, LARGEST_EXACT_INTEGER = 2048 };

typedef struct {
    uint32_t parent; /* plus 1, or 0 at the root */
    uint8_t facts;   /* of the web, at its root */
    bool is_carrier;
} Node;

typedef struct {
    Emitter *out;
    Node *nodes; /* by register, of those that there were at the start */
    uint32_t count;
} Webs;

static bool is_continuous_function(uint32_t number) {
    switch (number) {
    case GlslFAbs:
    case GlslFMin:
    case GlslFMax:
    case GlslFClamp:
    case GlslFMix:
    case GlslFma:
    case GlslExp:
    case GlslExp2:
    case GlslTanh:
    case GlslLength:
    case GlslDistance: return true;
    default: return false;
    }
}

bool is_continuous(const Instruction *instruction) {
    switch (instruction->opcode) {
    case OpFNegate:
    case OpFAdd:
    case OpFSub:
    case OpFMul:
    case OpFDiv:
    case OpVectorTimesScalar:
    case OpMatrixTimesScalar:
    case OpFDot2MixAcc32VALVE:
    case OpFDot2MixAcc16VALVE:
    case OpGroupNonUniformFAdd:
    case OpGroupNonUniformFMul:
    case OpGroupNonUniformFMin:
    case OpGroupNonUniformFMax: return true;
    case OpFConvert: {
        const Instruction *const type = instruction->type;
        const Instruction *const scalar = type->opcode == OpTypeVector ? value_at(type, 0) : type;
        return scalar->opcode == OpTypeFloat && literal_at(scalar, 0) > HALF_BITS;
    }
    case OpExtInst: return instruction->set == SET_GLSL && is_continuous_function(literal_at(instruction, 1));
    default: return is_kind(instruction->opcode, KIND_PRODUCT);
    }
}

static uint32_t root_of(const Webs *webs, uint32_t number) {
    Node *const nodes = webs->nodes;
    while (nodes[number].parent) {
        const uint32_t parent = nodes[number].parent - 1;
        if (nodes[parent].parent)
            nodes[number].parent = nodes[parent].parent;
        number = parent;
    }
    return number;
}

static uint8_t *facts_of(const Webs *webs, MirOperand operand) {
    return &webs->nodes[root_of(webs, operand.value)].facts;
}

static void unite(const Webs *webs, MirOperand one, MirOperand other) {
    const uint32_t kept = root_of(webs, one.value), joined = root_of(webs, other.value);
    if (kept == joined)
        return;
    webs->nodes[joined].parent = kept + 1;
    webs->nodes[kept].facts |= webs->nodes[joined].facts;
}

/* Whether a source ends up in the result as it is. */
static bool is_carried(const MirInstruction *instruction, uint32_t index) {
    switch (instruction->opcode) {
    case MIR_PHI:
    case MIR_UNDEF:
    case MIR_COPY: return true;
    case MIR_SELECT: return index != 0;
    case MIR_EXTRACT: return index == MIR_TUPLE;
    case MIR_INSERT: return index == MIR_TUPLE || index == MIR_INSERTED;
    default: return false;
    }
}

static bool carries(const MirInstruction *instruction) {
    return is_carried(instruction, 0) || is_carried(instruction, 1);
}

static bool is_carrier(const Webs *webs, MirOperand operand) {
    return operand.kind == MIR_VIRTUAL && operand.value < webs->count &&
           webs->nodes[operand.value].is_carrier;
}

static bool extends_half(const Emitter *out, const MirInstruction *instruction) {
    return instruction->opcode == MIR_ZEXT && operand_class(out, instruction->sources[0]) == MIR_B16;
}

/* A variable holds a half in a word. */
static MirOperand unextended(const Emitter *out, MirOperand operand) {
    if (operand.kind != MIR_VIRTUAL || operand.low_bits == 8)
        return operand;
    const MirInstruction *const definition = mir_register(out->function, operand)->definition;
    return extends_half(out, definition) ? unextended(out, definition->sources[0]) : operand;
}

static void note_carried(const Webs *webs, MirOperand result, MirOperand source) {
    const Emitter *const out = webs->out;
    if (operand_class(out, result) == MIR_B8 || operand_class(out, result) == MIR_B64)
        *facts_of(webs, result) |= HOLDS_MORE;
    if (source.kind == MIR_IMMEDIATE)
        *facts_of(webs, result) |= (source.value & INT16_MAX) > HALF_INFINITY ? GIVEN_BITS : 0;
    else if (is_carrier(webs, source) || defined_by(out, source, MIR_FLOAT_TO_HALF))
        unite(webs, result, source);
    else if (source.kind == MIR_VIRTUAL)
        *facts_of(webs, result) |= mir_is_tuple(out->function, source) ? HOLDS_MORE : GIVEN_BITS;
}

static uint8_t kind_of_read(const Emitter *out, const MirInstruction *reader, MirOperand source) {
    if (reader->opcode == MIR_HALF_TO_FLOAT)
        return READ_AS_NUMBER | (reader->flags & MIR_EXACT ? READ_ROUNDED : 0);
    return operand_class(out, source) <= MIR_B16 ? READ_AS_BITS : HOLDS_MORE;
}

static void find_webs(const Webs *webs) {
    const Emitter *const out = webs->out;
    MIR_FOR_EACH_BLOCK (block, out->function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            if (carries(instruction))
                webs->nodes[instruction->results[0].value].is_carrier = true;
    MIR_FOR_EACH_BLOCK (block, out->function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            if (instruction->opcode == MIR_DEBUG_VALUE || extends_half(out, instruction))
                continue;
            for (uint32_t index = 0; index < instruction->source_count; index++) {
                const MirOperand source = unextended(out, instruction->sources[index]);
                if (is_carried(instruction, index))
                    note_carried(webs, instruction->results[0], source);
                else if (source.kind == MIR_VIRTUAL)
                    *facts_of(webs, source) |= kind_of_read(out, instruction, source);
            }
        }
}

/* Whether an operand is a carrier that comes to hold floats. */
static bool is_widened(const Webs *webs, MirOperand operand) {
    if (!is_carrier(webs, operand))
        return false;
    const uint8_t facts = *facts_of(webs, operand);
    return (facts & READ_AS_NUMBER) && !(facts & HOLDS_MORE) &&
           !((facts & GIVEN_BITS) && (facts & READ_AS_BITS));
}

/* Whether an integer is certainly within `limit` of zero. */
static bool is_within(const Emitter *out, MirOperand integer, uint32_t limit) {
    const MirInstruction *const definition = mir_definition(out->function, integer);
    if (possible_ones(out, integer) <= limit || !definition)
        return possible_ones(out, integer) <= limit;
    const MirOperand *const sources = definition->sources;
    switch (definition->opcode) {
    case MIR_SEXT: return operand_class(out, sources[0]) == MIR_B8 && limit >= -INT8_MIN;
    case MIR_SAR: return sources[1].kind == MIR_IMMEDIATE && 1U << (31 - sources[1].value % 32) <= limit;
    case MIR_ADD:
        return sources[1].kind == MIR_IMMEDIATE && -sources[1].value <= limit &&
               possible_ones(out, sources[0]) <= limit;
    default: return false;
    }
}

/* Whether the float that a conversion takes may stand for the half that it gives. */
static bool may_skip(const Webs *webs, const MirInstruction *rounding) {
    const MirInstruction *const whole = defined_by(webs->out, rounding->sources[0], MIR_SIGNED_TO_FLOAT);
    if (whole && is_within(webs->out, whole->sources[0], LARGEST_EXACT_INTEGER))
        return true;
    return !(rounding->flags & MIR_EXACT) && rounding->results[0].value < webs->count &&
           !(*facts_of(webs, rounding->results[0]) & READ_ROUNDED);
}

static MirOperand convert_before(Emitter *out, MirInstruction *place, uint32_t opcode, MirOperand source) {
    MirInstruction *const conversion = mir_new_instruction(out->function, opcode, 1, 1);
    conversion->results[0] = emit_register(out, opcode == MIR_FLOAT_TO_HALF ? MIR_B16 : MIR_B32, 1);
    conversion->sources[0] = source;
    conversion->line = place->line;
    mir_insert(out->function, place->block, place, conversion);
    return conversion->results[0];
}

/* The float for a half, if it takes no conversion; or MIR_NONE. */
static MirOperand float_at_hand(const Webs *webs, MirOperand half) {
    if (half.kind == MIR_IMMEDIATE)
        return unary(webs->out, MIR_HALF_TO_FLOAT, half);
    if (is_widened(webs, half))
        return mir_virtual(half.value);
    const MirInstruction *const rounding = defined_by(webs->out, half, MIR_FLOAT_TO_HALF);
    return rounding && may_skip(webs, rounding) ? rounding->sources[0] : mir_none();
}

static void widen_sources(const Webs *webs, MirInstruction *carrier) {
    for (uint32_t index = 0; index < carrier->source_count; index++) {
        MirOperand *const source = &carrier->sources[index];
        if (!is_carried(carrier, index) || source->kind == MIR_NONE)
            continue;
        const MirOperand half = unextended(webs->out, *source);
        *source = float_at_hand(webs, half);
        MirInstruction *const place =
            carrier->opcode == MIR_PHI ? carrier->block->predecessors.items[index]->last : carrier;
        if (!source->kind)
            *source = convert_before(webs->out, place, MIR_HALF_TO_FLOAT,
                                     emit_truncation(webs->out, half, HALF_BITS));
    }
}

static void read_number(const Webs *webs, MirInstruction *conversion) {
    const MirOperand number = float_at_hand(webs, unextended(webs->out, conversion->sources[0]));
    if (number.kind) {
        conversion->opcode = MIR_COPY;
        conversion->flags = 0;
        conversion->sources[0] = number;
    }
}

static void read_bits(const Webs *webs, MirInstruction *reader) {
    MIR_FOR_EACH_SOURCE (source, reader) {
        if (!is_widened(webs, *source))
            continue;
        if (reader->opcode == MIR_DEBUG_VALUE) {
            *source = mir_none();
            continue;
        }
        const bool is_byte = source->low_bits == 8;
        *source = convert_before(webs->out, reader, MIR_FLOAT_TO_HALF, mir_virtual(source->value));
        source->low_bits = is_byte ? 8 : 0;
    }
}

/* Extensions come last, since all the others look through them. */
static void rewrite(const Webs *webs) {
    MirFunction *const function = webs->out->function;
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            if (instruction->opcode == MIR_HALF_TO_FLOAT)
                read_number(webs, instruction);
            else if (carries(instruction) && is_widened(webs, instruction->results[0]))
                widen_sources(webs, instruction);
            else if (instruction->opcode != MIR_ZEXT)
                read_bits(webs, instruction);
        }
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            if (instruction->opcode == MIR_ZEXT)
                read_bits(webs, instruction);
            else if (instruction->result_count && is_widened(webs, instruction->results[0]))
                mir_register(function, instruction->results[0])->class = MIR_B32;
            if (instruction->opcode == MIR_HALF_TO_FLOAT || instruction->opcode == MIR_FLOAT_TO_HALF)
                instruction->flags &= ~MIR_EXACT;
        }
}

void widen_halves(Emitter *out) {
    const uint32_t count = out->function->registers.count;
    while (out->ones.count < count)
        PUSH(out->context, out->ones, UINT32_MAX);
    const Webs webs = {out, NEW_ARRAY(out->context, Node, count), count};
    find_webs(&webs);
    rewrite(&webs);
    mir_number_values(out->function);
    mir_remove_dead_code(out->function);
}
