/* libgfortran: "#3  0xPC in NAME", with the source on the next line. */
#include "text/notices.h"

/* DWARF, and so a core, calls __dough_MOD_knead just knead. */
static void without_module(struct frame *frame, struct arena *arena)
{
    (void)arena;
    const char *mark = frame->function ? strstr(frame->function, "_MOD_") : NULL;
    frame->function = mark ? mark + strlen("_MOD_") : frame->function;
}

static const struct frame_pattern frames[] = {
    {{" in ?\??", "#(?<number>\\d+) +0x(?<pc>" HEX ") in \\?\\?\\?$"}, STRICT, NULL},
    {{" 0x", "#(?<number>\\d+) +0x(?<pc>" HEX
             ")(?: in (?<function>[\\w.]+)(?: at (?<source>\\S+:\\d+))?)?$"},
     LOOSE,
     NULL},
    END_OF_LIST,
};

static const struct notice notices[] = {
    {{"Backtrace", "(?:Backtrace for this error|(?:Error termination|Program aborted)\\."
                   " Backtrace):$"},
     notice_listing,
     BEFORE_FRAMES},
    END_OF_LIST,
};

const struct format format_gfortran = {
    .frames = frames,
    .notices = notices,
    .is_own = true,
    .has_handler = true,
    .adjust = without_module,
    .printing_module = "libgfortran.so",
    .source = {"at ", "(?:^|\\s)at (?<source>\\S+:\\d+)$"},
};
