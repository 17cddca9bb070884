/* One frame of a stack, physical or inlined, and the attributes that rules read from it. */
#ifndef COREWISE_MODEL_FRAME_H
#define COREWISE_MODEL_FRAME_H

#include "model/shown.h"

/* How a frame was found, surest first. */
enum trust {
    TRUST_UNKNOWN, /* another tool found it */
    TRUST_CONTEXT,
    TRUST_CFI,
    TRUST_CALL_SITE,
    TRUST_PROLOGUE,
    TRUST_FRAME_POINTER,
    TRUST_SCAN,
};

/* A local variable that a rule tests is kept among the arguments, under this and its name. */
#define LOCAL_PREFIX "local."

struct argument {
    const char *name;
    struct value value; /* an int, address or bool; unknown when optimised out */
    const char *data;   /* the text that it points to, only with --show-data */
};

/* Texts follow is_present(): a frame in the heap has module "", a stripped one function NULL. */
struct frame {
    uint64_t pc;     /* the register or the return address, unadjusted */
    uint64_t offset; /* of `pc` in the module, as the module's own file numbers it */
    uint64_t start;  /* the same for the first byte of the physical function */
    uint64_t within; /* the same from the start of `symbol`, where a text gives that. Not saved */
    bool has_pc, has_offset, has_start, has_within;

    const char *function; /* demangled, without parameters, version or clone suffix */
    const char *language; /* one of LANGUAGES for a script's frame; otherwise NULL */
    const char *symbol;   /* as the symbol table has it */
    const char *shape;    /* stands in for the name of a stripped function; may be NULL */
    const char *module;   /* a file name */
    const char *module_path;
    bool has_listed_path;      /* that came from the crash's modules, so it is not saved twice */
    const char *path;          /* of the source file; `file` is its last part */
    uint32_t line;             /* 0 when unknown */
    uint32_t function_line;    /* where `function` is declared; 0 when unknown. Not saved */
    uint32_t column;           /* 0 when unknown */
    const char *source;        /* that line's text, where the file is at hand */
    const uint8_t *source_md5; /* 16 bytes, of that file as compiled; or NULL. Not saved */
    struct argument *args;
    size_t arg_count;
    struct local *locals;
    size_t local_count;
    const char *mapping_kind;  /* one of MAPPING_KINDS */
    const char *mapping_perms; /* such as "r-xp" */

    enum trust trust;
    bool inlined;        /* its caller, the next frame, is the same physical frame */
    bool signal_frame;   /* the kernel's signal trampoline: the next frame was interrupted */
    bool guessed;        /* it, or a frame that it called, was found by a scan */
    bool tail_call;      /* it had left the stack, and was recovered from its caller's code */
    bool asserted;       /* only its failed assertion shows it. Not saved */
    bool plugin;         /* nothing links to its module */
    bool interpreter;    /* an interpreter's own code, in a thread that runs a script */
    bool linked_runtime; /* it lies where the linker put a static program's C library */
    enum truth has_cfi;
    enum truth generated;     /* JIT code */
    enum truth never_returns; /* the function has no way back to its caller */
    enum truth thin;          /* the function does little but hand its arguments on */
    enum truth untyped;       /* it is thin, and takes a void pointer */
    enum truth fatal_helper;  /* the function exists to end the process for its callers */

    /* What only --full looked up. Rules do not see it, so --full cannot change a verdict. */
    bool extra_source; /* path and line; an inlined frame with this mark is itself unseen */
    bool extra_args;

    size_t physical; /* its index in the unwinder's stack, while the core is open */
};

#define LANGUAGES "python java javascript ruby php perl lua"
#define MAPPING_KINDS "code data read-only heap stack anonymous guard file vdso unmapped"

/* Rules also read `arg.NAME`, through frame_argument(). */
enum attribute_id {
#define ATTRIBUTE(id, ...) ATTRIBUTE_##id,
#include "model/attributes.def"
#undef ATTRIBUTE
    ATTRIBUTE_COUNT
};

const struct declaration *attribute_declaration(enum attribute_id id);
bool attribute_named(const char *name, enum attribute_id *id);

/* The frame as rules see it. */
bool frame_is_seen(const struct frame *frame);
struct value frame_attribute(const struct frame *frame, enum attribute_id id);
struct value frame_argument(const struct frame *frame, const char *name);

/* With what --full added, for reports. */
struct value frame_stored_attribute(const struct frame *frame, enum attribute_id id);

/* Borrows the value's text. A value of the wrong type is ignored. */
void frame_set_attribute(struct frame *frame, enum attribute_id id, struct value value);

/* The function, or else module+offset, or else the PC, or else "?". */
const char *frame_label(const struct frame *frame, struct arena *arena);

/* NULL for TRUST_UNKNOWN. */
const char *trust_name(enum trust trust);

#endif
