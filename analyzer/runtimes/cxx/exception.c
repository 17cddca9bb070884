#include "runtimes/cxx/exception.h"

enum {
    TLS_BLOCK_BYTES = 1024,  /* searched at the start of each module's block */
    DESCRIPTOR_BYTES = 2048, /* searched on each side of the thread pointer */
    MOST_TLS_BLOCKS = 512,
    UNWINDER_STACK_BYTES = 4096,
};

/* A __cxa_exception, in bytes from its _Unwind_Exception, which begins with the class. After the
 * type come a destructor, two handlers, the next exception and the count of handlers. */
struct header_layout {
    const char *vendor;
    size_t word_size;
    bool class_is_text; /* and not a number in the CPU's byte order */
    int start, type, primary, language_data, landing_pad, object;
};

/* From libsupc++/unwind-cxx.h and libcxxabi/src/cxa_exception.h. The last two are ARM's, which
 * keep the handler that was found in the control block's barrier cache. */
static const struct header_layout layouts[] = {
    {"GNUCC++", 8, false, -80, -80, -80, -24, -16, 32},
    {"CLNGC++", 8, false, -96, -80, -88, -24, -16, 32},
    {"GNUCC++", 4, false, -48, -48, -48, -16, -12, 32},
    {"CLNGC++", 4, false, -48, -48, -4, -16, -12, 32},
    {"GNUCC++", 4, true, -32, -32, -32, 44, 48, 88},
    {"CLNGC++", 4, false, -40, -32, -36, 44, 48, 88},
};

static uint64_t moved(uint64_t address, int offset)
{
    return address + (uint64_t)(int64_t)offset;
}

/* The class's last byte is 1 in the header that std::rethrow_exception makes, which only points to
 * the object. */
static bool read_class(const struct backtrace *bt, const struct header_layout *layout,
                       uint64_t header, bool *dependent)
{
    const struct dump *dump = bt->process->dump;
    uint8_t raw[8], text[8];
    if (layout->word_size != bt->word || dump_read(dump, header, raw, 8) != 8)
        return false;
    for (size_t i = 0; i < 8; i++)
        text[i] = raw[layout->class_is_text || dump->big_endian ? i : 7 - i];
    *dependent = text[7] == 1;
    return memcmp(text, layout->vendor, 7) == 0 && text[7] <= 1;
}

static bool read_exception(const struct backtrace *bt, const struct header_layout *layout,
                           uint64_t header, struct exception *exception)
{
    bool dependent;
    if (!read_class(bt, layout, header, &dependent))
        return false;
    uint64_t object = dependent ? memory_peek(bt->process, moved(header, layout->primary))
                                : moved(header, layout->object);
    uint64_t fields = moved(header, layout->type);
    *exception = (struct exception){
        .object = object,
        .type = memory_peek(bt->process, moved(object, layout->type - layout->object)),
        .unwind_header = header,
        .terminate_handler = memory_field(bt->process, fields, 3),
        .caught = memory_peek32(bt->process, fields + 5 * bt->word) != 0,
        .found_handler = memory_peek(bt->process, moved(header, layout->language_data)) != 0,
        .landing_pad = memory_peek(bt->process, moved(header, layout->landing_pad)),
    };
    return process_module_at(bt->process, exception->type) != NULL;
}

enum reference { TO_START = 1, TO_UNWIND_HEADER = 2, TO_OBJECT = 4 };

static bool follow(const struct backtrace *bt, uint64_t pointer, unsigned references,
                   struct exception *exception)
{
    pointer = dump_data_address(bt->process->dump, pointer);
    if (pointer % 8 != 0 || !dump_mapping_at(bt->process->dump, pointer))
        return false;
    for (const struct header_layout *layout = layouts; layout < layouts + COUNT_OF(layouts);
         layout++) {
        if ((references & TO_START) &&
            read_exception(bt, layout, moved(pointer, -layout->start), exception))
            return true;
        if ((references & TO_UNWIND_HEADER) && read_exception(bt, layout, pointer, exception))
            return true;
        if ((references & TO_OBJECT) &&
            read_exception(bt, layout, moved(pointer, -layout->object), exception))
            return true;
    }
    return false;
}

bool exception_of_object(const struct backtrace *bt, uint64_t object, struct exception *exception)
{
    return follow(bt, object, TO_OBJECT, exception);
}

/* __cxa_eh_globals begins with the innermost caught exception. It is in thread-local storage, or,
 * in older libc++abi, behind a pthread key. */
static bool search_storage(const struct backtrace *bt, uint64_t start, uint64_t end, bool keys,
                           struct exception *exception)
{
    struct words words = memory_words(bt->process, start, end);
    for (size_t i = 0; i < words.count; i++) {
        if (words.values[i] == 0)
            continue;
        if (follow(bt, words.values[i], TO_START, exception) && exception->caught)
            return true;
        bool is_key = keys && i > 0 && words.values[i - 1] % 2 == 1 && words.values[i - 1] < 256;
        if (is_key && follow(bt, memory_peek(bt->process, words.values[i]), TO_START, exception) &&
            exception->caught)
            return true;
    }
    return false;
}

/* glibc's vector of each module's block, which is the only way to a library from dlopen(). Its
 * length comes just before it, and each entry has two words. */
static bool search_vector(const struct backtrace *bt, uint64_t vector, struct exception *exception)
{
    uint64_t length = memory_peek(bt->process, vector - 2 * bt->word);
    if (length > MOST_TLS_BLOCKS)
        return false;
    for (uint64_t i = 1; i <= length; i++) {
        uint64_t block = memory_peek(bt->process, vector + 2 * i * bt->word);
        if (block && search_storage(bt, block, block + TLS_BLOCK_BYTES, false, exception))
            return true;
    }
    return false;
}

/* The storage lies on one side of the thread pointer and the thread's descriptor on the other. A
 * thread's stack may come right below them, and that holds stale pointers. */
static bool search_around(const struct backtrace *bt, uint64_t pointer, struct exception *exception)
{
    const struct mapping *mapping = dump_mapping_at(bt->process->dump, pointer);
    if (!mapping)
        return false;
    bool storage_is_below = memory_peek(bt->process, pointer) == pointer;
    uint64_t below = storage_is_below ? TLS_BLOCK_BYTES : DESCRIPTOR_BYTES;
    return search_storage(bt, pointer - smaller_of(below, pointer - mapping->start),
                          pointer + DESCRIPTOR_BYTES, true, exception);
}

static bool search_thread(const struct backtrace *bt, struct exception *exception)
{
    uint64_t pointer = bt->thread->thread_pointer, bias = bt->process->arch->thread_pointer_bias;
    if (search_around(bt, pointer, exception))
        return true;
    /* x86 and s390; ARM and AArch64; RISC-V; PowerPC. */
    const uint64_t vector_at[] = {pointer + bt->word, pointer, pointer - 2 * bt->word,
                                  pointer - bias - bt->word};
    for (size_t i = 0; i < COUNT_OF(vector_at); i++) {
        uint64_t vector = memory_peek(bt->process, vector_at[i]);
        if (vector && vector != pointer && search_vector(bt, vector, exception))
            return true;
    }
    return false;
}

static bool search_words(const struct backtrace *bt, struct words words, bool caught,
                         struct exception *exception)
{
    unsigned references = caught ? TO_START | TO_UNWIND_HEADER | TO_OBJECT : TO_UNWIND_HEADER;
    for (size_t i = 0; i < words.count; i++)
        if (follow(bt, words.values[i], references, exception) && exception->caught == caught)
            return true;
    return false;
}

enum exception_search exception_find_caught(const struct backtrace *bt, struct exception *exception)
{
    const struct dump *dump = bt->process->dump;
    if (dump_mapping_at(dump, bt->thread->thread_pointer - 1) ||
        dump_mapping_at(dump, bt->thread->thread_pointer - dump->arch->thread_pointer_bias))
        return search_thread(bt, exception) ? EXCEPTION_CURRENT : EXCEPTION_NONE;
    /* The runtime's frames keep it in registers, which their callees have saved on the stack, or
     * had saved before they returned. */
    struct words stack = memory_words(bt->process, bt->sp, bt->sp + UNWINDER_STACK_BYTES / 2);
    bool found =
        search_words(bt, backtrace_frame_registers(bt, 0, false), true, exception) ||
        search_words(bt, stack, true, exception) ||
        search_words(
            bt, memory_words(bt->process, backtrace_dead_stack(bt, UNWINDER_STACK_BYTES), bt->sp),
            true, exception);
    return found ? EXCEPTION_GUESSED : EXCEPTION_NONE;
}

bool exception_find_unwinding(const struct backtrace *bt, struct exception *exception)
{
    /* libstdc++ leaves an exception marked as caught when it frees it, so an old pointer to one is
     * harmless. libc++abi does not, but its personality routine never leaves one in this state. */
    struct words stack = memory_words(bt->process, backtrace_dead_stack(bt, UNWINDER_STACK_BYTES),
                                      bt->sp + UNWINDER_STACK_BYTES / 2);
    bool dependent;
    return search_words(bt, stack, false, exception) && exception->found_handler &&
           !read_class(bt, &layouts[bt->word == 8 ? 1 : 3], exception->unwind_header, &dependent);
}
