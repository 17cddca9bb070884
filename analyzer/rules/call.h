/* The `call` blocks: what a function does with its arguments. */
#ifndef COREWISE_RULES_CALL_H
#define COREWISE_RULES_CALL_H

#include "model/knowledge.h"
#include "rules/parser.h"

struct call_block {
    struct known_call known;
    const char *set; /* of the frames that it describes */
    const struct rule_file *file;
    struct span source;
};

/* At the keyword. */
void parse_call(struct parser *parser);

/* Of the block that was read last, so that a user's wins. */
const struct known_call *rules_known_call(struct rules *rules, const struct frame *frame);

#endif
