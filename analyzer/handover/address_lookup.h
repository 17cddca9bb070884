/* Says what an address of a crashed process belongs to. */
#ifndef COREWISE_HANDOVER_ADDRESS_LOOKUP_H
#define COREWISE_HANDOVER_ADDRESS_LOOKUP_H

#include "model/address.h"
#include "process/process.h"

/* Hexadecimal, with or without 0x, as logs and /proc print addresses. */
bool address_parse(const char *typed, uint64_t *address);
/* `typed` must parse. Bare decimal digits are read as decimal if only that gives a mapped address.
 */
struct address_record address_lookup(struct process *process, const char *typed);

#endif
