/* coalesce: leaves SSA, giving a phi, its sources and their copies one register wherever that is right.
 *
 *     x = phi x1, x2
 *     x2 = add x, 1       =>    x = add x, 1
 *
 * Each phi stands for a carrier, which a parallel copy writes at the end of each predecessor and another
 * reads at the start of the block. Going from the hottest copy to the coldest, the classes at its two ends
 * merge unless they hold different values at some point. Only the copies between different classes are ever
 * emitted.
 *
 * Requires SSA with every block reachable. Keeps the loops, a topological layout, and every instruction but
 * phis and copies. After Boissinot et al., "Revisiting Out-of-SSA Translation for Correctness, Code Quality,
 * and Efficiency", CGO 2009, with classes kept as trees of intervals so that a small one is soon tested
 * against a large one. */
#include <stdlib.h>

#include "codegen/coalesce/constants.h"
#include "codegen/coalesce/lives.h"
#include "codegen/coalesce/parallel_copy.h"
#include "codegen/coalesce/reorder.h"
#include "codegen/passes.h"
#include "mir/text.h"

/* A register, or after all of those a phi's carrier. Each instruction reads at the position that is its
 * `number` and writes at the next. The copy that starts a block has positions of its own, and the one that
 * ends it has those of the jump. */
typedef struct {
    uint32_t leader;   /* towards the node that speaks for its class */
    uint32_t value;    /* the register that it is a copy of, or itself */
    uint32_t open_end; /* while lives are traced: where the stretch at hand ends, or 0 */
    uint32_t carrier;  /* for the result of a phi, or 0 */
    bool was_phi;
    bool is_pinned; /* must keep a register to itself */

    /* Of a leader. */
    bool is_shared;
    MirOperand home; /* the register that the class gets; MIR_NONE while it has only carriers */
    MirLife life;
} Node;

typedef struct {
    uint32_t result, source; /* nodes */
    uint32_t weight, order;
    const MirInstruction *origin; /* a phi or a copy */
} Affinity;

typedef struct {
    Codegen *codegen;
    MirFunction *function;
    uint32_t register_count, node_count;
    Node *nodes;
    bool *is_related; /* by register: whether a phi or a move names it */
    uint32_t first_split;
    uint32_t *starts; /* by block id */
    VECTOR(Affinity) affinities;
    Words numbers; /* for one step's use */
} Coalescer;

static Node *class_of(Coalescer *coalescer, uint32_t node) {
    Node *const nodes = coalescer->nodes;
    while (nodes[node].leader != node)
        node = nodes[node].leader = nodes[nodes[node].leader].leader;
    return &nodes[node];
}

static bool is_scalar_move(const MirFunction *function, const MirInstruction *instruction) {
    return mir_is_move(function, instruction) && !mir_is_tuple(function, instruction->results[0]) &&
           !mir_is_in_bundle(instruction);
}

/* Whether a phi's source could be in one register with its result. */
static bool fits_phi(const MirFunction *function, const MirInstruction *phi, MirOperand source) {
    return mir_is_whole(source) &&
           mir_same_kind(mir_register(function, source), mir_register(function, phi->results[0]));
}

/* ---- Getting ready ---- */

static void prepare_phi(Coalescer *coalescer, MirInstruction *phi) {
    const MirFunction *const function = coalescer->function;
    Node *const node = &coalescer->nodes[phi->results[0].value];
    node->was_phi = coalescer->is_related[phi->results[0].value] = true;
    MIR_FOR_EACH_SOURCE (source, phi) {
        const MirInstruction *const definition = mir_definition(function, *source);
        if (definition && definition->opcode == MIR_UNDEF)
            *source = mir_none();
        if (fits_phi(function, phi, *source))
            coalescer->is_related[source->value] = true;
    }
    if (phi->source_count == 1) {
        phi->source_count = phi->sources[0].kind != MIR_NONE;
        phi->opcode = phi->source_count ? MIR_COPY : MIR_UNDEF;
    } else {
        node->carrier = coalescer->node_count++;
    }
}

static void find_nodes(Coalescer *coalescer) {
    MirFunction *const function = coalescer->function;
    uint32_t most = coalescer->register_count = coalescer->node_count = function->registers.count;
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_PHI (phi, block)
            most++;
    coalescer->nodes = NEW_ARRAY(function->context, Node, most);
    coalescer->is_related = NEW_ARRAY(function->context, bool, coalescer->register_count);
    for (uint32_t node = 0; node < most; node++) {
        coalescer->nodes[node].leader = coalescer->nodes[node].value = node;
        coalescer->nodes[node].home = node < coalescer->register_count ? mir_virtual(node) : mir_none();
    }
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            if (instruction->opcode == MIR_PHI)
                prepare_phi(coalescer, instruction);
            else if (is_scalar_move(function, instruction))
                coalescer->is_related[instruction->results[0].value] =
                    coalescer->is_related[instruction->sources[0].value] = true;
        }
}

/* The value that all of a phi's sources have, or else its own. */
static uint32_t value_of_phi(const Coalescer *coalescer, const MirInstruction *phi) {
    const uint32_t own = phi->results[0].value;
    uint32_t common = own;
    MIR_FOR_EACH_SOURCE (source, phi) {
        if (!fits_phi(coalescer->function, phi, *source))
            return own;
        const uint32_t value = coalescer->nodes[source->value].value;
        if (value != own && common != own && value != common)
            return own;
        common = value == own ? common : value;
    }
    return common;
}

static void add_affinity(Coalescer *coalescer, const MirInstruction *origin, uint32_t result, uint32_t source,
                         uint32_t weight) {
    const Affinity affinity = {result, source, weight, coalescer->affinities.count, origin};
    PUSH(coalescer->function->context, coalescer->affinities, affinity);
}

/* Numbers the instructions, finds the values, and lists the copies. */
static void survey(Coalescer *coalescer) {
    MirFunction *const function = coalescer->function;
    coalescer->starts = NEW_ARRAY(function->context, uint32_t, function->blocks_by_id.count);
    uint32_t position = 0;
    MIR_FOR_EACH_BLOCK (block, function) {
        coalescer->starts[block->id] = position;
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            if (instruction->opcode != MIR_PHI &&
                !(instruction->previous && (instruction->previous->flags & MIR_BUNDLED)))
                position += 2;
            instruction->number = position;
            if (instruction->opcode == MIR_PHI) {
                const uint32_t result = instruction->results[0].value;
                const uint32_t carrier = coalescer->nodes[result].carrier;
                coalescer->nodes[result].value = value_of_phi(coalescer, instruction);
                /* A join runs more often than any one way into it. */
                add_affinity(coalescer, instruction, result, carrier, 2 * mir_block_weight(block) + 1);
                for (uint32_t place = 0; place < instruction->source_count; place++)
                    if (fits_phi(function, instruction, instruction->sources[place]))
                        add_affinity(coalescer, instruction, carrier, instruction->sources[place].value,
                                     2 * mir_block_weight(block->predecessors.items[place]));
            } else if (is_scalar_move(function, instruction)) {
                const uint32_t result = instruction->results[0].value;
                coalescer->nodes[result].value = coalescer->nodes[instruction->sources[0].value].value;
                add_affinity(coalescer, instruction, result, instruction->sources[0].value,
                             2 * mir_block_weight(block));
            }
        }
        position += 2;
    }
}

/* ---- Lives ---- */

static bool is_related(const Coalescer *coalescer, MirOperand operand) {
    return operand.kind == MIR_VIRTUAL && coalescer->is_related[operand.value];
}

static void open_stretch(const Coalescer *coalescer, MirOperand operand, uint32_t end) {
    if (is_related(coalescer, operand) && !coalescer->nodes[operand.value].open_end)
        coalescer->nodes[operand.value].open_end = end;
}

static void close_stretch(const Coalescer *coalescer, Node *node, uint32_t start) {
    mir_life_add(coalescer->function->context, &node->life, start,
                 node->open_end ? node->open_end : start + 1, node->value);
    node->open_end = 0;
}

/* Goes from the registers that are live just after `position` to those just before it. */
static void trace_boundary(Coalescer *coalescer, const MirSet *after, const MirSet *before,
                           uint32_t position) {
    Words *const numbers = &coalescer->numbers;
    mir_set_difference(coalescer->function->context, after, before, numbers);
    while (numbers->count)
        close_stretch(coalescer, &coalescer->nodes[POP(*numbers)], position);
    mir_set_difference(coalescer->function->context, before, after, numbers);
    while (numbers->count)
        open_stretch(coalescer, mir_virtual(POP(*numbers)), position);
}

static void trace_exit(Coalescer *coalescer, const MirLiveness *liveness, const MirBlock *block) {
    const MirEdges *const edges = &liveness->edges[block->id];
    const uint32_t last = block->last->number;
    for (uint32_t edge = 0; edge < edges->count; edge++) {
        MIR_FOR_EACH_PHI (phi, edges->blocks[edge]) {
            const MirOperand source = phi->sources[edges->places[edge]];
            const uint32_t carrier = coalescer->nodes[phi->results[0].value].carrier;
            const uint32_t value =
                fits_phi(coalescer->function, phi, source) ? coalescer->nodes[source.value].value : carrier;
            open_stretch(coalescer, source, last + 1);
            if (source.kind != MIR_NONE)
                mir_life_add(coalescer->function->context, &coalescer->nodes[carrier].life, last + 1,
                             last + 2, value);
        }
    }
}

static void trace_block(Coalescer *coalescer, const MirLiveness *liveness, const MirBlock *block) {
    const uint32_t start = coalescer->starts[block->id];
    trace_exit(coalescer, liveness, block);
    for (const MirInstruction *instruction = block->last; instruction; instruction = instruction->previous) {
        MIR_FOR_EACH_RESULT (result, instruction) {
            if (!is_related(coalescer, *result))
                continue;
            Node *const node = &coalescer->nodes[result->value];
            close_stretch(coalescer, node, instruction->number + 1);
            node->is_pinned |= (instruction->flags & MIR_PREDICATED) != 0;
            if (node->carrier)
                mir_life_add(coalescer->function->context, &coalescer->nodes[node->carrier].life, start,
                             start + 1, node->value);
        }
        if (instruction->opcode != MIR_PHI && instruction->opcode != MIR_DEBUG_VALUE)
            MIR_FOR_EACH_SOURCE (source, instruction)
                open_stretch(coalescer, *source, instruction->number + 1);
    }
}

static void trace_lives(Coalescer *coalescer, const MirLiveness *liveness) {
    const MirSet *open = NULL;
    for (uint32_t index = coalescer->function->blocks.count; index--;) {
        const MirBlock *const block = coalescer->function->blocks.items[index];
        trace_boundary(coalescer, open, liveness->ends[block->id].out, block->last->number + 2);
        trace_block(coalescer, liveness, block);
        open = liveness->ends[block->id].in;
    }
    trace_boundary(coalescer, open, NULL, 0);
}

/* ---- Merging ---- */

static int compare_affinities(const void *left, const void *right) {
    const Affinity *const one = left;
    const Affinity *const other = right;
    if (one->weight != other->weight)
        return one->weight > other->weight ? -1 : 1;
    return one->order < other->order ? -1 : 1;
}

/* A class is named after its first phi, or else its first register. */
static MirOperand better_home(const Coalescer *coalescer, MirOperand left, MirOperand right) {
    if (left.kind == MIR_NONE || right.kind == MIR_NONE)
        return left.kind == MIR_NONE ? right : left;
    const bool left_is_phi = coalescer->nodes[left.value].carrier;
    if (left_is_phi != (coalescer->nodes[right.value].carrier != 0))
        return left_is_phi ? left : right;
    return left.value < right.value ? left : right;
}

/* Returns what stands in the way, or NULL. */
static const char *merge(Coalescer *coalescer, Node *left, Node *right) {
    if (left == right)
        return NULL;
    if (left->is_pinned || right->is_pinned)
        return "one is predicated, or is uniform where lanes have parted";
    if (mir_lives_interfere(&left->life, &right->life))
        return "both are live with different values";
    left->life = mir_join_lives(coalescer->function->context, left->life, right->life);
    left->home = better_home(coalescer, left->home, right->home);
    left->is_shared = true;
    right->leader = left->leader;
    return NULL;
}

static void report(Coalescer *coalescer, const Affinity *affinity, const char *obstacle) {
    const MirFunction *const function = coalescer->function;
    const bool is_from_carrier = affinity->source >= coalescer->register_count;
    if (is_from_carrier && !obstacle)
        return;
    const char *const result = mir_operand_text(function, affinity->origin->results[0]);
    const char *const source =
        is_from_carrier ? "its sources" : mir_operand_text(function, mir_virtual(affinity->source));
    if (obstacle)
        mir_remark(coalescer->codegen, function, MIR_PASS_COALESCE, affinity->origin->line,
                   "kept a move to %s from %s: %s", result, source, obstacle);
    else
        mir_remark(coalescer->codegen, function, MIR_PASS_COALESCE, affinity->origin->line,
                   "merged %s with %s", result, source);
}

static void merge_all(Coalescer *coalescer) {
    qsort(coalescer->affinities.items, coalescer->affinities.count, sizeof(Affinity), compare_affinities);
    for (uint32_t index = 0; index < coalescer->affinities.count; index++) {
        const Affinity *const affinity = &coalescer->affinities.items[index];
        const char *const obstacle =
            merge(coalescer, class_of(coalescer, affinity->result), class_of(coalescer, affinity->source));
        if (mir_wants_remarks(coalescer->codegen))
            report(coalescer, affinity, obstacle);
    }
}

/* ---- Rewriting ---- */

static MirOperand renamed(Coalescer *coalescer, MirOperand operand) {
    if (is_related(coalescer, operand))
        operand.value = class_of(coalescer, operand.value)->home.value;
    return operand;
}

/* Whether a value is in its register at a debug value: it is live, or it was the last to be in this block. */
static bool is_still_there(Coalescer *coalescer, const MirInstruction *debug, MirOperand operand) {
    const Node *const class = class_of(coalescer, operand.value);
    const MirStretch *const stretch = mir_life_before(&class->life, debug->number);
    return !class->is_shared || (stretch && stretch->end > coalescer->starts[debug->block->id] &&
                                 stretch->value == coalescer->nodes[operand.value].value);
}

static void rename_instruction(Coalescer *coalescer, MirInstruction *instruction) {
    MirFunction *const function = coalescer->function;
    const bool is_move = is_scalar_move(function, instruction);
    const bool was_phi = instruction->opcode == MIR_COPY && instruction->sources[0].kind == MIR_VIRTUAL &&
                         is_related(coalescer, instruction->results[0]) &&
                         coalescer->nodes[instruction->results[0].value].was_phi;
    MIR_FOR_EACH_SOURCE (source, instruction) {
        const bool is_lost = instruction->opcode == MIR_DEBUG_VALUE && is_related(coalescer, *source) &&
                             !is_still_there(coalescer, instruction, *source);
        *source = is_lost ? mir_none() : renamed(coalescer, *source);
    }
    MIR_FOR_EACH_RESULT (result, instruction)
        *result = renamed(coalescer, *result);
    if (is_move && instruction->results[0].value == instruction->sources[0].value) {
        mir_remove(instruction);
        return;
    }
    MIR_FOR_EACH_RESULT (result, instruction)
        if (result->kind == MIR_VIRTUAL)
            mir_register(function, *result)->definition = instruction;
    if (is_move || was_phi)
        coalescer->codegen->counters[was_phi ? MIR_COUNT_PHI_MOVES_LEFT : MIR_COUNT_COPIES_LEFT]++;
}

static Node *carrier_class(Coalescer *coalescer, const MirInstruction *phi) {
    return class_of(coalescer, coalescer->nodes[phi->results[0].value].carrier);
}

/* Tells later passes that nothing flows into a phi from a block. This never keeps a split edge's block alive.
 */
static void mark_undefined(Coalescer *coalescer, const MirInstruction *phi, MirBlock *from) {
    const Node *const class = carrier_class(coalescer, phi);
    uint32_t needed_from = from->last->number + 1;
    if (from->id >= coalescer->first_split && from->first == from->last) {
        from = from->predecessors.items[0];
        needed_from = from->last->number;
    }
    const MirStretch *const stretch = mir_life_after(&class->life, needed_from);
    if (!stretch || stretch->start > from->last->number + 1)
        mir_insert_copy(coalescer->function, from->last, class->home, mir_none());
}

static void emit_edge(Coalescer *coalescer, MirParallelCopy *copy, const MirBlock *block, uint32_t place) {
    MirBlock *const from = block->predecessors.items[place];
    MIR_FOR_EACH_PHI (phi, block)
        if (phi->sources[place].kind != MIR_NONE)
            mir_add_move(copy, (MirMove){carrier_class(coalescer, phi)->home,
                                         renamed(coalescer, phi->sources[place]), phi->line});
    mir_emit_moves(copy, from->last);
    MIR_FOR_EACH_PHI (phi, block)
        if (phi->sources[place].kind == MIR_NONE)
            mark_undefined(coalescer, phi, from);
}

static void rewrite(Coalescer *coalescer) {
    MirFunction *const function = coalescer->function;
    MirInstruction **const last_phis = NEW_ARRAY(function->context, MirInstruction *, function->blocks.count);
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            if (instruction->opcode != MIR_PHI) {
                rename_instruction(coalescer, instruction);
                continue;
            }
            last_phis[block->index] = instruction;
            if (carrier_class(coalescer, instruction)->home.kind == MIR_NONE)
                carrier_class(coalescer, instruction)->home =
                    mir_new_register_like(function, instruction->results[0]);
        }
    MirParallelCopy copy = mir_new_parallel_copy(function);
    MIR_FOR_EACH_BLOCK (block, function) {
        if (!last_phis[block->index])
            continue;
        for (uint32_t place = 0; place < block->predecessors.count; place++)
            emit_edge(coalescer, &copy, block, place);
        MirInstruction *const body = last_phis[block->index]->next;
        MIR_FOR_EACH_PHI (phi, block) {
            mir_add_move(&copy, (MirMove){renamed(coalescer, phi->results[0]),
                                          carrier_class(coalescer, phi)->home, phi->line});
            mir_remove(phi);
        }
        mir_emit_moves(&copy, body);
    }
    coalescer->codegen->counters[MIR_COUNT_PHI_MOVES_LEFT] += copy.move_count;
    coalescer->codegen->counters[MIR_COUNT_CYCLES] += copy.cycle_count;
}

void mir_coalesce(Codegen *codegen, MirFunction *function) {
    if (function->form == MIR_NO_SSA)
        return;
    mir_copy_tuples(codegen, function);
    mir_count_moves(codegen, function);
    mir_repeat_constants(codegen, function);
    Coalescer coalescer = {.codegen = codegen, .function = function};
    find_nodes(&coalescer);
    coalescer.first_split = mir_split_critical_edges(function, MIR_SPLIT_BEFORE_PHIS);
    const MirLiveness *const liveness = mir_reorder_reads(codegen, function, coalescer.is_related);
    survey(&coalescer);
    if (coalescer.affinities.count) {
        trace_lives(&coalescer, liveness);
        const bool *const is_exposed = mir_find_exposed_uniforms(liveness);
        for (uint32_t number = 0; is_exposed && number < coalescer.register_count; number++)
            coalescer.nodes[number].is_pinned |= is_exposed[number];
        merge_all(&coalescer);
    }
    rewrite(&coalescer);
    mir_remove_empty_splits(function, coalescer.first_split);
    function->form = MIR_NO_SSA;
}
