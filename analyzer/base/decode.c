#include "base/decode.h"

#include <ctype.h>

#include "base/cursor.h"
#include "base/escape.h"
#include "base/strings.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool decode_is_utf16(struct bytes head)
{
    return bytes_start_with(head, "\xff\xfe", 2) || bytes_start_with(head, "\xfe\xff", 2);
}

/* Not by iconv(), which a static program cannot load. It passes over half a character, as where a
 * file was cut. */
static struct bytes from_utf16(struct bytes raw, struct arena *arena)
{
    enum { HIGH = 0xd800, LOW = 0xdc00, PART = 0x3ff };
    SCOPED(text_free) struct text out = {0};
    struct cursor units = cursor_over(raw, raw.data[0] == 0xfe);
    for (uint32_t unit, last = 0; cursor_left(&units) >= 2; last = unit) {
        unit = (uint32_t)cursor_uint(&units, 2);
        if (unit < HIGH || unit > LOW + PART)
            utf8_add(&out, unit ? unit : ' ');
        else if (unit >= LOW && last - HIGH <= PART)
            utf8_add(&out, 0x10000 + ((last & PART) << 10 | (unit & PART)));
    }
    return (struct bytes){(const uint8_t *)text_copy(&out, arena), out.length};
}

char *decode_text(struct bytes raw, enum decoding decoding, struct arena *arena)
{
    if (decode_is_utf16(raw))
        raw = from_utf16(raw, arena);
    char *text = arena_substring(arena, raw.size ? (const char *)raw.data : "", raw.size);
    char *out = text;
    bool as_shown = decoding == DECODE_AS_SHOWN;
    for (const char *in = text; in < text + raw.size; in++) {
        /* Files joined with cat have several marks, and each terminal on the way adds a CR. */
        if (*in == '\xef' && string_starts_with(in, BYTE_ORDER_MARK)) {
            in += 2;
        } else if (*in == '\r') {
            if (in[1] != '\n' && !string_starts_with(in, "\r\r\n"))
                *out++ = '\n';
        } else if (as_shown && *in == '\033' && in[1] == '[') {
            in += 1 + strspn(in + 2, "0123456789;:?");
            in += isalpha((unsigned char)in[1]) != 0;
        } else if (as_shown && *in == '\xc2' && in[1] == '\xa0') {
            *out++ = ' ';
            in++;
        } else {
            *out++ = (char)(*in ? *in : ' ');
        }
    }
    *out = '\0';
    return text;
}
