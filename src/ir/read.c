/* Decodes each instruction once, files it under its section or block, checks it, and hands each function's
 * blocks to an importer. */
#include "ir/effect.h"
#include "ir/reader.h"
#include "ir/type.h"
#include "ir/verify.h"

enum { DEBUG_LINE_OPERANDS = FIRST_EXTENDED_ARGUMENT + 5 };

/* What the reader does with an opcode, besides decoding it. */
typedef enum {
    ROLE_ORDINARY,
    ROLE_STRUCTURE, /* it is not simply appended to the open block */
    ROLE_LINE,
    ROLE_PREAMBLE,
    ROLE_ALIASING, /* it may stand between the names and the decorations */
    ROLE_ANNOTATION,
    ROLE_RESHAPES /* it changes the meaning of the instruction before or after it, or of the whole module */
} Role;

// clang-format off
static const uint8_t roles[] = {
    [OpNop] = ROLE_STRUCTURE, [OpUndef] = ROLE_STRUCTURE, [OpPhi] = ROLE_STRUCTURE, [OpLabel] = ROLE_STRUCTURE,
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
    VECTOR(bool) is_id;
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

Instruction *reference_ahead(Reader *reader, uint32_t id) {
    Instruction **const definition = definition_of(reader, id);
    *definition = new_instruction(reader->module, IrForward, NULL, 0);
    (*definition)->number = reader->position;
    reader->forward_count++;
    return *definition;
}

/* Moves the definition of an id that was used earlier into what has stood for it. */
static Instruction *fill_stand_in(Parser *parser, Instruction *stand_in, Instruction *instruction) {
    if (stand_in->opcode != IrForward)
        refuse(&parser->reader, parser->reader.position, "its result id is defined twice");
    if ((stand_in->flags & FLAG_PLAIN) && !is_pointer(instruction))
        refuse(&parser->reader, parser->reader.position, "its result id was declared as a pointer type");
    if (instruction->opcode == OpDecorationGroup && stand_in->link)
        refuse(&parser->reader, parser->reader.position, "it is the target of another decoration group");
    parser->reader.forward_count--;
    instruction->flags = stand_in->flags;
    instruction->annotations = stand_in->annotations;
    *stand_in = *instruction;
    return stand_in;
}

/* Fills `is_id`. False if the grammar cannot tell. */
static bool find_ids(Parser *parser, uint32_t opcode, ExtendedSet set, const uint32_t *operands,
                     uint32_t count) {
    RESERVE(parser->reader.context, parser->is_id, count);
    const GrammarMatch match = grammar_find_ids(opcode, set, operands, count, parser->is_id.items);
    if (match == GRAMMAR_MALFORMED)
        refuse(&parser->reader, parser->reader.position, "its operands do not match the grammar");
    return match == GRAMMAR_MATCHES;
}

static bool decode_by_grammar(Parser *parser, const uint32_t *words, Instruction *instruction) {
    Reader *const reader = &parser->reader;
    if (instruction->opcode == OpExtInst || instruction->opcode == OpExtInstWithForwardRefsKHR) {
        const Instruction *const import = reference(reader, words[0]);
        if (import->opcode != OpExtInstImport)
            refuse(reader, reader->position, "its set is not an OpExtInstImport");
        instruction->set = import->set;
    }
    if (!find_ids(parser, instruction->opcode, instruction->set, words, instruction->count))
        return false;
    for (uint32_t index = 0; index < instruction->count; index++)
        instruction->operands[index] = parser->is_id.items[index]
                                           ? value_operand(reference(reader, words[index]))
                                           : literal_operand(words[index]);
    return true;
}

static bool decode_operands(Parser *parser, OpcodeInfo info, const uint32_t *words,
                            Instruction *instruction) {
    const uint32_t count = instruction->count;
    Operand *const operands = instruction->operands;
    uint32_t ids = info.leading_ids == ANY_NUMBER || info.leading_ids > count ? count : info.leading_ids;
    uint32_t index = 0;
    if (!(info.flags & OPCODE_IS_SIMPLE)) {
        switch (instruction->opcode) {
        /* The width of a switch's cases depends on a selector that may be defined later. */
        case OpSwitch: ids = 1; break;
        /* These are common, and have one literal and then ids. */
        case OpTypePointer:
        case OpVariable:
            operands[index++] = literal_operand(words[0]);
            ids = count;
            break;
        default:
            if (ids < count)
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
}

static bool is_known_in_full(const Instruction *constant) {
    switch (constant->opcode) {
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
static Instruction *find_or_enter(Module *module, Instruction *global) {
    const uint32_t opcode = global->opcode;
    if (!is_constant(global) && opcode != OpUndef && opcode != OpTypeBool && opcode != OpTypeInt &&
        opcode != OpTypeVector)
        return NULL;
    Instruction *const entered = value_table_enter(module->context, &module->unique, global, 0);
    return entered == global ? NULL : entered;
}

static void read_global(Parser *parser, const OpcodeInfo *info, Instruction *global, uint32_t id,
                        bool is_referenced) {
    Module *const module = parser->reader.module;
    const char *const cause = check_global(module, global);
    if (cause)
        refuse(&parser->reader, parser->reader.position, cause);
    global->flags |= FLAG_GLOBAL | FLAG_KEEP | (is_known_in_full(global) ? FLAG_CONSTANT : 0);
    if (global->opcode == OpTypeForwardPointer)
        value_at(global, 0)->flags |= FLAG_PLAIN;
    else if (info->flags & OPCODE_IS_TYPE)
        global->flags |= (uint16_t)type_flags(module, global);
    if (global->opcode == OpVariable || global->opcode == OpUntypedVariableKHR)
        PUSH(module->context, module->variables, global);
    Instruction *const earlier = find_or_enter(module, global);
    if (earlier && !is_referenced)
        module->input_ids[id] = earlier;
    else if (module->functions.count && global->opcode != OpUndef)
        PUSH(module->context, module->trailer, global);
    else
        PUSH(module->context, module->globals, global);
}

static void begin_function(Parser *parser, Instruction *definition) {
    Module *const module = parser->reader.module;
    parser->function = NEW(module->context, Function);
    parser->function->definition = definition;
    definition->flags |= FLAG_GLOBAL | FLAG_KEEP;
    append_operand(module, definition, literal_operand(module->functions.count));
    PUSH(module->context, module->functions, parser->function);
    PUSH(parser->reader.context, parser->bodies, (BasicBlocks){0});
}

static void begin_block(Parser *parser, Instruction *label) {
    BasicBlock *const block = NEW(parser->reader.context, BasicBlock);
    block->label = block->last = label;
    block->function = parser->function;
    label->data = parser->block = block;
    PUSH(parser->reader.context, LAST(parser->bodies), block);
    for (uint32_t index = 0; index < parser->early_debug.count; index++)
        block->last = insert_after(block->last, parser->early_debug.items[index]);
    parser->early_debug.count = 0;
}

static void read_in_block(Parser *parser, Instruction *instruction) {
    BasicBlock *const block = parser->block;
    const uint32_t opcode = instruction->opcode;
    if (opcode == OpBranch || opcode == OpBranchConditional || opcode == OpSwitch ||
        leaves_function(opcode)) {
        block->terminator = instruction;
        parser->block = NULL;
        parser->location = NULL;
    } else if (block->merge || opcode == OpLabel || opcode == OpFunctionEnd || opcode == OpFunction) {
        refuse(&parser->reader, instruction->number, "the block before it must end with a branch");
    } else if (opcode == OpSelectionMerge || opcode == OpLoopMerge) {
        block->merge = instruction;
    } else if (opcode == OpVariable || opcode == OpUntypedVariableKHR) {
        PUSH(parser->reader.module->context, parser->function->variables, instruction);
    } else if (opcode == OpPhi) {
        /* Debug instructions may stand between phis, so each goes straight after the last. */
        Instruction *const place = block->last->opcode == OpPhi ? block->last : last_phi(block->label);
        insert_after(place, instruction);
        block->last = place == block->last ? instruction : block->last;
    } else if (opcode == OpFunctionParameter) {
        refuse(&parser->reader, instruction->number, "it must come before the function's blocks");
    } else if (opcode != OpNop) {
        block->last = insert_after(block->last, instruction);
    }
}

static void read_in_function(Parser *parser, Instruction *instruction) {
    if (parser->block) {
        read_in_block(parser, instruction);
    } else if (instruction->opcode == OpLabel) {
        begin_block(parser, instruction);
    } else if (instruction->opcode == OpFunctionParameter && !LAST(parser->bodies).count) {
        PUSH(parser->reader.module->context, parser->function->parameters, instruction);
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

static void file_instruction(Parser *parser, Role role, const OpcodeInfo *info, Instruction *instruction,
                             uint32_t id, bool is_referenced) {
    const uint32_t opcode = instruction->opcode;
    if (role == ROLE_PREAMBLE || (role == ROLE_ALIASING && !parser->reader.module->globals.count))
        read_preamble(parser, instruction);
    else if (parser->function && opcode != OpUndef)
        read_in_function(parser, instruction);
    else if (opcode == OpFunction)
        begin_function(parser, instruction);
    else if (opcode != OpDecorationGroup && opcode != OpNop)
        read_global(parser, info, instruction, id, is_referenced);
}

static bool read_instruction(Parser *parser, uint32_t opcode, const uint32_t *words, uint32_t count) {
    Reader *const reader = &parser->reader;
    const OpcodeInfo *const found = grammar_opcode(opcode);
    const Role role = opcode < COUNT_OF(roles) ? roles[opcode] : ROLE_ORDINARY;
    if (!found || role == ROLE_RESHAPES)
        return give_up(parser, opcode, found ? "is not supported" : "is not in the grammar");
    const OpcodeInfo info = *found;
    const bool has_type = info.flags & OPCODE_HAS_TYPE;
    const bool has_result = info.flags & OPCODE_HAS_RESULT;
    const uint32_t skipped = (uint32_t)has_type + has_result;
    if (count < skipped + info.fewest_operands ||
        (count > skipped + info.most_operands && info.most_operands != ANY_NUMBER))
        refuse(reader, reader->position, "it has the wrong number of operands");
    if (role == ROLE_ANNOTATION) {
        if (reader->module->globals.count || reader->module->functions.count)
            refuse(reader, reader->position, "it must come before types and functions");
        read_annotation(reader, opcode, words, count);
        return true;
    }

    Instruction *const type = has_type ? reference(reader, words[0]) : NULL;
    Instruction *instruction = new_instruction(reader->module, opcode, type, count - skipped);
    instruction->number = reader->position;
    if (!decode_operands(parser, info, words + skipped, instruction))
        return give_up(parser, opcode, "has an operand that is not in the grammar");
    if ((role == ROLE_LINE || instruction->set) && read_location(parser, instruction))
        return true;
    instruction->location = parser->location;
    const uint32_t id = has_result ? words[has_type] : 0;
    const bool is_referenced = has_result && *definition_of(reader, id);
    if (is_referenced)
        instruction = fill_stand_in(parser, reader->ids[id], instruction);
    else if (has_result)
        reader->ids[id] = instruction;

    BasicBlock *const block = parser->block;
    if (role == ROLE_ORDINARY && block && !block->merge && (has_type || !leaves_function(opcode)))
        block->last = block->last->next = instruction;
    else
        file_instruction(parser, role, found, instruction, id, is_referenced);
    return true;
}

static void check_references(const Parser *parser) {
    const Reader *const reader = &parser->reader;
    const Module *const module = reader->module;
    for (uint32_t id = 1; reader->forward_count && id < reader->id_bound; id++)
        if (module->input_ids[id] && module->input_ids[id]->opcode == IrForward)
            refuse(reader, module->input_ids[id]->number, "it uses an id that is never defined");
    const Instructions *const sections[] = {&module->preamble, &module->globals, &module->trailer};
    for (uint32_t section = 0; section < COUNT_OF(sections); section++) {
        for (uint32_t place = 0; place < sections[section]->count; place++) {
            const Instruction *const global = sections[section]->items[place];
            FOR_EACH_VALUE_OPERAND (index, global)
                if (!is_global(value_at(global, index)))
                    refuse(reader, global->number, "it uses an id that is local to a function");
            if (global->opcode != OpEntryPoint)
                continue;
            if (value_at(global, 1)->opcode != OpFunction)
                refuse(reader, global->number, "it does not name a function");
            function_of(module, value_at(global, 1))->is_entry_point = true;
        }
    }
}

static void check_local(const Reader *reader, const Function *function, const Instruction *instruction) {
    const char *const cause = check_types(reader->module, function, instruction);
    if (cause)
        refuse(reader, instruction->number, cause);
}

static void check_function(Reader *reader, const Function *function, BasicBlocks blocks) {
    for (uint32_t index = 0; index < function->parameters.count; index++)
        check_local(reader, function, function->parameters.items[index]);
    for (uint32_t index = 0; index < function->variables.count; index++)
        check_local(reader, function, function->variables.items[index]);
    for (uint32_t index = 0; index < blocks.count; index++) {
        const BasicBlock *const block = blocks.items[index];
        FOR_EACH_INSTRUCTION (instruction, block->label) {
            if (instruction->opcode != OpPhi)
                check_local(reader, function, instruction);
            if (instruction->opcode == OpFunctionCall)
                PUSH(reader->context, reader->calls,
                     (Call){function->definition, value_at(instruction, 0), instruction->number});
        }
        if (leaves_function(block->terminator->opcode))
            check_local(reader, function, block->terminator);
    }
}

/* Passes follow a pointer back to its root, often by recursion. Its `number` is how many steps that takes. */
static void limit_derivation(const Module *module, Instruction *instruction) {
    const bool is_derived = is_access_chain(instruction) ||
                            (instruction->opcode == OpCopyObject && is_pointer(instruction->type));
    instruction->number = !is_derived                           ? 0
                          : is_global(value_at(instruction, 0)) ? 1
                                                                : value_at(instruction, 0)->number + 1;
    if (instruction->number > MOST_NESTING)
        fail(module->context, SPRY_UNSUPPORTED, "module: a pointer is derived in over %d steps",
             MOST_NESTING);
}

static void set_effects(Module *module, Instruction *block) {
    FOR_EACH_INSTRUCTION (instruction, block) {
        const uint32_t opcode = instruction->opcode;
        if (opcode == OpCopyMemory || opcode == OpLifetimeStart || opcode == OpLifetimeStop)
            module->features.has_copies_or_lifetimes = true;
        limit_derivation(module, instruction);
        instruction->effect = (uint8_t)effect_of(module, instruction);
        if (is_region(instruction))
            FOR_EACH_BLOCK (index, instruction)
                set_effects(module, block_at(instruction, index));
    }
}

/* Where the input defines an instruction whose `number` is lost; failing that, its function. */
static uint32_t position_of(const Reader *reader, const Function *function, const Instruction *instruction) {
    const Words *const words = &reader->binary->words;
    for (uint32_t position = SPIRV_HEADER_WORDS; position < words->count;
         position += words->items[position] >> 16) {
        const uint32_t flags = grammar_opcode(words->items[position] & 0xFFFF)->flags;
        if ((flags & OPCODE_HAS_TYPE) && words->items[position + 2] < reader->id_bound &&
            reader->module->input_ids[words->items[position + 2]] == instruction)
            return position;
    }
    return function->definition->number;
}

static void import_function(Reader *reader, Function *function, BasicBlocks blocks) {
    check_function(reader, function, blocks);
    connect_blocks(reader, blocks);
    reader->has_replacements = false;
    reader->depth = 0;
    function->body = reader->module->features.structured ? import_structured(reader, blocks)
                                                         : import_unstructured(reader, blocks);
    if (reader->has_replacements)
        resolve_block(function->body);
    const Instruction *culprit = NULL;
    const char *const cause = check_dominance(reader->module, function, &culprit);
    if (cause)
        refuse(reader, position_of(reader, function, culprit), cause);
    set_effects(reader->module, function->body);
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
    RESERVE(context, module->globals, size / 16);

    for (uint32_t position = SPIRV_HEADER_WORDS; position < size; position += words[position] >> 16) {
        const uint32_t length = words[position] >> 16;
        reader->position = position;
        if (length == 0 || length > size - position)
            refuse(reader, position, length ? "the module ends inside it" : "its word count is zero");
        if (!read_instruction(&parser, words[position] & 0xFFFF, words + position + 1, length - 1))
            return NULL;
    }
    if (parser.function)
        refuse(reader, parser.function->definition->number, "the module ends before its OpFunctionEnd");
    check_references(&parser);
    if (!parser.has_memory_model)
        fail(context, SPRY_INVALID_INPUT, "module: OpMemoryModel is missing");

    for (uint32_t index = 0; index < module->functions.count; index++)
        check_local(reader, module->functions.items[index], module->functions.items[index]->definition);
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
