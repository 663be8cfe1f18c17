/* Loads, stores and atomics. Fixed places in arguments and uniform buffers are `constant`; other reads are
 * fetches, and writes go through the RAT. Shared memory is LDS, and private memory is indexed registers. */
#include "base/number.h"
#include "target/r600/select/selector.h"

enum { WORD = sizeof(uint32_t), WORD_SHIFT = 2, BYTE_SHIFT = 3, LARGEST_FETCH_OFFSET = 0xFFFF };

/* Byte `base + element * stride + constant`. */
typedef struct {
    MirOperand base, element;
    uint32_t stride, constant;
} Address;

typedef struct {
    MirSpace space;
    uint32_t region;
    uint32_t size, count; /* the bytes of one value, and how many there are */
    bool is_signed;
    Address address; /* in its region */
} Access;

/* ---- Addresses ---- */

static MirOperand add(R600Selector *selector, MirOperand a, MirOperand b) {
    return r600_integer(selector, R600_ADD_INT, a, b);
}

/* Moves into `constant` a small number that has been added to a value. */
static MirOperand peel(const R600Selector *selector, MirOperand value, uint32_t scale, uint32_t *constant) {
    MirOperand rest = mir_immediate(0);
    uint32_t added = value.value;
    if (value.kind != MIR_IMMEDIATE && (!r600_match_constant(selector, value, R600_ADD_INT, &rest, &added) ||
                                        *constant + (uint64_t)added * scale > LARGEST_FETCH_OFFSET))
        return value;
    *constant += added * scale;
    return rest;
}

static Access describe(const R600Selector *selector) {
    const MirInstruction *const instruction = selector->current;
    const MirOperand *const sources = instruction->sources;
    const uint32_t bytes = sources[MIR_BYTES].value;
    Access access = {.space = sources[MIR_SPACE].value,
                     .region = sources[MIR_REGION].value,
                     .size = bytes < WORD ? bytes : WORD,
                     .count = instruction->opcode == MIR_STORE ? instruction->source_count - MIR_DATA
                                                               : instruction->result_count,
                     .is_signed = instruction->opcode == MIR_LOAD_SIGNED,
                     .address.stride = sources[MIR_STRIDE].value};
    Address *const address = &access.address;
    address->base = peel(selector, r600_source(selector, MIR_OFFSET), 1, &address->constant);
    address->element = address->stride ? peel(selector, r600_source(selector, MIR_ELEMENT), address->stride,
                                              &address->constant)
                                       : mir_immediate(0);
    return access;
}

static bool is_fixed(Address address) {
    return mir_is_immediate(address.base, 0) && mir_is_immediate(address.element, 0);
}

static const R600Binding *binding_of(const R600Selector *selector, const Access *access) {
    const uint32_t index = access->region - MIR_FIRST_BINDING;
    return index < selector->kernel->bindings.count ? &selector->kernel->bindings.items[index] : NULL;
}

/* The same place, from the start of global memory, or of the text if it is in a table. */
static Address global_address(R600Selector *selector, const Access *access) {
    const R600Binding *const binding = binding_of(selector, access);
    MirFunction *const function = selector->function;
    Address address = access->address;
    if (binding) {
        address.base = add(selector, r600_constant(selector, 0, binding->address_offset), address.base);
    } else if (access->region == MIR_REGION_TABLES) {
        if (!function->names.count)
            PUSH(selector->context, function->names, "tables");
        address.base = add(selector, (MirOperand){.kind = MIR_NAME}, address.base);
    }
    return address;
}

/* In bytes, without the constant. */
static MirOperand variable_part(R600Selector *selector, Address address) {
    return add(selector, address.base, r600_with(selector, R600_MULLO_INT, address.element, address.stride));
}

static MirOperand byte_address(R600Selector *selector, Address address) {
    return r600_with(selector, R600_ADD_INT, variable_part(selector, address), address.constant);
}

/* The index of the word that holds an aligned value, less what it leaves in `words`. The base by itself may
 * be below zero, so it is shifted as a signed number. */
static MirOperand word_index(R600Selector *selector, Address address, uint32_t *words) {
    *words = 0;
    if (address.stride % WORD || address.constant % WORD || address.constant > LARGEST_FETCH_OFFSET)
        return r600_with(selector, R600_LSHR, byte_address(selector, address), WORD_SHIFT);
    *words = address.constant / WORD;
    const MirOperand base = mir_is_immediate(address.base, 0)
                                ? address.base
                                : r600_with(selector, R600_ASHR, address.base, WORD_SHIFT);
    return add(selector, base, r600_with(selector, R600_MULLO_INT, address.element, address.stride / WORD));
}

/* A count whose low five bits are the place of an address in its word. */
static MirOperand bit_in_word(R600Selector *selector, Address address) {
    if (address.stride % WORD == 0)
        address.element = mir_immediate(0);
    address.constant %= WORD;
    return r600_with(selector, R600_LSHL, byte_address(selector, address), BYTE_SHIFT);
}

/* ---- Rows ---- */

static MirOperand element_of(R600Selector *selector, MirOperand row, uint32_t index) {
    const MirOperand sources[] = {row, mir_immediate(index), mir_immediate(1), mir_immediate(0)};
    return r600_emit(selector, MIR_EXTRACT, 1, sources, COUNT_OF(sources))->results[0];
}

/* The fetched row that already has each of the values in its channel, or MIR_NONE. */
static MirOperand fetched_row(const R600Selector *selector, const MirOperand values[R600_CHANNELS]) {
    MirOperand row = mir_none();
    for (uint32_t channel = 0; channel < R600_CHANNELS; channel++) {
        const MirInstruction *const extract = mir_definition(selector->function, values[channel]);
        if (values[channel].kind == MIR_NONE)
            continue;
        if (!extract || extract->opcode != MIR_EXTRACT || extract->sources[MIR_FIRST].value != channel ||
            !r600_match(selector, extract->sources[MIR_TUPLE], R600_VTX_FETCH) ||
            (row.kind && !mir_same_operand(row, extract->sources[MIR_TUPLE])))
            return mir_none();
        row = extract->sources[MIR_TUPLE];
    }
    return row;
}

static MirOperand row_of(R600Selector *selector, const MirOperand values[R600_CHANNELS]) {
    MirOperand row = fetched_row(selector, values);
    if (row.kind)
        return row;
    row = r600_emit(selector, MIR_UNDEF, R600_CHANNELS, NULL, 0)->results[0];
    for (uint32_t channel = 0; channel < R600_CHANNELS; channel++) {
        const MirOperand sources[] = {row, mir_immediate(channel), mir_immediate(1), mir_immediate(0),
                                      values[channel]};
        if (values[channel].kind)
            row = r600_emit(selector, MIR_INSERT, R600_CHANNELS, sources, COUNT_OF(sources))->results[0];
    }
    return row;
}

/* ---- Fetches and the RAT ---- */

static void fetch(R600Selector *selector, const Access *access, uint32_t buffer, Address address) {
    const uint32_t offset = address.constant & LARGEST_FETCH_OFFSET;
    address.constant -= offset;
    const MirOperand sources[] = {r600_in_register(selector, byte_address(selector, address)),
                                  mir_immediate(offset), mir_immediate(buffer), mir_immediate(access->size),
                                  mir_immediate(access->is_signed)};
    MirInstruction *const instruction =
        r600_emit(selector, R600_OP(VTX_FETCH), access->count, sources, COUNT_OF(sources));
    instruction->flags = selector->current->flags & MIR_INVARIANT;
    const MirOperand result = instruction->results[0];
    if (!access->is_signed)
        r600_bound(selector, result, (uint32_t)width_mask(8 * access->size));
    for (uint32_t index = 0; index < access->count; index++)
        r600_define(selector, index, access->count == 1 ? result : element_of(selector, result, index));
}

/* `values` has MIR_NONE for the channels that the operation does not read. */
static void output(R600Selector *selector, R600Opcode operation, MirOperand index,
                   const MirOperand values[R600_CHANNELS]) {
    uint32_t mask = 0;
    for (uint32_t channel = 0; channel < R600_CHANNELS; channel++)
        mask |= (uint32_t)(values[channel].kind != MIR_NONE) << channel;
    const MirOperand place = r600_in_register(selector, index);
    const MirOperand data =
        mask & (mask - 1) ? row_of(selector, values) : r600_in_register(selector, values[lowest_one(mask)]);
    r600_emit(selector, MIR_FIRST_TARGET_OPCODE + operation, 0,
              (MirOperand[]){place, mir_immediate(mask), data}, R600_OUTPUT_DATA + 1);
}

/* Channel c goes to the word c after the index, so neighbouring words share one index. */
static void store_words(R600Selector *selector, Address address, const MirOperand *data, uint32_t count) {
    uint32_t words;
    const MirOperand index = word_index(selector, address, &words);
    const uint32_t first = words % R600_CHANNELS + count <= R600_CHANNELS ? words % R600_CHANNELS : 0;
    MirOperand values[R600_CHANNELS] = {0};
    for (uint32_t place = 0; place < count; place++)
        values[first + place] = r600_value(selector, data[place]);
    output(selector, R600_RAT_STORE_RAW, r600_with(selector, R600_ADD_INT, index, words - first), values);
}

static void store_part_of_word(R600Selector *selector, Address address, uint32_t size) {
    const uint32_t mask = (uint32_t)width_mask(8 * size);
    const MirOperand byte = byte_address(selector, address);
    const MirOperand bit = bit_in_word(selector, address);
    const MirOperand value = r600_with(selector, R600_AND_INT, r600_source(selector, MIR_DATA), mask);
    MirOperand values[R600_CHANNELS] = {0};
    values[R600_SLOT_X] = r600_integer(selector, R600_LSHL, value, bit);
    values[R600_SLOT_W] = r600_integer(selector, R600_LSHL, mir_immediate(mask), bit);
    output(selector, R600_RAT_MSKOR, r600_with(selector, R600_LSHR, byte, WORD_SHIFT), values);
}

/* By MirAtomic: the form whose old value is dropped, and the one that returns it. */
static const uint8_t rat_atomics[][2] = {{R600_RAT_ADD, R600_RAT_ADD_RTN},
                                         {R600_RAT_AND, R600_RAT_AND_RTN},
                                         {R600_RAT_OR, R600_RAT_OR_RTN},
                                         {R600_RAT_XOR, R600_RAT_XOR_RTN},
                                         {R600_RAT_MIN_INT, R600_RAT_MIN_INT_RTN},
                                         {R600_RAT_MAX_INT, R600_RAT_MAX_INT_RTN},
                                         {R600_RAT_MIN_UINT, R600_RAT_MIN_UINT_RTN},
                                         {R600_RAT_MAX_UINT, R600_RAT_MAX_UINT_RTN},
                                         {R600_RAT_STORE_RAW, R600_RAT_XCHG_RTN},
                                         {R600_RAT_CMPXCHG, R600_RAT_CMPXCHG_RTN}};
static const uint8_t lds_atomics[][2] = {{R600_LDS_ADD, R600_LDS_ADD_RET},
                                         {R600_LDS_AND, R600_LDS_AND_RET},
                                         {R600_LDS_OR, R600_LDS_OR_RET},
                                         {R600_LDS_XOR, R600_LDS_XOR_RET},
                                         {R600_LDS_MIN_INT, R600_LDS_MIN_INT_RET},
                                         {R600_LDS_MAX_INT, R600_LDS_MAX_INT_RET},
                                         {R600_LDS_MIN_UINT, R600_LDS_MIN_UINT_RET},
                                         {R600_LDS_MAX_UINT, R600_LDS_MAX_UINT_RET},
                                         {R600_LDS_WRITE, R600_LDS_XCHG_RET},
                                         {R600_LDS_CMP_STORE, R600_LDS_CMP_XCHG_RET}};

static MirAtomic atomic_of(const R600Selector *selector) {
    return selector->current->sources[MIR_DATA].value;
}

static bool returns_old_value(const R600Selector *selector) {
    return selector->current->result_count && selector->is_read[selector->current->results[0].value];
}

static void global_atomic(R600Selector *selector, const Access *access) {
    const bool returns = returns_old_value(selector);
    uint32_t words;
    const MirOperand index = word_index(selector, global_address(selector, access), &words);
    MirOperand values[R600_CHANNELS] = {r600_source(selector, selector->current->source_count - 1U)};
    if (atomic_of(selector) == MIR_ATOMIC_COMPARE)
        values[R600_SLOT_W] = r600_source(selector, MIR_DATA + 1);
    if (returns)
        values[R600_SLOT_Y] = r600_invocation_number(selector);
    output(selector, rat_atomics[atomic_of(selector)][returns],
           r600_with(selector, R600_ADD_INT, index, words), values);
    if (returns)
        fetch(selector, access, R600_BUFFER_RETURN,
              (Address){.base = mir_immediate(0), .element = values[R600_SLOT_Y], .stride = WORD});
}

/* ---- What is known when compiling, or is in the constant cache ---- */

static MirOperand part_of_word(R600Selector *selector, const Access *access, MirOperand word) {
    if (access->size == WORD)
        return word;
    return r600_field(selector, word, bit_in_word(selector, access->address), 8 * access->size,
                      access->is_signed);
}

/* The word at a fixed byte of the region, or MIR_NONE if it must be fetched. */
static MirOperand fixed_word(R600Selector *selector, const Access *access, uint32_t offset) {
    const R600Binding *const binding = binding_of(selector, access);
    const uint64_t end = (uint64_t)access->address.constant + access->count * access->size;
    if (access->space == MIR_SPACE_ARGUMENTS && R600_ABI_ARGUMENTS + end <= R600_CONSTANT_BUFFER_BYTES)
        return r600_constant(selector, 0, R600_ABI_ARGUMENTS + offset);
    if (access->space == MIR_SPACE_UNIFORM && binding && binding->constant_buffer &&
        end <= binding->least_size && end <= R600_CONSTANT_BUFFER_BYTES)
        return r600_constant(selector, binding->constant_buffer, offset);
    if (access->region != MIR_REGION_TABLES || end > selector->interface->tables.count)
        return mir_none();
    uint32_t word;
    memcpy(&word, selector->interface->tables.items + offset, WORD);
    return mir_immediate(word);
}

static void load_global(R600Selector *selector, const Access *access) {
    Address address = access->address;
    uint32_t index = 0;
    for (; is_fixed(address) && index < access->count; index++) {
        const MirOperand word = fixed_word(selector, access, (address.constant / WORD + index) * WORD);
        if (!word.kind)
            break;
        r600_define(selector, index, part_of_word(selector, access, word));
    }
    if (index)
        return;
    if (access->space != MIR_SPACE_ARGUMENTS) {
        fetch(selector, access, access->region == MIR_REGION_TABLES ? R600_BUFFER_TEXT : R600_BUFFER_GLOBAL,
              global_address(selector, access));
        return;
    }
    /* The sum before the fetch's own offset must not be below zero. */
    address.constant += R600_ABI_ARGUMENTS;
    fetch(selector, access, R600_BUFFER_ARGUMENTS,
          (Address){.base = byte_address(selector, address), .element = mir_immediate(0)});
}

static void access_global(R600Selector *selector, const Access *access) {
    const MirInstruction *const instruction = selector->current;
    if (instruction->opcode == MIR_ATOMIC)
        global_atomic(selector, access);
    else if (instruction->opcode != MIR_STORE)
        load_global(selector, access);
    else if (access->size < WORD)
        store_part_of_word(selector, global_address(selector, access), access->size);
    else
        store_words(selector, global_address(selector, access), instruction->sources + MIR_DATA,
                    access->count);
}

/* ---- Shared and private memory, a word at a time ---- */

static R600Opcode lds_opcode(const R600Selector *selector, const Access *access) {
    static const uint8_t writes[] = {R600_LDS_BYTE_WRITE, R600_LDS_SHORT_WRITE, R600_LDS_WRITE};
    static const uint8_t reads[][2] = {{R600_LDS_UBYTE_READ_RET, R600_LDS_BYTE_READ_RET},
                                       {R600_LDS_USHORT_READ_RET, R600_LDS_SHORT_READ_RET},
                                       {R600_LDS_READ_RET, R600_LDS_READ_RET}};
    switch (selector->current->opcode) {
    case MIR_ATOMIC: return lds_atomics[atomic_of(selector)][returns_old_value(selector)];
    case MIR_STORE: return writes[access->size / 2];
    default: return reads[access->size / 2][access->is_signed];
    }
}

static void access_shared(R600Selector *selector, const Access *access) {
    const R600Opcode opcode = lds_opcode(selector, access);
    const R600OpcodeInfo *const info = &selector->chip->opcodes[opcode];
    const uint32_t data = MIR_DATA + (selector->current->opcode == MIR_ATOMIC);
    Address address = access->address;
    for (uint32_t index = 0; index < access->count; index++, address.constant += WORD) {
        MirOperand sources[R600_MOST_SOURCES] = {byte_address(selector, address)};
        for (uint32_t place = 1; place < info->source_count; place++)
            sources[place] = r600_source(selector, data + index + place - 1);
        const MirOperand result =
            r600_emit(selector, MIR_FIRST_TARGET_OPCODE + opcode, info->returns, sources, info->source_count)
                ->results[0];
        if (info->returns)
            r600_define(selector, index,
                        r600_bound(selector, result,
                                   access->is_signed ? UINT32_MAX : (uint32_t)width_mask(8 * access->size)));
    }
}

static void access_private(R600Selector *selector, const Access *access) {
    if (selector->current->opcode == MIR_ATOMIC)
        r600_reject(selector, "an atomic in private memory");
    const uint32_t size = (selector->interface->private_size + WORD - 1) / WORD;
    const uint32_t last = size > access->count ? size - access->count : 0;
    uint32_t words;
    MirOperand index = word_index(selector, access->address, &words);
    index = r600_with(selector, R600_ADD_INT, index, words);
    if (index.kind == MIR_IMMEDIATE)
        index.value = index.value < last ? index.value : last;
    else if (selector->clamps_indices)
        index = r600_with(selector, R600_MIN_UINT, index, last);
    for (uint32_t place = 0; place < access->count; place++) {
        MirOperand sources[] = {index, mir_immediate(place), mir_none()};
        const bool is_store = selector->current->opcode == MIR_STORE;
        const MirOperand old = is_store && access->size == WORD
                                   ? mir_none()
                                   : r600_emit(selector, R600_OP(PRIVATE_LOAD), 1, sources, 2)->results[0];
        if (!is_store) {
            r600_define(selector, place, part_of_word(selector, access, old));
            continue;
        }
        sources[2] = r600_source(selector, MIR_DATA + place);
        if (old.kind) {
            const MirOperand bit = bit_in_word(selector, access->address);
            const MirOperand mask =
                r600_integer(selector, R600_LSHL, mir_immediate((uint32_t)width_mask(8 * access->size)), bit);
            sources[2] = r600_alu(selector, R600_BFI_INT, mask,
                                  r600_integer(selector, R600_LSHL, sources[2], bit), old);
        }
        r600_emit(selector, R600_OP(PRIVATE_STORE), 0, sources, COUNT_OF(sources));
    }
}

void r600_select_access(R600Selector *selector) {
    const Access access = describe(selector);
    if (selector->current->opcode == MIR_ATOMIC && selector->current->sources[MIR_BYTES].value != WORD)
        r600_reject(selector, "atomics of other than 32 bits");
    if (access.space == MIR_SPACE_SHARED)
        access_shared(selector, &access);
    else if (access.space == MIR_SPACE_PRIVATE)
        access_private(selector, &access);
    else
        access_global(selector, &access);
}
