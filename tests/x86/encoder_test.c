/* Zydis must decode every form, with every kind of operand, as what was asked for. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "target/x86/assembler.h"
#include "target/x86/operands.h"
#include "target/x86/x86.h"

#ifdef HAVE_ZYDIS
#include <Zydis/Zydis.h>
#include <cmocka.h>

enum { TRIALS = 600, CONDITIONS = 16 };

static Context context;

static uint32_t below(uint32_t bound) {
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 33) % bound;
}

static ZydisDisassembledInstruction decode(CpuBytes code, uint32_t offset) {
    ZydisDisassembledInstruction decoded;
    assert_true(ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, offset, code.items + offset,
                                                   code.count - offset, &decoded)));
    return decoded;
}

static X86Operand some_memory(char kind, uint32_t vector) {
    static const int32_t displacements[] = {0, 0, 1, 127, 128, -128, -129, 0x12345678, INT32_MIN};
    const int32_t displacement = displacements[below(COUNT_OF(displacements))];
    const uint32_t index = kind == 'g' ? vector : below(X86_BANK_SIZE);
    if (kind != 'g' && !below(8))
        return x86_at_label(0, displacement / 2);
    if (kind != 'g' && (index == X86_RSP || below(2)))
        return x86_memory(below(X86_BANK_SIZE), displacement);
    return x86_indexed(kind == 'a' && !below(4) ? X86_NO_REGISTER : below(X86_BANK_SIZE), index,
                       1U << below(4), displacement);
}

/* These forms have only one of the two kinds of ModRM operand. */
static bool takes_memory(X86Form form) {
    return form != X86_FORM_VMOVMSKPS && form != X86_FORM_VPSLLD && form != X86_FORM_VPSRLD &&
           form != X86_FORM_VPSRAD;
}

static bool needs_memory(X86Form form) {
    return form == X86_FORM_LEA || form == X86_FORM_PREFETCHT1 || form == X86_FORM_VPGATHERDD ||
           form == X86_FORM_VSTORE_MASKED || form == X86_FORM_VBROADCASTI128 ||
           form == X86_FORM_VSTORE_HIGH64 || form == X86_FORM_VPEXTRB || form == X86_FORM_VPEXTRW ||
           form == X86_FORM_VLDMXCSR || form == X86_FORM_VSTMXCSR ||
           x86_encodings[form].prefix == X86_PREFIX_LOCK;
}

static X86Instruction some_instruction(X86Form form) {
    const bool has_condition = form == X86_FORM_SET || form == X86_FORM_CMOV;
    X86Instruction instruction = {
        .form = form, .is_wide = below(2), .condition = has_condition ? below(CONDITIONS) : 0};
    uint32_t number = below(X86_BANK_SIZE);
    X86Operand *operand = instruction.operands;
    for (const char *letters = x86_encodings[form].operands; *letters; letters += 2, operand++) {
        number = (number + 1 + below(5)) % X86_BANK_SIZE; /* a gather's three must differ */
        if (letters[0] == 'I')
            *operand =
                x86_number(letters[1] == 'b' ? (int8_t)below(256) : (int32_t)(below(INT32_MAX) * 2 + 1));
        else if (letters[0] == 'M' && (needs_memory(form) || (takes_memory(form) && below(3))))
            *operand = some_memory(letters[1], X86_YMM0 + number);
        else
            *operand = x86_register(strchr("xysl", letters[1]) ? X86_YMM0 + number : number);
    }
    return instruction;
}

static uint32_t bits_of(char kind, bool is_wide, bool is_register) {
    switch (kind) {
    case 'b': return 8;
    case 'w': return 16;
    case 'n': return is_wide ? 64 : 32;
    case 'q': return 64;
    case 's': return is_register ? 128 : 32;
    case 'l': return is_register ? 128 : 64;
    case 'x': return 128;
    case 'y': return 256;
    default: return 32;
    }
}

static bool is_register(ZydisRegister decoded, uint32_t number, uint32_t bits) {
    const ZydisRegister first = x86_is_vector(number) ? ZYDIS_REGISTER_ZMM0 - X86_YMM0 : ZYDIS_REGISTER_RAX;
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, decoded) == first + number &&
           ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, decoded) == bits &&
           (decoded < ZYDIS_REGISTER_AH || decoded > ZYDIS_REGISTER_BH);
}

static bool is_address(const ZydisDecodedOperandMem *decoded, X86Operand asked, uint32_t length) {
    if (asked.kind == X86_AT_LABEL)
        return decoded->base == ZYDIS_REGISTER_RIP && decoded->disp.value + length == asked.number;
    const bool has_base = asked.base == X86_NO_REGISTER ? decoded->base == ZYDIS_REGISTER_NONE
                                                        : is_register(decoded->base, asked.base, 64);
    if (!has_base || decoded->disp.value != asked.number)
        return false;
    if (asked.index == X86_NO_REGISTER)
        return decoded->index == ZYDIS_REGISTER_NONE;
    return is_register(decoded->index, asked.index, x86_is_vector(asked.index) ? 256 : 64) &&
           decoded->scale == asked.scale;
}

static bool is_operand(const ZydisDecodedOperand *decoded, X86Operand asked, char kind, bool is_wide,
                       uint32_t length) {
    const uint32_t bits = bits_of(kind, is_wide, asked.kind == X86_IN_REGISTER);
    if (asked.kind == X86_IN_REGISTER)
        return decoded->type == ZYDIS_OPERAND_TYPE_REGISTER &&
               is_register(decoded->reg.value, asked.base, bits);
    if (asked.kind == X86_NUMBER)
        return decoded->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && decoded->size == bits &&
               !((decoded->imm.value.u ^ (uint64_t)asked.number) << (64 - bits));
    return decoded->type == ZYDIS_OPERAND_TYPE_MEMORY && (kind == 'a' || decoded->size == bits) &&
           is_address(&decoded->mem, asked, length);
}

static const char *zydis_condition(uint32_t condition) {
    static const char *const names[] = {"o",  "no", "b",  "nb", "z",  "nz", "be",  "nbe", "s",
                                        "ns", "p",  "np", "l",  "nl", "le", "nle", "mp"};
    return names[condition];
}

static bool is_decoded_as(const ZydisDisassembledInstruction *decoded, const X86Instruction *asked) {
    const X86Encoding *const encoding = &x86_encodings[asked->form];
    char name[32];
    char expected[32];
    snprintf(name, sizeof name, "%s%s", decoded->info.attributes & ZYDIS_ATTRIB_HAS_LOCK ? "lock " : "",
             ZydisMnemonicGetString(decoded->info.mnemonic));
    snprintf(expected, sizeof expected, "%s%s", encoding->mnemonic,
             asked->form == X86_FORM_SET || asked->form == X86_FORM_CMOV ? zydis_condition(asked->condition)
                                                                         : "");
    bool is_same =
        strcmp(name, expected) == 0 && decoded->info.operand_count_visible == strlen(encoding->operands) / 2;
    for (uint32_t index = 0; is_same && index < decoded->info.operand_count_visible; index++)
        is_same = is_operand(&decoded->operands[index], asked->operands[index],
                             encoding->operands[2 * index + 1], asked->is_wide, decoded->info.length);
    return is_same;
}

static void every_form_decodes_as_asked(void **state) {
    (void)state;
    for (uint32_t trial = 0; trial < TRIALS * X86_FORM_COUNT; trial++) {
        context_reset(&context);
        X86Assembler assembler = {.context = &context};
        const X86Instruction asked = some_instruction(trial / TRIALS);
        x86_place_label(&assembler, x86_new_label(&assembler));
        x86_assemble(&assembler, &asked);
        const CpuBytes code = x86_finish(&assembler);
        const ZydisDisassembledInstruction decoded = decode(code, 0);
        if (decoded.info.length != code.count || !is_decoded_as(&decoded, &asked)) {
            Text text = {0};
            x86_print_instruction(&context, &text, &asked);
            fail_msg("'%s' decodes as '%s'", text.items, decoded.text);
        }
    }
}

static void direct_forms_have_their_opcodes_names(void **state) {
    (void)state;
    for (uint32_t opcode = MIR_FIRST_TARGET_OPCODE; opcode < X86_AFTER_LAST_OPCODE; opcode++)
        if (x86_direct_form(opcode))
            assert_string_equal(strchr(mir_facts(&x86_target, opcode)->name, '.') + 1,
                                x86_encodings[x86_direct_form(opcode)].mnemonic);
}

/* Each label is on an instruction that holds the label's number. */
static void check_jumps(CpuBytes code, const uint32_t *conditions, const uint32_t *targets, uint32_t *sizes) {
    for (uint32_t offset = 0; offset < code.count;) {
        const ZydisDisassembledInstruction decoded = decode(code, offset);
        const char *const name = ZydisMnemonicGetString(decoded.info.mnemonic);
        if (*name == 'j') {
            const uint32_t target = offset + decoded.info.length + (uint32_t)decoded.operands[0].imm.value.s;
            assert_string_equal(name + 1, zydis_condition(*conditions++));
            assert_int_equal(decode(code, target).operands[1].imm.value.u, *targets++);
            sizes[decoded.info.length]++;
        } else if (decoded.info.mnemonic != ZYDIS_MNEMONIC_NOP) {
            assert_int_equal(decoded.info.mnemonic, ZYDIS_MNEMONIC_MOV);
        }
        offset += decoded.info.length;
    }
}

static void jumps_reach_their_labels(void **state) {
    enum { LABELS = 40, ALIGNMENT = 32 };
    (void)state;
    uint32_t sizes[7] = {0};
    for (uint32_t trial = 0; trial < TRIALS; trial++) {
        context_reset(&context);
        X86Assembler assembler = {.context = &context};
        uint32_t conditions[LABELS];
        uint32_t targets[LABELS];
        for (uint32_t label = 0; label < LABELS; label++) {
            if (label % 8 == trial % 8)
                x86_align(&assembler, ALIGNMENT);
            x86_place_label(&assembler, x86_new_label(&assembler));
            X86_EMIT(&assembler, X86_FORM_MOV_NUMBER, x86_register(below(X86_BANK_SIZE)), x86_number(label));
            conditions[label] = below(CONDITIONS + 1);
            targets[label] = below(LABELS);
            x86_jump_to_label(&assembler, conditions[label], targets[label]);
        }
        check_jumps(x86_finish(&assembler), conditions, targets, sizes);
        assert_int_equal(assembler.labels.items[8 + trial % 8] % ALIGNMENT, 0);
    }
    assert_true(sizes[2] && sizes[5] && sizes[6]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_decodes_as_asked),
        cmocka_unit_test(direct_forms_have_their_opcodes_names),
        cmocka_unit_test(jumps_reach_their_labels),
    };
    if (setjmp(context.on_failure) != 0)
        return puts(context.error), 1;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    context_free(&context);
    return failures;
}

#else
int main(void) {
    enum { SKIPPED = 77 };
    const char *const path = getenv("SPRY_SKIP_LIST");
    FILE *const list = path ? fopen(path, "a") : stderr;
    fputs("skipped encoder_test: needs Zydis 4\n", list ? list : stderr);
    return SKIPPED;
}
#endif
