/* Holds operands to patterns, and says in words what a pattern wants. */
#include "validate/scan.h"

#include <stdio.h>

static const char *describe_kind(uint32_t barred) {
    switch (barred & FACETS_KIND) {
    case BOOLEAN: return "boolean ";
    case INTEGER: return "integer ";
    case UNSIGNED: return "unsigned integer ";
    case FLOAT: return "IEEE float ";
    case ANY_FLOAT: return "float ";
    case NUMBER: return "numeric ";
    case NUMBER_OR_BOOLEAN: return "numeric or boolean ";
    default: return "";
    }
}

static const char *describe_width(uint32_t barred) {
    switch (barred & FACETS_WIDTH) {
    case BITS_32: return "32-bit ";
    case BITS_64: return "64-bit ";
    case BITS_16_OR_32: return "16- or 32-bit ";
    case BITS_32_OR_64: return "32- or 64-bit ";
    default: return "";
    }
}

static const char *describe_form(uint32_t barred) {
    switch (barred & (FACETS_FORM | FACETS_LANES)) {
    case SCALAR: return "scalar";
    case VECTOR_OF: return "vector";
    case VECTOR_2: return "vector of 2";
    case VECTOR_3: return "vector of 3";
    case VECTOR_4: return "vector of 4";
    case LANES: return "scalar or vector";
    case ELEMENTS: return "scalar, vector or cooperative matrix";
    case MATRIX:
    case MATRIX &COOPERATIVE: return "matrix";
    case TRANSFORM &(FACETS_FORM | FACETS_LANES): return "matrix of 4 columns";
    case COOPERATIVE: return "cooperative matrix";
    case POINTER: return "pointer";
    case LANES &POINTER: return "scalar, vector or pointer";
    case VOID_TYPE: return "void";
    case NOT_VOID: return "value, and not void";
    default: return "type that fits";
    }
}

void match_type(Scan *scan, const Type *type, Pattern pattern, const char *subject, const char *vuid) {
    const uint32_t opcode = (uint32_t)(pattern >> 32);
    REQUIRE(!opcode || type->opcode == opcode, "%s must be an %s%s", subject, grammar_opcode_name(opcode),
            vuid);
    const uint32_t barred = pattern & ALL_FACETS;
    if (fits(type, barred))
        return;
    const char *const kind = describe_kind(barred);
    const char *const width = describe_width(barred);
    const bool has_vowel = !*width && *kind && strchr("iIu", *kind);
    reject_module(scan, "%s must be %s %s%s%s%s", subject, has_vowel ? "an" : "a", width, kind,
                  describe_form(barred), vuid);
}

/* A conversion may change an accumulator's use. */
static bool have_same_dimensions(const Scan *scan, const Type *left, const Type *right) {
    const bool has_use = left->opcode == OpTypeCooperativeMatrixKHR &&
                         !has_capability(scan, CapabilityCooperativeMatrixConversionsNV);
    for (uint32_t index = 1; index <= 3U + has_use; index++)
        if (!may_be_equal(scan->ids[left->operands[index]], scan->ids[right->operands[index]]))
            return false;
    return true;
}

bool have_same_shape(const Scan *scan, const Type *left, const Type *right) {
    if ((left->facets | right->facets) & FACET_COOPERATIVE)
        return left->opcode == right->opcode && left->opcode && have_same_dimensions(scan, left, right);
    return left->length == right->length || !left->length || !right->length;
}

/* Types whose sizes are given by ids are not unique, and may turn out equal when they are specialized. */
static bool may_be_same(const Scan *scan, const Type *left, const Type *right) {
    const bool is_sized_by_ids =
        left->opcode == OpTypeVectorIdEXT || left->opcode == OpTypeCooperativeMatrixKHR;
    return left == right || (is_sized_by_ids && left->opcode == right->opcode &&
                             left->component == right->component && have_same_shape(scan, left, right));
}

/* NULL if the comparisons hold. */
static const char *difference(const Scan *scan, const Type *type, const Type *model, Pattern pattern) {
    if ((pattern & SAME) && !may_be_same(scan, type, model))
        return "type";
    if ((pattern & SAME_SHAPE) && !have_same_shape(scan, type, model))
        return "number of components";
    if ((pattern & SAME_WIDTH) && type->width != model->width)
        return "bit width";
    return (pattern & SAME_COMPONENT) && type->component != model->component ? "component type" : NULL;
}

/* Counts from 1, as the instruction's text shows its operands after the result type. */
static uint32_t shown_number(const Scan *scan, uint32_t index) {
    const uint32_t flags = grammar_opcode(encoded_opcode(scan->instruction))->flags;
    const uint32_t *const first =
        scan->instruction + 1 + !!(flags & OPCODE_HAS_TYPE) + !!(flags & OPCODE_HAS_RESULT);
    return (uint32_t)(&scan->operands[index] - first) + 1;
}

static NEVER_INLINE void reject_operand_type(Scan *scan, uint32_t index, const Type *type, Pattern pattern) {
    char subject[48];
    snprintf(subject, sizeof subject, "%s %u", pattern & POINTER_TO ? "the pointee of operand" : "operand",
             shown_number(scan, index));
    match_type(scan, type, pattern, subject, "");
}

static bool matches(const Type *type, Pattern pattern) {
    return fits(type, pattern & ALL_FACETS) && (!(pattern >> 32) || type->opcode == pattern >> 32);
}

void match_operand(Scan *scan, uint32_t index, Pattern pattern) {
    const Id *const id = id_operand(scan, index);
    const Type *type = id->type;
    if (pattern & POINTER_TO) {
        if (!fits(type, POINTER))
            reject_operand_type(scan, index, type, POINTER);
        if (type->opcode == OpTypeUntypedPointerKHR)
            return;
        type = type->element;
    }
    if (!matches(type, pattern))
        reject_operand_type(scan, index, type, pattern);
    if (pattern & COMPARISONS) {
        const Type *const model = pattern & AS_PREVIOUS ? operand_type(scan, index - 1) : scan->type;
        const char *const what = type == model ? NULL : difference(scan, type, model, pattern);
        REQUIRE(!what, "%soperand %u must have the %s of %s", pattern & POINTER_TO ? "the pointee of " : "",
                shown_number(scan, index), what,
                pattern & AS_PREVIOUS ? "the operand before it" : "the result");
    }
    REQUIRE(!(pattern & CONSTANT) || (id->traits & ID_CONSTANT), "operand %u must be a constant",
            shown_number(scan, index));
    if (pattern & EXECUTION_SCOPE)
        check_execution_scope(scan, index);
    if (pattern & MEMORY_SCOPE)
        check_memory_scope(scan, index);
    if (pattern & SEMANTICS)
        check_semantics(scan, index);
}

void match_patterns(Scan *scan, const Rule *rule) {
    if (!matches(scan->type, rule->patterns[0]))
        match_type(scan, scan->type, rule->patterns[0], "the result", "");
    const uint32_t count = scan->count < rule->pattern_count - 1 ? scan->count : rule->pattern_count - 1;
    for (uint32_t index = 0; index < count; index++) {
        const Pattern pattern = rule->patterns[index + 1];
        if (pattern == ANY)
            continue;
        /* Most operands are settled by their facets, or by having the result's type. */
        const Type *const type = operand_type(scan, index);
        const Pattern settled = ~type->facets & (type == scan->type ? ALL_FACETS | COMPARISONS : ALL_FACETS);
        if (pattern & ~settled)
            match_operand(scan, index, pattern);
    }
}
