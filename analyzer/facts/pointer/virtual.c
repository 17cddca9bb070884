/* Facts about a virtual call that met a null pointer. Such a call takes its function from a table,
 * and the table from the first word of the object. */
#include "code/call.h"
#include "facts/pointer/address.h"
#include "process/memory.h"

enum { LARGEST_VTABLE = 4096 };

static bool is_constant(struct process *process, uint64_t address)
{
    return string_equal(memory_region(process, address).kind, "read-only");
}

/* A vtable follows the address of its class's type_info, which holds a vtable of its own and a
 * mangled name. */
static bool is_vtable(struct process *process, uint64_t table)
{
    size_t word = process->dump->word_size;
    uint64_t type, type_table, name, first;
    return is_constant(process, table) && memory_word(process, table - word, &type) &&
           memory_word(process, type, &type_table) && is_constant(process, type_table) &&
           memory_word(process, type + word, &name) && memory_uint(process, name, 1, &first) &&
           first != 0 && strchr("123456789NSZ*", (int)first);
}

/* Whether a null comes among its functions, and is not the start of the next table. */
static bool is_abstract(struct process *process, uint64_t table)
{
    size_t word = process->dump->word_size;
    uint64_t entry;
    for (uint64_t at = table; at - table < LARGEST_VTABLE && memory_word(process, at, &entry);
         at += word) {
        if (entry == 0)
            return at == table || !is_vtable(process, at + 2 * word);
        if (memory_is_code(process, entry) != TRUTH_TRUE)
            return false;
    }
    return false;
}

static bool has_null_table(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    if (!call_is_loaded_at(
            subject->process,
            code_address_in(subject->process, &fault->frame->registers, fault->instruction_at)))
        return false;
    struct load_chain origin = fault_pointer_origin(subject);
    const struct load *table = &origin.loads[0];
    return origin.load_count > 0 && table->slot == table->object &&
           memory_allows(subject->process, table->slot, true);
}

static bool has_null_entry(const struct subject *subject)
{
    struct load_chain origin = fault_pointer_origin(subject);
    uint64_t table = origin.loads[0].object;
    /* Unoptimised code has added the entry's offset to the table's address already. */
    if (origin.load_count > 1 && !memory_word(subject->process, origin.loads[1].slot, &table))
        return false;
    return origin.load_count > 0 && origin.loads[0].slot - table < LARGEST_VTABLE &&
           is_vtable(subject->process, table);
}

/* A tail call leaves no instruction to read. But an object is of an abstract class only while it is
 * being constructed or destroyed, and it is still the first argument. */
static bool passes_abstract_object(const struct subject *subject)
{
    struct process *process = subject->process;
    uint64_t object, table;
    return registers_get(&subject->fault->frame->registers, process->arch->argument_registers[0],
                         &object) &&
           memory_word(process, object, &table) && is_vtable(process, table) &&
           is_abstract(process, table);
}

void provide_virtual_call(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    if (!fault->has_pointer || fault->pointer != 0)
        return;
    if (fault->operand && has_null_table(subject))
        crash_set_text(subject->crash, FACT_FAULT_VIRTUAL, "null-table");
    else if (fault->access == ACCESS_EXECUTE && fault->transfer != TRANSFER_RETURN &&
             (fault->has_branch ? has_null_entry(subject) : passes_abstract_object(subject)))
        crash_set_text(subject->crash, FACT_FAULT_VIRTUAL, "null-entry");
}
