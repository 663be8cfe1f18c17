/* The variables that an entry point lists: their kinds, and in Vulkan their locations. */
#include "validate/scan.h"

#include <stdlib.h>

enum { COMPONENTS = 4, LOCATION_LIMIT = 4096 };

/* Components from `start` up to `end`, counted through the locations, in a space of locations. */
typedef struct {
    uint64_t space;
    uint64_t start, end;
    bool is_output;
} Claim;

typedef struct {
    Scan *scan;
    uint32_t stage;
    VECTOR(Claim) claims;
    Words built_ins; /* each twice its number, and one more for an output */
    uint32_t
        singletons; /* a bit for each kind of variable that has been met, of which there can be but one */
    uint32_t workgroup_count, workgroup_block_count, aliased_count;
} Listing;

static uint64_t location_count(Scan *scan, const Type *type) {
    spend(scan, 1);
    uint64_t count = 0;
    if (type->opcode == OpTypeStruct) {
        for (uint32_t index = 0; index < type->length; index++) {
            REQUIRE(
                !is_noted(&type->members[index].notes, DecorationLocation),
                "only the members of a block without a Location can have their own" VUID("Location-04918"));
            count += location_count(scan, type->members[index].type);
        }
    } else if (type->opcode == OpTypeArray || type->opcode == OpTypeMatrix) {
        count = location_count(scan, type->element) * (type->length ? type->length : 1);
    } else {
        count = type->width == 64 && type->length > 2 ? 2 : 1;
    }
    return count < LOCATION_LIMIT ? count : LOCATION_LIMIT;
}

/* Claims what a type takes from `place` on. */
static void claim(Listing *listing, Claim place, Type *type, const Notes *notes) {
    Scan *const scan = listing->scan;
    const uint64_t start = (uint64_t)notes->location * COMPONENTS;
    const uint64_t end = start + location_count(scan, type) * COMPONENTS;
    const Type *const leaf = without_arrays(type);
    const uint64_t size = fits(leaf, LANES) ? (uint64_t)leaf->length * (leaf->width == 64 ? 2 : 1) : 0;
    const uint64_t step = size ? location_count(scan, leaf) * COMPONENTS : end - start;
    for (uint64_t at = start; at < end && at < LOCATION_LIMIT * COMPONENTS; at += step) {
        spend(scan, sizeof place);
        place.start = size ? at + notes->component : at;
        place.end = size ? place.start + size : end;
        PUSH(scan->context, listing->claims, place);
    }
}

/* Whether a variable has an outer array with an element for each vertex. */
static bool is_per_vertex(uint32_t stage, const Notes *notes, bool is_output) {
    if (stage == STAGE_FRAGMENT)
        return !is_output && is_noted(notes, DecorationPerVertexKHR);
    if (stage == STAGE_GEOMETRY)
        return !is_output;
    return !is_noted(notes, DecorationPatch) &&
           (stage == STAGE_CONTROL || (stage == STAGE_EVALUATION && !is_output));
}

static void claim_locations(Listing *listing, const Id *variable, bool is_output) {
    Scan *const scan = listing->scan;
    const Notes *const notes = variable->notes;
    Type *const type = is_per_vertex(listing->stage, notes, is_output) ? without_array(variable->declared)
                                                                       : variable->declared;
    REQUIRE(!is_noted(notes, DecorationIndex) || listing->stage == STAGE_FRAGMENT,
            "only a fragment shader's output can have an Index");
    const Claim place = {.space = (uint64_t)notes->stream << 3 | (notes->index == 1) << 2 |
                                  is_noted(notes, DecorationPatch) << 1 | is_output,
                         .is_output = is_output};
    if (is_noted(notes, DecorationLocation)) {
        claim(listing, place, type, notes);
        return;
    }
    REQUIRE(type->opcode == OpTypeStruct && is_noted(type->notes, DecorationBlock), "it needs a Location%s",
            type->opcode == OpTypeStruct ? VUID("Location-04917") : VUID("Location-04916"));
    for (uint32_t index = 0; index < type->length; index++) {
        REQUIRE(is_noted(&type->members[index].notes, DecorationLocation),
                "it needs a Location, or each of its members does" VUID("Location-04919"));
        claim(listing, place, type->members[index].type, &type->members[index].notes);
    }
}

static int compare_claims(const void *left, const void *right) {
    const Claim *const one = left;
    const Claim *const other = right;
    if (one->space != other->space)
        return one->space < other->space ? -1 : 1;
    return one->start < other->start ? -1 : one->start > other->start;
}

static void check_claims(const Listing *listing) {
    Scan *const scan = listing->scan;
    Claim *const claims = listing->claims.items;
    if (listing->claims.count > 1)
        qsort(claims, listing->claims.count, sizeof *claims, compare_claims);
    for (uint32_t index = 1; index < listing->claims.count; index++)
        REQUIRE(claims[index].space != claims[index - 1].space ||
                    claims[index].start >= claims[index - 1].end,
                "two of its %s share component %u of location %u%s",
                claims[index].is_output ? "outputs" : "inputs", (uint32_t)(claims[index].start % COMPONENTS),
                (uint32_t)(claims[index].start / COMPONENTS),
                claims[index].is_output ? VUID("OpEntryPoint-08722") : VUID("OpEntryPoint-08721"));
}

static void claim_built_in(Listing *listing, uint32_t built_in, bool is_output) {
    Scan *const scan = listing->scan;
    const uint32_t key = built_in * 2 + is_output;
    spend(scan, listing->built_ins.count);
    REQUIRE(!is_among(key, listing->built_ins.items, listing->built_ins.count),
            "its entry point has the built-in %s twice%s", enumerant_name(GROUP_BUILT_IN, built_in),
            is_output ? VUID("OpEntryPoint-09659") : VUID("OpEntryPoint-09658"));
    PUSH(scan->context, listing->built_ins, key);
}

static void check_interpolation(const Listing *listing, const Id *variable, bool is_output) {
    Scan *const scan = listing->scan;
    const Notes *const notes = variable->notes;
    const Type *const type = variable->declared;
    const bool is_flat = is_noted(notes, DecorationFlat);
    if (is_flat || is_noted(notes, DecorationNoPerspective) || is_noted(notes, DecorationSample) ||
        is_noted(notes, DecorationCentroid))
        REQUIRE(listing->stage != (is_output ? STAGE_FRAGMENT : STAGE_VERTEX),
                "nothing interpolates a vertex shader's input or a fragment shader's output%s",
                is_output ? VUID("Flat-06201") : VUID("Flat-06202"));
    if (listing->stage == STAGE_FRAGMENT && !is_output && !is_flat)
        REQUIRE(!fits(type, INTEGERS) && !fits(type, SCALAR | BITS_64),
                "a fragment shader's integer or 64-bit input must be Flat" VUID("Flat-04744"));
    REQUIRE(!(type->holds & HOLDS_ENCODED_FLOAT), "an input or output can hold only IEEE floats%s",
            without_arrays(variable->declared)->width == 8 ? VUID("OpTypeFloat-10823")
                                                           : VUID("OpTypeFloat-10370"));
}

static void check_varying(Listing *listing, const Id *variable, bool is_output) {
    Scan *const scan = listing->scan;
    const Notes *const notes = variable->notes;
    const Type *const type = variable->declared;
    check_interpolation(listing, variable, is_output);
    if (!is_noted(notes, DecorationBuiltIn) && !(type->holds & HOLDS_BUILT_IN)) {
        if (listing->stage & (STAGE_VERTEX | STAGES_TESSELLATION | STAGE_GEOMETRY | STAGE_FRAGMENT))
            claim_locations(listing, variable, is_output);
        return;
    }
    REQUIRE(!is_noted(notes, DecorationLocation) && !is_noted(notes, DecorationComponent),
            "a built-in has no location" VUID("Location-04915"));
    if (type->opcode != OpTypeStruct && is_noted(notes, DecorationBuiltIn))
        claim_built_in(listing, notes->built_in, is_output);
    for (uint32_t index = 0;
         type->opcode == OpTypeStruct && (type->holds & HOLDS_BUILT_IN) && index < type->length; index++)
        claim_built_in(listing, type->members[index].notes.built_in, is_output);
}

static void count_singleton(Listing *listing, const Id *variable) {
    static const struct {
        uint32_t storage;
        const char *vuid;
    } kinds[] = {{StorageClassInput, ""},
                 {StorageClassOutput, ""},
                 {StorageClassTaskPayloadWorkgroupEXT, ""},
                 {StorageClassPushConstant, VUID("OpVariable-06673")},
                 {StorageClassIncomingRayPayloadKHR, VUID("IncomingRayPayloadKHR-04700")},
                 {StorageClassHitAttributeKHR, VUID("HitAttributeKHR-04702")},
                 {StorageClassIncomingCallableDataKHR, VUID("IncomingCallableDataKHR-04706")}};
    Scan *const scan = listing->scan;
    const uint32_t storage = variable->type->storage;
    const Type *const type = variable->declared;
    const bool is_varying = storage == StorageClassInput || storage == StorageClassOutput;
    if (is_varying && (type->opcode != OpTypeStruct || !(type->holds & HOLDS_BUILT_IN)))
        return;
    REQUIRE(!is_varying || is_noted(type->notes, DecorationBlock), "a struct of built-ins must be a Block");
    if (storage == StorageClassPushConstant && has_capability(scan, CapabilityPushConstantBanksNV))
        return;
    for (uint32_t index = 0; index < COUNT_OF(kinds); index++) {
        if (kinds[index].storage != storage || (*kinds[index].vuid && !scan->is_vulkan))
            continue;
        REQUIRE(!(listing->singletons >> index & 1), "an entry point can list only one %s in %s%s",
                is_varying ? "block of built-ins" : "variable", enumerant_name(GROUP_STORAGE_CLASS, storage),
                kinds[index].vuid);
        listing->singletons |= 1U << index;
    }
}

static void check_workgroup_blocks(const Listing *listing) {
    Scan *const scan = listing->scan;
    const uint32_t blocks = listing->workgroup_block_count;
    if (!blocks)
        return;
    need_capability(scan, CapabilityWorkgroupMemoryExplicitLayoutKHR);
    REQUIRE(has_capability(scan, CapabilityUntypedPointersKHR) ||
                (blocks == listing->workgroup_count && (blocks == 1 || listing->aliased_count == blocks)),
            "if one Workgroup variable is a block, all must be, and several must be Aliased");
}

static void check_listed(Listing *listing, const Id *variable) {
    Scan *const scan = listing->scan;
    const uint32_t storage = variable->type->storage;
    scan->instruction = variable->instruction;
    count_singleton(listing, variable);
    if (scan->is_vulkan && (storage == StorageClassInput || storage == StorageClassOutput))
        check_varying(listing, variable, storage == StorageClassOutput);
    if (storage == StorageClassWorkgroup) {
        listing->workgroup_count++;
        listing->workgroup_block_count += is_noted(variable->declared->notes, DecorationBlock);
        listing->aliased_count += is_noted(variable->notes, DecorationAliased);
    }
}

void check_interface(Scan *scan, uint32_t first, uint32_t stage, uint32_t mark) {
    const uint32_t *const entry_point = scan->instruction;
    Listing listing = {.scan = scan, .stage = stage};
    for (uint32_t index = first; index < scan->count; index++) {
        Id *const variable = id_operand(scan, index);
        const uint32_t storage = variable->type->storage;
        REQUIRE(variable->traits & ID_GLOBAL_VARIABLE, "it can list only global variables");
        REQUIRE(scan->version >= 4 || storage == StorageClassInput || storage == StorageClassOutput,
                "before SPIR-V 1.4 it can list only inputs and outputs");
        REQUIRE(scan->version < 4 || variable->mark != mark, "it lists a variable twice");
        if (variable->mark != mark)
            check_listed(&listing, variable);
        variable->mark = mark;
        scan->instruction = entry_point;
    }
    check_claims(&listing);
    check_workgroup_blocks(&listing);
}
