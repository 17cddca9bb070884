/* One spelling for a C++ type, whether a core holds its mangling or a runtime printed it. */
#ifndef COREWISE_NAMES_TYPE_H
#define COREWISE_NAMES_TYPE_H

#include "base/arena.h"

/* As a programmer writes it: without the library's inline namespaces, tags and private classes. */
const char *type_as_written(const char *printed, struct arena *arena);

#endif
