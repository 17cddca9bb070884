/* Reads a line of output by the `message` blocks. */
#include "rules/message.h"

#include "rules/call.h"
#include <ctype.h>

#include "base/limits.h"
#include "rules/template.h"

enum { LINES_AHEAD = 1000 };

/* The next line that is not blank, without trailing space; or NULL. */
static const char *take_line(const char **rest, struct text *line)
{
    while (**rest) {
        size_t length = (size_t)(strchrnul(*rest, '\n') - *rest);
        const char *start = *rest;
        *rest += length + (start[length] == '\n');
        length = smaller_of(length, LIMIT_MESSAGE_SIZE);
        while (length && isspace((unsigned char)start[length - 1]))
            length--;
        text_truncate(line, 0);
        text_add_bytes(line, start, length);
        if (length)
            return text_string(line);
    }
    return NULL;
}

static bool take_groups(struct regex *regex, const char *line, struct map *groups,
                        struct span *whole, struct arena *arena)
{
    if (regex_find(regex, line, NULL, whole) != TRUTH_TRUE)
        return false;
    struct string_list names = {0};
    regex_group_names(regex, &names, arena);
    for (size_t i = 0; groups && i < names.count; i++) {
        struct span found;
        if (!map_get_named(groups, names.items[i]) &&
            regex_find(regex, line, names.items[i], &found) == TRUTH_TRUE)
            map_put_named(groups, names.items[i], arena_substring(arena, found.start, found.length),
                          arena);
    }
    return true;
}

static bool begins(const struct message_block *block, const char *line, struct map *groups,
                   struct span *whole, struct arena *arena)
{
    for (size_t i = 0; i < block->line_count; i++)
        if (block->lines[i].part == PART_LINE &&
            take_groups(block->lines[i].regex, line, groups, whole, arena))
            return true;
    return false;
}

/* Without what stood before the message on its first line, if only the digits in that differ. */
static const char *past_prefix(const char *line, const char *first, size_t column)
{
    for (size_t i = 0; i < column; i++)
        if (line[i] != first[i] &&
            !(isdigit((unsigned char)line[i]) && isdigit((unsigned char)first[i])))
            return line;
    return line + column;
}

/* Reads up to the line of the block's last `then` or `needs`. False if one that it needs is
 * missing. */
static bool read_on(const struct message_block *block, const char *first, size_t column,
                    const char *rest, struct map *groups, struct arena *arena)
{
    SCOPED(text_free) struct text buffer = {0};
    bool *done = ARENA_ARRAY(arena, bool, block->line_count);
    bool goes_on = true;
    struct span whole;
    const char *line;
    for (size_t ahead = 0; goes_on && ahead < LINES_AHEAD && (line = take_line(&rest, &buffer)) &&
                           !begins(block, line, NULL, &whole, arena);
         ahead++) {
        goes_on = false;
        for (size_t i = 0; i < block->line_count; i++) {
            enum message_part part = block->lines[i].part;
            if (!done[i] && (part >= PART_THEN || (part == PART_NEXT && ahead == 0)))
                done[i] = take_groups(block->lines[i].regex, past_prefix(line, first, column),
                                      groups, &whole, arena);
            goes_on = part >= PART_THEN ? !done[i] : goes_on;
        }
    }
    for (size_t i = 0; i < block->line_count; i++)
        if (block->lines[i].part == PART_NEEDS && !done[i])
            return false;
    return true;
}

static bool read_block(const struct message_block *block, const char *line, const char *rest,
                       struct message *message, struct arena *arena)
{
    struct map groups = {0};
    struct span whole;
    if (!begins(block, line, &groups, &whole, arena))
        return false;
    char *text = arena_substring(arena, whole.start, whole.length);
    *message = (struct message){
        .id = block->id,
        .printer = block->printer,
        .text = text,
        .column = (size_t)(whole.start - line),
        .is_fatal = block->is_fatal,
    };
    map_put_named(&groups, "match", text, arena);
    if (!read_on(block, line, message->column, rest, &groups, arena))
        return false;
    const char *number = map_get_named(&groups, "line");
    if (number && string_to_number(number, &message->line))
        message->file = map_get_named(&groups, "file");
    for (size_t i = 0; i < block->setting_count; i++) {
        struct fact_setting setting = block->settings[i].constant;
        if (block->settings[i].template.length)
            setting.value = value_of_text(
                TYPE_TEXT, template_fill_groups(block->settings[i].template, &groups, arena));
        if (setting.value.state != VALUE_UNKNOWN)
            *ARENA_PUSH(arena, message->settings, message->setting_count) = setting;
    }
    return true;
}

/* Users' blocks come first, and among equals the match that begins earliest. */
static bool read_message(struct rules *rules, const char *line, const char *rest,
                         struct message *message, struct arena *arena)
{
    if (strnlen(line, LIMIT_MESSAGE_SIZE + 1) > LIMIT_MESSAGE_SIZE)
        line = arena_substring(arena, line, LIMIT_MESSAGE_SIZE);
    const struct message_block *best = NULL;
    for (size_t i = 0; i < rules->message_count; i++) {
        const struct message_block *block = rules->messages[i];
        struct message found;
        if (read_block(block, line, rest, &found, arena) &&
            (!best || found.column < message->column ||
             best->file->shipped > block->file->shipped)) {
            best = block;
            *message = found;
        }
    }
    return best != NULL;
}

static struct string_list message_needles(struct rules *rules)
{
    struct string_list *all = &rules->message_needles;
    for (size_t i = all->count ? rules->message_count : 0; i < rules->message_count; i++) {
        const struct message_block *block = rules->messages[i];
        for (size_t j = 0; j < block->line_count; j++) {
            struct string_list some = regex_needles(block->lines[j].regex);
            for (size_t k = 0; block->lines[j].part == PART_LINE && k < some.count; k++)
                string_list_add(all, some.items[k], rules->arena);
        }
    }
    return *all;
}

static bool in_set(struct rules *rules, const char *set, const struct frame *frame)
{
    const struct crash nothing = {.arena = rules->arena};
    return rules_frame_in_set(rules, set, &nothing, frame);
}

struct knowledge rules_knowledge(struct rules *rules)
{
    return (struct knowledge){
        rules, in_set, rules_known_call, read_message, rules_read_argument, message_needles};
}

/* What is wrong, or NULL. */
static const char *check_example(struct rules *rules, const struct message_block *block,
                                 const struct example *example, struct arena *arena)
{
    SCOPED(text_free) struct text buffer = {0};
    const char *rest = example->name;
    const char *line = take_line(&rest, &buffer);
    struct message message;
    bool is_read = line && read_message(rules, line, rest, &message, arena);
    if ((is_read && string_equal(message.id, block->id)) != example->matches)
        return is_read ? arena_format(arena, "it is read by `%s`", message.id) : "it is not read";
    for (const struct statement *set = example->statements; set && is_read; set = set->next) {
        if (set->kind != STATEMENT_SET || set->path.kind != PATH_FACT)
            return "only facts can be expected of a message";
        struct value value = {0};
        for (size_t i = 0; i < message.setting_count; i++)
            value = message.settings[i].id == set->path.id ? message.settings[i].value : value;
        if (!string_equal(value_shown(value, arena), value_shown(set->value, arena)))
            return arena_format(arena, "%s is %s", fact_declaration(set->path.id)->name,
                                value_shown(value, arena));
    }
    return NULL;
}

void messages_run_examples(struct rules *rules, bool users_only, struct example_tally *tally,
                           struct text *out)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    for (size_t i = 0; i < rules->message_count; i++) {
        const struct message_block *block = rules->messages[i];
        for (size_t j = 0; j < block->example_count && !(users_only && block->file->shipped); j++) {
            const struct example *example = &block->examples[j];
            const char *problem = check_example(rules, block, example, arena);
            tally->examples++;
            tally->failures += problem != NULL;
            if (problem)
                text_format(out, "%s:%zu: message %s: %s \"%s\" fails: %s\n", block->file->name,
                            rule_file_line(block->file, example->source.start), block->id,
                            example->matches ? "matches" : "rejects", example->name, problem);
        }
    }
}
