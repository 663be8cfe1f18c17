/* Lists an object, with each clause under the control-flow instruction that runs it. */
#include "target/r600/disassemble.h"

#include "target/r600/decode.h"

typedef struct {
    Context *context;
    const R600Object *object;
    const R600OpcodeInfo *opcodes;
    const bool *is_relocated; /* by word of the text */
    Text *text;
} Lister;

#define PRINT(lister, ...) text_print((lister)->context, (lister)->text, __VA_ARGS__)

static const char channel_names[] = "XYZW01?_"; /* also by a fetch's or an export's pick */

static void print_flag(const Lister *lister, bool is_set, const char *name) {
    if (is_set)
        PRINT(lister, " %s", name);
}

static void print_field(const Lister *lister, const char *name, uint32_t value, uint32_t usual) {
    if (value != usual)
        PRINT(lister, " %s=%u", name, value);
}

static void print_gpr(const Lister *lister, uint32_t gpr, bool is_relative) {
    PRINT(lister, is_relative ? "T[%u+AR]" : "T%u", gpr);
}

static void print_picks(const Lister *lister, const uint32_t *picks) {
    PRINT(lister, ".%c%c%c%c", channel_names[picks[0]], channel_names[picks[1]], channel_names[picks[2]],
          channel_names[picks[3]]);
}

/* ---- ALU clauses ---- */

static void print_literal(const Lister *lister, const uint32_t *word) {
    const R600Object *const object = lister->object;
    if (!lister->is_relocated[word - object->text.items]) {
        PRINT(lister, "0x%08X", *word);
        return;
    }
    for (uint32_t index = 0; index < object->constants.count; index++) {
        if (object->constants.items[index].offset == *word) {
            PRINT(lister, "@%s", object->constants.items[index].name);
            return;
        }
    }
    PRINT(lister, "@.text+%u", *word);
}

static void print_selected(const Lister *lister, const R600DecodedBundle *bundle, const R600Source *source) {
    static const char *const inline_names[] = {"0", "1.0", "1", "-1", "0.5"};
    const char channel = channel_names[source->channel];
    switch (r600_source_kind(source->select)) {
    case R600_SOURCE_GPR:
        print_gpr(lister, source->select, source->relative);
        PRINT(lister, ".%c", channel);
        break;
    case R600_SOURCE_CACHE:
        PRINT(lister, "KC%u[%u%s].%c", r600_cache_set(source->select),
              source->select % R600_CACHE_SET_SELECTS, source->relative ? "+AR" : "", channel);
        break;
    case R600_SOURCE_INLINE: PRINT(lister, "%s", inline_names[source->select - R600_SELECT_ZERO]); break;
    case R600_SOURCE_LITERAL: print_literal(lister, &bundle->literals[source->channel]); break;
    case R600_SOURCE_PREVIOUS:
        if (source->select == R600_SELECT_PS)
            PRINT(lister, "PS");
        else
            PRINT(lister, "PV.%c", channel);
        break;
    case R600_SOURCE_QUEUE: PRINT(lister, source->select == R600_SELECT_QUEUE_A ? "OQA" : "OQAP"); break;
    case R600_SOURCE_UNKNOWN: PRINT(lister, "SELECT%u.%c", source->select, channel); break;
    }
}

static void print_alu(const Lister *lister, const R600DecodedBundle *bundle, const R600Alu *alu,
                      uint32_t slot) {
    static const char *const predicates[] = {"", " predicate=1", " if_clear", " if_set"};
    static const char *const modifiers[] = {"", " *2", " *4", " /2"};
    const R600OpcodeInfo *const info = &lister->opcodes[alu->opcode];
    PRINT(lister, "%c: %-16s ", "xyzwt"[slot], info -> name);
    if (alu->write) {
        print_gpr(lister, alu->gpr, alu->relative);
        PRINT(lister, ".%c", channel_names[alu->channel]);
    } else {
        PRINT(lister, "_");
    }
    for (uint32_t index = 0; index < info->source_count; index++) {
        const R600Source *const source = &alu->sources[index];
        const char *const bar = source->absolute ? "|" : "";
        PRINT(lister, ", %s%s", source->negate ? "-" : "", bar);
        print_selected(lister, bundle, source);
        PRINT(lister, "%s", bar);
    }
    PRINT(lister, "%s%s", modifiers[alu->output_modifier], predicates[alu->predicate]);
    print_flag(lister, alu->clamp, "clamp");
    print_flag(lister, alu->update_mask, "update_mask");
    print_flag(lister, alu->update_predicate, "update_predicate");
    print_field(lister, "offset", alu->lds_offset, 0);
    print_field(lister, "index_mode", alu->index_mode, 0);
    print_field(lister, "swizzle", alu->swizzle, 0);
    PRINT(lister, "\n");
}

static void print_bundle(const Lister *lister, const R600DecodedBundle *bundle) {
    for (uint32_t index = 0; index < bundle->count; index++) {
        if (index == 0)
            PRINT(lister, "%12u  ", bundle->address);
        else
            PRINT(lister, "%14s", "");
        print_alu(lister, bundle, &bundle->instructions[index], bundle->slots[index]);
    }
}

/* ---- Fetch clauses ---- */

static const char *fetch_name(const R600Fetch *fetch) {
    switch (fetch->opcode == R600_VTX_FETCH ? fetch->data_format : 0) {
    case R600_DATA_8: return "FETCH_8";
    case R600_DATA_16: return "FETCH_16";
    case R600_DATA_32: return "FETCH_32";
    case R600_DATA_32_32: return "FETCH_64";
    case R600_DATA_32_32_32: return "FETCH_96";
    case R600_DATA_32_32_32_32: return "FETCH_128";
    default: return "UNKNOWN";
    }
}

static void print_fetch(const Lister *lister, const R600Fetch *fetch, uint32_t address) {
    PRINT(lister, "%12u  %-19s ", address, fetch_name(fetch));
    print_gpr(lister, fetch->gpr, fetch->relative);
    print_picks(lister, fetch->picks);
    PRINT(lister, ", buffer%u[", fetch->buffer);
    print_gpr(lister, fetch->source_gpr, fetch->source_relative);
    PRINT(lister, ".%c+%u]", channel_names[fetch->source_channel], fetch->offset);
    print_flag(lister, fetch->is_signed, "signed");
    print_flag(lister, fetch->use_resource_format, "resource_format");
    print_field(lister, "type", fetch->type, R600_FETCH_NO_INDEX_OFFSET);
    print_field(lister, "number_format", fetch->number_format, R600_NUMBER_INTEGER);
    print_field(lister, "endian_swap", fetch->endian_swap, 0);
    PRINT(lister, "\n");
}

/* ---- Control flow ---- */

static void print_locks(const Lister *lister, const R600Control *control) {
    for (uint32_t set = 0; set < R600_MOST_CACHE_SETS; set++) {
        const R600Lock *const lock = &control->locks[set];
        const uint32_t end = lock->line + (lock->mode == R600_LOCK_ONE_LINE ? 1 : 2);
        if (lock->mode != R600_LOCK_NONE)
            PRINT(lister, " KC%u=CB%u[%u..%u%s]", set, lock->buffer, lock->line * R600_CACHE_LINE,
                  end * R600_CACHE_LINE - 1, lock->mode == R600_LOCK_LOOP_INDEX ? "+AL" : "");
    }
}

static void print_store(const Lister *lister, const R600Output *output) {
    uint32_t picks[R600_CHANNELS];
    for (uint32_t channel = 0; channel < R600_CHANNELS; channel++)
        picks[channel] = output->mask >> channel & 1 ? channel : R600_PICK_NOTHING;
    PRINT(lister, " %s rat%u[T%u.X], ", lister->opcodes[output->operation].name, output->rat,
          output->index_gpr);
    print_gpr(lister, output->gpr, output->relative);
    print_picks(lister, picks);
    print_field(lister, "type", output->type, R600_RAT_INDEXED);
}

static void print_export(const Lister *lister, const R600Output *output) {
    static const char *const targets[] = {"pixel", "position", "parameter", "unknown"};
    PRINT(lister, " %s%u, ", targets[output->type], output->array_base);
    print_gpr(lister, output->gpr, output->relative);
    print_picks(lister, output->picks);
}

static void print_step(const Lister *lister, const R600Step *step, uint32_t address) {
    const R600Control *const control = &step->control;
    const R600OpcodeInfo *const info = &lister->opcodes[control->opcode];
    PRINT(lister, "%5u  %s", address, info->name);
    if (control->address)
        PRINT(lister, " @%u", control->address);
    if (info->format == R600_FORMAT_CF_ALU)
        print_locks(lister, control);
    else if (info->format == R600_FORMAT_CF_RAT)
        print_store(lister, &control->output);
    else if (info->format == R600_FORMAT_CF_EXPORT)
        print_export(lister, &control->output);
    print_field(lister, "pop", control->pop_count, 0);
    print_field(lister, "condition", control->condition, 0);
    print_field(lister, "burst", control->output.burst, 0);
    print_flag(lister, control->output.mark, "mark");
    print_flag(lister, control->end, "end");
    PRINT(lister, "\n");
    for (uint32_t index = 0; index < step->bundles.count; index++)
        print_bundle(lister, &step->bundles.items[index]);
    for (uint32_t index = 0; step->fetches && index < control->count; index++)
        print_fetch(lister, &step->fetches[index],
                    control->address + index * R600_FETCH_WORDS / R600_SLOT_WORDS);
}

/* ---- Kernels and constants ---- */

static void print_interface(const Lister *lister, const R600Kernel *kernel) {
    static const char *const kinds[] = {"value", "global pointer", "local pointer"};
    const uint32_t *const size = kernel->local_size;
    if (size[0])
        PRINT(lister, "; local size %u,%u,%u\n", size[0], size[1], size[2]);
    if (kernel->push_size)
        PRINT(lister, "; push constants: %u bytes at %u\n", kernel->push_size, kernel->push_offset);
    for (uint32_t index = 0; index < kernel->arguments.count; index++) {
        const R600Argument *const argument = &kernel->arguments.items[index];
        PRINT(lister, "; argument %u: %s, %u bytes at %u\n", index, kinds[argument->kind], argument->size,
              argument->offset);
    }
    for (uint32_t index = 0; index < kernel->bindings.count; index++) {
        const R600Binding *const binding = &kernel->bindings.items[index];
        PRINT(lister, "; binding %u:%u.%u:", binding->set, binding->binding, binding->element);
        print_field(lister, "address_at", binding->address_offset, 0);
        print_field(lister, "size_at", binding->size_offset, 0);
        print_field(lister, "constant_buffer", binding->constant_buffer, 0);
        print_field(lister, "least_size", binding->least_size, 0);
        PRINT(lister, "\n");
    }
}

static void print_kernel(const Lister *lister, const R600Kernel *kernel) {
    const R600Decoded decoded = r600_decode_kernel(lister->context, lister->object, kernel);
    PRINT(lister, "\nkernel %s: registers=%u stack=%u lds_words=%u\n", kernel->name, kernel->gpr_count,
          kernel->stack_size, kernel->lds_words);
    print_interface(lister, kernel);
    if (decoded.flaw)
        PRINT(lister, "; cannot be decoded: slot %u: %s\n", decoded.flaw_address, decoded.flaw);
    for (uint32_t address = 0; address < decoded.steps.count; address++)
        print_step(lister, &decoded.steps.items[address], address);
}

static void print_constant(const Lister *lister, const R600Constant *constant) {
    enum { BYTES_IN_ROW = 16 };
    const uint8_t *const bytes = (const uint8_t *)lister->object->text.items + constant->offset;
    PRINT(lister, "\nconstant %s: offset=%u size=%u", constant->name, constant->offset, constant->size);
    for (uint32_t index = 0; index < constant->size; index++)
        PRINT(lister, index % BYTES_IN_ROW ? " %02X" : "\n       %02X", bytes[index]);
    PRINT(lister, "\n");
}

void r600_disassemble(Context *context, const R600Object *object, Text *text) {
    bool *const is_relocated = NEW_ARRAY(context, bool, object->text.count);
    for (uint32_t index = 0; index < object->relocations.count; index++)
        is_relocated[object->relocations.items[index] / sizeof(uint32_t)] = true;
    const Lister lister = {context, object, object->chip->opcodes, is_relocated, text};
    PRINT(&lister, "chip %s\n", object->chip->name);
    for (uint32_t index = 0; index < object->kernels.count; index++)
        print_kernel(&lister, &object->kernels.items[index]);
    for (uint32_t index = 0; index < object->constants.count; index++)
        print_constant(&lister, &object->constants.items[index]);
}
