/* libunwind-coredump reads the registers and libunwind takes the steps. Memory and the place of
 * each table come from us: its own handling of files assumes text at offset 0. */
#include "unwind/libunwind_engine.h"

#include "unwind/walk.h"

static bool unavailable(struct process *process, const char *reason)
{
    crash_warn(process->crash, "unwinder-unavailable",
               "libunwind was not used, so all frames are the native unwinder's: %s", reason);
    process->crash->unwinder = "native";
    return false;
}

/* libunwind numbers registers as DWARF does here. On an AArch64 host it gets no further than the
 * first frame. */
#if defined(__x86_64__) && defined(__LP64__)
#define HOST_CPU "x86_64"
#endif

#if defined(HOST_CPU) && __has_include(<libunwind-coredump.h>)

#include <dwarf.h>
#include <libunwind-coredump.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/library.h"
#include "base/map.h"
#include "process/function_range.h"
#include "process/memory.h"

#define COREDUMP(EACH)                                                                             \
    EACH(_UCD_create)                                                                              \
    EACH(_UCD_destroy)                                                                             \
    EACH(_UCD_get_num_threads) EACH(_UCD_select_thread) EACH(_UCD_get_pid) EACH(_UCD_access_reg)

struct coredump_api {
    COREDUMP(LIBRARY_POINTER)
};

/* Exported for perf's sake, but in no header. */
#define unw_dwarf_search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int unw_dwarf_search_unwind_table(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *,
                                  int, void *);

/* The header turns each unw_ name into one that holds the CPU's. */
#define UNWIND(EACH)                                                                               \
    EACH(unw_create_addr_space)                                                                    \
    EACH(unw_destroy_addr_space)                                                                   \
    EACH(unw_set_caching_policy)                                                                   \
    EACH(unw_init_remote) EACH(unw_step) EACH(unw_get_reg) EACH(unw_dwarf_search_unwind_table)

struct unwind_api {
    UNWIND(LIBRARY_POINTER)
};

/* One for a process. */
struct libunwind_session {
    bool usable;
    struct unwind_api api;
    struct map registers; /* by thread ID, as libunwind-coredump read them */
};

/* One for a thread. */
struct run {
    struct process *process;
    const struct unwind_api *api;
    const struct registers *registers;
    unw_addr_space_t space;
    unw_cursor_t cursor;
    bool started;
    int32_t lone_entry[2]; /* stands in for the index of a binary that has none */
};

enum { LONE_ENTRY_ADDRESS = 8, INDEX_HEADER_SIZE = 12, INDEX_ENTRY_SIZE = 8 };

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *data)
{
    (void)space;
    const struct run *run = data;
    *value = 0;
    if (address == LONE_ENTRY_ADDRESS && run->lone_entry[1] != 0) {
        memcpy(value, run->lone_entry, sizeof *value);
        return 0;
    }
    /* It reads whole words, even for the last bytes of a segment. */
    return !write && memory_read(run->process, address, value, sizeof *value) ? 0 : -UNW_EINVAL;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *data)
{
    (void)space;
    const struct run *run = data;
    *value = run->registers->pc;
    bool known = number == UNW_REG_IP || registers_get(run->registers, number, value);
    return !write && known ? 0 : -UNW_EBADREG;
}

static bool describe_index(const struct run *run, struct module *module,
                           unw_dyn_remote_table_info_t *table)
{
    static const uint8_t usual_header[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                           DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const struct segment *index = layout_find(&module_image(module)->layout, PT_GNU_EH_FRAME);
    uint64_t header = index ? index->address + module->bias : 0, entries;
    uint8_t start[sizeof usual_header];
    if (!index || memory_read(run->process, header, start, sizeof start) != sizeof start ||
        memcmp(start, usual_header, sizeof start) != 0 ||
        !memory_uint(run->process, header + INDEX_HEADER_SIZE - 4, 4, &entries))
        return false;
    table->segbase = header;
    table->table_data = header + INDEX_HEADER_SIZE;
    table->table_len = entries * INDEX_ENTRY_SIZE / sizeof(unw_word_t);
    return true;
}

static bool describe_lone_entry(struct run *run, struct module *module, uint64_t pc,
                                unw_dyn_remote_table_info_t *table)
{
    uint64_t fde;
    if (!function_fde_at(module, pc, &fde))
        return false;
    run->lone_entry[1] = (int32_t)(fde - pc);
    table->segbase = pc;
    table->table_data = LONE_ENTRY_ADDRESS;
    table->table_len = 1;
    return true;
}

static int find_procedure(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *procedure,
                          int need_unwind_info, void *data)
{
    struct run *run = data;
    struct module *module = process_module_at(run->process, pc);
    unw_dyn_info_t info = {.start_ip = pc, .end_ip = pc + 1};
    info.format = UNW_INFO_FORMAT_REMOTE_TABLE;
    if (!module || !module_image(module) ||
        !(describe_index(run, module, &info.u.rti) ||
          describe_lone_entry(run, module, pc, &info.u.rti)))
        return -UNW_ENOINFO;
    int result = run->api->unw_dwarf_search_unwind_table(space, pc, &info, procedure,
                                                         need_unwind_info, data);
    run->lone_entry[1] = 0;
    return result;
}

static void put_procedure(unw_addr_space_t space, unw_proc_info_t *procedure, void *data)
{
    (void)space, (void)procedure, (void)data;
}

static int find_dynamic_list(unw_addr_space_t space, unw_word_t *address, void *data)
{
    (void)space, (void)address, (void)data;
    return -UNW_ENOINFO;
}

/* libunwind-coredump trusts the core, and opens every path that it names. */
static bool is_safe_to_hand_over(const struct dump *dump)
{
    enum { MOST_SEGMENTS = 60000 };
    if (dump->holds.only_stacks || dump->gap_count > 0 || dump->mapping_count > MOST_SEGMENTS)
        return false;
    for (size_t i = 0; i < dump->mapping_count; i++) {
        struct stat status;
        const char *path = dump->mappings[i].path;
        if (path && stat(path, &status) == 0 && !S_ISREG(status.st_mode))
            return false;
    }
    return true;
}

static void read_thread(struct libunwind_session *session, const struct coredump_api *api,
                        struct UCD_info *dump, struct process *process)
{
    struct registers *registers = ARENA_NEW(process->arena, struct registers);
    unw_word_t value;
    for (int slot = 0; slot < UNW_REG_IP; slot++)
        if (api->_UCD_access_reg(NULL, slot, &value, 0, dump) == 0)
            registers_set(registers, slot, value);
    if (api->_UCD_access_reg(NULL, UNW_REG_IP, &registers->pc, 0, dump) == 0)
        map_put(&session->registers, (uint64_t)api->_UCD_get_pid(dump), registers, process->arena);
}

static void read_threads(struct libunwind_session *session, const struct coredump_api *api,
                         struct process *process)
{
    char path[32];
    const struct file_span file = dump_file(process->dump);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file.fd);
    struct UCD_info *dump =
        file.start == 0 && is_safe_to_hand_over(process->dump) ? api->_UCD_create(path) : NULL;
    if (!dump)
        return;
    for (int i = 0; i < api->_UCD_get_num_threads(dump); i++) {
        api->_UCD_select_thread(dump, i);
        read_thread(session, api, dump, process);
    }
    api->_UCD_destroy(dump);
}

static bool open_session(struct libunwind_session *session, struct process *process)
{
    if (!string_equal(process->arch->name, HOST_CPU))
        return unavailable(process, "it reads only cores of this machine's CPU, " HOST_CPU);
    struct coredump_api coredump;
    struct error err;
    if (!library_load("libunwind-" HOST_CPU ".so.8", LIBRARY_SYMBOLS(UNWIND), &session->api,
                      &err) ||
        !library_load("libunwind-coredump.so.0", LIBRARY_SYMBOLS(COREDUMP), &coredump, &err))
        return unavailable(process, err.message);
    read_threads(session, &coredump, process);
    return true;
}

static const struct libunwind_session *session_of(struct process *process)
{
    if (!process->libunwind) {
        process->libunwind = ARENA_NEW(process->arena, struct libunwind_session);
        process->libunwind->usable = open_session(process->libunwind, process);
    }
    return process->libunwind;
}

static void start(void *data)
{
    struct run *run = data;
    run->started = run->api->unw_init_remote(&run->cursor, run->space, run) == 0;
}

static void read_caller(struct run *run, struct registers *registers)
{
    *registers = (struct registers){0};
    run->api->unw_get_reg(&run->cursor, UNW_REG_IP, &registers->pc);
    for (int slot = 0; slot < UNW_REG_IP; slot++) {
        unw_word_t value;
        if (run->api->unw_get_reg(&run->cursor, slot, &value) == 0)
            registers_set(registers, slot, value);
    }
}

static enum stop take_step(void *data, struct step *step)
{
    struct run *run = data;
    const struct arch *arch = run->process->arch;
    struct physical_frame *frame = step->frame;
    bool has_cfi = frame->has_cfi == TRUTH_TRUE;
    /* libunwind would run a looping expression for ever. */
    const struct row *row = step->place->site->row;
    if (row && row->cfa.kind == REGISTER_EXPRESSION && step_by_tables(step) == STOP_NO_UNWIND_INFO)
        return STOP_NO_UNWIND_INFO;
    int result = run->started ? run->api->unw_step(&run->cursor) : -UNW_EBADREG;
    if (result <= 0 && !has_cfi)
        return place_lacks_binary(step->place) ? STOP_MODULE_MISSING : STOP_NO_UNWIND_INFO;
    if (result <= 0)
        return result == 0 ? STOP_OUTERMOST : STOP_MEMORY_MISSING;

    struct registers *registers = &step->caller->registers;
    read_caller(run, registers);
    if (!frame->signal_frame)
        registers->known &= arch_kept_by_calls(arch);
    frame->has_cfa = has_cfi;
    frame->cfa = frame_sp(arch, step->caller);
    /* libunwind does not say where the return address was, which the check for cycles asks. */
    bool is_stored = !row || row->return_address.kind != REGISTER_SUM;
    step->return_address_at = is_stored ? frame->cfa - arch->word_size : 0;
    return step_arrive(step, has_cfi ? TRUST_CFI : TRUST_FRAME_POINTER, frame->signal_frame);
}

bool libunwind_walk(struct process *process, const struct dump_thread *thread, bool crashed,
                    struct arena *arena, struct stack *stack)
{
    const struct libunwind_session *session = session_of(process);
    if (!session->usable)
        return false;
    const struct registers *registers = map_get(&session->registers, (uint64_t)thread->tid);
    /* The structure grew from 1.6 to 1.8 under one soname, and the library copies its own size. */
    unw_accessors_t accessors[2] = {{.find_proc_info = find_procedure,
                                     .put_unwind_info = put_procedure,
                                     .get_dyn_info_list_addr = find_dynamic_list,
                                     .access_mem = access_memory,
                                     .access_reg = access_register}};
    struct run run = {.process = process,
                      .api = &session->api,
                      .registers = registers ? registers : &thread->registers,
                      .space = session->api.unw_create_addr_space(accessors, 0)};
    if (!run.space)
        return unavailable(process, "it could not make an address space");
    session->api.unw_set_caching_policy(run.space, UNW_CACHE_GLOBAL);
    walk_thread(process, thread, crashed, &(struct engine){start, take_step, &run}, arena, stack);
    session->api.unw_destroy_addr_space(run.space);
    return true;
}

#else

bool libunwind_walk(struct process *process, const struct dump_thread *thread, bool crashed,
                    struct arena *arena, struct stack *stack)
{
    (void)thread, (void)crashed, (void)arena, (void)stack;
    return unavailable(process, "this corewise was built without it, or not for x86-64");
}

#endif
