#include "runtimes/cxx/thrown.h"

#include <inttypes.h>

#include "base/cursor.h"
#include "base/escape.h"
#include "base/limits.h"
#include "process/symtab.h"
#include "runtimes/allocator.h"
#include "runtimes/cxx/getter.h"
#include "runtimes/cxx/type_info.h"
#include "runtimes/outline.h"

enum { MOST_NESTED = 8, LARGEST_OBJECT = 256, WHAT_SLOT = 2, ALLOCATION_HEADER = 128 };

static const char *text_of_length(const struct backtrace *bt, uint64_t address, uint64_t length)
{
    const char *text = memory_text(bt->process, address);
    return text && (strlen(text) == length || smaller_of(length, strlen(text)) > LIMIT_MESSAGE_SIZE)
               ? text
               : NULL;
}

/* The string that std::runtime_error and std::logic_error share between copies: the text follows
 * its length, capacity and count of references. So does a std::string of libstdc++'s old ABI. */
static const char *shared_string(const struct backtrace *bt, uint64_t address)
{
    uint64_t text = memory_peek(bt->process, address);
    return text_of_length(bt, text, memory_peek(bt->process, text - 3 * bt->word));
}

static const char *std_string(const struct backtrace *bt, uint64_t address)
{
    uint64_t word = bt->word;
    uint64_t first = memory_peek(bt->process, address),
             length = memory_peek(bt->process, address + word);
    uint64_t third = memory_peek(bt->process, address + 2 * word);
    /* libstdc++: pointer, length, then the capacity or the text itself. */
    if (length > 0 && (first == address + 2 * word ||
                       (third >= length && dump_mapping_at(bt->process->dump, first))))
        return text_of_length(bt, first, length);
    /* libc++: capacity, length and pointer, or twice the length in one byte and then the text. */
    if (first % 2 == 1)
        return length < first ? text_of_length(bt, third, length) : NULL;
    return (first & 0xff) / 2 < 3 * word ? text_of_length(bt, address + 1, (first & 0xff) / 2)
                                         : NULL;
}

static const char *integer_text(const struct backtrace *bt, char code, uint64_t address)
{
    const struct {
        char signed_code, unsigned_code;
        size_t size;
    } integers[] = {{'s', 't', 2}, {'i', 'j', 4}, {'l', 'm', bt->word}, {'x', 'y', 8}};
    for (size_t i = 0; i < COUNT_OF(integers); i++) {
        uint64_t value;
        if (!memory_uint(bt->process, address, integers[i].size, &value))
            continue;
        if (code == integers[i].unsigned_code)
            return arena_format(bt->arena, "%" PRIu64, value);
        if (code == integers[i].signed_code)
            return arena_format(bt->arena, "%" PRId64,
                                sign_extend(value, (unsigned)integers[i].size * 8));
    }
    return NULL;
}

static const char *value_text(const struct backtrace *bt, const struct object_type *type,
                              uint64_t object)
{
    if (string_equal(type->mangled, "PKc") || string_equal(type->mangled, "Pc"))
        return memory_text(bt->process, memory_peek(bt->process, object));
    if (string_equal(type->mangled, "Ss"))
        return shared_string(bt, object);
    if (string_equal(type->name, "std::string"))
        return std_string(bt, object);
    return strlen(type->mangled) == 1 ? integer_text(bt, type->mangled[0], object) : NULL;
}

/* For a pointer that may lead to anything. Another pointer, or what free() leaves in a block, can
 * begin with a few bytes that pass for text. */
static const char *credible_text(const struct backtrace *bt, uint64_t address, uint64_t object)
{
    const char *text = memory_text(bt->process, address);
    if (!text || utf8_repaired(text, bt->arena) != text ||
        dump_mapping_at(bt->process->dump, memory_peek(bt->process, address)))
        return NULL;
    bool placed = address - object < LARGEST_OBJECT || memory_is_constant(bt->process, address);
    return placed || strlen(text) > bt->word ? text : NULL;
}

/* libstdc++'s handler holds what() in a register across its calls to print it. Its other registers
 * hold the type's name and its own strings. */
static const char *what_in_registers(const struct backtrace *bt, const struct object_type *type,
                                     uint64_t object, size_t printer)
{
    struct words registers = backtrace_frame_registers(bt, printer, true);
    const char *found = NULL;
    for (size_t i = 0; i < registers.count; i++) {
        const char *text = credible_text(bt, registers.values[i], object);
        if (!text || string_ends_with(text, type->mangled) || string_equal(text, type->name) ||
            string_starts_with(text, "terminate called") || string_starts_with(text, "  what():"))
            continue;
        if (found && strcmp(found, text) != 0)
            return NULL;
        found = text;
    }
    return found;
}

/* libc++abi's passes "uncaught", the type and what() to a variadic function, which saves them. */
static const char *what_in_arguments(const struct backtrace *bt, size_t printer)
{
    struct words words = backtrace_frame_words(bt, printer - 1);
    for (size_t i = 0; i + 2 < words.count; i++)
        if (string_equal(memory_constant_text(bt->process, words.values[i]), "uncaught"))
            return memory_text(bt->process, words.values[i + 2]);
    return NULL;
}

/* The size of the block from malloc() bounds the object; what lies beyond is not its own. */
static uint64_t object_end(const struct backtrace *bt, uint64_t object)
{
    uint64_t block = object - ALLOCATION_HEADER;
    uint64_t size = allocator_of(bt->process)->stated_size(bt->process, block);
    bool credible = bt->word == 8 && size > ALLOCATION_HEADER && size < KIB(64);
    return credible ? smaller_of(block + size - bt->word, object + LARGEST_OBJECT)
                    : object + 4 * bt->word;
}

static const char *only_string_member(const struct backtrace *bt, uint64_t object)
{
    const char *found = NULL;
    uint64_t end = object_end(bt, object);
    for (uint64_t at = object + bt->word; at < end; at += bt->word) {
        const char *text = at + 3 * bt->word <= end ? std_string(bt, at) : NULL;
        if (text)
            at += 2 * bt->word;
        else if (memory_is_constant(bt->process, memory_peek(bt->process, at)))
            text = credible_text(bt, memory_peek(bt->process, at), object);
        if (text && found)
            return NULL;
        if (text)
            found = text;
    }
    return found;
}

static bool is_programs_own(const struct backtrace *bt, uint64_t method)
{
    struct symbol symbol;
    return process_symbol_at(bt->process, method, &symbol) &&
           !string_starts_with(symbol.name, "_ZNKSt");
}

static const char *what_of(const struct backtrace *bt, const struct exception *exception,
                           const struct object_type *type, size_t printer)
{
    if (!type->name)
        return shared_string(bt, exception->object + bt->word);
    uint64_t base = type_info_base(type, "std::exception");
    if (!base)
        return value_text(bt, type, exception->object);

    uint64_t what = memory_peek(bt->process, memory_peek(bt->process, base) + WHAT_SLOT * bt->word);
    const char *text = memory_text(bt->process, getter_result(bt, what, base));
    if (!text && printer != NO_FRAME && !(text = what_in_arguments(bt, printer)))
        text = what_in_registers(bt, type, exception->object, printer);
    if (text)
        return text;

    struct code_address method = code_address_of(bt->process, what);
    struct string_list literals = outline_literals(method);
    if (literals.count > 0)
        return literals.count == 1 ? literals.items[0] : NULL;
    uint64_t holder = type_info_base(type, "std::runtime_error");
    if (!holder)
        holder = type_info_base(type, "std::logic_error");
    if (holder && !is_programs_own(bt, what))
        return shared_string(bt, holder + bt->word);
    /* Unless its code was seen to hold no literal, a member may be something other than what(). */
    return outline_at(method)->is_complete ? only_string_member(bt, exception->object) : NULL;
}

static struct string_list nested_exceptions(const struct backtrace *bt, struct object_type type)
{
    struct string_list nested = {0};
    while (nested.count < MOST_NESTED) {
        uint64_t base = type_info_base(&type, "std::nested_exception");
        struct exception inner;
        if (!base || !exception_of_object(bt, memory_field(bt->process, base, 1), &inner))
            break;
        type = type_info_read(bt, inner.type, inner.object);
        if (!type.name)
            break;
        const char *what = what_of(bt, &inner, &type, NO_FRAME);
        const char *line = what ? arena_format(bt->arena, "%s: %s", type.name, what) : type.name;
        string_list_add(&nested, utf8_repaired(line, bt->arena), bt->arena);
    }
    return nested;
}

void thrown_describe(const struct backtrace *bt, const struct exception *exception, size_t printer)
{
    struct object_type type = type_info_read(bt, exception->type, exception->object);
    crash_set_text(bt->crash, FACT_EXCEPTION_TYPE, type.name);
    /* The message of an exception that the program had in hand is no evidence, only its data. */
    if (crash_holds(bt->crash, FACT_TERMINATE_CALLED))
        crash_set_text(bt->crash, FACT_EXCEPTION_WHAT, what_of(bt, exception, &type, printer));
    if (!type.name)
        return;
    struct string_list bases = {0};
    for (size_t i = 1; i < type.class_count; i++)
        if (!string_list_has(bases, type.classes[i].name))
            string_list_add(&bases, utf8_repaired(type.classes[i].name, bt->arena), bt->arena);
    crash_set_list(bt->crash, FACT_EXCEPTION_BASES, bases);
    if (crash_holds(bt->crash, FACT_TERMINATE_CALLED))
        crash_set_list(bt->crash, FACT_EXCEPTION_NESTED, nested_exceptions(bt, type));
}
