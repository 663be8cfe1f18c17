/* Says what differed in a trial, and on which inputs. */
#include "check/trial.h"
#include "ir/names.h"

#include <stdlib.h>

enum { MOST_LINES = 40, MOST_VALUES_IN_LINE = 16, LONGEST_NAME = 60 };

static const char *built_in_name(uint32_t built_in) {
    static const char *const names[] = {
        [BuiltInPosition] = "Position",         [BuiltInPointSize] = "PointSize",
        [BuiltInClipDistance] = "ClipDistance", [BuiltInCullDistance] = "CullDistance",
        [BuiltInPrimitiveId] = "PrimitiveId",   [BuiltInLayer] = "Layer",
        [BuiltInFragCoord] = "FragCoord",       [BuiltInFrontFacing] = "FrontFacing",
        [BuiltInFragDepth] = "FragDepth",       [BuiltInVertexIndex] = "VertexIndex",
        [BuiltInSampleMask] = "SampleMask",     [BuiltInInstanceIndex] = "InstanceIndex"};
    return built_in < COUNT_OF(names) ? names[built_in] : NULL;
}

static void print_launch_input(Context *context, Text *text, Site site) {
    static const char *const names[] = {[LAUNCH_GROUP] = "workgroup",
                                        [LAUNCH_LATER_GROUPS] = "workgroups after it",
                                        [LAUNCH_LOCAL_SIZE] = "local size",
                                        [LAUNCH_SUBGROUP_SIZE] = "subgroup size",
                                        [LAUNCH_ALIASING] = "buffers that may alias do",
                                        [LAUNCH_QUAD] = "quad",
                                        [LAUNCH_QUAD_STEP] = "step across the quad",
                                        [LAUNCH_IMAGES] = "seed of images",
                                        [LAUNCH_CONTRAST] = "contrast of images"};
    text_print(context, text, "%s", names[site.number]);
}

static void print_effect(Context *context, Text *text, const Scalar *scalar) {
    const Site site = scalar->site;
    const uint32_t operand = (uint32_t)site.offset / CELL_BYTES;
    text_print(context, text, "effect %u%s of invocation %u", (uint32_t)(site.offset >> ELEMENT_SHIFT),
               site.number ? " on an image" : "", site.copy);
    if (operand)
        text_print(context, text, " (%s), operand scalar %u", grammar_opcode_name(scalar->variable->opcode),
                   operand - 1);
}

/* The atomics of an image work on made-up addresses. */
static void print_address(Context *context, Text *text, const Scalar *scalar) {
    const Instruction *const access = scalar->access;
    if (access && access->count && is_value(access->operands[0]) &&
        value_at(access, 0)->opcode == OpImageTexelPointer)
        text_print(context, text, "a texel of an image");
    else
        text_print(context, text, "address 0x%llx", (unsigned long long)scalar->site.offset);
}

static void print_place(Context *context, Text *text, const Scalar *scalar) {
    const Site site = scalar->site;
    const char *const direction = site.space >= SPACE_OUTPUT ? "output" : "input";
    const uint32_t element = (uint32_t)(site.offset >> ELEMENT_SHIFT), offset = (uint32_t)site.offset;
    switch (site.space) {
    case SPACE_LAUNCH: print_launch_input(context, text, site); return;
    case SPACE_EFFECT: print_effect(context, text, scalar); return;
    case SPACE_ADDRESS: print_address(context, text, scalar); return;
    case SPACE_SPECIALIZATION: text_print(context, text, "spec constant %u", site.number); break;
    case SPACE_PUSH_CONSTANTS: text_print(context, text, "push constants"); break;
    case SPACE_SHADER_RECORD: text_print(context, text, "shader record"); break;
    case SPACE_ARGUMENT:
    case SPACE_ARGUMENT_BUFFER: text_print(context, text, "argument %u", site.number); break;
    case SPACE_DEFAULT_UNIFORM: text_print(context, text, "uniform %u", site.number); break;
    case SPACE_HEAP: text_print(context, text, "descriptor heap"); break;
    case SPACE_ALIASED: text_print(context, text, "aliased buffer"); break;
    case SPACE_LENGTH:
        text_print(context, text, "array length in buffer %u:%u", site.number, site.copy);
        break;
    case SPACE_BUFFER: text_print(context, text, "buffer %u:%u", site.number, site.copy); break;
    case SPACE_INPUT:
    case SPACE_OUTPUT: text_print(context, text, "%s %u", direction, site.number); break;
    case SPACE_BUILT_IN_INPUT:
    case SPACE_BUILT_IN_OUTPUT:
        if (built_in_name(site.number))
            text_print(context, text, "%s %s", direction, built_in_name(site.number));
        else
            text_print(context, text, "built-in %s %u", direction, site.number);
        break;
    default: text_print(context, text, "payload");
    }
    const bool has_cells = site.space >= SPACE_INPUT;
    const char *const name = scalar->variable ? variable_name(context, scalar->variable) : NULL;
    if (name)
        text_print(context, text, " '%.*s'", LONGEST_NAME, printable(context, name));
    if (has_cells && site.copy)
        text_print(context, text, " of invocation %u", site.copy);
    if (element)
        text_print(context, text, ", %s %u", has_cells ? "vertex" : "element", element);
    if (site.space != SPACE_SPECIALIZATION && site.space != SPACE_LENGTH &&
        (offset || site.space != SPACE_ARGUMENT))
        text_print(context, text, ", %s %u", has_cells ? "component" : "byte",
                   has_cells ? offset / CELL_BYTES : offset);
}

static void print_content(Context *context, Text *text, const Scalar *scalar, Content content) {
    const double number = number_of(scalar, content.bits);
    if (scalar->site.space == SPACE_EFFECT && (uint32_t)scalar->site.offset == 0)
        text_print(context, text, "%s",
                   content.bits ? grammar_opcode_name(content.bits & UINT16_MAX) : "none");
    else if (content.undefined)
        text_print(context, text, "undefined");
    else if (scalar->kind == HOLDS_FLOAT)
        text_print(context, text, "%.*g", scalar->size == 8 ? 17 : 9, number);
    else if (scalar->kind == HOLDS_BOOL)
        text_print(context, text, content.bits ? "true" : "false");
    else if (scalar->size > 2 && number > -1e6 && number < 1e6)
        text_print(context, text, "%.0f", number);
    else
        text_print(context, text, "0x%llx", (unsigned long long)content.bits);
}

/* Whether an input comes right after another, and so goes on its line. */
static bool follows(const Scalar *before, const Scalar *scalar) {
    Site next = before->site;
    if (next.space == SPACE_LAUNCH)
        next.copy++;
    else
        next.offset += next.space >= SPACE_INPUT ? CELL_BYTES : before->size;
    return same_site(next, scalar->site);
}

static int by_site(const void *left, const void *right) {
    const Site a = ((const Scalar *)left)->site, b = ((const Scalar *)right)->site;
    const uint64_t keys[][2] = {
        {a.space, b.space}, {a.number, b.number}, {a.copy, b.copy}, {a.offset, b.offset}};
    for (uint32_t index = 0; index < COUNT_OF(keys); index++)
        if (keys[index][0] != keys[index][1])
            return keys[index][0] < keys[index][1] ? -1 : 1;
    return 0;
}

static void print_inputs(Trial *trial, Text *text) {
    Context *const context = &trial->pair->memory->check;
    const Scalars chosen = trial->inputs.chosen;
    if (!chosen.count)
        return;
    qsort(chosen.items, chosen.count, sizeof(Scalar), by_site);
    text_print(context, text, "inputs:");
    for (uint32_t index = 0, lines = 0, values = 0; index < chosen.count; index++, values++) {
        const Scalar *const scalar = &chosen.items[index];
        if (!index || !follows(scalar - 1, scalar) || values == MOST_VALUES_IN_LINE) {
            if (lines++ == MOST_LINES && !trial->pair->settings->lists_all_inputs) {
                text_print(context, text, "\n  and %u more scalars", chosen.count - index);
                break;
            }
            text_print(context, text, "\n  ");
            print_place(context, text, scalar);
            text_print(context, text, ":");
            values = 0;
        }
        text_print(context, text, " ");
        print_content(context, text, scalar, (Content){read_input(&trial->inputs, scalar), 0});
    }
    text_print(context, text, "\n");
}

void describe_difference(Trial *trial, Text *text) {
    Context *const context = &trial->pair->memory->check;
    const Scalar *const output = &trial->output;
    if (trial->result == TRIAL_FAULTS) {
        text_print(context, text, "B fails where A does not: %s\n", trial->cause);
    } else if (trial->result == TRIAL_OVERREACHES) {
        text_print(context, text, "only B touches ");
        print_place(context, text, output);
        text_print(context, text, ": %s\n", trial->cause);
    } else if (trial->result == TRIAL_ADDS_OUTPUT) {
        text_print(context, text, "only B has ");
        print_place(context, text, output);
        text_print(context, text, "\n");
    } else {
        print_place(context, text, output);
        for (uint32_t side = A; side < SIDES; side++) {
            text_print(context, text, side == A ? " is " : " in A and ");
            print_content(context, text, output, trial->contents[side]);
        }
        text_print(context, text, " in B");
        if (trial->tolerance > 0 && !trial->contents[B].undefined)
            text_print(context, text, "; rounding explains %.2g", trial->tolerance);
        Text line = {0};
        if (output->access && print_source_line(context, &line, output->access->location))
            text_print(context, text, " (stored at %s)", line.items);
        text_print(context, text, "\n");
    }
    print_inputs(trial, text);
}
