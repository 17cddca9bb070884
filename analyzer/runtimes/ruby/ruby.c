/* Ruby 3.1. A thread's control frames lie in a row, from the newest up to the end of its stack. */
#include "process/memory.h"
#include "process/symtab.h"
#include "process/thread_storage.h"
#include "runtimes/runtime.h"
#include "runtimes/script.h"

enum { CONTEXT_STACK = 0, CONTEXT_WORDS = 8, CONTEXT_FRAME = 16 };
enum {
    FRAME_SIZE = 64,
    FRAME_PC = 0,
    FRAME_CODE = 16,
    FRAME_ENVIRONMENT = 32,
    ENTERED_FROM_C = 0x20,
    IS_C = 0x80
};
enum { CODE_BODY = 16, BODY_LENGTH = 4, BODY_START = 8, BODY_PATH = 64, BODY_LABEL = 80 };
enum { BODY_RECORDS = 120, BODY_RECORD_COUNT = 136, BODY_RANKS = 144, RECORD_SIZE = 12 };
enum { KIND_MASK = 0x1f, STRING = 5, ARRAY = 7, PLACEMENT_FLAG = 0x2000 };

struct ruby {
    struct module *module;
    uint32_t major, minor;
    uint64_t own_at;  /* of a thread's context, among its thread-locals */
    uint64_t context; /* of the thread at hand */
};

static bool detect(struct module *module)
{
    return string_starts_with(module->name, "ruby") || string_starts_with(module->name, "libruby");
}

static void *open_interpreter(struct module *module)
{
    struct process *process = module->process;
    struct symbol release, own = {0};
    if (!symtab_exported(module, "ruby_api_version", &release))
        return NULL;
    symtab_exported(module, "ruby_current_ec", &own);
    struct ruby *ruby = ARENA_NEW(process->arena, struct ruby);
    *ruby = (struct ruby){module, memory_peek32(process, release.address),
                          memory_peek32(process, release.address + 4), .own_at = own.address};
    return ruby;
}

/* The same flag puts an array's elements inside it, and a string's text outside. */
static const char *text_of(struct process *process, uint64_t value)
{
    uint64_t flags = memory_peek(process, value);
    if ((flags & KIND_MASK) == ARRAY) {
        value = memory_peek(process,
                            flags & PLACEMENT_FLAG ? value + 16 : memory_peek(process, value + 32));
        flags = memory_peek(process, value);
    }
    if ((flags & KIND_MASK) != STRING)
        return NULL;
    return flags & PLACEMENT_FLAG ? memory_counted_text(process, memory_peek(process, value + 24),
                                                        memory_peek(process, value + 16))
                                  : memory_text(process, value + 16);
}

/* How many records begin at or before a position: stored outright for the first ones, and then as
 * a count and a map of bits for each block. */
static uint64_t rank_of(struct process *process, uint64_t table, uint64_t position)
{
    enum {
        STORED = 54,
        IN_A_WORD = 9,
        BLOCKS_AT = 48,
        BLOCK_SIZE = 80,
        BLOCK_BITS = 512,
        BITS_AT = 16
    };
    if (position < STORED)
        return memory_peek(process, table + position / IN_A_WORD * 8) >> position % IN_A_WORD * 7 &
               0x7f;
    uint64_t block = table + BLOCKS_AT + (position - STORED) / BLOCK_BITS * BLOCK_SIZE,
             bit = (position - STORED) % BLOCK_BITS;
    uint64_t rank = memory_peek32(process, block);
    for (uint64_t i = 0; i <= bit / 64; i++)
        rank += (uint64_t)__builtin_popcountll(memory_peek(process, block + BITS_AT + 8 * i)
                                               << (i == bit / 64 ? 63 - bit % 64 : 0));
    return rank;
}

static uint32_t line_of(struct process *process, uint64_t body, uint64_t pc)
{
    uint64_t position = (pc - memory_peek(process, body + BODY_START)) / 8;
    uint64_t count = memory_peek32(process, body + BODY_RECORD_COUNT);
    if (position > memory_peek32(process, body + BODY_LENGTH))
        return 0;
    uint64_t rank = count == 1 ? 1
                               : rank_of(process, memory_peek(process, body + BODY_RANKS),
                                         position - (position > 0));
    return rank - 1 < count ? memory_peek32(process, memory_peek(process, body + BODY_RECORDS) +
                                                         (rank - 1) * RECORD_SIZE)
                            : 0;
}

/* The outermost frame is a dummy. */
static void walk_frames(void *data, struct script_runs *runs)
{
    const struct ruby *ruby = data;
    struct process *process = ruby->module->process;
    uint64_t end = memory_peek(process, ruby->context + CONTEXT_STACK) +
                   8 * memory_peek(process, ruby->context + CONTEXT_WORDS);
    uint64_t at = memory_peek(process, ruby->context + CONTEXT_FRAME);
    bool is_sound = (end - at) % FRAME_SIZE == 0 && (end - at) / FRAME_SIZE <= LIMIT_SCRIPT_FRAMES;
    for (; is_sound && end - at > FRAME_SIZE; at += FRAME_SIZE) {
        uint64_t flags = memory_peek(process, memory_peek(process, at + FRAME_ENVIRONMENT)),
                 pc = memory_peek(process, at + FRAME_PC);
        if (flags & IS_C || !pc)
            continue;
        uint64_t body = memory_peek(process, memory_peek(process, at + FRAME_CODE) + CODE_BODY);
        const struct frame frame = {
            .language = "ruby",
            .function = text_of(process, memory_peek(process, body + BODY_LABEL)),
            .path = text_of(process, memory_peek(process, body + BODY_PATH)),
            .line = line_of(process, body, pc)};
        is_sound = frame.function && frame.path && script_runs_add(runs, frame);
        if (flags & ENTERED_FROM_C)
            script_runs_end_one(runs);
    }
    if (!is_sound)
        script_give_up(runs->script, "a frame of Ruby 3.1 is damaged or is not in the core");
}

static void frames(void *interpreter, struct script *script)
{
    struct ruby *ruby = interpreter;
    if (ruby->major != 3 || ruby->minor != 1 || script->process->dump->word_size != 8) {
        script_give_up(script, "this build of Ruby %u.%u is not one that corewise can read",
                       ruby->major, ruby->minor);
        return;
    }
    uint64_t storage = thread_storage_of(ruby->module, script->stack->thread);
    ruby->context = storage ? memory_peek(script->process, storage + ruby->own_at) : 0;
    if (ruby->context)
        script_add_runs(script, "rb_vm_exec", ruby, walk_frames);
}

const struct runtime runtime_ruby = {
    .detect = detect, .open_interpreter = open_interpreter, .frames = frames};
