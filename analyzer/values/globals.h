/* The variables that live outside every frame: globals, statics and thread-locals. */
#ifndef COREWISE_VALUES_GLOBALS_H
#define COREWISE_VALUES_GLOBALS_H

#include "values/name_index.h"
#include "values/object.h"

/* `thread` is whose thread-locals are meant, and may be NULL. The first call for a module may read
 * all of its DWARF. TRUTH_UNKNOWN when several files have one of that name. */
enum truth global_find(struct module *module, const struct name_query *query,
                       const struct dump_thread *thread, struct object *object);
/* The variable that holds `address`, if `unit` of `module` defines or declares it. */
bool global_at(struct module *module, struct debug_unit *unit, uint64_t address,
               struct object *object);

/* Each variable of the module that is in memory, a function's statics included; and each
 * thread-local once for every thread. Its spelling is its name without scopes. */
void globals_visit(struct module *module, void (*visit)(void *data, const struct object *global),
                   void *data);

#endif
