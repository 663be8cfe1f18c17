/* Removing work across stages. One edit logs the inputs that a stage reads; the other is given that list for
 * the stage before, and removes its stores to all other outputs.
 *
 * A list is locations and built-ins, as in "0,2,b3". The only built-ins that can be dead are the point size
 * and the clip and cull distances, and never before a fragment shader, since the rasterizer reads them. */
#include "edit/locations.h"

#include "edit/edits.h"
#include "ir/constant.h"
#include "ir/effect.h"
#include "ir/type.h"

#include <stdlib.h>

/* A set has a place for each location, and after them for each built-in. */
enum { MOST_LOCATIONS = 4096, SET_SIZE = MOST_LOCATIONS + BuiltInCullDistance + 1 };

bool is_per_vertex(uint32_t stage, const Instruction *variable) {
    const uint32_t storage = storage_class(variable->type);
    if (variable->opcode != OpVariable || pointee(variable->type)->opcode != OpTypeArray ||
        find_decoration(variable, DecorationPatch))
        return false;
    if (storage == StorageClassOutput)
        return stage == ExecutionModelTessellationControl || stage == ExecutionModelMeshEXT ||
               (stage == ExecutionModelMeshNV && !find_decoration(variable, DecorationPerTaskNV));
    return storage == StorageClassInput &&
           ((stage >= ExecutionModelTessellationControl && stage <= ExecutionModelGeometry) ||
            find_decoration(variable, DecorationPerVertexKHR));
}

static bool can_be_dead(uint32_t built_in) {
    return built_in == BuiltInPointSize || built_in == BuiltInClipDistance || built_in == BuiltInCullDistance;
}

uint32_t count_locations(Instruction *type) {
    uint64_t count = 0;
    if (type->opcode == OpTypeStruct)
        for (uint32_t index = 0; index < type->count && count < MOST_LOCATIONS; index++)
            count += count_locations(value_at(type, index));
    else if (type->opcode == OpTypeArray || type->opcode == OpTypeMatrix)
        count = member_count(type) ? (uint64_t)member_count(type) * count_locations(value_at(type, 0))
                                   : UINT32_MAX;
    else
        count = 1 + (lane_count(type) > 2 && lane_type(type)->count && literal_at(lane_type(type), 0) == 64);
    return count < MOST_LOCATIONS ? (uint32_t)count : MOST_LOCATIONS;
}

/* The part of a variable that a pointer may reach. */
typedef struct {
    Instruction *type;
    const uint32_t *built_in;
    uint64_t location; /* MOST_LOCATIONS if it has none */
    bool skips_index;  /* the next one, which chooses a vertex */
    bool is_exact;     /* no index so far was a variable */
} Part;

static Part member_part(Part part, uint32_t index) {
    if (part.type->opcode != OpTypeStruct)
        part.location += (uint64_t)index * count_locations(value_at(part.type, 0));
    for (uint32_t member = 0; part.type->opcode == OpTypeStruct && member <= index; member++) {
        const uint32_t *const location = find_member_decoration(part.type, member, DecorationLocation);
        part.location = location ? *location : part.location;
        part.location += member < index ? count_locations(value_at(part.type, member)) : 0;
    }
    if (!part.built_in)
        part.built_in = find_member_decoration(part.type, index, DecorationBuiltIn);
    part.type = member_type(part.type, index);
    return part;
}

static Part find_part(uint32_t stage, const Instruction *pointer) {
    if (pointer->opcode == OpVariable) {
        const uint32_t *const location = find_decoration(pointer, DecorationLocation);
        const bool skips_index = is_per_vertex(stage, pointer);
        return (Part){skips_index ? value_at(pointee(pointer->type), 0) : pointee(pointer->type),
                      find_decoration(pointer, DecorationBuiltIn), location ? *location : MOST_LOCATIONS,
                      skips_index, true};
    }
    Part part = find_part(stage, value_at(pointer, 0));
    for (uint32_t position = 1; position < pointer->count && part.is_exact; position++) {
        uint32_t index;
        if (part.skips_index)
            part.skips_index = false;
        else if (!is_vector(part.type) && constant_index(value_at(pointer, position), &index) &&
                 index < member_count(part.type))
            part = member_part(part, index);
        else
            part.is_exact = false;
    }
    return part;
}

/* Adds a part to `set`. Returns false if some of it has no place there, and so is always live. */
static bool add_part(Part part, bool *set) {
    if (part.built_in) {
        if (can_be_dead(*part.built_in))
            set[MOST_LOCATIONS + *part.built_in] = true;
        return can_be_dead(*part.built_in);
    }
    bool is_placed = true;
    if (part.type->opcode == OpTypeStruct) {
        for (uint32_t index = 0; index < part.type->count; index++)
            is_placed &= add_part(member_part(part, index), set);
        return is_placed;
    }
    const uint64_t end = part.location + count_locations(part.type);
    for (uint64_t location = part.location; location < end && location < MOST_LOCATIONS; location++)
        set[location] = true;
    return end < MOST_LOCATIONS;
}

typedef struct {
    uint32_t stage;
    uint32_t storage;
    bool is_live[SET_SIZE];
} Liveness;

static bool points_into(Instruction *value, uint32_t storage) {
    return value->type && is_pointer(value->type) && storage_class(value->type) == storage &&
           pointer_root(value)->opcode == OpVariable;
}

/* Whatever takes a pointer, other than to store through it or to go deeper, may read there. */
static void note_reads(void *state, Function *function, Instruction *user) {
    Liveness *const liveness = state;
    if (!function || is_access_chain(user) || user->opcode == OpCopyObject || is_debug_information(user))
        return;
    FOR_EACH_VALUE_OPERAND (index, user)
        if ((index || user->opcode != OpStore) && points_into(value_at(user, index), liveness->storage))
            add_part(find_part(liveness->stage, value_at(user, index)), liveness->is_live);
}

void report_live_inputs(Editor *editor) {
    Module *const module = open_module(editor);
    Liveness *const liveness = NEW(editor->context, Liveness);
    liveness->stage = stage_of(module);
    liveness->storage = StorageClassInput;
    if (liveness->stage == ExecutionModelVertex || liveness->stage > ExecutionModelFragment)
        refuse_edit(editor, "the module's stage does not follow another");
    visit_module(module, note_reads, liveness);
    Text *const log = &editor->run.log;
    text_print(editor->context, log, "remark: live inputs: ");
    const char *separator = "";
    for (uint32_t place = 0; place < SET_SIZE; place++) {
        const bool is_built_in = place >= MOST_LOCATIONS;
        if (!liveness->is_live[place] && !(is_built_in && liveness->stage == ExecutionModelFragment &&
                                           can_be_dead(place - MOST_LOCATIONS)))
            continue;
        text_print(editor->context, log, "%s%s%u", separator, is_built_in ? "b" : "", place % MOST_LOCATIONS);
        separator = ",";
    }
    text_print(editor->context, log, "\n");
}

static void remove_if_dead(void *state, Function *function, Instruction *store) {
    const Liveness *const liveness = state;
    if (!function || store->opcode != OpStore || !points_into(value_at(store, 0), StorageClassOutput))
        return;
    bool is_written[SET_SIZE] = {0};
    bool is_needed = !add_part(find_part(liveness->stage, value_at(store, 0)), is_written);
    for (uint32_t place = 0; place < SET_SIZE; place++)
        is_needed |= is_written[place] && liveness->is_live[place];
    if (!is_needed)
        replace(store, NULL);
}

void remove_dead_output_stores(Editor *editor) {
    Module *const module = open_module(editor);
    Liveness *const liveness = NEW(editor->context, Liveness);
    liveness->stage = stage_of(module);
    liveness->storage = StorageClassOutput;
    if (liveness->stage >= ExecutionModelFragment)
        refuse_edit(editor, "no stage follows the module's");
    if (has_capability(module, CapabilityTransformFeedback)) {
        leave_undone(editor, "transform feedback may capture any output");
        return;
    }
    for (const char *text = editor->argument; *text;) {
        char *end;
        const bool is_built_in = *text == 'b';
        const unsigned long number = strtoul(text + is_built_in, &end, 10);
        if (is_built_in ? can_be_dead((uint32_t)number) : number < MOST_LOCATIONS)
            liveness->is_live[number + (is_built_in ? MOST_LOCATIONS : 0)] = true;
        text = end + (*end == ',');
    }
    /* The stage itself may read back what it wrote. */
    visit_module(module, note_reads, liveness);
    visit_module(module, remove_if_dead, liveness);
    resolve_module(module);
    close_module(editor, module);
}
