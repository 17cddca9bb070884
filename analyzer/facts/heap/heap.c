/* Checks the heap where damage to it could be the cause, and counts it where memory ran out. */
#include <inttypes.h>

#include "base/limits.h"
#include "code/call.h"
#include "code/origin.h"
#include "facts/facts.h"
#include "facts/fault/fault.h"
#include "facts/heap/census.h"
#include "facts/heap/freed.h"
#include "facts/heap/member.h"
#include "facts/heap/owner.h"
#include "facts/heap/stale.h"
#include "process/memory.h"
#include "process/symtab.h"

#define GLANCE_SIZE MIB(4) /* for a null pointer, which is seldom the heap's doing */

/* Where the bad pointer was read from. Of a load further back than the instructions before the
 * fault, only the slot is known. */
static struct load_chain loads_of(const struct subject *subject)
{
    const struct fault *fault = subject->fault;
    uint64_t held;
    if (fault->frame && fault->has_pointer && fault->transfer != TRANSFER_RETURN) {
        const struct load_chain chain = fault_pointer_origin(subject);
        if (chain.load_count && memory_word(subject->process, chain.loads[0].slot, &held) &&
            dump_data_address(subject->process->dump, held) == fault->pointer)
            return chain;
    }
    return (struct load_chain){{{fault->read_from, fault->read_from, 0}}, fault->read_from != 0, 0};
}

static bool is_in(const struct subject *subject, const char *set)
{
    const struct thread *thread = crash_thread(subject->crash);
    const struct knowledge *knowledge = subject->knowledge;
    for (size_t i = thread->fault_frame;
         i < smaller_of(thread->frame_count, thread->fault_frame + 12); i++)
        if (knowledge->in_set(knowledge->rules, set, &thread->frames[i]))
            return true;
    return false;
}

/* The allocator's or the program's. Other fatal errors are about settings and the like. */
static bool is_failed_check(const struct subject *subject)
{
    const struct crash *crash = subject->crash;
    const char *message = crash_text(crash, FACT_ABORT_MESSAGE);
    if (!census_failed_thread(subject) || crash_holds(crash, FACT_TERMINATE_CALLED))
        return false;
    if (!message)
        return is_in(subject, "runtime.leaf");
    return !crash_text(crash, FACT_ABORT_SOURCE) || crash_text(crash, FACT_ABORT_PLACE) ||
           strcasestr(message, "assert");
}

/* How much of the heap is worth reading; 0 for none. */
static uint64_t effort_for(const struct subject *subject, uint64_t slot)
{
    const struct crash *crash = subject->crash;
    const struct fault *fault = subject->fault;
    if (crash_text(crash, FACT_SANITIZER_REPORT) || crash_text(crash, FACT_PANIC_RUNTIME) ||
        fault->overflow)
        return 0;
    if (crash_text_is(crash, FACT_SIGNAL_NAME, "SIGABRT"))
        return is_failed_check(subject) ? LIMIT_HEAP_SIZE : 0;
    if (!fault->frame || !fault_is_about_memory(crash) || crash_holds(crash, FACT_ABORT_BY_STORE))
        return 0;
    if (fault->has_pointer ? fault->pointer != 0 : fault->address != 0)
        return LIMIT_HEAP_SIZE;
    if (is_in(subject, "runtime.leaf"))
        return LIMIT_HEAP_SIZE;
    return heap_may_hold(subject->process, slot) || fault->is_from_memory ? GLANCE_SIZE : 0;
}

static void provide_owner(const struct subject *subject, struct heap *heap, uint64_t block,
                          uint64_t usable)
{
    struct crash *crash = subject->crash;
    const struct owner owner = owner_of(subject, heap, block);
    crash_set_text(crash, FACT_HEAP_OWNER, owner.spelling);
    crash_set_text(crash, FACT_HEAP_KEY, owner.key);
    crash_set_text(crash, FACT_HEAP_OWNER_TYPE, owner.pointer);
    crash_set_text(crash, FACT_HEAP_TYPE, owner.type);
    if (usable && owner.type_size > usable)
        crash_set_number(crash, FACT_HEAP_TYPE_SIZE, owner.type_size);
}

/* In the order that they lie in memory, as text if they are that. */
static const char *bytes_of(const struct dump *dump, uint64_t word, struct arena *arena)
{
    SCOPED(text_free) struct text text = {0};
    SCOPED(text_free) struct text hex = {0};
    bool is_text = !dump_mapping_at(dump, word); /* an address is often made of letters too */
    for (size_t i = 0; i < dump->word_size; i++) {
        uint8_t byte = (uint8_t)(word >> 8 * (dump->big_endian ? dump->word_size - 1 - i : i));
        is_text &= (byte >= ' ' && byte <= '~') || (!byte && i >= 3);
        if (byte && text.length == i)
            text_add_char(&text, (char)byte);
        text_format(&hex, "%s%02x", i ? " " : "", byte);
    }
    return is_text ? arena_format(arena, "\"%s\"", text_string(&text)) : text_copy(&hex, arena);
}

/* An overrun often ends inside the word, so two letters make it text. */
static const char *content_of(const struct dump *dump, uint64_t word)
{
    size_t letters = 0;
    for (uint64_t rest = word; rest; rest >>= 8)
        letters += (uint8_t)rest >= ' ' && (uint8_t)rest <= '~';
    return dump_mapping_at(dump, word) ? "pointer" : letters >= 2 ? "text" : "number";
}

/* The one that the evidence lies in or just beyond; or else the first. */
static const struct heap_damage *damage_for(const struct heap_summary *summary, uint64_t evidence)
{
    enum { NEAR = 4096 };
    for (size_t i = 0; i < summary->damage_count; i++)
        if (summary->damage[i].kind == summary->damage->kind &&
            evidence - summary->damage[i].block < summary->damage[i].size + NEAR)
            return &summary->damage[i];
    return summary->damage;
}

static void provide_damage(const struct subject *subject, struct heap *heap,
                           const struct heap_damage *damage)
{
    static const char *const kinds[] = {"overflow", "write-after-free", "loop"};
    struct crash *crash = subject->crash;
    crash_set_text(crash, FACT_HEAP_DAMAGE, kinds[damage->kind]);
    crash_set_text(crash, FACT_HEAP_BYTES,
                   bytes_of(subject->process->dump, damage->found, crash->arena));
    crash_set_text(crash, FACT_HEAP_CONTENT, content_of(subject->process->dump, damage->found));
    if (!damage->block)
        return;
    crash_set_number(crash, FACT_HEAP_BLOCK, damage->block);
    if (damage->size)
        crash_set_number(crash, FACT_HEAP_SIZE, damage->size);
    crash_set_number(crash, FACT_HEAP_OFFSET, damage->at - damage->block);
    struct heap_block block;
    bool repeats = damage->found &&
                   memory_peek(subject->process, damage->at - subject->process->dump->word_size) ==
                       damage->found;
    if (damage->least && (repeats || *crash_text(crash, FACT_HEAP_BYTES) == '"') &&
        !(heap_block_around(heap, damage->block, &block) && block.state == BLOCK_FREE))
        crash_set_bool(crash, FACT_HEAP_RUNS_ON, true);
    if (damage->least)
        crash_set_number(crash, FACT_HEAP_OVERRUN, damage->least);
    if (damage->change)
        crash_set_number(crash, FACT_HEAP_CHANGE, (uint64_t)damage->change);
    provide_owner(subject, heap, damage->block, damage->kind == DAMAGE_OVERFLOW ? damage->size : 0);
}

/* An index ran on from the start of a block, unless that block's own address came from a free one.
 */
static bool provide_read_past(const struct subject *subject, struct heap *heap,
                              const struct load_chain *chain)
{
    struct heap_block block;
    for (size_t i = chain->load_count; i-- > 0;) {
        const struct load *load = &chain->loads[i];
        if (heap_block_around(heap, load->array, &block) && block.state == BLOCK_IN_USE &&
            load->array == block.address && load->slot >= block.address + block.usable) {
            crash_set_number(subject->crash, FACT_HEAP_BLOCK, block.address);
            crash_set_number(subject->crash, FACT_HEAP_SIZE, block.usable);
            crash_set_number(subject->crash, FACT_HEAP_READ_PAST, load->slot - block.address);
            provide_owner(subject, heap, block.address, block.usable);
            return true;
        }
        if (heap_block_around(heap, load->slot, &block) && block.state == BLOCK_FREE)
            break;
    }
    return false;
}

/* A read past the end of a block breaks nothing. */
static void provide_overread(const struct subject *subject, struct heap *heap, uint64_t slot)
{
    struct crash *crash = subject->crash;
    struct heap_block block;
    const bool is_inside = heap_block_around(heap, slot, &block) && block.state == BLOCK_IN_USE &&
                           slot - block.address < block.usable;
    if (is_inside && slot + subject->process->dump->word_size == block.address + block.usable)
        crash_set_bool(crash, FACT_HEAP_LAST_WORD, true);
    /* One that was read from inside a block is an old header, in memory that was never set. */
    if (heap_summary(heap)->has_header && !is_inside && !crash_text(crash, FACT_FREED_VARIABLE) &&
        crash->facts[FACT_FREED_TOUCHED].state != VALUE_PRESENT &&
        !crash_holds(crash, FACT_FREED_STILL))
        crash_set_bool(crash, FACT_HEAP_HEADER, true);
}

static void warn_if_cut(const struct subject *subject, const struct heap_summary *summary,
                        uint64_t effort)
{
    if (summary->is_cut && summary->blocks && effort == LIMIT_HEAP_SIZE &&
        !subject->process->dump->truncated)
        crash_warn(
            subject->crash, "limit",
            "only a part of the heap was read (LIMIT_HEAP_SIZE); `corewise heap` reads it all");
}

static bool ran_out_of_memory(const struct crash *crash)
{
    const char *type = crash_text(crash, FACT_EXCEPTION_TYPE),
               *message = crash_text(crash, FACT_ABORT_MESSAGE);
    return string_equal(type, "std::bad_alloc") ||
           (message && (strcasestr(message, "out of memory") || strcasestr(message, "allocat")) &&
            !strstr(message, "malloc") && !strstr(message, "Assertion"));
}

/* The allocator's own frames have lost it, so it is read from the code that called them. */
static void provide_failed_request(const struct subject *subject)
{
    struct process *process = subject->process;
    const struct stack *stack = subject->stack;
    for (size_t i = stack->fault_frame + 1;
         i < smaller_of(stack->frame_count, stack->fault_frame + 16); i++) {
        const struct registers *registers = &stack->frames[i].registers;
        struct symbol callee;
        if (!process_symbol_at(process, call_of_frame(process, registers).target.address,
                               &callee) ||
            !subject->knowledge->in_set(subject->knowledge->rules, "allocator.request",
                                        &(struct frame){.symbol = callee.name}))
            continue;
        const struct origin *size =
            origin_at_call(process, registers, process->arch->argument_registers[0]);
        if (size->has_value)
            crash_set_number(subject->crash, FACT_HEAP_REQUEST, size->value);
    }
}

static void provide_census(const struct subject *subject)
{
    struct crash *crash = subject->crash;
    provide_failed_request(subject);
    SCOPED(heap_close) struct heap *heap = census_take(subject, LIMIT_HEAP_SIZE);
    const struct heap_summary *summary = heap_summary(heap);
    const struct heap_group *top = summary->groups;
    if (!top)
        return;
    warn_if_cut(subject, summary, LIMIT_HEAP_SIZE);
    crash_set_number(crash, FACT_HEAP_IN_USE, summary->bytes_in_use);
    SCOPED(text_free) struct text group = {0};
    text_add_grouped(&group, top->count);
    if (top->type)
        text_format(&group, " `%s`", top->type);
    else
        text_format(&group, " block%s of %s", top->count == 1 ? "" : "s",
                    size_in_words(top->size, crash->arena));
    text_format(&group, ", %s", size_in_words(top->bytes, crash->arena));
    if (top->bytes >= MIB(1) && top->bytes >= summary->bytes_in_use / 4)
        crash_set_text(crash, FACT_HEAP_DOMINANT, group.data);
}

void provide_heap(const struct subject *subject)
{
    struct crash *crash = subject->crash;
    const struct thread *thread = crash_thread(crash);
    if (!thread || !subject->process->arch || subject->skips_heap)
        return;
    if (ran_out_of_memory(crash)) {
        provide_census(subject);
        return;
    }
    const struct load_chain chain = loads_of(subject);
    const uint64_t slot = chain.loads[0].slot;
    uint64_t effort = effort_for(subject, slot);
    if (!effort)
        return;
    const struct fault *fault = subject->fault;
    uint64_t evidence = slot ? slot : fault->has_pointer ? fault->pointer : 0;
    SCOPED(heap_close)
    struct heap *heap =
        heap_open(subject->process,
                  &(struct heap_request){evidence, effort, .failed = census_failed_thread(subject),
                                         .header = fault->has_pointer ? fault->pointer : 0});
    const struct heap_summary *summary = heap_summary(heap);
    warn_if_cut(subject, summary, effort);
    if (summary->damage_count)
        provide_damage(subject, heap, damage_for(summary, evidence));
    else if (summary->blocks && !summary->is_cut && !summary->is_changing)
        crash_set_absent(crash, FACT_HEAP_DAMAGE);
    provide_freed_block(subject, heap, &chain);
    if (crash_text_is(crash, FACT_HEAP_DAMAGE, "overflow") ||
        provide_read_past(subject, heap, &chain) ||
        crash->facts[FACT_FREED_BLOCK].state == VALUE_PRESENT)
        return;
    provide_stale_uses(subject, heap,
                       crash_text_is(crash, FACT_SIGNAL_NAME, "SIGABRT") &&
                           is_in(subject, "runtime.leaf"));
    if (summary->damage_count)
        return;
    provide_overread(subject, heap, slot);
    provide_bad_member(subject, heap);
}
