/* A binary: its headers, symbols, unwind tables and DWARF, from its file and from the core. */
#include "support/loaded_binary.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    loaded_binary_analyse((struct bytes){data, size}, LOADED_WITH_FILE);
    loaded_binary_analyse((struct bytes){data, size}, LOADED_FROM_CORE);
    return 0;
}
