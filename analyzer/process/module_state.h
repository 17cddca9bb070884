/* What the files of this folder share about a process and its modules. Not for other layers. */
#ifndef COREWISE_PROCESS_MODULE_STATE_H
#define COREWISE_PROCESS_MODULE_STATE_H

#include "process/losses.h"
#include "process/manifest.h"

/* What fixes a module's bias. */
enum anchor {
    ANCHOR_BIAS,    /* it is known: from a header in memory, the link map or --module */
    ANCHOR_MAPPING, /* the file's own headers will say, given the mapping of its code */
    ANCHOR_START,   /* they will say, given where its first page is */
    ANCHOR_ENTRY,   /* they will say, given the auxiliary vector */
};

/* A file that was found for a module, and is not its binary. */
struct rejection {
    const char *file;
    const char *reason; /* completes "FILE ..." */
};

struct module_state {
    /* What the core tells. */
    enum anchor anchor;
    const struct mapping *code; /* for ANCHOR_MAPPING */
    struct layout layout;       /* from its header in memory; no segments where there is none */
    struct bytes package;
    uint64_t dynamic;   /* the live address of its dynamic section by the link map, or 0 */
    uint64_t link_name; /* the address of the name that the loader knew it by, or 0 */
    const char *given;  /* --exe or --module */
    uint64_t object, object_size; /* where a JIT object's file lies in memory */

    /* What the search for its binary gave. */
    bool searched, rebuilt;
    enum module_status status;
    struct image *image;
    const char *file;
    struct rejection rejected; /* the first, other than `given` */
    struct rejection given_rejected;
    struct rejection unreadable; /* the first file that is there but did not open */
    const char *download_failure;

    bool consulted; /* a later stage asked about an address in it */
    enum module_use use;
};

struct process_state {
    struct given_files given;
    struct module *added; /* since the list was last settled */
    size_t added_count;
    struct image **images; /* those that close with the process */
    size_t image_count;
    struct module **used; /* those with a `use`, JIT objects included */
    size_t used_count;
    struct jit_list *jit;
    struct region_marks *marks;
};

static inline uint64_t page_down(const struct process *process, uint64_t address)
{
    return address & ~(process->dump->page_size - 1);
}

/* A live address, which wraps at the core's word size. */
static inline uint64_t live_address(const struct process *process, uint64_t bias, uint64_t address)
{
    return process->dump->word_size == 4 ? (uint32_t)(bias + address) : bias + address;
}

/* As process_module_at(), but with no side effect and no JIT objects. */
struct module *process_binary_at(const struct process *process, uint64_t address);

/* A word of the command line, to be used only where it is a program's path; or NULL. */
const char *process_argument(struct process *process, size_t index);
void process_own_image(struct process *process, struct image *image);

/* Its program headers, from the core or else from its file; NULL if neither has them. */
const struct layout *module_layout(struct module *module);
/* Sets the module's bias and extent. False, and nothing is set, if they make no sense. */
bool module_place(struct module *module, const struct layout *layout, uint64_t bias);

#endif
