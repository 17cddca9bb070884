/* Any bytes as a compressed core or an apport report. */
#include <stdlib.h>

#include "support/synthetic_core.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SCOPED(opened_core_close) struct opened_core opened;
    const struct dump *dump = opened_core_open(&opened, (struct bytes){data, size});
    if (!dump && !error_is_about_input(opened.error.kind))
        abort();
    for (size_t i = dump ? dump->mapping_count : 0; i-- > 0;) {
        const struct mapping *mapping = &dump->mappings[i];
        uint8_t middle[100];
        if (mapping->start >= mapping->end || (i > 0 && mapping[-1].end > mapping->start))
            abort();
        dump_read(dump, mapping->start + mapping->dumped / 2, middle, sizeof middle);
    }
    return 0;
}
