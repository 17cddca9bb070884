/* A guard region (MADV_GUARD_INSTALL, Linux 6.13) is a mark in the page tables, of which a core
 * keeps no trace: it shows as zeros in a writable mapping. glibc guards threads' stacks so from
 * 2.42, and neighbouring stacks then merge into one mapping. This finds the guards again. */
#include "dump/elf/reader.h"

enum { CODE_NOT_MAPPED = 1 };
/* glibc's struct pthread, of some 2.3 KiB, lies on one side or the other of the thread pointer. */
enum { DESCRIPTOR_REACH = 2560, STACK_FIELDS = 4, BLANK_STEP = 512 };

struct stack_block {
    uint64_t start, guard_end, end;
};

struct stack_search {
    const struct dump *dump;
    int64_t fields_at; /* from the thread pointer; 0 until one thread has shown it */
    bool saw_guard_mapping;
};

static bool is_private_data(const struct mapping *mapping)
{
    return mapping && !mapping->path && mapping->permits & PERMIT_WRITE;
}

/* The fields are stackblock, stackblock_size, guardsize and reported_guardsize. They have kept
 * their order in every release, but not their place. The block holds the descriptor at its top. */
static bool read_block(const struct dump *dump, struct cursor fields, uint64_t address,
                       struct stack_block *block)
{
    uint64_t page = dump->page_size;
    uint64_t start = cursor_uint(&fields, dump->word_size);
    uint64_t size = cursor_uint(&fields, dump->word_size);
    uint64_t guard = cursor_uint(&fields, dump->word_size);
    uint64_t reported = cursor_uint(&fields, dump->word_size);
    if (fields.failed || start == 0 || (start | guard | reported) & (page - 1) || reported == 0 ||
        reported > guard || address < start || address - start <= guard || address - start >= size)
        return false;
    *block = (struct stack_block){start, start + guard, start + size + -size % page};
    return block->end > address;
}

static bool find_block_in(struct stack_search *search, uint64_t pointer, int64_t from, size_t size,
                          struct stack_block *block)
{
    const struct dump *dump = search->dump;
    uint8_t raw[2 * DESCRIPTOR_REACH];
    uint64_t address = pointer + (uint64_t)from;
    struct cursor words =
        dump_cursor(dump, (struct bytes){raw, dump_read(dump, address, raw, size)});
    for (; cursor_left(&words); cursor_skip(&words, dump->word_size)) {
        if (read_block(dump, words, address + words.offset, block)) {
            search->fields_at = from + (int64_t)words.offset;
            return true;
        }
    }
    return false;
}

static bool follows_guard_mapping(const struct dump *dump, const struct mapping *mapping)
{
    return mapping > dump->mappings && mapping[-1].end == mapping->start &&
           !(mapping[-1].permits & PERMIT_WRITE) && !mapping[-1].path;
}

/* The kernel may have joined the guard to the mapping below. */
static bool lies_in_data(const struct dump *dump, const struct stack_block *block,
                         const struct mapping *home)
{
    const struct mapping *first = dump_mapping_at(dump, block->start);
    return is_private_data(first) && (first == home || first->end == home->start) &&
           block->end <= home->end;
}

static bool find_block(struct stack_search *search, const struct dump_thread *thread,
                       struct stack_block *block)
{
    const struct dump *dump = search->dump;
    uint64_t pointer = thread->thread_pointer - dump->arch->thread_pointer_bias;
    const struct mapping *home = dump_mapping_at(dump, pointer);
    if (thread->tid == dump->pid || !is_private_data(home))
        return false;
    /* One thread is enough to show that the C library makes guards the old way. */
    bool seems_guarded = follows_guard_mapping(dump, home);
    if (seems_guarded && search->saw_guard_mapping)
        return false;
    bool found = search->fields_at ? find_block_in(search, pointer, search->fields_at,
                                                   STACK_FIELDS * dump->word_size, block)
                                   : find_block_in(search, pointer, -DESCRIPTOR_REACH,
                                                   2 * DESCRIPTOR_REACH, block);
    found = found && lies_in_data(dump, block, home);
    search->saw_guard_mapping |= seems_guarded && !found;
    return found;
}

static void add_part(struct dump *dump, struct mapping_list *parts, uint64_t start, uint64_t end,
                     unsigned permits)
{
    *ARENA_PUSH(dump->reader->arena, parts->items, parts->count) =
        (struct mapping){.start = start, .end = end, .permits = permits};
}

static void restore_thread_guards(struct dump *dump)
{
    struct stack_search search = {.dump = dump};
    struct mapping_list parts = {0};
    for (size_t i = 0; i < dump->thread_count; i++) {
        struct stack_block block;
        if (!find_block(&search, &dump->threads[i], &block))
            continue;
        add_part(dump, &parts, block.start, block.guard_end, 0);
        add_part(dump, &parts, block.guard_end, block.end,
                 dump_mapping_at(dump, block.start)->permits);
    }
    mappings_overlay(dump, parts);
}

static bool is_blank(const struct dump *dump, uint64_t start, uint64_t size)
{
    static const uint8_t zeros[BLANK_STEP];
    uint8_t raw[sizeof zeros];
    for (uint64_t at = 0; at < size; at += sizeof raw)
        if (memcmp(raw, zeros, dump_read(dump, start + at, raw, sizeof raw)) != 0)
            return false;
    return true;
}

/* An older gdb gives up on a mapping at the first guard region, and leaves zeros for the rest. A
 * live thread always has pointers beside its thread pointer. */
static void forget_unread_stacks(struct dump *dump)
{
    size_t lost = 0;
    for (size_t i = 0; i < dump->thread_count; i++) {
        const struct dump_thread *thread = &dump->threads[i];
        uint64_t pointer = thread->thread_pointer - dump->arch->thread_pointer_bias;
        uint64_t sp = thread->registers.value[dump->arch->sp_register];
        const struct mapping *home = dump_mapping_at(dump, pointer);
        /* After an overflow the stack pointer is in the guard, which may be in the mapping below.
         */
        if (!is_private_data(home) || sp >= home->end || sp + dump->page_size < home->start ||
            home->dumped == 0 || !is_blank(dump, pointer - BLANK_STEP / 2, BLANK_STEP) ||
            !is_blank(dump, sp, BLANK_STEP))
            continue;
        uint64_t unread = larger_of(home->start, sp & ~(dump->page_size - 1));
        dump->reader->mappings[home - dump->mappings].dumped =
            smaller_of(home->dumped, unread - home->start);
        lost++;
    }
    if (lost)
        dump_add_gap(dump, "core-damaged",
                     "the debugger that wrote the core left threads' stacks blank, as it could not "
                     "read past their guard regions; use a newer gdb, or a core from the kernel");
}

/* The kernel says "not mapped" of a guard region. It says the same of memory that another thread
 * maps just after the fault, which can be told apart only once it has been written to. */
static void restore_struck_guard(struct dump *dump)
{
    const struct signal_info *signal = &dump->signal;
    uint64_t page = dump_data_address(dump, signal->address) & ~(dump->page_size - 1);
    const struct mapping *mapping = dump_mapping_at(dump, page);
    if (signal->number != LINUX_SIGSEGV || !signal->has_address ||
        signal->code != CODE_NOT_MAPPED || !is_private_data(mapping) ||
        mapping->end - page < dump->page_size || !is_blank(dump, page, dump->page_size))
        return;
    struct mapping_list parts = {0};
    add_part(dump, &parts, page, page + dump->page_size, 0);
    mappings_overlay(dump, parts);
}

void guards_restore(struct elf_core *core)
{
    struct dump *dump = core->dump;
    if (!dump->arch)
        return;
    if (core->writer == WRITER_DEBUGGER)
        forget_unread_stacks(dump);
    restore_thread_guards(dump);
    restore_struck_guard(dump);
}
