#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

bool error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
    /* The old message may be one of the arguments. */
    SCOPED(text_free) struct text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&message, format, arguments);
    va_end(arguments);
    err->kind = kind;
    /* The cause comes last, so a long path loses its middle. */
    const int half = (int)(sizeof err->message - sizeof "...") / 2;
    if (message.length < sizeof err->message)
        memcpy(err->message, message.data, message.length + 1);
    else
        snprintf(err->message, sizeof err->message, "%.*s...%.*s", half, message.data, half,
                 message.data + message.length - half);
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
        [ERROR_ELSEWHERE] = "unread-elsewhere",
        [ERROR_USAGE] = "usage",
        [ERROR_SEVERAL] = "usage",
        [ERROR_RULES] = "rules",
        [ERROR_OUTPUT] = "output",
    };
    return codes[kind];
}

bool error_is_about_input(enum error_kind kind)
{
    return kind >= ERROR_MISSING && kind <= ERROR_WORKER_DIED;
}
