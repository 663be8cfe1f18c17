/* What the interpreter's files share.
 *
 * One workgroup runs at a time, and its invocations run in lock step: each instruction is done by all the
 * active ones before the next begins. A value is a flat row of cells, one for each scalar in it. Memory is a
 * set of regions with addresses of the interpreter's own, and every bit of either is defined or not. */
#ifndef SPRY_INTERP_MACHINE_H
#define SPRY_INTERP_MACHINE_H

#include "interp/world.h"
#include "ir/layout.h"

enum { QUAD_SIZE = 4 };

/* An instruction on much data counts as several steps. */
enum { CELLS_IN_STEP = 4, BYTES_IN_STEP = 512, STEPS_FOR_SITE = 16 /* each input or output of a world */ };

typedef struct {
    uint64_t bits;      /* zero above the scalar's width; of a pointer, its address */
    uint64_t undefined; /* a mask of `bits` */
    /* For pointers. */
    uint32_t region : 31; /* 1 + the index of the region that it was derived from, or 0 if that is lost */
    uint32_t stray : 1;   /* an index on the way was past its array */
    MatrixOrder order;
} Cell;

typedef struct Type Type;
typedef struct Races Races;
typedef struct WordHistory WordHistory;

typedef struct {
    const Type *type;
    uint64_t first_cell;

} Member;

struct Type {
    const Instruction *definition;
    uint32_t width; /* of a scalar, or of the scalars in a vector or matrix; 1 for a bool */
    bool is_float;
    bool is_scalar;
    bool is_opaque;  /* an image or the like, which is a scalar here */
    bool is_encoded; /* its scalars are floats of an encoding that is not IEEE 754's, and have no model */
    uint32_t rows, columns, holders; /* of a cooperative matrix, whose members are one invocation's share */
    uint64_t cell_count;
    uint64_t member_count;
    MemoryLayout memory;
    const Type *element; /* of a vector, matrix or array */
    Member *members;     /* of a struct */
};

typedef struct {
    Cell *cells;
    const Type *type;
} Value;

/* Who shares one copy of a region. */
typedef enum { OWNER_CALLER, OWNER_DISPATCH, OWNER_WORKGROUP, OWNER_INVOCATION, OWNER_WORLD } Owner;

/* Whether a stage is given a variable's value, and whether it hands it on. */
typedef enum { DIRECTION_NONE, DIRECTION_IN, DIRECTION_OUT, DIRECTION_BOTH } Direction;

/* An invocation's own memory has the same address in every invocation. */
typedef struct {
    const Instruction *variable; /* or parameter; NULL for a mapping */
    Owner owner;
    uint32_t descriptors; /* in the first region of an array of buffers, their number */
    uint64_t address, size;
    uint8_t *bytes;
    uint8_t *undefined;           /* a mask of `bytes` */
    WordHistory **history;        /* for each word of workgroup memory that is watched for races */
    const Instruction **spoilers; /* for each word of the caller's: what last stored undefined bits there */
    Direction direction;
    uint64_t used_members; /* of a block of built-in outputs: a bit for each that the code names */
    bool is_setting;       /* as in Scalar */
    Site site;             /* where the world's memory starts; it has no bytes here */
} Region;

/* Its mask is made when a pointer first leads there, unless a buffer shares it. */
static inline bool is_mapping(const Region *region) {
    return region->owner == OWNER_CALLER && region->address >= mapping_address(0);
}

typedef struct {
    spry_image_binding binding;
    Cell start; /* points at its memory, if it may have atomics */
} BoundImage;

/* What the machine keeps for one instruction of the module. */
typedef struct {
    const Type *type;  /* of a value; or the type that it defines */
    Cell *cells;       /* of invocation 0 */
    uint64_t stride;   /* from one invocation's cells to the next one's; 0 if they share them */
    uint64_t *waiting; /* for a label or function: a bit for each invocation that is to go on there */
    uint32_t copy;     /* for a parameter that is passed by value: 1 + the index of its region */
    bool in_progress;
    bool has_warned;
    bool is_encoded; /* its result or an operand is */
    uint8_t leeway;  /* Leeway */
    uint8_t *image;  /* for a large constant that has been stored: its bytes */
} Slot;

typedef struct {
    Context *context;
    const Interpreted *code;
    const Launch *launch;
    Signature *signature; /* if not NULL, what a launch would be asked for is listed here, and nothing runs */
    size_t binding_cursor;
    const Module *module;
    World *world;       /* or NULL */
    Text *log;          /* of warnings */
    uint32_t model;     /* ExecutionModel */
    uint32_t fast_math; /* the FPFastMathMode of instructions that have none of their own */
    Slot *slots;        /* by Instruction.order */
    VECTOR(Region) regions;
    VECTOR(Cell) arguments; /* pointers to what the caller gave a kernel */
    VECTOR(Cell) scratch;
    uint64_t next_address;
    uint32_t pointer_width;
    uint32_t local_size[3];
    uint32_t invocation_count;
    uint64_t cell_count;      /* of all values */
    uint32_t depth;           /* of recursion */
    bool watches_descriptors; /* there is an array of them, and nothing has been reported yet */

    Races *races; /* or NULL */

    struct {
        VECTOR(BoundImage) bound;
        size_t cursor;
        Cell outside; /* points at a word for each invocation, for atomics out of range */
        bool has_warned;
    } images;

    /* Where it is. */
    bool is_running;
    uint32_t group[3];
    uint64_t steps;
    Words active; /* in rising order */
    const Function *function;
    const Instruction *instruction;
    uint32_t first_argument; /* the operand that `argument(0)` reads */
    uint32_t invocation;
    uint32_t leeway; /* of the current instruction */

    /* In a world. */
    uint32_t address_space; /* 1 + the index of the region that holds every buffer address */
    bool *is_helper;        /* for each invocation */
    SiteTable streams;      /* of effects */
    uint64_t image_seed;    /* 0 until it is needed */
    double contrast;
    uint64_t variable_bytes;
    uint32_t earlier_inputs; /* that other runs chose */
} Machine;

/* Makes each active invocation the current one in turn. */
#define FOR_EACH_ACTIVE(machine)                                                                          \
    for (uint32_t turn = 0;                                                                               \
         turn < (machine)->active.count && ((machine)->invocation = (machine)->active.items[turn], true); \
         turn++)

/* ---- execute.c ---- */

/* Adds to the steps taken, and stops at the limit. */
void count_steps(Machine *machine, uint64_t count);

/* Runs a function for the active invocations, whose parameters are set. What it returns is left in the cells
 * of its definition. */
void run_function(Machine *machine, const Function *function);

/* ---- report.c ---- */

/* The source line or the function of the current instruction, and its opcode. */
const char *describe_place(const Machine *machine);

/* The source line of some other instruction, or else its opcode. */
const char *describe_earlier_place(const Machine *machine, const Instruction *instruction);

/* Fails with the place of the current instruction before the message. */
_Noreturn void stop(const Machine *machine, spry_status status, const char *format, ...) PRINTF_LIKE(3);

/* Says the same as a warning, unless the current instruction has given one. */
void give_warning(const Machine *machine, const char *format, ...) PRINTF_LIKE(2);

/* Refuses the current instruction, by name. */
_Noreturn void stop_unsupported(const Machine *machine);

/* Refuses the current instruction unless its operands are as `condition` says they must be. */
static inline void require(const Machine *machine, bool condition) {
    if (!condition)
        stop(machine, SPRY_INVALID_INPUT, "its operands are of the wrong number or type");
}

/* A variable, parameter or function as messages call it. */
const char *describe(const Machine *machine, const Instruction *instruction);

/* Bounds recursion. Each call is paired with a `machine->depth--`. */
void descend(Machine *machine);

/* ---- layout.c ---- */

const Type *type_of(Machine *machine, const Instruction *definition);

/* The type that a pointer type points to. */
const Type *target_of(Machine *machine, const Type *pointer);

static inline bool is_variable(const Instruction *instruction) {
    return instruction->opcode == OpVariable || instruction->opcode == OpUntypedVariableKHR;
}

/* A variable's initializer, or NULL. */
static inline const Instruction *initializer_given(const Instruction *variable) {
    const uint32_t position = variable->opcode == OpVariable ? 1 : 2;
    return variable->count > position ? value_at(variable, position) : NULL;
}

/* The definition of the type that a variable holds; NULL for an untyped one that does not say. */
const Instruction *held_type(const Instruction *variable);

/* Only a struct's index must be in range. */
static inline Member member_of(const Type *type, uint64_t index) {
    return type->members ? type->members[index] : (Member){type->element, index * type->element->cell_count};
}

/* ---- prepare.c ---- */

/* Gives a slot to all that the entry point can reach, and memory to its variables. */
void prepare_machine(Machine *machine);

/* Computes a constant, or places a variable, unless that is done. */
Value prepare_global(Machine *machine, const Instruction *global);

/* Whether a parameter has a FunctionParameterAttribute. */
bool has_attribute(const Instruction *parameter, uint32_t attribute);

/* ---- variables.c ---- */

/* The pointer to a new region for a variable, or to the memory that the caller bound to it. */
Cell place_variable(Machine *machine, const Instruction *variable);

/* Checks the caller's arguments, and makes regions of those that are memory. */
void place_arguments(Machine *machine, const Function *kernel);

/* Workgroup variables that are blocks have an explicit layout, and all start at the same byte. */
bool is_workgroup_block(const Region *region);

/* Gives bytes to the regions that have none. */
void allocate_regions(Machine *machine);

/* Makes a region undefined, as the current invocation sees it. */
void clear_region(Machine *machine, const Region *region);

/* Stores a variable's initializer or input, if it has one, for the current invocation. */
void initialize_variable(Machine *machine, const Region *region);

/* Component `index` of a built-in that follows from the launch. False for any other. */
bool built_in_value(const Machine *machine, uint32_t built_in, uint32_t index, uint64_t *value);

/* Gives the current invocation the kernel's arguments. */
void pass_arguments(Machine *machine, const Function *kernel);

/* ---- memory.c ---- */

/* Adds a region, at the next free address unless it has one, and returns a pointer to its start. */
Cell add_region(Machine *machine, Region region);

void load_value(Machine *machine, Cell pointer, Value value);
void store_value(Machine *machine, Cell pointer, Value value);

/* Stores the current invocation's value of an instruction. */
void store_operand(Machine *machine, Cell pointer, const Instruction *operand);

/* A store that is not the module's own doing. */
void set_variable(Machine *machine, Cell pointer, Value value);

void copy_bytes(Machine *machine, Cell target, Cell source, uint64_t size);

/* Stores through argument `index` of the current instruction, which must point to `count` scalars. */
void store_through(Machine *machine, uint32_t index, Cell *cells, uint64_t count);

/* Cells that last until the next call. */
Value scratch_value(Machine *machine, const Type *type);

/* Whether a pointer, which must be defined, is to the world's memory, and then where. */
bool site_of(const Machine *machine, Cell pointer, Site *site);

/* An input or output of a scalar type, which the current instruction touches. */
Scalar scalar_at(const Machine *machine, Site site, const Type *type, const Instruction *variable);

/* ---- races.c. All but the first need `machine->races`. ---- */

/* Gives a region of workgroup memory a history of `size` bytes. */
void watch_for_races(Machine *machine, Region *region, uint64_t size);

/* Makes all accesses so far happen before all that follow. */
void settle_accesses(Machine *machine);

/* Does the same for those that the current instruction, a barrier of either kind, orders. */
void order_accesses(Machine *machine);

/* Warns if the current invocation's access, which is about to be made, races with an earlier one. `written`
 * is NULL for a load. */
void check_for_race(const Machine *machine, const Region *region, uint64_t address, uint64_t size,
                    const uint8_t *written);

/* ---- image.c ---- */

/* The pointer to the handles of what the caller bound to a variable of images or samplers. */
Cell place_image_variable(Machine *machine, const Instruction *variable, const Type *type);

/* ---- descriptors.c ---- */

/* Adds an access to the world's demands, if it goes through a descriptor. */
void note_reach(const Machine *machine, const Scalar *scalar, bool is_handle);

/* Whether a region is an array of buffers, images or samplers. */
bool is_array_of_descriptors(const Region *region);

/* Reports, once, an instruction that needs a subgroup to agree on a descriptor where it does not. */
void check_descriptors(Machine *machine);

/* ---- interface.c ---- */

Direction direction_of(const Machine *machine, uint32_t storage);

/* Whether the invocations of this stage write to one set of outputs. */
bool shares_outputs(const Machine *machine);

/* Fills a variable from the world, or hands the world all outputs of one owner, as the current invocation
 * sees them. `serial` is 0 at the end of the run, and else counts what has been emitted. */
void receive_input(Machine *machine, const Region *region);
void send_outputs(Machine *machine, Owner owner, uint64_t serial);

/* Sets `used_members` of the outputs among an instruction's operands, which have been prepared. */
void note_used_outputs(Machine *machine, const Instruction *instruction);

/* ---- fragment.c ---- */

/* Whether all of the current invocation's quad is active. Only then are there differences across it, of one
 * cell of an operand along x or y. */
bool quad_is_whole(const Machine *machine);
double quad_difference(const Machine *machine, uint32_t operand, uint64_t cell, uint32_t axis, bool is_fine,
                       bool *undefined);

/* Makes the current invocation a helper, which has no outputs and no further effects. */
void discard_fragment(Machine *machine);

/* ---- stand_in.c ---- */

/* All that a stand-in's result depends on. */
typedef struct {
    uint64_t key;         /* a hash of all but the floats */
    double along, across; /* two weighted sums of the floats */
    uint32_t position;
    bool undefined;
    bool is_effect; /* operands are also recorded, from `next` on */
    bool only_records;
    Site next;
} Digest;

void digest_operands(Machine *machine, Digest *digest);

/* Scalar number `index` of a stand-in's result. */
Cell made_up_scalar(Machine *machine, const Digest *digest, const Type *type, uint64_t index);

/* The opaque object that is bound at a site. */
uint64_t handle_at(Site site);

/* Records that the current invocation has an effect, on an image or 0, and returns where its operands go. */
Site begin_effect(Machine *machine, uint64_t image, uint32_t opcode);

/* ---- observe.c ---- */

/* Notes what the current instruction did. */
void observe(Machine *machine);

/* Notes that it stored to an output, or had an effect. */
void observe_output(const Machine *machine, bool is_defined);

/* ---- Each does the current instruction, or returns false if it is not of its kind. ---- */

/* For the current invocation. */
bool run_memory(Machine *machine, uint32_t opcode);
bool run_composite(Machine *machine, uint32_t opcode);
bool run_arithmetic(Machine *machine, uint32_t opcode);
bool run_glsl(Machine *machine, uint32_t number);
bool run_opencl(Machine *machine, uint32_t number);
bool run_image(Machine *machine, uint32_t opcode);
bool run_fragment(Machine *machine, uint32_t opcode);
bool run_stand_in(Machine *machine, uint32_t opcode);

/* For all active invocations. */
bool run_shortcut(Machine *machine, uint32_t opcode);
bool run_collective(Machine *machine, uint32_t opcode);
bool run_cooperative(Machine *machine, uint32_t opcode);

/* The same outside a world: only the instructions of SPV_KHR_cooperative_matrix, which need no stand-in. */
bool run_exact_cooperative(Machine *machine, uint32_t opcode);

/* Whether an instruction only describes the program. */
static inline bool is_remark(const Instruction *instruction) {
    return is_debug_information(instruction) || instruction->set == SET_OTHER_NON_SEMANTIC ||
           instruction->set == SET_DEBUG_PRINTF || instruction->set == SET_DEBUG_BREAK;
}

/* ---- Values ---- */

static inline Slot *slot_of(const Machine *machine, const Instruction *instruction) {
    return &machine->slots[instruction->order];
}

static inline Value value_in(const Machine *machine, const Instruction *instruction, uint32_t invocation) {
    const Slot *const slot = slot_of(machine, instruction);
    require(machine, slot->cells);
    return (Value){slot->cells + slot->stride * invocation, slot->type};
}

/* The result and the operands of the current instruction, in the current invocation. */
static inline Value result_of(const Machine *machine) {
    return value_in(machine, machine->instruction, machine->invocation);
}
static inline uint32_t argument_count(const Machine *machine) {
    return machine->instruction->count - machine->first_argument;
}
static inline bool has_argument(const Machine *machine, uint32_t index) {
    return index < argument_count(machine) &&
           is_value(machine->instruction->operands[machine->first_argument + index]);
}
/* An argument that is a type or a string has none. */
static inline bool has_cells(const Machine *machine, uint32_t index) {
    return has_argument(machine, index) &&
           slot_of(machine, value_at(machine->instruction, machine->first_argument + index))->cells;
}
static inline Value argument(const Machine *machine, uint32_t index) {
    require(machine, has_argument(machine, index));
    return value_in(machine, value_at(machine->instruction, machine->first_argument + index),
                    machine->invocation);
}
static inline uint32_t literal_argument(const Machine *machine, uint32_t index) {
    require(machine, index < argument_count(machine) && !has_argument(machine, index));
    return literal_at(machine->instruction, machine->first_argument + index);
}

/* Every value has at least one cell, which also stands for those past its end: a scalar spreads. */
static inline Cell *cell_at(Value value, uint64_t index) {
    return &value.cells[index < value.type->cell_count ? index : 0];
}

static inline uint64_t low_bits(uint64_t bits, uint32_t width) {
    return width < 64 ? bits & ((UINT64_C(1) << width) - 1) : bits;
}
static inline int64_t as_signed(uint64_t bits, uint32_t width) {
    const uint64_t sign = UINT64_C(1) << ((width - 1) & 63);
    return (int64_t)((bits ^ sign) - sign);
}
static inline Cell make_cell(uint64_t bits, uint32_t width, bool undefined) {
    return (Cell){.bits = low_bits(bits, width), .undefined = undefined ? low_bits(UINT64_MAX, width) : 0};
}

enum { HOST_IS_LITTLE_ENDIAN = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ };

/* Memory is little-endian. */
static inline uint64_t get_bytes(const uint8_t *bytes, uint64_t size) {
    uint64_t bits = 0;
    if (HOST_IS_LITTLE_ENDIAN && (size == 2 || size == 4))
        memcpy(&bits, bytes, size == 2 ? 2 : 4);
    else
        for (uint32_t index = 0; index < size; index++)
            bits |= (uint64_t)bytes[index] << 8 * index;
    return bits;
}
static inline void put_bytes(uint8_t *bytes, uint64_t size, uint64_t bits) {
    if (HOST_IS_LITTLE_ENDIAN && (size == 2 || size == 4))
        memcpy(bytes, &bits, size == 2 ? 2 : 4);
    else
        for (uint32_t index = 0; index < size; index++)
            bytes[index] = (uint8_t)(bits >> 8 * index);
}

static inline void copy_value(const Machine *machine, Value target, Value source) {
    require(machine, target.type->cell_count == source.type->cell_count);
    memmove(target.cells, source.cells, target.type->cell_count * sizeof(Cell));
}

static inline void make_undefined(Value value) {
    for (uint64_t index = 0; index < value.type->cell_count; index++)
        value.cells[index] = make_cell(0, 64, true);
}

/* Member `index` of a composite value. */
static inline Value part_of(const Machine *machine, Value value, uint64_t index) {
    require(machine, index < value.type->member_count);
    const Member member = member_of(value.type, index);
    return (Value){value.cells + member.first_cell, member.type};
}

#endif
