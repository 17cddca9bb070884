#include "report/render.h"

#include "model/report_json.h"
#include "report/formats.h"

static void json_report(const struct report *report, const struct page *page)
{
    report_to_json(report, JSON_INDENTED, page->out);
}

static void json_line(const struct report *report, const struct page *page)
{
    report_to_json(report, JSON_ONE_LINE, page->out);
}

static const struct {
    const char *name;
    void (*report)(const struct report *report, const struct page *page);
    void (*batch)(const struct batch *batch, const struct page *page);
} formats[] = {
    [FORMAT_TEXT] = {"text", text_report, text_batch},
    [FORMAT_JSON] = {"json", json_report, json_batch},
    [FORMAT_JSONL] = {"jsonl", json_line, NULL},
    [FORMAT_MARKDOWN] = {"markdown", markdown_report, markdown_batch},
    [FORMAT_HTML] = {"html", html_report, html_batch},
    [FORMAT_JUNIT] = {"junit", NULL, junit_batch},
};

struct string_list format_names(struct arena *arena)
{
    struct string_list names = {0};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        string_list_add(&names, formats[i].name, arena);
    return names;
}

static struct page page_for(const struct render_options *options, struct arena *arena,
                            struct text *out)
{
    return (struct page){out, arena, options->colour && options->format == FORMAT_TEXT,
                         options->full};
}

void render_report(const struct report *report, const struct render_options *options,
                   struct text *out)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    const struct page page = page_for(options, arena, out);
    formats[options->format].report(report, &page);
}

void render_batch(const struct batch *batch, const struct render_options *options, struct text *out)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    const struct page page = page_for(options, arena, out);
    formats[options->format].batch(batch, &page);
}
