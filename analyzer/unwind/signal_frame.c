#include "unwind/signal_frame.h"

#include "code/reading.h"
#include "process/memory.h"

enum { LARGEST_CONTEXT = 512, LONGEST_TRAMPOLINE = 24, LARGEST_FRAME = 64 * 1024 };

/* Whether the code runs straight to a system call with that number. */
static bool calls_kernel(struct process *process, struct code code, unsigned number)
{
    const struct arch *arch = process->arch;
    bool has_number = false;
    struct instruction instruction;
    while (code.bytes.size && code_decode(process, code, &instruction) == TRUTH_TRUE) {
        if (instruction.kind != INSTRUCTION_OTHER && instruction.kind != INSTRUCTION_NOP)
            return has_number && instruction.kind == INSTRUCTION_SYSCALL;
        const struct action *action =
            instruction_action_on(&instruction, arch->syscall_number_register);
        if (instruction.written & REGISTER_BIT(arch->sp_register))
            return false;
        if (instruction.written & REGISTER_BIT(arch->syscall_number_register))
            has_number = action && action_is_constant(action) && action->offset == number;
        code.address += instruction.size;
        code.bytes = bytes_from(code.bytes, instruction.size);
    }
    return false;
}

const struct signal_frame_layout *signal_frame_layout_at(struct process *process, uint64_t pc)
{
    const struct arch *arch = process->arch;
    uint8_t bytes[LONGEST_TRAMPOLINE];
    struct bytes code = {bytes, memory_read(process, pc, bytes, sizeof bytes)};
    for (size_t i = 0; i < arch->signal_frame_count; i++) {
        const struct signal_frame_layout *layout = &arch->signal_frames[i];
        if (bytes_start_with(code, layout->trampoline.data, layout->trampoline.size))
            return layout;
    }
    /* A runtime with no C library under it has a stub of its own. All end in the same bytes. */
    const struct signal_frame_layout *usual = arch->signal_frame_count ? arch->signal_frames : NULL;
    if (usual && usual->call_number &&
        memmem(code.data, code.size, usual->trampoline.data + usual->trampoline.size - 2, 2) &&
        calls_kernel(process, (struct code){pc, .bytes = code}, usual->call_number))
        return usual;
    return NULL;
}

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

/* The interrupted stack lies just above the frame, unless the handler has a stack of its own. */
static int likelihood(struct process *process, struct signal_frame frame)
{
    struct registers saved;
    uint64_t sp;
    if (!signal_frame_registers(process, frame, &saved) ||
        !registers_get(&saved, process->arch->sp_register, &sp))
        return 0;
    bool is_above = sp > frame.address && sp - frame.address < LARGEST_FRAME;
    size_t next = dump_mapping_from(process->dump, sp);
    bool is_in_reach = next < process->dump->mapping_count &&
                       process->dump->mappings[next].start <= sp + LARGEST_FRAME;
    bool is_in_code = memory_is_code(process, saved.pc) == TRUTH_TRUE;
    return is_above ? 2 + is_in_code : is_in_reach && is_in_code;
}

const struct signal_frame_layout *signal_frame_layout_fitting(struct process *process, uint64_t sp)
{
    const struct arch *arch = process->arch;
    const struct signal_frame_layout *best = NULL;
    int most = 0;
    for (size_t i = 0; i < arch->signal_frame_count; i++) {
        int score = likelihood(process, (struct signal_frame){&arch->signal_frames[i], sp});
        if (score > most) {
            most = score;
            best = &arch->signal_frames[i];
        }
    }
    return best;
}

bool signal_frame_word(struct process *process, struct signal_frame frame, int offset,
                       uint64_t *value)
{
    return offset != -1 && memory_word(process, frame.address + (uint64_t)offset, value);
}
