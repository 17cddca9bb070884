/* Rust's backtraces, short or full. */
#include "text/notices.h"

/* The full form names a crate as core[5f3a9c1e]. */
static void without_hashes(struct frame *frame, struct arena *arena)
{
    if (!frame->function)
        return;
    char *name = arena_string(arena, frame->function);
    for (char *at = name; (at = strchr(at, '[')); at++) {
        const size_t digits = strspn(at + 1, "0123456789abcdef");
        if (digits > 4 && at[digits + 1] == ']')
            memmove(at, at + digits + 2, strlen(at + digits + 1));
        if (!*at)
            break;
    }
    frame->function = name;
}

static const struct frame_pattern frames[] = {
    {{": ", "(?:^|\\s)(?<number>\\d+): +(?:0x(?<pc>" HEX ") - )?(?<function>[<\\w]\\S*"
            "(?: as \\S+| for \\S+|, \\S+| \\S+>\\S*)*?)(?:::h[0-9a-f]{16})?$"},
     LOOSE,
     NULL},
    END_OF_LIST,
};

static const struct notice notices[] = {
    {{"tack backtrace:", "\\b[Ss]tack backtrace:$"}, notice_listing, BEFORE_FRAMES},
    END_OF_LIST,
};

const struct format format_rust = {
    .frames = frames,
    .notices = notices,
    .is_own = true,
    .adjust = without_hashes,
    .source = {"at ", "(?:^|\\s)at (?<source>\\S+:\\d+)$"},
};
