/* Writes JSON straight into a buffer, which is many times faster than building a tree first. */
#ifndef COREWISE_MODEL_JSON_WRITER_H
#define COREWISE_MODEL_JSON_WRITER_H

#include "model/value.h"

struct json_writer {
    struct text *out;
    unsigned broken_depth; /* containers down to this depth get a line a member; 0 for one line */
    unsigned depth;
    bool needs_comma;
};

/* `key` is NULL inside an array and at the top. Closing the top adds a newline. */
void json_open_object(struct json_writer *json, const char *key);
void json_close_object(struct json_writer *json);
void json_open_array(struct json_writer *json, const char *key);
void json_close_array(struct json_writer *json);

/* Follows is_present(): NULL writes nothing, and "" writes null. */
void json_put_text(struct json_writer *json, const char *key, const char *text);
/* Always a string: NULL writes "". */
void json_put_string(struct json_writer *json, const char *key, const char *string);
void json_put_int(struct json_writer *json, const char *key, int64_t number);
void json_put_address(struct json_writer *json, const char *key, uint64_t address);
void json_put_bool(struct json_writer *json, const char *key, bool holds);
void json_put_list(struct json_writer *json, const char *key, struct string_list list);
/* Writes nothing for an unknown value, and null for an absent one. */
void json_put_value(struct json_writer *json, const char *key, struct value value);

#endif
