/* Undoes what mail, web pages, loggers and pagers do to a text, before any format reads it. */
#ifndef COREWISE_TEXT_UNWRAP_H
#define COREWISE_TEXT_UNWRAP_H

/* In place: it never grows. */
void unwrap_text(char *text);

#endif
