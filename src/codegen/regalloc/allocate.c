/* Allocates registers in one greedy walk forward through each block.
 *
 *     %2 = fadd %0, %1            v0 = fadd v0, slot[32]
 *     %3 = fma %4, %5, %2   =>    v0 = fma v1, v2, v0
 *
 * A value is loaded when an instruction needs it. With no register free, the one whose value is needed latest
 * is taken, and stored if its slot does not hold it already. Constants are made again and never stored. Hot
 * blocks go first, so the cold ones must fit between states that are already fixed.
 *
 * After Belady's rule for caches, as in Go's cmd/compile/internal/ssa/regalloc.go. */
#include "codegen/regalloc/regalloc.h"

#include "codegen/regalloc/allocator.h"

typedef struct {
    Allocator *allocator;
    ValueFacts *values;
    State state;
    const State *goal; /* what the loop's header, or the hot path, will expect */
    Registers beside;  /* those that were in use at the branch that leads here */
    const Loop *loop;
    Cursor cursor;
    uint32_t time;
} Walk;

static void occupy(Walk *walk, uint32_t number, uint32_t value) {
    walk->state.values[number] = value;
    walk->state.occupied |= REGISTER_BIT(number);
    walk->values[value].place = walk->values[value].latest = (uint8_t)number;
}

static void release(Walk *walk, uint32_t value) {
    const uint32_t number = walk->values[value].place;
    if (number == NOWHERE)
        return;
    walk->state.occupied &= ~REGISTER_BIT(number);
    walk->state.dirty &= ~REGISTER_BIT(number);
    walk->values[value].place = NOWHERE;
}

static void evict(Walk *walk, uint32_t number) {
    if (walk->state.dirty & REGISTER_BIT(number))
        regalloc_insert_spill(walk->allocator, walk->cursor, walk->state.values[number], number);
    release(walk, walk->state.values[number]);
}

/* Frees one of these registers. A value that needs no store counts as twice as far. */
static uint32_t evict_furthest(Walk *walk, Registers candidates) {
    uint32_t best = 0;
    uint64_t furthest = 0;
    FOR_EACH_REGISTER (number, candidates) {
        const uint64_t distance =
            (regalloc_next_use(walk->allocator, walk->loop, walk->state.values[number], walk->time + 1) + 1)
            << !(walk->state.dirty & REGISTER_BIT(number));
        if (distance > furthest) {
            furthest = distance;
            best = number;
        }
    }
    evict(walk, best);
    return best;
}

static Registers as_set(uint32_t place) {
    return place == NOWHERE ? 0 : REGISTER_BIT(place);
}

static Registers goal_of(const Walk *walk, uint32_t value) {
    return walk->values[value].crosses_blocks ? as_set(place_in(walk->allocator, walk->goal, value)) : 0;
}

/* Empties a register now if the hot path will want its value in no register, and so in its slot. */
static void clear_goal(Walk *walk, Registers wanted) {
    FOR_EACH_REGISTER (number, wanted & walk->state.occupied)
        if (!goal_of(walk, walk->state.values[number]))
            evict(walk, number);
}

/* An empty register for a value, outside `locked`. Taking one of `tied` saves a move. A variable that both
 * arms of a branch write had best have one register, which the second arm must find free. */
static uint32_t choose(Walk *walk, uint32_t value, Registers locked, Registers tied) {
    const ValueFacts *const facts = &walk->values[value];
    const Registers allowed = allocatable(walk->allocator, facts->bank) & ~locked;
    if (walk->cursor.block->is_cold)
        clear_goal(walk, goal_of(walk, value) & allowed);
    Registers choices = allowed & ~walk->state.occupied;
    if (!choices)
        return evict_furthest(walk, allowed);
    const ValueFacts *const heir = &walk->values[facts->heir];
    const Registers wishes[] = {goal_of(walk, value),
                                tied,
                                facts->heir == value ? 0 : goal_of(walk, facts->heir),
                                heir->is_variable ? as_set(heir->latest) : 0,
                                heir->is_variable ? ~walk->beside : 0,
                                ~walk->goal->occupied,
                                as_set(facts->latest),
                                as_set(heir->latest)};
    for (uint32_t index = 0; index < COUNT_OF(wishes); index++)
        choices = choices & wishes[index] ? choices & wishes[index] : choices;
    return lowest_one(choices);
}

static void assign(const Walk *walk, MirOperand *operand, uint32_t number) {
    const uint8_t low_bits = allocated_low_bits(walk->allocator->function, *operand);
    *operand = mir_physical(number);
    operand->low_bits = low_bits;
}

/* Whether two more reads follow within the block, with no write or barrier before them. */
static bool is_read_again_soon(const Walk *walk, uint32_t value) {
    const BlockFacts *const block = &walk->allocator->blocks[walk->cursor.block->id];
    const uint32_t *const next = regalloc_event_from(walk->allocator, value, walk->time + 1);
    const uint32_t end = block->first_barrier > walk->time  ? block->first_barrier
                         : block->last_barrier > walk->time ? block->last_barrier
                                                            : block->end;
    return next + 1 < walk->allocator->events + walk->values[value + 1].first_event && next[1] <= end &&
           (next[0] | next[1]) % 2 == 0;
}

/* Whether a source that is in its slot is better read from there than loaded. */
static bool is_read_in_place(const Walk *walk, const MirInstruction *instruction, uint32_t index,
                             uint32_t deaths) {
    const uint32_t value = instruction->sources[index].value;
    if (walk->values[value].constant ||
        !(constraints_of(walk->allocator, instruction)->memory_sources >> index & 1))
        return false;
    MIR_FOR_EACH_SOURCE (other, instruction)
        if (mir_is_memory(*other) ||
            (other != &instruction->sources[index] && other->kind == MIR_VIRTUAL && other->value == value))
            return false;
    const Registers empty = allocatable(walk->allocator, walk->values[value].bank) & ~walk->state.occupied;
    return deaths >> index & 1 || !(empty & (empty - 1)) || !is_read_again_soon(walk, value);
}

/* Brings the sources into registers outside `locked`, and returns which registers they are in. */
static Registers load_sources(Walk *walk, MirInstruction *instruction, uint32_t deaths, Registers locked) {
    Registers used = 0;
    MIR_FOR_EACH_SOURCE (source, instruction)
        used |= source->kind == MIR_VIRTUAL ? as_set(walk->values[source->value].place) : 0;
    for (uint32_t index = instruction->source_count; index--;) {
        MirOperand *const source = &instruction->sources[index];
        const uint32_t value = source->value;
        if (source->kind != MIR_VIRTUAL)
            continue;
        if (walk->values[value].place == NOWHERE && is_read_in_place(walk, instruction, index, deaths)) {
            assign(walk, source, 0);
            regalloc_use_slot(walk->allocator, source, value);
            continue;
        }
        if (walk->values[value].place == NOWHERE) {
            const uint32_t number = choose(walk, value, used | locked, 0);
            regalloc_insert_reload(walk->allocator, walk->cursor, value, number);
            occupy(walk, number, value);
            used |= REGISTER_BIT(number);
        }
        assign(walk, source, walk->values[value].place);
    }
    return used;
}

/* The registers of those sources that have a bit in `sources`. */
static Registers registers_of(const MirInstruction *instruction, uint32_t sources) {
    Registers registers = 0;
    FOR_EACH_REGISTER (index, sources & ~DEAD_RESULT)
        if (instruction->sources[index].kind == MIR_PHYSICAL)
            registers |= REGISTER_BIT(instruction->sources[index].value);
    return registers;
}

static void release_all(Walk *walk, Registers registers) {
    FOR_EACH_REGISTER (number, registers & walk->state.occupied)
        release(walk, walk->state.values[number]);
}

static void define(Walk *walk, MirInstruction *instruction, uint32_t number, uint32_t deaths) {
    if (!(deaths & DEAD_RESULT)) {
        occupy(walk, number, instruction->results[0].value);
        walk->state.dirty |= REGISTER_BIT(number);
    }
    assign(walk, &instruction->results[0], number);
}

/* Gives an instruction the register that it destroys, as its last source. Returns it as a set. */
static Registers add_scratch(Walk *walk, MirInstruction *instruction, Registers dying, Registers used) {
    const uint32_t consumed = constraints_of(walk->allocator, instruction)->consumed_source;
    const uint32_t others = ((1U << instruction->source_count) - 1) & ~consumed;
    const Registers own = registers_of(instruction, consumed) & dying & ~registers_of(instruction, others);
    const Registers allowed =
        allocatable(walk->allocator, walk->values[instruction->results[0].value].bank) & ~used;
    const Registers choices = own ? own : allowed & ~walk->state.occupied;
    const uint32_t number = choices ? highest_one(choices) : evict_furthest(walk, allowed);
    instruction->sources[instruction->source_count - 1] = mir_physical(number);
    return REGISTER_BIT(number);
}

/* Of the registers of some sources, one whose value needs no store to be given up, and that no later block
 * expects there; or none. Loading it again costs no more than a move, and often nothing. */
static Registers expendable(const Walk *walk, Registers registers) {
    FOR_EACH_REGISTER (number, registers & walk->state.occupied & ~walk->state.dirty)
        if (!goal_of(walk, walk->state.values[number]))
            return REGISTER_BIT(number);
    return 0;
}

static void allocate_ordinary(Walk *walk, MirInstruction *instruction, uint32_t deaths) {
    const Constraints *const constraints = constraints_of(walk->allocator, instruction);
    const Registers taken = constraints->clobbers | constraints->result;
    FOR_EACH_REGISTER (number, walk->state.occupied & taken)
        evict(walk, number);
    if (constraints->consumed_source)
        mir_add_source(walk->allocator->function, instruction, mir_none());
    Registers used = load_sources(walk, instruction, deaths, taken) | taken;
    Registers dying = registers_of(instruction, deaths);
    const Registers overwritten =
        registers_of(instruction, constraints->tied_sources | constraints->consumed_source);
    if (!(overwritten & dying) && !constraints->can_keep_sources)
        dying |= expendable(walk, overwritten);
    if (constraints->consumed_source)
        used |= add_scratch(walk, instruction, dying, used);
    release_all(walk, dying);
    if (!instruction->result_count)
        return;
    Registers tied = registers_of(instruction, constraints->tied_sources) & dying;
    if (constraints->can_keep_sources && instruction->sources[1].kind == MIR_IMMEDIATE)
        tied &= ~walk->goal->occupied; /* a later result may need a move for want of it */
    define(walk, instruction,
           constraints->result ? lowest_one(constraints->result)
                               : choose(walk, instruction->results[0].value,
                                        constraints->is_early ? used & ~tied : taken, tied),
           deaths);
}

/* Makes the constant in the result's register, which leaves the copy nothing to do. */
static void copy_constant(Walk *walk, MirInstruction *copy, uint32_t deaths) {
    const uint32_t constant = copy->sources[0].value;
    if (deaths & 1)
        release(walk, constant);
    const uint32_t number = choose(walk, copy->results[0].value, 0, 0);
    regalloc_insert_reload(walk->allocator, walk->cursor, constant, number);
    assign(walk, &copy->sources[0], number);
    define(walk, copy, number, deaths);
}

static bool is_constant(const Walk *walk, MirOperand operand) {
    return operand.kind == MIR_VIRTUAL && walk->values[operand.value].constant;
}

static void allocate_block(Allocator *allocator, MirBlock *block) {
    static const State no_goal = {0};
    BlockFacts *const facts = &allocator->blocks[block->id];
    regalloc_choose_entry_state(allocator, block);
    const MirBlock *const ahead = facts->loop ? facts->loop->header : facts->rejoin;
    Walk walk = {allocator,           allocator->values,
                 facts->entry,        ahead ? &allocator->blocks[ahead->id].entry : &no_goal,
                 .loop = facts->loop, .time = facts->start};
    if (block->predecessors.count == 1)
        walk.beside = allocator->blocks[block->predecessors.items[0]->id].exit.occupied;
    FOR_EACH_REGISTER (number, walk.state.occupied)
        occupy(&walk, number, walk.state.values[number]);
    MIR_FOR_EACH_INSTRUCTION (instruction, block) {
        const uint32_t deaths = allocator->deaths[walk.time % COLD_TIME / 2];
        walk.cursor = (Cursor){block, instruction};
        if (instruction->opcode == MIR_UNDEF)
            instruction->results[0] = mir_none(); /* whatever its slot holds will do */
        else if (instruction->result_count && is_constant(&walk, instruction->results[0]))
            mir_remove(instruction);
        else if (instruction->opcode == MIR_COPY && is_constant(&walk, instruction->sources[0]))
            copy_constant(&walk, instruction, deaths);
        else
            allocate_ordinary(&walk, instruction, deaths);
        walk.time += 2;
    }
    facts->exit = walk.state;
    facts->is_allocated = true;
    release_all(&walk, walk.state.occupied);
}

void allocate_registers(MirFunction *function, const RegisterFile *file) {
    Allocator allocator = {function, function->context, file, mir_file_count(function->target),
                           .order = function->blocks};
    regalloc_study_lives(&allocator);
    for (uint32_t is_cold = 0; is_cold < 2; is_cold++)
        MIR_FOR_EACH_BLOCK (block, function)
            if (block->is_cold == is_cold)
                allocate_block(&allocator, block);
    regalloc_join_states(&allocator);
    regalloc_assign_slots(&allocator);
}
