/* Machine instructions as text, in Intel's syntax. */
#include "target/x86/assembler.h"

const char *x86_condition_name(uint32_t condition) {
    static const char names[][3] = {"o", "no", "b", "ae", "e", "ne", "be", "a",
                                    "s", "ns", "p", "np", "l", "ge", "le", "g"};
    return names[condition];
}

static void print_register(Context *context, Text *text, uint32_t number, char kind) {
    static const char words[][3] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
    if (x86_is_vector(number))
        text_print(context, text, "%cmm%u", kind == 'y' ? 'y' : 'x', number - X86_YMM0);
    else if (number >= X86_R8)
        text_print(context, text, "r%u%.*s", number, kind != 'q', &kind);
    else if (kind == 'b')
        text_print(context, text, "%.*sl", number < X86_RSP ? 1 : 2, words[number]);
    else
        text_print(context, text, "%s%s", kind == 'q' ? "r" : kind == 'd' ? "e" : "", words[number]);
}

static const char *size_name(char kind) {
    switch (kind) {
    case 'a': return "";
    case 'b': return "byte ptr ";
    case 'w': return "word ptr ";
    case 'q':
    case 'l': return "qword ptr ";
    case 'x': return "xmmword ptr ";
    case 'y': return "ymmword ptr ";
    default: return "dword ptr ";
    }
}

static void print_memory(Context *context, Text *text, const X86Operand *operand, char kind) {
    text_print(context, text, "%s[", size_name(kind));
    if (operand->kind == X86_AT_LABEL)
        text_print(context, text, "rip+.L%u", operand->label);
    else if (operand->base != X86_NO_REGISTER)
        print_register(context, text, operand->base, 'q');
    if (operand->kind == X86_IN_MEMORY && operand->index != X86_NO_REGISTER) {
        text_print(context, text, "%s", operand->base == X86_NO_REGISTER ? "" : "+");
        print_register(context, text, operand->index, kind == 'g' ? 'y' : 'q');
        text_print(context, text, "*%u", operand->scale);
    }
    if (operand->number)
        text_print(context, text, "%+d", operand->number);
    text_print(context, text, "]");
}

void x86_print_instruction(Context *context, Text *text, const X86Instruction *instruction) {
    const X86Encoding *const encoding = &x86_encodings[instruction->form];
    const bool has_condition = instruction->form == X86_FORM_SET || instruction->form == X86_FORM_CMOV;
    text_print(context, text, "%s%s", encoding->mnemonic,
               has_condition ? x86_condition_name(instruction->condition) : "");
    const X86Operand *operand = instruction->operands;
    for (const char *letters = encoding->operands; *letters; letters += 2, operand++) {
        const char *const kind = letters[1] != 'n' ? &letters[1] : instruction->is_wide ? "q" : "d";
        text_print(context, text, operand == instruction->operands ? " " : ", ");
        if (operand->kind == X86_IN_REGISTER)
            print_register(context, text, operand->base, *kind);
        else if (operand->kind == X86_NUMBER)
            text_print(context, text, "%d", operand->number);
        else
            print_memory(context, text, operand, *kind);
    }
}
