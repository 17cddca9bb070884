/* Layout: Exception in panic_unwind's gcc.rs, an _Unwind_Exception and then the payload. */
#include "runtimes/rust/unwinding.h"

#include "base/limits.h"
#include "runtimes/allocator.h"
#include "runtimes/rust/value.h"

enum {
    CLASS_SIZE = 8,
    EXCEPTION_SIZE = 128, /* at most */
    STACK_BELOW = 8192,
    STACK_ABOVE = 4096,
    MOST_PANICS = 4,
};

struct panic {
    uint64_t address;
    uint64_t handler; /* the frame that would catch it; 0 if there is none */
    const char *message;
};

struct flight {
    const struct backtrace *bt;
    const struct mapping *stack;
    struct panic panics[MOST_PANICS];
    size_t count;
};

/* The byte order of the class changed between releases. free() writes over it. */
static bool is_rust_class(const uint8_t *bytes)
{
    return memcmp(bytes, "MOZ\0RUST", CLASS_SIZE) == 0 ||
           memcmp(bytes, "TSUR\0ZOM", CLASS_SIZE) == 0;
}

/* The unwinder notes in the header which frame has the handler, as a stack address. */
static bool read_panic(const struct flight *flight, uint64_t address, struct panic *panic)
{
    const struct backtrace *bt = flight->bt;
    struct words words = memory_words(bt->process, address, address + EXCEPTION_SIZE);
    *panic = (struct panic){.address = address};
    for (size_t i = 0; i + 1 < words.count; i++) {
        uint64_t word = words.values[i];
        if (word > bt->sp && word < flight->stack->end) {
            panic->handler = panic->handler ? panic->handler : word;
        } else if (!rust_is_static(bt, word) && rust_is_vtable(bt, words.values[i + 1])) {
            panic->message = rust_payload_text(bt, word, words.values[i + 1]);
            return true;
        }
    }
    return false;
}

static void add_panic(struct flight *flight, struct panic panic)
{
    for (size_t i = 0; i < flight->count; i++)
        if (flight->panics[i].address == panic.address)
            return;
    if (flight->count < MOST_PANICS)
        flight->panics[flight->count++] = panic;
}

static bool may_be_heap(const struct flight *flight, const struct mapping *mapping)
{
    return mapping && mapping != flight->stack && !mapping->path &&
           (mapping->permits & PERMIT_WRITE);
}

/* A landing pad keeps a pointer to the panic, and the unwinder's dead frames have several. */
static struct flight follow_pointers(const struct backtrace *bt)
{
    const struct dump *dump = bt->process->dump;
    struct flight flight = {.bt = bt, .stack = dump_mapping_at(dump, bt->sp)};
    if (!flight.stack)
        return flight;
    struct words words = memory_words(bt->process, backtrace_dead_stack(bt, STACK_BELOW),
                                      smaller_of(bt->sp + STACK_ABOVE, flight.stack->end));
    for (size_t i = 0; i < words.count; i++) {
        uint64_t pointer = words.values[i];
        uint8_t class[CLASS_SIZE];
        struct panic panic;
        if (pointer % CLASS_SIZE == 0 && may_be_heap(&flight, dump_mapping_at(dump, pointer)) &&
            dump_read(dump, pointer, class, sizeof class) == sizeof class && is_rust_class(class) &&
            read_panic(&flight, pointer, &panic))
            add_panic(&flight, panic);
    }
    return flight;
}

/* Other threads may be panicking too, but have their handlers on their own stacks. */
static void search_range(struct flight *flight, uint64_t start, uint64_t size, size_t count)
{
    uint8_t chunk[16384];
    for (uint64_t done = 0; done < size && flight->count < count; done += sizeof chunk) {
        size_t got = dump_read(flight->bt->process->dump, start + done, chunk,
                               (size_t)smaller_of(sizeof chunk, size - done));
        struct panic panic;
        for (size_t at = 0; at + CLASS_SIZE <= got; at += CLASS_SIZE)
            if (is_rust_class(chunk + at) && read_panic(flight, start + done + at, &panic) &&
                panic.handler)
                add_panic(flight, panic);
    }
}

static void search_heap(struct flight *flight, size_t count)
{
    const struct dump *dump = flight->bt->process->dump;
    uint64_t budget = LIMIT_SEARCH_SIZE;
    bool is_cut = false;
    for (size_t i = 0; i < dump->mapping_count && flight->count < count; i++) {
        const struct mapping *mapping = &dump->mappings[i];
        if (!may_be_heap(flight, mapping))
            continue;
        uint64_t size = smaller_of(mapping->dumped, smaller_of(budget, LIMIT_SEARCH_SIZE / 2));
        search_range(flight, mapping->start, size, count);
        budget -= size;
        is_cut |= size < mapping->dumped;
    }
    if (flight->count < count && is_cut)
        crash_warn(flight->bt->process->crash, "limit",
                   "the search for an earlier panic was given up (LIMIT_SEARCH_SIZE)");
}

const char *rust_first_in_flight(const struct backtrace *bt, size_t count)
{
    struct flight flight = follow_pointers(bt);
    if (flight.stack)
        search_heap(&flight, count);
    if (flight.count < count)
        return NULL;
    /* A later one is stopped where the destructor was called, short of the first one's handler. */
    const struct panic *first = &flight.panics[0];
    bool is_tied = false;
    for (size_t i = 1; i < flight.count; i++) {
        if (flight.panics[i].handler < first->handler)
            continue;
        is_tied = flight.panics[i].handler == first->handler;
        first = &flight.panics[i];
    }
    return is_tied ? NULL : first->message;
}

/* Only with glibc's allocator is a panic that was caught long ago sure to have lost its class. */
static bool is_from_glibc(const struct backtrace *bt, uint64_t block)
{
    enum { SMALLEST_CHUNK = 32 };
    uint64_t size = allocator_of(bt->process)->stated_size(bt->process, block);
    return size >= SMALLEST_CHUNK && size <= EXCEPTION_SIZE;
}

const char *rust_any_in_flight(const struct backtrace *bt)
{
    struct flight flight = follow_pointers(bt);
    return flight.count == 1 && is_from_glibc(bt, flight.panics[0].address)
               ? flight.panics[0].message
               : NULL;
}
