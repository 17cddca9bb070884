#include "support/tiny_process.h"

#include <assert.h>

enum { SEGMENT_SIZE = 0x10000, MOST_WORDS = 64, SEGMENTATION_FAULT = 11, SENT_TO_THREAD = -6 };

static void add_thread(struct synthetic_core *dump, const struct arch *arch, bool thumb)
{
    const struct register_layout *layout = &arch->thread_registers;
    uint64_t words[MOST_WORDS] = {0};
    for (size_t i = 0; i < layout->word_count; i++) {
        int slot = (int)layout->slots[i];
        if (slot == arch->sp_register)
            words[i] = TINY_STACK;
        else if (slot != NO_REGISTER && slot == arch->frame_record.base_register)
            words[i] = TINY_STACK + 2 * arch->word_size;
        else if (slot != NO_REGISTER && slot == arch->link_register)
            words[i] = TINY_CODE + 8 + thumb;
    }
    words[layout->pc_word] = TINY_CODE;
    if (thumb)
        words[layout->status_word] = arch->thumb_status_bit;
    synthetic_thread(dump, 1, SEGMENTATION_FAULT, words, MOST_WORDS);
    synthetic_siginfo(dump, SEGMENTATION_FAULT, SENT_TO_THREAD, 1);
}

static void add_segment(struct synthetic_core *dump, uint64_t start, unsigned permits,
                        struct bytes contents)
{
    contents.size = (size_t)smaller_of(contents.size, SEGMENT_SIZE);
    synthetic_segment(
        dump, (struct synthetic_segment){start, SEGMENT_SIZE, PERMIT_READ | permits, contents});
}

void tiny_process_open(struct tiny_process *tiny, const struct arch *arch, bool thumb,
                       struct bytes code, struct bytes stack)
{
    SCOPED(synthetic_free)
    struct synthetic_core made = {.elf_machine = arch->elf_machine,
                                  .word_size = arch->word_size,
                                  .big_endian = arch->big_endian};
    add_thread(&made, arch, thumb);
    add_segment(&made, TINY_CODE, PERMIT_EXECUTE, code);
    add_segment(&made, TINY_STACK, PERMIT_WRITE, stack);

    *tiny = (struct tiny_process){0};
    const struct dump *dump = opened_core_synthesise(&tiny->opened, &made);
    assert(dump && dump->arch == arch && dump->threads[0].has_registers);
    tiny->finder = finder_open(&tiny->options);
    tiny->process =
        process_open(dump, tiny->finder, crash_new(tiny->opened.arena), &tiny->opened.error);
    assert(tiny->process);
}

void tiny_process_close(struct tiny_process *tiny)
{
    process_close(tiny->process);
    finder_close(tiny->finder);
    opened_core_close(&tiny->opened);
}
