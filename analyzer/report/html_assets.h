/* The style sheet and the script that every HTML page carries inside it. */
#ifndef COREWISE_REPORT_HTML_ASSETS_H
#define COREWISE_REPORT_HTML_ASSETS_H

extern const char html_style[];
/* Sorts and filters the buckets. The page is complete without it. */
extern const char html_script[];

#endif
