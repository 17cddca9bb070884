/* Fetches cores from systemd-coredump, through its own client. */
#ifndef COREWISE_CAPTURE_COREDUMPCTL_H
#define COREWISE_CAPTURE_COREDUMPCTL_H

#include <time.h>

#include "base/strings.h"

/* False where there is no journal that this user may read, as in a container. */
bool coredumpctl_has_journal(struct arena *arena);
/* The pids, in decimal, of the crashes since then that this user may see. */
struct string_list coredumpctl_list(time_t since, struct arena *arena);
bool coredumpctl_dump(const char *pid, time_t since, int fd, struct arena *arena);

#endif
