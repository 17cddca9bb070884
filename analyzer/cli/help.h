/* The texts of --help and --version. */
#ifndef COREWISE_CLI_HELP_H
#define COREWISE_CLI_HELP_H

#include "cli/syntax.h"

void help_overview(struct text *out);
void help_command(const struct command *command, struct text *out);
void help_version(struct text *out);

#endif
