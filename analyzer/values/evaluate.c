#include "values/evaluate.h"

#include <ctype.h>
#include <inttypes.h>

#include "values/containers/container.h"
#include "values/scalar_text.h"

struct evaluating {
    const struct scope *scope;
    struct arena *arena;
    struct formula_mistake *mistake;
};

static bool fail(const struct evaluating *evaluating, const struct formula *formula,
                 const char *format, ...) PRINTF_LIKE(3, 4);

static bool fail(const struct evaluating *evaluating, const struct formula *formula,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *evaluating->mistake = (struct formula_mistake){
        formula->column, arena_vformat(evaluating->arena, format, arguments)};
    va_end(arguments);
    return false;
}

static bool fail_to_find(const struct evaluating *evaluating, const struct formula *formula,
                         const char *problem, struct string_list names)
{
    const char *nearest = string_list_nearest(names, formula->name);
    return nearest ? fail(evaluating, formula, "%s `%s`; did you mean `%s`?", problem,
                          formula->name, nearest)
                   : fail(evaluating, formula, "%s `%s`", problem, formula->name);
}

static bool fail_to_read(const struct evaluating *evaluating, const struct formula *formula,
                         const struct object *object)
{
    uint64_t bits;
    const char *state = scalar_state_text(object_bits(object, &bits));
    return state ? fail(evaluating, formula, "a value that this needs is %s", state)
                 : fail(evaluating, formula, "this cannot be done with a `%s`",
                        type_name(object->type));
}

static void define(const struct evaluating *evaluating, struct object *object)
{
    if (evaluating->scope->is_thorough)
        object_define(object);
}

/* A reference stands for what it refers to. */
static void see_through(const struct evaluating *evaluating, struct object *object)
{
    if (object->type->kind == KIND_REFERENCE)
        object_follow(object, object);
    define(evaluating, object);
}

static bool follow(const struct evaluating *evaluating, const struct formula *formula,
                   struct object *object)
{
    struct container container;
    if (container_open(object, &container) && container.kind >= CONTAINER_OPTIONAL) {
        *object = container.first;
        if (container.kind == CONTAINER_OPTIONAL)
            return container.count == 1 || fail(evaluating, formula, "the optional holds no value");
    }
    if (object->type->kind == KIND_ARRAY)
        return object_element(object, 0, object);
    if (!object_follow(object, object))
        return fail_to_read(evaluating, formula, object);
    define(evaluating, object);
    if (evaluating->scope->is_thorough)
        object_most_derived(object, object);
    return true;
}

/* As in gdb, a dot and an arrow do the same. */
static bool take_member(const struct evaluating *evaluating, const struct formula *formula,
                        struct object *object)
{
    const char *name = isdigit((unsigned char)*formula->name)
                           ? arena_format(evaluating->arena, "__%s", formula->name)
                           : formula->name;
    struct container container;
    if (!object->type->is_incomplete && object_member(object, name, object))
        return true;
    if ((type_is_pointer(object->type) ||
         (container_open(object, &container) && container.kind >= CONTAINER_OPTIONAL)) &&
        !follow(evaluating, formula, object))
        return false;
    if (type_is_record(object->type))
        object_variant(object, object);
    if (!object->type->is_incomplete && object_member(object, name, object))
        return true;
    struct string_list names = {0};
    scope_add_member_names(object->type, &names, evaluating->arena);
    return fail_to_find(
        evaluating, formula,
        arena_format(evaluating->arena, "`%s` has no member", type_name(object->type)), names);
}

static bool take_by_key(const struct container *map, uint64_t wanted, struct object *object)
{
    for (size_t i = 0; i < map->item_count; i++) {
        uint64_t key;
        if (object_member_number(&map->items[i], "first", &key) && key == wanted)
            return object_member(&map->items[i], "second", object);
    }
    return false;
}

static bool take_element(const struct evaluating *evaluating, const struct formula *formula,
                         uint64_t index, struct object *object)
{
    struct container container;
    bool is_container = container_open(object, &container);
    if (!is_container || container.kind == CONTAINER_POINTER) {
        *object = is_container ? container.first : *object;
        return object_element(object, (int64_t)index, object) ||
               fail_to_read(evaluating, formula, object);
    }
    if (container.damage)
        return fail(evaluating, formula, "the container is corrupt: %s", container.damage);
    if (container.has_keys)
        return take_by_key(&container, index, object) ||
               fail(evaluating, formula, "no key %" PRId64 " was found in the map", (int64_t)index);
    return container_element(&container, index, object) ||
           fail(evaluating, formula, "there is no element %" PRId64 " among its %" PRIu64,
                (int64_t)index, container.count);
}

static struct object pointer_to(const struct object *target, const struct type *type,
                                uint64_t address)
{
    struct object pointer = object_of_number(target->process, type_pointer_to(type), address);
    pointer.module = target->module;
    return pointer;
}

static bool cast(const struct evaluating *evaluating, const struct formula *formula,
                 struct object *object)
{
    struct object target;
    uint64_t address = object->address;
    if (!scope_type(evaluating->scope, formula->name, &target))
        return fail(evaluating, formula, "there is no type `%s`", formula->name);
    if ((object->type->kind != KIND_ARRAY || object->held) && !object_number(object, &address))
        return fail_to_read(evaluating, formula, object);
    for (uint64_t i = 1; i < formula->number; i++)
        target.type = type_pointer_to(target.type);
    *object = pointer_to(&target, target.type, address);
    return true;
}

static bool find(const struct evaluating *evaluating, const struct formula *formula,
                 struct object *object)
{
    const struct scope *scope = evaluating->scope;
    struct process *process = scope->view.process;
    if (formula->kind == FORMULA_NUMBER) {
        *object = object_of_number(process, type_basic(process, KIND_INTEGER, 8, true, "long long"),
                                   formula->number);
        return true;
    }
    if (formula->kind == FORMULA_REGISTER)
        return scope_register(scope, formula->name, object) ||
               fail_to_find(evaluating, formula, "there is no register",
                            scope_register_names(scope));
    enum truth found = scope_find(scope, formula->name, object);
    if (found == TRUTH_UNKNOWN)
        return fail(evaluating, formula,
                    "several variables are called `%s`; choose a frame in its file", formula->name);
    if (found == TRUTH_TRUE || !scope->is_thorough)
        return found == TRUTH_TRUE;
    return fail_to_find(evaluating, formula,
                        scope->activation
                            ? "there is no variable"
                            : "this frame has no debug information, and there is no global",
                        scope_names(scope));
}

/* NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth. */
static bool evaluate(const struct evaluating *evaluating, const struct formula *formula,
                     struct object *object)
{
    if (!formula->operand)
        return find(evaluating, formula, object);
    if (!evaluate(evaluating, formula->operand, object))
        return false;
    see_through(evaluating, object);
    struct object index;
    uint64_t number;
    switch (formula->kind) {
    case FORMULA_MEMBER:
        return take_member(evaluating, formula, object);
    case FORMULA_INDEX:
        if (!evaluate(evaluating, formula->index, &index))
            return false;
        see_through(evaluating, &index);
        return object_number(&index, &number) ? take_element(evaluating, formula, number, object)
                                              : fail_to_read(evaluating, formula, &index);
    case FORMULA_FOLLOW:
        return follow(evaluating, formula, object);
    case FORMULA_ADDRESS:
        if (object->held || object->bit_size)
            return fail(evaluating, formula, "it has no address, as it is not in memory");
        *object = pointer_to(object, object->type, object->address);
        return true;
    default:
        return cast(evaluating, formula, object);
    }
}

bool evaluate_formula(const struct scope *scope, const struct formula *formula,
                      struct object *object, struct formula_mistake *mistake)
{
    return evaluate(&(struct evaluating){scope, scope->view.process->arena, mistake}, formula,
                    object);
}
