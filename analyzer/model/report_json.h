/* A crash report as JSON, out and in. Reading one back gives all that rules and buckets use. */
#ifndef COREWISE_MODEL_REPORT_JSON_H
#define COREWISE_MODEL_REPORT_JSON_H

#include "base/error.h"
#include "model/json_writer.h"
#include "model/verdict.h"

enum { REPORT_SCHEMA = 1 };

enum json_layout { JSON_INDENTED, JSON_ONE_LINE };

/* Opens the outermost object, and gives it its schema. */
struct json_writer json_open_document(struct text *out, unsigned broken_depth);

/* Ends with a newline. */
void report_to_json(const struct report *report, enum json_layout layout, struct text *out);

void json_put_frame(struct json_writer *json, const struct frame *frame);
/* The "warnings" key, for other JSON about a crash. */
void json_put_warnings(struct json_writer *json, const struct crash *crash);

/* Reads the report at the start of `*json`, saved verdict included, and moves `*json` past it and
 * the white space after it. Other JSON is ERROR_NOT_A_CRASH. `name` is for messages. */
bool report_from_json(struct bytes *json, const char *name, struct arena *arena,
                      struct report *report, struct error *err);

#endif
