/* corewise addr: what an address belongs to. */
#include "cli/commands.h"
#include "cli/output.h"
#include "handover/address_lookup.h"
#include "handover/heap.h"
#include "handover/inspect.h"
#include "report/address.h"

static bool look_up(const void *data, struct process *process, struct text *result,
                    struct error *err)
{
    (void)err;
    const struct options *options = data;
    size_t count = options->operands.count - 1;
    struct address_record *records = ARENA_ARRAY(process->arena, struct address_record, count);
    for (size_t i = 0; i < count; i++)
        records[i] = address_lookup(process, options->operands.items[i + 1]);
    if (process->dump->path)
        heap_describe_addresses(process, records, count);
    process_warn_of_consulted(process);
    if (options->render.format == FORMAT_JSON)
        render_addresses_json(records, count, process->crash, result);
    else
        render_addresses_text(records, count, process->crash, result);
    return true;
}

int command_addr(const struct options *options)
{
    enum report_format format = options->render.format;
    if (options->operands.count < 2)
        return output_usage("addr takes a core or a binary, and at least one address");
    if (format != FORMAT_TEXT && format != FORMAT_JSON)
        return output_usage("addr writes text or json");
    for (size_t i = 1; i < options->operands.count; i++) {
        uint64_t address = 0;
        if (!address_parse(options->operands.items[i], &address))
            return output_usage("'%s' is not a hexadecimal address", options->operands.items[i]);
    }
    struct inspection inspection = {options->operands.items[0],
                                    &options->analysis.search,
                                    options->timeout,
                                    look_up,
                                    options,
                                    true};
    SCOPED(text_free) struct text result = {0};
    struct error err;
    return inspect_core(&inspection, &result, &err) ? output_deliver(options, &result)
                                                    : output_failure(&err);
}
