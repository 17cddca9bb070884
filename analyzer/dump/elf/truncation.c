/* How much of a core is missing, and which setting is likely to blame. */
#include <inttypes.h>

#include "base/strings.h"
#include "dump/elf/reader.h"

enum { DISK_BLOCK_SIZE = 512 };

static enum stream_state packing_state(const struct dump *dump)
{
    const struct unpacker *unpacker = dump->reader->store.unpacker;
    return unpacker ? unpacker->end : STREAM_COMPLETE;
}

static const char *likely_cause(const struct elf_core *core)
{
    const struct dump *dump = core->dump;
    const struct dump_reader *reader = dump->reader;
    if (packing_state(dump) == STREAM_CUT)
        return "The compressed data ends early: copy the file again, or check for a full disk "
               "where it was written";
    if (packing_state(dump) == STREAM_DAMAGED)
        return "The compressed data is damaged from there on: copy the file again";
    if (core->by_systemd)
        return "Raise ExternalSizeMax and ProcessSizeMax in coredump.conf, and the service's "
               "LimitCORE";
    if (core->writer == WRITER_DEBUGGER)
        return "A debugger wrote it: check for a full disk, a limit on file size (ulimit -f) or an "
               "interrupted copy";
    /* The kernel stops between pages, and a full disk between blocks. */
    if (reader->store.size % DISK_BLOCK_SIZE == 0)
        return "The limit on core size is the likely cause (set ulimit -c unlimited), or else a "
               "full disk";
    return "An interrupted copy is the likely cause; if not, set ulimit -c unlimited and check for "
           "a full disk";
}

const char *truncation_describe(const struct elf_core *core)
{
    const struct dump *dump = core->dump;
    const struct dump_reader *reader = dump->reader;
    struct arena *arena = reader->arena;
    if (!core->has_all_headers)
        return arena_format(arena,
                            "the core is truncated after %s, inside its table of segments. %s",
                            size_in_words(reader->store.size, arena), likely_cause(core));
    uint64_t missing = core->expected_size - reader->store.size;
    return arena_format(arena,
                        "the core is truncated: %s of %s are missing (it has %" PRIu64
                        " of %" PRIu64 " bytes). %s",
                        size_in_words(missing, arena), size_in_words(core->expected_size, arena),
                        reader->store.size, core->expected_size, likely_cause(core));
}

void truncation_note(struct elf_core *core)
{
    struct dump *dump = core->dump;
    dump->truncated = core->expected_size > dump->reader->store.size;
    if (dump->truncated)
        dump_add_gap(dump, "core-truncated", "%s", truncation_describe(core));
    else if (packing_state(dump) == STREAM_DAMAGED)
        dump_add_gap(
            dump, "core-damaged",
            "the compressed data fails its own check, so what was read from it may be wrong");
}
