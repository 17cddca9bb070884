/* Rust's String, Vec and slices. An Option is an enum like any other. */
#include <inttypes.h>

#include "values/containers/container.h"

static bool open_vec(const struct object *vec, struct container *container)
{
    const struct type *element = type_argument(vec->type, 0);
    uint64_t start, capacity;
    if (!element || !object_member_number(vec, "len", &container->count) ||
        !container_number(
            vec, "buf.inner.ptr.pointer.pointer buf.ptr.pointer.pointer buf.ptr.pointer", &start))
        return false;
    container->first = object_at(vec->module, element, start);
    if (element->size &&
        container_number(vec, "buf.inner.cap.__0 buf.cap.__0 buf.cap", &capacity) &&
        container->count > capacity)
        container->damage = "it is longer than its capacity";
    return true;
}

bool container_open_rust(const struct object *object, struct container *container)
{
    const char *tag = object->type->tag;
    struct object inside;
    if (string_equal(tag, "String")) {
        container->summary = "String";
        return object_member(object, "vec", &inside) && open_vec(&inside, container);
    }
    bool is_vec = container_is(object, "Vec");
    if (is_vec ? !open_vec(object, container)
               : !object_member(object, "data_ptr", &inside) ||
                     !object_follow(&inside, &container->first) ||
                     !object_member_number(object, "length", &container->count))
        return false;
    bool is_text = string_equal(tag, "&str") || string_equal(tag, "&mut str");
    container->kind = is_text ? CONTAINER_TEXT : CONTAINER_ROW;
    container->summary = is_text ? tag
                                 : arena_format(object->process->arena, "%s(size=%" PRIu64 ")",
                                                is_vec ? "Vec" : tag, container->count);
    return true;
}
