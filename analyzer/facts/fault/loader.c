/* Facts about faults in binding a function. On x86 the PLT asks for lazy binding by pushing the
 * relocation's index and then the module's link map, just below the caller's return address.
 * Other CPUs compute the index from the slot's address, so theirs cannot be out of range. */
#include <elf.h>

#include "facts/fault/fault.h"
#include "process/memory.h"
#include "runtimes/loader.h"

enum {
    RESOLVER_DEPTH = 8,     /* frames between the fault and the resolver's entry */
    RESOLVER_SIZE = 192,    /* bytes up to its call, at most */
    DYNAMIC_ENTRIES = 4096, /* read at most */
    RESOLVER_WORDS = 2048,  /* its frame, with all the vector registers saved */
    STUB_SIZE = 16,
    STUB_SECOND_PART = 6, /* after its jump through the slot */
    FIRST_STUB = 0x300,   /* a module's headers and tables come before it */
    DATA_SEARCHED = 16 * 1024,
};

struct binding {
    const struct module *module;
    uint64_t index, limit;
};

static const struct module *module_of_link_map(const struct process *process, uint64_t link_map)
{
    for (size_t i = 0; link_map && i < process->module_count; i++)
        if (process->modules[i].link_map == link_map)
            return &process->modules[i];
    return NULL;
}

static bool read_dynamic(struct process *process, uint64_t link_map, uint64_t wanted,
                         uint64_t *value)
{
    size_t word = process->dump->word_size;
    uint64_t entry = memory_field(process, link_map, 2); /* l_ld */
    uint64_t tag;
    for (size_t i = 0; i < DYNAMIC_ENTRIES && memory_word(process, entry, &tag) && tag != DT_NULL;
         i++) {
        if (tag == wanted)
            return memory_word(process, entry + word, value);
        entry += 2 * word;
    }
    return false;
}

/* Other frames of the loader hold link maps and small numbers too. The resolver is the function
 * that the third word of the module's GOT points to. */
static bool is_in_resolver(struct process *process, const struct module *module, uint64_t pc)
{
    uint64_t got;
    if (!read_dynamic(process, module->link_map, DT_PLTGOT, &got))
        return false;
    if (got < module->bias)
        got += module->bias;
    return pc - memory_field(process, got, 2) < RESOLVER_SIZE;
}

/* `return_slot` is where the caller's return address would be. */
static bool read_binding(struct process *process, uint64_t return_slot, struct binding *binding)
{
    size_t word = process->dump->word_size;
    uint64_t link_map;
    uint64_t size;
    uint64_t pushed;
    if (!memory_word(process, return_slot - 2 * word, &link_map) ||
        !memory_word(process, return_slot - word, &pushed))
        return false;
    /* The stub's immediate has 32 bits, where a saved pointer would have more. */
    if (word == 8 && (uint64_t)sign_extend(pushed, 32) != pushed)
        return false;
    binding->module = module_of_link_map(process, link_map);
    if (!binding->module || !read_dynamic(process, link_map, DT_PLTRELSZ, &size))
        return false;
    /* i386 pushes an offset in bytes. */
    binding->index = word == 8 ? pushed & UINT32_MAX : pushed / sizeof(Elf32_Rel);
    binding->limit = size / (word == 8 ? sizeof(Elf64_Rela) : sizeof(Elf32_Rel));
    return true;
}

static bool find_by_frames(const struct subject *subject, struct binding *binding)
{
    const struct stack *stack = subject->stack;
    struct process *process = subject->process;
    size_t end = smaller_of(stack->frame_count, stack->fault_frame + RESOLVER_DEPTH);
    for (size_t i = stack->fault_frame; i < end; i++) {
        const struct physical_frame *frame = &stack->frames[i];
        if (frame->has_cfa &&
            read_binding(process, frame->cfa - process->dump->word_size, binding) &&
            is_in_resolver(process, binding->module, frame->registers.pc))
            return true;
    }
    return false;
}

/* Without the loader's unwind tables: the three words, above a return address into the resolver. */
static bool find_by_search(const struct subject *subject, struct binding *binding)
{
    struct process *process = subject->process;
    const struct physical_frame *frame = subject->fault->frame;
    uint64_t returns[RESOLVER_DEPTH]; /* the first few into the loader */
    size_t return_count = 0;
    uint64_t slot = subject->fault->sp, word;
    for (size_t i = 0; i < RESOLVER_WORDS && memory_word(process, slot, &word); i++) {
        const struct module *module =
            memory_is_code(process, word) == TRUTH_TRUE ? process_module_at(process, word) : NULL;
        if (module == frame->module && return_count < COUNT_OF(returns))
            returns[return_count++] = word;
        if (module && read_binding(process, slot, binding) && binding->module == module)
            for (size_t j = 0; j < return_count; j++)
                if (is_in_resolver(process, module, returns[j]))
                    return true;
        slot += process->dump->word_size;
    }
    return false;
}

/* On some CPUs every slot leads to the same stub. */
static bool leads_to_next_stub(struct process *process, uint64_t slot, uint64_t stub)
{
    uint64_t other;
    return memory_word(process, slot, &other) &&
           (other == stub || other - stub == STUB_SIZE || stub - other == STUB_SIZE);
}

/* Overwriting a file discards the private pages of its mappings, and with them what the loader had
 * written. A slot then leads to its own PLT stub again, but without the module's load address. */
static bool holds_unrelocated(struct process *process, const struct mapping *data, uint64_t target)
{
    size_t size = process->dump->word_size;
    uint64_t word;
    /* The slots lie where a module's read-only data ends and its writable data begins. */
    uint64_t span = smaller_of(data->dumped, DATA_SEARCHED);
    uint64_t start = data->start + (data->permits & PERMIT_WRITE ? 0 : data->dumped - span);
    for (uint64_t at = start; at < start + span && memory_word(process, at, &word); at += size)
        if (word == target && (target % STUB_SIZE == STUB_SECOND_PART ||
                               leads_to_next_stub(process, at + size, target) ||
                               leads_to_next_stub(process, at - size, target)))
            return true;
    return false;
}

static bool lost_relocations(struct process *process, const struct module *module, uint64_t target)
{
    const struct dump *dump = process->dump;
    if (module->is_executable || module->is_vdso || target >= module->end - module->start ||
        memory_is_code(process, module->bias + target) != TRUTH_TRUE)
        return false;
    for (size_t i = dump_mapping_from(dump, module->bias + target) + 1;
         i < dump->mapping_count && dump->mappings[i].start < module->end; i++)
        if (holds_unrelocated(process, &dump->mappings[i], target))
            return true;
    return false;
}

/* After a tail call the module is not on the stack. */
static void provide_unrelocated(const struct subject *subject)
{
    struct process *process = subject->process;
    uint64_t target = subject->fault->address;
    if (subject->fault->access != ACCESS_EXECUTE || subject->fault->transfer == TRANSFER_RETURN ||
        target < FIRST_STUB || dump_mapping_at(process->dump, target))
        return;
    for (size_t i = 0; i < process->module_count; i++) {
        if (lost_relocations(process, &process->modules[i], target)) {
            crash_set_text(subject->crash, FACT_BINDING_LOST, process->modules[i].name);
            return;
        }
    }
}

void provide_loader(const struct subject *subject)
{
    const struct physical_frame *frame = subject->fault->frame;
    const struct process *process = subject->process;
    provide_unrelocated(subject);
    if (!frame || !frame->module || !process->arch->plt_pushes_index ||
        !fault_is_about_memory(subject->crash) || !loader_detect(frame->module))
        return;

    struct binding binding;
    if (frame->has_cfi == TRUTH_TRUE ? !find_by_frames(subject, &binding)
                                     : !find_by_search(subject, &binding))
        return;
    crash_set_text(subject->crash, FACT_BINDING_MODULE, binding.module->name);
    crash_set_number(subject->crash, FACT_BINDING_INDEX, binding.index);
    crash_set_number(subject->crash, FACT_BINDING_LIMIT, binding.limit);
}
