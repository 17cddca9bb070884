#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

#ifdef STATIC_PROGRAM
bool library_load(const char *soname, const struct library_symbol *symbols, void *table,
                  struct error *err)
{
    for (size_t i = 0; symbols[i].name; i++) {
        if (!symbols[i].linked)
            return error_set(err, ERROR_UNSUPPORTED, "this static corewise cannot load %s", soname);
        memcpy((char *)table + i * sizeof symbols->linked, &symbols[i].linked,
               sizeof symbols[i].linked);
    }
    return true;
}
#else
bool library_load(const char *soname, const struct library_symbol *symbols, void *table,
                  struct error *err)
{
    void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return error_set(err, ERROR_UNSUPPORTED, "cannot load a library: %s", dlerror());
    for (size_t i = 0; symbols[i].name; i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return error_set(err, ERROR_UNSUPPORTED, "%s has no %s", soname, symbols[i].name);
        memcpy((char *)table + i * sizeof function, &function, sizeof function);
    }
    return true;
}
#endif
