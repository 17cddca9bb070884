/* corewise cache: what the disk cache holds. */
#include "base/disk_cache.h"
#include "base/escape.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "model/json_writer.h"
#include "model/report_json.h"

int command_cache(const struct options *options)
{
    const bool clears =
        options->operands.count == 1 && string_equal(options->operands.items[0], "clear");
    if (options->operands.count && !clears)
        return output_usage("usage: corewise cache [clear]");
    if (options->render.format != FORMAT_TEXT && options->render.format != FORMAT_JSON)
        return output_usage("cache writes text or json");
    const char *folder = disk_cache_folder();
    if (!folder)
        return output_usage("there is no cache, as neither XDG_CACHE_HOME nor HOME is set");
    const struct cache_usage usage = disk_cache_trim(clears ? 0 : LIMIT_DISK_CACHE_SIZE);
    if (clears && usage.entries)
        return output_usage("%s: %zu entries could not be removed", folder, usage.entries);

    SCOPED(text_free) struct text out = {0};
    if (options->render.format == FORMAT_JSON) {
        struct json_writer json = json_open_document(&out, 1);
        json_put_string(&json, "folder", folder);
        json_put_int(&json, "entries", (int64_t)usage.entries);
        json_put_int(&json, "bytes", (int64_t)usage.size);
        json_put_int(&json, "most_bytes", (int64_t)LIMIT_DISK_CACHE_SIZE);
        json_close_object(&json);
    } else {
        escape_terminal(&out, folder);
        text_format(&out, ": %zu %s, %s of at most %s\n", usage.entries,
                    usage.entries == 1 ? "entry" : "entries",
                    size_in_words(usage.size, options->arena),
                    size_in_words(LIMIT_DISK_CACHE_SIZE, options->arena));
    }
    return output_deliver(options, &out);
}
