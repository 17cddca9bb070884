/* Is ended by a signal that no instruction of its own caused. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile unsigned long steps;

NOINLINE void wait_for_work(int number)
{
    if (fork() == 0) {
        usleep(20000); /* until the parent waits */
        kill(getppid(), number);
        _exit(0);
    }
    for (;;)
        pause();
}

NOINLINE void identify_host(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_uname, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof filter[0], filter};
    struct utsname host;
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
    steps = (unsigned long)uname(&host);
}

NOINLINE void spin(void)
{
    setrlimit(RLIMIT_CPU, &(struct rlimit){0, 10});
    for (;;)
        steps++;
}

/* The limit applies to the core too, so it is set high and the write is made beyond it. */
NOINLINE void append_record(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 28, 1 << 28});
    steps = (unsigned long)pwrite(open("journal", O_CREAT | O_WRONLY, 0600), "x", 1, 1 << 28);
}

NOINLINE void miss_deadline(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGABRT};
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 1000000}}, NULL);
    for (;;)
        pause();
}

static void give_up(int number)
{
    steps = (unsigned long)number;
    abort();
}

static void raise_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void raise_again_informed(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    raise_again(number);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    const char *handler = argc > 2 ? argv[2] : "";
    signal(SIGXFSZ, SIG_DFL);
    if (strcmp(handler, "plain") == 0)
        signal(SIGSEGV, raise_again);
    if (strcmp(handler, "aborts") == 0)
        signal(SIGSEGV, give_up);
    if (strcmp(handler, "plain-nested") == 0)
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = raise_again, .sa_flags = SA_NODEFER},
                  NULL);
    if (strcmp(handler, "informed") == 0)
        sigaction(SIGSEGV,
                  &(struct sigaction){.sa_sigaction = raise_again_informed, .sa_flags = SA_SIGINFO},
                  NULL);

    if (strcmp(mode, "seccomp") == 0)
        identify_host();
    else if (strcmp(mode, "cpu") == 0)
        spin();
    else if (strcmp(mode, "file") == 0)
        append_record();
    else if (strcmp(mode, "raise") == 0)
        raise(SIGSEGV);
    else if (strcmp(mode, "raise-file") == 0)
        kill(getpid(), SIGXFSZ);
    else if (strcmp(mode, "timer") == 0)
        miss_deadline();
    else if (strcmp(mode, "fault") == 0)
        *(volatile int *)steps = 1;
    else
        wait_for_work(atoi(mode));
    return 0;
}
