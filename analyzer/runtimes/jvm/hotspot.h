/* HotSpot's own records of its code, read through the tables that it exports for debuggers. */
#ifndef COREWISE_RUNTIMES_JVM_HOTSPOT_H
#define COREWISE_RUNTIMES_JVM_HOTSPOT_H

#include "base/map.h"
#include "model/frame.h"
#include "process/process.h"

struct hotspot {
    struct process *process;
    struct map places; /* "Type.field" to its offset, or a static's address; "Type" to its size */
    bool is_read, lacks_field;
    uint32_t release;
    uint64_t table, type_table, strides[2], columns[7];
};

/* A struct hotspot; NULL unless the module is HotSpot. Its tables are read on first use. */
void *hotspot_open(struct module *module);
bool hotspot_has(struct hotspot *hotspot, const char *name);
/* These give 0, and set `lacks_field`, for a name that the tables lack. */
uint64_t hotspot_place(struct hotspot *hotspot, const char *name);
uint64_t hotspot_read(struct hotspot *hotspot, uint64_t object, const char *name, size_t size);

bool hotspot_interprets(struct hotspot *hotspot, uint64_t pc);
/* The blob of generated code that holds `pc`; or 0. */
uint64_t hotspot_blob_at(struct hotspot *hotspot, uint64_t pc);
uint64_t hotspot_code_start(struct hotspot *hotspot, uint64_t blob);

/* `index` is that of a bytecode; a negative one gives no line. The function is NULL on failure. */
struct frame hotspot_frame(struct hotspot *hotspot, uint64_t method, int64_t index);
/* Of a pointer into a method's bytecode; negative if it is none. */
int64_t hotspot_bytecode_index(struct hotspot *hotspot, uint64_t method, uint64_t pointer);

enum { MOST_INLINED = 64 };
/* The methods that run at `pc` in a blob, innermost first. Returns how many. */
size_t hotspot_compiled_frames(struct hotspot *hotspot, uint64_t blob, uint64_t pc,
                               struct frame frames[MOST_INLINED]);

#endif
