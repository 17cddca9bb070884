/* corewise run: run a command with cores enabled, then diagnose every core that it left. */
#include <errno.h>
#include <sys/wait.h>

#include "capture/checkup.h"
#include "capture/supervisor.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "model/signal.h"

/* As a shell has them. */
enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

/* So that a mistake is refused before the command's work, not after it. */
static bool check_options(const struct options *options, struct error *err)
{
    SCOPED(rules_close) struct rules *rules = rules_open(&options->rules, err);
    return rules != NULL;
}

static void warn_of_problems(const struct checkup *checkup)
{
    for (size_t i = 0; i < checkup->check_count; i++) {
        const struct check *check = &checkup->checks[i];
        if (check->health == HEALTH_PROBLEM)
            output_notice("a crash may leave no core (%s: %s); see `corewise doctor`", check->name,
                          check->finding);
    }
}

/* What a script asked for comes in one shape, however many cores there are. */
static int report(const struct options *options, struct string_list cores)
{
    enum format format = options->render.format;
    bool is_batch =
        options->fail_on || options->db || format == FORMAT_JSONL || format == FORMAT_JUNIT;
    struct options handed = *options;
    handed.operands = cores;
    if (cores.count == 1 && !is_batch)
        return command_analyze(&handed);
    if (cores.count == 0 && format == FORMAT_TEXT && !options->output && !options->db)
        return STATUS_OK;
    if (cores.count == 0)
        string_list_add(&handed.operands, "@/dev/null", options->arena);
    return command_bucket(&handed);
}

static void explain_no_core(const char *command, int wait_status, const struct checkup *checkup)
{
    const char *signal = WIFSIGNALED(wait_status) ? signal_name(WTERMSIG(wait_status)) : NULL;
    if (signal && WCOREDUMP(wait_status))
        output_notice("%s died of %s, but its core was not found; cores go %s", command, signal,
                      checkup->destination);
    else if (signal)
        output_notice("%s died of %s, and left no core", command, signal);
    else if (checkup->settings.route == ROUTE_OTHER_HANDLER)
        output_notice("no cores were found, but they would have gone %s", checkup->destination);
    else
        output_notice("%s left no cores", command);
}

int command_run(const struct options *options)
{
    if (options->operands.count == 0)
        return output_usage("usage: corewise run -- COMMAND...");
    struct error err;
    if (!check_options(options, &err))
        return output_failure(&err);
    supervisor_allow_cores();
    struct checkup checkup = checkup_run(options->arena);
    warn_of_problems(&checkup);

    const char *command = options->operands.items[0];
    struct supervised run;
    if (!supervisor_run(options->operands, options->arena, &run, &err))
        return output_failure(&err);
    if (run.exec_error) {
        output_notice("%s: %s", command, strerror(run.exec_error));
        return run.exec_error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    }
    for (size_t i = 0; i < run.notices.count; i++)
        output_notice("%s", run.notices.items[i]);
    if (run.cores.count == 0)
        explain_no_core(command, run.wait_status, &checkup);

    int ours = report(options, run.cores);
    if (WIFSIGNALED(run.wait_status))
        return STATUS_SIGNALLED + WTERMSIG(run.wait_status);
    if (WEXITSTATUS(run.wait_status) != 0)
        return WEXITSTATUS(run.wait_status);
    return ours == STATUS_INPUT && !options->fail_on ? STATUS_OK : ours;
}
