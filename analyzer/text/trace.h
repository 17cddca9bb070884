/* Finds the crashes in a text, such as a debugger's session or a log, and reads each. */
#ifndef COREWISE_TEXT_TRACE_H
#define COREWISE_TEXT_TRACE_H

#include "model/crash.h"
#include "model/knowledge.h"

/* One crash's share of a text. */
struct trace_part {
    const char *text;     /* from the end of the crash before it; the log that rules may read */
    uint64_t line;        /* of the whole text, on which `text` begins; from 1 */
    const char *identity; /* for `crash->identity`; it stays when more is added to the text */

    /* For trace_read(): where in `text` the stack is best told. Empty if there is no backtrace. */
    size_t stack_start, stack_end;
    int64_t pid;
};

struct trace_parts {
    struct trace_part *items;
    size_t count;
};

/* `text` is decoded as shown. There is always at least one part, and together they are the whole
 * text. Where there are several, trace_read() takes every one. */
struct trace_parts trace_split(const char *text, const struct knowledge *knowledge,
                               struct arena *arena);

/* Sets the threads and every fact that the part shows, `input.kind` among them. Returns false, with
 * the crash untouched, if it holds no backtrace. `log` is the process's own output, for its dying
 * message, or NULL. */
bool trace_read(const struct trace_part *part, const char *log, const struct knowledge *knowledge,
                struct crash *crash);

/* Where lines are tagged as syslog does it, "name[PID]: ", blanks those of the same name and
 * another PID. If none has this one, as when a wrapper passes the output on, all stay. */
const char *trace_own_lines(const char *text, int64_t pid, struct arena *arena);

#endif
