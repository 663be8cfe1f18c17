/* Moves what only one slow path reads into that path, such as the vectors of an address whose quick path
 * needs no more than a base. */
#include "codegen/simd/builder.h"

/* By register: the first block of the one slow path that reads it; or NULL, before any reader is seen. */
typedef struct {
    MirBlock *path;
    bool is_read_elsewhere;
} Readers;

static void note_sources(Readers *readers, const MirInstruction *instruction, MirBlock *const *paths) {
    const MirBlock *const block = instruction->block;
    for (uint32_t index = 0; index < instruction->source_count; index++) {
        if (instruction->sources[index].kind != MIR_VIRTUAL)
            continue;
        Readers *const own = &readers[instruction->sources[index].value];
        MirBlock *const path =
            paths[(instruction->opcode == MIR_PHI ? block->predecessors.items[index] : block)->id];
        own->is_read_elsewhere |= !path || (own->path && own->path != path);
        own->path = path;
    }
}

/* By block: the first of its slow path, or NULL if it is on none. The blocks of one follow one another. */
static MirBlock **find_paths(const MirFunction *function) {
    MirBlock **const paths = NEW_ARRAY(function->context, MirBlock *, function->blocks_by_id.count);
    MirBlock *path = NULL;
    MIR_FOR_EACH_BLOCK (block, function) {
        bool is_entered = false;
        for (uint32_t index = 0; index < block->predecessors.count; index++)
            is_entered |= !block->predecessors.items[index]->is_cold;
        path = !block->is_cold ? NULL : is_entered ? block : path;
        paths[block->id] = path;
    }
    return paths;
}

void simd_sink_into_slow_paths(MirFunction *function) {
    mir_begin_work(function);
    MirBlock *const *const paths = find_paths(function);
    Readers *const readers = NEW_ARRAY(function->context, Readers, function->registers.count);
    MIR_FOR_EACH_BLOCK (block, function)
        MIR_FOR_EACH_PHI (phi, block)
            note_sources(readers, phi, paths);
    for (uint32_t index = function->blocks.count; index--;) {
        MirBlock *const block = function->blocks.items[index];
        for (MirInstruction *instruction = block->last, *previous;
             instruction && instruction->opcode != MIR_PHI; instruction = previous) {
            previous = instruction->previous;
            const Readers *const own =
                instruction->result_count ? &readers[instruction->results[0].value] : NULL;
            if (own && own->path && !own->is_read_elsewhere && !block->is_cold &&
                mir_is_pure(function->target, instruction))
                mir_move_before(function, mir_after_phis(own->path), instruction);
            note_sources(readers, instruction, paths);
        }
    }
    mir_end_work(function);
}
