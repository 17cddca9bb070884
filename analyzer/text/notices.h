/* Readers of the notices that several formats have. Each takes the pattern's first group. */
#ifndef COREWISE_TEXT_NOTICES_H
#define COREWISE_TEXT_NOTICES_H

#include "text/session.h"

#define ADDRESS "(0x[0-9a-f]{1,16})"

/* Decimal or 0x; 0 for NULL. */
uint64_t number_of(const char *text);
uint64_t hex_of(const char *text);

notice_reader notice_signal; /* by name or by number */
notice_reader notice_address;
notice_reader notice_process;
notice_reader notice_process_heading; /* the PID that a tool begins with */
notice_reader notice_executable;      /* and, in a second group, the CPU */
notice_reader notice_command;
notice_reader notice_core_opened;
notice_reader notice_paused;
notice_reader notice_stack_cut;

/* These read named groups. Each also takes the code, address, access, SP, PID and program. */
notice_reader notice_details;
notice_reader notice_crash; /* the first line of a report, with its signal */
notice_reader
    notice_fault; /* the faulting frame, apart from the listing; and the signal, if it has one */
notice_reader notice_listing; /* frames of this format follow */
notice_reader
    notice_thread; /* likewise, of the thread `tid` or `number`. The first is the crashed one */

void notices_place(struct session *session, struct trace_placement placement);
/* From a name, a number or strsignal()'s words; 0 for none of those. */
int signal_in(const char *text);
/* Fills in what `clues` lacks. */
void clues_add(struct trace_clues *clues, struct trace_clues more);

#define HEX "[0-9a-fA-F]{1,16}"
#define END_OF_LIST                                                                                \
    {                                                                                              \
        {NULL, NULL}, 0, 0                                                                         \
    }

#endif
