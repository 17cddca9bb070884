/* From 3.13 the runtime begins with a table of its own offsets, whose order each release changes.
 */
#include "process/memory.h"
#include "process/symtab.h"
#include "runtimes/python/python.h"

enum { OLDEST = 9, FIRST_WITH_TABLE = 13 };

#define OBJECTS                                                                                    \
    .type = 8, .type_name = 24, .length = 16, .bytes = 32, .items = 24, .text_state = 32,          \
    .number = 16, .next_thread = 8

static const struct python_layout built_in[] = {
    {32, 352, .first_thread = 8, .pthread = 176, .current = 24, .code = 32, .caller = 24,
     .position = 104, .locals = 360, .file = 104, .name = 112, .first_line = 40, .lines = 120,
     .local_names = 72, .ascii_text = 48, OBJECTS},
    {32, 352, .first_thread = 8, .pthread = 176, .current = 24, .code = 32, .caller = 24,
     .position = 96, .locals = 352, .file = 104, .name = 112, .first_line = 40, .lines = 120,
     .local_names = 72, .ascii_text = 48, OBJECTS},
    {40, 360, .first_thread = 16, .pthread = 152, .current = 56, .code = 32, .caller = 48,
     .position = 56, .locals = 72, .owner = 68, .file = 112, .name = 120, .first_line = 72,
     .lines = 136, .bytecode = 184, .local_names = 96, .ascii_text = 48, OBJECTS},
    {40, .first_thread = 72, .gil_pointer = 384, .pthread = 136, .current = 56, .caller = 8,
     .position = 56, .locals = 72, .owner = 70, .file = 112, .name = 120, .first_line = 68,
     .lines = 136, .bytecode = 192, .local_names = 96, .ascii_text = 40, OBJECTS},
};

/* Where each part of the table begins, in words; and how far the thread's IDs are into its part. */
static const struct table_shape {
    unsigned interpreter, thread, thread_ids, frame, code, object, type, tuple, floating, bytes,
        text;
} shapes[] = {
    {6, 19, 5, 28, 34, 44, 46, 50, 59, 64, 67},
    {6, 22, 5, 31, 39, 50, 52, 56, 69, 74, 77},
    {6, 22, 8, 39, 47, 58, 60, 68, 81, 86, 89},
};

static bool read_table(struct python *python, const struct table_shape *shape)
{
    enum { WORDS = 100, FIRST_INTERPRETER = 5 };
    const struct words table =
        memory_words(python->process, python->runtime, python->runtime + 8 * (uint64_t)WORDS);
    if (table.count < WORDS)
        return false;
    const uint64_t *at = table.values, *frame = at + shape->frame, *code = at + shape->code;
    python->at = (struct python_layout){
        .first_interpreter = at[FIRST_INTERPRETER],
        .next_interpreter = at[shape->interpreter + 2],
        .first_thread = at[shape->interpreter + 3],
        .gil_pointer = at[shape->interpreter + (python->minor == FIRST_WITH_TABLE ? 8 : 9)],
        .next_thread = at[shape->thread + 2],
        .current = at[shape->thread + 4],
        .pthread = at[shape->thread + shape->thread_ids],
        .caller = frame[1],
        .code = frame[2],
        .position = frame[3],
        .locals = frame[4],
        .owner = frame[5],
        .file = code[1],
        .name = code[2],
        .lines = code[4],
        .first_line = code[5],
        .local_names = code[7],
        .bytecode = code[9],
        .type = at[shape->object + 1],
        .type_name = at[shape->type + 1],
        .items = at[shape->tuple + 1],
        .number = at[shape->floating + 1],
        .length = at[shape->bytes + 1],
        .bytes = at[shape->bytes + 2],
        .text_state = at[shape->text + 1],
        .ascii_text = at[shape->text + 3],
    };
    return memcmp(at, "xdebugpy", 8) == 0 || python->process->dump->big_endian;
}

/* Before 3.11 only functions that were added tell the release, besides the file's name. */
static unsigned minor_of(struct module *module)
{
    struct symbol symbol;
    if (symtab_exported(module, "Py_Version", &symbol))
        return memory_peek32(module->process,
                             symbol.address + (module->process->dump->big_endian ? 4 : 0)) >>
                   16 &
               0xff;
    if (symtab_exports(module, "Py_NewRef"))
        return 10;
    if (symtab_exports(module, "PyFrame_GetCode"))
        return 9;
    return symtab_exports(module, "PyConfig_Clear") ? 8 : 7;
}

void *python_open(struct module *module)
{
    struct process *process = module->process;
    struct symbol runtime, code_type;
    if (!symtab_exported(module, "_PyRuntime", &runtime) ||
        !symtab_exported(module, "PyCode_Type", &code_type))
        return NULL;
    struct python *python = ARENA_NEW(process->arena, struct python);
    *python = (struct python){process, minor_of(module), .runtime = runtime.address,
                              .code_type = code_type.address};
    /* A program that embeds it may hold the copy that is used. */
    if (process->executable && symtab_exported(process->executable, "_PyRuntime", &runtime))
        python->runtime = runtime.address;
    unsigned minor = python->minor;
    bool is_known = minor >= OLDEST && minor < FIRST_WITH_TABLE + COUNT_OF(shapes) &&
                    process->dump->word_size == 8;
    if (is_known && minor < FIRST_WITH_TABLE)
        python->at = built_in[minor - OLDEST];
    else if (!is_known || !read_table(python, &shapes[minor - FIRST_WITH_TABLE]))
        python->problem = arena_format(
            process->arena, "this build of CPython 3.%u is not one that corewise can read", minor);
    return python;
}
