/* Control flow as Graphviz text: a cluster for each function, a box for each block, a solid arrow for each
 * branch, a dashed one to each merge block and a dotted one to each continue target. */
#include "spirv/assembly.h"
#include "spirv/friendly_names.h"
#include "spirv/id_facts.h"

typedef struct {
    Context *context;
    Text *text;
    FriendlyNames names;
    IdFacts facts;
    bool in_function;
    uint32_t block;
} Drawing;

static void print_label(Drawing *drawing, uint32_t id) {
    text_print(drawing->context, drawing->text, "label=\"%%");
    print_friendly_name(drawing->context, drawing->text, &drawing->names, id);
    text_print(drawing->context, drawing->text, "\"");
}

static void draw_edge(Drawing *drawing, uint32_t target, const char *label, const char *style) {
    text_print(drawing->context, drawing->text, "    b%u -> b%u [label=\"%s\", style=%s];\n", drawing->block,
               target, label, style);
}

static void draw_switch(Drawing *drawing, const uint32_t *instruction) {
    LiteralType type = id_fact(&drawing->facts, instruction[1]).literal;
    if (!literal_is_integer(type))
        type = LITERAL_WORD;
    draw_edge(drawing, instruction[2], "default", "solid");
    const uint32_t literal_size = literal_word_count(type);
    Text label = {0};
    for (uint32_t at = 3; at + literal_size < encoded_size(instruction); at += literal_size + 1) {
        label.count = 0;
        const bool printed = print_literal(drawing->context, &label, type, &instruction[at]);
        draw_edge(drawing, instruction[at + literal_size], printed ? label.items : "?", "solid");
    }
}

static void close_function(Drawing *drawing) {
    if (drawing->in_function)
        text_print(drawing->context, drawing->text, "  }\n");
    drawing->in_function = false;
}

static void draw_instruction(Drawing *drawing, const uint32_t *instruction) {
    switch (encoded_opcode(instruction)) {
    case OpFunction:
        close_function(drawing);
        drawing->in_function = true;
        text_print(drawing->context, drawing->text, "  subgraph cluster_%u {\n    ", instruction[2]);
        print_label(drawing, instruction[2]);
        text_print(drawing->context, drawing->text, ";\n");
        break;
    case OpLabel:
        drawing->block = instruction[1];
        text_print(drawing->context, drawing->text, "    b%u [", drawing->block);
        print_label(drawing, drawing->block);
        text_print(drawing->context, drawing->text, "];\n");
        break;
    case OpLoopMerge:
        draw_edge(drawing, instruction[1], "merge", "dashed");
        draw_edge(drawing, instruction[2], "continue", "dotted");
        break;
    case OpSelectionMerge: draw_edge(drawing, instruction[1], "merge", "dashed"); break;
    case OpBranch: draw_edge(drawing, instruction[1], "", "solid"); break;
    case OpBranchConditional:
        draw_edge(drawing, instruction[2], "true", "solid");
        draw_edge(drawing, instruction[3], "false", "solid");
        break;
    case OpSwitch: draw_switch(drawing, instruction); break;
    case OpFunctionEnd: close_function(drawing); break;
    default: break;
    }
}

void draw_control_flow(Context *context, const uint32_t *words, uint32_t count, Text *text) {
    Drawing drawing = {.context = context, .text = text, .facts = start_id_facts(context, words, count)};
    drawing.names = choose_friendly_names(context, words, count);
    text_print(context, text, "digraph module {\n  node [shape=box];\n");
    for (uint32_t at = SPIRV_HEADER_WORDS; at < count; at += encoded_size(&words[at])) {
        learn_id_facts(context, &drawing.facts, &words[at]);
        if (has_required_words(&words[at]))
            draw_instruction(&drawing, &words[at]);
    }
    close_function(&drawing);
    text_print(context, text, "}\n");
}
