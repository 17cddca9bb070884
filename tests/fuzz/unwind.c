/* The first byte picks a CPU. The rest is its code and its stack, then EXIDX instructions, and then
 * a DWARF expression. */
#include <assert.h>
#include <elf.h>

#include "runtimes/runtime.h"
#include "support/tiny_process.h"
#include "unwind/exidx.h"
#include "unwind/expression.h"
#include "unwind/first_signal.h"
#include "unwind/unwind.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct {
    uint16_t machine;
    uint8_t word_size;
    bool big_endian, thumb;
} cpus[] = {
    {EM_X86_64, 8, false, false}, {EM_386, 4, false, false}, {EM_AARCH64, 8, false, false},
    {EM_ARM, 4, false, false},    {EM_ARM, 4, false, true},  {EM_RISCV, 8, false, false},
    {EM_PPC64, 8, true, false},   {EM_S390, 8, true, false},
};

static void evaluate(struct process *process, struct bytes input)
{
    Dwarf_Op ops[64];
    size_t count = 0;
    struct cursor cursor = cursor_over(input, false);
    for (; count < COUNT_OF(ops) && cursor_left(&cursor) > 0; count++) {
        ops[count].offset = 3 * count;
        ops[count].atom = (uint8_t)cursor_uint(&cursor, 1);
        ops[count].number = ops[count].number2 = (uint64_t)cursor_sleb(&cursor);
    }
    const struct expression_context context = {
        .process = process, .registers = &process->dump->threads[0].registers, .has_cfa = true};
    struct location location;
    expression_evaluate(&context, ops, count, &location);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { CODE_SIZE = 128 };
    if (size < 2)
        return 0;
    size_t cpu = data[0] % COUNT_OF(cpus);
    struct bytes code = {data + 1, (size_t)smaller_of(size - 1, CODE_SIZE)};
    struct bytes stack = {code.data + code.size, size - 1 - code.size};
    SCOPED(tiny_process_close) struct tiny_process tiny;
    tiny_process_open(&tiny,
                      arch_find(cpus[cpu].machine, cpus[cpu].word_size, cpus[cpu].big_endian),
                      cpus[cpu].thumb, code, stack);
    struct process *process = tiny.process;

    struct stack frames;
    runtimes_attach(process);
    unwind_thread(process, process->dump->threads, true, UNWINDER_NATIVE, process->arena, &frames);
    first_signal_after_return(process, frames.thread, true, &frames.signal);
    assert(frames.fault_frame < frames.frame_count && frames.stop != STOP_UNKNOWN);

    const struct row *row = exidx_row_of(code, process->arena);
    if (row) {
        struct reader reader;
        struct registers caller;
        struct row_outcome outcome;
        reader_start(&reader, process);
        row_apply(row, 0, &reader, &frames.frames[0].registers, &caller, &outcome);
    }
    evaluate(process, code);
    return 0;
}
