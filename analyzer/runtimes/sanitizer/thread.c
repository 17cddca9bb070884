/* Layout: ReportDesc in tsan_report.h. It has a type, a tag, and then vectors. */
#include "runtimes/sanitizer/thread.h"

#include "runtimes/runtime.h"

enum {
    VECTORS = 6,
    VECTOR_WORDS = 3,
    FIRST_VECTOR = 2,
    MOST_TAGS = 1024,
    LARGEST_VECTOR = 65536,
    REPORTING_FRAMES = 10,
};

/* In the order of ReportType, which has only ever been added to. */
static const char *const findings[] = {
    "data race",
    "data race on an object's vtable pointer",
    "heap-use-after-free",
    "heap-use-after-free",
    "data race",
    "thread leak",
    "destruction of a locked mutex",
    "double lock of a mutex",
    "use of an invalid mutex",
    "unlock of a mutex that the thread does not hold",
    "read lock of a write-locked mutex",
    "read unlock of a write-locked mutex",
    "signal-unsafe call in a signal handler",
    "errno spoilt by a signal handler",
    "lock-order-inversion",
    "mutex held in the wrong context",
};

/* Each vector is its start, its end, and the end of its storage. */
static const char *finding_at(const struct backtrace *bt, uint64_t address)
{
    enum { WORDS = FIRST_VECTOR + VECTORS * VECTOR_WORDS };
    uint32_t type = memory_peek32(bt->process, address);
    if (address % bt->word != 0 || type >= COUNT_OF(findings))
        return NULL;
    struct words words = memory_words(bt->process, address, address + WORDS * bt->word);
    if (words.count != WORDS || words.values[1] >= MOST_TAGS)
        return NULL;
    bool has_content = false;
    for (size_t i = FIRST_VECTOR; i < WORDS; i += VECTOR_WORDS) {
        uint64_t start = words.values[i], end = words.values[i + 1], last = words.values[i + 2];
        if (start > end || end > last || last - start > LARGEST_VECTOR ||
            (last && !dump_mapping_at(bt->process->dump, start)))
            return NULL;
        has_content |= end > start;
    }
    return has_content ? findings[type] : NULL;
}

static const char *finding_among(const struct backtrace *bt, struct words words)
{
    const char *finding = NULL;
    for (size_t i = 0; !finding && i < words.count; i++)
        if (dump_mapping_at(bt->process->dump, words.values[i]))
            finding = finding_at(bt, words.values[i]);
    return finding;
}

/* Not the frames that it shares with the other sanitizers. */
static bool is_in_runtime(const struct backtrace *bt, size_t frame)
{
    struct module *module = bt->frames[frame].module;
    const char *function = bt->functions[frame];
    return function ? string_starts_with(function, "__tsan::")
                    : module && runtime_sanitizer.detect(module);
}

const char *thread_sanitizer_finding(const struct backtrace *bt)
{
    const char *finding = NULL;
    for (size_t i = 0; !finding && i < bt->frame_count && i < REPORTING_FRAMES; i++) {
        if (!is_in_runtime(bt, i))
            continue;
        finding = finding_among(bt, backtrace_frame_registers(bt, i, true));
        if (!finding)
            finding = finding_among(bt, backtrace_frame_words(bt, i));
    }
    return finding;
}
