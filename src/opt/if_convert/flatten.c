/* Runs a region's arms one after another. Each edge inside it has a path: the condition under which the
 * source takes that edge. A phi becomes a chain of selects on its edges' paths, so any acyclic shape can be
 * flattened, fall-through and shared arms included. Paths are built only when a select needs them. */
#include "ir/constant.h"
#include "ir/type.h"
#include "opt/if_convert/if_convert.h"

/* With a region: `first` held, and the region chose block `block`. Without: `first` or `second` held. NULL is
 * the path that always holds. */
typedef struct Path {
    struct Path *first;
    struct Path *second;
    const Instruction *region;
    uint32_t block;
    Instruction *condition; /* once built */
} Path;

typedef struct {
    const Instruction *exit;
    Path *path;
} Way;

typedef struct {
    Converter *converter;
    Builder *builder;
    VECTOR(Way) ways; /* to labels that are still open */
} Flattener;

static Instruction *join_with(Builder *builder, uint32_t opcode, const Instruction *left,
                              Instruction *right) {
    return left ? build_binary(builder, opcode, right->type, left, right) : right;
}

Instruction *build_block_condition(Builder *builder, const Instruction *region, uint32_t chosen) {
    Instruction *const selector = resolve(value_at(region, REGION_CONDITION));
    if (region->opcode == IrIf)
        return chosen == IF_THEN ? selector : build_not(builder, selector);
    const bool is_default = block_at(region, chosen)->flags & FLAG_DEFAULT;
    Instruction *matches = NULL;
    FOR_EACH_BLOCK (index, region) {
        const Instruction *const block = block_at(region, index);
        for (uint32_t number = 0; (index == chosen) != is_default && number < case_count(block); number++) {
            const Instruction *const value =
                splat_constant(builder->module, selector->type, case_at(block, number));
            matches = join_with(builder, OpLogicalOr, matches,
                                build_binary(builder, OpIEqual, bool_type(builder->module), selector, value));
        }
    }
    matches = matches ? matches : bool_constant(builder->module, false);
    return is_default ? build_not(builder, matches) : matches;
}

static Instruction *build_path(Builder *builder, Path *path) {
    if (!path)
        return bool_constant(builder->module, true);
    if (!path->condition) {
        const Instruction *const first =
            path->first || !path->region ? build_path(builder, path->first) : NULL;
        path->condition = path->region
                              ? join_with(builder, OpLogicalAnd, first,
                                          build_block_condition(builder, path->region, path->block))
                              : join_with(builder, OpLogicalOr, first, build_path(builder, path->second));
    }
    return path->condition;
}

static Path *new_path(const Builder *builder, Path path) {
    return memcpy(allocate(builder->optimizer->scratch, sizeof path), &path, sizeof path);
}

static bool is_default(const Path *path) {
    return path && path->region && (block_at(path->region, path->block)->flags & FLAG_DEFAULT);
}

/* The value among `values` whose path holds. The last one, or a switch's default, needs no test. */
static Instruction *build_selects(Builder *builder, const Instruction *phi, Path *const *paths,
                                  Instruction *const *values, uint32_t count) {
    uint32_t untested = count - 1;
    for (uint32_t index = 0; index < count; index++)
        untested = is_default(paths[index]) ? index : untested;
    Instruction *result = values[untested];
    for (uint32_t index = count; index--;) {
        /* The paths exclude one another, so one that gives the untested value needs no test either. */
        if (values[index] == values[untested])
            continue;
        Instruction *const condition = build_path(builder, paths[index]);
        builder->flags = phi->flags & FLAGS_PASSED_ON;
        builder->mode = builder->module->features.kernel ? NULL : mode_of(builder->module, phi);
        result = build_select(builder, condition, values[index], result);
        builder->flags = 0;
        builder->mode = NULL;
    }
    builder->optimizer->counters[COUNT_SELECTED_PHIS]++;
    return keep_non_uniform(builder, phi, result);
}

Instruction *select_by_block(Converter *converter, const Instruction *phi, Instruction *const *values) {
    Builder *const builder = &converter->builder;
    Path **const paths = NEW_ARRAY(builder->optimizer->scratch, Path *, block_count(converter->region));
    Instruction **const present =
        NEW_ARRAY(builder->optimizer->scratch, Instruction *, block_count(converter->region));
    uint32_t count = 0;
    FOR_EACH_BLOCK (index, converter->region) {
        if (values[index]) {
            paths[count] = new_path(builder, (Path){.region = converter->region, .block = index});
            present[count++] = values[index];
        }
    }
    return build_selects(builder, phi, paths, present, count);
}

/* Replaces a label's phis. Returns false if no way leads there, and otherwise sets the label's path. */
static bool join_ways(Flattener *flattener, const Instruction *label, Path **path) {
    Context *const context = flattener->builder->optimizer->scratch;
    uint32_t arrivals = 0;
    for (uint32_t index = 0; index < flattener->ways.count; index++)
        arrivals += exit_label(flattener->ways.items[index].exit) == label;
    if (!arrivals)
        return false;
    const Instruction **const exits = NEW_ARRAY(context, const Instruction *, arrivals);
    Path **const paths = NEW_ARRAY(context, Path *, arrivals);
    Instruction **const values = NEW_ARRAY(context, Instruction *, arrivals);
    uint32_t count = 0;
    uint32_t kept = 0;
    for (uint32_t index = 0; index < flattener->ways.count; index++) {
        const Way way = flattener->ways.items[index];
        if (exit_label(way.exit) != label) {
            flattener->ways.items[kept++] = way;
            continue;
        }
        *path = count ? new_path(flattener->builder, (Path){*path, way.path, NULL, 0, NULL}) : way.path;
        exits[count] = way.exit;
        paths[count++] = way.path;
    }
    flattener->ways.count = kept;
    uint32_t place = FIRST_ARGUMENT;
    FOR_EACH_PHI (phi, label) {
        for (uint32_t index = 0; index < count; index++)
            values[index] = resolve(value_at(exits[index], place));
        replace(phi, build_selects(flattener->builder, phi, paths, values, count));
        place++;
    }
    return true;
}

void speculate(Converter *converter, Instruction *instruction) {
    Module *const module = converter->builder.module;
    resolve_operands(instruction);
    drop_assumptions(module, instruction);
    if (is_debug(instruction, DebugValue)) {
        /* The variable may or may not take this value now. */
        Instruction *const type = value_at(instruction, DEBUG_VALUE_VALUE)->type;
        if (!type || !is_plain(type))
            return;
        set_value(instruction, DEBUG_VALUE_VALUE, undefined_value(module, type));
    }
    converter->optimizer->counters[COUNT_SPECULATED] += instruction->effect != EFFECT_DEBUG;
    append(&converter->builder, instruction);
}

static void flatten(Flattener *flattener, const Instruction *region, Path **path);

static void flatten_block(Flattener *flattener, const Instruction *block, Path *path) {
    for (Instruction *instruction = block->next, *next; instruction; instruction = next) {
        next = instruction->next;
        if (instruction->opcode == IrExit)
            PUSH(flattener->builder->optimizer->scratch, flattener->ways, (Way){instruction, path});
        else if (is_region(instruction))
            flatten(flattener, instruction, &path);
        else if (instruction->opcode != IrReplaced)
            speculate(flattener->converter, instruction);
    }
}

/* Takes the path to a region, and leaves the path to what follows it. */
static void flatten(Flattener *flattener, const Instruction *region, Path **path) {
    Path *const entry = *path;
    const uint32_t open_ways = flattener->ways.count;
    FOR_EACH_BLOCK (index, region) {
        const Instruction *const block = block_at(region, index);
        Path *start = entry;
        if (block->flags & FLAG_JOINED)
            join_ways(flattener, block, &start);
        else if (region->opcode != IrScope)
            start = new_path(flattener->builder, (Path){entry, NULL, region, index, NULL});
        flatten_block(flattener, block, start);
    }
    flattener->builder->location = region->location;
    if (join_ways(flattener, region, path) && flattener->ways.count == open_ways)
        *path = entry;
    flattener->converter->optimizer->counters[COUNT_DELETED_BRANCHES]++;
}

void flatten_region(Converter *converter) {
    Flattener flattener = {.converter = converter, .builder = &converter->builder};
    Path *path = NULL;
    flatten(&flattener, converter->region, &path);
}
