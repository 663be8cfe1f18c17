/* Instructions that the active invocations of a subgroup, or of a workgroup, do together. */
#include "interp/scalar.h"

/* The active invocations of one group. A lane is an invocation's place in the whole group. */
typedef struct {
    const uint32_t *members;
    uint32_t count;
    uint32_t first_invocation, size;
} Team;

/* Operand 0 of each of these instructions is its scope. */
enum { FIRST = 1, SECOND, THIRD };

static Value argument_in(const Machine *machine, uint32_t index, uint32_t invocation) {
    require(machine, has_argument(machine, index));
    return value_in(machine, value_at(machine->instruction, index), invocation);
}

static bool reduction_of(uint32_t opcode, Reduction *reduction) {
    static const struct {
        uint32_t opcode;
        Reduction reduction;
    } table[] = {
        {OpGroupNonUniformIAdd, REDUCE_ADD},
        {OpGroupNonUniformFAdd, REDUCE_ADD},
        {OpGroupNonUniformIMul, REDUCE_MULTIPLY},
        {OpGroupNonUniformFMul, REDUCE_MULTIPLY},
        {OpGroupNonUniformSMin, REDUCE_SIGNED_MIN},
        {OpGroupNonUniformSMax, REDUCE_SIGNED_MAX},
        {OpGroupNonUniformUMin, REDUCE_MIN},
        {OpGroupNonUniformUMax, REDUCE_MAX},
        {OpGroupNonUniformFMin, REDUCE_MIN},
        {OpGroupNonUniformFMax, REDUCE_MAX},
        {OpGroupNonUniformBitwiseAnd, REDUCE_AND},
        {OpGroupNonUniformLogicalAnd, REDUCE_AND},
        {OpGroupNonUniformBitwiseOr, REDUCE_OR},
        {OpGroupNonUniformLogicalOr, REDUCE_OR},
        {OpGroupNonUniformBitwiseXor, REDUCE_XOR},
        {OpGroupNonUniformLogicalXor, REDUCE_XOR},
        {OpGroupIAdd, REDUCE_ADD},
        {OpGroupFAdd, REDUCE_ADD},
        {OpGroupSMin, REDUCE_SIGNED_MIN},
        {OpGroupSMax, REDUCE_SIGNED_MAX},
        {OpGroupUMin, REDUCE_MIN},
        {OpGroupUMax, REDUCE_MAX},
        {OpGroupFMin, REDUCE_MIN},
        {OpGroupFMax, REDUCE_MAX},
    };
    for (uint32_t index = 0; index < COUNT_OF(table); index++) {
        if (table[index].opcode == opcode) {
            *reduction = table[index].reduction;
            return true;
        }
    }
    return false;
}

/* Whether a GroupOperation takes the value of lane `other` into the result of `lane`. */
static bool takes_in(const Machine *machine, uint32_t operation, uint32_t lane, uint32_t other) {
    switch (operation) {
    case GroupOperationReduce: return true;
    case GroupOperationInclusiveScan: return other <= lane;
    case GroupOperationExclusiveScan: return other < lane;
    case GroupOperationClusteredReduce: {
        const uint64_t cluster = argument(machine, THIRD).cells->bits;
        require(machine, cluster);
        return other / cluster == lane / cluster;
    }
    default: stop_unsupported(machine);
    }
}

static void reduce_team(const Machine *machine, const Team *team, Reduction reduction, uint32_t operation,
                        uint32_t operand) {
    const Value result = result_of(machine);
    const uint32_t lane = machine->invocation - team->first_invocation;
    for (uint64_t index = 0; index < result.type->cell_count; index++) {
        Cell total = reduction_identity(reduction, result.type);
        bool is_first = true;
        for (uint32_t member = 0; member < team->count; member++) {
            if (!takes_in(machine, operation, lane, team->members[member] - team->first_invocation))
                continue;
            const Cell cell = *cell_at(argument_in(machine, operand, team->members[member]), index);
            total = is_first ? cell : reduce_pair(reduction, result.type, total, cell);
            is_first = false;
        }
        result.cells[index] = total;
    }
}

/* The value of a lane that is not active is undefined. */
static void read_lane(const Machine *machine, const Team *team, uint64_t lane) {
    make_undefined(result_of(machine));
    if (has_argument(machine, SECOND) && argument(machine, SECOND).cells->undefined)
        return;
    for (uint32_t member = 0; member < team->count; member++)
        if (team->members[member] - team->first_invocation == lane)
            copy_value(machine, result_of(machine), argument_in(machine, FIRST, team->members[member]));
}

static Cell all_equal(const Machine *machine, const Team *team) {
    const Value own = argument(machine, FIRST);
    const uint32_t width = own.type->width;
    bool equal = true, undefined = false;
    for (uint32_t member = 0; member < team->count; member++) {
        for (uint64_t index = 0; index < own.type->cell_count; index++) {
            const Cell a = own.cells[index],
                       b = argument_in(machine, FIRST, team->members[member]).cells[index];
            equal &= own.type->is_float ? decode_real(a.bits, width) == decode_real(b.bits, width)
                                        : a.bits == b.bits;
            undefined |= b.undefined != 0;
        }
    }
    return make_cell(equal, 1, undefined);
}

static void take_ballot(const Machine *machine, const Team *team) {
    const Value result = result_of(machine);
    memset(result.cells, 0, result.type->cell_count * sizeof(Cell));
    for (uint32_t member = 0; member < team->count; member++) {
        const uint32_t lane = team->members[member] - team->first_invocation;
        const Cell vote = *argument_in(machine, FIRST, team->members[member]).cells;
        cell_at(result, lane / 32)->bits |= vote.bits << lane % 32;
        cell_at(result, lane / 32)->undefined |= (uint64_t)(vote.undefined != 0) << lane % 32;
    }
}

static Cell read_ballot(const Machine *machine, const Team *team, uint32_t opcode) {
    const Value words = argument(machine, opcode == OpGroupNonUniformBallotBitCount ? SECOND : FIRST);
    const Cell low = *cell_at(words, 0), high = *cell_at(words, 1);
    const uint64_t ballot = low_bits(high.bits << 32 | low.bits, team->size);
    bool undefined = low_bits(high.undefined << 32 | low_bits(low.undefined, 32), team->size);
    const uint32_t lane = machine->invocation - team->first_invocation;
    uint64_t answer = 0;
    if (opcode == OpGroupNonUniformBallotBitCount) {
        for (uint32_t other = 0; other < LARGEST_SUBGROUP; other++)
            answer +=
                (ballot >> other & 1) && takes_in(machine, literal_argument(machine, FIRST), lane, other);
    } else if (opcode == OpGroupNonUniformBallotFindLSB || opcode == OpGroupNonUniformBallotFindMSB) {
        answer = significant_bits(opcode == OpGroupNonUniformBallotFindLSB ? ballot & -ballot : ballot) - 1;
        undefined |= !ballot;
    } else {
        const Cell bit = opcode == OpGroupNonUniformInverseBallot ? (Cell){.bits = lane}
                                                                  : *argument(machine, SECOND).cells;
        answer = ballot >> bit.bits % LARGEST_SUBGROUP & 1;
        undefined |= bit.undefined || bit.bits >= team->size;
    }
    return make_cell(answer, result_of(machine).type->width, undefined);
}

/* The invocation that a local id of one, two or three dimensions names. */
static uint64_t linear_id(const Machine *machine, Value id) {
    uint64_t linear = 0;
    for (uint64_t axis = id.type->cell_count < 3 ? id.type->cell_count : 3; axis--;)
        linear = linear * machine->local_size[axis] + id.cells[axis].bits;
    return linear;
}

static void run_member(const Machine *machine, const Team *team, uint32_t opcode) {
    Cell *const result = result_of(machine).cells;
    const uint64_t lane = machine->invocation - team->first_invocation;
    const uint64_t second = has_argument(machine, SECOND) ? argument(machine, SECOND).cells->bits : 0;
    Reduction reduction;
    switch (opcode) {
    case OpGroupNonUniformElect:
        *result = make_cell(machine->invocation == team->members[0], 1, false);
        break;
    case OpGroupAll:
    case OpGroupNonUniformAll: reduce_team(machine, team, REDUCE_AND, GroupOperationReduce, FIRST); break;
    case OpGroupAny:
    case OpGroupNonUniformAny: reduce_team(machine, team, REDUCE_OR, GroupOperationReduce, FIRST); break;
    case OpGroupNonUniformAllEqual: *result = all_equal(machine, team); break;
    case OpGroupBroadcast: read_lane(machine, team, linear_id(machine, argument(machine, SECOND))); break;
    case OpGroupNonUniformBroadcast:
    case OpGroupNonUniformShuffle: read_lane(machine, team, second); break;
    case OpGroupNonUniformBroadcastFirst:
        read_lane(machine, team, team->members[0] - team->first_invocation);
        break;
    case OpGroupNonUniformShuffleXor: read_lane(machine, team, lane ^ second); break;
    case OpGroupNonUniformShuffleUp: read_lane(machine, team, lane - second); break;
    case OpGroupNonUniformShuffleDown: read_lane(machine, team, lane + second); break;
    case OpGroupNonUniformQuadBroadcast:
        read_lane(machine, team, second < 4 ? lane / 4 * 4 + second : UINT64_MAX);
        break;
    case OpGroupNonUniformQuadSwap: read_lane(machine, team, lane ^ (second + 1)); break;
    case OpGroupNonUniformRotateKHR: {
        const uint64_t cluster =
            has_argument(machine, THIRD) ? argument(machine, THIRD).cells->bits : team->size;
        require(machine, cluster);
        read_lane(machine, team, lane / cluster * cluster + (lane + second) % cluster);
        break;
    }
    case OpGroupNonUniformBallot: take_ballot(machine, team); break;
    case OpGroupNonUniformInverseBallot:
    case OpGroupNonUniformBallotBitExtract:
    case OpGroupNonUniformBallotBitCount:
    case OpGroupNonUniformBallotFindLSB:
    case OpGroupNonUniformBallotFindMSB: *result = read_ballot(machine, team, opcode); break;
    default:
        if (!reduction_of(opcode, &reduction))
            stop_unsupported(machine);
        reduce_team(machine, team, reduction, literal_argument(machine, FIRST), SECOND);
    }
}

bool run_collective(Machine *machine, uint32_t opcode) {
    if (!is_kind(opcode, KIND_GROUP | KIND_SUBGROUP))
        return false;
    const bool is_workgroup = argument(machine, 0).cells->bits == ScopeWorkgroup;
    const uint32_t size = is_workgroup ? machine->invocation_count : machine->code->subgroup_size;
    const Words active = machine->active;
    for (uint32_t start = 0; start < active.count;) {
        Team team = {active.items + start, 0, active.items[start] / size * size, size};
        while (start + team.count < active.count && team.members[team.count] < team.first_invocation + size)
            team.count++;
        for (uint32_t member = 0; member < team.count; member++) {
            machine->invocation = team.members[member];
            run_member(machine, &team, opcode);
        }
        start += team.count;
    }
    return true;
}
