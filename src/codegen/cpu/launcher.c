/* Builds, as machine IR, what src/runtime/ does for a program: the functions that header.c declares.
 *
 * They take one block from calloc, and lay out in it the regions, imports, arguments, tables, frames and
 * private memory. The worker comes last, because the size of the shared memory after it may be an argument.
 */
#include <stddef.h>

#include "codegen/cpu/elf.h"
#include "codegen/cpu/object.h"

enum { LOCAL_ALIGNMENT = 128, WORD = sizeof(uint32_t), POINTER = sizeof(uint64_t), BUFFER = 2 * POINTER };

/* The arguments of the function for a part of a dispatch. */
enum { GIVEN, GROUP_COUNTS, FIRST_GROUP = GROUP_COUNTS + 3, GROUPS_TO_RUN };

/* The object's symbols. */
enum { ROUTINE, PROCESSOR_FITS, DISPATCH_PART, DISPATCH, SYMBOL_COUNT };

typedef struct {
    SimdBuilder *out;
    const CpuLauncher *launcher;
    const CpuRoutine *routine;
    const MirInterface *interface;
    const CpuSymbol *symbols;

    /* Offsets in the block, which starts with the regions. */
    uint32_t imports, arguments, tables, frames, private_memory, worker;
    uint32_t region_count;

    MirOperand given, counts[3], block;
    MirBlock *unfit;
} Writer;

/* ---- Scalars ---- */

static MirOperand load(SimdBuilder *out, uint32_t class, SimdAddress address) {
    return EMIT_VALUE(out, class == MIR_B64 ? SIMD_LOAD64 : SIMD_LOAD32, class, ADDRESS_SOURCES(address));
}

static MirOperand low_word(MirOperand value) {
    value.low_bits = value.kind == MIR_VIRTUAL ? 32 : 0;
    return value;
}

/* An immediate is signed. */
static MirOperand as_long(SimdBuilder *out, MirOperand value) {
    return value.kind == MIR_IMMEDIATE ? EMIT_LONG(out, MIR_COPY, value) : value;
}

static void store_long(SimdBuilder *out, SimdAddress address, MirOperand value) {
    EMIT_EFFECT(out, SIMD_STORE64, ADDRESS_SOURCES(address), as_long(out, value));
}

static void store_word(SimdBuilder *out, SimdAddress address, MirOperand value) {
    EMIT_EFFECT(out, SIMD_STORE32, ADDRESS_SOURCES(address), simd_in_register(out, value, MIR_B32));
}

static MirOperand plus(SimdBuilder *out, MirOperand value, uint32_t number) {
    return EMIT_LONG(out, MIR_ADD, value, mir_immediate(number));
}

static MirOperand rounded_up(SimdBuilder *out, MirOperand value, uint32_t alignment) {
    return EMIT_LONG(out, MIR_AND, plus(out, value, alignment - 1), mir_immediate(-alignment));
}

static SimdComparison compared(MirOperand left, SimdCondition condition, uint32_t number) {
    return (SimdComparison){condition, left, mir_immediate(number)};
}

/* ---- Calls ---- */

static SimdAddress argument_place(uint32_t index) {
    return simd_at(mir_physical(SIMD_FRAME), SIMD_FRAME_CALL + index * POINTER);
}

static MirOperand address_of(SimdBuilder *out, const char *name) {
    PUSH(out->function->context, out->function->names, name);
    return EMIT_LONG(out, SIMD_SYMBOL,
                     (MirOperand){.kind = MIR_NAME, .value = out->function->names.count - 1});
}

/* Arguments that are none stay as they are in the frame. */
static MirOperand invoke(SimdBuilder *out, const char *name, const MirOperand arguments[SIMD_ARGUMENTS]) {
    for (uint32_t index = 0; index < SIMD_ARGUMENTS; index++)
        if (arguments[index].kind != MIR_NONE)
            store_long(out, argument_place(index), arguments[index]);
    store_long(out, argument_place(SIMD_ARGUMENTS), address_of(out, name));
    simd_emit(out, SIMD_INVOKE, SIMD_NO_RESULT, NULL, 0);
    return load(out, MIR_B64, argument_place(0));
}

#define INVOKE(out, name, ...) invoke(out, name, (const MirOperand[SIMD_ARGUMENTS]){__VA_ARGS__})

static void return_status(SimdBuilder *out, MirBlock *block, uint32_t status) {
    simd_begin_block(out, block);
    store_long(out, argument_place(0), mir_immediate(status));
    simd_emit(out, MIR_RETURN, SIMD_NO_RESULT, NULL, 0);
}

/* ---- Checking ---- */

/* Asking the processor is slow under a hypervisor, so a yes is kept. Threads may race to store the same. */
static void check_processor(const Writer *writer, const MirBlock *unfit) {
    SimdBuilder *const out = writer->out;
    const SimdAddress fits = simd_at(address_of(out, writer->symbols[PROCESSOR_FITS].name), 0);
    MirBlock *const after = mir_new_block(out->function);
    simd_go_on_if(out, compared(load(out, MIR_B32, fits), SIMD_EQUAL, 0), after);
    simd_emit(out, SIMD_PROBE, SIMD_NO_RESULT, NULL, 0);
    const MirOperand answer = load(out, MIR_B32, argument_place(0));
    store_word(out, fits, answer);
    simd_jump_if(out, compared(answer, SIMD_EQUAL, 0), unfit, after);
    simd_begin_block(out, after);
}

static MirOperand given_field(const Writer *writer, uint32_t offset) {
    return load(writer->out, MIR_B64, simd_at(writer->given, offset));
}

static void require(const Writer *writer, MirOperand value, SimdCondition condition, uint32_t bound) {
    simd_go_on_if(writer->out, compared(value, condition, bound), writer->unfit);
}

static uint32_t first_argument_field(const MirInterface *interface) {
    return interface->signature.bindings.count * BUFFER + (interface->signature.push_size ? POINTER : 0);
}

static uint32_t field_size(const KernelArgument *argument) {
    return argument->kind == SPRY_ARGUMENT_BUFFER ? BUFFER : POINTER;
}

/* Returns the bytes of shared memory. */
static MirOperand check_sizes(const Writer *writer) {
    SimdBuilder *const out = writer->out;
    const MirInterface *const interface = writer->interface;
    const uint32_t largest = interface->has_short_pointers ? (1U << MIR_SHORT_OFFSET_BITS) - 1 : INT32_MAX;
    if (interface->has_short_pointers && (writer->region_count - 1) >> (32 - MIR_SHORT_OFFSET_BITS))
        fail(out->function->context, SPRY_UNSUPPORTED,
             "module: it has too many arguments for its 32-bit pointers");
    for (uint32_t axis = 0; axis < 3; axis++)
        require(writer, writer->counts[axis], SIMD_BELOW_EQUAL, UINT32_MAX / interface->local_size[axis]);
    for (uint32_t index = 0; index < interface->signature.bindings.count; index++) {
        const MirOperand size = given_field(writer, index * BUFFER + POINTER);
        if (!interface->signature.bindings.items[index].is_optional)
            require(writer, size, SIMD_ABOVE_EQUAL, interface->signature.bindings.items[index].least_size);
        require(writer, size, SIMD_BELOW_EQUAL, largest);
    }
    MirOperand shared_size = as_long(out, mir_immediate(interface->shared_size));
    uint32_t field = first_argument_field(interface);
    for (uint32_t index = 0; index < interface->signature.arguments.count; index++) {
        const KernelArgument *const argument = &interface->signature.arguments.items[index];
        field += field_size(argument);
        if (argument->kind == SPRY_ARGUMENT_VALUE)
            continue;
        const MirOperand size = given_field(writer, field - POINTER);
        require(writer, size, SIMD_BELOW_EQUAL, largest);
        if (argument->kind == SPRY_ARGUMENT_LOCAL)
            shared_size = EMIT_LONG(out, MIR_ADD, rounded_up(out, shared_size, LOCAL_ALIGNMENT), size);
    }
    require(writer, shared_size, SIMD_BELOW_EQUAL, largest);
    return shared_size;
}

/* ---- Filling the block ---- */

static uint32_t take_lines(uint32_t *used, uint32_t size) {
    const uint32_t offset = *used;
    *used += (size / SIMD_CACHE_LINE + 2) * SIMD_CACHE_LINE;
    return offset;
}

static void lay_out_block(Writer *writer) {
    const MirInterface *const interface = writer->interface;
    writer->region_count =
        MIR_FIRST_BINDING + interface->signature.bindings.count + interface->signature.arguments.count;
    uint32_t used = 0;
    take_lines(&used, writer->region_count * sizeof(SimdRegion));
    writer->imports = take_lines(&used, interface->imports.count * POINTER);
    writer->arguments = take_lines(&used, interface->arguments_size);
    writer->tables = take_lines(&used, interface->tables.count);
    writer->frames = take_lines(&used, writer->routine->frame_size * writer->routine->frame_count);
    writer->private_memory = take_lines(&used, writer->routine->private_size);
    writer->worker = used;
}

static SimdAddress in_block(const Writer *writer, size_t offset) {
    return simd_at(writer->block, (uint32_t)offset);
}

#define IN_WORKER(writer, field) in_block(writer, (writer)->worker + offsetof(SimdWorker, field))

static void copy_in(const Writer *writer, uint32_t offset, MirOperand from, uint32_t size) {
    INVOKE(writer->out, "memcpy", plus(writer->out, writer->block, offset), from, mir_immediate(size));
}

static void set_region(const Writer *writer, uint32_t region, MirOperand base, MirOperand size) {
    const SimdAddress place = in_block(writer, region * sizeof(SimdRegion));
    store_long(writer->out, place, base);
    store_long(writer->out, simd_displaced(place, offsetof(SimdRegion, size)), size);
}

static void set_own_region(const Writer *writer, uint32_t region, uint32_t offset, uint32_t size) {
    set_region(writer, region, plus(writer->out, writer->block, offset), mir_immediate(size));
}

/* The tables are the function's pool. */
static void copy_tables(const Writer *writer) {
    MirFunction *const function = writer->out->function;
    const uint32_t size = writer->interface->tables.count;
    const uint32_t words = (size + WORD - 1) / WORD;
    function->pool = (Words){NEW_ARRAY(function->context, uint32_t, words), words, words};
    for (uint32_t index = 0; index < size; index++)
        function->pool.items[index / WORD] |= (uint32_t)writer->interface->tables.items[index]
                                              << index % WORD * 8;

    copy_in(writer, writer->tables, simd_emit(writer->out, SIMD_POOL, MIR_B64, NULL, 0), size);
}

static void fill_worker(const Writer *writer, MirOperand shared_size) {
    SimdBuilder *const out = writer->out;
    const MirInterface *const interface = writer->interface;
    set_own_region(writer, MIR_REGION_NULL, writer->worker, 0);
    set_own_region(writer, MIR_REGION_ARGUMENTS, writer->arguments, interface->arguments_size);
    set_own_region(writer, MIR_REGION_TABLES, writer->tables, interface->tables.count);
    set_region(writer, MIR_REGION_SHARED, plus(out, writer->block, writer->worker + SIMD_WORKER_SHARED),
               shared_size);
    set_own_region(writer, MIR_REGION_PRIVATE, writer->private_memory, writer->routine->private_size);
    store_word(out, IN_WORKER(writer, region_count), mir_immediate(writer->region_count));
    if (interface->uses_addresses) {
        store_word(out, IN_WORKER(writer, mapping_count), mir_immediate(writer->region_count));
        store_long(out, IN_WORKER(writer, mappings), writer->block);
    }
    store_word(out, IN_WORKER(writer, dimensions), mir_immediate(writer->launcher->dimensions));
    store_long(out, IN_WORKER(writer, regions), writer->block);
    store_long(out, IN_WORKER(writer, frames), plus(out, writer->block, writer->frames));
    store_long(out, IN_WORKER(writer, imports), plus(out, writer->block, writer->imports));
    for (uint32_t axis = 0; axis < 3; axis++)
        store_word(out, simd_displaced(IN_WORKER(writer, group_count), axis * WORD), writer->counts[axis]);
    for (uint32_t index = 0; index < interface->imports.count; index++)
        store_long(out, in_block(writer, writer->imports + index * POINTER),
                   address_of(out, interface->imports.items[index].name));
    if (interface->tables.count)
        copy_tables(writer);
}

static MirOperand unless_null(SimdBuilder *out, MirOperand pointer, MirOperand value, MirOperand instead) {
    return EMIT_LONG(out, SIMD_CHOOSE, COMPARISON_SOURCES(compared(pointer, SIMD_NOT_EQUAL, 0)), value,
                     instead);
}

/* Makes a region of the buffer at `field`, and returns its size. One at NULL is empty. */
static MirOperand pass_buffer(const Writer *writer, uint32_t region, uint32_t field) {
    SimdBuilder *const out = writer->out;
    const MirOperand bytes = given_field(writer, field);
    const MirOperand size = unless_null(out, bytes, given_field(writer, field + POINTER), bytes);
    set_region(writer, region, unless_null(out, bytes, bytes, plus(out, writer->block, writer->worker)),
               size);
    return size;
}

static void pass_arguments(const Writer *writer) {
    SimdBuilder *const out = writer->out;
    const MirInterface *const interface = writer->interface;
    uint32_t region = MIR_FIRST_BINDING;
    for (uint32_t index = 0; index < interface->signature.bindings.count; index++) {
        const uint32_t size_offset = interface->signature.bindings.items[index].size_offset;
        const MirOperand size = pass_buffer(writer, region++, index * BUFFER);
        if (size_offset != UINT32_MAX)
            store_word(out, in_block(writer, writer->arguments + size_offset), low_word(size));
    }
    uint32_t field = first_argument_field(interface);
    if (interface->signature.push_size)
        copy_in(writer, writer->arguments, given_field(writer, field - POINTER),
                interface->signature.push_size);
    MirOperand shared_size = as_long(out, mir_immediate(interface->shared_size));
    for (uint32_t index = 0; index < interface->signature.arguments.count; index++, region++) {
        const KernelArgument *const argument = &interface->signature.arguments.items[index];
        const SimdAddress place = in_block(writer, writer->arguments + argument->offset);
        const MirOperand given = given_field(writer, field);
        if (argument->kind == SPRY_ARGUMENT_VALUE) {
            copy_in(writer, place.displacement, given, argument->size);
        } else if (argument->kind == SPRY_ARGUMENT_LOCAL) {
            const MirOperand start = rounded_up(out, shared_size, LOCAL_ALIGNMENT);
            store_word(out, place, low_word(start));
            store_word(out, simd_displaced(place, WORD), mir_immediate(MIR_REGION_SHARED));
            shared_size = EMIT_LONG(out, MIR_ADD, start, given);
        } else {
            pass_buffer(writer, region, field);
            const MirOperand named = unless_null(out, given, as_long(out, mir_immediate(region)), given);
            store_word(out, simd_displaced(place, WORD), low_word(named));
        }
        field += field_size(argument);
    }
}

/* ---- Running ---- */

/* A workgroup's id is the remainders of its number. It is past the end if a quotient is left. */
static void run_workgroups(const Writer *writer, MirOperand first, MirOperand count) {
    SimdBuilder *const out = writer->out;
    MirBlock *const done = mir_new_block(out->function);
    const MirOperand ran = simd_new_variable(out, MIR_B64);
    simd_assign(out, ran, as_long(out, mir_immediate(0)));
    simd_go_on_if(out, compared(count, SIMD_NOT_EQUAL, 0), done);
    for (uint32_t axis = 0; axis < 3; axis++)
        simd_go_on_if(out, compared(writer->counts[axis], SIMD_NOT_EQUAL, 0), done);
    MirBlock *const header = simd_begin_loop(out);
    MirOperand number = EMIT_LONG(out, MIR_ADD, first, ran);
    for (uint32_t axis = 0; axis < 3; axis++) {
        const MirOperand divisor = simd_in_register(out, writer->counts[axis], MIR_B64);
        const MirOperand quotient = EMIT_LONG(out, MIR_UDIV, number, divisor);
        const MirOperand id = EMIT_LONG(out, MIR_SUB, number, EMIT_LONG(out, MIR_MUL, quotient, divisor));
        store_word(out, simd_displaced(IN_WORKER(writer, group_id), axis * WORD), low_word(id));
        number = quotient;
    }
    simd_go_on_if(out, compared(number, SIMD_EQUAL, 0), done);
    INVOKE(out, writer->symbols[ROUTINE].name, plus(out, writer->block, writer->worker));
    const MirOperand next = plus(out, ran, 1);
    simd_assign(out, ran, next);
    simd_end_loop(out, header, (SimdComparison){SIMD_BELOW, next, count});
    simd_jump(out, done);
    simd_begin_block(out, done);
}

static void build_dispatch_part(Writer *writer) {
    SimdBuilder *const out = writer->out;
    MirBlock *const launched = mir_new_block(out->function);
    MirBlock *const no_memory = mir_new_block(out->function);
    MirBlock *const unfit_processor = mir_new_block(out->function);
    writer->unfit = mir_new_block(out->function);
    writer->given = load(out, MIR_B64, argument_place(GIVEN));
    for (uint32_t axis = 0; axis < 3; axis++)
        writer->counts[axis] = load(out, MIR_B32, argument_place(GROUP_COUNTS + axis));
    const MirOperand first = load(out, MIR_B64, argument_place(FIRST_GROUP));
    const MirOperand count = load(out, MIR_B64, argument_place(GROUPS_TO_RUN));
    check_processor(writer, unfit_processor);
    const MirOperand shared_size = check_sizes(writer);

    const MirOperand size = plus(out, shared_size, writer->worker + SIMD_WORKER_SHARED + 2 * SIMD_CACHE_LINE);
    const MirOperand allocation = INVOKE(out, "calloc", size, mir_immediate(1));
    simd_go_on_if(out, compared(allocation, SIMD_NOT_EQUAL, 0), no_memory);
    writer->block = rounded_up(out, allocation, SIMD_CACHE_LINE);
    fill_worker(writer, shared_size);
    pass_arguments(writer);

    const MirOperand own_control =
        simd_in_register(out, mir_immediate(writer->launcher->target->float_control), MIR_B32);
    const MirOperand callers_control = EMIT_WORD(out, SIMD_FLOAT_CONTROL, own_control);
    run_workgroups(writer, first, count);
    EMIT_WORD(out, SIMD_FLOAT_CONTROL, callers_control);
    INVOKE(out, "free", allocation);
    simd_jump(out, launched);
    return_status(out, launched, CPU_LAUNCHED);
    return_status(out, writer->unfit, CPU_UNFIT_ARGUMENT);
    return_status(out, no_memory, CPU_NO_MEMORY);
    return_status(out, unfit_processor, CPU_UNFIT_PROCESSOR);
}

static void build_dispatch(Writer *writer) {
    INVOKE(writer->out, writer->symbols[DISPATCH_PART].name, [FIRST_GROUP] = mir_immediate(0),
           [GROUPS_TO_RUN] = mir_immediate(UINT32_MAX));
    simd_emit(writer->out, MIR_RETURN, SIMD_NO_RESULT, NULL, 0);
}

/* What users are told of the passes is about their own code, so these functions have their own log and
 * counters. */
static CpuCode compile(const Codegen *users, Writer writer, void (*build)(Writer *writer)) {
    const CpuTarget *const target = writer.launcher->target;
    const CodegenSettings settings = {.reports = users->settings->reports & SPRY_REPORT_VERIFY};
    Codegen codegen = {.context = users->context, .settings = &settings};
    MirFunction *const function = mir_new_function(users->context, &simd_target);
    function->lanes = target->simd.lanes;
    function->frame_size = simd_frame_start(function->lanes);
    SimdBuilder out = {.function = function, .machine = &target->simd};
    writer.out = &out;
    simd_begin_block(&out, mir_new_block(function));
    build(&writer);
    simd_finish(&out);
    cpu_select_and_allocate(&codegen, target, function);
    const uint32_t lines = (function->frame_size + SIMD_CACHE_LINE - 1) / SIMD_CACHE_LINE;
    return target->encode(&(CpuEncoding){function, .is_launcher = true, .frame_size = lines * SIMD_CACHE_LINE,
                                         .frame_count = 1});
}

CpuBytes cpu_write_object(Codegen *codegen, const CpuLauncher *launcher, const CpuRoutine *routine) {
    Context *const context = codegen->context;
    CpuCode part = {0};
    CpuCode whole = {0};
    const CpuSymbol symbols[SYMBOL_COUNT] = {
        [ROUTINE] = {cpu_symbol_name(context, launcher->name, "_workgroup"), &routine->code, false},
        [PROCESSOR_FITS] = {cpu_symbol_name(context, launcher->name, "_processor_fits"), NULL, false},
        [DISPATCH_PART] = {cpu_symbol_name(context, launcher->name, "_dispatch_part"), &part, true},
        [DISPATCH] = {cpu_symbol_name(context, launcher->name, "_dispatch"), &whole, true}};
    Writer writer = {
        .launcher = launcher, .routine = routine, .interface = launcher->interface, .symbols = symbols};
    lay_out_block(&writer);
    part = compile(codegen, writer, build_dispatch_part);
    whole = compile(codegen, writer, build_dispatch);
    return cpu_write_elf(context, launcher->target->elf_machine, symbols, SYMBOL_COUNT);
}
