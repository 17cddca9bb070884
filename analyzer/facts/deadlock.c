#include "facts/deadlock.h"

#include <inttypes.h>

#include "base/escape.h"
#include "names/demangle.h"
#include "process/symtab.h"

enum { WAITS_TOLD = 8 };
#define NOBODY SIZE_MAX

struct lock_name {
    const char *variable; /* NULL on the heap or a stack */
    const char *label;    /* the variable and an offset, or else the address */
};

struct graph {
    const struct roster *roster;
    const struct wait *waits;
    struct crash *crash;
    struct map names; /* by the lock's address: thousands of threads may wait for one */
    size_t *members;  /* of the deadlock, as indexes of threads */
    size_t member_count;
};

static const struct lock_name *name_of(struct graph *graph, uint64_t lock)
{
    struct arena *arena = graph->crash->arena;
    struct lock_name *name = map_entry(&graph->names, lock, sizeof *name, arena);
    if (name->label)
        return name;
    struct symbol symbol;
    if (!process_symbol_at(graph->roster->process, lock, &symbol) || symbol.is_function) {
        name->label = arena_format(arena, "0x%" PRIx64, lock);
        return name;
    }
    name->variable = arena_string(arena, utf8_repaired(demangle_symbol(symbol.name, arena), arena));
    name->label = lock == symbol.address
                      ? name->variable
                      : arena_format(arena, "%s+0x%" PRIx64, name->variable, lock - symbol.address);
    return name;
}

static void describe_thread(struct graph *graph, const struct wait *wait, struct thread *thread)
{
    if (wait->name)
        map_put(&graph->names, wait->lock,
                arena_copy(graph->crash->arena, &(struct lock_name){.label = wait->name},
                           sizeof(struct lock_name)),
                graph->crash->arena);
    thread->waits_for_tid = wait->owner;
    thread->waits_for = wait->kind == WAIT_JOIN
                            ? arena_format(graph->crash->arena, "thread %" PRId64, wait->owner)
                            : name_of(graph, wait->lock)->label;
}

static bool waits_for_ever(const struct wait *wait)
{
    return wait->kind != WAIT_OTHER && !wait->timed;
}

static size_t blocker_of(const struct graph *graph, size_t thread)
{
    const struct wait *wait = &graph->waits[thread];
    if (!waits_for_ever(wait) || wait->owner == 0)
        return NOBODY;
    const struct thread *owner = map_get(&graph->roster->by_tid, (uint64_t)wait->owner);
    return owner ? (size_t)(owner - graph->crash->threads) : NOBODY;
}

static void add_member(struct graph *graph, size_t thread)
{
    *ARENA_PUSH(graph->crash->arena, graph->members, graph->member_count) = thread;
}

/* Begins at the oldest thread, so that the account does not depend on who took the signal. */
static void add_cycle(struct graph *graph, size_t member)
{
    size_t first = member;
    for (size_t at = blocker_of(graph, member); at != member; at = blocker_of(graph, at))
        if (graph->crash->threads[at].tid < graph->crash->threads[first].tid)
            first = at;
    add_member(graph, first);
    for (size_t at = blocker_of(graph, first); at != first; at = blocker_of(graph, at))
        add_member(graph, at);
}

/* A thread waits for at most one other, so each is visited once. */
static const char *find_cycles(struct graph *graph)
{
    size_t count = graph->crash->thread_count;
    size_t *reached_from = ARENA_ARRAY(graph->crash->arena, size_t, count); /* plus one */
    const char *kind = NULL;
    for (size_t start = 0; start < count; start++) {
        size_t at = start;
        for (; at != NOBODY && !reached_from[at]; at = blocker_of(graph, at))
            reached_from[at] = start + 1;
        if (at == NOBODY || reached_from[at] != start + 1)
            continue;
        add_cycle(graph, at);
        kind = blocker_of(graph, at) != at || string_equal(kind, "cycle") ? "cycle" : "self";
    }
    return kind;
}

/* Only the owner unlocks a lock, and this owner is not among the threads. */
static const char *find_abandoned(struct graph *graph)
{
    if (graph->roster->process->dump->truncated)
        return NULL;
    for (size_t i = 0; i < graph->crash->thread_count; i++) {
        const struct wait *wait = &graph->waits[i];
        if (waits_for_ever(wait) && wait->owner && !wait->shared && blocker_of(graph, i) == NOBODY)
            add_member(graph, i);
    }
    return graph->member_count ? "abandoned" : NULL;
}

static const char *find_standstill(struct graph *graph)
{
    for (size_t i = 0; i < graph->crash->thread_count; i++)
        if (!waits_for_ever(&graph->waits[i]) || graph->waits[i].shared)
            return NULL;
    for (size_t i = 0; i < graph->crash->thread_count; i++)
        if (graph->waits[i].kind != WAIT_JOIN)
            add_member(graph, i);
    return graph->member_count ? "standstill" : NULL;
}

static void tell_wait(struct graph *graph, size_t thread, struct text *out)
{
    static const char *const nouns[] = {
        [WAIT_MUTEX] = "mutex",        [WAIT_RWLOCK] = "rwlock",
        [WAIT_STREAM] = "stream lock", [WAIT_LIBC_LOCK] = "the C library's lock",
        [WAIT_ONCE] = "once flag",     [WAIT_GUARD] = "the lock of a local static,",
    };
    const struct wait *wait = &graph->waits[thread];
    text_format(out, "thread %" PRId64, graph->crash->threads[thread].tid);
    if (wait->kind == WAIT_JOIN) {
        text_format(out, " waits to join thread %" PRId64, wait->owner);
        return;
    }
    text_format(out, " waits for %s%s%s", wait->name ? "" : nouns[wait->kind],
                wait->name ? "" : " ", name_of(graph, wait->lock)->label);
    size_t blocker = blocker_of(graph, thread);
    if (blocker == thread)
        text_add(out, ", which it holds itself");
    else if (wait->owner)
        text_format(out, ", held by thread %" PRId64 "%s", wait->owner,
                    blocker == NOBODY ? ", which is not in this process any more" : "");
    else if (wait->kind == WAIT_RWLOCK)
        text_add(out, ", held for reading");
}

static void set_facts(struct graph *graph)
{
    struct arena *arena = graph->crash->arena;
    SCOPED(text_free) struct text account = {0};
    struct string_list threads = {0}, locks = {0};
    for (size_t i = 0; i < graph->member_count; i++) {
        size_t thread = graph->members[i];
        const struct wait *wait = &graph->waits[thread];
        string_list_format(&threads, arena, "%" PRId64, graph->crash->threads[thread].tid);
        if (wait->kind != WAIT_JOIN && name_of(graph, wait->lock)->variable)
            string_list_add(&locks, name_of(graph, wait->lock)->variable, arena);
        if (i < WAITS_TOLD) {
            text_add(&account, i ? "; " : "");
            tell_wait(graph, thread, &account);
        }
    }
    if (graph->member_count > WAITS_TOLD)
        text_format(&account, "; and %zu more", graph->member_count - WAITS_TOLD);
    string_list_sort_unique(&locks);
    crash_set_text(graph->crash, FACT_DEADLOCK_WAITS, text_string(&account));
    crash_set_list(graph->crash, FACT_DEADLOCK_THREADS, threads);
    crash_set_list(graph->crash, FACT_DEADLOCK_LOCKS, locks);
}

void deadlock_describe(const struct roster *roster, const struct wait *waits, struct crash *crash)
{
    struct graph graph = {.roster = roster, .waits = waits, .crash = crash};
    for (size_t i = 0; i < crash->thread_count; i++)
        if (waits[i].kind != WAIT_OTHER)
            describe_thread(&graph, &waits[i], &crash->threads[i]);

    const char *kind = find_cycles(&graph);
    if (!kind)
        kind = find_abandoned(&graph);
    if (!kind)
        kind = find_standstill(&graph);
    crash_set_text(crash, FACT_DEADLOCK_KIND, kind ? kind : "");
    if (kind)
        set_facts(&graph);
}
