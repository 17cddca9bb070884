#include "cli/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, REDRAW_MILLISECONDS = 100 };

static int64_t milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000 + 1;
}

void progress_show(void *progress, size_t done, size_t total)
{
    struct progress *bar = progress;
    int64_t now = milliseconds_now();
    if (done < total && bar->drawn_at && now - bar->drawn_at < REDRAW_MILLISECONDS)
        return;
    bar->drawn_at = now;
    if (!isatty(STDERR_FILENO))
        return;

    char cells[BAR_WIDTH + 1] = "";
    for (size_t i = 0; i < BAR_WIDTH; i++)
        cells[i] = i * total < done * BAR_WIDTH ? '#' : '-';
    int width = fprintf(stderr, "\r[%s] %zu/%zu", cells, done, total);
    if (done == total)
        fprintf(stderr, "\r%*s\r", width, "");
}
