#include "support.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void give_back(void *block)
{
    free(block);
}

void *duplicate_bytes(const void *source, size_t size)
{
    void *copy = malloc(size);
    if (copy)
        memcpy(copy, source, size);
    return copy;
}

void fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    abort();
}

void stop_the_world(int code)
{
    fprintf(stderr, "stopping: %d\n", code);
    abort();
}

static void on_crash(int number)
{
    write(STDERR_FILENO, "crashed\n", 8);
    signal(number, SIG_DFL);
    raise(number);
}

void install_crash_handler(void)
{
    static char stack[65536];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = on_crash, .sa_flags = SA_ONSTACK | SA_NODEFER};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGABRT, &action, NULL);
    sigaction(SIGFPE, &action, NULL);
}
