#include "model/trend.h"

enum { RUNS_AVERAGED = 10, RISING_FACTOR = 3, LEAST_RISE = 4, LEAST_SILENCE = 3 };

/* A bug that shows only now and then must be silent for longer: until chance explains less than
 * this. */
#define UNLIKELY 0.05

struct trend trend_of(const uint64_t *counts, size_t runs)
{
    size_t first = 0, last = 0, seen = 0;
    for (size_t i = 0; i < runs; i++) {
        first = counts[i] && !seen ? i : first;
        last = counts[i] ? i : last;
        seen += counts[i] > 0;
    }
    struct trend trend = {.silent_runs = seen ? runs - 1 - last : 0};
    double chance = 1;
    for (size_t i = 0; i < trend.silent_runs; i++)
        chance *= 1 - (double)seen / (double)(last - first + 2);
    if (trend.silent_runs >= LEAST_SILENCE && chance < UNLIKELY)
        trend.kind = TREND_QUIET;
    if (trend.silent_runs || seen < 2)
        return trend;

    uint64_t sum = 0, averaged = 0;
    for (size_t i = last; i > first && averaged < RUNS_AVERAGED; i--) {
        sum += counts[i - 1];
        averaged += counts[i - 1] > 0;
    }
    trend.usual = averaged ? (sum + averaged / 2) / averaged : 0;
    if (counts[last] >= RISING_FACTOR * trend.usual && counts[last] >= trend.usual + LEAST_RISE)
        trend.kind = TREND_RISING;
    return trend;
}

const char *trend_name(struct trend trend)
{
    static const char *const names[] = {[TREND_RISING] = "rising", [TREND_QUIET] = "quiet"};
    return names[trend.kind];
}
