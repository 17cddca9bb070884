#include "runtimes/cxx/type_info.h"

#include "base/cursor.h"
#include "code/origin.h"
#include "names/demangle.h"
#include "names/type.h"
#include "process/symtab.h"
#include "values/object.h"

enum { MOST_CLASSES = 64, BASE_IS_VIRTUAL = 1, BASE_OFFSET_SHIFT = 8 };

static uint64_t base_address(const struct backtrace *bt, uint64_t derived,
                             uint64_t offset_and_flags)
{
    unsigned bits = (unsigned)bt->word * 8;
    uint64_t offset =
        (uint64_t)sign_extend(offset_and_flags >> BASE_OFFSET_SHIFT, bits - BASE_OFFSET_SHIFT);
    if (offset_and_flags & BASE_IS_VIRTUAL)
        offset = (uint64_t)sign_extend(
            memory_peek(bt->process, memory_peek(bt->process, derived) + offset), bits);
    return derived + offset;
}

/* Each call adds a class, so MOST_CLASSES bounds the depth too. */
static void add_class(const struct backtrace *bt, uint64_t type_info, uint64_t address,
                      struct object_type *type)
{
    const char *mangled = type_info_name(bt->process, type_info);
    if (!mangled || type->class_count == MOST_CLASSES)
        return;
    *ARENA_PUSH(bt->arena, type->classes, type->class_count) =
        (struct base_class){type_as_written(demangle_type(mangled, bt->arena), bt->arena), address};

    /* The type_info's own dynamic type says what follows the name. */
    uint64_t word = bt->word, rest = type_info + 2 * word;
    const char *kind = type_info_name(
        bt->process, memory_peek(bt->process, memory_peek(bt->process, type_info) - word));
    if (string_equal(kind, "N10__cxxabiv121__vmi_class_type_infoE")) {
        uint64_t count = smaller_of(memory_peek32(bt->process, rest + 4), MOST_CLASSES);
        for (uint64_t entry = rest + 8; count > 0; count--, entry += 2 * word)
            add_class(bt, memory_peek(bt->process, entry),
                      base_address(bt, address, memory_peek(bt->process, entry + word)), type);
    } else if (string_equal(kind, "N10__cxxabiv120__si_class_type_infoE") ||
               string_equal(kind, "St19__iosfail_type_info")) {
        add_class(bt, memory_peek(bt->process, rest), address, type);
    }
}

struct object_type type_info_read(const struct backtrace *bt, uint64_t type_info, uint64_t object)
{
    struct object_type type = {.mangled = type_info_name(bt->process, type_info)};
    add_class(bt, type_info, object, &type);
    if (type.class_count == 0)
        return type;
    /* The library's own class may be spelled as the one that it derives from. */
    if (type.class_count > 1 && string_equal(type.classes[0].name, type.classes[1].name)) {
        type.classes++;
        type.class_count--;
    }
    type.name = type.classes[0].name;
    return type;
}

const char *type_info_thrown(const struct backtrace *bt)
{
    static const char prefix[] = "_ZTI";
    const size_t frame = backtrace_frame_named(bt, "__cxa_throw");
    if (frame == NO_FRAME || frame + 1 >= bt->frame_count || !bt->frames[frame + 1].module)
        return NULL;
    const struct physical_frame *thrower = &bt->frames[frame + 1];
    const struct origin *origin = origin_source(
        origin_at_call(bt->process, &thrower->registers, bt->process->arch->argument_registers[1]),
        true);
    struct symbol symbol = {0};
    if (origin->has_value)
        process_symbol_at(bt->process, origin->value, &symbol);
    else if (origin->kind == ORIGIN_LOAD && origin->base && origin->base->has_value)
        symbol.name = symtab_slot_name(thrower->module, origin->base->value);
    if (!symbol.name || !string_starts_with(symbol.name, prefix))
        return NULL;
    const char *mangled = symbol.name + strlen(prefix);
    return type_as_written(
        demangle_type(arena_substring(bt->arena, mangled, strcspn(mangled, "@")), bt->arena),
        bt->arena);
}

uint64_t type_info_base(const struct object_type *type, const char *name)
{
    for (size_t i = 0; i < type->class_count; i++)
        if (strcmp(type->classes[i].name, name) == 0)
            return type->classes[i].address;
    return 0;
}
