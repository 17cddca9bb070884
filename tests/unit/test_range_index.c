#include "support/unit.h"

#include "binary/range_index.h"

/* It changes from scanning to searching part-way, and the answers must not. */
static void overlaps_resolve_alike_before_and_after_sorting(void **state)
{
    (void)state;
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct range_index index = {0};
    range_index_add(&index, 40, 50, 4, arena);
    range_index_add(&index, 10, 100, 1, arena);
    range_index_add(&index, 40, 50, 3, arena);
    range_index_add(&index, 20, 30, 2, arena);
    range_index_add(&index, 60, 60, 5, arena);
    const uint64_t expected[][2] = {{9, 0},  {10, 1}, {20, 2}, {30, 1},
                                    {49, 3}, {60, 1}, {99, 1}, {100, 0}};
    for (size_t turn = 0; turn < 200; turn++) {
        const uint64_t *pair = expected[turn % COUNT_OF(expected)];
        uint64_t value = 0;
        assert_int_equal(range_index_find(&index, pair[0], &value), pair[1] != 0);
        assert_int_equal(value, pair[1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlaps_resolve_alike_before_and_after_sorting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
