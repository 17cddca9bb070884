#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
    /* The old message may be one of the arguments. */
    char message[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    err->kind = kind;
    memcpy(err->message, message, strlen(message) + 1);
    return false;
}

bool error_from_errno(struct error *err, enum error_kind kind, const char *path)
{
    if (kind == ERROR_UNREADABLE && (errno == ENOENT || errno == ENOTDIR))
        kind = ERROR_MISSING;
    return error_set(err, kind, "%s: %s", path, strerror(errno));
}

const char *error_code(enum error_kind kind)
{
    static const char *const codes[] = {
        [ERROR_NONE] = "none",
        [ERROR_MISSING] = "unreadable",
        [ERROR_UNREADABLE] = "unreadable",
        [ERROR_NOT_A_CRASH] = "not-a-crash",
        [ERROR_DAMAGED] = "damaged",
        [ERROR_UNSUPPORTED] = "unsupported",
        [ERROR_LIMIT] = "limit",
        [ERROR_TIMEOUT] = "timeout",
        [ERROR_WORKER_DIED] = "worker-died",
        [ERROR_USAGE] = "usage",
        [ERROR_RULES] = "rules",
        [ERROR_OUTPUT] = "output",
    };
    return codes[kind];
}

bool error_is_about_input(enum error_kind kind)
{
    return kind >= ERROR_MISSING && kind <= ERROR_WORKER_DIED;
}
