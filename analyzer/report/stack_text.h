/* Lays stacks out as plain text, which the other formats also embed. */
#ifndef COREWISE_REPORT_STACK_TEXT_H
#define COREWISE_REPORT_STACK_TEXT_H

#include "model/verdict.h"
#include "report/page.h"

/* One line a frame. Unless the page is `full`, what would not help on one screen is folded.
 * `culprit` may be NULL. */
void stack_text(const struct thread *thread, const struct frame *culprit, const struct page *page);

/* The crashed thread, then the others, those with equal stacks together. */
void threads_text(const struct report *report, const struct page *page);

/* The same for its tasks, of which threads_text() takes care. */
void tasks_text(const struct report *report, const struct page *page);

/* As frame_label(), but a long name loses its template arguments unless the page is `full`. */
const char *stack_short_label(const struct frame *frame, const struct page *page);

bool stack_in_system_header(const struct frame *frame);

#endif
