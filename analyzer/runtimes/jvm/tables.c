#include "process/memory.h"
#include "process/symtab.h"
#include "runtimes/jvm/hotspot.h"

enum { MOST_ENTRIES = 8192, MOST_HEAPS = 8, FREE_SEGMENT = 0xff, MOST_HOPS = 65536 };
enum { OWNER, FIELD, IS_STATIC, OFFSET, ADDRESS, TYPE, SIZE };

static uint64_t exported_word(struct module *module, const char *name)
{
    struct symbol symbol;
    return symtab_exported(module, name, &symbol) ? memory_peek(module->process, symbol.address)
                                                  : 0;
}

void *hotspot_open(struct module *module)
{
    static const char *const columns[] = {
        "StructEntryTypeName", "StructEntryFieldName", "StructEntryIsStatic", "StructEntryOffset",
        "StructEntryAddress",  "TypeEntryTypeName",    "TypeEntrySize"};
    struct process *process = module->process;
    uint64_t table = exported_word(module, "gHotSpotVMStructs");
    if (!table)
        return NULL;
    struct hotspot *hotspot = ARENA_NEW(process->arena, struct hotspot);
    *hotspot = (struct hotspot){
        process, .table = table, .type_table = exported_word(module, "gHotSpotVMTypes"),
        .strides = {exported_word(module, "gHotSpotVMStructEntryArrayStride"),
                    exported_word(module, "gHotSpotVMTypeEntryArrayStride")}};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        hotspot->columns[i] =
            exported_word(module, arena_format(process->arena, "gHotSpotVM%sOffset", columns[i]));
    hotspot->release =
        (uint32_t)hotspot_read(hotspot, 0, "Abstract_VM_Version._vm_major_version", 4);
    return hotspot;
}

static uint64_t column(const struct hotspot *hotspot, uint64_t entry, int which)
{
    return memory_peek(hotspot->process, entry + hotspot->columns[which]);
}

static const char *name_in(const struct hotspot *hotspot, uint64_t entry, int which)
{
    enum { LONGEST = 96 };
    return memory_string(hotspot->process, column(hotspot, entry, which), LONGEST,
                         hotspot->process->arena);
}

static void read_tables(struct hotspot *hotspot)
{
    struct arena *arena = hotspot->process->arena;
    const char *owner, *field;
    hotspot->is_read = true;
    for (uint64_t i = 0, at = hotspot->table;
         i < MOST_ENTRIES && (owner = name_in(hotspot, at, OWNER)) &&
         (field = name_in(hotspot, at, FIELD));
         i++, at += hotspot->strides[0]) {
        uint64_t place =
            column(hotspot, at, (uint32_t)column(hotspot, at, IS_STATIC) ? ADDRESS : OFFSET);
        map_put_named(&hotspot->places, arena_format(arena, "%s.%s", owner, field),
                      arena_copy(arena, &place, sizeof place), arena);
    }
    for (uint64_t i = 0, at = hotspot->type_table;
         i < MOST_ENTRIES && (owner = name_in(hotspot, at, TYPE)); i++, at += hotspot->strides[1]) {
        uint64_t size = column(hotspot, at, SIZE);
        map_put_named(&hotspot->places, owner, arena_copy(arena, &size, sizeof size), arena);
    }
}

bool hotspot_has(struct hotspot *hotspot, const char *name)
{
    if (!hotspot->is_read)
        read_tables(hotspot);
    return map_get_named(&hotspot->places, name) != NULL;
}

uint64_t hotspot_place(struct hotspot *hotspot, const char *name)
{
    if (hotspot_has(hotspot, name))
        return *(const uint64_t *)map_get_named(&hotspot->places, name);
    hotspot->lacks_field = true;
    return 0;
}

uint64_t hotspot_read(struct hotspot *hotspot, uint64_t object, const char *name, size_t size)
{
    return memory_peek_uint(hotspot->process, object + hotspot_place(hotspot, name), size);
}

bool hotspot_interprets(struct hotspot *hotspot, uint64_t pc)
{
    uint64_t queue = hotspot_read(hotspot, 0, "AbstractInterpreter._code", 8);
    return pc - hotspot_read(hotspot, queue, "StubQueue._stub_buffer", 8) <
           hotspot_read(hotspot, queue, "StubQueue._buffer_limit", 4);
}

/* A heap has a byte for each segment, which says how far to step back towards its block's first. */
static uint64_t blob_in_heap(struct hotspot *hotspot, uint64_t heap, uint64_t pc)
{
    uint64_t memory = heap + hotspot_place(hotspot, "CodeHeap._memory"),
             low = hotspot_read(hotspot, memory, "VirtualSpace._low", 8);
    uint64_t map = hotspot_read(hotspot, heap + hotspot_place(hotspot, "CodeHeap._segmap"),
                                "VirtualSpace._low", 8);
    uint64_t shift = hotspot_read(hotspot, heap, "CodeHeap._log2_segment_size", 4) & 31,
             segment = (pc - low) >> shift, back;
    if (pc < low || pc >= hotspot_read(hotspot, memory, "VirtualSpace._high", 8))
        return 0;
    for (size_t i = 0; i < MOST_HOPS && memory_uint(hotspot->process, map + segment, 1, &back) &&
                       back != FREE_SEGMENT;
         i++, segment -= back)
        if (back == 0)
            return low + (segment << shift) + hotspot_place(hotspot, "HeapBlock");
    return 0;
}

uint64_t hotspot_blob_at(struct hotspot *hotspot, uint64_t pc)
{
    uint64_t heaps = hotspot_read(hotspot, 0, "CodeCache._heaps", 8), blob = 0;
    uint64_t first = hotspot_read(hotspot, heaps, "GrowableArray<int>._data", 8);
    for (uint64_t i = 0;
         !blob &&
         i < smaller_of(hotspot_read(hotspot, heaps, "GrowableArrayBase._len", 4), MOST_HEAPS);
         i++)
        blob = blob_in_heap(hotspot, memory_peek(hotspot->process, first + 8 * i), pc);
    return pc - blob < hotspot_read(hotspot, blob, "CodeBlob._size", 4) ? blob : 0;
}

uint64_t hotspot_code_start(struct hotspot *hotspot, uint64_t blob)
{
    return hotspot_has(hotspot, "CodeBlob._code_begin")
               ? hotspot_read(hotspot, blob, "CodeBlob._code_begin", 8)
               : blob + hotspot_read(hotspot, blob, "CodeBlob._code_offset", 4);
}
