/* corewise doctor: why this machine writes no cores, and where they go. */
#include "base/escape.h"
#include "capture/checkup.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "model/json_writer.h"
#include "model/report_json.h"

enum { HEALTH_WIDTH = 9, NAME_WIDTH = 17 };

static const char *const health_names[] = {
    [HEALTH_OK] = "ok", [HEALTH_WARNING] = "warning", [HEALTH_PROBLEM] = "problem"};

static void write_text(const struct checkup *checkup, struct text *out)
{
    text_add(out, checkup->health == HEALTH_PROBLEM
                      ? "A crash here leaves no core. With the problems below mended, cores go "
                      : "Cores go ");
    if (checkup->settings.route == ROUTE_NOWHERE)
        text_add(out, "where the new pattern says");
    else
        escape_terminal(out, checkup->destination);
    text_add(out, ".\n\n");
    for (size_t i = 0; i < checkup->check_count; i++) {
        const struct check *check = &checkup->checks[i];
        escape_line(out, "  %-*s%-*s%s", HEALTH_WIDTH, health_names[check->health], NAME_WIDTH,
                    check->name, check->finding);
        if (check->fix)
            escape_line(out, "  %*sfix: %s", HEALTH_WIDTH + NAME_WIDTH, "", check->fix);
    }
}

static void write_json(const struct checkup *checkup, struct text *out)
{
    struct json_writer json = json_open_document(out, 2);
    json_put_string(&json, "status", health_names[checkup->health]);
    json_put_text(&json, "core_pattern", checkup->settings.pattern);
    json_put_string(&json, "destination", checkup->destination);
    json_open_array(&json, "checks");
    for (size_t i = 0; i < checkup->check_count; i++) {
        const struct check *check = &checkup->checks[i];
        json_open_object(&json, NULL);
        json_put_string(&json, "name", check->name);
        json_put_string(&json, "status", health_names[check->health]);
        json_put_string(&json, "finding", check->finding);
        json_put_text(&json, "fix", check->fix);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_close_object(&json);
}

int command_doctor(const struct options *options)
{
    enum report_format format = options->render.format;
    if (options->operands.count)
        return output_usage("usage: corewise doctor");
    if (format != FORMAT_TEXT && format != FORMAT_JSON)
        return output_usage("doctor prints only text or json");
    struct checkup checkup = checkup_run(options->arena);
    SCOPED(text_free) struct text out = {0};
    if (format == FORMAT_JSON)
        write_json(&checkup, &out);
    else
        write_text(&checkup, &out);
    return output_deliver(options, &out);
}
