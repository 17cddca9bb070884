#include <stdint.h>
#include <stdlib.h>

int main(void)
{
    volatile uintptr_t address = (uintptr_t)malloc(sizeof(int));
    address ^= (uintptr_t)1 << 41;
    return *(int *)address;
}
