/* A loaded set of rules, and what it says of a crash. */
#ifndef COREWISE_RULES_RULES_H
#define COREWISE_RULES_RULES_H

#include "base/error.h"
#include "model/knowledge.h"
#include "model/verdict.h"

struct rule_options {
    struct string_list paths; /* --rules */
    struct string_list disabled;
    bool no_user_rules;
    bool thorough;    /* check the shipped rules as a user's are checked, and read their examples */
    const char *text; /* one more rule file, held in memory; may be NULL */
};

struct rules;

/* The shipped rules, then the user's. NULL on failure; the message then spans several lines. */
struct rules *rules_open(const struct rule_options *options, struct error *err);
void rules_close(struct rules *rules);
SCOPED_POINTER(rules_close, struct rules)

/* Fills the verdict's culprit, diagnoses and digest, in the crash's arena. May add warnings. */
void rules_judge(struct rules *rules, struct crash *crash, struct verdict *verdict);

bool rules_have(const struct rules *rules, const char *id, struct error *err);
/* Explains, test by test and unescaped, why a rule that we have did or did not fire. */
void rules_why(struct rules *rules, const char *id, struct crash *crash, struct text *out);

/* Whether the frame is in the named frame set. A set that nobody defined is empty. */
bool rules_frame_in_set(struct rules *rules, const char *set, const struct crash *crash,
                        const struct frame *frame);
struct knowledge rules_knowledge(struct rules *rules);
/* Whether any rule tests bucket.signature, and so needs a second judgement once that is known. */
bool rules_test_bucket(const struct rules *rules);
/* Whether any rule reads an argument of this name. */
bool rules_read_argument(const struct rules *rules, const char *name);
/* The lines of a log that some rule's test matches, which give the same verdict as the whole. */
const char *rules_relevant_log(struct rules *rules, const char *log, struct arena *arena);
/* Whether rules match this text only where it quotes a message, as source code and manuals do. */
bool rules_match_only_quotations(struct rules *rules, const char *log);

#endif
