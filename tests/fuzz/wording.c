/* Formats, `says` templates and log lines, as a crafted binary, rule file or log could give them.
 */
#include <stdlib.h>

#include "model/saying.h"
#include "names/wording.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The first line is the format and the template, and the rest is the line to fit. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    const char *text = arena_substring(arena, (const char *)data, size);
    const char *format = arena_substring(arena, text, strcspn(text, "\n"));
    const char *line = text + strlen(format);

    struct saying_part part;
    for (const char *at = format; saying_next(&at, &part);)
        if (at > format + strlen(format))
            abort();

    SCOPED(text_free) struct text out = {0};
    wording_add_format(&out, format, NULL, 0);
    const char *wording = wording_line(text_string(&out), arena);
    size_t start, end;
    if (wording_fits(wording, line, &start, &end) && (start > end || end > strlen(line)))
        abort();
    if (wording_has_gaps(wording_shown(wording, arena)))
        abort();
    return 0;
}
