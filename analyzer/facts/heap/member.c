#include "facts/heap/member.h"

#include "facts/fault/fault.h"
#include "facts/heap/owner.h"
#include "process/memory.h"

/* Further from the frames, a small number is met by chance. */
enum { NEAREST_POINTERS = 128 };

struct member_search {
    const struct subject *subject;
    struct heap *heap;
    size_t visited;
    struct reached found; /* with no holder until it is */
    struct heap_block block;
    uint64_t offset; /* of the member */
    const char *rival;
};

struct pointer_tally {
    size_t sound, bad; /* a null one is neither */
};

static struct pointer_tally tally_pointers(const struct object *record)
{
    struct pointer_tally tally = {0};
    size_t count;
    const struct type_member *members = type_members(record->type, &count);
    for (size_t i = 0; i < count; i++) {
        struct object member;
        if (object_field(record, &members[i], &member) && object_follow(&member, &member) &&
            member.address)
            ++*(dump_mapping_at(record->process->dump, member.address) ? &tally.sound : &tally.bad);
    }
    return tally;
}

static bool take_member(void *data, const struct reached *reached)
{
    struct member_search *search = data;
    if (reached->address != search->subject->fault->pointer || !reached->holder)
        return ++search->visited == NEAREST_POINTERS;
    search->found = *reached;
    return true;
}

/* In C, structs that stand for each other begin with the same members. */
static bool begin_alike(const struct type *one, const struct type *other)
{
    size_t count, other_count;
    const struct type_member *members = type_members(one, &count);
    const struct type_member *others = type_members(other, &other_count);
    return count < 2 || other_count < 2 ||
           (string_equal(members[0].name, others[0].name) &&
            string_equal(members[1].name, others[1].name));
}

/* Another pointer to the block, by whose type all is well where the bad pointer lies. */
static bool take_rival(void *data, const struct reached *reached)
{
    struct member_search *search = data;
    const struct object *holder = search->found.holder;
    const struct type *type = type_target(reached->pointer);
    if (reached->address != holder->address || type->kind != KIND_STRUCT ||
        type->size <= search->offset || type->size > search->block.usable ||
        begin_alike(type, holder->type))
        return false;
    const struct object rival = object_part(holder, 0, type);
    const struct pointer_tally tally = tally_pointers(&rival);
    if (tally.bad || !tally.sound)
        return false;
    struct arena *arena = holder->process->arena;
    search->rival = arena_format(arena, "a `%s`, which `%s` points to", type_name(type),
                                 reach_spelling(reached, arena));
    return true;
}

/* Overrunning it would break no header. */
static bool follows_array(const struct member_search *search)
{
    size_t count;
    const struct type_member *members = type_members(search->found.holder->type, &count);
    for (size_t i = 0; i < count; i++)
        if (members[i].type->kind == KIND_ARRAY && members[i].offset < search->offset)
            return true;
    return false;
}

/* free() writes over the first two words, so text there is not left from an earlier block. */
static bool holds_text(const struct member_search *search)
{
    const struct object *holder = search->found.holder;
    const size_t word = holder->process->dump->word_size;
    return memory_counted_text(holder->process, holder->address,
                               larger_of(2 * word, search->offset + word));
}

static const char *state_of(struct member_search *search)
{
    const struct object *holder = search->found.holder;
    const bool may_be_overrun = follows_array(search);
    if (!may_be_overrun && holds_text(search))
        search->rival = "text";
    else
        owner_reach(search->subject, search->heap,
                    (struct reaching){take_rival, search, .skips_globals = true});
    if (search->rival)
        return "reused";
    const struct pointer_tally tally = tally_pointers(holder);
    return !may_be_overrun && holder->type->size <= search->block.usable &&
                   tally.sound >= larger_of(tally.bad, 1)
               ? "sound"
               : NULL;
}

void provide_bad_member(const struct subject *subject, struct heap *heap)
{
    const struct fault *fault = subject->fault;
    if (!fault->frame || !fault->has_pointer || !fault->pointer || !heap_summary(heap)->is_walked ||
        dump_mapping_at(subject->process->dump, fault->pointer))
        return;
    struct member_search search = {subject, .heap = heap};
    owner_reach(subject, heap, (struct reaching){take_member, &search, .skips_globals = true});
    const struct object *holder = search.found.holder;
    if (!holder || holder->held || holder->type->kind != KIND_STRUCT ||
        !heap_block_around(heap, holder->address, &search.block) ||
        search.block.state != BLOCK_IN_USE || search.block.address != holder->address)
        return;
    search.offset = search.found.slot - holder->address;
    const char *state = state_of(&search);
    if (!state)
        return;
    struct crash *crash = subject->crash;
    crash_set_text(crash, FACT_MEMBER_NAME, reach_spelling(&search.found, crash->arena));
    crash_set_text(crash, FACT_MEMBER_HOLDER, owner_record_name(holder->type));
    crash_set_number(crash, FACT_MEMBER_BLOCK, search.block.address);
    crash_set_text(crash, FACT_MEMBER_STATE, state);
    crash_set_text(crash, FACT_MEMBER_RIVAL, search.rival);
}
