#include "rules/listing.h"

#include "base/escape.h"
#include "model/json_writer.h"
#include "model/report_json.h"
#include "rules/deferred.h"
#include "rules/message.h"
#include "rules/template.h"

static const char argument_documentation[] =
    "An integer, pointer or bool argument of the function. Unknown when it was optimised out.";

/* A rule's texts, without any crash's values. */
struct outline {
    const struct rule *rule;
    const char *title;
    const char *explanation;
    const char *advice;
    struct string_list supersedes;
};

/* The last choice is the most general. */
static const struct choice *last_choice(const struct choice *choice)
{
    while (choice && choice->otherwise)
        choice = choice->otherwise;
    return choice;
}

/* Leaves out what is said only of some crashes, unless that is all there is. */
static const char *outline_field(const struct choice *field, struct arena *arena)
{
    struct string_list texts = {0};
    for (const struct choice *first = field; first; first = first->next) {
        const struct choice *choice = last_choice(first);
        const char *text = choice->guard ? NULL : template_outline(choice->templates[0], arena);
        if (text)
            string_list_add(&texts, text, arena);
    }
    if (texts.count)
        return string_list_join(texts, " ", arena);
    return field ? template_outline(last_choice(field)->templates[0], arena) : NULL;
}

static bool is_note(const struct rule *rule)
{
    return rule->fields[FIELD_NOTE] && !rule->fields[FIELD_NOTE]->guard;
}

/* The highest that it can have. */
static const char *confidence_of(const struct rule *rule)
{
    const struct choice *choice = rule->fields[FIELD_CONFIDENCE];
    enum confidence highest = choice ? CONFIDENCE_LOW : CONFIDENCE_MEDIUM;
    for (; choice; choice = choice->otherwise)
        highest = choice->confidence > highest ? choice->confidence : highest;
    return confidence_name(highest);
}

static struct outline outline_of(const struct rule *rule, struct arena *arena)
{
    struct outline outline = {.rule = rule,
                              .title = outline_field(rule->fields[FIELD_TITLE], arena),
                              .explanation = outline_field(rule->fields[FIELD_EXPLAIN], arena),
                              .advice = outline_field(rule->fields[FIELD_ADVISE], arena)};
    if (!outline.title)
        outline.title = rule->id;
    for (size_t i = 0; i < rule->supersedes_count; i++)
        string_list_add(&outline.supersedes, rule->supersedes[i].name, arena);
    return outline;
}

static const char *rank_word(const struct rule *rule)
{
    return is_note(rule) ? "note" : confidence_of(rule);
}

static void rules_as_text(const struct outline *outlines, size_t count, struct text *out)
{
    size_t width = 0;
    for (size_t i = 0; i < count; i++)
        width = larger_of(width, smaller_of(strlen(outlines[i].rule->id), 40));
    for (size_t i = 0; i < count; i++) {
        const struct rule *rule = outlines[i].rule;
        if (rule->file->shipped)
            escape_line(out, "%-*s  %-6s  %s", (int)width, rule->id, rank_word(rule),
                        outlines[i].title);
        else
            escape_line(out, "%-*s  %-6s  %s  (%s)", (int)width, rule->id, rank_word(rule),
                        outlines[i].title, rule->file->name);
    }
}

static void rules_as_json(const struct outline *outlines, size_t count, const struct rules *rules,
                          struct text *out)
{
    struct json_writer json = json_open_document(out, 2);
    json_put_string(&json, "rules_digest", rules->digest);
    json_open_array(&json, "rules");
    for (size_t i = 0; i < count; i++) {
        const struct rule *rule = outlines[i].rule;
        json_open_object(&json, NULL);
        json_put_string(&json, "id", rule->id);
        json_put_string(&json, "confidence", confidence_of(rule));
        json_put_bool(&json, "note", is_note(rule));
        json_put_string(&json, "title", outlines[i].title);
        json_put_text(&json, "explanation", outlines[i].explanation);
        json_put_text(&json, "advice", outlines[i].advice);
        json_put_list(&json, "supersedes", outlines[i].supersedes);
        json_put_bool(&json, "shipped", rule->file->shipped);
        json_put_string(&json, "file", rule->file->name);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_open_array(&json, "messages");
    for (size_t i = 0; i < rules->message_count; i++) {
        const struct message_block *block = rules->messages[i];
        json_open_object(&json, NULL);
        json_put_string(&json, "id", block->id);
        json_put_bool(&json, "fatal", block->is_fatal);
        json_put_bool(&json, "shipped", block->file->shipped);
        json_put_string(&json, "file", block->file->name);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_close_object(&json);
}

static void add_paragraph(struct text *out, const char *lead, const char *text)
{
    if (!text)
        return;
    text_format(out, "\n%s", lead);
    escape_markdown(out, text);
    text_add_char(out, '\n');
}

static void rules_as_markdown(const struct outline *outlines, size_t count, struct arena *arena,
                              struct text *out)
{
    text_add(out,
             "# Diagnoses\n\n"
             "Made by `corewise rules list --format markdown`. A report adds the specifics of "
             "its crash to these\ntexts. `corewise rules show ID` prints a rule with its tests "
             "and examples.\n\n| Rule | Confidence | Title |\n|---|---|---|\n");
    for (size_t i = 0; i < count; i++) {
        text_format(out, "| `%s` | %s | ", outlines[i].rule->id, rank_word(outlines[i].rule));
        escape_markdown(out, outlines[i].title);
        text_add(out, " |\n");
    }
    for (size_t i = 0; i < count; i++) {
        text_format(out, "\n## `%s`\n", outlines[i].rule->id);
        add_paragraph(out, "",
                      outlines[i].explanation ? outlines[i].explanation : outlines[i].title);
        add_paragraph(out, "**Next:** ", outlines[i].advice);
        if (outlines[i].supersedes.count)
            text_format(out, "\nSupersedes `%s`.\n",
                        string_list_join(outlines[i].supersedes, "`, `", arena));
    }
}

void listing_of_rules(struct rules *rules, enum listing_style style, struct text *out)
{
    deferred_finish(rules);
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct outline *outlines = ARENA_ARRAY(arena, struct outline, rules->count);
    size_t count = 0;
    for (size_t i = 0; i < rules->count; i++)
        if (!rules->all[i]->disabled)
            outlines[count++] = outline_of(rules->all[i], arena);
    if (style == LISTING_JSON)
        rules_as_json(outlines, count, rules, out);
    else if (style == LISTING_MARKDOWN)
        rules_as_markdown(outlines, count, arena, out);
    else
        rules_as_text(outlines, count, out);
}

static void add_declaration(const struct declaration *declaration, enum listing_style style,
                            struct json_writer *json, struct arena *arena)
{
    struct text *out = json->out;
    const char *type = value_type_name(declaration->type);
    struct string_list constants = split_words(declaration->constants, arena);
    bool stable = declaration->flags == STABLE;
    if (style == LISTING_JSON) {
        json_open_object(json, NULL);
        json_put_string(json, "name", declaration->name);
        json_put_string(json, "type", type);
        json_put_bool(json, "stable", stable);
        json_put_list(json, "constants", constants);
        json_put_string(json, "documentation", declaration->documentation);
        json_close_object(json);
    } else if (style == LISTING_MARKDOWN) {
        text_format(out, "| `%s` | %s | %s | ", declaration->name, type, stable ? "yes" : "");
        for (const char *c = declaration->documentation; *c; c++)
            text_format(out, "%s%c", *c == '|' ? "\\" : "", *c);
        if (constants.count)
            text_format(out, " One of `%s`.", string_list_join(constants, "`, `", arena));
        text_add(out, " |\n");
    } else {
        text_format(out, "  %s (%s%s)\n      %s\n", declaration->name, type,
                    stable ? ", stable" : "", declaration->documentation);
        if (constants.count)
            text_format(out, "      One of: %s\n", declaration->constants);
    }
}

static void open_section(struct json_writer *json, enum listing_style style, const char *key,
                         const char *heading)
{
    if (style == LISTING_JSON)
        json_open_array(json, key);
    else if (style == LISTING_MARKDOWN)
        text_format(json->out, "\n## %s\n\n| Name | Type | Stable | Meaning |\n|---|---|---|---|\n",
                    heading);
    else
        text_format(json->out, "%s\n", heading);
}

void listing_of_facts(enum listing_style style, struct text *out)
{
    static const struct declaration argument = {"arg.NAME", TYPE_INT, VARIES,
                                                "",         "",       argument_documentation};
    static const struct declaration local = {
        "local.NAME",
        TYPE_INT,
        VARIES,
        "",
        "",
        "The same for a local variable, in the crashed thread. An enumerator is its number."};
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct json_writer json = {.out = out, .broken_depth = 2};
    if (style == LISTING_JSON) {
        json_open_object(&json, NULL);
        json_put_int(&json, "schema", REPORT_SCHEMA);
    } else if (style == LISTING_MARKDOWN) {
        text_add(out, "# Facts\n\nMade by `corewise rules facts --format markdown`. These are the "
                      "values that [rules](rules.md) read.\nA stable one is the same in every run "
                      "and build of one bug, so it may name a bucket.\n");
    }
    open_section(&json, style, "facts", "Facts about the crash");
    for (enum fact_id id = 0; id < FACT_COUNT; id++)
        add_declaration(fact_declaration(id), style, &json, arena);
    if (style == LISTING_JSON)
        json_close_array(&json);
    open_section(&json, style, "attributes", "Attributes of a frame");
    for (enum attribute_id id = 0; id < ATTRIBUTE_COUNT; id++)
        add_declaration(attribute_declaration(id), style, &json, arena);
    add_declaration(&argument, style, &json, arena);
    add_declaration(&local, style, &json, arena);
    if (style == LISTING_JSON) {
        json_close_array(&json);
        json_close_object(&json);
    }
}

static void add_frame_set(const struct frame_set *set, struct text *out)
{
    text_format(out, "format %d\n\nframes %s {\n", RULE_FORMAT, set->name);
    for (size_t i = 0; i < set->alternative_count; i++) {
        struct span source = set->alternatives[i]->source;
        text_format(out, "    %.*s\n", (int)source.length, source.start);
    }
    text_add(out, "}\n");
}

static void add_source(const struct rule_file *file, struct span source, struct text *out)
{
    text_format(out, "format %d\n\n# From %s", RULE_FORMAT, file->shipped ? "the shipped " : "");
    escape_terminal(out, file->name);
    text_format(out, ", line %zu\n%.*s\n", rule_file_line(file, source.start), (int)source.length,
                source.start);
}

bool listing_of_source(const struct rules *rules, const char *id, struct text *out,
                       struct error *err)
{
    const struct rule *rule = map_get_named(&rules->rules_by_id, id);
    const struct frame_set *set = map_get_named(&rules->sets_by_name, id + (*id == '@'));
    const struct message_block *message = map_get_named(&rules->messages_by_id, id);
    if (rule)
        add_source(rule->file, rule->source, out);
    else if (message)
        add_source(message->file, message->source, out);
    else if (set)
        add_frame_set(set, out);
    return rule || message || set || rules_have(rules, id, err);
}
