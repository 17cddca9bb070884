#include "model/fact.h"

#include "model/frame.h"
#include "model/signal.h"

static const struct declaration facts[FACT_COUNT] = {
#define FACT(id, ...) {__VA_ARGS__},
#include "model/facts/all.def"
#undef FACT
};

const struct declaration *fact_declaration(enum fact_id id)
{
    return &facts[id];
}

bool declaration_has_constant(const struct declaration *declaration, const char *word)
{
    const char *words = declaration->constants;
    size_t length = strlen(word);
    if (length == 0 || strchr(word, ' '))
        return false;
    for (const char *at = strstr(words, word); at; at = strstr(at + 1, word))
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}
