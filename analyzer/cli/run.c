/* corewise run: run a command with cores enabled, then diagnose every core that it left. */
#include <errno.h>
#include <sys/wait.h>

#include "capture/checkup.h"
#include "capture/supervisor.h"
#include "cli/bucketing.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "model/signal.h"

/* As a shell has them. */
enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

static struct string_list report_files(const struct options *options)
{
    struct string_list files = {0};
    for (size_t i = 0; i < options->destination_count; i++) {
        if (options->destinations[i].path)
            string_list_add(&files, options->destinations[i].path, options->arena);
    }
    return files;
}

/* What a script asked for comes in one shape, however many cores there are. */
static int report(const struct options *options, const struct core_findings *findings,
                  const char *blindness)
{
    struct arena *arena = options->arena;
    struct input_error *losses = findings->losses;
    size_t loss_count = findings->loss_count;
    if (blindness && options->fail_on)
        *ARENA_PUSH(arena, losses, loss_count) =
            (struct input_error){"run", ERROR_MISSING, arena_format(arena, "run: %s", blindness)};

    enum report_format format = options->render.format;
    bool has_files = options->db || options->destination_count > 1;
    bool is_batch =
        options->fail_on || has_files || format == FORMAT_JSONL || format == FORMAT_JUNIT;
    bool is_single = findings->cores.count == 1 && !is_batch;
    bool is_silent =
        findings->cores.count == 0 && format == FORMAT_TEXT && !options->output && !has_files;
    if (!is_single && !is_silent)
        return bucketing_run(options, findings->cores, losses, loss_count);

    for (size_t i = 0; i < loss_count; i++)
        output_notice("%s", losses[i].message);
    if (is_silent)
        return loss_count ? STATUS_INPUT : STATUS_OK;
    struct options handed = *options;
    handed.operands = findings->cores;
    return command_analyze(&handed);
}

static void explain_no_core(const char *command, int wait_status)
{
    const char *signal = WIFSIGNALED(wait_status) ? signal_name(WTERMSIG(wait_status)) : NULL;
    if (signal)
        output_notice("%s died of %s, and left no core", command, signal);
    else
        output_notice("%s left no cores", command);
}

int command_run(const struct options *options)
{
    if (options->operands.count == 0)
        return output_usage("usage: corewise run -- COMMAND...");
    struct error err;
    if (!bucketing_check(options, &err))
        return output_failure(&err);
    supervisor_allow_cores();
    const char *blindness = checkup_run(options->arena).blindness;
    if (blindness) {
        blindness = arena_format(
            options->arena, "crashes cannot be seen here (%s); see `corewise doctor`", blindness);
        output_notice("%s", blindness);
    }

    const char *command = options->operands.items[0];
    struct supervised run;
    if (!supervisor_run(options->operands, report_files(options), options->arena, &run, &err))
        return output_failure(&err);
    if (run.exec_error) {
        output_notice("%s: %s", command, strerror(run.exec_error));
        return run.exec_error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    }
    const struct core_findings *findings = &run.findings;
    for (size_t i = 0; i < findings->notices.count; i++)
        output_notice("%s", findings->notices.items[i]);
    if (findings->cores.count == 0 && findings->loss_count == 0 && !blindness)
        explain_no_core(command, run.wait_status);

    int ours = report(options, findings, blindness);
    if (WIFSIGNALED(run.wait_status))
        return STATUS_SIGNALLED + WTERMSIG(run.wait_status);
    if (WEXITSTATUS(run.wait_status) != 0)
        return WEXITSTATUS(run.wait_status);
    return ours == STATUS_INPUT && !options->fail_on ? STATUS_OK : ours;
}
