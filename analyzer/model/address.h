/* What one address of a crashed process belongs to. Texts follow is_present(). */
#ifndef COREWISE_MODEL_ADDRESS_H
#define COREWISE_MODEL_ADDRESS_H

#include "model/frame.h"

struct address_record {
    uint64_t address;

    const char *kind;  /* one of MAPPING_KINDS */
    const char *perms; /* such as "r-xp" */
    uint64_t start, end;
    const char *mapped_file;
    uint64_t file_offset; /* of the address, in `mapped_file` */

    const char *module;
    const char *module_path;
    uint64_t offset; /* as the module's own file numbers it */
    const char *section;
    const char *symbol; /* demangled */
    uint64_t symbol_offset;
    struct frame *frames; /* for code: inlined calls first, then the function that holds them */
    size_t frame_count;

    /* The heap block that holds it; 0 for none. Its size is 0 where it has merged with unused
     * space. */
    uint64_t block, block_size;
    bool is_free;
    const char *owner, *block_type; /* may be NULL */

    const char *plt_target;       /* for a PLT stub, the function that it calls by name... */
    struct address_record *bound; /* ...and where that is, if the loader has bound it */
};

#endif
