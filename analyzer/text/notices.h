/* Readers of the notices that several formats have. Each takes the pattern's first group. */
#ifndef COREWISE_TEXT_NOTICES_H
#define COREWISE_TEXT_NOTICES_H

#include "text/session.h"

#define ADDRESS "(0x[0-9a-f]{1,16})"

/* Decimal or 0x; 0 for NULL. */
uint64_t number_of(const char *text);

notice_reader notice_signal; /* by name or by number */
notice_reader notice_address;
notice_reader notice_process;
notice_reader notice_process_heading; /* the PID that a tool begins with */
notice_reader notice_executable;      /* and, in a second group, the CPU */
notice_reader notice_command;
notice_reader notice_core_opened;
notice_reader notice_paused;
notice_reader notice_stack_cut;

#endif
