#include "pipeline/suspect.h"

#include <elf.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/decode.h"
#include "base/strings.h"

#define MAGIC(offset, text) offset, sizeof(text) - 1, text

static const struct {
    size_t offset, size;
    const char *magic;
    const char *what;
} formats[] = {
    {MAGIC(257, "ustar"), "a tar archive; unpack it first"},
    {MAGIC(0, "PK\3\4"), "a zip archive; unpack it first"},
    {MAGIC(0, "7z\xbc\xaf\x27\x1c"), "a 7-Zip archive; unpack it first"},
    {MAGIC(0, "Rar!\x1a\7"), "a RAR archive; unpack it first"},
    {MAGIC(0, "070701"), "a cpio archive; unpack it first"},
    {MAGIC(4, "1AY&SY"), "bzip2 data; unpack it first"},
    {MAGIC(0, "\x89LZO"), "lzop data; unpack it first"},
    {MAGIC(0, "LZIP\1"), "lzip data; unpack it first"},
    {MAGIC(0, "\x5d\0\0"), "lzma data; unpack it first"},
    {MAGIC(0, "\x1f\x9d"), "data from compress; unpack it first"},
    {MAGIC(0, "MDMP"), "a minidump, which corewise does not read"},
    {MAGIC(0, "KDUMP   "), "a dump of a kernel, which corewise does not read"},
};

static bool has_name(const char *path, const char *patterns)
{
    return fnmatch(patterns, path_basename(path), FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* Where a file has nothing in it to go by, its name must do. */
static bool is_named_as_something_else(const char *path)
{
    return has_name(path, "@(.*|*.@(log|so)?(.*)|*.@(txt|out|err|lock|pid|[acho]|py?(c)|class|"
                          "jar|whl|rlib|bc|gc@(da|no|h)|png|pdf|db))");
}

/* As core_pattern, systemd, apport, gdb and Valgrind name them. */
static bool is_named_as_core(const char *path)
{
    return has_name(path, "@(?(*[._-]|vg)core?(dump|file)?([._-]*)|*.@(crash|dmp)|*[._-]+([0-9]))");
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
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct bytes found = bytes_slice(source_head(source), formats[i].offset, formats[i].size);
        if (bytes_start_with(found, formats[i].magic, formats[i].size))
            return error_set(err,
                             has_name(source->path, "*.@(jar|whl|docx|xlsx|od?)")
                                 ? ERROR_NOT_A_CRASH
                                 : ERROR_UNSUPPORTED,
                             "%s: %s", source->path, formats[i].what);
    }
    return true;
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
    if (!is_shapeless || !is_named_as_core(path) || is_named_as_something_else(path))
        return false;
    error_set(failure, ERROR_DAMAGED, "%s: is named like a core, but %s", path,
              head.size ? "does not begin like one" : "is empty, as when the disk was full");
    return true;
}
