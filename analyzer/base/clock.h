/* Time for deadlines and pacing. */
#ifndef COREWISE_BASE_CLOCK_H
#define COREWISE_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

/* Since some moment in the past; it never goes back. */
static inline uint64_t clock_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

#endif
