#include "values/containers/container.h"

#include "process/memory.h"

bool container_member(const struct object *object, const char *paths, struct object *member)
{
    while (*paths) {
        size_t length = strcspn(paths, " ");
        if (object_member(object, arena_substring(object->process->arena, paths, length), member))
            return true;
        paths += length + (paths[length] == ' ');
    }
    return false;
}

bool container_number(const struct object *object, const char *paths, uint64_t *number)
{
    struct object member;
    return container_member(object, paths, &member) && object_number(&member, number);
}

bool container_is(const struct object *object, const char *name)
{
    const char *tag = object->type->tag;
    return tag && string_starts_with(tag, name) && tag[strlen(name)] == '<';
}

static bool is_unmapped(const struct object *first, uint64_t offset)
{
    return string_equal(memory_region(first->process, first->address + offset).kind, "unmapped");
}

static void check_row(struct container *container)
{
    const struct object *first = &container->first;
    uint64_t size = container->count / 8;
    if (container->damage || !container->count || first->held || !first->type->size)
        return;
    if ((container->kind != CONTAINER_BITS &&
         !checked_multiply(container->count, first->type->size, &size)) ||
        is_unmapped(first, 0) || is_unmapped(first, size - (size > 0)))
        container->damage = "its elements are not in mapped memory";
}

bool container_open(const struct object *object, struct container *container)
{
    *container = (struct container){0};
    if (object->type->kind != KIND_STRUCT || !object->type->tag ||
        !(container_open_cxx(object, container) || container_open_linked(object, container) ||
          container_open_rust(object, container)))
        return false;
    if (container->kind <= CONTAINER_BITS)
        check_row(container);
    return true;
}

bool container_element(const struct container *container, uint64_t index, struct object *element)
{
    const struct object *first = &container->first;
    if (container->kind == CONTAINER_NODES) {
        if (index < container->item_count)
            *element = container->items[index];
        return index < container->item_count;
    }
    if (index >= container->count || (index && !first->type->size))
        return false;
    if (container->kind != CONTAINER_BITS) {
        *element = object_part(first, index * first->type->size, first->type);
        return true;
    }
    uint64_t bits = 8 * first->type->size, word;
    *element = object_part(first, index / bits * first->type->size, first->type);
    if (!object_number(element, &word))
        return false;
    *element =
        object_of_number(first->process, type_basic(first->process, KIND_BOOL, 1, false, "bool"),
                         word >> index % bits & 1);
    return true;
}
