#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

long *volatile counter;

#ifdef __x86_64__
void runtime_sigreturn(void);
__asm__(".text\n nop\n runtime_sigreturn:\n mov $15, %eax\n mov %rcx, %r10\n syscall\n ud2\n");

static void on_fault(int number)
{
    signal(number, SIG_DFL);
    kill(getpid(), number);
    _exit(1);
}
#endif

__attribute__((noinline)) void count_block(void)
{
    ++*counter;
}

static void *die_like_guest(void *unused)
{
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, SIGSEGV);
    usleep(50000);
    kill(getpid(), SIGSEGV);
    sigsuspend(&others);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc > 1 && argv[1] && pthread_create(&thread, NULL, die_like_guest, NULL) == 0)
        sleep(10);
#ifdef __x86_64__
    enum { HAS_RESTORER = 0x04000000 };
    void *action[] = {on_fault, (void *)(SA_NODEFER | HAS_RESTORER), runtime_sigreturn, NULL};
    syscall(SYS_rt_sigaction, SIGSEGV, action, NULL, 8);
    count_block();
#endif
    puts("skip: the stub is for x86-64");
}
