/* The `message` blocks: which lines of a program's output are its last words, and what they say. */
#ifndef COREWISE_RULES_MESSAGE_H
#define COREWISE_RULES_MESSAGE_H

#include "rules/example.h"
#include "rules/parser.h"

enum message_part { PART_LINE, PART_NEXT, PART_THEN, PART_NEEDS };

struct message_line {
    enum message_part part;
    struct regex *regex;
};

/* A text is a template over the groups of the block's regexes. */
struct message_setting {
    struct fact_setting constant;
    struct span template; /* empty for a constant */
};

struct message_block {
    const char *id;
    const struct rule_file *file;
    struct span source;
    const char *printer;
    bool is_fatal;
    struct message_line *lines;
    size_t line_count;
    struct message_setting *settings;
    size_t setting_count;
    struct example *examples; /* each one's name is the output to read */
    size_t example_count;
};

/* At the keyword. */
void parse_message(struct parser *parser);
void messages_run_examples(struct rules *rules, bool users_only, struct example_tally *tally,
                           struct text *out);

#endif
