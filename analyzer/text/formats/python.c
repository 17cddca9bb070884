/* CPython's faulthandler, and its fatal errors. */
#include "text/notices.h"

static void current_thread(struct session *session, const char *const *group)
{
    (void)group;
    session->crashed = session->listed;
}

static const struct frame_pattern frames[] = {
    {{"File \"", "File \"(?<file>.*)\", line (?<line>\\d+|\\?\\?\\?) in (?<function>.+)$"},
     LOOSE,
     "python"},
    END_OF_LIST,
};

static const struct notice notices[] = {
    {{"Fatal Python error: ",
      "Fatal Python error: (?<signal>Segmentation fault|Aborted|Bus error|Floating.point"
      " exception|Illegal instruction)$"},
     notice_crash,
     BEFORE_FRAMES},
    {{"(most recent call first):",
      "(?:([Tt]hread) 0x" HEX "(?: \\[.*\\])?|Stack) \\(most recent call first\\):$"},
     notice_thread,
     BEFORE_FRAMES},
    {{"Current thread 0x", "\\(most recent call first\\):$"}, current_thread, BEFORE_FRAMES},
    END_OF_LIST,
};

const struct format format_python = {
    .frames = frames,
    .notices = notices,
    .is_own = true,
    .silent_cuts = {100},
};
