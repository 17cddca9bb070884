/* Maps pages until the kernel refuses, and does not check the result. */
#include <stddef.h>
#include <sys/mman.h>

__attribute__((noinline)) static char *add_page(int index)
{
    /* Neighbours with different protections cannot merge. */
    return mmap(NULL, 4096, index % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(void)
{
    /* Where the limit is far above the usual ones, give up before the kernel runs out of memory. */
    for (int index = 0; index < 1100000; index++) {
        volatile char *page = add_page(index);
        if (page == MAP_FAILED)
            return *page;
    }
    return 0;
}
