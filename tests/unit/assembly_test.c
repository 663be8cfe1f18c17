/* The grammar, the forms of input, their errors, and round trips of damaged modules. */
#include "spirv/assembly.h"
#include "spirv/grammar.h"

#include <locale.h>
#include <stdarg.h>

#include <cmocka.h>

static const char MODULE[] = "; Version: 1.3\n"
                             "OpCapability Shader\n"
                             "%glsl = OpExtInstImport \"GLSL.std.450\"\n"
                             "OpMemoryModel Logical GLSL450\n"
                             "OpSourceExtension \"two\nlines \xc3\xa9\xf0\x9f\x98\x80\"\n"
                             "OpName %main \"main\"\n"
                             "OpDecorate %half BuiltIn WorkgroupSize\n"
                             "%void = OpTypeVoid\n"
                             "%float = OpTypeFloat 32\n"
                             "%long = OpTypeInt 64 1\n"
                             "%pointer = OpTypePointer Function %long\n"
                             "%signature = OpTypeFunction %void\n"
                             "%half = OpConstant %float 0.5\n"
                             "%big = OpConstant %long -5000000000\n"
                             "%sum = OpSpecConstantOp %long IAdd %big %big\n"
                             "%main = OpFunction %void Inline|Pure %signature\n"
                             "%entry = OpLabel\n"
                             "%local = OpVariable %pointer Function\n"
                             "%value = OpLoad %long %local Volatile|Aligned 8\n"
                             "%root = OpExtInst %float %glsl Sqrt %half\n"
                             "OpSelectionMerge %end None\n"
                             "OpSwitch %value %end -5000000000 %case\n"
                             "%case = OpLabel\n"
                             "OpBranch %end\n"
                             "%end = OpLabel\n"
                             "OpReturn\n"
                             "OpFunctionEnd\n";

static Context context;

static int free_context(void **state) {
    (void)state;
    context_free(&context);
    return 0;
}

/* Empty after a failure. */
static Binary try_load(const void *input, size_t size) {
    context.error[0] = '\0';
    if (setjmp(context.on_failure))
        return (Binary){0};
    return load_binary(&context, input, size, 0);
}

static Binary load(const char *text) {
    if (setjmp(context.on_failure))
        fail_msg("%s", context.error);
    return load_binary(&context, text, strlen(text), 0);
}

typedef void Printer(Context *, const uint32_t *, uint32_t, Text *);

/* NULL after a failure. */
static const char *try_print(Printer *printer, Words words) {
    Text text = {0};
    if (setjmp(context.on_failure))
        return NULL;
    printer(&context, words.items, words.count, &text);
    return text.items;
}

static void assert_contains(const char *text, const char *piece) {
    if (!text || !strstr(text, piece))
        fail_msg("'%s' is not in '%s'", piece, text ? text : context.error);
}

static void assert_same_words(Words left, Words right) {
    assert_int_equal(left.count, right.count);
    assert_memory_equal(left.items, right.items, left.count * sizeof *left.items);
}

static void describes_opcodes(void **state) {
    (void)state;
    enum { RESULT = OPCODE_EXISTS | OPCODE_HAS_RESULT, VALUE = RESULT | OPCODE_HAS_TYPE };
    static const struct {
        uint32_t opcode;
        OpcodeInfo info;
    } cases[] = {
        {OpIAdd, {VALUE | OPCODE_IS_SIMPLE, 2, 2, 2}},
        {OpPhi, {VALUE | OPCODE_IS_SIMPLE, 0, ANY_NUMBER, ANY_NUMBER}},
        {OpCompositeExtract, {VALUE | OPCODE_IS_SIMPLE, 1, ANY_NUMBER, 1}},
        {OpLoad, {VALUE, 1, ANY_NUMBER, 1}},
        {OpTypeFloat, {RESULT | OPCODE_IS_SIMPLE | OPCODE_IS_TYPE, 1, 2, 0}},
        {OpGroupMemberDecorate, {OPCODE_EXISTS, 1, ANY_NUMBER, 2}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_memory_equal(grammar_opcode(cases[i].opcode), &cases[i].info, sizeof(OpcodeInfo));
    assert_string_equal(grammar_opcode_name(OpSDotKHR), "OpSDot");
    assert_null(grammar_opcode(9));
    assert_null(grammar_opcode_name(UINT32_MAX));
    assert_int_equal(grammar_extended_set("NonSemantic.ClspvReflection.5"), SET_CLSPV_REFLECTION);
    assert_int_equal(grammar_extended_set("NonSemantic.Mine"), SET_OTHER_NON_SEMANTIC);
    assert_int_equal(grammar_extended_set("GLSL.std.4500"), SET_UNKNOWN);
}

static void finds_ids(void **state) {
    (void)state;
    enum { ALIGNED_VISIBLE = MemoryAccessAligned | MemoryAccessMakePointerVisible };
    static const struct {
        uint32_t opcode;
        ExtendedSet set;
        uint32_t operands[6];
        const char *ids; /* an i for each id */
        GrammarMatch match;
    } cases[] = {
        {OpLoad, SET_UNKNOWN, {1, ALIGNED_VISIBLE, 4, 2}, "i--i", GRAMMAR_MATCHES},
        {OpLoad, SET_UNKNOWN, {1, ALIGNED_VISIBLE, 4}, "i--", GRAMMAR_MALFORMED},
        {OpLoad, SET_UNKNOWN, {1, 0, 4}, "i--", GRAMMAR_MALFORMED},
        {OpLoad, SET_UNKNOWN, {1, 1U << 30, 4}, "i--", GRAMMAR_UNKNOWN},
        {OpDecorate, SET_UNKNOWN, {1, 99999}, "i-", GRAMMAR_MATCHES},
        {OpEntryPoint, SET_UNKNOWN, {0, 1, 0x6e69616d, 0, 2, 3}, "-i--ii", GRAMMAR_MATCHES},
        {OpName, SET_UNKNOWN, {1, 0x6e69616d}, "i-", GRAMMAR_MALFORMED},
        {OpSpecConstantOp, SET_UNKNOWN, {OpCompositeExtract, 1, 2}, "-i-", GRAMMAR_MATCHES},
        {OpSwitch, SET_UNKNOWN, {1, 2, 7, 3, 8, 4}, "ii-i-i", GRAMMAR_MATCHES},
        {OpCooperativeMatrixLoadTensorNV, SET_UNKNOWN, {1, 2, 3, 0, 4, 5}, "iii--i", GRAMMAR_MATCHES},
        {OpSwitch, SET_UNKNOWN, {1, 2, 7}, "ii-", GRAMMAR_MALFORMED},
        {OpExtInst, SET_GLSL, {1, GlslFAbs, 2, 3}, "i-i-", GRAMMAR_MALFORMED},
        {OpExtInst, SET_OPENCL, {1, OpenCl_vloadn, 2, 3, 4}, "i-ii-", GRAMMAR_MATCHES},
        {OpExtInst, SET_SHADER_DEBUG_INFO, {1, 9999, 2, 3}, "i-ii", GRAMMAR_MATCHES},
        {OpExtInst, SET_OTHER_NON_SEMANTIC, {1, 1, 2}, "i-i", GRAMMAR_MATCHES},
        {OpExtInst, SET_UNKNOWN, {1, 1, 2}, "i--", GRAMMAR_UNKNOWN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const uint32_t count = (uint32_t)strlen(cases[i].ids);
        bool is_id[6];
        assert_int_equal(grammar_find_ids(cases[i].opcode, cases[i].set, cases[i].operands, count, is_id),
                         cases[i].match);
        for (uint32_t j = 0; j < count; j++)
            assert_int_equal(is_id[j], cases[i].ids[j] == 'i');
    }
}

static void chooses_the_version(void **state) {
    (void)state;
    assert_int_equal(load(MODULE).words.items[1], SPIRV_VERSION(1, 3));
    assert_int_equal(load("OpNop ; Version: 1.0\n").words.items[1], SPIRV_VERSION(1, 6));
    const Binary forced = load_binary(&context, MODULE, strlen(MODULE), target_env_version("vulkan1.2"));
    assert_int_equal(forced.words.items[1], SPIRV_VERSION(1, 5));
    assert_int_equal(target_env_version("vulkan9"), 0);
}

static void lists_the_line_of_each_instruction(void **state) {
    (void)state;
    const Binary binary = load("\n%a =\nOpString \"\n\" OpNop\n!0x10000 !0x20011\n!1\n!0x10000");
    uint32_t lines[] = {2, 4, 5, 5, 7};
    assert_same_words(binary.lines, (Words){lines, COUNT_OF(lines), 0});
}

static void reads_either_byte_order(void **state) {
    (void)state;
    const Words words = load(MODULE).words;
    char *const unaligned = (char *)allocate(&context, words.count * 4 + 1) + 1;
    for (uint32_t flip = 0; flip <= 3; flip += 3) {
        for (uint32_t i = 0; i < words.count * 4; i++)
            unaligned[i] = ((const char *)words.items)[i ^ flip];
        assert_same_words(try_load(unaligned, words.count * 4).words, words);
    }
}

static void reads_windows_text(void **state) {
    (void)state;
    const Words words = load(MODULE).words;
    Text text = {0};
    text_print(&context, &text, "\xef\xbb\xbf");
    for (const char *next = MODULE; *next; next++)
        text_print(&context, &text, *next == '\n' ? "\r%c" : "%c", *next);
    assert_same_words(load(text.items).words, words);

    const Words string = load("OpExtension \"\xc3\xa9\n\xf0\x9f\x98\x80\"").words;
    static const uint16_t units[] = u"\ufeffOpExtension\t\"\u00e9\r\n\U0001f600\"";
    char bytes[sizeof units];
    for (size_t flip = 0; flip <= 1; flip++) {
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i ^ flip] = (char)(units[i / 2] >> (i % 2 * 8));
        assert_same_words(try_load(bytes, sizeof bytes).words, string);
        assert_same_words(try_load(bytes + 2, sizeof bytes - 2).words, string);
    }
}

static void explains_bad_text(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "module: the input is empty"},
        {" ; nothing\n", "module: the text holds no instructions"},
        {"\x89PNG\r\n\x1a\n", "module: neither a SPIR-V binary nor assembly text"},
        {"BC\xc0\xde", "llvm-spirv"},
        {"// blur\n#version 450\nvoid main() {}", "glslangValidator"},
        {"[numthreads(1, 1, 1)] void main() {}", "dxc"},
        {"@compute fn main() {}", "naga"},
        {"; Version: 1.7\nOpNop", "line 1: SPIR-V version '1.7' is not supported"},
        {"OpNop\nOpBranch %nowhere\nOpBranch %nowhere", "line 2: %nowhere is used but never defined"},
        {"%a = OpLabel\n%a = OpLabel", "line 2: %a is already defined on line 1"},
        {"OpNop\nOpFoo", "line 2: unknown opcode 'OpFoo'"},
        {"OpNop\nnop", "line 2: expected an instruction, not 'nop'"},
        {"OpLabel", "line 1: OpLabel needs a result"},
        {"%a = OpNop", "line 1: OpNop has no result"},
        {"%a =", "line 1: the text ends after '%a ='"},
        {"OpBranch\nOpNop", "line 1: OpBranch lacks an operand: expected an id"},
        {"OpBranch 5", "line 1: OpBranch expects an id, not '5'"},
        {"OpNop 5", "line 1: OpNop has too many operands"},
        {"OpCapability Shadr", "line 1: unknown Capability 'Shadr'"},
        {"OpStore %a %a Volatile|", "line 1: unknown MemoryAccess ''"},
        {"\nOpExtension \"a\nb\\\"", "line 2: a string has no closing quote"},
        {"!0x100000000", "is not an unsigned 32-bit word"},
        {"%a = OpConstant %b 1", "needs a scalar integer or float type"},
        {"%t = OpTypeInt 8 1 %a = OpConstant %t 128", "a signed 8-bit integer, not '128'"},
        {"%t = OpTypeInt 32 0 %a = OpConstant %t -1", "an unsigned 32-bit integer"},
        {"%t = OpTypeInt 64 0 %a = OpConstant %t 18446744073709551616", "an unsigned 64-bit integer"},
        {"%t = OpTypeFloat 16 %a = OpConstant %t 65536", "a float that fits 16 bits"},
        {"%t = OpTypeFloat 32 %a = OpConstant %t 1e39", "a float that fits 32 bits"},
        {"%t = OpTypeFloat 32 %a = OpConstant %t 1.5f", "a float that fits 32 bits"},
        {"%t = OpTypeFloat 8 Float8E4M3EXT %a = OpConstant %t 0x1p9", "a float that fits 8 bits"},
        {"%s = OpExtInstImport \"GLSL.std.450\" %a = OpExtInst %s %s Abs", "of the set that it names"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        try_load(cases[i][0], strlen(cases[i][0]));
        assert_contains(context.error, cases[i][1]);
    }
}

static void explains_bad_headers(void **state) {
    (void)state;
    static const struct {
        uint32_t words[6];
        size_t size;
        const char *error;
    } cases[] = {
        {{SPIRV_MAGIC}, 16, "module: the header is cut short"},
        {{SPIRV_MAGIC, SPIRV_VERSION(1, 0), 0, 1}, 22, "module: 22 bytes are not a whole number of words"},
        {{SPIRV_MAGIC, SPIRV_VERSION(1, 7), 0, 1}, 20, "word 1: SPIR-V 1.7 is not supported"},
        {{SPIRV_MAGIC, 99, 0, 1}, 20, "word 1: 0x00000063 is not a SPIR-V version"},
        {{SPIRV_MAGIC, SPIRV_VERSION(1, 0), 0, UINT32_MAX}, 20, "word 3: the id bound"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        try_load(cases[i].words, cases[i].size);
        assert_contains(context.error, cases[i].error);
    }
}

static void keeps_clashing_names_apart(void **state) {
    (void)state;
    const Words words = load("OpName %a \"x\" OpName %b \"x_0\" OpName %c \"x\" OpName %d \"5\""
                             "%a = OpLabel %b = OpLabel %c = OpLabel %d = OpLabel %e = OpLabel")
                            .words;
    const char *const text = try_print(disassemble, words);
    assert_contains(text, "%x_1 = OpLabel\n         %_5 = OpLabel\n          %5 = OpLabel\n");
    assert_same_words(load(text).words, words);
}

static void prints_what_the_grammar_lacks_as_words(void **state) {
    (void)state;
    assert_contains(try_print(disassemble, load("OpCapability !99999").words), "OpCapability !99999\n");
    const Words words = load("%a = OpTypeStruct !0x0002fff0 !2").words;
    words.items[5] = 2 << 16 | OpTypeStruct; /* sets the raw words free as an instruction of their own */
    const char *const text = try_print(disassemble, words);
    assert_contains(text, "%1 = OpTypeStruct\n               !0x0002fff0 !2\n");
    assert_same_words(load(text).words, words);
}

static void ignores_the_locale(void **state) {
    (void)state;
    const Words words = load(MODULE).words;
    if (!setlocale(LC_NUMERIC, "de_DE.UTF-8"))
        skip();
    assert_same_words(load(MODULE).words, words);
    assert_contains(try_print(disassemble, words), "OpConstant %float 0.5\n");
    setlocale(LC_NUMERIC, "C");
}

static void draws_each_edge(void **state) {
    (void)state;
    const char *const graph = try_print(draw_control_flow, load(MODULE).words);
    assert_contains(graph, "subgraph cluster_2 {\n    label=\"%main\";");
    assert_contains(graph, "    b11 -> b15 [label=\"merge\", style=dashed];\n"
                           "    b11 -> b15 [label=\"default\", style=solid];\n"
                           "    b11 -> b16 [label=\"-5000000000\", style=solid];\n"
                           "    b16 [label=\"%16\"];\n"
                           "    b16 -> b15 [label=\"\", style=solid];\n");
}

static uint32_t next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 32);
}

/* Text numbers ids afresh, so it is the second round trip that must change nothing. With raw words, where
 * ids are fixed, it is the first. Returns false for a module that text cannot hold. */
static bool check_round_trip(Words words) {
    const char *const text = try_print(disassemble, words);
    if (!text)
        return false;
    assert_non_null(try_print(draw_control_flow, words));
    const Words again = try_load(text, strlen(text)).words;
    if (!again.count) {
        assert_contains(context.error, " defined");
        return false;
    }
    assert_int_equal(again.count, words.count);
    if (strstr(text, "; Fixed ids"))
        assert_memory_equal(&again.items[SPIRV_HEADER_WORDS], &words.items[SPIRV_HEADER_WORDS],
                            (words.count - SPIRV_HEADER_WORDS) * sizeof *words.items);
    assert_same_words(load(try_print(disassemble, again)).words, again);
    return true;
}

static void survives_damage(void **state) {
    (void)state;
    enum { ROUNDS = 3000 };
    static const char characters[] = "%!\"\\;=|-.0x19ep \nO(\x80";
    uint64_t seed = 1;
    uint32_t round_trips = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        context_reset(&context);
        const Words words = load(MODULE).words;
        const uint32_t at = SPIRV_HEADER_WORDS + next_random(&seed) % (words.count - SPIRV_HEADER_WORDS);
        const uint32_t shift = next_random(&seed) % 32;
        words.items[at] ^= next_random(&seed) >> shift;
        round_trips += check_round_trip(words);

        char text[sizeof MODULE];
        memcpy(text, MODULE, sizeof text);
        const uint32_t size = sizeof text - 1 - (round % 4 ? 0 : next_random(&seed) % (sizeof text - 1));
        const uint32_t place = next_random(&seed) % size;
        text[place] = characters[next_random(&seed) % sizeof characters];
        if (!try_load(text, size).words.count)
            assert_true(context.error[0] && !strchr(context.error, '\n'));
    }
    assert_true(round_trips > ROUNDS / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(describes_opcodes),
        cmocka_unit_test(finds_ids),
        cmocka_unit_test(chooses_the_version),
        cmocka_unit_test(lists_the_line_of_each_instruction),
        cmocka_unit_test(reads_either_byte_order),
        cmocka_unit_test(reads_windows_text),
        cmocka_unit_test(explains_bad_text),
        cmocka_unit_test(explains_bad_headers),
        cmocka_unit_test(keeps_clashing_names_apart),
        cmocka_unit_test(prints_what_the_grammar_lacks_as_words),
        cmocka_unit_test(ignores_the_locale),
        cmocka_unit_test(draws_each_edge),
        cmocka_unit_test(survives_damage),
    };
    return cmocka_run_group_tests(tests, NULL, free_context);
}
