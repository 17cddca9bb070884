/* Debug information: packed sections, line tables, scopes, variables, call sites and Go's table.
 * The seeds are small libraries that are rich in these. */
#include "support/loaded_binary.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    loaded_binary_analyse((struct bytes){data, size}, LOADED_WITH_FILE);
    return 0;
}
