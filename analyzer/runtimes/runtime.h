/* One descriptor for each library or language whose private layouts we read. Other layers ask
 * every runtime in turn, and name none. */
#ifndef COREWISE_RUNTIMES_RUNTIME_H
#define COREWISE_RUNTIMES_RUNTIME_H

#include "runtimes/allocator.h"
#include "runtimes/backtrace.h"
#include "runtimes/script.h"
#include "runtimes/wait.h"
#include "unwind/step.h"

/* Any hook may be NULL. A runtime may be linked into a stripped program, so its hooks are called
 * whether or not it was detected, and each checks what it reads. */
struct runtime {
    /* Whether the module is this runtime's own. Nothing else tests a library's name. */
    bool (*detect)(struct module *module);

    /* As in struct step_hooks. */
    const struct step_hook *(*step_at)(struct module *module, uint64_t address);
    const struct row *(*row_at)(struct module *module, uint64_t address, struct arena *arena);
    bool (*step_generated)(struct step *step);
    bool (*guess_caller)(struct step *step);

    /* For a runtime that passes a crash from thread to thread: whether this stack only had it
     * passed on, and whether this one began it. They come as a pair. */
    bool (*relayed_crash)(struct process *process, const struct stack *stack);
    bool (*began_crash)(struct process *process, const struct stack *stack);
    /* Corrects the first signal and the fault frame, where the runtime's handler hid them. */
    void (*recover_signal)(struct process *process, struct stack *stack);

    /* For a thread that gave up. Neither reports what it cannot tie to this very abort. */
    void (*last_words)(const struct backtrace *bt);     /* sets its own facts */
    const char *(*message)(const struct backtrace *bt); /* the first that is not NULL stands */
    bool may_trap; /* they are asked after a trap instruction too, and not only after abort() */
    /* For a thread that may have been giving up already when it ended by any signal of its own. */
    void (*last_words_cut_short)(const struct backtrace *bt);

    /* For an interpreter or a virtual machine; they come as a pair. The first is asked about each
     * module that a stack runs through or `detect` accepts, until it gives a reader, so it should
     * begin with symtab_exported(). The second is then asked about every thread. */
    void *(*open_interpreter)(struct module *module);
    void (*frames)(void *interpreter, struct script *script);

    /* Whether the thread waits for one of this runtime's locks, and which. */
    bool (*wait)(struct roster *roster, const struct futex_call *call, struct wait *wait);

    /* Adds what its scheduler has set aside to the crash's tasks. */
    void (*tasks)(const struct subject *subject, struct arena *scratch);

    const struct allocator *allocator;
    /* Whether its compilers made the function, and so may have left out a return that they took to
     * be unreachable. */
    enum truth (*may_omit_return)(struct module *module, uint64_t address);
};

extern const struct runtime runtime_cxx, runtime_glib, runtime_go, runtime_interpreters,
    runtime_jvm, runtime_libc, runtime_lua, runtime_perl, runtime_php, runtime_python, runtime_ruby,
    runtime_v8, runtime_rust, runtime_sanitizer;

/* In the order that they are asked. It ends with NULL. */
extern const struct runtime *const runtimes[];

/* Hands the layers below what they need. Call it as soon as the process is open. */
void runtimes_attach(struct process *process);

/* The first answer other than false. */
enum truth runtimes_may_omit_return(struct module *module, uint64_t address);

#endif
