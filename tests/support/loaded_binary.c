#include "support/loaded_binary.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/heap.h"
#include "base/text.h"
#include "facts/onset.h"
#include "frames/symbolize.h"
#include "handover/address_lookup.h"
#include "pipeline/core_crash.h"
#include "process/debug_info.h"
#include "process/module_state.h"
#include "rules/rules.h"
#include "runtimes/runtime.h"

enum { PAGE = 4096, STACK = 0x20000000, STACK_WORDS = 24, MOST_LOADS = 5, THREADS = 5 };

struct plan {
    struct layout layout;
    uint64_t bias;
    uint64_t code, code_size; /* where the threads run */
    struct text dump;
};

static void put(struct plan *plan, size_t width, uint64_t value)
{
    for (size_t i = 0; i < width; i++)
        text_add_char(&plan->dump,
                      (char)(value >> 8 * (plan->layout.header.big_endian ? width - 1 - i : i)));
}

static void put_word(struct plan *plan, uint64_t value)
{
    put(plan, plan->layout.header.word_size, value);
}

static void put_segment(struct plan *plan, struct segment segment)
{
    bool is_wide = plan->layout.header.word_size == 8;
    put(plan, 4, segment.type);
    put(plan, is_wide ? 4 : 0, segment.flags);
    const uint64_t words[] = {segment.offset, segment.address, 0, segment.file_size,
                              segment.memory_size};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        put_word(plan, words[i]);
    put(plan, is_wide ? 0 : 4, segment.flags);
    put_word(plan, 4);
}

static void put_load(struct plan *plan, uint32_t flags, uint64_t address, uint64_t offset,
                     uint64_t size)
{
    put_segment(plan, (struct segment){PT_LOAD, flags, address, size, offset, size, 0});
}

static void put_header(struct plan *plan, struct bytes binary, size_t segment_count)
{
    size_t word = plan->layout.header.word_size;
    text_add_bytes(&plan->dump, binary.data, EI_OSABI);
    text_add_repeated(&plan->dump, 0, EI_NIDENT - EI_OSABI);
    put(plan, 2, ET_CORE);
    put(plan, 2, plan->layout.header.machine);
    put(plan, 4, EV_CURRENT);
    put_word(plan, 0);
    put_word(plan, elf_header_size(word));
    put_word(plan, 0);
    put(plan, 4, 0);
    put(plan, 2, elf_header_size(word));
    put(plan, 2, elf_segment_size(word));
    put(plan, 2, segment_count);
    put(plan, 6, 0);
}

static void pad_to(struct plan *plan, size_t offset)
{
    text_add_repeated(&plan->dump, 0, offset - plan->dump.length);
}

static uint64_t code_address(const struct plan *plan, size_t part, size_t parts)
{
    return (plan->code + plan->code_size * part / parts) & ~UINT64_C(1);
}

/* A page of headers, a page of stack, and the binary. */
static void write_core(struct plan *plan, struct bytes binary)
{
    const size_t note_at = PAGE / 2;
    const size_t binary_at = 2 * PAGE;
    size_t auxv_size = 4 * plan->layout.header.word_size;
    size_t padded = (binary.size + PAGE - 1) / PAGE * PAGE;
    put_header(plan, binary, 3 + MOST_LOADS);
    put_segment(plan, (struct segment){PT_NOTE, .offset = note_at, .file_size = 20 + auxv_size});
    put_load(plan, PF_R | PF_W, STACK, PAGE, PAGE);
    put_load(plan, PF_R | PF_W | PF_X, LOADED_COPY, binary_at, padded);
    for (size_t i = 0, loads = 0; i < plan->layout.count && loads < MOST_LOADS; i++) {
        const struct segment *load = &plan->layout.segments[i];
        uint64_t skew = load->offset % PAGE;
        if (load->type == PT_LOAD && ++loads)
            put_load(plan, load->flags, plan->bias + load->address - skew,
                     binary_at + load->offset - skew,
                     (skew + load->file_size + PAGE - 1) / PAGE * PAGE);
    }
    pad_to(plan, note_at);
    put(plan, 4, sizeof "CORE");
    put(plan, 4, auxv_size);
    put(plan, 4, NT_AUXV);
    text_add_bytes(&plan->dump, "CORE\0\0\0", 8);
    put_word(plan, AT_ENTRY);
    put_word(plan, plan->bias + plan->layout.header.entry);
    pad_to(plan, PAGE + PAGE / 2);
    for (size_t i = 0; i < STACK_WORDS; i++)
        put_word(plan,
                 i % 3 == 2 ? STACK + PAGE / 2 + 8 * i + 16 : code_address(plan, i, STACK_WORDS));
    pad_to(plan, binary_at);
    text_add_bytes(&plan->dump, binary.data, binary.size);
    pad_to(plan, binary_at + padded);
}

static int memory_file(const void *data, size_t size, char path[static 32])
{
    int fd = memfd_create("fuzz", MFD_CLOEXEC);
    if (fd >= 0 && !file_write_all(fd, data, size))
        abort();
    snprintf(path, 32, "/proc/self/fd/%d", fd);
    return fd;
}

/* AddressSanitizer sees a read past the end of a heap block, but not of a mapped file. */
static struct image *heap_image(struct bytes binary)
{
    uint8_t *copy = heap_resize(NULL, binary.size, 1);
    return image_from_memory(memcpy(copy, binary.data, binary.size), binary.size, "fuzz");
}

static void add_threads(const struct plan *plan, struct dump *dump, struct arena *arena)
{
    dump->signal =
        (struct signal_info){.number = 11, .has_code = true, .code = 1, .has_address = true};
    struct dump_thread *threads = ARENA_ARRAY(arena, struct dump_thread, THREADS);
    dump->threads = threads;
    dump->thread_count = THREADS;
    for (size_t i = 0; i < THREADS; i++) {
        struct dump_thread *thread = &threads[i];
        *thread = (struct dump_thread){.tid = (int64_t)i + 1, .has_registers = true};
        thread->registers.pc = code_address(plan, i + 1, THREADS + 1);
        for (int slot = 0; slot < REGISTER_SLOTS; slot++)
            registers_set(&thread->registers, slot, STACK + PAGE / 2);
        registers_set(&thread->registers, dump->arch->link_register,
                      code_address(plan, i, THREADS));
    }
}

static const struct knowledge *shipped_knowledge(void)
{
    static struct knowledge knowledge;
    struct error err;
    if (!knowledge.rules)
        knowledge =
            rules_knowledge(rules_open(&(struct rule_options){.no_user_rules = true}, &err));
    return &knowledge;
}

static void analyse(struct process *process)
{
    struct crash *crash = process->crash;
    SCOPED(arena_close) struct arena *scratch = arena_open();
    const struct symbol_options symbols = {
        .knowledge = shipped_knowledge(), .full = true, .show_data = true};
    runtimes_attach(process);
    struct subject subject = onset_find(process, UNWINDER_NATIVE, &symbols, scratch);
    for (size_t i = 0; i < THREADS; i++)
        address_lookup(process, arena_format(crash->arena, "%llx",
                                             (unsigned long long)subject.threads[i]->registers.pc));
    process_describe(process);
    facts_gather(&subject);
    core_crash_add_values(&subject, &(struct culprit){0});
    if (process->executable)
        debug_files(process->executable, crash->arena);
}

static void make_plan(struct plan *plan, struct image *image, enum loaded_mode mode)
{
    plan->layout = image->layout;
    plan->bias = plan->layout.header.type == ET_DYN ? LOADED_BIAS : 0;
    const struct section *text = image_section(image, ".text");
    plan->code = plan->bias + (text ? text->address : plan->layout.header.entry);
    plan->code_size = text ? text->size : PAGE / 16;
    if (mode == LOADED_IN_COPY)
        plan->code = LOADED_COPY + PAGE;
    if (mode == LOADED_IN_COPY)
        plan->code_size = PAGE / 16;
    write_core(plan, image->bytes);
}

void loaded_binary_analyse(struct bytes binary, enum loaded_mode mode)
{
    SCOPED(image_close) struct image *image = binary.size ? heap_image(binary) : NULL;
    if (!image)
        return;
    struct plan plan = {0};
    make_plan(&plan, image, mode);
    char core_path[32];
    char exe_path[32];
    SCOPED(file_close) const int core_fd = memory_file(plan.dump.data, plan.dump.length, core_path);
    SCOPED(file_close) const int exe_fd = memory_file(binary.data, binary.size, exe_path);
    text_free(&plan.dump);
    if (core_fd < 0 || exe_fd < 0)
        abort();

    struct error err;
    SCOPED(arena_close) struct arena *arena = arena_open();
    SCOPED(source_close) struct source source;
    SCOPED(dump_close)
    const struct dump *dump =
        source_open(&source, core_path, &err) ? dump_open(&source, arena, &err) : NULL;
    if (!dump || !dump->arch)
        return;
    struct dump with_threads = *dump;
    with_threads.path = "-";
    add_threads(&plan, &with_threads, arena);
    /* Paths in the input must not lead to this machine's files. */
    struct search_options options = {.exe = mode == LOADED_FROM_CORE ? NULL : exe_path,
                                     .sysroot = "/nonexistent"};
    SCOPED(finder_close) struct finder *finder = finder_open(&options);
    SCOPED(process_close)
    struct process *process = process_open(&with_threads, finder, crash_new(arena), &err);
    if (!process)
        return;
    if (process->executable && module_file(process->executable))
        process->executable->state->image = image;
    analyse(process);
}
