#include "cli/help.h"

#include <Zydis/Zydis.h>
#include <capstone/capstone.h>
#include <elfutils/version.h>
#include <jansson.h>
#include <lz4.h>
#include <lzma.h>
#include <sqlite3.h>
#include <zlib.h>
#include <zstd.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#ifdef HAVE_LIBUNWIND_COREDUMP_H
#include <libunwind.h>
#endif

enum { HELP_COLUMN = 26 };

static void add_flags(unsigned groups, struct text *out)
{
    text_add(out, "\nOptions:\n");
    for (size_t i = 0; i < FLAG_COUNT; i++) {
        const struct flag *flag = &flags[i];
        if (!(flag->group & (groups | GROUP_GENERAL)))
            continue;
        size_t start = out->length;
        text_add(out, "  ");
        if (flag->letter)
            text_format(out, "-%c, ", flag->letter);
        text_format(out, "--%s %s", flag->name, flag->value ? flag->value : "");
        text_add_repeated(out, ' ', HELP_COLUMN - (out->length - start));
        text_format(out, "%s\n", flag->help);
    }
}

void help_command(const struct command *command, struct text *out)
{
    text_format(out, "corewise %s: %s\n\n", command->name, command->summary);
    text_format(out, "Usage: corewise %s [OPTION...]%s%s\n\n%s\n", command->name,
                *command->operands ? " " : "", command->operands, command->details);
    add_flags(command->groups, out);
    text_format(out, "\nExample:\n  %s\n", command->example);
}

void help_overview(struct text *out)
{
    text_add(out, "corewise says what went wrong in a crash, and groups many crashes by bug.\n\n"
                  "Usage: corewise [OPTION...] INPUT\n"
                  "       corewise COMMAND [OPTION...] ...\n\n");
    text_format(out, "%s\n\nCommands:\n", commands[0].details);
    for (size_t i = 0; i < command_count; i++)
        text_format(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
    add_flags(commands[0].groups | commands[1].groups, out);
    text_format(out, "\nExamples:\n  %s\n  %s\n", commands[0].example, commands[1].example);
    text_add(out,
             "\nExit status: 0 analysed, 1 the gate tripped, 2 wrong usage, 3 unreadable input.\n"
             "For more, see `corewise COMMAND --help` and `man corewise`.\n");
}

void help_version(struct text *out)
{
    text_add(out, "corewise " PACKAGE_VERSION "\n\nBuilt with:\n");
    text_format(out, "  elfutils (libdw, libelf) %d.%d\n", _ELFUTILS_VERSION / 1000,
                _ELFUTILS_VERSION % 1000);
#ifdef HAVE_LIBUNWIND_COREDUMP_H
    text_format(out, "  libunwind %d.%d\n", UNW_VERSION_MAJOR, UNW_VERSION_MINOR);
#endif
    text_format(out, "  PCRE2 %d.%d\n", PCRE2_MAJOR, PCRE2_MINOR);
    text_format(out, "  Zydis %d.%d\n", (int)ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
                (int)ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
    text_format(out, "  Capstone %d.%d\n", CS_API_MAJOR, CS_API_MINOR);
    text_add(out, "  Jansson " JANSSON_VERSION "\n  SQLite " SQLITE_VERSION "\n");
    text_add(out, "  zlib " ZLIB_VERSION "\n  zstd " ZSTD_VERSION_STRING "\n");
    text_add(out, "  lz4 " LZ4_VERSION_STRING "\n  liblzma " LZMA_VERSION_STRING "\n");
}
