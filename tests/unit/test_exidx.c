#include "support/unit.h"
#include "unwind/exidx.h"

enum { SP = 13, LR = 14 };

#define ROW(text) exidx_row_of((struct bytes){(const uint8_t *)(text), sizeof(text) - 1}, arena)

static void assert_rule(struct register_rule rule, enum register_rule_kind kind, int base,
                        int64_t offset)
{
    assert_int_equal(rule.kind, kind);
    assert_int_equal(rule.base, base);
    assert_int_equal(rule.offset, offset);
}

static void a_leaf_returns_through_the_link_register(void **state)
{
    (void)state;
    SCOPED(arena_close) struct arena *arena = arena_open();
    const struct row *row = ROW("\xb0\xa8");
    assert_rule(row->cfa, REGISTER_SUM, SP, 0);
    assert_rule(row->return_address, REGISTER_SUM, LR, 0);
}

static void locals_and_doubles_lie_below_the_pushed_registers(void **state)
{
    (void)state;
    SCOPED(arena_close) struct arena *arena = arena_open();
    const struct row *row = ROW("\xb2\x01" /* sp += 0x208 */
                                "\xc9\x81" /* vpop {d8-d9} */
                                "\xa9");   /* pop {r4, r5, lr} */
    assert_rule(row->cfa, REGISTER_SUM, SP, 0x208 + 16 + 12);
    assert_rule(row->return_address, REGISTER_STORED, SP, 0x208 + 16 + 8);
    assert_int_equal(row->count, 2);
    assert_int_equal(row->saved[1].slot, 5);
    assert_rule(row->saved[1], REGISTER_STORED, SP, 0x208 + 16 + 4);
}

static void a_frame_pointer_replaces_the_stack_pointer(void **state)
{
    (void)state;
    SCOPED(arena_close) struct arena *arena = arena_open();
    const struct row *row = ROW("\x9b"       /* sp = r11 */
                                "\x40"       /* sp -= 4 */
                                "\x84\x80"); /* pop {r11, lr} */
    assert_rule(row->cfa, REGISTER_SUM, 11, 4);
    assert_rule(row->return_address, REGISTER_STORED, 11, 0);
}

static void refusals_and_spare_codes_give_no_row(void **state)
{
    (void)state;
    SCOPED(arena_close) struct arena *arena = arena_open();
    assert_null(ROW("\x80\x00"));
    assert_null(ROW("\x84"));
    assert_null(ROW("\x9d"));
    assert_null(ROW("\xb1\x10"));
    assert_null(ROW("\xff"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_leaf_returns_through_the_link_register),
        cmocka_unit_test(locals_and_doubles_lie_below_the_pushed_registers),
        cmocka_unit_test(a_frame_pointer_replaces_the_stack_pointer),
        cmocka_unit_test(refusals_and_spare_codes_give_no_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
