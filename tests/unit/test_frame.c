#include "support/unit.h"

#include "model/frame.h"

/* The compiler cannot tell that a new attribute is missing from the table of members. */
static void every_attribute_is_read_back_as_it_was_set(void **state)
{
    (void)state;
    for (enum attribute_id id = 0; id < ATTRIBUTE_COUNT; id++) {
        const enum value_type type = attribute_declaration(id)->type;
        const bool is_text = type == TYPE_TEXT || type == TYPE_CONSTANT;
        struct frame frame = {0};
        frame_set_attribute(&frame, id,
                            is_text ? value_of_text(type, "scan") : value_of_number(type, 1));
        const struct value read = frame_stored_attribute(&frame, id);
        assert_int_equal(read.state, VALUE_PRESENT);
        if (is_text)
            assert_string_equal(read.text, "scan");
        else
            assert_int_equal(read.number, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_attribute_is_read_back_as_it_was_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
