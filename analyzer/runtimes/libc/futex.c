/* The locks of glibc and musl, and who holds them. */
#include "runtimes/libc/descriptor.h"
#include "runtimes/libc/libc.h"

enum { FUTEX_TID_MASK = 0x3fffffff, LARGEST_TID = 1 << 22 };
#define FUTEX_WAITERS UINT32_C(0x80000000)

enum {
    GLIBC_CONTENDED = 2,
    GLIBC_KIND_BITS = 0x3ff, /* type, robustness, protocol, sharing and elision */
    GLIBC_KIND_PI = 32,
    GLIBC_KIND_PROTECT = 64,
    GLIBC_BELOW_CEILING = 0x7ffff, /* a priority-protected mutex has its ceiling in the futex */
    GLIBC_READERS_HELD_BACK = 6,   /* in the read phase, with a writer and then a reader waiting */
    GLIBC_WRITE_LOCKED = 3,        /* in the write phase, and a writer has the lock */
    GLIBC_READER_SHIFT = 3,
    GLIBC_ONCE_STATE = 3, /* the bits above count forks */
    GLIBC_ONCE_RUNNING = 1,
    MUSL_BUSY = 16,
    MUSL_TYPE_BITS = 0x8f,
    MUSL_STREAM_WAITERS = 0x40000000,
    LAST_JOIN_STATE = 2, /* exiting or joinable, in musl and in glibc since 2.43 */
    PARKED_FRAME_WORDS = 15,
};

static bool is_wide(const struct roster *roster)
{
    return roster->process->dump->word_size == 8;
}

static bool is_live(const struct roster *roster, uint32_t tid)
{
    return map_get(&roster->by_tid, tid) != NULL;
}

/* glibc's mutex is lock, count, owner, and then users and kind, which 32-bit CPUs swap. Gives the
 * owner, or 0 if this is no held mutex. */
static uint32_t glibc_mutex_owner(const struct roster *roster, uint64_t mutex, uint32_t *kind)
{
    uint32_t owner = memory_peek32(roster->process, mutex + 8);
    uint32_t users = memory_peek32(roster->process, mutex + (is_wide(roster) ? 12 : 16));
    *kind = memory_peek32(roster->process, mutex + (is_wide(roster) ? 16 : 12));
    bool credible = owner < LARGEST_TID && users > 0 && users < LARGEST_TID &&
                    memory_peek32(roster->process, mutex + 4) < LARGEST_TID &&
                    *kind <= GLIBC_KIND_BITS;
    return credible ? owner : 0;
}

static bool glibc_mutex(const struct roster *roster, const struct futex_call *call,
                        struct wait *wait)
{
    uint32_t kind, word = memory_peek32(roster->process, call->address);
    uint32_t owner = glibc_mutex_owner(roster, call->address, &kind);
    uint32_t state = kind & GLIBC_KIND_PROTECT ? word & GLIBC_BELOW_CEILING : word;
    bool plain = word == call->expected && state == GLIBC_CONTENDED &&
                 (call->operation == FUTEX_WAIT || call->timed);
    /* Robust and priority-inheriting ones have the owner in the futex word as well. */
    if (!owner || (!plain && (word & FUTEX_TID_MASK) != owner))
        return false;
    *wait = (struct wait){WAIT_MUTEX, call->address, owner, call->timed, call->shared, NULL};
    return true;
}

static bool is_glibc_plain_lock(const struct roster *roster, const struct futex_call *call)
{
    return call->operation == FUTEX_WAIT && !call->shared && call->expected == GLIBC_CONTENDED &&
           memory_peek32(roster->process, call->address) == GLIBC_CONTENDED;
}

/* A stream's lock is lock, count, and the owner's descriptor. */
static bool glibc_stream(const struct roster *roster, const struct futex_call *call,
                         struct wait *wait)
{
    uint32_t owner =
        is_glibc_plain_lock(roster, call)
            ? descriptor_glibc_at(roster, memory_peek(roster->process, call->address + 8))
            : 0;
    if (owner)
        *wait = (struct wait){WAIT_STREAM, call->address, owner, call->timed, false, NULL};
    return owner != 0;
}

/* Such as malloc's or localtime's, which a signal handler may find taken. It is a bare word. */
static bool glibc_own_lock(const struct roster *roster, const struct futex_call *call,
                           struct wait *wait)
{
    struct module *module = process_module_at(roster->process, call->address);
    if (!module || !is_glibc_plain_lock(roster, call) || !runtime_libc.detect(module))
        return false;
    *wait = (struct wait){WAIT_LIBC_LOCK, call->address, 0, call->timed, false, NULL};
    return true;
}

/* readers, writers, two futexes, two unused words; the writer's ID is next, or after the flags on
 * 32-bit CPUs. Readers, and a writer that waits for readers, sleep on the first futex. Where
 * writers are preferred, a reader that comes after one sleeps on `readers` itself. */
static bool glibc_rwlock(const struct roster *roster, const struct futex_call *call,
                         struct wait *wait)
{
    bool held_back = call->expected % (1U << GLIBC_READER_SHIFT) == GLIBC_READERS_HELD_BACK;
    if (call->operation != FUTEX_WAIT_BITSET || (!held_back && (call->expected | 1) != 3))
        return false;
    uint64_t lock = call->address;
    if (!held_back)
        lock -= memory_peek32(roster->process, call->address + 4) ? 8 : 12;
    uint32_t readers = memory_peek32(roster->process, lock),
             phase = memory_peek32(roster->process, lock + 8);
    uint32_t writer = memory_peek32(roster->process, lock + (is_wide(roster) ? 24 : 28));
    if (memory_peek32(roster->process, call->address) != call->expected || phase > 3 ||
        !(readers & 2) || (memory_peek32(roster->process, lock + 12) | 2) != 3 ||
        memory_peek32(roster->process, lock + 16) || memory_peek32(roster->process, lock + 20) ||
        (phase & 1) != (readers & 1))
        return false;
    bool written = (readers & GLIBC_WRITE_LOCKED) == GLIBC_WRITE_LOCKED;
    if (written ? writer == 0 || writer >= LARGEST_TID : writer || !(readers >> GLIBC_READER_SHIFT))
        return false;
    *wait = (struct wait){WAIT_RWLOCK, lock, writer, call->timed, call->shared, NULL};
    return true;
}

/* type, lock, waiters. Only a recursive, error-checking or robust one records its owner, and is
 * then on that thread's list, which tells it from an rwlock with as many readers. */
static bool musl_mutex(const struct roster *roster, const struct futex_call *call,
                       struct wait *wait)
{
    uint32_t type = memory_peek32(roster->process, call->address - 4),
             word = memory_peek32(roster->process, call->address);
    uint32_t waiters = memory_peek32(roster->process, call->address + 4),
             owner = word & FUTEX_TID_MASK;
    bool is_pi = call->operation == FUTEX_LOCK_PI;
    bool normal = (type & 15) == 0;
    bool listed =
        memory_peek(roster->process, call->address - 4 + 3 * roster->process->dump->word_size) != 0;
    if (!(word & FUTEX_WAITERS) || (type & ~(uint32_t)MUSL_TYPE_BITS) || owner >= LARGEST_TID ||
        (normal ? owner != MUSL_BUSY : owner == 0 || !listed) ||
        (!is_pi && (word != call->expected || waiters == 0 || waiters >= LARGEST_TID)))
        return false;
    *wait = (struct wait){WAIT_MUTEX,  call->address - 4, normal ? 0 : owner,
                          call->timed, call->shared,      NULL};
    return true;
}

static bool musl_stream(const struct roster *roster, const struct futex_call *call,
                        struct wait *wait)
{
    uint32_t owner = call->expected ^ MUSL_STREAM_WAITERS;
    if (call->operation != FUTEX_WAIT || call->shared || !is_live(roster, owner) ||
        memory_peek32(roster->process, call->address) != call->expected)
        return false;
    *wait = (struct wait){WAIT_STREAM, call->address, owner, call->timed, false, NULL};
    return true;
}

static bool join(const struct roster *roster, const struct futex_call *call, struct wait *wait)
{
    bool is_state = call->expected <= LAST_JOIN_STATE;
    if (call->operation == FUTEX_LOCK_PI ||
        memory_peek32(roster->process, call->address) != call->expected ||
        !(is_state || is_live(roster, call->expected)))
        return false;
    /* The kernel itself wakes glibc's joiners, and only by the shared kind of futex. */
    uint32_t target = call->shared ? descriptor_glibc_joined(roster, call->address)
                                   : descriptor_musl_joined(roster, call->address);
    if (!target || !(is_state || target == call->expected))
        return false;
    *wait = (struct wait){WAIT_JOIN, 0, target, call->timed, false, NULL};
    return true;
}

static bool glibc_once(struct roster *roster, const struct futex_call *call, struct wait *wait)
{
    if (call->operation != FUTEX_WAIT || call->shared || call->timed ||
        (call->expected & GLIBC_ONCE_STATE) != GLIBC_ONCE_RUNNING ||
        memory_peek32(roster->process, call->address) != call->expected)
        return false;
    /* Any futex may hold that value, so there must be a thread that runs the routine. */
    const struct thread *runner = descriptor_once_runner(roster, call->address);
    if (runner)
        *wait = (struct wait){.kind = WAIT_ONCE, .lock = call->address, .owner = runner->tid};
    return runner != NULL;
}

/* `pointer` leads to the mutex or to its kind. The thread's callers may point to one that it holds,
 * so another thread's is preferred. */
static void consider_pi_mutex(const struct roster *roster, uint64_t pointer, int64_t tid,
                              struct wait *wait)
{
    const uint64_t mutexes[] = {pointer, pointer - (is_wide(roster) ? 16 : 12)};
    for (size_t i = 0; i < COUNT_OF(mutexes); i++) {
        uint32_t kind, owner = glibc_mutex_owner(roster, mutexes[i], &kind);
        if (is_live(roster, owner) && (kind & GLIBC_KIND_PI) &&
            (memory_peek32(roster->process, mutexes[i]) & FUTEX_TID_MASK) == owner &&
            (wait->kind == WAIT_OTHER || wait->owner == tid))
            *wait = (struct wait){.kind = WAIT_MUTEX, .lock = mutexes[i], .owner = owner};
    }
}

/* When the kernel refuses a priority-inheriting lock as a deadlock, glibc sleeps for ever on a zero
 * in its own frame. The mutex is then in a register, or saved from one just above. */
static void parked_on_pi_mutex(const struct roster *roster, const struct futex_call *call,
                               struct wait *wait)
{
    const struct arch *arch = roster->process->arch;
    uint64_t sp, value;
    if (call->timed || !registers_get(call->registers, arch->sp_register, &sp) ||
        call->address - sp > PARKED_FRAME_WORDS * arch->word_size)
        return;
    for (uint64_t at = sp; at < call->address; at += arch->word_size)
        consider_pi_mutex(roster, memory_peek(roster->process, at), call->tid, wait);
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        if ((arch->callee_saved & REGISTER_BIT(slot)) &&
            registers_get(call->registers, slot, &value))
            consider_pi_mutex(roster, value, call->tid, wait);
}

bool libc_wait(struct roster *roster, const struct futex_call *call, struct wait *wait)
{
    /* Most idle workers wait on a condition with a zero: spare them the reads. */
    if (call->expected == 0 && call->operation != FUTEX_LOCK_PI) {
        parked_on_pi_mutex(roster, call, wait);
        return wait->kind != WAIT_OTHER;
    }
    return glibc_mutex(roster, call, wait) || glibc_stream(roster, call, wait) ||
           glibc_own_lock(roster, call, wait) || glibc_rwlock(roster, call, wait) ||
           musl_mutex(roster, call, wait) || musl_stream(roster, call, wait) ||
           join(roster, call, wait) || glibc_once(roster, call, wait);
}
