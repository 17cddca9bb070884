#include "report/html_chart.h"

#include <inttypes.h>

#include "report/formats.h"

enum { FEWEST_SLOTS = 10, SMALL_RUNS = 60 };

/* One path, in units of runs and counts: a page may hold thousands of charts of hundreds of runs.
 */
static void add_bars(const uint64_t *counts, size_t runs, uint64_t peak, const char *kind,
                     struct text *out)
{
    text_format(out, "<path class=\"%s\" d=\"", kind);
    for (size_t i = 0; counts && i < runs; i++)
        if (counts[i])
            text_format(out, "M%zu 0V-%" PRIu64, i, (uint64_t)larger_of(counts[i], peak / 40));
    text_add(out, "\"/>");
}

void html_chart(const struct chart *chart, const struct page *page)
{
    const size_t runs =
        chart->caption ? chart->runs.count : smaller_of(chart->runs.count, SMALL_RUNS);
    if (!runs || !chart->counts)
        return;
    const uint64_t *counts = chart->counts + chart->runs.count - runs;
    const size_t slots = larger_of(runs, FEWEST_SLOTS);
    uint64_t peak = 1;
    for (size_t i = 0; i < runs; i++)
        peak = larger_of(peak, counts[i]);
    if (chart->caption)
        text_format(page->out, "<figure><figcaption>%s, at most %" PRIu64 "</figcaption>",
                    chart->caption, peak);
    text_format(page->out,
                "<svg role=\"img\" aria-label=\"Counts by run\" preserveAspectRatio=\"none\" "
                "viewBox=\"-%zu.5 -%" PRIu64 " %zu %" PRIu64 "\">",
                slots - runs, peak, slots, peak);
    add_bars(counts, runs, peak, "all", page->out);
    if (chart->news)
        add_bars(chart->news, runs, peak, "new", page->out);
    text_add(page->out, "</svg>");
    if (!chart->caption)
        return;
    MARKUP(page, "<footer><span>%s</span><span>%s</span></footer></figure>\n",
           runs >= FEWEST_SLOTS ? chart->runs.items[0] : "", chart->runs.items[runs - 1]);
}
