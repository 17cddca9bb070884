/* The GDB JIT interface: a program with a descriptor, followed by its list and its objects. */
#include "support/loaded_binary.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    loaded_binary_analyse((struct bytes){data, size}, LOADED_IN_COPY);
    return 0;
}
