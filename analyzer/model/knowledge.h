/* What the rule files know, for the code that builds a crash and may not include rules/. */
#ifndef COREWISE_MODEL_KNOWLEDGE_H
#define COREWISE_MODEL_KNOWLEDGE_H

#include "model/frame.h"

struct fact_setting {
    enum fact_id id;
    struct value value;
};

/* A line of a program's output that a `message` block knows. */
struct message {
    const char *id;
    const char *printer; /* the frame set of the code that prints it, or NULL */
    const char *text;    /* the part of the line that matched... */
    size_t column;       /* ...and where that begins */
    const char *file;    /* the place in the source that it names, or NULL */
    uint64_t line;
    bool is_fatal; /* by itself it shows that a process died */
    struct fact_setting *settings;
    size_t setting_count;
};

enum { NO_ARGUMENT = -1, CALL_ARGUMENTS = 6 };

/* What a `call` block says about a function. Arguments are counted from 0. */
struct known_call {
    const char *id;
    const char *says; /* the message that it ends the process with, as a template; or NULL */
    int writes, reads[2], length;
};

struct rules;

struct knowledge {
    struct rules *rules;
    bool (*in_set)(struct rules *rules, const char *set, const struct frame *frame);
    /* NULL when no block describes the frame's function. */
    const struct known_call *(*call_of)(struct rules *rules, const struct frame *frame);
    /* `rest` is the text after `line`, in which the message may go on. */
    bool (*read_message)(struct rules *rules, const char *line, const char *rest,
                         struct message *message, struct arena *arena);
    /* Whether a rule tests it: an argument's name, or a local's after LOCAL_PREFIX. That
     * alone asks about any local. */
    bool (*reads_variable)(const struct rules *rules, const char *name);
    /* Every line that is a message has one of these in it. */
    struct string_list (*message_needles)(struct rules *rules);
};

#endif
