/* V8 as node 18 and 20 build it, without compressed pointers. It exports most of its layout as
 * constants. A pointer to an object is odd, and a small integer is the upper half of a word. */
#include "base/cursor.h"
#include "base/escape.h"
#include "process/memory.h"
#include "process/symtab.h"
#include "runtimes/runtime.h"
#include "runtimes/script.h"
#include "unwind/step.h"

enum {
    FUNCTION_KINDS = 16,
    FIRST_NOT_STRING = 128,
    ONE_BYTE = 8,
    LONGEST_NAME = 1024,
    DEEPEST_STRING = 64
};
enum { FLAT, JOINED, EXTERNAL, SLICED, THIN = 5 };
/* These are not exported. */
enum {
    BYTECODE_POSITIONS = 32,
    BYTECODE_START = 53,
    SCOPE_LOCAL_COUNT = 24,
    SCOPE_LOCALS = 32,
    MOST_INLINE_NAMES = 75
};

#define LARGEST_SOURCE MIB(32)

/* clang-format off */
#define CONSTANTS(X) \
    X(instance_type, "class_Map__instance_type__uint16_t") \
    X(function_type, "type_JSFunction__JS_FUNCTION_TYPE") \
    X(script_type, "type_Script__SCRIPT_TYPE") \
    X(scope_type, "type_ScopeInfo__SCOPE_INFO_TYPE") \
    X(bytecode_type, "type_BytecodeArray__BYTECODE_ARRAY_TYPE") \
    X(shared, "class_JSFunction__shared__SharedFunctionInfo") \
    X(name_or_scope, "class_SharedFunctionInfo__name_or_scope_info__Object") \
    X(script, "class_SharedFunctionInfo__script_or_debug_info__HeapObject") \
    X(script_name, "class_Script__name__Object") \
    X(source, "class_Script__source__Object") \
    X(length, "class_String__length__int32_t") \
    X(body, "class_SeqOneByteString__chars__char") \
    X(frame_function, "off_fp_function") \
    X(frame_bytecode, "off_fp_bytecode_array") \
    X(frame_offset, "off_fp_bytecode_offset") \
    X(integer_shift, "SmiShiftSize")
/* clang-format on */

struct v8 {
    struct process *process;
    const char *problem;
    struct map lines; /* by bytecode and offset */
#define X(member, name) uint64_t member;
    CONSTANTS(X)
#undef X
};

static bool detect(struct module *module)
{
    return string_equal(module->name, "node") || string_equal(module->name, "nodejs") ||
           string_starts_with(module->name, "libnode.");
}

static bool read_constant(struct module *module, const char *name, uint64_t *value)
{
    struct symbol symbol;
    if (!symtab_exported(module, name, &symbol))
        return false;
    *value = (uint64_t)(int64_t)(int32_t)memory_peek32(module->process, symbol.address);
    return true;
}

static void *open_interpreter(struct module *module)
{
    struct process *process = module->process;
    uint64_t tag;
    if (!read_constant(module, "v8dbg_SmiTag", &tag))
        return NULL;
    struct v8 *v8 = ARENA_NEW(process->arena, struct v8);
    bool is_known = true;
#define X(member, name) is_known &= read_constant(module, "v8dbg_" name, &v8->member);
    CONSTANTS(X)
#undef X
    v8->process = process;
    if (!is_known || v8->integer_shift != 31)
        v8->problem = arena_format(
            process->arena, "the V8 in %s is not that of node 18 or 20, which corewise can read",
            module->name);
    return v8;
}

static uint64_t field(const struct v8 *v8, uint64_t object, uint64_t offset)
{
    return memory_peek(v8->process, object - 1 + offset);
}

/* Larger than any type, for what is no object. */
static uint64_t type_of(const struct v8 *v8, uint64_t object)
{
    uint64_t map = object % 8 == 1 ? field(v8, object, 0) : 0, type;
    return map % 8 == 1 && memory_uint(v8->process, map - 1 + v8->instance_type, 2, &type)
               ? type
               : UINT32_MAX;
}

/* What is read of a string: its text, or only how many line breaks it has. */
struct reading {
    struct text *text;
    uint64_t breaks, budget;
};

static bool read_characters(const struct v8 *v8, uint64_t at, size_t width, uint64_t count,
                            struct reading *reading)
{
    for (uint8_t raw[4096]; count > 0;) {
        size_t size = (size_t)smaller_of(count * width, sizeof raw);
        if (memory_read(v8->process, at, raw, size) != size)
            return false;
        for (size_t i = 0; i < size; i += width) {
            uint32_t code = raw[i] | (width > 1 ? (uint32_t)raw[i + 1] << 8 : 0);
            reading->breaks += code == '\n';
            if (reading->text)
                utf8_add(reading->text, code);
        }
        at += size;
        count -= size / width;
    }
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by the budget. */
static bool read_string(const struct v8 *v8, uint64_t string, uint64_t from, uint64_t count,
                        struct reading *reading)
{
    uint64_t type = type_of(v8, string), first = field(v8, string, v8->body),
             second = field(v8, string, v8->body + 8);
    size_t width = type & ONE_BYTE ? 1 : 2;
    if (!count || type >= FIRST_NOT_STRING || !reading->budget--)
        return !count;
    uint64_t split = (type & 7) == JOINED ? memory_peek32(v8->process, first - 1 + v8->length) : 0;
    uint64_t before = from < split ? smaller_of(count, split - from) : 0;
    switch (type & 7) {
    case FLAT:
        return read_characters(v8, string - 1 + v8->body + from * width, width, count, reading);
    case EXTERNAL:
        return read_characters(v8, second + from * width, width, count, reading);
    case JOINED:
        return read_string(v8, first, from, before, reading) &&
               read_string(v8, second, from + before - split, count - before, reading);
    default:
        return read_string(v8, first, from + ((type & 7) == SLICED ? second >> 32 : 0), count,
                           reading);
    }
}

static const char *text_of(const struct v8 *v8, uint64_t string)
{
    SCOPED(text_free) struct text text = {0};
    uint64_t length = smaller_of(memory_peek32(v8->process, string - 1 + v8->length), LONGEST_NAME);
    return type_of(v8, string) < FIRST_NOT_STRING &&
                   read_string(v8, string, 0, length, &(struct reading){&text, 0, DEEPEST_STRING})
               ? text_copy(&text, v8->process->arena)
               : NULL;
}

/* A scope has its locals' names and then a word for each, and soon after them the function's name
 * and the one that was inferred for it. */
static const char *name_of(const struct v8 *v8, uint64_t shared)
{
    enum { NAME_REACH = 4 };
    uint64_t scope = field(v8, shared, v8->name_or_scope),
             locals = field(v8, scope, SCOPE_LOCAL_COUNT) >> 32;
    const char *name = text_of(v8, scope);
    uint64_t first = SCOPE_LOCALS + 8 * (locals + (locals < MOST_INLINE_NAMES ? locals : 1));
    for (uint64_t i = 0;
         type_of(v8, scope) == v8->scope_type && !is_present(name) && i < NAME_REACH; i++)
        name = text_of(v8, field(v8, scope, first + 8 * i));
    return is_present(name) ? name : "<anonymous>";
}

static int64_t read_zigzag(struct cursor *cursor)
{
    uint64_t bits = cursor_uleb(cursor);
    return (int64_t)(bits >> 1) ^ -(int64_t)(bits & 1);
}

/* Pairs of steps, in the bytecode and in the source. The sign of the first marks a statement. */
static uint32_t line_of(const struct v8 *v8, uint64_t script, uint64_t bytecode, int64_t offset,
                        struct arena *scratch)
{
    uint64_t table = field(v8, bytecode, BYTECODE_POSITIONS), raw = 0;
    size_t size =
        (uint32_t)field(v8, table, 8) ? 0 : (size_t)smaller_of(field(v8, table, 8) >> 32, MIB(1));
    uint8_t *bytes = ARENA_ARRAY(scratch, uint8_t, size + 1);
    struct cursor cursor = cursor_over(
        (struct bytes){bytes, memory_read(v8->process, table - 1 + 16, bytes, size)}, false);
    for (int64_t at = -1; cursor_left(&cursor) && !cursor.failed;) {
        int64_t step = read_zigzag(&cursor);
        at += step < 0 ? -(step + 1) : step;
        if (at > offset && raw)
            break;
        raw += (uint64_t)read_zigzag(&cursor);
    }
    struct reading reading = {.budget = DEEPEST_STRING};
    uint64_t position = (raw >> 1 & 0x3fffffff) - 1;
    return position < LARGEST_SOURCE &&
                   read_string(v8, field(v8, script, v8->source), 0, position, &reading)
               ? (uint32_t)reading.breaks + 1
               : 0;
}

/* Only an interpreted frame says where in its function it is. */
static uint32_t line_in_frame(struct v8 *v8, uint64_t script, uint64_t fp, struct arena *scratch)
{
    struct process *process = v8->process;
    uint64_t bytecode = memory_peek(process, fp + v8->frame_bytecode),
             offset = memory_peek(process, fp + v8->frame_offset);
    if (type_of(v8, bytecode) != v8->bytecode_type || (uint32_t)offset != 0)
        return 0;
    uint32_t *line = map_get(&v8->lines, bytecode ^ offset << 16);
    if (!line) {
        map_put(&v8->lines, bytecode ^ offset << 16, line = ARENA_NEW(process->arena, uint32_t),
                process->arena);
        *line = line_of(v8, script, bytecode, (int64_t)(offset >> 32) - BYTECODE_START, scratch);
    }
    return *line;
}

static void frames(void *interpreter, struct script *script)
{
    struct v8 *v8 = interpreter;
    struct process *process = script->process;
    if (v8->problem) {
        if (script->thread->crashed)
            script_give_up(script, "%s", v8->problem);
        return;
    }
    for (size_t i = 0; i + 1 < script->stack->frame_count; i++) {
        const struct physical_frame *frame = &script->stack->frames[i];
        uint64_t fp, sp = frame_sp(process->arch, frame);
        if (frame->guessed || frame->signal_frame ||
            !registers_get(&frame->registers, process->arch->frame_record.base_register, &fp) ||
            fp - sp >= frame_sp(process->arch, frame + 1) - sp ||
            !(memory_peek(process, fp - 8) & 1))
            continue;
        uint64_t function = memory_peek(process, fp + v8->frame_function);
        uint64_t shared = field(v8, function, v8->shared), source = field(v8, shared, v8->script);
        script->is_interpreter[i] |= !frame->module;
        if (type_of(v8, function) - v8->function_type < FUNCTION_KINDS &&
            type_of(v8, source) == v8->script_type)
            script_add(script, i,
                       (struct frame){.language = "javascript",
                                      .function = name_of(v8, shared),
                                      .path = text_of(v8, field(v8, source, v8->script_name)),
                                      .line = line_in_frame(v8, source, fp, script->scratch)});
    }
}

const struct runtime runtime_v8 = {
    .detect = detect, .open_interpreter = open_interpreter, .frames = frames};
