/* Node.js: " 1: 0xPC NAME [MODULE]". */
#include "text/notices.h"

static const struct frame_pattern frames[] = {
    {{": 0x",
      "(?:^|\\s)(?<number>\\d+): 0x(?<pc>" HEX ") (?<function>.*?) ?\\[(?<module>[^\\]]+)\\]$"},
     STRICT,
     NULL},
    {{": 0x", "(?:^|\\s)(?<number>\\d+): 0x(?<pc>" HEX ")$"}, LOOSE, NULL},
    {{" [", "(?:^|\\s)(?<number>\\d+): (?<function>(?:node|v8)::.*) \\[(?<module>[^\\]]+)\\]$"},
     STRICT,
     NULL},
    {{" [", "(?:^|\\s)(?<number>\\d+): (?<function>.*) \\[(?<module>[^\\]]+)\\]$"}, LOOSE, NULL},
    END_OF_LIST,
};

static const struct notice notices[] = {
    {{"Native stack trace", "-- Native stack trace --"}, notice_listing, BEFORE_FRAMES},
    END_OF_LIST,
};

const struct format format_node = {
    .frames = frames,
    .notices = notices,
    .is_own = true,
};
