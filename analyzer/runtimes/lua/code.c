#include "runtimes/lua/code.h"

#include "process/memory.h"

enum {
    UPVALUE_COUNT = 16,
    CONSTANT_COUNT = 20,
    STEP_COUNT = 28,
    LOCAL_COUNT = 36,
    MARK_COUNT = 40
};
enum {
    CONSTANTS = 56,
    UPVALUES = 80,
    STEPS = 88,
    MARKS = 96,
    LOCALS = 104,
    RECORD_SIZE = 16,
    MOST_RECORDS = 65536
};
enum {
    MOVE = 0,
    GET_UPVALUE = 9,
    GET_GLOBAL = 11,
    GET_FIELD = 14,
    GET_METHOD = 20,
    CALL = 68,
    TAIL_CALL = 69
};
enum {
    FIRST_STORE = 15,
    LAST_STORE = 18,
    FIRST_TEST = 56,
    LAST_TEST = 66,
    FIRST_FALLBACK = 46,
    LAST_FALLBACK = 48,
    LOOKED_BACK = 256
};

const char *lua_text(struct process *process, uint64_t string)
{
    enum { STRING = 4, TEXT = 24 };
    return (memory_peek_uint(process, string + 8, 1) & 15) == STRING
               ? memory_text(process, string + TEXT)
               : NULL;
}

static uint64_t count_of(struct process *process, uint64_t prototype, uint64_t at)
{
    return smaller_of(memory_peek32(process, prototype + at), MOST_RECORDS);
}

/* Each instruction has a step from the line before, and now and then a mark gives the line itself.
 */
uint32_t lua_line(struct process *process, uint64_t prototype, uint64_t pc)
{
    uint64_t marks = memory_peek(process, prototype + MARKS),
             steps = memory_peek(process, prototype + STEPS), from = 0, step;
    uint32_t line = memory_peek32(process, prototype + LUA_FIRST_LINE);
    for (uint64_t i = 0; i < count_of(process, prototype, MARK_COUNT) &&
                         memory_peek32(process, marks + 8 * i) <= pc;
         i++) {
        from = memory_peek32(process, marks + 8 * i) + UINT64_C(1);
        line = memory_peek32(process, marks + 8 * i + 4);
    }
    if (pc >= memory_peek32(process, prototype + STEP_COUNT) || pc + 1 - from > LOOKED_BACK)
        return 0;
    for (; from <= pc && memory_uint(process, steps + from, 1, &step); from++)
        line += (uint32_t)step - (step & 0x80 ? 0x100U : 0);
    return line;
}

static const char *local_name(struct process *process, uint64_t prototype, uint64_t pc,
                              uint64_t slot)
{
    uint64_t local = memory_peek(process, prototype + LOCALS);
    for (uint64_t i = count_of(process, prototype, LOCAL_COUNT); i > 0; i--, local += RECORD_SIZE)
        if (memory_peek32(process, local + 8) <= pc && pc < memory_peek32(process, local + 12) &&
            slot-- == 0)
            return lua_text(process, memory_peek(process, local));
    return NULL;
}

static const char *record_name(struct process *process, uint64_t prototype, uint64_t count_at,
                               uint64_t at, uint64_t index)
{
    return index < count_of(process, prototype, count_at)
               ? lua_text(process, memory_peek(process, memory_peek(process, prototype + at) +
                                                            index * RECORD_SIZE))
               : NULL;
}

/* The last instruction before the call that set its register shows how the function was found. */
const char *lua_called_name(struct process *process, uint64_t prototype, uint64_t pc)
{
    uint64_t code = memory_peek(process, prototype + LUA_CODE);
    uint32_t call = memory_peek32(process, code + 4 * pc), slot = call >> 7 & 0xff;
    for (uint64_t at = pc; ((call & 0x7f) == CALL || (call & 0x7f) == TAIL_CALL) && at-- > 0 &&
                           pc - at < LOOKED_BACK;) {
        uint32_t word = memory_peek32(process, code + 4 * at), operation = word & 0x7f;
        if ((word >> 7 & 0xff) != slot || (operation >= FIRST_STORE && operation <= LAST_STORE) ||
            (operation >= FIRST_TEST && operation <= LAST_TEST) ||
            (operation >= FIRST_FALLBACK && operation <= LAST_FALLBACK))
            continue;
        if (operation == MOVE)
            return local_name(process, prototype, at, word >> 16 & 0xff);
        if (operation == GET_UPVALUE)
            return record_name(process, prototype, UPVALUE_COUNT, UPVALUES, word >> 16 & 0xff);
        bool has_key = operation == GET_GLOBAL || operation == GET_FIELD ||
                       (operation == GET_METHOD && word >> 15 & 1);
        return has_key ? record_name(process, prototype, CONSTANT_COUNT, CONSTANTS, word >> 24)
                       : NULL;
    }
    return NULL;
}

const char *lua_global_name(struct process *process, uint64_t state, uint64_t closure)
{
    enum {
        SHARED = 24,
        REGISTRY = 64,
        TABLE_ORDER = 11,
        TABLE_ARRAY = 16,
        TABLE_NODES = 24,
        NODE_WORDS = 3,
        HIGHEST_ORDER = 14
    };
    uint64_t registry = memory_peek(process, memory_peek(process, state + SHARED) + REGISTRY),
             order;
    uint64_t globals =
        memory_peek(process, memory_peek(process, registry + TABLE_ARRAY) + RECORD_SIZE);
    uint64_t nodes = memory_peek(process, globals + TABLE_NODES);
    if (!memory_uint(process, globals + TABLE_ORDER, 1, &order) || order > HIGHEST_ORDER)
        return NULL;
    for (uint64_t i = 0; i < UINT64_C(1) << order; i++)
        if (memory_peek(process, nodes + 8 * NODE_WORDS * i) == closure)
            return lua_text(process, memory_peek(process, nodes + 8 * NODE_WORDS * i + 16));
    return NULL;
}
