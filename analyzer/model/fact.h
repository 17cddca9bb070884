/* The table of facts. Each topic is declared once, in model/facts/, one row a fact:
 *     FACT(ID, "name", type, flags, "label", "constants", "documentation")
 * The label names the fact in a sentence of evidence: "<label> is <value>", or, for a bool, is a
 * whole statement that is true. `constants` lists a TYPE_CONSTANT's words, with spaces between. */
#ifndef COREWISE_MODEL_FACT_H
#define COREWISE_MODEL_FACT_H

#include "model/value.h"

enum fact_id {
#define FACT(id, ...) FACT_##id,
#include "model/facts/all.def"
#undef FACT
    FACT_COUNT
};

enum fact_flags {
    STABLE = 0,
    VARIES = 1, /* between runs or builds of one bug, so it may not name a bucket */
};

/* Declares a fact, or an attribute of frames. */
struct declaration {
    const char *name;
    enum value_type type;
    enum fact_flags flags;
    const char *label;
    const char *constants;
    const char *documentation;
};

const struct declaration *fact_declaration(enum fact_id id);
bool declaration_has_constant(const struct declaration *declaration, const char *word);

#endif
