/* The trees, hash tables and lists of libstdc++ and libc++. Their nodes' types are often left out
 * of the debug information, so a node is known by the places of its links. */
#include <inttypes.h>

#include "process/memory.h"
#include "values/containers/container.h"

enum { MOST_NODES = 4096, DEEPEST_TREE = 128 };

/* Places in a node are counted in words. */
struct linking {
    const char *names; /* each between spaces */
    const char *head, *first, *count;
    bool is_tree, ends_at_null;
    unsigned next; /* in a tree, the right child */
    unsigned left, parent;
    unsigned header_words, header_bytes;
};

static const char trees[] = " map set multimap multiset ";
static const char tables[] = " unordered_map unordered_set unordered_multimap unordered_multiset ";

static const struct linking linkings[] = {
    {trees, "_M_t._M_impl._M_header", "_M_t._M_impl._M_header._M_left",
     "_M_t._M_impl._M_node_count", .is_tree = true, .parent = 1, .left = 2, .next = 3,
     .header_words = 4},
    {trees, "__tree_.__pair1_ __tree_.__end_node_", "__tree_.__begin_node_",
     "__tree_.__pair3_.__value_ __tree_.__size_", .is_tree = true, .next = 1, .parent = 2,
     .header_words = 3, .header_bytes = 1},
    {tables, "_M_h", "_M_h._M_before_begin._M_nxt", "_M_h._M_element_count", .ends_at_null = true,
     .header_words = 1},
    {tables, "__table_", "__table_.__p1_.__value_.__next_ __table_.__first_node_.__next_",
     "__table_.__p2_.__value_ __table_.__size_", .ends_at_null = true, .header_words = 2},
    {" list ", "_M_impl._M_node", "_M_impl._M_node._M_next", "_M_impl._M_node._M_size",
     .header_words = 2},
    {" list ", "__end_", "__end_.__next_", "__size_alloc_.__value_ __size_", .next = 1,
     .header_words = 2},
};

static uint64_t next_in_tree(struct process *process, const struct linking *linking, uint64_t head,
                             uint64_t node)
{
    uint64_t below = memory_field(process, node, linking->next);
    for (int depth = 0; below && depth < DEEPEST_TREE; depth++) {
        uint64_t left = memory_field(process, below, linking->left);
        if (!left)
            return below;
        below = left;
    }
    for (int depth = 0; !below && depth < DEEPEST_TREE; depth++) {
        uint64_t parent = memory_field(process, node, linking->parent);
        if (parent == head || memory_field(process, parent, linking->left) == node)
            return parent;
        node = parent;
    }
    return 0;
}

/* A map's pair is an argument of its allocator, or of the tree or table inside it. */
static const struct type *element_type(const struct object *object, bool has_keys)
{
    struct object inside;
    if (!has_keys)
        return type_argument(object->type, 0);
    if (container_member(object, "_M_t _M_h", &inside))
        return type_argument(inside.type, 1);
    const struct type *allocator = NULL;
    for (size_t i = 0; type_argument(object->type, i); i++)
        allocator = type_argument(object->type, i);
    return allocator ? type_argument(type_defined(object->module, allocator), 0) : NULL;
}

static const char *walk_nodes(const struct linking *linking, const struct object *head,
                              uint64_t node, struct container *container)
{
    struct process *process = head->process;
    const struct type *element = container->first.type;
    uint64_t alignment = type_alignment(element), word = process->dump->word_size;
    uint64_t header = linking->header_words * word + linking->header_bytes;
    uint64_t end = linking->ends_at_null ? 0 : head->address;
    struct map seen = {0};
    while (node != end && container->item_count < MOST_NODES) {
        uint64_t link;
        if (node % word || !dump_mapping_at(process->dump, node))
            return "a link leads to no node";
        if (!map_mark(&seen, node, process->arena))
            return "its links form a cycle";
        if (container->item_count == container->count)
            return "it has more nodes than its size says";
        if (!memory_word(process, node, &link))
            return NULL;
        *ARENA_PUSH(process->arena, container->items, container->item_count) = object_at(
            head->module, element, node + (header + alignment - 1) / alignment * alignment);
        node = linking->is_tree ? next_in_tree(process, linking, end, node)
                                : memory_field(process, node, linking->next);
    }
    return node == end && container->item_count != container->count
               ? "it has fewer nodes than its size says"
               : NULL;
}

bool container_open_linked(const struct object *object, struct container *container)
{
    struct arena *arena = object->process->arena;
    const char *tag = object->type->tag;
    int length = (int)strcspn(tag, "<");
    const char *name = tag[length] ? arena_format(arena, " %.*s ", length, tag) : NULL;
    for (const struct linking *linking = linkings; name && linking < linkings + COUNT_OF(linkings);
         linking++) {
        struct object head;
        uint64_t node;
        if (!strstr(linking->names, name) || !container_member(object, linking->head, &head) ||
            head.held || !container_number(object, linking->first, &node) ||
            !container_number(object, linking->count, &container->count))
            continue;
        container->kind = CONTAINER_NODES;
        container->has_keys = strstr(name, "map") != NULL;
        const struct type *element = element_type(object, container->has_keys);
        if (!element)
            return false;
        container->first = object_at(object->module, element, 0);
        object_define(&container->first);
        container->summary = arena_format(arena, "std::%.*s with %" PRIu64 " element%s", length,
                                          tag, container->count, container->count == 1 ? "" : "s");
        container->damage = walk_nodes(linking, &head, node, container);
        return true;
    }
    return false;
}
