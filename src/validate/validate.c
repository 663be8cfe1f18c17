/* The scan: sections, ids and the grammar of each instruction, after which its rule takes over. */
#include "base/aligned.h"
#include "validate/flow.h"

/* Steps that `spend` allows. No real module has used more than one for each word. */
enum { FREE_STEPS = 1 << 22, STEPS_PER_WORD = 64 };

/* An opcode that the module has been found fit to use. */
typedef struct {
    const Rule *rule;
    const OperandRule *operands;
    uint32_t places;
    uint16_t key; /* one more than the opcode */
    uint16_t watched;
    OpcodeInfo info;
    uint32_t head; /* words before the operands */
} Met;

enum { MET_COUNT = 256 };

/* For the instructions of extensions that no table has. */
static const Rule *free_rule(uint32_t opcode) {
    if (grammar_opcode(opcode)->flags & OPCODE_IS_TYPE)
        CHECKED_BY(NULL, .places = IN_GLOBALS, .accepts = ANY_ID);
    if (IS_AMONG(opcode, OpUntypedImageTexelPointerEXT, OpIsNodePayloadValidAMDX, OpAsmINTEL,
                 OpUntypedVariableLengthArrayINTEL, OpTaskSequenceCreateINTEL))
        CHECKED_BY(NULL, .places = IN_GLOBALS | IN_BLOCK, .accepts = ANY_ID & ~ID_GLOBAL_VARIABLE);
    CHECKED_BY(NULL, .places = IN_ANNOTATIONS | IN_GLOBALS | IN_BLOCK,
               .accepts = ID_STORAGE_ONLY | ID_JOINED);
}

typedef const Rule *Table(uint32_t opcode);

const Rule *find_rule(uint32_t opcode) {
    static Table *const tables[] = {preamble_rule,    type_rule,        memory_rule,     function_rule,
                                    composite_rule,   arithmetic_rule,  decoration_rule, variable_rule,
                                    entry_point_rule, extended_rule,    image_rule,      group_rule,
                                    stage_rule,       cooperative_rule, kernel_rule,     free_rule};
    const Rule *rule = NULL;
    for (Table *const *table = tables; !rule; table++)
        rule = (*table)(opcode);
    return rule;
}

static uint32_t head_size(const OpcodeInfo *info) {
    return 1 + !!(info->flags & OPCODE_HAS_TYPE) + !!(info->flags & OPCODE_HAS_RESULT);
}

static NEVER_INLINE void meet_opcode(Scan *scan, uint32_t opcode, Met *met) {
    const Entry *const entry = entry_with_value(OPCODE_GROUP, opcode);
    if (!entry)
        reject_unknown(scan, "opcode", opcode);
    require_needs(scan, OPCODE_GROUP, entry);
    const Rule *const rule = find_rule(opcode);
    const OpcodeInfo *const info = grammar_opcode(opcode);
    *met = (Met){.rule = rule,
                 .operands = entry_operands(entry),
                 .places = rule->places ? rule->places : IN_BODY,
                 .key = (uint16_t)(opcode + 1),
                 .watched = ANY_ID & ~rule->accepts,
                 .info = *info,
                 .head = head_size(info)};
}

/* ---- Places ---- */

static const char *misplacement(uint32_t place, uint32_t places) {
    if (places & IN_SECTIONS & ~IN_GLOBALS & ~BETWEEN_FUNCTIONS)
        return "it is out of the order of a module's sections";
    switch (place) {
    case AFTER_SELECTION_MERGE: return "only OpBranchConditional or OpSwitch can follow OpSelectionMerge";
    case AFTER_LOOP_MERGE: return "only OpBranch or OpBranchConditional can follow OpLoopMerge";
    default: break;
    }
    if (places == IN_PHIS)
        return "phis must stand at the start of a block, and not of a function's first";
    if (places == (IN_GLOBALS | IN_VARIABLES))
        return "variables must stand before all functions, or at the start of a function's first block";
    if (places & IN_BODY)
        return "it must be in a block";
    if (places == IN_GLOBALS)
        return "it must come before all functions";
    if (place & IN_BLOCK)
        return "the block before it has no terminator";
    return places & BETWEEN_FUNCTIONS ? "the function before it has no OpFunctionEnd"
                                      : "it must follow OpFunction or its parameters, or a block";
}

/* Goes on to the first place at which the instruction may stand. */
static NEVER_INLINE void move_on(Scan *scan, uint32_t places) {
    const uint32_t later = scan->place & IN_BLOCK ? IN_BODY : IN_SECTIONS & ~(scan->place * 2 - 1);
    if (!(places & later))
        reject_module(scan, "%s", misplacement(scan->place, places));
    const uint32_t place = 1U << lowest_one(places & later);
    REQUIRE(scan->place > IN_MEMORY_MODEL || place <= IN_MEMORY_MODEL, "OpMemoryModel must come first");
    scan->place = place;
}

/* ---- Ids ---- */

static _Noreturn void reject_id(Scan *scan, uint32_t number) {
    REQUIRE(number && number < scan->binary->words.items[3],
            "the id %u is zero or not below the module's bound", number);
    if (scan->unknown_extension)
        stop_checking(scan, "an instruction of the extension %.80s may define the id %u",
                      scan->unknown_extension, number);
    reject_module(scan, "the id %u is never defined", number);
}

static ALWAYS_INLINE Id **slot_of(Scan *scan, uint32_t number) {
    if (UNLIKELY(number - 1 >= scan->id_bound - 1))
        reject_id(scan, number);
    return &scan->ids[number];
}

static NEVER_INLINE Id *refer_forward(Scan *scan, uint32_t number) {
    Id *const id = *slot_of(scan, number) = allocate(scan->context, sizeof(Id));
    *id = (Id){scan->instruction, &scan->no_type, &scan->no_notes, .mark = number, .traits = ID_FORWARD};
    PUSH(scan->context, scan->forwards, id);
    return id;
}

static ALWAYS_INLINE Id *refer(Scan *scan, uint32_t number) {
    return LIKELY(number < scan->id_bound && scan->ids[number]) ? scan->ids[number]
                                                                : refer_forward(scan, number);
}

static void note_global_use(Scan *scan, Id *variable) {
    if (!scan->routine || variable->mark == scan->routine->mark)
        return;
    variable->mark = scan->routine->mark;
    PUSH(scan->context, scan->routine->globals, (Use){scan->instruction, variable});
}

void inspect_operand(Scan *scan, Id *id, uint32_t watched) {
    const uint32_t traits = id->traits & watched;
    if (traits == ID_GLOBAL_VARIABLE) {
        note_global_use(scan, id);
        return;
    }
    REQUIRE(!(traits & ID_FORWARD), "an operand is not defined before its use");
    REQUIRE(!(traits & (ID_TYPE | ID_LABEL | ID_FUNCTION | ID_OTHER)),
            "an operand cannot be the result of %s", grammar_opcode_name(id->opcode));
    REQUIRE(!(traits & ID_NON_SEMANTIC), "only non-semantic instructions can use non-semantic results");
    REQUIRE(!(traits & ID_STORAGE_ONLY),
            "without Int8, Int16 or Float16, a value of that type can only be stored, copied or converted");
    if (traits & ID_JOINED) {
        REQUIRE(id->block == scan->block, "a result of OpSampledImage must be used in its own block");
        REQUIRE(image_rule(scan->opcode) || scan->opcode == OpCopyObject ||
                    has_capability(scan, CapabilityBindlessTextureNV),
                "only an image instruction can use a result of OpSampledImage");
    }
    if ((traits & ID_LOADED_HANDLE) && id->block != scan->block)
        warn_once(scan, "an image or a sampler must be loaded in the block that uses it (SPIR-V 2.16.1)");
}

void inspect_operands(Scan *scan, uint32_t first, uint32_t end, uint32_t watched) {
    for (uint32_t index = first; index < end; index++) {
        Id *const id = id_operand(scan, index);
        REQUIRE(id != scan->result, "it uses its own result");
        if (id->traits & watched)
            inspect_operand(scan, id, watched);
    }
}

static ALWAYS_INLINE void use_id(Scan *scan, uint32_t number, uint32_t watched) {
    Id *const id = refer(scan, number);
    if (UNLIKELY(id->traits & watched))
        inspect_operand(scan, id, watched);
    if (id->block && id->block != scan->block && id->block != scan->entry_block)
        note_distant_use(scan, id);
}

static ALWAYS_INLINE Type *result_type(Scan *scan, uint32_t number) {
    const Id *const id = refer(scan, number);
    REQUIRE(id->traits & ID_TYPE, "the result type is no type that is declared before it");
    return id->declared;
}

static NEVER_INLINE void note_unusual_result(Scan *scan, const Rule *rule) {
    Type *const type = scan->type;
    if (type->holds & HOLDS_STORAGE_ONLY) {
        REQUIRE(!rule->needs_arithmetic, "a result of this type needs Int8, Int16 or Float16");
        scan->result->traits |= ID_STORAGE_ONLY;
    }
    if (type->awaits_layout_check) {
        type->awaits_layout_check = false;
        check_layout(scan, type->element, type->storage);
    }
}

static ALWAYS_INLINE void define_result(Scan *scan, uint32_t number, const Met *met) {
    Id **const slot = slot_of(scan, number);
    Id *id = *slot;
    if (id) {
        REQUIRE(id->traits & ID_FORWARD, "its result is already defined");
    } else {
        id = *slot = allocate(scan->context, sizeof(Id));
        id->notes = &scan->no_notes;
        id->declared = NULL;
    }
    id->instruction = scan->instruction;
    id->type = scan->type;
    id->block = scan->block;
    id->mark = 0;
    id->opcode = (uint16_t)scan->opcode;
    id->traits = met->rule->gives;
    scan->result = id;
    if (met->info.flags & OPCODE_HAS_TYPE) {
        id->traits |= ID_VALUE;
        if (UNLIKELY((scan->type->holds & HOLDS_STORAGE_ONLY) | scan->type->awaits_layout_check))
            note_unusual_result(scan, met->rule);
    } else if (met->info.flags & OPCODE_IS_TYPE) {
        declare_type(scan);
    }
}

/* ---- The grammar ---- */

/* Returns the number of its words. */
static uint32_t check_literal(Scan *scan, uint32_t index, const Type *type, Pattern pattern) {
    if (!fits(type, pattern))
        match_type(scan, type, pattern, "a literal's type", "");
    const uint32_t size = (type->width - 1) / 32 + 1;
    REQUIRE(size <= scan->count - index, "a literal of %u bits is cut short", type->width);
    const uint32_t bits = type->width % 32;
    if (bits) {
        const uint32_t word = scan->operands[index + size - 1];
        const bool is_negative = (type->facets & FACET_SIGNED) && (word >> (bits - 1) & 1);
        REQUIRE((is_negative ? ~word : word) >> bits == 0,
                "a literal's unused bits must be zeros, or copies of its sign if it is a signed integer");
    }
    return size;
}

static const Entry *check_enumerant(Scan *scan, uint32_t group, uint32_t value) {
    const Entry *const entry = entry_with_value(group, value);
    if (!entry)
        reject_unknown(scan, group_name(group), value);
    const Entry **const allowed = &scan->allowed[(group * 11 + value) % COUNT_OF(scan->allowed)];
    if (*allowed != entry)
        require_needs(scan, group, entry);
    return *allowed = entry;
}

/* The operands of the operation that OpExtInst or OpSpecConstantOp names at `index`. */
static const OperandRule *inner_operands(Scan *scan, uint32_t index) {
    static const OperandRule ids[] = {{OPERAND_ID, REPEATED, 0}, {OPERAND_END, ONCE, 0}};
    const uint32_t number = scan->operands[index];
    const Id *const import = index ? id_operand(scan, 0) : NULL;
    REQUIRE(import ? import->opcode == OpExtInstImport : may_make_spec_constant(scan, number), "%s",
            import ? "its set must be an import" : "a spec constant cannot be made by this operation here");
    if (import && (import->traits & ID_NON_SEMANTIC))
        return ids;
    const Entry *const entry =
        import ? extended_entry_with_value(import->set, number) : entry_with_value(OPCODE_GROUP, number);
    if (!entry)
        reject_unknown(scan, "extended instruction", number);
    return entry_operands(entry);
}

/* Checks the operands from `index` on that a list of the grammar describes, and returns the index after them.
 */
static uint32_t walk_operands(Scan *scan, const OperandRule *rule, uint32_t index, uint32_t watched) {
    for (; rule->kind != OPERAND_END && index < scan->count;
         rule += rule->quantifier == PAIR_SECOND ? -1 : rule->quantifier != REPEATED) {
        const uint32_t word = scan->operands[index++];
        const OperandRule *nested = NULL;
        switch (rule->kind) {
        case OPERAND_ID: use_id(scan, word, watched); break;
        case OPERAND_STRING: {
            const uint32_t size = string_word_count(&scan->operands[index - 1], scan->count - index + 1);
            REQUIRE(size, "a string has no end");
            index += size - 1;
            break;
        }
        case OPERAND_CONSTANT:
            index += check_literal(scan, index - 1, scan->type, NUMBER | SCALAR) - 1;
            break;
        case OPERAND_CASE:
            index += check_literal(scan, index - 1, operand_type(scan, 0), ONE_INTEGER) - 1;
            break;
        case OPERAND_ENUM: nested = entry_operands(check_enumerant(scan, rule->group, word)); break;
        case OPERAND_MASK:
            for (uint32_t rest = word; rest; rest &= rest - 1)
                index = walk_operands(
                    scan, entry_operands(check_enumerant(scan, rule->group, 1U << lowest_one(rest))), index,
                    watched);
            break;
        case OPERAND_EXTENDED:
        case OPERAND_OPCODE: nested = inner_operands(scan, index - 1); break;
        default: break;
        }
        if (nested && nested->kind != OPERAND_END)
            index = walk_operands(scan, nested, index, watched);
    }
    REQUIRE(rule->kind == OPERAND_END || (rule->quantifier != ONCE && rule->quantifier != PAIR_SECOND),
            "it has fewer operands than the grammar needs");
    return index;
}

static ALWAYS_INLINE void scan_instruction(Scan *scan, const uint32_t *instruction, Met *met) {
    if (UNLIKELY(!(met->places & scan->place)))
        move_on(scan, met->places);
    const uint32_t size = encoded_size(instruction);
    REQUIRE(size >= met->head + met->info.fewest_operands, "it has fewer operands than the grammar needs");
    const uint32_t *const operands = scan->operands = instruction + met->head;
    const uint32_t count = scan->count = size - met->head;
    scan->type = met->info.flags & OPCODE_HAS_TYPE ? result_type(scan, instruction[1]) : &scan->no_type;
    if (count <= met->info.leading_ids) {
        for (uint32_t index = 0; index < count; index++)
            use_id(scan, operands[index], met->watched);
    } else if (walk_operands(scan, met->operands, 0, met->watched) != count) {
        REQUIRE(scan->unknown_extension, "it has more operands than the grammar allows");
        reject_unknown(scan, "operand", count);
    }
    if (met->info.flags & OPCODE_HAS_RESULT)
        define_result(scan, operands[-1], met);
    apply_rule(scan, met->rule);
}

void revisit(Scan *scan, const uint32_t *instruction) {
    scan->instruction = instruction;
    scan->opcode = encoded_opcode(instruction);
    const OpcodeInfo *const info = grammar_opcode(scan->opcode);
    scan->operands = instruction + head_size(info);
    scan->count = encoded_size(instruction) - head_size(info);
    scan->type = info->flags & OPCODE_HAS_TYPE ? scan->ids[instruction[1]]->declared : &scan->no_type;
}

/* ---- The module ---- */

static void scan_instructions(Scan *scan) {
    Met *const all_met = NEW_ARRAY(scan->context, Met, MET_COUNT);
    const Words *const words = &scan->binary->words;
    const uint32_t *const end = words->items + words->count;
    for (const uint32_t *at = words->items + SPIRV_HEADER_WORDS; at < end; at += encoded_size(at)) {
        scan->instruction = at;
        REQUIRE(encoded_size(at) - 1 < (size_t)(end - at), "%s",
                encoded_size(at) ? "an instruction runs past the module's end"
                                 : "an instruction has a word count of 0");
        const uint32_t opcode = scan->opcode = encoded_opcode(at);
        Met *const met = &all_met[opcode % MET_COUNT];
        if (UNLIKELY(met->key != opcode + 1))
            meet_opcode(scan, opcode, met);
        scan_instruction(scan, at, met);
    }
}

static void finish_module(Scan *scan) {
    scan->instruction = NULL;
    REQUIRE(scan->place > IN_MEMORY_MODEL, "it has no OpMemoryModel");
    REQUIRE(!scan->routine, "its last function has no OpFunctionEnd");
    for (uint32_t index = 0; index < scan->forwards.count; index++) {
        const Id *const id = scan->forwards.items[index];
        scan->instruction = id->instruction;
        REQUIRE(!(id->traits & ID_FORWARD), "the id %u is never defined", id->mark);
    }
    for (uint32_t index = 0; index < scan->postponed.count; index++) {
        revisit(scan, scan->postponed.items[index].instruction);
        scan->postponed.items[index].check(scan);
    }
    check_decorations(scan);
    check_entry_points(scan);
}

static Scan *start_scan(Context *context, const Binary *binary, const ValidatorOptions *options) {
    Scan *const scan = NEW_ALIGNED(context, Scan);
    const Client client = options->environment.client;
    scan->context = context;
    scan->binary = binary;
    scan->options = *options;
    scan->place = IN_CAPABILITIES;
    scan->budget = FREE_STEPS + (uint64_t)STEPS_PER_WORD * binary->words.count;
    scan->version = binary->words.items[1] >> 8 & 0xFF;
    scan->is_vulkan = client == CLIENT_VULKAN;
    scan->is_opencl = client == CLIENT_OPENCL || client == CLIENT_OPENCL_EMBEDDED;
    if (scan->is_vulkan && options->environment.release >= 11)
        scan->options.relaxations |= RELAX_BLOCK_LAYOUT;
    if (!scan->is_vulkan || options->environment.release >= 13)
        scan->options.relaxations |= RELAX_LOCAL_SIZE_ID;
    scan->no_type = (Type){.facets = ALL_FACETS,
                           .element = &scan->no_type,
                           .component = &scan->no_type,
                           .notes = &scan->no_notes};
    return scan;
}

/* The header's bound, unless that is so loose that clearing a table of its size would outlast the scan. */
static uint32_t tight_bound(const Words *words) {
    const uint32_t bound = words->items[3];
    if (bound && bound <= words->count)
        return bound;
    uint32_t largest = 0;
    for (uint32_t at = SPIRV_HEADER_WORDS;
         at < words->count && encoded_size(&words->items[at]) - 1 < words->count - at;
         at += encoded_size(&words->items[at])) {
        const uint32_t result = encoded_result(&words->items[at]);
        largest = result > largest && result < bound ? result : largest;
    }
    return largest + 1;
}

static NEVER_INLINE void scan_module(Scan *scan) {
    const uint32_t *const header = scan->binary->words.items;
    const uint32_t newest = scan->options.environment.version;
    REQUIRE(!newest || header[1] <= newest, "SPIR-V 1.%u is too new for the target environment",
            scan->version);
    require_within(scan, LIMIT_ID_BOUND, header[3]);
    scan->id_bound = tight_bound(&scan->binary->words);
    scan->ids = NEW_ARRAY(scan->context, Id *, scan->id_bound);
    read_features(scan);
    scan_instructions(scan);
    finish_module(scan);
}

bool is_valid_module(Context *context, const Binary *binary, const ValidatorOptions *options) {
    Scan *const scan = start_scan(context, binary, options);
    scan->is_quiet = true;
    if (setjmp(scan->on_stop) == 0)
        scan_module(scan);
    return !scan->is_rejected;
}

const char *find_complaint(Context *context, const Binary *binary, const ValidatorOptions *options) {
    Scan *const scan = start_scan(context, binary, options);
    scan->is_quiet = true;
    scan->warnings = NEW(context, Text);
    if (setjmp(scan->on_stop) == 0)
        scan_module(scan);
    return scan->warnings->items;
}

void validate_module(Context *context, const Binary *binary, const ValidatorOptions *options,
                     Text *warnings) {
    Scan *const scan = start_scan(context, binary, options);
    scan->warnings = warnings;
    if (setjmp(scan->on_stop) == 0)
        scan_module(scan);
}
