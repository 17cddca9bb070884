/* Where this machine's kernel sends cores, and the settings that can stop it. See core(5). */
#ifndef COREWISE_CAPTURE_CORE_SETTINGS_H
#define COREWISE_CAPTURE_CORE_SETTINGS_H

#include "base/arena.h"

enum core_route {
    ROUTE_UNKNOWN, /* core_pattern cannot be read */
    ROUTE_NOWHERE,
    ROUTE_FILE,
    ROUTE_SYSTEMD,
    ROUTE_APPORT,
    ROUTE_OTHER_HANDLER,
};

struct core_settings {
    enum core_route route;
    const char *pattern;
    const char *handler; /* the program that cores are piped to, or the socket */

    /* For ROUTE_FILE. */
    const char *name_glob; /* for fnmatch(), on the file's name alone */
    const char *folder;    /* as far as it has no specifiers; "." where the pattern names none */
    bool folder_varies;    /* folders with specifiers lie below it */
    bool is_relative;      /* to the working folder of whichever process crashes */
    bool names_differ;     /* one crash does not replace another's core */

    const char *apport_reports; /* the folder of its .crash files */
    const char *apport_cores;
    bool in_container;
};

struct core_settings core_settings_read(struct arena *arena);

/* The first line of a file under /proc, or under $COREWISE_PROC where that is set; or NULL. */
const char *core_settings_line(const char *name, struct arena *arena);

/* The program's path, looked up as a shell would; or NULL. */
const char *program_on_path(const char *name, struct arena *arena);

#endif
