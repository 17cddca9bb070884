/* What rules read: a typed value that is present, known not to exist, or unknown. */
#ifndef COREWISE_MODEL_VALUE_H
#define COREWISE_MODEL_VALUE_H

#include "base/strings.h"
#include "base/text.h"

/* Zero is unknown throughout the model, so whatever nobody filled in claims nothing. */
enum truth { TRUTH_UNKNOWN, TRUTH_FALSE, TRUTH_TRUE };

enum value_state { VALUE_UNKNOWN, VALUE_ABSENT, VALUE_PRESENT };

enum value_type {
    TYPE_BOOL,
    TYPE_INT,      /* signed; a JSON number */
    TYPE_ADDRESS,  /* unsigned; a hex string in JSON */
    TYPE_TEXT,     /* any text */
    TYPE_CONSTANT, /* text from a fixed set, which rules write without quotes */
    TYPE_LIST,     /* of texts */
};

struct value {
    enum value_state state;
    enum value_type type;
    uint64_t number;         /* bool, int, address */
    const char *text;        /* text, constant */
    struct string_list list; /* list */
};

static inline enum truth truth_of(bool holds)
{
    return holds ? TRUTH_TRUE : TRUTH_FALSE;
}

/* The model's convention for optional text: NULL is unknown, and "" is known not to exist. */
static inline bool is_present(const char *text)
{
    return text && *text;
}

struct value value_of_number(enum value_type type, uint64_t number);
/* Follows the convention above. */
struct value value_of_text(enum value_type type, const char *text);
struct value value_of_truth(enum truth truth);

/* As a person reads it, unescaped: 12, 0x48, true, "a, b", "none" or "unknown". */
void value_format(struct value value, struct text *out);
const char *value_shown(struct value value, struct arena *arena);
const char *value_type_name(enum value_type type);

#endif
