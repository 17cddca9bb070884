#include "rules/path.h"

static const char argument_prefix[] = "arg.";

static const struct declaration argument_declaration = {
    .name = "an argument", .type = TYPE_INT, .flags = VARIES, .label = "", .constants = ""};

void paths_index_facts(struct rules *rules)
{
    struct path *paths = ARENA_ARRAY(rules->arena, struct path, FACT_COUNT);
    for (unsigned id = 0; id < FACT_COUNT; id++) {
        paths[id] = (struct path){.kind = PATH_FACT, .id = id};
        map_put_named(&rules->facts_by_name, fact_declaration(id)->name, &paths[id], rules->arena);
    }
}

bool path_of_fact(const struct rules *rules, const char *name, struct path *path)
{
    const struct path *found = map_get_named(&rules->facts_by_name, name);
    if (found)
        *path = *found;
    return found != NULL;
}

bool path_of_frame(const char *name, struct path *path)
{
    if (string_starts_with(name, LOCAL_PREFIX)) {
        *path = (struct path){.kind = PATH_ARGUMENT, .argument = name};
        return name[strlen(LOCAL_PREFIX)] != '\0';
    }
    if (string_starts_with(name, argument_prefix)) {
        *path = (struct path){.kind = PATH_ARGUMENT, .argument = name + strlen(argument_prefix)};
        return *path->argument != '\0';
    }
    enum attribute_id id;
    if (!attribute_named(name, &id))
        return false;
    *path = (struct path){.kind = PATH_ATTRIBUTE, .id = id};
    return true;
}

bool path_of_label(const char *name, struct path *path, struct arena *arena)
{
    const char *dot = strchr(name, '.');
    if (!dot || !path_of_frame(dot + 1, path))
        return false;
    path->label = arena_substring(arena, name, (size_t)(dot - name));
    return true;
}

bool path_is_of_culprit(const struct path *path)
{
    return string_equal(path->label, "culprit");
}

const struct declaration *path_declaration(const struct path *path)
{
    if (path->kind == PATH_ARGUMENT)
        return &argument_declaration;
    return path->kind == PATH_FACT ? fact_declaration(path->id) : attribute_declaration(path->id);
}

const char *path_name(const struct path *path, struct arena *arena)
{
    const char *owner = path->label ? arena_format(arena, "%s.", path->label) : "";
    if (path->kind == PATH_ARGUMENT)
        return arena_format(arena, "%s%s%s", owner,
                            string_starts_with(path->argument, LOCAL_PREFIX) ? "" : argument_prefix,
                            path->argument);
    return arena_format(arena, "%s%s", owner, path_declaration(path)->name);
}

bool path_is_fact(const struct path *path, enum fact_id id)
{
    return path->kind == PATH_FACT && path->id == id;
}

struct value path_read(const struct path *path, const struct crash *crash,
                       const struct frame *frame)
{
    if (path->kind == PATH_FACT)
        return crash->facts[path->id];
    if (!frame)
        return (struct value){.state = VALUE_UNKNOWN};
    if (path->kind == PATH_ARGUMENT)
        return frame_argument(frame, path->argument);
    return frame_attribute(frame, path->id);
}

void path_add_fact_names(struct string_list *names, struct arena *arena)
{
    for (unsigned id = 0; id < FACT_COUNT; id++)
        string_list_add(names, fact_declaration(id)->name, arena);
}

void path_add_frame_names(struct string_list *names, const char *prefix, struct arena *arena)
{
    for (unsigned id = 0; id < ATTRIBUTE_COUNT; id++)
        string_list_format(names, arena, "%s%s", prefix, attribute_declaration(id)->name);
}
