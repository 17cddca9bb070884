/* Lua 5.4. No symbol leads to a state, so those that run are sought on the thread's stack. */
#include <stdlib.h>

#include "base/sorted.h"
#include "process/memory.h"
#include "process/symtab.h"
#include "runtimes/lua/code.h"
#include "runtimes/runtime.h"
#include "runtimes/script.h"
#include "unwind/step.h"

enum {
    STATE_KIND = 8,
    STATE_STATUS = 10,
    STATE_TOP = 16,
    STATE_CALL = 32,
    STATE_END = 40,
    STATE_STACK = 48
};
enum { STATE_GUARD = 88, STATE_BASE_CALL = 96, THREAD = 8, MOST_STATES = 200 };
enum { CALL_CALLER = 16, CALL_PC = 32, CALL_STATUS = 62, WAS_TAIL_CALL = 1 << 5 };
enum { SCRIPT_CLOSURE = 0x46, C_FUNCTION = 0x16, C_CLOSURE = 0x66, CLOSURE_CODE = 24 };

#define SEARCHED_STACK KIB(256)

struct lua {
    struct module *module;
    const char *release;
    struct map names; /* of closures */
};

struct running_state {
    uint64_t guard, address; /* the first is where its protected call is, on the C stack */
};

static bool detect(struct module *module)
{
    return string_starts_with(module->name, "lua5") || string_equal(module->name, "lua") ||
           string_starts_with(module->name, "liblua");
}

static void *open_interpreter(struct module *module)
{
    struct process *process = module->process;
    struct symbol identity;
    const char *text = symtab_exported(module, "lua_ident", &identity)
                           ? memory_text(process, identity.address)
                           : NULL;
    text = text ? strstr(text, "Lua 5") : NULL;
    if (!text)
        return NULL;
    struct lua *lua = ARENA_NEW(process->arena, struct lua);
    *lua = (struct lua){module, .release = arena_substring(process->arena, text,
                                                           strspn(text, "Lua 0123456789.") - 1)};
    return lua;
}

static bool is_running(struct process *process, uint64_t state)
{
    uint64_t status, top = memory_peek(process, state + STATE_TOP);
    return memory_peek_uint(process, state + STATE_KIND, 1) == THREAD &&
           memory_uint(process, state + STATE_STATUS, 1, &status) && status == 0 && top &&
           top >= memory_peek(process, state + STATE_STACK) &&
           top <= memory_peek(process, state + STATE_END) + 5 * 16 &&
           memory_peek(process, state + STATE_CALL) != state + STATE_BASE_CALL &&
           memory_peek(process, state + STATE_BASE_CALL) ==
               memory_peek(process, state + STATE_STACK);
}

/* Innermost first. A state that is protected on another thread's stack runs there. */
static size_t find_states(const struct script *script, struct running_state states[MOST_STATES])
{
    struct process *process = script->process;
    const struct stack *stack = script->stack;
    uint64_t low = frame_sp(process->arch, &stack->frames[stack->fault_frame]);
    uint64_t high = frame_sp(process->arch, &stack->frames[stack->frame_count - 1]);
    const struct words words =
        memory_words(process, low, low + smaller_of(high - low, SEARCHED_STACK));
    struct map seen = {0};
    size_t count = 0;
    for (size_t i = 0; i < words.count && count < MOST_STATES; i++) {
        uint64_t state = words.values[i];
        if (state % 8 || !dump_mapping_at(process->dump, state) ||
            !map_mark(&seen, state, script->scratch))
            continue;
        uint64_t guard = memory_peek(process, state + STATE_GUARD);
        if (is_running(process, state) && (!guard || guard - low < high - low))
            states[count++] = (struct running_state){guard ? guard : UINT64_MAX, state};
    }
    qsort(states, count, sizeof *states, by_first_member);
    return count;
}

/* The prototype that a call runs, and where in it; 0 for a C function, which is then `*pc`. */
static uint64_t prototype_of(struct process *process, uint64_t call, uint64_t *pc)
{
    uint64_t slot = memory_peek(process, call), value = memory_peek(process, slot);
    uint64_t tag = memory_peek_uint(process, slot + 8, 1);
    uint64_t code = tag == C_FUNCTION ? value : memory_peek(process, value + CLOSURE_CODE);
    *pc = tag == SCRIPT_CLOSURE
              ? (memory_peek(process, call + CALL_PC) - memory_peek(process, code + LUA_CODE)) / 4
              : code;
    *pc -= tag == SCRIPT_CLOSURE && *pc;
    if (tag != SCRIPT_CLOSURE && tag != C_FUNCTION && tag != C_CLOSURE)
        *pc = 0;
    return tag == SCRIPT_CLOSURE ? code : 0;
}

static const char *name_of(struct lua *lua, uint64_t state, uint64_t call, uint64_t prototype)
{
    struct process *process = lua->module->process;
    uint32_t first_line = memory_peek32(process, prototype + LUA_FIRST_LINE);
    uint64_t closure = memory_peek(process, memory_peek(process, call)), pc;
    if (!first_line)
        return "main chunk";
    const char **global = map_get(&lua->names, closure);
    if (!global) {
        global = ARENA_NEW(process->arena, const char *);
        *global = lua_global_name(process, state, closure);
        map_put(&lua->names, closure, (void *)global, process->arena);
    }
    uint64_t status = memory_peek_uint(process, call + CALL_STATUS, 2);
    uint64_t caller = prototype_of(process, memory_peek(process, call + CALL_CALLER), &pc);
    const char *name = *global || !caller || status & WAS_TAIL_CALL
                           ? *global
                           : lua_called_name(process, caller, pc);
    return name ? name : arena_format(process->arena, "function at line %u", first_line);
}

/* The frames outside a call of another module's function lie beyond that module's native frames. */
static size_t host_beyond(const struct script *script, const struct lua *lua, size_t host,
                          const struct module *other)
{
    const struct stack *stack = script->stack;
    size_t at = host;
    while (other && other != lua->module && at < stack->frame_count &&
           stack->frames[at].module != other)
        at++;
    at = at == stack->frame_count ? host : at;
    while (at < stack->frame_count && stack->frames[at].module != lua->module)
        at++;
    return at;
}

static bool add_calls(struct lua *lua, struct script *script, uint64_t state, size_t *host)
{
    struct process *process = script->process;
    uint64_t call = memory_peek(process, state + STATE_CALL), pc;
    for (size_t i = 0; call != state + STATE_BASE_CALL;
         call = memory_peek(process, call + CALL_CALLER), i++) {
        uint64_t prototype = prototype_of(process, call, &pc);
        const char *source =
            prototype ? lua_text(process, memory_peek(process, prototype + LUA_SOURCE)) : NULL;
        if (i == LIMIT_SCRIPT_FRAMES || (!prototype && !pc))
            return false;
        *host = host_beyond(script, lua, *host, prototype ? NULL : process_module_at(process, pc));
        if (prototype)
            script_add(script, *host,
                       (struct frame){.language = "lua",
                                      .function = name_of(lua, state, call, prototype),
                                      .path = !source                            ? NULL
                                              : strchr("@=", *source) && *source ? source + 1
                                                                                 : "[string]",
                                      .line = lua_line(process, prototype, pc)});
    }
    return true;
}

static void frames(void *interpreter, struct script *script)
{
    struct lua *lua = interpreter;
    size_t host = script->stack->fault_frame;
    if (host_beyond(script, lua, host, NULL) >= script->stack->frame_count)
        return;
    if (!string_starts_with(lua->release, "Lua 5.4") || script->process->dump->word_size != 8) {
        script_give_up(script, "this build of %s is not one that corewise can read", lua->release);
        return;
    }
    struct running_state states[MOST_STATES];
    for (size_t i = 0, count = find_states(script, states); i < count; i++)
        if (!add_calls(lua, script, states[i].address, &host))
            script_give_up(script, "a frame of %s is damaged or is not in the core", lua->release);
}

const struct runtime runtime_lua = {
    .detect = detect, .open_interpreter = open_interpreter, .frames = frames};
