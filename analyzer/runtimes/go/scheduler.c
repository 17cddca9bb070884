/* Sources: runtime/runtime2.go and runtime/proc.go. */
#include "runtimes/go/scheduler.h"

#include <stdlib.h>

#include "base/escape.h"
#include "binary/symtab/go.h"
#include "process/memory.h"
#include "process/symtab.h"

enum { STRING_WORDS = 2, SLICE_WORDS = 3 };

static struct words words_in(struct module *module, const char *name)
{
    const struct section *section = image_section(module_image(module), name);
    uint64_t start = section ? section->address + module->bias : 0;
    return memory_words(module->process, start, section ? start + section->size : 0);
}

/* Go 1.23 put a word before the status, and Go 1.25 took one out of the gobuf. So the main
 * goroutine is asked: it has number 1, and `stktopsp` lies two words before its status. */
static bool learn_layout(struct go_scheduler *scheduler, uint64_t g)
{
    enum { FIRST_STATUS = 18, LAST_STATUS = 19, STATUS_TO_ID = 8, TOP_REACH = 256 };
    struct process *process = scheduler->module->process;
    size_t word = process->arch->word_size;
    if (memory_field(process, g, G_SCHED_G) != g)
        return false;
    for (size_t status = FIRST_STATUS; status <= LAST_STATUS; status++) {
        uint64_t id, top = memory_field(process, g, status - 2);
        if (memory_field(process, g, G_STACK_HIGH) - top < TOP_REACH &&
            memory_uint(process, g + status * word + STATUS_TO_ID, sizeof id, &id) && id == 1) {
            scheduler->status = status;
            return true;
        }
    }
    return false;
}

static bool is_list(struct go_scheduler *scheduler, const uint64_t *slice)
{
    struct process *process = scheduler->module->process;
    scheduler->list = slice[0];
    scheduler->count = slice[1];
    return slice[0] != 0 && slice[1] != 0 && slice[1] <= slice[2] && slice[2] <= UINT32_MAX &&
           learn_layout(scheduler, memory_peek(process, slice[0]));
}

/* `allgptr` has the same pointer, and whatever follows it may pass for a length. */
static bool ends_well(const struct go_scheduler *scheduler, uint64_t capacity)
{
    struct process *process = scheduler->module->process;
    return memory_field(process, scheduler->list, scheduler->count - 1) != 0 &&
           capacity <= 4 * scheduler->count;
}

/* Without symbols it is the longest slice that begins with the main goroutine. */
static bool find_list(struct go_scheduler *scheduler)
{
    struct module *module = scheduler->module;
    struct symbol symbol;
    struct words words =
        symtab_named(module, "runtime.allgs", &symbol)
            ? memory_words(module->process, symbol.address, symbol.address + symbol.size)
            : words_in(module, ".bss");
    struct go_scheduler trial = *scheduler;
    for (size_t i = 0; i + SLICE_WORDS <= words.count; i++) {
        if (is_list(&trial, &words.values[i]) && trial.count > scheduler->count &&
            (words.count == SLICE_WORDS || ends_well(&trial, words.values[i + 2])))
            *scheduler = trial;
    }
    return scheduler->count > 0;
}

static size_t find_start_pc(const struct go_scheduler *scheduler)
{
    struct module *module = scheduler->module;
    uint64_t g = memory_peek(module->process, scheduler->list);
    for (size_t i = scheduler->status; i + 2 < G_WORDS; i++) {
        uint64_t pc = memory_field(module->process, g, i) - module->bias;
        struct go_function function;
        if (go_function_at(module_image(module), pc, &function) && function.start == pc &&
            string_equal(function.name, "runtime.main"))
            return i;
    }
    return 0;
}

static bool is_string(struct process *process, const uint64_t *string, const char *text)
{
    return string[1] == strlen(text) &&
           string_equal(memory_counted_text(process, string[0], string[1]), text);
}

/* The reasons are renumbered between releases, but for the first few. */
static uint64_t find_wait_reasons(struct module *module)
{
    struct process *process = module->process;
    struct words words = words_in(module, ".data");
    for (size_t i = STRING_WORDS; i + STRING_WORDS + STRING_WORDS <= words.count; i++)
        if (is_string(process, &words.values[i], "GC assist marking") &&
            is_string(process, &words.values[i + STRING_WORDS], "IO wait"))
            return words.address + (i - STRING_WORDS) * process->arch->word_size;
    return 0;
}

bool go_scheduler_find(struct module *module, struct go_scheduler *scheduler)
{
    enum { LAST_WITH_RET = 24 };
    struct crash *crash = module->process->crash;
    const char *version = go_version(module_image(module));
    *scheduler = (struct go_scheduler){.module = module};
    if (!find_list(scheduler)) {
        crash_warn(crash, "runtime-unread",
                   "%s: its goroutines are not shown: they are not in the core, are damaged, or "
                   "%s lays them out in a way that this corewise does not know",
                   module->name, version ? utf8_repaired(version, crash->arena) : "its Go");
        return false;
    }
    const char *minor = version ? strstr(version, "go1.") : NULL;
    bool has_ret = minor && strtoul(minor + strlen("go1."), NULL, 10) <= LAST_WITH_RET;
    scheduler->link_register = G_SCHED_G + 2 + has_ret;
    scheduler->start_pc = find_start_pc(scheduler);
    scheduler->wait_reasons = find_wait_reasons(module);
    return true;
}
