/* Parses the command line and hands over to one command. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/disk_cache.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "pipeline/pool.h"

static void do_nothing(int number)
{
    (void)number;
}

/* A closed pipe or a file-size limit should be an error that we report. Unlike SIG_IGN, a handler
 * does not pass on to the programs that we start. */
static void survive_failed_writes(void)
{
    const struct sigaction action = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
    sigaction(SIGPIPE, &action, NULL);
    sigaction(SIGXFSZ, &action, NULL);
}

/* Otherwise the first file that we open would get what is meant for a closed stream. Each is opened
 * the wrong way round, so that using it still fails. */
static void hold_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

static void report_exhaustion(void)
{
    static const char message[] = "corewise: out of memory\n";
    file_write_all(STDERR_FILENO, message, strlen(message));
    _exit(STATUS_USAGE);
}

static int show_help(const struct request *request)
{
    SCOPED(text_free) struct text text = {0};
    if (request->version)
        help_version(&text);
    else if (request->command_named)
        help_command(request->command, &text);
    else
        help_overview(&text);
    return output_deliver(&(struct options){0}, &text);
}

/* The command that a first operand was meant to be, if it is no file. */
static const char *mistyped_command(const struct options *options)
{
    const char *word = options->operands.items[0];
    return access(word, F_OK) != 0 ? command_nearest(word, options->arena) : NULL;
}

int main(int argc, char **argv)
{
    survive_failed_writes();
    hold_closed_streams();
    at_quick_exit(report_exhaustion);
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct options options = {.arena = arena};
    struct request request;
    struct error err;
    if (!options_parse(argc, argv, &options, &request, &err))
        return output_failure(&err);
    if (request.help || request.version)
        return show_help(&request);
    if (!options.no_cache)
        disk_cache_enable();
    pool_on_long_wait(progress_tick);
    if (request.command_named)
        return request.command->run(&options);

    if (options.operands.count == 0)
        return output_usage("no input; usage: corewise CORE, or corewise --help for more");
    const char *meant = mistyped_command(&options);
    if (meant && options.operands.count > 1)
        return output_usage("unknown command '%s'; did you mean '%s'?", options.operands.items[0],
                            meant);
    return request.command->run(&options);
}
