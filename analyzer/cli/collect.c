/* corewise collect: a core and its exact binaries in one folder. */
#include "handover/collect.h"

#include "cli/commands.h"
#include "cli/output.h"
#include "handover/inspect.h"

static bool collect(const void *folder, struct process *process, struct text *result,
                    struct error *err)
{
    return collect_into(process, folder, result, err);
}

int command_collect(const struct options *options)
{
    if (options->operands.count != 1 || !options->output)
        return output_usage(
            "collect takes one core and a folder or an archive: corewise collect CORE -o DIR");
    struct inspection inspection = {options->operands.items[0], &options->analysis.search,
                                    options->timeout, collect, .data = options->output};
    SCOPED(text_free) struct text summary = {0};
    struct error err;
    if (!inspect_core(&inspection, &summary, &err))
        return output_failure(&err);
    int status = output_deliver_to(NULL, &summary);
    output_notice("a core holds the process's private data, such as passwords, keys and its "
                  "environment; share it only with people who may see them");
    return status;
}
