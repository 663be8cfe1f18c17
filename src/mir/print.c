/* Writing machine IR as text. */
#include "mir/text.h"

const char *const mir_form_names[MIR_NO_SSA + 1] = {"ssa", "scalar-ssa", "no-ssa"};
const char *const mir_flag_names[MIR_FLAG_BITS] = {"exact",   "invariant", "bundled",    "predicated",
                                                   "acquire", "release",   "sequential", "workgroup",
                                                   "nearby",  "volatile"};

typedef struct {
    const MirFunction *function;
    Text *text;
    const MirOperand *
        *declarations; /* by register, the operand that shows its class; or NULL for none at all */
} Printer;

#define PRINT(printer, ...) text_print((printer)->function->context, (printer)->text, __VA_ARGS__)

static void print_name(Printer *printer, const MirNames *names, const char *prefix, uint32_t number) {
    if (names && number < names->names.count)
        PRINT(printer, "%s", names->names.items[number]);
    else
        PRINT(printer, "%s%u", prefix, names ? number - names->names.count + names->first_number : number);
}

static void print_label(Printer *printer, uint32_t id) {
    const MirSpelling *const spelling = printer->function->spelling;
    print_name(printer, spelling ? &spelling->blocks : NULL, "b", id);
}

static void print_virtual(Printer *printer, const MirOperand *operand) {
    const MirFunction *const function = printer->function;
    const uint32_t number = operand->value;
    PRINT(printer, "%%");
    print_name(printer, function->spelling ? &function->spelling->registers : NULL, "", number);
    if (!printer->declarations || number >= function->registers.count ||
        printer->declarations[number] != operand)
        return;
    const MirRegister *const declared = &function->registers.items[number];
    PRINT(printer, ":%s", mir_class_facts(function->target, declared->class)->name);
    if (declared->count != 1)
        PRINT(printer, "x%u", declared->count);
    if (declared->is_uniform)
        PRINT(printer, ":uniform");
}

static void print_physical(Printer *printer, uint32_t number) {
    const MirTarget *const target = printer->function->target;
    char name[MIR_LONGEST_PHYSICAL_NAME] = "";
    if (target->name_physical && number < target->physical_count)
        target->name_physical(number, name);
    if (*name)
        PRINT(printer, "$%s", name);
    else
        PRINT(printer, "$%u", number);
}

static void print_immediate(Printer *printer, uint32_t bits) {
    enum { LARGEST_DECIMAL = (1 << 23) - 1 }; /* above it the normal floats begin */
    if (bits <= LARGEST_DECIMAL || -bits <= LARGEST_DECIMAL)
        PRINT(printer, "%d", (int32_t)bits);
    else
        PRINT(printer, "0x%x", bits);
}

static void print_string(Printer *printer, const char *string) {
    PRINT(printer, "\"");
    for (const unsigned char *next = (const unsigned char *)string; *next; next++)
        PRINT(printer, *next < ' ' || *next == '"' || *next == '\\' ? "\\%02x" : "%c", *next);
    PRINT(printer, "\"");
}

static void print_range(Printer *printer, uint32_t first, uint32_t count) {
    if (count > 1)
        PRINT(printer, "[%u..%u]", first, first + count - 1);
    else
        PRINT(printer, "[%u]", first);
}

static void print_unmodified(Printer *printer, const MirOperand *operand) {
    switch ((MirOperandKind)operand->kind) {
    case MIR_NONE: PRINT(printer, "_"); return;
    case MIR_IMMEDIATE: print_immediate(printer, operand->value); return;
    case MIR_BLOCK: print_label(printer, operand->value); return;
    case MIR_NAME: print_string(printer, printer->function->names.items[operand->value]); return;
    case MIR_POOL:
        PRINT(printer, "c%u", operand->first);
        print_range(printer, operand->value, operand->count);
        return;
    case MIR_VIRTUAL: print_virtual(printer, operand); break;
    case MIR_PHYSICAL: print_physical(printer, operand->value); break;
    case MIR_ADDRESSED: PRINT(printer, "*"); break;
    case MIR_SLOT: PRINT(printer, "slot[%u]", operand->value); break;
    }
    if (operand->count)
        print_range(printer, operand->first, operand->count);
    if (operand->low_bits)
        PRINT(printer, ".low%u", operand->low_bits);
}

static void print_operand(Printer *printer, const MirOperand *operand) {
    const char *const *const names = printer->function->target->modifiers;
    for (uint32_t bit = 0; bit < MIR_MODIFIER_BITS; bit++) {
        if (!(operand->modifiers >> bit & 1))
            continue;
        if (names[bit])
            PRINT(printer, "%s(", names[bit]);
        else
            PRINT(printer, "m%u(", bit);
    }
    print_unmodified(printer, operand);
    for (uint32_t left = operand->modifiers; left; left &= left - 1)
        PRINT(printer, ")");
}

static void print_instruction(Printer *printer, const MirInstruction *instruction) {
    const MirFunction *const function = printer->function;
    for (uint32_t index = 0; index < instruction->result_count; index++) {
        print_operand(printer, &instruction->results[index]);
        PRINT(printer, index + 1 < instruction->result_count ? ", " : " = ");
    }
    PRINT(printer, "%s", mir_facts(function->target, instruction->opcode)->name);
    for (uint32_t index = 0; index < instruction->source_count; index++) {
        PRINT(printer, index ? ", " : " ");
        print_operand(printer, &instruction->sources[index]);
        if (instruction->opcode == MIR_PHI && index < instruction->block->predecessors.count) {
            PRINT(printer, " from ");
            print_label(printer, instruction->block->predecessors.items[index]->id);
        }
    }
    for (uint32_t bit = 0; bit < MIR_FLAG_BITS; bit++)
        if ((instruction->flags & ~MIR_BUNDLED) >> bit & 1)
            PRINT(printer, " !%s", mir_flag_names[bit]);
    if (instruction->line && !(function->spelling && function->spelling->has_own_lines))
        PRINT(printer, " !line %u", instruction->line);
}

static void print_block(Printer *printer, const MirBlock *block) {
    print_label(printer, block->id);
    PRINT(printer, ":%s%s", block->is_cold ? " cold" : "", block->loop == block ? " loop" : "");
    const MirBlock *const around = block->loop == block ? block->outer : block->loop;
    if (around) {
        PRINT(printer, " in ");
        print_label(printer, around->id);
    }
    PRINT(printer, "\n");
    MIR_FOR_EACH_INSTRUCTION (instruction, block) {
        PRINT(printer,
              instruction->previous && (instruction->previous->flags & MIR_BUNDLED) ? " || " : "    ");
        print_instruction(printer, instruction);
        PRINT(printer, "\n");
    }
}

/* A class is shown where its register is first written, or else where it is first read. */
static const MirOperand **find_declarations(const MirFunction *function) {
    const MirOperand **const declarations =
        NEW_ARRAY(function->context, const MirOperand *, function->registers.count);
    for (uint32_t round = 0; round < 2; round++)
        MIR_FOR_EACH_BLOCK (block, function)
            MIR_FOR_EACH_INSTRUCTION (instruction, block)
                for (uint32_t index = 0;
                     index < instruction->result_count + round * instruction->source_count; index++) {
                    const MirOperand *const operand = &instruction->results[index];
                    if (operand->kind == MIR_VIRTUAL && operand->value < function->registers.count &&
                        !declarations[operand->value])
                        declarations[operand->value] = operand;
                }
    return declarations;
}

void mir_print(const MirFunction *function, Text *text) {
    enum { WORDS_IN_LINE = 8 };
    Printer printer = {function, text, find_declarations(function)};
    PRINT(&printer, "target %s\n", function->target->name);
    if (function->form != MIR_SSA)
        PRINT(&printer, "form %s\n", mir_form_names[function->form]);
    if (function->lanes)
        PRINT(&printer, "lanes %u\n", function->lanes);
    if (function->frame_size)
        PRINT(&printer, "frame %u\n", function->frame_size);
    for (uint32_t index = 0; index < function->pool.count; index++) {
        PRINT(&printer, index % WORDS_IN_LINE ? ", " : "pool ");
        print_immediate(&printer, function->pool.items[index]);
        if ((index + 1) % WORDS_IN_LINE == 0 || index + 1 == function->pool.count)
            PRINT(&printer, "\n");
    }
    MIR_FOR_EACH_BLOCK (block, function)
        print_block(&printer, block);
}

const char *mir_instruction_text(const MirFunction *function, const MirInstruction *instruction) {
    Text text = {0};
    print_instruction(&(Printer){function, &text, NULL}, instruction);
    return text.items;
}

const char *mir_operand_text(const MirFunction *function, MirOperand operand) {
    Text text = {0};
    print_operand(&(Printer){function, &text, NULL}, &operand);
    return text.items;
}
