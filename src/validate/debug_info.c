/* The operands of NonSemantic.Shader.DebugInfo. DebugInfoNone may stand for any of them, and a newer version
 * of the set may append more. */
#include "validate/scan.h"

typedef enum {
    END,
    FREE,
    TEXT,
    COUNT, /* a constant integer */
    SOURCE,
    SCOPE,
    TYPE,
    FUNCTION,
    LOCAL,
    EXPRESSION,
    OPERATION,
    INLINING,
    MEMBER,
    MAYBE, /* the rest are optional */
    MORE   /* any number of the next kind follow */
} DebugOperand;

#define PLACE SOURCE, COUNT, COUNT

static const uint8_t signatures[][12] = {
    [DebugCompilationUnit] = {COUNT, COUNT, SOURCE, COUNT},
    [DebugTypeBasic] = {TEXT, COUNT, COUNT, MAYBE, COUNT},
    [DebugTypePointer] = {TYPE, COUNT, COUNT},
    [DebugTypeQualifier] = {TYPE, COUNT},
    [DebugTypeArray] = {TYPE},
    [DebugTypeVector] = {TYPE, COUNT},
    [DebugTypedef] = {TEXT, TYPE, PLACE, SCOPE},
    [DebugTypeFunction] = {COUNT, FREE, MORE, TYPE},
    [DebugTypeEnum] = {TEXT, TYPE, PLACE, SCOPE, COUNT, COUNT},
    [DebugTypeComposite] = {TEXT, FREE, PLACE, SCOPE, TEXT, COUNT, COUNT, MORE, MEMBER},
    [DebugTypeMember] = {TEXT, TYPE, PLACE, COUNT, COUNT, COUNT},
    [DebugTypeTemplateParameter] = {TEXT, TYPE, FREE, PLACE},
    [DebugGlobalVariable] = {TEXT, TYPE, PLACE, SCOPE, TEXT, FREE, FREE},
    [DebugFunctionDeclaration] = {TEXT, TYPE, PLACE, SCOPE, TEXT, COUNT},
    [DebugFunction] = {TEXT, TYPE, PLACE, SCOPE, TEXT, COUNT, COUNT},
    [DebugLexicalBlock] = {PLACE, SCOPE, MAYBE, TEXT},
    [DebugScope] = {SCOPE, MAYBE, INLINING},
    [DebugInlinedAt] = {COUNT, SCOPE, MAYBE, INLINING},
    [DebugLocalVariable] = {TEXT, TYPE, PLACE, SCOPE, COUNT, MAYBE, COUNT},
    [DebugDeclare] = {LOCAL, FREE, EXPRESSION},
    [DebugValue] = {LOCAL, FREE, EXPRESSION},
    [DebugOperation] = {COUNT},
    [DebugExpression] = {MORE, OPERATION},
    [DebugSource] = {TEXT, MAYBE, TEXT},
    [DebugFunctionDefinition] = {FUNCTION, FREE},
    [DebugSourceContinued] = {TEXT},
    [DebugLine] = {PLACE, COUNT, COUNT},
    [DebugBuildIdentifier] = {TEXT, COUNT},
    [DebugStoragePath] = {TEXT},
    [DebugEntryPoint] = {FUNCTION, SCOPE, TEXT, TEXT},
    [DebugTypeMatrix] = {TYPE, COUNT},
};

static bool is_kind_of_operand(const Scan *scan, const Id *id, DebugOperand kind) {
    if (kind == FREE)
        return true;
    if (id->opcode != OpExtInst && id->opcode != OpExtInstWithForwardRefsKHR)
        return kind == TEXT ? id->opcode == OpString
                            : kind == COUNT && (id->traits & ID_CONSTANT) && fits(id->type, ONE_INTEGER);
    const uint32_t number = id->instruction[4];
    const Entry *const entry = extended_entry_with_value(SET_SHADER_DEBUG_INFO, number);
    if (scan->ids[id->instruction[3]]->set != SET_SHADER_DEBUG_INFO)
        return false;
    if (number == DebugInfoNone || (!entry && scan->debug_version > 100 && (kind == TYPE || kind == MEMBER)))
        return true;
    switch (kind) {
    case SOURCE: return number == DebugSource;
    case SCOPE:
        return IS_AMONG(number, DebugCompilationUnit, DebugLexicalBlockDiscriminator, DebugTypeComposite,
                        DebugLexicalBlock, DebugFunction);
    case TYPE: return entry && strstr(entry_name(entry), "Type");
    case FUNCTION: return number == DebugFunction;
    case LOCAL: return number == DebugLocalVariable;
    case EXPRESSION: return number == DebugExpression;
    case OPERATION: return number == DebugOperation;
    case INLINING: return number == DebugInlinedAt;
    case MEMBER:
        return IS_AMONG(number, DebugFunction, DebugFunctionDeclaration, DebugTypeInheritance,
                        DebugTypeComposite, DebugTypeMember);
    default: return false;
    }
}

static void check_debug_operands(Scan *scan) {
    static const char *const descriptions[] = {"",
                                               "",
                                               "an OpString",
                                               "an integer constant",
                                               "a DebugSource",
                                               "a lexical scope",
                                               "a debug type",
                                               "a DebugFunction",
                                               "a DebugLocalVariable",
                                               "a DebugExpression",
                                               "a DebugOperation",
                                               "a DebugInlinedAt",
                                               "a member"};
    const uint32_t number = scan->operands[1];
    const uint8_t *kind = signatures[number < COUNT_OF(signatures) ? number : DebugInfoNone];
    uint32_t mode = END;
    for (uint32_t index = 2; *kind != END; index++, kind += mode != MORE) {
        mode = *kind == MAYBE || *kind == MORE ? *kind++ : mode;
        REQUIRE(index < scan->count || mode != END, "it has fewer operands than the grammar needs");
        if (index == scan->count)
            return;
        REQUIRE(is_kind_of_operand(scan, id_operand(scan, index), *kind), "operand %u must be %s", index + 1,
                descriptions[*kind]);
    }
}

static bool is_below(const Scan *scan, uint32_t left, uint32_t right) {
    return !may_be_equal(id_operand(scan, left), id_operand(scan, right)) &&
           known_integer(id_operand(scan, left)) < known_integer(id_operand(scan, right));
}

void check_debug_instruction(Scan *scan) {
    const uint32_t number = scan->operands[1];
    if (!extended_entry_with_value(SET_SHADER_DEBUG_INFO, number)) {
        REQUIRE(!scan->routine || scan->debug_version > 100, "its set has no such instruction for functions");
        return;
    }
    match_type(scan, scan->type, TYPE_OF(OpTypeVoid), "the result type", "");
    const bool is_local = IS_AMONG(number, DebugFunctionDefinition, DebugDeclare, DebugValue, DebugNoScope,
                                   DebugNoLine, DebugScope, DebugLine);
    REQUIRE(is_local == (scan->routine != NULL), "it must be %s a function", is_local ? "in" : "outside");
    if (scan->opcode == OpExtInstWithForwardRefsKHR) {
        postpone(scan, check_debug_operands);
        return;
    }
    check_debug_operands(scan);
    REQUIRE(number != DebugFunctionDefinition ||
                (id_operand(scan, 3) == scan->routine->id && scan->block == scan->entry_block),
            "it must be in the first block of the function that it names");
    REQUIRE(number != DebugLine || !(is_below(scan, 4, 3) || (!is_below(scan, 3, 4) && is_below(scan, 6, 5))),
            "it ends before it starts");
}
