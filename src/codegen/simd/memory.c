/* Loads and stores, by the shape of their addresses; and the order of memory.
 *
 *     the same in all lanes      one scalar access, or a broadcast
 *     one after another          one vector access
 *     a constant stride apart    16 bytes a lane and a transposition, or a scalar access a lane
 *     anything else              a gather, or lane by lane
 *
 * The middle two check the range once for all lanes, of all the parts if these follow one another, and a
 * store also that all are active. Where that fails, a cold path does it the general way. */
#include <stddef.h>

#include "codegen/simd/access.h"

/* A vector for each value of an access. */
typedef MirOperand Columns[SIMD_MOST_WORDS];

/* An access whose lanes are a constant stride apart, in `parts` parts from the current one. */
typedef struct {
    const SimdAccess *access;
    uint32_t stride, parts;
} Run;

static bool is_packed(Run run) {
    return run.access->count == 1 && run.stride == run.access->bytes;
}

/* A quick path with a cold one beside it. */
typedef struct {
    MirBlock *slow, *after; /* NULL while the quick path needs no condition */
} Detour;

static const MirBlock *slow_path(SimdBuilder *out, Detour *detour) {
    if (!detour->slow) {
        detour->slow = mir_new_block(out->function);
        detour->after = mir_new_block(out->function);
    }
    return detour->slow;
}

static void require_range(SimdBuilder *out, Detour *detour, SimdReach reach) {
    if (reach.is_checked)
        simd_go_on_if(out, reach.in_range, slow_path(out, detour));
    out->is_aside = detour->slow != NULL;
}

static void begin_slow_path(SimdBuilder *out, Detour detour) {
    simd_jump(out, detour.after);
    out->is_cold = true;
    simd_begin_block(out, detour.slow);
}

static void end_slow_path(SimdBuilder *out, Detour detour) {
    simd_jump(out, detour.after);
    out->is_cold = out->is_aside = false;
    simd_begin_block(out, detour.after);
}

void simd_transpose(SimdBuilder *out, Columns vectors) {
    Columns pairs;
    for (uint32_t index = 0; index < SIMD_MOST_WORDS; index++)
        pairs[index] = EMIT_VECTOR(out, index & 1 ? SIMD_VZIP_HIGH : SIMD_VZIP_LOW, vectors[index & 2],
                                   vectors[index | 1]);
    for (uint32_t index = 0; index < SIMD_MOST_WORDS; index++)
        vectors[index] = EMIT_VECTOR(out, index & 1 ? SIMD_VHIGH_PAIRS : SIMD_VLOW_PAIRS, pairs[index / 2],
                                     pairs[index / 2 + 2]);
}

/* ---- Loads ---- */

/* Gathers take words. Each is placed so that it stays within the aligned words that the value touches, which
 * no page boundary crosses. */
static MirOperand gather_narrow(Simd *simd, const SimdAccess *access, SimdAddress address, MirOperand mask) {
    SimdBuilder *const out = simd->out;
    MirOperand misalignment =
        EMIT_LONG(out, SIMD_ADDRESS, ADDRESS_SOURCES(simd_at(address.base, address.displacement)));
    misalignment.low_bits = 32;
    const MirOperand misalignments = EMIT_VECTOR(out, SIMD_VBROADCAST, misalignment);
    const MirOperand offset = simd_scale(out, address.index, address.scale);
    MirOperand before = simd_with_word(out, SIMD_VAND, EMIT_VECTOR(out, SIMD_VADD, offset, misalignments), 3);
    if (access->bytes == 2)
        before = simd_with_word(out, SIMD_VUMIN, before, 2);
    address.index = EMIT_VECTOR(out, SIMD_VSUB, offset, before);
    address.scale = 1;
    const MirOperand words = EMIT_VECTOR(out, SIMD_VGATHER, ADDRESS_SOURCES(address), mask);
    const MirOperand value = EMIT_VECTOR(out, SIMD_VSHR, words, simd_scale(out, before, 8));
    const uint32_t above = 32 - 8 * access->bytes;
    if (simd_bits(simd, access->instruction->results[0]) == 8 * access->bytes)
        return value;
    if (access->instruction->opcode == MIR_LOAD)
        return simd_with_word(out, SIMD_VAND, value, UINT32_MAX >> above);
    return EMIT_VECTOR(out, SIMD_VSAR, simd_scale(out, value, 1U << above), mir_immediate(above));
}

/* A lane that is left out reads the first element, or zeros if not even that is in range. */
static void gather_by_scalars(Simd *simd, const SimdAccess *access, SimdScatter lanes, Columns vectors) {
    SimdBuilder *const out = simd->out;
    if (lanes.mask.kind != MIR_NONE) {
        const SimdAddress first =
            simd_safe_address(simd, simd_reach_first(simd, access), offsetof(SimdWorker, zeros));
        lanes.address = (SimdAddress){first.base, simd_and(out, lanes.mask, lanes.address.index),
                                      lanes.address.scale, first.displacement};
    }
    for (uint32_t index = 0; index < access->count; index++) {
        const SimdAddress address = simd_displaced(lanes.address, index * SIMD_WORD_BYTES);
        vectors[index] =
            simd_and(out, lanes.mask, simd_gather_all(simd, simd_scalar_opcode(access), address));
    }
}

static void gather(Simd *simd, const SimdAccess *access, Columns vectors) {
    SimdBuilder *const out = simd->out;
    if (!simd_has(out, SIMD_VGATHER) && out->is_cold) {
        simd_access_by_lane(simd, access, vectors);
        return;
    }
    const SimdScatter lanes = simd_reach_each(simd, access);
    if (!simd_has(out, SIMD_VGATHER)) {
        gather_by_scalars(simd, access, lanes, vectors);
        return;
    }
    const MirOperand mask = simd_as_vector(out, lanes.mask);
    for (uint32_t index = 0; index < access->count; index++) {
        const SimdAddress address = simd_displaced(lanes.address, index * SIMD_WORD_BYTES);
        vectors[index] = access->bytes == SIMD_WORD_BYTES
                             ? EMIT_VECTOR(out, SIMD_VGATHER, ADDRESS_SOURCES(address), mask)
                             : gather_narrow(simd, access, address, mask);
    }
}

static void load_part(SimdBuilder *out, Run run, SimdAddress address, Columns vectors) {
    const SimdAccess *const access = run.access;
    if (access->count == 1 && !is_packed(run)) {
        for (uint32_t lane = 0; lane < out->function->lanes; lane++, address.displacement += run.stride)
            vectors[0] = simd_add_lane(
                out, vectors[0], EMIT_WORD(out, simd_scalar_opcode(access), ADDRESS_SOURCES(address)), lane);
        return;
    }
    if (access->count == 1) {
        const uint32_t narrow = access->instruction->opcode == MIR_LOAD ? SIMD_VLOAD8 : SIMD_VLOAD8_SIGNED;
        vectors[0] =
            EMIT_VECTOR(out, access->bytes == SIMD_WORD_BYTES ? SIMD_VLOAD : narrow + access->bytes / 2,
                        ADDRESS_SOURCES(address));
        return;
    }
    for (uint32_t lane = 0; lane < SIMD_QUAD_LANES; lane++, address.displacement += run.stride)
        vectors[lane] = EMIT_VECTOR(out, SIMD_VLOAD_QUADS, ADDRESS_SOURCES(address),
                                    mir_immediate(SIMD_QUAD_LANES * run.stride));
    simd_transpose(out, vectors);
}

static void define_results(Simd *simd, const MirInstruction *instruction, const Columns vectors) {
    for (uint32_t index = 0; index < instruction->result_count; index++)
        simd_define(simd, instruction->results[index], vectors[index]);
}

/* Variables for what either path of a load gives. They are cleared before the paths part, so that SSA gives
 * them no phi at a join that this place does not dominate. */
static void declare_results(SimdBuilder *out, Run run, Columns *either) {
    for (uint32_t part = 0; part < run.parts; part++)
        for (uint32_t index = 0; index < run.access->count; index++) {
            either[part][index] = simd_new_variable(out, SIMD_VECTOR);
            simd_assign(out, either[part][index], mir_none());
        }
}

/* Adds the slow path of a load, and makes `parts` what either path gives. */
static void load_slowly(Simd *simd, Run run, Detour detour, Columns *either, Columns *parts) {
    SimdBuilder *const out = simd->out;
    const uint32_t count = run.access->count;
    const uint32_t first = simd->part;
    for (uint32_t index = 0; index < run.parts * count; index++)
        simd_assign(out, either[index / count][index % count], parts[index / count][index % count]);
    begin_slow_path(out, detour);
    for (uint32_t part = 0; part < run.parts; part++) {
        Columns gathered = {0};
        simd->part = first + part;
        gather(simd, run.access, gathered);
        for (uint32_t index = 0; index < count; index++)
            simd_assign(out, either[part][index], gathered[index]);
    }
    end_slow_path(out, detour);
    for (uint32_t index = 0; index < run.parts * count; index++)
        parts[index / count][index % count] =
            EMIT_VECTOR(out, MIR_COPY, either[index / count][index % count]);
}

/* This and store_run leave the last of their parts the current one. */
static void load_run(Simd *simd, Run run) {
    const SimdAccess *const access = run.access;
    const uint32_t first = simd->part;
    const SimdReach reach =
        simd_reach_all(simd, access, access->count == 1 ? access->bytes : SIMD_QUAD_BYTES, run.parts);
    Columns either[SIMD_MOST_PARTS] = {0};
    if (reach.is_checked)
        declare_results(simd->out, run, either);
    Detour detour = {0};
    require_range(simd->out, &detour, reach);
    Columns parts[SIMD_MOST_PARTS] = {0};
    for (uint32_t part = 0; part < run.parts; part++)
        load_part(simd->out, run, simd_displaced(reach.address, part * simd->lanes * run.stride),
                  parts[part]);
    if (detour.slow)
        load_slowly(simd, run, detour, either, parts);
    for (uint32_t part = 0; part < run.parts; part++) {
        simd->part = first + part;
        define_results(simd, access->instruction, parts[part]);
    }
}

/* Loads both forms of each word, and leaves the one that nothing reads to be removed. */
static void load_once(Simd *simd, const SimdAccess *access) {
    SimdBuilder *const out = simd->out;
    const SimdReach reach = simd_reach_all(simd, access, access->bytes * access->count, 1);
    SimdAddress address = simd_safe_address(simd, reach, offsetof(SimdWorker, zeros));
    const uint16_t flags = access->instruction->flags & MIR_INVARIANT;
    MIR_FOR_EACH_RESULT (result, access->instruction) {
        simd_define(simd, *result, EMIT_WORD(out, simd_scalar_opcode(access), ADDRESS_SOURCES(address)));
        out->block->last->flags |= flags;
        if (access->bytes == SIMD_WORD_BYTES) {
            simd_define(simd, *result, EMIT_VECTOR(out, SIMD_VLOAD_BROADCAST, ADDRESS_SOURCES(address)));
            out->block->last->flags |= flags;
        }
        address.displacement += SIMD_WORD_BYTES;
    }
}

static void load(Simd *simd, Run run) {
    const SimdAccess *const access = run.access;
    const bool is_by_lane =
        access->instruction->opcode == MIR_ATOMIC || !lanes_agree(simd_shape(simd, access->region));
    if (!is_by_lane && !run.stride) {
        load_once(simd, access);
    } else if (!is_by_lane && run.stride != SIMD_IRREGULAR &&
               (access->count > 1 || is_packed(run) || !simd_has(simd->out, SIMD_VGATHER))) {
        load_run(simd, run);
    } else {
        Columns vectors = {0};
        (is_by_lane ? simd_access_by_lane : gather)(simd, access, vectors);
        define_results(simd, access->instruction, vectors);
    }
}

/* ---- Stores ---- */

static void store_once(Simd *simd, const SimdAccess *access) {
    const SimdReach reach = simd_reach_all(simd, access, access->bytes * access->count, 1);
    SimdAddress address = simd_safe_address(simd, reach, offsetof(SimdWorker, sink));
    for (uint32_t index = 0; index < access->count; index++, address.displacement += SIMD_WORD_BYTES) {
        const MirOperand scalar = simd_scalar(simd, access->instruction->sources[MIR_DATA + index]);
        const MirOperand value = simd_in_register(simd->out, scalar, MIR_B32);
        EMIT_EFFECT(simd->out, simd_scalar_opcode(access), ADDRESS_SOURCES(address), value);
    }
}

static void store_part(Simd *simd, Run run, SimdAddress address, const Columns given) {
    SimdBuilder *const out = simd->out;
    const SimdAccess *const access = run.access;
    if (is_packed(run)) {
        EMIT_EFFECT(out, access->bytes == SIMD_WORD_BYTES ? SIMD_VSTORE : SIMD_VSTORE8 + access->bytes / 2,
                    ADDRESS_SOURCES(address), given[0]);
    } else if (access->count == SIMD_MOST_WORDS) {
        Columns rows;
        memcpy(rows, given, sizeof rows);
        simd_transpose(out, rows);
        for (uint32_t lane = 0; lane < simd->lanes; lane++, address.displacement += run.stride)
            EMIT_EFFECT(out, SIMD_VSTORE_QUAD, ADDRESS_SOURCES(address), rows[lane % SIMD_QUAD_LANES],
                        mir_immediate(lane / SIMD_QUAD_LANES));
    } else {
        for (uint32_t index = 0; index < access->count; index++, address.displacement += SIMD_WORD_BYTES) {
            simd_open_lanes(simd, given[index], 0);
            for (uint32_t lane = 0; lane < simd->lanes; lane++)
                EMIT_EFFECT(out, simd_scalar_opcode(access),
                            ADDRESS_SOURCES(simd_displaced(address, lane * run.stride)),
                            simd_read_lane(simd, given[index], 0, lane));
        }
    }
}

/* Lane 0 may be out of range where others are not, so its index counts as signed. */
static void store_masked(Simd *simd, const SimdAccess *access, MirOperand vector) {
    SimdBuilder *const out = simd->out;
    SimdScatter scatter = simd_reach_each(simd, access);
    const MirOperand mask = simd_as_vector(out, scatter.mask);
    scatter.address.index = EMIT_LONG(out, MIR_SEXT, EMIT_WORD(out, SIMD_VFIRST, scatter.address.index));
    EMIT_EFFECT(out, SIMD_VSTORE_MASKED, ADDRESS_SOURCES(scatter.address), vector, mask);
}

static void store_run(Simd *simd, Run run) {
    SimdBuilder *const out = simd->out;
    const SimdAccess *const access = run.access;
    const uint32_t first = simd->part;
    Columns parts[SIMD_MOST_PARTS] = {0};
    for (simd->part = first; simd->part < first + run.parts; simd->part++)
        for (uint32_t index = 0; index < access->count; index++)
            parts[simd->part][index] = simd_vector(simd, access->instruction->sources[MIR_DATA + index]);
    simd->part = first;
    const SimdReach reach = simd_reach_all(simd, access, access->bytes * access->count, run.parts);
    Detour detour = {0};
    if (simd_is_masked(simd))
        simd_go_on_if_all(simd, run.parts, slow_path(out, &detour));
    require_range(out, &detour, reach);
    for (uint32_t part = 0; part < run.parts; part++)
        store_part(simd, run, simd_displaced(reach.address, part * simd->lanes * run.stride),
                   parts[first + part]);
    if (detour.slow) {
        begin_slow_path(out, detour);
        for (; simd->part < first + run.parts; simd->part++) {
            /* With an extra offset the lanes' positions are clamped, and lane 0's no longer leads to the
             * others. */
            if (is_packed(run) && access->bytes == SIMD_WORD_BYTES && access->extra.kind == MIR_NONE &&
                simd_has(out, SIMD_VSTORE_MASKED))
                store_masked(simd, access, parts[simd->part][0]);
            else
                simd_access_by_lane(simd, access, NULL);
        }
        end_slow_path(out, detour);
    }
    simd->part = first + run.parts - 1;
}

/* A loop over the active lanes would mispredict, so the others repeat the first active one's store. */
static void scatter(Simd *simd, const SimdAccess *access) {
    SimdBuilder *const out = simd->out;
    SimdScatter lanes = simd_reach_each(simd, access);
    MirOperand vectors[] = {lanes.address.index, simd_vector(simd, access->instruction->sources[MIR_DATA])};
    MirBlock *const done = mir_new_block(out->function);
    if (lanes.mask.kind != MIR_NONE) {
        const MirOperand active = EMIT_WORD(out, SIMD_VBITS, lanes.mask);
        simd_go_on_if(out, (SimdComparison){SIMD_NOT_EQUAL, active, mir_immediate(0)}, done);
        const MirOperand first = EMIT_VECTOR(out, SIMD_VBROADCAST, EMIT_WORD(out, SIMD_LOWEST_ONE, active));
        for (uint32_t index = 0; index < COUNT_OF(vectors); index++)
            vectors[index] = simd_blend(out, lanes.mask, vectors[index],
                                        EMIT_VECTOR(out, SIMD_VSHUFFLE, vectors[index], first));
    }
    lanes.address.index = vectors[0];
    simd_scatter_all(simd, simd_scalar_opcode(access), lanes.address, vectors[1]);
    simd_jump(out, done);
    simd_begin_block(out, done);
}

static void store(Simd *simd, Run run) {
    const SimdAccess *const access = run.access;
    if (run.stride && run.stride != SIMD_IRREGULAR)
        store_run(simd, run);
    else if (run.stride && access->count == 1 && lanes_agree(simd_shape(simd, access->region)))
        scatter(simd, access);
    else
        simd_access_by_lane(simd, access, NULL);
}

/* ---- Any access ---- */

static bool is_all_uniform(const Simd *simd, const MirInstruction *instruction) {
    MIR_FOR_EACH_SOURCE (source, instruction)
        if (simd_shape(simd, *source).kind > SHAPE_UNIFORM)
            return false;
    return true;
}

static void access_memory(Simd *simd, const MirInstruction *instruction) {
    const SimdAccess access = simd_access(instruction);
    const bool is_store = instruction->opcode == MIR_STORE;
    if (is_store && is_all_uniform(simd, instruction)) {
        store_once(simd, &access);
        return;
    }
    /* Where lanes have parted at will, a part is likelier to be all active than the whole group. */
    const bool is_one_run = simd_spans_parts(simd, &access) && !(is_store && simd->active.parts);
    const Run run = {&access, simd_lane_stride(simd, &access), is_one_run ? simd->parts : 1};
    for (; simd->part < (is_store ? simd->parts : simd_parts_of(simd, instruction->results[0])); simd->part++)
        (is_store ? store : load)(simd, run);
}

static void fence(Simd *simd, uint32_t order) {
    if (!order || (simd->out->machine->keeps_order && !(order & MIR_SEQUENTIAL)))
        return;
    simd_emit(simd->out, MIR_FENCE, SIMD_NO_RESULT, NULL, 0);
    simd->out->block->last->flags = (uint16_t)order;
}

/* A workgroup runs on one thread, so only what other workgroups can see needs fences. One pair serves an
 * atomic in all lanes. A sequential atomic has a full fence after it, and so a sequential load needs none
 * before it. */
void simd_memory(Simd *simd, const MirInstruction *instruction) {
    uint32_t order = instruction->flags & MIR_WORKGROUP ? 0 : instruction->flags & MIR_ORDERS;
    if (instruction->opcode == MIR_FENCE) {
        fence(simd, order);
        return;
    }
    if (simd->out->machine->keeps_order || instruction->sources[MIR_SPACE].value == MIR_SPACE_SHARED)
        order = 0;
    fence(simd, order & MIR_RELEASE);
    access_memory(simd, instruction);
    fence(simd, order & MIR_SEQUENTIAL ? order : order & MIR_ACQUIRE);
}
