/* The demonstration: a payment to an account that does not exist. It uses no C library, so that its
 * core is tiny and needs nothing from the machine that reads it. */
#include <stddef.h>

struct account {
    char holder[64];
    long number;
    long balance;
};

static struct account accounts[] = {{"shop", 1001, 500}, {"bank", 1002, 900}};

static struct account *find_account(long number)
{
    for (size_t i = 0; i < sizeof accounts / sizeof *accounts; i++)
        if (accounts[i].number == number)
            return &accounts[i];
    return NULL;
}

static void credit(struct account *a, long n)
{
    a->balance += n;
}

static void transfer(long from, long to, long amount)
{
    credit(find_account(from), -amount);
    credit(find_account(to), amount);
}

int main(void)
{
    transfer(1001, 1003, 5);
    return 0;
}

__asm__(".globl _start\n"
        ".type _start, @function\n"
        "_start: .cfi_startproc\n"
        ".cfi_undefined rip\n"
        "call main\n"
        "mov %eax, %edi\n"
        "mov $60, %eax\n"
        "syscall\n"
        ".cfi_endproc\n"
        ".size _start, . - _start\n");
