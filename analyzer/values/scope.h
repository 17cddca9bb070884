/* What names mean in one frame. */
#ifndef COREWISE_VALUES_SCOPE_H
#define COREWISE_VALUES_SCOPE_H

#include "values/variables.h"

struct scope {
    struct frame_view view;        /* without a place where there is no debug information */
    struct activation *activation; /* NULL likewise */
    bool is_thorough;              /* names are also sought in other units and modules */
};

/* Of a frame of `thread`, whose physical frames are `stack`. */
struct scope scope_of(struct process *process, const struct stack *stack,
                      const struct thread *thread, size_t index,
                      const struct symbol_options *options);

/* A variable, a member of `this`, an enumerator or a symbol. Unknown if several have the name. */
enum truth scope_find(const struct scope *scope, const char *name, struct object *object);
bool scope_register(const struct scope *scope, const char *name, struct object *object);
/* As a cast spells it. Gives an object of that type, with no value. */
bool scope_type(const struct scope *scope, const char *name, struct object *object);

/* For suggestions. */
struct string_list scope_names(const struct scope *scope);
struct string_list scope_register_names(const struct scope *scope);
void scope_add_member_names(const struct type *record, struct string_list *names,
                            struct arena *arena);

#endif
