#include "report/heap.h"

#include <inttypes.h>

#include "base/escape.h"
#include "model/report_json.h"
#include "report/formats.h"
#include "report/wording.h"

static const char *const damage_names[] = {"overflow", "write-after-free", "loop"};

static const char *headline_of(const struct heap_summary *summary, struct arena *arena)
{
    if (!string_equal(summary->allocator, "glibc"))
        return arena_format(
            arena, "The heap is %s's, which is not walked; `corewise addr` looks up one block",
            summary->allocator);
    return arena_format(arena, "%s in use in %s, and %s free (glibc)",
                        size_in_words(summary->bytes_in_use, arena),
                        wording_count(summary->blocks, "block", "blocks", arena),
                        size_in_words(summary->bytes_free, arena));
}

static const char *description_of(const struct heap_damage *damage, struct arena *arena)
{
    const char *block =
        arena_format(arena, "the block at 0x%" PRIx64 " (%" PRIu64 " bytes%s%s)", damage->block,
                     damage->size, damage->owner ? ", " : "", damage->owner ? damage->owner : "");
    if (!damage->block)
        return arena_format(arena, "the header at 0x%" PRIx64 " is broken", damage->at);
    if (damage->kind == DAMAGE_OVERFLOW)
        return arena_format(arena, "%s was overrun by at least %s", block,
                            wording_count(damage->least, "byte", "bytes", arena));
    if (damage->kind == DAMAGE_LOOP)
        return arena_format(arena, "%s is in a list of free blocks twice", block);
    return arena_format(arena, "%s was written to at offset %" PRIu64 " after it was freed", block,
                        damage->at - damage->block);
}

static struct string_list remarks_on(const struct heap_summary *summary, struct arena *arena)
{
    struct string_list remarks = {0};
    for (size_t i = 0; i < summary->damage_count; i++)
        string_list_format(&remarks, arena, "Damage: %s.",
                           description_of(&summary->damage[i], arena));
    if (!summary->damage_count && summary->blocks)
        string_list_add(&remarks, "No damage was found.", arena);
    if (summary->is_cut && summary->blocks)
        string_list_add(&remarks, "A part of the heap could not be read.", arena);
    if (summary->is_changing)
        string_list_add(
            &remarks, "A thread may have been inside the allocator, so its arena was not checked.",
            arena);
    return remarks;
}

static const char *label_of(const struct heap_group *group, struct arena *arena)
{
    return group->type ? group->type
                       : arena_format(arena, "block%s of %s", group->count == 1 ? "" : "s",
                                      size_in_words(group->size, arena));
}

static void heap_text(const struct heap_summary *summary, const struct page *page)
{
    struct arena *arena = page->arena;
    page_line(page, STYLE_BOLD, "%s", headline_of(summary, arena));
    const struct string_list remarks = remarks_on(summary, arena);
    for (size_t i = 0; i < remarks.count; i++)
        page_line(page, STYLE_PLAIN, "%s", remarks.items[i]);
    text_add(page->out, summary->group_count ? "\n       Bytes       Count  What\n" : "");
    for (const struct heap_group *group = summary->groups;
         group && group < summary->groups + summary->group_count; group++)
        page_line(page, STYLE_PLAIN, "%12s%12" PRIu64 "  %s", size_in_words(group->bytes, arena),
                  group->count, label_of(group, arena));
}

static void heap_html(const struct heap_summary *summary, const struct page *page)
{
    struct arena *arena = page->arena;
    html_open_document(headline_of(summary, arena), page);
    const struct string_list remarks = remarks_on(summary, arena);
    for (size_t i = 0; i < remarks.count; i++)
        MARKUP(page, "<p>%s</p>\n", remarks.items[i]);
    text_add(page->out, "<table>\n<tr><th>What<th class=\"count\">Count<th "
                        "class=\"count\">Bytes<th>Share of the bytes in use\n");
    for (const struct heap_group *group = summary->groups;
         group && group < summary->groups + summary->group_count; group++) {
        MARKUP(page, "<tr><td><code>%s</code>", label_of(group, arena));
        text_add(page->out, "<td class=\"count\">");
        text_add_grouped(page->out, group->count);
        text_format(page->out,
                    "<td class=\"count\">%s<td><div class=\"bar\" style=\"width: %.1f%%\"></div>\n",
                    size_in_words(group->bytes, arena),
                    100.0 * (double)group->bytes / (double)summary->bytes_in_use);
    }
    text_add(page->out, "</table>\n");
    html_close_document(page);
}

static void heap_json(const struct heap_summary *summary, const struct crash *crash,
                      struct text *out)
{
    struct json_writer json = json_open_document(out, 2);
    json_put_string(&json, "allocator", summary->allocator);
    json_put_int(&json, "bytes_in_use", (int64_t)summary->bytes_in_use);
    json_put_int(&json, "bytes_free", (int64_t)summary->bytes_free);
    json_put_int(&json, "blocks", (int64_t)summary->blocks);
    json_put_bool(&json, "complete", !summary->is_cut);
    json_open_array(&json, "damage");
    for (const struct heap_damage *damage = summary->damage;
         damage && damage < summary->damage + summary->damage_count; damage++) {
        json_open_object(&json, NULL);
        json_put_string(&json, "kind", damage_names[damage->kind]);
        json_put_address(&json, "block", damage->block);
        json_put_int(&json, "size", (int64_t)damage->size);
        json_put_string(&json, "description", description_of(damage, crash->arena));
        json_close_object(&json);
    }
    json_close_array(&json);
    json_open_array(&json, "groups");
    for (const struct heap_group *group = summary->groups;
         group && group < summary->groups + summary->group_count; group++) {
        json_open_object(&json, NULL);
        json_put_int(&json, "count", (int64_t)group->count);
        json_put_int(&json, "bytes", (int64_t)group->bytes);
        json_put_int(&json, "size", (int64_t)group->size);
        json_put_text(&json, "type", group->type ? utf8_repaired(group->type, crash->arena) : NULL);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_put_warnings(&json, crash);
    json_close_object(&json);
}

void render_heap(const struct heap_summary *summary, const struct crash *crash,
                 enum report_format format, struct text *out)
{
    const struct page page = {.out = out, .arena = crash->arena};
    if (format == FORMAT_JSON)
        heap_json(summary, crash, out);
    else
        (format == FORMAT_HTML ? heap_html : heap_text)(summary, &page);
}
