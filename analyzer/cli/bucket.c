/* corewise bucket: group many crashes. */
#include "cli/bucketing.h"
#include "cli/commands.h"
#include "cli/output.h"

int command_bucket(const struct options *options)
{
    if (options->operands.count == 0)
        return output_usage("usage: corewise bucket PATH...");
    return bucketing_run(options, options->operands, NULL, 0);
}
