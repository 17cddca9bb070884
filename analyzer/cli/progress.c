#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

enum { BAR_WIDTH = 30, REDRAW_MILLISECONDS = 100 };

void progress_show(void *progress, size_t done, size_t total)
{
    struct progress *bar = progress;
    uint64_t now = clock_milliseconds();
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

void progress_tick(unsigned seconds)
{
    if (!isatty(STDERR_FILENO))
        return;
    if (seconds)
        fprintf(stderr, "\rcorewise: reading, %u s", seconds);
    else
        fprintf(stderr, "\r%*s\r", BAR_WIDTH, "");
}
