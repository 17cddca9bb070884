/* An addon that gives up as it is loaded. */
#include <stddef.h>

void napi_fatal_error(const char *place, size_t place_size, const char *text, size_t text_size);

void *napi_register_module_v1(void *environment, void *exports)
{
    (void)environment;
    napi_fatal_error("open_device", 11, "no such device", 14);
    return exports;
}
