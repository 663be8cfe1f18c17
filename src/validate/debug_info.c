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
    OPTIONAL_FROM_HERE
} DebugOperand;

#define PLACE SOURCE, COUNT, COUNT
#define MAYBE OPTIONAL_FROM_HERE

static const uint8_t signatures[][12] = {
    [DebugCompilationUnit] = {COUNT, COUNT, SOURCE, COUNT},
    [DebugTypeBasic] = {TEXT, COUNT, COUNT, MAYBE, COUNT},
    [DebugTypePointer] = {TYPE, COUNT, COUNT},
    [DebugTypeQualifier] = {TYPE, COUNT},
    [DebugTypeArray] = {TYPE},
    [DebugTypeVector] = {TYPE, COUNT},
    [DebugTypedef] = {TEXT, TYPE, PLACE, SCOPE},
    [DebugTypeFunction] = {COUNT, FREE, MAYBE, TYPE, TYPE, TYPE, TYPE},
    [DebugTypeEnum] = {TEXT, TYPE, PLACE, SCOPE, COUNT, COUNT},
    [DebugTypeComposite] = {TEXT, COUNT, PLACE, SCOPE, TEXT, COUNT, COUNT},
    [DebugTypeMember] = {TEXT, TYPE, PLACE, COUNT, COUNT, COUNT},
    [DebugTypeTemplateParameter] = {TEXT, TYPE, FREE, PLACE},
    [DebugGlobalVariable] = {TEXT, TYPE, PLACE, SCOPE, TEXT, FREE, COUNT},
    [DebugFunctionDeclaration] = {TEXT, TYPE, PLACE, SCOPE, TEXT, COUNT},
    [DebugFunction] = {TEXT, TYPE, PLACE, SCOPE, TEXT, COUNT, COUNT},
    [DebugLexicalBlock] = {PLACE, SCOPE, MAYBE, TEXT},
    [DebugScope] = {SCOPE, MAYBE, INLINING},
    [DebugInlinedAt] = {COUNT, SCOPE, MAYBE, INLINING},
    [DebugLocalVariable] = {TEXT, TYPE, PLACE, SCOPE, COUNT, MAYBE, COUNT},
    [DebugDeclare] = {LOCAL, FREE, EXPRESSION},
    [DebugValue] = {LOCAL, FREE, EXPRESSION},
    [DebugOperation] = {COUNT},
    [DebugExpression] = {MAYBE, OPERATION, OPERATION},
    [DebugSource] = {TEXT, MAYBE, TEXT},
    [DebugFunctionDefinition] = {FUNCTION, FREE},
    [DebugSourceContinued] = {TEXT},
    [DebugLine] = {PLACE, COUNT, COUNT},
    [DebugBuildIdentifier] = {TEXT, COUNT},
    [DebugStoragePath] = {TEXT},
    [DebugEntryPoint] = {FUNCTION, SCOPE, TEXT, TEXT},
    [DebugTypeMatrix] = {TYPE, COUNT},
};

static bool is_scope(uint32_t number) {
    return IS_AMONG(number, DebugCompilationUnit, DebugLexicalBlockDiscriminator, DebugTypeComposite,
                    DebugLexicalBlock, DebugFunction);
}

static bool is_kind_of_operand(const Scan *scan, const Id *id, DebugOperand kind) {
    if (kind == FREE || (id->traits & ID_FORWARD))
        return true;
    if (id->opcode != OpExtInst && id->opcode != OpExtInstWithForwardRefsKHR)
        return kind == TEXT ? id->opcode == OpString
                            : kind == COUNT && (id->traits & ID_CONSTANT) && fits(id->type, ONE_INTEGER);
    const uint32_t number = id->instruction[4];
    if (scan->ids[id->instruction[3]]->set != SET_SHADER_DEBUG_INFO)
        return false;
    if (number == DebugInfoNone || !extended_entry_with_value(SET_SHADER_DEBUG_INFO, number))
        return true;
    switch (kind) {
    case SOURCE: return number == DebugSource;
    case SCOPE: return is_scope(number);
    case TYPE: return strstr(entry_name(extended_entry_with_value(SET_SHADER_DEBUG_INFO, number)), "Type");
    case FUNCTION: return number == DebugFunction;
    case LOCAL: return number == DebugLocalVariable;
    case EXPRESSION: return number == DebugExpression;
    case OPERATION: return number == DebugOperation;
    case INLINING: return number == DebugInlinedAt;
    default: return false;
    }
}

static void check_debug_place(Scan *scan, uint32_t number) {
    const bool is_local = IS_AMONG(number, DebugFunctionDefinition, DebugDeclare, DebugValue, DebugNoScope,
                                   DebugNoLine, DebugScope, DebugLine);
    REQUIRE(scan, is_local == (scan->routine != NULL), "it must be %s a function",
            is_local ? "in" : "outside");
    if (number == DebugFunctionDefinition)
        REQUIRE(scan, id_operand(scan, 1) == scan->routine->id && scan->block == scan->entry_block,
                "it must be in the first block of the function that it names");
}

void check_debug_instruction(Scan *scan, uint32_t number) {
    static const char *const descriptions[] = {
        [TEXT] = "an OpString",           [COUNT] = "an integer constant",
        [SOURCE] = "a DebugSource",       [SCOPE] = "a lexical scope",
        [TYPE] = "a debug type",          [FUNCTION] = "a DebugFunction",
        [LOCAL] = "a DebugLocalVariable", [EXPRESSION] = "a DebugExpression",
        [OPERATION] = "a DebugOperation", [INLINING] = "a DebugInlinedAt"};
    if (!extended_entry_with_value(SET_SHADER_DEBUG_INFO, number))
        return;
    match_type(scan, scan->type, TYPE_OF(OpTypeVoid), "the result type", "");
    bool is_optional = false;
    uint32_t index = 0;
    for (const uint8_t *kind = signatures[number < COUNT_OF(signatures) ? number : DebugInfoNone]; *kind;
         kind++) {
        is_optional |= *kind == MAYBE;
        if (*kind == MAYBE)
            continue;
        if (index == scan->count) {
            REQUIRE(scan, is_optional, "it has fewer operands than the grammar needs");
            break;
        }
        REQUIRE(scan, is_kind_of_operand(scan, id_operand(scan, index), *kind), "operand %u must be %s",
                index + 3, descriptions[*kind]);
        index++;
    }
    check_debug_place(scan, number);
}
