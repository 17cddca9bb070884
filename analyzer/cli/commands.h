/* The commands. Each returns the process's exit status. */
#ifndef COREWISE_CLI_COMMANDS_H
#define COREWISE_CLI_COMMANDS_H

#include "cli/options.h"

enum {
    STATUS_OK = 0,
    STATUS_GATE = 1,  /* the gate tripped, or a rule's example failed */
    STATUS_USAGE = 2, /* also a rule file that does not load, and output that cannot be written */
    STATUS_INPUT = 3,
};

int command_analyze(const struct options *options);
int command_bucket(const struct options *options);
int command_history(const struct options *options);
int command_rules(const struct options *options);
int command_addr(const struct options *options);
int command_print(const struct options *options);
int command_compare(const struct options *options);
int command_heap(const struct options *options);
int command_gdb(const struct options *options);
int command_collect(const struct options *options);
int command_run(const struct options *options);
int command_cache(const struct options *options);
int command_doctor(const struct options *options);

#endif
