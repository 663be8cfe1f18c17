/* Messages. The scan keeps nothing for them: the place, the source line and the names are looked up when a
 * rule is broken. */
#include "validate/scan.h"

#include <stdarg.h>
#include <stdio.h>

enum { LONGEST_RULE = 200, LONGEST_QUOTE = 80, LONGEST_FILE_NAME = 48 };

typedef struct {
    const Id *file;
    uint64_t line;
} SourceLine;

static bool is_debug_instruction(const Scan *scan, const uint32_t *instruction, uint32_t number) {
    return encoded_opcode(instruction) == OpExtInst && instruction[4] == number &&
           scan->ids[instruction[3]]->set == SET_SHADER_DEBUG_INFO;
}

/* What holds after an instruction that has passed its checks. */
static SourceLine source_line_after(const Scan *scan, const uint32_t *instruction, SourceLine before) {
    const uint32_t opcode = encoded_opcode(instruction);
    if (opcode == OpLine)
        return (SourceLine){scan->ids[instruction[1]], instruction[2]};
    if (is_debug_instruction(scan, instruction, DebugLine)) {
        const uint32_t *const source = scan->ids[instruction[5]]->instruction;
        const Id *const line = scan->ids[instruction[6]];
        if (source < instruction && is_debug_instruction(scan, source, DebugSource) && is_known_integer(line))
            return (SourceLine){scan->ids[source[5]], known_integer(line)};
    }
    const bool ends = opcode == OpNoLine || opcode == OpLabel || opcode == OpFunctionEnd ||
                      is_debug_instruction(scan, instruction, DebugNoLine);
    return ends ? (SourceLine){0} : before;
}

static void print_place(const Scan *scan, Text *text) {
    const Binary *const binary = scan->binary;
    SourceLine source = {0};
    uint32_t index = 0;
    for (const uint32_t *at = binary->words.items + SPIRV_HEADER_WORDS; at < scan->instruction;
         at += encoded_size(at), index++)
        source = source_line_after(scan, at, source);
    if (index < binary->lines.count)
        text_print(scan->context, text, "line %u", binary->lines.items[index]);
    else
        text_print(scan->context, text, "word %u", (uint32_t)(scan->instruction - binary->words.items));
    if (!source.file || source.file->opcode != OpString)
        return;
    const uint32_t *const string = source.file->instruction;
    const char *const name = unpack_string(scan->context, &string[2], encoded_size(string) - 2);
    const size_t cut = strlen(name) > LONGEST_FILE_NAME ? strlen(name) - LONGEST_FILE_NAME : 0;
    text_print(scan->context, text, " (%s%s:%u)", cut ? "..." : "", name + cut, (uint32_t)source.line);
}

static void print_instruction(const Scan *scan, Text *text) {
    const Words *const words = &scan->binary->words;
    const uint32_t position = (uint32_t)(scan->instruction - words->items);
    const uint32_t size = encoded_size(scan->instruction);
    if (!size || size > words->count - position)
        return;
    Text quote = {0};
    disassemble_instruction(scan->context, words->items, position, &quote);
    text_print(scan->context, text, ": %.*s%s", LONGEST_QUOTE, quote.items,
               quote.count > LONGEST_QUOTE ? "..." : "");
}

static const char *message_of(const Scan *scan, const char *rule) {
    Text text = {0};
    if (scan->instruction) {
        print_place(scan, &text);
        print_instruction(scan, &text);
    } else {
        text_print(scan->context, &text, "module");
    }
    const char *const vuid = scan->is_vulkan ? NULL : strstr(rule, " [VUID-");
    text_print(scan->context, &text, ": %.*s", (int)(vuid ? (size_t)(vuid - rule) : strlen(rule)), rule);
    return make_printable(text.items);
}

void reject_module(Scan *scan, const char *format, ...) {
    scan->is_rejected = true;
    if (scan->is_quiet && !scan->warnings)
        longjmp(scan->on_stop, 1);
    char rule[LONGEST_RULE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rule, sizeof rule, format, arguments);
    va_end(arguments);
    if (!scan->is_quiet)
        fail(scan->context, SPRY_INVALID_INPUT, "%s", message_of(scan, rule));
    text_print(scan->context, scan->warnings, "%s\n", message_of(scan, rule));
    longjmp(scan->on_stop, 1);
}

void warn_once(Scan *scan, const char *text) {
    if (scan->warnings && !scan->has_warned)
        text_print(scan->context, scan->warnings, "warning: %s\n", message_of(scan, text));
    scan->has_warned = true;
}

void stop_checking(Scan *scan, const char *format, ...) {
    char reason[LONGEST_RULE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    const Words *const words = &scan->binary->words;
    require_whole_instructions(scan->context, words->items, words->count);
    if (scan->warnings)
        text_print(scan->context, scan->warnings, "warning: the module is not fully checked: %s\n",
                   make_printable(reason));
    longjmp(scan->on_stop, 1);
}

void reject_unknown(Scan *scan, const char *group, uint32_t value) {
    if (scan->unknown_extension)
        stop_checking(scan, "%s %u and the extension %.80s are newer than Spry's rules", group, value,
                      scan->unknown_extension);
    reject_module(scan, "there is no %s %u in SPIR-V or in the extensions that the module declares", group,
                  value);
}

void reject_reserved(Scan *scan) {
    reject_module(scan, "this instruction is reserved");
}

const char *enumerant_name(uint32_t group, uint32_t value) {
    const Entry *const entry = entry_with_value(group, value);
    return entry ? entry_name(entry) : "an unknown one";
}
