/* The expressions of `corewise print`, parsed. */
#ifndef COREWISE_NAMES_FORMULA_H
#define COREWISE_NAMES_FORMULA_H

#include "base/strings.h"

enum formula_kind {
    FORMULA_NAME,
    FORMULA_REGISTER,
    FORMULA_NUMBER,
    FORMULA_MEMBER, /* with a dot or an arrow */
    FORMULA_INDEX,
    FORMULA_FOLLOW,
    FORMULA_ADDRESS,
    FORMULA_CAST,
};

struct formula {
    enum formula_kind kind;
    size_t column;    /* of its own word or sign */
    const char *name; /* of a variable, register, member or type */
    uint64_t number;  /* for a cast, how many stars */
    const struct formula *operand, *index;
};

struct formula_mistake {
    size_t column;
    const char *message;
};

/* NULL, with the mistake, if it does not parse. */
const struct formula *formula_parse(const char *text, struct formula_mistake *mistake,
                                    struct arena *arena);

#endif
