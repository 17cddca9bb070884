/* Text stays text in every kind of output, and arrives intact however it was saved. */
#include "base/decode.h"
#include "base/escape.h"
#include "base/file.h"
#include "support/unit.h"

static void check(void (*escape)(struct text *, const char *), const char *raw, const char *safe)
{
    SCOPED(text_free) struct text out = {0};
    escape(&out, raw);
    assert_string_equal(text_string(&out), safe);
}

static void terminal_gets_no_control_characters(void **state)
{
    (void)state;
    check(escape_terminal, "a\033[2Jb\r\n", "a\\x1b[2Jb\\x0d\\n");
    check(escape_terminal, "\xc2\x9b \xe2\x80\xae", "\\u009b \\u202e");
    check(escape_terminal_lines, "caf\xc3\xa9\n\x7f", "caf\xc3\xa9\n\\x7f");
}

static void json_is_valid_whatever_the_bytes(void **state)
{
    (void)state;
    check(escape_json, "\"\\\n\x01", "\"\\\"\\\\\\n\\u0001\"");
    check(escape_json, "\xff \xc0\x80 \xed\xa0\x80 \xe2\x82",
          "\"\\\\xff \\\\xc0\\\\x80 \\\\xed\\\\xa0\\\\x80 \\\\xe2\\\\x82\"");
}

static void markup_cannot_open_a_tag_or_leave_an_attribute(void **state)
{
    (void)state;
    check(escape_markup, "<a b=\"'&\x02>", "&lt;a b=&quot;&#39;&amp;\\x02&gt;");
    check(escape_markup, "\xef\xbf\xbf", "\\uffff");
}

static void markdown_cannot_link_or_break_a_table(void **state)
{
    (void)state;
    check(escape_markdown, "[a](b)|<i>`\n#", "\\[a\\](b)\\|&lt;i&gt;\\` \\#");
}

static void repair_changes_only_invalid_text(void **state)
{
    (void)state;
    SCOPED(arena_close) struct arena *arena = arena_open();
    const char *valid = "gr\xc3\xb6\xc3\x9f \xf0\x9f\x92\xa5";
    assert_ptr_equal(utf8_repaired(valid, arena), valid);
    assert_string_equal(utf8_repaired("\xe9t\xe9", arena), "\\xe9t\\xe9");
    assert_null(utf8_repaired(NULL, arena));
}

static void check_decoded(const char *raw, size_t size)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    assert_string_equal(
        decode_text((struct bytes){(const uint8_t *)raw, size}, DECODE_AS_SAVED, arena),
        "\xc3\xa9\nx");
}

static void saved_text_decodes_to_the_clean_form(void **state)
{
    (void)state;
    check_decoded("\xc3\xa9\r\nx", 5);
    check_decoded("\xc3\xa9\rx", 4);
    check_decoded("\xef\xbb\xbf\xc3\xa9\nx", 7);
    check_decoded("\xff\xfe\xe9\0\r\0\n\0x\0", 10);
    check_decoded("\xfe\xff\0\xe9\0\n\0x", 8);
    check_decoded("\xc3\xa9\r\r\n\xef\xbb\xbfx", 9);
}

static void colours_are_dropped_only_on_request(void **state)
{
    (void)state;
    SCOPED(arena_close) struct arena *arena = arena_open();
    const char *text = "\033[1;31mx\033[m\xc2\xa0y\033[";
    const struct bytes raw = {(const uint8_t *)text, strlen(text)};
    assert_string_equal(decode_text(raw, DECODE_AS_SHOWN, arena), "x y");
    assert_string_equal(decode_text(raw, DECODE_AS_SAVED, arena), text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terminal_gets_no_control_characters),
        cmocka_unit_test(json_is_valid_whatever_the_bytes),
        cmocka_unit_test(markup_cannot_open_a_tag_or_leave_an_attribute),
        cmocka_unit_test(markdown_cannot_link_or_break_a_table),
        cmocka_unit_test(repair_changes_only_invalid_text),
        cmocka_unit_test(colours_are_dropped_only_on_request),
        cmocka_unit_test(saved_text_decodes_to_the_clean_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
