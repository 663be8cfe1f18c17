/* Bad machine IR text gets a message with its line: from the parser, or from the verifier. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "spry/mir.h"

#include <cmocka.h>

/* In these, `/` stands for a newline. */
static const struct {
    const char *text, *error;
} cases[] = {
    {"", "line 1: expected a block"},
    {"target vax", "line 1: unknown target 'vax'"},
    {"form odd", "line 1: unknown form 'odd'"},
    {"return", "line 1: expected a label"},
    {"a:/frobnicate", "line 2: unknown opcode 'frobnicate'"},
    {"a:/x86.add", "line 2: unknown opcode 'x86.add' for target generic"},
    {"a:/%x:b33 = undef", "line 2: unknown class 'b33'"},
    {"a:/%x:b32x0 = undef", "line 2: a register has 1 to"},
    {"a:/%x = undef/return", "line 2: %x has no class"},
    {"a:/%x:b32 = undef/store %x:b8", "line 3: %x has two classes"},
    {"a:/store 4294967296", "line 2: '4294967296' is not a number of 32 bits"},
    {"a:/store $r16", "line 2: unknown register $r16"},
    {"a:/store sat(1)", "line 2: unknown modifier 'sat'"},
    {"a:/store neg(neg(1))", "line 2: modifier 'neg' is repeated"},
    {"a:/store k[1]", "line 2: 'k' is neither"},
    {"a:/store c0[2..1]", "line 2: a range is empty"},
    {"a:/store \"open", "line 2: expected '\"'"},
    {"a:/store 1 2", "line 2: expected the end of the line"},
    {"a:/store 1,", "line 2: expected an operand"},
    {"a:/store !fast", "line 2: unknown flag 'fast'"},
    {"a:/|| return", "line 2: a block starts in the middle of a bundle"},
    {"a:/jump b", "line 2: no block is named 'b'"},
    {"a:/return/a:", "line 3: a second block is named 'a'"},
    {"a:/b:/return", "line 1: a block is empty"},
    {"a:/return/b:/return", "line 3: a block cannot be reached"},
    {"a:/jump b/b:/%x:b32 = phi 1 from b/return", "line 4: a phi needs one source from each predecessor"},
    {"a:/store", "line 2: a block does not end in a terminator"},
    {"a:/return/return", "line 2: a terminator is not last"},
    {"a:/store/|| return", "line 3: a terminator has a result, or is bundled"},
    {"a:/jump 1", "line 2: a terminator has the wrong number of labels"},
    {"a:/store a/return", "line 2: only a terminator may name a block"},
    {"a:/jump a", "line 1: an edge leads to the entry"},
    {"a:/jump b/b: in a/return", "line 3: a block's loop is not a header"},
    {"a:/%x:b32 = copy/return", "line 2: an instruction has the wrong number of operands"},
    {"a:/1 = copy 2/return", "line 2: a result cannot be written"},
    {"a:/%x:b32 = undef/%x = undef/return", "line 3: a register in SSA is defined twice"},
    {"a:/store %x:b32/return", "line 2: a register is never defined"},
    {"a:/%x:b32 = add %x, 1/return", "line 2: a definition does not dominate its use"},
    {"a:/branch 1, b, c/b:/%x:b32 = undef/jump c/c:/store %x/return",
     "line 7: a definition does not dominate"},
    {"a:/jump b/b:/store/%x:b32 = phi 1 from a/return", "line 5: a phi follows another kind"},
    {"form no-ssa/a:/jump b/b:/%x:b32 = phi 1 from a/return", "line 5: a phi does not plainly define"},
    {"a:/%t:b32x2 = undef/store %t[2]/return", "line 3: a view lies outside its register"},
    {"a:/%x:b32 = undef/store %x[0]/return", "line 3: a view is not of a tuple"},
    {"a:/%x:b32 = undef/store %x.low32/return", "line 3: low bits are not of a wider scalar"},
    {"a:/%t:b32x2 = undef/%x:b32 = copy %t/return", "line 3: a source is not the size of the result"},
    {"a:/%t:b32x2 = undef/%x:b32 = extract %t, 2, 1, 0/return", "line 3: a field lies outside its tuple"},
    {"a:/%t:b32x2 = undef/%x:b32 = extract %t, 0, 2, 0/return", "line 3: a value does not fit its field"},
    {"a:/%x:b32 = extract 1, 0, 1, 0/return", "line 2: a field is not of a tuple"},
    {"form scalar-ssa/a:/%u:b32x2 = insert %t:b32x2, 0, 1, 0, 1/return", "line 3: an insert is not in place"},
};

static void bad_text_names_its_line(void **state) {
    (void)state;
    spry_mir *const mir = spry_mir_create();
    for (size_t index = 0; index < sizeof cases / sizeof cases[0]; index++) {
        char *const text = strdup(cases[index].text);
        for (char *slash = strchr(text, '/'); slash; slash = strchr(slash, '/'))
            *slash = '\n';
        const spry_status status = spry_mir_run(mir, NULL, text, strlen(text));
        free(text);
        if (status != SPRY_INVALID_INPUT ||
            strncmp(spry_mir_error(mir), cases[index].error, strlen(cases[index].error)) != 0)
            fail_msg("'%s' gave '%s'", cases[index].text, spry_mir_error(mir));
        assert_string_equal(spry_mir_output(mir), "");
    }
    assert_int_equal(spry_mir_run(mir, NULL, "a:\nreturn", 9), SPRY_OK);
    assert_string_equal(spry_mir_error(mir), "");
    spry_mir_destroy(mir);
}

static void options_are_replaced_whole_or_not_at_all(void **state) {
    (void)state;
    static const char text[] = "a:\nreturn";
    const char *const options[] = {"--passes=coalesce", "--passes=nothing"};
    spry_mir *const mir = spry_mir_create();
    assert_int_equal(spry_mir_set_options(mir, options, 1), SPRY_OK);
    assert_int_equal(spry_mir_set_options(mir, options + 1, 1), SPRY_INVALID_OPTION);
    assert_string_equal(spry_mir_error(mir), "unknown pass 'nothing'");
    assert_int_equal(spry_mir_run(mir, NULL, text, strlen(text)), SPRY_OK);
    assert_non_null(strstr(spry_mir_output(mir), "form no-ssa"));

    assert_int_equal(spry_mir_set_options(mir, NULL, 0), SPRY_OK);
    assert_int_equal(spry_mir_set_options(mir, options, 2), SPRY_INVALID_OPTION);
    assert_int_equal(spry_mir_run(mir, NULL, text, strlen(text)), SPRY_OK);
    assert_null(strstr(spry_mir_output(mir), "form no-ssa"));
    spry_mir_destroy(mir);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(bad_text_names_its_line),
                                       cmocka_unit_test(options_are_replaced_whole_or_not_at_all)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
