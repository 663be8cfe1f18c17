/* Writes, as machine code, what src/runtime/ does for a program: the functions that header.c declares.
 *
 * They take one block from calloc, and lay out in it the regions, imports, arguments, tables, frames and
 * private memory. The worker comes last, because the size of the shared memory after it may be an argument.
 */
#include "target/x86/object.h"

#include "target/x86/elf.h"
#include "target/x86/opcodes.h"

enum { LOCAL_ALIGNMENT = 128, WORD = sizeof(uint32_t), POINTER = sizeof(uint64_t), BUFFER = 2 * POINTER };

/* The registers that last over calls. Until it has its own use, WORKER counts the bytes of shared memory. */
enum {
    GIVEN = X86_R12,
    BLOCK = X86_R13,
    WORKER = X86_RBX,
    GROUP = X86_R14,
    LEFT = X86_R15,
    ALLOCATION = X86_RBP
};

/* Offsets on the stack. */
enum { GROUP_COUNTS = 0, CALLER_MXCSR = 12, OWN_MXCSR = 16, STACK_SIZE = 32 };

typedef struct {
    X86Assembler *assembler;
    const X86Routine *routine;
    const MirInterface *interface;
    X86Elf elf;
    uint32_t unfit, tables_label;

    /* Offsets in the block, which starts with the regions. */
    uint32_t imports, arguments, tables, frames, private_memory, worker;
    uint32_t region_count;
} Writer;

static X86Operand reg(uint32_t number) {
    return x86_register(number);
}

#define IN_WORKER(field) x86_memory(WORKER, offsetof(X86Worker, field))

static uint32_t take_lines(uint32_t *used, uint32_t size) {
    const uint32_t offset = *used;
    *used += (size / X86_CACHE_LINE + 2) * X86_CACHE_LINE;
    return offset;
}

static void lay_out_block(Writer *writer) {
    const MirInterface *const interface = writer->interface;
    writer->region_count = MIR_FIRST_BINDING + interface->bindings.count + interface->arguments.count;
    uint32_t used = 0;
    take_lines(&used, writer->region_count * sizeof(X86Region));
    writer->imports = take_lines(&used, interface->imports.count * POINTER);
    writer->arguments = take_lines(&used, interface->arguments_size);
    writer->tables = take_lines(&used, interface->tables.count);
    writer->frames = take_lines(&used, writer->routine->frame_size * writer->routine->frame_count);
    writer->private_memory = take_lines(&used, writer->routine->private_size);
    writer->worker = used;
}

/* Loads the address of a function of the C library into rax. */
static void load_import(Writer *writer, const char *name) {
    const uint32_t after = x86_new_label(writer->assembler);
    X86_EMIT_WIDE(writer->assembler, X86_FORM_MOV, reg(X86_RAX), x86_at_label(after, 0));
    x86_place_label(writer->assembler, after);
    PUSH(writer->assembler->context, writer->elf.imports, (X86Symbol){name, after});
}

static void call_import(Writer *writer, const char *name) {
    load_import(writer, name);
    X86_EMIT(writer->assembler, X86_FORM_CALL, reg(X86_RAX));
}

static void store_address(const Writer *writer, X86Operand place, X86Operand address) {
    X86_EMIT_WIDE(writer->assembler, X86_FORM_LEA, reg(X86_RAX), address);
    X86_EMIT_WIDE(writer->assembler, X86_FORM_STORE, place, reg(X86_RAX));
}

/* Copies to the block from the address in rsi. */
static void copy_in(Writer *writer, uint32_t offset, uint32_t size) {
    X86_EMIT_WIDE(writer->assembler, X86_FORM_LEA, reg(X86_RDI), x86_memory(BLOCK, offset));
    X86_EMIT(writer->assembler, X86_FORM_MOV_NUMBER, reg(X86_RDX), x86_number(size));
    call_import(writer, "memcpy");
}

static void refuse_if(const Writer *writer, X86Operand value, X86Condition condition, uint32_t bound) {
    X86_EMIT_WIDE(writer->assembler, X86_FORM_CMP_WORD, value, x86_number(bound));
    x86_jump_to_label(writer->assembler, condition, writer->unfit);
}

/* Rounds the bytes of shared memory in `counter` up, for a local argument. */
static void align_local(const Writer *writer, uint32_t counter) {
    X86_EMIT_WIDE(writer->assembler, X86_FORM_ADD_WORD, reg(counter), x86_number(LOCAL_ALIGNMENT - 1));
    X86_EMIT_WIDE(writer->assembler, X86_FORM_AND_WORD, reg(counter), x86_number(-LOCAL_ALIGNMENT));
}

static uint32_t first_argument_field(const MirInterface *interface) {
    return interface->bindings.count * BUFFER + (interface->push_size ? POINTER : 0);
}

static uint32_t field_size(const MirArgument *argument) {
    return argument->kind == MIR_ARGUMENT_BUFFER ? BUFFER : POINTER;
}

static void check_sizes(const Writer *writer) {
    X86Assembler *const assembler = writer->assembler;
    const MirInterface *const interface = writer->interface;
    const uint32_t largest = interface->has_short_pointers ? (1U << MIR_SHORT_OFFSET_BITS) - 1 : INT32_MAX;
    if (interface->has_short_pointers && (writer->region_count - 1) >> (32 - MIR_SHORT_OFFSET_BITS))
        fail(assembler->context, SPRY_UNSUPPORTED,
             "module: it has too many arguments for its 32-bit pointers");
    for (uint32_t axis = 0; axis < 3; axis++) {
        X86_EMIT(assembler, X86_FORM_CMP_WORD, x86_memory(X86_RSP, GROUP_COUNTS + axis * WORD),
                 x86_number(UINT32_MAX / interface->local_size[axis]));
        x86_jump_to_label(assembler, X86_ABOVE, writer->unfit);
    }
    for (uint32_t index = 0; index < interface->bindings.count; index++) {
        const X86Operand size = x86_memory(GIVEN, index * BUFFER + POINTER);
        if (!interface->bindings.items[index].is_optional)
            refuse_if(writer, size, X86_BELOW, interface->bindings.items[index].least_size);
        refuse_if(writer, size, X86_ABOVE, largest);
    }
    X86_EMIT(assembler, X86_FORM_MOV_NUMBER, reg(WORKER), x86_number(interface->shared_size));
    uint32_t field = first_argument_field(interface);
    for (uint32_t index = 0; index < interface->arguments.count; index++) {
        const MirArgument *const argument = &interface->arguments.items[index];
        field += field_size(argument);
        if (argument->kind != MIR_ARGUMENT_VALUE)
            refuse_if(writer, x86_memory(GIVEN, field - POINTER), X86_ABOVE, largest);
        if (argument->kind == MIR_ARGUMENT_LOCAL) {
            align_local(writer, WORKER);
            X86_EMIT_WIDE(assembler, X86_FORM_ADD, reg(WORKER), x86_memory(GIVEN, field - POINTER));
        }
    }
    refuse_if(writer, reg(WORKER), X86_ABOVE, largest);
}

static X86Operand region_base(uint32_t region) {
    return x86_memory(BLOCK, region * sizeof(X86Region));
}

static X86Operand region_size(uint32_t region) {
    return x86_memory(BLOCK, region * sizeof(X86Region) + offsetof(X86Region, size));
}

static void set_region(const Writer *writer, uint32_t region, uint32_t offset, uint32_t size) {
    store_address(writer, region_base(region), x86_memory(BLOCK, offset));
    X86_EMIT(writer->assembler, X86_FORM_STORE_NUMBER, region_size(region), x86_number(size));
}

static void fill_worker(Writer *writer, uint32_t dimensions) {
    X86Assembler *const assembler = writer->assembler;
    const MirInterface *const interface = writer->interface;
    set_region(writer, MIR_REGION_NULL, writer->worker, 0);
    set_region(writer, MIR_REGION_ARGUMENTS, writer->arguments, interface->arguments_size);
    set_region(writer, MIR_REGION_TABLES, writer->tables, interface->tables.count);
    set_region(writer, MIR_REGION_SHARED, writer->worker + X86_WORKER_SHARED, interface->shared_size);
    set_region(writer, MIR_REGION_PRIVATE, writer->private_memory, writer->routine->private_size);
    X86_EMIT_WIDE(assembler, X86_FORM_LEA, reg(WORKER), x86_memory(BLOCK, writer->worker));
    X86_EMIT_WIDE(assembler, X86_FORM_STORE, IN_WORKER(regions), reg(BLOCK));
    X86_EMIT(assembler, X86_FORM_STORE_NUMBER, IN_WORKER(region_count), x86_number(writer->region_count));
    X86_EMIT(assembler, X86_FORM_STORE_NUMBER, IN_WORKER(dimensions), x86_number(dimensions));
    store_address(writer, IN_WORKER(frames), x86_memory(BLOCK, writer->frames));
    store_address(writer, IN_WORKER(imports), x86_memory(BLOCK, writer->imports));
    for (uint32_t axis = 0; axis < 3; axis++) {
        X86_EMIT(assembler, X86_FORM_MOV, reg(X86_RAX), x86_memory(X86_RSP, GROUP_COUNTS + axis * WORD));
        X86_EMIT(assembler, X86_FORM_STORE,
                 x86_memory(WORKER, offsetof(X86Worker, group_count) + axis * WORD), reg(X86_RAX));
    }
    for (uint32_t index = 0; index < interface->imports.count; index++) {
        load_import(writer, interface->imports.items[index].name);
        X86_EMIT_WIDE(assembler, X86_FORM_STORE, x86_memory(BLOCK, writer->imports + index * POINTER),
                      reg(X86_RAX));
    }
    if (interface->tables.count) {
        X86_EMIT_WIDE(assembler, X86_FORM_LEA, reg(X86_RSI), x86_at_label(writer->tables_label, 0));
        copy_in(writer, writer->tables, interface->tables.count);
    }
}

/* Makes a region of the buffer at `field`, and leaves its size in rcx. One at NULL stays empty. */
static void pass_buffer(const Writer *writer, uint32_t region, uint32_t field, X86Operand region_number) {
    X86Assembler *const assembler = writer->assembler;
    const uint32_t done = x86_new_label(assembler);
    X86_EMIT_WIDE(assembler, X86_FORM_STORE, region_base(region), reg(WORKER));
    X86_EMIT(assembler, X86_FORM_XOR, reg(X86_RCX), reg(X86_RCX));
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, reg(X86_RAX), x86_memory(GIVEN, field));
    X86_EMIT_WIDE(assembler, X86_FORM_TEST, reg(X86_RAX), reg(X86_RAX));
    x86_jump_to_label(assembler, X86_EQUAL, done);
    X86_EMIT_WIDE(assembler, X86_FORM_STORE, region_base(region), reg(X86_RAX));
    X86_EMIT(assembler, X86_FORM_MOV, reg(X86_RCX), x86_memory(GIVEN, field + POINTER));
    X86_EMIT(assembler, X86_FORM_STORE, region_size(region), reg(X86_RCX));
    if (region_number.kind != X86_NO_OPERAND)
        X86_EMIT(assembler, X86_FORM_STORE_NUMBER, region_number, x86_number(region));
    x86_place_label(assembler, done);
}

static void pass_local(const Writer *writer, uint32_t field, uint32_t place) {
    X86Assembler *const assembler = writer->assembler;
    X86_EMIT(assembler, X86_FORM_MOV, reg(X86_RAX), region_size(MIR_REGION_SHARED));
    align_local(writer, X86_RAX);
    X86_EMIT(assembler, X86_FORM_STORE, x86_memory(BLOCK, place), reg(X86_RAX));
    X86_EMIT(assembler, X86_FORM_STORE_NUMBER, x86_memory(BLOCK, place + WORD),
             x86_number(MIR_REGION_SHARED));
    X86_EMIT(assembler, X86_FORM_ADD, reg(X86_RAX), x86_memory(GIVEN, field));
    X86_EMIT(assembler, X86_FORM_STORE, region_size(MIR_REGION_SHARED), reg(X86_RAX));
}

static void pass_value(Writer *writer, uint32_t field, uint32_t place, uint32_t size) {
    X86_EMIT_WIDE(writer->assembler, X86_FORM_MOV, reg(X86_RSI), x86_memory(GIVEN, field));
    copy_in(writer, place, size);
}

static void pass_arguments(Writer *writer) {
    const MirInterface *const interface = writer->interface;
    uint32_t region = MIR_FIRST_BINDING;
    for (uint32_t index = 0; index < interface->bindings.count; index++) {
        const uint32_t size_offset = interface->bindings.items[index].size_offset;
        pass_buffer(writer, region++, index * BUFFER, (X86Operand){0});
        if (size_offset != UINT32_MAX)
            X86_EMIT(writer->assembler, X86_FORM_STORE, x86_memory(BLOCK, writer->arguments + size_offset),
                     reg(X86_RCX));
    }
    uint32_t field = first_argument_field(interface);
    if (interface->push_size)
        pass_value(writer, field - POINTER, writer->arguments, interface->push_size);
    for (uint32_t index = 0; index < interface->arguments.count; index++, region++) {
        const MirArgument *const argument = &interface->arguments.items[index];
        const uint32_t place = writer->arguments + argument->offset;
        if (argument->kind == MIR_ARGUMENT_VALUE)
            pass_value(writer, field, place, argument->size);
        else if (argument->kind == MIR_ARGUMENT_LOCAL)
            pass_local(writer, field, place);
        else
            pass_buffer(writer, region, field, x86_memory(BLOCK, place + WORD));
        field += field_size(argument);
    }
}

/* A workgroup's id is the remainders of its number. It is past the end if a quotient is left. */
static void run_workgroups(const Writer *writer) {
    X86Assembler *const assembler = writer->assembler;
    const uint32_t again = x86_new_label(assembler);
    const uint32_t done = x86_new_label(assembler);
    X86_EMIT(assembler, X86_FORM_VSTMXCSR, x86_memory(X86_RSP, CALLER_MXCSR));
    X86_EMIT(assembler, X86_FORM_STORE_NUMBER, x86_memory(X86_RSP, OWN_MXCSR), x86_number(X86_MXCSR));
    X86_EMIT(assembler, X86_FORM_VLDMXCSR, x86_memory(X86_RSP, OWN_MXCSR));
    x86_place_label(assembler, again);
    X86_EMIT_WIDE(assembler, X86_FORM_SUB_BYTE, reg(LEFT), x86_number(1));
    x86_jump_to_label(assembler, X86_BELOW, done);
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, reg(X86_RAX), reg(GROUP));
    for (uint32_t axis = 0; axis < 3; axis++) {
        X86_EMIT(assembler, X86_FORM_MOV, reg(X86_RCX), x86_memory(X86_RSP, GROUP_COUNTS + axis * WORD));
        X86_EMIT(assembler, X86_FORM_TEST, reg(X86_RCX), reg(X86_RCX));
        x86_jump_to_label(assembler, X86_EQUAL, done);
        X86_EMIT(assembler, X86_FORM_XOR, reg(X86_RDX), reg(X86_RDX));
        X86_EMIT_WIDE(assembler, X86_FORM_DIV, reg(X86_RCX));
        X86_EMIT(assembler, X86_FORM_STORE, x86_memory(WORKER, offsetof(X86Worker, group_id) + axis * WORD),
                 reg(X86_RDX));
    }
    X86_EMIT_WIDE(assembler, X86_FORM_TEST, reg(X86_RAX), reg(X86_RAX));
    x86_jump_to_label(assembler, X86_NOT_EQUAL, done);
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, reg(X86_RDI), reg(WORKER));
    X86_EMIT_WIDE(assembler, X86_FORM_LEA, reg(X86_RAX), x86_at_label(writer->routine->label, 0));
    X86_EMIT(assembler, X86_FORM_CALL, reg(X86_RAX));
    X86_EMIT_WIDE(assembler, X86_FORM_ADD_BYTE, reg(GROUP), x86_number(1));
    x86_jump_to_label(assembler, X86_ALWAYS, again);
    x86_place_label(assembler, done);
    X86_EMIT(assembler, X86_FORM_VLDMXCSR, x86_memory(X86_RSP, CALLER_MXCSR));
}

static void export_here(Writer *writer, const char *name, const char *suffix) {
    Context *const context = writer->assembler->context;
    const X86Symbol symbol = {x86_symbol_name(context, name, suffix), x86_new_label(writer->assembler)};
    x86_place_label(writer->assembler, symbol.label);
    PUSH(context, writer->elf.exports, symbol);
}

static void return_status(const Writer *writer, uint32_t status) {
    X86_EMIT(writer->assembler, X86_FORM_MOV_NUMBER, reg(X86_RAX), x86_number(status));
    X86_EMIT_WIDE(writer->assembler, X86_FORM_ADD_BYTE, reg(X86_RSP), x86_number(STACK_SIZE));
    x86_leave(writer->assembler);
}

/* The whole dispatch falls into the function for a part. */
static void receive_arguments(Writer *writer, const char *name) {
    X86Assembler *const assembler = writer->assembler;
    export_here(writer, name, "_dispatch");
    X86_EMIT(assembler, X86_FORM_XOR, reg(X86_R8), reg(X86_R8));
    X86_EMIT_WIDE(assembler, X86_FORM_STORE_NUMBER, reg(X86_R9), x86_number(-1));
    export_here(writer, name, "_dispatch_part");
    x86_enter(assembler);
    X86_EMIT_WIDE(assembler, X86_FORM_SUB_BYTE, reg(X86_RSP), x86_number(STACK_SIZE));
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, reg(GIVEN), reg(X86_RDI));
    X86_EMIT(assembler, X86_FORM_STORE, x86_memory(X86_RSP, GROUP_COUNTS), reg(X86_RSI));
    X86_EMIT(assembler, X86_FORM_STORE, x86_memory(X86_RSP, GROUP_COUNTS + WORD), reg(X86_RDX));
    X86_EMIT(assembler, X86_FORM_STORE, x86_memory(X86_RSP, GROUP_COUNTS + 2 * WORD), reg(X86_RCX));
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, reg(GROUP), reg(X86_R8));
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, reg(LEFT), reg(X86_R9));
}

static void allocate_block(Writer *writer, uint32_t no_memory) {
    X86Assembler *const assembler = writer->assembler;
    X86_EMIT_WIDE(assembler, X86_FORM_LEA, reg(X86_RDI),
                  x86_memory(WORKER, writer->worker + X86_WORKER_SHARED + 2 * X86_CACHE_LINE));
    X86_EMIT(assembler, X86_FORM_MOV_NUMBER, reg(X86_RSI), x86_number(1));
    call_import(writer, "calloc");
    X86_EMIT_WIDE(assembler, X86_FORM_TEST, reg(X86_RAX), reg(X86_RAX));
    x86_jump_to_label(assembler, X86_EQUAL, no_memory);
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, reg(ALLOCATION), reg(X86_RAX));
    X86_EMIT_WIDE(assembler, X86_FORM_LEA, reg(BLOCK), x86_memory(X86_RAX, X86_CACHE_LINE - 1));
    X86_EMIT_WIDE(assembler, X86_FORM_AND_BYTE, reg(BLOCK), x86_number(-X86_CACHE_LINE));
}

static void append_tables(const Writer *writer) {
    const uint32_t size = writer->interface->tables.count;
    uint32_t *const words = NEW_ARRAY(writer->assembler->context, uint32_t, size / WORD + 1);
    for (uint32_t index = 0; index < size; index++)
        words[index / WORD] |= (uint32_t)writer->interface->tables.items[index] << index % WORD * 8;
    x86_place_label(writer->assembler, writer->tables_label);
    x86_append_words(writer->assembler, words, (size + WORD - 1) / WORD);
}

X86Bytes x86_write_object(X86Assembler *assembler, const X86Routine *routine, const X86Launcher *launcher) {
    Writer writer = {assembler, routine, launcher->interface, .unfit = x86_new_label(assembler)};
    writer.tables_label = x86_new_label(assembler);
    const uint32_t no_memory = x86_new_label(assembler);
    lay_out_block(&writer);
    append_tables(&writer);
    x86_align(assembler, X86_CACHE_LINE);
    receive_arguments(&writer, launcher->name);
    check_sizes(&writer);
    allocate_block(&writer, no_memory);
    fill_worker(&writer, launcher->dimensions);
    pass_arguments(&writer);
    run_workgroups(&writer);
    X86_EMIT_WIDE(assembler, X86_FORM_MOV, reg(X86_RDI), reg(ALLOCATION));
    call_import(&writer, "free");
    return_status(&writer, X86_LAUNCHED);
    x86_place_label(assembler, writer.unfit);
    return_status(&writer, X86_UNFIT_ARGUMENT);
    x86_place_label(assembler, no_memory);
    return_status(&writer, X86_NO_MEMORY);
    writer.elf.routine =
        (X86Symbol){x86_symbol_name(assembler->context, launcher->name, "_workgroup"), routine->label};
    return x86_write_elf(assembler, &writer.elf);
}
