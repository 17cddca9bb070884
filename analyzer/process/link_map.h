/* The dynamic loader's own list of what it has loaded. */
#ifndef COREWISE_PROCESS_LINK_MAP_H
#define COREWISE_PROCESS_LINK_MAP_H

#include "process/process.h"

struct link_entry {
    uint64_t address; /* of the entry */
    uint64_t bias;
    uint64_t name;    /* the address of its path */
    uint64_t dynamic; /* the live address of its dynamic section */
};

struct link_map {
    struct link_entry *entries; /* the program's is first */
    size_t count;
};

/* The address of the loader's `struct r_debug`, if this module is the program; else 0. */
uint64_t link_map_root(struct module *module);
/* The same for a program whose headers are lost, by searching its data from `address` on. */
uint64_t link_map_search_root(struct process *process, uint64_t address);

/* Every entry that can be reached, in every namespace, once. */
struct link_map link_map_read(struct process *process, uint64_t root);
/* The path at `address`; NULL if there is none or it is empty. */
const char *link_map_path(struct process *process, uint64_t address);

#endif
