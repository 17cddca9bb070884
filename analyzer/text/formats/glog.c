/* glog, Abseil and folly: "@ 0xPC [SIZE] NAME". */
#include "text/notices.h"

static void report_begun(struct session *session, const char *const *group)
{
    notice_crash(session, group);
    if (!session->closed)
        notice_listing(session, group);
}

static const struct frame_pattern frames[] = {
    {{"  @ ", "(?<!PC:)  @ +(?:0x(?<pc>" HEX ")|(?<pc>[0-9a-f]{16}))(?: +(?:\\d+|\\(unknown\\))"
              "(?=  ))?(?: +(?<function>\\S.*))?$"},
     STRICT,
     NULL},
    {{"@ ", "(?<!PC: )@ +(?:0x(?<pc>" HEX ")|(?<pc>[0-9a-f]{16}))(?: +(?:\\d+|\\(unknown\\))"
            "(?=  ))?(?: +(?<function>\\S.*))?$"},
     LOOSE,
     NULL},
    END_OF_LIST,
};

static const struct notice notices[] = {
    {{"PC: @", "PC: @ +0x(?<pc>" HEX ")(?: +\\(unknown\\)(?=  ))? +(?<function>\\S.*)$"},
     notice_fault,
     BEFORE_FRAMES},
    /* glog's "from PID" is the address again, in decimal. */
    {{") received by PID ",
      "\\*\\*\\* (?<signal>SIG\\w+) \\(@(?<address>0x" HEX ")\\) received by PID"
      " (?<pid>\\d+)"},
     report_begun,
     BEFORE_FRAMES},
    {{") received by PID ",
      "\\*\\*\\* Signal (?<signal>\\d+) \\(\\w+\\) \\((?<address>0x" HEX ")\\) received"
      " by PID (?<pid>\\d+)(?:.*\\(code: (?<code>[^)]+)\\))?"},
     report_begun,
     BEFORE_FRAMES},
    {{" received at time=", "\\*\\*\\* (?<signal>SIG\\w+) received at time="},
     report_begun,
     BEFORE_FRAMES},
    {{"failure stack trace: ", "\\*\\*\\* Check failure stack trace"},
     notice_listing,
     BEFORE_FRAMES},
    END_OF_LIST,
};

const struct format format_glog = {
    .frames = frames,
    .notices = notices,
    .is_own = true,
    .has_handler = true,
    .source = {":", "^[^@]*  (?:-> )?(?<source>\\S*[/.]\\S+:\\d+)$"},
};
