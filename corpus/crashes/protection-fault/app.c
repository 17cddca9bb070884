/* Loads a segment selector that no descriptor table has, which faults without any address. */
__attribute__((noinline)) void enter_segment(unsigned short selector)
{
    __asm__ volatile("mov %0, %%es" : : "r"(selector));
}

int main(void)
{
    enter_segment(0x7ff3);
    return 0;
}
