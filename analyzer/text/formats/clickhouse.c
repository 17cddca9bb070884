/* ClickHouse: "3. [FILE:LINE: ]NAME @ 0xPC in MODULE". */
#include "text/notices.h"

static const struct frame_pattern frames[] = {
    {{" @ 0x", "(?:^|\\s)(?<number>\\d+)\\.(?:0\\.)? (?:(?<source>\\S+:\\d+): )?(?<function>\\S.*)"
               " @ 0x(?<pc>" HEX ")(?: in (?<module>\\S+))?$"},
     STRICT,
     NULL},
    {{"inlined from ", "\\d\\. inlined from (?<source>\\S+:\\d+): (?<function>.+)$"}, LOOSE, NULL},
    END_OF_LIST,
};

static const struct notice notices[] = {
    {{"Received signal ",
      "\\(from thread \\d+\\).* Received signal [A-Za-z/ ]+ \\((?<signal>\\d+)\\)"},
     notice_crash,
     BEFORE_FRAMES},
    {{"Address: ", "Address: (?:(?<address>0x" HEX ")|(?<address>)NULL pointer)\\.?(?: Access:"
                   " (?<access>read|write)\\.)? (?<code>(?:Address not mapped|Attempted"
                   " access))"},
     notice_details,
     BEFORE_FRAMES},
    END_OF_LIST,
};

const struct format format_clickhouse = {
    .frames = frames,
    .notices = notices,
    .is_own = true,
    .has_handler = true,
};
