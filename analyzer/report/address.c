#include "report/address.h"

#include <inttypes.h>

#include "base/escape.h"
#include "model/report_json.h"

static void add_row(struct text *out, const char *label, const char *value)
{
    if (is_present(value))
        escape_line(out, "  %-9s %s", label, value);
}

static const char *plus(const char *name, uint64_t offset, struct arena *arena)
{
    return is_present(name) && offset ? arena_format(arena, "%s+%#" PRIx64, name, offset) : name;
}

static const char *summary(const struct address_record *record, struct arena *arena)
{
    const char *module = plus(record->module, record->offset, arena);
    if (is_present(record->symbol))
        return arena_format(arena, "%s in %s", plus(record->symbol, record->symbol_offset, arena),
                            record->module);
    if (is_present(module))
        return module;
    return record->kind ? record->kind : "the core does not say what is there";
}

static void add_frames(struct text *out, const struct address_record *record, struct arena *arena)
{
    for (size_t i = 0; i < record->frame_count; i++) {
        const struct frame *frame = &record->frames[i];
        const char *function = is_present(frame->function) ? frame->function : "?";
        const char *place = function;
        if (is_present(frame->path))
            place = arena_format(arena, "%s at %s", place, frame->path);
        if (is_present(frame->path) && frame->line)
            place = arena_format(arena, "%s:%" PRIu32, place, frame->line);
        if (is_present(frame->path) || record->frame_count > 1)
            add_row(out, i == 0 ? "Source" : "",
                    i == 0 ? place : arena_format(arena, "inlined into %s", place));
    }
}

static void add_record(struct text *out, const struct address_record *record, struct arena *arena)
{
    escape_line(out, "0x%" PRIx64 "  %s", record->address, summary(record, arena));
    if (record->end)
        add_row(out, "Mapping",
                arena_format(arena, "0x%" PRIx64 "-0x%" PRIx64 " %s %s", record->start, record->end,
                             record->perms ? record->perms : "????",
                             record->kind ? record->kind : ""));
    if (is_present(record->mapped_file))
        add_row(out, "File",
                arena_format(arena, "%s, at offset 0x%" PRIx64, record->mapped_file,
                             record->file_offset));
    else if (!string_equal(record->module_path, record->module))
        add_row(out, "File", record->module_path);
    if (is_present(record->module))
        add_row(out, "Module",
                arena_format(arena, "%s+0x%" PRIx64, record->module, record->offset));
    add_row(out, "Section", record->section);
    if (record->block)
        add_row(out, "Block",
                arena_format(arena, "0x%" PRIx64 "+%" PRIu64 ", %s, %s%s%s", record->block,
                             record->address - record->block,
                             record->block_size ? size_in_words(record->block_size, arena)
                                                : "unused space",
                             record->is_free ? "free" : "in use", record->block_type ? ": " : "",
                             record->block_type ? record->block_type : ""));
    add_row(out, "Held by", record->owner);
    add_frames(out, record, arena);
    if (record->bound)
        add_row(out, "PLT stub",
                arena_format(arena, "for %s, bound to 0x%" PRIx64 " (%s)", record->plt_target,
                             record->bound->address, summary(record->bound, arena)));
    else if (is_present(record->plt_target))
        add_row(out, "PLT stub", arena_format(arena, "for %s", record->plt_target));
}

void render_addresses_text(const struct address_record *records, size_t count,
                           const struct crash *crash, struct text *out)
{
    for (size_t i = 0; i < count; i++) {
        text_add(out, i ? "\n" : "");
        add_record(out, &records[i], crash->arena);
    }
    text_add(out, crash->warning_count ? "\n" : "");
    for (size_t i = 0; i < crash->warning_count; i++)
        escape_line(out, "Warning: %s", crash->warnings[i].message);
}

static void put_source(struct json_writer *json, const struct frame *frame)
{
    json_put_text(json, "function", frame->function);
    if (is_present(frame->path)) {
        json_put_text(json, "file", path_basename(frame->path));
        json_put_text(json, "path", frame->path);
    }
    if (frame->line)
        json_put_int(json, "line", frame->line);
}

static void put_place(struct json_writer *json, const struct address_record *record)
{
    json_put_address(json, "address", record->address);
    json_put_text(json, "module", record->module);
    if (is_present(record->module)) {
        json_put_text(json, "module_path", record->module_path);
        json_put_address(json, "offset", record->offset);
    }
    json_put_text(json, "section", record->section);
    json_put_text(json, "symbol", record->symbol);
    if (is_present(record->symbol))
        json_put_address(json, "symbol_offset", record->symbol_offset);
}

static void put_mapping(struct json_writer *json, const struct address_record *record)
{
    json_open_object(json, "mapping");
    json_put_text(json, "kind", record->kind);
    json_put_text(json, "perms", record->perms);
    if (record->end) {
        json_put_address(json, "start", record->start);
        json_put_address(json, "end", record->end);
    }
    json_put_text(json, "file", record->mapped_file);
    if (is_present(record->mapped_file))
        json_put_address(json, "file_offset", record->file_offset);
    json_close_object(json);
}

static void put_record(struct json_writer *json, const struct address_record *record)
{
    json_open_object(json, NULL);
    put_place(json, record);
    put_mapping(json, record);
    if (record->frame_count)
        put_source(json, &record->frames[0]);
    json_open_array(json, "frames");
    for (size_t i = 0; i < record->frame_count; i++) {
        json_open_object(json, NULL);
        put_source(json, &record->frames[i]);
        json_put_bool(json, "inlined", record->frames[i].inlined);
        json_close_object(json);
    }
    json_close_array(json);
    if (record->block) {
        json_open_object(json, "block");
        json_put_address(json, "address", record->block);
        json_put_int(json, "size", (int64_t)record->block_size);
        json_put_bool(json, "free", record->is_free);
        json_put_text(json, "type", record->block_type);
        json_put_text(json, "owner", record->owner);
        json_close_object(json);
    }
    json_put_text(json, "plt_target", record->plt_target);
    if (record->bound) {
        json_open_object(json, "bound_to");
        put_place(json, record->bound);
        json_close_object(json);
    }
    json_close_object(json);
}

void render_addresses_json(const struct address_record *records, size_t count,
                           const struct crash *crash, struct text *out)
{
    struct json_writer json = json_open_document(out, 3);
    json_open_array(&json, "addresses");
    for (size_t i = 0; i < count; i++)
        put_record(&json, &records[i]);
    json_close_array(&json);
    json_put_warnings(&json, crash);
    json_close_object(&json);
}
