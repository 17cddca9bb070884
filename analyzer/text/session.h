/* What one tool says of one crash, gathered line by line. Private to this folder. */
#ifndef COREWISE_TEXT_SESSION_H
#define COREWISE_TEXT_SESSION_H

#include "model/crash.h"
#include "model/knowledge.h"
#include "text/lines.h"
#include "text/trace.h"

/* A debugger may print a stack more than once, and in parts. */
struct printed_thread {
    uint64_t number; /* the debugger's own; 0 when it has none */
    int64_t tid;
    struct printed_frame **frames;
    size_t frame_count;
    struct map by_number;
    enum stop stop;
    uint64_t stop_after;  /* the frame that `stop` was said of */
    const char *state;    /* of a goroutine */
    bool begins_at_fault; /* the tool left its own handler's frames out */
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

struct session {
    struct arena *arena;
    struct patterns *patterns;
    const struct knowledge *knowledge;

    const char *start;
    const char *end;             /* of the latest line that is surely of this crash */
    const char *line_end;        /* of the line at hand */
    const char *listing_start;   /* `end`, as it was before the command that printed `latest` */
    bool closed;                 /* another crash has begun, somewhere after `end` */
    bool starts_run;             /* the debugger started a process */
    bool is_live;                /* so it may be stopped, and its stack shown, before any crash */
    bool in_report;              /* of a sanitizer, before its summary */
    const struct format *format; /* of the first listing */

    struct printed_thread **threads; /* in the order of the text */
    size_t thread_count;
    struct map threads_by_key;
    struct printed_thread *with_frames; /* a list, so that forgetting them costs no more */
    struct printed_thread *listed;      /* whose heading came last, until its frames end */
    struct printed_thread *selected;    /* whose frames come without a heading */
    struct printed_thread *crashed;
    struct printed_thread *growing; /* took the latest frame */
    struct printed_frame *latest;
    bool dropping; /* the frames at hand are of an allocation, not of a thread */
    bool lists_all_threads;
    bool frames_are_stale; /* they came before the signal */
    bool has_cut_frame, has_cut_arguments;
    bool has_further_threads; /* past LIMIT_THREADS */

    /* For frames that patterns read. */
    const struct format *speaker;  /* whose notice is being read */
    const struct format *expected; /* whose heading or frame came lately */
    bool continues;                /* that was a frame */
    unsigned gap;                  /* lines since then */
    bool gap_had_address;          /* so a frame may have gone unread */
    uint64_t printed_number;       /* of that frame, as the tool gave it */
    struct printed_frame *fault;   /* named apart from the listing, which may lack it */
    bool shows_fault_next;
    bool has_died; /* a shell or a supervisor has said so */
    bool text_has_no_frames;

    int first_signal;
    int signal;
    struct trace_clues clues;
    bool address_follows;
    struct map registers;    /* by name, to the text of the value */
    const char *instruction; /* the one that gdb marks with => */
    uint64_t instruction_at;
    const char *source_text; /* of the line at which gdb stopped */
    struct trace_placements placements;

    int64_t pid;
    int64_t first_lwp; /* gdb shows no PID for a core */
    const char *arch;
    const char *executable;
    enum naming naming;
    struct text_region *regions;
    size_t region_count;
    bool regions_are_complete; /* a live process's, where a core's lists only files */

    struct printed_message *messages; /* some may be another process's */
    size_t message_count;
    size_t fatal_count;      /* those that by themselves show a death */
    enum fact_id fatal_fact; /* that the latest of those sets first */
    size_t logged_count;     /* the first so many are from the log */
    uint64_t line_count;     /* given to last_words_read() */
    uint64_t log_lines;
};

/* session.c */
/* Reads the line that lines_next() gave last. */
void session_read_line(struct session *session, struct lines *lines);
bool session_in_set(const struct session *session, const char *set, const struct frame *frame);
bool session_is_report(const struct session *session);
bool session_has_crash(const struct session *session);
/* For a line that only comes before a crash. Returns whether that has closed the session. */
bool session_close_if_crashed(struct session *session);
bool frames_contradict(const struct printed_frame *a, const struct printed_frame *b);
/* A thread by the debugger's number or, where that is 0, by its tid. */
struct printed_thread *session_thread(struct session *session, uint64_t number, int64_t tid);
void session_note_signal(struct session *session, int signal);
void session_forget_frames(struct session *session);
void session_end_stack(struct session *session, enum stop stop);

/* Takes a frame that has its number. */
void session_add_frame(struct session *session, const struct printed_frame *printed);

/* listing.c: frames that patterns read. */
/* False if the line is none of theirs. */
bool listing_read_line(struct session *session, const char *line);
struct printed_frame listing_frame_of(const struct format *format, const char *const *group,
                                      struct arena *arena);
/* Tells the handler's frames from the crash's, and puts in a fault that the listing lacks. */
void listing_finish(struct session *session);

/* registers.c: what they show of the fault, with the instruction. Comes before signals_set_facts().
 */
void registers_find_fault(struct session *session, struct crash *crash);

/* last_words.c: reads the latest line. Only messages that fit the stack give facts. */
void last_words_read(struct session *session, const struct lines *lines);
/* Whether a line says that some process died, with no frames needed. */
bool last_words_are_fatal(const struct session *session);
void last_words_set_facts(const struct session *session, struct crash *crash);

/* places.c: gives frames their module and mapping, and the crash its modules. */
void places_assign(struct session *session, struct crash *crash);

/* stacks.c: sets the crash's threads, and the facts about the stack. */
void stacks_build(struct session *session, struct crash *crash);
/* NULL if there are no frames. */
const struct printed_thread *stacks_crashed_thread(const struct session *session);

/* signals.c: these come before and after stacks_build(). */
size_t signals_find_fault_frame(const struct session *session, const struct printed_thread *thread);
void signals_set_facts(const struct session *session, struct crash *crash);
/* Whether the thread is sending a signal, or was when a handler took over. */
bool signals_show_crash(const struct session *session, const struct printed_thread *thread);
/* The first frame from the fault outwards that is not part of raise() or abort(). */
size_t signals_past_senders(const struct session *session, const struct thread *thread);

#endif
