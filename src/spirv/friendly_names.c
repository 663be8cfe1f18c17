/* The first instruction that suggests a name for an id wins; a suffix makes the name unique. */
#include "spirv/friendly_names.h"

#include "spirv/id_facts.h"

/* Types are named after their parts, so deep nesting would otherwise take quadratic space. */
enum { LONGEST_NAME = 1024 };

typedef struct {
    Context *context;
    FriendlyNames result;
    NameTable uses; /* how often each name has been asked for */
    IdFacts facts;
    Text name; /* the suggestion being built */
} Namer;

void print_friendly_name(Context *context, Text *text, const FriendlyNames *names, uint32_t id) {
    if (id < names->count && names->names[id]) {
        text_append(context, text, names->names[id], strlen(names->names[id]));
        return;
    }
    char digits[10];
    size_t start = sizeof digits;
    do
        digits[--start] = (char)('0' + id % 10);
    while (id /= 10);
    text_append(context, text, digits + start, sizeof digits - start);
}

static void add_text(Namer *namer, const char *text) {
    text_append(namer->context, &namer->name, text, strlen(text));
}

static void add_id(Namer *namer, const char *prefix, uint32_t id) {
    add_text(namer, prefix);
    print_friendly_name(namer->context, &namer->name, &namer->result, id);
}

static void add_enumerant(Namer *namer, const char *prefix, uint32_t group, uint32_t value) {
    const Entry *const entry = entry_with_value(group, value);
    add_text(namer, prefix);
    add_text(namer, entry ? entry_name(entry) : "Unknown");
}

/* GLSL's spelling for the built-ins of SPIR-V 1.0 that it has, and SPIR-V's for those of kernels. */
static void suggest_built_in(Namer *namer, uint32_t built_in) {
    static const struct {
        uint32_t built_in;
        char name[28];
    } spellings[] = {
        {BuiltInVertexId, "gl_VertexID"},
        {BuiltInInstanceId, "gl_InstanceID"},
        {BuiltInPrimitiveId, "gl_PrimitiveID"},
        {BuiltInInvocationId, "gl_InvocationID"},
        {BuiltInSampleId, "gl_SampleID"},
        {BuiltInNumWorkgroups, "gl_NumWorkGroups"},
        {BuiltInWorkgroupSize, "gl_WorkGroupSize"},
        {BuiltInWorkgroupId, "gl_WorkGroupID"},
        {BuiltInLocalInvocationId, "gl_LocalInvocationID"},
        {BuiltInGlobalInvocationId, "gl_GlobalInvocationID"},
        {BuiltInVertexIndex, "gl_VertexIndex"},
        {BuiltInInstanceIndex, "gl_InstanceIndex"},
        {BuiltInBaseInstance, "gl_BaseInstance"},
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (spellings[i].built_in == built_in) {
            add_text(namer, spellings[i].name);
            return;
        }
    }
    const Entry *const entry = entry_with_value(group_named("BuiltIn"), built_in);
    const bool is_mask = built_in >= BuiltInSubgroupEqMask && built_in <= BuiltInSubgroupLtMask;
    if (entry && (built_in <= BuiltInSubgroupLocalInvocationId || is_mask))
        text_print(namer->context, &namer->name, "%s%s%s", built_in < BuiltInWorkDim ? "gl_" : "",
                   entry_name(entry), is_mask ? "KHR" : "");
}

static void suggest_scalar_type(Namer *namer, LiteralType type) {
    static const char integers[][6] = {"char", "short", "int", "long"};
    static const char floats[][7] = {"", "half", "float", "double"};
    const bool is_usual = type.width == 8 || type.width == 16 || type.width == 32 || type.width == 64;
    const int size_class = is_usual ? (int)lowest_one(type.width / 8) : 0;
    const bool is_signed = type.kind == LITERAL_SIGNED;
    switch (type.kind) {
    case LITERAL_NONE: break;
    case LITERAL_IEEE_FLOAT: add_text(namer, floats[size_class]); break;
    case LITERAL_BFLOAT16: add_text(namer, "bfloat16"); break;
    case LITERAL_FLOAT8_E4M3: add_text(namer, "fp8e4m3"); break;
    case LITERAL_FLOAT8_E5M2: add_text(namer, "fp8e5m2"); break;
    default:
        if (is_usual)
            text_print(namer->context, &namer->name, "%s%s", is_signed ? "" : "u", integers[size_class]);
        else
            text_print(namer->context, &namer->name, "%s%u", is_signed ? "i" : "u", type.width);
    }
}

static void suggest_constant(Namer *namer, const uint32_t *instruction) {
    const LiteralType type = id_fact(&namer->facts, instruction[1]).literal;
    if (type.kind == LITERAL_NONE || encoded_size(instruction) != 3 + literal_word_count(type))
        return;
    add_id(namer, "", instruction[1]);
    add_text(namer, "_");
    print_literal(namer->context, &namer->name, type, &instruction[3]);
    for (char *minus = namer->name.items; (minus = strchr(minus, '-'));)
        *minus = 'n';
}

/* Builds the name that a complete instruction suggests for its result, if any. */
static void suggest_for_result(Namer *namer, const uint32_t *instruction, uint32_t result) {
    const uint32_t opcode = encoded_opcode(instruction);
    switch (opcode) {
    case OpTypeVoid: add_text(namer, "void"); break;
    case OpTypeBool: add_text(namer, "bool"); break;
    case OpTypeInt:
    case OpTypeFloat: suggest_scalar_type(namer, id_fact(&namer->facts, result).literal); break;
    case OpTypeVector:
    case OpTypeMatrix:
        text_print(namer->context, &namer->name, opcode == OpTypeVector ? "v%u" : "mat%u", instruction[3]);
        add_id(namer, "", instruction[2]);
        break;
    case OpTypeArray:
        add_id(namer, "_arr_", instruction[2]);
        add_id(namer, "_", instruction[3]);
        break;
    case OpTypeRuntimeArray: add_id(namer, "_runtimearr_", instruction[2]); break;
    case OpTypeNodePayloadArrayAMDX: add_id(namer, "_payloadarr_", instruction[2]); break;
    case OpTypeStruct: add_id(namer, "_struct_", result); break;
    case OpTypePointer:
        add_enumerant(namer, "_ptr_", group_named("StorageClass"), instruction[2]);
        add_id(namer, "_", instruction[3]);
        break;
    case OpTypeUntypedPointerKHR:
        add_enumerant(namer, "_ptr_", group_named("StorageClass"), instruction[2]);
        break;
    case OpTypePipe: add_enumerant(namer, "Pipe", group_named("AccessQualifier"), instruction[2]); break;
    case OpTypeOpaque:
        add_text(namer, "Opaque_");
        add_text(namer, unpack_string(namer->context, &instruction[2], encoded_size(instruction) - 2));
        break;
    case OpTypeEvent:
    case OpTypeDeviceEvent:
    case OpTypeReserveId:
    case OpTypeQueue:
    case OpTypePipeStorage:
    case OpTypeNamedBarrier: add_text(namer, grammar_opcode_name(opcode) + strlen("OpType")); break;
    case OpConstantTrue: add_text(namer, "true"); break;
    case OpConstantFalse: add_text(namer, "false"); break;
    case OpConstant: suggest_constant(namer, instruction); break;
    default: break;
    }
}

/* The suggestion in the characters that an id can have. Names of digits alone belong to unnamed ids. */
static Span sanitized_name(Namer *namer) {
    const bool is_number = !namer->name.items[strspn(namer->name.items, "0123456789")];
    const uint32_t size = namer->name.count < LONGEST_NAME ? namer->name.count : LONGEST_NAME;
    char *const name = NEW_ARRAY(namer->context, char, size + 2);
    name[0] = '_';
    for (uint32_t i = 0; i < size; i++) {
        const char character = namer->name.items[i];
        const bool is_letter = (character | 0x20) >= 'a' && (character | 0x20) <= 'z';
        name[is_number + i] = (char)(is_letter || (character >= '0' && character <= '9') ? character : '_');
    }
    return (Span){name, is_number + size};
}

static const char *unique_name(Namer *namer) {
    const Span base = sanitized_name(namer);
    for (;;) {
        const uint32_t earlier = (*name_table_entry(namer->context, &namer->uses, base))++;
        if (!earlier)
            return base.start;
        Text suffixed = {0};
        text_print(namer->context, &suffixed, "%s_%u", base.start, earlier - 1);
        const Span name = {suffixed.items, suffixed.count};
        uint32_t *const uses = name_table_entry(namer->context, &namer->uses, name);
        if (!*uses) {
            *uses = 1;
            return name.start;
        }
    }
}

static void name_after(Namer *namer, const uint32_t *instruction) {
    const uint32_t opcode = encoded_opcode(instruction);
    const uint32_t size = encoded_size(instruction);
    const uint32_t id =
        opcode == OpName || opcode == OpDecorate ? instruction[1] : encoded_result(instruction);
    if (!id || id >= namer->result.count || namer->result.names[id])
        return;
    namer->name.count = 0;
    if (opcode == OpName)
        add_text(namer, unpack_string(namer->context, &instruction[2], size - 2));
    else if (opcode == OpDecorate && instruction[2] == DecorationBuiltIn && size > 3)
        suggest_built_in(namer, instruction[3]);
    else
        suggest_for_result(namer, instruction, id);
    if (namer->name.count || opcode == OpName)
        namer->result.names[id] = unique_name(namer);
}

FriendlyNames choose_friendly_names(Context *context, const uint32_t *words, uint32_t count) {
    Namer namer = {.context = context, .facts = start_id_facts(context, words, count)};
    namer.result = (FriendlyNames){NEW_ARRAY(context, const char *, namer.facts.count), namer.facts.count};
    for (uint32_t at = SPIRV_HEADER_WORDS; at < count; at += encoded_size(&words[at])) {
        learn_id_facts(context, &namer.facts, &words[at]);
        if (has_required_words(&words[at]))
            name_after(&namer, &words[at]);
    }
    return namer.result;
}
