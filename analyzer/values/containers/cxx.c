/* The strings, vectors, optionals and smart pointers of libstdc++ and libc++. */
#include <inttypes.h>

#include "process/memory.h"
#include "values/containers/container.h"

static bool follow_member(const struct object *object, const char *paths, struct object *target)
{
    struct object pointer;
    if (!container_member(object, paths, &pointer) || !object_follow(&pointer, target))
        return false;
    object_define(target);
    return true;
}

/* The old ABI keeps the length three words before the characters. */
static bool open_gnu_string(const struct object *object, struct container *container)
{
    struct object length, inside;
    uint64_t capacity;
    if (!follow_member(object, "_M_dataplus._M_p", &container->first))
        return false;
    if (!object_member(object, "_M_string_length", &length))
        return memory_word(object->process,
                           container->first.address - 3 * object->process->dump->word_size,
                           &container->count);
    if (!object_number(&length, &container->count))
        return false;
    if (object->held || !object_member(object, "_M_local_buf", &inside))
        return true;
    if (inside.address == container->first.address)
        capacity = inside.type->count - 1;
    else if (!object_member_number(object, "_M_allocated_capacity", &capacity))
        return true;
    if (container->count > capacity)
        container->damage = "it is longer than its capacity";
    return true;
}

/* One bit of the first byte says whether the rest is a pointer and two sizes, or the characters. */
static bool open_llvm_string(const struct object *object, struct container *container)
{
    struct object forms, data;
    uint8_t first;
    if (!container_member(object, "__r_.__value_ __rep_", &forms) ||
        !object_member(&forms, "__l.__data_", &data) || data.address == forms.address ||
        object_bytes(&forms, &first, 1) != OBJECT_READ)
        return false;
    bool big_endian = object->process->dump->big_endian;
    if (first & (big_endian ? 0x80 : 1))
        return object_follow(&data, &container->first) &&
               object_member_number(&forms, "__l.__size_", &container->count);
    container->count = big_endian ? first : first >> 1;
    if (!object_member(&forms, "__s.__data_", &data))
        return false;
    if (container->count >= data.type->count)
        container->damage = "it is longer than its capacity";
    return object_element(&data, 0, &container->first);
}

static bool open_bits(const struct object *object, struct container *container)
{
    uint64_t end, rest;
    container->kind = CONTAINER_BITS;
    if (!follow_member(object, "_M_impl._M_start._M_p __begin_", &container->first))
        return false;
    if (container_number(object, "_M_impl._M_finish._M_p", &end) &&
        container_number(object, "_M_impl._M_finish._M_offset", &rest))
        container->count = 8 * (end - container->first.address) + rest;
    else if (!container_number(object, "__size_", &container->count))
        return false;
    container->summary = arena_format(object->process->arena,
                                      "std::vector<bool> of length %" PRIu64, container->count);
    return true;
}

static bool open_vector(const struct object *object, struct container *container)
{
    uint64_t end, limit;
    if (string_starts_with(object->type->tag, "vector<bool,"))
        return open_bits(object, container);
    if (!follow_member(object, "_M_impl._M_start __begin_", &container->first) ||
        !container->first.type->size || !container_number(object, "_M_impl._M_finish __end_", &end))
        return false;
    uint64_t start = container->first.address, size = container->first.type->size;
    bool has_limit =
        container_number(object, "_M_impl._M_end_of_storage __end_cap_.__value_ __cap_", &limit);
    struct arena *arena = object->process->arena;
    container->kind = CONTAINER_ROW;
    container->count = (end - start) / size;
    container->summary = arena_format(arena, "std::vector of length %" PRId64,
                                      (int64_t)(end - start) / (int64_t)size);
    if (has_limit)
        container->summary = arena_format(arena, "%s, capacity %" PRId64, container->summary,
                                          (int64_t)(limit - start) / (int64_t)size);
    if (end < start || (has_limit && limit < end) || (end - start) % size)
        container->damage = "its pointers do not fit together";
    return true;
}

static bool open_optional(const struct object *object, struct container *container)
{
    *container = (struct container){CONTAINER_OPTIONAL, .summary = "std::optional"};
    if (!container_number(object, "_M_payload._M_engaged __engaged_", &container->count))
        return false;
    if (container->count > 1)
        container->damage = "it is neither empty nor full";
    return container_member(object, "_M_payload._M_payload._M_value __val_", &container->first);
}

/* libstdc++ has the pointer in a tuple, after any state of the deleter's. */
static bool open_unique(const struct object *object, struct container *container)
{
    const struct type *target = type_argument(object->type, 0);
    size_t word = object->process->dump->word_size;
    struct object tuple;
    bool is_gnu = object_member(object, "_M_t", &tuple);
    if (!target || object->type->size < word ||
        !(is_gnu || object_member(object, "__ptr_", &tuple)))
        return false;
    *container = (struct container){
        CONTAINER_POINTER, .count = 1,
        .summary = arena_format(object->process->arena, "std::unique_ptr<%s>", type_name(target)),
        .first = object_part(
            object, is_gnu ? object->type->size - word : 0,
            type_pointer_to(target->kind == KIND_ARRAY ? type_target(target) : target))};
    return true;
}

/* The counts follow a vtable pointer: two ints in libstdc++, and in libc++ two longs, less one. */
static bool open_shared(const struct object *object, struct container *container)
{
    struct process *process = object->process;
    uint64_t block, owners = 0, watchers = 0;
    bool is_gnu = container_number(object, "_M_refcount._M_pi", &block);
    if (!container_member(object, "_M_ptr __ptr_", &container->first) ||
        !(is_gnu || container_number(object, "__cntrl_", &block)))
        return false;
    size_t word = process->dump->word_size, size = is_gnu ? 4 : word;
    bool is_read = memory_uint(process, block + word, size, &owners) &&
                   memory_uint(process, block + word + size, size, &watchers);
    int64_t uses = sign_extend(owners, 8 * (unsigned)size) + !is_gnu;
    int64_t weak = sign_extend(watchers, 8 * (unsigned)size) + !is_gnu - (uses != 0);
    const char *state =
        !block    ? " (empty)"
        : is_read ? arena_format(process->arena, " (use count %" PRId64 ", weak count %" PRId64 ")",
                                 uses, weak)
                  : "";
    container->kind = CONTAINER_POINTER;
    container->count = 1;
    container->summary = arena_format(process->arena, "std::%s<%s>%s",
                                      container_is(object, "weak_ptr") ? "weak_ptr" : "shared_ptr",
                                      type_name(type_target(container->first.type)), state);
    if (block && (is_read ? uses < 0 || weak < 0 : !dump_mapping_at(process->dump, block)))
        container->damage = "its counts are not credible";
    return true;
}

bool container_open_cxx(const struct object *object, struct container *container)
{
    if (container_is(object, "basic_string")) {
        container->summary = "std::string";
        return open_gnu_string(object, container) || open_llvm_string(object, container);
    }
    if (container_is(object, "basic_string_view")) {
        container->summary = "std::string_view";
        return follow_member(object, "_M_str __data_ __data", &container->first) &&
               container_number(object, "_M_len __size_ __size", &container->count);
    }
    if (container_is(object, "vector"))
        return open_vector(object, container);
    if (container_is(object, "optional"))
        return open_optional(object, container);
    if (container_is(object, "unique_ptr"))
        return open_unique(object, container);
    return (container_is(object, "shared_ptr") || container_is(object, "weak_ptr")) &&
           open_shared(object, container);
}
