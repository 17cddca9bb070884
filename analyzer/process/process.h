/* The crashed process: a core joined to the binaries that it had loaded. */
#ifndef COREWISE_PROCESS_PROCESS_H
#define COREWISE_PROCESS_PROCESS_H

#include "base/map.h"
#include "dump/dump.h"
#include "locate/finder.h"
#include "model/crash.h"

struct process;

struct module {
    struct process *process;
    const char *name;
    const char *path;    /* as the process knew it */
    uint64_t start, end; /* live addresses */
    uint64_t bias;       /* live address minus the file's own */
    struct bytes build_id;
    bool is_executable, is_vdso;
    bool is_jit;       /* an object from the GDB JIT interface: its addresses are live already */
    uint64_t link_map; /* the address of its entry; 0 when the loader does not list it */
    struct module_state *state;
};

struct process {
    const struct dump *dump;
    const struct arch *arch; /* the core's */
    struct finder *finder;
    struct crash *crash;    /* for warnings */
    struct arena *arena;    /* the crash's */
    struct module *modules; /* sorted; JIT objects are not among them */
    size_t module_count;
    struct module *executable; /* may be NULL */
    struct process_state *state;
    struct map frame_patterns;       /* kept by frames/ */
    struct environment *environment; /* kept by environment.c */
    struct map places[2];            /* kept by unwind/: return addresses, then interrupted PCs */
    struct libunwind_session *libunwind; /* likewise */
    struct interpreters *interpreters;   /* kept by runtimes/script.c */

    /* From runtimes_attach(); NULL until then. */
    const struct step_hooks *step_hooks;
    bool (*is_heap)(struct process *process, const struct mapping *mapping, uint64_t address);
};

/* Lists the modules. Fails only on a bad --exe, --module or the like. */
struct process *process_open(const struct dump *dump, struct finder *finder, struct crash *crash,
                             struct error *err);
/* One binary at its own addresses, as the only module of a process that never ran. NULL, with errno
 * set, unless it is a program or a library. Call finder_begin() first. */
struct process *process_of_file(const char *path, struct finder *finder, struct crash *crash);
void process_close(struct process *process);
SCOPED_POINTER(process_close, struct process)

/* Fills the crash's modules and executable, and warns of each binary that is missing or wrong.
 * Call it after unwinding: the modules that the stacks run through are the ones singled out. */
void process_describe(struct process *process);
/* Only warns, and only of the modules that process_module_at() has given. */
void process_warn_of_consulted(struct process *process);

/* The module or JIT object that holds `address`, or NULL. */
struct module *process_module_at(struct process *process, uint64_t address);

/* Its binary, found and checked on first use. Where the file is missing this is what the core
 * holds of it, if that is of any use; or else NULL. `module` may be NULL, here and wherever its
 * symbols or its unwind tables are asked about. */
struct image *module_image(struct module *module);
enum module_status module_status(struct module *module);
/* The path of its binary on this machine; NULL where no file is used. */
const char *module_file(struct module *module);
/* Whether the core does not lead to that file by name, as with --exe or --module. */
bool module_was_given(struct module *module);
/* The path in its link map entry, which may be relative or a symbolic link; or NULL. */
const char *module_loader_path(const struct module *module);

#endif
