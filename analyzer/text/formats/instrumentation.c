/* What frameworks that run a tool inside a program print when the tool fails. */
#include "text/notices.h"

static void library_base(struct session *session, const char *const *group)
{
    notices_place(session,
                  (struct trace_placement){group[1], PLACED_BY_START, .address = hex_of(group[2])});
    session->end = session->fault ? session->line_end : session->end;
}

static void symbol_file(struct session *session, const char *const *group)
{
    notices_place(session, (struct trace_placement){group[1], PLACED_BY_TEXT, hex_of(group[2]),
                                                    .data = hex_of(group[3])});
}

static void section_address(struct session *session, const char *const *group)
{
    struct trace_placement *last = session->placements.count
                                       ? &session->placements.items[session->placements.count - 1]
                                       : NULL;
    if (last && last->by == PLACED_BY_TEXT)
        *(*group[1] == 't' ? &last->address : &last->data) = hex_of(group[2]);
}

static const struct frame_pattern frames[] = {
    {{"+0x", "(?:^|\\s)(?<function>\\S.*?)(?:\\+(?<within>0x" HEX "))? at (?<module>\\S+)\\+0x"
             "(?<offset>" HEX ")$"},
     LOOSE,
     NULL},
    END_OF_LIST,
};

static const struct notice notices[] = {
    {{"## STACK TRACE", ""}, notice_listing, BEFORE_FRAMES},
    {{") caused signal ", "(?<![a-z,] )Tool \\(or \\w+\\) caused signal (?<signal>\\d++) at PC"
                          " 0x(?<pc>[0-9a-f]++)(?![,:]? [a-z])"},
     notice_fault,
     BEFORE_FRAMES},
    {{" at PC 0x", "<Application (?<program>\\S+) \\((?<pid>\\d+)\\)\\.  .* (?:internal crash|stack"
                   " overflow) at PC 0x(?<pc>" HEX ")"},
     notice_fault,
     BEFORE_FRAMES},
    {{"Received SIG", "Received (?<signal>SIG\\w+) at .*pc 0x" HEX " in thread"},
     notice_crash,
     BEFORE_FRAMES},
    {{"=0x", "^(/\\S+)=(0x" HEX ")>?$"}, library_base, AFTER_FRAMES},
    {{"add-symbol-file ",
      "add-symbol-file \"?([^\\s\"]+)\"? +(0x" HEX ")(?:.* -s \\.data (0x" HEX "))?"},
     symbol_file,
     BEFORE_FRAMES},
    {{"add symbol table from file ", "add symbol table from file \"(.+)\" at$"},
     symbol_file,
     BEFORE_FRAMES},
    {{"_addr = ", "\\.(text|data)_addr = (0x" HEX ")"}, section_address, BEFORE_FRAMES},
    END_OF_LIST,
};

const struct format format_instrumentation = {
    .frames = frames,
    .notices = notices,
    .is_own = true,
};
