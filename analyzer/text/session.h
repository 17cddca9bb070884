/* What a text says of a debugging session, gathered line by line. Private to this folder. */
#ifndef COREWISE_TEXT_SESSION_H
#define COREWISE_TEXT_SESSION_H

#include "model/crash.h"
#include "text/frame_line.h"
#include "text/patterns.h"

/* A debugger may print a stack more than once, and in parts. */
struct printed_thread {
    uint64_t number; /* the debugger's own; 0 when it has none */
    int64_t tid;
    struct printed_frame **frames;
    size_t frame_count;
    struct map by_number;
    enum stop stop;
    uint64_t stop_after; /* the frame that `stop` was said of */
    struct printed_thread *next_with_frames;
};

struct text_region {
    uint64_t start;
    uint64_t end;
    const char *perms; /* NULL when not shown */
    const char *name;  /* a path, "[heap]", or "" */
};

/* How sure a line is of the executable's name, least first. */
enum naming { NAMED_NOWHERE, NAMED_BY_COMMAND, NAMED_BY_DEBUGGER, NAMED_BY_USER };

struct last_words {
    const char *message;
    bool terminated;
    const char *exception_type;
    const char *exception_what;
    const char *panic_runtime;
    const char *panic_message;
    const char *panic_location;
    bool panic_message_follows;
    struct string_list sanitizer_lines;
    bool sanitizer_done;
};

struct session {
    struct arena *arena;
    struct patterns patterns;

    struct printed_thread **threads; /* in the order of the text */
    size_t thread_count;
    struct map threads_by_key;
    struct printed_thread *with_frames; /* a list, so that forgetting them costs no more */
    struct printed_thread *listed;      /* whose heading came last, until its frames end */
    struct printed_thread *selected;    /* whose frames come without a heading */
    struct printed_thread *crashed;
    struct printed_thread *growing; /* took the latest frame */
    struct printed_frame *latest;
    bool dropping; /* the frames at hand contradict earlier ones */
    bool lists_all_threads;
    bool frames_are_stale; /* they came before the crash */
    bool closed;           /* another crash has begun */
    bool has_further_stacks;
    bool has_further_threads; /* past LIMIT_THREADS */

    int first_signal;
    int signal;
    bool has_code;
    int code;
    bool has_address;
    uint64_t address;
    bool address_follows;

    int64_t pid;
    const char *arch;
    const char *executable;
    enum naming naming;
    struct text_region *regions;
    size_t region_count;
    bool regions_are_complete; /* a live process's, where a core's lists only files */
    struct last_words words;
};

/* session.c */
void session_add_frame(struct session *session, const struct printed_frame *printed);
/* A thread by the debugger's number or, where that is 0, by its tid. */
struct printed_thread *session_thread(struct session *session, uint64_t number, int64_t tid);
void session_note_signal(struct session *session, int signal);
void session_end_stack(struct session *session, enum stop stop);

/* notices.c: the debuggers' other lines. `body` is the line past its margin. */
void notices_read(struct session *session, const char *line, const char *body);

/* last_words.c */
void last_words_read(struct session *session, const char *line, const char *body);
void last_words_set_facts(const struct session *session, struct crash *crash);

/* places.c: gives frames their module and mapping, and the crash its modules. */
void places_assign(struct session *session, struct crash *crash);

/* stacks.c: sets the crash's threads, and the facts about the stack. */
void stacks_build(struct session *session, struct crash *crash);

/* signals.c: these come before and after stacks_build(). */
size_t signals_find_fault_frame(const struct session *session, const struct printed_thread *thread);
void signals_set_facts(const struct session *session, struct crash *crash);
/* Whether the thread is sending a signal, or was when a handler took over. */
bool signals_show_crash(const struct printed_thread *thread);

#endif
