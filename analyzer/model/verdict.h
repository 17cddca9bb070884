/* What the rules and the bucket algorithm make of a crash. */
#ifndef COREWISE_MODEL_VERDICT_H
#define COREWISE_MODEL_VERDICT_H

#include "model/crash.h"

enum confidence { CONFIDENCE_LOW, CONFIDENCE_MEDIUM, CONFIDENCE_HIGH };

/* Texts have their templates filled in. All but `rule` and `title` may be NULL. */
struct diagnosis {
    const char *rule;
    enum confidence confidence;
    bool note;
    const char *title;
    const char *explanation;
    const char *advice;
    const char *link;
    const char *owner;
    struct string_list evidence;
    struct string_list bucket; /* the rule's `bucket` field, if it has one */
};

/* Indexes into the crashed thread's frames. */
struct culprit {
    bool found;
    size_t frame; /* the first ordinary frame */
    bool has_wrapper;
    size_t wrapper; /* the outermost wrapper between it and the fault */
};

enum quality { QUALITY_WEAK, QUALITY_BUILD_SPECIFIC, QUALITY_GOOD };

struct bucket_key {
    const char *id; /* 16 hex digits */
    const char *signature;
    enum quality quality;
    const char *site;           /* the culprit's line, such as "pay.c:19"; may be NULL */
    struct string_list callers; /* the culprit's nearest callers, innermost first */
};

struct verdict {
    struct diagnosis *diagnoses; /* best first, notes last */
    size_t diagnosis_count;
    struct culprit culprit;
    struct bucket_key bucket;
    const char *rules_digest;
    int bucket_algorithm;
};

struct report {
    struct crash *crash;
    struct verdict verdict;
    const char *why; /* the answer to --why; several lines */
};

/* The best diagnosis that is not a note, or NULL. */
const struct diagnosis *verdict_cause(const struct verdict *verdict);
/* NULL if there is none. */
const struct frame *report_culprit(const struct report *report);

/* A signature that stays the same keeps its ID, in every algorithm. */
const char *bucket_id_of(const char *signature, struct arena *arena);

const char *confidence_name(enum confidence confidence);
const char *quality_name(enum quality quality);
/* Weak for a word that is none. */
enum quality quality_named(const char *name);

#endif
