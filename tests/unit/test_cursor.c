/* Reading untrusted bytes. */
#include "base/cursor.h"
#include "support/unit.h"

static struct cursor over(const char *bytes, size_t size, bool big_endian)
{
    return cursor_over((struct bytes){(const uint8_t *)bytes, size}, big_endian);
}

static void short_read_fails_and_stays_failed(void **state)
{
    (void)state;
    struct cursor cursor = over("\x12\x34\x56", 3, true);
    assert_int_equal(cursor_uint(&cursor, 2), 0x1234);
    assert_int_equal(cursor_uint(&cursor, 2), 0);
    assert_int_equal(cursor_uint(&cursor, 1), 0); /* 0x56 is still there, but out of step */
    assert_true(cursor.failed);
}

static void byte_order_comes_from_the_input(void **state)
{
    (void)state;
    static const char bytes[] = "\x01\x02\x03\x04\x05\x06\x07\x88";
    struct cursor little = over(bytes, 8, false);
    struct cursor big = over(bytes, 8, true);
    assert_int_equal(cursor_uint(&little, 8), 0x8807060504030201);
    assert_int_equal(cursor_uint(&big, 8), 0x0102030405060788);
    cursor_seek(&little, 4);
    assert_int_equal(cursor_int(&little, 4), -0x77f8f9fb);
}

/* The examples are those of DWARF 5, tables 7.7 and 7.8. */
static void leb128_follows_the_standard(void **state)
{
    (void)state;
    struct cursor cursor = over("\xb9\x64\x80\x7f\xff\x00\x7e", 7, false);
    assert_int_equal(cursor_uleb(&cursor), 12857);
    assert_int_equal(cursor_sleb(&cursor), -128);
    assert_int_equal(cursor_sleb(&cursor), 127);
    assert_int_equal(cursor_sleb(&cursor), -2);
    assert_false(cursor.failed);
}

static void unfinished_leb128_fails(void **state)
{
    (void)state;
    struct cursor cursor = over("\xff\xff", 2, false);
    assert_int_equal(cursor_uleb(&cursor), 0);
    assert_true(cursor.failed);
}

static void string_must_end_inside_the_data(void **state)
{
    (void)state;
    struct cursor cursor = over("ab\0cd", 5, false);
    assert_string_equal(cursor_string(&cursor), "ab");
    assert_null(cursor_string(&cursor));
    assert_true(cursor.failed);
}

static void huge_sizes_do_not_wrap(void **state)
{
    (void)state;
    struct cursor cursor = over("abcd", 4, false);
    cursor_skip(&cursor, 2);
    assert_null(cursor_bytes(&cursor, UINT64_MAX).data);
    assert_null(bytes_slice((struct bytes){cursor.data, 4}, 2, UINT64_MAX).data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_read_fails_and_stays_failed),
        cmocka_unit_test(byte_order_comes_from_the_input),
        cmocka_unit_test(leb128_follows_the_standard),
        cmocka_unit_test(unfinished_leb128_fails),
        cmocka_unit_test(string_must_end_inside_the_data),
        cmocka_unit_test(huge_sizes_do_not_wrap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
