/* LLVM and its tools, with llvm-symbolizer or without. */
#include "text/notices.h"

static const struct frame_pattern frames[] = {
    {{" 0x0000", "#(?<number>\\d+) 0x(?<pc>[0-9a-f]{16}) (?!in )(?:(?<function>\\S.*)"
                 " )?\\((?<module>\\S+)\\+0x(?<offset>" HEX ")\\)$"},
     STRICT,
     NULL},
    {{" 0x0000", "#(?<number>\\d+) 0x(?<pc>[0-9a-f]{16}) (?!in )(?<function>\\S.*) "
                 "(?<source>\\S+:\\d+:\\d+)$"},
     STRICT,
     NULL},
    {{" 0x", "#(?<number>\\d+) 0x(?<pc>[0-9a-f]{16})(?: (?!in )(?<function>\\S.*))?$"},
     LOOSE,
     NULL},
    {{" 0x0000", "(?:^|\\s)(?<number>\\d+) +(?<module>[A-Za-z][\\w.+-]*) +0x(?<pc>[0-9a-f]{16})"
                 "(?: (?<function>\\S.*) \\+ (?<within>\\d+))?$"},
     STRICT,
     NULL},
    END_OF_LIST,
};

static const struct notice notices[] = {
    {{"Program arguments: ", "\\b0\\.\\s+Program arguments: (?<program>\\S+)"},
     notice_details,
     BEFORE_FRAMES},
    END_OF_LIST,
};

const struct format format_llvm = {
    .frames = frames,
    .notices = notices,
    .is_own = true,
    .has_handler = true,
    .inlined = INLINED_REPEATS_PC,
};
