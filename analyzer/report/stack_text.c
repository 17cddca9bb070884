#include "report/stack_text.h"

#include <inttypes.h>

#include "base/map.h"
#include "report/wording.h"

enum {
    LONG_NAME = 60,
    WIDEST_NAME_COLUMN = 52,
    SHORTEST_FOLD = 6, /* repeats, below which showing them is as short */
    SHORTEST_LIBRARY_FOLD = 4,
    THREAD_START_FRAMES = 3, /* the C++ library's, and the C library's two */
    MOST_INNER_ROWS = 20,    /* counted from the culprit */
    MOST_OUTER_ROWS = 5,
    MOST_FOLDED_NAMES = 4,
    MOST_LOCALS = 6,
    INDENT = 7,
};

/* A frame, or a line that stands for several. */
struct row {
    const struct frame *frame;
    uint64_t number; /* of the first frame that it stands for */
    const char *text;
};

struct rows {
    struct row *items;
    size_t count;
    size_t counted, seen; /* frames, for number_of() */
};

static const char *short_name(const struct frame *frame, const struct page *page)
{
    const char *name = frame->function;
    if (!is_present(name))
        return frame->has_pc ? arena_format(page->arena, "0x%" PRIx64, frame->pc) : "?";
    if (page->full || strlen(name) <= LONG_NAME || *name == '<' || strstr(name, "operator<"))
        return name;
    SCOPED(text_free) struct text shorter = {0};
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        if (*at == '<' && depth++ == 0)
            text_add(&shorter, "<...");
        if (*at == '>' && depth)
            depth--;
        if (depth == 0)
            text_add_char(&shorter, *at);
    }
    return depth ? name : text_copy(&shorter, page->arena);
}

const char *stack_short_label(const struct frame *frame, const struct page *page)
{
    return is_present(frame->function) ? short_name(frame, page) : frame_label(frame, page->arena);
}

bool stack_in_system_header(const struct frame *frame)
{
    return frame->path &&
           (strstr(frame->path, "/include/c++/") ||
            (string_starts_with(frame->path, "/usr/") && strstr(frame->path, "/include/")));
}

/* Frames are numbered as the evidence numbers them, which leaves out those that --full added.
 * They are asked for in order. */
static uint64_t number_of(struct rows *rows, const struct thread *thread, size_t index)
{
    for (; rows->counted < index; rows->counted++)
        rows->seen += frame_is_seen(&thread->frames[rows->counted]);
    return rows->seen + (index >= thread->elided_at ? thread->elided_count : 0);
}

/* A line that stands for the frames from `first` on. */
static void add_fold(struct rows *rows, const struct thread *thread, size_t first, const char *text,
                     const struct page *page)
{
    *ARENA_PUSH(page->arena, rows->items, rows->count) =
        (struct row){NULL, number_of(rows, thread, first), text};
}

/* The distinct functions in [first, end). */
static const char *names_between(const struct thread *thread, size_t first, size_t end,
                                 const struct page *page)
{
    struct string_list names = {0};
    for (size_t i = first; i < end && names.count <= MOST_FOLDED_NAMES; i++) {
        const struct frame *frame = &thread->frames[i];
        const char *name = stack_short_label(frame, page);
        if (!frame->signal_frame && !(frame->interpreter && first > 0) &&
            !string_list_has(names, name))
            string_list_add(&names, names.count < MOST_FOLDED_NAMES ? name : "...", page->arena);
    }
    return string_list_join(names, ", ", page->arena);
}

/* Where the run of frames from `first` that only repeat earlier ones ends. */
static size_t end_of_repeats(const struct thread *thread, size_t first, size_t end,
                             const struct map *seen, const struct page *page)
{
    size_t next = first, repeats = 0;
    for (size_t i = first; i < end; i++) {
        if (thread->frames[i].interpreter)
            continue;
        if (!map_get_named(seen, frame_label(&thread->frames[i], page->arena)))
            break;
        next = i + 1;
        repeats++;
    }
    /* The interpreter's frames do not make a few repeats worth folding. */
    bool meets_gap = thread->elided_count && thread->elided_at >= first && thread->elided_at <= end;
    while (repeats && meets_gap && next < thread->elided_at && thread->frames[next].interpreter)
        next++;
    return repeats < SHORTEST_FOLD && repeats < next - first ? first : next;
}

/* Like a debugger, leave out the start-up code that calls main. */
static size_t end_of_interest(const struct thread *thread)
{
    for (size_t i = thread->frame_count; thread->stop == STOP_OUTERMOST && i > thread->fault_frame;
         i--)
        if (string_equal(thread->frames[i - 1].function, "main"))
            return thread->frame_count - i <= MOST_OUTER_ROWS ? i : thread->frame_count;
    return thread->frame_count;
}

static bool is_foreign(const struct frame *frame, const struct frame *culprit)
{
    if (frame->language)
        return false;
    return stack_in_system_header(frame) || frame->linked_runtime || frame->interpreter ||
           ((!frame->line || frame->extra_source) && is_present(frame->module) &&
            !string_equal(frame->module, culprit->module));
}

/* An abort's way through the runtimes, short of the call that the program made. */
static size_t fold_abort(const struct thread *thread, const struct frame *culprit,
                         struct rows *rows, const struct page *page)
{
    size_t first = thread->fault_frame;
    size_t end = first;
    struct string_list names = {0};
    for (; &thread->frames[end + 1] < culprit && is_foreign(&thread->frames[end], culprit) &&
           is_foreign(&thread->frames[end + 1], culprit);
         end++) {
        const struct frame *frame = &thread->frames[end];
        if (is_present(frame->function) && !string_list_has(names, short_name(frame, page)))
            string_list_add(&names, short_name(frame, page), page->arena);
    }
    if (end - first < SHORTEST_LIBRARY_FOLD || !string_list_has(names, "abort") ||
        (thread->elided_count && thread->elided_at <= end))
        return first;
    const char *text = arena_format(page->arena, "%zu frames in libraries: %s", end - first,
                                    string_list_join(names, ", ", page->arena));
    add_fold(rows, thread, first, text, page);
    return end;
}

/* Where the templates from `first` on end, such as those of a std::function or a std::thread. The
 * few frames that start a thread go with them. */
static size_t end_of_templates(const struct thread *thread, size_t first, size_t end,
                               const struct frame *culprit)
{
    if (first == thread->fault_frame || (culprit && &thread->frames[first] <= culprit))
        return first;
    if (thread->elided_count && thread->elided_at >= first)
        end = thread->elided_at;
    size_t next = first;
    while (next < end && stack_in_system_header(&thread->frames[next]))
        next++;
    size_t last = next;
    while (last < end && (!thread->frames[last].line || thread->frames[last].extra_source))
        last++;
    bool starts_thread = next > first && last == thread->frame_count &&
                         last - next <= THREAD_START_FRAMES && thread->stop == STOP_OUTERMOST;
    return starts_thread ? last : next;
}

/* Where the interpreter's own frames from `first` on end. A foreign-function library between two of
 * them goes with them, as do the few frames that start a thread. */
static size_t end_of_interpreter(const struct thread *thread, size_t first, size_t end,
                                 const struct frame *culprit)
{
    if (first == thread->fault_frame || !thread->frames[first].interpreter)
        return first;
    if (thread->elided_count && thread->elided_at > first)
        end = smaller_of(end, thread->elided_at);
    size_t next = first;
    while (next < end && thread->frames[next].interpreter && &thread->frames[next] != culprit)
        next++;
    for (size_t i = next; i < end; i++) {
        const struct frame *frame = &thread->frames[i];
        if (frame->language || frame == culprit ||
            (frame->line && !frame->extra_source && !frame->interpreter))
            return next;
    }
    return end == thread->frame_count && end - next <= THREAD_START_FRAMES ? end : next;
}

static bool lies_between_scripts(const struct thread *thread, size_t first, size_t end)
{
    return thread->frames[first - 1].language &&
           (end == thread->frame_count || thread->frames[end].language);
}

static struct rows fold_repeats(const struct thread *thread, const struct frame *culprit,
                                const struct page *page)
{
    struct arena *arena = page->arena;
    struct rows rows = {0};
    struct map seen = {0};
    size_t end = page->full ? thread->frame_count : end_of_interest(thread);
    size_t i = page->full ? 0 : thread->fault_frame;
    if (i > 0)
        add_fold(&rows, thread, 0,
                 arena_format(arena, "%s in a crash handler: %s",
                              wording_count(i, "frame", "frames", arena),
                              names_between(thread, 0, i, page)),
                 page);
    if (!page->full && culprit)
        i = fold_abort(thread, culprit, &rows, page);
    bool elision_shown = thread->elided_count == 0;
    while (i < end || (!elision_shown && i == thread->elided_at)) {
        size_t next = page->full ? i : end_of_repeats(thread, i, end, &seen, page);
        bool hides_culprit =
            culprit && culprit >= &thread->frames[i] && culprit < &thread->frames[next];
        next = hides_culprit ? (size_t)(culprit - thread->frames) : next;
        bool elides = !elision_shown && thread->elided_at >= i && thread->elided_at <= next;
        if (next - i >= SHORTEST_FOLD || elides) {
            uint64_t count = next - i + (elides ? thread->elided_count : 0);
            const char *text = arena_format(
                arena, "%s%s%s", wording_count(count, "more frame", "more frames", arena),
                next > i ? " of " : "", names_between(thread, i, next, page));
            add_fold(&rows, thread, i, text, page);
            elision_shown |= elides;
            i = next;
            continue;
        }
        next = page->full ? i : end_of_interpreter(thread, i, end, culprit);
        if (next > i) {
            const char *text = arena_format(arena, "%s in the interpreter",
                                            wording_count(next - i, "frame", "frames", arena));
            if (!lies_between_scripts(thread, i, next))
                add_fold(&rows, thread, i, text, page);
            i = next;
            continue;
        }
        next = page->full ? i : end_of_templates(thread, i, end, culprit);
        if (next - i >= SHORTEST_LIBRARY_FOLD) {
            const char *text = arena_format(arena, "%zu frames in the standard library", next - i);
            add_fold(&rows, thread, i, text, page);
            for (; i < next; i++)
                map_put_named(&seen, frame_label(&thread->frames[i], arena), &seen, arena);
            continue;
        }
        struct frame *frame = &thread->frames[i];
        map_put_named(&seen, frame_label(frame, arena), frame, arena);
        const uint64_t number = number_of(&rows, thread, i++);
        *ARENA_PUSH(arena, rows.items, rows.count) = (struct row){frame, number, NULL};
    }
    return rows;
}

static void fold_middle(struct rows *rows, const struct frame *culprit, const struct page *page)
{
    size_t kept = MOST_INNER_ROWS;
    for (size_t i = 0; i < rows->count; i++)
        if (culprit && rows->items[i].frame == culprit)
            kept += i;
    if (rows->count <= kept + MOST_OUTER_ROWS + SHORTEST_FOLD)
        return;
    struct row *outer = &rows->items[rows->count - MOST_OUTER_ROWS];
    uint64_t hidden = outer->number - rows->items[kept].number;
    rows->items[kept] = (struct row){
        .text = arena_format(page->arena, "%s, which --full shows",
                             wording_count(hidden, "more frame", "more frames", page->arena))};
    memmove(&rows->items[kept + 1], outer, MOST_OUTER_ROWS * sizeof *outer);
    rows->count = kept + 1 + MOST_OUTER_ROWS;
}

static const char *remark_on(const struct frame *frame, struct arena *arena)
{
    static const char *const methods[] = {
        [TRUST_CALL_SITE] = "  (call site)",
        [TRUST_PROLOGUE] = "  (prologue)",
        [TRUST_FRAME_POINTER] = "  (frame pointer)",
        [TRUST_SCAN] = "  (guessed by a scan)",
    };
    if (frame->language)
        return arena_format(arena, "  (%s)", frame->language);
    if (frame->inlined)
        return frame->tail_call ? "  (tail call)" : "  (inlined)";
    if (frame->signal_frame)
        return "  (a signal came here)";
    return methods[frame->trust];
}

static void add_arguments(const struct frame *frame, size_t indent, const struct page *page)
{
    SCOPED(text_free) struct text line = {0};
    bool any_known = false;
    for (size_t i = 0; i < frame->arg_count; i++) {
        const struct argument *argument = &frame->args[i];
        if (string_starts_with(argument->name, LOCAL_PREFIX))
            continue;
        text_format(&line, "%s%s=", i ? ", " : "", argument->name);
        value_format(argument->value, &line);
        if (argument->data)
            text_format(&line, " \"%s\"", argument->data);
        any_known |= argument->value.state == VALUE_PRESENT;
    }
    if (any_known)
        page_wrap(page, indent, STYLE_DIM, line.data);
}

static void add_locals(const struct frame *frame, size_t indent, const struct page *page)
{
    for (size_t i = 0, shown = 0; i < frame->local_count && (page->full || shown < MOST_LOCALS);
         i++) {
        const struct local *local = &frame->locals[i];
        if (local->is_argument || !(page->full || local->is_on_line))
            continue;
        const char *line =
            arena_format(page->arena, "%s = %s", local->shown.name, local->shown.text);
        size_t room = PAGE_WIDTH - indent - strlen("...");
        while (strlen(line) > room && ((unsigned char)line[room] & 0xc0) == 0x80)
            room--;
        if (!page->full && strlen(line) > room + strlen("..."))
            line = arena_format(page->arena, "%.*s...", (int)room, line);
        page_pad(page, indent, 0);
        page_line(page, STYLE_DIM, "%s", line);
        shown++;
    }
}

static bool has_data(const struct frame *frame)
{
    for (size_t i = 0; i < frame->arg_count; i++)
        if (frame->args[i].data)
            return true;
    return false;
}

struct columns {
    int number_width;
    size_t name, place;
};

static void add_frame(const struct row *row, bool is_culprit, bool with_arguments,
                      const struct columns *columns, const struct page *page)
{
    const struct frame *frame = row->frame;
    page_add(page, STYLE_ALARM, is_culprit ? "  >" : "   ");
    if (frame_is_seen(frame))
        text_format(page->out, "%*" PRIu64, columns->number_width, row->number);
    page_pad(page, columns->name, 0);
    page_add(page, is_culprit ? STYLE_BOLD : STYLE_PLAIN, short_name(frame, page));
    const char *place = wording_place(frame, page->arena);
    if (*place) {
        page_pad(page, columns->place, 2);
        page_add(page, frame->line ? STYLE_PLAIN : STYLE_DIM, place);
    }
    const char *remark = remark_on(frame, page->arena);
    if (remark)
        page_add(page, frame->trust == TRUST_SCAN ? STYLE_CAUTION : STYLE_DIM, remark);
    text_add_char(page->out, '\n');
    if (with_arguments || has_data(frame))
        add_arguments(frame, columns->name + 2, page);
    if (is_present(frame->source)) {
        page_pad(page, columns->name + 2, 0);
        page_add(page, STYLE_DIM, arena_format(page->arena, "%" PRIu32 " | ", frame->line));
        page_line(page, STYLE_PLAIN, "%s", frame->source + strspn(frame->source, " \t"));
    }
    add_locals(frame, columns->name + 2, page);
}

static struct columns measure(struct rows rows, const struct page *page)
{
    struct columns columns = {.number_width = 2};
    size_t widest = 0;
    uint64_t highest = 0;
    for (size_t i = 0; i < rows.count; i++) {
        if (!rows.items[i].frame)
            continue;
        size_t width = page_width_of(short_name(rows.items[i].frame, page));
        widest = width > widest && width <= WIDEST_NAME_COLUMN ? width : widest;
        highest = rows.items[i].number;
    }
    for (; highest >= 100; highest /= 10)
        columns.number_width++;
    columns.name = INDENT - 2 + (size_t)columns.number_width;
    columns.place = columns.name + widest + 3;
    return columns;
}

void stack_text(const struct thread *thread, const struct frame *culprit, const struct page *page)
{
    struct rows rows = fold_repeats(thread, culprit, page);
    if (!page->full)
        fold_middle(&rows, culprit, page);
    const struct columns columns = measure(rows, page);
    for (size_t i = 0; i < rows.count; i++) {
        const struct row *row = &rows.items[i];
        if (row->frame) {
            bool at_fault =
                row->frame == culprit || row->frame == &thread->frames[thread->fault_frame];
            add_frame(row, row->frame == culprit, page->full || at_fault, &columns, page);
        } else {
            page_pad(page, columns.name - 5, 0);
            page_add(page, STYLE_DIM, "...");
            page_wrap(page, columns.name, STYLE_DIM, row->text);
        }
    }
    if (thread->stop != STOP_OUTERMOST && thread->stop != STOP_UNKNOWN)
        page_wrap(
            page, columns.name, STYLE_CAUTION,
            arena_format(page->arena, "The stack stops here: %s.", stop_phrase(thread->stop)));
}
