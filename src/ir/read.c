/* Decodes each instruction once, files it under its section or block, checks it, and hands each function's
 * blocks to an importer. */
#include "ir/plain_forms.h"
#include "ir/reader.h"
#include "ir/type.h"
#include "ir/verify.h"
#include "spirv/id_facts.h"

enum { DEBUG_LINE_OPERANDS = FIRST_EXTENDED_ARGUMENT + 5, LARGE_MODULE_WORDS = 1 << 16 };

/* What the reader does with an opcode, besides decoding it. */
typedef enum {
    ROLE_ORDINARY,
    ROLE_DERIVES,   /* ordinary, but it may make one pointer from another */
    ROLE_STRUCTURE, /* it is not simply appended to the open block */
    ROLE_LINE,
    ROLE_PREAMBLE,
    ROLE_ALIASING, /* it may stand between the names and the decorations */
    ROLE_ANNOTATION,
    ROLE_RESHAPES /* it changes the meaning of the instruction before or after it, or of the whole module */
} Role;

// clang-format off
static const uint8_t roles[] = {
    [OpAccessChain] = ROLE_DERIVES, [OpInBoundsAccessChain] = ROLE_DERIVES, [OpCopyObject] = ROLE_DERIVES,

    [OpFunctionCall] = ROLE_STRUCTURE, [OpCopyMemory] = ROLE_STRUCTURE,
    [OpLifetimeStart] = ROLE_STRUCTURE, [OpLifetimeStop] = ROLE_STRUCTURE,
    [OpNop] = ROLE_STRUCTURE, [OpUndef] = ROLE_STRUCTURE, [OpPhi] = ROLE_STRUCTURE,
    [OpLabel] = ROLE_STRUCTURE,
    [OpVariable] = ROLE_STRUCTURE, [OpUntypedVariableKHR] = ROLE_STRUCTURE,
    [OpFunction] = ROLE_STRUCTURE, [OpFunctionParameter] = ROLE_STRUCTURE, [OpFunctionEnd] = ROLE_STRUCTURE,
    [OpSelectionMerge] = ROLE_STRUCTURE, [OpLoopMerge] = ROLE_STRUCTURE,
    [OpBranch] = ROLE_STRUCTURE, [OpBranchConditional] = ROLE_STRUCTURE, [OpSwitch] = ROLE_STRUCTURE,

    [OpLine] = ROLE_LINE, [OpNoLine] = ROLE_LINE,

    [OpCapability] = ROLE_PREAMBLE, [OpExtension] = ROLE_PREAMBLE, [OpExtInstImport] = ROLE_PREAMBLE,
    [OpMemoryModel] = ROLE_PREAMBLE, [OpEntryPoint] = ROLE_PREAMBLE, [OpExecutionMode] = ROLE_PREAMBLE,
    [OpExecutionModeId] = ROLE_PREAMBLE, [OpString] = ROLE_PREAMBLE, [OpSource] = ROLE_PREAMBLE,
    [OpSourceContinued] = ROLE_PREAMBLE, [OpSourceExtension] = ROLE_PREAMBLE,
    [OpModuleProcessed] = ROLE_PREAMBLE, [OpSamplerImageAddressingModeNV] = ROLE_PREAMBLE,

    [OpAliasDomainDeclINTEL] = ROLE_ALIASING, [OpAliasScopeDeclINTEL] = ROLE_ALIASING,
    [OpAliasScopeListDeclINTEL] = ROLE_ALIASING,

    [OpName] = ROLE_ANNOTATION, [OpMemberName] = ROLE_ANNOTATION,
    [OpDecorate] = ROLE_ANNOTATION, [OpMemberDecorate] = ROLE_ANNOTATION,
    [OpDecorateId] = ROLE_ANNOTATION, [OpMemberDecorateIdEXT] = ROLE_ANNOTATION,
    [OpDecorateString] = ROLE_ANNOTATION, [OpMemberDecorateString] = ROLE_ANNOTATION,
    [OpGroupDecorate] = ROLE_ANNOTATION, [OpGroupMemberDecorate] = ROLE_ANNOTATION,

    [OpTypeStructContinuedINTEL] = ROLE_RESHAPES, [OpConstantCompositeContinuedINTEL] = ROLE_RESHAPES,
    [OpSpecConstantCompositeContinuedINTEL] = ROLE_RESHAPES,
    [OpCompositeConstructContinuedINTEL] = ROLE_RESHAPES, [OpLoopControlINTEL] = ROLE_RESHAPES,
    [OpConditionalExtensionINTEL] = ROLE_RESHAPES, [OpConditionalEntryPointINTEL] = ROLE_RESHAPES,
    [OpConditionalCapabilityINTEL] = ROLE_RESHAPES, [OpConditionalCopyObjectINTEL] = ROLE_RESHAPES};
// clang-format on

typedef struct {
    Reader reader;
    Text *reason;
    VECTOR(BasicBlocks) bodies; /* one for each function */
    Function *function;         /* being read */
    BasicBlock *block;          /* being read */
    Instructions early_debug;   /* debug instructions that come before a function's first block */
    const Location *location;   /* the debug instructions in force, or NULL */
    bool has_memory_model;
} Parser;

void refuse(const Reader *reader, uint32_t position, const char *cause) {
    const Binary *const binary = reader->binary;
    const char *name =
        position < binary->words.count ? grammar_opcode_name(binary->words.items[position] & 0xFFFF) : NULL;
    uint32_t place = position;
    if (binary->lines.count) {
        uint32_t index = 0;
        for (uint32_t start = SPIRV_HEADER_WORDS; start < position; index++)
            start += binary->words.items[start] >> 16;
        place = binary->lines.items[index < binary->lines.count ? index : binary->lines.count - 1];
    }
    fail(reader->context, SPRY_INVALID_INPUT, "%s %u: %s%s%s", binary->lines.count ? "line" : "word", place,
         name ? name : "", name ? ": " : "", cause);
}

static inline Instruction **definition_of(const Reader *reader, uint32_t id) {
    if (id == 0 || id >= reader->id_bound)
        refuse(reader, reader->position, "an id is zero or not below the module's bound");
    return &reader->ids[id];
}

NEVER_INLINE Instruction *reference_ahead(Reader *reader, uint32_t id) {
    Instruction **const definition = definition_of(reader, id);
    reader->is_doubtful = true;
    if (!*definition) {
        *definition = new_instruction(reader->module, IrForward, NULL, 0);
        (*definition)->number = reader->position;
        reader->forward_count++;
    }
    return *definition;
}

/* Moves the definition of an id that was used earlier into what has stood for it. */
static ALWAYS_INLINE Instruction *fill_stand_in(Parser *parser, Instruction *stand_in,
                                                Instruction *instruction) {
    if (stand_in->opcode != IrForward)
        refuse(&parser->reader, parser->reader.position, "its result id is defined twice");
    if ((stand_in->flags & FLAG_PLAIN) && !is_pointer(instruction))
        refuse(&parser->reader, parser->reader.position, "its result id was declared as a pointer type");
    if (instruction->opcode == OpDecorationGroup && stand_in->link)
        refuse(&parser->reader, parser->reader.position, "it is the target of another decoration group");
    parser->reader.forward_count--;
    stand_in->opcode = instruction->opcode;
    stand_in->count = instruction->count;
    stand_in->set = instruction->set;
    stand_in->order = instruction->order;
    stand_in->number = instruction->number;
    stand_in->type = instruction->type;
    stand_in->link = NULL;
    stand_in->location = instruction->location;
    if (instruction->count)
        stand_in->operands = instruction->operands;
    else
        discard_instruction(parser->reader.module, instruction, 0);
    return stand_in;
}

static bool has_unknown_extension(const Module *module) {
    for (uint32_t index = 0; index < module->preamble.count; index++) {
        char name[128];
        if (module->preamble.items[index]->opcode != OpExtension)
            continue;
        string_at(module->preamble.items[index], 0, name, sizeof name);
        if (extension_named(name) == UNKNOWN_EXTENSION)
            return true;
    }
    return false;
}

bool find_ids(Reader *reader, uint32_t opcode, ExtendedSet set, const uint32_t *operands, uint32_t count) {
    RESERVE(reader->context, reader->is_id, count);
    const GrammarMatch match = grammar_find_ids(opcode, set, operands, count, reader->is_id.items);
    if (match == GRAMMAR_MALFORMED)
        refuse(reader, reader->position, "its operands do not match the grammar");
    if (match == GRAMMAR_SWALLOWS && !has_unknown_extension(reader->module))
        refuse(reader, reader->position, "its word count takes in the next instruction");
    return match == GRAMMAR_MATCHES;
}

static NEVER_INLINE bool decode_by_grammar(Parser *parser, const uint32_t *words, Instruction *instruction) {
    Reader *const reader = &parser->reader;
    if (instruction->opcode == OpExtInst || instruction->opcode == OpExtInstWithForwardRefsKHR) {
        const Instruction *const import = reference(reader, words[0]);
        if (import->opcode != OpExtInstImport)
            refuse(reader, reader->position, "its set is not an OpExtInstImport");
        instruction->set = import->set;
    }
    if (!find_ids(reader, instruction->opcode, instruction->set, words, instruction->count))
        return false;
    for (uint32_t index = 0; index < instruction->count; index++)
        instruction->operands[index] = reader->is_id.items[index]
                                           ? value_operand(reference(reader, words[index]))
                                           : literal_operand(words[index]);
    return true;
}

/* check_types counts the arguments of these. */
static inline bool is_glsl_call(const Instruction *import, uint32_t number) {
    return import->opcode == OpExtInstImport && import->set == SET_GLSL && number >= GlslRound &&
           number <= GlslNClamp;
}

static inline bool is_binary_operation(uint32_t opcode) {
    return is_kind(opcode, KINDS_NUMERIC) && grammar_opcode(opcode)->fewest_operands == 2 &&
           grammar_opcode(opcode)->most_operands == 2;
}

static ALWAYS_INLINE bool decode_operands(Parser *parser, uint32_t opcode, OpcodeInfo info,
                                          const uint32_t *words, uint32_t count, Instruction *instruction) {
    Operand *const operands = instruction->operands;
    uint32_t ids = info.leading_ids == ANY_NUMBER || info.leading_ids > count ? count : info.leading_ids;
    uint32_t index = 0;
    if (ids < count && !(info.flags & OPCODE_IS_SIMPLE)) {
        const bool calls_glsl =
            opcode == OpExtInst && is_glsl_call(reference(&parser->reader, words[0]), words[1]);
        if (calls_glsl) {
            instruction->set = SET_GLSL;
            operands[index++] = value_operand(parser->reader.ids[words[0]]);
        }
        if (calls_glsl || opcode == OpTypePointer || opcode == OpVariable ||
            (opcode == OpSpecConstantOp && count == 3 && is_binary_operation(words[0]))) {
            /* These are common, and go on with one literal and then ids. */
            operands[index] = literal_operand(words[index]);
            index++;
            ids = count;
        } else if (opcode != OpSwitch) { /* whose cases are as wide as a selector that may be defined later */
            return decode_by_grammar(parser, words, instruction);
        }
    }
    for (; index < ids; index++)
        operands[index] = value_operand(reference(&parser->reader, words[index]));
    for (; index < count; index++)
        operands[index] = literal_operand(words[index]);
    return true;
}

/* Takes an instruction that only says where the following ones come from. */
static bool read_location(Parser *parser, Instruction *instruction) {
    Location location = parser->location ? *parser->location : (Location){0};
    if (instruction->opcode == OpLine || instruction->opcode == OpNoLine) {
        location.line = instruction->opcode == OpLine ? instruction : NULL;
    } else if (!parser->function || !is_debug_information(instruction)) {
        return false;
    } else if (is_debug(instruction, DebugScope) || is_debug(instruction, DebugNoScope)) {
        location.scope = is_debug(instruction, DebugScope) ? instruction : NULL;
    } else if (is_extended(instruction, SET_SHADER_DEBUG_INFO, DebugLine)) {
        /* Later versions of the set may add operands, which need not be global. */
        instruction->count =
            instruction->count < DEBUG_LINE_OPERANDS ? instruction->count : DEBUG_LINE_OPERANDS;
        location.debug_line = instruction;
    } else if (is_extended(instruction, SET_SHADER_DEBUG_INFO, DebugNoLine)) {
        location.debug_line = NULL;
    } else {
        return false;
    }
    const Instruction *const type = instruction->type;
    bool well_formed = !type || type->opcode == OpTypeVoid;
    FOR_EACH_VALUE_OPERAND (index, instruction)
        well_formed &= is_global(value_at(instruction, index));
    if (!well_formed || (instruction == location.scope && instruction->count == FIRST_EXTENDED_ARGUMENT))
        refuse(&parser->reader, instruction->number,
               "its operands must be defined earlier, outside functions");
    parser->location = NULL;
    if (location.line || location.debug_line || location.scope)
        parser->location = memcpy(NEW(parser->reader.module->context, Location), &location, sizeof location);
    return true;
}

static void read_preamble(Parser *parser, Instruction *instruction) {
    Module *const module = parser->reader.module;
    if (module->globals.count || module->functions.count)
        refuse(&parser->reader, instruction->number, "it must come before types and functions");
    if (instruction->opcode == OpExtInstImport) {
        char name[64];
        string_at(instruction, 0, name, sizeof name);
        instruction->set = (uint8_t)grammar_extended_set(name);
    }
    parser->has_memory_model |= instruction->opcode == OpMemoryModel;
    note_features(&module->features, instruction);
    instruction->flags |= FLAG_GLOBAL | FLAG_KEEP;
    PUSH(module->context, module->preamble, instruction);
    if (parser->reader.is_doubtful || instruction->opcode == OpEntryPoint)
        PUSH(parser->reader.context, parser->reader.doubtful_globals, instruction);
}

static ALWAYS_INLINE bool is_known_in_full(uint32_t opcode, const Instruction *constant) {
    switch (opcode) {
    case OpConstantTrue:
    case OpConstantFalse:
    case OpConstant:
    case OpConstantNull: return true;
    case OpConstantComposite:
        for (uint32_t index = 0; index < constant->count; index++)
            if (!is_constant(value_at(constant, index)))
                return false;
        return true;
    default: return false;
    }
}

/* Enters a global that passes may ask for by content. Returns an earlier equal one, if there is one. */
static ALWAYS_INLINE Instruction *find_or_enter(Module *module, uint32_t opcode, Instruction *global) {
    if (!is_constant(global) && opcode != OpUndef && opcode != OpTypeBool && opcode != OpTypeInt &&
        opcode != OpTypeFloat && opcode != OpTypeVector)
        return NULL;
    Instruction *const entered = value_table_enter(module->context, &module->unique, global, 0);
    return entered == global ? NULL : entered;
}

static ALWAYS_INLINE void read_global(Parser *parser, uint32_t opcode, const OpcodeInfo *info,
                                      Instruction *global, uint32_t id, bool is_referenced) {
    Module *const module = parser->reader.module;
    const char *const cause = check_global(module, global);
    if (cause)
        refuse(&parser->reader, parser->reader.position, cause);
    global->flags |= FLAG_GLOBAL | FLAG_KEEP | (is_known_in_full(opcode, global) ? FLAG_CONSTANT : 0);
    if (opcode == OpTypeForwardPointer)
        value_at(global, 0)->flags |= FLAG_PLAIN;
    else if (info->flags & OPCODE_IS_TYPE)
        global->flags |= (uint16_t)type_flags(module, global);
    if (opcode == OpVariable || opcode == OpUntypedVariableKHR)
        PUSH(module->context, module->variables, global);
    if (parser->reader.is_doubtful || module->functions.count)
        PUSH(parser->reader.context, parser->reader.doubtful_globals, global);
    Instruction *const earlier = find_or_enter(module, opcode, global);
    if (earlier && !is_referenced)
        module->input_ids[id] = earlier;
    else if (module->functions.count && opcode != OpUndef)
        PUSH(module->context, module->trailer, global);
    else
        PUSH(module->context, module->globals, global);
}

static void postpone_check(Parser *parser, Instruction *instruction) {
    PUSH(parser->reader.context, parser->reader.postponed, (Local){parser->function, instruction});
}

/* A refusal waits too, since an unknown opcode further on would have the module passed through. */
static bool check_at_once(Parser *parser, Instruction *instruction) {
    const bool fits =
        !parser->reader.is_doubtful && !check_types(parser->reader.module, parser->function, instruction);
    if (!fits)
        postpone_check(parser, instruction);
    return fits;
}

static NEVER_INLINE void check_and_classify(Parser *parser, Instruction *instruction) {
    if (check_at_once(parser, instruction))
        set_first_effect(parser->reader.module, instruction);
}

static ALWAYS_INLINE void add_to_block(Parser *parser, uint32_t opcode, Instruction *instruction) {
    parser->block->last = parser->block->last->next = instruction;
    const Effect effect = parser->reader.is_doubtful ? EFFECT_CONTROL : plain_effect(opcode, instruction);
    if (effect == EFFECT_CONTROL)
        check_and_classify(parser, instruction);
    else
        instruction->effect = (uint8_t)effect;
}

static void begin_function(Parser *parser, Instruction *definition) {
    Module *const module = parser->reader.module;
    parser->function = NEW(module->context, Function);
    parser->function->definition = definition;
    definition->flags |= FLAG_GLOBAL | FLAG_KEEP;
    append_operand(module, definition, literal_operand(module->functions.count));
    PUSH(module->context, module->functions, parser->function);
    PUSH(parser->reader.context, parser->bodies, (BasicBlocks){0});
    postpone_check(parser, definition);
}

static void begin_block(Parser *parser, Instruction *label) {
    BasicBlock *const block = NEW(parser->reader.context, BasicBlock);
    block->label = block->last = label;
    block->function = parser->function;
    label->data = parser->block = block;
    PUSH(parser->reader.context, LAST(parser->bodies), block);
    for (uint32_t index = 0; index < parser->early_debug.count; index++) {
        block->last = insert_after(block->last, parser->early_debug.items[index]);
        postpone_check(parser, block->last);
    }
    parser->early_debug.count = 0;
}

static ALWAYS_INLINE void read_in_block(Parser *parser, uint32_t opcode, Instruction *instruction) {
    BasicBlock *const block = parser->block;
    if (opcode == OpBranch || opcode == OpBranchConditional || opcode == OpSwitch ||
        leaves_function(opcode)) {
        if (leaves_function(opcode))
            check_at_once(parser, instruction);
        block->terminator = instruction;
        parser->block = NULL;
        parser->location = NULL;
    } else if (block->merge || opcode == OpLabel || opcode == OpFunctionEnd || opcode == OpFunction) {
        refuse(&parser->reader, instruction->number, "the block before it must end with a branch");
    } else if (opcode == OpSelectionMerge || opcode == OpLoopMerge) {
        block->merge = instruction;
    } else if (opcode == OpVariable || opcode == OpUntypedVariableKHR) {
        PUSH(parser->reader.module->context, parser->function->variables, instruction);
        parser->reader.is_doubtful |= instruction->count > 1; /* since it moves ahead of its initializer */
        check_at_once(parser, instruction);
    } else if (opcode == OpPhi) {
        /* Debug instructions may stand between phis, so each goes straight after the last. */
        Instruction *const place = block->last->opcode == OpPhi ? block->last : last_phi(block->label);
        insert_after(place, instruction);
        block->last = place == block->last ? instruction : block->last;
    } else if (opcode == OpFunctionParameter) {
        refuse(&parser->reader, instruction->number, "it must come before the function's blocks");
    } else if (opcode != OpNop) {
        if (opcode == OpFunctionCall)
            PUSH(parser->reader.context, parser->reader.calls,
                 (Call){parser->function->definition, value_at(instruction, 0), instruction->number});
        else if (opcode == OpCopyMemory || opcode == OpLifetimeStart || opcode == OpLifetimeStop)
            parser->reader.module->features.has_copies_or_lifetimes = true;
        add_to_block(parser, opcode, instruction);
    }
}

static void read_between_blocks(Parser *parser, Instruction *instruction) {
    if (instruction->opcode == OpLabel) {
        begin_block(parser, instruction);
    } else if (instruction->opcode == OpFunctionParameter && !LAST(parser->bodies).count) {
        PUSH(parser->reader.module->context, parser->function->parameters, instruction);
        check_at_once(parser, instruction);
    } else if (is_debug_information(instruction) && !LAST(parser->bodies).count) {
        PUSH(parser->reader.context, parser->early_debug, instruction);
    } else if (instruction->opcode == OpFunctionEnd) {
        parser->function = NULL;
        parser->early_debug.count = 0;
        parser->location = NULL;
    } else {
        refuse(&parser->reader, instruction->number, "it must be inside a block");
    }
}

static bool give_up(const Parser *parser, uint32_t opcode, const char *cause) {
    const char *const name = grammar_opcode_name(opcode);
    if (name)
        text_print(parser->reader.module->context, parser->reason, "%s %s", name, cause);
    else
        text_print(parser->reader.module->context, parser->reason, "opcode %u %s", opcode, cause);
    return false;
}

static bool allows_one_lane(const Module *module) {
    for (uint32_t index = 0; index < module->preamble.count; index++) {
        const Instruction *const declaration = module->preamble.items[index];
        if (declaration->opcode == OpCapability && literal_at(declaration, 0) == CapabilityLongVectorEXT)
            return true;
    }
    return false;
}

static ALWAYS_INLINE void file_instruction(Parser *parser, uint32_t opcode, Role role, const OpcodeInfo *info,
                                           Instruction *instruction, uint32_t id, bool is_referenced) {
    if (role == ROLE_PREAMBLE || (role == ROLE_ALIASING && !parser->reader.module->globals.count))
        read_preamble(parser, instruction);
    else if (parser->block && opcode != OpUndef)
        read_in_block(parser, opcode, instruction);
    else if (parser->function && opcode != OpUndef)
        read_between_blocks(parser, instruction);
    else if (opcode == OpFunction)
        begin_function(parser, instruction);
    else if (opcode == OpDecorationGroup)
        parser->reader.has_groups = true;
    else if (opcode != OpNop)
        read_global(parser, opcode, info, instruction, id, is_referenced);
}

/* `model` is the opcode, or another with the same grammar and role. `words` follow the first one. */
static ALWAYS_INLINE bool read_like(Parser *parser, uint32_t model, uint32_t opcode, const uint32_t *words,
                                    uint32_t length) {
    Reader *const reader = &parser->reader;
    const OpcodeInfo *const found = grammar_opcode(model);
    const Role role = model < COUNT_OF(roles) ? roles[model] : ROLE_ORDINARY;
    if (!found || role == ROLE_RESHAPES)
        return give_up(parser, opcode, found ? "is not supported" : "is not in the grammar");
    const OpcodeInfo info = *found;
    const bool is_typed = info.flags & OPCODE_HAS_TYPE;
    const bool has_result = info.flags & OPCODE_HAS_RESULT;
    const uint32_t skipped = (uint32_t)is_typed + has_result;
    const uint32_t count = length - skipped;
    if (length < skipped + info.fewest_operands ||
        (count > info.most_operands && info.most_operands != ANY_NUMBER))
        refuse(reader, reader->position, "it has the wrong number of operands");
    /* The passes take a value of one lane for a scalar. */
    if (model == OpTypeVector && words[2] == 1 && allows_one_lane(reader->module))
        return give_up(parser, opcode, "of one component is not supported");
    if (role == ROLE_ANNOTATION) {
        if (reader->module->globals.count || reader->module->functions.count)
            refuse(reader, reader->position, "it must come before types and functions");
        if (model == OpName || model == OpMemberName)
            read_name(reader, opcode, words, count);
        else
            read_decoration(reader, opcode, words, count);
        return true;
    }

    reader->is_doubtful = reader->has_groups;
    Instruction *const type = is_typed ? reference(reader, words[0]) : NULL;
    /* Checks that are made at once look through an operand to its type. */
    if (type && type->opcode == IrForward && parser->function)
        refuse(reader, reader->position, "its result type is not defined earlier");
    Instruction *instruction = new_instruction(reader->module, opcode, type, count);
    instruction->number = reader->position;
    if (!decode_operands(parser, model, info, words + skipped, count, instruction))
        return give_up(parser, opcode, "has an operand that is not in the grammar");
    if ((role == ROLE_LINE || (!(info.flags & OPCODE_IS_SIMPLE) && instruction->set)) &&
        read_location(parser, instruction))
        return true;
    instruction->location = parser->location;
    const uint32_t id = has_result ? words[is_typed] : 0;
    const bool is_referenced = has_result && *definition_of(reader, id);
    if (is_referenced)
        instruction = fill_stand_in(parser, reader->ids[id], instruction);
    else if (has_result)
        reader->ids[id] = instruction;

    reader->derivation_count += role == ROLE_DERIVES;
    const BasicBlock *const block = parser->block;
    if (role <= ROLE_DERIVES && block && !block->merge && (is_typed || !leaves_function(opcode)))
        add_to_block(parser, opcode, instruction);
    else
        file_instruction(parser, opcode, role, found, instruction, id, is_referenced);
    return true;
}

/* Each of the commonest opcodes has a copy of read_like, from which the compiler removes all that depends on
 * the grammar. False if the module is to be passed through. */
static ALWAYS_INLINE bool read_instruction(Parser *parser, uint32_t opcode, const uint32_t *words,
                                           uint32_t length) {
#define READ_AS(common) \
    case common: return read_like(parser, common, common, words, length)
    switch (opcode) {
        READ_AS(OpName);
        READ_AS(OpMemberName);
        READ_AS(OpDecorate);
        READ_AS(OpMemberDecorate);
        READ_AS(OpTypePointer);
        READ_AS(OpConstant);
        READ_AS(OpVariable);
        READ_AS(OpLoad);
        READ_AS(OpExtInst);
        READ_AS(OpStore);
        READ_AS(OpAccessChain);
        READ_AS(OpCompositeExtract);
        READ_AS(OpCompositeConstruct);
        READ_AS(OpLabel);
        READ_AS(OpBranch);
#undef READ_AS
    case OpIAdd:
    case OpFAdd:
    case OpISub:
    case OpFSub:
    case OpIMul:
    case OpFMul:
    case OpUDiv:
    case OpFDiv:
    case OpUMod:
    case OpVectorTimesScalar:
    case OpMatrixTimesVector:
    case OpDot:
    case OpIEqual:
    case OpULessThan:
    case OpSLessThan:
    case OpShiftRightLogical:
    case OpShiftLeftLogical:
    case OpBitwiseOr:
    case OpBitwiseAnd: return read_like(parser, OpIAdd, opcode, words, length);
    default: return read_like(parser, opcode, opcode, words, length);
    }
}

static NEVER_INLINE bool read_instructions(Parser *parser, const uint32_t *words, uint32_t size) {
    for (uint32_t position = SPIRV_HEADER_WORDS, length; position < size; position += length) {
        length = words[position] >> 16;
        parser->reader.position = position;
        if (length - 1 >= size - position)
            refuse(&parser->reader, position,
                   length ? "the module ends inside it" : "its word count is zero");
        if (!read_instruction(parser, words[position] & 0xFFFF, words + position + 1, length - 1))
            return false;
    }
    return true;
}

static void import_function(Reader *reader, Function *function, BasicBlocks blocks) {
    connect_blocks(reader, blocks);
    reader->has_replacements = false;
    reader->depth = 0;
    function->body = reader->module->features.structured ? import_structured(reader, blocks)
                                                         : import_unstructured(reader, blocks);
    if (reader->has_replacements)
        resolve_block(function->body);
    check_tree(reader, function, blocks);
}

static Module *read_words(Context *context, const Binary *binary, Text *reason) {
    const uint32_t *const words = binary->words.items;
    const uint32_t size = binary->words.count;
    Module *const module = NEW(context, Module);
    module->context = context;
    module->version = words[1];
    module->generator = words[2];
    module->input_ids = NEW_ARRAY(context, Instruction *, words[3]);
    Parser parser = {
        .reader = {open_scratch(context), module, binary, module->input_ids, .id_bound = words[3]},
        .reason = reason};
    Reader *const reader = &parser.reader;
    /* Most modules' globals fit in this, and a vector that grows is copied. */
    RESERVE(context, module->globals, size / 16 + 32);
    value_table_reserve(context, &module->unique, size < LARGE_MODULE_WORDS ? size / 24 + 16 : size / 8);
    if (!read_instructions(&parser, words, size)) {
        require_whole_instructions(context, words, size); /* whatever they are */
        return NULL;
    }
    if (parser.function)
        refuse(reader, parser.function->definition->number, "the module ends before its OpFunctionEnd");
    check_references(reader);
    if (!parser.has_memory_model)
        fail(context, SPRY_INVALID_INPUT, "module: OpMemoryModel is missing");
    check_postponed(reader);
    for (uint32_t index = 0; index < parser.bodies.count; index++)
        if (parser.bodies.items[index].count)
            import_function(reader, module->functions.items[index], parser.bodies.items[index]);
    refuse_recursion(reader);
    return module;
}

Module *read_module(Context *context, const Binary *binary, Text *reason) {
    Module *const module = read_words(context, binary, reason);
    close_scratch(context);
    return module;
}
