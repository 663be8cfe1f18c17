/* Writes a module's sections. Functions are written first, as they come to be wanted, because that decides
 * which globals are. */
#include "ir/constant.h"
#include "ir/type.h"
#include "ir/writer.h"

NEVER_INLINE uint32_t want(Writer *writer, Instruction *global) {
    PUSH(writer->context, writer->wanted, global);
    return global->number = writer->next_id++;
}

static ALWAYS_INLINE void write_annotation(Writer *writer, uint32_t id, const Annotation *annotation) {
    const bool is_name = annotation->opcode == OpName || annotation->opcode == OpMemberName;
    uint32_t *const words = append_words(writer, is_name ? &writer->names : &writer->decorations,
                                         annotation->opcode, annotation->count + 1U);
    words[0] = id;
    for (uint32_t index = 0; index < annotation->count; index++)
        words[index + 1] = annotation->operands[index];
    for (uint32_t index = first_annotation_id(annotation->opcode); index < annotation->count; index++) {
        Instruction *const operand = writer->module->input_ids[annotation->operands[index]];
        if (!is_global(operand))
            fail(writer->context, SPRY_UNSUPPORTED, "module: a decoration's operand is local to a function");
        words[index + 1] = id_of(writer, operand);
    }
}

void write_annotations(Writer *writer, const Instruction *instruction) {
    const Annotation *annotation = instruction->annotations;
    for (; annotation && annotation->next; annotation = annotation->next)
        PUSH(writer->context, writer->annotations, annotation);
    for (; annotation; annotation = writer->annotations.count ? POP(writer->annotations) : NULL)
        write_annotation(writer, instruction->number, annotation);
    for (uint32_t flags = instruction->flags & ((1U << DECORATION_FLAG_COUNT) - 1); flags;
         flags &= flags - 1) {
        uint32_t *const words = append_words(writer, &writer->decorations, OpDecorate, 2);
        words[0] = instruction->number;
        words[1] = flag_decorations[lowest_one(flags)];
    }
}

void write_instruction(Writer *writer, Instruction *instruction) {
    const uint32_t opcode = instruction->opcode;
    const uint32_t count = opcode == OpFunction ? FUNCTION_INDEX : instruction->count;
    Instruction *const type = instruction->type;
    const uint32_t leading = type ? 2 : !!(grammar_opcode(opcode)->flags & OPCODE_HAS_RESULT);
    uint32_t *words = append_words(writer, &writer->code, opcode, leading + count);
    if (type)
        *words++ = id_of(writer, type);
    if (leading)
        *words++ = is_global(instruction) ? instruction->number : (instruction->number = writer->next_id++);
    const Operand *const operands = instruction->operands;
    for (size_t index = 0; index < count; index++)
        words[index] = is_value(operands[index]) ? id_of(writer, as_value(operands[index]))
                                                 : as_literal(operands[index]);
    if (instruction->annotations || (instruction->flags & FLAGS_DECORATIONS))
        write_annotations(writer, instruction);
}

/* Puts `wanted` in force in place of `current`. Where nothing is wanted, instruction `end` of the same set
 * ends the current one. */
static void write_debug_state(Writer *writer, Instruction **current, Instruction *wanted, uint32_t end) {
    if (wanted && (!*current || !same_instruction(*current, wanted))) {
        write_instruction(writer, wanted);
    } else if (!wanted && *current) {
        Instruction ending = {.opcode = OpNoLine};
        Operand operands[] = {(*current)->operands[0], literal_operand(end)};
        if ((*current)->opcode != OpLine)
            ending = (Instruction){
                .opcode = OpExtInst, .count = 2, .type = (*current)->type, .operands = operands};
        write_instruction(writer, &ending);
    }
    *current = wanted;
}

void write_location(Writer *writer, const Location *location, bool in_block) {
    const Location wanted = location ? *location : (Location){0};
    if (in_block) {
        write_debug_state(writer, &writer->location.scope, wanted.scope, DebugNoScope);
        write_debug_state(writer, &writer->location.debug_line, wanted.debug_line, DebugNoLine);
    }
    write_debug_state(writer, &writer->location.line, wanted.line, OpNoLine);
}

/* An entry point lists a variable without needing it. */
static uint32_t needed_operand_count(const Instruction *global) {
    char name[1];
    return global->opcode == OpEntryPoint ? string_at(global, 2, name, sizeof name) : global->count;
}

/* Nor does the description of a global variable need it. Returns that operand's index, or else the count. */
static uint32_t described_variable(const Instruction *global) {
    enum { VARIABLE = FIRST_EXTENDED_ARGUMENT + 7 };
    return global->count > VARIABLE && is_debug(global, DebugGlobalVariable) &&
                   is_value(global->operands[VARIABLE]) && value_at(global, VARIABLE)->opcode == OpVariable
               ? VARIABLE
               : global->count;
}

static ALWAYS_INLINE void want_operands(Writer *writer, const Instruction *global) {
    if (global->type)
        id_of(writer, global->type);
    const bool is_leaf = global->opcode == OpConstant || (global->opcode == OpVariable && global->count == 1);
    if (is_leaf && !writer->module->features.has_id_decorations)
        return;
    const uint32_t count = needed_operand_count(global);
    const uint32_t unneeded = described_variable(global);
    for (uint32_t index = 0; index < count; index++)
        if (is_value(global->operands[index]) && index != unneeded)
            id_of(writer, value_at(global, index));
    if (!(global->flags & FLAG_DECORATED) || !writer->module->features.has_id_decorations)
        return;
    for (const Annotation *annotation = global->annotations; annotation; annotation = annotation->next) {
        for (uint32_t index = first_annotation_id(annotation->opcode); index < annotation->count; index++) {
            Instruction *const operand = writer->module->input_ids[annotation->operands[index]];
            if (is_global(operand))
                id_of(writer, operand);
        }
    }
}

static void want_kept(Writer *writer, Instructions kept) {
    for (uint32_t index = 0; index < kept.count; index++) {
        Instruction *const global = kept.items[index];
        if (grammar_opcode(global->opcode)->flags & OPCODE_HAS_RESULT)
            id_of(writer, global);
        else
            want_operands(writer, global);
    }
}

static void write_entry_point(Writer *writer, const Instruction *entry_point) {
    Instruction *const copy = copy_instruction(writer->module, entry_point);
    copy->count = (uint16_t)needed_operand_count(entry_point);
    for (uint32_t index = copy->count; index < entry_point->count; index++)
        if (value_at(entry_point, index)->number)
            copy->operands[copy->count++] = entry_point->operands[index];
    write_instruction(writer, copy);
}

/* A variable that is gone is described as DebugInfoNone. */
static void write_description(Writer *writer, Instruction *description) {
    const uint32_t index = described_variable(description);
    if (index == description->count || value_at(description, index)->number) {
        write_instruction(writer, description);
        return;
    }
    Operand operands[] = {description->operands[0], literal_operand(DebugInfoNone)};
    Instruction none = {
        .opcode = OpExtInst, .count = COUNT_OF(operands), .type = description->type, .operands = operands};
    write_instruction(writer, &none);
    Instruction *const copy = copy_instruction(writer->module, description);
    copy->number = description->number;
    set_value(copy, index, &none);
    write_instruction(writer, copy);
}

static void write_section(Writer *writer, Instructions section) {
    for (uint32_t index = 0; index < section.count; index++) {
        Instruction *const global = section.items[index];
        const Instruction *const subject =
            global->opcode == OpTypeForwardPointer ? value_at(global, 0) : global;
        if (!subject->number && !(global->flags & FLAG_KEEP))
            continue;
        if (global->location || writer->location.line)
            write_location(writer, global->location, false);
        if (global->opcode == OpEntryPoint)
            write_entry_point(writer, global);
        else if (global->opcode == OpExtInst)
            write_description(writer, global);
        else
            write_instruction(writer, global);
    }
    write_location(writer, NULL, false);
}

typedef struct {
    uint32_t start, end;
} Span;

static void copy_span(Words *output, Words from, Span span) {
    if (span.end > span.start)
        memcpy(output->items + output->count, from.items + span.start,
               (span.end - span.start) * sizeof(uint32_t));
    output->count += span.end - span.start;
}

/* Where the names go in the preamble: before any OpModuleProcessed or aliasing declaration. */
static uint32_t find_place_of_names(Words code, Span preamble) {
    uint32_t position = preamble.start;
    while (position < preamble.end && (code.items[position] & 0xFFFF) != OpModuleProcessed &&
           (code.items[position] & 0xFFFF) != OpAliasDomainDeclINTEL)
        position += code.items[position] >> 16;
    return position;
}

static Span write_span(Writer *writer, Instructions section) {
    const uint32_t start = writer->code.count;
    write_section(writer, section);
    return (Span){start, writer->code.count};
}

/* Takes the ids from a section, and notes which of it is kept. spirv-val 2026.2 checks a shuffle of
 * OpTypeVectorIdEXT against the id of its length and not the value, so ids start at the greatest such length.
 */
static void start_section(Writer *writer, Instructions section, Instructions *kept) {
    enum { LONGEST_VECTOR = 1 << 16 };
    for (uint32_t index = 0; index < section.count; index++) {
        Instruction *const global = section.items[index];
        global->number = 0;
        kept->items[kept->count] = global;
        kept->count += !!(global->flags & FLAG_KEEP);
        uint32_t length;
        if (UNLIKELY(global->opcode == OpTypeVectorIdEXT) && constant_index(value_at(global, 1), &length) &&
            length > writer->next_id && length <= LONGEST_VECTOR)
            writer->next_id = length;
    }
}

static bool write_words(Module *module, Words *output) {
    Writer writer = {.module = module, .context = open_scratch(module->context), .next_id = 1};
    RESERVE(writer.context, writer.code, (size_t)module->globals.count * 8 + 1024);
    RESERVE(writer.context, writer.wanted, module->globals.count + module->preamble.count + 16);
    RESERVE(writer.context, writer.names, (size_t)module->globals.count * 4);
    RESERVE(writer.context, writer.decorations, (size_t)module->globals.count * 4);
    const size_t global_count =
        (size_t)module->preamble.count + module->globals.count + module->trailer.count;
    Instructions kept = {.items = allocate(writer.context, global_count * sizeof(Instruction *))};
    start_section(&writer, module->preamble, &kept);
    start_section(&writer, module->globals, &kept);
    start_section(&writer, module->trailer, &kept);
    for (uint32_t index = 0; index < module->functions.count; index++)
        module->functions.items[index]->definition->number = 0;
    want_kept(&writer, kept);
    for (uint32_t index = 0; index < module->functions.count; index++)
        if (module->functions.items[index]->definition->flags & FLAG_KEEP)
            id_of(&writer, module->functions.items[index]->definition);

    Span *const functions = NEW_ARRAY(writer.context, Span, module->functions.count);
    for (uint32_t index = 0; index < writer.wanted.count; index++) {
        const Instruction *const global = writer.wanted.items[index];
        want_operands(&writer, global);
        if (global->opcode != OpFunction)
            continue;
        Function *const function = function_of(module, global);
        if (function->body && !legalize(module, function))
            return false;
        Span *const span = &functions[literal_at(global, FUNCTION_INDEX)];
        span->start = writer.code.count;
        write_function(&writer, function);
        span->end = writer.code.count;
    }
    const Span preamble = write_span(&writer, module->preamble);
    const Span globals = write_span(&writer, module->globals);
    const Span trailer = write_span(&writer, module->trailer);

    *output = (Words){0};
    RESERVE(module->context, *output,
            (size_t)SPIRV_HEADER_WORDS + writer.code.count + writer.names.count + writer.decorations.count);
    const uint32_t header[SPIRV_HEADER_WORDS] = {SPIRV_MAGIC, module->version, module->generator,
                                                 writer.next_id, 0};
    memcpy(output->items, header, sizeof header);
    output->count = SPIRV_HEADER_WORDS;
    const uint32_t place_of_names = find_place_of_names(writer.code, preamble);
    copy_span(output, writer.code, (Span){preamble.start, place_of_names});
    copy_span(output, writer.names, (Span){0, writer.names.count});
    copy_span(output, writer.code, (Span){place_of_names, preamble.end});
    copy_span(output, writer.decorations, (Span){0, writer.decorations.count});
    copy_span(output, writer.code, globals);
    for (uint32_t index = 0; index < module->functions.count; index++)
        copy_span(output, writer.code, functions[index]);
    copy_span(output, writer.code, trailer);
    return true;
}

bool write_module(Module *module, Words *output) {
    const bool is_written = write_words(module, output);
    close_scratch(module->context);
    return is_written;
}
