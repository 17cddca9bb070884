#include "process/mapped_modules.h"

/* How many mappings can lie between a binary's header and its code, gaps and guests included. */
enum { MAPPINGS_TO_HEADER = 12, MAPPINGS_OF_ONE_BINARY = 64 };

bool mapping_is_anonymous(const struct mapping *mapping)
{
    const char *path = mapping->path;
    return !path || (mapping->deleted &&
                     (string_equal(path, "/dev/zero") || string_starts_with(path, "/SYSV") ||
                      string_equal(path, "/anon_hugepage")));
}

static bool may_be_code(const struct mapping *mapping)
{
    return mapping->permits_known ? mapping->permits & PERMIT_EXECUTE : mapping->path != NULL;
}

/* Whether the header puts code where the mapping is. This tells the true header from its copies
 * (lld maps a small file's first page several times) and from a binary mapped as data. */
static bool header_explains(const struct module *module, const struct mapping *code)
{
    const struct layout *layout = &module->state->layout;
    for (size_t i = 0; i < layout->count; i++) {
        const struct segment *segment = &layout->segments[i];
        uint64_t start = module->bias + segment->address;
        if (segment->type != PT_LOAD || !(segment->flags & PF_X) || code->end <= start ||
            code->start >= start + segment->memory_size)
            continue;
        if (!code->path || code->start - code->file_offset == start - segment->offset)
            return true;
    }
    return false;
}

/* Code may be anonymous under a header that is not: some programs move theirs to huge pages. */
static bool may_hold_header(const struct mapping *mapping, const struct mapping *code)
{
    return mapping->dumped && (!mapping->path || mapping->file_offset == 0) &&
           (!code->path || string_equal(mapping->path, code->path));
}

/* Mappings below `*unread` are not tried for anonymous code, so that each is read only once. */
static bool find_header(struct process *process, size_t code_index, size_t *unread,
                        struct module *module)
{
    const struct mapping *code = &process->dump->mappings[code_index];
    size_t lowest = code_index - (size_t)smaller_of(code_index, MAPPINGS_TO_HEADER);
    if (!code->path) {
        lowest = (size_t)larger_of(lowest, *unread);
        *unread = code_index + 1;
    }
    for (size_t i = code_index + 1; i-- > lowest;) {
        const struct mapping *mapping = &process->dump->mappings[i];
        if (!may_hold_header(mapping, code))
            continue;
        struct module_state state = {0};
        *module = (struct module){.process = process, .state = &state};
        bool found = module_read_header(module, mapping->start) && header_explains(module, code);
        module->state = found ? arena_copy(process->arena, &state, sizeof state) : NULL;
        if (found) {
            module_set_path(module, mapping_is_anonymous(mapping) ? NULL : mapping->path);
            return true;
        }
    }
    return false;
}

void mapped_modules_add_with_headers(struct process *process)
{
    const struct dump *dump = process->dump;
    struct module last = {0};
    size_t unread = 0;
    for (size_t i = 0; i < dump->mapping_count; i++) {
        const struct mapping *mapping = &dump->mappings[i];
        if (!may_be_code(mapping) || process_binary_at(process, mapping->start))
            continue;
        if (mapping->start < last.end && (!mapping->path || string_equal(mapping->path, last.path)))
            continue;
        struct module module;
        if (find_header(process, i, &unread, &module) &&
            !(last.state && module.start == last.start)) {
            module_list_add(&module);
            last = module;
        }
    }
    module_list_settle(process);
}

/* Whether `upper` can follow `lower` in one loaded binary, and not begin a second copy of it. */
static bool continues(const struct mapping *lower, const struct mapping *upper)
{
    return string_equal(lower->path, upper->path) && upper->start - lower->end <= MIB(4) &&
           (upper->file_offset >= lower->file_offset || !(upper->permits & PERMIT_READ));
}

static const struct mapping *run_start(const struct dump *dump, const struct mapping *mapping)
{
    for (size_t i = 0; i < MAPPINGS_OF_ONE_BINARY; i++, mapping--)
        if (mapping == dump->mappings || !continues(mapping - 1, mapping))
            break;
    return mapping;
}

void mapped_modules_span(struct module *module, const struct mapping *mapping)
{
    const struct dump *dump = module->process->dump;
    const struct mapping *first = run_start(dump, mapping);
    const struct mapping *last = mapping;
    while (last + 1 < dump->mappings + dump->mapping_count &&
           last - first < MAPPINGS_OF_ONE_BINARY && continues(last, last + 1))
        last++;
    module->start = first->start;
    module->end = last->end;
    module->bias = first->start - first->file_offset;
}

static bool has_dumped_headers(const struct process *process)
{
    for (size_t i = 0; i < process->module_count; i++)
        if (process->modules[i].state->layout.count && !process->modules[i].is_vdso)
            return true;
    return false;
}

/* JIT compilers map files of bare code too. */
static bool may_be_binary(const struct process *process, const struct mapping *code,
                          bool headers_dumped)
{
    const struct dump *dump = process->dump;
    const struct mapping *first = run_start(dump, code);
    uint8_t magic[SELFMAG];
    if (first->file_offset == 0 && dump_read(dump, first->start, magic, SELFMAG) == SELFMAG)
        return memcmp(magic, ELFMAG, SELFMAG) == 0 && code->permits_known;
    if (code->permits_known)
        return !headers_dumped || first->dumped || !dump->holds.exact_mappings;
    /* A debugger leaves out code and data files alike, but a binary has data that it wrote to. */
    const struct mapping *end = dump->mappings + dump->mapping_count;
    for (const struct mapping *next = code + 1;
         next < end && next - code < MAPPINGS_TO_HEADER && continues(next - 1, next); next++)
        if (next->permits & PERMIT_WRITE)
            return true;
    return false;
}

void mapped_modules_add_without_headers(struct process *process)
{
    const struct dump *dump = process->dump;
    bool headers_dumped = has_dumped_headers(process);
    uint64_t covered = 0;
    for (size_t i = 0; i < dump->mapping_count; i++) {
        const struct mapping *code = &dump->mappings[i];
        if (!may_be_code(code) || mapping_is_anonymous(code) || code->start < covered ||
            process_binary_at(process, code->start))
            continue;
        struct module span = {.process = process};
        mapped_modules_span(&span, code);
        covered = span.end;
        if (!may_be_binary(process, code, headers_dumped))
            continue;
        struct module module = module_new(process, code->path);
        mapped_modules_span(&module, code);
        module.state->anchor = ANCHOR_MAPPING;
        module.state->code = code;
        module_list_add(&module);
    }
    module_list_settle(process);
}
