#include "cli/syntax.h"

#include "cli/commands.h"

/* clang-format off */
const struct flag flags[FLAG_COUNT] = {
    [FLAG_EXE] = {"exe", 0, "FILE", GROUP_BINARIES, "the executable"},
    [FLAG_SEARCH] = {"search", 0, "DIR", GROUP_BINARIES,
        "look for binaries and debug files in a folder, package or archive"},
    [FLAG_SYSROOT] = {"sysroot", 0, "DIR", GROUP_BINARIES, "the crashed machine's root: a folder, a tar or an image"},
    [FLAG_MODULE] = {"module", 0, "FILE@ADDRESS", GROUP_BINARIES,
        "a module that the core does not record; also FILE@.text=ADDRESS"},
    [FLAG_DEBUGINFOD] = {"debuginfod", 0, NULL, GROUP_BINARIES,
        "also ask the servers in DEBUGINFOD_URLS"},
    [FLAG_NO_CACHE] = {"no-cache", 0, NULL, GROUP_BINARIES, "neither read nor write the disk cache"},
    [FLAG_RULES] = {"rules", 0, "PATH", GROUP_RULES, "another rule file, or a folder of them"},
    [FLAG_NO_USER_RULES] = {"no-user-rules", 0, NULL, GROUP_RULES,
        "leave out the rules in your configuration folder"},
    [FLAG_DISABLE] = {"disable", 0, "ID", GROUP_RULES, "leave out one rule"},
    [FLAG_WHY] = {"why", 0, "RULE", GROUP_WHY, "say why that rule did or did not fire"},
    [FLAG_LOG] = {"log", 0, "FILE", GROUP_ANALYSIS, "the crashed process's output, as evidence"},
    [FLAG_SOURCE_MAP] = {"source-map", 0, "OLD=NEW", GROUP_ANALYSIS, "where the sources are now"},
    [FLAG_FULL] = {"full", 0, NULL, GROUP_ANALYSIS,
        "lines and arguments everywhere; locals, registers and code"},
    [FLAG_SHOW_DATA] = {"show-data", 0, NULL, GROUP_ANALYSIS,
        "also the command line, strings, arrays and containers' contents"},
    [FLAG_UNWINDER] = {"unwinder", 0, "ENGINE", GROUP_ANALYSIS, "native, libunwind or both"},
    [FLAG_FORMAT] = {"format", 0, "FORMAT", GROUP_FORMAT,
        "text, json, markdown or html; for bucket also jsonl or junit"},
    [FLAG_OUTPUT] = {"output", 'o', "FILE", GROUP_OUTPUT, "write there, not to standard output"},
    [FLAG_ALSO] = {"also", 0, "FORMAT=FILE", GROUP_ALSO, "write another report of the same run"},
    [FLAG_TIMEOUT] = {"timeout", 0, "SECONDS", GROUP_TIMEOUT, "the limit for one input"},
    [FLAG_JOBS] = {"jobs", 'j', "N", GROUP_BATCH, "how many workers; one a CPU by default"},
    [FLAG_DB] = {"db", 0, "FILE", GROUP_DB, "the history of runs"},
    [FLAG_RUN] = {"run", 0, "NAME", GROUP_BATCH, "this run's name; by default the CI's, or the time"},
    [FLAG_FAIL_ON] = {"fail-on", 0, "GATE", GROUP_BATCH,
        "any, new or unmarked: exit with 1 on such a crash"},
    [FLAG_NOTE] = {"note", 0, "TEXT", GROUP_HISTORY, "a note to keep with a mark"},
    [FLAG_TICKET] = {"ticket", 0, "URL", GROUP_HISTORY, "a link to keep with a mark"},
    [FLAG_BY] = {"by", 0, "WHAT", GROUP_HISTORY, "split by site or by caller"},
    [FLAG_DRY_RUN] = {"dry-run", 0, NULL, GROUP_HISTORY, "only preview what rebucket would do"},
    [FLAG_THREAD] = {"thread", 0, "TID", GROUP_FRAME, "that thread, and not the crashed one"},
    [FLAG_FRAME] = {"frame", 0, "N", GROUP_FRAME, "the report's frame N, and not the culprit"},
    [FLAG_PRINT] = {"print", 0, NULL, GROUP_GDB, "print the script instead of starting gdb"},
    [FLAG_HELP] = {"help", 'h', NULL, GROUP_GENERAL, "show this help"},
    [FLAG_VERSION] = {"version", 'V', NULL, GROUP_GENERAL, "show our version and the libraries'"},
};

enum {
    REPORTING = GROUP_FORMAT | GROUP_OUTPUT,
    ANALYSING = GROUP_BINARIES | GROUP_RULES | GROUP_ANALYSIS | GROUP_TIMEOUT | REPORTING |
        GROUP_ALSO,
};

const struct command commands[] = {
    {"analyze", command_analyze, "INPUT", "diagnose one crash (the default)",
     "INPUT is a core or a minidump (plain or compressed), a tar or zip, an apport .crash\n"
     "file, a saved JSON report, a pasted backtrace or log, or - for standard input.",
     "corewise core.4121 --search build/", ANALYSING | GROUP_WHY, false},
    {"bucket", command_bucket, "PATH...", "group many crashes, one bucket a bug",
     "Each PATH is an input, a folder to search, or @FILE for a list of them.",
     "corewise bucket cores/ --db crashes.db --fail-on new --format junit -o crashes.xml",
     ANALYSING | GROUP_BATCH | GROUP_DB, false},
    {"history", command_history, "list | show ID | mark ID STATE | merge ID... | split ID | rebucket",
     "look at or change the history of buckets",
     "STATE is open, fixed or ignored. Later runs keep what you merge and split.\n"
     "rebucket applies today's rules to the stored crashes, and carries marks over.",
     "corewise history mark 7c1e09ab fixed --db crashes.db --note 'by 3f2a9c1'",
     GROUP_DB | GROUP_HISTORY | GROUP_RULES | REPORTING, false},
    {"rules", command_rules, "list | show ID | facts | check [PATH...] | draft INPUT",
     "list, test or draft rules",
     "check runs the rules' examples. draft prints a rule that recognises a crash.",
     "corewise rules draft core > team.rules && corewise rules check team.rules",
     GROUP_RULES | GROUP_BINARIES | REPORTING, false},
    {"print", command_print, "CORE EXPRESSION...", "print variables",
     "An expression has names, . -> [] * &, casts to a pointer type and $registers.",
     "corewise print core 'order->items[2]' --frame 3",
     GROUP_BINARIES | GROUP_RULES | GROUP_TIMEOUT | REPORTING | GROUP_FRAME, false},
    {"heap", command_heap, "CORE", "say what fills the heap, and whether it is damaged",
     "It reads all of glibc's heaps, and groups the blocks by type or size.",
     "corewise heap core --format html -o heap.html",
     GROUP_BINARIES | GROUP_TIMEOUT | REPORTING, false},
    {"compare", command_compare, "CORE CORE...", "tell stuck threads from moving ones",
     "The cores are snapshots of one process, such as gcore writes.",
     "corewise compare hang.1 hang.2 hang.3",
     GROUP_BINARIES | GROUP_RULES | GROUP_TIMEOUT | REPORTING, false},
    {"addr", command_addr, "CORE ADDRESS... | BINARY OFFSET...", "say what an address belongs to",
     "Gives the mapping, module, offset, section, symbol, line and inlined callers.",
     "corewise addr core 0x7f3a12c4b1a0", GROUP_BINARIES | GROUP_TIMEOUT | REPORTING, false},
    {"gdb", command_gdb, "CORE", "open gdb with every module at its address",
     "gdb gets the binaries that corewise verified, those that it cannot see included.",
     "corewise gdb core --print > crash.gdb && gdb -x crash.gdb",
     GROUP_BINARIES | GROUP_TIMEOUT | GROUP_OUTPUT | GROUP_GDB, false},
    {"collect", command_collect, "CORE -o DIR", "gather a core and its exact binaries",
     "`corewise DIR/core` then works on any machine. A name such as NAME.tar.zst gives one\n"
     "file in place of a folder. A core holds private data.",
     "corewise collect core -o ticket-4711.tar.zst", GROUP_BINARIES | GROUP_TIMEOUT | GROUP_OUTPUT, false},
    {"run", command_run, "-- COMMAND...", "run a command and diagnose the cores it leaves",
     "The status is the command's own, or 1 if that was 0 and the gate tripped.",
     "corewise run --fail-on any -- make check", ANALYSING | GROUP_BATCH | GROUP_DB, true},
    {"cache", command_cache, "[clear]", "show or empty the disk cache",
     "It holds unpacked debug information and build IDs, and nothing of any process.",
     "corewise cache clear", REPORTING, false},
    {"doctor", command_doctor, "", "say why there are no cores, and where they go",
     "It prints the commands that would fix what it finds, and changes nothing.",
     "corewise doctor", REPORTING, false},
};
/* clang-format on */

const size_t command_count = COUNT_OF(commands);

const struct command *command_named(const char *name)
{
    for (size_t i = 0; i < command_count; i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    return NULL;
}

const char *command_nearest(const char *word, struct arena *arena)
{
    struct string_list names = {0};
    for (size_t i = 0; i < command_count; i++)
        string_list_add(&names, commands[i].name, arena);
    return string_list_nearest(names, word);
}
