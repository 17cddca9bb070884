/* Android's tombstones, and the same in logcat. */
#include "text/notices.h"

static void tombstone_begun(struct session *session, const char *const *group)
{
    if (session->latest)
        notice_core_opened(session, group);
}

static const struct frame_pattern frames[] = {
    {{" pc ", "#(?<number>\\d+) pc (?<offset>[0-9a-f]{8,16}) +(?<module>\\S+)(?:"
              " \\(deleted\\))?(?: \\(offset 0x" HEX "\\))?(?: \\((?!BuildId)(?<function>.+?)"
              "(?:\\+(?<within>\\d+))?\\))?(?: \\(BuildId: (?<build>[0-9a-f]+)\\))?$"},
     STRICT,
     NULL},
    END_OF_LIST,
};

static const struct notice notices[] = {
    {{"*** *** *** ***", ""}, tombstone_begun, BEFORE_FRAMES},
    {{">>> ", "pid: (?<pid>\\d+), (?:ppid: \\d+, )?tid: (?<tid>\\d+), name: .* >>>"
              " (?<program>\\S+) <<<"},
     notice_thread,
     BEFORE_FRAMES},
    {{", fault addr ", "signal (?<signal>\\d+) \\(SIG\\w+\\), code (?<code>-?\\d+) \\(.*\\), fault"
                       " addr (?<address>0x" HEX ")?"},
     notice_crash,
     BEFORE_FRAMES},
    {{"Cause: ", "Cause: .*\\b(?<access>read|write)\\b"}, notice_details, BEFORE_FRAMES},
    {{" sp ", "\\b(?:lr|ip|rbp) +" HEX " +r?sp +(?<sp>" HEX ") "}, notice_details, BEFORE_FRAMES},
    END_OF_LIST,
};

const struct format format_android = {
    .frames = frames,
    .notices = notices,
    .is_own = true,
};
