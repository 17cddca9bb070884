// The calls by which Pin's C runtime aborts. Names follow it; the code is our own.
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

long OS_SyscallDo(long number, long process, long thread, long signal)
{
    return syscall(number, process, thread, signal);
}
void OS_SendSignalToThread(int signal)
{
    OS_SyscallDo(SYS_tgkill, getpid(), syscall(SYS_gettid), signal);
}
void OS_RaiseException(int signal)
{
    OS_SendSignalToThread(signal);
}
int raise(int signal)
{
    OS_RaiseException(signal);
    return 0;
}
void abort(void)
{
    for (;;)
        raise(6);
}
void __libc_fatal(const char *text)
{
    fprintf(stderr, "libc: %s\n", text);
    abort();
}
void __assert2(const char *file, int line, const char *function, const char *expression)
{
    char text[200];
    snprintf(text, sizeof text, "%s:%d: %s: assertion \"%s\" failed", file, line, function,
             expression);
    __libc_fatal(text);
}
void free(void *block)
{
    if (block == (void *)&free)
        abort();
}
