/* HotSpot's hs_err file, and the summary of it on the console. */
#include "text/notices.h"

/* They repeat those among the native frames, unless that listing stopped short of them. */
static void java_frames(struct session *session, const char *const *group)
{
    const struct printed_thread *thread = session->latest ? session->growing : NULL;
    notice_listing(session, group);
    session->continues = true;
    for (size_t i = 0; thread && i < thread->frame_count; i++)
        if (thread->frames[i]->frame.language)
            session->expected = NULL;
}

static const struct frame_pattern frames[] = {
    {{"  ",
      "^(?:[^#]*\\s)?[CV]  (?:\\[(?<module>[^\\]+]+(?:\\+\\+[^\\]+]*)?)\\+0x(?<offset>" HEX ")\\]"
      "(?: +(?<function>\\S.*?)\\+(?<within>0x" HEX ")(?: +\\((?<source>\\S+:\\d+)\\))?)?|0x"
      "(?<pc>" HEX "))$"},
     LOOSE,
     NULL},
    {{"(", "^(?:[^#]*\\s)?(?:j |J \\d+%?(?: +\\w+)?) +(?<function>[\\w$.<>/+]+)\\("},
     LOOSE,
     "java"},
    END_OF_LIST,
};

static const struct notice notices[] = {
    {{" at pc=0x", "# +(?<signal>SIG\\w+) \\(0x" HEX "\\) at pc=0x" HEX "(?: \\(sent by kill\\))?,"
                   " pid=(?<pid>\\d+)"},
     notice_crash,
     BEFORE_FRAMES},
    {{"# ", "# [CV]  (?:\\[(?<module>[^\\]+]+(?:\\+\\+[^\\]+]*)?)\\+0x(?<offset>" HEX ")\\]"
            "(?: +(?<function>\\S.*?)\\+(?<within>0x" HEX ")(?: +\\((?<source>\\S+:\\d+)\\))?)?|0x"
            "(?<pc>" HEX "))$"},
     notice_fault,
     BEFORE_FRAMES},
    {{"Native frames: ", "Native frames: \\("}, notice_listing, BEFORE_FRAMES},
    {{"Java frames: ", "Java frames: \\("}, java_frames, AFTER_FRAMES},
    {{"siginfo: si_signo: ", "si_code: (?<code>-?\\d+) \\(\\w+\\), si_addr: (?<address>0x" HEX ")"},
     notice_details,
     AFTER_FRAMES},
    END_OF_LIST,
};

const struct format format_jvm = {
    .frames = frames,
    .notices = notices,
    .is_own = true,
};
