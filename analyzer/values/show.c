#include "values/show.h"

#include <inttypes.h>

#include "names/demangle.h"
#include "process/environment.h"
#include "process/symtab.h"
#include "values/containers/container.h"
#include "values/scalar_text.h"

enum { DEEPEST = 16, MOST_ELEMENTS = 200 };

struct showing {
    const struct show_options *options;
    struct arena *arena;
    size_t values_left;
    int depth;
};

/* A value whose text is being put together. */
struct draft {
    struct showing *showing;
    struct shown shown;
    struct text text;
};

/* NOLINTBEGIN(misc-no-recursion): bounded by DEEPEST. */
static struct shown show(struct showing *showing, struct object object, const char *name);

static const char *add_part(struct draft *draft, const struct object *object, const char *name)
{
    struct shown part = show(draft->showing, *object, name);
    *ARENA_PUSH(draft->showing->arena, draft->shown.parts, draft->shown.part_count) = part;
    return part.text;
}

/* False once it has added the dots. */
static bool begin_item(struct draft *draft, size_t index)
{
    bool has_room = draft->showing->values_left && index < MOST_ELEMENTS;
    text_add(&draft->text, !has_room ? "..." : index ? ", " : "");
    return has_room;
}

static void add_elements(struct draft *draft, const struct container *container)
{
    struct arena *arena = draft->showing->arena;
    text_add_char(&draft->text, '{');
    for (size_t i = 0; i < container->count && begin_item(draft, i); i++) {
        struct object element, key;
        const char *name = arena_format(arena, "[%zu]", i);
        if (!container_element(container, i, &element)) {
            text_add(&draft->text, "...");
            break;
        }
        if (container->has_keys && object_member(&element, "first", &key) &&
            object_member(&element, "second", &element)) {
            name = arena_format(arena, "[%s]", show(draft->showing, key, "").text);
            text_format(&draft->text, "%s = ", name);
        }
        text_add(&draft->text, add_part(draft, &element, name));
    }
    text_add_char(&draft->text, '}');
}

static void add_array(struct draft *draft, const struct object *array)
{
    const struct type *type = array->type, *element = type_target(type);
    const struct container row = {CONTAINER_ROW, .count = type->count,
                                  .first = object_part(array, 0, element)};
    if (!type->count && !array->held)
        text_add_hex(&draft->text, array->address);
    else if (!draft->showing->options->data)
        text_format(&draft->text, "<%s>", type_name(type));
    else if (element->kind == KIND_CHARACTER &&
             (element->is_signed || element->size > 1 || string_equal(element->tag, "char")))
        scalar_add_string(&draft->text, &row.first, row.count, true);
    else if (element->kind == KIND_CHARACTER)
        scalar_add_string(&draft->text, &row.first, row.count, false);
    else
        add_elements(draft, &row);
}

static void add_pointer(struct draft *draft, const struct object *pointer)
{
    const struct show_options *options = draft->showing->options;
    struct object target;
    uint64_t address = 0;
    bool leads = object_follow(pointer, &target);
    if (leads && !object_number(pointer, &address))
        text_add(&draft->text, "<synthetic pointer>");
    else
        scalar_add(&draft->text, pointer);
    if (!leads || (!target.held && !target.address))
        return;
    struct symbol symbol;
    if (target.type->kind == KIND_FUNCTION) {
        if (process_symbol_at(pointer->process, address, &symbol) && symbol.address == address)
            text_format(&draft->text, " <%s>", demangle_symbol(symbol.name, draft->showing->arena));
    } else if (target.type->kind == KIND_CHARACTER) {
        text_add(&draft->text, options->data ? " " : "");
        if (options->data)
            scalar_add_string(&draft->text, &target, UINT64_MAX, true);
    } else if (options->follows_pointer && draft->showing->depth <= 2 &&
               type_is_record(target.type) && draft->showing->values_left) {
        object_most_derived(&target, &target);
        draft->showing->depth++;
        add_part(draft, &target, "*");
        draft->showing->depth--;
    }
}

static void add_container(struct draft *draft, const struct container *container)
{
    struct text *text = &draft->text;
    bool data = draft->showing->options->data;
    if (container->kind == CONTAINER_TEXT && data && !container->damage) {
        scalar_add_string(text, &container->first, container->count, false);
        return;
    }
    text_add(text, container->summary);
    if (container->kind == CONTAINER_TEXT)
        text_format(text, " of length %" PRIu64, container->count);
    if (container->damage) {
        text_format(text, " <corrupt: %s>", container->damage);
    } else if (container->kind == CONTAINER_POINTER) {
        text_format(text, " = {get() = %s}", add_part(draft, &container->first, "get()"));
    } else if (container->kind == CONTAINER_OPTIONAL) {
        text_add(text, !container->count ? " [no contained value]"
                       : data            ? " = {[contained value] = "
                                         : " with a value");
        if (container->count && data)
            text_format(text, "%s}", add_part(draft, &container->first, "[contained value]"));
    } else if (container->count && data) {
        text_add(text, " = ");
        add_elements(draft, container);
    }
}

/* Its other members would show the array's bytes as numbers. */
static bool overlays_array(const struct type *type, const struct type_member *members, size_t count)
{
    for (size_t i = 0; type->kind == KIND_UNION && i < count; i++)
        if (members[i].type->kind == KIND_ARRAY)
            return true;
    return false;
}

static void add_members(struct draft *draft, const struct object *record)
{
    size_t count, shown = 0;
    const struct type_member *members = type_members(record->type, &count);
    if (!draft->showing->options->data && overlays_array(record->type, members, count)) {
        text_add(&draft->text, "{...}");
        return;
    }
    bool is_tuple = count && string_equal(members->name, "__0");
    text_add_char(&draft->text, is_tuple ? '(' : '{');
    for (size_t i = 0; i < count; i++) {
        const struct type_member *member = &members[i];
        struct object field;
        if (member->is_artificial || !object_field(record, member, &field))
            continue;
        if (!begin_item(draft, shown++))
            break;
        const char *name =
            member->is_base ? arena_format(draft->showing->arena, "<%s>", type_name(member->type))
                            : member->name;
        if (name && !is_tuple)
            text_format(&draft->text, "%s = ", name);
        text_add(&draft->text, add_part(draft, &field, name ? name : ""));
    }
    text_add_char(&draft->text, is_tuple ? ')' : '}');
}

static bool is_enum_of_variants(const struct type *type)
{
    size_t count;
    const struct type_member *members = type_members(type, &count);
    return count && (members->is_variant || members->is_discriminant);
}

static void add_variant(struct draft *draft, const struct object *record)
{
    struct object variant;
    size_t count;
    if (!object_variant(record, &variant)) {
        text_add(&draft->text,
                 scalar_state_text(record->held ? OBJECT_OPTIMISED_OUT : OBJECT_NOT_DUMPED));
        return;
    }
    text_add(&draft->text, variant.spelling ? variant.spelling : "");
    type_members(variant.type, &count);
    if (count && draft->showing->options->data)
        add_members(draft, &variant);
    else if (count)
        text_add(&draft->text, "(...)");
}

static void add_record(struct draft *draft, const struct object *record)
{
    struct container container;
    if (record->type->is_incomplete)
        text_add(&draft->text, "<incomplete type>");
    else if (container_open(record, &container))
        add_container(draft, &container);
    else if (is_enum_of_variants(record->type))
        add_variant(draft, record);
    else
        add_members(draft, record);
}

/* Why nothing of it can be read, or NULL. */
static const char *absence_of(const struct object *object)
{
    uint8_t first;
    if (!object->held && environment_holds(object->process, object->address) &&
        !type_is_pointer(object->type))
        return "<in the environment>";
    if (!object->held)
        return object->type->size ? scalar_state_text(object_bytes(object, &first, 1)) : NULL;
    for (size_t i = 0; i < object->held->size; i++)
        if (object->held->known[i])
            return NULL;
    return object->held->pointer_count ? NULL : scalar_state_text(OBJECT_OPTIMISED_OUT);
}

static void add_value(struct draft *draft, const struct object *object)
{
    const struct type *type = object->type;
    const char *absence = absence_of(object);
    struct object target;
    if (absence) {
        text_add(&draft->text, absence);
    } else if (type->kind == KIND_REFERENCE && object_follow(object, &target)) {
        if (!target.held)
            text_format(&draft->text, "@0x%" PRIx64 ": ", target.address);
        const struct shown referred = show(draft->showing, target, "");
        text_add(&draft->text, referred.text);
        draft->shown.parts = referred.parts;
        draft->shown.part_count = referred.part_count;
    } else if (type->kind == KIND_POINTER) {
        add_pointer(draft, object);
    } else if (type->kind == KIND_ARRAY) {
        add_array(draft, object);
    } else if (type_is_record(type)) {
        add_record(draft, object);
    } else if (type->kind == KIND_FUNCTION) {
        text_add_hex(&draft->text, object->address);
    } else {
        scalar_add(&draft->text, object);
    }
}

static struct shown show(struct showing *showing, struct object object, const char *name)
{
    if (showing->options->reads_all_units)
        object_define(&object);
    struct draft draft = {showing,
                          .shown = {.name = arena_string(showing->arena, name),
                                    .type = arena_string(showing->arena, type_name(object.type))}};
    showing->values_left -= showing->values_left > 0;
    if (++showing->depth > DEEPEST)
        text_add(&draft.text, "{...}");
    else
        add_value(&draft, &object);
    showing->depth--;
    draft.shown.text = text_copy(&draft.text, showing->arena);
    text_free(&draft.text);
    return draft.shown;
}
/* NOLINTEND(misc-no-recursion) */

struct shown show_object(const struct object *object, const struct show_options *options)
{
    struct showing showing = {options, object->process->arena, options->most_values, 0};
    return show(&showing, *object, object->spelling ? object->spelling : "");
}
