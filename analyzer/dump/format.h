/* What a format of dump provides, and is given. Nothing outside dump/ includes this. */
#ifndef COREWISE_DUMP_FORMAT_H
#define COREWISE_DUMP_FORMAT_H

#include "dump/dump.h"
#include "dump/packing/store.h"
#include "model/signal.h"

struct dump_format {
    const char *magic; /* its first bytes, once unpacked */
    /* Fills in the dump, and seals its store. */
    bool (*read)(struct dump *dump, struct error *err);
};

extern const struct dump_format elf_core_format, minidump_format;

struct mapping_list {
    struct mapping *items;
    size_t count;
};

struct dump_reader {
    struct store store;
    struct arena *arena;

    /* What the dump shows as const. */
    struct dump_thread *threads; /* on the heap */
    struct mapping *mappings;
    struct warning *gaps;
    struct mapping_list pieces; /* the memory, where that is not stored by mapping */

    /* Where a signed return address has its signature: as the dump says, or else as we infer. */
    uint64_t signature_bits, possible_signature_bits;
    size_t last_mapping; /* where the last search ended; the next often ends there too */
};

static inline struct cursor dump_cursor(const struct dump *dump, struct bytes bytes)
{
    return cursor_over(bytes, dump->big_endian);
}

void dump_add_gap(struct dump *dump, const char *code, const char *format, ...) PRINTF_LIKE(3, 4);
void dump_set_mappings(struct dump *dump, struct mapping_list mappings);
/* The first that ends above `address`, or NULL. */
const struct mapping *mapping_list_from(struct mapping_list list, uint64_t address);

/* Sorts them. Where two overlap, the one that starts lower keeps the overlap. */
void mappings_make_disjoint(struct mapping_list *list);
void mapping_cut_front(struct mapping *mapping, uint64_t new_start);
/* Cuts " (deleted)" off a path, and gives whether it was there. */
bool mapping_strip_deleted(char *path, size_t length);
/* Takes the page size and `start` from the auxiliary vector, once the mappings are set. */
void auxv_read(struct dump *dump, struct bytes auxv);

#endif
