/* Values in their three forms, constants, and the operands of the current instruction. */
#include "codegen/lower/lowering.h"
#include "ir/constant.h"
#include "ir/type.h"

enum { MOST_DEPTH = 2048, MOST_WORDS = 1 << 20 };

const Value no_value;

void deepen(Lowering *lowering) {
    if (++lowering->depth > MOST_DEPTH)
        reject(&lowering->out, SPRY_UNSUPPORTED, "types, constants, calls or control flow nest over %d deep",
               MOST_DEPTH);
}

const Value *new_value(Lowering *lowering, const Layout *layout, MirOperand **words) {
    if (layout->words > MOST_WORDS)
        reject(&lowering->out, SPRY_UNSUPPORTED, "a value has over %d words", MOST_WORDS);
    Value *const value = allocate(lowering->out.context, sizeof(Value) + layout->words * sizeof(MirOperand));
    *words = (MirOperand *)(value + 1);
    *value = (Value){layout, .words = *words};
    return value;
}

const Value *tuple_value(Lowering *lowering, const Layout *layout, MirOperand tuple) {
    Value *const value = NEW(lowering->out.context, Value);
    *value = (Value){layout, .tuple = tuple};
    return value;
}

const Value *pointer_value(Lowering *lowering, const Layout *layout, const Pointer *pointer) {
    expect(&lowering->out, layout->type->opcode == OpTypePointer);
    Value *const value = allocate(lowering->out.context, sizeof(Value) + sizeof(Pointer));
    *value = (Value){layout, .pointer = memcpy(value + 1, pointer, sizeof(Pointer))};
    return value;
}

MirOperand emit_extract(Emitter *out, MirOperand tuple, uint32_t first, uint32_t span, MirOperand index,
                        uint32_t count) {
    const MirOperand result = emit_register(out, MIR_B32, count);
    const MirOperand sources[] = {tuple, mir_immediate(first), mir_immediate(span), index};
    emit_instruction(out, MIR_EXTRACT, &result, 1, sources, COUNT_OF(sources));
    return result;
}

MirOperand emit_insert(Emitter *out, MirOperand result, MirOperand tuple, uint32_t first, uint32_t span,
                       MirOperand index, MirOperand inserted) {
    if (!result.kind)
        result = emit_register(out, MIR_B32, mir_register(out->function, tuple)->count);
    const MirOperand sources[] = {tuple, mir_immediate(first), mir_immediate(span), index, inserted};
    emit_instruction(out, MIR_INSERT, &result, 1, sources, COUNT_OF(sources));
    return result;
}

const MirOperand *words_of(Lowering *lowering, const Value *value) {
    if (value->words)
        return value->words;
    Emitter *const out = &lowering->out;
    MirOperand *words;
    new_value(lowering, value->layout, &words);
    if (value->pointer) {
        const Bits address = address_of(lowering, value->pointer);
        words[0] = address.low;
        words[1] = address.high;
        return words;
    }
    for (uint32_t index = 0; index < value->layout->words; index++)
        words[index] = emit_truncation(out, emit_extract(out, value->tuple, index, 1, mir_immediate(0), 1),
                                       word_width(value->layout, index));
    return words;
}

static MirOperand undefined_tuple(Emitter *out, uint32_t count) {
    const MirOperand tuple = emit_register(out, MIR_B32, count);
    emit_instruction(out, MIR_UNDEF, &tuple, 1, NULL, 0);
    return tuple;
}

MirOperand tuple_of(Lowering *lowering, const Value *value) {
    if (value->tuple.kind)
        return value->tuple;
    Emitter *const out = &lowering->out;
    MirOperand tuple = undefined_tuple(out, value->layout->words);
    for (uint32_t index = 0; index < value->layout->words; index++)
        tuple =
            emit_insert(out, mir_none(), tuple, index, 1, mir_immediate(0),
                        emit_extension(out, value->words[index], word_width(value->layout, index), false));
    return tuple;
}

Pointer pointer_of(Lowering *lowering, const Value *value) {
    if (value->pointer)
        return *value->pointer;
    expect(&lowering->out, value->layout->type->opcode == OpTypePointer);
    const MirSpace space = space_of_class(lowering, storage_class(value->layout->type));
    return region_pointer(space, value->words[1], value->words[0]);
}

Bits lane_of(Lowering *lowering, const Value *value, uint32_t index) {
    const Layout *const layout = value->layout;
    expect(&lowering->out, layout->lanes);
    const MirOperand *const words = words_of(lowering, value);
    index = index < layout->lanes ? index : 0;
    return layout->width == 64 ? wide_bits(words[2 * index], words[2 * index + 1])
                               : (Bits){words[index], .width = layout->width};
}

const Value *value_from_lanes(Lowering *lowering, const Layout *layout, const Bits *lanes) {
    expect(&lowering->out, layout->lanes);
    MirOperand *words;
    const Value *const value = new_value(lowering, layout, &words);
    for (uint32_t index = 0; index < layout->lanes; index++) {
        expect(&lowering->out, lanes[index].width == layout->width);
        *words++ = lanes[index].low;
        if (layout->width == 64)
            *words++ = lanes[index].high;
    }
    return value;
}

const Value *value_from_pair(Lowering *lowering, const Value *first, const Value *second) {
    MirOperand *words;
    const Value *const pair = new_value(lowering, result_layout(lowering), &words);
    memcpy(words, first->words, first->layout->words * sizeof *words);
    memcpy(words + first->layout->words, second->words, second->layout->words * sizeof *words);
    return pair;
}

/* An undefined scalar is zero, so that it folds. */
static const Value *blank_value(Lowering *lowering, const Layout *layout, bool is_undefined) {
    if (is_undefined && is_tuple_layout(layout))
        return tuple_value(lowering, layout, undefined_tuple(&lowering->out, layout->words));
    if (layout->has_matrix)
        return filled_value(lowering, layout, mir_immediate(0));
    MirOperand *words;
    const Value *const value = new_value(lowering, layout, &words);
    for (uint32_t index = 0; index < layout->words; index++)
        words[index] = mir_immediate(0);
    return value;
}

static const Value *lower_global(Lowering *lowering, const Instruction *global) {
    const Layout *const layout = layout_of(lowering, global->type);
    Instruction operation = *global;
    switch (global->opcode) {
    case OpVariable: return declare_variable(lowering, global);
    case OpUndef:
    case OpConstantNull: return blank_value(lowering, layout, global->opcode == OpUndef);
    case OpConstantTrue:
    case OpConstantFalse:
        return value_from_lanes(lowering, layout,
                                (Bits[]){word_bits(truth(global->opcode == OpConstantTrue))});
    case OpConstant:
        return value_from_lanes(lowering, layout,
                                (Bits[]){integer_constant(constant_bits(global), layout->width)});
    case OpConstantComposite:
    case OpSpecConstantComposite: operation.opcode = OpCompositeConstruct; break;
    case OpConstantCompositeReplicateEXT:
    case OpSpecConstantCompositeReplicateEXT: operation.opcode = OpCompositeConstructReplicateEXT; break;
    case OpSpecConstantOp:
        operation.opcode = (uint16_t)literal_at(global, 0);
        operation.operands++;
        operation.count--;
        expect(&lowering->out, operation.opcode != OpExtInst);
        break;
    default:
        reject(&lowering->out, SPRY_UNSUPPORTED, "%s does not support %s", lowering->out.target->name,
               grammar_opcode_name(global->opcode));
    }
    return lower_operation(lowering, &operation);
}

/* A global is lowered when it is first used, in the prologue. */
const Value *value_of(Lowering *lowering, const Instruction *instruction) {
    Emitter *const out = &lowering->out;
    expect(out, instruction->type && instruction->opcode != OpFunction);
    if (!lowering->slots[instruction->order]) {
        expect(out, is_global(instruction));
        MirBlock *const block = out->block;
        const Instruction *const user = out->source;
        deepen(lowering);
        out->block = lowering->prologue;
        bind_value(lowering, instruction, lower_global(lowering, instruction));
        out->block = block;
        out->source = user;
        lowering->depth--;
    }
    const Value *const value = lowering->slots[instruction->order];
    expect(out, value->layout);
    return value;
}

static uint32_t first_operand(const Instruction *instruction) {
    return instruction->opcode == OpExtInst ? FIRST_EXTENDED_ARGUMENT : 0;
}

uint32_t operand_count(const Lowering *lowering) {
    return lowering->out.source->count - first_operand(lowering->out.source);
}

static Operand operand_at(const Lowering *lowering, uint32_t index) {
    expect(&lowering->out, index < operand_count(lowering));
    return lowering->out.source->operands[first_operand(lowering->out.source) + index];
}

const Value *operand_value(Lowering *lowering, uint32_t index) {
    const Operand operand = operand_at(lowering, index);
    expect(&lowering->out, is_value(operand));
    return value_of(lowering, as_value(operand));
}

uint32_t operand_literal(const Lowering *lowering, uint32_t index) {
    expect(&lowering->out, !is_value(operand_at(lowering, index)));
    return literal_at(lowering->out.source, first_operand(lowering->out.source) + index);
}

uint32_t operand_constant(Lowering *lowering, uint32_t index) {
    const MirOperand word = lane_of(lowering, operand_value(lowering, index), 0).low;
    if (word.kind != MIR_IMMEDIATE)
        reject(&lowering->out, SPRY_UNSUPPORTED, "operand %u is not a constant", index);
    return word.value;
}
