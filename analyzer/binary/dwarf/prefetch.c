/* Inflating the C library's DWARF is half of a --full run on a small core. .debug_info takes about
 * as long as all the other sections together (3.5 ms each), so those go to a second thread. It
 * touches nothing but them, and has ended before anything else happens. */
#include "binary/dwarf/prefetch.h"

#include <pthread.h>

#include "base/limits.h"

#define WORTH_A_THREAD KIB(256)

struct prefetch {
    struct debug_section *sections;
    double share; /* of .debug_info that is wanted */
};

bool debug_is_read_in_part(size_t id)
{
    return id == DEBUG_INFO || id == DEBUG_LINE || id == DEBUG_LOC || id == DEBUG_LOCLISTS;
}

/* Every section holds its units in the same order, so about the same share of each is wanted. */
static void *inflate_others(void *data)
{
    const struct prefetch *prefetch = data;
    for (size_t id = 0; id < DEBUG_SECTION_COUNT; id++) {
        struct debug_section *section = &prefetch->sections[id];
        double share = debug_is_read_in_part(id) ? prefetch->share * 1.125 : 1;
        if (id != DEBUG_INFO && section->bytes.size)
            debug_section_expect(section, (uint64_t)(share * (double)section->bytes.size));
    }
    return NULL;
}

void debug_prefetch(struct debug_section sections[DEBUG_SECTION_COUNT], uint64_t unit_offset)
{
    struct debug_section *info = &sections[DEBUG_INFO];
    if (info->packing == PACKING_NONE || unit_offset < info->ready || info->blocks ||
        unit_offset >= info->bytes.size)
        return;
    struct prefetch prefetch = {sections, (double)unit_offset / (double)info->bytes.size};
    pthread_t helper;
    bool has_helper = unit_offset >= WORTH_A_THREAD &&
                      pthread_create(&helper, NULL, inflate_others, &prefetch) == 0;
    debug_section_expect(info, unit_offset);
    if (has_helper)
        pthread_join(helper, NULL);
}
