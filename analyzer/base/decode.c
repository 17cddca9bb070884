#include "base/decode.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>

#include "base/strings.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool decode_is_utf16(struct bytes head)
{
    return bytes_start_with(head, "\xff\xfe", 2) || bytes_start_with(head, "\xfe\xff", 2);
}

/* Passes over half a character, as where a file was cut. */
static struct bytes from_utf16(struct bytes raw, struct arena *arena)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return raw;
    char *in = (char *)raw.data;
    size_t room = 2 * raw.size;
    char *start = ARENA_ARRAY(arena, char, room);
    char *out = start;
    while (iconv(converter, &in, &raw.size, &out, &room) == (size_t)-1 && errno == EILSEQ) {
        in += 2;
        raw.size -= 2;
    }
    iconv_close(converter);
    return (struct bytes){(const uint8_t *)start, (size_t)(out - start)};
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
