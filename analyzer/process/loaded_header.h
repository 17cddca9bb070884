/* A binary's headers, notes and dynamic section, as they lie in the core's memory. */
#ifndef COREWISE_PROCESS_LOADED_HEADER_H
#define COREWISE_PROCESS_LOADED_HEADER_H

#include "process/process.h"

/* Whether the header is of a binary that this process could have loaded. */
bool loaded_header_suits(const struct dump *dump, const struct elf_header *header);
/* False unless such a binary's headers are at `address`. `bias` is what that address implies. */
bool loaded_header_read(struct process *process, uint64_t address, struct layout *layout,
                        uint64_t *bias);
struct binary_notes loaded_notes(struct process *process, const struct layout *layout,
                                 uint64_t bias);

/* The dumped part of a range, from its start, copied into the process's arena. */
struct bytes loaded_bytes(struct process *process, uint64_t address, uint64_t size);

/* The dumped part of its dynamic section. */
struct bytes loaded_dynamic(struct process *process, const struct layout *layout, uint64_t bias);

#endif
