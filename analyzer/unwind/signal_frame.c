#include "unwind/signal_frame.h"

#include "modules/memory.h"

enum { LARGEST_CONTEXT = 512 };

bool signal_frame_registers(struct process *process, struct signal_frame frame,
                            struct registers *registers)
{
    const struct register_layout *layout = &frame.layout->registers;
    uint8_t block[LARGEST_CONTEXT];
    size_t size = (size_t)smaller_of(layout->word_count * process->arch->word_size, sizeof block);
    size = memory_read(process, frame.address + (uint64_t)frame.layout->registers_at, block, size);
    *registers = (struct registers){0};
    return arch_read_registers(process->arch, layout, (struct bytes){block, size}, registers);
}

bool signal_frame_word(struct process *process, struct signal_frame frame, int offset,
                       uint64_t *value)
{
    return offset != -1 && memory_word(process, frame.address + (uint64_t)offset, value);
}
