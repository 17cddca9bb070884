/* A failure that ends a job: its kind, and one line that says what, where and what to do. */
#ifndef COREWISE_BASE_ERROR_H
#define COREWISE_BASE_ERROR_H

#include "base/compiler.h"

enum error_kind {
    ERROR_NONE,
    /* One input could not be analysed. */
    ERROR_MISSING, /* the path does not exist */
    ERROR_UNREADABLE,
    ERROR_NOT_A_CRASH,
    ERROR_DAMAGED,
    ERROR_UNSUPPORTED,
    ERROR_LIMIT,
    ERROR_TIMEOUT,
    ERROR_ELSEWHERE, /* a saved file says that its maker could not read an input */
    ERROR_WORKER_DIED,
    /* The command cannot be carried out. */
    ERROR_USAGE,
    ERROR_SEVERAL, /* an archive holds more than the one crash that was asked for */
    ERROR_RULES,
    ERROR_OUTPUT,
};

struct error {
    enum error_kind kind;
    char message[2048]; /* raw: whoever prints it escapes it */
};

/* Both return false. */
bool error_set(struct error *err, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
/* "PATH: <errno's text>". ERROR_UNREADABLE becomes ERROR_MISSING where errno says so. */
bool error_from_errno(struct error *err, enum error_kind kind, const char *path);

/* The word for it in JSON. */
const char *error_code(enum error_kind kind);
bool error_is_about_input(enum error_kind kind);

#endif
