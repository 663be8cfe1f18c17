/* The rules of an ALU clause: slots, ports, locked lines, and the state that lasts only within a clause. */
#include "target/r600/simulator/rules.h"

/* What earlier bundles of the clause have left. */
typedef struct {
    const R600Alu *previous[R600_SLOT_COUNT];
    uint32_t queued;
    bool has_index, has_predicate, has_updated_mask;
} History;

/* What the instructions of one bundle have claimed so far. */
typedef struct {
    const R600Alu *slots[R600_SLOT_COUNT];
    const R600Source *gpr_ports[R600_READ_CYCLES][R600_CHANNELS];
    uint32_t constant_ports[R600_MOST_CONSTANT_PORTS];
    uint32_t constant_port_count;
    uint32_t lds_operations, pushes, pops, index_loads, predicate_updates;
    bool uses_index;
} Claims;

static const char slot_names[] = "xyzwt";

/* ---- Slots ---- */

static void claim_slots(const R600Checker *checker, const R600DecodedBundle *bundle, Claims *claims) {
    if (bundle->count > R600_SLOT_COUNT)
        r600_refuse(checker, "the bundle has %u instructions, and there are five slots", bundle->count);
    for (uint32_t index = 0; index < bundle->count; index++) {
        const R600Alu *const alu = &bundle->instructions[index];
        const R600OpcodeInfo *const info = &checker->chip->opcodes[alu->opcode];
        const uint32_t slot = bundle->slots[index];
        r600_decline_if(checker, alu->opcode == R600_UNKNOWN, "an unknown ALU opcode");
        if (slot == R600_SLOT_TRANS &&
            (info->slots == R600_IN_VECTOR_SLOT || info->slots == R600_IN_FOUR_SLOTS))
            r600_refuse(checker, "%s needs slot %c, which is taken", info->name, slot_names[alu->channel]);
        if (claims->slots[slot])
            r600_refuse(checker, "two instructions need the trans slot");
        if (index && slot < bundle->slots[index - 1])
            r600_refuse(checker, "slot %c comes after slot %c", slot_names[slot],
                        slot_names[bundle->slots[index - 1]]);
        claims->slots[slot] = alu;
    }
}

static void check_four_slots(const R600Checker *checker, const Claims *claims, const R600Alu *alu) {
    for (uint32_t slot = R600_SLOT_X; slot <= R600_SLOT_W; slot++)
        if (!claims->slots[slot] || claims->slots[slot]->opcode != alu->opcode ||
            claims->slots[slot]->predicate != alu->predicate)
            r600_refuse(checker, "%s must fill all four vector slots, under one predicate",
                        checker->chip->opcodes[alu->opcode].name);
}

/* ---- Ports ---- */

static bool same_gpr(const R600Source *first, const R600Source *second) {
    return first->select == second->select && first->channel == second->channel &&
           first->relative == second->relative;
}

static void claim_gpr_port(const R600Checker *checker, Claims *claims, const R600Source *source,
                           uint32_t cycle) {
    const R600Source **const port = &claims->gpr_ports[cycle][source->channel];
    if (*port && !same_gpr(*port, source))
        r600_refuse(checker, "T%u and T%u both need the GPR port of channel %c in cycle %u", (*port)->select,
                    source->select, "XYZW"[source->channel], cycle);
    *port = source;
}

static void claim_constant_port(const R600Checker *checker, Claims *claims, const R600Control *clause,
                                const R600Source *source) {
    const uint32_t set = r600_cache_set(source->select);
    const R600Lock *const lock = &clause->locks[set];
    const uint32_t index = source->select % R600_CACHE_SET_SELECTS;
    if (index >= lock->mode * R600_CACHE_LINE)
        r600_refuse(checker, "KC%u[%u] is outside the lines that the clause locks", set, index);
    const uint32_t part = r600_cache_word(clause, source) / checker->chip->constant_port_width;
    const uint32_t wanted = part * R600_CONSTANT_BUFFERS + lock->buffer;
    for (uint32_t port = 0; port < claims->constant_port_count; port++)
        if (claims->constant_ports[port] == wanted)
            return;
    if (claims->constant_port_count == checker->chip->constant_ports)
        r600_refuse(checker, "the bundle needs more than %u constant ports", checker->chip->constant_ports);
    claims->constant_ports[claims->constant_port_count++] = wanted;
}

static uint32_t count_constants(const R600Alu *alu, uint32_t source_count) {
    uint32_t count = 0;
    for (uint32_t index = 0; index < source_count; index++) {
        const R600SourceKind kind = r600_source_kind(alu->sources[index].select);
        count += kind == R600_SOURCE_CACHE || kind == R600_SOURCE_LITERAL || kind == R600_SOURCE_INLINE;
    }
    return count;
}

static void claim_ports(const R600Checker *checker, Claims *claims, const R600Control *clause,
                        uint32_t slot) {
    const R600Chip *const chip = checker->chip;
    const R600Alu *const alu = claims->slots[slot];
    const uint32_t source_count = chip->opcodes[alu->opcode].source_count;
    const bool is_trans = slot == R600_SLOT_TRANS;
    if (alu->swizzle >= (is_trans ? R600_TRANS_SWIZZLES : R600_VECTOR_SWIZZLES))
        r600_refuse(checker, "slot %c has no bank swizzle %u", slot_names[slot], alu->swizzle);
    const uint8_t *const cycles =
        is_trans ? chip->trans_cycles[alu->swizzle] : chip->vector_cycles[alu->swizzle];
    /* The trans unit spends its first cycles on constants. */
    const uint32_t first_cycle = is_trans ? count_constants(alu, source_count) : 0;
    if (first_cycle > chip->trans_constants)
        r600_refuse(checker, "the trans instruction has more than %u constants", chip->trans_constants);
    for (uint32_t index = 0; index < source_count; index++) {
        const R600Source *const source = &alu->sources[index];
        const R600SourceKind kind = r600_source_kind(source->select);
        if ((kind == R600_SOURCE_GPR || kind == R600_SOURCE_PREVIOUS) && cycles[index] < first_cycle)
            r600_refuse(checker, "the trans instruction reads a register in cycle %u, which a constant needs",
                        cycles[index]);
        if (kind == R600_SOURCE_GPR && (is_trans || index != 1 || !same_gpr(source, &alu->sources[0])))
            claim_gpr_port(checker, claims, source, cycles[index]);
        if (kind == R600_SOURCE_CACHE)
            claim_constant_port(checker, claims, clause, source);
        if (kind == R600_SOURCE_QUEUE && alu->swizzle >= chip->queue_swizzles)
            r600_refuse(checker, "the LDS queue cannot be read under bank swizzle %u", alu->swizzle);
    }
}

/* ---- What lasts only within a clause ---- */

static void check_forwarding(const R600Checker *checker, const History *history, const R600Alu *alu,
                             const R600Source *source) {
    const uint32_t slot = source->select == R600_SELECT_PS ? R600_SLOT_TRANS : source->channel;
    const R600Alu *const producer = history->previous[slot];
    if (!producer || checker->chip->opcodes[producer->opcode].format == R600_FORMAT_LDS ||
        !checker->chip->opcodes[producer->opcode].source_count)
        r600_refuse(checker,
                    "PV or PS is read, and the bundle before in this clause has no result in slot %c",
                    slot_names[slot]);
    if (producer->predicate != R600_ALWAYS && producer->predicate != alu->predicate)
        r600_refuse(checker, "PV or PS is read under another predicate than it was written");
}

static void check_sources(const R600Checker *checker, const History *history, Claims *claims,
                          const R600Alu *alu) {
    for (uint32_t index = 0; index < checker->chip->opcodes[alu->opcode].source_count; index++) {
        const R600Source *const source = &alu->sources[index];
        const R600SourceKind kind = r600_source_kind(source->select);
        r600_decline_if(checker, kind == R600_SOURCE_UNKNOWN, "an unknown source select");
        r600_decline_if(checker, source->relative && kind != R600_SOURCE_GPR, "indexing anything but GPRs");
        if (kind == R600_SOURCE_GPR)
            r600_check_gpr(checker, source->select);
        if (kind == R600_SOURCE_PREVIOUS)
            check_forwarding(checker, history, alu, source);
        if (kind == R600_SOURCE_QUEUE && !history->queued)
            r600_refuse(checker, "the LDS queue is read while it is empty");
        claims->pops += source->select == R600_SELECT_QUEUE_A_POP;
        claims->uses_index |= source->relative;
    }
}

static void check_predication(const R600Checker *checker, History *history, Claims *claims,
                              const R600Alu *alu) {
    if (alu->predicate != R600_ALWAYS && alu->predicate != R600_IF_CLEAR && alu->predicate != R600_IF_SET)
        r600_refuse(checker, "predicate select %u is reserved", alu->predicate);
    if (alu->predicate != R600_ALWAYS && !history->has_predicate)
        r600_refuse(checker, "an instruction is predicated before the clause sets the predicate");
    if (!alu->update_mask && !alu->update_predicate)
        return;
    if (alu->opcode < R600_PRED_SETE || alu->opcode > R600_PRED_SETGE_UINT)
        r600_refuse(checker, "only a PRED_SET can update the predicate or the mask");
    if (alu->update_mask && history->has_updated_mask)
        r600_refuse(checker, "the clause updates the mask twice");
    history->has_updated_mask |= alu->update_mask;
    claims->predicate_updates += alu->update_predicate;
}

static void check_instruction(const R600Checker *checker, History *history, Claims *claims,
                              const R600Alu *alu) {
    const R600OpcodeInfo *const info = &checker->chip->opcodes[alu->opcode];
    r600_decline_if(checker, alu->index_mode, "an index other than AR.x");
    r600_decline_if(checker, alu->lds_offset, "the offset of an LDS operation");
    if (info->slots == R600_IN_FOUR_SLOTS)
        check_four_slots(checker, claims, alu);
    if (alu->write)
        r600_check_gpr(checker, alu->gpr);
    check_sources(checker, history, claims, alu);
    check_predication(checker, history, claims, alu);
    claims->uses_index |= alu->write && alu->relative;
    claims->index_loads += alu->opcode == R600_MOVA_INT;
    claims->lds_operations += info->format == R600_FORMAT_LDS;
    claims->pushes += info->returns;
}

static void check_bundle(const R600Checker *checker, History *history, const R600Control *clause,
                         const R600DecodedBundle *bundle) {
    Claims claims = {0};
    claim_slots(checker, bundle, &claims);
    for (uint32_t index = 0; index < bundle->count; index++) {
        check_instruction(checker, history, &claims, &bundle->instructions[index]);
        claim_ports(checker, &claims, clause, bundle->slots[index]);
    }
    if (claims.uses_index && (!history->has_index || claims.index_loads))
        r600_refuse(checker, "AR must be loaded earlier in the clause, and not by the bundle that uses it");
    if (claims.index_loads > 1 || claims.predicate_updates > 1)
        r600_refuse(checker, "the bundle sets AR or the predicate twice");
    if (claims.lds_operations > 1 || claims.pops > 1)
        r600_refuse(checker, "the bundle has two LDS operations, or pops the queue twice");
    memcpy(history->previous, claims.slots, sizeof claims.slots);
    history->queued += claims.pushes - claims.pops;
    history->has_index |= claims.index_loads;
    history->has_predicate |= claims.predicate_updates;
}

void r600_check_alu_clause(R600Checker *checker, const R600Step *step) {
    const R600Control *const clause = &step->control;
    if (clause->count > checker->chip->alu_clause_slots)
        r600_refuse(checker, "an ALU clause holds %u slots, not %u", checker->chip->alu_clause_slots,
                    clause->count);
    for (uint32_t set = 0; set < R600_MOST_CACHE_SETS; set++) {
        const R600Lock *const lock = &clause->locks[set];
        r600_decline_if(checker, lock->mode == R600_LOCK_LOOP_INDEX || lock->index_mode,
                        "an indexed cache lock");
        if (lock->line + lock->mode > R600_CACHE_LINES)
            r600_refuse(checker, "KC%u locks a line past the end of the buffer", set);
    }
    History history = {0};
    for (uint32_t index = 0; index < step->bundles.count; index++) {
        checker->address = step->bundles.items[index].address;
        check_bundle(checker, &history, clause, &step->bundles.items[index]);
    }
    if (history.queued)
        r600_refuse(checker, "the clause ends with a value on the LDS queue");
}
