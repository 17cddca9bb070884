/* The expressions of `corewise print`. */
#include <stdlib.h>

#include "names/formula.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    const char *text = arena_substring(arena, (const char *)data, size);
    struct formula_mistake mistake;
    const struct formula *formula = formula_parse(text, &mistake, arena);
    if (!formula == !mistake.message || mistake.column > strlen(text))
        abort();
    return 0;
}
