#include "model/json_writer.h"

#include "base/escape.h"

static void break_line(struct json_writer *json, unsigned depth)
{
    text_add_char(json->out, '\n');
    text_add_repeated(json->out, ' ', 2 * (size_t)depth);
}

static void begin_member(struct json_writer *json, const char *key)
{
    if (json->needs_comma)
        text_add_char(json->out, ',');
    if (json->depth > 0 && json->depth <= json->broken_depth)
        break_line(json, json->depth);
    else if (json->needs_comma && json->broken_depth)
        text_add_char(json->out, ' ');
    if (key) {
        escape_json(json->out, key);
        text_add_bytes(json->out, ": ", json->broken_depth ? 2 : 1);
    }
    json->needs_comma = true;
}

static void open_container(struct json_writer *json, const char *key, char bracket)
{
    begin_member(json, key);
    text_add_char(json->out, bracket);
    json->depth++;
    json->needs_comma = false;
}

static void close_container(struct json_writer *json, char bracket)
{
    if (json->needs_comma && json->depth <= json->broken_depth)
        break_line(json, json->depth - 1);
    text_add_char(json->out, bracket);
    json->needs_comma = true;
    if (--json->depth == 0)
        text_add_char(json->out, '\n');
}

void json_open_object(struct json_writer *json, const char *key)
{
    open_container(json, key, '{');
}

void json_close_object(struct json_writer *json)
{
    close_container(json, '}');
}

void json_open_array(struct json_writer *json, const char *key)
{
    open_container(json, key, '[');
}

void json_close_array(struct json_writer *json)
{
    close_container(json, ']');
}

static void put_word(struct json_writer *json, const char *key, const char *word)
{
    begin_member(json, key);
    text_add(json->out, word);
}

void json_put_string(struct json_writer *json, const char *key, const char *string)
{
    begin_member(json, key);
    escape_json(json->out, string ? string : "");
}

void json_put_text(struct json_writer *json, const char *key, const char *text)
{
    if (is_present(text))
        json_put_string(json, key, text);
    else if (text)
        put_word(json, key, "null");
}

void json_put_int(struct json_writer *json, const char *key, int64_t number)
{
    begin_member(json, key);
    text_add_decimal(json->out, number);
}

void json_put_address(struct json_writer *json, const char *key, uint64_t address)
{
    put_word(json, key, "\"");
    text_add_hex(json->out, address);
    text_add_char(json->out, '"');
}

void json_put_bool(struct json_writer *json, const char *key, bool holds)
{
    put_word(json, key, holds ? "true" : "false");
}

void json_put_list(struct json_writer *json, const char *key, struct string_list list)
{
    json_open_array(json, key);
    for (size_t i = 0; i < list.count; i++)
        json_put_string(json, NULL, list.items[i]);
    json_close_array(json);
}

void json_put_value(struct json_writer *json, const char *key, struct value value)
{
    if (value.state == VALUE_UNKNOWN)
        return;
    if (value.state == VALUE_ABSENT)
        put_word(json, key, "null");
    else if (value.type == TYPE_BOOL)
        json_put_bool(json, key, value.number);
    else if (value.type == TYPE_INT)
        json_put_int(json, key, (int64_t)value.number);
    else if (value.type == TYPE_ADDRESS)
        json_put_address(json, key, value.number);
    else if (value.type == TYPE_LIST)
        json_put_list(json, key, value.list);
    else
        json_put_string(json, key, value.text);
}
