#include "values/scope.h"

#include "names/stable.h"
#include "process/symtab.h"
#include "values/globals.h"

enum { MOST_NAMES = 4096, DEEPEST_BASE = 8 };

struct scope scope_of(struct process *process, const struct stack *stack,
                      const struct thread *thread, size_t index,
                      const struct symbol_options *options)
{
    const struct frame *frame = &thread->frames[index];
    struct scope scope = {.view = {process, stack, frame->physical, .options = options}};
    if (frame->tail_call || frame->language || frame->physical >= stack->frame_count ||
        !frame_view_open(&scope.view)) {
        scope.view.place = NULL;
        return scope;
    }
    /* Counted from the physical function, since the runtime's inlined calls may be left out. */
    size_t inside = 0;
    for (const struct frame *at = frame;
         at->inlined && at + 1 < thread->frames + thread->frame_count; at++)
        inside += !at->language;
    const struct code_place *place = scope.view.place;
    struct activation *activation = inside < place->activation_count
                                        ? &place->activations[place->activation_count - 1 - inside]
                                        : NULL;
    if (activation && (!inside || string_equal(activation->function, frame->function)))
        scope.activation = activation;
    return scope;
}

static struct module *module_of(const struct scope *scope)
{
    const struct frame_view *view = &scope->view;
    return view->index < view->stack->frame_count ? view_module(view) : NULL;
}

/* gcc puts two underscores before what a lambda has captured. */
static bool find_in_this(const struct scope *scope, const char *name, struct object *object)
{
    struct object self;
    if (!(variable_named(&scope->view, scope->activation, "this", &self) ||
          variable_named(&scope->view, scope->activation, "__closure", &self)))
        return false;
    if (!object_follow(&self, &self))
        self = object_optimised_out(self.module, type_target(self.type));
    return (scope->is_thorough || !self.type->is_incomplete) &&
           (object_member(&self, name, object) ||
            object_member(&self, arena_format(self.process->arena, "__%s", name), object));
}

static struct name_query query_for(const struct scope *scope, enum name_kind kind, const char *name,
                                   const struct module *module)
{
    bool is_home = scope->activation && module == module_of(scope);
    return (struct name_query){kind, name, is_home ? scope->view.place->unit : NULL,
                               is_home ? scope->activation->function : NULL, !scope->is_thorough};
}

static enum truth find_in_module(const struct scope *scope, struct module *module, const char *name,
                                 struct object *object)
{
    struct name_query query = query_for(scope, NAME_VARIABLE, name, module);
    if (!module_image(module))
        return TRUTH_FALSE;
    enum truth found = global_find(module, &query, scope->view.stack->thread, object);
    struct indexed_name entry;
    query.kind = NAME_ENUMERATOR;
    if (found != TRUTH_FALSE || !scope->is_thorough ||
        (found = name_index_find(module, &query, &entry)) != TRUTH_TRUE)
        return found;
    const struct type *type = type_at(module, &entry.entry);
    const char *own = unqualified_name(name);
    size_t count;
    const struct enumerator *all = type_enumerators(type, &count);
    for (size_t i = 0; i < count; i++) {
        if (string_equal(all[i].name, own)) {
            *object = object_of_number(module->process, type, all[i].value);
            return TRUTH_TRUE;
        }
    }
    return TRUTH_FALSE;
}

/* Only a module that has the symbol is worth reading; and without DWARF it still has an address. */
static enum truth find_elsewhere(const struct scope *scope, const char *name, struct object *object)
{
    struct process *process = scope->view.process;
    for (size_t i = 0; i < process->module_count; i++) {
        struct module *module = &process->modules[i];
        struct symbol symbol;
        if (!symtab_named(module, name, &symbol))
            continue;
        enum truth found =
            symbol.is_function ? TRUTH_FALSE : find_in_module(scope, module, name, object);
        if (found != TRUTH_FALSE || symbol.address < module->start)
            return found;
        *object = object_at(
            module,
            type_basic(process, symbol.is_function ? KIND_FUNCTION : KIND_VOID, 0, false, NULL),
            symbol.address);
        return TRUTH_TRUE;
    }
    return TRUTH_FALSE;
}

enum truth scope_find(const struct scope *scope, const char *name, struct object *object)
{
    if (scope->activation && (variable_named(&scope->view, scope->activation, name, object) ||
                              find_in_this(scope, name, object)))
        return TRUTH_TRUE;
    name += string_starts_with(name, "::") ? 2 : 0;
    struct module *program = scope->view.process->executable;
    enum truth found = find_in_module(scope, module_of(scope), name, object);
    if (found == TRUTH_FALSE && scope->is_thorough && program != module_of(scope))
        found = find_in_module(scope, program, name, object);
    return found == TRUTH_FALSE && scope->is_thorough ? find_elsewhere(scope, name, object) : found;
}

/* A vector is shown as its bytes' two halves. */
static bool find_float_register(const struct scope *scope, const char *name, struct object *object)
{
    struct process *process = scope->view.process;
    for (const struct float_bank *bank = process->arch->floats.banks; bank->prefix; bank++) {
        uint64_t index;
        if (!string_starts_with(name, bank->prefix) ||
            !string_to_number(name + strlen(bank->prefix), &index) || index >= bank->count)
            continue;
        uint64_t number = 0;
        while ((bank->order ? bank->order[number] : number) != index)
            number++;
        struct bytes bytes = location_float_register(&scope->view, bank->first + number);
        struct held_value *held = ARENA_NEW(process->arena, struct held_value);
        *held = (struct held_value){
            arena_copy(process->arena, bytes.data, bytes.size),
            memset(ARENA_ARRAY(process->arena, uint8_t, bank->size), UINT8_MAX, bank->size),
            .size = bytes.size};
        bool is_x87 = string_equal(bank->prefix, "st");
        const struct type *type =
            type_basic(process, KIND_FLOAT, is_x87 ? bank->size : smaller_of(bank->size, 8), true,
                       is_x87            ? "long double"
                       : bank->size == 4 ? "float"
                                         : "double");
        *object = (struct object){
            process, .held = held,
            .type = type->size < bank->size ? type_array_of(type, 2, process->arena) : type};
        return true;
    }
    return false;
}

bool scope_register(const struct scope *scope, const char *name, struct object *object)
{
    struct process *process = scope->view.process;
    const struct arch *arch = process->arch;
    if (!arch || scope->view.index >= scope->view.stack->frame_count)
        return false;
    const struct physical_frame *frame = &scope->view.stack->frames[scope->view.index];
    int slot = string_equal(name, "sp") ? arch->sp_register : 0;
    while (!string_equal(name, "sp") && slot < REGISTER_SLOTS &&
           !string_equal(arch->register_names[slot], name))
        slot++;
    bool is_pc = string_equal(name, "pc") || string_equal(name, "rip") || string_equal(name, "eip");
    if (slot == REGISTER_SLOTS && !is_pc)
        return find_float_register(scope, name, object);
    const struct type *type = type_pointer_to(type_basic(process, KIND_VOID, 0, false, NULL));
    uint64_t value = frame->registers.pc;
    bool is_kept = is_pc || frame->interrupted || REGISTER_BIT(slot) & arch_kept_by_calls(arch);
    bool is_known = is_pc || (is_kept && registers_get(&frame->registers, slot, &value));
    *object = object_of_number(process, type, value);
    if (!is_known)
        object->held = ARENA_NEW(process->arena, struct held_value);
    return true;
}

static const struct type *basic_type(struct process *process, const char *name)
{
    static const struct {
        const char *name;
        enum type_kind kind;
        unsigned size; /* 0 for a word */
    } types[] = {{"char", KIND_CHARACTER, 1},    {"short", KIND_INTEGER, 2},
                 {"int", KIND_INTEGER, 4},       {"long", KIND_INTEGER, 0},
                 {"long long", KIND_INTEGER, 8}, {"float", KIND_FLOAT, 4},
                 {"double", KIND_FLOAT, 8},      {"bool", KIND_BOOL, 1},
                 {"void", KIND_VOID, 1},         {"unsigned", KIND_INTEGER, 4}};
    const char *bare = name + (string_starts_with(name, "unsigned ") ? strlen("unsigned ") : 0);
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (string_equal(types[i].name, bare))
            return type_basic(process, types[i].kind,
                              types[i].size ? types[i].size : process->dump->word_size,
                              !string_starts_with(name, "unsigned"), name);
    return NULL;
}

bool scope_type(const struct scope *scope, const char *name, struct object *object)
{
    struct process *process = scope->view.process;
    name += string_starts_with(name, "const ") ? strlen("const ") : 0;
    *object = (struct object){process, .type = basic_type(process, name)};
    static const char *const keywords[] = {"struct ", "class ", "union ", "enum "};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        name += string_starts_with(name, keywords[i]) ? strlen(keywords[i]) : 0;
    for (size_t i = 0; !object->type && i < process->module_count + 2; i++) {
        object->module = i == 0   ? module_of(scope)
                         : i == 1 ? process->executable
                                  : &process->modules[i - 2];
        if (module_image(object->module))
            object->type = type_named(object->module, name);
    }
    return object->type != NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_BASE. */
static void add_members(const struct type *record, int depth, struct string_list *names,
                        struct arena *arena)
{
    size_t count = 0;
    const struct type_member *members = type_members(record, &count);
    for (size_t i = 0; i < count && names->count < MOST_NAMES; i++) {
        string_list_add(names, members[i].name ? members[i].name : "", arena);
        if (!members[i].name && depth < DEEPEST_BASE)
            add_members(members[i].type, depth + 1, names, arena);
    }
}

void scope_add_member_names(const struct type *record, struct string_list *names,
                            struct arena *arena)
{
    add_members(record, 0, names, arena);
}

struct string_list scope_names(const struct scope *scope)
{
    struct arena *arena = scope->view.process->arena;
    struct string_list names = {0};
    for (int i = 0; scope->activation && i < 2; i++) {
        const struct variable_list *list =
            (i ? variables_parameters : variables_locals)(&scope->view, scope->activation);
        for (const struct variable *at = list->items; at && at < list->items + list->count; at++) {
            string_list_add(&names, at->name, arena);
            if (string_equal(at->name, "this"))
                scope_add_member_names(type_target(at->type), &names, arena);
        }
    }
    if (module_image(module_of(scope)))
        name_index_list(module_of(scope), NAME_VARIABLE, &names, arena);
    return names;
}

struct string_list scope_register_names(const struct scope *scope)
{
    const struct process *process = scope->view.process;
    struct string_list names = {0};
    for (int slot = 0; process->arch && slot < REGISTER_SLOTS; slot++)
        if (process->arch->register_names[slot])
            string_list_add(&names, process->arch->register_names[slot], process->arena);
    return names;
}
