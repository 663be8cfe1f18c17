/* Finds which loads reach which reads, in or out of SSA.
 *
 * Only cells that some load writes are followed: scalar registers, virtual or physical, and single elements
 * of tuples. Each is put in SSA form on the side, with a join only at the start of blocks that it lives into,
 * so the work is in proportion to the lives of the constants. */
#include "codegen/fold_consts/folding.h"
#include "mir/graph.h"
#include "mir/liveness.h"

enum { LARGEST_FOLLOWED_TUPLE = 1024 };

typedef struct {
    const MirBlock *block;
    Content *written; /* NULL for a read */
    uint32_t read;
    bool is_sure; /* of a write */
} Event;

typedef struct {
    VECTOR(Event) events; /* in layout order */
    uint32_t write_count;
    Content *latest;
    bool is_physical;
} Cell;

/* What a block knows of the cell that is being traced. */
typedef struct {
    const Cell *cell;
    Content *at_start, *at_end;
} Ends;

typedef struct {
    Folding *folding;
    Context *context;
    const MirFunction *function;
    Cell ***rows; /* by virtual register and then by physical one: its cells by element, or NULL */
    VECTOR(Cell *) cells;
    Contents contents;
    Ends *ends;                    /* by block id */
    VECTOR(const MirBlock *) open; /* those whose `at_start` has no inputs yet */
} Tracer;

bool mir_is_constant_load(const Folding *folding, const MirInstruction *instruction) {
    if (instruction->opcode != MIR_CONSTANT)
        return false;
    const MirFunction *const function = folding->function;
    const MirOperand result = instruction->results[0];
    const MirOperand source = instruction->sources[0];
    const bool has_cell =
        result.kind == MIR_VIRTUAL
            ? mir_register(function, result)->count <= LARGEST_FOLLOWED_TUPLE
            : result.kind == MIR_PHYSICAL && result.value < function->target->physical_count;
    return has_cell && mir_element_count(function, result) == 1 && !result.low_bits &&
           source.kind == MIR_POOL && !source.modifiers && !source.low_bits &&
           folding->rules->only_copies(function, instruction);
}

/* ---- Events ---- */

static Cell ***row_of(const Tracer *tracer, MirOperand operand) {
    const MirFunction *const function = tracer->function;
    if (operand.kind == MIR_PHYSICAL && operand.value < function->target->physical_count)
        return &tracer->rows[function->registers.count + operand.value];
    return operand.kind == MIR_VIRTUAL ? &tracer->rows[operand.value] : NULL;
}

static void add_cell(Tracer *tracer, MirOperand result) {
    Cell ***const row = row_of(tracer, result);
    const bool is_physical = result.kind == MIR_PHYSICAL;
    if (!*row)
        *row = NEW_ARRAY(tracer->context, Cell *,
                         is_physical ? 1 : mir_register(tracer->function, result)->count);
    Cell **const cell = &(*row)[is_physical ? 0 : result.first];
    if (*cell)
        return;
    *cell = NEW(tracer->context, Cell);
    (*cell)->is_physical = is_physical;
    PUSH(tracer->context, tracer->cells, *cell);
}

/* The elements that an operand may read or write. Where tuples have cells, an `insert` works in place. */
static MirRange range_of(const Tracer *tracer, const MirInstruction *instruction, const MirOperand *operand) {
    const MirOperand *const sources = instruction->sources;
    if (operand->kind == MIR_PHYSICAL)
        return (MirRange){0, 1};
    if (instruction->opcode == MIR_INSERT && operand == &sources[MIR_TUPLE])
        return (MirRange){0, 0};
    if (instruction->opcode == MIR_INSERT
            ? operand == instruction->results
            : instruction->opcode == MIR_EXTRACT && operand == &sources[MIR_TUPLE]) {
        const uint32_t first = operand->first + sources[MIR_FIRST].value;
        return (MirRange){first, first + sources[MIR_SPAN].value};
    }
    return (MirRange){operand->first, operand->first + mir_element_count(tracer->function, *operand)};
}

static Content *new_content(Tracer *tracer, Holding holding) {
    Content *const content = NEW(tracer->context, Content);
    content->holding = holding;
    PUSH(tracer->context, tracer->contents, content);
    return content;
}

static void note_read(Tracer *tracer, const MirBlock *block, MirInstruction *instruction,
                      MirOperand *source) {
    Cell ***const row = row_of(tracer, *source);
    if (!row || !*row)
        return;
    Folding *const folding = tracer->folding;
    const MirRange range = range_of(tracer, instruction, source);
    for (uint32_t element = range.first; element < range.end; element++) {
        Cell *const cell = (*row)[element];
        if (!cell)
            continue;
        PUSH(tracer->context, cell->events, (Event){.block = block, .read = folding->reads.count});
        PUSH(tracer->context, folding->reads,
             (Read){.instruction = instruction, .block = block, .operand = source, .original = *source});
    }
}

static void note_write(Tracer *tracer, MirInstruction *instruction, const MirOperand *result) {
    Cell ***const row = row_of(tracer, *result);
    if (!row || !*row)
        return;
    Content *const content =
        new_content(tracer, instruction->opcode == MIR_UNDEF ? HOLDS_NOTHING : HOLDS_ANYTHING);
    if (mir_is_constant_load(tracer->folding, instruction)) {
        *content =
            (Content){.holding = HOLDS_CONSTANT, .constant = instruction->sources[0], .load = instruction};
        PUSH(tracer->context, tracer->folding->loads, content);
    }
    const bool is_sure = !(instruction->flags & MIR_PREDICATED) &&
                         (instruction->opcode != MIR_INSERT || mir_has_fixed_field(instruction));
    const MirRange range = range_of(tracer, instruction, result);
    for (uint32_t element = range.first; element < range.end; element++) {
        Cell *const cell = (*row)[element];
        if (!cell)
            continue;
        PUSH(tracer->context, cell->events,
             (Event){.block = instruction->block, .written = content, .is_sure = is_sure});
        cell->write_count++;
        cell->latest = content;
    }
}

/* A bundle reads before it writes. */
static void note_block(Tracer *tracer, const MirBlock *block) {
    MirInstruction *unwritten = mir_after_phis(block);
    for (MirInstruction *instruction = unwritten; instruction; instruction = instruction->next) {
        instruction->number = tracer->folding->reads.count;
        MIR_FOR_EACH_SOURCE (source, instruction)
            note_read(tracer, block, instruction, source);
        if (instruction->flags & MIR_BUNDLED)
            continue;
        for (; unwritten != instruction->next; unwritten = unwritten->next)
            MIR_FOR_EACH_RESULT (result, unwritten)
                note_write(tracer, unwritten, result);
    }
}

static void note_phis_after(Tracer *tracer, const MirBlock *block, const MirEdges *edges) {
    for (uint32_t edge = 0; edge < edges->count; edge++)
        MIR_FOR_EACH_PHI (phi, edges->blocks[edge])
            note_read(tracer, block, phi, &phi->sources[edges->places[edge]]);
}

/* ---- Joins ---- */

static void add_input(const Tracer *tracer, Content *join, Content *input) {
    PUSH(tracer->context, join->inputs, input);
    PUSH(tracer->context, input->outputs, join);
}

static Ends *ends_of(const Tracer *tracer, const Cell *cell, const MirBlock *block) {
    Ends *const ends = &tracer->ends[block->id];
    if (ends->cell != cell)
        *ends = (Ends){.cell = cell};
    return ends;
}

/* What a cell holds after those of a block's events that have been traced. A physical register starts with
 * whatever the launch has put there. */
static Content *content_in(Tracer *tracer, const Cell *cell, const MirBlock *block) {
    Ends *const ends = ends_of(tracer, cell, block);
    if (!ends->at_end) {
        ends->at_start = ends->at_end =
            new_content(tracer, block->index == 0 && cell->is_physical ? HOLDS_ANYTHING : HOLDS_NOTHING);
        PUSH(tracer->context, tracer->open, block);
    }
    return ends->at_end;
}

static void trace_cell(Tracer *tracer, const Cell *cell) {
    const bool has_one_content = cell->write_count == 1 && !cell->is_physical;
    for (const Event *event = cell->events.items; event < cell->events.items + cell->events.count; event++) {
        if (!event->written) {
            tracer->folding->reads.items[event->read].content =
                has_one_content ? cell->latest : content_in(tracer, cell, event->block);
        } else if (!has_one_content) {
            Content *after = event->written;
            if (!event->is_sure) {
                after = new_content(tracer, HOLDS_NOTHING);
                after->is_overlaid = true;
                add_input(tracer, after, content_in(tracer, cell, event->block));
                add_input(tracer, after, event->written);
            }
            ends_of(tracer, cell, event->block)->at_end = after;
        }
    }
    while (tracer->open.count) {
        const MirBlock *const block = POP(tracer->open);
        for (uint32_t place = 0; place < block->predecessors.count; place++)
            add_input(tracer, ends_of(tracer, cell, block)->at_start,
                      content_in(tracer, cell, block->predecessors.items[place]));
    }
}

/* Lets a join hold what an input does, and returns whether that is news. */
static bool absorb(Content *join, const Content *input) {
    if (input->holding == HOLDS_NOTHING || join->holding == HOLDS_ANYTHING ||
        (join->holding == input->holding && mir_same_operand(join->constant, input->constant)))
        return false;
    join->holding = join->holding == HOLDS_NOTHING ? input->holding : HOLDS_ANYTHING;
    join->constant = input->constant;
    return true;
}

static void settle_joins(Tracer *tracer) {
    while (tracer->contents.count) {
        const Content *const input = POP(tracer->contents);
        for (uint32_t index = 0; index < input->outputs.count; index++)
            if (absorb(input->outputs.items[index], input))
                PUSH(tracer->context, tracer->contents, input->outputs.items[index]);
    }
}

/* ---- Webs ---- */

static void add_to_web(Folding *folding, Web *web, Content *const *contents, uint32_t count) {
    for (uint32_t index = 0; index < count; index++) {
        Content *const content = contents[index];
        if (content->web || content->holding != HOLDS_CONSTANT)
            continue;
        content->web = web;
        PUSH(folding->context, folding->work, content);
        if (content->load)
            PUSH(folding->context, web->loads, content);
    }
}

static void make_web(Folding *folding, Content *load) {
    Web *const web = NEW(folding->context, Web);
    PUSH(folding->context, folding->webs, web);
    add_to_web(folding, web, &load, 1);
    while (folding->work.count) {
        const Content *const content = POP(folding->work);
        add_to_web(folding, web, content->inputs.items, content->inputs.count);
        add_to_web(folding, web, content->outputs.items, content->outputs.count);
    }
}

static bool can_fold(const Folding *folding, const Read *read) {
    const MirInstruction *const instruction = read->instruction;
    return read->content->web && !read->original.low_bits &&
           mir_element_count(folding->function, read->original) == 1 &&
           folding->rules->takes_constant(folding->function, instruction,
                                          (uint32_t)(read->operand - instruction->sources));
}

static void need(Folding *folding, Content *content, const Read *read) {
    if (content->needed_by)
        return;
    content->needed_by = read;
    PUSH(folding->context, folding->work, content);
}

void mir_keep_read(Folding *folding, const Read *read) {
    if (read->instruction->opcode != MIR_DEBUG_VALUE)
        need(folding, read->content, read);
    while (folding->work.count) {
        const Content *const content = POP(folding->work);
        for (uint32_t index = 0; index < content->inputs.count; index++)
            need(folding, content->inputs.items[index], read);
    }
}

void mir_trace_constants(Folding *folding) {
    const MirFunction *const function = folding->function;
    Tracer tracer = {.folding = folding, .context = folding->context, .function = function};
    tracer.rows = NEW_ARRAY(tracer.context, Cell **,
                            (size_t)function->registers.count + function->target->physical_count);
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block)
            if (mir_is_constant_load(folding, instruction))
                add_cell(&tracer, instruction->results[0]);
    if (!tracer.cells.count)
        return;

    const MirEdges *const edges = function->form == MIR_NO_SSA ? NULL : mir_edges(function);
    MIR_FOR_EACH_BLOCK (block, function) {
        note_block(&tracer, block);
        if (edges)
            note_phis_after(&tracer, block, &edges[block->id]);
    }
    tracer.ends = NEW_ARRAY(tracer.context, Ends, function->blocks_by_id.count);
    for (uint32_t index = 0; index < tracer.cells.count; index++)
        trace_cell(&tracer, tracer.cells.items[index]);
    settle_joins(&tracer);

    for (uint32_t index = 0; index < folding->loads.count; index++)
        if (!folding->loads.items[index]->web)
            make_web(folding, folding->loads.items[index]);
    for (uint32_t index = 0; index < folding->reads.count; index++) {
        Read *const read = &folding->reads.items[index];
        read->can_fold = can_fold(folding, read);
        if (read->can_fold)
            PUSH(folding->context, read->content->web->reads, read);
        else
            mir_keep_read(folding, read);
    }
}
