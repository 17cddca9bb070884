#include "process/environment.h"

#include <ctype.h>

#include "process/memory.h"
#include "process/symtab.h"

/* Linux's MAX_ARG_STRLEN, and the most that it lets a command and its environment take. */
enum { LONGEST_VARIABLE = 128 * 1024, LARGEST_STRINGS = 6 * 1024 * 1024 };

struct environment {
    uint64_t start, end; /* the strings that the process began with */
    struct bytes strings;
    uint64_t *variables; /* those that it has now, which setenv() puts in the heap */
    size_t count;
};

/* The offset of the first string like NAME=VALUE, or the size. */
static size_t first_assignment(struct bytes strings)
{
    size_t start = 0;
    bool is_name = true;
    for (size_t i = 0; i < strings.size; i++) {
        uint8_t byte = strings.data[i];
        if (is_name && byte == '=' && i > start)
            return start;
        is_name = !byte || (is_name && isgraph(byte) && (i > start || byte != '-'));
        start = byte ? start : i + 1;
    }
    return strings.size;
}

/* The top of the first stack holds random bytes, the arguments, the environment and the program's
 * path. Nothing there says where the arguments end, so one like CC=gcc is taken for a variable. */
static void find_initial(struct process *process, struct environment *environment)
{
    enum { RANDOM_SIZE = 16 };
    uint64_t start = process->dump->start.main_stack;
    uint64_t end = process->dump->start.path;
    if (!start || end <= start + RANDOM_SIZE)
        return;
    start += RANDOM_SIZE;
    size_t size = (size_t)smaller_of(end - start, LARGEST_STRINGS);
    uint8_t *strings = ARENA_ARRAY(process->arena, uint8_t, size);
    size = dump_read(process->dump, start, strings, size);
    size_t first = first_assignment((struct bytes){strings, size});
    environment->strings = (struct bytes){strings + first, size - first};
    environment->start = start + first;
    environment->end = end;
}

/* A program that names `environ` has the only live copy, and the C library's is empty. */
static void find_current(struct module *module, struct environment *environment)
{
    struct process *process = module->process;
    struct symbol symbol;
    uint64_t at = 0;
    if (!symtab_named(module, "__environ", &symbol) || !memory_word(process, symbol.address, &at))
        return;
    size_t word = process->dump->word_size;
    for (uint64_t variable; at && environment->count < LARGEST_STRINGS / word &&
                            memory_word(process, at, &variable) && variable;
         at += word)
        *ARENA_PUSH(process->arena, environment->variables, environment->count) = variable;
}

static bool string_reaches(struct process *process, uint64_t start, uint64_t address)
{
    if (address - start >= LONGEST_VARIABLE)
        return false;
    for (uint64_t byte; start < address; start++)
        if (!memory_uint(process, start, 1, &byte) || byte == 0)
            return false;
    return true;
}

static const struct environment *environment_of(struct process *process)
{
    struct environment *environment = process->environment;
    if (!environment) {
        environment = process->environment = ARENA_NEW(process->arena, struct environment);
        find_initial(process, environment);
        for (size_t i = 0; i < process->module_count; i++)
            find_current(&process->modules[i], environment);
    }
    return environment;
}

struct bytes environment_at_start(struct process *process)
{
    return environment_of(process)->strings;
}

bool environment_holds(struct process *process, uint64_t address)
{
    const struct environment *environment = environment_of(process);
    if (address >= environment->start && address < environment->end)
        return true;
    uint64_t nearest = 0;
    for (size_t i = 0; i < environment->count; i++)
        if (environment->variables[i] <= address)
            nearest = larger_of(nearest, environment->variables[i]);
    return nearest && string_reaches(process, nearest, address);
}
