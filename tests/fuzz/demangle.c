/* A symbol's name, or a type's. */
#include <stdlib.h>

#include "base/escape.h"
#include "names/demangle.h"
#include "names/type.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    const char *symbol = arena_substring(arena, (const char *)data, size);
    const char *names[] = {demangle_symbol(symbol, arena),
                           type_as_written(demangle_type(symbol, arena), arena)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (utf8_repaired(names[i], arena) != names[i])
            abort();
    }
    return 0;
}
