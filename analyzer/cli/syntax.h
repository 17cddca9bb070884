/* The tables of commands and flags, from which both parsing and help are made. */
#ifndef COREWISE_CLI_SYNTAX_H
#define COREWISE_CLI_SYNTAX_H

#include "cli/options.h"

/* Kinds of flags. A command's help lists the kinds that mean something to it. */
enum flag_group {
    GROUP_BINARIES = 1 << 0,
    GROUP_RULES = 1 << 1,
    GROUP_ANALYSIS = 1 << 2,
    GROUP_FORMAT = 1 << 3,
    GROUP_OUTPUT = 1 << 4,
    GROUP_TIMEOUT = 1 << 5,
    GROUP_WHY = 1 << 6,
    GROUP_BATCH = 1 << 7,
    GROUP_DB = 1 << 8,
    GROUP_HISTORY = 1 << 9,
    GROUP_GDB = 1 << 10,
    GROUP_GENERAL = 1 << 11,
    GROUP_ALSO = 1 << 12,
    GROUP_FRAME = 1 << 13,
};

enum flag_id {
    FLAG_EXE,
    FLAG_SEARCH,
    FLAG_SYSROOT,
    FLAG_MODULE,
    FLAG_DEBUGINFOD,
    FLAG_NO_CACHE,
    FLAG_RULES,
    FLAG_NO_USER_RULES,
    FLAG_DISABLE,
    FLAG_WHY,
    FLAG_LOG,
    FLAG_SOURCE_MAP,
    FLAG_FULL,
    FLAG_SHOW_DATA,
    FLAG_UNWINDER,
    FLAG_FORMAT,
    FLAG_OUTPUT,
    FLAG_ALSO,
    FLAG_TIMEOUT,
    FLAG_JOBS,
    FLAG_DB,
    FLAG_RUN,
    FLAG_FAIL_ON,
    FLAG_NOTE,
    FLAG_TICKET,
    FLAG_BY,
    FLAG_DRY_RUN,
    FLAG_THREAD,
    FLAG_FRAME,
    FLAG_PRINT,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT
};

struct flag {
    const char *name;
    char letter;
    const char *value; /* its name in the help; NULL for a switch */
    enum flag_group group;
    const char *help;
};

struct command {
    const char *name;
    int (*run)(const struct options *options);
    const char *operands;
    const char *summary;
    const char *details;
    const char *example;
    unsigned groups;
    bool takes_command_line; /* everything from its first operand on is not ours to parse */
};

extern const struct flag flags[FLAG_COUNT];
/* The first is implied when none is named. */
extern const struct command commands[];
extern const size_t command_count;

const struct command *command_named(const char *name);
/* The name that a mistyped one was meant to be, or NULL. */
const char *command_nearest(const char *word, struct arena *arena);

#endif
