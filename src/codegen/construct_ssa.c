/* Puts variables into SSA: phis at iterated dominance frontiers, then renaming down the dominator tree
 * (Cytron et al., TOPLAS 1991). Phis that turn out to be dead, or to have one value, are then dropped. */
#include "codegen/cleanup.h"
#include "codegen/replace.h"
#include "mir/graph.h"

/* Many variables and many paths can need as many sources as their product. */
enum { MOST_PHI_SOURCES = 1 << 22 };

typedef struct Version {
    MirOperand value; /* MIR_NONE if it is undefined */
    const MirBlock *block;
    struct Version *earlier;
} Version;

typedef struct {
    MirBlocks writers;
    const MirBlock
        *home; /* it is written there before anything else names it, and so lives only below; or NULL */
    bool crosses_blocks;
    Version *latest;
    MirOperand undefined; /* the result of an `undef`, once one is needed */
} Variable;

typedef struct {
    MirFunction *function;
    MirDominance *tree;
    uint32_t old_count;   /* of registers */
    Variable **variables; /* by old register, or NULL */
    VECTOR(MirInstruction *) phis;
    uint32_t source_count;           /* of those phis */
    VECTOR(MirInstruction *) proven; /* those that are live, and whose sources are yet to be found so */
    VECTOR(MirOperand *) debug_uses;
} Construction;

static Variable *variable_of(const Construction *construction, MirOperand operand) {
    return operand.kind == MIR_VIRTUAL && operand.value < construction->old_count
               ? construction->variables[operand.value]
               : NULL;
}

static bool is_written_in(const Variable *variable, const MirBlock *block) {
    return variable->writers.count && LAST(variable->writers) == block;
}

static void mention(const Construction *construction, Variable *variable, const MirBlock *block) {
    if (variable->home && !mir_dominates(construction->tree, variable->home, block))
        variable->home = NULL;
}

static void find_writers(Construction *construction) {
    MIR_FOR_EACH_BLOCK (block, construction->function)
        MIR_FOR_EACH_INSTRUCTION (instruction, block) {
            instruction->number = 0;
            MIR_FOR_EACH_SOURCE (source, instruction) {
                Variable *const variable = variable_of(construction, *source);
                if (!variable || (instruction->opcode != MIR_PHI && is_written_in(variable, block)))
                    continue;
                variable->crosses_blocks = true;
                mention(construction, variable,
                        instruction->opcode == MIR_PHI
                            ? block->predecessors.items[source - instruction->sources]
                            : block);
            }
            MIR_FOR_EACH_RESULT (result, instruction) {
                Variable *const variable = variable_of(construction, *result);
                if (!variable || is_written_in(variable, block))
                    continue;
                if (!variable->writers.count && !variable->crosses_blocks)
                    variable->home = block;
                mention(construction, variable, block);
                PUSH(construction->function->context, variable->writers, block);
            }
        }
}

static MirBlocks *find_frontiers(const MirFunction *function, const MirDominance *tree) {
    MirBlocks *const frontiers = NEW_ARRAY(function->context, MirBlocks, function->blocks_by_id.count);
    MIR_FOR_EACH_BLOCK (join, function)
        for (uint32_t place = 0; place < join->predecessors.count; place++)
            for (MirBlock *block = join->predecessors.items[place]; block && block != tree[join->id].parent;
                 block = tree[block->id].parent) {
                if (frontiers[block->id].count && LAST(frontiers[block->id]) == join)
                    break;
                PUSH(function->context, frontiers[block->id], join);
            }
    return frontiers;
}

/* A new phi's `number` is 1 until it is known to be live. */
static void add_phi(Construction *construction, MirBlock *block, MirOperand variable) {
    MirFunction *const function = construction->function;
    construction->source_count += block->predecessors.count;
    if (construction->source_count > MOST_PHI_SOURCES)
        fail(function->context, SPRY_UNSUPPORTED, "module: its paths need over %d values where they meet",
             MOST_PHI_SOURCES);
    MirInstruction *const phi = mir_new_instruction(function, MIR_PHI, 1, block->predecessors.count);
    phi->results[0] = variable;
    MIR_FOR_EACH_SOURCE (source, phi)
        *source = variable;
    phi->line = block->first->line;
    phi->number = 1;
    mir_insert(function, block, block->first, phi);
    PUSH(function->context, construction->phis, phi);
}

static void place_phis(Construction *construction, const MirOperand *variables, uint32_t count) {
    MirFunction *const function = construction->function;
    const MirBlocks *const frontiers = find_frontiers(function, construction->tree);
    const Variable **const latest_phi =
        NEW_ARRAY(function->context, const Variable *, function->blocks_by_id.count);
    while (count--) {
        Variable *const variable = variable_of(construction, variables[count]);
        while (variable->crosses_blocks && variable->writers.count) {
            const MirBlocks *const frontier = &frontiers[POP(variable->writers)->id];
            for (uint32_t index = 0; index < frontier->count; index++) {
                MirBlock *const join = frontier->items[index];
                if (latest_phi[join->id] == variable ||
                    (variable->home &&
                     (join == variable->home || !mir_dominates(construction->tree, variable->home, join))))
                    continue;
                latest_phi[join->id] = variable;
                add_phi(construction, join, variables[count]);
                PUSH(function->context, variable->writers, join);
            }
        }
    }
}

/* The new phi that defines an operand, unless it is known to be live. */
static MirInstruction *unproven_phi(const Construction *construction, MirOperand operand) {
    if (operand.kind != MIR_VIRTUAL || operand.value < construction->old_count)
        return NULL;
    MirInstruction *const definition = mir_register(construction->function, operand)->definition;
    return definition->number ? definition : NULL;
}

static void prove_live(Construction *construction, MirOperand operand) {
    MirInstruction *const phi = unproven_phi(construction, operand);
    if (phi) {
        phi->number = 0;
        PUSH(construction->function->context, construction->proven, phi);
    }
}

/* Makes a source name the version that reaches it in `block`. */
static void rename_source(Construction *construction, const MirBlock *block, MirOperand *source,
                          bool may_be_none) {
    MirFunction *const function = construction->function;
    Variable *const variable = variable_of(construction, *source);
    if (!variable)
        return;
    while (variable->latest && !mir_dominates(construction->tree, variable->latest->block, block))
        variable->latest = variable->latest->earlier;
    if (variable->latest && variable->latest->value.kind != MIR_NONE) {
        source->value = variable->latest->value.value;
    } else if (may_be_none) {
        *source = mir_none();
    } else {
        if (variable->undefined.kind == MIR_NONE) {
            variable->undefined = mir_new_register_like(function, *source);
            mir_insert_copy(function, function->blocks.items[0]->first, variable->undefined, mir_none());
        }
        source->value = variable->undefined.value;
    }
}

static void rename_instruction(Construction *construction, MirInstruction *instruction) {
    MirFunction *const function = construction->function;
    const bool disappears = (instruction->opcode == MIR_UNDEF || mir_is_move(function, instruction)) &&
                            variable_of(construction, instruction->results[0]);
    const bool is_debug = instruction->opcode == MIR_DEBUG_VALUE;
    if (is_debug)
        PUSH(function->context, construction->debug_uses, &instruction->sources[1]);
    if (instruction->opcode != MIR_PHI)
        MIR_FOR_EACH_SOURCE (source, instruction) {
            if (!variable_of(construction, *source))
                continue;
            rename_source(construction, instruction->block, source, disappears || is_debug);
            if (!disappears && !is_debug)
                prove_live(construction, *source);
        }
    MIR_FOR_EACH_RESULT (result, instruction) {
        Variable *const variable = variable_of(construction, *result);
        if (!variable)
            continue;
        Version *const version = NEW(function->context, Version);
        *version = (Version){.block = instruction->block, .earlier = variable->latest};
        variable->latest = version;
        if (!disappears) {
            version->value = mir_new_register_like(function, *result);
            result->value = version->value.value;
            mir_register(function, *result)->definition = instruction;
        } else if (instruction->source_count) {
            version->value = instruction->sources[0];
        }
    }
    if (disappears)
        mir_remove(instruction);
}

static void rename_all(Construction *construction) {
    MirFunction *const function = construction->function;
    MirBlock **const order = mir_dominator_order(function, construction->tree);
    const MirEdges *const edges = mir_edges(function);
    for (uint32_t index = 0; index < function->blocks.count; index++) {
        MIR_FOR_EACH_INSTRUCTION (instruction, order[index])
            rename_instruction(construction, instruction);
        const MirEdges *const out = &edges[order[index]->id];
        for (uint32_t edge = 0; edge < out->count; edge++)
            MIR_FOR_EACH_PHI (phi, out->blocks[edge])
                for (uint32_t place = out->count == 2 && out->blocks[0] == out->blocks[1] ? 0
                                                                                          : out->places[edge];
                     place <= out->places[edge]; place++) {
                    if (phi->block->predecessors.items[place] != order[index])
                        continue;
                    rename_source(construction, order[index], &phi->sources[place], true);
                    if (!phi->number)
                        prove_live(construction, phi->sources[place]);
                }
    }
}

static void remove_dead_phis(Construction *construction) {
    while (construction->proven.count) {
        const MirInstruction *const phi = POP(construction->proven);
        MIR_FOR_EACH_SOURCE (source, phi)
            prove_live(construction, *source);
    }
    for (uint32_t index = 0; index < construction->debug_uses.count; index++)
        if (unproven_phi(construction, *construction->debug_uses.items[index]))
            *construction->debug_uses.items[index] = mir_none();
    for (uint32_t index = 0; index < construction->phis.count; index++)
        if (construction->phis.items[index]->number)
            mir_remove(construction->phis.items[index]);
}

static void remove_trivial_phis(Construction *construction) {
    MirFunction *const function = construction->function;
    MirReplacements *const replacements =
        NEW_ARRAY(function->context, MirReplacements, function->registers.count);
    for (uint32_t index = 0; index < construction->phis.count; index++)
        construction->phis.items[index]->number = 1;
    bool has_removed = false;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        MIR_FOR_EACH_BLOCK (block, function)
            MIR_FOR_EACH_PHI (phi, block) {
                mir_replace_sources(replacements, phi);
                const MirOperand only = phi->number ? mir_only_source(function, phi) : mir_none();
                if (only.kind == MIR_NONE)
                    continue;
                replacements[phi->results[0].value] = only;
                mir_remove(phi);
                has_changed = has_removed = true;
            }
    }
    if (has_removed)
        mir_replace_all(function, replacements);
}

void mir_construct_ssa(MirFunction *function, const MirOperand *variables, uint32_t count) {
    if (!count)
        return;
    mir_begin_work(function);
    Construction construction = {.function = function,
                                 .tree = mir_dominance(function),
                                 .old_count = function->registers.count,
                                 .variables =
                                     NEW_ARRAY(function->context, Variable *, function->registers.count)};
    for (uint32_t index = 0; index < count; index++)
        construction.variables[variables[index].value] = NEW(function->context, Variable);
    find_writers(&construction);
    place_phis(&construction, variables, count);
    rename_all(&construction);
    if (construction.phis.count) {
        remove_dead_phis(&construction);
        remove_trivial_phis(&construction);
    }
    mir_end_work(function);
}
