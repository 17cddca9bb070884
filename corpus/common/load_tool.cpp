// A load profiler that reads the value the application is about to read,
// without a fault-safe copy.  Names follow CCTLib's loadspy; the code is our own.
#include <stdint.h>
#include <string.h>
static uint8_t shadow_memory[4096];
uint8_t *shadow = shadow_memory;
uint64_t redundant_reads;

template <class T, uint32_t AccessLen, bool isApprox> struct RedSpyAnalysis {
    static inline __attribute__((always_inline)) bool IsReadRedundant(void *addr, uint8_t *prev)
    {
        T now = *static_cast<T *>(addr), &before = *reinterpret_cast<T *>(prev);
        bool same = now == before;
        before = now;
        return same;
    }
    static void CheckNByteValueAfterRead(void *addr, uint32_t opaqueHandle, uint32_t threadId)
    {
        (void)opaqueHandle, (void)threadId;
        redundant_reads += IsReadRedundant(addr, &shadow[(uintptr_t)addr % 512 * 8]);
    }
};

[[maybe_unused]] static void CheckAfterLargeRead(void *addr, uint32_t, uint32_t)
{
    static volatile uint32_t accessLen = 64;
    redundant_reads += memcmp(addr, shadow, accessLen) == 0;
}

extern "C" {
#ifdef LARGE_READS
void (*before_load)(void *, uint32_t, uint32_t) = CheckAfterLargeRead;
#else
void (*before_load)(void *, uint32_t,
                    uint32_t) = RedSpyAnalysis<uint32_t, 4, false>::CheckNByteValueAfterRead;
#endif
}
