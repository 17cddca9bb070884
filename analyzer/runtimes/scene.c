#include "runtimes/scene.h"

#include "base/cursor.h"
#include "base/limits.h"
#include "binary/function_range.h"
#include "process/memory.h"
#include "unwind/call.h"

enum { FRAME_BYTES = 2048, FIRST_TEXT_READ = 256 };

/* Without its debug files, a shared C library has nameless frames of its own. */
static bool is_plain_c(const struct scene *scene, const struct thread *thread)
{
    const struct module *libc = scene->frames[0].module;
    for (size_t i = thread->fault_frame; i < thread->frame_count; i++) {
        const struct frame *frame = &thread->frames[i];
        bool in_shared_libc =
            libc && !libc->is_executable && string_equal(frame->module, libc->name);
        if (!frame->inlined && !in_shared_libc &&
            (!is_present(frame->symbol) || string_starts_with(frame->symbol, "_Z")))
            return false;
    }
    return thread->stop == STOP_OUTERMOST;
}

bool scene_open(struct scene *scene, const struct subject *subject)
{
    const struct stack *stack = subject->stack;
    const struct thread *thread = crash_thread(subject->crash);
    if (!thread || !subject->process->arch || stack->fault_frame >= stack->frame_count)
        return false;
    *scene = (struct scene){
        .process = subject->process,
        .crash = subject->crash,
        .arena = subject->crash->arena,
        .frames = stack->frames + stack->fault_frame,
        .frame_count = (size_t)smaller_of(stack->frame_count - stack->fault_frame, SCENE_FRAMES),
        .thread_pointer = stack->thread->thread_pointer,
        .word = subject->process->dump->word_size,
    };
    scene->sp = scene_frame_sp(scene, 0);
    scene->plain_c = is_plain_c(scene, thread);
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct frame *frame = &thread->frames[i];
        size_t index = frame->physical - stack->fault_frame;
        if (frame->inlined || index >= scene->frame_count)
            continue;
        scene->functions[index] = is_present(frame->function) ? frame->function : NULL;
        scene->has_source[index] = frame->line != 0 && !frame->extra_source;
    }
    return true;
}

size_t scene_frame_named(const struct scene *scene, const char *name)
{
    for (size_t i = 0; i < scene->frame_count; i++)
        if (string_equal(scene->functions[i], name))
            return i;
    return NO_FRAME;
}

size_t scene_frame_containing(const struct scene *scene, const char *part)
{
    for (size_t i = 0; i < scene->frame_count; i++)
        if (scene->functions[i] && strstr(scene->functions[i], part))
            return i;
    return NO_FRAME;
}

const char *scene_function(const struct scene *scene, size_t frame)
{
    return frame < scene->frame_count ? scene->functions[frame] : NULL;
}

bool scene_function_range(const struct scene *scene, size_t frame, uint64_t *start, uint64_t *end)
{
    if (frame >= scene->frame_count || !scene->frames[frame].module)
        return false;
    const struct physical_frame *physical = &scene->frames[frame];
    return function_range_at(physical->module, physical_frame_address(physical), start, end);
}

bool scene_range_at(const struct scene *scene, uint64_t address, uint64_t *start, uint64_t *end)
{
    address = dump_code_address(scene->process->dump, address);
    struct module *module = process_module_at(scene->process, address);
    return module && function_range_at(module, address, start, end);
}

size_t scene_abort_caller(const struct scene *scene)
{
    size_t caller = scene_frame_named(scene, "abort") + 1;
    return caller < scene->frame_count && !scene->frames[caller].guessed ? caller : NO_FRAME;
}

uint64_t scene_frame_entry(const struct scene *scene, size_t frame)
{
    if (frame + 1 >= scene->frame_count || scene->frames[frame + 1].interrupted)
        return 0;
    struct call call = call_before(scene->process, scene->frames[frame + 1].registers.pc);
    return call.kind == CALL_DIRECT ? call.target : 0;
}

uint64_t scene_frame_sp(const struct scene *scene, size_t frame)
{
    uint64_t sp = 0;
    if (frame < scene->frame_count)
        registers_get(&scene->frames[frame].registers, scene->process->arch->sp_register, &sp);
    return sp;
}

uint64_t scene_word(const struct scene *scene, uint64_t address)
{
    uint64_t value = 0;
    return memory_word(scene->process, address, &value) ? value : 0;
}

uint32_t scene_uint32(const struct scene *scene, uint64_t address)
{
    uint64_t value = 0;
    return memory_uint(scene->process, address, 4, &value) ? (uint32_t)value : 0;
}

struct words scene_words(const struct scene *scene, uint64_t start, uint64_t end)
{
    struct words words = {.address = start};
    if (end <= start)
        return words;
    size_t size = (size_t)smaller_of(end - start, LIMIT_SEARCH_SIZE);
    uint8_t *raw = arena_array(scene->arena, size, 1);
    size = memory_read(scene->process, start, raw, size);
    struct cursor cursor = cursor_over((struct bytes){raw, size}, scene->process->dump->big_endian);
    words.count = size / scene->word;
    words.values = ARENA_ARRAY(scene->arena, uint64_t, words.count);
    for (size_t i = 0; i < words.count; i++)
        words.values[i] = cursor_uint(&cursor, scene->word);
    return words;
}

struct words scene_frame_words(const struct scene *scene, size_t frame)
{
    uint64_t sp = scene_frame_sp(scene, frame);
    uint64_t above = scene_frame_sp(scene, frame + 1);
    if (!sp)
        return (struct words){0};
    return scene_words(scene, sp,
                       above >= sp ? smaller_of(above, sp + FRAME_BYTES) : sp + FRAME_BYTES);
}

struct words scene_frame_registers(const struct scene *scene, size_t frame, bool own)
{
    struct words words = {.values = ARENA_ARRAY(scene->arena, uint64_t, REGISTER_SLOTS)};
    for (int slot = 0; slot < REGISTER_SLOTS && frame < scene->frame_count; slot++) {
        uint64_t value, inherited;
        if (!(scene->process->arch->callee_saved & REGISTER_BIT(slot)) ||
            !registers_get(&scene->frames[frame].registers, slot, &value))
            continue;
        if (own && (frame + 1 == scene->frame_count ||
                    !registers_get(&scene->frames[frame + 1].registers, slot, &inherited) ||
                    inherited == value))
            continue;
        words.values[words.count++] = value;
    }
    return words;
}

bool scene_frame_holds(const struct scene *scene, size_t frame, uint64_t value)
{
    struct words places[] = {scene_frame_words(scene, frame),
                             scene_frame_registers(scene, frame, false)};
    for (size_t p = 0; p < COUNT_OF(places); p++)
        for (size_t i = 0; i < places[p].count; i++)
            if (places[p].values[i] == value)
                return true;
    return false;
}

uint64_t scene_dead_stack(const struct scene *scene, uint64_t size)
{
    const struct mapping *stack = dump_mapping_at(scene->process->dump, scene->sp);
    return stack ? scene->sp - smaller_of(size, scene->sp - stack->start) : scene->sp;
}

bool scene_is_constant(const struct scene *scene, uint64_t address)
{
    const struct mapping *mapping = dump_mapping_at(scene->process->dump, address);
    if (mapping && mapping->permits_known && (mapping->permits & PERMIT_WRITE))
        return false;
    return process_module_at(scene->process, address) != NULL;
}

static bool looks_like_text(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)text[i];
        if (c < ' ' && c != '\n' && c != '\r' && c != '\t' && c != '\033')
            return false;
    }
    return length > 0;
}

char *scene_counted_text(const struct scene *scene, uint64_t address, uint64_t length)
{
    size_t size = (size_t)smaller_of(length, LIMIT_MESSAGE_SIZE);
    char text[LIMIT_MESSAGE_SIZE];
    if (memory_read(scene->process, address, text, size) != size || !looks_like_text(text, size))
        return NULL;
    char *copy = arena_substring(scene->arena, text, size);
    return size < length ? arena_format(scene->arena, "%s...", copy) : copy;
}

char *scene_text(const struct scene *scene, uint64_t address)
{
    char text[LIMIT_MESSAGE_SIZE + 1];
    size_t size = memory_read(scene->process, address, text, FIRST_TEXT_READ);
    if (size == FIRST_TEXT_READ && !memchr(text, '\0', size))
        size = memory_read(scene->process, address, text, sizeof text);
    size_t length = strnlen(text, size);
    return length < size || size == sizeof text ? scene_counted_text(scene, address, length) : NULL;
}

char *scene_constant_text(const struct scene *scene, uint64_t address)
{
    return scene_is_constant(scene, address) ? scene_text(scene, address) : NULL;
}

char *without_line_break(char *text)
{
    for (size_t length = text ? strlen(text) : 0; length > 0 && text[length - 1] == '\n'; length--)
        text[length - 1] = '\0';
    return text;
}
