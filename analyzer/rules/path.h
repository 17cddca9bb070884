/* The names by which rules read values. */
#ifndef COREWISE_RULES_PATH_H
#define COREWISE_RULES_PATH_H

#include "rules/syntax.h"

/* Call once, before path_of_fact(). */
void paths_index_facts(struct rules *rules);

bool path_of_fact(const struct rules *rules, const char *name, struct path *path);
/* An attribute, or `arg.NAME`. Borrows `name`. */
bool path_of_frame(const char *name, struct path *path);
/* `LABEL.attribute` or `LABEL.arg.NAME`, whether or not anything has that label. */
bool path_of_label(const char *name, struct path *path, struct arena *arena);
bool path_is_of_culprit(const struct path *path);

/* Arguments share one declaration. */
const struct declaration *path_declaration(const struct path *path);
const char *path_name(const struct path *path, struct arena *arena);
bool path_is_fact(const struct path *path, enum fact_id id);
/* Unknown where it needs a frame and `frame` is NULL. */
struct value path_read(const struct path *path, const struct crash *crash,
                       const struct frame *frame);

/* For suggestions. */
void path_add_fact_names(struct string_list *names, struct arena *arena);
void path_add_frame_names(struct string_list *names, const char *prefix, struct arena *arena);

#endif
