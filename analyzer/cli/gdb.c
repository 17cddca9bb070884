/* corewise gdb: open gdb on a core, with every module at its address. */
#include <errno.h>
#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/sparse_copy.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "handover/gdb_script.h"
#include "handover/inspect.h"

struct job {
    const char *path;
    int unpacked; /* a nameless file for a core that gdb could not read; -1 with --print */
};

/* gdb inherits the descriptor, so the file needs no name and vanishes when gdb ends. */
static const char *inherited_path(int fd, struct arena *arena)
{
    fcntl(fd, F_SETFD, 0);
    return arena_format(arena, "/proc/self/fd/%d", fd);
}

/* The result is the CPU's name, a NUL and the script. */
static bool write_script(const void *data, struct process *process, struct text *result,
                         struct error *err)
{
    const struct job *job = data;
    const char *cpu = process->dump->arch_name;
    text_add_bytes(result, cpu, strlen(cpu) + 1);
    if (process->dump->holds.only_stacks)
        return error_set(err, ERROR_USAGE, "%s: gdb cannot read a minidump; lldb can",
                         process->dump->path);
    if (gdb_script_needs_unpacking(process))
        return error_set(err, ERROR_USAGE,
                         "gdb cannot read files inside an archive; gather them first with "
                         "`corewise collect -o DIR`");
    if (!string_equal(job->path, "-") && string_equal(job->path, process->dump->path) &&
        dump_is_plain_file(process->dump)) {
        SCOPED(free) char *path = realpath(job->path, NULL);
        return path ? gdb_script_write(process, path, result, err)
                    : error_from_errno(err, ERROR_UNREADABLE, job->path);
    }
    if (job->unpacked < 0)
        return gdb_script_write(process, NULL, result, err);
    if (!sparse_copy(dump_file(process->dump), job->unpacked))
        return error_from_errno(err, ERROR_OUTPUT, "the unpacked core in TMPDIR");
    return gdb_script_write(process, inherited_path(job->unpacked, process->arena), result, err);
}

/* Returns only on failure. */
static int start_gdb(const struct options *options, const char *cpu, const char *script,
                     int unpacked)
{
    struct error err;
    SCOPED(file_close) const int fd = file_open_temporary(&err);
    if (fd < 0)
        return output_failure(&err);
    if (!file_write_all(fd, script, strlen(script))) {
        error_from_errno(&err, ERROR_OUTPUT, "the script in TMPDIR");
        return output_failure(&err);
    }
    inherited_path(unpacked, options->arena);
    const char *path = inherited_path(fd, options->arena);
    if (!options->analysis.search.debuginfod)
        unsetenv("DEBUGINFOD_URLS");
    struct utsname machine;
    bool is_native = uname(&machine) == 0 && string_equal(machine.machine, cpu);
    const char *programs[] = {"gdb", "gdb-multiarch"};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        const char *program = programs[is_native ? i : COUNT_OF(programs) - 1 - i];
        execlp(program, program, "-q", "-x", path, (char *)NULL);
    }
    return output_usage("cannot start gdb: %s; install it, or use --print", strerror(errno));
}

int command_gdb(const struct options *options)
{
    if (options->operands.count != 1)
        return output_usage("gdb takes one core");
    struct error err;
    bool print = options->print || options->output;
    SCOPED(file_close) const int unpacked = print ? -1 : file_open_temporary(&err);
    if (!print && unpacked < 0)
        return output_failure(&err);
    struct job job = {options->operands.items[0], unpacked};
    struct inspection inspection = {job.path, &options->analysis.search, options->timeout,
                                    write_script, .data = &job};
    SCOPED(text_free) struct text result = {0};
    if (!inspect_core(&inspection, &result, &err))
        return output_failure(&err);
    const char *cpu = text_string(&result);
    SCOPED(text_free) struct text script = {0};
    text_add(&script, cpu + strlen(cpu) + 1);
    if (print && !strstr(text_string(&script), "\ncore-file "))
        output_notice("%s: gdb reads only a plain core file, so the script loads just the "
                      "binaries; leave out --print, or unpack the core with `corewise collect`",
                      job.path);
    return print ? output_deliver(options, &script)
                 : start_gdb(options, cpu, text_string(&script), unpacked);
}
