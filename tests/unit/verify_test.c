/* The IR's checks on instructions and trees built in place: each accepts a sound case and refuses its broken
 * twin. Dominance is also compared with sets of definitions on random trees. */
#include "ir/verify.h"

#include "ir/constant.h"
#include "ir/effect.h"
#include "ir/tree.h"
#include "ir/type.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static Context context;
static Module module;
static Function function; /* void (bool, int) */

static Instruction *void_type, *boolean, *integer, *natural, *wide, *real, *bool2, *real2, *real3, *matrix;
static Instruction *record, *to_real, *to_record, *glsl, *debug;
static Instruction *condition, *parameter, *zero, *one, *two, *half;

static Instruction *make(uint32_t opcode, Instruction *type, const Operand *operands, size_t count) {
    Instruction *const instruction = new_instruction(&module, opcode, type, (uint32_t)count);
    for (size_t index = 0; index < count; index++)
        instruction->operands[index] = operands[index];
    return instruction;
}

#define V(value) value_operand(value)
#define L(word) literal_operand(word)
#define BARE(opcode, type) make(opcode, type, NULL, 0)
#define MAKE(opcode, type, ...) \
    make(opcode, type, (Operand[]){__VA_ARGS__}, sizeof((Operand[]){__VA_ARGS__}) / sizeof(Operand))
#define TYPE(opcode, ...) declare(MAKE(opcode, NULL, __VA_ARGS__))

static Instruction *declare(Instruction *global) {
    assert_null(check_global(&module, global));
    global->flags |= FLAG_GLOBAL | (global->opcode == OpConstant ? FLAG_CONSTANT : 0);
    if (!global->type)
        global->flags |= (uint16_t)type_flags(&module, global);
    return global;
}

/* An operand that is some value of this type. */
static Operand any(Instruction *type) {
    return V(undefined_value(&module, type));
}

static Instruction *import(ExtendedSet set) {
    Instruction *const instruction = MAKE(OpExtInstImport, NULL, L(0));
    instruction->set = (uint8_t)set;
    instruction->flags = FLAG_GLOBAL;
    return instruction;
}

static Instruction *extended(Instruction *instruction) {
    instruction->set = value_at(instruction, 0)->set;
    return instruction;
}
#define EXTENDED(type, set, number, ...) extended(MAKE(OpExtInst, type, V(set), L(number), __VA_ARGS__))

static int start(void **state) {
    (void)state;
    context_reset(&context);
    module = (Module){.context = &context};
    void_type = declare(BARE(OpTypeVoid, NULL));
    boolean = declare(BARE(OpTypeBool, NULL));
    integer = TYPE(OpTypeInt, L(32), L(1));
    natural = TYPE(OpTypeInt, L(32), L(0));
    wide = TYPE(OpTypeInt, L(64), L(0));
    real = TYPE(OpTypeFloat, L(32));
    bool2 = TYPE(OpTypeVector, V(boolean), L(2));
    real2 = TYPE(OpTypeVector, V(real), L(2));
    real3 = TYPE(OpTypeVector, V(real), L(3));
    matrix = TYPE(OpTypeMatrix, V(real3), L(2));
    record = TYPE(OpTypeStruct, V(integer), V(real2));
    to_real = TYPE(OpTypePointer, L(StorageClassFunction), V(real));
    to_record = TYPE(OpTypePointer, L(StorageClassFunction), V(record));
    glsl = import(SET_GLSL);
    debug = import(SET_SHADER_DEBUG_INFO);
    zero = declare(MAKE(OpConstant, integer, L(0)));
    one = declare(MAKE(OpConstant, integer, L(1)));
    two = declare(MAKE(OpConstant, integer, L(2)));
    half = declare(MAKE(OpConstant, real, L(0x3F000000)));

    const Instruction *const signature = TYPE(OpTypeFunction, V(void_type), V(boolean), V(integer));
    function = (Function){.definition = MAKE(OpFunction, void_type, L(0), V(signature), L(0))};
    function.definition->flags = FLAG_GLOBAL;
    condition = BARE(OpFunctionParameter, boolean);
    parameter = BARE(OpFunctionParameter, integer);
    PUSH(&context, function.parameters, condition);
    PUSH(&context, function.parameters, parameter);
    PUSH(&context, module.functions, &function);
    return 0;
}

static bool mentions(const char *complaint, const char *words) {
    if (complaint && strstr(complaint, words))
        return true;
    print_error("expected \"%s\", got \"%s\"\n", words, complaint ? complaint : "no complaint");
    return false;
}

#define GOOD_GLOBAL(...) assert_null(check_global(&module, MAKE(__VA_ARGS__)))
#define BAD_GLOBAL(words, ...) assert_true(mentions(check_global(&module, MAKE(__VA_ARGS__)), words))
#define ACCEPTS(instruction) assert_null(check_types(&module, &function, instruction))
#define REFUSES(words, instruction) assert_true(mentions(check_types(&module, &function, instruction), words))
#define GOOD(...) ACCEPTS(MAKE(__VA_ARGS__))
#define BAD(words, ...) REFUSES(words, MAKE(__VA_ARGS__))
#define MISFIT(...) BAD("do not fit", __VA_ARGS__)

static void test_types(void **state) {
    (void)state;
    GOOD_GLOBAL(OpTypeInt, NULL, L(13), L(0));
    BAD_GLOBAL("width is zero", OpTypeInt, NULL, L(0), L(0));
    GOOD_GLOBAL(OpTypeVector, NULL, V(real), L(65536));
    BAD_GLOBAL("2 to 65,536", OpTypeVector, NULL, V(real), L(65537));
    BAD_GLOBAL("2 to 65,536", OpTypeVector, NULL, V(real), L(1));
    BAD_GLOBAL("2 to 65,536", OpTypeVector, NULL, V(real2), L(2));
    BAD_GLOBAL("2 to 4", OpTypeMatrix, NULL, V(real2), L(5));
    BAD_GLOBAL("2 to 4", OpTypeMatrix, NULL, V(bool2), L(2));
    BAD_GLOBAL("not scalar", OpTypeVectorIdEXT, NULL, V(record), V(two));
    BAD_GLOBAL("not a value", OpTypeVectorIdEXT, NULL, V(real), V(real));
    GOOD_GLOBAL(OpTypeArray, NULL, V(real), V(declare(MAKE(OpSpecConstant, integer, L(0)))));
    BAD_GLOBAL("length", OpTypeArray, NULL, V(real), V(zero));
    BAD_GLOBAL("length", OpTypeArray, NULL, V(real), V(half));
    BAD_GLOBAL("length", OpTypeArray, NULL, V(real), V(integer));
    BAD_GLOBAL("not a type", OpTypeArray, NULL, V(void_type), V(one));
    BAD_GLOBAL("not a type", OpTypeStruct, NULL, V(real), V(one));
    BAD_GLOBAL("not a type", OpTypePointer, NULL, L(StorageClassPrivate), V(one));
    BAD_GLOBAL("not a pointer", OpTypeForwardPointer, NULL, V(real), L(StorageClassPhysicalStorageBuffer));

    Instruction *const later = BARE(IrForward, NULL);
    BAD_GLOBAL("defined earlier", OpTypeStruct, NULL, V(later));
    later->flags = FLAG_PLAIN;
    GOOD_GLOBAL(OpTypeStruct, NULL, V(later));
    Instruction *const cyclic = MAKE(OpTypeStruct, NULL, V(real));
    set_value(cyclic, 0, cyclic);
    assert_true(mentions(check_global(&module, cyclic), "defined earlier"));

    const Instruction *nested = real;
    for (int depth = 0; depth < 1023; depth++)
        nested = TYPE(OpTypeStruct, V(nested));
    BAD_GLOBAL("too deeply", OpTypeStruct, NULL, V(nested));
}

static void test_global_values(void **state) {
    (void)state;
    GOOD_GLOBAL(OpConstant, wide, L(1), L(0));
    BAD_GLOBAL("does not fit", OpConstant, wide, L(1));
    BAD_GLOBAL("does not fit", OpConstant, real2, L(1));
    BAD_GLOBAL("result type", OpConstant, one, L(1));
    assert_true(mentions(check_global(&module, BARE(OpConstantTrue, integer)), "does not fit"));
    assert_true(mentions(check_global(&module, BARE(OpConstantNull, void_type)), "does not fit"));
    GOOD_GLOBAL(OpConstantComposite, real2, V(half), any(real));
    BAD_GLOBAL("does not fit", OpConstantComposite, real2, V(half));
    BAD_GLOBAL("does not fit", OpConstantComposite, real2, V(half), V(one));
    BAD_GLOBAL("does not fit", OpConstantComposite, real, V(half));
    BAD_GLOBAL("defined earlier", OpConstantComposite, real2, V(half), V(BARE(IrForward, NULL)));
    GOOD_GLOBAL(OpConstantCompositeReplicateEXT, real3, V(half));
    BAD_GLOBAL("does not fit", OpConstantCompositeReplicateEXT, record, V(one));
    GOOD_GLOBAL(OpSpecConstantOp, integer, L(OpIAdd), V(one), V(two));
    BAD_GLOBAL("does not fit", OpSpecConstantOp, integer, L(OpIAdd), V(one), V(integer));
    BAD_GLOBAL("in a function", OpIAdd, integer, V(one), V(one));
    BAD_GLOBAL("in a function", OpStore, NULL, any(to_real), V(half));
    BAD_GLOBAL("storage class Function", OpVariable, to_real, L(StorageClassFunction));
}

static void test_arithmetic(void **state) {
    (void)state;
    GOOD(OpIAdd, natural, V(one), any(natural));
    MISFIT(OpIAdd, wide, V(one), V(one));
    MISFIT(OpIAdd, real, V(half), V(half));
    BAD("result type", OpIAdd, one, V(one), V(one));
    BAD("not a value", OpUDiv, integer, V(one), V(integer));
    BAD("not a value", OpCopyObject, void_type, V(function.definition));
    BAD("outside functions", OpConstant, integer, L(1));
    GOOD(OpShiftLeftLogical, wide, any(wide), V(one));
    MISFIT(OpShiftLeftLogical, wide, V(one), V(one));
    MISFIT(OpBitFieldUExtract, integer, V(one), V(one), V(half));
    GOOD(OpIAddCarry, TYPE(OpTypeStruct, V(wide), V(wide)), any(wide), any(wide));
    MISFIT(OpIAddCarry, record, V(one), V(one));
    MISFIT(OpFAdd, real2, any(real2), any(real3));
    GOOD(OpFOrdLessThan, bool2, any(real2), any(real2));
    MISFIT(OpFOrdLessThan, boolean, any(real2), any(real2));
    MISFIT(OpIEqual, boolean, V(one), any(wide));
    MISFIT(OpLogicalNot, boolean, V(one));
    MISFIT(OpAny, boolean, V(condition));
    GOOD(OpSelect, real3, V(condition), any(real3), any(real3));
    MISFIT(OpSelect, real3, any(bool2), any(real3), any(real3));
    MISFIT(OpSelect, real, V(condition), V(half), V(one));
    GOOD(OpConvertFToS, wide, V(half));
    MISFIT(OpConvertFToS, wide, any(real2));
    GOOD(OpBitcast, wide, any(real2));
    MISFIT(OpBitcast, wide, any(real3));

    GOOD(OpMatrixTimesVector, real3, any(matrix), any(real2));
    MISFIT(OpMatrixTimesVector, real2, any(matrix), any(real3));
    GOOD(OpVectorTimesMatrix, real2, any(real3), any(matrix));
    MISFIT(OpMatrixTimesMatrix, matrix, any(matrix), any(matrix));
    GOOD(OpOuterProduct, matrix, any(real3), any(real2));
    GOOD(OpTranspose, TYPE(OpTypeMatrix, V(real2), L(3)), any(matrix));
    MISFIT(OpTranspose, matrix, any(matrix));
    MISFIT(OpDot, real, any(real2), any(real3));
    MISFIT(OpVectorTimesScalar, real2, any(real2), V(one));

    Instruction *const tile = TYPE(OpTypeCooperativeMatrixKHR, V(integer), V(two), V(two), V(two), V(zero));
    GOOD(OpMatrixTimesScalar, tile, any(tile), V(one));
    GOOD(OpCompositeConstruct, tile, V(one));
    GOOD(OpCooperativeMatrixLengthKHR, natural, V(tile));
    MISFIT(OpIAdd, integer, any(tile), V(one));
}

static void test_composites(void **state) {
    (void)state;
    GOOD(OpCompositeExtract, real, any(record), L(1), L(1));
    MISFIT(OpCompositeExtract, real, any(record), L(1), L(2));
    MISFIT(OpCompositeExtract, real, any(record), L(0));
    MISFIT(OpCompositeExtract, record, any(record));
    GOOD(OpCompositeInsert, record, V(one), any(record), L(0));
    MISFIT(OpCompositeInsert, record, V(one), any(record), L(2));
    GOOD(OpCompositeConstruct, real3, any(real2), V(half));
    MISFIT(OpCompositeConstruct, real3, any(real2), any(real2));
    MISFIT(OpCompositeConstruct, record, V(one));
    GOOD(OpVectorShuffle, real2, any(real2), any(real3), L(4), L(UINT32_MAX));
    MISFIT(OpVectorShuffle, real2, any(real2), any(real3), L(5), L(0));
    MISFIT(OpVectorShuffle, real2, any(real2), any(real3), L(0));
    MISFIT(OpVectorExtractDynamic, real, any(real2), V(half));
    MISFIT(OpCopyObject, natural, V(one));
    GOOD(OpCopyLogical, TYPE(OpTypeStruct, V(integer), V(real2)), any(record));
    MISFIT(OpCopyLogical, TYPE(OpTypeStruct, V(integer), V(real3)), any(record));
}

static void test_memory(void **state) {
    (void)state;
    GOOD(OpVariable, to_real, L(StorageClassFunction), V(half));
    BAD("initializer", OpVariable, to_real, L(StorageClassFunction), V(one));
    BAD("not a pointer into", OpVariable, real, L(StorageClassFunction));
    GOOD(OpLoad, real, any(to_real));
    BAD("a load", OpLoad, integer, any(to_real));
    BAD("a load", OpLoad, real, V(half));
    GOOD(OpStore, NULL, any(to_real), V(half));
    BAD("a store", OpStore, NULL, any(to_real), V(real));
    BAD("a copy", OpCopyMemory, NULL, any(to_real), V(half));
    GOOD(OpAccessChain, to_real, any(to_record), V(one), V(two));
    GOOD(OpPtrAccessChain, to_real, any(to_record), V(parameter), V(one), V(parameter));
    BAD("not constant", OpAccessChain, to_real, any(to_record), V(parameter), V(one));
    BAD("no member", OpAccessChain, to_real, any(to_record), V(two));
    BAD("not an integer", OpAccessChain, to_real, any(to_record), V(one), V(half));
    BAD("member it selects", OpAccessChain, to_real, any(to_record), V(zero));
    BAD("one storage class", OpAccessChain, to_real, any(record), V(zero));

    Instruction *const untyped = TYPE(OpTypeUntypedPointerKHR, L(StorageClassStorageBuffer));
    GOOD(OpLoad, record, any(untyped));
    GOOD(OpUntypedAccessChainKHR, untyped, V(record), any(untyped), V(one));
    BAD("not a type", OpUntypedAccessChainKHR, untyped, V(one), any(untyped));
}

static void test_calls(void **state) {
    (void)state;
    GOOD(OpFunctionCall, void_type, V(function.definition), V(condition), V(one));
    BAD("a call's", OpFunctionCall, void_type, V(function.definition), V(condition));
    BAD("a call's", OpFunctionCall, void_type, V(function.definition), V(condition), V(half));
    BAD("not a function", OpFunctionCall, void_type, V(one));
    ACCEPTS(function.definition);
    BAD("a function's", OpFunction, void_type, L(0), V(TYPE(OpTypeFunction, V(void_type))), L(0));
    BAD("is returned", OpReturnValue, NULL, V(one));
    function.definition->type = integer;
    GOOD(OpReturnValue, NULL, V(one));
    REFUSES("lacks", BARE(OpReturn, NULL));

    ACCEPTS(EXTENDED(real, glsl, GlslPow, V(half), V(half)));
    REFUSES("this many", EXTENDED(real, glsl, GlslPow, V(half)));
    REFUSES("do not fit", EXTENDED(real, glsl, GlslPow, V(half), V(one)));
    REFUSES("not an import", EXTENDED(real, one, GlslSin, V(half)));
    ACCEPTS(EXTENDED(void_type, debug, DebugValue, V(real), V(function.definition), V(one)));
    REFUSES("too few", EXTENDED(void_type, debug, DebugValue, V(one), V(one)));
    REFUSES("not void", EXTENDED(real, debug, DebugScope, V(one)));
    REFUSES("a label", EXTENDED(void_type, debug, DebugScope, V(BARE(OpLabel, NULL))));
}

/* Trees. */

static Instruction *fill(Instruction *block, Instruction *const *list) {
    for (Instruction *tail = block; *list; list++) {
        (*list)->effect = (uint8_t)effect_of(&module, *list);
        tail = tail->next = *list;
        tail->next = NULL;
    }
    return block;
}
#define FILL(block, ...) fill(block, (Instruction *[]){__VA_ARGS__, NULL})
#define BODY(...) (function.body = FILL(new_block(&module, 0), __VA_ARGS__))
#define EXIT(...) MAKE(IrExit, NULL, __VA_ARGS__)
#define RETURN BARE(OpReturn, NULL)

static Instruction *use(const Instruction *value) {
    return MAKE(OpSNegate, integer, V(value));
}

static const char *verdict(void) {
    if (setjmp(context.on_failure)) {
        assert_int_equal(context.status, SPRY_INTERNAL_ERROR);
        assert_true(mentions(context.error, "after trial"));
        return context.error;
    }
    verify_module(&module, "trial");
    return NULL;
}
#define SOUND() assert_null(verdict())
#define BROKEN(words) assert_true(mentions(verdict(), words))

static void test_blocks(void **state) {
    (void)state;
    SOUND();
    Instruction *const value = use(parameter);
    BODY(value, use(value), RETURN);
    SOUND();
    value->effect = EFFECT_CONTROL;
    BROKEN("effect");
    BODY(use(value), value, RETURN);
    BROKEN("does not dominate");
    BODY(value);
    BROKEN("falls out");
    value->next = value;
    BROKEN("two places");
    BODY(RETURN, RETURN);
    BROKEN("goes on after");
    BODY(BARE(OpPhi, integer), RETURN);
    BROKEN("follow a label");
    BODY(use(half), RETURN);
    BROKEN("do not fit");
    BODY(MAKE(OpIAdd, integer, V(one), L(1)), RETURN);
    BROKEN("grammar");
    BODY(undefined_value(&module, real), RETURN);
    BROKEN("a global");
    BODY(use(value), RETURN);
    replace(value, one);
    BROKEN("replaced");

    BODY(RETURN);
    PUSH(&context, function.variables, use(one));
    BROKEN("is not one");
    function.definition->operands[FUNCTION_INDEX] = L(1);
    BROKEN("its index");
    composite_constant(&module, real2, (Operand[]){V(half)}, 1);
    BROKEN("global OpConstantComposite");
}

static void test_selections(void **state) {
    (void)state;
    Instruction *const choice = new_region(&module, IrIf, condition, 0, 2);
    Instruction *const value = use(parameter);
    Instruction *const other = block_at(choice, IF_ELSE);
    FILL(block_at(choice, IF_THEN), value, EXIT(V(choice), V(value)));
    FILL(other, RETURN);
    BODY(choice, BARE(OpPhi, integer), use(value), RETURN);
    SOUND();
    FILL(other, EXIT(V(choice), V(one)));
    BROKEN("does not dominate");
    FILL(other, EXIT(V(choice)));
    BROKEN("fewer arguments");
    FILL(other, EXIT(V(choice), V(one), V(one)));
    BROKEN("more arguments");
    FILL(other, EXIT(V(choice), V(half)));
    BROKEN("its phi's");
    FILL(other, EXIT(V(block_at(choice, IF_THEN))));
    BROKEN("cannot be reached");
    FILL(other, RETURN);
    FILL(block_at(choice, IF_THEN), RETURN);
    BROKEN("no exit names it");
    BODY(choice);
    SOUND();
    other->flags = FLAG_JOINED;
    BROKEN("two plain arms");
    set_value(choice, REGION_CONDITION, one);
    BROKEN("not a bool");

    Instruction *const cases = new_region(&module, IrSwitch, parameter, 0, 3);
    Instruction *const joined = block_at(cases, 2);
    joined->flags = FLAG_JOINED;
    FILL(block_at(cases, 0), EXIT(V(joined)));
    FILL(block_at(cases, 1), EXIT(V(joined)));
    FILL(joined, RETURN);
    BODY(cases);
    BROKEN("one default");
    block_at(cases, 0)->flags = FLAG_DEFAULT;
    SOUND();
    FILL(block_at(cases, 1), RETURN);
    BROKEN("fallen into");
    set_value(cases, REGION_CONDITION, half);
    BROKEN("not an integer");
}

static void test_loops(void **state) {
    (void)state;
    Instruction *const loop = new_region(&module, IrLoop, NULL, 0, 3);
    Instruction *const body = block_at(loop, LOOP_BODY);
    Instruction *const continuing = block_at(loop, LOOP_CONTINUING);
    Instruction *const counter = BARE(OpPhi, integer);
    Instruction *const step = use(counter);
    FILL(block_at(loop, LOOP_ENTRY), EXIT(V(body), V(zero)));
    FILL(body, counter, new_guard(&module, condition, true, EXIT(V(loop))), step, EXIT(V(continuing)));
    FILL(continuing, EXIT(V(body), V(step)));
    BODY(loop, use(counter), RETURN);
    SOUND();
    BODY(loop, use(step), RETURN);
    BROKEN("does not dominate");
    BODY(loop, RETURN);
    FILL(continuing, BARE(OpUnreachable, NULL));
    SOUND();
    FILL(continuing, new_guard(&module, condition, true, EXIT(V(body), V(step))), EXIT(V(loop)));
    BROKEN("back edge");
    FILL(body, counter, EXIT(V(body), V(one)));
    BROKEN("cannot be reached");
    FILL(block_at(loop, LOOP_ENTRY), RETURN);
    BROKEN("its entry");

    BODY(RETURN);
    for (int depth = 0; depth <= MOST_NESTING; depth++) {
        if (depth == MOST_NESTING)
            SOUND();
        Instruction *const scope = new_region(&module, IrScope, NULL, 0, 1);
        set_value(scope, FIRST_BLOCK, function.body);
        BODY(scope);
    }
    BROKEN("too deeply");
}

static void test_stray_debug_operand(void **state) {
    (void)state;
    Instruction *const value = use(parameter);
    Instruction *const early = EXTENDED(void_type, debug, DebugValue, V(one), V(value), V(one));
    Instruction *const late = copy_instruction(&module, early);
    BODY(early, value, late, RETURN);
    const Instruction *culprit = NULL;
    assert_non_null(check_dominance(&module, &function, STRAY_DEBUG_BLAMED, &culprit));
    assert_ptr_equal(culprit, early);
    assert_null(check_dominance(&module, &function, STRAY_DEBUG_DROPPED, &culprit));
    assert_ptr_equal(function.body->next, value);
    assert_ptr_equal(value->next, late);
}

/* A random tree of ifs with up to 64 values, each of which knows the set of those that dominate it. */
typedef struct {
    uint64_t seed;
    Instruction *values[64];
    uint64_t dominators[64];
    uint32_t value_count;
    Instruction *labels[8];
    uint64_t on_every_edge[8];
    bool is_named[8];
} RandomTree;

static uint32_t draw(RandomTree *tree, uint32_t limit) {
    tree->seed = tree->seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(tree->seed >> 33) % limit;
}

static void grow(RandomTree *tree, Instruction *tail, uint32_t depth, uint64_t available) {
    while (tree->value_count < COUNT_OF(tree->values)) {
        tail = tree->values[tree->value_count] = insert_after(tail, use(parameter));
        tree->dominators[tree->value_count] = available;
        available |= UINT64_C(1) << tree->value_count++;
        if (depth == COUNT_OF(tree->labels) || (depth && draw(tree, 5) < 3))
            break;
        tail = tree->labels[depth] = insert_after(tail, new_region(&module, IrIf, condition, 0, 2));
        tree->on_every_edge[depth] = UINT64_MAX;
        tree->is_named[depth] = false;
        FOR_EACH_BLOCK (side, tail)
            grow(tree, block_at(tail, side), depth + 1, available);
        if (!tree->is_named[depth])
            return;
        available = tree->on_every_edge[depth];
    }
    if (!depth || draw(tree, 4) == 0) {
        insert_after(tail, RETURN);
        return;
    }
    const uint32_t target = draw(tree, 2) ? depth - 1 : draw(tree, depth);
    insert_after(tail, EXIT(V(tree->labels[target])));
    tree->on_every_edge[target] &= available;
    tree->is_named[target] = true;
}

static void test_dominance_against_sets(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        RandomTree tree = {.seed = seed};
        function.body = new_block(&module, 0);
        grow(&tree, function.body, 0, 0);
        for (uint32_t user = 0; user < tree.value_count; user++) {
            for (uint32_t used = 0; used < tree.value_count; used++) {
                set_value(tree.values[user], 0, tree.values[used]);
                const Instruction *culprit = NULL;
                const bool dominates = tree.dominators[user] >> used & 1;
                assert_true(!check_dominance(&module, &function, STRAY_DEBUG_BLAMED, &culprit) == dominates);
                assert_ptr_equal(culprit, dominates ? NULL : tree.values[user]);
            }
            set_value(tree.values[user], 0, parameter);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(test_types, start),
        cmocka_unit_test_setup(test_global_values, start),
        cmocka_unit_test_setup(test_arithmetic, start),
        cmocka_unit_test_setup(test_composites, start),
        cmocka_unit_test_setup(test_memory, start),
        cmocka_unit_test_setup(test_calls, start),
        cmocka_unit_test_setup(test_blocks, start),
        cmocka_unit_test_setup(test_selections, start),
        cmocka_unit_test_setup(test_loops, start),
        cmocka_unit_test_setup(test_stray_debug_operand, start),
        cmocka_unit_test_setup(test_dominance_against_sets, start),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    context_free(&context);
    return failures;
}
