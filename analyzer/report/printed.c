#include "report/printed.h"

#include "base/escape.h"
#include "model/report_json.h"

void render_printed_value(const struct printed_value *value, struct text *out)
{
    if (value->value)
        escape_line(out, "%s = %s", value->expression, value->value);
}

void render_printed_problem(const struct printed_value *value, struct text *out)
{
    if (!value->problem)
        return;
    escape_line(out, "corewise: %s", value->problem);
    escape_line(out, "    %s", value->expression);
    escape_line(out, "    %*s^", (int)value->column, "");
}

void render_printed_json(const struct printed_value *values, size_t count,
                         const struct crash *crash, struct text *out)
{
    struct json_writer json = json_open_document(out, 3);
    json_open_array(&json, "values");
    for (size_t i = 0; i < count; i++) {
        json_open_object(&json, NULL);
        json_put_string(&json, "expression", utf8_repaired(values[i].expression, crash->arena));
        json_put_text(&json, "type", values[i].type ? values[i].type : "");
        json_put_text(&json, "value", values[i].value ? values[i].value : "");
        json_put_text(&json, "error",
                      values[i].problem ? utf8_repaired(values[i].problem, crash->arena) : NULL);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_put_warnings(&json, crash);
    json_close_object(&json);
}
