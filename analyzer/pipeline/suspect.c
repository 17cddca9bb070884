#include "pipeline/suspect.h"

#include <elf.h>
#include <sys/stat.h>

#include "archive/kind.h"
#include "base/decode.h"
#include "base/strings.h"

/* Where a file has nothing in it to go by, its name must do. */
static bool is_named_as_something_else(const char *path)
{
    return path_is_named(path, "^\\.|\\.(log|so)(\\.|$)|\\.(txt|out|err|lock|pid|[acho]|pyc?|class|"
                               "jar|whl|rlib|bc|gc(da|no|h)|png|pdf|db)$");
}

/* As core_pattern, systemd, apport, gdb and Valgrind name them. */
bool suspect_is_named_as_core(const char *path)
{
    return path_is_named(path,
                         "(^|[._-]|^vg)core(dump|file)?([._-]|$)|\\.(crash|dmp)$|[._-][0-9]+$") &&
           !is_named_as_something_else(path);
}

bool suspect_is_binary(struct bytes head)
{
    size_t nuls = 0;
    for (size_t i = 0; i < head.size; i++)
        nuls += head.data[i] == 0;
    return nuls > head.size / 16 && !decode_is_utf16(head);
}

bool suspect_check_format(const struct source *source, struct error *err)
{
    const char *what = kind_unread_format(source_head(source));
    return !what || error_set(err, ERROR_UNSUPPORTED, "%s: %s", source->path, what);
}

bool suspect_lost_crash(const char *path, struct error *failure)
{
    struct stat status;
    if (failure->kind == ERROR_MISSING && stat(path, &status) != 0 && lstat(path, &status) == 0) {
        error_set(failure, ERROR_MISSING, "%s: a link to a file that is not there", path);
        return !is_named_as_something_else(path);
    }
    if (failure->kind != ERROR_NOT_A_CRASH)
        return true;

    struct error ignored;
    SCOPED(source_close) struct source source;
    if (!source_open_any(&source, path, &ignored))
        return false;
    struct bytes head = source_head(&source);
    static const char apport[] = "ProblemType: Crash\n";
    if (bytes_start_with(head, apport, strlen(apport))) {
        failure->kind = ERROR_DAMAGED;
        return true;
    }
    bool is_shapeless =
        head.size == 0 || (memchr(head.data, 0, head.size) && !decode_is_utf16(head) &&
                           !bytes_start_with(head, ELFMAG, SELFMAG));
    if (!is_shapeless || !suspect_is_named_as_core(path))
        return false;
    error_set(failure, ERROR_DAMAGED, "%s: is named like a core, but %s", path,
              head.size ? "does not begin like one" : "is empty, as when the disk was full");
    return true;
}
