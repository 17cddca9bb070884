/* From HotSpot's methods and compiled scopes to names and lines. */
#include "process/memory.h"
#include "runtimes/jvm/hotspot.h"

enum { MOST_LINE_ENTRIES = 65536, MOST_PLACES = 1 << 20, LONG_STEP = 255 };

struct stream {
    struct hotspot *hotspot;
    uint64_t at;
};

static uint64_t read_byte(struct stream *stream)
{
    return memory_peek_uint(stream->hotspot->process, stream->at++, 1);
}

/* Base 64, ended by a byte below 192. Since JDK 20 no byte is 0, so each is one more. */
static uint32_t read_number(struct stream *stream)
{
    uint64_t sum = 0, byte = UINT8_MAX;
    for (unsigned i = 0; i < 5 && byte >= 192; i++)
        sum += ((byte = read_byte(stream)) - (stream->hotspot->release >= 20)) << 6 * i;
    return (uint32_t)sum;
}

static int64_t read_signed(struct stream *stream)
{
    uint32_t number = read_number(stream);
    return (int32_t)(number >> 1 ^ -(number & 1));
}

/* A byte has five bits of a step in the bytecode, and three of one in the lines. */
static uint32_t line_of(struct hotspot *hotspot, uint64_t fixed, int64_t index)
{
    uint64_t flags = hotspot_has(hotspot, "ConstMethod._flags")
                         ? hotspot_read(hotspot, fixed, "ConstMethod._flags", 2)
                         : hotspot_read(hotspot, fixed, "ConstMethod._flags._flags", 4);
    struct stream stream = {hotspot, fixed + hotspot_place(hotspot, "ConstMethod") +
                                         hotspot_read(hotspot, fixed, "ConstMethod._code_size", 2)};
    int64_t at = 0, line = 0, best_at = -1, best = 0;
    for (uint64_t i = 0, byte; flags & 1 && i < MOST_LINE_ENTRIES && (byte = read_byte(&stream));
         i++) {
        at += byte == LONG_STEP ? read_signed(&stream) : (int64_t)(byte >> 3);
        line += byte == LONG_STEP ? read_signed(&stream) : (int64_t)(byte & 7);
        if (at <= index && at > best_at) {
            best_at = at;
            best = line;
        }
    }
    return best > 0 ? (uint32_t)best : 0;
}

static char *text_of(struct hotspot *hotspot, uint64_t symbol)
{
    return memory_counted_text(hotspot->process, symbol + hotspot_place(hotspot, "Symbol._body"),
                               hotspot_read(hotspot, symbol, "Symbol._length", 2));
}

static const char *constant_text_of(struct hotspot *hotspot, uint64_t pool, uint64_t index)
{
    return index ? text_of(hotspot,
                           memory_peek(hotspot->process,
                                       pool + hotspot_place(hotspot, "ConstantPool") + 8 * index))
                 : NULL;
}

struct frame hotspot_frame(struct hotspot *hotspot, uint64_t method, int64_t index)
{
    uint64_t fixed = hotspot_read(hotspot, method, "Method._constMethod", 8),
             pool = hotspot_read(hotspot, fixed, "ConstMethod._constants", 8);
    const char *name =
        constant_text_of(hotspot, pool, hotspot_read(hotspot, fixed, "ConstMethod._name_index", 2));
    char *owner = text_of(
        hotspot, hotspot_read(hotspot, hotspot_read(hotspot, pool, "ConstantPool._pool_holder", 8),
                              "Klass._name", 8));
    for (char *slash = owner; slash && (slash = strchr(slash, '/'));)
        *slash = '.';
    /* A class that was made at run time has its address in its name. */
    const char *address = owner ? strstr(owner, "+0x") : NULL;
    return (struct frame){
        .language = "java",
        .function = is_present(name) && is_present(owner)
                        ? arena_format(hotspot->process->arena, "%.*s.%s",
                                       (int)(address ? (size_t)(address - owner) : strlen(owner)),
                                       owner, name)
                        : NULL,
        .path = constant_text_of(
            hotspot, pool, hotspot_read(hotspot, pool, "ConstantPool._source_file_name_index", 2)),
        .line = index >= 0 ? line_of(hotspot, fixed, index) : 0};
}

int64_t hotspot_bytecode_index(struct hotspot *hotspot, uint64_t method, uint64_t pointer)
{
    uint64_t fixed = hotspot_read(hotspot, method, "Method._constMethod", 8);
    uint64_t index = pointer - fixed - hotspot_place(hotspot, "ConstMethod");
    return index < hotspot_read(hotspot, fixed, "ConstMethod._code_size", 2) ? (int64_t)index : -1;
}

struct compiled {
    uint64_t method, places, places_end, scopes, methods;
};

/* Since JDK 23 these tables lie outside the blob. */
static struct compiled compiled_of(struct hotspot *hotspot, uint64_t blob)
{
    uint64_t places = hotspot_read(hotspot, blob, "nmethod._scopes_pcs_offset", 4);
    if (hotspot_has(hotspot, "CompiledMethod._method"))
        return (struct compiled){
            hotspot_read(hotspot, blob, "CompiledMethod._method", 8), blob + places,
            blob + hotspot_read(hotspot, blob, "nmethod._dependencies_offset", 4),
            hotspot_read(hotspot, blob, "CompiledMethod._scopes_data_begin", 8),
            blob + hotspot_read(hotspot, blob, "nmethod._metadata_offset", 4)};
    uint64_t fixed = hotspot_read(hotspot, blob, "nmethod._immutable_data", 8);
    uint64_t scopes = fixed + hotspot_read(hotspot, blob, "nmethod._scopes_data_offset", 4);
    return (struct compiled){hotspot_read(hotspot, blob, "nmethod._method", 8), fixed + places,
                             scopes, scopes,
                             hotspot_read(hotspot, blob, "CodeBlob._mutable_data", 8) +
                                 hotspot_read(hotspot, blob, "CodeBlob._relocation_size", 4)};
}

/* A return address has a record of its own. Elsewhere only the outermost method is sure. */
size_t hotspot_compiled_frames(struct hotspot *hotspot, uint64_t blob, uint64_t pc,
                               struct frame frames[MOST_INLINED])
{
    const char *kind =
        memory_text(hotspot->process, hotspot_read(hotspot, blob, "CodeBlob._name", 8));
    if (!kind || !string_ends_with(kind, "nmethod"))
        return 0;
    const struct compiled compiled = compiled_of(hotspot, blob);
    uint64_t offset = pc - hotspot_code_start(hotspot, blob),
             step = larger_of(hotspot_place(hotspot, "PcDesc"), 8), scope = 0;
    for (uint64_t at = compiled.places;
         !scope && at < compiled.places_end && at - compiled.places < MOST_PLACES; at += step)
        if (hotspot_read(hotspot, at, "PcDesc._pc_offset", 4) == offset)
            scope = hotspot_read(hotspot, at, "PcDesc._scope_decode_offset", 4);
    size_t count = 0;
    while (scope && count < MOST_INLINED) {
        struct stream stream = {hotspot, compiled.scopes + scope};
        scope = read_number(&stream);
        uint64_t method = memory_peek(hotspot->process,
                                      compiled.methods + 8 * ((uint64_t)read_number(&stream) - 1));
        int64_t index = (int64_t)read_number(&stream) - 1;
        frames[count++] = hotspot_frame(hotspot, method, index < 0 ? 0 : index);
    }
    if (!count)
        frames[count++] = hotspot_frame(hotspot, compiled.method, -1);
    return count;
}
