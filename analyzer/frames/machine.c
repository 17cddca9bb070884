#include "frames/machine.h"

#include <inttypes.h>

#include "base/escape.h"
#include "code/function.h"
#include "names/demangle.h"
#include "process/memory.h"
#include "process/symtab.h"

enum { INSTRUCTIONS_BEFORE = 6, INSTRUCTIONS_AFTER = 3 };

static const char *target_of(struct process *process, uint64_t value)
{
    struct arena *arena = process->arena;
    struct symbol symbol;
    value = dump_data_address(process->dump, value);
    if (!dump_mapping_at(process->dump, value))
        return "";
    if (process_symbol_at(process, value, &symbol))
        return arena_format(arena, "  %s+0x%" PRIx64,
                            utf8_repaired(demangle_symbol(symbol.name, arena), arena),
                            value - symbol.address);
    const char *kind = memory_region(process, value).kind;
    const struct module *module = process_module_at(process, value);
    return arena_format(arena, "  %s%s%s", kind ? kind : "mapped", module ? " of " : "",
                        module ? utf8_repaired(module->name, arena) : "");
}

static void add_register(struct process *process, const char *name, uint64_t value)
{
    string_list_format(&process->crash->registers, process->arena, "%-4s 0x%0*" PRIx64 "%s", name,
                       (int)process->dump->word_size * 2, value, target_of(process, value));
}

/* Only the function's own decoding tells where earlier instructions begin. */
static void add_instructions(struct process *process, const struct registers *registers)
{
    struct code_address at = code_address_in(process, registers, registers->pc);
    const struct function *function = function_at(at);
    const struct operation *fault = function_operation(function, at), *first = fault;
    while (first && first > function->operations && fault - first < INSTRUCTIONS_BEFORE &&
           first[-1].address + first[-1].size == first->address)
        first--;
    struct code code = {.address = first ? first->address + at.module->bias : at.address,
                        .thumb = at.mode == MODE_THUMB,
                        .want_text = true};
    struct instruction instruction;
    for (int after = 0;
         after <= INSTRUCTIONS_AFTER && code_decode(process, code, &instruction) == TRUTH_TRUE;
         code.address += instruction.size) {
        string_list_format(&process->crash->instructions, process->arena, "%s 0x%" PRIx64 "  %s",
                           code.address == at.address ? ">" : " ", code.address, instruction.text);
        after += code.address >= at.address;
    }
}

void machine_describe(const struct subject *subject)
{
    struct process *process = subject->process;
    const struct stack *stack = subject->stack;
    if (!process->arch || stack->fault_frame >= stack->frame_count)
        return;
    const struct registers *registers = &stack->frames[stack->fault_frame].registers;
    add_register(process, "pc", registers->pc);
    for (int slot = 0; slot < REGISTER_SLOTS; slot++) {
        uint64_t value;
        if (process->arch->register_names[slot] && registers_get(registers, slot, &value))
            add_register(process, process->arch->register_names[slot], value);
    }
    if (memory_is_code(process, registers->pc) == TRUTH_TRUE)
        add_instructions(process, registers);
}
