/* Stands in for libFuzzer's main(), so that any compiler can replay a fuzz target's kept inputs. */
#include <stdio.h>

#include "base/heap.h"
#include "base/source.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        SCOPED(arena_close) struct arena *arena = arena_open();
        SCOPED(source_close) struct source source;
        struct bytes input;
        struct error err;
        if (!source_open_any(&source, argv[i], &err) ||
            !source_read_rest(&source, NAMED(LIMIT_TEXT_SIZE), arena, &input, &err)) {
            fprintf(stderr, "%s\n", err.message);
            return EXIT_FAILURE;
        }
        /* A copy of the exact size lets AddressSanitizer see a read of one byte too many. */
        SCOPED(free) uint8_t *exact = heap_resize(NULL, input.size, 1);
        printf("%s\n", argv[i]);
        fflush(stdout);
        LLVMFuzzerTestOneInput(memcpy(exact, input.data, input.size), input.size);
    }
    return EXIT_SUCCESS;
}
