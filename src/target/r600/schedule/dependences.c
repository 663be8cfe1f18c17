/* The order that a block's instructions must keep, and the values that they pass. */
#include "target/r600/schedule/scheduler.h"

/* A scalar, an element of a tuple, or a kind of memory. */
typedef struct {
    const MirBlock *block; /* the rest holds only in this one */
    R600Node *writer;
    R600Link *readers;
    R600Value *value;
} Place;

enum { GLOBAL_MEMORY, SHARED_MEMORY, MEMORY_KINDS };

typedef struct {
    Context *context;
    MirFunction *function;
    const R600Chip *chip;
    MirLiveness *liveness;
    const R600Kernel *kernel;
    const MirBlock *block;
    uint32_t *first_places; /* by register */
    Place *places;          /* the kinds of memory first */
} Builder;

static void link(const Builder *builder, R600Link **list, R600Node *node, uint32_t delay) {
    R600Link *const first = allocate(builder->context, sizeof *first);
    *first = (R600Link){node, *list, delay};
    *list = first;
}

static void order(const Builder *builder, R600Node *first, R600Node *second, uint32_t delay) {
    if (!first || first == second)
        return;
    if (first->successors && first->successors->node == second) {
        first->successors->delay |= delay;
        return;
    }
    link(builder, &first->successors, second, delay);
    second->blockers++;
}

static Place *place_at(const Builder *builder, uint32_t index) {
    Place *const place = &builder->places[index];
    if (place->block != builder->block)
        *place = (Place){.block = builder->block};
    return place;
}

static void read_place(const Builder *builder, R600Node *node, Place *place) {
    order(builder, place->writer, node, 1);
    link(builder, &place->readers, node, 0);
}

static void write_place(const Builder *builder, R600Node *node, Place *place, uint32_t delay) {
    order(builder, place->writer, node, delay);
    for (const R600Link *reader = place->readers; reader; reader = reader->next)
        order(builder, reader->node, node, 0);
    place->writer = node;
    place->readers = NULL;
}

static void touch_operand(const Builder *builder, R600Node *node, uint32_t index) {
    const MirInstruction *const instruction = node->instruction;
    const MirOperand operand = instruction->results[index];
    const bool writes = index < instruction->result_count;
    if (operand.kind != MIR_VIRTUAL)
        return;
    const bool is_column = r600_is_column(mir_register(builder->function, operand));
    const bool is_span = is_column && !operand.count;
    const uint32_t first = builder->first_places[operand.value] +
                           (is_span ? instruction->sources[MIR_FIRST].value : operand.first);
    for (uint32_t element = 0; element < (is_span ? instruction->sources[MIR_SPAN].value : 1); element++) {
        if (writes)
            write_place(builder, node, place_at(builder, first + element), 1);
        else
            read_place(builder, node, place_at(builder, first + element));
    }
    if (is_column)
        return;
    Place *const place = place_at(builder, first);
    if (writes || !place->value)
        place->value = NEW(builder->context, R600Value);
    node->values[index] = place->value;
    if (!writes) {
        place->value->reads_left++;
        link(builder, &place->value->readers, node, 0);
    }
}

static void touch_memory(const Builder *builder, R600Node *node) {
    const MirInstruction *const instruction = node->instruction;
    const R600Opcode opcode = r600_opcode_of(instruction);
    const R600OpcodeInfo *const info = &builder->chip->opcodes[opcode];
    if (node->kind == R600_NODE_FETCH && !(instruction->flags & MIR_INVARIANT))
        read_place(builder, node, place_at(builder, GLOBAL_MEMORY));
    if (node->kind == R600_NODE_OUTPUT || opcode == R600_GROUP_BARRIER)
        write_place(builder, node, place_at(builder, GLOBAL_MEMORY), 1);
    if (info->format != R600_FORMAT_LDS && opcode != R600_GROUP_BARRIER)
        return;
    /* One that returns is done only when its value is popped, a bundle later. */
    Place *const shared = place_at(builder, SHARED_MEMORY);
    write_place(builder, node, shared,
                !shared->writer ||
                    !builder->chip->opcodes[r600_opcode_of(shared->writer->instruction)].returns);
}

static R600NodeKind kind_of(const R600Chip *chip, const MirInstruction *instruction) {
    if (r600_is_alu(chip, instruction))
        return chip->opcodes[r600_opcode_of(instruction)].slots == R600_IN_FOUR_SLOTS ? R600_NODE_FOUR_SLOTS
                                                                                      : R600_NODE_ALU;
    return instruction->opcode == R600_OP(VTX_FETCH) ? R600_NODE_FETCH : R600_NODE_OUTPUT;
}

static void add_node(const Builder *builder, R600Graph *graph, MirInstruction *instruction) {
    const uint32_t count = instruction->result_count + instruction->source_count;
    R600Node *const node = &graph->nodes[graph->count++];
    *node = (R600Node){.instruction = instruction,
                       .values = NEW_ARRAY(builder->context, R600Value *, count),
                       .kind = kind_of(builder->chip, instruction)};
    if (node != graph->nodes) {
        node->earlier = node - 1;
        node[-1].later = node;
    }
    for (uint32_t index = count; index--;)
        touch_operand(builder, node, index);
    touch_memory(builder, node);
}

/* An `undef` only shortens a life, so it is dropped unless it can come first. */
static bool can_come_first(const Builder *builder, MirOperand undefined) {
    for (uint32_t element = 0; element < mir_element_count(builder->function, undefined); element++)
        if (builder->places[builder->first_places[undefined.value] + undefined.first + element].block ==
            builder->block)
            return false;
    return true;
}

/* Counts the values that live after the block, and marks those that it has touched. */
static int32_t mark_survivors(const Builder *builder) {
    const MirLiveList *const live = &builder->liveness->now;
    int32_t count = 0;
    mir_live_at_end(builder->liveness, builder->block);
    /* From here on each block costs time by what lives through it, so a hopeless kernel stops now. Some
     * values may yet be folded away. */
    if (live->count > 2 * R600_CHANNELS * builder->chip->gpr_count)
        r600_refuse_registers(builder->function, builder->kernel);
    for (const MirLive *entry = live->items; entry < live->items + live->count; entry++) {
        if (r600_is_column(&builder->function->registers.items[entry->number]))
            continue;
        const MirParts *const parts = entry->parts;
        for (const MirRange *range = parts->ranges; range < parts->ranges + parts->count; range++)
            for (uint32_t element = range->first; element < range->end; element++, count++) {
                R600Value *const value =
                    place_at(builder, builder->first_places[entry->number] + element)->value;
                if (value)
                    value->outlives_block = true;
            }
    }
    return count;
}

static bool is_last_read(const R600Node *node, uint32_t index) {
    const R600Value *const value = node->values[index];
    for (uint32_t other = node->instruction->result_count; other < index; other++)
        if (node->values[other] == value)
            return false;
    return !value->outlives_block && value->readers->node == node;
}

static void measure(R600Graph *graph, int32_t pressure) {
    graph->peak = pressure;
    for (R600Node *node = graph->nodes + graph->count; node-- > graph->nodes;) {
        const MirInstruction *const instruction = node->instruction;
        const bool takes_bundle = node->kind <= R600_NODE_FOUR_SLOTS;
        for (const R600Link *successor = node->successors; successor; successor = successor->next) {
            const uint32_t height = successor->node->height + (takes_bundle && successor->delay);
            node->height = height > node->height ? height : node->height;
        }
        node->height +=
            r600_is_indexed(instruction) || (takes_bundle && r600_opcode_of(instruction) >= R600_LDS_ADD_RET);
        node->pressure = pressure;
        for (uint32_t index = 0; index < instruction->result_count + instruction->source_count; index++) {
            const R600Value *const value = node->values[index];
            if (value && index < instruction->result_count)
                pressure -= value->reads_left || value->outlives_block;
            else if (value)
                pressure += is_last_read(node, index);
        }
        graph->peak = pressure > graph->peak ? pressure : graph->peak;
    }
}

static void build_graph(const Builder *builder, R600Graph *graph) {
    uint32_t count = 0;
    MIR_FOR_EACH_INSTRUCTION (instruction, builder->block)
        count++;
    graph->nodes = allocate(builder->context, count * sizeof(R600Node));
    MIR_FOR_EACH_INSTRUCTION (instruction, builder->block) {
        const uint32_t opcode = instruction->opcode;
        if (!instruction->next || opcode == R600_OP(INPUT) || opcode == R600_OP(ARRIVE) ||
            (opcode == MIR_UNDEF && can_come_first(builder, instruction->results[0])))
            continue;
        mir_remove(instruction);
        if (opcode != MIR_UNDEF)
            add_node(builder, graph, instruction);
    }
    measure(graph, mark_survivors(builder));
}

R600Graph *r600_dependences(MirFunction *function, const R600Kernel *kernel, MirLiveness *liveness) {
    Context *const context = function->context;
    Builder builder = {
        context,  function, r600_chip_of(function),
        liveness, kernel,   .first_places = NEW_ARRAY(context, uint32_t, function->registers.count)};
    uint32_t count = MEMORY_KINDS;
    for (uint32_t number = 0; number < function->registers.count; number++) {
        const uint32_t size = function->registers.items[number].count;
        builder.first_places[number] = count;
        count += size <= R600_MOST_GPRS ? size : 0; /* a larger one is no longer named */
    }
    builder.places = NEW_ARRAY(context, Place, count);
    R600Graph *const graphs = NEW_ARRAY(context, R600Graph, function->blocks_by_id.count);
    MIR_FOR_EACH_BLOCK (block, function) {
        builder.block = block;
        build_graph(&builder, &graphs[block->id]);
    }
    return graphs;
}
