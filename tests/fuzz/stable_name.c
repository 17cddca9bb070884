/* Names of functions and modules, as a crafted binary or report could give them. */
#include <stdlib.h>

#include "names/stable.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    char *name = strndup((const char *)data, size);
    if (!name)
        return 0;
    bool is_lost =
        *name && (!*stable_function_name(name, arena) || !*stable_module_name(name, arena));
    stable_lambda_name(name, true, arena);
    free(name);
    if (is_lost)
        abort();
    return 0;
}
