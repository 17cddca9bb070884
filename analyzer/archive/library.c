#include "archive/library.h"

bool libarchive_open(struct libarchive *library, const char *path, struct error *err)
{
    struct error cause;
    if (!library_load("libarchive.so.13", LIBRARY_SYMBOLS(LIBARCHIVE_FUNCTIONS), library, &cause))
        return error_set(err, cause.kind, "%s: %s", path, cause.message);
    library->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    return true;
}

void libarchive_close(struct libarchive *library)
{
    if (library->utf8)
        freelocale(library->utf8);
}
