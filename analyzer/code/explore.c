#include "code/explore.h"

#include "base/heap.h"
#include "base/map.h"
#include "code/reading.h"

enum { MOST_WAITING = 512 };

struct explorer {
    const struct exploration *exploration;
    const struct arch *arch;
    struct arena *arena;
    struct map claimed; /* the addresses that some path has reached, or is waiting at */
    struct code_path *waiting;
    size_t waiting_count, waiting_room;
};

static bool decode(struct process *process, uint64_t pointer, struct instruction *instruction)
{
    bool thumb = process->arch->thumb_status_bit && pointer & 1;
    struct code code = {.address = pointer - thumb, .thumb = thumb};
    instruction->halts = false;
    return code.address % process->arch->instruction_alignment == 0 &&
           code_decode(process, code, instruction) == TRUTH_TRUE;
}

static void put_off(struct explorer *explorer, const struct code_path *path)
{
    if (explorer->waiting_count == MOST_WAITING || map_get(&explorer->claimed, path->address))
        return;
    if (explorer->waiting_count == explorer->waiting_room) {
        explorer->waiting_room = 2 * explorer->waiting_room + 4;
        explorer->waiting =
            heap_resize(explorer->waiting, explorer->waiting_room, sizeof *explorer->waiting);
    }
    map_mark(&explorer->claimed, path->address, explorer->arena);
    explorer->waiting[explorer->waiting_count++] = *path;
}

/* A call that never returns is followed by some other block, whose frame may differ. Taking the
 * lowest address first lets the branches that really lead to that block claim it. */
static void take_lowest(struct explorer *explorer, struct code_path *path)
{
    size_t lowest = 0;
    for (size_t i = 1; i < explorer->waiting_count; i++)
        if (explorer->waiting[i].address < explorer->waiting[lowest].address)
            lowest = i;
    *path = explorer->waiting[lowest];
    if (lowest != --explorer->waiting_count)
        explorer->waiting[lowest] = explorer->waiting[explorer->waiting_count];
}

static bool tell(const struct explorer *explorer, enum event event, const struct code_path *path)
{
    return explorer->exploration->watch(explorer->exploration->data, event, path);
}

/* Takes a jump or a return. True if that ended the exploration. */
static bool leave(struct explorer *explorer, struct code_path *path,
                  const struct instruction *instruction)
{
    symbolic_run(&path->state, explorer->arch, instruction);
    if (!instruction->has_target)
        return tell(explorer,
                    instruction->kind == INSTRUCTION_RETURN ? EVENT_RETURNED : EVENT_JUMPED, path);
    path->address = instruction->target | instruction->target_is_thumb;
    path->governed = 0;
    put_off(explorer, path);
    return false;
}

static bool step_over_call(struct explorer *explorer, struct code_path *path)
{
    symbolic_call(&path->state, explorer->arch);
    path->has_called = true;
    path->sp_at_call = path->state.registers[explorer->arch->sp_register];
    put_off(explorer, path);
    return tell(explorer, EVENT_CALLED, path);
}

/* Runs a path to the end of its block. True if that ended the exploration. */
static bool run_block(struct explorer *explorer, struct code_path *path)
{
    const struct exploration *exploration = explorer->exploration;
    do {
        struct instruction instruction;
        if (tell(explorer, EVENT_INSTRUCTION, path))
            return true;
        if (*exploration->budget == 0)
            return tell(explorer, EVENT_LOST, path);
        if (!decode(exploration->process, path->address, &instruction))
            return !instruction.halts && tell(explorer, EVENT_LOST, path);
        --*exploration->budget;
        bool conditional = instruction.conditional || path->governed > 0;
        path->governed = path->governed > 0 ? path->governed - 1 : instruction.governs;
        path->address += instruction.size;
        path->length++;

        bool leaves = instruction.kind == INSTRUCTION_JUMP ||
                      instruction.kind == INSTRUCTION_BRANCH ||
                      instruction.kind == INSTRUCTION_RETURN;
        if (instruction.kind == INSTRUCTION_CALL)
            return step_over_call(explorer, path);
        if (leaves && conditional) {
            struct code_path taken = *path;
            if (leave(explorer, &taken, &instruction))
                return true;
        } else if (leaves) {
            return leave(explorer, path, &instruction);
        } else if (!conditional) { /* or else it is taken not to run */
            if (instruction.halts)
                return false;
            symbolic_run(&path->state, explorer->arch, &instruction);
        }
    } while (map_mark(&explorer->claimed, path->address, explorer->arena));
    return false;
}

bool explore(const struct exploration *exploration, uint64_t start)
{
    SCOPED(arena_close) struct arena *arena = arena_open();
    struct explorer explorer = {
        .exploration = exploration, .arch = exploration->process->arch, .arena = arena};
    struct code_path path = {.address = start};
    symbolic_start(&path.state);
    map_mark(&explorer.claimed, start, explorer.arena);

    bool ended = run_block(&explorer, &path);
    while (!ended && explorer.waiting_count > 0) {
        take_lowest(&explorer, &path);
        ended = run_block(&explorer, &path);
    }
    free(explorer.waiting);
    return ended;
}
