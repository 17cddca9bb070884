/* The arena, and the containers and strings that live in it. */
#include "base/map.h"
#include "base/strings.h"
#include "base/text.h"
#include "support/unit.h"

static void memory_is_zeroed_after_a_reset_too(void **state)
{
    (void)state;
    static const char zeros[100];
    SCOPED(arena_close) struct arena *arena = arena_open();
    memset(ARENA_ARRAY(arena, char, sizeof zeros), 'x', sizeof zeros);
    arena_reset(arena);
    assert_memory_equal(ARENA_ARRAY(arena, char, sizeof zeros), zeros, sizeof zeros);
}

static void pushing_keeps_earlier_elements(void **state)
{
    (void)state;
    SCOPED(arena_close) struct arena *arena = arena_open();
    size_t *numbers = NULL;
    size_t count = 0;
    for (size_t i = 0; i < 10000; i++)
        *ARENA_PUSH(arena, numbers, count) = 3 * i;
    for (size_t i = 0; i < 10000; i++)
        assert_int_equal(numbers[i], 3 * i);
}

static void maps_find_what_was_put_and_nothing_else(void **state)
{
    (void)state;
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct map by_number = {0};
    struct map by_name = {0};
    for (uint64_t i = 0; i < 1000; i++) {
        char *name = arena_format(arena, "f%d", (int)i);
        map_put(&by_number, i << 40, name, arena);
        map_put_named(&by_name, name, name, arena);
    }
    assert_string_equal(map_get(&by_number, 0), "f0");
    assert_string_equal(map_get(&by_number, UINT64_C(999) << 40), "f999");
    assert_string_equal(map_get_named(&by_name, "f123"), "f123");
    assert_null(map_get(&by_number, 1));
    assert_null(map_get_named(&by_name, "f1000"));
}

static void text_takes_long_formats_and_extreme_numbers(void **state)
{
    (void)state;
    SCOPED(text_free) struct text text = {0};
    text_format(&text, "%5000s", "x");
    text_add_decimal(&text, INT64_MIN);
    text_add_hex(&text, UINT64_MAX);
    assert_string_equal(text.data + 4999, "x-92233720368547758080xffffffffffffffff");
}

static void numbers_are_read_whole_or_not_at_all(void **state)
{
    (void)state;
    static const char *const bad[] = {"", "0x", "12z", " 1", "--1", "0x10000000000000000"};
    uint64_t number;
    assert_true(string_to_number("0x1F", &number) && number == 31);
    assert_true(string_to_number("010", &number) && number == 10);
    assert_true(string_to_number("-1", &number) && number == UINT64_MAX);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(string_to_number(bad[i], &number));
}

static void only_near_words_are_suggested(void **state)
{
    (void)state;
    const char *words[] = {"format", "full", "sysroot"};
    const struct string_list list = {words, COUNT_OF(words)};
    assert_string_equal(string_list_nearest(list, "fromat"), "format");
    assert_string_equal(string_list_nearest(list, "sys"), "sysroot");
    assert_null(string_list_nearest(list, "colour"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_is_zeroed_after_a_reset_too),
        cmocka_unit_test(pushing_keeps_earlier_elements),
        cmocka_unit_test(maps_find_what_was_put_and_nothing_else),
        cmocka_unit_test(text_takes_long_formats_and_extreme_numbers),
        cmocka_unit_test(numbers_are_read_whole_or_not_at_all),
        cmocka_unit_test(only_near_words_are_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
