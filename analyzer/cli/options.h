/* The command line, parsed and checked. */
#ifndef COREWISE_CLI_OPTIONS_H
#define COREWISE_CLI_OPTIONS_H

#include "pipeline/analyzer.h"
#include "report/render.h"

/* Where one report goes. */
struct destination {
    const char *path; /* NULL for standard output */
    struct render_options render;
};

struct options {
    struct arena *arena;         /* lasts for the whole command */
    struct string_list operands; /* after the command's name */
    struct analysis_options analysis;
    struct rule_options rules;
    struct render_options render;
    const char *output;               /* -o */
    struct destination *destinations; /* those two first, then each --also */
    size_t destination_count;
    const char *why;
    size_t jobs;
    double timeout;
    const char *db;
    const char *run;
    enum gate fail_on;
    bool no_cache;
    const char *by;   /* history split */
    const char *note; /* history mark */
    const char *ticket;
    const char *thread, *frame; /* print */
    bool dry_run;               /* history rebucket */
    bool print;                 /* gdb */
};

struct command;

/* What the command line asks for. */
struct request {
    const struct command *command;
    bool command_named; /* rather than implied */
    bool help, version;
};

/* `options->arena` must be set. Fails with ERROR_USAGE. */
bool options_parse(int argc, char **argv, struct options *options, struct request *request,
                   struct error *err);
bool options_want_format(const struct options *options, enum report_format format);

#endif
