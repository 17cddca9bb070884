/* A log that was cut down says which regexes ran into their limit on the whole of it. */
#ifndef COREWISE_RULES_LOG_LINES_H
#define COREWISE_RULES_LOG_LINES_H

#include "rules/regex.h"

bool log_defeated(const char *log, const struct regex *regex);

#endif
