/* Stacks whose guards are marks in the page tables (MADV_GUARD_INSTALL) and not mappings, as those
 * of glibc's threads are from 2.42 on. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { GUARD_INSTALL = 102, STACK_SIZE = 128 << 10, GUARD_SIZE = 16 << 10, THREADS = 3 };

static pthread_barrier_t guarded;

static void install_guard(void *start, size_t size)
{
    if (mprotect(start, size, PROT_READ | PROT_WRITE) != 0 ||
        madvise(start, size, GUARD_INSTALL) != 0) {
        puts("skip: this kernel has no guard regions");
        exit(0);
    }
}

/* With a C library that does this by itself, it changes nothing. */
static void replace_own_guard(void)
{
    pthread_attr_t attributes;
    void *stack;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &stack, &size);
    install_guard((char *)stack - GUARD_SIZE, GUARD_SIZE);
}

__attribute__((noinline)) static int descend(int depth)
{
    volatile char path[200];
    path[0] = (char)depth;
    return depth < 0 ? 0 : descend(depth + 1) + path[0];
}

static void give_up(int number)
{
    abort();
}

static void handle_faults(void)
{
    static char room[64 << 10];
    sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = give_up, .sa_flags = SA_ONSTACK}, NULL);
}

static void *worker(void *mode)
{
    replace_own_guard();
    pthread_barrier_wait(&guarded);
    if (!mode)
        pause();
    if (strcmp(mode, "handler") == 0)
        handle_faults();
    printf("%d\n", descend(0));
    return NULL;
}

static void fiber(void)
{
    printf("%d\n", descend(0));
}

static void run_fiber(void)
{
    char *pool =
        mmap(NULL, 3 * STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    install_guard(pool + STACK_SIZE - GUARD_SIZE, GUARD_SIZE);
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = pool + STACK_SIZE, .ss_size = STACK_SIZE};
    makecontext(&context, fiber, 0);
    setcontext(&context);
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "fiber") == 0)
        run_fiber();
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_attr_setguardsize(&attributes, GUARD_SIZE);
    pthread_barrier_init(&guarded, NULL, THREADS);
    pthread_t thread;
    for (int i = 0; i < THREADS; i++)
        pthread_create(&thread, &attributes, worker, i == 1 ? argv[1] : NULL);
    pthread_join(thread, NULL);
}
